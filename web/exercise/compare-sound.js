// Compares sounds by their short-time spectra, because rounding shifts a tone's phase inaudibly.

import { LANGUAGE } from "../language.js";
import { FFT_SIZE, computeSpectrum } from "../sound/analyzer.js";
/** @import { Track } from "../sound/track.js" */

/** The maximum distance between two spectra, relative to the louder: 0.7 dB of level, or about 2 Hz of pitch. */
const RELATIVE_TOLERANCE = 0.08;
/** The norm of the spectrum of a tone at about -60 dBFS. */
const ABSOLUTE_TOLERANCE = 3e-4;

/**
 * Yields false after each window, as a `Job` does.
 * @param {Track[]} actualTracks
 * @param {Track[]} expectedTracks
 * @param {number} duration In seconds.
 * @returns {Generator<boolean, number | undefined>} The start in seconds of the first window that differs.
 */
export function* findSoundDifference(actualTracks, expectedTracks, duration) {
  // A window across the end of a loop would be sensitive to phase.
  const lastStart = Math.max(duration * LANGUAGE.sampleRate - FFT_SIZE, 0);
  for (let start = 0; start <= lastStart; start += FFT_SIZE / 2) {
    const [actual, expected] = [actualTracks, expectedTracks].map((tracks) => mixWindow(tracks, start));
    if (actual.some((samples, channel) => !isSimilar(samples, expected[channel]))) return start / LANGUAGE.sampleRate;
    yield false;
  }
  return undefined;
}

/**
 * Returns the left and right channels of the sum of `tracks`.
 * @param {Track[]} tracks
 * @param {number} start The offset of the window, in samples.
 */
function mixWindow(tracks, start) {
  const channels = [new Float32Array(FFT_SIZE), new Float32Array(FFT_SIZE)];
  for (const track of tracks) {
    for (const [channel, samples] of track.readSamples(start, FFT_SIZE).entries()) {
      for (let index = 0; index < FFT_SIZE; index++) channels[channel][index] += samples[index];
    }
  }
  return channels;
}

/**
 * @param {Float32Array} actual
 * @param {Float32Array} expected
 */
function isSimilar(actual, expected) {
  if (actual.every((sample, index) => sample === expected[index])) return true;
  const [first, second] = [actual, expected].map((samples) => computeSpectrum(samples, FFT_SIZE / 2));
  const distance = Math.hypot(...first.map((magnitude, bin) => magnitude - second[bin]));
  return distance <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * Math.max(Math.hypot(...first), Math.hypot(...second));
}
