import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { inflateSync } from "node:zlib";
import { chromium } from "playwright-core";
import { computeMeanDifference } from "./difference.js";

export const GLYPHTOY = resolve(process.env.GLYPHTOY ?? "target/release/glyphtoy");
const tempDirectory = mkdtempSync(join(tmpdir(), "glyphtoy site "));
/** Chromium flags for a fake camera (a green image) and microphone (beeps), with no permission prompt. */
const FAKE_DEVICES = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"];
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
  args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-audio-output", ...FAKE_DEVICES],
});
after(async () => {
  await browser.close();
  rmSync(tempDirectory, { recursive: true });
});

export const runGlyphtoy = (...args) => execFileSync(GLYPHTOY, args, { stdio: "pipe" });

export const formatStep = (attributes, head, color) =>
  `\`\`\`glsl ${attributes}\n${head}\nvoid mainImage(out vec4 c, vec2 p) {\n  c = vec4(${color});\n}\n\`\`\`\n\n`;

export const getTempPath = (name) => join(tempDirectory, name);

export function writeTempFile(name, contents) {
  mkdirSync(dirname(join(tempDirectory, name)), { recursive: true });
  writeFileSync(join(tempDirectory, name), contents);
  return join(tempDirectory, name);
}

/** Builds `lesson`, and returns the `file:` URL of its index page. */
export function buildSite(lesson) {
  const site = mkdtempSync(join(tempDirectory, "site"));
  runGlyphtoy("build", lesson, "-o", site);
  return pathToFileURL(join(site, "index.html")).href;
}

export const REDUCED_MOTION = { reducedMotion: "reduce" };
export const PHONE = { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true };

/** Returns page options that disable `disabledExtensions` and ignore texture uploads larger than `maxTextureSize`. */
export const mockGpuLimits = (disabledExtensions, maxTextureSize = 8192) => ({
  prepare: (page) =>
    page.addInitScript(([disabledExtensions, maxTextureSize]) => {
      const gl = WebGL2RenderingContext.prototype;
      const { getExtension, getParameter, texImage2D } = gl;
      gl.getExtension = function (name) {
        return disabledExtensions.includes(name) ? null : getExtension.call(this, name);
      };
      gl.getParameter = function (name) {
        return name === gl.MAX_TEXTURE_SIZE ? maxTextureSize : getParameter.call(this, name);
      };
      gl.texImage2D = function (...args) {
        if (Math.max(args[3], args[4]) <= maxTextureSize) texImage2D.apply(this, args);
      };
    }, [disabledExtensions, maxTextureSize]),
});

/** Returns a fenced GLSL block that contains only `code`. */
export const formatBlock = (attributes, code) => `\`\`\`glsl ${attributes}\n${code}\n\`\`\`\n\n`;

/** Clicks one of a figure's buttons. */
export const clickButton = (page, figure, name) => page.locator(`#${figure}`).getByRole("button", { name, exact: true }).click();

/** Page options that stub the clipboard for `copyAndReadClipboard`. */
export const CLIPBOARD = {
  prepare: (page) => page.addInitScript(() => (navigator.clipboard.writeText = async (text) => void (window.copied = text))),
};

/** Clicks the element that the selector `button` matches, and returns the copied text. */
export async function copyAndReadClipboard(page, figure, button) {
  await page.evaluate(() => (window.copied = undefined));
  await page.locator(`#${figure} ${button}`).click();
  return (await page.waitForFunction(() => window.copied)).jsonValue();
}

/** Opens a figure's editor, and replaces `from` with `to` in it. */
export async function editSource(page, figure, from, to) {
  await clickButton(page, figure, "Edit");
  const editor = page.locator(`#${figure} textarea`);
  await editor.fill((await editor.inputValue()).replace(from, to));
}

/** Opens a figure's editor, and replaces all of its text with `code`. */
export const replaceSource = (page, figure, code) => editSource(page, figure, /[^]*/, () => code);

/** Waits until a figure's first diagnostic matches `pattern`, and returns the text of all its diagnostics. */
export async function waitForFirstDiagnostic(page, figure, pattern) {
  await page.locator(`#${figure} .problems button:first-child`, { hasText: pattern }).waitFor();
  return page.locator(`#${figure} .problems`).textContent();
}

/** Runs `render` at 1x1, and returns the pixel's RGB values. */
export function renderCenterPixel(...args) {
  const png = runGlyphtoy("render", ...args, "--size", "1x1", "-o", "-");
  const chunk = png.indexOf("IDAT");
  // Every PNG filter is the identity for a single pixel.
  return [...inflateSync(png.subarray(chunk + 4)).subarray(1, 4)];
}

/** Opens `url`. The test fails on an uncaught page error or a request outside the site. `prepare` is called before navigation. */
export async function openPage(context, url, { prepare, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.route(
    (requestUrl) => !requestUrl.href.startsWith(new URL(".", url).href),
    (route) => errors.push(route.request().url()) && route.abort(),
  );
  context.after(async () => {
    await page.close();
    if (errors.length) throw new Error(errors.join("\n"));
  });
  await prepare?.(page);
  await page.goto(url);
  return page;
}

/** Waits until the center pixel of the canvas of step `name` has the given RGB values. */
export async function waitForColor(page, name, color) {
  await page.locator(`#${name} .pictures`).scrollIntoViewIfNeeded();
  await page.waitForFunction(([name, color]) => {
    const canvas = document.querySelector(`#${name} canvas`);
    return !canvas.hidden && canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data.slice(0, 3).join() === color.join();
  }, [name, color]);
}

/** Returns the mean absolute difference, in 8-bit levels, between the page's and `render`'s frame of step `name` at `time`. */
export async function diffAgainstRender(page, lesson, name, time) {
  const figure = page.locator(".step", { has: page.getByAltText(`A frame of ${name}`, { exact: true }) });
  await figure.locator(".pictures").scrollIntoViewIfNeeded();
  await figure.locator(".scrubber").evaluate((scrubber, time) => {
    scrubber.max = Math.max(scrubber.max, time);
    scrubber.value = time;
    scrubber.dispatchEvent(new Event("input"));
  }, time);
  const canvas = figure.locator(`[aria-busy="false"] canvas[data-time="${time}"]`);
  const size = await canvas.evaluate(({ width, height }) => `${width}x${height}`);
  const png = runGlyphtoy("render", lesson, "--step", await figure.getAttribute("data-step"), "--time", String(time), "--size", size, "-o", "-");
  return canvas.evaluate(computeMeanDifference, png.toString("base64"));
}
