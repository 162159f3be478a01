import { LANGUAGE } from "../language.js";
/** @import { HostValue } from "../types.js" */
/** @import { OpenDevices } from "../player/devices.js" */
/** @import { Size } from "./surfaces.js" */

/**
 * @typedef {object} FrameState The inputs of one frame, from which its uniforms are computed.
 * @property {Size} size
 * @property {number} time In seconds, before wrapping to the period.
 * @property {number | null} period
 * @property {number} delta
 * @property {number} [speed] The playback speed, if the frame is rendered during playback.
 * @property {number} frame
 * @property {number[]} mouse
 * @property {number[]} pointer
 * @property {Uint8Array} keys
 * @property {OpenDevices} [devices]
 * @property {Date} date
 * @property {Map<string, number[]>} values The controls' values at time 0, which sound passes read.
 * @property {Map<string, number[]>} [frameValues] The controls' values at `time`.
 * @property {number[]} [camera] `iCamera`, if it has a track.
 * @property {number[]} [view] The transform of pixel positions, if it is not the identity.
 */

/**
 * Returns `iTime`: `time` wrapped to `period`.
 * @param {number} time
 * @param {number | null} period
 */
export function wrapTime(time, period) {
  // The result must stay below `period` after rounding to 32 bits.
  return period === null ? time : Math.min(time % period, period * (1 - 2 ** -23));
}

/**
 * Returns the values of the host uniforms and the controls, by name.
 * @param {FrameState} frameState
 * @param {(name: string) => {resolution: number[], time: number} | undefined} getChannel
 * @param {(name: string) => number} countFloats The number of floats in a uniform, as the shader declares it.
 */
export function computeUniformValues(frameState, getChannel, countFloats) {
  const { size, date } = frameState;
  const seconds = date.getHours() * 3600 + date.getMinutes() * 60 + date.getSeconds() + date.getMilliseconds() / 1000;
  const channels = LANGUAGE.hostUniforms.filter(({ value }) => value === "channel").map(({ name }) => getChannel(name));
  /** @type {Record<HostValue, number[]>} */
  const host = {
    resolution: [size.width, size.height, 1],
    time: [wrapTime(frameState.time, frameState.period)],
    timeDelta: [frameState.delta],
    frameRate: [1 / frameState.delta],
    frame: [frameState.frame],
    mouse: frameState.mouse,
    pointer: frameState.pointer,
    date: [date.getFullYear(), date.getMonth(), date.getDate(), seconds],
    sampleRate: [LANGUAGE.sampleRate],
    loopDuration: [frameState.period ?? 0],
    loopPhase: [frameState.period ? wrapTime(frameState.time, frameState.period) / frameState.period : 0],
    camera: frameState.camera ?? [0, 0, 1, 0],
    channelTimes: channels.map((channel) => channel?.time ?? 0),
    channelResolutions: channels.flatMap((channel) => channel?.resolution ?? [0, 0, 0]),
    channel: [],
    control: [],
  };
  // A shadowable name that is declared with another type is the shader's own uniform, which the host does not set.
  const provided = LANGUAGE.hostUniforms.filter(({ name, value }) => isReservedName(name) || countFloats(name) === host[value].length);
  const values = new Map(provided.map(({ name, value }) => [name, host[value]]));
  values.set("glyphtoy_view", frameState.view ?? [1, 0, 0, 0]);
  values.set("glyphtoy_picture", [size.width, size.height]);
  return new Map([...values, ...(frameState.frameValues ?? frameState.values)]);
}

/**
 * Returns whether the uniforms in `names` vary with time, and whether they depend on the mouse.
 * @param {string[]} names
 */
export function analyzeUniformUsage(names) {
  const used = LANGUAGE.hostUniforms.filter(({ name }) => names.includes(name));
  return {
    changesByItself: used.some((uniform) => uniform.changesByItself),
    readsMouse: used.some(({ value }) => value === "mouse" || value === "pointer"),
  };
}

/**
 * Returns whether `name` is a host uniform that no directive may bind.
 * @param {string} name
 */
export function isReservedName(name) {
  return !LANGUAGE.shadowableUniforms.includes(name) && LANGUAGE.hostUniforms.some((uniform) => uniform.name === name);
}
