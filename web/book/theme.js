import { findElement } from "../dom.js";
import { loadStoredValue, storeValue } from "../storage.js";

const THEME_KEY = "glyphtoy-theme";

function initThemeToggle() {
  const root = document.documentElement;
  const button = findElement(document, ".theme");
  button.hidden = false;
  button.onclick = () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    storeValue(THEME_KEY, root.dataset.theme);
  };
  root.dataset.theme = loadStoredValue(THEME_KEY) ?? "";
}

initThemeToggle();
