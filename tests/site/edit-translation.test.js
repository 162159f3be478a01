import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { REDUCED_MOTION, buildSite, clickButton, editSource, formatBlock, formatStep, openPage, renderCenterPixel, replaceSource, runGlyphtoy, waitForColor, waitForFirstDiagnostic, writeTempFile } from "./support.js";

const SMALL = { ...REDUCED_MOTION, viewport: { width: 400, height: 800 } };
const formatEntryPoint = (red) => `void mainImage(out vec4 c, vec2 p) {\n  c = vec4(${red}, 0, 1, 1);\n}`;

/** By name: code that needs a rewrite, the red channel's expression, and replacements that each change the output. */
const EDITS = {
  global: ["float t = iResolution.z * 0.2;", "t", ["0.2", "0.4"], ["iResolution.z * 0.4", "abs(-0.6 * iResolution.z)"], [/\bt\b/g, "later"], ["0.6", "0.8"]],
  list: ["float a = iResolution.z * 0.2, b = a + 0.2;", "b", [/0\.2/g, "0.4"], ["a + 0.4;", "a; float c = b + 0.2;"], ["vec4(b,", "vec4(b * 0.5,"]],
  added: ["const float K = 0.2;", "K", ["0.2;", "0.2;\nfloat u = K + 0.2 * iResolution.z;"], ["vec4(K", "vec4(u"]],
  branch: ["#define ON 1\n#if ON\nfloat t = 0.2 * iResolution.z;\n#else\nconst float t = 0.6;\n#endif", "t", ["ON 1", "ON 0"]],
  choice: ["struct S { float v; };", "(p.x < 0.0 ? S(0.0) : S(0.2)).v", ["0.2", "0.4"], ["p.x < 0.0", "p.x + p.y > 0.0"]],
  pasting: ["#define SUM(a, b) (a##b + 0.2)\nconst float xy = 0.0;", "SUM(x, y)", ["+ 0.2", "+ 0.4"], ["0.0;", "0.2;"]],
  macro: ["#define DECLARE(n, v) float n = v * iResolution.z;\nDECLARE(a, 0.2)\nDECLARE(b, 0.2)", "a + b", ["b, 0.2", "b, 0.6"]],
  builtin: ["float round(float x) { return 0.2; }", "round(0.0)", ["round(0.0)", "round(0.0) + round(1.0)"], [/.*0\.2; \}/, ""]],
  hidden: ["float f() { float step = 0.2; return step * step(0.0, 1.0); }", "f()", ["step * step", "(step + step) * step"]],
  reserved: ["float sample = 0.2;", "sample", ["vec4(sample", "vec4(sample + sample"], [/sample/g, "half"], ["0.2", "0.4"]],
  slider: ["uniform float level;", "level", ["level;", "level; // @slider level 0 1 0.4"]],
  braces: ["#define OPEN(f) float f() {\nOPEN(level) if (iTime < 0.0) return iTime; return 0.2; }", "level()", ["return 0.2;", "return 0.4;"], ["if (", "float x = 0.6; return x; if ("]],
  twice: ["#define A 0.0\n#define A 0.2\nuniform vec2 iResolution;\nuniform vec2 iResolution;\n#if 0\nuniform float iTime;\n#endif", "A + iTime * 0.0", ["0.2", "0.4"]],
};

test("an edit to code that needs a rewrite matches `render`", async (context) => {
  const sources = Object.entries(EDITS).map(([name, [head, red]]) => [name, `${head}\n${formatEntryPoint(red)}`]);
  const page = await openPage(context, buildSite(writeTempFile("rewrites.md", sources.map(([name, code]) => formatBlock(`name=${name}`, code)).join(""))), SMALL);
  for (const [name] of sources) {
    await context.test(name, async () => {
      for (const [from, to] of EDITS[name].slice(2)) {
        await editSource(page, name, from, to);
        await waitForColor(page, name, renderCenterPixel(writeTempFile("edited.glsl", await page.locator(`#${name} textarea`).inputValue())));
      }
    });
  }
});

test("rewrites apply in an included file whose comments are not published", async (context) => {
  const library = formatBlock("name=library code=hidden", "#pragma once\n/* é\n😀 */ float t = /* 0.9 */ iResolution.z * 0.2;");
  const page = await openPage(context, buildSite(writeTempFile("library.md", library + formatStep("name=a", '#include "library"\n#include "library"', "t, 0.0, 0, 1"))), SMALL);
  await editSource(page, "a", "0.0", "1.0");
  await waitForColor(page, "a", [51, 255, 0]);
});

test("a file that is included inside a function accepts new local variables", async (context) => {
  const lesson = formatBlock("name=body", "c = vec4(0, 0, 1, 1);") + formatBlock("name=a", 'void mainImage(out vec4 c, vec2 p) {\n#include "body"\n}');
  const page = await openPage(context, buildSite(writeTempFile("local.md", lesson)), SMALL);
  await clickButton(page, "a", "body");
  await replaceSource(page, "a", "float green = iResolution.z;\nc = vec4(0, green, 0, 1);");
  await waitForColor(page, "a", [0, 255, 0]);
});

test("a pasted shader runs with any entry point, output and position input", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("pasted.md", formatStep("name=a", "uniform vec2 iResolution;\nfloat t = iTime;", "1"))), SMALL);
  const [, manualExample] = /```glsl gradient\.frag\n([^]*?)```/.exec(readFileSync("docs/from-shadertoy.md", "utf8"));
  const shaders = [
    [manualExample.replace("gl_FragCoord.xy / u_resolution", "step(gl_FragCoord.xy / u_resolution, vec2(0.9, 0.1))"), [255, 0, 0]],
    ["#version 300 es\nprecision highp float;\nin vec2 vUv;\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(0, abs(vUv.x - 0.5) < 0.1, 0, 1); }", [0, 255, 0]],
    ["#if __VERSION__ < 300\nout vec4 unused;\n#endif\nvarying vec2 uv;\nvoid main(void) { gl_FragData[0] = vec4(0, 0, uv.y > 0.4, 1); }", [0, 0, 255]],
    ["#define mainImage(c, p) c = vec4(1, iResolution.z, 0, 1)", [255, 255, 0]],
  ];
  for (const [code, expected] of shaders) {
    await replaceSource(page, "a", code);
    await waitForColor(page, "a", expected);
  }
});

test("the first diagnostic gives the cause of a pasted shader's failure, and none names generated code", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("reasons.md", formatStep("name=a", "", "1"))), SMALL);
  const shaders = [
    ["float f() { return 1.0; }", /no entry point: write .*void mainImage/],
    ["void mainImage(vec2 p) {}", /write the entry point as/],
    ["void mainImage(out vec4 c, vec2 p) {", /ends too early: add the missing `}`/],
    [`// @texture photo "a.png"\n${formatEntryPoint("texture(photo, p).r")}`, /line 1: @texture is prepared .*run it with glyphtoy/],
    [formatEntryPoint("texture(iChannel0, p).r"), /line 2: no texture is bound to `iChannel0`/],
    [`const float t = iTime;\n${formatEntryPoint("t")}`, /line 1: browsers require a constant initializer/],
    [`mat2 inverse(mat2 m) { return m; }\n${formatEntryPoint("1")}`, /line 1: .*`inverse`: rename your function/],
    [`struct S { float v; };\n${formatEntryPoint("(p.x > 0.0 ? S(1.0) : S(0.0)).v")}`, /line 3: .*use `if`/],
    [`#define JOIN(a, b) a##b\n${formatEntryPoint("JOIN(p, p).x")}`, /line 3: browsers do not support `##`/],
    ["uniform float time;\nvoid main() { gl_FragColor = vec4(time); }", /line 1: the uniform `time` is never set.*iTime/],
    ["varying vec3 normal;\nvoid main() { gl_FragColor = normal.xyzz; }", /no vertex shader to set `normal`/],
    ["attribute vec4 position;\nvoid main() { gl_Position = position; }", /paste the fragment shader/],
    [`float x = 1;\n${formatEntryPoint("x")}`, /line 1: .*Write a float as 1\.0/],
    ["void main() {\n  gl_FragColor = vec3(1);\n  float gl_FragColor;\n}", /line 2: /],
  ];
  for (const [code, expected] of shaders) {
    await replaceSource(page, "a", code);
    assert.doesNotMatch(await waitForFirstDiagnostic(page, "a", expected), /glyphtoy(_|User)/);
  }
});

const DIRECTIVES = String.raw`@slider s 0 1 0.5|@slider s -1e1 +.5 0. 0.25 // why|@slider s 0 0x10 1|@slider s 0 1e39 1|@slider s 0 1 ""|@slider s 1 1.00000001 1
@slider float 0 1 0|@slider gl_s 0 1 0|@slider step 0 1 0|@slider old 0 1 0.2|@slider old 0 2 0.2|@color keys red|@slider s 0 1 0${"\r"}@slider s 0 2 0
@loop 2|@loop 3|@loop 0b1|@loop 1e-50|@accent red${"\r"}@accent blue|@select k +1 a "b \"c\" \u{e9}"|@select k 0 a=b|@select k 0 'a b'|@select k 0 "a|@select k 0 "\q"
@color t oklch(70% 0.1 80)|@color t Indigo|@color t currentcolor|@color t inherit|@color t ButtonFace|@color t var(--ink)|@color t "light-dark(red, blue)"|@color t rgb(1,2,3)x`;

test("the page accepts the directives that the command line accepts, and no others", async (context) => {
  const head = "// @slider old 0 1 0.2\n// @loop 2\n// @keyboard keys";
  const page = await openPage(context, buildSite(writeTempFile("directives.md", formatStep("name=a", head, "1"))), SMALL);
  for (const [index, directives] of DIRECTIVES.split(/[|\n]/).entries()) {
    // The unbound channel produces a warning at a unique line for each case, which signals that the case was processed.
    const code = `${head}\n// ${directives.replace("\r", "\n// ")}\n${"\n".repeat(2 * index)}${formatEntryPoint("texture(iChannel0, p).r")}`;
    const warningLine = code.split("\n").length - 1;
    await replaceSource(page, "a", code);
    await page.locator(".problems").getByText(`line ${warningLine}: no texture is bound`).waitFor();
    const runCheck = () => runGlyphtoy("check", writeTempFile("directives.glsl", code));
    if (await page.locator(".problems .faulty").count()) assert.throws(runCheck, /error: /, directives);
    else assert.doesNotThrow(runCheck, directives);
  }
});
