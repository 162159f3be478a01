import { findElement } from "../dom.js";

/**
 * Initializes a figure's view tabs.
 * @param {HTMLElement} figure
 * @param {() => void} onChange
 * @returns {(view: string) => void} A function that selects a view.
 */
export function initViewTabs(figure, onChange) {
  const buttons = Array.from(figure.querySelectorAll(/** @type {"button"} */ (".views button")));
  /** @param {string | undefined} view */
  const showView = (view) => {
    figure.dataset.view = view;
    for (const button of buttons) button.ariaPressed = String(button.value === view);
    // The split view displays an unchanged row in both columns.
    if (view === "split" && !figure.querySelector(".twin")) {
      for (const row of figure.querySelectorAll(".panel .diff .same")) {
        row.before(Object.assign(row.cloneNode(true), { className: "row twin" }));
      }
    }
  };
  /** @param {string} view */
  const selectView = (view) => {
    showView(view);
    onChange();
  };
  for (const button of buttons) button.onclick = () => selectView(button.value);
  showView(figure.dataset.view);
  findElement(figure, ".views").hidden = false;
  return selectView;
}

/**
 * @param {HTMLElement} button
 * @param {() => string | undefined | Promise<string | undefined>} getText If it returns undefined, nothing is copied.
 */
export function initCopyButton(button, getText) {
  const label = button.textContent;
  button.hidden = false;
  button.onclick = async () => {
    const text = await getText();
    if (text === undefined) return;
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = copyBySelection(text, button) ? "Copied" : "Not allowed";
    }
    setTimeout(() => (button.textContent = label), 1500);
  };
}

/**
 * Copies `text` with `execCommand`, because the Clipboard API is unavailable in insecure contexts.
 * @param {string} text
 * @param {HTMLElement} button
 */
function copyBySelection(text, button) {
  const area = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  button.after(area);
  area.select();
  const isCopied = document.execCommand("copy");
  area.remove();
  button.focus();
  return isCopied;
}
