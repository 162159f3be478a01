//! A caret position in a file, resolved to the sketch and pass that contain it.

use std::ops::Range;
use std::path::Path;

use super::branches::Branches;
use super::directive_line::DirectiveLine;
use super::project::{ParsedProject, Project};
use super::sketch::AnalyzedSketch;
use super::text::{FileRange, find_word_at};
use crate::base::source::Span;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::preprocess::{PreprocessorLine, find_preprocessor_lines};
use crate::glsl::symbols::{PassSymbols, Referent};
use crate::lesson::is_lesson;
use crate::sketch::SketchPass;

pub struct Caret {
    pub parsed: ParsedProject,
    pub analyzed: AnalyzedSketch,
    pub source: usize,
    /// Byte offset in `source`.
    pub offset: usize,
    pass: usize,
}

impl Caret {
    /// Resolves `offset` in `file`. Returns `None` outside GLSL code.
    pub fn from_offset(project: &Project, file: &Path, offset: usize) -> Option<Self> {
        let caret = Self::find_in_project(project, file, offset);
        let is_outside_project = caret.is_none() && project.get_opened_file() != file && !is_lesson(file);
        let caret = if is_outside_project {
            Self::find_in_project(&project.with_opened_file(file), file, offset)
        } else {
            caret
        }?;

        let branches = Branches::from_sketch(&caret.analyzed);
        let enclosing = branches.find_enclosing(caret.make_span(caret.offset..caret.offset));
        let Some(skipped) = enclosing.filter(|&branch| !branches.is_taken(branch, caret.get_pass())) else {
            return Some(caret);
        };
        let forcing_edits = branches.build_forcing_edits(skipped, true, &caret.analyzed);
        if forcing_edits
            .iter()
            .any(|edit| edit.range.file == file && (edit.range.start..=edit.range.end).contains(&offset))
        {
            return Some(caret);
        }
        Self::find_in_project(&caret.parsed.project.with_edits(&forcing_edits), file, offset).or(Some(caret))
    }

    fn find_in_project(project: &Project, file: &Path, offset: usize) -> Option<Self> {
        let mut parsed = project.parse().ok()?;
        let contains_caret = |&block: &usize| {
            let source = parsed.lesson.blocks[block].source.as_ref().ok();
            source.and_then(|source| parsed.build_source_map(source)?.to_source(offset)).is_some()
        };
        let caret_block = parsed.list_blocks_in(file).into_iter().find(contains_caret);
        // A block that does not run by itself is analyzed as part of a step that includes it.
        let candidates: Vec<usize> = match caret_block {
            Some(caret_block)
                if parsed.is_runnable(caret_block) || parsed.lesson.blocks[caret_block].name.is_empty() =>
            {
                vec![caret_block]
            }
            None if is_lesson(file) => Vec::new(),
            Some(_) | None => parsed.lesson.iter_steps().chain(caret_block).collect(),
        };
        for block in candidates {
            if let Some(analyzed) = parsed.analyze_block_leniently(block)
                && let Some(span) = analyzed.map_offset(file, offset)
                && let Some(pass) = analyzed.find_pass(span.source as usize)
            {
                return Some(Self {
                    parsed,
                    analyzed,
                    source: span.source as usize,
                    offset: span.to_byte_range().start,
                    pass,
                });
            }
        }
        None
    }

    pub fn get_text(&self) -> &str {
        self.analyzed.get_source_text(self.source)
    }

    pub fn get_pass(&self) -> &SketchPass {
        &self.analyzed.sketch.passes[self.pass]
    }

    pub fn resolve_symbols(&self) -> PassSymbols {
        self.analyzed.resolve_symbols(self.get_pass())
    }

    pub fn make_span(&self, bytes: Range<usize>) -> Span {
        Span::new(self.source, bytes)
    }

    pub fn map_to_file(&self, bytes: Range<usize>) -> Option<FileRange> {
        self.analyzed.map_bytes(self.source, bytes)
    }

    pub fn find_word(&self) -> Range<usize> {
        find_word_at(self.get_text(), self.offset)
    }

    pub fn find_directive(&self) -> Option<&DirectiveLine> {
        let mut lines = self.analyzed.directives[self.source].iter();
        lines.find(|line| (line.tag.start..=line.comment.end).contains(&self.offset))
    }

    pub fn find_command(&self) -> Option<PreprocessorLine> {
        let mut lines = find_preprocessor_lines(self.get_text()).into_iter();
        lines.find(|line| (line.bytes.start + 1..=line.bytes.end).contains(&self.offset))
    }

    pub fn is_in_comment(&self) -> bool {
        let Some(lexeme) = lex_text(self.get_text()).find(|lexeme| lexeme.bytes.end >= self.offset) else {
            return false;
        };
        let is_open_ended = matches!(lexeme.kind, TokenKind::LineComment | TokenKind::UnclosedComment);
        let is_inside_block = lexeme.kind == TokenKind::BlockComment && self.offset < lexeme.bytes.end;
        lexeme.bytes.start < self.offset && (is_open_ended || is_inside_block)
    }

    /// Returns the span of the name in the `#define` of the macro referenced at `bytes`.
    pub fn find_macro(&self, bytes: Range<usize>) -> Option<Span> {
        let (span, trace) = (self.make_span(bytes), &self.get_pass().unit.trace);
        if let Some(expansion) = trace.expansions.iter().find(|expansion| expansion.origin == span) {
            return Some(expansion.definition).filter(|name| !name.to_byte_range().is_empty());
        }
        let exact_match = trace.definitions.iter().find(|&&name| name == span);
        let has_same_name = |name: &&Span| self.analyzed.get_text(**name) == self.analyzed.get_text(span);
        // Outside preprocessor lines, a name that was not expanded does not refer to the macro.
        exact_match
            .or_else(|| {
                trace.definitions.iter().find(has_same_name).filter(|_| self.find_command().is_some())
            })
            .copied()
    }

    /// Resolves the identifier at `bytes`. In code that does not parse, it is looked up by name.
    pub fn resolve_referent(&self, bytes: Range<usize>, symbols: &PassSymbols) -> Referent {
        let span = self.make_span(bytes.clone());
        let resolved = symbols.find_referent(span);
        if resolved != Referent::Unknown || self.get_text()[..bytes.start].trim_end().ends_with('.') {
            return resolved;
        }
        let mut visible = symbols.list_in_scope(span).into_iter();
        let same_name = visible.find(|&id| symbols.definitions[id].name == self.analyzed.get_text(span));
        same_name.map_or(Referent::Unknown, Referent::Defined)
    }
}
