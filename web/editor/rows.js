import { createElement } from "../dom.js";
import { tokenizeLines } from "./lexer.js";
/** @import { Run } from "./lexer.js" */

/** @type {WeakMap<Element, string>} The serialized content of each row. */
const keysByRow = new WeakMap();

/**
 * Renders syntax-highlighted `text` with the markup of the published listings. Only changed rows are recreated.
 * @param {HTMLElement} container
 * @param {string} text
 */
export function renderRows(container, text) {
  const lines = tokenizeLines(text);
  const rowKeys = lines.map(({ runs }) => JSON.stringify(runs));
  const oldRows = Array.from(container.children);
  const commonCount = Math.min(oldRows.length, lines.length);
  let head = 0;
  while (head < commonCount && keysByRow.get(oldRows[head]) === rowKeys[head]) head++;
  let tail = 0;
  while (head + tail < commonCount && keysByRow.get(oldRows[oldRows.length - 1 - tail]) === rowKeys[lines.length - 1 - tail]) tail++;

  const fragment = new DocumentFragment();
  for (let index = head; index < lines.length - tail; index++) {
    const row = createElement("div", { className: "row" }, createElement("code", {}, ...lines[index].runs.map(createRunNode)));
    keysByRow.set(row, rowKeys[index]);
    fragment.append(row);
  }
  for (const row of oldRows.slice(head, oldRows.length - tail)) row.remove();
  container.insertBefore(fragment, oldRows[oldRows.length - tail] ?? null);
  const rows = /** @type {HTMLElement[]} */ (Array.from(container.children));
  const renumbered = oldRows.length === lines.length ? lines.length - tail : lines.length;
  for (let index = head; index < renumbered; index++) rows[index].dataset.new = String(index + 1);
}

/** @param {Run} run */
function createRunNode({ text, role }) {
  if (!role) return text;
  return createElement("span", { className: role === "number" && /^[\d.]+$/.test(text) ? "number decimal" : role }, text);
}
