//! The stack sizes, in bytes, of threads that run recursive parsers. Only the pages in use take memory.

/// Stack size of a parser thread, equal to the main thread's on Linux and macOS (`build.rs` sets that on Windows).
/// The nesting limits assume this size.
pub const PARSER: usize = 8 << 20;
/// Stack size per byte of formula source, because the TeX converter has no recursion limit.
pub const PER_FORMULA_BYTE: usize = 16 << 10;
/// Stack size of the OSC decoder thread, because one packet can nest thousands of bundles.
pub const OSC_DECODER: usize = 128 << 20;
