/** @typedef {Uint8Array | Uint16Array} IntegerSamples */

/**
 * Downsamples one axis of a texture with a box filter.
 * @param {IntegerSamples} samples
 * @param {number} stride The number of samples between adjacent texels along the axis.
 * @param {number} length The number of texels along the axis.
 * @param {number} newLength
 * @returns {IntegerSamples}
 */
export function downsampleAxis(samples, stride, length, newLength) {
  if (newLength === length) return samples;
  const lineCount = samples.length / (stride * length);
  const count = lineCount * newLength * stride;
  const output = samples instanceof Uint8Array ? new Uint8Array(count) : new Uint16Array(count);
  const ratio = length / newLength;
  const sums = new Float64Array(stride);
  for (let line = 0; line < lineCount; line++) {
    for (let texel = 0; texel < newLength; texel++) {
      const start = texel * ratio;
      const end = Math.min(start + ratio, length);
      sums.fill(0);
      for (let sourceTexel = Math.floor(start); sourceTexel < end; sourceTexel++) {
        const weight = Math.min(sourceTexel + 1, end) - Math.max(sourceTexel, start);
        const from = (line * length + sourceTexel) * stride;
        for (let index = 0; index < stride; index++) sums[index] += weight * samples[from + index];
      }
      const to = (line * newLength + texel) * stride;
      for (let index = 0; index < stride; index++) output[to + index] = Math.round(sums[index] / ratio);
    }
  }
  return output;
}
