/** @import { Device, Surface } from "./device.js" */

/** The target duration of one slice, in milliseconds. */
const SLICE_MS = 20;
const FIRST_SLICE_PIXELS = 4096;

/** Renders a pass in horizontal slices, so that a slow shader never blocks the page. The slice size adapts to the measured time. */
export class Slicer {
  #slicePixelCount = FIRST_SLICE_PIXELS;
  /** False until the first draw, whose duration is ignored because it includes the driver's deferred compilation. */
  #isWarm = false;
  /** The previous slice's milliseconds per pixel. */
  #lastRate = 0;

  /**
   * @param {Device} device
   * @param {Surface & {face?: number}} target
   * @param {() => void} draw
   * @returns {Generator<number>} The duration of each slice in milliseconds.
   */
  *drawSlices(device, target, draw) {
    const { width, height } = target;
    for (let row = 0; row < height; ) {
      // The row count is even, because derivatives are computed over 2x2 pixel quads.
      const rowCount = Math.min(2 * Math.ceil(this.#slicePixelCount / width / 2), height - row);
      let elapsed = measureDuration(() => {
        device.setRenderTarget(target, row, rowCount);
        draw();
        device.waitForTarget(target);
      });
      // Subtracts the readback latency, which does not depend on the slice size.
      if (elapsed > (rowCount === height ? 2 * SLICE_MS : SLICE_MS)) elapsed = Math.max(elapsed - measureDuration(() => device.waitForTarget(target)), 0);
      if (!this.#isWarm) elapsed = 0;
      this.#isWarm = true;
      this.#adaptSliceSize(rowCount * width, elapsed);
      row += rowCount;
      yield elapsed;
    }
  }

  /**
   * @param {number} pixelCount
   * @param {number} elapsed
   */
  #adaptSliceSize(pixelCount, elapsed) {
    // One slow slice may be caused by another process, so the size shrinks only after two in a row.
    const rate = Math.min(elapsed / pixelCount, this.#lastRate);
    this.#lastRate = elapsed / pixelCount;
    if (rate * pixelCount > 2 * SLICE_MS) this.#slicePixelCount = SLICE_MS / rate;
    else if (elapsed < SLICE_MS) this.#slicePixelCount = Math.max(this.#slicePixelCount, 2 * pixelCount);
  }
}

/** @param {() => void} callback */
function measureDuration(callback) {
  const startTime = performance.now();
  callback();
  return performance.now() - startTime;
}
