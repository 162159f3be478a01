//! Flattens a pass into one text: inlines includes, removes directives and applies edits.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::literals::sanitize_comment;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::{Source, Span};
use crate::glsl::lexer::{Lexeme, TokenKind, lex_text};
use crate::glsl::preprocess::{EXTENSION_MACROS, Includes, preprocess_source};
use crate::inputs;
use crate::sketch::Sketch;

pub struct InlinedPass {
    pub text: String,
    /// The file that the pass includes before any other code.
    pub leading_include: Option<LeadingInclude>,
}

pub struct LeadingInclude {
    /// The inlined text of the file.
    pub text: String,
    /// The file's byte range in the pass, including the marker comments.
    pub bytes: Range<usize>,
    /// The source indices of the file and its transitive includes.
    pub sources: HashSet<usize>,
}

/// Records the includes that a pass resolves, which excludes those in inactive branches.
struct ResolvedIncludes<'a> {
    sketch: &'a Sketch,
    sources_by_path: HashMap<Span, usize>,
}

impl Includes for ResolvedIncludes<'_> {
    fn get_sources(&self) -> &[Source] {
        &self.sketch.sources
    }

    fn include_file(&mut self, path: &str, span: Span) -> Result<usize> {
        let reference = self.sketch.references.iter().find(|reference| reference.span == span);
        let source = reference.and_then(|reference| reference.source);
        let source =
            source.ok_or_else(|| Diagnostic::error(format!("the included file {path} was not loaded")))?;
        self.sources_by_path.insert(span, source);
        Ok(source)
    }
}

/// Flattens the pass whose source index is `source`. Comments are stripped from `secret` sources.
pub fn inline_pass(
    sketch: &Sketch,
    source: usize,
    edits: &BTreeMap<Span, String>,
    secret: &[usize],
) -> InlinedPass {
    let mut resolved = ResolvedIncludes { sketch, sources_by_path: HashMap::new() };
    preprocess_source(source, &mut resolved, &mut 0);
    let mut writer = PassWriter {
        sources: &sketch.sources,
        includes: resolved.sources_by_path,
        edits,
        secret,
        written_sources: HashSet::new(),
        include_stack: Vec::new(),
        defined: HashSet::new(),
        branch_depth: 0,
        has_code: false,
        pass: InlinedPass { text: String::new(), leading_include: None },
    };
    writer.write_source(source);
    writer.pass
}

struct PassWriter<'a> {
    sources: &'a [Source],
    includes: HashMap<Span, usize>,
    edits: &'a BTreeMap<Span, String>,
    secret: &'a [usize],
    written_sources: HashSet<usize>,
    /// The sources being written, outermost first.
    include_stack: Vec<usize>,
    /// The macros that are defined unconditionally.
    defined: HashSet<&'a str>,
    branch_depth: usize,
    has_code: bool,
    pass: InlinedPass,
}

fn is_code(lexeme: &Lexeme) -> bool {
    matches!(lexeme.kind, TokenKind::Word | TokenKind::Number | TokenKind::Punctuation | TokenKind::Quoted)
}

/// Returns whether `text` has an include guard or `#pragma once`.
fn is_guarded(text: &str) -> bool {
    let words: Vec<&str> = lex_text(text).filter(is_code).map(|lexeme| &text[lexeme.bytes]).collect();
    if words.windows(3).any(|run| run == ["#", "pragma", "once"]) {
        return true;
    }
    let ["#", "ifndef", tested, "#", "define", defined, ..] = words[..] else { return false };
    let mut depth = 0;
    for (index, pair) in words.windows(2).enumerate() {
        match pair {
            ["#", "if" | "ifdef" | "ifndef"] => depth += 1,
            ["#", "else" | "elif"] if depth == 1 => return false,
            ["#", "endif"] if depth == 1 => return tested == defined && index + 2 == words.len(),
            ["#", "endif"] => depth -= 1,
            _ => {}
        }
    }
    false
}

impl<'a> PassWriter<'a> {
    fn write_source(&mut self, source: usize) {
        self.written_sources.insert(source);
        self.include_stack.push(source);
        let lexemes: Vec<Lexeme> = lex_text(&self.sources[source].text).collect();
        for line in lexemes.split_inclusive(|lexeme| lexeme.kind == TokenKind::Newline) {
            self.process_line(source, line);
        }
        self.include_stack.pop();
    }

    fn process_line(&mut self, source: usize, line: &[Lexeme]) {
        let text: &'a str = &self.sources[source].text;
        let code: Vec<&Lexeme> = line.iter().filter(|lexeme| is_code(lexeme)).collect();
        let words: Vec<&'a str> = code.iter().take(3).map(|lexeme| &text[lexeme.bytes.clone()]).collect();
        match words[..] {
            ["#", "include", ..] | ["#", "pragma", "include"] => {
                let path = Span::new(source, code[code.len() - 1].bytes.clone());
                return match self.resolve_include(path) {
                    Some(included) => self.write_include(included, source, line),
                    None => self.write_line(source, line, false),
                };
            }
            // Shadertoy's wrapper precedes the code and sets these.
            ["#", "version" | "extension" | "line", ..] | ["#", "pragma", "once"] => {
                return self.write_line(source, line, false);
            }
            ["#", "if" | "ifdef" | "ifndef", ..] => self.branch_depth += 1,
            ["#", "endif", ..] => self.branch_depth = self.branch_depth.saturating_sub(1),
            ["#", "undef", name] => _ = self.defined.remove(name),
            ["#", "define", name] => {
                // Browsers reject a macro redefinition.
                if self.defined.contains(name) {
                    self.pass.text += &format!("#undef {name}\n");
                } else if self.branch_depth == 0 {
                    self.defined.insert(name);
                }
            }
            _ => {}
        }
        self.has_code |= !words.is_empty();
        self.write_line(source, line, true);
    }

    /// Writes `line`, or only its comments unless `keeps_code`. A line that becomes empty is omitted.
    fn write_line(&mut self, source: usize, line: &[Lexeme], keeps_code: bool) {
        let text = &self.sources[source].text;
        let mut output_line = String::new();
        let mut has_removal = false;
        let mut follows_removal = false;
        for lexeme in line.iter().filter(|lexeme| lexeme.kind != TokenKind::Newline) {
            let lexeme_text = &text[lexeme.bytes.clone()];
            let is_comment = matches!(lexeme.kind, TokenKind::LineComment | TokenKind::BlockComment);
            let edit = self.edits.get(&Span::new(source, lexeme.bytes.clone()));
            let replacement =
                if is_comment && (inputs::is_directive(lexeme_text) || self.secret.contains(&source)) {
                    if output_line.ends_with(' ') || output_line.is_empty() { "" } else { " " }
                } else if !keeps_code && !is_comment {
                    ""
                } else if EXTENSION_MACROS.contains(&lexeme_text) {
                    "GL_ES"
                } else {
                    edit.map_or(lexeme_text, String::as_str)
                };
            if !(follows_removal && lexeme.kind == TokenKind::Space) {
                output_line += replacement;
            }
            follows_removal = replacement.trim().is_empty() && lexeme.kind != TokenKind::Space;
            has_removal |= follows_removal;
        }
        if has_removal {
            output_line.truncate(output_line.trim_end().len());
        }
        if !has_removal || !output_line.is_empty() {
            self.pass.text += &output_line;
            self.pass.text.push('\n');
        }
    }

    /// Returns the source index for `path`, or `None` if the include is recursive or a guarded repeat.
    fn resolve_include(&self, path: Span) -> Option<usize> {
        let source = *self.includes.get(&path)?;
        let is_repeat = self.written_sources.contains(&source) && is_guarded(&self.sources[source].text);
        (!is_repeat && !self.include_stack.contains(&source)).then_some(source)
    }

    /// Writes `source` in place of the `#include` at `line` of `includer`.
    fn write_include(&mut self, source: usize, includer: usize, line: &[Lexeme]) {
        let is_leading = !self.has_code && self.include_stack.len() == 1;
        let name = sanitize_comment(&self.sources[source].name);
        let start = self.pass.text.len();
        self.pass.text += &format!("// ---- {name} ----\n");
        let content_start = self.pass.text.len();
        self.write_line(includer, line, false);
        self.write_source(source);
        let text = self.pass.text[content_start..].to_owned();
        self.pass.text += &format!("// ---- end of {name} ----\n");
        if is_leading && self.pass.leading_include.is_none() {
            let mut sources = self.written_sources.clone();
            sources.remove(&self.include_stack[0]);
            self.pass.leading_include =
                Some(LeadingInclude { text, bytes: start..self.pass.text.len(), sources });
        }
    }
}

/// Returns the byte offset at which the header comments of `text` end: the last empty line before any code.
pub fn find_header_end(text: &str) -> usize {
    let mut end = 0;
    let mut is_line_empty = true;
    for lexeme in lex_text(text).take_while(|lexeme| !is_code(lexeme)) {
        if lexeme.kind == TokenKind::Newline && is_line_empty {
            end = lexeme.bytes.end;
        }
        if text[lexeme.bytes.clone()].starts_with("// ---- ") {
            return lexeme.bytes.start;
        }
        is_line_empty =
            lexeme.kind == TokenKind::Newline || (is_line_empty && lexeme.kind == TokenKind::Space);
    }
    end
}
