/**
 * Returns a function that adds `steps` increments to the number literal at `offset`, or undefined if there is none.
 * @param {string} text
 * @param {number} offset Any offset within the literal.
 * @returns {((steps: number) => {text: string, end: number}) | undefined} An increment is at most one unit of the last digit.
 */
export function createNumberAdjuster(text, offset) {
  const head = /[\w.]*$/.exec(text.slice(Math.max(offset - 64, 0), offset))?.[0] ?? "";
  const literal = head + (/^[\w.]*/.exec(text.slice(offset))?.[0] ?? "");
  const keywordPrefix = /^return(?=\.)/.exec(literal)?.[0] ?? "";
  const digits = literal.slice(keywordPrefix.length);
  if (!/^(\d+\.?\d*|\.\d+)$/.test(digits)) return undefined;

  const start = offset - head.length + keywordPrefix.length;
  const after = text.slice(start + digits.length);
  // A minus sign is unary if no operand precedes it.
  const isNegative = /([-+*/=<>(,?:[]|\breturn|^)\s*-$/.test(text.slice(Math.max(start - 64, 0), start));
  const before = text.slice(0, isNegative ? start - 1 : start);
  const value = isNegative ? -Number(digits) : Number(digits);
  const sourceDecimals = digits.split(".")[1]?.length;
  const decimals = sourceDecimals === undefined ? 0 : Math.min(Math.max(sourceDecimals, Math.abs(value) < 2 ? 2 : 1), 20);

  return (steps) => {
    if (steps === 0) return { text, end: text.length - after.length };
    const formatted = (value + steps * 10 ** -decimals).toFixed(decimals).replace(/^-(?=[0.]*$)/, "");
    // Without a space, `--` would lex as a decrement and `return0` as an identifier.
    const space = (formatted.startsWith("-") ? /-$/ : /\w$/).test(before.slice(-1)) ? " " : "";
    return { text: before + space + formatted + after, end: before.length + space.length + formatted.length };
  };
}
