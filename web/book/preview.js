// Live reload for `glyphtoy serve`: reloads after each save, restores the scroll position and marks the diagnostics.

import { findElement } from "../dom.js";

const VIEW_KEY = `glyphtoy-preview:${location.pathname}`;

/**
 * The view state that is restored after a reload.
 * @typedef {object} SavedView
 * @property {number} scroll
 * @property {{ key: string, top: number }[]} landmarks The visible blocks, from top to bottom.
 * @property {Record<string, string | undefined>} tabs The selected tab by figure key.
 * @property {Record<string, boolean>} opened The open state by `<details>` key.
 * @property {string} [dismissed] The summary text of the diagnostics panel, if it is collapsed.
 */

/**
 * Indexes `elements` by keys that are stable across reloads while their text is unchanged.
 * @template {HTMLElement} Match
 * @param {Iterable<Match>} elements
 */
function indexByKey(elements) {
  /** @type {Map<string, Match>} */
  const keyed = new Map();
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const element of elements) {
    // A figure is keyed by id, because its text changes during playback.
    const figureId = element.matches(".shader") ? element.id || "diff" : undefined;
    const text = figureId ?? (element.querySelector("summary") ?? element).textContent?.slice(0, 200) ?? "";
    const count = (counts.get(text) ?? 0) + 1;
    counts.set(text, count);
    keyed.set(`${count} ${text}`, element);
  }
  return keyed;
}

const getBlocks = () => indexByKey(document.querySelectorAll(/** @type {"p"} */ ("main > [data-line]:not(template)")));
const getFigures = () => indexByKey(document.querySelectorAll(/** @type {"figure"} */ ("main .shader")));
const getDetailsElements = () => indexByKey(document.querySelectorAll(/** @type {"details"} */ ("main details")));

function saveView() {
  /** @type {SavedView} */
  const view = { scroll: scrollY, landmarks: [], tabs: {}, opened: {} };
  for (const [key, block] of getBlocks()) {
    const { top, bottom } = block.getBoundingClientRect();
    if (scrollY > 0 && bottom > Math.max(top, 0) && top < innerHeight) view.landmarks.push({ key, top });
  }
  for (const [key, figure] of getFigures()) {
    // An unselected tab is not saved, because the default changes when the lesson gains a diff.
    if (figuresWithSelectedTab.has(figure)) view.tabs[key] = figure.dataset.view;
  }
  for (const [key, details] of getDetailsElements()) view.opened[key] = details.open;
  view.dismissed = document.querySelector(".findings:not([open]) summary")?.textContent ?? undefined;
  sessionStorage.setItem(VIEW_KEY, JSON.stringify(view));
}

/** The figures whose tabs have been clicked. */
const figuresWithSelectedTab = new WeakSet();

/** @param {SavedView} view */
function restoreView(view) {
  for (const [key, figure] of getFigures()) {
    const tabs = Array.from(figure.querySelectorAll(/** @type {"button"} */ (".views button")));
    tabs.find((tab) => tab.value === view.tabs[key])?.click();
  }
  for (const [key, details] of getDetailsElements()) details.open = view.opened[key] ?? details.open;
  const findings = document.querySelector(/** @type {"details"} */ (".findings"));
  if (findings && findElement(findings, "summary").textContent === view.dismissed) findings.open = false;

  const current = getBlocks();
  const anchor = view.landmarks.find(({ key }) => current.has(key));
  let restoredScrollY = 0;
  const restoreScroll = () => {
    const top = anchor && current.get(anchor.key)?.getBoundingClientRect().top;
    scrollTo(0, anchor && top !== undefined ? scrollY + top - anchor.top : view.scroll);
    restoredScrollY = scrollY;
  };
  restoreScroll();
  // Images and fonts load later and shift the layout. Restoring stops as soon as anything else scrolls the page.
  const observer = new ResizeObserver(() => (scrollY === restoredScrollY ? restoreScroll() : observer.disconnect()));
  observer.observe(findElement(document, "main"));
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => observer.disconnect(), { once: true });
}

/**
 * Finds the innermost element whose source is at `line`. A `<template>` is a placeholder for source text that is not displayed.
 * @param {number} line
 * @param {boolean} skipsTemplates Whether to return the preceding element in place of a `<template>`.
 */
function findElementAt(line, skipsTemplates) {
  const matches = Array.from(document.querySelectorAll(/** @type {"p"} */ (`main [data-line="${line}"]:not(template, header *)`)));
  const exact = matches.findLast((element) => !element.matches("main > *")) ?? matches.at(-1);
  if (exact) {
    const isInline = exact.matches("a, span, code, img, audio, video, math:not([display])");
    return (isInline && exact.closest(/** @type {"p"} */ ("tr, li, dt, dd, p, main > *"))) || exact;
  }
  const selector = `main > [data-line]${skipsTemplates ? ":not(template)" : ""}, main li[data-line]:not(.notes *)`;
  /** @param {HTMLElement} element */
  const getLine = (element) => Number(element.dataset.line);
  const precedingElements = Array.from(document.querySelectorAll(/** @type {"p"} */ (selector))).filter((element) => getLine(element) <= line);
  return precedingElements.sort((first, second) => getLine(first) - getLine(second)).at(-1);
}

function showLinkedLine() {
  const line = /^#line:(\d+)$/.exec(location.hash)?.[1];
  if (!line) return;
  const element = findElementAt(Number(line), true) ?? findElement(document, "header");
  for (const details of getDetailsElements().values()) details.open ||= details.contains(element);
  element.scrollIntoView({ block: "center" });
  history.replaceState(null, "", location.pathname);
}

function markDiagnostics() {
  for (const diagnostic of document.querySelectorAll(/** @type {"li"} */ (".findings [data-at]"))) {
    const block = findElementAt(Number(diagnostic.dataset.at), false);
    if (block) block.dataset.problem ??= diagnostic.className;
  }
}

/** @param {string} build */
async function waitForSave(build) {
  const notice = findElement(document, ".stopped");
  for (;;) {
    try {
      // A request with an empty build id returns immediately.
      const response = await fetch(`/changes?${notice.hidden ? build : ""}`);
      if ((await response.text()) !== build) return;
      notice.hidden = true;
    } catch {
      // Navigation also fails the request, but then this timer never fires.
      await new Promise((resolve) => setTimeout(resolve, 500));
      notice.hidden = false;
    }
  }
}

/** @param {string} build */
async function reloadOnSave(build) {
  addEventListener("click", (event) => {
    const figure = event.target instanceof Element && event.target.closest(".views button")?.closest(".shader");
    if (figure) figuresWithSelectedTab.add(figure);
  });
  addEventListener("hashchange", showLinkedLine);
  markDiagnostics();
  const saved = sessionStorage.getItem(VIEW_KEY);
  sessionStorage.removeItem(VIEW_KEY);
  if (saved) restoreView(JSON.parse(saved));
  else showLinkedLine();
  addEventListener("load", () => setTimeout(() => (history.scrollRestoration = "auto")));

  await waitForSave(build);
  saveView();
  history.scrollRestoration = "manual";
  location.reload();
}

if (document.documentElement.dataset.build) void reloadOnSave(document.documentElement.dataset.build);
