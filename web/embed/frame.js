// Runs in an embedded figure: reports its height to the host page, applies the host's theme, and mutes other figures.

const root = document.documentElement;

function reportHeight() {
  // The target origin is `*`, because the height is not sensitive and the host's origin is unknown.
  parent.postMessage({ glyphtoy: "height", height: Math.ceil(document.body.getBoundingClientRect().height) }, "*");
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.glyphtoy !== "theme") return;
  root.dataset.theme = data.isDark ? "dark" : "light";
  if (data.wantsHeight) reportHeight();
});
// Sibling frames are messaged directly, which works across origins and without the host's script.
document.addEventListener("soundstart", () => {
  for (let index = 0; index < parent.length; index++) {
    if (parent[index] !== window) parent[index].postMessage({ glyphtoy: "mute" }, "*");
  }
});
addEventListener("message", ({ data }) => data?.glyphtoy === "mute" && document.dispatchEvent(new Event("mute")));
new ResizeObserver(reportHeight).observe(document.body);
