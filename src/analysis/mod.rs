//! Editor queries on a sketch or a lesson, shared by the window's editor and the language server.
//!
//! A [`Project`] is an opened file with unsaved texts overlaid on the saved files. Each query reparses the project
//! with the same loader and parser as rendering, and returns byte ranges in files.

mod branches;
mod caret;
mod colors;
mod completion;
mod describe;
mod diagnostics;
mod directive_completion;
mod directive_line;
mod fixes;
mod loops;
mod outline;
mod project;
mod rename;
mod signatures;
mod sketch;
#[cfg(test)]
mod tests;
mod text;
mod usages;

pub use colors::{find_swatches, format_color};
pub use completion::{Completion, CompletionKind, Completions, TRIGGERS, find_completions};
pub use describe::{describe_symbol, find_definition};
pub use diagnostics::{FileDiagnostic, FileReport, SketchReport};
pub use fixes::find_quick_fix;
pub use loops::{OPEN_SEAM_MESSAGE, check_loop, explain_open_seam};
pub use outline::{OutlineSymbol, build_outline};
pub use project::{FileTexts, Project};
pub use rename::{find_rename_range, rename_symbol};
pub use signatures::find_signatures;
pub use text::{FileEdit, FileRange, IndexedText, format_short_location};
pub use usages::{Workspace, find_references};
