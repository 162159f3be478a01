import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { applyCamera } from "../../web/timeline/camera.js";
import { sampleTracks } from "../../web/timeline/tracks.js";
import { computeMeanDifference } from "./difference.js";
import { drawTabs } from "./export-host.js";
import { CLIPBOARD, REDUCED_MOTION, buildSite, clickButton, copyAndReadClipboard, diffAgainstRender, editSource, formatBlock, formatStep, getTempPath, openPage, replaceSource, runGlyphtoy, waitForColor, waitForFirstDiagnostic, writeTempFile } from "./support.js";

const SMALL = { ...REDUCED_MOTION, viewport: { width: 400, height: 800 } };
const DIRECTIVES = `// @loop 4
// @slider level 0 1 0.5
// @keyframe 0% iCamera=0,0,1 level=0 iAccent=red ease=linear
// @keyframe 50% iCamera=0.3,-0.2,6,40 level=1 iAccent=blue`;
const COLOR = "0.5 + 0.5 * sin(p.x / iResolution.y * 9.0), gl_FragCoord.y / iResolution.y, level * iAccent.b / sqrt(iCamera.z), 1";
const readScript = (url) => readFileSync(new URL("glyphtoy.js", url), "utf8");

/** Sets a range input as a drag does. */
const setRange = (locator, value) =>
  locator.evaluate((range, value) => {
    range.value = value;
    range.dispatchEvent(new Event("input"));
  }, value);

/** Asserts that the step `name` matches what `render` draws from `lesson` at `time` seconds. */
async function assertMatchesRender(page, lesson, name, time) {
  const difference = await diffAgainstRender(page, lesson, name, time);
  assert.ok(difference < 0.5, `${name} at ${time} s differs by ${difference}`);
}

for (const [caseName, { directives, samples }] of Object.entries(JSON.parse(readFileSync("tests/timeline-cases.json", "utf8")))) {
  test(`shared case: ${caseName}`, () => {
    const html = readFileSync(new URL(buildSite(writeTempFile("case.md", formatStep("name=a", directives.join("\n"), "1")))), "utf8");
    const { scene } = JSON.parse(/>(\{"scene".*?)<\/script>/s.exec(html)[1]);
    for (const { time, mouse, expected } of samples) {
      const { values, camera = [0, 0, 1, 0] } = sampleTracks(scene, time);
      const transformed = applyCamera(camera, { size: { width: 640, height: 360 }, mouse, pointer: [0, 0] });
      const actual = { ...Object.fromEntries(values), iCamera: camera, iMouse: transformed.mouse, glyphtoy_view: transformed.view };
      for (const [name, components] of Object.entries(expected)) {
        assert.ok(components.every((value, index) => Math.abs(value - actual[name][index]) < 1e-4), `${name} at ${time} s is ${actual[name]}`);
      }
    }
  });
}

test("keyframes and the camera match render, with buffers and with a shown variable", async (context) => {
  const feedback = "texture(previous, p / iResolution.xy).rg * 0.9 + 0.1 * p / iResolution.xy, level, 1";
  const lesson = writeTempFile("animated.md", [
    formatStep("name=plain", DIRECTIVES, COLOR),
    formatStep("name=feedback", `${DIRECTIVES}\n// @buffer previous feedback`, feedback),
    formatStep("name=buffered", `${DIRECTIVES}\n// @buffer previous source`, feedback),
    formatStep("name=source", "", "p / iResolution.xy, 0, 1"),
    formatBlock("name=shown show=wave", `${DIRECTIVES}\nvoid mainImage(out vec4 c, vec2 p) {\n  vec3 wave = fract(vec3(p / iResolution.xy, level));\n  c = vec4(wave, 1);\n}`),
  ].join(""));
  const page = await openPage(context, buildSite(lesson), SMALL);
  for (const name of ["plain", "feedback", "buffered", "shown"]) await assertMatchesRender(page, lesson, name, 0.75);
  await assertMatchesRender(page, lesson, "plain", 3.25);
});

test("the zoom tour matches render while zoomed in, as published and after an edit", async (context) => {
  const page = await openPage(context, buildSite("shaders/zoom-tour.glsl"), SMALL);
  const name = (await page.locator(".pictures img").getAttribute("alt")).replace("A frame of ", "");
  await assertMatchesRender(page, "shaders/zoom-tour.glsl", name, 5);
  const applyEdit = (text) => text.replace("0.1 + 0.7", "0.9 + 0.7").replace("@loop 12", "@loop 10");
  await editSource(page, await page.locator(".step").getAttribute("id"), /[^]*/, applyEdit);
  await page.locator('.scrubber[max="10"]').waitFor();
  await assertMatchesRender(page, writeTempFile("zoom-tour.glsl", applyEdit(readFileSync("shaders/zoom-tour.glsl", "utf8"))), name, 4);
});

test("an edit retains the keyframes, applies its loop and range, and drops them when their lines are deleted", async (context) => {
  const source = formatStep("name=a", DIRECTIVES, COLOR);
  const page = await openPage(context, buildSite(writeTempFile("edited.md", source)), { ...SMALL, ...CLIPBOARD });
  const applyEdits = (text) => text.replace("* 9.0", "* 5.0").replace("@loop 4", "@loop 2").replace("level 0 1", "level 0 2");
  await editSource(page, "a", /[^]*/, applyEdits);
  await page.locator('#a .scrubber[max="2"]').waitFor();
  await assertMatchesRender(page, writeTempFile("expected.md", applyEdits(source)), "a", 0.75);
  await clickButton(page, "a", "Copy for Shadertoy");
  await page.getByText("To export this edit, save it and run glyphtoy export.").waitFor();
  await editSource(page, "a", "// @loop 2", "");
  await waitForFirstDiagnostic(page, "a", /keyframes need a @loop/);
  await replaceSource(page, "a", "void mainImage(out vec4 c, vec2 p) { c = vec4(iCamera.z == 1.0, abs(p.x / iResolution.x - 0.5) < 0.02, 0, 1); }");
  await waitForColor(page, "a", [255, 255, 0]);
});

test("a keyframed control displays its value, and keeps an override until it is restored", async (context) => {
  const lesson = writeTempFile("held.md", formatStep("name=a", DIRECTIVES, "level, 0, 0, 1"));
  const page = await openPage(context, buildSite(lesson), { ...SMALL, ...CLIPBOARD });
  const [scrubber, slider] = [page.locator(".scrubber"), page.locator("input[name=level]")];
  await setRange(scrubber, 0.4);
  await waitForColor(page, "a", [51, 0, 0]);
  assert.deepEqual([await slider.inputValue(), await page.locator(".control output").textContent()].map((text) => Number(text).toFixed(3)), ["0.200", "0.200"]);
  await setRange(slider, 0.8);
  await setRange(scrubber, 2);
  await page.locator('canvas[data-time="2"]').waitFor();
  await waitForColor(page, "a", [204, 0, 0]);
  assert.equal(await slider.inputValue(), "0.8");

  await clickButton(page, "a", "Edit");
  const texts = [await copyAndReadClipboard(page, "a", ".shadertoy")];
  const canvas = await page.evaluateHandle(drawTabs, { texts, width: 16, height: 9, time: 2 });
  const expected = runGlyphtoy("render", lesson, "--set", "level=0.8", "--time", "2", "--size", "16x9", "-o", "-");
  assert.ok((await canvas.evaluate(computeMeanDifference, expected.toString("base64"))) < 0.5);

  await clickButton(page, "a", "Restore level");
  await waitForColor(page, "a", [255, 0, 0]);
  assert.equal(await slider.inputValue(), "1");
});

test("in an embed, the mouse is transformed like the pixel's position", async (context) => {
  const lesson = writeTempFile("mouse.md", formatStep("name=a", "// @keyframe 0 iCamera=0.3,0.2,4,30", "distance(p, iMouse.xy) < 2.0, 0, 1, 1"));
  const host = writeTempFile("host.html", `<!doctype html>${runGlyphtoy("build", lesson, "--embed", "-o", getTempPath("embed"))}`);
  const page = await openPage(context, pathToFileURL(host).href, SMALL);
  const frame = await (await page.locator("iframe").elementHandle()).contentFrame();
  await waitForColor(frame, "a", [0, 0, 255]);
  await frame.locator(".picture").click();
  await waitForColor(frame, "a", [255, 0, 255]);
});

test("an exercise is compared at the times of its keyframes", async (context) => {
  const head = "// @loop 0.5\n// @slider level 0 1 0\n// @keyframe 0% iCamera=0,0,1 level=0\n// @keyframe 50% iCamera=0,0,2 level=1";
  const lesson = formatStep("name=a solution=answer", head, "level, 1.0, 0, 1") + formatStep("name=answer", head, "level, 1.0 / iCamera.z, 0, 1");
  const page = await openPage(context, buildSite(writeTempFile("exercise.md", lesson)), SMALL);
  await clickButton(page, "a", "Check");
  await page.locator('#a .verdict[data-state="unsolved"]').waitFor();
  await editSource(page, "a", "1.0,", "pow(iCamera.z, -1.0),");
  await clickButton(page, "a", "Check");
  await page.locator('#a .verdict[data-state="solved"]').waitFor({ timeout: 120_000 });
});

test("a step can shadow iCamera, iLoopPhase and iLoopDuration, and its page has no timeline modules", async (context) => {
  const head = "// @loop 2\n// @slider iLoopPhase 0 1 0.2\nuniform vec3 iCamera;\nuniform float iLoopDuration = 0.4;";
  const url = buildSite(writeTempFile("shadowed.md", formatStep("name=a", head, "iLoopPhase, iLoopDuration, iCamera.z + 0.0, 1")));
  assert.doesNotMatch(readScript(url), /\$timeline/);
  const page = await openPage(context, url);
  await waitForColor(page, "a", [51, 102, 0]);
  await editSource(page, "a", "+ 0.0", "+ 0.2");
  await waitForColor(page, "a", [51, 102, 51]);
  await editSource(page, "a", "0 1 0.2", "0 1 0.6");
  await waitForColor(page, "a", [153, 102, 51]);
});
