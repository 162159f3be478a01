import { createElement, findElement } from "../dom.js";
import { getDevice } from "../gpu/device.js";
import { CompileError } from "../gpu/program.js";
import { getPublishedVersion } from "../player/loader.js";
import { findMismatch } from "./check.js";
import { getSolvedHashes, markSolved } from "./progress.js";
/** @import { CodePanel } from "../editor/panel.js" */
/** @import { Player } from "../player/player.js" */
/** @import { PlayerScene } from "../types.js" */
/** @import { Mismatch } from "./check.js" */

/** The pixel count of the check's frames, which is independent of the screen size. */
const CHECKED_PIXELS = 480 * 270;
const COMPILE_ERROR_MESSAGE = "The code has a compile error. Fix it before checking.";

/** Runs the preview's checks one at a time, so that only one exercise holds GPU memory for them. */
let previewChecks = Promise.resolve();

/**
 * Initializes an exercise's Check and Difference buttons.
 * @param {HTMLElement} figure
 * @param {{scene: PlayerScene, target: PlayerScene, aspect: number, player: Player, panel: CodePanel}} parts
 */
export function initExercise(figure, { scene, target, aspect, player, panel }) {
  const verdict = findElement(figure, ".verdict");
  const differenceButton = findElement(figure, ".difference");
  /** @param {boolean} isShown */
  const showDifference = (isShown) => {
    differenceButton.ariaPressed = String(isShown);
    findElement(figure, ".target .label").textContent = isShown ? "Difference" : "Target";
    player.showDifference(isShown);
  };
  /**
   * @param {"solved" | "unsolved" | "checking" | ""} state
   * @param {string} text
   */
  const setVerdict = (state, text) => {
    verdict.dataset.state = state;
    verdict.textContent = text;
  };
  const height = 2 * Math.round(Math.sqrt(CHECKED_PIXELS / aspect) / 2);
  const exercise = { scene, target, size: { width: Math.round(height * aspect), height } };
  // The target is included, so that a changed solution invalidates the result.
  const hashAnswer = () => hashText(JSON.stringify([panel.draft.texts, target.passes.map(({ code }) => code)]));
  const showSolvedState = () => {
    const hashes = getSolvedHashes(figure.id);
    if (hashes.includes(hashAnswer())) setVerdict("solved", "Solved");
    else setVerdict("", hashes.length > 0 ? "You solved this earlier. This code is not checked." : "Edit the code until the pictures match.");
  };

  /** @param {AbortSignal} signal */
  const runCheck = async (signal) => {
    const { version, diagnostics } = panel.assembleDraft();
    const device = getDevice();
    if (!device) throw new Error("WebGL2 is currently unavailable in this browser.");
    if (diagnostics.some(({ isError }) => isError)) throw new Error(COMPILE_ERROR_MESSAGE);
    const onProgress = (/** @type {number} */ fraction) => verdict.style.setProperty("--progress", `${5 * Math.floor(20 * fraction)}%`);
    const mismatch = await findMismatch(device, { ...exercise, version }, { signal, onProgress });
    showDifference(mismatch?.pixels !== undefined);
    if (mismatch) {
      if (mismatch.pixels && mismatch.time > 0) player.pauseAt(mismatch.time);
      setVerdict("unsolved", describeMismatch(mismatch, [...scene.devices, ...target.devices]));
    } else {
      markSolved(figure.id, hashAnswer());
      setVerdict("solved", "Solved. The pictures match.");
    }
  };

  let controller = new AbortController();
  findElement(figure, ".check").onclick = () => {
    if (verdict.dataset.state === "checking") return;
    setVerdict("checking", "Checking…");
    controller = new AbortController();
    const { signal } = controller;
    runCheck(signal).catch((error) => signal.aborted || setVerdict("unsolved", error instanceof CompileError ? COMPILE_ERROR_MESSAGE : error.message));
  };
  differenceButton.onclick = () => showDifference(differenceButton.ariaPressed !== "true");
  panel.draft.addEventListener("change", () => {
    controller.abort();
    showSolvedState();
  });
  showSolvedState();
  findElement(figure, ".task").hidden = false;
  // The figure's player already reports load errors.
  if (document.documentElement.dataset.build) previewChecks = previewChecks.then(() => warnIfStartPasses(figure, exercise)).catch(console.warn);
}

/**
 * Under `glyphtoy serve`: adds a warning to the preview's panel if the published code passes the check.
 * @param {HTMLElement} figure
 * @param {Omit<import("./check.js").Exercise, "version">} exercise
 */
async function warnIfStartPasses(figure, exercise) {
  const device = getDevice();
  if (!device || (await findMismatch(device, { ...exercise, version: getPublishedVersion(exercise.scene) }))) return;
  figure.dataset.problem ??= "warnings";
  const link = createElement("a", { href: `#${encodeURIComponent(figure.id)}` }, figure.dataset.step ?? "");
  const message = " already passes Check with no edit. Make its solution differ from its starting code in picture or sound.";
  findElement(document, ".preview").prepend(createElement("p", { className: "exercise-warning", role: "alert" }, "The exercise ", link, message));
}

/**
 * @param {Mismatch} mismatch
 * @param {string[]} devices The names of the capture devices that the exercise reads.
 */
function describeMismatch({ time, condition, pixels }, devices) {
  const seconds = Number(time.toFixed(2));
  const conditionText = condition ? ` ${condition}` : seconds > 0 ? ` at ${seconds} s` : "";
  if (!pixels) return `Not yet: the sound differs${conditionText}.`;
  const testSignal = devices.length > 0 ? `, with a test signal as the ${[...new Set(devices)].join(" and ")}` : "";
  const hint = pixels.isEdgesOnly ? " Only the edges differ: compare their softness and position." : "";
  return `Not yet: ${Number((100 * pixels.fraction).toPrecision(2))}% of the picture differs${conditionText}${testSignal}.${hint}`;
}

/**
 * Returns the 32-bit FNV-1a hash of the UTF-16 code units of `text`.
 * @param {string} text
 */
function hashText(text) {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 0;
}
