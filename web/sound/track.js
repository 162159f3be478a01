import { loadScriptBytes } from "../gpu/texels.js";
import { LANGUAGE } from "../language.js";
/** @import { PlayerSound } from "../types.js" */

/** The side length, in texels, of the square block that a sound pass renders. */
export const BLOCK_SIDE = 128;
const BLOCK_LENGTH = BLOCK_SIDE * BLOCK_SIDE;
const MAX_CACHED_BLOCKS = 32;

/** @type {Map<string, WeakRef<Promise<AudioBuffer>>>} Steps that play the same file share its samples. */
const decodedFiles = new Map();

/**
 * @typedef {object} SoundPass Renders a shader's audio.
 * @property {(values: Map<string, number[]>) => string} getCacheKey Returns a key that changes whenever the samples do.
 * @property {(first: number, values: Map<string, number[]>) => Int16Array} draw Renders one block of interleaved stereo samples.
 */

/** @param {number} seconds */
export function secondsToSamples(seconds) {
  return Math.round(seconds * LANGUAGE.sampleRate);
}

/** The samples of one `@audio` input, with the same timing as `src/sound/track.rs`. */
export class Track {
  /** A cache key that changes whenever the samples do. */
  key = "";
  #sound;
  #pass;
  /** @type {Promise<AudioBuffer> | undefined} */
  #decoding;
  /** @type {Map<number, Float32Array[]>} An LRU cache, least recently used first. A file is one block. */
  #blocks = new Map();
  /** @type {number | null} The loop period in samples. */
  #period = null;
  /** @type {Map<string, number[]>} */
  #values = new Map();

  /**
   * @param {PlayerSound} sound
   * @param {SoundPass | undefined} pass
   */
  constructor(sound, pass) {
    this.#sound = sound;
    this.#pass = pass;
  }

  async load() {
    const { file } = this.#sound;
    if (file === null) return;
    this.#decoding = decodedFiles.get(file)?.deref() ?? decodeAudioFile(file);
    decodedFiles.set(file, new WeakRef(this.#decoding));
    const buffer = await this.#decoding;
    this.#blocks.set(0, [buffer.getChannelData(0), buffer.getChannelData(buffer.numberOfChannels - 1)]);
  }

  /** @param {{period: number | null, values: Map<string, number[]>}} settings */
  configure({ period, values }) {
    const key = `${period} ${this.#pass?.getCacheKey(values)}`;
    if (this.#pass && key !== this.key) this.#blocks.clear();
    this.key = key;
    this.#period = period === null ? null : Math.max(secondsToSamples(period), 1);
    this.#values = values;
  }

  /**
   * Converts `position` on the timeline to a sample index in the track, clamped to its length unless it repeats.
   * @param {number} position
   */
  getLocalPosition(position) {
    const { length, repeats } = this.#sound;
    const wrapped = this.#period === null ? Math.max(position, 0) : modulo(position, this.#period);
    return repeats ? wrapped % length : Math.min(wrapped, length);
  }

  /**
   * @param {number} position
   * @param {number} count
   * @returns {Float32Array[]} The left and right channels.
   */
  readSamples(position, count) {
    const channels = [new Float32Array(count), new Float32Array(count)];
    const blockLength = this.#pass ? BLOCK_LENGTH : this.#sound.length;
    let writtenCount = this.#period === null ? Math.max(-position, 0) : 0;
    while (writtenCount < count) {
      const start = this.getLocalPosition(position + writtenCount);
      let runLength = count - writtenCount;
      if (this.#period !== null) runLength = Math.min(runLength, this.#period - modulo(position + writtenCount, this.#period));
      if (start < this.#sound.length) {
        const offset = start % blockLength;
        runLength = Math.min(runLength, this.#sound.length - start, blockLength - offset);
        const block = this.#getBlock(Math.floor(start / blockLength));
        for (const [channel, samples] of channels.entries()) samples.set(block[channel].subarray(offset, offset + runLength), writtenCount);
      }
      writtenCount += runLength;
    }
    return channels;
  }

  /** @param {number} index */
  #getBlock(index) {
    const block = this.#blocks.get(index) ?? this.#renderBlock(index);
    this.#blocks.delete(index);
    this.#blocks.set(index, block);
    if (this.#blocks.size > MAX_CACHED_BLOCKS) this.#blocks.delete(Array.from(this.#blocks.keys())[0]);
    return block;
  }

  /** @param {number} index */
  #renderBlock(index) {
    const samples = /** @type {SoundPass} */ (this.#pass).draw(index * BLOCK_LENGTH, this.#values);
    return [0, 1].map((channel) => new Float32Array(BLOCK_LENGTH).map((_, index) => samples[2 * index + channel] / 32768));
  }
}

/**
 * @param {number} value
 * @param {number} divisor
 */
function modulo(value, divisor) {
  return value - divisor * Math.floor(value / divisor);
}

/** @param {string} path */
async function decodeAudioFile(path) {
  try {
    const bytes = await loadScriptBytes(path);
    const decoding = new OfflineAudioContext(2, 1, LANGUAGE.sampleRate).decodeAudioData(bytes.buffer);
    return await decoding.catch(() => Promise.reject(new Error(`This browser cannot decode the audio file ${path}.`)));
  } catch (error) {
    decodedFiles.delete(path);
    throw error;
  }
}
