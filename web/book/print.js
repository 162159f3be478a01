// MathML has no line breaking, so `print.css` scales each formula to the paper from its width in ems.

addEventListener("beforeprint", () => {
  const formulas = document.querySelectorAll("math");
  for (const { style } of formulas) style.width = "max-content";
  const widths = Array.from(formulas, (formula) => formula.scrollWidth / parseFloat(getComputedStyle(formula).fontSize));
  for (const [index, { style }] of formulas.entries()) {
    style.width = "";
    style.setProperty("--em-width", String(widths[index] || 1));
  }
});
