import assert from "node:assert/strict";
import { test } from "node:test";
import { buildSite, getTempPath, openPage, writeTempFile } from "./support.js";

const SECTIONS = {
  French: "Voici l’éclairage du cœur.",
  Straight: "`d'abord`",
  German: "Große Fußwege an der Straße enden hier.",
  Arabic: "هَذَا كِتَابٌ جميل عن الإضاءة",
  Greek: "Ο κόσμος",
  Japanese: "日本語のシェーダー",
  Hindi: "किताब",
  Ordered: "A signed distance\nfield.",
  Shuffled: "The distance is signed in this field.",
};

function buildBook() {
  writeTempFile("search/two.md", "# Two\n\n" + Object.entries(SECTIONS).map(([heading, text]) => `## ${heading}\n\n${text}\n\n`).join(""));
  writeTempFile("search/README.md", "# One\n");
  return buildSite(getTempPath("search"));
}

test("search ignores case, diacritics and typographic punctuation, and matches quoted phrases", async (context) => {
  const page = await openPage(context, buildBook());
  const cases = [
    ["l'eclairage coeur", ["l’éclairage", "cœur"]],
    ["d’abord", ["d'abord"]],
    ["STRASSE enden", ["Straße", "enden"]],
    ["fus", ["Fuß"]],
    ["كتاب", ["كِتَابٌ"]],
    ["جَمِيل الاضاءة", ["جميل", "الإضاءة"]],
    ["ΚΟΣ", ["κόσ"]],
    ["ｼｪｰﾀﾞｰ", ["シェーダー"]],
    ["कताब", []],
    ['"signed distance field"', ["signed distance field"]],
    ["“distance is” field", ["distance is", "field"]],
    ['"field signed"', []],
    ['"is sig', ["is sig"]],
  ];
  for (const [query, expectedMarks] of cases) {
    await page.locator(".results").evaluate((list) => list.replaceChildren());
    await page.getByRole("searchbox").fill(query);
    await page.locator(".results li").first().waitFor();
    assert.deepEqual(await page.locator(".results mark").allTextContents(), expectedMarks, query);
  }
});

test("the Enter that confirms IME input does not open a result", async (context) => {
  const page = await openPage(context, buildBook());
  const session = await page.context().newCDPSession(page);
  await page.locator(".results").evaluate((list) => {
    window.clickCount = 0;
    list.addEventListener("click", (event) => {
      window.clickCount++;
      event.preventDefault();
    });
  });
  const getClickCount = () => page.evaluate(() => window.clickCount);
  const pressEnter = (keyCode) => session.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: keyCode });
  await page.getByRole("searchbox").focus();
  await session.send("Input.imeSetComposition", { text: "日本語", selectionStart: 3, selectionEnd: 3 });
  await page.getByRole("link", { name: /Japanese/ }).waitFor();
  await pressEnter(13);
  assert.equal(await getClickCount(), 0);

  // Safari sends the keydown after the composition ends, with the key code 229.
  await session.send("Input.insertText", { text: "日本語" });
  await pressEnter(229);
  assert.equal(await getClickCount(), 0);
  await pressEnter(13);
  assert.equal(await getClickCount(), 1);
});
