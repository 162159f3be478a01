import { findElement } from "../dom.js";
import { wrapTime } from "../gpu/uniforms.js";
import { listenToRange } from "./slider.js";

/** The scrubber's first range in a step with no loop. It doubles whenever the time reaches its end. */
export const OPEN_RANGE_SECONDS = 10;
/** The maximum time that keeps `iFrame` within 31 bits. */
const MAX_TIME_SECONDS = 3e7;

/** The playback controls: play, restart, scrubber, time field and speed. */
export class Transport {
  #bar;
  #scrubber;
  #timeInput;
  #speed;
  #onChange;
  #seek;
  /** @type {number | null} */
  #period = null;
  #isPlaying = false;

  /**
   * @param {HTMLElement} bar
   * @param {{onChange: () => void, seek: (time: number) => void}} actions
   */
  constructor(bar, { onChange, seek }) {
    this.#bar = bar;
    this.#onChange = onChange;
    this.#seek = seek;
    this.#scrubber = /** @type {HTMLInputElement} */ (findElement(bar, ".scrubber"));
    this.#timeInput = /** @type {HTMLInputElement} */ (findElement(bar, ".time input"));
    this.#speed = /** @type {HTMLSelectElement} */ (findElement(bar, ".speed"));
    listenToRange(this.#scrubber, (time) => {
      this.isPlaying = false;
      seek(time);
    });
    this.#scrubber.onpointerup = this.#scrubber.onkeyup = this.#scrubber.onchange = () => this.#extendRange(this.#scrubber.valueAsNumber);
    this.#timeInput.onfocus = () => this.#timeInput.select();
    this.#timeInput.onchange = () => {
      const time = Number(this.#timeInput.value.replace(",", "."));
      if (time >= 0 && time <= MAX_TIME_SECONDS) this.pauseAt(time);
    };
    findElement(bar, ".play").onclick = () => (this.isPlaying = !this.isPlaying);
    findElement(bar, ".restart").onclick = () => {
      this.#scrubber.max = String(this.#period ?? OPEN_RANGE_SECONDS);
      this.#moveScrubber(0);
      seek(0);
    };
  }

  get speed() {
    return Number(this.#speed.value);
  }

  get isPlaying() {
    return this.#isPlaying;
  }

  set isPlaying(isPlaying) {
    if (isPlaying === this.#isPlaying) return;
    this.#isPlaying = isPlaying;
    findElement(this.#bar, ".play").ariaLabel = isPlaying ? "Pause" : "Play";
    this.#onChange();
  }

  /** @param {number} time */
  pauseAt(time) {
    this.isPlaying = false;
    this.#moveScrubber(time);
    this.#seek(time);
  }

  /**
   * Displays the bar and sets the scrubber's range. The bar is never hidden again, because it may have focus.
   * @param {number | null} period
   */
  showBar(period) {
    if (this.#bar.hidden || period !== this.#period) this.#scrubber.max = String(period ?? OPEN_RANGE_SECONDS);
    this.#period = period;
    this.#bar.hidden = false;
  }

  /** @param {number} time In seconds, before wrapping to the period. */
  showTime(time) {
    if (this.#isPlaying) this.#moveScrubber(time);
    if (document.activeElement !== this.#timeInput) this.#timeInput.value = wrapTime(time, this.#period).toFixed(2);
  }

  /** @param {number} time */
  #moveScrubber(time) {
    this.#extendRange(time);
    this.#scrubber.valueAsNumber = wrapTime(time, this.#period);
  }

  /** @param {number} time */
  #extendRange(time) {
    if (this.#period !== null) return;
    let end = Number(this.#scrubber.max) || OPEN_RANGE_SECONDS;
    while (end <= time) end *= 2;
    this.#scrubber.max = String(end);
  }
}
