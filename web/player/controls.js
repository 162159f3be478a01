import { createElement } from "../dom.js";
import { listenToRange } from "./slider.js";
/** @import { Control } from "../types.js" */

/** @typedef {{elements: HTMLElement[], showValue: (value: number[]) => void}} Widget */
/** @typedef {(value: number[]) => void} ChangeCallback */

/** A step's sliders, dropdowns and color pickers. */
export class Controls {
  #container;
  #onChange;
  /** @type {Map<string, {directive: string, row: HTMLElement, showValue: Widget["showValue"]}>} */
  #rows = new Map();
  /** @type {Map<string, number[]>} The values that the reader has set. */
  #overrides = new Map();

  /**
   * @param {HTMLElement} container
   * @param {() => void} onChange
   */
  constructor(container, onChange) {
    this.#container = container;
    this.#onChange = onChange;
  }

  /**
   * Displays `controls`. An existing control whose definition is unchanged keeps its value.
   * @param {Control[]} controls
   */
  setControls(controls) {
    const previousRows = this.#rows;
    this.#rows = new Map();
    for (const control of controls) {
      const directive = JSON.stringify(control);
      const previous = previousRows.get(control.name);
      this.#rows.set(control.name, previous?.directive === directive ? previous : { directive, ...this.#createRow(control) });
    }
    for (const [name, previous] of previousRows) {
      if (this.#rows.get(name) !== previous) this.#overrides.delete(name);
    }
    const rows = Array.from(this.#rows.values(), ({ row }) => row);
    const { children } = this.#container;
    // Reinserting identical rows would remove their focus.
    if (rows.length !== children.length || rows.some((row, index) => row !== children[index])) this.#container.replaceChildren(...rows);
  }

  /** @param {Control[]} controls */
  getValues(controls) {
    return new Map(controls.map((control) => [control.name, this.#overrides.get(control.name) ?? control.default]));
  }

  /** The values that the reader has set, by name. */
  get overrides() {
    return Array.from(this.#overrides);
  }

  /**
   * Displays `values` in the controls that the reader has not set.
   * @param {Map<string, number[]>} [values]
   */
  showValues(values) {
    for (const [name, value] of values ?? []) if (!this.#overrides.has(name)) this.#rows.get(name)?.showValue(value);
  }

  /** @param {Control} control */
  #createRow(control) {
    const restoreButton = createElement("button", { type: "button", className: "restore", title: "Restore the default", disabled: true });
    restoreButton.ariaLabel = `Restore ${control.name}`;
    const widget = createWidget(control, (value) => {
      this.#overrides.set(control.name, value);
      restoreButton.disabled = false;
      this.#onChange();
    });
    let displayed = "";
    // Writing an unchanged value would disturb an open menu or color picker.
    const showValue = (/** @type {number[]} */ value) => {
      if (displayed !== String(value)) widget.showValue(value);
      displayed = String(value);
    };
    restoreButton.onclick = () => {
      this.#overrides.delete(control.name);
      displayed = "";
      showValue(control.default);
      widget.elements[0].focus();
      restoreButton.disabled = true;
      this.#onChange();
    };
    showValue(control.default);
    const label = createElement("label", {}, createElement("span", { title: control.name }, control.name), ...widget.elements);
    return { row: createElement("div", { className: `control ${control.kind}` }, label, restoreButton), showValue };
  }
}

/**
 * @param {Control} control
 * @param {ChangeCallback} onChange
 * @returns {Widget}
 */
function createWidget(control, onChange) {
  switch (control.kind) {
    case "slider":
      return createSlider(control, onChange);
    case "select":
      return createSelect(control, onChange);
    case "color":
      return createColorPicker(control, onChange);
  }
}

/**
 * @param {Control & {kind: "slider"}} control
 * @param {ChangeCallback} onChange
 * @returns {Widget}
 */
function createSlider({ name, min, max, step, default: [defaultValue] }, onChange) {
  const range = createElement("input", { type: "range", name, min: String(min), max: String(max), step: String(step ?? "any") });
  // A screen reader would otherwise announce a keyframed value at every frame. The range has the same value.
  const output = createElement("output", { ariaLive: "off" });
  // Enough decimals for 1,000 distinct values across the range.
  const decimals = Math.min(Math.max(3 - Math.floor(Math.log10(max - min)), 0), 100);
  const roundValue = (/** @type {number} */ position) => {
    const rounded = Number(step === null ? position.toFixed(decimals) : position.toPrecision(9));
    return Math.min(Math.max(rounded, min), max);
  };
  listenToRange(range, (position) => {
    const value = roundValue(position);
    output.value = String(value);
    onChange([value]);
  });
  // The readout keeps one width, so that the slider does not move under the pointer.
  const wholeDigits = Math.max(...[min, max].map((end) => end.toFixed(0).length));
  output.style.minWidth = `${wholeDigits + (step === null ? decimals + 1 : String(step % 1).length - 1)}ch`;
  const showValue = (/** @type {number[]} */ [value]) => {
    range.value = String(value);
    output.value = String(value === defaultValue ? value : roundValue(range.valueAsNumber));
  };
  return { elements: [range, output], showValue };
}

/**
 * @param {Control & {kind: "select"}} control
 * @param {ChangeCallback} onChange
 * @returns {Widget}
 */
function createSelect({ name, options }, onChange) {
  const select = createElement("select", { name }, ...options.map((text) => createElement("option", {}, text)));
  select.oninput = () => onChange([select.selectedIndex]);
  return { elements: [select], showValue: ([index]) => (select.selectedIndex = index) };
}

/**
 * @param {Control} control
 * @param {ChangeCallback} onChange
 * @returns {Widget}
 */
function createColorPicker({ name }, onChange) {
  const input = createElement("input", { type: "color", name });
  input.oninput = () => onChange([1, 3, 5].map((offset) => parseInt(input.value.slice(offset, offset + 2), 16) / 255));
  const formatHexByte = (/** @type {number} */ channel) => Math.round(channel * 255).toString(16).padStart(2, "0");
  return { elements: [input], showValue: (channels) => (input.value = `#${channels.map(formatHexByte).join("")}`) };
}
