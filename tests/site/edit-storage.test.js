import assert from "node:assert/strict";
import { test } from "node:test";
import { buildSite, clickButton, editSource, formatStep, getTempPath, openPage, waitForColor, writeTempFile } from "./support.js";

const LESSON = writeTempFile("stored.md", formatStep("name=a", "", "1.0, 0.0, 0, 1"));
const [RED, GREEN, BLUE] = [[255, 0, 0], [0, 255, 0], [0, 0, 255]];

/** Written by a site from version 0.2.0: a green edit, after a blue one was reset. */
const FORMAT_1_EDIT = String.raw`{"format":1,"changes":{"a.glsl":"\nvoid mainImage(out vec4 c, vec2 p) {\n  c = vec4(0.0, 1.0, 0, 1); // é\n}\n"},"hashes":{"a.glsl":"f623199c4645c13a"},"discarded":{"a.glsl":"\nvoid mainImage(out vec4 c, vec2 p) {\n  c = vec4(0.0, 0.0, 1, 1);\n}\n"}}`;
/** The same site's link to the green edit. */
const FORMAT_1_LINK = "#edit-1:a:eJyrVkrUS88pzlGyUorJK8vPTFHITczM88xNTE_VyC8tUShLTTZRSNYB0UYKBZoK1TF5CgrJCrZgCQ0DPQMdBUMQAaI1rRX09RUOr4zJq43JU6oFAB_1Gyo";

async function openSecondTab(page) {
  const opening = page.waitForEvent("popup");
  await page.evaluate(() => void window.open(location.href, "_blank", "noopener"));
  return opening;
}

/** Runs in the page: simulates an infinite loop by losing the context on each draw of a shader that reads `iDate`. */
function simulateHang() {
  const { drawArrays } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.drawArrays = function (...args) {
    // A lost context has no current program.
    if (this.isContextLost() || !this.getUniformLocation(this.getParameter(this.CURRENT_PROGRAM), "iDate")) return drawArrays.apply(this, args);
    sessionStorage.hangCount = Number(sessionStorage.hangCount ?? 0) + 1;
    this.getExtension("WEBGL_lose_context").loseContext();
  };
}

test("a format 1 edit runs, and the migration preserves its discarded edit", async (context) => {
  const page = await openPage(context, buildSite(LESSON));
  await page.evaluate((value) => localStorage.setItem(`glyphtoy-edit:${location.pathname.replace("/index.html", "")}#a`, value), FORMAT_1_EDIT);
  await page.reload();
  await waitForColor(page, "a", GREEN);
  await page.reload();
  await waitForColor(page, "a", GREEN);
  assert.match(await page.locator("textarea").inputValue(), /\/\/ é/);
  await clickButton(page, "a", "Undo");
  await waitForColor(page, "a", BLUE);
});

test("a format 1 link runs, and the previous edit can be restored after Reset and a reload", async (context) => {
  const url = buildSite(LESSON);
  const page = await openPage(context, url);
  await editSource(page, "a", "1.0, 0.0, 0", "0.0, 0.0, 1");
  await page.goto(url + FORMAT_1_LINK);
  await clickButton(page, "a", "Run it");
  await waitForColor(page, "a", GREEN);
  await clickButton(page, "a", "Reset");
  await page.reload();
  await waitForColor(page, "a", RED);
  await clickButton(page, "a", "Edit");
  for (const expected of [GREEN, BLUE]) {
    await clickButton(page, "a", "Undo");
    await waitForColor(page, "a", expected);
  }
});

test("an edit syncs to a second tab, and can be restored after that tab overwrites it", async (context) => {
  const first = await openPage(context, buildSite(LESSON));
  const second = await openSecondTab(first);
  await waitForColor(second, "a", RED);
  await editSource(first, "a", "1.0, 0.0", "0.0, 1.0");
  await waitForColor(second, "a", GREEN);
  await editSource(second, "a", "1.0, 0,", "0.0, 1,");
  await waitForColor(first, "a", BLUE);
  await first.reload();
  await clickButton(first, "a", "Undo");
  await waitForColor(first, "a", GREEN);
});

test("a tab that missed a storage event adds the other tab's edit to its undo history", async (context) => {
  const prepare = (page) => page.addInitScript(() => addEventListener("storage", (event) => event.stopImmediatePropagation()));
  const first = await openPage(context, buildSite(LESSON), { prepare });
  const second = await openSecondTab(first);
  await editSource(second, "a", "1.0, 0.0", "0.0, 1.0");
  await first.waitForFunction(() => Object.values(localStorage).some((value) => JSON.parse(value).hasDrawn));
  await editSource(first, "a", "1.0, 0.0, 0", "0.0, 0.0, 1");
  await waitForColor(first, "a", BLUE);
  await first.reload();
  await clickButton(first, "a", "Undo");
  await waitForColor(first, "a", GREEN);
});

test("an edit that never finished a frame needs confirmation to run, even after further changes", async (context) => {
  const page = await openPage(context, buildSite(LESSON), { prepare: (page) => page.addInitScript(simulateHang) });
  await editSource(page, "a", "1.0, 0.0", "iDate.x, 1.0");
  await page.getByText("never finished a frame").waitFor();
  await page.reload();
  await waitForColor(page, "a", RED);
  await editSource(page, "a", "iDate.x", "iDate.y");
  await editSource(page, "a", "iDate.y", "0.0");
  await clickButton(page, "a", "Run it");
  await waitForColor(page, "a", GREEN);
  assert.equal(await page.evaluate(() => sessionStorage.hangCount), "1");
  await page.reload();
  await waitForColor(page, "a", GREEN);
});

test("an edit with a loop needs confirmation to run if the page unloaded before its first frame", async (context) => {
  const page = await openPage(context, buildSite(LESSON));
  await clickButton(page, "a", "Edit");
  const loading = page.waitForEvent("load");
  await page.locator("textarea").evaluate((editor) => {
    // Stubs `requestAnimationFrame`, so that no frame starts before the reload.
    window.requestAnimationFrame = () => 0;
    editor.value = editor.value.replace("c = vec4(1.0, 0.0", "for (int i = 0; i < 2; i++) c = vec4(0.0, 1.0");
    editor.dispatchEvent(new Event("input"));
    location.reload();
  });
  await loading;
  await waitForColor(page, "a", RED);
  await clickButton(page, "a", "Run it");
  await waitForColor(page, "a", GREEN);
});

test("both URLs of a book's first page share one edit, and an edit stored under either still opens", async (context) => {
  writeTempFile("aliased/SUMMARY.md", "- [First](first.md)\n- [Second](second.md)\n");
  writeTempFile("aliased/first.md", formatStep("name=a", "", "1.0, 0.0, 0, 1"));
  writeTempFile("aliased/second.md", "# Second");
  const indexUrl = buildSite(getTempPath("aliased"));
  const page = await openPage(context, indexUrl);
  const storeUnderAlias = (value) => page.evaluate((value) => localStorage.setItem(`glyphtoy-edit:${location.pathname.replace(/\w+\.html/, "first")}#a`, value), value);
  await storeUnderAlias(FORMAT_1_EDIT);
  await page.reload();
  await waitForColor(page, "a", GREEN);
  await editSource(page, "a", "0.0, 1.0", "1.0, 1.0");
  await storeUnderAlias(FORMAT_1_EDIT);
  await page.goto(new URL("first.html", indexUrl).href);
  await waitForColor(page, "a", [255, 255, 0]);
  await clickButton(page, "a", "Undo");
  await waitForColor(page, "a", GREEN);
});
