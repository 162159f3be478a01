import { createElement } from "../dom.js";
import { listFigureKeys, loadStoredValue, storeValue } from "../storage.js";

const KEY = "glyphtoy-solved";
const FORMAT = 1;

/**
 * The exercises solved since page load, which count even if storage is unavailable.
 * @type {Map<string, number>}
 */
const solvedInSession = new Map();

/** @returns {Map<string, number | undefined>} By figure key, the hash of the answer that passed, if the record has one. */
function loadSolved() {
  const stored = loadStoredValue(KEY);
  /** @type {string[]} */
  const figures = stored?.format === FORMAT && Array.isArray(stored.figures) ? stored.figures : [];
  return new Map([...figures.map((key) => /** @type {const} */ ([key, stored.hashes?.[key]])), ...solvedInSession]);
}

/**
 * Returns the hash in each record of an exercise on this page. The list is empty if it was never solved.
 * @param {string} anchor
 */
export function getSolvedHashes(anchor) {
  const solved = loadSolved();
  return listFigureKeys(anchor).filter((key) => solved.has(key)).map((key) => solved.get(key));
}

/**
 * @param {string} anchor
 * @param {number} hash Identifies the answer that passed.
 */
export function markSolved(anchor, hash) {
  solvedInSession.set(listFigureKeys(anchor)[0], hash);
  const solved = loadSolved();
  storeValue(KEY, { format: FORMAT, figures: [...solved.keys()], hashes: Object.fromEntries(solved) });
  showProgress();
}

/** Displays the number of solved exercises on each link that has `data-exercises`. */
export function showProgress() {
  const solved = loadSolved();
  for (const link of document.querySelectorAll(/** @type {"a"} */ ("a[data-exercises]"))) {
    /** @type {string[]} */
    const anchors = JSON.parse(link.dataset.exercises || "[]");
    if (anchors.length === 0) continue;
    const count = anchors.filter((anchor) => listFigureKeys(anchor, link).some((key) => solved.has(key))).length;
    const className = count === anchors.length ? "progress complete" : "progress";
    link.querySelector(".progress")?.remove();
    link.append(createElement("span", { className, title: `${count} of ${anchors.length} exercises solved` }, `${count}/${anchors.length}`));
  }
}
