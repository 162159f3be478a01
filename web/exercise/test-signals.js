// Synthetic camera and microphone signals. A check opens no device, and closed devices give constant textures.

/** @import { OpenDevices } from "../player/devices.js" */
/** @import { Device as DeviceName } from "../types.js" */

const CAMERA_WIDTH = 160;
const CAMERA_HEIGHT = 120;
/** The spectrum row, then the waveform row. */
const MICROPHONE_TEXELS = 2 * 512;

/**
 * @param {DeviceName[]} names
 * @param {number} time In seconds.
 * @returns {OpenDevices}
 */
export function createTestSignals(names, time) {
  return {
    camera: names.includes("camera") ? createTestImage(time) : undefined,
    microphone: { readTexels: () => createTestTexels(time), close: () => {} },
  };
}

/**
 * Returns a moving image with gradients, hard edges and no symmetry.
 * @param {number} time
 */
function createTestImage(time) {
  const image = new ImageData(CAMERA_WIDTH, CAMERA_HEIGHT);
  const shift = Math.round(120 * time);
  for (let y = 0, offset = 0; y < CAMERA_HEIGHT; y++) {
    for (let x = 0; x < CAMERA_WIDTH; x++) {
      image.data[offset++] = (255 * x) / (CAMERA_WIDTH - 1);
      image.data[offset++] = (255 * y) / (CAMERA_HEIGHT - 1);
      image.data[offset++] = 17 * ((((x + shift) >> 3) * 7 + (y >> 3) * 3) % 16);
      image.data[offset++] = 255;
    }
  }
  return image;
}

/**
 * Returns texels that vary with frequency and time, with an amplitude that oscillates between 0 and full scale.
 * @param {number} time
 */
function createTestTexels(time) {
  const level = Math.abs(Math.sin(1 + 2 * time));
  return Uint8Array.from({ length: MICROPHONE_TEXELS }, (_, index) => {
    const wave = level * Math.sin(0.11 * index + 7 * time);
    return index < MICROPHONE_TEXELS / 2 ? 255 * Math.abs(wave) : 128 + 127 * wave;
  });
}
