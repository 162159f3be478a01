import { GL } from "./device.js";
import { Program } from "./program.js";
/** @import { Device, Surface } from "./device.js" */

/** The tolerance, in 8-bit levels, for differences between drivers or between equivalent formulas. */
export const ROUNDING_LEVELS = 3;

const SHADER = `#version 300 es
precision highp float;
uniform highp sampler2D picture, other;
uniform bool compares;
out vec4 color;
vec3 read(highp sampler2D surface) { return clamp(texelFetch(surface, ivec2(gl_FragCoord.xy), 0).rgb, 0.0, 1.0); }
void main() {
  color = vec4(read(picture), 1.0);
  if (!compares) return;
  vec3 gap = abs(color.rgb - read(other));
  float widest = max(gap.r, max(gap.g, gap.b));
  color.rgb = vec3(0.06 + 0.3 * dot(color.rgb, vec3(0.3, 0.59, 0.11)));
  if (widest > ${ROUNDING_LEVELS + 0.5} / 255.0) color.rgb = mix(color.rgb, vec3(1.0, 0.25, 0.6), 0.45 + 0.55 * sqrt(widest));
}`;

/** @type {WeakMap<Device, Program>} */
const programs = new WeakMap();

/**
 * @param {Device} device
 * @param {Surface} picture
 * @param {Surface} [other]
 */
function drawToContext(device, picture, other) {
  const { width, height } = picture;
  const program = programs.get(device) ?? new Program(device, SHADER).link();
  programs.set(device, program);
  // The context's canvas never shrinks, because steps of different sizes share it.
  const { canvas } = device.gl;
  if (canvas.width < width) canvas.width = width;
  if (canvas.height < height) canvas.height = height;
  device.setRenderTarget({ texture: null, width, height });
  program.draw(new Map([["compares", [other ? 1 : 0]]]), (name) => ({
    surface: name === "other" && other ? other : picture,
    sampler: { filter: "nearest", repeat: false },
  }));
}

/**
 * Copies `picture` to `canvas`.
 * @param {Device} device
 * @param {HTMLCanvasElement} canvas
 * @param {Surface} picture
 * @param {Surface} [other] If present, the image is dimmed and the pixels that differ from `other` are highlighted.
 */
export function presentImage(device, canvas, picture, other) {
  const { width, height } = picture;
  drawToContext(device, picture, other);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const sharedCanvas = device.gl.canvas;
  canvas.getContext("2d", { alpha: false })?.drawImage(sharedCanvas, 0, sharedCanvas.height - height, width, height, 0, 0, width, height);
  canvas.hidden = false;
}

/**
 * Returns the RGBA bytes of `picture` as it would be displayed.
 * @param {Device} device
 * @param {Surface} picture
 */
export function readImagePixels(device, picture) {
  const pixels = new Uint8Array(4 * picture.width * picture.height);
  drawToContext(device, picture);
  device.gl.readPixels(0, 0, picture.width, picture.height, GL.RGBA, GL.UNSIGNED_BYTE, pixels);
  return pixels;
}
