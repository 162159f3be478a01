import { GL } from "./device.js";
import { downsampleAxis } from "./shrink.js";
/** @import { Extent } from "../types.js" */
/** @import { Device, Surface } from "./device.js" */
/** @import { Samples } from "./texels.js" */

/** @typedef {{width: number, height: number}} Size */
/** @typedef {{format: number, sampleType: number, texelBytes: number, isFilterable: boolean}} Storage */

/** @returns {Storage} */
export function getByteStorage() {
  return { format: GL.RGBA8, sampleType: GL.UNSIGNED_BYTE, texelBytes: 4, isFilterable: true };
}

/** @returns {Storage} */
export function getSrgbStorage() {
  return { ...getByteStorage(), format: GL.SRGB8_ALPHA8 };
}

/** @returns {Storage} */
function getHalfFloatStorage() {
  return { format: GL.RGBA16F, sampleType: GL.FLOAT, texelBytes: 8, isFilterable: true };
}

/**
 * Returns the storage format of a cubemap pass's render target.
 * @param {Device} device
 */
export function selectCubeStorage(device) {
  if (!device.canRenderHalfFloats) throw new Error("This device cannot render to cubemaps: it has no float render targets.");
  return getHalfFloatStorage();
}

/**
 * Returns 32-bit float storage, or half floats if the device cannot render to it or filter it as `use` requires.
 * @param {Device} device
 * @param {{isDrawn: boolean, needsHardwareFilter: boolean}} use `filtering.js` supports no mipmaps, cubemaps or volumes.
 * @returns {Storage}
 */
export function selectFloatStorage(device, { isDrawn, needsHardwareFilter }) {
  if (isDrawn && !device.canRenderHalfFloats) throw new Error("This device cannot render to buffers: it has no float render targets.");
  if ((isDrawn && !device.canRenderFloats) || (needsHardwareFilter && !device.canFilterFloats)) return getHalfFloatStorage();
  return { format: GL.RGBA32F, sampleType: GL.FLOAT, texelBytes: 16, isFilterable: device.canFilterFloats };
}

/**
 * Returns the smallest storage format that preserves a texture's precision.
 * @param {Device} device
 * @param {Extent} extent
 * @param {boolean} isMipmapped
 * @returns {Storage}
 */
export function selectTextureStorage(device, { format, kind }, isMipmapped) {
  switch (format) {
    case "grey8":
    case "red8":
    case "rgba8":
      return getByteStorage();
    case "srgba8":
      return getSrgbStorage();
    case "grey16":
    case "rgba16":
      if (device.rgba16) return { format: device.rgba16, sampleType: GL.UNSIGNED_SHORT, texelBytes: 8, isFilterable: true };
      return selectFloatStorage(device, { isDrawn: false, needsHardwareFilter: isMipmapped || kind === "cube" });
    case "red32float":
    case "rgba32float":
      if (kind === "volume") return selectFloatStorage(device, { isDrawn: false, needsHardwareFilter: true });
      return { format: GL.RGBA32F, sampleType: GL.FLOAT, texelBytes: 16, isFilterable: false };
  }
}

/**
 * @param {Device} device
 * @param {Size & Partial<Extent>} extent
 * @param {Storage} storage
 * @param {Samples | null} samples If null, the texture is zero-filled.
 * @returns {Surface}
 */
export function createSurface({ gl }, { width, height, layers = 1, kind: kindName = "flat" }, storage, samples) {
  const { format, sampleType, texelBytes, isFilterable } = storage;
  const kind = { flat: GL.TEXTURE_2D, array: GL.TEXTURE_2D_ARRAY, cube: GL.TEXTURE_CUBE_MAP, volume: GL.TEXTURE_3D }[kindName];
  const texture = gl.createTexture();
  gl.bindTexture(kind, texture);
  if (kindName === "array" || kindName === "volume") {
    gl.texImage3D(kind, 0, format, width, height, layers, 0, GL.RGBA, sampleType, samples);
  } else {
    for (let face = 0; face < layers; face++) {
      const target = kindName === "cube" ? GL.TEXTURE_CUBE_MAP_POSITIVE_X + face : kind;
      const layer = samples && samples.subarray(face * width * height * 4);
      gl.texImage2D(target, 0, format, width, height, 0, GL.RGBA, sampleType, layer);
    }
  }
  const depth = kindName === "volume" ? layers : 1;
  return { texture, kind, width, height, depth, sampleType, isFilterable, bytes: width * height * layers * texelBytes, hasMipmaps: false };
}

/**
 * Uploads a texture. One that exceeds the device's limit is downsampled, which preserves its normalized coordinates.
 * @param {Device} device
 * @param {Extent} extent
 * @param {Storage} storage
 * @param {Samples} samples
 */
export function uploadTexture(device, extent, storage, samples) {
  const { gl } = device;
  if (extent.kind === "volume") {
    const maxSide = gl.getParameter(GL.MAX_3D_TEXTURE_SIZE);
    const side = Math.max(extent.width, extent.height, extent.layers);
    if (side > maxSide) throw new Error(`This step needs a volume of ${side} texels per side, but the device limit is ${maxSide}.`);
    return createSurface(device, extent, storage, samples);
  }
  const maxSize = extent.kind === "cube" ? gl.getParameter(GL.MAX_CUBE_MAP_TEXTURE_SIZE) : device.maxTextureSize;
  const width = Math.min(extent.width, maxSize);
  const height = Math.min(extent.height, maxSize);
  const maxLayers = gl.getParameter(GL.MAX_ARRAY_TEXTURE_LAYERS);
  if (extent.layers > maxLayers) {
    throw new Error(`This step needs an atlas of ${extent.layers} layers, but the device limit is ${maxLayers}.`);
  }
  if (samples instanceof Float32Array) {
    if (width === extent.width && height === extent.height) return createSurface(device, extent, storage, samples);
    throw new Error(`This step needs ${extent.width}×${extent.height} texels of data, but the device limit is ${maxSize} per side.`);
  }
  const horizontallyScaled = downsampleAxis(samples, 4, extent.width, width);
  const levels = downsampleAxis(horizontallyScaled, 4 * width, extent.height, height);
  return createSurface(device, { ...extent, width, height }, storage, storage.sampleType === GL.FLOAT ? normalizeSamples(levels) : levels);
}

/** @param {Uint8Array | Uint16Array} levels Samples in 0..65535. */
function normalizeSamples(levels) {
  const floats = new Float32Array(levels.length);
  for (let index = 0; index < levels.length; index++) floats[index] = levels[index] / 65535;
  return floats;
}

/** A small texture that is uploaded for each frame, and that samples as (level, 0, 0, 1). */
export class RedTexture {
  #device;

  /**
   * @param {Device} device
   * @param {Size} size
   */
  constructor(device, size) {
    this.#device = device;
    this.surface = createSurface(device, size, getByteStorage(), null);
  }

  /** @param {Uint8Array} levels */
  uploadLevels(levels) {
    const { gl } = this.#device;
    const { texture, width, height } = this.surface;
    const texels = new Uint8Array(4 * width * height).map((_, index) => (index % 4 === 3 ? 255 : 0));
    for (const [index, level] of levels.entries()) texels[4 * index] = level;
    gl.bindTexture(GL.TEXTURE_2D, texture);
    gl.texSubImage2D(GL.TEXTURE_2D, 0, 0, 0, width, height, GL.RGBA, GL.UNSIGNED_BYTE, texels);
    this.surface.hasMipmaps = false;
  }

  dispose() {
    this.#device.gl.deleteTexture(this.surface.texture);
  }
}
