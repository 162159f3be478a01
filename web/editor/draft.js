import { loadStoredValue, storeValue } from "../storage.js";
/** @import { SourceFile } from "../types.js" */

const FORMAT = 2;
/** Keystrokes less than this many milliseconds apart form one undo step. */
const TYPING_PAUSE_MS = 700;
const MAX_UNDO_STEPS = 200;
const MAX_DISCARDED_EDITS = 10;

/**
 * The texts that differ from the published ones, by file name.
 * @typedef {Record<string, string>} Changes
 */

/**
 * @typedef {object} StoredEdit
 * @property {number} format
 * @property {Changes} changes
 * @property {Record<string, string>} hashes The hashes of the published texts, by file name.
 * @property {Changes[]} discarded The edits that Reset, a link or another tab replaced, oldest first.
 * @property {boolean} [hasDrawn] See `Draft.hasDrawn`. Format 1 lacks it.
 */

/**
 * Moves the edit stored under `aliasKey` to `key`. If both have one, the alias's becomes the latest discarded edit.
 * @param {string[]} storageKeys
 * @returns {string} The key to use, which is `aliasKey` if the storage is full.
 */
function mergeAlias([key, aliasKey]) {
  const [canonical, alias] = [loadStoredValue(key), loadStoredValue(aliasKey)];
  if (key === aliasKey || ![1, FORMAT].includes(alias?.format)) return key;
  const hasFiles = (/** @type {Changes} */ changes) => Object.keys(changes ?? {}).length > 0;
  const [current, other] = hasFiles(canonical?.changes) ? [canonical, alias] : [alias, canonical];
  const discarded = [other?.discarded, current.discarded, other?.changes].flat().filter(hasFiles);
  if (!storeValue(key, { ...current, format: FORMAT, discarded })) return aliasKey;
  storeValue(aliasKey, null);
  return key;
}

/** The edited texts of a step's files, with undo history. It is persisted in `localStorage`. */
export class Draft extends EventTarget {
  #files;
  #key;
  /** @type {string[][]} */
  #undoStack = [];
  /** @type {string[][]} */
  #redoStack = [];
  /** @type {Changes[]} */
  #discarded = [];
  /** The stored value as this tab last read or wrote it, as JSON. */
  #lastStored = "";
  #isFromOtherTab = false;
  /** @type {boolean | undefined} Whether the texts have rendered a frame or failed to compile, and so cannot hang the page. */
  hasDrawn;
  #lastChange = { gesture: /** @type {unknown} */ (undefined), time: 0 };
  /** Whether the published step changed after the edit was saved. The edit is then on the undo stack. */
  hasOutdatedEdit = false;
  isSaved = true;

  /**
   * @param {SourceFile[]} files
   * @param {string[]} figureKeys The figure's canonical key, then its alias.
   */
  constructor(files, figureKeys) {
    super();
    this.#files = files;
    this.#key = mergeAlias(figureKeys.map((key) => `glyphtoy-edit:${key}`));
    /** The current text of each file. */
    this.texts = this.getTextsWith({});

    const stored = this.#loadStored();
    this.hasOutdatedEdit = stored.isOutdated;
    this.#discarded = stored.discarded;
    if (stored.isOutdated) this.#archiveChanges(stored.changes);
    else [this.texts, this.hasDrawn] = [this.getTextsWith(stored.changes), stored.hasDrawn];
    this.#undoStack = this.#discarded.map((changes) => this.getTextsWith(changes));
    for (const type of ["storage", "pageshow"]) addEventListener(type, () => this.#syncFromOtherTab());
  }

  /** Reads the stored edit in either format. It is outdated if the author has changed a file that it changes. */
  #loadStored() {
    const value = loadStoredValue(this.#key);
    this.#lastStored = JSON.stringify(value);
    /** @type {Partial<StoredEdit>} */
    const stored = [1, FORMAT].includes(value?.format) ? value : {};
    const changes = stored.changes ?? {};
    const isCurrent = (/** @type {string} */ name) => this.#files.some((file) => file.fileName === name && file.hash === stored.hashes?.[name]);
    // Format 1 stores a single discarded edit, not an array.
    return { changes, discarded: [stored.discarded ?? []].flat(), hasDrawn: stored.hasDrawn, isOutdated: !Object.keys(changes).every(isCurrent) };
  }

  get #isStoredElsewhere() {
    return JSON.stringify(loadStoredValue(this.#key)) !== this.#lastStored;
  }

  /** Loads the edit that another tab has saved, as an undoable change. */
  #syncFromOtherTab() {
    if (!this.#isStoredElsewhere) return;
    const stored = this.#loadStored();
    this.#discarded = stored.discarded;
    if (stored.isOutdated) return this.#archiveChanges(stored.changes);
    const texts = this.getTextsWith(stored.changes);
    if (texts.some((text, index) => text !== this.texts[index])) {
      if (!this.#isFromOtherTab) this.#pushUndoState();
      [this.texts, this.#isFromOtherTab, this.#lastChange.gesture] = [texts, true, undefined];
    }
    this.hasDrawn = stored.hasDrawn;
    this.dispatchEvent(new CustomEvent("change", { detail: { isFromOtherTab: true } }));
  }

  /**
   * Saves whether `texts` have finished a frame, unless they have been replaced.
   * @param {string[]} texts
   * @param {boolean} hasDrawn
   */
  setHasDrawn(texts, hasDrawn) {
    if (texts !== this.texts || hasDrawn === this.hasDrawn || this.#isStoredElsewhere) return;
    this.hasDrawn = hasDrawn;
    this.#saveEdit();
  }

  /**
   * Returns the published texts with `changes` applied.
   * @param {Changes} [changes] Untrusted input.
   */
  getTextsWith(changes) {
    return this.#files.map(({ fileName, text }) => {
      const changed = changes?.[fileName];
      return typeof changed === "string" ? changed.replace(/\r\n?/g, "\n") : text;
    });
  }

  get changes() {
    const changed = this.#files.map(({ fileName }, index) => [fileName, this.texts[index]]);
    return /** @type {Changes} */ (Object.fromEntries(changed.filter(([, text], index) => text !== this.#files[index].text)));
  }

  get isEdited() {
    return Object.keys(this.changes).length > 0;
  }

  get canUndo() {
    return this.#undoStack.length > 0;
  }

  get canRedo() {
    return this.#redoStack.length > 0;
  }

  /**
   * @param {number} file
   * @param {string} text
   * @param {"typing" | object} gesture Changes with the same gesture are undone together.
   */
  setFileText(file, text, gesture) {
    const time = performance.now();
    const isPause = gesture === "typing" && time - this.#lastChange.time > TYPING_PAUSE_MS;
    if (isPause || gesture !== this.#lastChange.gesture) this.#pushUndoState();
    this.#setTexts(this.texts.with(file, text));
    this.#lastChange = { gesture, time };
  }

  /**
   * Replaces all texts. `undo` restores the previous ones, even after a reload.
   * @param {string[]} texts
   */
  replaceTexts(texts) {
    this.#archiveChanges(this.changes);
    this.#pushUndoState();
    this.#setTexts(texts);
  }

  undo() {
    this.#moveInHistory(this.#undoStack, this.#redoStack);
  }

  redo() {
    this.#moveInHistory(this.#redoStack, this.#undoStack);
  }

  /**
   * @param {string[][]} from
   * @param {string[][]} to
   */
  #moveInHistory(from, to) {
    const texts = from.pop();
    if (!texts) return;
    to.push(this.texts);
    this.#setTexts(texts);
  }

  #pushUndoState() {
    this.#undoStack = [...this.#undoStack.slice(-MAX_UNDO_STEPS), this.texts];
    this.#redoStack = [];
  }

  /** @param {Changes} changes */
  #archiveChanges(changes) {
    if (Object.keys(changes).length > 0) this.#discarded = [...this.#listDiscardedExcept(changes), changes].slice(-MAX_DISCARDED_EDITS);
  }

  /** @param {Changes} changes */
  #listDiscardedExcept(changes) {
    return this.#discarded.filter((discarded) => JSON.stringify(discarded) !== JSON.stringify(changes));
  }

  /** @param {string[]} texts */
  #setTexts(texts) {
    if (this.#isFromOtherTab) this.#archiveChanges(this.changes);
    // Another tab has saved an edit whose storage event is still pending.
    if (this.#isStoredElsewhere) this.#archiveChanges(this.#loadStored().changes);
    this.texts = texts;
    this.hasOutdatedEdit = this.hasDrawn = this.#isFromOtherTab = false;
    this.#lastChange.gesture = undefined;
    this.#saveEdit();
    this.dispatchEvent(new CustomEvent("change", { detail: { isFromOtherTab: false } }));
  }

  #saveEdit() {
    const { changes, hasDrawn } = this;
    const hashes = Object.fromEntries(this.#files.map(({ fileName, hash }) => [fileName, hash]));
    /** @type {StoredEdit} */
    const stored = { format: FORMAT, changes, hashes, discarded: this.#listDiscardedExcept(changes), hasDrawn };
    this.isSaved = storeValue(this.#key, this.isEdited || stored.discarded.length > 0 ? stored : null);
    this.#lastStored = JSON.stringify(loadStoredValue(this.#key));
  }
}
