/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Partial<HTMLElementTagNameMap[Name]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Name]}
 */
export function createElement(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

/**
 * @template {Element} [Match=HTMLElement]
 * @param {ParentNode} parent
 * @param {string} selector Must match an element that the templates always render.
 * @returns {Match}
 */
export function findElement(parent, selector) {
  return /** @type {Match} */ (parent.querySelector(selector));
}

/**
 * @param {string} label
 * @param {() => void} onClick
 */
export function createButton(label, onClick) {
  return createElement("button", { type: "button", onclick: onClick }, label);
}

/**
 * Sets the content of `notice`, or hides it if `text` is empty.
 * @param {HTMLElement} notice
 * @param {string} text
 * @param {HTMLButtonElement[]} buttons
 */
export function showNotice(notice, text, ...buttons) {
  notice.replaceChildren(createElement("span", {}, text), createElement("span", {}, ...buttons));
  notice.hidden = !text;
}
