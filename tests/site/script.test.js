import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Linter } from "eslint";
import globals from "globals";
import { formatStep, getTempPath, runGlyphtoy, writeTempFile } from "./support.js";

test("each linked and minified script parses, and reads no undeclared name", () => {
  const chapter = writeTempFile("book/a.md", formatStep("name=a", "", "1"));
  writeTempFile("book/b.md", "# B");
  runGlyphtoy("build", getTempPath("book"), "-o", getTempPath("book-site"));
  runGlyphtoy("build", chapter, "--embed", "-o", getTempPath("embed-site"));
  const config = { languageOptions: { sourceType: "script", globals: globals.browser }, rules: { "no-undef": "error" } };
  for (const path of ["book-site/glyphtoy.js", "embed-site/glyphtoy.js", "embed-site/embed.js"]) {
    assert.deepEqual(new Linter().verify(readFileSync(getTempPath(path), "utf8"), config), [], path);
  }
});
