import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { REDUCED_MOTION, buildSite, clickButton, diffAgainstRender, editSource, formatBlock, formatStep, getTempPath, openPage, runGlyphtoy, writeTempFile } from "./support.js";

/** A sweep, a gated chord and noise, with different left and right channels. */
const MUSIC = "aevalsrc='0.3*sin(2*PI*(100+1500*t)*t)+0.02*random(0)|0.2*gt(sin(9*t),0)*(sin(2*PI*440*t)+sin(2*PI*5540*t))':d=3";
const SHOW_TEXTURE = "texelFetch(s, ivec2(p * vec2(512, 2) / iResolution.xy), 0).rrr, 1";

const runFfmpeg = (args, input) => execFileSync("ffmpeg", ["-v", "error", "-y", ...args], { input });

function writeTestAudio(name, ...options) {
  runFfmpeg(["-f", "lavfi", "-i", MUSIC, ...options, getTempPath(name)]);
  return getTempPath(name);
}

/** Runs in the page: returns the rows that `AnalyserNode` produces at each 1/60 s tick. */
async function analyzeInBrowser([base64, count]) {
  // An offline context suspends only at multiples of 128 samples, so each tick's window is copied to its own aligned block.
  const context = new OfflineAudioContext(2, 2048 * (count + 1), 44100);
  const decoded = await context.decodeAudioData(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)).buffer);
  const buffer = context.createBuffer(2, context.length, 44100);
  const analyzer = new AnalyserNode(context);
  const frames = [];
  for (let tick = 0; tick < count; tick++) {
    for (const channel of [0, 1]) {
      const window = decoded.getChannelData(channel).subarray(Math.max(735 * tick - 2048, 0), 735 * tick);
      buffer.getChannelData(channel).set(window, 2048 * (tick + 1) - window.length);
    }
    context.suspend((2048 * (tick + 1) - 0.5) / 44100).then(() => {
      const [spectrum, waveform] = [new Uint8Array(512), new Uint8Array(2048)];
      analyzer.getByteFrequencyData(spectrum);
      analyzer.getByteTimeDomainData(waveform);
      frames.push([...waveform.subarray(0, 512), ...spectrum]);
      context.resume();
    });
  }
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(analyzer).connect(context.destination);
  source.start();
  await context.startRendering();
  return frames.flat();
}

test("the spectrum and waveform rows of every frame match AnalyserNode", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("blank.md", "Nothing.")));
  for (const [name, ...options] of [["a.wav"], ["a.flac"], ["a.mp3"], ["a.ogg"], ["a.m4a", "-aac_pns", "0"]]) {
    const file = readFileSync(writeTestAudio(name, ...options)).toString("base64");
    const sketch = writeTempFile("rows.glsl", `// @audio s ${name}\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(${SHOW_TEXTURE}); }`);
    runGlyphtoy("record", sketch, "--size", "512x2", "-o", getTempPath("rows/%03d.png"));
    const actual = runFfmpeg(["-i", getTempPath("rows/%03d.png"), "-vf", "extractplanes=r", "-f", "rawvideo", "-"]);
    const expected = await page.evaluate(analyzeInBrowser, [file, 180]);
    assert.equal(actual.length, expected.length);
    const maxDifference = expected.reduce((max, level, index) => Math.max(max, Math.abs(level - actual[index])), 0);
    context.diagnostic(`${name}: at most ${maxDifference} of 255`);
    assert.ok(maxDifference <= 2, `${name}: ${maxDifference}`);
  }
});

test("the page's audio texture matches render", async (context) => {
  writeTestAudio("b.mp3");
  writeTestAudio("b.m4a", "-c:a", "alac", "-ar", "48000");
  writeTestAudio("b.opus");
  const lesson = writeTempFile(
    "tracks.md",
    formatBlock("name=synth", "// @slider pitch 100 900 300\nvec2 mainSound(int n, float t) { return vec2(0.3, 0.1) * sin(6.2832 * fract(pitch * t)); }") +
      formatStep("name=file", "// @audio s b.mp3 loop=true", SHOW_TEXTURE) +
      formatStep("name=converted", "// @audio s b.m4a\n// @loop 2", SHOW_TEXTURE) +
      formatStep("name=opus", "// @audio s b.opus", SHOW_TEXTURE) +
      formatStep("name=pass", "// @audio s synth duration=4", SHOW_TEXTURE) +
      formatStep("name=times", "// @audio iChannel2 b.mp3 loop=true", "iChannelTime[2], iChannel2Duration / 4.0, 0, 1"),
  );
  const page = await openPage(context, buildSite(lesson), REDUCED_MOTION);
  for (const [name, time] of [["file", 3.25], ["converted", 0.25], ["opus", 1.25], ["pass", 1.5], ["pass", 4.25], ["times", 3.5]]) {
    const difference = await diffAgainstRender(page, lesson, name, time);
    assert.ok(difference < 0.5, `${name} at ${time}: ${difference}`);
  }
});

/** Runs in the page before its script: defines `readOutputLevels()`, which returns the latest sample of each output channel. */
function tapAudioOutput() {
  const { connect } = AudioNode.prototype;
  let taps;
  AudioNode.prototype.connect = function (destination, ...rest) {
    if (destination instanceof AudioDestinationNode) {
      taps ??= { splitter: new ChannelSplitterNode(this.context), channels: [0, 1].map(() => new AnalyserNode(this.context)) };
      for (const channel of [0, 1]) connect.call(taps.splitter, taps.channels[channel], channel);
      connect.call(this, taps.splitter);
    }
    return connect.call(this, destination, ...rest);
  };
  globalThis.readOutputLevels = () =>
    taps?.channels.map((analyzer) => {
      const levels = new Float32Array(2048);
      analyzer.getFloatTimeDomainData(levels);
      return levels.at(-1);
    });
}

test("sound starts on a click, and follows the clock, the controls and an edit", async (context) => {
  const sound = "// @audio s clock\n// @slider left 0 1 0.25\nvec2 mainSound(float t) { return vec2(left * 1.0, t / 100.0); }";
  const lesson = writeTempFile("clock.md", formatStep("name=clock", sound, "0, 1, 0, 1") + formatStep("name=silent", "", "iTime"));
  const page = await openPage(context, buildSite(lesson), { prepare: (page) => page.addInitScript(tapAudioOutput) });
  const getDisplayedTime = () => Number(document.querySelector("#clock canvas").dataset.time);
  const waitForOutputLevel = (left) =>
    page.waitForFunction((left) => {
      const [level, time] = globalThis.readOutputLevels() ?? [];
      const isInSync = Math.abs(100 * time - document.querySelector("#clock canvas").dataset.time) < 0.15;
      return Math.abs(level - left) < 0.001 && (left === 0 || isInSync);
    }, left);
  await page.waitForFunction(`(${getDisplayedTime})() > 0.3`);
  assert.equal(await page.evaluate(() => globalThis.readOutputLevels()), undefined);
  assert.equal(await page.locator("#silent .sound").isVisible(), false);

  await clickButton(page, "clock", "Sound");
  await waitForOutputLevel(0.25);
  await clickButton(page, "clock", "Pause");
  await waitForOutputLevel(0);
  await page.locator("#clock .time input").fill("50");
  await page.keyboard.press("Enter");
  await clickButton(page, "clock", "Play");
  await waitForOutputLevel(0.25);
  assert.ok((await page.evaluate(getDisplayedTime)) >= 50);
  await page.locator("#clock .controls input[type=range]").fill("0.5");
  await waitForOutputLevel(0.5);
  await editSource(page, "clock", "left * 1.0", "left * 1.5");
  await waitForOutputLevel(0.75);
  await clickButton(page, "clock", "Sound");
  await waitForOutputLevel(0);
});
