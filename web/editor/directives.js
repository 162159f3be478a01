// Parses the directives that need no baking, and can therefore be applied in the page.

import { isReservedName } from "../gpu/uniforms.js";
import { getDirectiveName } from "./lexer.js";
import { isValidIdentifier } from "./names.js";
/** @import { Control } from "../types.js" */

/** Matches a quoted argument, a color function such as `rgb(1, 2, 3)`, or an unquoted argument. */
const ARGUMENT = /"((?:[^"\\]|\\.)*)"|[a-z]+\([^)]*\)\S*|\S+/gi;
/** Matches the decimal number syntax that Rust parses. */
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** Matches colors that are independent of style sheets: not `currentcolor`, system colors, `var()` or relative colors. */
const ABSOLUTE_COLOR = /^(#\w+|(rgba?|hsla?|hwb|(ok)?l(ab|ch)|color)\((?!\s*from)[^()]*\)|(?!current|in[ahif]|unset|revert|a[cp]|b(ack|ut)|ca[np]|field|high|link|m(ark|enu)|s(cr|el)|three|vis|win|graytext)[a-z]+)$/i;
const ESCAPE = /\\(?:u\{([\da-f]{1,6})\}|(["\\n]))/gi;

/**
 * Returns the regex matches of a directive's arguments, with their quotes and escapes.
 * @param {string} comment
 */
function splitArguments(comment) {
  const matches = Array.from(comment.replace(/^\/\/\s*@\w+/, "").matchAll(ARGUMENT));
  const commentStart = matches.findIndex(([source]) => source.startsWith("//"));
  return commentStart < 0 ? matches : matches.slice(0, commentStart);
}

/**
 * Returns a directive's arguments, unquoted and unescaped.
 * @param {string} comment
 */
export function parseArguments(comment) {
  const decodeEscape = (/** @type {string} */ _, /** @type {string} */ digits, /** @type {string} */ character) => {
    return digits ? String.fromCodePoint(Math.min(parseInt(digits, 16), 0x10ffff)) : character.replace("n", "\n");
  };
  return splitArguments(comment).map(([source, quoted]) => quoted?.replace(ESCAPE, decodeEscape) ?? source);
}

/**
 * @param {string} comment
 * @returns {{period: number} | {control: Control} | undefined} Undefined if the directive requires a build.
 * @throws {SyntaxError}
 */
export function readDirective(comment) {
  const setting = readSetting(getDirectiveName(comment), parseArguments(comment));
  for (const [source, quoted] of setting ? splitArguments(comment) : []) {
    if (quoted === undefined) {
      assertSyntax(!/^[a-z]+=/i.test(source), `unexpected option \`${source}\`: this directive takes none`);
      assertSyntax(!/^("|['“”„‘’«»].)/.test(source), `put ${source} between straight double quotes`);
    } else {
      assertSyntax(!quoted.replace(ESCAPE, "").includes("\\"), 'unknown escape: expected \\", \\\\, \\n or \\u{...}');
    }
  }
  return setting;
}

/**
 * @param {string} name
 * @param {string[]} args
 * @returns {ReturnType<typeof readDirective>}
 */
function readSetting(name, args) {
  switch (name) {
    case "loop":
      assertSyntax(args.length === 1 && isPositive(parseNumber(args[0])), "write @loop SECONDS, with a number above 0");
      return { period: Number(args[0]) };
    case "accent":
      assertSyntax(args.length === 1, "write @accent COLOR");
      return { control: { kind: "color", name: "iAccent", default: readColor(args[0]) } };
    case "color":
      assertSyntax(args.length === 2, "write @color NAME COLOR");
      return { control: { kind: "color", name: readName(args[0]), default: readColor(args[1]) } };
    case "slider":
      return { control: readSlider(args) };
    case "select":
      return { control: readSelect(args) };
    default:
      return undefined;
  }
}

/**
 * @param {string[]} args
 * @returns {Control}
 */
function readSlider([name, ...args]) {
  const numbers = args.map(parseNumber);
  assertSyntax([3, 4].includes(numbers.length) && numbers.every(Number.isFinite), "write @slider NAME MIN MAX DEFAULT [STEP]");
  const [min, max, value, step = null] = numbers;
  assertSyntax(Math.fround(max) > Math.fround(min), `MAX (${max}) must be greater than MIN (${min})`);
  assertSyntax(value >= min && value <= max, `the default must be from ${min} to ${max}`);
  assertSyntax(step === null || isPositive(step), `STEP must be greater than 0, not ${step}`);
  return { kind: "slider", name: readName(name), min, max, step, default: [value, 0, 0] };
}

/**
 * @param {string[]} words
 * @returns {Control}
 */
function readSelect([name, index, ...options]) {
  assertSyntax(/^\+?\d+$/.test(index) && Number(index) < options.length, "write @select NAME DEFAULT_INDEX OPTION..., counting from 0");
  return { kind: "select", name: readName(name), options, default: [Number(index), 0, 0] };
}

/** @param {string} argument */
function readName(argument) {
  assertSyntax(isValidIdentifier(argument), `\`${argument}\` cannot name a uniform`);
  assertSyntax(!isReservedName(argument), `\`${argument}\` is one of the host's own uniforms`);
  return argument;
}

/**
 * @param {string} argument
 * @returns {[number, number, number]}
 */
function readColor(argument) {
  assertSyntax(CSS.supports("color", argument) && ABSOLUTE_COLOR.test(argument), `\`${argument}\` is not a CSS color`);
  const context = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  context.fillStyle = argument;
  context.fillRect(0, 0, 1, 1);
  const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
  return [red / 255, green / 255, blue / 255];
}

/**
 * Returns NaN unless `argument` is a number in the range of a 32-bit float.
 * @param {string} argument
 */
function parseNumber(argument) {
  return NUMBER.test(argument) && Number.isFinite(Math.fround(Number(argument))) ? Number(argument) : NaN;
}

/** @param {number} number */
function isPositive(number) {
  return Math.fround(number) > 0;
}

/**
 * @param {boolean} isValid
 * @param {string} message
 */
function assertSyntax(isValid, message) {
  if (!isValid) throw new SyntaxError(message);
}
