// Book search. The index is a script that `src/site/search.rs` generates, and is loaded on first use.

import { createElement, findElement } from "../dom.js";
import { foldText, getSourceOffsets, parseQuery } from "./search-text.js";

const MAX_RESULTS = 30;
const EXCERPT_LENGTH = 130;
const EXCERPT_LEAD = 32;
const IME_KEY_CODE = 229;

/**
 * @typedef {{ url: string, title: string, sections: { anchor: string, heading: string, text: string }[] }} IndexedPage
 * @typedef {{ url: string, title: string, text: string, foldedTitle: string, foldedText: string }} Section
 */

/**
 * @param {string} root The relative path from this page to the site root.
 * @returns {Promise<Section[]>}
 */
async function loadSections(root) {
  /** @type {HTMLScriptElement & { pages?: IndexedPage[] }} */
  const script = createElement("script", { src: `${root}glyphtoy-search.js` });
  await new Promise((resolve, reject) => {
    script.onload = resolve;
    script.onerror = reject;
    document.head.append(script);
  });
  const sections = [];
  for (const page of script.pages ?? []) {
    for (const section of page.sections) {
      const url = root + page.url + (section.anchor ? `#${encodeURIComponent(section.anchor)}` : "");
      const title = section.heading ? `${page.title} › ${section.heading}` : page.title;
      const text = section.text.replace(/\s+/g, " ").trim();
      sections.push({ url, title, text, foldedTitle: foldText(section.heading || page.title), foldedText: foldText(text) });
    }
  }
  return sections;
}

/**
 * Returns the relevance of `section`, or 0 unless it contains every term.
 * @param {Section} section
 * @param {string[]} terms
 */
function scoreSection(section, terms) {
  let total = 0;
  for (const term of terms) {
    const textScore = Math.min(section.foldedText.split(term, 7).length - 1, 5);
    const titleScore = section.foldedTitle.includes(term) ? 10 : 0;
    if (textScore + titleScore === 0) return 0;
    total += textScore + titleScore;
  }
  const hasPhrase = terms.length > 1 && section.foldedText.includes(terms.join(" "));
  return hasPhrase ? total + 10 : total;
}

/**
 * Returns the text around the first match, with the terms highlighted.
 * @param {Section} section
 * @param {string[]} terms
 */
function createExcerpt({ text, foldedText }, terms) {
  const offsets = getSourceOffsets(text);
  const first = offsets[[terms.join(" "), ...terms].map((term) => foldedText.indexOf(term)).find((position) => position >= 0) ?? 0];
  let start = Math.max(first - EXCERPT_LEAD, 0);
  const space = text.indexOf(" ", start);
  if (start > 0 && space >= 0 && space < first) start = space + 1;
  const end = Math.min(start + EXCERPT_LENGTH, text.length);

  /** @type {(Node | string)[]} */
  const nodes = start > 0 ? ["…"] : [];
  let consumedOffset = start;
  for (let index = 0; offsets[index] < end; index++) {
    const term = offsets[index] >= consumedOffset && terms.find((term) => foldedText.startsWith(term, index));
    if (!term) continue;
    // A match that ends inside a character's expansion, such as the "ss" of "ß", covers that character.
    let endIndex = index + term.length;
    while (offsets[endIndex] === offsets[endIndex - 1]) endIndex++;
    nodes.push(text.slice(consumedOffset, offsets[index]), createElement("mark", {}, text.slice(offsets[index], offsets[endIndex])));
    consumedOffset = offsets[endIndex];
  }
  return createElement("small", {}, ...nodes, text.slice(consumedOffset, end), end < text.length ? "…" : "");
}

/**
 * @param {Section[]} sections
 * @param {string[]} terms
 */
function createResultItems(sections, terms) {
  const matches = sections.map((section) => ({ section, score: scoreSection(section, terms) })).filter((match) => match.score > 0);
  matches.sort((a, b) => b.score - a.score);
  return matches.slice(0, MAX_RESULTS).map(({ section }) => {
    const link = createElement("a", { href: section.url }, createElement("b", {}, section.title), createExcerpt(section, terms));
    return createElement("li", {}, link);
  });
}

/** @param {HTMLElement} sidebar */
function initSearch(sidebar) {
  /** @type {HTMLInputElement} */
  const input = findElement(sidebar, "input");
  const list = findElement(sidebar, ".results");
  const createNotice = (/** @type {string} */ text) => createElement("li", {}, createElement("span", {}, text));
  /** @type {Promise<Section[]> | undefined} */
  let loading;

  input.hidden = false;
  input.oninput = async () => {
    loading ??= loadSections(input.dataset.root ?? "");
    const sections = await loading.catch(() => (loading = undefined));
    const terms = parseQuery(input.value);
    const items = sections ? createResultItems(sections, terms) : [createNotice("The search could not be loaded.")];
    list.replaceChildren(...(items.length > 0 ? items : [createNotice("Nothing found.")]));
    list.hidden = terms.length === 0;
    findElement(sidebar, ".pages").hidden = !list.hidden;
  };
  input.onkeydown = (event) => {
    // Safari ends an IME composition before its keydown, which then differs only in its key code.
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    if (event.key === "Enter" && !list.hidden) list.querySelector("a")?.click();
  };
  addEventListener("keydown", (event) => {
    // The key event may target an editor or a shader.
    if (event.key !== "/" || event.target !== document.body || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (sidebar.offsetWidth === 0) sidebar.showPopover();
    input.focus();
  });
}

const sidebar = document.querySelector(".sidebar");
if (sidebar instanceof HTMLElement) initSearch(sidebar);
