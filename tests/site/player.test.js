import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, REDUCED_MOTION, buildSite, clickButton, diffAgainstRender, formatBlock, formatStep, openPage, waitForColor, writeTempFile } from "./support.js";

/** Returns a feedback step whose red channel counts the frames in which `condition` was true. */
const formatCounterStep = (name, condition, head = "") =>
  formatStep(`name=${name}`, `// @buffer b ${name}\n${head}`, `texelFetch(b, ivec2(p), 0).r + float(${condition}) / 255.0, 0, 0, 1`);

/** Runs in the page: mocks the clock so that a shader that reads `iTime` takes 0.1 ms per pixel, and records the longest draw. */
function simulateSlowGpu() {
  const gl = WebGL2RenderingContext.prototype;
  const { drawArrays } = gl;
  let clock = 0;
  performance.now = () => clock;
  window.longestDraw = 0;
  gl.drawArrays = function (...args) {
    const [, , width, height] = this.getParameter(gl.SCISSOR_BOX);
    const isHeavy = this.getUniformLocation(this.getParameter(gl.CURRENT_PROGRAM), "glyphtoyUseriTime");
    const cost = isHeavy ? 0.1 * width * height : 0;
    clock += cost;
    window.longestDraw = Math.max(window.longestDraw, cost);
    drawArrays.apply(this, args);
  };
}

/** Dispatches a straight touch gesture of `deltaX`, `deltaY` pixels from the center of `locator`. */
async function swipeFromCenter(page, locator, deltaX, deltaY) {
  await locator.scrollIntoViewIfNeeded();
  const box = await locator.boundingBox();
  const session = await page.context().newCDPSession(page);
  const getTouchPoints = (fraction) => [{ x: box.x + box.width / 2 + deltaX * fraction, y: box.y + box.height / 2 + deltaY * fraction }];
  await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: getTouchPoints(0) });
  for (let moveIndex = 1; moveIndex <= 6; moveIndex++) await session.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: getTouchPoints(moveIndex / 6) });
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

test("a tap shorter than a frame is registered, and a static step clears one-frame input", async (context) => {
  const keys = "texelFetch(k, ivec2(65, 0), 0).r, texelFetch(k, ivec2(65, 1), 0).r, iMouse.w > 0.0, 1";
  const lesson = formatCounterStep("taps", "iMouse.z > 0.0") + formatStep("name=keys", "// @keyboard k", keys);
  const page = await openPage(context, buildSite(writeTempFile("taps.md", lesson)));
  await waitForColor(page, "taps", [0, 0, 0]);
  await page.locator("#taps canvas").evaluate((canvas) => {
    const { x, y } = canvas.getBoundingClientRect();
    const event = { isPrimary: true, pointerId: 1, clientX: x + 9, clientY: y + 9 };
    for (const type of ["pointerdown", "pointerup"]) canvas.dispatchEvent(new PointerEvent(type, event));
  });
  await waitForColor(page, "taps", [1, 0, 0]);

  await waitForColor(page, "keys", [0, 0, 0]);
  await page.locator("#keys canvas").hover();
  await page.mouse.down();
  await page.keyboard.down("a");
  await waitForColor(page, "keys", [255, 0, 0]);
  await page.locator("#keys canvas").blur();
  await waitForColor(page, "keys", [0, 0, 0]);
});

test("touch drags in a step that reads the mouse, and scrolls over other steps and sliders", async (context) => {
  const steps = formatStep("name=mouse", "", "iMouse.y > abs(iMouse.w) + 40.0, 0, 0, 1") + formatStep("name=plain", "// @slider s 0 1 0.2", "s");
  const page = await openPage(context, buildSite(writeTempFile("touch.md", steps + "Prose.\n\n".repeat(60))), PHONE);
  const getScrollY = () => page.evaluate(() => scrollY);
  await waitForColor(page, "mouse", [0, 0, 0]);
  await swipeFromCenter(page, page.locator("#mouse canvas"), 0, -80);
  await waitForColor(page, "mouse", [255, 0, 0]);
  assert.equal(await getScrollY(), 0);

  const slider = page.locator("[name=s]");
  await slider.evaluate((element) => element.scrollIntoView({ block: "center" }));
  await swipeFromCenter(page, slider, 200, 0);
  await waitForColor(page, "plain", [255, 255, 255]);
  await clickButton(page, "plain", "Restore s");
  await waitForColor(page, "plain", [51, 51, 51]);
  const before = await getScrollY();
  await swipeFromCenter(page, slider, 5, -120);
  await page.waitForFunction((before) => scrollY > before, before);
  assert.deepEqual([await slider.inputValue(), await page.locator("#plain output").textContent()], ["0.2", "0.2"]);
  assert.equal(await page.locator("#plain canvas").evaluate((element) => getComputedStyle(element).touchAction), "auto");
});

test("a slider displays its exact value, and long names do not overflow a phone's viewport", async (context) => {
  const name = "aVeryLongName".repeat(5);
  const head = `// @slider n 0 100000 12346 1\n// @slider ${name} 0 1 0.123456\n// @select k${name} 0 "${name}"`;
  const page = await openPage(context, buildSite(writeTempFile("sliders.md", formatStep(`name=${name}`, head, `n, ${name}, k${name}, 1`))), PHONE);
  assert.deepEqual(await page.locator("output").allTextContents(), ["12346", "0.123456"]);
  await page.locator("[name=n]").fill("54321");
  assert.equal(await page.locator("output").first().textContent(), "54321");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
});

test("a static step has no playback bar", async (context) => {
  const lesson = formatStep("name=still", "uniform float u_time;", "1") + formatStep("name=moving", "", "iTime");
  const page = await openPage(context, buildSite(writeTempFile("still.md", lesson)), REDUCED_MOTION);
  assert.ok(await page.locator("#still .transport").isHidden());
  assert.ok(await page.locator("#moving .transport").isVisible());
});

test("with reduced motion, a step responds to the mouse and stays paused", async (context) => {
  const lesson = formatStep("name=still", "", "iMouse.z > 0.0, 0, 1, 1") + formatStep("name=moving", "", "iMouse.z > 0.0, iTime, 1, 1");
  const page = await openPage(context, buildSite(writeTempFile("reduced.md", lesson)), REDUCED_MOTION);
  await page.locator("#still .picture").hover();
  await waitForColor(page, "still", [0, 0, 255]);
  await page.mouse.down();
  await waitForColor(page, "still", [255, 0, 255]);
  await page.mouse.up();
  await page.locator("#moving .picture").click();
  await waitForColor(page, "moving", [0, 0, 255]);
  assert.equal(await page.locator("#moving .play").getAttribute("aria-label"), "Play");
});

test("the time range extends beyond ten seconds, and playback uses the selected speed", async (context) => {
  const lesson = formatStep("name=open", "", "floor(iTime) / 255.0, 0, 0, 1") + formatCounterStep("frames", "true");
  const page = await openPage(context, buildSite(writeTempFile("time.md", lesson)), { prepare: (page) => page.clock.install() });
  await page.locator("#open .scrubber").fill("10");
  await page.locator("#open .scrubber").fill("19");
  await waitForColor(page, "open", [19, 0, 0]);
  await page.locator("#open .time input").fill("200");
  await page.keyboard.press("Enter");
  await waitForColor(page, "open", [200, 0, 0]);

  await page.locator("#frames .scrubber").fill("0");
  await waitForColor(page, "frames", [1, 0, 0]);
  await waitForColor(page, "open", [200, 0, 0]);
  await page.clock.pauseAt(Date.now() + 60000);
  await page.locator("#open .speed").selectOption("4");
  await page.locator("#open .play").dispatchEvent("click");
  await page.clock.runFor(500);
  const time = Number(await page.locator("#open canvas").getAttribute("data-time"));
  assert.ok(Math.abs(time - 202) < 0.15, `${time}`);
});

test("a seek in a feedback step is time-sliced and exact, and a later seek cancels it", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("scrub.md", formatCounterStep("long", "iFrame % 10 == 0") + formatStep("name=other", "// @slider s 0 1 0", "s"))), {
    ...REDUCED_MOTION,
    viewport: { width: 400, height: 1400 },
  });
  await page.locator("#long .time input").fill("100000");
  await page.keyboard.press("Enter");
  await page.locator('#long [aria-busy="true"]').waitFor();
  await page.locator("[name=s]").fill("1");
  await waitForColor(page, "other", [255, 255, 255]);
  for (const [time, red] of [["0.5", 4], ["1", 7], ["0.2", 2]]) {
    await page.locator("#long .scrubber").fill(time);
    await waitForColor(page, "long", [red, 0, 0]);
  }
});

test("a slow step is sliced, then downscaled, then paused, while another step keeps running", async (context) => {
  const lesson = formatStep("name=heavy", "", "iTime < 0.0, 1, 0, 1") + formatStep("name=light", "// @slider s 0 1 0", "s");
  const prepare = (page) => page.addInitScript(simulateSlowGpu);
  const page = await openPage(context, buildSite(writeTempFile("heavy.md", lesson)), { prepare, viewport: { width: 400, height: 1400 } });
  await page.waitForFunction(() => {
    const canvas = document.querySelector("#heavy canvas");
    return !canvas.hidden && canvas.width < canvas.clientWidth / 3;
  });
  await page.locator("[name=s]").fill("1");
  await waitForColor(page, "light", [255, 255, 255]);
  await page.locator("#heavy").getByText("renders too slowly").waitFor();
  assert.equal(await page.locator("#heavy .play").getAttribute("aria-label"), "Play");
  await page.locator('#heavy [aria-busy="false"]').waitFor();
  await waitForColor(page, "heavy", [0, 255, 0]);
  assert.ok(await page.locator("#heavy canvas").evaluate((canvas) => canvas.width >= canvas.clientWidth - 1));
  // An unsliced frame would take 7,500 ms.
  assert.ok((await page.evaluate(() => window.longestDraw)) < 1000);
});

test("shrinking the viewport preserves a buffer's contents", async (context) => {
  const lesson = formatStep("name=a", "// @buffer b a", "iFrame == 0 ? vec4(0, 1, 0, 1) : texelFetch(b, ivec2(p), 0)");
  const page = await openPage(context, buildSite(writeTempFile("shrink.md", lesson)), { ...REDUCED_MOTION, viewport: { width: 700, height: 800 } });
  await page.locator(".scrubber").fill("0.1");
  await waitForColor(page, "a", [0, 255, 0]);
  for (const width of [250, 700]) {
    await page.locator("canvas").evaluate((canvas) => delete canvas.dataset.time);
    await page.setViewportSize({ width, height: 800 });
    await page.locator("canvas[data-time]").waitFor();
    await page.locator('[aria-busy="false"]').waitFor();
  }
  await waitForColor(page, "a", [0, 255, 0]);
});

test("a playing buffer restarts when it is enlarged, unless it has received input", async (context) => {
  const lesson = formatStep("name=a", "// @buffer b a", "max(texelFetch(b, ivec2(p), 0).r, float(iMouse.z > 0.0)), 0, 1, 1");
  const page = await openPage(context, buildSite(writeTempFile("grow.md", lesson)), { viewport: { width: 150, height: 800 } });
  await waitForColor(page, "a", [0, 0, 255]);
  await page.setViewportSize({ width: 260, height: 800 });
  await page.waitForFunction(() => document.querySelector("canvas").width > 150);
  await page.locator("canvas").click();
  await waitForColor(page, "a", [255, 0, 255]);
  await page.setViewportSize({ width: 600, height: 800 });
  const time = Number(await page.locator("canvas").getAttribute("data-time"));
  await page.waitForFunction((time) => document.querySelector("canvas").dataset.time > time + 0.2, time);
  await waitForColor(page, "a", [255, 0, 255]);
});

test("full screen fills the viewport, with or without the Fullscreen API", async (context) => {
  const url = buildSite(writeTempFile("full.md", formatStep("name=a", "", "iResolution.x == 900.0, 0, 1, 1")));
  for (const prepare of [undefined, (page) => page.addInitScript(() => delete Element.prototype.requestFullscreen)]) {
    const page = await openPage(context, url, { prepare, viewport: { width: 900, height: 500 } });
    await clickButton(page, "a", "Full screen");
    await waitForColor(page, "a", [255, 0, 255]);
    assert.equal(await page.evaluate(() => document.fullscreenElement !== null), !prepare);
    await clickButton(page, "a", "Full screen");
    await waitForColor(page, "a", [0, 0, 255]);
  }
});

test("code can be collapsed or hidden", async (context) => {
  const lesson = formatStep("name=folded code=folded", "", "1") + formatStep("name=hidden code=hidden", "// A secret", "0, 1, 0, 1");
  const page = await openPage(context, buildSite(writeTempFile("code.md", lesson)));
  assert.ok(await page.locator("#folded .source").isHidden());
  await page.locator("#folded summary").click();
  assert.ok(await page.locator("#folded .source").isVisible());
  await waitForColor(page, "hidden", [0, 255, 0]);
  assert.equal(await page.locator("#hidden .panel").count(), 0);
  assert.doesNotMatch(await page.content(), /secret/);
});

test("a plot matches render, responds to its slider and displays values on hover", async (context) => {
  const plot = '```plot name=p y=0..1\n@slider k 0 1 0.25\n#include "twice"\nk\ntwice(x)\n```\n';
  const lesson = writeTempFile("plot.md", formatBlock("name=twice", "float twice(float x) { return 2.0 * x; }") + plot);
  const page = await openPage(context, buildSite(lesson), REDUCED_MOTION);
  assert.ok((await diffAgainstRender(page, lesson, "p", 0)) < 1);
  /**
   * Returns whether the column at `fraction` of the width has the first curve's color between the height fractions `from` and
   * `to`.
   */
  const hasCurveInRows = ([fraction, from, to]) => {
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(fraction * canvas.width, 0, 1, canvas.height);
    const rows = Array.from({ length: canvas.height }, (_, row) => row).filter((row) => data[4 * row] > 200 && data[4 * row + 2] < 80);
    return rows.some((row) => row > from * canvas.height && row < to * canvas.height);
  };
  await page.waitForFunction(hasCurveInRows, [0.8, 0.69, 0.73]);
  await page.locator("[name=k]").fill("0.75");
  await page.waitForFunction(hasCurveInRows, [0.8, 0.3, 0.34]);

  const readLegendPixels = () => page.locator("canvas").evaluate((element) => element.getContext("2d").getImageData(0, 0, element.width, element.height / 10).data.join());
  await page.locator('[aria-busy="false"]').waitFor();
  const before = await readLegendPixels();
  await page.locator("canvas").hover();
  // The hover marker is thicker than the curve.
  await page.waitForFunction(hasCurveInRows, [0.5, 0.3, 0.318]);
  assert.notEqual(await readLegendPixels(), before);
});
