import { LANGUAGE } from "../language.js";
import { setPlaybackActive } from "./session.js";
import { secondsToSamples } from "./track.js";
/** @import { Track } from "./track.js" */

const CHUNK_SAMPLES = 4096;
/** The duration of queued audio, which is how long the main thread can block without an underrun. */
const QUEUED_SECONDS = 0.5;
/** The minimum scheduling lead time. A chunk scheduled sooner could start late. */
const MIN_LEAD_SECONDS = 0.02;
/** Above this drift from the image, the audio is resynchronized. */
const MAX_DRIFT_SECONDS = 0.04;
/** Starts and stops fade with this time constant, so that they do not click. */
const FADE_SECONDS = 0.002;

/**
 * @typedef {object} Run A continuous span of audio playback.
 * @property {GainNode} gain
 * @property {number} speed
 * @property {number} start The start time, in context samples.
 * @property {number} position The track position at `start`, in samples.
 * @property {number} queuedCount The number of samples queued since `start`.
 */

/** @type {AudioContext | undefined} Created in a click handler, as the autoplay policy requires. */
let context;
/** @type {AudioOutput | undefined} The enabled output. Only one figure plays audio at a time. */
let activeOutput;

/** Plays one figure's tracks in sync with its frames, once sound is enabled. */
export class AudioOutput {
  #button;
  /** @type {Run | undefined} */
  #run;
  #wasMuted = false;

  /**
   * @param {HTMLElement} button
   * @param {() => void} onStart Called when the button enables sound.
   */
  constructor(button, onStart) {
    this.#button = button;
    button.hidden = false;
    button.onclick = () => {
      this.#wasMuted = activeOutput === this;
      this.#setEnabled(!this.#wasMuted);
      if (!this.#wasMuted) onStart();
    };
    // An embedded figure gets this event when another frame dispatches "soundstart".
    document.addEventListener("mute", () => activeOutput === this && this.#setEnabled(false));
  }

  /** Enables sound unless the reader has muted it. Must be called from a click handler. */
  startUnlessMuted() {
    if (!this.#wasMuted) this.#setEnabled(true);
  }

  /** @param {boolean} isEnabled */
  #setEnabled(isEnabled) {
    if (isEnabled && activeOutput && activeOutput !== this) activeOutput.#setEnabled(false);
    activeOutput = isEnabled ? this : undefined;
    this.#button.ariaPressed = String(isEnabled);
    setPlaybackActive(isEnabled);
    if (isEnabled) {
      document.dispatchEvent(new Event("soundstart"));
      context ??= new AudioContext({ sampleRate: LANGUAGE.sampleRate });
      void context.resume();
    } else {
      this.stop();
    }
  }

  stop() {
    if (!this.#run || !context) return;
    const { gain } = this.#run;
    gain.gain.cancelScheduledValues(0).setTargetAtTime(0, context.currentTime, FADE_SECONDS);
    setTimeout(() => gain.disconnect(), 100);
    this.#run = undefined;
  }

  /**
   * Queues audio in sync with a frame. Must be called after each playback frame.
   * @param {Track[]} tracks
   * @param {{time: number, clock: number, speed: number}} frame `clock` is the frame's timestamp on the page's clock, in seconds.
   */
  syncToFrame(tracks, { time, clock, speed }) {
    if (activeOutput !== this || context?.state !== "running") return;
    const { contextTime = 0, performanceTime = 0 } = context.getOutputTimestamp();
    // The audio device has produced no output yet.
    if (performanceTime === 0) return;
    const frameSample = secondsToSamples(contextTime + clock - performanceTime / 1000);
    const getTrackPosition = (/** @type {number} */ sample) => secondsToSamples(time) + (sample - frameSample) * speed;
    const earliest = secondsToSamples(context.currentTime + MIN_LEAD_SECONDS);

    if (this.#run) {
      const { start, position, queuedCount } = this.#run;
      const hasDrifted = Math.abs(getTrackPosition(start) - position) > secondsToSamples(MAX_DRIFT_SECONDS) * speed;
      if (hasDrifted || this.#run.speed !== speed || start + queuedCount < earliest) this.stop();
    }
    if (!this.#run) {
      // Prerenders the first chunks, which can be slow, before the start time is chosen.
      for (const track of tracks) track.readSamples(Math.floor(getTrackPosition(earliest)), secondsToSamples(QUEUED_SECONDS * speed));
      const start = secondsToSamples(context.currentTime + MIN_LEAD_SECONDS);
      const gain = new GainNode(context, { gain: 0 });
      gain.gain.setTargetAtTime(1, start / LANGUAGE.sampleRate, FADE_SECONDS);
      gain.connect(context.destination);
      this.#run = { gain, speed, start, position: Math.floor(getTrackPosition(start)), queuedCount: 0 };
    }
    while (this.#run.start + this.#run.queuedCount < earliest + secondsToSamples(QUEUED_SECONDS)) queueChunk(context, this.#run, tracks);
  }
}

/**
 * Mixes and schedules the next chunk. It is resampled by `run.speed`, which also changes the pitch.
 * @param {AudioContext} context
 * @param {Run} run
 * @param {Track[]} tracks
 */
function queueChunk(context, run, tracks) {
  const buffer = context.createBuffer(2, CHUNK_SAMPLES, LANGUAGE.sampleRate);
  const position = run.position + run.queuedCount * run.speed;
  const first = Math.floor(position);
  for (const track of tracks) {
    for (const [channel, samples] of track.readSamples(first, Math.ceil(CHUNK_SAMPLES * run.speed) + 2).entries()) {
      const mixed = buffer.getChannelData(channel);
      for (let index = 0; index < CHUNK_SAMPLES; index++) {
        const sourcePosition = position - first + index * run.speed;
        const sourceIndex = Math.floor(sourcePosition);
        mixed[index] += samples[sourceIndex] + (sourcePosition - sourceIndex) * (samples[sourceIndex + 1] - samples[sourceIndex]);
      }
    }
  }
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(run.gain);
  source.start((run.start + run.queuedCount) / LANGUAGE.sampleRate);
  run.queuedCount += CHUNK_SAMPLES;
}
