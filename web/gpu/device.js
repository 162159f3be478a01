/** @import { Sampler } from "../types.js" */

export const GL = globalThis.WebGL2RenderingContext;

/** The time to wait for a lost context to be restored before creating a new one. */
const RESTORE_TIMEOUT_MS = 1500;

/**
 * @typedef {object} Surface A texture on the GPU.
 * @property {WebGLTexture} texture
 * @property {number} kind Its binding target.
 * @property {number} width
 * @property {number} height
 * @property {number} depth 1, unless it is a volume.
 * @property {number} bytes
 * @property {number} sampleType The GL data type for `readPixels`.
 * @property {boolean} isFilterable
 * @property {boolean} hasMipmaps Whether its mipmaps are up to date.
 */

/** The page's shared WebGL2 context. Browsers allow about 16 contexts, so every step renders here and copies the result. */
export class Device {
  /** @type {Map<string, WebGLSampler>} */
  #samplers = new Map();
  #framebuffer;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.#framebuffer = gl.createFramebuffer();
    this.canRenderFloats = Boolean(gl.getExtension("EXT_color_buffer_float"));
    this.canRenderHalfFloats = this.canRenderFloats || Boolean(gl.getExtension("EXT_color_buffer_half_float"));
    this.canFilterFloats = Boolean(gl.getExtension("OES_texture_float_linear"));
    /** @type {number | undefined} The 16-bit normalized RGBA format, if it is supported. */
    this.rgba16 = gl.getExtension("EXT_texture_norm16")?.RGBA16_EXT;
    this.parallelCompile = gl.getExtension("KHR_parallel_shader_compile");
    /** @type {number} */
    this.maxTextureSize = gl.getParameter(GL.MAX_TEXTURE_SIZE);
    /** Stays true after a context loss, because GL objects are invalid even if the context is restored. */
    this.wasLost = false;
    gl.enable(GL.SCISSOR_TEST);
  }

  get isLost() {
    return this.wasLost || this.gl.isContextLost();
  }

  /**
   * Binds `target`, or the default framebuffer if its texture is null, and sets the scissor to `rowCount` rows from `firstRow`.
   * @param {{texture: WebGLTexture | null, width: number, height: number, face?: number}} target
   */
  setRenderTarget({ texture, width, height, face }, firstRow = 0, rowCount = height) {
    const { gl } = this;
    gl.bindFramebuffer(GL.FRAMEBUFFER, texture && this.#framebuffer);
    const image = face === undefined ? GL.TEXTURE_2D : GL.TEXTURE_CUBE_MAP_POSITIVE_X + face;
    if (texture) gl.framebufferTexture2D(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, image, texture, 0);
    gl.viewport(0, 0, width, height);
    gl.scissor(0, firstRow, width, rowCount);
  }

  /**
   * Blocks until the bound render target is complete. It reads a pixel, because WebGL's `finish` does not block.
   * @param {Pick<Surface, "sampleType">} target
   */
  waitForTarget({ sampleType }) {
    this.gl.readPixels(0, 0, 1, 1, GL.RGBA, sampleType, sampleType === GL.FLOAT ? new Float32Array(4) : new Uint8Array(4));
  }

  /** Blocks until all submitted GPU commands are complete. */
  waitForIdle() {
    this.gl.bindFramebuffer(GL.FRAMEBUFFER, null);
    this.waitForTarget({ sampleType: GL.UNSIGNED_BYTE });
  }

  /**
   * @param {number} unit
   * @param {Surface} surface
   * @param {Pick<Sampler, "filter" | "repeat">} sampler
   */
  bindTexture(unit, surface, sampler) {
    const { gl } = this;
    const filter = surface.isFilterable ? sampler.filter : "nearest";
    gl.activeTexture(GL.TEXTURE0 + unit);
    gl.bindTexture(surface.kind, surface.texture);
    gl.bindSampler(unit, this.#getSampler(filter, sampler.repeat));
    if (filter === "mipmap" && !surface.hasMipmaps) {
      gl.generateMipmap(surface.kind);
      surface.hasMipmaps = true;
    }
  }

  /**
   * @param {Sampler["filter"]} filter
   * @param {boolean} repeats
   */
  #getSampler(filter, repeats) {
    const { gl } = this;
    const key = `${filter} ${repeats}`;
    let sampler = this.#samplers.get(key);
    if (sampler) return sampler;
    sampler = gl.createSampler();
    const minFilter = { nearest: GL.NEAREST, linear: GL.LINEAR, mipmap: GL.LINEAR_MIPMAP_LINEAR }[filter];
    gl.samplerParameteri(sampler, GL.TEXTURE_MIN_FILTER, minFilter);
    gl.samplerParameteri(sampler, GL.TEXTURE_MAG_FILTER, filter === "nearest" ? GL.NEAREST : GL.LINEAR);
    for (const axis of [GL.TEXTURE_WRAP_S, GL.TEXTURE_WRAP_T, GL.TEXTURE_WRAP_R]) {
      gl.samplerParameteri(sampler, axis, repeats ? GL.REPEAT : GL.CLAMP_TO_EDGE);
    }
    this.#samplers.set(key, sampler);
    return sampler;
  }
}

/** Dispatches "lost" on context loss, and "available" when `getDevice` can be retried. */
export const deviceEvents = new EventTarget();

/** @type {Device | undefined} */
let device;
/** @type {number | undefined} Set while waiting for a lost context to be restored. */
let restoreTimer;

/** Returns the shared device, which is created on first use, or undefined if no context is available. */
export function getDevice() {
  if (!device && restoreTimer === undefined) openDevice();
  return device && !device.isLost ? device : undefined;
}

/** Returns whether a device exists or its restoration is pending. */
export function isDeviceExpected() {
  return device !== undefined || restoreTimer !== undefined;
}

function openDevice() {
  const canvas = document.createElement("canvas");
  const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
  if (!gl) return;
  device = new Device(gl);
  const stopWaiting = () => {
    clearTimeout(restoreTimer);
    restoreTimer = undefined;
    deviceEvents.dispatchEvent(new Event("available"));
  };
  canvas.addEventListener("webglcontextlost", (event) => {
    if (device?.gl !== gl) return;
    // The browser restores the context only if the event is canceled.
    event.preventDefault();
    device.wasLost = true;
    device = undefined;
    restoreTimer = setTimeout(stopWaiting, RESTORE_TIMEOUT_MS);
    deviceEvents.dispatchEvent(new Event("lost"));
  });
  canvas.addEventListener("webglcontextrestored", () => {
    device ??= new Device(gl);
    stopWaiting();
  });
}
