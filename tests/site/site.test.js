import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { GLYPHTOY, REDUCED_MOTION, buildSite, diffAgainstRender, formatStep, openPage, runGlyphtoy, waitForColor, writeTempFile } from "./support.js";

async function assertStepsMatch(context, lesson, count, url = buildSite(lesson)) {
  const page = await openPage(context, url, REDUCED_MOTION);
  const names = await page.locator(".step .name").allTextContents();
  assert.equal(names.length, count);
  for (const name of names) {
    const difference = await diffAgainstRender(page, lesson, name, 1.25);
    context.diagnostic(`${name}: ${difference.toFixed(3)}`);
    assert.ok(difference < 1, `${name} differs by ${difference}`);
  }
}

test("each step of the bundled book matches render", async (context) => {
  const site = buildSite("shaders/book");
  const counts = { "index.html": 2, "distance.html": 4, "corners.html": 3, "effects.html": 4, "rain.html": 2 };
  for (const [page, count] of Object.entries(counts)) {
    await assertStepsMatch(context, "shaders/book", count, new URL(page, site).href);
  }
});

test("images, cubes, tilesets, buffers and old dialects match render", (context) => {
  for (const face of ["px", "nx", "py", "ny", "pz", "nz"]) {
    writeTempFile(`${face}.png`, runGlyphtoy("render", "shaders/zoom-tour.glsl", "--size", "64x64", "--time", String(face.charCodeAt(1) / 50), "-o", "-"));
  }
  const steps = [
    formatStep("name=image", "// @texture iChannel1 px.png", "texture2D(iChannel1, p / iChannelResolution[1].xy / 3.0)"),
    formatStep("name=cube", '// @cubemap t "{}.png"', "texture(t, vec3(p / 99.0 - 2.0, 1))"),
    formatStep("name=tiles", "// @tileset t abcdefghijk 4 size=32", "texture(t, p / iResolution.xy).a"),
    formatStep("name=feedback", "// @buffer t feedback", "texelFetch(t, ivec2(p), 0).rg + p / iResolution.xy / 99.0, 0, 1"),
    formatStep("name=old", "float round(float x) { float sample; return sample + 0.5; }", "round(p.x)"),
  ];
  return assertStepsMatch(context, writeTempFile("inputs.md", steps.join("")), 5);
});

test("play, the scrubber, controls, the mouse and the keyboard work", async (context) => {
  const steps = [
    formatStep("name=time", "// @loop 10", "floor(iTime) / 255.0"),
    formatStep("name=controls", "// @slider s 0 1 0\n// @select k 0 a b\n// @color t black", "s, k, t.b, 1"),
    formatStep("name=input", "// @keyboard keys", "iMouse.z > 0.0, texelFetch(keys, ivec2(65, 0), 0).r, texelFetch(keys, ivec2(65, 2), 0).r, 1"),
  ];
  const page = await openPage(context, buildSite(writeTempFile("controls.md", steps.join(""))));
  await page.locator("#time .scrubber").fill("7.5");
  await waitForColor(page, "time", [7, 7, 7]);
  await page.locator("#time").getByRole("button", { name: "Play" }).press("Enter");
  await waitForColor(page, "time", [8, 8, 8]);

  await waitForColor(page, "controls", [0, 0, 0]);
  await page.locator("[name=s]").fill("0.2");
  await page.locator("[name=k]").selectOption("b");
  await page.locator("[name=t]").fill("#000080");
  await waitForColor(page, "controls", [51, 255, 128]);

  await waitForColor(page, "input", [0, 0, 0]);
  await page.locator("#input canvas").hover();
  await page.mouse.down();
  await page.keyboard.down("a");
  await waitForColor(page, "input", [255, 255, 255]);
  await page.mouse.up();
  await page.keyboard.up("a");
  await waitForColor(page, "input", [0, 0, 255]);
});

test("a reader can switch views, edit, see errors at their lines and reset", async (context) => {
  const snippet = "```glsl name=half\nconst float\nHALF = 0.2;\n```\n";
  const lesson = snippet + formatStep("name=a", "", "0") + formatStep("name=b diff=a", '#include "half"', "HALF, 0, iResolution.z, 1");
  const page = await openPage(context, buildSite(writeTempFile("edit.md", lesson)));
  const [figure, clickButton] = [page.locator("#b"), (name) => page.locator("#b").getByRole("button", { name }).click()];
  const getRowLeft = async (kind) => (await figure.locator(`.${kind}`).last().boundingBox()).x;
  assert.equal(await getRowLeft("removed"), await getRowLeft("added"));
  await clickButton("Split");
  assert.ok((await getRowLeft("removed")) < (await getRowLeft("added")));
  await clickButton("Source");
  assert.ok(!(await figure.locator(".diff").isVisible()) && (await figure.locator(".source").isVisible()));

  await clickButton("Edit");
  const editor = figure.getByRole("textbox", { name: "Shader source" });
  const source = await editor.inputValue();
  await editor.fill(source.replace("HALF, 0", "0, HALF"));
  await waitForColor(page, "b", [0, 51, 255]);
  await editor.fill(source.replace("HALF, 0", "oops, 0"));
  await figure.getByText(/line 3: 'oops'/).waitFor();
  await waitForColor(page, "b", [0, 51, 255]);
  await clickButton("Reset");
  await waitForColor(page, "b", [51, 0, 255]);
});

test("each of fifty steps runs, but only while it is visible", async (context) => {
  const steps = Array.from({ length: 50 }, (_, index) => formatStep(`name=s${index}`, "", `${index}.0 / 255.0, step(iTime, -1.0), 0, 1`));
  const page = await openPage(context, buildSite(writeTempFile("fifty.md", steps.join(""))));
  await waitForColor(page, "s0", [0, 0, 0]);
  assert.ok(await page.locator("#s49 canvas").isHidden());
  for (let index = 1; index < 50; index++) await waitForColor(page, `s${index}`, [index, 0, 0]);
  const getTime = (name) => page.locator(`#${name} canvas`).getAttribute("data-time");
  const [first, last] = [await getTime("s0"), await getTime("s49")];
  await page.locator(`#s49 canvas:not([data-time="${last}"])`).waitFor();
  assert.equal(await getTime("s0"), first);
});

test("posters are displayed with JavaScript disabled or reduced motion, with no horizontal overflow on a phone", async (context) => {
  const url = buildSite("shaders/book");
  for (const options of [{ javaScriptEnabled: false }, REDUCED_MOTION]) {
    const page = await openPage(context, url, { ...options, viewport: { width: 360, height: 700 } });
    await page.locator("#raster img").scrollIntoViewIfNeeded();
    assert.ok((await page.locator("#raster img").isVisible()) && (await page.locator("#raster canvas").isHidden()));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  }
});

test("markup in a lesson is escaped", async (context) => {
  const markup = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1>";
  const prose = [`# T ${markup}`, markup, "[a](javascript:window.ran=1) [b](<JaVa\tScript:window.ran=1>) ![c](https://example.org/c.png)", `$\\text{${markup}}$`];
  const lesson = prose.join("\n\n") + "\n\n" + formatStep(`name=a label='${markup}'`, `// ${markup} <!--\n// @select k 0 "${markup}"`, "k, 1, 0, 1");
  const page = await openPage(context, buildSite(writeTempFile("markup.md", lesson)));
  await waitForColor(page, "a", [0, 255, 0]);
  assert.equal(await page.evaluate(() => window.ran), undefined);
  assert.equal(await page.locator("[onerror]").count(), 0);
  assert.deepEqual(await page.locator("a[href]").evaluateAll((links) => links.map((link) => link.href)), ["https://example.org/c.png"]);
  assert.equal(await page.title(), `T ${markup}`);
});

test("serve reloads on a save and preserves the scroll position", async (context) => {
  const lesson = writeTempFile("served.md", "Prose.\n\n".repeat(60) + formatStep("name=a", "", "1, 0, 0, 1") + "More.\n\n".repeat(60));
  const server = spawn(GLYPHTOY, ["serve", lesson, "--port", "0"], { stdio: ["ignore", "pipe", "ignore"] });
  context.after(() => server.kill());
  const page = await openPage(context, String(await once(server.stdout, "data")).trim());
  await waitForColor(page, "a", [255, 0, 0]);
  const position = await page.evaluate(() => scrollY);
  const saveReplacement = (from, to) => Promise.all([page.waitForEvent("load"), writeTempFile("served.md", readFileSync(lesson, "utf8").replace(from, to))]);
  await saveReplacement("1, 0, 0", "0, 1, 0");
  assert.equal(await page.evaluate(() => scrollY), position);
  await waitForColor(page, "a", [0, 255, 0]);
  await saveReplacement("0, 1, 0", "oops");
  await page.getByRole("alert").getByText(/served\.md:124/).waitFor();
});
