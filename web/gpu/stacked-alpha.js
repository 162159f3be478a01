// Safari ignores the alpha of VP9, so a transparent video is published opaque: color in the top half, and alpha in the bottom.

import { Program } from "./program.js";
import { createSurface, getByteStorage, getSrgbStorage } from "./surfaces.js";
import { VideoStream } from "./video.js";
/** @import { PlayerVideo, Sampler } from "../types.js" */
/** @import { Device, Surface } from "./device.js" */
/** @import { FrameState } from "./uniforms.js" */

const SHADER = `#version 300 es
precision highp float;
uniform highp sampler2D stacked;
uniform bool isFlipped, isSrgb;
out vec4 color;
void main() {
  ivec2 texel = ivec2(gl_FragCoord.xy), halfOffset = ivec2(0, textureSize(stacked, 0).y / 2);
  vec3 rgb = texelFetch(stacked, isFlipped ? texel + halfOffset : texel, 0).rgb;
  vec3 alpha = texelFetch(stacked, isFlipped ? texel : texel + halfOffset, 0).rgb;
  if (isSrgb) rgb = mix(pow((rgb + 0.055) / 1.055, vec3(2.4)), rgb / 12.92, lessThan(rgb, vec3(0.04045)));
  color = vec4(rgb, dot(alpha, vec3(0.2126, 0.7152, 0.0722)));
}`;

/** A `Stream` that combines the two halves of each frame into one RGBA texture. */
export class StackedAlphaStream {
  #device;
  #sampler;
  #video;
  /** @type {Program | undefined} */
  #program;
  /** @type {Surface | undefined} Created for the first decoded frame. */
  #output;

  /**
   * @param {Device} device
   * @param {PlayerVideo} file
   * @param {Sampler} sampler
   */
  constructor(device, file, sampler) {
    this.#device = device;
    this.#sampler = sampler;
    this.#video = new VideoStream(device, file, { ...sampler, srgb: false });
    this.surface = this.#video.surface;
    this.resolution = this.#video.resolution;
  }

  get time() {
    return this.#video.time;
  }

  load() {
    return this.#video.load();
  }

  /** @param {FrameState} frameState */
  updateTexture(frameState) {
    if (!this.#video.updateTexture(frameState)) return false;
    const stacked = this.#video.surface;
    // With no decoded frame, the video's texture is a single texel.
    this.surface = stacked.height === 1 ? stacked : this.#unpackFrame(stacked);
    return true;
  }

  /** @param {Surface} stacked */
  #unpackFrame(stacked) {
    const { flip, srgb } = this.#sampler;
    const size = { width: stacked.width, height: stacked.height / 2 };
    this.#program ??= new Program(this.#device, SHADER).link();
    this.#output ??= createSurface(this.#device, size, srgb ? getSrgbStorage() : getByteStorage(), null);
    this.#device.setRenderTarget(this.#output);
    const uniforms = new Map([["isFlipped", [Number(flip)]], ["isSrgb", [Number(srgb)]]]);
    this.#program.draw(uniforms, () => ({ surface: stacked, sampler: { filter: "nearest", repeat: false } }));
    this.#output.hasMipmaps = false;
    return this.#output;
  }

  dispose() {
    this.#video.dispose();
    this.#program?.dispose();
    if (this.#output) this.#device.gl.deleteTexture(this.#output.texture);
  }
}
