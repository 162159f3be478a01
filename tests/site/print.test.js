// Prints pages to PDF, and reads the PDFs with Poppler.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { buildSite, clickButton, formatStep, getTempPath, openPage, waitForColor, writeTempFile } from "./support.js";

const extractText = (pdf) => execFileSync("pdftotext", ["-raw", "-", "-"], { input: pdf, encoding: "utf8" }).normalize("NFKC");

/** Returns each page of `pdf` as rows of `[red, green, blue]` pixels. */
function rasterizePages(pdf, dotsPerInch) {
  const images = execFileSync("pdftoppm", ["-r", String(dotsPerInch), "-"], { input: pdf, maxBuffer: 1 << 28 });
  const pages = [];
  for (let offset = 0; offset < images.length; ) {
    const [header, width, height] = /^P6\s(\d+) (\d+)\s255\s/.exec(images.toString("latin1", offset, offset + 32));
    offset += header.length;
    const readRow = () => Array.from({ length: width }, () => [images[offset++], images[offset++], images[offset++]]);
    pages.push(Array.from({ length: height }, readRow));
  }
  return pages;
}

const MARGIN = { top: "1cm", right: "1cm", bottom: "1cm", left: "1cm" };

test("long code, wide code, wide tables and wide formulas print without clipping", async (context) => {
  const comments = Array.from({ length: 90 }, (_, index) => `// line${index}`).join("\n");
  const terms = Array.from({ length: 30 }, (_, index) => `${1000 + index}`).join(" + ");
  const lesson = [
    formatStep("name=source", `${comments}\n// sourceEnd`, "1"),
    formatStep("name=edited", `${comments}\n// editorEnd`, "1"),
    formatStep("name=split diff=source", `// ${"wide ".repeat(40)}splitEnd`, "1"),
    `\`\`\`text\n${"wide ".repeat(60)}listingEnd\n\`\`\`\n\n`,
    `| a | b |\n| - | - |\n| ${"w".repeat(200)} | END |\n\n`,
    `$$${terms} = 7771$$\n\n> - $$${terms} = 7772$$\n\nInline $${terms} = 7773$ too.\n`,
  ];
  const page = await openPage(context, buildSite(writeTempFile("print-wide.md", lesson.join(""))));
  await clickButton(page, "edited", "Edit");
  await clickButton(page, "split", "Split");
  for (const format of ["A4", "A5"]) {
    const text = extractText(await page.pdf({ format, margin: MARGIN })).replace(/\s/g, "");
    for (const expected of ["sourceEnd", "editorEnd", "splitEnd", "listingEnd", "END", "7771", "7772", "7773"]) {
      assert.ok(text.includes(expected), `${expected} is missing on ${format}`);
    }
  }
});

test("no picture is split across pages", async (context) => {
  const steps = Array.from({ length: 8 }, (_, index) => "Text.\n\n".repeat(index) + formatStep(`name=s${index} code=hidden`, "", "1, 0, 0, 1"));
  const page = await openPage(context, buildSite(writeTempFile("print-pictures.md", steps.join(""))));
  await waitForColor(page, "s0", [255, 0, 0]);
  const heights = rasterizePages(await page.pdf({ format: "A4", margin: MARGIN }), 30).flatMap((rows) => {
    const column = rows.map((row) => row[row.length >> 1]).map(([red, green]) => (red > 200 && green < 60 ? "x" : " "));
    return column.join("").split(" ").filter(Boolean).map((run) => run.length);
  });
  assert.equal(heights.length, steps.length);
  assert.ok(Math.max(...heights) - Math.min(...heights) <= 2, String(heights));
});

test("a book prints no buttons, and prints dark text after the dark theme", async (context) => {
  writeTempFile("print-book/two.md", "# Second\n");
  writeTempFile("print-book/README.md", "# Heading\n\n" + formatStep("name=a solution=b", "// @slider gain 0 1 1", "gain + iTime") + formatStep("name=b", "", "1"));
  const page = await openPage(context, buildSite(getTempPath("print-book")));
  await page.locator(".theme").click();
  await page.locator("html[data-theme=dark]").waitFor();
  const pdf = await page.pdf({ format: "A4", margin: MARGIN });
  assert.match(extractText(pdf), /mainImage/);
  assert.doesNotMatch(extractText(pdf), /Check|Difference|Copy|Undo|Reset|Share|Source|Edit|solution|Second/);
  const [rows] = rasterizePages(pdf, 50);
  const headingLevels = rows.slice(20, 55).flat().map(([red]) => red);
  assert.ok(Math.min(...headingLevels) < 50, "the heading is dark");
  assert.ok(headingLevels.filter((level) => level > 245).length > headingLevels.length / 2, "the background is white");
});
