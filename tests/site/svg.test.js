import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { GLYPHTOY, openPage, writeTempFile } from "./support.js";
import { SIZE, generateDrawing } from "./svg-drawings.js";

const DRAWING_COUNT = Number(process.env.SVG_DRAWINGS ?? 200);

/**
 * Runs in the page. For each drawing, counts the pixels that are covered in either Chromium's image or the baked coverage, and are
 * more than one pixel from any coverage in the other.
 * @param {{ drawings: { text: string, png: string }[], size: number }} input
 */
async function countWrongPixels({ drawings, size }) {
  const readChannel = async (url, channel) => {
    const image = Object.assign(new Image(), { src: url });
    await image.decode();
    const context = new OffscreenCanvas(size, size).getContext("2d", { willReadFrequently: true });
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, size, size).data.filter((_, index) => index % 4 === channel);
  };
  const neighbors = [-size, 0, size].flatMap((row) => [row - 1, row, row + 1]);
  const countUnmatched = (levels, other) => levels.filter((level, index) => level > 100 && !neighbors.some((offset) => other[index + offset] > 0)).length;
  return Promise.all(drawings.map(async ({ text, png }) => {
    const expected = await readChannel(`data:image/svg+xml,${encodeURIComponent(text)}`, 3);
    const actual = await readChannel(`data:image/png;base64,${png}`, 0);
    return { wrongCount: countUnmatched(expected, actual) + countUnmatched(actual, expected), isBlank: !expected.some(Boolean) };
  }));
}

test("generated drawings match Chromium or are rejected by name", async (context) => {
  const sketch = writeTempFile("coverage.glsl", `// @glyph coverage svg=drawing.svg size=${SIZE}\nvoid mainImage(out vec4 c, vec2 p) {}`);
  const drawings = [];
  const failures = [];
  for (let seed = 1; seed <= DRAWING_COUNT; seed++) {
    const { text, rejectableNames } = generateDrawing(seed);
    writeTempFile("drawing.svg", text);
    const { status, stdout, stderr } = spawnSync(GLYPHTOY, ["bake", sketch, "--uniform", "coverage", "-o", "-"]);
    const message = stderr.toString().split("\n")[0];
    if (status === 0) drawings.push({ seed, text, png: stdout.toString("base64") });
    else if (!/drawing\.svg:\d+ /.test(message) || !rejectableNames.some((name) => message.includes(name))) failures.push(`seed ${seed}: ${message}`);
  }
  const page = await openPage(context, `file://${writeTempFile("blank.html", "")}`);
  const results = await page.evaluate(countWrongPixels, { drawings, size: SIZE });
  for (const [index, { wrongCount }] of results.entries()) {
    if (wrongCount > 0) failures.push(`seed ${drawings[index].seed}: ${wrongCount} wrong pixels`);
  }
  const matches = results.filter(({ wrongCount }) => wrongCount === 0);
  const blankCount = matches.filter(({ isBlank }) => isBlank).length;
  context.diagnostic(`${matches.length} match, of which ${blankCount} are blank; ${DRAWING_COUNT - drawings.length} are rejected`);
  assert.deepEqual(failures, []);
  assert.ok(matches.length - blankCount > 0.6 * DRAWING_COUNT);
});
