import { createElement } from "../dom.js";
import { createNumberAdjuster } from "./numbers.js";
import { renderRows } from "./rows.js";
/** @import { Diagnostic } from "./assemble.js" */
/** @import { Draft } from "./draft.js" */

/** The drag distance per increment of a number, in CSS pixels. */
const STEP_PIXELS = { integer: 12, decimal: 3 };

/** A code editor: a transparent `<textarea>` over syntax-highlighted rows. */
export class Editor {
  #textarea = createElement("textarea", { spellcheck: false, autocapitalize: "off", autocomplete: "off", ariaLabel: "Shader source" });
  #rows = createElement("div", { className: "rows", ariaHidden: "true" });
  #draft;
  #file = 0;

  /**
   * @param {HTMLElement} container
   * @param {Draft} draft
   * @param {(action: () => void) => void} runHistoryAction Runs an undo or a redo.
   */
  constructor(container, draft, runHistoryAction) {
    this.#draft = draft;
    const textarea = this.#textarea;
    const layers = createElement("div", {}, this.#rows, textarea);
    container.append(layers);
    textarea.setAttribute("autocorrect", "off");
    textarea.oninput = () => draft.setFileText(this.#file, textarea.value, "typing");
    // The native undo history does not cover drags, resets or other files.
    textarea.onbeforeinput = (event) => {
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      runHistoryAction(() => (event.inputType === "historyUndo" ? draft.undo() : draft.redo()));
    };
    textarea.onkeydown = (event) => {
      const shortcut = (event.ctrlKey || event.metaKey) && !event.altKey ? event.key.toLowerCase() : "";
      if (shortcut === "z" && !event.shiftKey) runHistoryAction(() => draft.undo());
      else if (shortcut === "z" || shortcut === "y") runHistoryAction(() => draft.redo());
      else if (event.altKey && event.key === "ArrowUp") this.#incrementNumber(1);
      else if (event.altKey && event.key === "ArrowDown") this.#incrementNumber(-1);
      else if (event.key === "Enter" && !event.isComposing) this.#insertNewline();
      else return;
      event.preventDefault();
    };
    layers.onpointerdown = (event) => this.#dragNumber(layers, event);
  }

  /** @param {number} file */
  showFile(file) {
    this.#file = file;
    const text = this.#draft.texts[file];
    if (this.#textarea.value !== text) this.#textarea.value = text;
    renderRows(this.#rows, text);
  }

  /** @param {Diagnostic[]} diagnostics */
  markDiagnostics(diagnostics) {
    for (const row of this.#rows.querySelectorAll(".faulty, .doubtful")) row.className = "row";
    for (const { location, isError } of diagnostics) {
      if (location?.file === this.#file) this.#rows.children[location.line - 1]?.classList.add(isError ? "faulty" : "doubtful");
    }
  }

  /**
   * Moves the caret to `offset`, and scrolls it into view.
   * @param {number} offset
   * @param {boolean} takesFocus Whether to focus the editor, which opens a virtual keyboard.
   */
  moveCaret(offset, takesFocus) {
    if (takesFocus) this.#textarea.focus({ preventScroll: true });
    if (document.activeElement === this.#textarea) this.#textarea.setSelectionRange(offset, offset);
    const line = this.#textarea.value.slice(0, offset).split("\n").length;
    this.#rows.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }

  /** Inserts a newline with the current line's indentation, plus one level after `{`. */
  #insertNewline() {
    const { value, selectionStart, selectionEnd } = this.#textarea;
    const line = value.slice(0, selectionStart).split("\n").at(-1) ?? "";
    const indent = (/^\s*/.exec(line)?.[0] ?? "") + (line.trimEnd().endsWith("{") ? "  " : "");
    this.#textarea.setRangeText(`\n${indent}`, selectionStart, selectionEnd, "end");
    this.#draft.setFileText(this.#file, this.#textarea.value, "typing");
    this.moveCaret(this.#textarea.selectionEnd, false);
  }

  /** @param {number} steps */
  #incrementNumber(steps) {
    const changed = createNumberAdjuster(this.#textarea.value, this.#textarea.selectionStart)?.(steps);
    if (!changed) return;
    this.#draft.setFileText(this.#file, changed.text, "typing");
    this.moveCaret(changed.end, false);
  }

  /**
   * Handles a press on a number, which is layered above the textarea. A drag changes its value, and a click moves the caret.
   * @param {HTMLElement} layers
   * @param {PointerEvent} downEvent
   */
  #dragNumber(layers, downEvent) {
    const span = /** @type {HTMLElement} */ (downEvent.target);
    if (!span.matches(".decimal") || downEvent.button !== 0) return;
    downEvent.preventDefault();
    const digits = span.textContent ?? "";
    const start = this.#getTextOffset(span);
    const box = span.getBoundingClientRect();
    const applySteps = createNumberAdjuster(this.#textarea.value, start + 1);
    const stepPixels = digits.includes(".") ? STEP_PIXELS.decimal : STEP_PIXELS.integer;
    let steps = 0;
    let hasMoved = false;

    // The container captures the pointer, because each change replaces the span.
    layers.setPointerCapture(downEvent.pointerId);
    layers.onpointermove = ({ clientX, clientY }) => {
      const deltaX = clientX - downEvent.clientX;
      hasMoved ||= Math.abs(deltaX) > Math.max(4, Math.abs(clientY - downEvent.clientY));
      const requestedSteps = Math.trunc(deltaX / stepPixels);
      if (!hasMoved || !applySteps || requestedSteps === steps) return;
      steps = requestedSteps;
      this.#draft.setFileText(this.#file, applySteps(steps).text, downEvent);
    };
    layers.onpointerup = layers.onpointercancel = ({ type, pointerType }) => {
      layers.onpointermove = layers.onpointerup = layers.onpointercancel = null;
      if (type === "pointercancel") return;
      const clickOffset = start + Math.round(((downEvent.clientX - box.left) / box.width) * digits.length);
      this.moveCaret(hasMoved ? start : clickOffset, !hasMoved || pointerType === "mouse");
    };
  }

  /** @param {HTMLElement} span */
  #getTextOffset(span) {
    const before = new Range();
    before.setStart(this.#rows, 0);
    before.setEndBefore(span);
    const lineBreaks = Array.from(this.#rows.children).indexOf(/** @type {Element} */ (span.closest(".row")));
    return before.toString().length + lineBreaks;
  }
}
