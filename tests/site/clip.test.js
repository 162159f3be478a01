// Tests stream offsets, video alpha, concatenated MP3s, and the channels of the audio and keyboard textures.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { REDUCED_MOTION, buildSite, diffAgainstRender, formatStep, getTempPath, openPage, waitForColor, writeTempFile } from "./support.js";

const runFfmpeg = (options, name) => execFileSync("ffmpeg", ["-v", "error", "-y", ...options.split(" "), getTempPath(name)]);

/** A one-second video source whose frame n has the gray level 20n + 40. */
const VIDEO = "-f lavfi -i color=s=32x32:r=10:d=1,format=gbrp,geq=r=20*N+40:g=20*N+40:b=20*N+40";
/** A one-second audio source at the constant level 0.5, which is 192 in the waveform row. */
const AUDIO = "-f lavfi -i aevalsrc=0.5:d=1";

/** Writes a step whose red is the video and whose green is the waveform of one clip. Delays are in seconds. */
function createClipStep(name, videoDelay, audioDelay) {
  runFfmpeg(`-itsoffset ${videoDelay} ${VIDEO} -itsoffset ${audioDelay} ${AUDIO} -fps_mode passthrough -pix_fmt yuv420p -crf 4 -c:a alac`, `${name}.mp4`);
  return formatStep(`name=${name}`, `// @video v ${name}.mp4\n// @audio s ${name}.mp4 loop=true`, "texture(v, vec2(0.5)).r, texture(s, vec2(0.75)).r, 0, 1");
}

const readPixel = (page, name) =>
  page.locator(`#${name} canvas`).evaluate((canvas) => [...canvas.getContext("2d").getImageData(0, 0, 1, 1).data]);

test("each stream of a clip starts at its own offset", async (context) => {
  const lesson = writeTempFile("offsets.md", createClipStep("video-late", 0.8, 0) + createClipStep("audio-late", 0, 0.5));
  const page = await openPage(context, buildSite(lesson), REDUCED_MOTION);
  const cases = [["video-late", 0.5, 40, 192], ["video-late", 1.35, 140, 128], ["audio-late", 0.35, 100, 128], ["audio-late", 1.3, 220, 192], ["audio-late", 1.75, 80, 128]];
  for (const [name, time, expectedRed, expectedGreen] of cases) {
    assert.ok((await diffAgainstRender(page, lesson, name, time)) < 2, `${name} at ${time}`);
    const [red, green] = await readPixel(page, name);
    assert.ok(Math.abs(red - expectedRed) < 4 && Math.abs(green - expectedGreen) < 2, `${name} at ${time}: ${red}, ${green}`);
  }
});

test("a delayed video plays in time with the clock in its second loop", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("playing.md", createClipStep("playing", 0.8, 0))));
  await page.waitForFunction(() => {
    const canvas = document.querySelector("#playing canvas");
    const streamTime = (canvas.dataset.time % 1.8) - 0.8;
    if (canvas.hidden || canvas.dataset.time < 1.8 || !(streamTime > 0.4)) return false;
    const [red] = canvas.getContext("2d").getImageData(0, 0, 1, 1).data;
    return Math.abs((red - 40) / 200 - streamTime) < 0.15;
  });
});

test("concatenated stereo and mono MP3s match `render`", async (context) => {
  const parts = [2, 1].map((channelCount) => {
    runFfmpeg(`-f lavfi -i sine=f=900:d=1 -ac ${channelCount}`, "part.mp3");
    return readFileSync(getTempPath("part.mp3"));
  });
  writeTempFile("joined.mp3", Buffer.concat(parts));
  const lesson = writeTempFile("joined.md", formatStep("name=joined", "// @audio s joined.mp3", "texelFetch(s, ivec2(p * vec2(512, 2) / iResolution.xy), 0).rrr, 1"));
  const page = await openPage(context, buildSite(lesson), REDUCED_MOTION);
  const difference = await diffAgainstRender(page, lesson, "joined", 1.6);
  assert.ok(difference < 1, `${difference}`);
});

test("WebM alpha reaches the shader", async (context) => {
  runFfmpeg("-f lavfi -i color=white@0.5:s=32x32:d=0.2,format=yuva420p", "alpha.webm");
  const lesson = writeTempFile("alpha.md", formatStep("name=alpha", "// @video v alpha.webm", "0, abs(texture(v, vec2(0.5)).a - 0.5) < 0.02, texture(v, vec2(0.5)).b > 0.97, 1"));
  await waitForColor(await openPage(context, buildSite(lesson)), "alpha", [0, 255, 255]);
});

test("audio and keyboard textures have only a red channel", async (context) => {
  runFfmpeg(AUDIO, "level.wav");
  const isRedOnly = ["s", "m", "k"].map((name) => `texture(${name}, vec2(0.75)).gba == vec3(0, 0, 1)`);
  const lesson = writeTempFile("channels.md", formatStep("name=channels", "// @audio s level.wav loop=true\n// @audio m mic\n// @keyboard k", `${isRedOnly.join(", ")}, 1`));
  await waitForColor(await openPage(context, buildSite(lesson)), "channels", [255, 255, 255]);
});
