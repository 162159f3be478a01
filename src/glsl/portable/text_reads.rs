//! Rewrites each direct read of a text texture as a call: `texture(iGlyph, uv)` becomes `iGlyphAt(uv)`.

use std::collections::{BTreeSet, HashMap};

use super::find_uniform_uses;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Source;
use crate::glsl::rewrite::TokenRewriter;
use crate::glsl::syntax::{ExpressionKind, Syntax};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextRead {
    pub sampler: String,
    pub form: ReadKind,
}

/// The kind of texture read, by the arguments that follow the sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReadKind {
    Position,
    /// A position, and a mipmap level or a bias.
    Level,
    /// A position and its two derivatives.
    Gradient,
    /// Integer texel coordinates and a mipmap level.
    Fetch,
    /// The mipmap level whose size is queried.
    Size,
}

impl ReadKind {
    pub const SUFFIXES: [&str; 3] = ["At", "Texel", "TextureSize"];

    fn from_call(function: &str, argument_count: usize) -> Option<Self> {
        match (function, argument_count) {
            ("texture" | "texture2D", 2) => Some(Self::Position),
            ("texture" | "texture2D" | "textureLod" | "texture2DLod" | "texture2DLodEXT", 3) => {
                Some(Self::Level)
            }
            ("textureGrad" | "texture2DGradEXT", 4) => Some(Self::Gradient),
            ("texelFetch", 3) => Some(Self::Fetch),
            ("textureSize", 2) => Some(Self::Size),
            _ => None,
        }
    }

    /// Returns the suffix that the generated function appends to the sampler's name.
    pub fn get_suffix(self) -> &'static str {
        let [at, texel, size] = Self::SUFFIXES;
        match self {
            Self::Position | Self::Level | Self::Gradient => at,
            Self::Fetch => texel,
            Self::Size => size,
        }
    }
}

/// Rewrites the direct reads of `samplers`, and returns them. Fails for any other use of those samplers.
pub fn replace_reads(
    syntax: &Syntax,
    samplers: &[&str],
    rewriter: &mut TokenRewriter,
    sources: &[Source],
) -> Result<BTreeSet<TextRead>> {
    let mut forms_by_first_argument = HashMap::new();
    for expression in &syntax.expressions {
        let start = expression.tokens.start;
        if let ExpressionKind::Call { arguments } = &expression.kind
            && let Some(form) = ReadKind::from_call(syntax.get_text(start), arguments.len())
            && syntax.get_tokens(arguments[0]).len() == 1
        {
            forms_by_first_argument.insert(start + 2, form);
        }
    }
    let mut reads = BTreeSet::new();
    for &sampler in samplers {
        for token in find_uniform_uses(syntax, sampler) {
            let Some(&form) = forms_by_first_argument.get(&token) else {
                let message =
                    format!("`{sampler}` can be exported to Shadertoy only where it is read directly");
                let help = format!(
                    "it is exported as curves, not as a sampler; write `texture({sampler}, ...)` here"
                );
                return Err(Diagnostic::error(message)
                    .at(syntax.locate_tokens(token..token + 1, sources))
                    .help(help));
            };
            rewriter.words[token - 2] = format!("{sampler}{}", form.get_suffix()).into();
            rewriter.remove_tokens(token..token + 2);
            reads.insert(TextRead { sampler: sampler.into(), form });
        }
    }
    Ok(reads)
}
