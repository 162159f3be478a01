import { Renderer, WAITING } from "../gpu/renderer.js";
/** @import { Device } from "../gpu/device.js" */
/** @import { Size } from "../gpu/surfaces.js" */
/** @import { FrameState } from "../gpu/uniforms.js" */
/** @import { PlayerScene } from "../types.js" */
/** @import { Input } from "./input.js" */

/** The frames per second that a seek assumes, as in `glyphtoy render`. */
export const FRAME_RATE = 60;

/** The time budget of one step before it yields to the page and the other steps. */
const TIME_SLICE_MS = 12;
/** The time budget while a seek replays buffers. It is larger, because the reader is waiting for the result. */
const CATCH_UP_TIME_SLICE_MS = 60;

/**
 * @typedef {object} FrameSources The sources of a frame's user input and settings.
 * @property {Input} input Its positions are normalized to 0..1.
 * @property {(time: number) => Pick<FrameState, "period" | "values" | "frameValues" | "camera" | "devices">[]} getSettings Returns one entry per renderer.
 */

/**
 * A task that can be suspended after any slice. It yields whether it is blocked.
 * @typedef {Generator<boolean, void>} Job
 */

/** Advances and seeks the renderers of a step and of its exercise target. */
export class Playback {
  time = 0;
  frame = 0;
  /** @type {Size} */
  size = { width: 0, height: 0 };
  /** The milliseconds spent on the latest frame, finished or not. */
  frameTime = 0;
  /** Whether the buffers equal those of a run from time 0, so that a forward seek can resume from them. */
  isReproducible = false;
  /** Whether the current frame is an intermediate frame of a seek. */
  isCatchingUp = false;

  /**
   * @param {Device} device
   * @param {PlayerScene[]} scenes
   */
  static async load(device, scenes) {
    const playback = new Playback(device, scenes.map((scene) => new Renderer(device, scene)));
    try {
      await Promise.all(playback.renderers.map((renderer) => renderer.loadTextures()));
      for (const [index, { passes }] of scenes.entries()) await playback.renderers[index].compilePasses(passes.map(({ code }) => code));
      return playback;
    } catch (error) {
      playback.dispose();
      throw error;
    }
  }

  /**
   * @param {Device} device
   * @param {Renderer[]} renderers
   */
  constructor(device, renderers) {
    this.device = device;
    this.renderers = renderers;
    this.hasBuffers = renderers.some((renderer) => renderer.hasBuffers);
  }

  /**
   * Runs `job` until it finishes, blocks or exceeds its time budget.
   * @param {Job} job
   * @returns {boolean} Whether the job has finished.
   */
  runTimeSlice(job) {
    // Excludes the browser's pending GPU work from this step's frame time.
    this.device.waitForIdle();
    const deadline = performance.now() + (this.isCatchingUp ? CATCH_UP_TIME_SLICE_MS : TIME_SLICE_MS);
    for (let slice = job.next(); !slice.done; slice = job.next()) {
      if (slice.value || performance.now() > deadline) return false;
    }
    return true;
  }

  /**
   * Draws the frame at `time`, after all the frames that its buffers depend on.
   * @param {number} time
   * @param {Size} size
   * @param {FrameSources} frameSources
   * @param {() => boolean} shouldContinue Called between frames. Returning false cancels the seek.
   * @returns {Job}
   */
  *seek(time, size, frameSources, shouldContinue) {
    const last = Math.round(time * FRAME_RATE);
    let first = this.hasBuffers ? 0 : last;
    if (this.hasBuffers && this.isReproducible && this.frame <= last && isSameSize(size, this.size)) {
      first = this.frame;
      for (const renderer of this.renderers) renderer.rewindBuffers();
    } else if (this.hasBuffers) {
      for (const renderer of this.renderers) renderer.clearBuffers();
    }
    this.size = size;
    for (let frame = first; frame <= last; frame++) {
      this.frame = frame;
      this.time = frame === last ? time : frame / FRAME_RATE;
      this.isReproducible = false;
      this.isCatchingUp = frame < last;
      yield* this.#drawFrame(1 / FRAME_RATE, frameSources, frame === last);
      this.isReproducible = true;
      if (!shouldContinue()) return;
    }
  }

  /**
   * Draws the next frames.
   * @param {number} seconds
   * @param {number} speed
   * @param {number} frameCount
   * @param {Size} size
   * @param {FrameSources} frameSources
   * @returns {Job}
   */
  *advanceFrames(seconds, speed, frameCount, size, frameSources) {
    this.#setSize(size);
    for (let count = 1; count <= frameCount; count++) {
      this.time += seconds / frameCount;
      this.frame++;
      yield* this.#drawFrame(seconds / frameCount, frameSources, count === frameCount, speed);
    }
  }

  /**
   * Draws the same frame again.
   * @param {Size} size
   * @param {FrameSources} frameSources
   * @returns {Job}
   */
  *redrawFrame(size, frameSources) {
    this.#setSize(size);
    for (const renderer of this.renderers) renderer.rewindBuffers();
    yield* this.#drawFrame(1 / FRAME_RATE, frameSources, true);
  }

  /** @param {Size} size */
  #setSize(size) {
    this.isReproducible = false;
    this.isCatchingUp = false;
    // Buffer contents are valid only at their own size, so the browser scales the image until the next seek.
    if (!this.hasBuffers) this.size = size;
  }

  /**
   * @param {number} delta
   * @param {FrameSources} surroundings
   * @param {boolean} needsImage
   * @param {number} [speed]
   * @returns {Job}
   */
  *#drawFrame(delta, { input, getSettings }, needsImage, speed) {
    const { size, time, frame } = this;
    const frameInput = input.consumeFrame(([x, y]) => [Math.floor(x * size.width), Math.floor(y * size.height)]);
    const frameState = { size, time, frame, delta, speed, date: new Date(), ...frameInput };
    this.frameTime = 0;
    for (const [index, rendererSettings] of getSettings(time).entries()) {
      for (const elapsed of this.renderers[index].draw({ ...frameState, ...rendererSettings }, needsImage)) {
        if (elapsed !== WAITING) this.frameTime += elapsed;
        yield elapsed === WAITING;
      }
    }
  }

  dispose() {
    for (const renderer of this.renderers) renderer.dispose();
  }
}

/**
 * @param {Size} first
 * @param {Size} second
 */
export function isSameSize(first, second) {
  return first.width === second.width && first.height === second.height;
}
