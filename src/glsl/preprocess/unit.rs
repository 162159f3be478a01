//! The preprocessor's output for one pass.

use std::collections::{BTreeSet, HashSet};

use super::{Token, tokenize_generated};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;

/// The kind of entry point of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    MainImage,
    /// `mainImage` is a macro, wrapped in [`MACRO_ENTRY`].
    Macro,
    Main,
    Cubemap,
    Sound,
    /// The legacy `mainSound`, whose only parameter is the time.
    SoundOfTime,
}

impl Entry {
    pub fn get_function_name(self) -> &'static str {
        match self {
            Self::MainImage => "mainImage",
            Self::Macro => "glyphtoy_entry",
            Self::Main => "main",
            Self::Cubemap => "mainCubemap",
            Self::Sound | Self::SoundOfTime => "mainSound",
        }
    }
}

pub const MACRO_ENTRY: &str = "void glyphtoy_entry(out vec4 glyphtoy_color, vec2 glyphtoy_pixel) \
                               { mainImage(glyphtoy_color, glyphtoy_pixel); }";

/// Functions in a pass's tokens that the generated `main` calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hooks {
    /// The name of a `vec4 ()` function whose result replaces `gl_FragCoord` in the user's code.
    pub position: Option<&'static str>,
    /// The name of a `void ()` function that is called before the entry point.
    pub start: Option<&'static str>,
    /// The name of a `vec4 (vec4)` function that maps the entry point's color to the output color.
    pub finish: Option<&'static str>,
}

/// Preprocessing metadata that the output tokens do not retain.
#[derive(Debug, Default)]
pub struct Trace {
    /// The index of each source that was read.
    pub sources: BTreeSet<usize>,
    /// The span of the macro name in each active `#define`.
    pub definitions: Vec<Span>,
    pub expansions: Vec<Expansion>,
    /// The first macro call that applies `##`.
    pub first_paste: Option<Span>,
    /// The span of the directive name of each conditional branch that was taken.
    pub taken_branches: HashSet<Span>,
}

/// One macro invocation.
#[derive(Clone, Copy, Debug)]
pub struct Expansion {
    /// The span of the macro's name at the invocation.
    pub origin: Span,
    /// The span of the macro's name in its `#define`; empty for a predefined macro.
    pub definition: Span,
}

/// One pass with its includes and macros expanded.
#[derive(Debug, Default)]
pub struct Unit {
    pub tokens: Vec<Token>,
    /// The `//` comments that may be directives, outside skipped branches.
    pub tagged_comments: Vec<Span>,
    pub entry: Option<Entry>,
    pub hooks: Hooks,
    /// Whether the unit is a probe, which runs for so few pixels that compile time matters more than frame time.
    pub is_probe: bool,
    /// Whether the camera transforms the pass's pixel positions.
    pub has_camera: bool,
    pub trace: Trace,
    /// The code that [`Self::prepend_code`] has added.
    pub generated: String,
    /// The number of tokens in `generated`.
    generated_token_count: usize,
    /// The preprocessing errors. `tokens` still contains the valid code.
    pub errors: Vec<Diagnostic>,
}

impl Unit {
    pub fn from_tokens(tokens: Vec<Token>, entry: Option<Entry>, hooks: Hooks) -> Self {
        Self { tokens, entry, hooks, ..Self::default() }
    }

    /// Inserts `code`, which has no macros, before the user's code and after any code prepended earlier.
    pub fn prepend_code(&mut self, code: &str, site: Span) {
        let tokens = tokenize_generated(code, site);
        let position = self.generated_token_count;
        self.generated_token_count += tokens.len();
        self.tokens.splice(position..position, tokens);
        self.generated += code;
    }
}
