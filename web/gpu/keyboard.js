import { RedTexture } from "./surfaces.js";
/** @import { Device } from "./device.js" */
/** @import { FrameState } from "./uniforms.js" */

/** The state of every key, as a `Stream`. */
export class KeyboardStream extends RedTexture {
  /** @param {Device} device */
  constructor(device) {
    super(device, { width: 256, height: 3 });
  }

  /** @param {FrameState} moment */
  updateTexture({ keys }) {
    this.uploadLevels(keys);
    return true;
  }
}
