const MIN_SCALE = 0.25;
/** Three consecutive frames slower than this lower the resolution. */
const SLOW_FRAME_MS = 60;
const FAST_FRAME_MS = 12;
/** Playback pauses if frames at the minimum resolution are slower than this. */
const MAX_PLAYABLE_FRAME_MS = 200;
/** A frame that exceeds this duration is restarted at a lower resolution. */
const FRAME_TIMEOUT_MS = 600;

/** Scales a step's resolution according to its frame times. */
export class ResolutionScaler {
  /** The fraction of the full resolution on each axis. */
  scale = 1;
  /** @type {number[]} The recent frame times at this scale, in milliseconds. */
  #frameTimes = [];

  /** @param {number} frameTime The duration of a finished frame, in milliseconds. */
  recordFrameTime(frameTime) {
    this.#frameTimes = [...this.#frameTimes.slice(-29), frameTime];
    const minFrameTime = this.#getMinRecentFrameTime();
    if (minFrameTime > SLOW_FRAME_MS) this.#multiplyScale(Math.sqrt(SLOW_FRAME_MS / 2 / minFrameTime));
    else if (this.#frameTimes.length === 30 && Math.max(...this.#frameTimes) < FAST_FRAME_MS) this.#multiplyScale(1.4);
  }

  /**
   * Halves the scale if the current frame has exceeded `FRAME_TIMEOUT_MS`. Returns whether the scale changed.
   * @param {number} frameTime The elapsed time in milliseconds.
   */
  downscaleIfOverdue(frameTime) {
    return frameTime > FRAME_TIMEOUT_MS && this.#multiplyScale(0.5);
  }

  get isTooSlow() {
    return this.#getMinRecentFrameTime() > MAX_PLAYABLE_FRAME_MS;
  }

  /** Clears the recorded frame times. */
  reset() {
    this.#frameTimes = [];
  }

  /** Returns the minimum of the last three frame times, which ignores a spike caused by another process. */
  #getMinRecentFrameTime() {
    return this.#frameTimes.length < 3 ? 0 : Math.min(...this.#frameTimes.slice(-3));
  }

  /** @param {number} factor */
  #multiplyScale(factor) {
    const scale = Math.min(Math.max(this.scale * factor, MIN_SCALE), 1);
    if (scale === this.scale) return false;
    this.scale = scale;
    this.reset();
    return true;
  }
}
