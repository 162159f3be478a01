// JSON access to `localStorage`. These functions do not throw if storage is blocked or full.

/**
 * @param {string} key
 * @returns {any} The stored value, or null.
 */
export function loadStoredValue(key) {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value Null removes the entry.
 * @returns {boolean} Whether it was saved.
 */
export function storeValue(key, value) {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/**
 * Returns a figure's storage key, which is the same for `page`, `page/`, `page.html` and `page/index.html`.
 * @param {string} page
 * @param {string} anchor
 */
function getFigureKey(page, anchor) {
  return `${new URL(page).pathname.replace(/(\/|\/index\.html|\.html)$/, "")}#${anchor}`;
}

/**
 * Returns the keys of a figure, canonical first. A book's first page has two URLs, and a record may be under either.
 * @param {string} anchor
 * @param {HTMLAnchorElement | null} link The sidebar's link to the figure's page.
 */
export function listFigureKeys(anchor, link = document.querySelector(".sidebar [aria-current]")) {
  const url = link?.href ?? location.href;
  return [url, new URL(link?.dataset.alias ?? "", url).href].map((page) => getFigureKey(page, anchor));
}
