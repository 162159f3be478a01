// The camera's path and its transform. A camera is `[x, y, zoom, degrees]`, as in `src/timeline/camera.rs`.

/** @import { FrameState } from "../gpu/uniforms.js" */

/** The minimum pan distance, in image heights. A shorter move is a pure zoom. */
const MIN_DISTANCE = 1e-6;

/**
 * Follows van Wijk and Nuij's path, with rho = sqrt(2) and a view width of 1 / zoom.
 * @param {number[]} from
 * @param {number[]} to
 * @param {number[]} mixed The linear interpolation of `from` and `to` at `progress`.
 * @param {number} progress
 */
export function interpolateCamera([x, y, zoom], [endX, endY, endZoom], mixed, progress) {
  const distance = Math.hypot(endX - x, endY - y);
  if (distance < MIN_DISTANCE) return mixed.with(2, zoom * (endZoom / zoom) ** progress);
  const [widening, panning] = [endZoom ** -2 - zoom ** -2, 4 * distance ** 2];
  const start = -Math.asinh(((widening + panning) * zoom) / (4 * distance));
  const end = -Math.asinh(((widening - panning) * endZoom) / (4 * distance));
  const current = start + (end - start) * progress;
  const traveled = Math.sinh(current - start) / Math.cosh(current) / (2 * zoom * distance);
  return [x + (endX - x) * traveled, y + (endY - y) * traveled, (zoom * Math.cosh(current)) / Math.cosh(start), mixed[3]];
}

/**
 * Returns the view uniform, the mouse and the pointer that the image pass gets.
 * @param {number[]} camera
 * @param {Pick<FrameState, "size" | "mouse" | "pointer">} moment
 */
export function applyCamera([x, y, zoom, degrees], { size: { width, height }, mouse, pointer }) {
  const [cosine, sine] = [Math.cos, Math.sin].map((evaluate) => evaluate((degrees * Math.PI) / 180) / zoom);
  const transformPoint = (/** @type {number[]} */ position) => {
    const [right, up] = [position[0] - width / 2, position[1] - height / 2];
    return [width / 2 + x * height + cosine * right - sine * up, height / 2 + y * height + sine * right + cosine * up];
  };
  // Zero means that there has been no input yet, which shaders test for.
  const transformInput = (/** @type {number[]} */ position) => (position[0] || position[1] ? transformPoint(position) : position);
  // The signs of z and w are the button's state, so a click left of or below the picture is moved to its edge.
  const click = transformInput(mouse.slice(2).map(Math.abs)).map((value, index) => Math.sign(mouse[2 + index]) * Math.max(value, 0.5));
  return { view: [cosine, sine, ...transformPoint([0, 0])], mouse: [...transformInput(mouse.slice(0, 2)), ...click], pointer: transformInput(pointer) };
}
