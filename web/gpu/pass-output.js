import { createSurface } from "./surfaces.js";
/** @import { Extent } from "../types.js" */
/** @import { Device, Surface } from "./device.js" */
/** @import { Size, Storage } from "./surfaces.js" */

/** A pass's render target. It is double-buffered if the next frame reads it, because a pass cannot sample its own target. */
export class PassOutput {
  /** @type {string | undefined} Identifies the inputs of the latest render, if they fully determine the output. */
  cacheKey;
  #device;
  #surfaceCount;
  /** @type {Surface[]} The most recently rendered surface is first. */
  #surfaces = [];

  /**
   * @param {Device} device
   * @param {Storage} storage
   * @param {boolean} outlastsFrame
   */
  constructor(device, storage, outlastsFrame) {
    this.#device = device;
    this.storage = storage;
    this.#surfaceCount = outlastsFrame ? 2 : 1;
  }

  get latest() {
    return this.#surfaces[0];
  }

  get next() {
    return this.#surfaces[this.#surfaceCount - 1];
  }

  get bytes() {
    return this.#surfaces.reduce((sum, surface) => sum + surface.bytes, 0);
  }

  swap() {
    this.#surfaces.reverse();
  }

  /**
   * Reallocates the surfaces, zero-filled, if `size` differs from their size.
   * @param {Size & Partial<Extent>} size
   */
  resize(size) {
    if (this.latest?.width === size.width && this.latest.height === size.height) return;
    this.clear();
    this.#surfaces = Array.from({ length: this.#surfaceCount }, () => createSurface(this.#device, size, this.storage, null));
  }

  /** Deletes the surfaces. The next `resize` allocates zero-filled ones. */
  clear() {
    this.cacheKey = undefined;
    for (const { texture } of this.#surfaces.splice(0)) this.#device.gl.deleteTexture(texture);
  }
}
