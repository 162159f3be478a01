import { getDevice, isDeviceExpected } from "../gpu/device.js";
import { CompileError } from "../gpu/program.js";
import { DownloadError } from "../gpu/texels.js";
import { Playback } from "./playback.js";
/** @import { Control, PlayerScene, PlayerTrack } from "../types.js" */

const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 15000;

/**
 * @typedef {object} Version A step as it was published, or as the reader has edited it.
 * @property {string[]} codes The shader source of each pass.
 * @property {string[]} uses The uniforms that the shaders read.
 * @property {Control[]} controls
 * @property {number | null} period
 * @property {PlayerTrack[]} tracks
 * @property {() => void} [onCompileStart]
 * @property {() => void} [onFrame] Called after each frame that these shaders drew from start to finish.
 * @property {(error?: CompileError) => void} [onCompileEnd] Called after compilation, with the error if it failed.
 */

/**
 * @param {PlayerScene} scene
 * @returns {Version}
 */
export function getPublishedVersion({ passes, controls, period, tracks }) {
  return { codes: passes.map(({ code }) => code), uses: passes.flatMap(({ uses }) => uses), controls, period, tracks };
}

/** Loads a step's GPU resources, and recompiles its shaders after each edit. */
export class Loader {
  /** @type {Playback | undefined} Set while the step can be drawn. */
  playback;
  #scenes;
  #callbacks;
  /** The version to run. */
  #requestedVersion;
  /** @type {Version | undefined} The latest version whose compilation was attempted. */
  #attemptedVersion;
  #isLoading = false;
  /** Set after a failure. It blocks loading until `retry` is called or another version is requested. */
  #hasFailed = false;
  #retryDelay = FIRST_RETRY_MS;

  /**
   * @param {PlayerScene[]} scenes The step's scene, then an exercise's target.
   * @param {object} callbacks
   * @param {(version: Version) => void} callbacks.onVersionChange Called when another version starts running.
   * @param {(message: string) => void} callbacks.onError
   * @param {() => void} callbacks.onChange Called when a redraw or a retry is needed.
   */
  constructor(scenes, callbacks) {
    this.#scenes = scenes;
    this.#callbacks = callbacks;
    this.#requestedVersion = getPublishedVersion(scenes[0]);
  }

  get requestedVersion() {
    return this.#requestedVersion;
  }

  set requestedVersion(version) {
    this.#requestedVersion = version;
    this.#hasFailed = false;
  }

  get isLoading() {
    return this.#isLoading;
  }

  /** Performs any pending loading and compilation. */
  async update() {
    if (this.#isLoading || this.#hasFailed || (this.playback && this.#attemptedVersion === this.#requestedVersion)) return;
    const device = getDevice();
    if (!device) {
      this.#hasFailed = !isDeviceExpected();
      if (this.#hasFailed) this.#callbacks.onError("This is a static image, because WebGL2 is unavailable in this browser.");
      return;
    }
    this.#isLoading = true;
    try {
      const playback = this.playback ?? (await Playback.load(device, this.#scenes));
      await this.#compileRequestedVersion(playback);
      if (!device.isLost) this.playback = playback;
      this.#retryDelay = FIRST_RETRY_MS;
    } catch (error) {
      // Errors on a lost device are ignored, because loading is retried on the next device.
      if (!device.isLost) this.#handleError(/** @type {Error} */ (error));
    }
    this.#isLoading = false;
    this.#callbacks.onChange();
  }

  /** @param {Playback} playback */
  async #compileRequestedVersion(playback) {
    const version = this.#requestedVersion;
    this.#attemptedVersion = version;
    version.onCompileStart?.();
    try {
      await playback.renderers[0].compilePasses(version.codes);
    } catch (error) {
      if (!(error instanceof CompileError) || playback.device.isLost) throw error;
      version.onCompileEnd?.(error);
      // A newly loaded playback runs the published shaders.
      if (!this.playback) this.#callbacks.onVersionChange(getPublishedVersion(this.#scenes[0]));
      return;
    }
    playback.isReproducible = false;
    version.onCompileEnd?.();
    this.#callbacks.onVersionChange(version);
  }

  /** @param {Error} error */
  #handleError(error) {
    this.#hasFailed = true;
    if (error instanceof DownloadError) {
      this.#callbacks.onError(`${error.message} Trying again…`);
      setTimeout(() => this.retry(), this.#retryDelay);
      this.#retryDelay = Math.min(2 * this.#retryDelay, MAX_RETRY_MS);
    } else {
      this.#callbacks.onError(error instanceof CompileError ? `The shader failed to compile in this browser: ${error.message}` : error.message);
    }
  }

  retry() {
    this.#hasFailed = false;
    this.#callbacks.onChange();
  }

  unload() {
    this.playback?.dispose();
    this.playback = undefined;
  }
}
