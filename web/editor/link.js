// Encodes an edit in a URL fragment: `#edit-1:ANCHOR:DATA`. 1 is the format version, and DATA is base64url of zlib of JSON.

import { LANGUAGE } from "../language.js";
/** @import { Changes } from "./draft.js" */

const PREFIX = "#edit-1:";

/**
 * @param {string} anchor
 * @param {Changes} changes
 */
export async function createShareLink(anchor, changes) {
  const stream = new Blob([JSON.stringify(changes)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const data = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new URL(`${PREFIX}${encodeURIComponent(anchor)}:${data}`, location.href).href;
}

/**
 * Decodes the edit for the figure `anchor` from the page's URL.
 * @param {string} anchor
 * @returns {Promise<Changes | undefined>} Rejects if the data is corrupt.
 */
export async function readSharedChanges(anchor) {
  const start = `${PREFIX}${encodeURIComponent(anchor)}:`;
  if (!location.hash.startsWith(start)) return undefined;
  const base64 = location.hash.slice(start.length).replaceAll("-", "+").replaceAll("_", "/");
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  let length = 0;
  const limit = new TransformStream({
    transform(chunk, controller) {
      length += chunk.length;
      if (length > LANGUAGE.mostSketchBytes) throw new RangeError(`the shared edit exceeds ${LANGUAGE.mostSketchBytes} bytes`);
      controller.enqueue(chunk);
    },
  });
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
  return (await new Response(stream).json()) ?? {};
}

/**
 * Replaces the URL fragment with `anchor`.
 * @param {string} anchor
 */
export function clearShareLink(anchor) {
  history.replaceState(history.state, "", `#${encodeURIComponent(anchor)}`);
}
