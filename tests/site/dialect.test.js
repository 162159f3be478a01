import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { buildSite, diffAgainstRender, openPage, replaceSource, runGlyphtoy, waitForColor, writeTempFile } from "./support.js";

const GREEN = [0, 255, 0];
const formatNamedBlock = (name, code) => `\`\`\`glsl name=${name}\n${code}\n\`\`\`\n\n`;
const createAssertionShader = (head, condition) =>
  `${head}\nvoid mainImage(out vec4 c, in vec2 p) {\n  c = vec4((${condition}) ? vec3(0, 1, 0) : vec3(1, 0, 0), 1);\n}`;

const cases = readFileSync(new URL("../dialect.txt", import.meta.url), "utf8")
  .split("\n== ")
  .slice(1)
  .map((text) => {
    const [title, ...lines] = text.trim().split("\n");
    const condition = lines.at(-1).startsWith("? ") && lines.pop().slice(2);
    return { title, name: title.toLowerCase().replaceAll(/\W+/g, "-"), code: condition ? createAssertionShader(lines.join("\n"), condition) : lines.join("\n") };
  });

test("each case of the dialect draws green in a browser, as published and after an edit", async (context) => {
  const lesson = writeTempFile("dialect.md", cases.map(({ name, code }) => formatNamedBlock(name, code)).join(""));
  const page = await openPage(context, buildSite(lesson), { viewport: { width: 400, height: 800 } });
  for (const { title, name, code } of cases) {
    await context.test(title, async () => {
      await waitForColor(page, name, GREEN);
      // The intermediate blue frame proves that the second green comes from the edit, and that no rewrite breaks unrelated code.
      await replaceSource(page, name, "void mainImage(out vec4 c, in vec2 p) {\n  c = vec4(0, 0, 1, 1);\n}");
      await waitForColor(page, name, [0, 0, 255]);
      await replaceSource(page, name, `// A comment.\n${code} /* And\nanother. */`);
      await waitForColor(page, name, GREEN);
    });
  }
});

/** Code that Mesa accepts as desktop GLSL. */
const DESKTOP_ONLY = [
  "float x = 1;",
  "uint x = 1u; float y = x;",
  "vec2 f(vec2 v) { return v * 2; }",
  "vec2 f(ivec2 v) { return v + 0.5; }",
  "void f(float x) { x += 1; }",
  "bool f(float x) { return x > 0; }",
  "float f(float x) { return pow(x, 2); }",
  "float f(float x) { return x; } float g() { return f(1); }",
  "float f(bool b) { return b ? 1 : 0.5; }",
  "struct S { float v; }; S s = S(1);",
  "float list[2] = float[](1.0, 2);",
  "int f() { return gl_PrimitiveID; }",
  "struct A { int v; }; struct B { A v; }; struct C { B v; }; struct D { C v; }; struct E { D v; };",
  "int f(bool b) { struct S { int v; }; return (b ? S(1) : S(2)).v; }",
];

test("`build` rejects code that WebGL rejects", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("plain.glsl", createAssertionShader("", "true"))));
  const compilesInBrowser = (code) =>
    page.evaluate((code) => {
      const gl = (globalThis.gl ??= document.createElement("canvas").getContext("webgl2"));
      const shader = gl.createShader(gl.FRAGMENT_SHADER);
      gl.shaderSource(shader, `#version 300 es\nprecision highp float;\n${code}\nvoid main() {}`);
      gl.compileShader(shader);
      return gl.getShaderParameter(shader, gl.COMPILE_STATUS);
    }, code);
  assert(await compilesInBrowser("float x = 1.0;"));
  for (const code of DESKTOP_ONLY) {
    assert(!(await compilesInBrowser(code)), code);
    const sketch = writeTempFile("desktop.glsl", createAssertionShader(code, "true"));
    assert.throws(() => runGlyphtoy("build", sketch, "-o", `${sketch}.site`), /error: browsers [^]*desktop\.glsl:1/, code);
  }
});

test("a block with `show=` matches `render`", async (context) => {
  const disc = "void mainImage(out vec4 c, vec2 p) {\n  float d = length(p / iResolution.y - 0.5) - 0.23 + 0.001 * sin(iTime);\n  if (d > 0.8) discard;\n  float root = sqrt(d);\n}";
  const lesson = writeTempFile(
    "shown.md",
    formatNamedBlock("distance show=d", disc) +
      formatNamedBlock("root show=root", disc) +
      formatNamedBlock("field", "void mainImage(out vec4 c, vec2 p) { vec2 uv = p / iResolution.xy; c = vec4(1); }") +
      formatNamedBlock("buffered show=uv", `// @buffer b "field"\n${createAssertionShader("", "true")}`),
  );
  const page = await openPage(context, buildSite(lesson));
  for (const name of ["distance", "root", "buffered"]) {
    assert((await diffAgainstRender(page, lesson, name, name === "buffered" ? 0 : 2)) < 1, name);
  }
});
