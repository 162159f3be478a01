// Splits a text into tokens, and into statements at `;`, braces and preprocessor lines. It parses no other grammar.

import { LEXEME } from "./lexer.js";

/**
 * @typedef {object} Token Tokens have the indices that `glsl/editing/source_tokens.rs` gives them.
 * @property {string} text
 * @property {string} output The replacement text that is compiled.
 * @property {string} spacing The whitespace before it. It keeps the line breaks of comments.
 * @property {number} line 1-based.
 * @property {boolean} isEnclosed Whether it is inside parentheses.
 * @property {Statement} statement
 */

/**
 * @typedef {object} Statement
 * @property {Token[]} tokens
 * @property {number} depth The number of braces around it.
 * @property {string} scope The name of the function that it opens or is in, if any.
 * @property {boolean} isCommand Whether it is a preprocessor line.
 */

/**
 * @param {string} text
 * @returns {Statement[]}
 */
export function splitStatements(text) {
  /** @type {Statement[]} */
  const statements = [];
  /** @type {Statement | undefined} */
  let statement;
  /** @type {number[]} The brace depth at each open `#if`. */
  const branchDepths = [];
  let [spacing, scope, line, depth, parenthesisDepth] = ["", "", 1, 0, 0];
  for (const [lexeme] of text.matchAll(LEXEME)) {
    if (/^([ \t\r\n\v\f]|\\\n|\/[/*])/.test(lexeme)) {
      if (lexeme === "\n" && statement?.isCommand) statement = undefined;
      const lineBreakCount = lexeme.split("\n").length - 1;
      const lineBreak = statement?.isCommand ? " \\\n" : "\n";
      spacing += lexeme[0] === "/" ? ` ${lineBreak.repeat(lineBreakCount)}` : lexeme;
      line += lineBreakCount;
      continue;
    }
    if (!statement || (lexeme === "#" && !statement.isCommand)) {
      statement = { tokens: [], depth, scope: depth > 0 ? scope : "", isCommand: lexeme === "#" };
      statements.push(statement);
    }
    const { tokens } = statement;
    tokens.push({ text: lexeme, output: lexeme, spacing, line, isEnclosed: parenthesisDepth > 0, statement });
    spacing = "";
    if (statement.isCommand) {
      if (tokens.length === 2 && lexeme.startsWith("if")) branchDepths.push(depth);
      if (tokens.length === 2 && lexeme.startsWith("el")) depth = branchDepths.at(-1) ?? depth;
      if (tokens.length === 2 && lexeme === "endif") branchDepths.pop();
    } else if (";{}".includes(lexeme)) {
      if (depth === 0) scope = statement.scope = /^[^=(]*?(\w+) \(/.exec(joinTokens(statement))?.[1] ?? "";
      depth = Math.max(depth + Number(lexeme === "{") - Number(lexeme === "}"), 0);
      [statement, parenthesisDepth] = [undefined, 0];
    } else {
      parenthesisDepth += Number(lexeme === "(") - Number(lexeme === ")");
    }
  }
  return statements;
}

/**
 * Returns the texts of a statement's tokens, with a space between each two.
 * @param {Statement} statement
 */
export function joinTokens({ tokens }) {
  return tokens.map(({ text }) => text).join(" ");
}
