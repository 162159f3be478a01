/** @import { Input } from "./input.js" */

/**
 * Forwards pointer events to `input`. Positions are normalized to 0..1, because the canvas resolution may change.
 * @param {HTMLCanvasElement} canvas
 * @param {Input} input
 * @param {() => void} onChange
 */
export function bindPointerEvents(canvas, input, onChange) {
  let isDown = false;
  let position = [0, 0];
  /** @param {PointerEvent} event */
  const handlePointerEvent = (event) => {
    if (!event.isPrimary) return;
    if (event.type === "pointerdown" && event.button === 0) {
      isDown = true;
      canvas.setPointerCapture(event.pointerId);
    } else if (event.type !== "pointermove") {
      isDown = false;
    }
    // A cancelled pointer has no position.
    if (event.type !== "pointercancel") {
      const box = canvas.getBoundingClientRect();
      position = [(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height];
    }
    input.setPointer(position, isDown);
    onChange();
  };
  canvas.onpointerdown = canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = handlePointerEvent;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Input} input
 * @param {() => void} onChange
 */
export function bindKeyEvents(canvas, input, onChange) {
  canvas.tabIndex = 0;
  canvas.onkeydown = canvas.onkeyup = (event) => {
    // Tab and browser shortcuts keep their default actions, so that the canvas is not a focus trap.
    if (event.key !== "Tab" && !event.ctrlKey && !event.metaKey) event.preventDefault();
    if (event.repeat) return;
    input.setKey(event.keyCode, event.type === "keydown");
    // macOS sends no keyup for keys that were pressed while Command was held.
    if (event.type === "keyup" && event.key === "Meta") input.releaseKeys();
    onChange();
  };
  canvas.onblur = () => {
    input.releaseKeys();
    onChange();
  };
}
