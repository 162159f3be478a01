import assert from "node:assert/strict";
import { test } from "node:test";
import { REDUCED_MOTION, buildSite, diffAgainstRender, editSource, formatStep, getTempPath, mockGpuLimits, openPage, runGlyphtoy, waitForColor, writeTempFile } from "./support.js";

const UV = "p / iResolution.xy";
const CENTERED = "((p - iResolution.xy / 2.0) / iResolution.y)";

test("shapes, multi-channel fields and 16-bit images match render, with or without optional extensions", async (context) => {
  writeTempFile("logo.svg", '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle cx="4" cy="4" r="3" fill="teal"/><path d="M1 8 8 2" stroke="gold"/></svg>');
  runGlyphtoy("bake", writeTempFile("field.glsl", '// @sdf t "R" size=64 spread=8 method=msdf\nvoid mainImage(out vec4 c, vec2 p) {}'), "--uniform", "t", "-o", getTempPath("deep.png"));
  const steps = {
    text: ['// @shape s "Wa"', `fract(s(${CENTERED}) * 9.0), s(${CENTERED}, sParts - 1) < 0.0, sNearest(${CENTERED}).along, 1`],
    corner: ['// @shape s "L"', `clamp(0.5 - s(${CENTERED} / 100.0 - sSize / 2.0) * 100.0 * iResolution.y, 0.0, 1.0)`],
    svg: ['// @shape s svg="logo.svg"', `sPart(sNearest(${CENTERED}).part).color.rgb * smoothstep(0.1, 0.0, s(${CENTERED})), 1`],
    msdf: ['// @sdf t "R" size=64 spread=8 method=msdf', `((texture(t, ${UV}) - 0.5) * 20.0 + 0.5).rga, 1`],
    bytes: ['// @sdf t "R" size=64 spread=8 method=msdf bits=8', `texture(t, ${UV}).bga, 1`],
    // The expression is sensitive to all 16 bits.
    deep: ["// @texture t deep.png filter=linear", `fract(texelFetch(t, ivec2(${UV} * tResolution), 0).rga * 65535.0 / 256.0 + 0.001), 1`],
  };
  const lesson = writeTempFile("inputs.md", Object.entries(steps).map(([name, [head, color]]) => formatStep(`name=${name}`, head, color)).join(""));
  const url = buildSite(lesson);
  for (const disabledExtensions of [[], ["OES_texture_float_linear", "EXT_texture_norm16"]]) {
    const page = await openPage(context, url, { ...REDUCED_MOTION, ...mockGpuLimits(disabledExtensions), viewport: { width: 360, height: 800 } });
    for (const name of Object.keys(steps)) {
      const difference = await diffAgainstRender(page, lesson, name, 0);
      context.diagnostic(`${name}: ${difference.toFixed(3)}`);
      assert.ok(difference < 1, `${name} differs by ${difference}`);
    }
  }
});

test("an edit can call a shape's functions", async (context) => {
  const page = await openPage(context, buildSite(writeTempFile("shape.md", formatStep("name=a", '// @shape s "III"', "0"))));
  await editSource(page, "a", "vec4(0)", "vec4(s(vec2(0)) < 0.0, float(sParts) / 255.0, sPart(1).color.b, 1)");
  await waitForColor(page, "a", [255, 3, 255]);
  await editSource(page, "a", "sParts", "oops");
  await page.getByText("line 3: 'oops'").waitFor();
});
