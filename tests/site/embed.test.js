import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { formatStep, getTempPath, openPage, runGlyphtoy, waitForColor, writeTempFile } from "./support.js";

test("multiple embeds resize to their content and follow the host's theme", async (context) => {
  const lesson = writeTempFile("embedded.md", "Prose.\n\n" + formatStep("name=red", "", "1, 0, 0, 1") + formatStep("name=green code=folded", "", "0, 1, 0, 1"));
  const [red, green] = ["red", "green"].map((name) => runGlyphtoy("build", lesson, "--step", name, "--embed", "-o", getTempPath(name)));
  const style = "body { width: 500px; color: #222; background: #cde } .night { color: oklch(0.9 0 0); background: #123 }";
  const host = writeTempFile("host.html", `<!doctype html><style>${style}</style><body>${red}${green}${red}`);
  const page = await openPage(context, pathToFileURL(host).href, { colorScheme: "dark", viewport: { width: 600, height: 2000 } });
  const frames = await Promise.all((await page.locator("iframe").elementHandles()).map((handle) => handle.contentFrame()));
  const waitForAutoHeight = (frame) => frame.waitForFunction(() => Math.abs(innerHeight - document.body.getBoundingClientRect().height) < 1);
  const waitForTheme = (frame, theme) => frame.locator(`html[data-theme=${theme}]`).waitFor();

  await waitForColor(frames[0], "red", [255, 0, 0]);
  await waitForColor(frames[1], "green", [0, 255, 0]);
  await waitForColor(frames[2], "red", [255, 0, 0]);
  for (const frame of frames) await Promise.all([waitForAutoHeight(frame), waitForTheme(frame, "light")]);
  assert.doesNotMatch(await frames[0].content(), /Prose/);

  const foldedHeight = await frames[1].evaluate(() => innerHeight);
  await frames[1].locator("summary").click();
  await frames[1].waitForFunction((foldedHeight) => innerHeight > foldedHeight, foldedHeight);
  await waitForAutoHeight(frames[1]);

  await page.evaluate(() => (document.body.className = "night"));
  for (const frame of frames) await waitForTheme(frame, "dark");
  assert.equal(await frames[0].evaluate(() => getComputedStyle(document.body).backgroundColor), "rgba(0, 0, 0, 0)");
  assert.equal(await page.locator("iframe").first().evaluate((iframe) => getComputedStyle(iframe).colorScheme), "dark");
});

/** Opens a host page with `html`, and returns it with its frames. */
async function openHost(context, html) {
  const page = await openPage(context, pathToFileURL(writeTempFile("host.html", `<!doctype html>${html}`)).href, { viewport: { width: 600, height: 2000 } });
  const frames = await Promise.all((await page.locator("iframe").elementHandles()).map((handle) => handle.contentFrame()));
  return { page, frames };
}

test("an embed follows a theme that a wrapper or a style rule sets, even while it is hidden", async (context) => {
  const snippet = runGlyphtoy("build", writeTempFile("themed.md", formatStep("name=a", "", "1")), "--step", "a", "--embed", "-o", getTempPath("themed"));
  const style = "* { transition: none !important } .night, :checked ~ section { color: #eee }";
  const { page, frames } = await openHost(context, `<style>${style}</style><input type=checkbox><section><div>${snippet}</div></section>`);
  const waitForTheme = (theme) => frames[0].locator(`html[data-theme=${theme}]`).waitFor({ state: "attached" });
  const updateWrapper = (properties) => page.locator("section").evaluate((wrapper, properties) => void Object.assign(wrapper, properties), properties);
  await waitForColor(frames[0], "a", [255, 255, 255]);
  await waitForTheme("light");
  await updateWrapper({ className: "night" });
  await waitForTheme("dark");
  await updateWrapper({ className: "", hidden: true });
  await page.locator("iframe").waitFor({ state: "hidden" });
  await updateWrapper({ hidden: false });
  await waitForTheme("light");
  await page.getByRole("checkbox").check();
  await waitForTheme("dark");
});

test("enabling one embed's sound mutes the other embed", async (context) => {
  const lesson = writeTempFile("sounding.md", formatStep("name=a code=hidden", "// @audio s a\nvec2 mainSound(float t) { return vec2(0.1); }", "1"));
  const snippet = runGlyphtoy("build", lesson, "--step", "a", "--embed", "-o", getTempPath("sounding"));
  const { frames } = await openHost(context, `${snippet}${snippet}`);
  for (const [active, other] of [frames, frames.toReversed(), frames]) {
    await active.getByRole("button", { name: "Sound" }).click();
    await other.getByRole("button", { name: "Sound", pressed: false }).waitFor();
    await active.getByRole("button", { name: "Sound", pressed: true }).waitFor();
  }
});
