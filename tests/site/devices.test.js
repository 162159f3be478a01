// Tests missing mobile GPU features, context loss and network failures.

import assert from "node:assert/strict";
import { readFileSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { PHONE, REDUCED_MOTION, buildSite, clickButton, diffAgainstRender, editSource, formatBlock, formatStep, mockGpuLimits, openPage, waitForColor, writeTempFile } from "./support.js";

const FLOAT_FILTERING = ["OES_texture_float_linear", "EXT_texture_norm16"];

const createDeviceOptions = (disabledExtensions, maxTextureSize) => ({ ...REDUCED_MOTION, ...mockGpuLimits(disabledExtensions, maxTextureSize), viewport: { width: 500, height: 800 } });

/** Runs in the page: records the byte size of each live texture in `window.textures`, and each context in `window.contexts`. */
function trackGpuResources() {
  const gl = WebGL2RenderingContext.prototype;
  const { texImage2D, deleteTexture } = gl;
  const { getContext } = HTMLCanvasElement.prototype;
  Object.assign(window, { textures: new Map(), contexts: [], peak: 0 });
  gl.texImage2D = function (...args) {
    const texelBytes = { [gl.RGBA8]: 4, [gl.RGBA32F]: 16 }[args[2]] ?? 8;
    window.textures.set(this.getParameter(gl.TEXTURE_BINDING_2D), args[3] * args[4] * texelBytes);
    const canvases = Array.from(document.querySelectorAll("canvas"), (canvas) => 4 * canvas.width * canvas.height);
    window.peak = Math.max(window.peak, [...window.textures.values(), ...canvases].reduce((sum, bytes) => sum + bytes));
    texImage2D.apply(this, args);
  };
  gl.deleteTexture = function (texture) {
    window.textures.delete(texture);
    deleteTexture.call(this, texture);
  };
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    const context = getContext.call(this, kind, options);
    if (kind === "webgl2") window.contexts.push(context.getExtension("WEBGL_lose_context"));
    return context;
  };
}
const GPU_TRACKING = { prepare: (page) => page.addInitScript(trackGpuResources) };

test("text that exceeds the maximum texture size still renders", async (context) => {
  const coverage = "smoothstep(0.4, 0.6, texture(t, p / iResolution.xy).r)";
  const steps = formatStep("name=wide", '// @sdf t "Wider than the limit" size=128', coverage) + formatStep("name=tall", '// @sdf t "a\\nb\\nc\\nd\\ne\\nf" size=128 bits=8', coverage);
  const lesson = writeTempFile("wide.md", steps);
  const page = await openPage(context, buildSite(lesson), createDeviceOptions([], 512));
  for (const name of ["wide", "tall"]) assert.ok((await diffAgainstRender(page, lesson, name, 0)) < 1, name);
});

test("without float filtering, buffers and fields keep their precision and are still filtered", async (context) => {
  const counts = formatBlock("name=counts", `// @buffer b counts
    void mainImage(out vec4 c, vec2 p) {
      float n = iFrame == 0 ? 5000.0 : texture(b, p / iResolution.xy).a + 1.0;
      c = vec4((n - 5000.0) / 255.0, 0, 0, n);
    }`);
  const stripes = formatBlock("name=stripes", "void mainImage(out vec4 c, vec2 p) { c = vec4(mod(floor(p), 2.0), 0, 1); }");
  const readFunction = "vec4 read(sampler2D s, vec2 p) { return texture(s, p / iResolution.xy / 9.0 - 0.01); }";
  const steps = [
    formatStep("name=linear", `// @buffer b stripes wrap=repeat\n${readFunction}`, "read(b, p)"),
    formatStep("name=nearest", '// @buffer b stripes filter=nearest\n// @sdf t "A" size=64 spread=8', "texture(b, (p + 0.1) / iResolution.xy / 9.0).rg, texture(t, p / 400.0).a, 1"),
    formatStep("name=field", '// @sdf t "A" size=64 spread=8', "(texture(t, 0.4 + p / iResolution.xy / 9.0).a - 0.5) * 9.0 + 0.5"),
    formatStep("name=atlas", "// @atlas t AB", "texture(t, vec3(p / iResolution.xy, 1)).g"),
  ];
  const lesson = writeTempFile("floats.md", counts + stripes + steps.join(""));
  const page = await openPage(context, buildSite(lesson), createDeviceOptions(FLOAT_FILTERING));
  await page.locator("#counts .scrubber").fill("0.5");
  await waitForColor(page, "counts", [30, 0, 0]);
  for (const name of ["linear", "nearest", "field", "atlas"]) assert.ok((await diffAgainstRender(page, lesson, name, 0.05)) < 1, name);
  assert.equal(await page.locator(".notice:visible").count(), 0);
});

test("a notice is displayed for the half float fallback and for missing float render targets", async (context) => {
  const url = buildSite(writeTempFile("half.md", formatStep("name=a", "// @buffer b a", "0, 1, texelFetch(b, ivec2(0), 0).b, 1")));
  const halfFloatPage = await openPage(context, url, createDeviceOptions(["EXT_color_buffer_float"]));
  await halfFloatPage.locator(".scrubber").fill("0.05");
  await waitForColor(halfFloatPage, "a", [0, 255, 0]);
  await halfFloatPage.getByText("with half floats").waitFor();
  const noFloatPage = await openPage(context, url, createDeviceOptions(["EXT_color_buffer_float", "EXT_color_buffer_half_float"]));
  await noFloatPage.locator(".scrubber").fill("0.05");
  await noFloatPage.getByText("cannot render to buffers").waitFor();
  assert.ok(await noFloatPage.locator("canvas").isHidden());
});

test("steps and edits recover from context loss, whether or not the context is restored", async (context) => {
  const lesson = formatStep("name=a", '// @glyph t "I" size=64', "texture(t, p / iResolution.xy).r, 0, 0, 1");
  const page = await openPage(context, buildSite(writeTempFile("lost.md", lesson)), GPU_TRACKING);
  await editSource(page, "a", "0, 0, 1", "1, 0, 1");
  await waitForColor(page, "a", [255, 255, 0]);
  const loseContext = async () => {
    await page.evaluate(() => window.contexts.at(-1).loseContext());
    await page.locator("canvas").waitFor({ state: "hidden" });
  };
  await loseContext();
  await page.evaluate(() => window.contexts.at(-1).restoreContext());
  await waitForColor(page, "a", [255, 255, 0]);
  await loseContext();
  await editSource(page, "a", "1, 0, 1", "0, 1, 1");
  await waitForColor(page, "a", [255, 0, 255]);
  assert.ok(await page.locator(".problems").isHidden());
});

test("a failed texture load is retried", async (context) => {
  const url = buildSite(writeTempFile("missing.md", formatStep("name=a", '// @glyph t "I" size=64', "texture(t, p / iResolution.xy)")));
  const textures = fileURLToPath(new URL("textures", url));
  renameSync(textures, `${textures}-away`);
  const page = await openPage(context, url);
  await page.getByText("failed to load").waitFor();
  renameSync(`${textures}-away`, textures);
  await waitForColor(page, "a", [255, 255, 255]);
  assert.ok(await page.getByText("failed to load").isHidden());
});

test("fifty SDF steps use under 150 MiB, and an evicted step reloads", async (context) => {
  const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYabcdefghijklmnopqrstuvwxy"];
  const steps = letters.map((letter, index) => formatStep(`name=s${index}`, `// @sdf t "${letter}"`, `texture(t, vec2(0)).r, ${index}.0 / 255.0, 1, 1`));
  const page = await openPage(context, buildSite(writeTempFile("letters.md", steps.join(""))), GPU_TRACKING);
  for (const index of [...letters.keys(), 0]) await waitForColor(page, `s${index}`, [0, index, 255]);
  const mebibytes = (await page.evaluate(() => window.peak)) / 2 ** 20;
  context.diagnostic(`${mebibytes.toFixed(0)} MiB at most`);
  assert.ok(mebibytes < 150);
});

test("the tour's page is under 200 KB", (context) => {
  const directory = fileURLToPath(new URL(".", buildSite("shaders/zoom-tour.glsl")));
  const files = readdirSync(directory, { recursive: true }).map((name) => join(directory, name)).filter((path) => statSync(path).isFile());
  const bytes = files.reduce((sum, path) => sum + readFileSync(path).length, 0);
  context.diagnostic(`${bytes} bytes`);
  assert.ok(bytes < 200000);
});

test("the audio session type is playback with sound on, and play-and-record with the microphone open", async (context) => {
  const lesson = formatStep("name=a", "// @audio s a\n// @audio m mic\nvec2 mainSound(float t) { return vec2(0.1); }", "1");
  // Mocks Safari's audio session, whose "playback" type rejects capture.
  const installSession = () => {
    const { mediaDevices } = navigator;
    const getUserMedia = mediaDevices.getUserMedia.bind(mediaDevices);
    navigator.audioSession = { type: "auto" };
    mediaDevices.getUserMedia = (constraints) => (navigator.audioSession.type === "playback" ? Promise.reject(new Error("playback")) : getUserMedia(constraints));
  };
  const page = await openPage(context, buildSite(writeTempFile("session.md", lesson)), { prepare: (page) => page.addInitScript(installSession) });
  const getType = () => page.evaluate(() => navigator.audioSession.type);
  await clickButton(page, "a", "Sound");
  assert.equal(await getType(), "playback");
  await clickButton(page, "a", "Allow the microphone");
  await page.getByText("The microphone is on").waitFor();
  assert.equal(await getType(), "play-and-record");
  await clickButton(page, "a", "The microphone is on");
  assert.equal(await getType(), "playback");
  await clickButton(page, "a", "Sound");
  assert.equal(await getType(), "auto");
});

test("on a touch screen no field is under 16px, where Safari would zoom in", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("fields.md", formatStep("name=a", "// @select s 0 x y", "float(s) + iTime"))), { ...PHONE, ...REDUCED_MOTION });
  await clickButton(page, "a", "Edit");
  const fields = page.locator("textarea, .editor .row, select, input[type=number]");
  const sizes = await fields.evaluateAll((elements) => elements.map((field) => getComputedStyle(field).fontSize));
  assert.deepEqual([...new Set(sizes)], ["16px"]);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
});
