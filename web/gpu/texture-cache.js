import { uploadTexture } from "./surfaces.js";
import { loadTexels } from "./texels.js";
/** @import { TextureFile } from "../types.js" */
/** @import { Device, Surface } from "./device.js" */
/** @import { Storage } from "./surfaces.js" */

/** @type {WeakMap<Device, Map<string, {loading: Promise<Surface>, referenceCount: number}>>} */
const caches = new WeakMap();

/**
 * Returns a reference-counted texture that steps share. It is deleted when the last reference is released.
 * @param {Device} device
 * @param {TextureFile} texture
 * @param {Storage} storage
 * @returns {{loading: Promise<Surface>, release: () => void}}
 */
export function acquireTexture(device, texture, storage) {
  const cache = caches.get(device) ?? new Map();
  caches.set(device, cache);
  const key = `${texture.path} ${storage.format}`;
  const entry = cache.get(key) ?? { loading: loadTexture(device, texture, storage), referenceCount: 0 };
  cache.set(key, entry);
  entry.referenceCount++;
  const release = () => {
    if (--entry.referenceCount > 0) return;
    cache.delete(key);
    // A load error is ignored here, because the code that awaits `loading` reports it.
    entry.loading.then((/** @type {Surface} */ surface) => device.gl.deleteTexture(surface.texture), () => {});
  };
  return { loading: entry.loading, release };
}

/**
 * @param {Device} device
 * @param {TextureFile} texture
 * @param {Storage} storage
 */
async function loadTexture(device, texture, storage) {
  return uploadTexture(device, texture.extent, storage, await loadTexels(texture));
}
