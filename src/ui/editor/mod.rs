//! A code editor that is independent of sessions. Only visible lines are highlighted and laid out.

mod buffer;
mod code_edits;
mod completion;
mod find;
mod keyboard;
mod layout;
mod line_kinds;
mod movement;

pub use buffer::TextBuffer;
pub use completion::{CompletionContext, CompletionList};
pub use find::FindBar;
pub use keyboard::handle_keys;
pub use layout::{CodeLayout, CodeScroll, VisibleLine};
