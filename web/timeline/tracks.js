// Samples keyframe tracks. `tests/timeline-cases.json` tests this module and `src/timeline/` against the same values.

import { interpolateCamera } from "./camera.js";
/** @import { Control, PlayerKey, PlayerTrack } from "../types.js" */

const OKLAB_TO_CONES = [[1, 0.39633778, 0.21580376], [1, -0.10556135, -0.06385417], [1, -0.08948418, -1.29148555]];
const CONES_TO_RGB = [[4.07674166, -3.30771159, 0.23096993], [-1.268438, 2.6097574, -0.3413194], [-0.00419609, -0.70341861, 1.7076147]];

/**
 * Returns the camera and the keyframed controls' values at `time` seconds.
 * @param {{tracks: PlayerTrack[], controls: Control[], period: number | null}} version
 * @param {number} time
 */
export function sampleTracks({ tracks, controls, period }, time) {
  /** @type {Map<string, number[]>} */
  const values = new Map();
  let camera;
  for (const { name, kind, keys } of tracks) {
    const { from, to, progress } = findSegment(keys, period, time);
    const mixed = from.map((start, index) => start + (to[index] - start) * progress);
    // An edit may have removed the control, or changed its kind or its range.
    const control = controls.find((candidate) => candidate.name === name && candidate.kind === kind);
    if (kind === "camera") camera = interpolateCamera(from, to, mixed, progress);
    else if (control?.kind === "slider") values.set(name, [Math.min(Math.max(mixed[0], control.min), control.max)]);
    else if (control) values.set(name, kind === "color" ? convertFromOklab(mixed) : from);
  }
  return { values, camera };
}

/**
 * Returns the values of the keys before and after `time`, and the eased progress between them.
 * @param {PlayerKey[]} keys
 * @param {number | null} period
 * @param {number} time In seconds.
 */
function findSegment(keys, period, time) {
  const sorted = keys.map((key) => ({ ...key, time: key.isPercent ? (key.time / 100) * (period ?? 0) : key.time })).sort((first, second) => first.time - second.time);
  const [first, last] = [sorted[0], sorted[sorted.length - 1]];
  const loopedTime = period ? time % period : time;
  const index = sorted.findLastIndex((key) => key.time <= loopedTime);
  const from = sorted[index] ?? (period ? { ...last, time: last.time - period } : first);
  const to = sorted[index + 1] ?? (period ? { ...first, time: first.time + period } : last);
  const progress = from.easing && to.time > from.time ? applyEasing(from.easing, (loopedTime - from.time) / (to.time - from.time)) : 0;
  return { from: from.value, to: to.value, progress };
}

/**
 * Evaluates a CSS `cubic-bezier` by bisection.
 * @param {number[]} controlPoints
 * @param {number} progress
 */
function applyEasing([x1, y1, x2, y2], progress) {
  const evaluateBezier = (/** @type {number} */ a, /** @type {number} */ b, /** @type {number} */ t) => 3 * (1 - t) * t * ((1 - t) * a + t * b) + t ** 3;
  let parameter = 0;
  for (let step = 0.5; step > Number.EPSILON; step /= 2) {
    if (evaluateBezier(x1, x2, parameter + step) < progress) parameter += step;
  }
  return evaluateBezier(y1, y2, parameter);
}

/**
 * Returns sRGB channels, clamped to 0..1.
 * @param {number[]} color
 */
function convertFromOklab(color) {
  const multiplyMatrix = (/** @type {number[][]} */ rows, /** @type {number[]} */ [x, y, z]) => rows.map((row) => row[0] * x + row[1] * y + row[2] * z);
  const linear = multiplyMatrix(CONES_TO_RGB, multiplyMatrix(OKLAB_TO_CONES, color).map((cone) => cone ** 3));
  return linear.map((channel) => (channel < 0.0031308 ? Math.max(12.92 * channel, 0) : Math.min(1.055 * channel ** (1 / 2.4) - 0.055, 1)));
}
