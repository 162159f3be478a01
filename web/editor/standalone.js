// Converts a step's code to files that run outside their lesson.

import { parseArguments } from "./directives.js";
import { expandIncludes, resolvePath } from "./includes.js";
import { getDirectiveName } from "./lexer.js";
/** @import { StepCode, StepImage } from "../types.js" */
/** @import { LocatedLine } from "./includes.js" */

/**
 * Returns the file `root` with its includes inlined and its buffer paths replaced by their download file names.
 * @param {StepCode} code
 * @param {string[]} texts The current text of each file.
 * @param {number} root
 * @param {StepImage[]} [images] The images that are included in the download.
 */
export function buildStandaloneText({ files, passes, assets }, texts, root, images = []) {
  const lines = expandIncludes(files, texts, root);
  const overriddenLines = ["loop", "accent"].flatMap((name) => findOverriddenLines(lines, name, root));
  const body = lines.map((line) => {
    if (overriddenLines.includes(line)) return line.text.replace(line.directive, "");
    const image = images.find(({ file, sourceText }) => file === line.file && referencesImage(line.directive, sourceText));
    if (image) return line.text.replace(line.directive, () => line.directive.replace(image.sourceText, () => `"${image.savedPath}"`));
    if (!referencesPass(files, line)) return line.text;
    const path = parseArguments(line.directive)[1] ?? "";
    const saved = files[resolvePath(files, line.file, path)]?.fileName ?? path;
    return line.text.replace(/(@\w+\s+\S+\s+)("[^"]*"|\S+)/i, (_, start) => `${start}"${saved}"`);
  });

  const toSavedPath = (/** @type {string} */ path) => images.find(({ sourceText }) => sourceText.replaceAll('"', "") === path)?.savedPath ?? path;
  const siblingNames = [...passes.filter(({ file }) => file !== root).map(({ file }) => files[file].fileName), ...assets.map(toSavedPath)];
  const isPass = passes.some(({ file }) => file === root);
  const readsBuffer = lines.some((line) => referencesPass(files, line));
  const siblingList = siblingNames.length ? `, beside ${siblingNames.join(", ")}` : "";
  const headerComment = isPass && (siblingList || readsBuffer) ? `// Save this as ${files[root].fileName}${siblingList}\n` : "";
  return headerComment + body.join("\n");
}

/**
 * @param {string} directive
 * @param {string} path The source text of the path, including any quotes.
 */
function referencesImage(directive, path) {
  return [" ", "\t", "="].some((separator) => directive.includes(separator + path));
}

/**
 * Returns whether a line is a directive that binds another pass's output.
 * @param {StepCode["files"]} files
 * @param {LocatedLine} line
 */
function referencesPass(files, { directive, file }) {
  const name = getDirectiveName(directive);
  if (name !== "cubemap" && name !== "audio") return name === "buffer";
  return files[resolvePath(files, file, parseArguments(directive)[1] ?? "")] !== undefined;
}

/**
 * Returns the `name` directives that another file overrides. The file `root` takes precedence, and otherwise the last one.
 * @param {LocatedLine[]} lines
 * @param {string} name
 * @param {number} root
 */
function findOverriddenLines(lines, name, root) {
  const settings = lines.filter(({ directive }) => getDirectiveName(directive) === name);
  const effectiveFile = settings.some(({ file }) => file === root) ? root : settings.at(-1)?.file;
  return settings.filter(({ file }) => file !== effectiveFile);
}
