// Persists the sidebar's scroll position across pages, and keeps the current page's link visible.

const SCROLL_KEY = "glyphtoy-sidebar";

/** @param {HTMLElement} sidebar */
function persistScrollPosition(sidebar) {
  const scrollToCurrentPage = () => {
    const current = sidebar.querySelector("[aria-current]");
    if (!(current instanceof HTMLElement)) return;
    const top = current.offsetTop - sidebar.scrollTop;
    const isInView = top >= 0 && top + current.offsetHeight <= sidebar.clientHeight;
    if (!isInView) sidebar.scrollTop = current.offsetTop - sidebar.clientHeight / 2;
  };
  try {
    sidebar.scrollTop = Number(sessionStorage.getItem(SCROLL_KEY));
    addEventListener("pagehide", () => sessionStorage.setItem(SCROLL_KEY, String(sidebar.scrollTop)));
  } catch {
    // If storage is blocked, the scroll position stays 0.
  }
  scrollToCurrentPage();
  sidebar.addEventListener("toggle", scrollToCurrentPage);
  // A same-page link would otherwise leave the popover open.
  sidebar.addEventListener("click", (event) => {
    if (event.target instanceof Element && event.target.closest("a")) sidebar.togglePopover(false);
  });
}

const sidebar = document.querySelector(".sidebar");
if (sidebar instanceof HTMLElement) persistScrollPosition(sidebar);
