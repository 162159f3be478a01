// Prefixes user identifiers as `glsl/names.rs` does, so that none collides with a word that WebGL reserves.

import { LANGUAGE } from "../language.js";

const { keyword, type, builtin } = LANGUAGE.words;
const KEYWORDS = new Set([...keyword, ...type]);
const BUILTINS = new Set(builtin);
/** Built-in variables and macros, generated names, and swizzles. */
const UNPREFIXED_NAME = /^(gl_|glyphtoy|(GL_ES|GL_FRAGMENT_PRECISION_HIGH|__(LINE|FILE|VERSION)__|defined|[xyzw]{1,4}|[rgba]{1,4}|[stpq]{1,4})$)/;
/** Matches an identifier and any following `(`. The other alternatives skip tokens that are not identifiers. */
const NAME = /#[ \t]*\w+|\blayout\s*\([^)]*\)|\.?\d[\w.]*|(\w+)(?=\s*(\(?))/g;

/**
 * Returns whether `word` can name a variable.
 * @param {string} word
 */
export function isValidIdentifier(word) {
  return /^[A-Za-z_]\w*$/.test(word) && !word.startsWith("gl_") && !KEYWORDS.has(word);
}

/**
 * @param {string} code
 * @param {Set<string>} [renames] The built-in functions' names to prefix too, as in `Rewrite.rename`.
 */
export function prefixNames(code, renames) {
  return code.replace(NAME, (match, name, parenthesis) => {
    if (!name || KEYWORDS.has(name) || UNPREFIXED_NAME.test(name) || (BUILTINS.has(name) && !renames?.has(name + parenthesis))) return match;
    return addPrefix(name);
  });
}

/** @param {string} name */
export function addPrefix(name) {
  return LANGUAGE.prefix + name.replace(/_(?=_)/g, `_${LANGUAGE.prefix}`);
}
