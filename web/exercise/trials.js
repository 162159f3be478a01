// Lists the conditions under which the reader's step is compared with the target.

import { isSceneAnimated } from "../gpu/streams.js";
import { analyzeUniformUsage, isReservedName } from "../gpu/uniforms.js";
import { FRAME_RATE } from "../player/playback.js";
import { OPEN_RANGE_SECONDS } from "../player/transport.js";
/** @import { Input } from "../player/input.js" */
/** @import { Version } from "../player/loader.js" */
/** @import { Control, PlayerScene } from "../types.js" */

/**
 * @typedef {object} Trial
 * @property {number} time In seconds.
 * @property {string} [condition] Describes the driven input, as in "when the mouse is pressed". Absent if only the time varies.
 * @property {boolean} [isDownscaled] It passes if small frames match, and is otherwise repeated at full size.
 * @property {[string, number[]]} [control] The name and value of a control that is not at its default.
 * @property {Date} [date] Replaces the current date.
 * @property {InputEvent[]} [events] Applied in order from `time`, with a comparison after each.
 */

/** @typedef {{condition: string, apply: (input: Input) => void}} InputEvent */

/** Fractions of the duration that are compared first, so that most wrong answers fail early. */
const COARSE_PHASES = [0, 0.137, 0.383, 0.619, 0.907];
const MAX_TIME_SAMPLES = 240;
/** Every Nth time sample is rendered at full size, for shaders that use pixel coordinates. */
const FULL_SIZE_INTERVAL = 10;
/** Lower than `MAX_TIME_SAMPLES`, because each sample of a video needs a seek. */
const MAX_VIDEO_TIME_SAMPLES = 60;
/** Buffers need every earlier frame, and amplify rounding errors over time. */
const MAX_BUFFER_SECONDS = 1.5;
const DATE_SAMPLES = 48;
/** The golden ratio's fractional part. Its multiples modulo 1 are evenly distributed, which avoids aliasing with periodic signals. */
const GOLDEN_FRACTION = 0.6180339887;
/** Inclusive ranges of the key codes of a full-size keyboard. */
const KEY_CODE_RANGES = [[32, 40], [65, 90], [48, 57], [8, 9], [13, 13], [16, 20], [27, 27], [45, 46], [96, 123], [186, 192], [219, 222]];
/** @type {Record<number, string>} */
const KEY_NAMES = { 13: "Enter", 16: "Shift", 27: "Escape", 32: "Space", 37: "←", 38: "↑", 39: "→", 40: "↓" };
/** Press, drag and hover positions, in normalized image coordinates. */
const MOUSE_PATHS = [
  [[0.63, 0.29], [0.21, 0.77], [0.88, 0.58]],
  [[0.13, 0.17], [0.52, 0.47], [0.34, 0.38]],
  [[0.79, 0.91], [0.93, 0.08], [0.07, 0.64]],
];

/**
 * Returns the duration to compare, in seconds. Different loop periods diverge only after the shorter one.
 * @param {Version} version
 * @param {PlayerScene} target
 */
export function getDuration({ period }, target) {
  if (period !== null && period === target.period) return period;
  return Math.max(OPEN_RANGE_SECONDS, 2 * (period ?? 0), 2 * (target.period ?? 0), ...target.videos.map(({ loopDuration }) => loopDuration));
}

/**
 * @param {{scene: PlayerScene, target: PlayerScene, version: Version}} exercise
 * @param {boolean} hasBuffers
 * @returns {Trial[]} The trials that vary only the time come first.
 */
export function listTrials({ scene, target, version }, hasBuffers) {
  const scenes = [scene, target];
  const uses = [...version.uses, ...target.passes.flatMap((pass) => pass.uses)];
  const { changesByItself, readsMouse } = analyzeUniformUsage(uses);
  const duration = Math.min(getDuration(version, target), hasBuffers ? MAX_BUFFER_SECONDS : Infinity);
  const maxSamples = scenes.some(({ videos }) => videos.length > 0) ? MAX_VIDEO_TIME_SAMPLES : MAX_TIME_SAMPLES;
  const times = changesByItself || scenes.some(isSceneAnimated) ? listTimes(duration, maxSamples) : [0];
  const inputTimes = times.length > 1 ? [times[1], times[3]] : times;

  const isDeclaredByReader = (/** @type {Control} */ { name, kind }) => version.controls.some((declared) => declared.name === name && declared.kind === kind);
  // The reader may match `iAccent` or `iBackground` with a literal color.
  const controls = target.controls.filter((control) => uses.includes(control.name) && !isReservedName(control.name) && isDeclaredByReader(control));
  const inputTrials = [
    ...(readsMouse ? MOUSE_PATHS.map((path) => ({ events: listMouseEvents(path) })) : []),
    ...controls.flatMap(listControlTrials),
  ];
  const keyTrials = scenes.some(({ readsKeyboard }) => readsKeyboard) ? listKeyTrials() : [];
  const dateTrials = uses.includes("iDate") ? listDateTrials() : [];
  return [
    // Buffers would restart at each change of size.
    ...times.map((time, index) => ({ time, isDownscaled: !hasBuffers && index >= COARSE_PHASES.length && index % FULL_SIZE_INTERVAL > 0 })),
    ...inputTimes.flatMap((time) => inputTrials.map((trial) => ({ ...trial, time }))),
    ...[...keyTrials, ...dateTrials].map((trial) => ({ ...trial, time: hasBuffers ? 1 / FRAME_RATE : inputTimes[0] })),
  ];
}

/**
 * Returns the coarse times, then one jittered time in each of up to `maxSamples` equal intervals.
 * @param {number} duration
 * @param {number} maxSamples
 */
function listTimes(duration, maxSamples) {
  const length = Math.min(Math.ceil(duration * FRAME_RATE), maxSamples);
  return [
    ...COARSE_PHASES.map((phase) => Number((phase * duration).toFixed(2))),
    ...Array.from({ length }, (_, index) => (duration * (index + getJitter(index))) / length),
  ];
}

/**
 * Returns a low-discrepancy value in 0..1.
 * @param {number} index
 */
function getJitter(index) {
  return ((index + 1) * GOLDEN_FRACTION) % 1;
}

/**
 * @param {number[][]} path
 * @returns {InputEvent[]}
 */
function listMouseEvents([press, drag, hover]) {
  return [
    { condition: "when the mouse is pressed", apply: (input) => input.setPointer(press, true) },
    { condition: "when the mouse is dragged", apply: (input) => input.setPointer(drag, true) },
    { condition: "after the mouse is released", apply: (input) => input.setPointer(hover, false) },
  ];
}

/**
 * @param {Control} control
 * @returns {Omit<Trial, "time">[]}
 */
function listControlTrials(control) {
  return listControlValues(control).map((value) => ({ condition: `when ${control.name} is changed`, control: [control.name, value] }));
}

/**
 * @param {Control} control
 * @returns {number[][]}
 */
function listControlValues(control) {
  if (control.kind === "color") return [[0.9, 0.2, 0.5], [0.1, 0.7, 0.3]];
  if (control.kind === "select") return control.options.map((_, index) => [index]);
  const { min, max, step } = control;
  const fractions = [control.default[0] - min > max - control.default[0] ? 0 : 1, 0.137, 0.383, 0.619, 0.907];
  const offsets = fractions.map((fraction) => fraction * (max - min));
  return offsets.map((offset) => [Math.min(min + (step ? step * Math.round(offset / step) : offset), max)]);
}

/**
 * Returns one trial per key, because equivalent answers may resolve simultaneous keys differently.
 * @returns {Omit<Trial, "time">[]}
 */
function listKeyTrials() {
  const codes = KEY_CODE_RANGES.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, index) => first + index));
  return codes.map((code) => {
    const name = KEY_NAMES[code] ?? (code >= 48 && code <= 90 ? String.fromCharCode(code) : `key ${code}`);
    return {
      events: [
        { condition: `when ${name} is pressed`, apply: (input) => input.setKey(code, true) },
        { condition: `while ${name} is held`, apply: (input) => input.setKey(code, true) },
        { condition: `after ${name} is released`, apply: (input) => input.setKey(code, false) },
      ],
    };
  });
}

/** @returns {Omit<Trial, "time">[]} Dates across four years, at varied times of day. */
function listDateTrials() {
  return Array.from({ length: DATE_SAMPLES }, (_, index) => {
    const date = new Date(2024, index, 1 + ((7 * index) % 28), 0, 0, 0, 86_400_000 * getJitter(index));
    return { condition: `when the date is ${date.toLocaleString()}`, date };
  });
}
