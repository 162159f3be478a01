// Normalizes text for search, so that case, diacritics and typographic punctuation do not affect a match.

/** Optional marks: Latin, Greek and Cyrillic accents, Hebrew points, Arabic vowels and tatweel, and invisible characters. */
const IGNORED = /[\p{Default_Ignorable_Code_Point}\u0640]|(?=\p{Mn})[\u0300-\u036f\u0591-\u06ed]/gu;

/** Equivalents that Unicode decomposition does not give, as pairs of the characters and their replacement. */
const EQUIVALENTS = [
  ["‘’‚‹›ʼ", "'"], ["“”„«»「」", '"'], ["‐‒–—−", "-"],
  ["æ", "ae"], ["œ", "oe"], ["ø", "o"], ["ł", "l"], ["đ", "d"],
  ["ٱ", "ا"], ["ىی", "ي"], ["ک", "ك"],
];
const REPLACEMENTS = new Map(EQUIVALENTS.flatMap(([characters, replacement]) => Array.from(characters, (character) => [character, replacement])));

/** @type {Map<string, string>} */
const foldedCharacters = new Map();

/** @param {string} character One code point. */
function foldCharacter(character) {
  let folded = foldedCharacters.get(character);
  if (folded === undefined) {
    // The round trip through upper case maps "ß" to "ss" and "ς" to "σ".
    const letters = character.normalize("NFKD").replace(IGNORED, "").toLowerCase().toUpperCase().toLowerCase();
    folded = Array.from(letters, (letter) => REPLACEMENTS.get(letter) ?? letter).join("");
    foldedCharacters.set(character, folded);
  }
  return folded;
}

/**
 * Returns the normalized form of `text`, whose length may differ.
 * @param {string} text
 */
export function foldText(text) {
  return text.replace(/\P{ASCII}/gu, foldCharacter).toLowerCase();
}

/**
 * Returns the offset in `text` of each code unit of `foldText(text)`, followed by `text.length`.
 * @param {string} text
 */
export function getSourceOffsets(text) {
  const offsets = [];
  let offset = 0;
  for (const character of text) {
    for (let count = foldCharacter(character).length; count > 0; count--) offsets.push(offset);
    offset += character.length;
  }
  return [...offsets, offset];
}

/**
 * Splits `query` into normalized terms: words, and phrases in double quotes. The closing quote is optional.
 * @param {string} query
 */
export function parseQuery(query) {
  const matches = foldText(query).matchAll(/"([^"]*)"?|[^\s"]+/g);
  return Array.from(matches, ([word, phrase]) => (phrase ?? word).trim().replace(/\s+/g, " ")).filter(Boolean);
}
