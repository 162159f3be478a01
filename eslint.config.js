import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target"] },
  js.configs.recommended,
  { files: ["web/**/*.js"], languageOptions: { globals: globals.browser } },
  // Tests and benchmarks run in Node and hand functions to the page.
  { files: ["tests/**/*.js", "benches/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
