// Builds a complete shader from one edited pass and the data in `LANGUAGE.editing`.

import { LANGUAGE } from "../language.js";
import { expandIncludes } from "./includes.js";
import { prefixNames } from "./names.js";
import { PassRewriter } from "./rewriting.js";
/** @import { Control, PassCode, SourceFile } from "../types.js" */
/** @import { Diagnostic } from "./assemble.js" */
/** @import { SourceLocation, LocatedLine } from "./includes.js" */

/** The `#line` source string number of the reader's code, which distinguishes it from generated code. */
export const READER_SOURCE_STRING = 1;
const CONTROL_TYPES = { slider: "float", select: "int", color: "vec3" };
const RULES = LANGUAGE.editing;

/**
 * @typedef {object} WrappedPass
 * @property {string} code
 * @property {string[]} uses The host names that the code references.
 * @property {SourceLocation[]} locations One for each line of the reader's source string.
 * @property {Diagnostic[]} diagnostics
 * @property {string} entryHelp A hint that gives the entry point's signature.
 */

/**
 * @param {SourceFile[]} files
 * @param {string[]} texts The current text of each file.
 * @param {PassCode} pass
 * @param {Control[]} controls
 * @param {LocatedLine[]} publishedLines
 * @returns {WrappedPass}
 */
export function wrapPass(files, texts, pass, controls, publishedLines) {
  const declarations = new Map(Object.entries({ ...RULES.declarations, ...pass.uniforms }));
  for (const { name, kind } of controls) declarations.set(name, `uniform ${CONTROL_TYPES[kind]} ${name};`);
  const rewriter = new PassRewriter(files, texts, pass, new Set(declarations.keys()));
  const lines = expandIncludes(files, rewriter.texts, pass.file);

  const macros = new Set();
  const starts = new Set();
  /** @type {(SourceLocation & {text: string})[]} */
  const body = [];
  for (const line of lines) {
    const insertions = rewriter.getInsertions(line);
    const commands = insertions.flatMap(({ code }) => code.split("\n"));
    for (const { start } of insertions) starts.add(start ?? "");
    // Browsers let a macro be redefined only after `#undef`.
    const macro = /^\s*#\s*define\s+(\w+)/.exec(line.text)?.[1];
    if (macro && (macros.has(macro) || RULES.head.includes(`#define ${macro} `))) commands.push(`#undef ${macro}`);
    if (macro) macros.add(macro);
    body.push(...commands.map((text) => ({ ...line, text })), line);
  }

  const code = joinCode(lines);
  const { wrapper, isFound } = chooseWrapper(pass, code, joinCode(publishedLines));
  const entryHelp = `write the entry point as ${wrapper.signature}`;
  const words = new Set(code.replace(/\buniform\b[^;]*/g, "").match(/\w+/g));
  const mentionedWords = new Set([...words, ...(pass.generated.match(/\w+/g) ?? [])]);
  const head = [RULES.head, ...Array.from(declarations, ([name, declaration]) => (mentionedWords.has(name) ? declaration : "")), wrapper.head, pass.generated];
  const tail = [wrapper.tail, ...Array.from(macros, (macro) => `#undef ${macro}`)];
  const shader = [
    RULES.header + prefixNames(head.filter(Boolean).join("\n")),
    `#line 1 ${READER_SOURCE_STRING}`,
    prefixNames(body.map(({ text }) => text).join("\n"), rewriter.renames),
    // The empty line ends a line that the reader continued with a backslash.
    `\n${prefixNames(tail.join("\n"), rewriter.renames)}`,
    `void main() {\n${prefixNames([...starts, wrapper.call, RULES.finish].join("\n"))}\n}\n`,
  ];
  const diagnostics = rewriter.warnings.filter(({ location }) => lines.some(({ file }) => file === location?.file));
  if (!isFound) diagnostics.unshift({ message: `this code cannot run here, because it has no entry point: ${entryHelp}`, isError: true });
  return { code: shader.join("\n"), uses: Array.from(declarations.keys()).filter((name) => words.has(name)), locations: body, diagnostics, entryHelp };
}

/** @param {LocatedLine[]} lines */
function joinCode(lines) {
  return lines.map(({ code }) => code).join("\n");
}

/**
 * Selects the entry point wrapper. If the same patterns match as in the published code, it keeps the build's, which accounts for
 * macros.
 * @param {PassCode} pass
 * @param {string} code
 * @param {string} publishedCode
 */
function chooseWrapper(pass, code, publishedCode) {
  const published = RULES.wrappers[pass.wrapper];
  const [matches, publishedMatches] = [code, publishedCode].map((text) => {
    return RULES.wrappers.filter(({ kind, pattern }) => kind === published.kind && RegExp(pattern).test(text));
  });
  const isUnchanged = matches.length === publishedMatches.length && matches.every((wrapper) => publishedMatches.includes(wrapper));
  return { wrapper: isUnchanged ? published : (matches[0] ?? published), isFound: isUnchanged || matches.length > 0 };
}
