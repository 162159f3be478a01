// `src/site/language.rs` generates this module when it links the script.

export const LANGUAGE: import("./types.js").Language;
