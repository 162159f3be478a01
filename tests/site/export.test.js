import assert from "node:assert/strict";
import { readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { computeMeanDifference } from "./difference.js";
import { drawTabs } from "./export-host.js";
import { CLIPBOARD, REDUCED_MOTION, buildSite, clickButton, copyAndReadClipboard, editSource, formatBlock, formatStep, getTempPath, openPage, runGlyphtoy, writeTempFile } from "./support.js";

const CENTERED = "((p - iResolution.xy / 2.0) / iResolution.y)";
const UV = "(p / iResolution.xy)";

function exportTabs(...args) {
  const directory = getTempPath("exported");
  rmSync(directory, { recursive: true, force: true });
  runGlyphtoy("export", ...args, "-o", `${directory}/`);
  return readdirSync(directory).map((name) => readFileSync(join(directory, name), "utf8"));
}

/** Asserts that the Shadertoy tabs `texts` match the output of `render` with `args`. */
async function assertMatchesRender(context, page, texts, args, { time = 0, width = 160, height = 90 } = {}) {
  const png = runGlyphtoy("render", ...args, "--time", String(time), "--size", `${width}x${height}`, "-o", "-");
  const canvas = await page.evaluateHandle(drawTabs, { texts, width, height, time });
  const difference = await canvas.evaluate(computeMeanDifference, png.toString("base64"));
  const name = args.join(" ").replace(getTempPath(""), "");
  context.diagnostic(`${name} at ${time}: ${difference.toFixed(3)}`);
  assert.ok(difference < 1, `${name} differs by ${difference}`);
}

const openBlankPage = (context) => openPage(context, `file://${writeTempFile("blank.html", "")}`);

test("each bundled sketch matches render, or is rejected because it uses audio", async (context) => {
  const page = await openBlankPage(context);
  for (const name of readdirSync("shaders").filter((fileName) => fileName.endsWith(".glsl"))) {
    const sketch = join("shaders", name);
    const code = readFileSync(sketch, "utf8");
    if (!code.includes("mainImage")) continue;
    if (code.includes("// @audio")) {
      assert.throws(() => exportTabs(sketch), /`@audio \w+` cannot be exported to Shadertoy/);
      continue;
    }
    const period = Number(/@loop (\S+)/.exec(code)?.[1] ?? 0);
    // Samples the second loop iteration, and the time of maximum zoom.
    const times = period ? [1.125 * period, period / 2] : [0.2];
    for (const time of times) await assertMatchesRender(context, page, exportTabs(sketch), [sketch], { time });
  }
});

test("keyframes and the camera match render", async (context) => {
  const page = await openBlankPage(context);
  const head = `// @loop 4
// @slider level 0 1 0
// @select style 0 a b
// @keyframe 10% iCamera=0,0,1 level=0 style=a iAccent=red ease="cubic-bezier(0.3, -0.6, 0.4, 1.7)"
// @keyframe 40% iCamera=-0.3,0.1,20,30 level=1 style=b iAccent=blue ease=linear
// @keyframe 60% iCamera=-0.3,0.1,2 level=0.5 ease=step-end
// @keyframe 70% iCamera=0.2,0,3
uniform float level;
float doubled = 2.0 * level;`;
  const color = `mix(iAccent, vec3(doubled / 2.0, style, iLoopPhase), fract(9.0 * (gl_FragCoord.x + p.y / 2.0) / iResolution.x) * 0.9), iMouse.x + iCamera.z`;
  const lesson = writeTempFile("keyframes.md", formatStep("name=a", head, color));
  const texts = exportTabs(lesson);
  for (const time of [0.1, 0.6, 1.4, 2, 2.6, 7.5]) await assertMatchesRender(context, page, texts, [lesson], { time });
  const fixed = [lesson, "--set", "iCamera=0.1,0,2", "--set", "level=0.25"];
  await assertMatchesRender(context, page, exportTabs(...fixed), fixed, { time: 1 });
});

test("exported shapes and text textures match render", async (context) => {
  writeTempFile("logo.svg", '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle cx="4" cy="4" r="3" fill="teal"/><path d="M1 8 8 2" stroke="gold"/><rect x="3" y="2" width="1" height="1"/></svg>');
  writeTempFile("stroked.svg", '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 12 12"><circle cx="5" cy="4" r="3.5" fill="red"/><path d="M5 5h6v6H5z" fill="blue" stroke="white"/></svg>');
  const steps = {
    overlapping: ['// @shape s "Wao" tracking=-0.3', `0.5 + 3.0 * s(${CENTERED}), s(${CENTERED}, 1) < 0.0, s(p, sParts) > 1e8, 1`],
    corner: ['// @shape s "e"', `clamp(0.5 - s(${CENTERED} / 1000.0 + sNearest(sSize).point) * 1000.0 * iResolution.y, 0.0, 1.0)`],
    along: ['// @shape other "x"\n// @shape s "Bo"', `sNearest(${CENTERED}).along, sNearest(${CENTERED}).part, other(${CENTERED}), 1`],
    parts: ['// @shape s "a b\\nc"\n#define PART sPart(int(3.0 * p.x / iResolution.x))', "PART.center + PART.size, float(PART.word + PART.line) / 3.0, 1"],
    // Inside the shape, the nearest point is often a junction of two parts.
    junctions: ['// @shape s svg="logo.svg"', `sPart(sNearest(0.7 * ${CENTERED}).part).color`],
    stroked: ['// @shape s svg="stroked.svg"', `sPart(sNearest(${UV} - 0.5).part).color`],
    svg: ['// @shape s svg="logo.svg"', `s(${CENTERED}) > 0.0 ? sPart(sNearest(${CENTERED}).part).color : vec4(-5.0 * s(${CENTERED}))`],
    empty: ['// @shape s " "', "s(p) > 1e8, sParts, 0, 1"],
    drawing: ['// @sdf t svg="logo.svg" spread=200', `texture(t, ${UV})`],
    tiles: ["// @tileset t abcdefghijk 12 size=64", `texture(t, ${UV} * vec2(1, 0.4)).a, tCount / 20.0, tGrid.x / 10.0, 1`],
    turned: ['// @sdf t "Rg" 30 size=256 wrap=repeat flip=false', `texture2D(t, 2.0 * ${UV}).r, tAspect / 2.0, textureGrad(t, ${UV}, vec2(0), vec2(0)).g, 1`],
    fetched: ["// @glyph iChannel1 R size=128 spread=4", `texelFetch(iChannel1, ivec2(p), 0).r, float(textureSize(iChannel1, 0).x) / 200.0, iChannelResolution[1].y / 300.0, 1`],
    names: ["// @sdf t A\n#define box 0.5\n#define p q\nfloat CURVES = box, length = 0.25;\nvoid tAt() {}", `texture(t, ${UV}).r, CURVES, length, 1`],
  };
  const lesson = writeTempFile("inputs.md", Object.entries(steps).map(([name, [head, color]]) => formatStep(`name=${name}`, head, color)).join(""));
  const page = await openBlankPage(context);
  for (const name of Object.keys(steps)) await assertMatchesRender(context, page, exportTabs(lesson, "--step", name), [lesson, "--step", name]);
});

test("code that Shadertoy's wrapper would reject is rewritten", async (context) => {
  const sketches = {
    viewer: "#version 100\n#ifdef GL_OES_standard_derivatives\n#extension GL_OES_standard_derivatives : enable\nprecision mediump float;\n#define ON 1.0\n#endif\nuniform vec2 u_resolution; uniform float u_time;\nvarying vec2 vUv;\n// @loop 0.4\nvoid main() { gl_FragColor = vec4(gl_FragCoord.x / u_resolution.x, vUv.y * ON, u_time, 1); }",
    output: "#version 300 es\nout vec4 fragColor;\nuniform vec2 iResolution;\nvoid main() { fragColor = vec4(gl_FragCoord.xy / iResolution, 0, 1); }",
    globals: "float now = iTime, half = 0.5;\nvoid mainImage(inout vec4 c, vec2 p) { const float later = now + 0.1; c = vec4(now, half, later, 1); }",
    shadow: "// @loop 0.4\nfloat twice(float iTime) { return 2.0 * iTime; }\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(twice(iTime), iGlobalTime, 0, 1); }",
    words: "#define A 0.1\n#define A 0.7\nconst float iFrame = 0.2;\nfloat round(float x) { return x / 2.0; }\nvoid mainImage(out vec4 c, vec2 p) { float sample = round(1.0), a__b = A; c = vec4(sample, a__b, iFrame, 1); }",
    operands: "struct S { float x; };\nfloat g;\nvoid bump() { g += 0.3; }\nvoid mainImage(out vec4 c, vec2 p) { bump(), bump(); S s = p.x > 9.0 ? S(g) : S(0.1); c = vec4(s.x); }",
    macro: "#define mainImage(c, p) c = vec4(p / iResolution.xy, 0, 1)",
    feedback: "// @buffer iBefore feedback\nvoid mainImage(out vec4 c, vec2 p) { c = texture(iBefore, p / iBeforeResolution) + 0.02; }",
  };
  const lesson = writeTempFile("dialect.md", Object.entries(sketches).map(([name, code]) => formatBlock(`name=${name}`, code)).join(""));
  const page = await openBlankPage(context);
  for (const name of Object.keys(sketches)) {
    await assertMatchesRender(context, page, exportTabs(lesson, "--step", name), [lesson, "--step", name], { time: 0.5, width: 32, height: 18 });
  }
});

test("a cubemap pass compiles in its own tab", async (context) => {
  writeTempFile("sky.glsl", "// @slider iBlue 0 1 1\nfloat now = iTime;\nvoid mainCubemap(out vec4 c, vec2 p, vec3 o, vec3 d) { c = vec4(now, 0, iBlue, 1); }");
  const texts = exportTabs(writeTempFile("cube.glsl", "// @cubemap iSky sky.glsl\nvoid mainImage(out vec4 c, vec2 p) { c = texture(iSky, p.xyy); }"));
  assert.match(texts[1], /iChannel0: Cube A; filter linear/);
  await (await openBlankPage(context)).evaluateHandle(drawTabs, { texts, width: 1, height: 1, time: 0 });
});

test("an exported Sound tab matches the samples of `record`", async (context) => {
  const page = await openBlankPage(context);
  const samples = [100, 5000, 9000, 14000, 19000, 25000];
  const tune = "vec2 mainSound(float time) { return vec2(iLoud * time + 0.1); }";
  const picture = "void mainImage(out vec4 c, vec2 p) { c = vec4(p / iResolution.xy, iTime, 1); }";
  for (const timing of ["", "\n// @loop 0.3", "duration=0.2\n// @loop 0.3", "duration=0.2 loop=true\n// @loop 0.3"]) {
    const sketch = writeTempFile("tune.glsl", `// @slider iLoud 0 1 0.5\n// @audio tune tune.glsl ${timing}\n${tune}\n${picture}`);
    runGlyphtoy("record", sketch, "--duration", "0.6", "-o", getTempPath("tune.wav"));
    const recorded = readFileSync(getTempPath("tune.wav"));
    const levels = await page.evaluate(drawTabs, { texts: exportTabs(sketch), width: 1, height: 1, samples });
    for (const [index, sample] of samples.entries()) {
      assert.ok(Math.abs(recorded.readInt16LE(44 + 4 * sample) - 32768 * levels[index]) <= 1, `${timing} at ${sample}`);
    }
  }
});

test("Copy for Shadertoy includes the control values and the edit, and omits hidden comments", async (context) => {
  const hidden = formatBlock("name=lib code=hidden", "// SECRET\nconst float HALF = 0.5;");
  const head = '// @sdf t A\n// @shape s B\n// @slider iRed 0 1 0.2\n// @loop 2\n#include "lib"';
  const color = `iRed * HALF, texture(t, ${UV}).r, 0.25, 1`;
  const lesson = writeTempFile("page.md", hidden + formatStep("name=a", head, color));
  const page = await openPage(context, buildSite(lesson), { ...CLIPBOARD, ...REDUCED_MOTION });
  await clickButton(page, "a", "Edit");
  await page.locator("#a .control input[type=range]").fill("0.9");
  const published = await copyAndReadClipboard(page, "a", ".shadertoy");
  await assertMatchesRender(context, page, [published], [lesson, "--step", "a", "--set", "iRed=0.9"]);

  const addition = `iTime * iNew * float(s(${CENTERED}) < 0.0)`;
  await editSource(page, "a", /0\.25, 1([^]*)/, `${addition}, 1$1// @slider iNew 0 1 0.7\n`);
  const edited = await copyAndReadClipboard(page, "a", ".shadertoy");
  const equivalentLesson = writeTempFile("edited.md", hidden + formatStep("name=a", `${head}\n// @slider iNew 0 1 0.7`, color.replace("0.25", addition)));
  await assertMatchesRender(context, page, [edited], [equivalentLesson, "--step", "a", "--set", "iRed=0.9"], { time: 3 });
  assert.doesNotMatch(published + edited, /SECRET/);

  await editSource(page, "a", "texture(t,", "textureProj(t,");
  await clickButton(page, "a", "Copy for Shadertoy");
  await page.getByText("run glyphtoy export").waitFor();
});

test("Copy for Shadertoy rejects code that would not compile on Shadertoy", async (context) => {
  const lesson = formatStep("name=alias", "", "0.5") + formatStep("name=shadow", "// @loop 2", "0.5");
  const page = await openPage(context, buildSite(writeTempFile("broken.md", lesson)), { ...CLIPBOARD, ...REDUCED_MOTION });
  const edits = [["alias", "0.5", "u_time", /u_time/], ["shadow", "void", "float f(float iTime) { return iTime; }\nvoid", /syntax error/]];
  for (const [name, from, to, expectedReason] of edits) {
    await editSource(page, name, from, to);
    await clickButton(page, name, "Copy for Shadertoy");
    assert.match(await page.locator(`#${name} .exported`).getByText("Not copied").textContent(), expectedReason);
    assert.equal(await page.evaluate(() => window.copied), undefined);
  }
});

test("Copy for Shadertoy has a button per tab, and reports unsupported features", async (context) => {
  const lesson = writeTempFile("tabs.md", [
    formatStep("name=fading", "// @buffer iOld fading", "texelFetch(iOld, ivec2(p), 0) + 0.02"),
    formatStep("name=stuck", "// @sdf t A", "textureProj(t, p.xyy)"),
  ].join(""));
  const page = await openPage(context, buildSite(lesson), { ...CLIPBOARD, ...REDUCED_MOTION });
  await editSource(page, "fading", "0.02", "0.01 + 0.01");
  await clickButton(page, "fading", "Copy for Shadertoy");
  const texts = [];
  for (const tab of ["Buffer A", "Image"]) texts.push(await copyAndReadClipboard(page, "fading", `.exported button:text-is("${tab}")`));
  assert.match(texts[0], /0\.01 \+ 0\.01/);
  await assertMatchesRender(context, page, texts, [lesson, "--step", "fading"], { time: 0.5 });

  await clickButton(page, "stuck", "Edit");
  await clickButton(page, "stuck", "Copy for Shadertoy");
  await page.locator("#stuck .exported").getByText("read directly").waitFor();
});
