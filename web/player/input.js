const KEY_CODE_COUNT = 256;
/** The smallest normal 32-bit float. GPUs may flush smaller values to 0. */
const MIN_NORMAL_FLOAT = 2 ** -126;

/** @typedef {{mouse: number[], pointer: number[], keys: Uint8Array}} FrameInput */

/** Mouse and keyboard state with Shadertoy's semantics. `tests/input-cases.json` tests this class and the native window. */
export class Input {
  /** Whether a button or a key has ever been pressed. */
  wasUsed = false;
  /** @type {number[] | undefined} */
  #pressPosition;
  #dragPosition = [0, 0];
  #pointer = [0, 0];
  #isDown = false;
  /** Stays set until a frame consumes it, so that a press shorter than a frame is not lost. */
  #isPressPending = false;
  /** Three rows: held, pressed this frame, toggled. */
  #keys = new Uint8Array(3 * KEY_CODE_COUNT);

  /**
   * @param {number[]} position Relative to the bottom left corner.
   * @param {boolean} isDown
   */
  setPointer(position, isDown) {
    this.#pointer = position;
    if (isDown && !this.#isDown) {
      this.#pressPosition = position;
      this.#isPressPending = true;
    }
    if (isDown) this.#dragPosition = position;
    this.#isDown = isDown;
    this.wasUsed ||= isDown;
  }

  /**
   * @param {number} code
   * @param {boolean} isDown
   */
  setKey(code, isDown) {
    if (code >= KEY_CODE_COUNT) return;
    this.wasUsed ||= isDown;
    if (isDown && !this.#keys[code]) {
      this.#keys[KEY_CODE_COUNT + code] = 255;
      this.#keys[2 * KEY_CODE_COUNT + code] ^= 255;
    }
    this.#keys[code] = isDown ? 255 : 0;
  }

  releaseKeys() {
    this.#keys.fill(0, 0, KEY_CODE_COUNT);
  }

  /** Whether the next frame receives a press, which is reported for that frame only. */
  get hasPendingPress() {
    return this.#isPressPending || this.#keys.subarray(KEY_CODE_COUNT, 2 * KEY_CODE_COUNT).includes(255);
  }

  /**
   * Returns the next frame's input, and clears the pending presses.
   * @param {(position: number[]) => number[]} toPixels
   * @returns {FrameInput}
   */
  consumeFrame(toPixels) {
    // The sign encodes the button state, so a coordinate must not be 0.
    const [x, y] = this.#pressPosition ? toPixels(this.#pressPosition).map((coordinate) => Math.max(coordinate, MIN_NORMAL_FLOAT)) : [0, 0];
    const press = [this.#isDown || this.#isPressPending ? x : -x, this.#isPressPending ? y : -y];
    const frame = { mouse: [...toPixels(this.#dragPosition), ...press], pointer: toPixels(this.#pointer), keys: this.#keys.slice() };
    this.#isPressPending = false;
    this.#keys.fill(0, KEY_CODE_COUNT, 2 * KEY_CODE_COUNT);
    return frame;
  }
}
