import { LANGUAGE } from "../language.js";

/** Comments, quoted text, numbers, words, operators, and any other one character, as in `glsl/lexer.rs`. */
export const LEXEME = /\/\/(?:\\\n|.)*|\/\*[^]*?(?:\*\/|$)|"[^"\n]*"|0[xX]\w*|\.?\d(?:[eE][+-]|[\w.])*|\w+|\\\n|(?:<<|>>|[-+*/%<>=!&|^])=|([-+<>&|^#])\1|[^]/gu;

const WORD_ROLES = new Map(Object.entries(LANGUAGE.words).flatMap(([role, words]) => words.map((word) => [word, role])));

/** @typedef {{text: string, role: string}} Run `role` is a CSS class, or empty. */

/**
 * @typedef {object} Line
 * @property {string} text
 * @property {Run[]} runs
 * @property {string} code The text, with spaces in place of comments.
 * @property {string} directive The line's `// @` comment, if it is a known directive.
 */

/**
 * @param {string} text
 * @returns {Line[]}
 */
export function tokenizeLines(text) {
  const createEmptyLine = () => /** @type {Line} */ ({ text: "", runs: [], code: "", directive: "" });
  const lines = [createEmptyLine()];
  let previous = "";
  for (const [lexeme] of text.matchAll(LEXEME)) {
    const role = classifyLexeme(lexeme, previous);
    for (const [index, segment] of lexeme.split("\n").entries()) {
      if (index > 0) lines.push(createEmptyLine());
      const line = lines[lines.length - 1];
      const last = line.runs.at(-1);
      if (last?.role === role) last.text += segment;
      else if (segment) line.runs.push({ text: segment, role });
      line.text += segment;
      line.code += role === "comment" || role === "directive" ? " ".repeat(segment.length) : segment;
      if (role === "directive" && index === 0) line.directive = segment.trimEnd();
    }
    previous = lexeme;
  }
  return lines;
}

/**
 * Returns the lowercase name after the `@` at the start of a `//` comment.
 * @param {string} comment
 */
export function getDirectiveName(comment) {
  return /^\/\/\s*@(\w+)/.exec(comment)?.[1].toLowerCase() ?? "";
}

/**
 * @param {string} lexeme
 * @param {string} previous
 */
function classifyLexeme(lexeme, previous) {
  if (/^\/[/*]/.test(lexeme)) return LANGUAGE.directives.includes(getDirectiveName(lexeme)) ? "directive" : "comment";
  if (/^(\.?\d|".)/.test(lexeme)) return "number";
  if (lexeme === "#" || (previous === "#" && /^\w/.test(lexeme))) return "keyword";
  return WORD_ROLES.get(lexeme) ?? (lexeme.startsWith("gl_") ? "builtin" : "");
}
