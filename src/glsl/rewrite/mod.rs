//! The translator's rewrites of the user's tokens, one per module.

pub mod brace_lists;
pub mod initializers;
pub mod numbers;
pub mod operands;
pub mod pixel;
pub mod quirks;
pub mod shims;
mod token_rewriter;
pub mod uniform_declarations;
pub mod zeroing;

pub use token_rewriter::{Insertions, TokenRewriter};
