import { findElement } from "../dom.js";

/**
 * Initializes a stage's full screen button. Without the Fullscreen API, as on iPhone, the stage fills the viewport.
 * @param {HTMLElement} figure
 */
export function initFullScreen(figure) {
  const stage = findElement(figure, ".stage");
  const button = findElement(stage, ".full-screen");
  /** @param {boolean} isFullScreen */
  const setFullScreen = (isFullScreen) => {
    // Preserves the page's height while the stage is out of the flow.
    figure.style.minHeight = isFullScreen ? `${figure.offsetHeight}px` : "";
    stage.classList.toggle("full", isFullScreen);
    button.ariaPressed = String(isFullScreen);
  };
  button.hidden = false;
  button.onclick = () => {
    const isFullScreen = !stage.classList.contains("full");
    setFullScreen(isFullScreen);
    // If the request is rejected, the stage still fills the viewport.
    if (isFullScreen) stage.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) void document.exitFullscreen();
  };
  stage.onfullscreenchange = () => {
    if (!document.fullscreenElement) setFullScreen(false);
  };
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && !document.fullscreenElement) setFullScreen(false);
  });
}
