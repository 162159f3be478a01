import assert from "node:assert/strict";
import { test } from "node:test";
import { REDUCED_MOTION, buildSite, diffAgainstRender, formatBlock, openPage, runGlyphtoy, writeTempFile } from "./support.js";

const createPlot = (attributes, body) => `\`\`\`plot ${attributes}\n${body}\n\`\`\`\n\n`;

/** Waits for the plot `name` to be drawn at full size, and returns its canvas. */
async function drawPlot(page, name) {
  await page.locator(`#${name} .pictures`).scrollIntoViewIfNeeded();
  await page.locator(`#${name} .scrubber`).dispatchEvent("input");
  const canvas = page.locator(`#${name} [aria-busy="false"] canvas`);
  await canvas.waitFor();
  return canvas;
}

/** Runs in the page: counts the pixels in the first curve's color within a rectangle, given in fractions from the top left. */
function countCurvePixels(canvas, [left, top, right, bottom]) {
  const { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(left * width, top * height, (right - left) * width, (bottom - top) * height);
  return data.filter((red, offset) => offset % 4 === 0 && red > 200 && data[offset + 2] < 80).length;
}

test("a readout has three significant digits, whatever the range of the axis", async (context) => {
  const plots = { wide: ["0..25000", "47.9"], narrow: ["0..100", "47.9"], other: ["0..25000", "47.8"] };
  const lesson = Object.entries(plots).map(([name, [range, value]]) => createPlot(`name=${name} y=${range}`, `${value} // y`));
  const page = await openPage(context, buildSite(writeTempFile("readout.md", lesson.join(""))), REDUCED_MOTION);
  const legends = {};
  for (const name of Object.keys(plots)) {
    const canvas = await drawPlot(page, name);
    await canvas.evaluate((element) => delete element.dataset.time);
    await canvas.hover();
    await page.locator(`#${name} [aria-busy="false"] canvas[data-time]`).waitFor();
    legends[name] = await canvas.evaluate((element) => element.getContext("2d").getImageData(0, 0, element.width, element.height / 10).data.join());
  }
  assert.ok(legends.wide === legends.narrow, "47.9 reads the same on both axes");
  assert.ok(legends.wide !== legends.other, "47.9 and 47.8 read differently");
});

test("discontinuities and poles are not connected, but a steep continuous curve is", async (context) => {
  const lesson = [
    createPlot("name=jump y=-1..2", "step(0.503, x)"),
    createPlot("name=pole y=-1000..1000", "sign(x - 0.503) * 300.0 + 0.1 / (x - 0.503)"),
    createPlot("name=steep y=-1..2", "smoothstep(0.502, 0.504, x)"),
  ];
  const page = await openPage(context, buildSite(writeTempFile("discontinuities.md", lesson.join(""))), REDUCED_MOTION);
  const middleBand = [0.2, 0.48, 0.9, 0.56];
  const countPixels = async (name, region) => (await drawPlot(page, name)).evaluate(countCurvePixels, region);
  assert.equal(await countPixels("jump", middleBand), 0);
  assert.equal(await countPixels("pole", middleBand), 0);
  assert.ok((await countPixels("pole", [0.2, 0.16, 0.9, 0.2])) > 0, "the branch reaches the top of the frame");
  assert.ok((await countPixels("steep", middleBand)) > 20);
});

test("a singularity at an end or at the center does not stretch the fitted range", async (context) => {
  const plots = { start: ["0..4", "log(x)"], end: ["0..1", "log(1.0 - x)"], center: ["-1..1", "log(abs(x))"] };
  const lesson = writeTempFile("fitted.md", Object.entries(plots).map(([name, [range, curve]]) => createPlot(`name=${name} x=${range}`, curve)).join(""));
  const page = await openPage(context, buildSite(lesson), REDUCED_MOTION);
  for (const name of Object.keys(plots)) assert.ok((await diffAgainstRender(page, lesson, name, 0)) < 1, name);
});

test("a plot's range is fitted over its loop period, for every form of the directive", () => {
  const heads = { plain: "@loop 4", capitalized: "@Loop 4", included: '#include "period"', commented: "/*\n@loop 9\n*/\n// @loop 4", none: "" };
  const plots = Object.entries(heads).map(([name, head]) => createPlot(`name=${name}`, `${head}\nx * iTime`));
  const lesson = writeTempFile("loops.md", formatBlock("name=period", "// @loop 4") + plots.join(""));
  const renderPlot = (name) => runGlyphtoy("render", lesson, "--step", name, "--time", "0.5", "--size", "180x120", "-o", "-");
  const expected = renderPlot("plain");
  for (const name of ["capitalized", "included", "commented"]) assert.ok(renderPlot(name).equals(expected), name);
  assert.ok(!renderPlot("none").equals(expected));
});
