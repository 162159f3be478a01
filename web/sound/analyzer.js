// A port of `src/sound/analyzer.rs`. Unlike `AnalyserNode`, its output depends only on the playback position.

export const SOUND_TEXTURE = { width: 512, height: 2 };
export const FFT_SIZE = 2048;

const TICK_SAMPLES = 735;
const SMOOTHING = 0.8;
const HISTORY_TICKS = 72;
const MIN_DECIBELS = -100;
const MAX_DECIBELS = -30;

const COSINES = Float64Array.from({ length: FFT_SIZE }, (_, index) => Math.cos((2 * Math.PI * index) / FFT_SIZE));
const BLACKMAN = COSINES.map((cosine, index) => 0.42 - 0.5 * cosine + 0.08 * COSINES[(2 * index) % FFT_SIZE]);

/** Computes the audio texture. It caches recent spectra, so that each new tick needs one FFT. */
export class Analyzer {
  /** @type {Map<number, Float32Array>} */
  #spectra = new Map();

  /**
   * Returns the texels for the last tick at or before `position`, in samples.
   * @param {number} position
   * @param {(position: number, count: number) => Float32Array[]} readSamples Returns the left and right channels.
   */
  computeTexels(position, readSamples) {
    const latest = Math.floor(position / TICK_SAMPLES);
    const readWindow = (/** @type {number} */ tick) => {
      const [left, right] = readSamples(tick * TICK_SAMPLES - FFT_SIZE, FFT_SIZE);
      return left.map((level, index) => 0.5 * (level + right[index]));
    };
    const { width } = SOUND_TEXTURE;
    const cachedSpectra = this.#spectra;
    this.#spectra = new Map();
    const smoothed = new Float32Array(width);
    for (let tick = latest - HISTORY_TICKS; tick <= latest; tick++) {
      const magnitudes = cachedSpectra.get(tick) ?? computeSpectrum(readWindow(tick));
      this.#spectra.set(tick, magnitudes);
      for (let bin = 0; bin < width; bin++) smoothed[bin] = SMOOTHING * smoothed[bin] + (1 - SMOOTHING) * magnitudes[bin];
    }

    const samples = readWindow(latest);
    const texels = new Uint8ClampedArray(2 * width);
    for (let index = 0; index < width; index++) {
      const decibels = 20 * Math.log10(smoothed[index]);
      texels[index] = Math.floor((255 * (decibels - MIN_DECIBELS)) / (MAX_DECIBELS - MIN_DECIBELS));
      texels[width + index] = Math.floor(128 * (1 + samples[index]));
    }
    return new Uint8Array(texels.buffer);
  }
}

/**
 * Returns the magnitudes of the lowest `binCount` frequency bins.
 * @param {Float32Array} samples `FFT_SIZE` samples.
 */
export function computeSpectrum(samples, binCount = SOUND_TEXTURE.width) {
  const real = new Float64Array(FFT_SIZE);
  const imaginary = new Float64Array(FFT_SIZE);
  // The in-place FFT needs its input in bit-reversed order.
  for (let index = 0, reversed = 0; index < FFT_SIZE; index++) {
    real[reversed] = samples[index] * BLACKMAN[index];
    let bit = FFT_SIZE >> 1;
    for (; reversed & bit; bit >>= 1) reversed ^= bit;
    reversed |= bit;
  }
  for (let half = 1; half < FFT_SIZE; half *= 2) {
    for (let offset = 0; offset < half; offset++) {
      const angle = (offset * FFT_SIZE) / (2 * half);
      const cosine = COSINES[angle];
      const sine = COSINES[angle + FFT_SIZE / 4];
      for (let even = offset; even < FFT_SIZE; even += 2 * half) {
        const odd = even + half;
        const rotatedReal = real[odd] * cosine - imaginary[odd] * sine;
        const rotatedImaginary = real[odd] * sine + imaginary[odd] * cosine;
        real[odd] = real[even] - rotatedReal;
        imaginary[odd] = imaginary[even] - rotatedImaginary;
        real[even] += rotatedReal;
        imaginary[even] += rotatedImaginary;
      }
    }
  }
  return Float32Array.from({ length: binCount }, (_, bin) => Math.hypot(real[bin], imaginary[bin]) / FFT_SIZE);
}
