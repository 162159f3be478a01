/**
 * Runs in the page: renders exported tabs as Shadertoy does, at 60 frames per second from 0 to `time`, and returns a 2D canvas.
 * Its only inputs are each tab's text and the channel bindings in its header comment. If `samples` lists sample indices, it
 * returns the Sound tab's left channel at each instead.
 */
export function drawTabs({ texts, width, height, time, onlyCompiles = false, samples = undefined }) {
  const gl = new OffscreenCanvas(width, height).getContext("webgl2", { alpha: false, antialias: false });
  for (const name of ["EXT_color_buffer_float", "OES_texture_float_linear"]) gl.getExtension(name);
  const tabs = Object.fromEntries(texts.map((text) => [/^\/\/ Shadertoy's (.+) tab/.exec(text)[1], text]));

  const formatDeclarations = (channels) => `#version 300 es
    precision highp float; precision highp int; precision mediump sampler3D;
    #define HW_PERFORMANCE 1
    uniform vec3 iResolution, iChannelResolution[4];
    uniform float iTime, iTimeDelta, iFrameRate, iSampleRate, iChannelTime[4];
    uniform vec4 iMouse, iDate;
    uniform int iFrame;
    ${[0, 1, 2, 3].map((index) => `uniform ${channels[index]?.type ?? "sampler2D"} iChannel${index};`).join(" ")}`;
  // Shadertoy's `main` precedes the user's code.
  const MAINS = {
    image: `uniform struct { sampler2D sampler; vec3 size; float time; int loaded; } iCh0, iCh1, iCh2, iCh3;
      void mainImage(out vec4 c, in vec2 f); out vec4 shadertoy_out_color;
      void st_assert(bool holds, int kind) {} void st_assert(bool holds) {}
      void main() { vec4 color = vec4(1); mainImage(color, gl_FragCoord.xy); shadertoy_out_color = vec4(color.rgb, 1); }`,
    buffer: `void mainImage(out vec4 c, in vec2 f); out vec4 outColor;
      void main() { vec4 color = vec4(0, 0, 0, 1); mainImage(color, gl_FragCoord.xy); outColor = color; }`,
    cube: `void mainCubemap(out vec4 c, in vec2 f, in vec3 o, in vec3 d); uniform vec4 unViewport; uniform vec3 unCorners[5]; out vec4 outColor;
      void main() { mainCubemap(outColor, gl_FragCoord.xy, unCorners[4], unCorners[0]); }`,
    sound: `uniform float iTimeOffset; uniform int iSampleOffset; vec2 mainSound(in int samp, float time); out vec4 outColor;
      void main() { outColor = mainSound(iSampleOffset, iTimeOffset).xyxy; }`,
  };

  function compileTab(name, kind) {
    const channels = [];
    for (const [, index, source, settings] of tabs[name].matchAll(/^\/\/ {3}iChannel(\d): ([^;\n]+);?(.*)/gm)) {
      const type = /^(Cube A|Cubemaps)/.test(source) ? "samplerCube" : source.startsWith("Volumes") ? "sampler3D" : "sampler2D";
      channels[index] = { source, type, isNearest: settings.includes("nearest"), repeats: settings.includes("repeat") };
    }
    let head = formatDeclarations(channels);
    if (kind === "sound") head = head.replace(/\b(iResolution|iTime|iTimeDelta|iFrameRate|iMouse|iFrame)\b/g, "absent_$1");
    const program = gl.createProgram();
    const vertex = "#version 300 es\nvoid main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }";
    for (const [type, code] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, [head, MAINS[kind], tabs.Common, tabs[name]].join("\n")]]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, code);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`${name}: ${gl.getShaderInfoLog(shader)}`);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`${name}: ${gl.getProgramInfoLog(program)}`);
    return { name, program, channels };
  }

  function createFloatTarget() {
    const target = { texture: gl.createTexture(), framebuffer: gl.createFramebuffer() };
    gl.bindTexture(gl.TEXTURE_2D, target.texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RGBA32F, width, height);
    gl.bindFramebuffer(gl.FRAMEBUFFER, target.framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, target.texture, 0);
    return target;
  }

  function readSoundSample(sample) {
    createFloatTarget();
    gl.useProgram(sound.program);
    gl.uniform1i(gl.getUniformLocation(sound.program, "iSampleOffset"), sample);
    gl.uniform1f(gl.getUniformLocation(sound.program, "iTimeOffset"), sample / 44100);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    const levels = new Float32Array(4);
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.FLOAT, levels);
    return levels[0];
  }

  if (tabs["Cube A"]) compileTab("Cube A", "cube");
  const sound = tabs.Sound && compileTab("Sound", "sound");
  if (samples) return samples.map(readSoundSample);
  const buffers = Object.keys(tabs).filter((name) => name.startsWith("Buffer")).sort().map((name) => compileTab(name, "buffer"));
  const targets = Object.fromEntries(buffers.map(({ name }) => [name, [createFloatTarget(), createFloatTarget()]]));
  const image = compileTab("Image", "image");
  if (onlyCompiles) return undefined;

  function drawPass({ name, program, channels }, frame, seconds) {
    gl.useProgram(program);
    const getLocation = (uniform) => gl.getUniformLocation(program, uniform);
    gl.uniform3f(getLocation("iResolution"), width, height, 1);
    gl.uniform4f(getLocation("iDate"), 2020, 0, 1, seconds);
    gl.uniform1i(getLocation("iFrame"), frame);
    for (const [uniform, value] of Object.entries({ iTime: seconds, iTimeDelta: 1 / 60, iFrameRate: 60, iSampleRate: 44100 })) gl.uniform1f(getLocation(uniform), value);
    for (const index of [0, 1, 2, 3]) {
      const { source, isNearest, repeats } = channels[index] ?? {};
      gl.uniform1i(getLocation(`iChannel${index}`), index);
      gl.activeTexture(gl.TEXTURE0 + index);
      gl.bindTexture(gl.TEXTURE_2D, targets[source]?.[0].texture ?? null);
      if (!targets[source]) continue;
      gl.uniform3f(getLocation(`iChannelResolution[${index}]`), width, height, 1);
      for (const key of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) gl.texParameteri(gl.TEXTURE_2D, key, isNearest ? gl.NEAREST : gl.LINEAR);
      for (const key of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, key, repeats ? gl.REPEAT : gl.CLAMP_TO_EDGE);
    }
    gl.bindFramebuffer(gl.FRAMEBUFFER, targets[name]?.[1].framebuffer ?? null);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    targets[name]?.reverse();
  }

  const last = Math.round(time * 60);
  for (let frame = 0; frame <= last; frame++) {
    for (const buffer of buffers) drawPass(buffer, frame, frame / 60);
  }
  drawPass(image, last, time);
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").drawImage(gl.canvas, 0, 0);
  return canvas;
}
