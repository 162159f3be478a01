// Implements "Copy for Shadertoy": applies the current control values and edit to the build's export.

import { createElement, findElement, showNotice } from "../dom.js";
import { getDevice } from "../gpu/device.js";
import { CompileError, Program } from "../gpu/program.js";
import { loadCompressedBytes } from "../gpu/texels.js";
import { expandIncludes } from "./includes.js";
import { initCopyButton } from "./views.js";
/** @import { Version } from "../player/loader.js" */
/** @import { Line } from "./lexer.js" */
/** @import { Control, SourceFile } from "../types.js" */

/** @typedef {{name: string, text: string, wrapper: string}} Tab `wrapper` is the code that Shadertoy prepends. */
/** @typedef {{name: string, source: number, prelude: string, appendix: string, texts: string[]}} TabFrame */
/** @typedef {{tabs: Tab[], frames: TabFrame[] | null, refusal: string | null}} PageExport */
/**
 * @typedef {{files: SourceFile[], texts?: string[], version: Version, values: Map<string, number[]>, isPeriodChanged: boolean}} CurrentStep
 *   `texts` is present only for an edit.
 */

/**
 * @param {HTMLElement} figure
 * @param {() => CurrentStep} getCurrentStep
 */
export function initShadertoyExport(figure, getCurrentStep) {
  const [exportButton, notice] = [findElement(figure, ".shadertoy"), findElement(figure, ".exported")];
  /** @type {Promise<Uint8Array | undefined> | undefined} */
  let loading;
  const loadExport = () => (loading ??= loadCompressedBytes(exportButton.dataset.path ?? "").catch(() => (loading = undefined)));
  // Prefetches the export, because some browsers allow clipboard writes only shortly after a click.
  exportButton.onpointerenter = exportButton.onfocus = loadExport;
  initCopyButton(exportButton, async () => {
    showNotice(notice, "");
    const bytes = await loadExport();
    if (!bytes) return void showNotice(notice, "The export failed to load. Try again.");
    /** @type {PageExport} */
    const exported = JSON.parse(new TextDecoder().decode(bytes));
    if (exported.refusal) return void showNotice(notice, `${exported.refusal.replaceAll("`", "")}.`);
    const getCurrentTabs = () => {
      const step = getCurrentStep();
      return step.texts ? buildEditedTabs(exported, step, step.texts) : exported.tabs.map((tab) => applyControlValues(tab, step));
    };
    const tabs = getCurrentTabs();
    if (!tabs) return void showNotice(notice, "To export this edit, save it and run glyphtoy export.");
    const failure = findCompileFailure(tabs);
    if (failure) return void showNotice(notice, `Not copied, because it would not compile on Shadertoy: ${failure}. If it runs here, save it and run glyphtoy export.`);
    if (tabs.length === 1) return tabs[0].text;
    const buttons = tabs.map(({ name }) => createElement("button", { type: "button" }, name));
    for (const [index, copy] of buttons.entries()) initCopyButton(copy, () => getCurrentTabs()?.[index].text);
    showNotice(notice, "Copy each into the tab of its name. Its first lines say how to set its channels.", ...buttons);
  });
}

/**
 * Compiles each tab as Shadertoy would, and returns the first error. Returns undefined if WebGL2 is unavailable.
 * @param {Tab[]} tabs
 */
function findCompileFailure(tabs) {
  const device = getDevice();
  if (!device) return undefined;
  const common = tabs.find(({ name }) => name === "Common");
  try {
    for (const tab of tabs) if (tab !== common) new Program(device, `${tab.wrapper}${common?.text ?? ""}\n${tab.text}`).link().dispose();
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    if (!device.isLost) return error.message.split("\n").find((line) => !line.startsWith("WARNING"))?.replace(/^ERROR: (\d+:\d+: )?/, "");
  }
  return undefined;
}

/**
 * @param {Control} control
 * @param {number[]} value
 */
function formatConstant({ name, kind }, value) {
  const [x, y, z] = value.map((number) => Number(number.toPrecision(7)));
  if (kind === "color") return `const vec3 ${name} = vec3(${x}, ${y}, ${z});`;
  return kind === "select" ? `const int ${name} = ${x};` : `const float ${name} = ${formatFloat(x)};`;
}

/** @param {number} number */
function formatFloat(number) {
  return /[.e]/.test(String(number)) ? String(number) : `${number}.0`;
}

/**
 * @param {Tab} tab
 * @param {CurrentStep} step
 */
function applyControlValues({ name, text, wrapper }, { version, values }) {
  for (const control of version.controls) {
    const value = values.get(control.name) ?? control.default;
    if (value === control.default) continue;
    const declaration = formatConstant(control, value);
    text = text.replace(RegExp(`^const \\w+ ${control.name} =[^;]*;`, "m"), declaration);
    // A keyframed control is a variable that `export/keyframes.rs` assigns at each pixel.
    text = text.replace(RegExp(`^(  glyphtoy_${control.name.replace(/^_+/, "")} )=[^;]*;`, "m"), `$1${declaration.slice(declaration.indexOf("="))}`);
  }
  return { name, text, wrapper };
}

/**
 * Returns the tabs of an edit, or undefined if it needs rewrites that only `glyphtoy export` implements.
 * @param {PageExport} exported
 * @param {CurrentStep} step
 * @param {string[]} texts
 */
function buildEditedTabs({ tabs, frames }, step, texts) {
  if (!frames) return undefined;
  /** @type {Tab[]} */
  const edited = [];
  // Includes are inlined in each tab, so there is no Common tab.
  for (const { name, text, wrapper } of tabs.filter((tab) => tab.name !== "Common")) {
    const [header, ...rest] = text.replace("too: Common, ", "too: ").split("\n\n");
    const frame = frames.find((candidate) => candidate.name === name);
    const body = frame ? buildPassCode(frame, step, texts) : rest.join("\n\n");
    if (!body) return undefined;
    edited.push({ name, text: `${header}\n\n${body}`, wrapper });
  }
  return edited;
}

/**
 * Returns the code of one edited pass, preceded by its constants and followed by its curve data.
 * @param {TabFrame} frame
 * @param {CurrentStep} step
 * @param {string[]} texts
 */
function buildPassCode(frame, { files, version, values, isPeriodChanged }, texts) {
  const lines = expandIncludes(files, texts, frame.source);
  const code = replaceTextureCalls(lines.flatMap(stripHostDeclarations).join("\n"), frame);
  const words = new Set(replaceTextureCalls(lines.map((line) => line.code).join("\n"), frame).match(/\w+/g));
  if (words.has("main") || frame.texts.some((sampler) => words.has(sampler))) return undefined;

  // The prelude defines `iLoopPhase` and `iLoopDuration` from the published period.
  if (isPeriodChanged && (words.has("iLoopPhase") || words.has("iLoopDuration"))) return undefined;

  const controls = version.controls.filter(({ name }) => words.has(name));
  const settings = controls.map((control) => formatConstant(control, values.get(control.name) ?? control.default));
  if (version.period) settings.push(`#define iTime mod(iTime, ${formatFloat(version.period)})`);
  const prelude = frame.prelude.replace(/^#define iTime .*/m, "");
  // User macros must not expand in the curve code.
  const macros = frame.appendix ? Array.from(code.matchAll(/#\s*define\s+(\w+)/g), ([, name]) => name) : [];
  const parts = [settings.join("\n"), prelude, code, macros.map((name) => `#undef ${name}`).join("\n"), frame.appendix];
  return `${parts.map((part) => part.trim()).filter(Boolean).join("\n\n")}\n`;
}

/**
 * Removes a line's directive and any declaration that Shadertoy provides. Returns no line if that leaves it empty.
 * @param {Line} line
 */
function stripHostDeclarations({ text, code, directive }) {
  const declaration = /^\s*(uniform\b[^;]*;|#\s*(version|extension)\b.*)/.exec(code)?.[1].trimEnd() ?? "";
  const stripped = text.replace(directive, "").replace(declaration, "");
  return stripped === text || stripped.trim() ? [stripped] : [];
}

/**
 * Replaces each texture lookup of a text sampler with a call to its curve function.
 * @param {string} code
 * @param {TabFrame} frame
 */
function replaceTextureCalls(code, { texts }) {
  if (!texts.length) return code;
  return code.replace(RegExp(`\\btexture(?:Lod)?\\s*\\(\\s*(${texts.join("|")})\\s*,\\s*`, "g"), "$1At(");
}
