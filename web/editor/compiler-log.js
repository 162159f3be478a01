// Converts the compiler log of an edited pass to diagnostics located in the reader's source.

import { LANGUAGE } from "../language.js";
import { READER_SOURCE_STRING } from "./wrapping.js";
/** @import { Diagnostic } from "./assemble.js" */
/** @import { WrappedPass } from "./wrapping.js" */

/**
 * @param {string} log
 * @param {Pick<WrappedPass, "locations" | "entryHelp">} pass
 * @returns {Diagnostic[]}
 */
export function parseCompilerLog(log, { locations, entryHelp }) {
  const entries = log.split("\n").filter((entry) => entry.trim() && !entry.startsWith("WARNING:"));
  const diagnostics = (entries.length ? entries : ["shader compilation failed with an empty log"]).map((entry) => {
    const [, string, number, message] = /** @type {string[]} */ (/^(?:ERROR: )?(?:(\d+):(\d+): )?(?:'' : +)?(.*)/.exec(entry));
    const isInReaderString = Number(string) === READER_SOURCE_STRING;
    const location = isInReaderString ? locations[Number(number) - 1] : undefined;
    if (location || !isInReaderString) return { message: applyHint(message), location, isError: true };
    // The error is in the generated code after the reader's, so the original message would name only generated symbols.
    const explanation = /syntax error|end of file/i.test(message) ? "the code ends too early: add the missing `}`, `)`, `;` or `#endif`" : entryHelp;
    return { message: explanation, location: locations.at(-1), isError: true };
  });
  // Further errors on the same line are usually cascading errors.
  return diagnostics.filter(({ location }, index) => !location || location !== diagnostics[index - 1]?.location);
}

/** @param {string} message */
function applyHint(message) {
  const hint = LANGUAGE.editing.hints.find(([pattern]) => RegExp(pattern).test(message));
  return hint ? message.replace(RegExp(hint[0]), hint[1]) : message;
}
