import { LANGUAGE } from "../language.js";
import { GL } from "./device.js";
/** @import { Kind, Sampler } from "../types.js" */
/** @import { Device, Surface } from "./device.js" */

const VERTEX_SHADER = `#version 300 es
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }`;

/** @type {Map<number, Kind>} The kind of texture that each type of sampler reads. */
export const SAMPLER_KINDS = new Map([
  [GL?.SAMPLER_2D, "flat"],
  [GL?.SAMPLER_2D_ARRAY, "array"],
  [GL?.SAMPLER_CUBE, "cube"],
  [GL?.SAMPLER_3D, "volume"],
]);

/** @typedef {{surface: Surface, sampler: Pick<Sampler, "filter" | "repeat">}} TextureBinding */

/** A shader compile or link error. `message` is the compiler log. */
export class CompileError extends Error {
  /** The index of the pass. */
  pass = 0;
}

/** A fragment shader program that covers the current render target. */
export class Program {
  #device;
  #program;
  #shaders;
  /** @type {{name: string, location: WebGLUniformLocation | null, type: number, size: number}[]} */
  #uniforms = [];

  /**
   * Starts compilation. Call `link` or `linkInBackground` before drawing.
   * @param {Device} device
   * @param {string} code
   */
  constructor(device, code) {
    const { gl } = device;
    this.#device = device;
    this.#program = gl.createProgram();
    this.#shaders = [this.#compileShader(GL.VERTEX_SHADER, VERTEX_SHADER), this.#compileShader(GL.FRAGMENT_SHADER, code)];
    gl.linkProgram(this.#program);
  }

  /**
   * @param {number} stage
   * @param {string} code
   */
  #compileShader(stage, code) {
    const { gl } = this.#device;
    const shader = /** @type {WebGLShader} */ (gl.createShader(stage));
    gl.shaderSource(shader, code);
    gl.compileShader(shader);
    gl.attachShader(this.#program, shader);
    return shader;
  }

  /** Links without blocking the main thread, if `KHR_parallel_shader_compile` is supported. */
  async linkInBackground() {
    const { gl, parallelCompile } = this.#device;
    while (parallelCompile && gl.getProgramParameter(this.#program, parallelCompile.COMPLETION_STATUS_KHR) === false) {
      await new Promise((resolve) => setTimeout(resolve, 4));
    }
    return this.link();
  }

  /** @throws {CompileError} */
  link() {
    const { gl } = this.#device;
    if (!gl.getProgramParameter(this.#program, GL.LINK_STATUS)) {
      const log = gl.getShaderInfoLog(this.#shaders[1]) || gl.getProgramInfoLog(this.#program) || "";
      this.dispose();
      throw new CompileError(log.replaceAll(LANGUAGE.prefix, "").replaceAll("\0", "").trim());
    }
    const count = gl.getProgramParameter(this.#program, GL.ACTIVE_UNIFORMS);
    for (let index = 0; index < count; index++) {
      const { name, type, size } = /** @type {WebGLActiveInfo} */ (gl.getActiveUniform(this.#program, index));
      const location = gl.getUniformLocation(this.#program, name);
      this.#uniforms.push({ name: name.replaceAll(LANGUAGE.prefix, "").replace("[0]", ""), location, type, size });
    }
    return this;
  }

  /** The names of the active uniforms. */
  get uniformNames() {
    return this.#uniforms.map(({ name }) => name);
  }

  /**
   * Returns 1 if the uniform `name` is a `float`, 4 if it is a `vec4`, and otherwise 0.
   * @param {string} name
   */
  countFloats(name) {
    const type = this.#uniforms.find((uniform) => uniform.name === name && uniform.size === 1)?.type;
    return type === GL.FLOAT_VEC4 ? 4 : Number(type === GL.FLOAT);
  }

  /**
   * @param {Map<string, number[]>} values The uniform values by name. Arrays are flattened.
   * @param {(name: string, type: number) => TextureBinding} getTextureBinding
   */
  draw(values, getTextureBinding) {
    const { gl } = this.#device;
    gl.useProgram(this.#program);
    let unit = 0;
    for (const { name, location, type, size } of this.#uniforms) {
      const value = values.get(name) ?? [];
      // A shader may declare `iResolution` as a vec2, or `iFrame` as a float.
      const getComponents = (/** @type {number} */ count) => Array.from({ length: count * size }, (_, index) => value[index] ?? 0);
      if (type === GL.INT || type === GL.BOOL) gl.uniform1iv(location, getComponents(1));
      else if (type === GL.INT_VEC2) gl.uniform2iv(location, getComponents(2));
      else if (type === GL.FLOAT) gl.uniform1fv(location, getComponents(1));
      else if (type === GL.FLOAT_VEC2) gl.uniform2fv(location, getComponents(2));
      else if (type === GL.FLOAT_VEC3) gl.uniform3fv(location, getComponents(3));
      else if (type === GL.FLOAT_VEC4) gl.uniform4fv(location, getComponents(4));
      else if (SAMPLER_KINDS.has(type)) {
        const { surface, sampler } = getTextureBinding(name, type);
        this.#device.bindTexture(unit, surface, sampler);
        gl.uniform1i(location, unit++);
      }
    }
    gl.drawArrays(GL.TRIANGLES, 0, 3);
  }

  dispose() {
    const { gl } = this.#device;
    for (const shader of this.#shaders) gl.deleteShader(shader);
    gl.deleteProgram(this.#program);
  }
}
