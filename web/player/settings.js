import { getModules } from "../module-registry.js";
/** @import { FrameState } from "../gpu/uniforms.js" */
/** @import { Version } from "./loader.js" */

/**
 * Returns the loop period, the controls' values and the camera of the frame at `time` seconds.
 * @param {Pick<Version, "period" | "controls" | "tracks">} version
 * @param {Iterable<[string, number[]]>} overrides The values that replace a control's default and its track.
 * @param {number} time
 * @returns {Pick<FrameState, "period" | "values" | "frameValues" | "camera">}
 */
export function resolveSettings(version, overrides, time) {
  const { period, controls, tracks } = version;
  const [start, frame] = [0, time].map((seconds) => {
    const sample = tracks.length > 0 ? getModules("timeline").sampleTracks(version, seconds) : undefined;
    const values = new Map(controls.map(({ name, default: value }) => [name, sample?.values.get(name) ?? value]));
    return { values: new Map([...values, ...overrides]), camera: sample?.camera };
  });
  return { period, values: start.values, frameValues: frame.values, camera: frame.camera };
}
