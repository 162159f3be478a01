//! The GLSL preprocessor, with `#include`.
//!
//! Drivers never receive a macro, because their preprocessors differ from browsers', and later rewrites need the
//! declarations inside macros.

mod condition;
mod lines;
mod macros;
#[cfg(test)]
mod tests;
mod token;
mod unit;

use std::collections::HashSet;
use std::sync::Arc;

use super::lexer::{TokenKind, lex_text};
use super::line_index::LineIndex;
use crate::base::diagnostic::{Diagnostic, Result, extend_unique};
use crate::base::limits;
use crate::base::source::{Source, Span};
pub use lines::{PreprocessorLine, find_preprocessor_lines};
use macros::Macros;
pub use macros::{EXTENSION_MACROS, list_predefined_macros};
pub use token::{Token, tokenize_generated};
pub use unit::{Entry, Hooks, MACRO_ENTRY, Trace, Unit};

/// The common preprocessor directive names.
pub const PREPROCESSOR_DIRECTIVES: [&str; 10] =
    ["define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "pragma"];

/// An error whose span is not yet resolved to a location.
struct SpannedError {
    span: Span,
    error: Diagnostic,
    /// Whether preprocessing must stop, because it would be too slow or never terminate.
    is_fatal: bool,
}

impl SpannedError {
    fn new(span: Span, message: impl Into<String>) -> Self {
        Self::from_diagnostic(span, Diagnostic::error(message))
    }

    fn from_diagnostic(span: Span, error: Diagnostic) -> Self {
        Self { span, error, is_fatal: false }
    }

    fn new_fatal(span: Span, error: Diagnostic) -> Self {
        Self { span, error, is_fatal: true }
    }
}

/// Provides the preprocessor's source texts.
pub trait Includes {
    fn get_sources(&self) -> &[Source];
    /// Resolves `path`, which appears at `span`, to a source index.
    fn include_file(&mut self, path: &str, span: Span) -> Result<usize>;
}

/// The error limit. Resolving each location scans the source text.
const MAX_ERRORS: usize = 10;

/// Preprocesses the source at index `source`. `bytes` accumulates the text size read by all passes of a sketch.
///
/// It recovers from errors, and stops early only if a limit is exceeded.
pub fn preprocess_source(source: usize, includes: &mut dyn Includes, bytes: &mut usize) -> Unit {
    let mut preprocessor = Preprocessor {
        includes,
        bytes,
        macros: Macros::new(),
        include_stack: Vec::new(),
        once_sources: HashSet::new(),
        pending: Vec::new(),
        unit: Unit::default(),
    };
    let read = preprocessor.process_source(source, Span::new(source, 0..0));
    if let Err(error) = read.and_then(|()| preprocessor.finish_unit(source)) {
        preprocessor.report_error(error);
    }
    preprocessor.unit.trace.expansions = preprocessor.macros.expansions;
    preprocessor.unit.trace.first_paste = preprocessor.macros.first_paste;
    preprocessor.unit
}

/// An entry of the include stack.
#[derive(Clone, Copy, PartialEq)]
struct IncludeFrame {
    source: usize,
    macro_revision: usize,
}

struct Branch {
    if_span: Span,
    is_active: bool,
    /// Whether all later branches of this `#if` are skipped.
    is_resolved: bool,
    has_else: bool,
}

struct Preprocessor<'a> {
    includes: &'a mut dyn Includes,
    bytes: &'a mut usize,
    macros: Macros,
    /// The sources being read, outermost first.
    include_stack: Vec<IncludeFrame>,
    once_sources: HashSet<usize>,
    /// Tokens not yet expanded, since a macro's arguments may span lines and `#if`s.
    pending: Vec<Token>,
    unit: Unit,
}

impl Preprocessor<'_> {
    fn report_error(&mut self, spanned: SpannedError) {
        if self.unit.errors.len() < MAX_ERRORS {
            let location = spanned.span.to_location(self.includes.get_sources());
            extend_unique(&mut self.unit.errors, [spanned.error.at(location)]);
        }
    }

    fn process_source(&mut self, source: usize, include_span: Span) -> Result<(), SpannedError> {
        let text = Arc::clone(&self.includes.get_sources()[source].text);
        self.enter_source(source, text.len())
            .map_err(|error| SpannedError::new_fatal(include_span, error))?;
        let mut branches: Vec<Branch> = Vec::new();
        let mut line: Vec<Token> = Vec::new();
        let mut continued = None;
        for lexeme in lex_text(&text) {
            let span = Span::new(source, lexeme.bytes.clone());
            let lexeme_text = &text[lexeme.bytes];
            match lexeme.kind {
                TokenKind::Newline => self.process_line(&mut line, &mut branches)?,
                TokenKind::UnclosedComment => {
                    self.report_error(SpannedError::new(span, "this comment is not closed"))
                }
                TokenKind::LineComment
                    if is_active(&branches) && lexeme_text[2..].trim_start().starts_with('@') =>
                {
                    self.unit.tagged_comments.push(span);
                }
                TokenKind::Continuation => {
                    let follows_token = line.last().is_some_and(|last| last.origin.end == span.start);
                    continued = (follows_token || continued == Some(span.start)).then_some(span.end);
                }
                TokenKind::LineComment | TokenKind::BlockComment | TokenKind::Space => {}
                kind => {
                    let token =
                        Token { kind, text: lexeme_text.into(), origin: span, site: span, no_expand: false };
                    // A continuation may fall in the middle of a word.
                    if continued == Some(span.start)
                        && let Some(last) = line.last_mut()
                        && let Some(joined) = last.paste_token(&token)
                    {
                        let origin = Span { end: span.end, ..joined.origin };
                        *last = Token { origin, site: origin, ..joined };
                    } else {
                        line.push(token);
                    }
                }
            }
        }
        self.process_line(&mut line, &mut branches)?;
        self.include_stack.pop();
        if let Some(open) = branches.last() {
            self.report_error(SpannedError::new(open.if_span, "this `#if` has no `#endif`"));
        }
        Ok(())
    }

    fn enter_source(&mut self, source: usize, length: usize) -> Result<()> {
        let entered = IncludeFrame { source, macro_revision: self.macros.revision() };
        // Re-entering a source with different macros is allowed, because include guards end a cycle that way.
        let visits = self.include_stack.iter().filter(|visit| visit.source == source).count();
        if self.include_stack.contains(&entered) || visits > 1 {
            let sources = self.includes.get_sources();
            let last_visit = self.include_stack.iter().rposition(|visit| visit.source == source).unwrap_or(0);
            let chain = self.include_stack[last_visit..].iter().chain([&entered]);
            let names: Vec<&str> = chain.map(|visit| sources[visit.source].name.as_str()).collect();
            return Err(Diagnostic::error(format!("include cycle: {}", names.join(" -> "))));
        }
        limits::INCLUDE_DEPTH.check_amount(self.include_stack.len(), "this include")?;
        self.include_stack.push(entered);
        let build_index = || LineIndex::new(&self.includes.get_sources()[source]);
        self.macros.line_indices.entry(source as u32).or_insert_with(build_index);
        self.unit.trace.sources.insert(source);
        *self.bytes += length;
        limits::SKETCH_BYTES.check_amount(*self.bytes, "the sketch")
    }

    fn process_line(
        &mut self,
        line: &mut Vec<Token>,
        branches: &mut Vec<Branch>,
    ) -> Result<(), SpannedError> {
        match line.as_slice() {
            [hash, name, rest @ ..] if hash.has_text("#") => {
                match self.process_directive(name, rest, branches) {
                    Err(error) if !error.is_fatal => self.report_error(error),
                    result => result?,
                }
            }
            [hash] if hash.has_text("#") => {}
            _ if is_active(branches) => self.pending.append(line),
            _ => {}
        }
        line.clear();
        Ok(())
    }

    fn process_directive(
        &mut self,
        name: &Token,
        rest: &[Token],
        branches: &mut Vec<Branch>,
    ) -> Result<(), SpannedError> {
        let unopened = || SpannedError::new(name.site, format!("this `#{}` has no `#if`", name.text));
        let macro_name = || match rest.first() {
            Some(word) if word.kind == TokenKind::Word => Ok(word),
            _ => Err(SpannedError::new(name.site, format!("`#{}` expects a macro name", name.text))),
        };
        match name.text.as_str() {
            "if" | "ifdef" | "ifndef" => {
                let reached = is_active(branches);
                let result = match name.text.as_str() {
                    _ if !reached => Ok(false),
                    "if" => condition::evaluate_condition(name, rest, &mut self.macros),
                    test => macro_name().map(|word| self.macros.is_defined(&word.text) == (test == "ifdef")),
                };
                // The branch is pushed even if its condition is invalid, so that its `#endif` causes no second
                // error.
                let active = matches!(result, Ok(true));
                branches.push(Branch {
                    if_span: name.site,
                    is_active: active,
                    is_resolved: active || !reached,
                    has_else: false,
                });
                if result? {
                    self.unit.trace.taken_branches.insert(name.site);
                }
            }
            "elif" | "else" => {
                let branch = branches.last_mut().ok_or_else(unopened)?;
                if branch.has_else {
                    branch.is_active = false;
                    return Err(SpannedError::new(
                        name.site,
                        format!("`#{}` after `#else`: expected `#endif`", name.text),
                    ));
                }
                branch.has_else = name.has_text("else");
                branch.is_active = !branch.is_resolved
                    && (name.has_text("else")
                        || condition::evaluate_condition(name, rest, &mut self.macros)?);
                branch.is_resolved |= branch.is_active;
                if branch.is_active {
                    self.unit.trace.taken_branches.insert(name.site);
                }
            }
            "endif" => _ = branches.pop().ok_or_else(unopened)?,
            _ if !is_active(branches) => {}
            "define" => {
                self.expand_pending()?;
                let defined_name = macro_name()?;
                let text = &self.includes.get_sources()[name.site.source as usize].text;
                let after_name = text[defined_name.origin.to_byte_range().end..].trim_start_matches("\\\n");
                self.macros.define_macro(defined_name, &rest[1..], after_name.starts_with('('))?;
                self.unit.trace.definitions.push(rest[0].origin);
            }
            "undef" => {
                self.expand_pending()?;
                self.macros.undefine_macro(&macro_name()?.text);
            }
            "include" => self.process_include(name, rest)?,
            // glslViewer's include syntax.
            "pragma" if rest.first().is_some_and(|word| word.has_text("include")) => {
                self.process_include(name, &rest[1..])?
            }
            "error" => {
                let words: Vec<&str> = rest.iter().map(|token| token.text.as_str()).collect();
                return Err(SpannedError::new(name.site, format!("#error {}", words.join(" "))));
            }
            "pragma" if matches!(rest, [word] if word.has_text("once")) => {
                self.once_sources.insert(name.site.source as usize);
            }
            // The target determines `#version` and `#extension`. `#line` is ignored, so that diagnostics use
            // physical line numbers.
            "version" | "extension" | "pragma" | "line" => {}
            unknown => {
                let error = Diagnostic::error(format!("`#{unknown}` is not a preprocessor directive"));
                return Err(SpannedError::from_diagnostic(
                    name.site,
                    error.suggest(unknown, PREPROCESSOR_DIRECTIVES),
                ));
            }
        }
        Ok(())
    }

    fn process_include(&mut self, name: &Token, rest: &[Token]) -> Result<(), SpannedError> {
        let [path @ Token { kind: TokenKind::Quoted, .. }] = rest else {
            return Err(match rest.first() {
                Some(first) if !first.text.is_ascii() => build_invalid_token_error(first),
                _ => SpannedError::new(name.site, "`#include` expects one path in double quotes"),
            });
        };
        let source = self.includes.include_file(path.text.trim_matches('"'), path.site);
        let source = source.map_err(|error| SpannedError::from_diagnostic(path.site, error))?;
        if self.once_sources.contains(&source) { Ok(()) } else { self.process_source(source, path.site) }
    }

    fn expand_pending(&mut self) -> Result<(), SpannedError> {
        let mut tokens = self.macros.expand_tokens(std::mem::take(&mut self.pending))?;
        for error in std::mem::take(&mut self.macros.errors) {
            self.report_error(error);
        }
        let is_invalid = |token: &mut Token| {
            matches!(token.kind, TokenKind::Invalid | TokenKind::Quoted) || token.text.starts_with('#')
        };
        // Pasted prose has many invalid tokens, so only the first is reported.
        if let Some(first) = tokens.extract_if(.., is_invalid).min_by_key(|token| token.site) {
            self.report_error(build_invalid_token_error(&first));
        }
        self.unit.tokens.append(&mut tokens);
        Ok(())
    }

    fn finish_unit(&mut self, source: usize) -> Result<(), SpannedError> {
        self.expand_pending()?;
        let defines = |name: &str| {
            self.unit
                .tokens
                .windows(3)
                .any(|run| run[1].has_text(name) && run[0].has_text("void") && run[2].has_text("("))
        };
        self.unit.entry = if defines("main") {
            Some(Entry::Main)
        } else if defines("mainImage") {
            Some(Entry::MainImage)
        } else if self.macros.is_defined("mainImage") {
            let site = self.macros.find_definition("mainImage").unwrap_or(Span::new(source, 0..0));
            self.pending = tokenize_generated(MACRO_ENTRY, site);
            self.expand_pending()?;
            Some(Entry::Macro)
        } else {
            None
        };
        Ok(())
    }
}

fn is_active(branches: &[Branch]) -> bool {
    branches.last().is_none_or(|branch| branch.is_active)
}

fn build_invalid_token_error(token: &Token) -> SpannedError {
    let character = token.text.chars().next().unwrap_or_default();
    let error =
        Diagnostic::error(format!("`{character}` (U+{:04X}) is an invalid character", u32::from(character)));
    let error = match character {
        '“' | '”' | '„' | '‘' | '’' => error.help("replace the typographic quote with an ASCII \""),
        '−' | '–' | '—' => error.help("replace the typographic dash with an ASCII -"),
        _ if character.is_whitespace() => {
            error.help("replace the Unicode whitespace with an ASCII space (U+0020)")
        }
        _ => error,
    };
    SpannedError::from_diagnostic(token.origin, error)
}
