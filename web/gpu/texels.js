/** @import { Extent, TextureFile } from "../types.js" */

/** The base URL for asset paths. */
const SCRIPT_URL = /** @type {HTMLScriptElement} */ (document.currentScript).src;

/** @typedef {Uint8Array | Uint16Array | Float32Array} Samples */

/** A file failed to load. The request can be retried. */
export class DownloadError extends Error {}

/** @param {string} path */
export function resolveSiteUrl(path) {
  return new URL(path, SCRIPT_URL);
}

/**
 * Loads a texture's script, and reverses the encoding of `texels.rs`.
 * @param {TextureFile} texture
 * @returns {Promise<Samples>} Four samples per texel.
 */
export async function loadTexels({ path, extent }) {
  try {
    return decodeTexels(await loadCompressedBytes(path), extent);
  } catch (cause) {
    throw new DownloadError(`${path} failed to load.`, { cause });
  }
}

/**
 * Loads the script at `path`, and returns its base64-decoded payload.
 * @param {string} path
 */
export async function loadScriptBytes(path) {
  const script = Object.assign(document.createElement("script"), { src: resolveSiteUrl(path).href });
  await new Promise((resolve) => {
    script.onload = script.onerror = resolve;
    document.head.append(script);
  });
  script.remove();
  if (!script.dataset.texels) throw new DownloadError(`${path} failed to load.`);
  const binaryString = atob(script.dataset.texels);
  const bytes = new Uint8Array(binaryString.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binaryString.charCodeAt(index);
  return bytes;
}

/**
 * Loads the script at `path`, and returns its decompressed payload.
 * @param {string} path
 */
export async function loadCompressedBytes(path) {
  const stream = new Blob([await loadScriptBytes(path)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * @param {Uint8Array} bytes
 * @param {Extent} extent
 * @returns {Samples}
 */
function decodeTexels(bytes, { format, width }) {
  switch (format) {
    case "grey8":
      return expandGrayToRgba(addPredictions(bytes, 1, width));
    case "red8":
      return expandRedToRgba(addPredictions(bytes, 1, width), new Uint8Array(4 * bytes.length).fill(255));
    case "srgba8":
    case "rgba8":
      return addPredictions(bytes, 4, width);
    case "grey16":
      return expandGrayToRgba(addPredictions(joinResiduals(bytes), 1, width));
    case "rgba16":
      return addPredictions(joinResiduals(bytes), 4, width);
    case "red32float":
      return expandRedToRgba(joinFloats(bytes), new Float32Array(bytes.length).fill(1));
    case "rgba32float":
      return joinFloats(bytes);
  }
}

/** @param {Uint8Array} planes */
function joinFloats(planes) {
  return new Float32Array(joinPlanes(planes, new Uint32Array(planes.length / 4)).buffer);
}

/**
 * @param {Samples} reds
 * @param {Samples} texels The output, prefilled with opaque white.
 */
function expandRedToRgba(reds, texels) {
  for (let index = 0; index < reds.length; index++) {
    texels[4 * index] = reds[index];
    texels[4 * index + 1] = texels[4 * index + 2] = 0;
  }
  return texels;
}

/**
 * @template {Uint16Array | Uint32Array} Words
 * @param {Uint8Array} planes The byte planes of the words, least significant first.
 * @param {Words} words
 */
function joinPlanes(planes, words) {
  for (let plane = 0; plane < words.BYTES_PER_ELEMENT; plane++) {
    const start = plane * words.length;
    for (let index = 0; index < words.length; index++) words[index] |= planes[start + index] << (8 * plane);
  }
  return words;
}

/** @param {Uint8Array} planes */
function joinResiduals(planes) {
  const residuals = joinPlanes(planes, new Uint16Array(planes.length / 2));
  for (let index = 0; index < residuals.length; index++) residuals[index] -= 128;
  return residuals;
}

/**
 * @param {Uint8Array | Uint16Array} samples
 * @param {number} channels
 * @param {number} width
 */
function addPredictions(samples, channels, width) {
  for (const stride of [channels, channels * width]) {
    for (let index = stride; index < samples.length; index++) samples[index] += samples[index - stride];
  }
  return samples;
}

/**
 * Copies each sample to all four channels, because WebGL2 has no texture swizzle.
 * @param {Uint8Array | Uint16Array} gray
 */
function expandGrayToRgba(gray) {
  const texels = gray instanceof Uint8Array ? new Uint8Array(4 * gray.length) : new Uint16Array(4 * gray.length);
  for (let index = 0; index < texels.length; index++) texels[index] = gray[index >> 2];
  return texels;
}
