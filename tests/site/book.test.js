import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { GLYPHTOY, PHONE, buildSite, clickButton, formatStep, openPage, waitForColor, writeTempFile } from "./support.js";

function buildBook() {
  writeTempFile("book/part/two words.md", "# Two\n\n" + formatStep("name=b diff=../README.md#a", "// @sdf t A", "0, 1, texture(t, p).r * 0.0, 1"));
  writeTempFile("book/three.org", `#+TITLE: Three\n${"Filler.\n\n".repeat(60)}* Deep\nThe Crème brûlée is here.\n* Mine :noexport:\nsecret`);
  return buildSite(dirname(writeTempFile("book/README.md", "# One\n\n" + formatStep("name=a", "", "1, 0, 0, 1"))));
}

test("navigation and search work under file://", async (context) => {
  const page = await openPage(context, buildBook());
  await page.getByRole("link", { name: "Next Two" }).click();
  await waitForColor(page, "b", [0, 255, 0]);
  assert.equal(await page.locator(".sidebar [aria-current]").textContent(), "Two");

  await page.keyboard.press("/");
  await page.keyboard.type("secret");
  await page.getByText("Nothing found.").waitFor();
  await page.getByRole("searchbox").fill("BRULEE creme");
  await page.getByRole("link", { name: /Three › Deep/ }).waitFor();
  assert.deepEqual(await page.locator(".results mark").allTextContents(), ["Crème", "brûlée"]);
  await page.keyboard.press("Enter");
  await page.waitForURL(/three\.html#deep$/);
});

test("the sidebar opens from the top bar on a phone with JavaScript disabled", async (context) => {
  const page = await openPage(context, buildBook(), { ...PHONE, javaScriptEnabled: false });
  assert.ok(await page.locator(".sidebar").isHidden());
  await page.getByRole("button", { name: "Pages and search" }).tap();
  await page.locator(".sidebar").getByRole("link", { name: "Three" }).tap();
  await page.waitForURL(/three\.html$/);
});

test("radicals and brackets stretch with the bundled math font", async (context) => {
  const tallFraction = String.raw`\frac{\frac{a}{b}}{\frac{c}{d}}`;
  const page = await openPage(context, buildSite(writeTempFile("root.md", String.raw`$$\left( ${tallFraction} \right) \sqrt{x}$$`)));
  const faces = await page.evaluate(async () => Array.from(await document.fonts.ready, (face) => `${face.family} ${face.status}`));
  assert.match(faces.join(), /Glyphtoy Math"? loaded/);
  const getBoundingBox = (selector) => page.locator(selector).first().boundingBox();
  assert.ok((await getBoundingBox("mo")).height > 0.85 * (await getBoundingBox("mfrac")).height);
  assert.ok((await getBoundingBox("msqrt")).width > 1.8 * (await getBoundingBox("msqrt mi")).width);
});

async function startPreview(context, lesson, relativeUrl = "") {
  const server = spawn(GLYPHTOY, ["serve", lesson, "--port", "0", "--size", "64x36"], { stdio: ["ignore", "pipe", "ignore"] });
  context.after(() => server.kill());
  const page = await openPage(context, String(await once(server.stdout, "data")).trim());
  await page.goto(page.url() + relativeUrl);
  return { server, page };
}

const createSaveHelper = (page, name, path) => (from, to) =>
  Promise.all([page.waitForEvent("load"), writeTempFile(name, readFileSync(path, "utf8").replace(from, to))]);

test("a save preserves the scroll position and the selected tab, and displays its diagnostics in the viewport", async (context) => {
  const steps = [0, 1, 2, 3, 4, 5].map((index) => `Before ${index}.\n\n` + formatStep(`name=s${index}${index ? " diff=s0" : ""}`, "", `${index}.0 / 9.0`));
  writeTempFile("served/README.md", "# One");
  const path = writeTempFile("served/part/two.md", "# Two\n\n## Top\n\n" + steps.join("") + "After.\n\n".repeat(30));
  const { server, page } = await startPreview(context, dirname(dirname(path)), "part/two.html#top");
  const saveReplacement = createSaveHelper(page, "served/part/two.md", path);
  await clickButton(page, "s4", "Source");
  await page.getByText("Before 4.").evaluate((element) => scrollBy(0, element.getBoundingClientRect().top - 100));
  const getAnchorTop = async () => (await page.getByText("Before 4.").boundingBox()).y;

  for (const [from, to] of [["Before 0.", "Before 0.\n\nA new paragraph above."], ["4.0 / 9.0", "4.5 / 9.0"], ["diff=s0", "diff=nothing"]]) {
    const before = await getAnchorTop();
    await saveReplacement(from, to);
    // The step's first frame is rendered after layout and after every resize observer has run.
    await page.locator("#s4 canvas[data-time]").waitFor();
    // Scroll offsets are whole pixels, but block positions are fractional.
    assert.ok(Math.abs((await getAnchorTop()) - before) <= 0.5, to);
    assert.equal(await page.locator("#s4").getAttribute("data-view"), "source");
  }
  const report = await page.getByText(/no block called `nothing`/).boundingBox();
  assert.ok(report.y > 0 && report.y + report.height < 800);
  await page.getByRole("link", { name: "Show" }).click();
  await page.waitForFunction(() => Math.abs(document.querySelector("#s1[data-problem]").getBoundingClientRect().top - 200) < 200);

  server.kill();
  await page.getByText("The preview has stopped.").waitFor();
});

test("the preview reloads when a page is removed and when it is restored", async (context) => {
  writeTempFile("drafts/README.md", "# One");
  const path = writeTempFile("drafts/two.md", "---\ndraft: false\n---\n# Two");
  const { page } = await startPreview(context, dirname(path), "two.html");
  const saveReplacement = createSaveHelper(page, "drafts/two.md", path);
  await saveReplacement("false", "true");
  assert.equal(await page.title(), "There is no such page");
  await saveReplacement("true", "false");
  assert.equal(await page.title(), "Two · One");
});
