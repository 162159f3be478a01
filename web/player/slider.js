/** The distance in CSS pixels after which a touch is classified as a drag or a scroll. */
const TOUCH_SLOP = 8;

/**
 * Calls `onChange` when `range` changes. Browsers change the value on touch start even if the gesture becomes a scroll, so a touch
 * is committed only once it is a tap or a horizontal drag.
 * @param {HTMLInputElement} range
 * @param {(value: number) => void} onChange
 */
export function listenToRange(range, onChange) {
  /** @type {{x: number, y: number, initialValue: string, pendingValue?: string, isScroll: boolean} | undefined} */
  let touch;
  const commitValue = () => {
    const pendingValue = touch?.pendingValue;
    touch = undefined;
    if (pendingValue === undefined) return;
    range.value = pendingValue;
    onChange(range.valueAsNumber);
  };
  range.addEventListener("pointerdown", ({ pointerType, clientX, clientY }) => {
    touch = pointerType === "touch" ? { x: clientX, y: clientY, initialValue: range.value, isScroll: false } : undefined;
  });
  range.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!touch || touch.isScroll) return;
    const deltaX = Math.abs(clientX - touch.x);
    const deltaY = Math.abs(clientY - touch.y);
    if (deltaX > TOUCH_SLOP && deltaX > deltaY) commitValue();
    else if (deltaY > TOUCH_SLOP) touch.isScroll = true;
  });
  range.addEventListener("pointercancel", () => {
    if (touch) touch.isScroll = true;
  });
  range.addEventListener("touchend", () => {
    if (!touch?.isScroll) commitValue();
    touch = undefined;
  });
  range.addEventListener("touchcancel", () => (touch = undefined));
  range.addEventListener("input", () => {
    if (!touch) return onChange(range.valueAsNumber);
    touch.pendingValue = range.value;
    range.value = touch.initialValue;
  });
}
