// Maps the tokens of a published text to those of its edited version. All numeric literals compare equal.

/** @import { Statement, Token } from "./statements.js" */

/** The maximum size of the longest-common-subsequence table. Above it, only the common prefix and suffix are matched. */
const MAX_TABLE_CELLS = 250000;

export class Alignment {
  /** @type {Map<Token, Token>} Maps published tokens to edited tokens. */
  #counterparts = new Map();
  /** @type {Set<Statement>} The published statements whose match has been searched for. */
  #searched = new Set();
  /** @type {Set<Statement>} The edited statements that have no identical published statement. */
  newStatements;
  /** @type {Set<Statement>} The subset of `newStatements` that is not matched to a published statement yet. */
  #candidates;

  /**
   * @param {Statement[]} published
   * @param {Statement[]} edited
   */
  constructor(published, edited) {
    this.publishedTokens = published.flatMap(({ tokens }) => tokens);
    this.newStatements = new Set(edited);
    /** @type {Map<string, Statement[]>} The edited statements by key, in reverse order. */
    const unmatched = new Map();
    for (const statement of edited.toReversed()) {
      const key = getStatementKey(statement);
      if (!unmatched.get(key)?.push(statement)) unmatched.set(key, [statement]);
    }
    for (const statement of published) {
      const equal = unmatched.get(getStatementKey(statement))?.pop();
      if (!equal) continue;
      for (const [index, token] of statement.tokens.entries()) this.#counterparts.set(token, equal.tokens[index]);
      this.#searched.add(statement);
      this.newStatements.delete(equal);
    }
    this.#candidates = new Set(this.newStatements);
  }

  /**
   * Returns the edited tokens for a range of published tokens, or undefined if the range has a deletion or an insertion.
   * @param {number} start The index of the first published token.
   * @param {number} count
   * @returns {Token[] | undefined}
   */
  findRun(start, count) {
    const published = this.publishedTokens.slice(start, start + count);
    /** @type {Token[]} */
    const run = [];
    for (const [index, token] of published.entries()) {
      this.#matchChangedStatement(token.statement);
      const counterpart = this.#counterparts.get(token);
      if (!counterpart) return undefined;
      const { tokens } = counterpart.statement;
      if (published[index - 1]?.statement === token.statement && tokens[tokens.indexOf(counterpart) - 1] !== run.at(-1)) return undefined;
      run.push(counterpart);
    }
    return run;
  }

  /**
   * Matches `published` with the most similar new statement of its scope.
   * @param {Statement} published
   */
  #matchChangedStatement(published) {
    if (published.isCommand || this.#searched.has(published)) return;
    this.#searched.add(published);
    /** @type {[Token, Token][]} */
    let bestPairs = [];
    for (const candidate of this.#candidates) {
      if (candidate.isCommand || candidate.scope !== published.scope || candidate.depth > 0 !== published.depth > 0) continue;
      const pairs = matchTokens(published.tokens, candidate.tokens);
      if (pairs.length > bestPairs.length) bestPairs = pairs;
    }
    // A global's rewrite includes its type and name, so any token match is enough to identify it.
    if (bestPairs.length <= (published.depth > 0 ? published.tokens.length / 2 : 0)) return;
    for (const pair of bestPairs) this.#counterparts.set(...pair);
    this.#candidates.delete(bestPairs[0][1].statement);
  }
}

/** @param {Token} token */
function getTokenKey({ text }) {
  return /^\.?\d/.test(text) ? "0" : text;
}

/** @param {Statement} statement */
function getStatementKey({ scope, depth, tokens }) {
  return [scope, Math.min(depth, 2), ...tokens.map(getTokenKey)].join(" ");
}

/**
 * Returns the pairs of a longest common subsequence.
 * @param {Token[]} published
 * @param {Token[]} edited
 * @returns {[Token, Token][]}
 */
function matchTokens(published, edited) {
  /** @type {[Token, Token][]} */
  const pairs = [];
  const [oldKeys, newKeys] = [published, edited].map((tokens) => tokens.map(getTokenKey));
  let [start, oldEnd, newEnd] = [0, published.length, edited.length];
  for (; start < Math.min(oldEnd, newEnd) && oldKeys[start] === newKeys[start]; start++) pairs.push([published[start], edited[start]]);
  while (start < Math.min(oldEnd, newEnd) && oldKeys[oldEnd - 1] === newKeys[newEnd - 1]) pairs.push([published[--oldEnd], edited[--newEnd]]);
  const [rowCount, columnCount] = [oldEnd - start, newEnd - start];
  if (rowCount * columnCount > MAX_TABLE_CELLS) return pairs;

  const lengths = Array.from({ length: rowCount + 1 }, () => new Uint16Array(columnCount + 1));
  for (let row = rowCount - 1; row >= 0; row--) {
    for (let column = columnCount - 1; column >= 0; column--) {
      const isEqual = oldKeys[start + row] === newKeys[start + column];
      lengths[row][column] = isEqual ? lengths[row + 1][column + 1] + 1 : Math.max(lengths[row + 1][column], lengths[row][column + 1]);
    }
  }
  for (let row = 0, column = 0; row < rowCount && column < columnCount; ) {
    if (oldKeys[start + row] === newKeys[start + column]) pairs.push([published[start + row++], edited[start + column++]]);
    else if (lengths[row + 1][column] >= lengths[row][column + 1]) row++;
    else column++;
  }
  return pairs;
}
