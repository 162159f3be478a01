// Builds shaders, controls and a loop period from the edited source texts.

import { isReservedName } from "../gpu/uniforms.js";
import { parseCompilerLog } from "./compiler-log.js";
import { parseArguments, readDirective } from "./directives.js";
import { expandIncludes } from "./includes.js";
import { getDirectiveName } from "./lexer.js";
import { wrapPass } from "./wrapping.js";
/** @import { CompileError } from "../gpu/program.js" */
/** @import { Version } from "../player/loader.js" */
/** @import { Control, PlayerScene, StepCode } from "../types.js" */
/** @import { SourceLocation, LocatedLine } from "./includes.js" */

/** @typedef {{message: string, location?: SourceLocation, isError: boolean}} Diagnostic */

/**
 * @param {PlayerScene} scene
 * @param {StepCode} code
 * @param {string[]} texts The current text of each file.
 * @returns {{version: Version, diagnostics: Diagnostic[], diagnoseError: (error: CompileError) => Diagnostic[]}}
 *   `diagnoseError` returns all diagnostics of a failed compilation, the most likely cause first.
 */
export function assembleVersion(scene, { files, passes }, texts) {
  const published = passes.map(({ file }) => expandIncludes(files, files.map(({ text }) => text), file));
  const edited = passes.map(({ file }) => expandIncludes(files, texts, file));
  const { controls, period, diagnostics } = readSettings(scene, published.flat(), edited.flat());
  const tracks = retainTracks(scene, published.flat(), edited.flat(), period, diagnostics);

  const wrapped = passes.map((pass, index) => {
    return joinLines(edited[index]) === joinLines(published[index]) ? undefined : wrapPass(files, texts, pass, controls, published[index]);
  });
  const shaders = scene.passes.map((pass, index) => wrapped[index] ?? pass);
  const version = { codes: shaders.map(({ code }) => code), uses: shaders.flatMap(({ uses }) => uses), controls, period, tracks };
  const codeDiagnostics = wrapped.flatMap((pass) => pass?.diagnostics ?? []);
  return {
    version,
    diagnostics: [...diagnostics, ...codeDiagnostics].sort((first, second) => Number(second.isError) - Number(first.isError)),
    diagnoseError: (error) => [...diagnostics, ...parseCompilerLog(error.message, wrapped[error.pass] ?? { locations: [], entryHelp: "" }), ...codeDiagnostics],
  };
}

/**
 * Returns the published tracks, or none if the edit has no `@keyframe` left.
 * @param {PlayerScene} scene
 * @param {LocatedLine[]} published
 * @param {LocatedLine[]} edited
 * @param {number | null} period The edit's loop period.
 * @param {Diagnostic[]} diagnostics Receives an error if a key is outside `period`, and a warning if only some keyframes were deleted.
 */
function retainTracks({ tracks }, published, edited, period, diagnostics) {
  const [before, after] = [published, edited].map((lines) => lines.filter(({ directive }) => getDirectiveName(directive) === "keyframe"));
  const [location] = after;
  if (!location) return [];
  if (after.length < before.length) diagnostics.push({ message: "a deleted @keyframe still applies, unless all are deleted", location, isError: false });
  if (tracks.some(({ keys }) => keys.some(({ time, isPercent }) => (isPercent ? !period : period && time > period)))) {
    diagnostics.push({ message: "the keyframes need a @loop that includes their times", location, isError: true });
  }
  return tracks;
}

/** @param {LocatedLine[]} lines */
function joinLines(lines) {
  return lines.map(({ text }) => text).join("\n");
}

/**
 * Parses the controls and the loop period. An unchanged directive keeps its build result, which accounts for inactive `#if`
 * branches.
 * @param {PlayerScene} scene
 * @param {LocatedLine[]} published
 * @param {LocatedLine[]} edited
 */
function readSettings(scene, published, edited) {
  const publishedDirectives = new Set(published.map(({ directive }) => directive));
  const lines = edited.filter(({ directive }) => directive);
  const unchangedDirectives = lines.map(({ directive }) => directive).filter((directive) => publishedDirectives.has(directive));
  const unchangedNames = unchangedDirectives.map((directive) => parseArguments(directive)[0]);
  const unchangedControls = scene.controls.filter(({ name }) => unchangedNames.includes(name) || isReservedName(name));
  const controls = new Map(unchangedControls.map((control) => [control.name, control]));
  let period = unchangedDirectives.some((directive) => getDirectiveName(directive) === "loop") ? scene.period : null;

  /** @type {Diagnostic[]} */
  const diagnostics = [];
  /** @type {Map<string, string>} The value of each new directive, by setting key. */
  const newValues = new Map();
  const inputNames = scene.passes.flatMap(({ bindings }) => bindings.map(({ name }) => name));
  for (const line of lines.filter(({ directive }) => !publishedDirectives.has(directive))) {
    try {
      const setting = readDirective(line.directive);
      const kind = getDirectiveName(line.directive);
      if (!setting) {
        const message = `@${kind} is prepared when the page is built, so it stays as published: copy the code and run it with glyphtoy`;
        diagnostics.push({ message, location: line, isError: false });
        continue;
      }
      // The period and the accent may be set once per file, and a name may be bound once per step.
      const name = "control" in setting && kind !== "accent" ? setting.control.name : "";
      const [key, value] = [name || `${kind} ${line.file}`, JSON.stringify(setting)];
      const conflictingLine = lines.find(({ directive, file }) => {
        return publishedDirectives.has(directive) && (name ? parseArguments(directive)[0] === name : getDirectiveName(directive) === kind && file === line.file);
      });
      const conflictingValue = newValues.get(key) ?? (conflictingLine && JSON.stringify(readDirective(conflictingLine.directive) ?? null));
      if (inputNames.includes(name) || (conflictingValue ?? value) !== value) {
        throw new SyntaxError(name ? `\`${name}\` is already bound to something else` : `\`@${kind}\` is already set in this file`);
      }
      newValues.set(key, value);
      if ("period" in setting) period = setting.period;
      else controls.set(setting.control.name, setting.control);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      diagnostics.push({ message: error.message, location: line, isError: true });
    }
  }
  // Sorting by directive order keeps a control's position stable while its directive is edited.
  const names = lines.map(({ directive }) => parseArguments(directive)[0]);
  const getSortIndex = (/** @type {Control} */ { name }) => (names.includes(name) ? names.indexOf(name) : names.length);
  return { controls: Array.from(controls.values()).sort((first, second) => getSortIndex(first) - getSortIndex(second)), period, diagnostics };
}
