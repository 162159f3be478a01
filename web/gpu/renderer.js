import { getModules } from "../module-registry.js";
import { GL } from "./device.js";
import { FILTERED_SIZES, injectManualFiltering } from "./filtering.js";
import { PassOutput } from "./pass-output.js";
import { CompileError, Program, SAMPLER_KINDS } from "./program.js";
import { Slicer } from "./slicer.js";
import { createStream, getStreamKey } from "./streams.js";
import { createSurface, getByteStorage, selectCubeStorage, selectFloatStorage, selectTextureStorage } from "./surfaces.js";
import { acquireTexture } from "./texture-cache.js";
import { computeUniformValues } from "./uniforms.js";
/** @import { Extent, PassBinding, PlayerPass, PlayerScene } from "../types.js" */
/** @import { SoundPass } from "../sound/track.js" */
/** @import { Device, Surface } from "./device.js" */
/** @import { TextureBinding } from "./program.js" */
/** @import { Stream } from "./streams.js" */
/** @import { FrameState } from "./uniforms.js" */

/** @typedef {{code: string, program: Program, slicer: Slicer}} CompiledPass */

/** The value that `draw` yields while a texture is pending, so that the caller ends its time slice. */
export const WAITING = -1;

/** @type {Pick<Extent, "width" | "height" | "layers" | "kind">} */
const CUBE = { width: 1024, height: 1024, layers: 6, kind: "cube" };
/** The direction of each cube face's center. */
const FACE_DIRECTIONS = [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]];

/** Renders a scene's passes. */
export class Renderer {
  #device;
  #scene;
  #outputs;
  /** @type {PassOutput | undefined} The camera's view of an image pass that is also a buffer. */
  #cameraOutput;
  #textureStorages;
  /** @type {CompiledPass[]} */
  #compiled = [];
  /** @type {Surface[]} */
  #textures = [];
  /** @type {(() => void)[]} */
  #releaseCallbacks = [];
  /** @type {Map<number, Surface>} Placeholder textures for unbound samplers, by sampler type. */
  #placeholderSurfaces = new Map();
  /** @type {Map<string, Stream>} */
  #streams = new Map();

  /**
   * Call `loadTextures` and `compilePasses` before drawing, and `dispose` even if they fail.
   * @param {Device} device
   * @param {PlayerScene} scene
   */
  constructor(device, scene) {
    this.#device = device;
    this.#scene = scene;
    const bindings = scene.passes.flatMap((pass) => pass.bindings);
    const mipmapped = bindings.filter(({ sampler }) => sampler.filter === "mipmap");
    this.#outputs = scene.passes.map(({ kind, isBuffer, outlastsFrame }, index) => {
      if (kind === "cube") return new PassOutput(device, selectCubeStorage(device), outlastsFrame);
      const needsHardwareFilter = mipmapped.some((binding) => getBufferIndex(binding) === index);
      const storage = isBuffer ? selectFloatStorage(device, { isDrawn: true, needsHardwareFilter }) : getByteStorage();
      return new PassOutput(device, storage, outlastsFrame);
    });
    if (scene.passes.at(-1)?.isBuffer && scene.tracks.some(({ kind }) => kind === "camera")) {
      this.#cameraOutput = new PassOutput(device, getByteStorage(), false);
    }
    this.#textureStorages = scene.textures.map(({ extent }, index) => {
      return selectTextureStorage(device, extent, mipmapped.some((binding) => getTextureIndex(binding) === index));
    });
    this.tracks = scene.sounds.map((sound) => {
      const { Track } = getModules("media");
      return new Track(sound, sound.pass === null ? undefined : this.#createSoundPass(sound.pass));
    });
    for (const binding of bindings) {
      const stream = this.#getStream(binding) ?? createStream(device, scene, binding, this.tracks);
      if (stream) this.#streams.set(getStreamKey(binding), stream);
    }
    this.hasBuffers = scene.passes.some((pass) => pass.outlastsFrame);
  }

  /** The most recently rendered image. */
  get picture() {
    return (this.#cameraOutput ?? this.#outputs[this.#outputs.length - 1]).latest;
  }

  get bytes() {
    return [...this.#textures, ...this.#outputs].reduce((sum, resource) => sum + resource.bytes, this.#cameraOutput?.bytes ?? 0);
  }

  /** Whether any texture or buffer falls back to half floats on this device. */
  get usesHalfFloats() {
    const flat = this.#outputs.filter((_, index) => this.#scene.passes[index].kind === "flat");
    const storages = [...this.#textureStorages, ...flat.map((output) => output.storage)];
    return storages.some((storage) => storage.format === GL.RGBA16F);
  }

  async loadTextures() {
    const acquired = this.#scene.textures.map((texture, index) => acquireTexture(this.#device, texture, this.#textureStorages[index]));
    this.#releaseCallbacks = acquired.map(({ release }) => release);
    const streams = Array.from(this.#streams.values(), (stream) => stream.load?.());
    [this.#textures] = await Promise.all([Promise.all(acquired.map(({ loading }) => loading)), ...streams]);
  }

  /**
   * Recompiles the passes whose code changed. If one fails, no pass is replaced.
   * @param {string[]} codes The shader source of each pass.
   * @throws {CompileError}
   */
  async compilePasses(codes) {
    const previousPasses = this.#compiled;
    /** @type {CompiledPass[]} */
    const compiled = [];
    try {
      for (const [index, code] of codes.entries()) {
        compiled.push(previousPasses[index]?.code === code ? previousPasses[index] : await this.#compilePass(this.#scene.passes[index], code));
      }
      this.#compiled = compiled;
    } catch (error) {
      if (error instanceof CompileError) error.pass = compiled.length;
      throw error;
    } finally {
      for (const pass of [...previousPasses, ...compiled]) if (!this.#compiled.includes(pass)) pass.program.dispose();
    }
  }

  /**
   * @param {PlayerPass} pass
   * @param {string} code
   */
  async #compilePass({ bindings }, code) {
    const unfilteredNames = bindings.filter((binding) => !this.#needsManualFiltering(binding)).map(({ name }) => name);
    const program = new Program(this.#device, injectManualFiltering(code, bindings.length - unfilteredNames.length, unfilteredNames));
    return { code, program: await program.linkInBackground(), slicer: new Slicer() };
  }

  /** @param {PassBinding} binding */
  #needsManualFiltering(binding) {
    if (binding.sampler.filter === "nearest") return false;
    const [buffer, texture] = [getBufferIndex(binding), getTextureIndex(binding)];
    if (buffer !== undefined) return !this.#outputs[buffer].storage.isFilterable;
    return texture !== undefined && !this.#textureStorages[texture].isFilterable;
  }

  /**
   * Draws the next frame.
   * @param {FrameState} frameState
   * @param {boolean} needsImage If false, only the buffer passes are rendered.
   * @returns {Generator<number>} The duration of each slice in milliseconds, or `WAITING`.
   */
  *draw(frameState, needsImage) {
    const imagePasses = Array.from(this.#scene.passes.entries()).filter(([, pass]) => pass.kind !== "sound");
    for (const [index, pass] of imagePasses) this.#outputs[index].resize(pass.kind === "cube" ? CUBE : frameState.size);
    for (const stream of this.#streams.values()) {
      while (!stream.updateTexture(frameState)) yield WAITING;
    }
    this.#cameraOutput?.resize(frameState.size);
    const transformed = frameState.camera ? { ...frameState, ...getModules("timeline").applyCamera(frameState.camera, frameState) } : frameState;
    for (const [index, { isBuffer }] of imagePasses) {
      const isImage = index === this.#outputs.length - 1;
      // The camera's view is drawn first, while the pass's own buffer still holds the previous frame.
      if (isImage && needsImage && this.#cameraOutput) yield* this.#drawPass(index, transformed, this.#cameraOutput);
      if (isBuffer || needsImage) yield* this.#drawPass(index, isImage && !isBuffer ? transformed : frameState);
    }
  }

  /**
   * @param {number} index
   * @param {FrameState} frameState
   * @param {PassOutput} output
   */
  *#drawPass(index, frameState, output = this.#outputs[index]) {
    const { bindings, kind, isBuffer, outlastsFrame } = this.#scene.passes[index];
    const { code, program, slicer } = this.#compiled[index];
    const values = this.#getUniformValues(index, frameState);
    const textureBindings = this.#getTextureBindings(bindings);
    const drawSlice = () => {
      // Discarded fragments of the image pass are black.
      if (!isBuffer || output === this.#cameraOutput) this.#device.gl.clear(GL.COLOR_BUFFER_BIT);
      program.draw(values, (name, type) => textureBindings.get(name) ?? this.#getPlaceholderBinding(type));
    };

    if (kind === "cube") {
      // Rendering a cubemap is expensive, so it is skipped if its inputs are unchanged.
      const isRepeatable = !outlastsFrame && bindings.every((binding) => getTextureIndex(binding) !== undefined);
      const cacheKey = isRepeatable ? code + JSON.stringify(program.uniformNames.map((name) => values.get(name))) : undefined;
      if (cacheKey !== undefined && cacheKey === output.cacheKey) return;
      output.cacheKey = undefined;
      for (const [face, direction] of FACE_DIRECTIONS.entries()) {
        values.set("glyphtoy_face", direction);
        yield* slicer.drawSlices(this.#device, { ...output.next, face }, drawSlice);
      }
      output.cacheKey = cacheKey;
    } else {
      yield* slicer.drawSlices(this.#device, output.next, drawSlice);
    }
    output.next.hasMipmaps = false;
    output.swap();
  }

  /**
   * @param {number} index
   * @returns {SoundPass}
   */
  #createSoundPass(index) {
    const { BLOCK_SIDE } = getModules("media");
    const size = { width: BLOCK_SIDE, height: BLOCK_SIDE };
    const { bindings } = this.#scene.passes[index];
    return {
      getCacheKey: (controls) => {
        const { code, program } = this.#compiled[index];
        return code + JSON.stringify(program.uniformNames.map((name) => controls.get(name)));
      },
      draw: (firstSample, controls) => {
        const output = this.#outputs[index];
        output.resize(size);
        const values = this.#getUniformValues(index, createInitialFrameState(size, controls));
        values.set("glyphtoy_block", [firstSample, BLOCK_SIDE]);
        const textureBindings = this.#getTextureBindings(bindings);
        this.#device.setRenderTarget(output.next);
        this.#compiled[index].program.draw(values, (name, type) => textureBindings.get(name) ?? this.#getPlaceholderBinding(type));
        const bytes = new Uint8Array(4 * BLOCK_SIDE * BLOCK_SIDE);
        this.#device.gl.readPixels(0, 0, BLOCK_SIDE, BLOCK_SIDE, GL.RGBA, GL.UNSIGNED_BYTE, bytes);
        return new Int16Array(bytes.buffer);
      },
    };
  }

  /** @param {PassBinding[]} bindings */
  #getTextureBindings(bindings) {
    return new Map(bindings.map((binding) => [binding.name, { surface: this.#getSurface(binding), sampler: binding.sampler }]));
  }

  /**
   * Returns the values of a pass's non-sampler uniforms.
   * @param {number} index
   * @param {FrameState} frameState
   */
  #getUniformValues(index, frameState) {
    const { bindings, constants } = this.#scene.passes[index];
    const values = computeUniformValues(frameState, (name) => {
      const binding = bindings.find((candidate) => candidate.name === name);
      return binding && { resolution: this.#getResolution(binding), time: this.#getStream(binding)?.time ?? 0 };
    }, (name) => this.#compiled[index].program.countFloats(name));
    for (const [name, value] of Object.entries(constants)) values.set(name, value);
    for (const binding of bindings) {
      if (binding.resolutionUniform) values.set(binding.resolutionUniform, this.#getResolution(binding));
    }
    const filtered = bindings.filter((binding) => this.#needsManualFiltering(binding)).map((binding) => this.#getSurface(binding));
    values.set(FILTERED_SIZES, filtered.flatMap(({ width, height }) => [width, height]));
    return values;
  }

  /** @param {PassBinding} binding */
  #getStream(binding) {
    return this.#streams.get(getStreamKey(binding));
  }

  /** @param {PassBinding} binding */
  #getSurface(binding) {
    const [buffer, texture] = [getBufferIndex(binding), getTextureIndex(binding)];
    if (buffer !== undefined) return this.#outputs[buffer].latest;
    if (texture !== undefined) return this.#textures[texture];
    return /** @type {Stream} */ (this.#getStream(binding)).surface;
  }

  /**
   * Returns the baked resolution of `binding`, even if its texture was downscaled.
   * @param {PassBinding} binding
   */
  #getResolution(binding) {
    const surface = this.#getSurface(binding);
    const texture = getTextureIndex(binding);
    const { width, height } = texture === undefined ? surface : this.#scene.textures[texture].extent;
    return this.#getStream(binding)?.resolution ?? [width, height, surface.depth];
  }

  /**
   * @param {number} type
   * @returns {TextureBinding}
   */
  #getPlaceholderBinding(type) {
    let surface = this.#placeholderSurfaces.get(type);
    if (!surface) {
      const kind = SAMPLER_KINDS.get(type);
      surface = createSurface(this.#device, { width: 1, height: 1, layers: kind === "cube" ? 6 : 1, kind }, getByteStorage(), null);
      this.#placeholderSurfaces.set(type, surface);
    }
    return { surface, sampler: { filter: "nearest", repeat: false } };
  }

  /** Swaps the buffers back to their state before the latest frame, so that it can be rendered again. */
  rewindBuffers() {
    for (const output of this.#outputs) output.swap();
  }

  /** Zeroes the buffers. */
  clearBuffers() {
    for (const output of this.#outputs) output.clear();
  }

  dispose() {
    this.clearBuffers();
    this.#cameraOutput?.clear();
    for (const release of this.#releaseCallbacks.splice(0)) release();
    for (const { program } of this.#compiled.splice(0)) program.dispose();
    for (const stream of this.#streams.values()) stream.dispose();
    for (const { texture } of this.#placeholderSurfaces.values()) this.#device.gl.deleteTexture(texture);
  }
}

/**
 * Returns the constant frame state for sound passes.
 * @param {FrameState["size"]} size
 * @param {FrameState["values"]} values
 * @returns {FrameState}
 */
function createInitialFrameState(size, values) {
  return { size, values, time: 0, period: null, delta: 1 / 60, frame: 0, mouse: [], pointer: [], keys: new Uint8Array(), date: new Date(2020, 0) };
}

/** @param {PassBinding} binding */
function getBufferIndex({ source }) {
  return typeof source === "object" && "buffer" in source ? source.buffer : undefined;
}

/** @param {PassBinding} binding */
function getTextureIndex({ source }) {
  return typeof source === "object" && "texture" in source ? source.texture : undefined;
}
