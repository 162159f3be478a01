// Textures that are updated for each frame.

import { getModules } from "../module-registry.js";
import { KeyboardStream } from "./keyboard.js";
/** @import { BindingSource, PlayerScene, Sampler } from "../types.js" */
/** @import { Track } from "../sound/track.js" */
/** @import { Device, Surface } from "./device.js" */
/** @import { FrameState } from "./uniforms.js" */

/**
 * @typedef {object} Stream
 * @property {() => Promise<void>} [load] Loads its resources before the first frame.
 * @property {(moment: FrameState) => boolean} updateTexture Updates the texture for a frame. Returns false if it must be called again.
 * @property {Surface} surface Valid after an update.
 * @property {number[]} [resolution] The resolution uniform's value, if it differs from the surface's size.
 * @property {number} [time] The playback position in seconds.
 * @property {() => void} dispose
 */

/**
 * @param {Device} device
 * @param {PlayerScene} scene
 * @param {{source: BindingSource, sampler: Sampler}} binding
 * @param {Track[]} tracks One for each of the scene's sounds.
 * @returns {Stream | undefined} Undefined for a source that is baked or drawn.
 */
export function createStream(device, scene, { source, sampler }, tracks) {
  if (source === "keyboard") return new KeyboardStream(device);
  if ("buffer" in source || "texture" in source) return undefined;
  const { CameraStream, MicrophoneStream, SoundStream, StackedAlphaStream, VideoStream } = getModules("media");
  if ("device" in source) return source.device === "camera" ? new CameraStream(device, sampler) : new MicrophoneStream(device);
  if ("video" in source) {
    const file = scene.videos[source.video];
    return new (file.hasStackedAlpha ? StackedAlphaStream : VideoStream)(device, file, sampler);
  }
  return new SoundStream(device, tracks[source.sound]);
}

/**
 * Returns a key that is equal for bindings that can share a stream.
 * @param {{source: BindingSource, sampler: Sampler}} binding
 */
export function getStreamKey({ source, sampler }) {
  return JSON.stringify([source, sampler.flip, sampler.srgb]);
}

/**
 * Returns whether `scene` has a time-varying input or a feedback buffer.
 * @param {PlayerScene} scene
 */
export function isSceneAnimated(scene) {
  return scene.hasMovingInput || scene.passes.some((pass) => pass.outlastsFrame);
}
