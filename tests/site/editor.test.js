import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { CLIPBOARD, PHONE, REDUCED_MOTION, buildSite, clickButton, copyAndReadClipboard, editSource, formatBlock, formatStep, getTempPath, openPage, renderCenterPixel, runGlyphtoy, waitForColor, writeTempFile } from "./support.js";

const RED = formatStep("name=a", "", "1.0, 0.0, 0, 1");

/** Downloads a figure's ZIP, and extracts it into a directory named after the figure. */
async function downloadAndExtract(page, figure) {
  const downloading = page.waitForEvent("download");
  await clickButton(page, figure, "Download");
  execFileSync("unzip", ["-qo", await (await downloading).path(), "-d", getTempPath(figure)]);
}

test("an edit and the undo history of Reset persist across a reload", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("kept.md", RED)));
  const editTab = await page.getByRole("button", { name: "Edit" }).boundingBox();
  await editSource(page, "a", "1.0, 0.0", "0.0, 1.0");
  assert.deepEqual(await page.getByRole("button", { name: "Edit" }).boundingBox(), editTab);
  await page.reload();
  await waitForColor(page, "a", [0, 255, 0]);
  await clickButton(page, "a", "Reset");
  await waitForColor(page, "a", [255, 0, 0]);
  await page.reload();
  await waitForColor(page, "a", [255, 0, 0]);
  await clickButton(page, "a", "Edit");
  await clickButton(page, "a", "Undo");
  await waitForColor(page, "a", [0, 255, 0]);
});

test("a format 1 edit loads, and an outdated edit is restorable but does not run", async (context) => {
  const lesson = writeTempFile("changed.md", RED);
  const url = buildSite(lesson);
  const page = await openPage(context, url);
  await page.evaluate(() => {
    const { text, hash } = JSON.parse(document.querySelector(".step script").textContent).code.files[0];
    const stored = { format: 1, changes: { "a.glsl": text.replace("1.0, 0.0", "0.0, 1.0") }, hashes: { "a.glsl": hash } };
    localStorage.setItem(`glyphtoy-edit:${location.pathname.replace("/index.html", "")}#a`, JSON.stringify(stored));
  });
  await page.reload();
  await waitForColor(page, "a", [0, 255, 0]);
  runGlyphtoy("build", writeTempFile("changed.md", RED.replace("0, 1)", "1, 1)")), "-o", fileURLToPath(new URL(".", url)));
  await page.reload();
  await waitForColor(page, "a", [255, 0, 255]);
  await clickButton(page, "a", "Restore my edit");
  await waitForColor(page, "a", [0, 255, 0]);
});

test("an edit runs with a warning when storage is full", async (context) => {
  const prepare = (page) => page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("Full", "QuotaExceededError");
    };
  });
  const page = await openPage(context, buildSite(writeTempFile("blocked.md", RED)), { prepare });
  await editSource(page, "a", "1.0, 0.0", "0.0, 1.0");
  await waitForColor(page, "a", [0, 255, 0]);
  await page.getByText("cannot save your edit").waitFor();
});

test("includes and buffers are editable, and the copied and downloaded code renders", async (context) => {
  writeTempFile("deep.glsl", "#pragma once\n// @loop 3\nconst float DEEP = 0.2;\n");
  const lesson = [
    formatBlock("name=shared", '#include "deep.glsl"\n#include "deep.glsl" /* again\n*/\nconst float SHARED = DEEP * 2.0;'),
    formatStep("name=flat", '// @loop 5\n#include "shared" // why', "SHARED, DEEP, 0, 1"),
    formatStep("name=reader", '// @buffer b flat\n#include "shared"', "texelFetch(b, ivec2(0), 0).rg, SHARED, 1"),
  ];
  const page = await openPage(context, buildSite(writeTempFile("copy.md", lesson.join(""))), CLIPBOARD);
  assert.deepEqual(renderCenterPixel(writeTempFile("copied.glsl", await copyAndReadClipboard(page, "flat", ".copy"))), [102, 51, 0]);

  await clickButton(page, "reader", "deep.glsl");
  await editSource(page, "reader", "0.2", "0.4");
  await waitForColor(page, "reader", [204, 102, 204]);
  await downloadAndExtract(page, "reader");
  assert.deepEqual(renderCenterPixel(getTempPath("reader/reader.glsl")), [204, 102, 204]);

  await editSource(page, "reader", "0.4", "oops");
  await page.getByText("deep.glsl, line 3: 'oops'").waitFor();
});

test("a download has the step's images, with no metadata", async (context) => {
  const writeImage = (name, color) => execFileSync("ffmpeg", ["-v", "error", "-y", "-f", "lavfi", "-i", `color=${color}:s=8x8`, "-frames:v", "1", writeTempFile(name, "")]);
  writeImage("photos/été 1/photo.jpg", "0x336699");
  const jpeg = readFileSync(getTempPath("photos/été 1/photo.jpg"));
  const comment = Buffer.from("\xff\xfe\x00\x08SECRET", "latin1");
  writeTempFile("photos/été 1/photo.jpg", Buffer.concat([jpeg.subarray(0, 2), comment, jpeg.subarray(2)]));
  writeImage("photos/lib/photo.jpg", "0x990000");
  for (const face of ["px", "nx", "py", "ny", "pz", "nz"]) writeImage(`photos/sky/${face}.png`, "0x0000cc");
  writeTempFile("photos/lib/inputs.glsl", "// @texture other photo.jpg\n");
  const head = '// @buffer old trail\n// @texture first "été 1/photo.jpg"\n// @cubemap sky "sky/{}.png"\n#include "lib/inputs.glsl"';
  const lesson = writeTempFile("photos/trail.md", formatStep("name=trail", head, "texture(other, p).r, texture(first, p).g, texture(sky, p.xyy).b, 1"));
  const page = await openPage(context, buildSite(lesson), REDUCED_MOTION);
  await downloadAndExtract(page, "trail");
  assert.deepEqual(renderCenterPixel(getTempPath("trail/trail.glsl")), renderCenterPixel(lesson));
  const names = readdirSync(getTempPath("trail"));
  assert.equal(names.length, 9);
  for (const name of names) assert.ok(!readFileSync(getTempPath(`trail/${name}`)).includes("SECRET"), name);
});

test("Diff shows the published picture and copies the published code", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("diff.md", RED + formatStep("name=b diff=a", "", "0.0, 0.0, 1, 1"))), CLIPBOARD);
  await editSource(page, "b", "0.0, 0.0", "0.0, 1.0");
  await waitForColor(page, "b", [0, 255, 255]);
  await clickButton(page, "b", "Diff");
  await waitForColor(page, "b", [0, 0, 255]);
  assert.match(await copyAndReadClipboard(page, "b", ".copy"), /0\.0, 0\.0/);
  await clickButton(page, "b", "Show my edit");
  await waitForColor(page, "b", [0, 255, 255]);
});

test("on a phone, the image stays visible and audio continues while the editor is scrolled", async (context) => {
  const head = "// @audio tune a\nvec2 mainSound(float t) { return vec2(sin(2000.0 * t)); }\n" + "// A line.\n".repeat(40);
  const page = await openPage(context, buildSite(writeTempFile("sticky.md", formatStep("name=a", head, "1.0, 0.0, 0, 1") + "More.\n\n".repeat(30))), {
    ...PHONE,
    viewport: { width: 390, height: 450 },
    prepare: (page) => page.addInitScript(() => {
      const { start } = AudioBufferSourceNode.prototype;
      AudioBufferSourceNode.prototype.start = function (...args) {
        window.chunkCount = (window.chunkCount ?? 0) + 1;
        start.apply(this, args);
      };
    }),
  });
  await clickButton(page, "a", "Sound");
  await clickButton(page, "a", "Edit");
  await page.locator(".actions").evaluate((actions) => actions.scrollIntoView({ block: "end" }));
  const { y, height } = await page.locator(".picture").boundingBox();
  assert.ok(y >= 0 && y + height < 225, `${y} ${height}`);
  await page.evaluate(() => (window.chunkCount = 0));
  await page.waitForFunction(() => window.chunkCount > 12);
});

test("each step of the bundled book renders identically after a copy or a download", async (context) => {
  const site = buildSite("shaders/book");
  const page = await openPage(context, site, { ...CLIPBOARD, ...REDUCED_MOTION });
  const renderFrame = (...args) => runGlyphtoy("render", ...args, "--size", "48x27", "--time", "0.1", "-o", "-");
  for (const url of await page.locator(".sidebar .pages a").evaluateAll((links) => links.map((link) => link.href))) {
    await page.goto(url);
    for (const figure of await page.locator(".step:has([value=edit])").all()) {
      const [id, name] = [await figure.getAttribute("id"), await figure.getAttribute("data-step")];
      const shortName = await figure.locator(".name").textContent();
      const saved = writeTempFile(`${id}/${shortName}.glsl`, await copyAndReadClipboard(page, id, ".copy"));
      assert.doesNotMatch(await figure.locator(".files").textContent(), /#/);
      if (await figure.locator(".download").isVisible()) await downloadAndExtract(page, id);
      assert.ok(renderFrame(saved).equals(renderFrame("shaders/book", "--step", name)), name);
    }
  }
});

test("Source and Copy use the edited text, and its highlighting matches the build's", async (context) => {
  const source = readFileSync("shaders/rain.glsl", "utf8") + '/* a\n b */ #if 1e-3 > .5f // @Loop 2\n"x" 0xE+2u gl_FragCoord é // @no';
  const lesson = RED + formatBlock("name=reference run=false", source);
  const page = await openPage(context, buildSite(writeTempFile("colors.md", lesson)), CLIPBOARD);
  await editSource(page, "a", /[^]*/, () => `${source}\n`);
  const getHighlightedRows = (rows) => page.locator(rows).evaluateAll((rows) => rows.map((row) => row.innerHTML.replaceAll(" decimal", "")));
  const published = await getHighlightedRows("#reference .source .row");
  assert.deepEqual(await getHighlightedRows("#a .editor .row"), [...published, "<code></code>"]);
  await clickButton(page, "a", "Source");
  assert.deepEqual(await getHighlightedRows("#a .source .row"), published);
  assert.equal(await copyAndReadClipboard(page, "a", ".copy"), `${source}\n`);
});

test("a hidden block runs in an edit, but has no file tab and its comments are stripped", async (context) => {
  const org = `#+name: private\n#+begin_src glsl :exports none\n// A secret\nconst float K = 0.2;\n#+end_src
#+name: a\n#+begin_src glsl\n#include "private"\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(K, 0, 0, 1); }\n#+end_src\n`;
  const page = await openPage(context, buildSite(writeTempFile("private.org", org)));
  await editSource(page, "a", "K, 0", "0, K");
  await waitForColor(page, "a", [0, 51, 0]);
  assert.ok(await page.locator(".files").isHidden());
  assert.doesNotMatch(await page.content(), /secret/);
});

test("an edit can add controls and a loop, and a build-only directive produces a warning", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("added.md", formatStep("name=a", "// @slider old 0 1 0.2", "old, 0, 0, 1"))));
  await page.locator("[name=old]").fill("0.4");
  await editSource(page, "a", "old, 0, 0, 1);", 'old, s, t.b + float(k) * iTime, 1); // @loop 3\n// @slider s 0 1 0.2\n// @color t rgb(0, 0, 128)\n// @select k 0 a "b c"');
  await waitForColor(page, "a", [102, 51, 128]);
  await page.locator("[name=s]").fill("1");
  await waitForColor(page, "a", [102, 255, 128]);
  assert.equal(await page.locator(".scrubber").getAttribute("max"), "3");
  await editSource(page, "a", "s 0 1 0.2", "s 1 0 0.2");
  await page.getByText("line 4: MAX (0) must be greater than MIN (1)").waitFor();
  await editSource(page, "a", "s 1 0 0.2", 's 0 1 0.2\n// @sdf text "A"');
  await page.getByText("line 5: @sdf is prepared when the page is built").waitFor();
});

test("dragging changes a number, and a drag or consecutive keystrokes form one undo step", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("drag.md", RED)));
  await clickButton(page, "a", "Edit");
  const { x, y, height } = await page.locator(".editor").getByText("0.0", { exact: true }).boundingBox();
  await page.mouse.move(x + 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + 63, y + height / 2, { steps: 5 });
  await page.mouse.up();
  await waitForColor(page, "a", [255, 51, 0]);
  assert.match(await page.locator("textarea").inputValue(), /vec4\(1\.0, 0\.20, 0, 1\)/);
  await page.keyboard.press("Alt+ArrowUp");
  await waitForColor(page, "a", [255, 54, 0]);
  await page.keyboard.press("Control+z");
  await page.keyboard.press("Control+z");
  await waitForColor(page, "a", [255, 0, 0]);
  await page.keyboard.press("Control+Shift+z");
  await waitForColor(page, "a", [255, 51, 0]);
});

test("a share link's edit is displayed as escaped text, and runs only after confirmation", async (context) => {
  const url = buildSite(writeTempFile("link.md", RED));
  const author = await openPage(context, url, CLIPBOARD);
  await editSource(author, "a", "1.0, 0.0, 0, 1);", "0, 0, 1, 1); // é</code><img src=x onerror=window.ran=1>");
  const link = await copyAndReadClipboard(author, "a", ".share");

  const page = await openPage(context, url);
  await editSource(page, "a", "1.0, 0.0", "0.0, 1.0");
  await page.goto("about:blank");
  await page.goto(link);
  await page.locator(".source").getByText("é</code><img").waitFor();
  await waitForColor(page, "a", [0, 255, 0]);
  await clickButton(page, "a", "Run it");
  await waitForColor(page, "a", [0, 0, 255]);
  assert.equal(await page.evaluate(() => window.ran), undefined);
  await clickButton(page, "a", "Undo");
  await waitForColor(page, "a", [0, 255, 0]);

  await page.goto(link.slice(0, -9));
  await page.getByText("is corrupt").waitFor();
});

test("on a phone, diagnostics stay in the viewport and Split does not wrap inside a word", async (context) => {
  const head = "float aNameOfOrdinaryLength = 1.0;\n" + "// A line.\n".repeat(40);
  const page = await openPage(context, buildSite(writeTempFile("phone.md", RED + formatStep("name=b diff=a", head, "1") + "More.\n\n".repeat(20))), PHONE);
  await clickButton(page, "b", "Split");
  const rectCount = await page.locator("#b .diff").getByText("aNameOfOrdinaryLength").evaluate((row) => {
    const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes("aName"));
    const word = new Range();
    word.setStart(walker.currentNode, walker.currentNode.data.indexOf("aName"));
    word.setEnd(walker.currentNode, word.startOffset + "aNameOfOrdinaryLength".length);
    return word.getClientRects().length;
  });
  assert.equal(rectCount, 1);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);

  await editSource(page, "b", "1.0", "oops");
  await page.locator("#b .picture").evaluate((picture) => picture.scrollIntoView());
  await page.setViewportSize({ width: 390, height: 450 });
  const { y, height } = await page.getByText("line 1: 'oops'").boundingBox();
  assert.ok(y > 0 && y + height <= 450, `${y}`);
  assert.equal(await page.locator("#b .row.faulty").getAttribute("data-new"), "1");
});
