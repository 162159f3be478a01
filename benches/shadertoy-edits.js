// Counts the Shadertoy shaders whose picture in a built page is unchanged by a comment added to each of their files.
//
//     node benches/shadertoy-edits.js DIRECTORY [COUNT] [SEED]
//
// DIRECTORY has one export in each JSON file. Shaders are drawn at random until `build` has accepted COUNT of them.

import { execFileSync, spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const GLYPHTOY = process.env.GLYPHTOY ?? "target/release/glyphtoy";
const TIMEOUT_MS = 120000;
const TIME_SECONDS = "0.05";

const [exportDirectory, count = 100, seed = 1] = process.argv.slice(2);
const getSortKey = (name) => hash("sha1", `${seed} ${name}`);
const names = readdirSync(exportDirectory).filter((name) => name.endsWith(".json"));
names.sort((one, other) => getSortKey(one).localeCompare(getSortKey(other)));

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
  args: ["--use-gl=angle", "--use-angle=gl-egl", "--ignore-gpu-blocklist", "--disable-background-networking", "--disable-audio-output"],
  env: { ...process.env, EGL_PLATFORM: "surfaceless" },
});

/** Draws the frame at `TIME_SECONDS`, and returns its pixels. */
async function readPixels(page) {
  await page.evaluate((time) => {
    delete document.querySelector("canvas").dataset.time;
    Object.assign(document.querySelector(".scrubber"), { value: time }).dispatchEvent(new Event("input"));
  }, TIME_SECONDS);
  const canvas = page.locator(`[aria-busy="false"] canvas[data-time="${TIME_SECONDS}"]`);
  return canvas.evaluate((canvas) => Array.from(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data));
}

/** Runs in the page. */
function addComments() {
  document.querySelector("[value=edit]").click();
  for (const tab of document.querySelectorAll(".files button")) {
    tab.click();
    const editor = document.querySelector("textarea");
    editor.value = `// A comment.\n${editor.value}`;
    editor.dispatchEvent(new Event("input"));
  }
}

/** Runs in the page: counts the compiled shaders that are edits, and keeps the log of any that fails. */
function watchCompiles() {
  const prototype = WebGL2RenderingContext.prototype;
  const { compileShader } = prototype;
  prototype.compileShader = function (shader) {
    compileShader.call(this, shader);
    if (this.getShaderSource(shader).includes("#line 1 1")) window.editCount = (window.editCount ?? 0) + 1;
  };
  const { getShaderInfoLog } = prototype;
  prototype.getShaderInfoLog = function (shader) {
    return (window.failure = getShaderInfoLog.call(this, shader) || "the link fails");
  };
}

async function compareEdit(page, url) {
  await page.clock.setFixedTime(new Date(2020, 0));
  await page.addInitScript(watchCompiles);
  await page.goto(url);
  await page.addStyleTag({ content: ".picture { width: 64px !important; } .editor .rows, .source { display: none !important; }" });
  const published = await readPixels(page);
  await page.evaluate(addComments);
  await page.waitForFunction(() => Object.values(localStorage).some((value) => JSON.parse(value).hasDrawn));
  const [editCount, failure] = await page.evaluate(() => [window.editCount, window.failure]);
  if (failure || !editCount) return ["does not compile", failure];
  const edited = await readPixels(page);
  const differingCount = published.filter((level, index) => level !== edited[index]).length;
  return differingCount ? ["differs", `${differingCount} of ${published.length} samples`] : ["is identical"];
}

const totals = {};
let acceptedCount = 0;
for (const name of names) {
  if (acceptedCount === Number(count)) break;
  const directory = mkdtempSync(join(tmpdir(), "glyphtoy-edits-"));
  const commands = [
    ["import", join(exportDirectory, name), "--stand-ins", "-o", join(directory, "sketch")],
    ["build", join(directory, "sketch/image.glsl"), "--size", "64x36", "-o", join(directory, "site")],
  ];
  let [verdict, detail] = ["is rejected by `import` or `build`"];
  if (commands.every((words) => spawnSync(GLYPHTOY, words).status === 0)) {
    acceptedCount++;
    const page = await browser.newPage({ reducedMotion: "reduce", viewport: { width: 400, height: 300 } });
    page.setDefaultTimeout(TIMEOUT_MS);
    const url = pathToFileURL(join(directory, "site/index.html")).href;
    [verdict, detail] = await compareEdit(page, url).catch((error) => ["fails", error.message]);
    await page.close();
  }
  totals[verdict] = (totals[verdict] ?? 0) + 1;
  console.log(`${name} ${verdict}${detail ? `: ${detail.split("\n")[0]}` : ""}`);
  rmSync(directory, { recursive: true });
}
console.table(totals);
await browser.close();
