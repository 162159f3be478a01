import { ROUNDING_LEVELS } from "../gpu/present.js";

/** The maximum fractions of pixels that may mismatch, and that may be on an edge that rounding has shifted by one pixel. */
const MAX_MISMATCH_FRACTION = 0.0001;
const MAX_SHIFTED_FRACTION = 0.003;

/**
 * @param {Uint8Array} first RGBA
 * @param {Uint8Array} second
 * @param {number} width
 * @returns {number} The fraction of pixels that differ, or 0 if it is within tolerance.
 */
export function measureDifference(first, second, width) {
  const neighborOffsets = [-4, 4, -4 * width, 4 * width];
  let mismatchCount = 0;
  let shiftedCount = 0;
  const [firstPacked, secondPacked] = [first, second].map(({ buffer }) => new Uint32Array(buffer));
  for (let offset = 0; offset < first.length; offset += 4) {
    if (firstPacked[offset >> 2] === secondPacked[offset >> 2] || isClose(first, offset, second, offset)) continue;
    const isNearby = neighborOffsets.some((delta) => isClose(first, offset, second, offset + delta));
    if (isNearby && neighborOffsets.some((delta) => isClose(first, offset + delta, second, offset))) shiftedCount++;
    else mismatchCount++;
  }
  const pixelCount = first.length / 4;
  return mismatchCount <= MAX_MISMATCH_FRACTION * pixelCount && shiftedCount <= MAX_SHIFTED_FRACTION * pixelCount ? 0 : (mismatchCount + shiftedCount) / pixelCount;
}

/**
 * Returns whether the images differ only within one pixel of their edges, as a hard edge and an antialiased one do.
 * @param {Uint8Array} actual RGBA
 * @param {Uint8Array} expected
 * @param {number} width
 */
export function differsOnlyAtEdges(actual, expected, width) {
  const neighborOffsets = [-width, 0, width].flatMap((row) => [-1, 0, 1].map((column) => 4 * (row + column)));
  let remainingOutliers = (MAX_MISMATCH_FRACTION * actual.length) / 4;
  for (let offset = 0; offset < actual.length && remainingOutliers >= 0; offset++) {
    if (Math.abs(actual[offset] - expected[offset]) <= ROUNDING_LEVELS) continue;
    const isInLocalRange = (/** @type {number} */ level, /** @type {Uint8Array} */ image) => {
      const levels = neighborOffsets.map((delta) => image[offset + delta] ?? image[offset]);
      return level >= Math.min(...levels) - ROUNDING_LEVELS && level <= Math.max(...levels) + ROUNDING_LEVELS;
    };
    if (!isInLocalRange(actual[offset], expected) || !isInLocalRange(expected[offset], actual)) remainingOutliers -= 1 / 3;
  }
  return remainingOutliers >= 0;
}

/**
 * @param {Uint8Array} first
 * @param {number} firstOffset
 * @param {Uint8Array} second
 * @param {number} secondOffset
 */
function isClose(first, firstOffset, second, secondOffset) {
  for (let channel = 0; channel < 3; channel++) {
    // An out-of-range offset gives NaN, which counts as a mismatch.
    if (!(Math.abs(first[firstOffset + channel] - second[secondOffset + channel]) <= ROUNDING_LEVELS)) return false;
  }
  return true;
}
