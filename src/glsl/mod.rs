//! Translates the GLSL that browsers accept to the GLSL that each driver accepts.
//!
//! [`lexer`] splits text, [`preprocess`] expands it, `syntax` parses it and `types` infers each expression's type.
//! [`translate`] then renames the tokens (`names`), rewrites them (`rewrite`) and wraps them. `browser` finds what
//! browsers would reject, and [`log`] maps a driver's errors back to the user's source. [`probe`] instruments a
//! pass to report its variables' values. [`diagnostics`] finds errors without a driver, and [`symbols`] and
//! [`reference`] serve editors.

mod browser;
pub mod diagnostics;
pub mod editing;
pub mod entry;
mod foreign_hosts;
pub mod lexer;
mod line_index;
pub mod log;
pub mod names;
pub mod periodicity;
pub mod portable;
pub mod preprocess;
pub mod probe;
pub mod reference;
mod rewrite;
pub mod symbols;
mod syntax;
#[cfg(test)]
pub mod testing;
pub mod translate;
mod types;
pub mod uniforms;
pub mod vocabulary;

pub use entry::PassKind;
pub use rewrite::numbers::Number;
pub use rewrite::pixel::VIEW_UNIFORM;
pub use translate::{Shader, Target};
pub use types::Scalar;
pub use vocabulary::is_free as is_free_name;
