import { readImagePixels } from "../gpu/present.js";
import { Input } from "../player/input.js";
import { FRAME_RATE, Playback } from "../player/playback.js";
import { resolveSettings } from "../player/settings.js";
import { findSoundDifference } from "./compare-sound.js";
import { differsOnlyAtEdges, measureDifference } from "./compare.js";
import { createTestSignals } from "./test-signals.js";
import { getDuration, listTrials } from "./trials.js";
/** @import { Device } from "../gpu/device.js" */
/** @import { Size } from "../gpu/surfaces.js" */
/** @import { Version } from "../player/loader.js" */
/** @import { PlayerScene } from "../types.js" */
/** @import { Trial } from "./trials.js" */

/** A mismatch shorter than this many seconds is treated as a transition that rounding has shifted in time. */
const MIN_DIFFERENCE_SECONDS = 0.004;
/** The number of frames that buffers advance after each input event. */
const FRAMES_PER_EVENT = 2;
/** The scale of each side in a downscaled trial. */
const DOWNSCALE = 1 / 5;
/** The minimum and maximum duration of a time slice, during which the check blocks the main thread. */
const MIN_SLICE_MS = 40;
const MAX_SLICE_MS = 500;

/** @typedef {{scene: PlayerScene, target: PlayerScene, version: Version, size: Size}} Exercise */

/**
 * @typedef {object} Mismatch
 * @property {number} time In seconds.
 * @property {string} [condition] As in `Trial`.
 * @property {{fraction: number, isEdgesOnly: boolean}} [pixels] Absent if it is the sound that differs.
 */

/** A `Job` that returns the first mismatch. @typedef {Generator<boolean, Mismatch | undefined>} MismatchSearch */

/**
 * Compares the edit's image and audio with the target's, over time and with simulated input.
 * @param {Device} device
 * @param {Exercise} exercise
 * @param {{signal?: AbortSignal, onProgress?: (fraction: number) => void}} [options]
 * @returns {Promise<Mismatch | undefined>}
 */
export async function findMismatch(device, exercise, { signal, onProgress } = {}) {
  const playback = await Playback.load(device, [exercise.scene, exercise.target]);
  try {
    await playback.renderers[0].compilePasses(exercise.version.codes);
    const search = runTrials(playback, exercise, onProgress);
    let deadline = 0;
    for (let slice = search.next(); ; slice = search.next()) {
      signal?.throwIfAborted();
      // A lost context renders nothing, and two blank images would match.
      if (device.isLost) throw new Error("The WebGL context was lost. Check again.");
      if (slice.done) return slice.value;
      if (slice.value || performance.now() > deadline) deadline = await yieldToPage(device);
    }
  } finally {
    playback.dispose();
  }
}

/**
 * Yields to the event loop, and returns the deadline of the next time slice. The slice grows with the delay, so that playing
 * figures do not starve the check.
 * @param {Device} device
 */
async function yieldToPage(device) {
  const startTime = performance.now();
  await new Promise((resolve) => setTimeout(resolve));
  device.waitForIdle();
  const now = performance.now();
  return now + Math.min(MIN_SLICE_MS + 4 * (now - startTime), MAX_SLICE_MS);
}

/**
 * @param {Playback} playback
 * @param {Exercise} exercise
 * @param {(fraction: number) => void} [onProgress]
 * @returns {MismatchSearch}
 */
function* runTrials(playback, exercise, onProgress) {
  const trials = listTrials(exercise, playback.hasBuffers);
  for (const [index, trial] of trials.entries()) {
    onProgress?.(index / trials.length);
    // Sound depends only on the controls, so it is compared once for each setting.
    let mismatch = index === 0 || trial.control ? yield* compareSounds(playback, exercise, trial) : undefined;
    mismatch ??= yield* compareImages(playback, exercise, trial);
    if (mismatch) return mismatch;
  }
  return undefined;
}

/**
 * Returns the loop period, the control values and the camera of the reader's step, then those of the target.
 * @param {Exercise} exercise
 * @param {Trial} trial
 * @param {number} time In seconds.
 */
function getSettings({ version, target }, { control }, time) {
  return [version, target].map((step) => resolveSettings(step, control ? [control] : [], time));
}

/**
 * @param {Playback} playback
 * @param {Exercise} exercise
 * @param {Trial} trial
 * @returns {MismatchSearch}
 */
function* compareSounds({ renderers }, exercise, trial) {
  const [actual, expected] = renderers.map(({ tracks }) => tracks);
  if (actual.length + expected.length === 0) return undefined;
  for (const [index, settings] of getSettings(exercise, trial, 0).entries()) {
    for (const track of renderers[index].tracks) track.configure(settings);
  }
  const time = yield* findSoundDifference(actual, expected, getDuration(exercise.version, exercise.target));
  return time === undefined ? undefined : { time, condition: trial.condition };
}

/**
 * @param {Playback} playback
 * @param {Exercise} exercise
 * @param {Trial} trial
 * @returns {MismatchSearch}
 */
function* compareImages(playback, exercise, trial) {
  const { scene, target, size } = exercise;
  const { time, condition, events, date = new Date() } = trial;
  const input = new Input();
  const getFrameSettings = () => {
    const devices = createTestSignals([...scene.devices, ...target.devices], playback.time);
    return getSettings(exercise, trial, playback.time).map((stepSettings) => ({ ...stepSettings, devices, date }));
  };
  const seekTo = (/** @type {number} */ seconds, frameSize = size) => playback.seek(seconds, frameSize, { input, getSettings: getFrameSettings }, () => true);

  // Buffer state is reused only between trials that vary only the time.
  if (condition || events) playback.isReproducible = false;
  if (events) {
    if (playback.hasBuffers) yield* seekTo(time);
    for (const { apply, condition } of events) {
      apply(input);
      yield* playback.hasBuffers ? playback.advanceFrames(FRAMES_PER_EVENT / FRAME_RATE, 0, FRAMES_PER_EVENT, size, { input, getSettings: getFrameSettings }) : seekTo(time);
      const pixels = compareLatestFrames(playback);
      if (pixels) return { time, condition, pixels };
    }
    return undefined;
  }

  if (trial.isDownscaled) {
    yield* seekTo(time, { width: Math.ceil(DOWNSCALE * size.width), height: Math.ceil(DOWNSCALE * size.height) });
    if (!compareLatestFrames(playback)) return undefined;
  }
  yield* seekTo(time);
  const pixels = compareLatestFrames(playback);
  if (!pixels) return undefined;
  for (const neighbor of [time + MIN_DIFFERENCE_SECONDS, time - MIN_DIFFERENCE_SECONDS].filter((seconds) => seconds >= 0)) {
    yield* seekTo(neighbor);
    if (compareLatestFrames(playback)) return { time, condition, pixels };
  }
  return undefined;
}

/**
 * @param {Playback} playback
 * @returns {Mismatch["pixels"]} Undefined if the frames match.
 */
function compareLatestFrames({ device, renderers, size }) {
  const [actual, expected] = renderers.map(({ picture }) => readImagePixels(device, picture));
  const fraction = measureDifference(actual, expected, size.width);
  return fraction > 0 ? { fraction, isEdgesOnly: differsOnlyAtEdges(actual, expected, size.width) } : undefined;
}
