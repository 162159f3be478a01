import { ResolutionScaler } from "./resolution-scaler.js";
import { FRAME_RATE, isSameSize } from "./playback.js";
/** @import { Size } from "../gpu/surfaces.js" */
/** @import { Job, Playback, FrameSources } from "./playback.js" */

/** Limits the time step, so that time does not advance while a hidden tab gets no frames. */
const MAX_TIME_STEP_SECONDS = 0.5;
/** Within this many frames of its start, a step with buffers may restart at a lower resolution. */
const EARLY_FRAMES = 30;
/** Buffers that are upscaled by more than this factor look blurred. */
const MAX_UPSCALE = 1.3;

/** @typedef {{kind: "seek" | "frame" | "refinement", job: Job, time?: number}} Task */

/** Selects the time and the resolution of a step's next frame, and renders it in time slices. */
export class Animator {
  /** @type {number | undefined} The pending seek time in seconds, which takes priority over other tasks. */
  seekTarget = 0;
  /** Whether an input has changed since the latest frame. */
  isStale = false;
  #frameSources;
  #scaler = new ResolutionScaler();
  /** @type {Task | undefined} */
  #task;
  /** Whether the latest frame was rendered below full resolution. */
  #isLowResolution = false;
  /** @type {number | undefined} The clock time of the latest playback frame, in seconds. */
  #lastClock;
  /** The fractional frame count. Buffers advance per frame, so the speed scales the number of frames. */
  #pendingFrames = 0;
  /** The displayed width in pixels at the latest seek. */
  #widthAtSeek = Infinity;

  /** @param {FrameSources} frameSources */
  constructor(frameSources) {
    this.#frameSources = frameSources;
  }

  /** Whether rendering work is pending, even while paused. */
  get isBusy() {
    return this.#task !== undefined || this.seekTarget !== undefined || this.isStale || this.#isLowResolution;
  }

  /** Whether a frame is partly drawn. */
  get hasTask() {
    return this.#task !== undefined;
  }

  /** Whether playback is too slow even at the minimum resolution. */
  get isTooSlow() {
    return this.#scaler.isTooSlow;
  }

  /** The clock time of the latest frame in seconds, or undefined if it was not rendered during playback. */
  get frameClock() {
    return this.#lastClock;
  }

  /** Discards the time elapsed since the latest frame. */
  resetClock() {
    this.#lastClock = undefined;
    this.#scaler.reset();
  }

  /**
   * Cancels the current task.
   * @param {number} time The time in seconds at which to resume.
   */
  abortTask(time) {
    this.#task = undefined;
    this.seekTarget ??= time;
  }

  /**
   * @param {Playback} playback
   * @param {{clock: number, speed: number, fullSize: Size}} now `speed` is 0 while the step is paused or static.
   * @returns {boolean} Whether a new frame is ready to present.
   */
  runTimeSlice(playback, { clock, speed, fullSize }) {
    const isOutdated = this.isStale || this.seekTarget !== undefined || speed > 0;
    if (this.#task?.kind === "refinement" && isOutdated) this.#task = undefined;
    const task = (this.#task ??= this.#createNextTask(playback, clock, speed, fullSize));
    if (!task) return false;

    const canDownscale = task.kind !== "refinement" && (!playback.hasBuffers || (speed > 0 && playback.frame < EARLY_FRAMES));
    if (!playback.runTimeSlice(task.job)) {
      if (canDownscale && this.#scaler.downscaleIfOverdue(playback.frameTime)) this.abortTask(playback.hasBuffers ? 0 : playback.time);
      return false;
    }
    this.#task = undefined;
    if (task.kind === "seek") {
      if (this.seekTarget === task.time) this.seekTarget = undefined;
      // A later seek superseded this one before it produced a frame.
      if (playback.time !== task.time) return false;
    }
    if (task.kind !== "refinement") {
      const { scale } = this.#scaler;
      this.#scaler.recordFrameTime(playback.frameTime);
      if (playback.hasBuffers && canDownscale && this.#scaler.scale < scale) this.seekTarget ??= 0;
    }
    this.#isLowResolution = !playback.hasBuffers && !isSameSize(playback.size, fullSize);
    return true;
  }

  /**
   * @param {Playback} playback
   * @param {number} clock
   * @param {number} speed
   * @param {Size} fullSize
   * @returns {Task | undefined}
   */
  #createNextTask(playback, clock, speed, fullSize) {
    const [width, height] = [fullSize.width, fullSize.height].map((side) => Math.ceil(side * this.#scaler.scale));
    const size = { width, height };
    const frameSources = this.#frameSources;
    // Restarting renders the buffers at the new size, but would erase the state that user input has produced.
    const isBlurred = playback.hasBuffers && fullSize.width > MAX_UPSCALE * this.#widthAtSeek;
    if (isBlurred && speed > 0 && !frameSources.input.wasUsed) this.seekTarget ??= 0;
    const { seekTarget: time, isStale } = this;
    // A press is reported for one frame, so another frame is needed to clear it.
    this.isStale = frameSources.input.hasPendingPress;
    if (time !== undefined) {
      this.#lastClock = undefined;
      this.#widthAtSeek = fullSize.width;
      return { kind: "seek", time, job: playback.seek(time, size, frameSources, () => this.seekTarget === time) };
    }
    if (speed > 0) {
      this.#pendingFrames += playback.hasBuffers ? speed : 1;
      const frames = Math.floor(this.#pendingFrames);
      if (frames === 0) return undefined;
      this.#pendingFrames -= frames;
      const elapsed = this.#lastClock === undefined ? 1 / FRAME_RATE : Math.min(clock - this.#lastClock, MAX_TIME_STEP_SECONDS);
      this.#lastClock = clock;
      return { kind: "frame", job: playback.advanceFrames(elapsed * speed, speed, frames, size, frameSources) };
    }
    if (isStale) return { kind: "frame", job: playback.redrawFrame(size, frameSources) };
    if (this.#isLowResolution) return { kind: "refinement", job: playback.redrawFrame(fullSize, frameSources) };
    return undefined;
  }
}
