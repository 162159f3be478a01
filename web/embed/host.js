// Runs in a page that embeds figures: sets each iframe's height and theme. Every embed loads this script, so each instance handles
// only the iframes that are still unclaimed.

/** @type {HTMLIFrameElement[]} */
const figureFrames = Array.from(document.querySelectorAll("iframe[data-glyphtoy='']"));
const colorContext = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

/**
 * Detects a dark theme from the luminance of the inherited text color, which works for any theming mechanism.
 * @param {HTMLIFrameElement} frame
 */
function isInDarkTheme(frame) {
  if (!colorContext) return false;
  colorContext.clearRect(0, 0, 1, 1);
  colorContext.fillStyle = getComputedStyle(frame).color;
  colorContext.fillRect(0, 0, 1, 1);
  const [red, green, blue] = colorContext.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.59 * green + 0.11 * blue > 128;
}

/**
 * @param {HTMLIFrameElement} frame
 * @param {boolean} wantsHeight
 */
function sendTheme(frame, wantsHeight) {
  const isDark = isInDarkTheme(frame);
  // An iframe is transparent only if its `color-scheme` matches its document's.
  frame.style.colorScheme = isDark ? "dark" : "light";
  frame.contentWindow?.postMessage({ glyphtoy: "theme", isDark, wantsHeight }, "*");
}

addEventListener("message", ({ source, data }) => {
  const frame = figureFrames.find(({ contentWindow }) => contentWindow === source);
  if (!frame || data?.glyphtoy !== "height") return;
  frame.style.height = `${Number(data.height)}px`;
  sendTheme(frame, false);
});
for (const frame of figureFrames) {
  frame.dataset.glyphtoy = "adopted";
  const updateTheme = () => sendTheme(frame, false);
  // The transition reports every change of the inherited color, whichever ancestor, style sheet or media query causes it.
  frame.style.setProperty("transition", "color 1ms", "important");
  frame.addEventListener("transitionend", updateTheme);
  // A hidden frame runs no transition, so it is updated when it is displayed again, or an ancestor changes.
  new ResizeObserver(updateTheme).observe(frame);
  const observer = new MutationObserver(updateTheme);
  for (let ancestor = frame.parentElement; ancestor; ancestor = ancestor.parentElement) observer.observe(ancestor, { attributes: true });
  // The frame may have loaded before this script did.
  sendTheme(frame, true);
}
