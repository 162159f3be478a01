import { createButton, findElement, showNotice } from "../dom.js";
import { deviceEvents } from "../gpu/device.js";
import { getPublishedVersion } from "../player/loader.js";
import { listFigureKeys } from "../storage.js";
import { assembleVersion } from "./assemble.js";
import { downloadStep } from "./download.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { clearShareLink, createShareLink, readSharedChanges } from "./link.js";
import { renderRows } from "./rows.js";
import { initShadertoyExport } from "./shadertoy.js";
import { buildStandaloneText } from "./standalone.js";
import { initCopyButton, initViewTabs } from "./views.js";
/** @import { Player } from "../player/player.js" */
/** @import { PlayerScene, StepCode } from "../types.js" */
/** @import { Diagnostic } from "./assemble.js" */

/** A valid edit is displayed immediately. Errors are debounced for longer, because an incomplete token causes them. */
const COMPILE_DELAY_MS = 40;
const ERROR_DELAY_MS = 350;

/** A step's code panel: its file tabs, editor, diagnostics and action buttons. */
export class CodePanel {
  #figure;
  #scene;
  #code;
  #player;
  #selectView;
  /** @type {Editor | undefined} */
  #editor;
  #file = 0;
  /** @type {string[] | undefined} The texts from a share link, which the Source view displays until they are accepted or dismissed. */
  #sharedTexts;
  /** @type {Diagnostic[]} */
  #diagnostics = [];
  #isRunScheduled = false;
  /** Whether the edit may hang the page, and therefore runs only after confirmation. */
  #isSuspended = false;
  /** Whether a diff view is active, in which case the published version runs. */
  #showsDiff = false;
  #errorTimer = 0;

  /**
   * @param {HTMLElement} figure
   * @param {PlayerScene} scene
   * @param {StepCode} code
   * @param {Player} player
   */
  constructor(figure, scene, code, player) {
    this.#figure = figure;
    this.#scene = scene;
    this.#code = code;
    this.#player = player;
    this.draft = new Draft(code.files, listFigureKeys(figure.id));
    this.#selectView = initViewTabs(figure, () => this.#handleViewChange());
    this.#initFileTabs();
    this.#initActions();
    this.draft.addEventListener("change", (event) => this.#handleDraftChange(/** @type {CustomEvent} */ (event).detail.isFromOtherTab));
    // An infinite loop causes a context loss, and would run again on the next context.
    deviceEvents.addEventListener("lost", () => this.#suspendIfNeverDrawn());
    // Code with no loop always terminates, so it is marked as safe even if the page closes before its first frame.
    addEventListener("pagehide", () => {
      const { texts, isEdited } = this.draft;
      if (isEdited && !this.#isSuspended && !/\b(for|while)\b/.test(texts.join())) this.draft.setHasDrawn(texts, true);
    });
    // Check tests the edit, so the edit must be the displayed version.
    figure.querySelector(".check")?.addEventListener("click", () => this.#showsDiff && this.#openView("edit"));

    this.#showsDiff = this.#isDiffView;
    this.#suspendIfNeverDrawn();
    if (this.draft.isEdited || figure.matches(".exercise")) this.#openView("edit");
    if (this.draft.isEdited) this.#runDraft();
    if (this.draft.hasOutdatedEdit) {
      const restore = createButton("Restore my edit", () => this.#runHistoryAction(() => this.draft.undo()));
      this.#showNotice("The author has changed this step since you edited it.", restore);
    }
    this.#renderPanel();
    addEventListener("hashchange", () => this.#loadShareLink());
    void this.#loadShareLink();
  }

  /** Assembles the edited texts into shaders, without compiling them. */
  assembleDraft() {
    return assembleVersion(this.#scene, this.#code, this.draft.texts);
  }

  #initFileTabs() {
    const { files } = this.#code;
    const row = findElement(this.#figure, ".files");
    for (const [index, { name, isListed }] of files.entries()) {
      if (isListed) row.append(Object.assign(createButton(name, () => this.#showFile(index)), { value: String(index) }));
    }
    row.hidden = row.children.length < 2;
    const download = findElement(this.#figure, ".download");
    download.hidden = !this.#scene.passes.some((pass) => pass.isBuffer);
    download.onclick = () => downloadStep(this.#code, this.#texts).catch((error) => this.#showNotice(`${error.message} Try again.`));
  }

  #initActions() {
    const { draft } = this;
    const isFileView = () => ["source", "edit"].includes(this.#figure.dataset.view ?? "");
    initCopyButton(findElement(this.#figure, ".copy"), () => buildStandaloneText(this.#code, this.#texts, isFileView() ? this.#file : 0));
    initCopyButton(findElement(this.#figure, ".share"), () => createShareLink(this.#figure.id, draft.changes));
    initShadertoyExport(this.#figure, () => this.#getCurrentStep());
    findElement(this.#figure, ".undo").onclick = () => this.#runHistoryAction(() => draft.undo());
    findElement(this.#figure, ".redo").onclick = () => this.#runHistoryAction(() => draft.redo());
    findElement(this.#figure, ".reset").onclick = () => {
      draft.replaceTexts(draft.getTextsWith({}));
      findElement(this.#figure, ".undo").focus();
    };
  }

  #getCurrentStep() {
    const { isEdited, texts } = this.draft;
    const version = isEdited ? this.assembleDraft().version : getPublishedVersion(this.#scene);
    const isPeriodChanged = version.period !== this.#scene.period;
    return { isPeriodChanged, files: this.#code.files, texts: isEdited ? texts : undefined, version, values: this.#player.getControlValues(version.controls) };
  }

  /** The texts that the current view displays and that Copy uses. */
  get #texts() {
    if (this.#isDiffView) return this.draft.getTextsWith({});
    return (this.#figure.dataset.view === "source" && this.#sharedTexts) || this.draft.texts;
  }

  get #isDiffView() {
    return ["diff", "split"].includes(this.#figure.dataset.view ?? "");
  }

  #handleViewChange() {
    this.#renderPanel();
    if (this.#showsDiff === this.#isDiffView) return;
    this.#showsDiff = this.#isDiffView;
    if (!this.draft.isEdited) return;
    if (!this.#sharedTexts) this.#showStatus();
    this.#scheduleRun();
  }

  #suspendIfNeverDrawn() {
    if (!this.draft.isEdited || this.draft.hasDrawn !== false) return;
    this.#isSuspended = true;
    this.#showStatus();
    this.#runDraft();
  }

  /** Displays a notice if the edit is not running or is not saved. */
  #showStatus() {
    const { isEdited, isSaved } = this.draft;
    const resumeEdit = () => {
      this.#isSuspended = false;
      this.#showStatus();
      this.#scheduleRun();
    };
    if (!isSaved) this.#showNotice("This browser cannot save your edit. Copy it before you leave.");
    else if (isEdited && this.#showsDiff) this.#showNotice("This is the published code and picture.", createButton("Show my edit", () => this.#openView("edit")));
    else if (this.#isSuspended) this.#showNotice("Your edit has never finished a frame, so it is not running.", createButton("Run it", resumeEdit));
    else this.#showNotice("");
  }

  /** @param {string} view */
  #openView(view) {
    const details = this.#figure.querySelector(/** @type {"details"} */ (".fold"));
    if (details) details.open = true;
    this.#selectView(view);
  }

  /** @param {number} file */
  #showFile(file) {
    this.#file = file;
    this.#renderPanel();
  }

  #renderPanel() {
    const { draft } = this;
    const { view } = this.#figure.dataset;
    if (view === "source") {
      renderRows(findElement(this.#figure, ".source"), this.#texts[this.#file].replace(/\n$/, ""));
    } else if (view === "edit") {
      this.#editor ??= new Editor(findElement(this.#figure, ".editor"), draft, (historyAction) => this.#runHistoryAction(historyAction));
      this.#editor.showFile(this.#file);
      this.#editor.markDiagnostics(this.#diagnostics);
    }
    for (const tab of this.#figure.querySelectorAll(/** @type {"button"} */ (".files button"))) {
      const file = Number(tab.value);
      tab.ariaPressed = String(file === this.#file);
      tab.classList.toggle("changed", this.#texts[file] !== this.#code.files[file].text);
    }
    findElement(this.#figure, "[value=edit]").classList.toggle("changed", draft.isEdited);
    const isEnabled = { undo: draft.canUndo, redo: draft.canRedo, reset: draft.isEdited, share: draft.isEdited };
    for (const [name, isOn] of Object.entries(isEnabled)) findElement(this.#figure, `.${name}`).toggleAttribute("disabled", !isOn);
  }

  /**
   * Runs an undo or a redo, and moves the caret to the change.
   * @param {() => void} historyAction
   */
  #runHistoryAction(historyAction) {
    const before = this.draft.texts;
    historyAction();
    const after = this.draft.texts;
    const file = before[this.#file] === after[this.#file] ? after.findIndex((text, index) => text !== before[index]) : this.#file;
    if (file < 0) return;
    this.#file = file;
    this.#openView("edit");
    this.#editor?.moveCaret(findChangeEnd(before[file], after[file]), false);
  }

  /** @param {boolean} isFromOtherTab */
  #handleDraftChange(isFromOtherTab) {
    const { isEdited, hasDrawn } = this.draft;
    this.#isSuspended = isEdited && (isFromOtherTab ? hasDrawn === false : this.#isSuspended);
    this.#sharedTexts = undefined;
    // The export notice's buttons would copy outdated text.
    showNotice(findElement(this.#figure, ".exported"), "");
    this.#showStatus();
    this.#renderPanel();
    clearTimeout(this.#errorTimer);
    this.#scheduleRun();
  }

  #scheduleRun() {
    if (!this.#isRunScheduled) setTimeout(() => this.#runDraft(), COMPILE_DELAY_MS);
    this.#isRunScheduled = true;
  }

  #runDraft() {
    this.#isRunScheduled = false;
    const { draft } = this;
    if (!draft.isEdited || this.#isSuspended || this.#showsDiff) {
      this.#player.runVersion(getPublishedVersion(this.#scene));
      this.#scheduleDiagnostics([]);
      return;
    }
    const { texts } = draft;
    const { version, diagnostics, diagnoseError } = this.assembleDraft();
    version.onCompileStart = () => draft.setHasDrawn(texts, draft.hasDrawn ?? false);
    version.onFrame = () => draft.setHasDrawn(texts, true);
    version.onCompileEnd = (error) => {
      if (error) draft.setHasDrawn(texts, true);
      if (texts === draft.texts) this.#scheduleDiagnostics(error ? diagnoseError(error) : diagnostics);
    };
    if (diagnostics.some(({ isError }) => isError)) {
      draft.setHasDrawn(texts, true);
      this.#scheduleDiagnostics(diagnostics);
    } else {
      this.#player.runVersion(version);
    }
  }

  /** @param {Diagnostic[]} diagnostics */
  #scheduleDiagnostics(diagnostics) {
    clearTimeout(this.#errorTimer);
    this.#errorTimer = setTimeout(() => this.#showDiagnostics(diagnostics), diagnostics.length ? ERROR_DELAY_MS : 0);
  }

  /** @param {Diagnostic[]} diagnostics */
  #showDiagnostics(diagnostics) {
    this.#diagnostics = diagnostics;
    this.#editor?.markDiagnostics(diagnostics);
    // Deduplicates the diagnostics of a file that several passes include.
    const entries = new Map(diagnostics.map((diagnostic) => [this.#formatDiagnostic(diagnostic), diagnostic]));
    const list = findElement(this.#figure, ".problems");
    list.replaceChildren(...Array.from(entries, ([text, diagnostic]) => {
      return Object.assign(createButton(text, () => this.#goToDiagnostic(diagnostic)), { className: diagnostic.isError ? "faulty" : "doubtful" });
    }));
    list.hidden = entries.size === 0;
  }

  /** @param {Diagnostic} problem */
  #formatDiagnostic({ message, location }) {
    if (!location) return message;
    return `${location.file === 0 ? "" : `${this.#code.files[location.file].name}, `}line ${location.line}: ${message}`;
  }

  /** @param {Diagnostic} problem */
  #goToDiagnostic({ location }) {
    if (!location) return;
    this.#file = location.file;
    this.#openView("edit");
    this.#editor?.moveCaret(this.draft.texts[location.file].split("\n", location.line).join("\n").length, true);
  }

  /** Displays the code from a share link. It runs only after confirmation. */
  async #loadShareLink() {
    const changes = await readSharedChanges(this.#figure.id).catch(() => ({}));
    if (!changes) return;
    const texts = this.draft.getTextsWith(changes);
    const file = texts.findIndex((text, index) => text !== this.#code.files[index].text);
    this.#openView("source");
    const dismissLink = () => {
      clearShareLink(this.#figure.id);
      this.#sharedTexts = undefined;
      this.#showStatus();
      this.#renderPanel();
    };
    if (file < 0) {
      this.#showNotice("This link's edit is corrupt, or is for another version of the step.", createButton("Dismiss", dismissLink));
    } else {
      const acceptLink = () => {
        this.#isSuspended = false;
        dismissLink();
        this.draft.replaceTexts(texts);
        this.#openView("edit");
      };
      this.#sharedTexts = texts;
      this.#file = file;
      this.#showNotice("This link contains an edit, shown below. It is not running.", createButton("Run it", acceptLink), createButton("Dismiss", dismissLink));
    }
    this.#renderPanel();
    findElement(this.#figure, ".panel .notice").scrollIntoView({ block: "center" });
  }

  /**
   * @param {string} text
   * @param {HTMLButtonElement[]} buttons
   */
  #showNotice(text, ...buttons) {
    showNotice(findElement(this.#figure, ".panel .notice"), text, ...buttons);
  }
}

/**
 * Returns the end offset in `after` of the range that differs from `before`.
 * @param {string} before
 * @param {string} after
 */
function findChangeEnd(before, after) {
  let start = 0;
  while (start < after.length && before[start] === after[start]) start++;
  let end = after.length;
  const lengthDelta = after.length - before.length;
  while (end > start + Math.max(lengthDelta, 0) && after[end - 1] === before[end - 1 - lengthDelta]) end--;
  return end;
}
