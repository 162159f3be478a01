// Compares a lesson's steps with `render` in any browser, and tests the editor and the exercises, with no WebDriver.
//
//   xvfb-run node tests/site/other-browser.js LESSON BROWSER [ARGUMENT...]

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { computeMeanDifference } from "./difference.js";

const [lesson, program, ...programArguments] = process.argv.slice(2);
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".jpg": "image/jpeg" };
const runGlyphtoy = (...args) => execFileSync(process.env.GLYPHTOY ?? "target/release/glyphtoy", args, { maxBuffer: 1 << 28 });

/** Runs in each page: tests its steps, then navigates to `nextPage`. */
async function testPage(nextPage, computeMeanDifference) {
  const reportResult = (line, passed) => fetch(`/report?${new URLSearchParams({ line, passed })}`);
  const waitUntil = async (isDone) => {
    for (let attemptCount = 0; !isDone(); attemptCount++) {
      if (attemptCount === 2400) throw new Error(`timed out after 120 s waiting for ${isDone}`);
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  };
  const setFieldValue = (field, value) => {
    field.value = value;
    field.dispatchEvent(new Event("input"));
  };
  addEventListener("error", ({ message }) => reportResult(message, false));
  for (const figure of document.querySelectorAll(".step")) {
    const findElement = (selector) => figure.querySelector(selector);
    const { step } = figure.dataset;
    const canvas = findElement("canvas");
    const isDrawn = () => canvas.dataset.time === "1.25" && findElement(".pictures").ariaBusy === "false";
    try {
      findElement(".pictures").scrollIntoView();
      findElement(".scrubber").max = 10;
      setFieldValue(findElement(".scrubber"), 1.25);
      await waitUntil(isDrawn);
      const response = await fetch(`/render?${new URLSearchParams({ step, size: `${canvas.width}x${canvas.height}` })}`);
      const png = await response.text();
      const published = await computeMeanDifference(canvas, png);
      await reportResult(`${step}: ${published.toFixed(3)}`, published < 1);
      if (!findElement("[value=edit]")) continue;

      // An edit is translated in the page instead of by the build, and must render identically.
      findElement("[value=edit]").click();
      setFieldValue(findElement("textarea"), `${findElement("textarea").value}\n// @slider added 0 1 0`);
      await waitUntil(() => findElement("[name=added]") || !findElement(".problems").hidden);
      delete canvas.dataset.time;
      setFieldValue(findElement(".scrubber"), 1.25);
      await waitUntil(isDrawn);
      const edited = await computeMeanDifference(canvas, png);
      await reportResult(`${step}, edited: ${edited.toFixed(3)} ${findElement(".problems").textContent}`, edited < 1 && findElement(".problems").hidden);

      if (findElement(".check")) {
        const solution = Array.from(figure.querySelectorAll(".solution .row:not(.removed)"), (row) => row.textContent);
        setFieldValue(findElement("textarea"), solution.join("\n"));
        findElement(".check").click();
        await waitUntil(() => findElement(".verdict").dataset.state !== "checking");
        await reportResult(`${step}, with its solution: ${findElement(".verdict").textContent}`, findElement(".verdict").dataset.state === "solved");
      }
      findElement(".reset").click();
    } catch (error) {
      await reportResult(`${step}: ${error.message} ${findElement(".notice").textContent}`, false);
    }
  }
  location.href = `/${nextPage}`;
}

const directory = mkdtempSync(join(tmpdir(), "glyphtoy-browser-"));
const site = join(directory, "site");
runGlyphtoy("build", lesson, "-o", site);
const files = readdirSync(site, { recursive: true });
const pages = files.filter((name) => name.endsWith(".html")).sort();

function handleRequest({ pathname, searchParams }) {
  const name = decodeURIComponent(pathname.slice(1));
  if (name === "render") {
    const args = ["--step", searchParams.get("step"), "--size", searchParams.get("size"), "--time", "1.25"];
    return runGlyphtoy("render", lesson, ...args, "-o", "-").toString("base64");
  }
  if (name === "report") {
    const passed = searchParams.get("passed") === "true";
    console.log(passed ? "ok  " : "FAIL", searchParams.get("line"));
    if (!passed) process.exitCode = 1;
  }
  if (name === "done") server.emit("done");
  if (!files.includes(name) || !extname(name)) return "";
  const contents = readFileSync(join(site, name));
  if (!pages.includes(name)) return contents;
  const nextPage = JSON.stringify(pages[pages.indexOf(name) + 1] ?? "done");
  return `${contents}<script>addEventListener("load", () => (${testPage})(${nextPage}, ${computeMeanDifference}))</script>`;
}

const server = createServer((request, response) => {
  const url = new URL(request.url, "http://127.0.0.1");
  response.setHeader("Content-Type", TYPES[extname(url.pathname)] ?? "text/plain");
  response.end(handleRequest(url));
});
await once(server.listen(0, "127.0.0.1"), "listening");
// A temporary HOME isolates the browser from the user's profile.
const browser = spawn(program, [...programArguments, `http://127.0.0.1:${server.address().port}/${pages[0]}`], {
  env: { ...process.env, HOME: directory },
  stdio: "ignore",
});
const exit = once(browser, "exit");
const isDone = await Promise.race([once(server, "done").then(() => true), exit.then(() => false)]);
browser.kill();
await exit;
server.closeAllConnections();
server.close();
rmSync(directory, { recursive: true, maxRetries: 5 });
if (!isDone) throw new Error(`${program} exited before the last page was tested`);
