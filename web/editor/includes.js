import { LANGUAGE } from "../language.js";
import { tokenizeLines } from "./lexer.js";
/** @import { SourceFile } from "../types.js" */
/** @import { Line } from "./lexer.js" */

/** @typedef {{file: number, line: number}} SourceLocation `line` is 1-based. */
/** @typedef {Line & SourceLocation} LocatedLine */

/**
 * Returns the index of the file that `path` refers to in the file `from`, or -1.
 * @param {SourceFile[]} files
 * @param {number} from
 * @param {string} path
 */
export function resolvePath(files, from, path) {
  const { references } = files[from];
  return Object.hasOwn(references, path) ? references[path] : files.findIndex(({ name }) => name === path);
}

/**
 * Returns the lines of the file `root`, with each `#include` expanded recursively.
 * @param {SourceFile[]} files
 * @param {string[]} texts The current text of each file.
 * @param {number} root
 * @returns {LocatedLine[]}
 */
export function expandIncludes(files, texts, root) {
  /** @type {LocatedLine[]} */
  const expanded = [];
  let length = 0;
  /**
   * @param {string} text
   * @param {SourceLocation} location
   */
  const addGeneratedLine = (text, location) => text.trim() && expanded.push({ text, code: text, runs: [], directive: "", ...location });

  /** @param {number[]} includeStack The indices of the files being expanded, outermost first. */
  const addFile = (includeStack) => {
    const file = includeStack[includeStack.length - 1];
    const lines = tokenizeLines(includeStack.length === 1 ? texts[file] : texts[file].replace(/\n$/, ""));
    length += texts[file].length;
    const pragmaOnceLine = includeStack.length > 1 ? lines.find(({ code }) => /^\s*#\s*pragma\s+once\b/.test(code)) : undefined;
    if (pragmaOnceLine) for (const command of ["#ifndef", "#define"]) addGeneratedLine(`${command} INCLUDED_${file}`, { file, line: 1 });

    for (const [index, line] of lines.entries()) {
      const location = { file, line: index + 1 };
      const command = line === pragmaOnceLine ? /#.*once/.exec(line.code) : /(?<=^\s*)#\s*(?:pragma\s+)?include\s*"([^"]*)"/.exec(line.code);
      if (!command) {
        expanded.push({ ...line, ...location });
        continue;
      }
      // A block comment may end before the `#include`, or start after it.
      const before = line.text.slice(0, command.index);
      const after = line.text.slice(command.index + command[0].length);
      if (before.trim()) expanded.push({ ...line, ...location, text: before, code: "", directive: "" });
      if (line !== pragmaOnceLine) includeFile(command[1], includeStack, location);
      if (after.trim()) expanded.push({ ...line, ...location, text: after.trim(), code: "" });
    }
    if (pragmaOnceLine) addGeneratedLine("#endif", { file, line: lines.length });
  };

  /**
   * Expands one `#include`. A failure becomes an `#error`, because the line may be in an inactive branch.
   * @param {string} path
   * @param {number[]} includeStack
   * @param {SourceLocation} location
   */
  const includeFile = (path, includeStack, location) => {
    const file = resolvePath(files, location.file, path);
    if (file < 0) addGeneratedLine("#error included file not found in the published step: paste its contents here instead", location);
    // An include guard ends a cycle at the second inclusion.
    else if (includeStack.filter((ancestor) => ancestor === file).length > 1) addGeneratedLine("#error include cycle", location);
    else if (length > LANGUAGE.mostSketchBytes) addGeneratedLine(`#error the shader exceeds ${LANGUAGE.mostSketchBytes} bytes with its includes`, location);
    else addFile([...includeStack, file]);
  };

  addFile([root]);
  return expanded;
}
