// Downloads all passes and images of a step as a ZIP archive of runnable files.

import { createElement } from "../dom.js";
import { loadScriptBytes } from "../gpu/texels.js";
import { buildStandaloneText } from "./standalone.js";
import { createZip } from "./zip.js";
/** @import { StepCode } from "../types.js" */

/**
 * @param {StepCode} code
 * @param {string[]} texts The current text of each file.
 * @throws {import("../gpu/texels.js").DownloadError}
 */
export async function downloadStep(code, texts) {
  const { files, passes, images } = code;
  const entries = new Map(passes.map(({ file }) => [files[file].fileName, new TextEncoder().encode(buildStandaloneText(code, texts, file, images))]));
  for (const [name, script] of images.flatMap(({ scripts }) => Object.entries(scripts))) {
    if (!entries.has(name)) entries.set(name, await loadScriptBytes(script));
  }
  const href = URL.createObjectURL(createZip(entries));
  createElement("a", { href, download: files[0].fileName.replace(/\.\w+$/, ".zip") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
