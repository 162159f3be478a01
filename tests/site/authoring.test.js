import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { dirname } from "node:path";
import { test } from "node:test";
import { GLYPHTOY, buildSite, formatStep, getTempPath, openPage, writeTempFile } from "./support.js";

async function openPreview(context, lesson) {
  const server = spawn(GLYPHTOY, ["serve", lesson, "--port", "0", "--size", "64x36"], { stdio: ["ignore", "pipe", "ignore"] });
  context.after(() => server.kill());
  return openPage(context, String(await once(server.stdout, "data")).trim());
}

/** Lists the id, or else the tag name and text, of each element that the preview outlines. */
const listMarkedElements = (page) =>
  page.locator("[data-problem]:visible").evaluateAll((elements) => elements.map(({ id, localName, textContent }) => id || `${localName} ${textContent.replace(/\s/g, "")}`));

const runFfmpeg = (options, name) => execFileSync("ffmpeg", ["-loglevel", "error", ...options.split(" "), getTempPath(name)]);

const FILLER = "Filler.\n\n".repeat(40);

test("the preview marks the element that an Org keyword belongs to", async (context) => {
  const shader = "#+begin_src glsl\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(1); }\n#+end_src\n";
  const text = `First.\n\n#+name: ring\n#+header: :code open\n${shader}\nSecond.\n\n#+INCLUDE: "other.org"\n\nThird.\n\n#+caption: [[missing][Dead]]\n: text\n`;
  const page = await openPreview(context, writeTempFile("keywords.org", text));
  await page.getByText("is not expanded").waitFor();
  assert.deepEqual(await listMarkedElements(page), ["ring", "p Dead"]);
});

test("the preview marks and scrolls to one item of a long list and one row of a table", async (context) => {
  const items = Array.from({ length: 120 }, (_, index) => (index === 100 ? "- <blink>Item\n" : `- Item ${index}\n`));
  const page = await openPreview(context, writeTempFile("list.md", `${items.join("")}\n| a |\n| - |\n| [b](#missing) |\n| c |\n`));
  assert.deepEqual(await listMarkedElements(page), ["li <blink>Item", "tr b"]);
  await page.getByRole("link", { name: "Show" }).first().click();
  await page.waitForFunction(() => Math.abs(document.querySelector("li[data-problem]").getBoundingClientRect().top - innerHeight / 2) < 50);
});

test("the preview marks the step that uses a file with an error", async (context) => {
  writeTempFile("included/library.glsl", "float value() { return undefined_a; }\n");
  writeTempFile("included/body.glsl", "void mainImage(out vec4 c, vec2 p) { c = undefined_b; }\n");
  const steps = [formatStep("name=valid", "", "1"), formatStep("name=includer", '#include "library.glsl"', "value()"), "```glsl name=filed file=body.glsl\n```\n\n"];
  const exercise = formatStep("name=task solution=answer", "", "0") + "Last.\n\n" + formatStep("name=answer", "", "undefined_c");
  const page = await openPreview(context, writeTempFile("included/a.md", steps.join("Text.\n\n") + exercise));
  assert.deepEqual(await listMarkedElements(page), ["includer", "filed", "task"]);
});

test("equations are numbered per page, references link to them, and `\\boxed` draws a border", async (context) => {
  const equations = String.raw`$$\begin{equation} a \end{equation}$$ $$\begin{equation} \boxed{b} \label{eq:b} \end{equation}$$ $$c \tag{C}$$`;
  const page = await openPage(context, buildSite(writeTempFile("equations.md", String.raw`See \eqref{eq:b}.` + `\n\n${FILLER}${equations}`)));
  assert.deepEqual(await page.locator("mtext").allTextContents(), ["(2)", "(1)", "(2)", "(C)"]);
  await page.getByRole("link", { name: "(2)" }).click();
  assert.equal(await page.locator(":target").textContent(), "(2)");
  assert.ok(await page.evaluate(() => scrollY > 0));
  assert.equal(await page.locator("menclose").evaluate((box) => getComputedStyle(box).borderLeftStyle), "solid");
});

test("a sidebar entry links to the heading that SUMMARY.md names", async (context) => {
  writeTempFile("anchors/start.md", `# Start\n\n${FILLER}## Soft shadows\n\n${FILLER}`);
  writeTempFile("anchors/other.md", "# Other\n\n## Détails");
  const summary = writeTempFile("anchors/SUMMARY.md", "- [Start](start.md)\n  - [Shadows](start.md#soft-shadows)\n- [Other](other.md#d%C3%A9tails)");
  const page = await openPage(context, buildSite(dirname(summary)));
  for (const [name, heading] of [["Other", "Détails"], ["Shadows", "Soft shadows"]]) {
    await page.locator(".sidebar").getByRole("link", { name }).click();
    await page.locator("h2:target", { hasText: heading }).waitFor({ timeout: 10_000 });
  }
});

test("local video and audio are linked, and play and seek from a directory and in the preview", async (context) => {
  const players = '![A clip](clip.mp4)\n\n![](tone.mp3)\n\n<video controls loop width="90">\n<source src="clip.webm">\nFallback.\n</video>\n\n<audio src="tone.ogg"></audio>';
  const lesson = writeTempFile("players/a.md", `${players}\n\n[Download](tone.m4a)`);
  for (const name of ["clip.mp4", "clip.webm"]) runFfmpeg("-f lavfi -i testsrc=size=48x32:rate=5:duration=2 -pix_fmt yuv420p -metadata title=Private", `players/${name}`);
  for (const name of ["tone.mp3", "tone.ogg", "tone.m4a"]) runFfmpeg("-f lavfi -i sine=duration=2 -metadata title=Private", `players/${name}`);
  for (const page of [await openPage(context, buildSite(lesson)), await openPreview(context, lesson)]) {
    const states = await page.evaluate(() => {
      const seekPlayer = async (player) => {
        const waitForEvent = (type) => new Promise((resolve, reject) => Object.assign(player, { [`on${type}`]: resolve, onerror: reject }));
        player.load();
        await waitForEvent("loadedmetadata");
        player.currentTime = 1.5;
        await waitForEvent("seeked");
        return `${player.localName} ${player.currentTime} ${player.controls} ${player.loop}`;
      };
      return Promise.all([...document.querySelectorAll("video, audio"), new Audio(document.querySelector("main p > a").href)].map(seekPlayer));
    });
    assert.deepEqual(states, ["video 1.5 true false", "audio 1.5 true false", "video 1.5 true true", "audio 1.5 true false", "audio 1.5 false false"]);
    assert.equal(await page.getByText("Fallback.").count(), 0);
  }
});

test("only the image for the current theme is displayed", async (context) => {
  const [LIGHT_WIDTH, DARK_WIDTH] = [10, 20];
  for (const [name, width] of [["light", LIGHT_WIDTH], ["dark", DARK_WIDTH]]) writeTempFile(`themes/${name}.svg`, `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="5"/>`);
  const variants = [
    "![](light.svg#gh-light-mode-only)\n![](dark.svg#gh-dark-mode-only)",
    "[![](light.svg)](https://example.org/#gh-light-mode-only) [![](dark.svg)](https://example.org/#gh-dark-mode-only)",
    '<picture>\n<source media="(prefers-color-scheme: dark)" srcset="dark.svg 1x">\n<img src="light.svg">\n</picture>',
    'Inline <picture><source media="(prefers-color-scheme:light)" srcset="light.svg"><img src="dark.svg"></picture>',
  ];
  const page = await openPage(context, buildSite(writeTempFile("themes/a.md", variants.join("\n\n"))), { colorScheme: "light" });
  const assertWidths = async (width) =>
    assert.deepEqual(await page.locator("img:visible").evaluateAll((images) => images.map((image) => image.naturalWidth)), variants.map(() => width));
  await assertWidths(LIGHT_WIDTH);
  await page.emulateMedia({ colorScheme: "dark" });
  await assertWidths(DARK_WIDTH);
  for (const width of [LIGHT_WIDTH, DARK_WIDTH]) {
    await page.locator(".theme").click();
    await assertWidths(width);
  }
  await page.emulateMedia({ media: "print" });
  await assertWidths(LIGHT_WIDTH);
});
