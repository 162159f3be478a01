import { RedTexture } from "../gpu/surfaces.js";
import { LANGUAGE } from "../language.js";
import { Analyzer, SOUND_TEXTURE } from "./analyzer.js";
import { secondsToSamples } from "./track.js";
/** @import { Device } from "../gpu/device.js" */
/** @import { FrameState } from "../gpu/uniforms.js" */
/** @import { Track } from "./track.js" */

/** A track's spectrum and waveform, as a `Stream`. */
export class SoundStream extends RedTexture {
  time = 0;
  #track;
  #analyzer = new Analyzer();
  #analyzedKey = "";

  /**
   * @param {Device} device
   * @param {Track} track
   */
  constructor(device, track) {
    super(device, SOUND_TEXTURE);
    this.#track = track;
  }

  load() {
    return this.#track.load();
  }

  /** @param {FrameState} frameState */
  updateTexture(frameState) {
    const track = this.#track;
    track.configure(frameState);
    if (track.key !== this.#analyzedKey) this.#analyzer = new Analyzer();
    this.#analyzedKey = track.key;
    const position = secondsToSamples(frameState.period === null ? frameState.time : frameState.time % frameState.period);
    this.time = track.getLocalPosition(position) / LANGUAGE.sampleRate;
    this.uploadLevels(this.#analyzer.computeTexels(position, (start, count) => track.readSamples(start, count)));
    return true;
  }
}
