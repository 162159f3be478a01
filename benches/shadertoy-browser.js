// For shadertoy.py: draws each job's tabs in Chromium as Shadertoy would, and prints a line of JSON for it.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";
import { computeMeanDifference } from "../tests/site/difference.js";
import { drawTabs } from "../tests/site/export-host.js";

const MOST_SECONDS = 30;

async function start() {
  const server = await chromium.launchServer({
    executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
    args: ["--use-gl=angle", "--use-angle=gl-egl", "--ignore-gpu-blocklist", "--disable-background-networking"],
    env: { ...process.env, EGL_PLATFORM: "surfaceless" },
  });
  return { server, page: await (await chromium.connect(server.wsEndpoint())).newPage() };
}

async function pngOf(canvas) {
  const bytes = new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** Compares the job's texts with a `picture` file or with the `original` texts, or else only compiles them. */
async function run(page, { picture, original, ...job }) {
  // Leaving the page frees its contexts.
  await page.reload();
  const canvas = await page.evaluateHandle(drawTabs, { ...job, onlyCompiles: !picture && !original });
  let png = picture && readFileSync(picture, "base64");
  if (original) {
    const drawn = await page.evaluateHandle(drawTabs, { ...job, texts: original }).catch(() => undefined);
    png = await drawn?.evaluate(pngOf);
  }
  return png ? { difference: await canvas.evaluate(computeMeanDifference, png) } : {};
}

let browser = await start();
for (const path of process.argv.slice(2)) {
  const attempt = run(browser.page, JSON.parse(readFileSync(path, "utf8"))).catch(({ message }) => ({ error: message.split("\n")[0] }));
  const reply = await Promise.race([attempt, setTimeout(1000 * MOST_SECONDS, { error: `takes over ${MOST_SECONDS} s` }, { ref: false })]);
  console.log(JSON.stringify(reply));
  // A shader can hang or crash the browser's GPU process.
  if (reply.error && !reply.error.includes("ERROR")) {
    await browser.server.kill();
    browser = await start();
  }
}
await browser.server.kill();
