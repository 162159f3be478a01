import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { GLYPHTOY, REDUCED_MOTION, buildSite, clickButton, editSource, formatBlock, formatStep, getTempPath, openPage, waitForColor, writeTempFile } from "./support.js";

/** A passing check renders hundreds of frames, on a software rasterizer in these tests. */
const CHECK_TIMEOUT_MS = 120_000;

const formatExercise = (head, start, solution) => formatStep("name=a solution=answer", head, start) + formatStep("name=answer", head, solution);

/** Sets the shader's output expression, runs Check, and asserts that the result matches `verdict`. */
async function assertVerdict(page, color, verdict) {
  await editSource(page, "a", /c = vec4.*/, `c = vec4(${color});`);
  assert.match(await runCheck(page, "a"), verdict);
}

/** Clicks Check in the figure `name`, and returns the verdict. */
async function runCheck(page, name) {
  await clickButton(page, name, "Check");
  return page.locator(`#${name} .verdict:is([data-state="solved"], [data-state="unsolved"])`).textContent({ timeout: CHECK_TIMEOUT_MS });
}

const waitForTargetColor = (page, color) =>
  page.waitForFunction((color) => {
    const canvas = document.querySelector(".target canvas");
    return canvas.getContext("2d").getImageData(9, 9, 1, 1).data.slice(0, 3).join() === color.join();
  }, color);

test("an exercise displays its target, difference and solution, and persists its solved state", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("exercise.md", formatExercise("", "0, 0, 0, 1", "0, 0, 1, 1"))));
  assert.equal(await page.locator(".step").count(), 1);
  await waitForColor(page, "a", [0, 0, 0]);
  await waitForTargetColor(page, [0, 0, 255]);
  await assertVerdict(page, "1, 0, 0, 1", /Not yet: 100% of the picture differs\./);
  await waitForTargetColor(page, [255, 64, 153]);
  await assertVerdict(page, "oops", /has a compile error/);

  const solution = page.locator(".solution .added");
  assert.ok(await solution.isHidden());
  await page.getByText("Show the solution").click();
  assert.equal(await solution.innerText(), "  c = vec4(0, 0, 1, 1);");

  await assertVerdict(page, "0, 0, 1, 1", /Solved/);
  await page.reload();
  assert.equal(await page.locator(".verdict").textContent(), "Solved");
  assert.equal(await page.evaluate(() => JSON.parse(localStorage.getItem("glyphtoy-solved")).format), 1);
});

test("a book's sidebar counts the solved exercises, on every page", async (context) => {
  writeTempFile("tasks/README.md", "# Front\n");
  writeTempFile("tasks/more/two tasks.md", formatExercise("", "0", "1") + formatStep("name=b solution=answer", "", "0"));
  const front = buildSite(getTempPath("tasks"));
  const page = await openPage(context, front);
  assert.deepEqual(await page.locator(".sidebar .progress").allTextContents(), ["0/2"]);
  await page.locator(".sidebar .progress").click();
  await assertVerdict(page, "1", /Solved/);
  assert.equal(await page.locator(".sidebar .progress").textContent(), "1/2");
  await page.goto(front);
  assert.equal(await page.locator(".sidebar .progress").textContent(), "1/2");
});

test("the check tolerates rounding, but detects small, time-dependent and input-dependent errors", async (context) => {
  const formatDisc = (radius) => `step(length(p / iResolution.y - 0.5), ${radius})`;
  const formatColor = (red, green = "0.5 + 0.5 * sin(iTime * 6.2832)", blue = "s + step(p.x, p.y) / 4.0 + float(iMouse.z > 0.0)") => `${red}, ${green}, ${blue}, 1`;
  const page = await openPage(context, buildSite(writeTempFile("tolerance.md", formatExercise("// @loop 4\n// @slider s 0 0.5 0.1", "0", formatColor(formatDisc(0.3))))));
  await assertVerdict(page, formatColor(formatDisc(0.3), "0.505 + 0.5 * cos(iTime * 6.2832 - 1.5708)", "s + float(p.y > p.x) / 4.0 + float(iMouse.z > 0.0)"), /Solved/);
  await assertVerdict(page, formatColor(formatDisc(0.31)), /Not yet/);
  await assertVerdict(page, formatColor(`${formatDisc(0.3)} + step(length(p - 9.0), 3.0)`), /Not yet/);
  await assertVerdict(page, formatColor(formatDisc(0.3), "0.5"), /differs at 0.55 s/);
  await assertVerdict(page, formatColor(formatDisc(0.3), undefined, "s + step(p.x, p.y) / 4.0"), /when the mouse is pressed/);
  await assertVerdict(page, formatColor(formatDisc(0.3), undefined, "0.1 + step(p.x, p.y) / 4.0 + float(iMouse.z > 0.0)"), /when s is changed/);
});

test("an exercise with feedback is compared frame for frame", async (context) => {
  const formatDecay = (rate) => `iFrame == 0 ? 1.0 : texelFetch(b, ivec2(p), 0).r * ${rate}`;
  const lesson = formatStep("name=a solution=answer", "// @buffer b a\n// @loop 0.2", "0") + formatStep("name=answer", "// @buffer b answer\n// @loop 0.2", formatDecay(0.9));
  const page = await openPage(context, buildSite(writeTempFile("feedback.md", lesson)));
  await assertVerdict(page, formatDecay(0.8), /Not yet/);
  await assertVerdict(page, formatDecay(0.9), /Solved/);
});

test("`build` warns of a solution that reads a texture that the exercise lacks", () => {
  const lesson = writeTempFile("unsolvable.md", formatStep("name=a solution=b", "", "0") + formatStep("name=b", '// @glyph t "A" size=64', "texture(t, p)"));
  const { stderr } = spawnSync(GLYPHTOY, ["build", lesson, "-o", getTempPath("unsolvable")], { encoding: "utf8" });
  assert.match(stderr, /a texture or a buffer that this exercise lacks\n.*unsolvable\.md:1/);
});

const KEYBOARD = "// @keyboard k\nfloat key(int code, int row) { return texelFetch(k, ivec2(code, row), 0).r; }";

/** By name: the head, the starting color, the solution's color, the verdict on the start, and an equivalent answer if it differs. */
const INPUT_CASES = {
  "a blink that is 10% too fast": ["// @loop 2", "step(fract(1.1 * iTime), 0.5)", "step(fract(iTime), 0.5)", /differs at/, "sin(6.283 * iTime) > 0.0"],
  "a short flash": ["// @loop 1", "0", "abs(iTime - 0.75) < 0.02", /differs at 0.7\d s/],
  "a held key": [KEYBOARD, "0", "key(32, 0)", /when Space is pressed/],
  "a toggled key": [KEYBOARD, "key(65, 0)", "key(65, 2)", /after A is released/, null],
  "a key press": [KEYBOARD, "key(39, 0)", "key(39, 1)", /while → is held/, null],
  "a key that a buffer accumulates": [`${KEYBOARD}\n// @buffer b SELF`, "key(37, 0)", "texelFetch(b, ivec2(p), 0).r + 0.1 * key(37, 0)", /when ← is pressed/, null],
  "a drag": ["", "abs(iMouse.z) / iResolution.x", "iMouse.x / iResolution.x", /when the mouse is dragged/],
  "the last option of a menu": ["// @select s 0 x y z", "s == 1", "s > 0", /when s is changed/],
  "the middle of a slider": ["// @slider s 0 1 0", "s", "s * s", /when s is changed/],
  "a color control": ["// @color t red", "1, 0, 0, 1", "t, 1", /when t is changed/],
  "the date": ["", "0", "iDate.x == 2025.0", /when the date is/],
  "the camera": ["// @video v camera\n// @loop 0.2", "texture(v, p / 480.0)", "texture(v, p / 480.0).bgra", /test signal as the camera/],
  "the microphone": ["// @audio m mic\n// @loop 0.2", "0", "texture(m, vec2(0.1, 0.25)).r", /test signal as the microphone/],
  "a video": ["// @video v fade.mp4\n// @loop 0.4", "0", "texture(v, vec2(0.5)).r", /differs at/],
};

for (const [name, [head, start, solution, verdict, answer = solution]] of Object.entries(INPUT_CASES)) {
  test(`the check finds a difference in ${name}`, async (context) => {
    if (head.includes("fade.mp4")) execFileSync("ffmpeg", ["-v", "error", "-f", "lavfi", "-i", "color=white:s=32x32:d=1,fade=in:d=1", getTempPath("fade.mp4")]);
    const lesson = formatStep("name=a solution=answer", head.replace("SELF", "a"), start) + formatStep("name=answer", head.replace("SELF", "answer"), solution);
    const page = await openPage(context, buildSite(writeTempFile("input.md", lesson)), REDUCED_MOTION);
    assert.match(await runCheck(page, "a"), verdict);
    if (answer !== null) await assertVerdict(page, answer, /Solved/);
  });
}

test("the check compares pitch, level and channels of a sound, but not its phase", async (context) => {
  const createSound = (attributes, name, samples) =>
    formatBlock(attributes, `// @audio s ${name}\n// @loop 0.5\nvec2 mainSound(int n, float t) { return ${samples}; }\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(1); }`);
  const createTone = (hertz, levels = "0.3") => `vec2(${levels}) * sin(6.2831853 * ${hertz}.0 * t)`;
  const lesson = createSound("name=a solution=answer", "a", createTone(440)) + createSound("name=answer", "answer", createTone(880));
  const page = await openPage(context, buildSite(writeTempFile("note.md", lesson)), REDUCED_MOTION);
  assert.match(await runCheck(page, "a"), /the sound differs/);
  const answers = [
    [createTone(890), /the sound differs/],
    [createTone(880, "0.2"), /the sound differs/],
    [createTone(880, "0.3, 0"), /the sound differs/],
    [`${createTone(880)} * step(t, 0.4)`, /the sound differs at 0.\d+ s/],
    ["vec2(0.3 * sin(6.28 * 880.0 * t))", /Solved/],
  ];
  for (const [samples, verdict] of answers) {
    await editSource(page, "a", /return .*;/, `return ${samples};`);
    assert.match(await runCheck(page, "a"), verdict, samples);
  }
});

test("the check covers the time after the shorter of two loops", async (context) => {
  const lesson = formatStep("name=a solution=answer", "// @loop 4", "iTime / 4.0") + formatStep("name=answer", "// @loop 2", "iTime / 4.0");
  const page = await openPage(context, buildSite(writeTempFile("periods.md", lesson)), REDUCED_MOTION);
  assert.match(await runCheck(page, "a"), /Not yet/);
});

test("the verdict reports when only edges differ", async (context) => {
  const head = "#define DEPTH (80.0 - length(p - 135.0))";
  const page = await openPage(context, buildSite(writeTempFile("edges.md", formatExercise(head, "0", "clamp(DEPTH + 0.5, 0.0, 1.0)"))), REDUCED_MOTION);
  await assertVerdict(page, "DEPTH > 0.0", /Only the edges differ/);
  await assertVerdict(page, "DEPTH > 4.0", /differs\.$/);
});

test("Solved is displayed only beside the code that passed", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("stale.md", formatExercise("", "0", "1"))), REDUCED_MOTION);
  const getVerdict = () => page.locator(".verdict").textContent();
  await assertVerdict(page, "1", /Solved/);
  await editSource(page, "a", "vec4(1)", "vec4(0.5)");
  assert.match(await getVerdict(), /^You solved this earlier/);
  await page.reload();
  assert.match(await getVerdict(), /^You solved this earlier/);
  await editSource(page, "a", "vec4(0.5)", "vec4(1)");
  assert.equal(await getVerdict(), "Solved");
  await clickButton(page, "a", "Reset");
  assert.match(await getVerdict(), /^You solved this earlier/);
});

/** Builds a book whose first page has two exercises, and is both `index.html` and `first.html`. */
function buildAliasedBook() {
  writeTempFile("aliased/SUMMARY.md", "- [First](first.md)\n- [Second](second.md)\n");
  writeTempFile("aliased/first.md", formatExercise("", "0", "1") + formatStep("name=b solution=answer", "", "0"));
  writeTempFile("aliased/second.md", formatExercise("", "0", "1"));
  return buildSite(getTempPath("aliased"));
}

test("both URLs of a book's first page share one progress record", async (context) => {
  const index = buildAliasedBook();
  const page = await openPage(context, new URL("first.html", index).href, REDUCED_MOTION);
  await assertVerdict(page, "1", /Solved/);
  assert.deepEqual(await page.locator(".sidebar .progress").allTextContents(), ["1/2", "0/1"]);
  await page.goto(index);
  assert.deepEqual(await page.locator(".sidebar .progress").allTextContents(), ["1/2", "0/1"]);
});

test("progress with no hashes, stored under either URL of the first page, is counted and preserved", async (context) => {
  const index = buildAliasedBook();
  const record = '{"format":1,"figures":["/book#a","/book/first#b","/other/page#c"]}'.replaceAll("/book", new URL(".", index).pathname.slice(0, -1));
  const page = await openPage(context, index, REDUCED_MOTION);
  await page.evaluate((record) => localStorage.setItem("glyphtoy-solved", record), record);
  await page.reload();
  assert.deepEqual(await page.locator(".sidebar .progress").allTextContents(), ["2/2", "0/1"]);
  assert.match(await page.locator("#b .verdict").textContent(), /^You solved this earlier/);
  await page.goto(new URL("second.html", index).href);
  await assertVerdict(page, "1", /Solved/);
  assert.deepEqual(await page.locator(".sidebar .progress").allTextContents(), ["2/2", "1/1"]);
  const { figures } = await page.evaluate(() => JSON.parse(localStorage.getItem("glyphtoy-solved")));
  assert.deepEqual(figures.slice(0, 3), JSON.parse(record).figures);
});

test("the preview warns of an exercise whose start already passes", async (context) => {
  const lesson = writeTempFile("trivial.md", formatExercise("", "0", "1") + formatStep("name=trivial solution=answer", "", "2.0 - 1.0"));
  const server = spawn(GLYPHTOY, ["serve", lesson, "--port", "0"], { stdio: ["ignore", "pipe", "ignore"] });
  context.after(() => server.kill());
  const page = await openPage(context, String(await once(server.stdout, "data")).trim(), REDUCED_MOTION);
  // The exercises are checked in order, so `a` is finished by then.
  await page.locator("#trivial[data-problem]").waitFor();
  assert.match(await page.locator(".exercise-warning").textContent(), /^The exercise trivial already passes/);
});

test("`build` warns of a solution that reads the keyboard when the exercise does not", () => {
  const lesson = writeTempFile("no-keyboard.md", formatStep("name=a solution=b", "", "0") + formatStep("name=b", KEYBOARD, "key(32, 0)"));
  const { stderr } = spawnSync(GLYPHTOY, ["build", lesson, "-o", getTempPath("no-keyboard")], { encoding: "utf8" });
  assert.match(stderr, /a `@keyboard` that this exercise lacks/);
});
