// Tests volumes, cubemap passes, video and capture devices.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { REDUCED_MOTION, buildSite, clickButton, diffAgainstRender, editSource, formatBlock, formatStep, getTempPath, mockGpuLimits, openPage, waitForColor, writeTempFile } from "./support.js";

function encodeVolume(side, channels, samples) {
  const format = samples instanceof Float32Array ? 10 : 0;
  const header = new Uint32Array([0x4e4942, side, side, side, channels + (format << 16)]);
  return Buffer.concat([Buffer.from(header.buffer), Buffer.from(samples.buffer)]);
}

const formatCubemapBlock = (name, head, color) => formatBlock(`name=${name}`, `${head}\nvoid mainCubemap(out vec4 c, vec2 p, vec3 o, vec3 d) { c = vec4(${color}); }`);

test("volumes and sRGB match `render`", async (context) => {
  const levels = Uint8Array.from({ length: 256 }, (_, index) => (index * 89) % 251);
  writeTempFile("one.bin", encodeVolume(4, 1, levels.slice(0, 64)));
  writeTempFile("four.bin", encodeVolume(4, 4, levels));
  writeTempFile("floats.bin", encodeVolume(4, 1, Float32Array.from(levels.slice(0, 64), (level) => level / 200)));
  const directives = { one: "one.bin", four: "four.bin", srgb: "four.bin srgb=true", floats: "floats.bin" };
  const color = "texture(iChannel0, vec3(p / 200.0, iTime)).rgb * iChannelResolution[0].z / 4.0, 1";
  const steps = Object.entries(directives).map(([name, args]) => formatStep(`name=${name}`, `// @volume iChannel0 ${args}`, color));
  const lesson = writeTempFile("volumes.md", steps.join(""));
  const page = await openPage(context, buildSite(lesson), { ...REDUCED_MOTION, ...mockGpuLimits(["OES_texture_float_linear"]) });
  for (const name of Object.keys(directives)) assert.ok((await diffAgainstRender(page, lesson, name, 1.2)) < 1.5, name);
});

test("a cubemap pass matches `render`, with feedback, and can be edited", async (context) => {
  const panorama = "texture(s, vec3(sin(p.x / 50.0), p.y / 100.0 - 2.0, cos(p.x / 50.0))).rgb, 1";
  const lesson = writeTempFile(
    "cubes.md",
    formatCubemapBlock("sky", "// @cubemap before sky", "texture(before, d).rgb + 0.2 * d + 0.1 * p.x / iResolution.x, 1") +
      formatStep("name=fed", "// @cubemap s sky", panorama) +
      formatCubemapBlock("plain", "", "0, 1, 0, 1") +
      formatStep("name=still", "// @cubemap s plain", panorama),
  );
  const page = await openPage(context, buildSite(lesson), REDUCED_MOTION);
  assert.ok((await diffAgainstRender(page, lesson, "fed", 0.02)) < 1);
  await editSource(page, "still", ".rgb", ".grb");
  await waitForColor(page, "still", [255, 0, 0]);
});

/** Writes a video whose frame n has the gray level 4n, with a red band at the top. */
function writeCounterVideo(name) {
  const source = "color=s=64x48:r=30:d=2,format=gbrp,geq=r=4*N:g=4*N:b=4*N,drawbox=0:0:64:16:0xc85028:fill";
  execFileSync("ffmpeg", ["-v", "error", "-y", "-f", "lavfi", "-i", source, "-pix_fmt", "yuv420p", "-crf", "8", getTempPath(name)]);
}

/** Serves the site at `siteUrl` over HTTP on a free loopback port, and returns its URL. */
async function serveSite(context, siteUrl) {
  const server = createServer((request, response) => {
    try {
      response.end(readFileSync(new URL(`.${request.url}`, siteUrl)));
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  context.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/index.html`;
}

const formatVideoStep = (name, options) => formatStep(`name=${name}`, `// @video iChannel0 ${options}`, "texture(iChannel0, p / iResolution.xy).rgb, 1");

test("a video matches `render` frame for frame, over file:// and HTTP", async (context) => {
  writeCounterVideo("clip.mkv");
  const uniforms = formatStep("name=uniforms", "// @video iChannel1 clip.mkv", "iChannelTime[1], iChannel1Duration / 4.0, iChannelResolution[1].y / 255.0, 1");
  const lesson = writeTempFile("video.md", formatVideoStep("plain", "clip.mkv") + formatVideoStep("other", "clip.mkv flip=false srgb=true") + uniforms);
  const siteUrl = buildSite(lesson);
  for (const url of [siteUrl, await serveSite(context, siteUrl)]) {
    const page = await openPage(context, url, REDUCED_MOTION);
    for (const [name, time] of [["plain", 1.5], ["plain", 0.2], ["plain", 3.99], ["other", 1], ["uniforms", 2.4]]) {
      const difference = await diffAgainstRender(page, lesson, name, time);
      assert.ok(difference < 2, `${name} at ${time}: ${difference}`);
    }
  }
});

test("a playing video advances and loops", async (context) => {
  writeCounterVideo("playing.mp4");
  const page = await openPage(context, buildSite(writeTempFile("playing.md", formatVideoStep("plain", "playing.mp4"))));
  await page.waitForFunction(() => {
    const canvas = document.querySelector("#plain canvas");
    if (canvas.hidden || canvas.dataset.time < 2.6) return false;
    const [gray] = canvas.getContext("2d").getImageData(0, canvas.height - 1, 1, 1).data;
    return Math.abs(gray / 120 - (canvas.dataset.time % 2)) < 0.1;
  });
});

test("the camera opens only on a click, indicates its state, and closes when off screen", async (context) => {
  const color = "0, texture(v, vec2(0.02)).g > 0.2, texture(v, vec2(0.02)) == vec4(0, 0, 0, 1), 1";
  const lesson = writeTempFile("camera.md", formatStep("name=seen", "// @video v camera", color) + "Text.\n\n".repeat(100));
  const prepare = (page) =>
    page.addInitScript(() => {
      const { mediaDevices } = navigator;
      const getUserMedia = mediaDevices.getUserMedia.bind(mediaDevices);
      window.streams = [];
      mediaDevices.getUserMedia = async (constraints) => window.streams[window.streams.push(await getUserMedia(constraints)) - 1];
    });
  const page = await openPage(context, buildSite(lesson), { prepare });
  const getStreamStates = () => page.evaluate(() => window.streams.map((stream) => stream.active));
  await waitForColor(page, "seen", [0, 0, 255]);
  assert.deepEqual(await getStreamStates(), []);

  await clickButton(page, "seen", "Allow the camera");
  await waitForColor(page, "seen", [0, 255, 0]);
  await clickButton(page, "seen", "The camera is on");
  await waitForColor(page, "seen", [0, 0, 255]);
  assert.deepEqual(await getStreamStates(), [false]);

  await clickButton(page, "seen", "Allow the camera");
  await waitForColor(page, "seen", [0, 255, 0]);
  await page.evaluate(() => scrollTo(0, 1e6));
  await page.waitForFunction(() => !window.streams[1].active);
});

test("the microphone is silent until a click", async (context) => {
  const isSilent = "texelFetch(m, ivec2(9, 0), 0).r == 0.0 && round(255.0 * texelFetch(m, ivec2(9, 1), 0).r) == 128.0";
  const lesson = writeTempFile("microphone.md", formatStep("name=heard", "// @audio m mic", `0, texelFetch(m, ivec2(18, 0), 0).r > 0.1, ${isSilent}, 1`));
  const page = await openPage(context, buildSite(lesson));
  await waitForColor(page, "heard", [0, 0, 255]);
  await clickButton(page, "heard", "Allow the microphone");
  await waitForColor(page, "heard", [0, 255, 0]);
  await clickButton(page, "heard", "The microphone is on");
  await waitForColor(page, "heard", [0, 0, 255]);
});

test("a transparent video matches `render` without an alpha-capable codec", async (context) => {
  const source = "color=s=64x48:r=10:d=1,format=gbrap,geq=r=200:g=4*Y:b=20*N:a=2*X+2*Y";
  execFileSync("ffmpeg", ["-v", "error", "-y", "-f", "lavfi", "-i", source, "-c:v", "png", getTempPath("alpha.mov")]);
  const createViewer = (name, options) => formatStep(`name=${name}`, `// @video v alpha.mov ${options}`, "texture(v, p / iResolution.xy).gba, 1");
  const lesson = writeTempFile("alpha.md", createViewer("plain", "") + createViewer("other", "flip=false srgb=true"));
  const url = buildSite(lesson);
  assert.deepEqual(readdirSync(new URL("videos", url)).filter((name) => !/\.mp4(\.js)?$/.test(name)), []);
  const page = await openPage(context, url, REDUCED_MOTION);
  for (const [name, time] of [["plain", 0.75], ["plain", 0.25], ["other", 0.55]]) {
    const difference = await diffAgainstRender(page, lesson, name, time);
    assert.ok(difference < 2, `${name} at ${time}: ${difference}`);
  }
});
