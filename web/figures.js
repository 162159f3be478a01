// The main entry module: initializes each figure in the page.

import { findElement } from "./dom.js";
import { CodePanel } from "./editor/panel.js";
import { initCopyButton, initViewTabs } from "./editor/views.js";
import { showProgress } from "./exercise/progress.js";
import { initFullScreen } from "./player/full-screen.js";
import { Player } from "./player/player.js";
/** @import { PlayerStep } from "./types.js" */

/** @type {{figure: HTMLElement, step: PlayerStep, player: Player, panel: CodePanel}[]} The steps that have an editor. */
export const editableSteps = [];

/**
 * @param {HTMLElement} figure
 * @param {PlayerStep} step
 */
function initStep(figure, step) {
  const { scene, code } = step;
  const player = new Player(figure, step);
  initFullScreen(figure);
  if (!code) return initListing(figure);
  editableSteps.push({ figure, step, player, panel: new CodePanel(figure, scene, code, player) });
}

/**
 * Initializes a figure with read-only code.
 * @param {HTMLElement} figure
 */
function initListing(figure) {
  if (figure.querySelector(".views")) initViewTabs(figure, () => {});
  const rows = Array.from(figure.querySelectorAll(".source .row"));
  if (figure.querySelector(".copy")) initCopyButton(findElement(figure, ".copy"), () => rows.map((row) => `${row.textContent}\n`).join(""));
}

/** Updates the CSS insets for a virtual keyboard, which would cover the editor's diagnostics at the bottom of the viewport. */
function updateKeyboardInset() {
  const coveredHeight = visualViewport ? innerHeight - visualViewport.height - visualViewport.offsetTop : 0;
  const { style } = document.documentElement;
  style.setProperty("--keyboard", `${Math.max(Math.round(coveredHeight), 0)}px`);
  // The keyboard also scrolls the sticky images out of the visual viewport. Pinch zoom must not change the offset.
  const isZoomed = visualViewport?.scale !== 1;
  style.setProperty("--viewport-top", isZoomed ? null : `${visualViewport?.offsetTop}px`);
}

for (const figure of document.querySelectorAll(/** @type {"figure"} */ (".shader"))) {
  const description = figure.querySelector("script")?.textContent;
  if (description) initStep(figure, JSON.parse(description));
  else initListing(figure);
}
showProgress();
// An exercise may have been solved in another page or tab.
for (const type of ["pageshow", "storage"]) addEventListener(type, showProgress);
for (const type of ["resize", "scroll"]) visualViewport?.addEventListener(type, updateKeyboardInset);
