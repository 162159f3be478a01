//! Syntax highlighting, shared by the window and the site.

use std::ops::Range;
use std::path::Path;

use crate::base::paths::has_extension;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::uniforms;
use crate::glsl::vocabulary::{WordKind, classify_word};
use crate::inputs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Keyword,
    Type,
    Builtin,
    Number,
    Comment,
    Directive,
}

/// The highlighted runs of one line, as byte ranges that cover the line.
pub type Runs = Vec<(Range<usize>, Role)>;

/// Returns whether `path` is a Markdown or Org document.
pub fn is_document(path: &Path) -> bool {
    has_extension(path, &["md", "markdown", "org"])
}

/// Returns the runs of each line of a Markdown or Org text. Only shader blocks are highlighted.
pub fn highlight_document(text: &str) -> Vec<Runs> {
    let mut lines = Vec::new();
    for (line, is_in_shader) in text.lines().zip(detect_shader_lines(text)) {
        let colored = if is_in_shader { highlight_glsl(line).pop() } else { None };
        lines.push(colored.unwrap_or(vec![(0..line.len(), Role::Plain)]));
    }
    lines
}

/// Returns, for each line of a Markdown or Org text, whether it is inside a shader block. Blocks are detected by
/// their opening lines, a heuristic that accepts any input.
pub fn detect_shader_lines(text: &str) -> Vec<bool> {
    const OPENINGS: [&str; 8] = [
        "```glsl",
        "```frag",
        "```{.glsl",
        "```plot",
        "#+begin_shader",
        "#+begin_plot",
        "#+begin_src glsl",
        "#+begin_src plot",
    ];
    let mut lines = Vec::new();
    let mut is_in_shader = false;
    for line in text.lines().map(str::trim_start) {
        let starts_with =
            |mark: &str| line.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark));
        is_in_shader &= !starts_with("```") && !starts_with("#+end_");
        lines.push(is_in_shader);
        is_in_shader |= OPENINGS.into_iter().any(starts_with);
    }
    lines
}

/// Highlights GLSL, returning the runs of each of `text.lines()`.
pub fn highlight_glsl(text: &str) -> Vec<Runs> {
    let mut runs = RunsBuilder::default();
    let mut previous = "";
    for lexeme in lex_text(text) {
        let token = &text[lexeme.bytes];
        runs.push_token(token, classify_token(lexeme.kind, token, previous));
        previous = token;
    }
    runs.finish_runs(text)
}

/// Splits a sequence of tokens into per-line runs.
#[derive(Default)]
pub(super) struct RunsBuilder {
    finished: Vec<Runs>,
    current: Runs,
}

impl RunsBuilder {
    pub fn push_token(&mut self, token: &str, role: Role) {
        for (index, segment) in token.split('\n').enumerate() {
            if index > 0 {
                self.finished.push(std::mem::take(&mut self.current));
            }
            if !segment.is_empty() {
                append_run(&mut self.current, segment.len(), role);
            }
        }
    }

    pub fn finish_runs(mut self, text: &str) -> Vec<Runs> {
        self.finished.push(self.current);
        self.finished.truncate(text.lines().count());
        self.finished
    }
}

fn append_run(runs: &mut Runs, length: usize, role: Role) {
    match runs.last_mut() {
        Some((range, last)) if *last == role => range.end += length,
        last => {
            let start = last.map_or(0, |(range, _)| range.end);
            runs.push((start..start + length, role));
        }
    }
}

fn classify_token(kind: TokenKind, token: &str, previous: &str) -> Role {
    match kind {
        TokenKind::LineComment if inputs::is_directive(token) => Role::Directive,
        TokenKind::LineComment | TokenKind::BlockComment | TokenKind::UnclosedComment => Role::Comment,
        TokenKind::Number | TokenKind::Quoted => Role::Number,
        _ if token == "#" || (kind == TokenKind::Word && previous == "#") => Role::Keyword,
        TokenKind::Word => match classify_word(token) {
            Some(WordKind::Keyword | WordKind::Qualifier) => Role::Keyword,
            Some(WordKind::ValueType | WordKind::OtherType) => Role::Type,
            Some(WordKind::Function | WordKind::Es3Function) => Role::Builtin,
            None if token.starts_with("gl_") || token == "texture2D" || uniforms::is_host_uniform(token) => {
                Role::Builtin
            }
            None => Role::Plain,
        },
        _ => Role::Plain,
    }
}
