//! Forces the preprocessor to take an inactive branch, so that its code can be analyzed too.
//!
//! Conditions are overwritten with `1` or `0` and padded with spaces, which preserves every byte offset. Identical
//! conditions are overwritten together, since one often opens a bracket that another closes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::sketch::AnalyzedSketch;
use super::text::FileEdit;
use crate::base::source::Span;
use crate::glsl::lexer::TokenKind;
use crate::glsl::preprocess::{PreprocessorLine, find_preprocessor_lines};
use crate::sketch::SketchPass;

/// The value to force for each condition, by its [`Condition::key`].
type Assumptions = BTreeMap<String, bool>;

struct Condition {
    key: String,
    /// Whether the condition is the negation of `key`.
    is_negated: bool,
    /// Byte range from the command name after the `#` to the end of the expression.
    bytes: Range<usize>,
}

/// The lines that one `#if`, `#elif` or `#else` controls.
pub struct ConditionalBranch {
    /// Span of the command name after the `#`.
    command: Span,
    pub body: Span,
    condition: Option<Condition>,
    /// Indices of the enclosing branch and of the previous branch of the same `#if`.
    parent: Option<usize>,
    previous: Option<usize>,
}

pub struct Branches(pub Vec<ConditionalBranch>);

impl Branches {
    pub fn from_sketch(analyzed: &AnalyzedSketch) -> Self {
        let mut branches: Vec<ConditionalBranch> = Vec::new();
        for source in 0..analyzed.sketch.sources.len() {
            let text = analyzed.get_source_text(source);
            let mut open: Vec<usize> = Vec::new();
            for line in find_preprocessor_lines(text) {
                let name = line.get_name(text);
                let previous = if matches!(name, "elif" | "else" | "endif") { open.pop() } else { None };
                if let Some(previous) = previous {
                    branches[previous].body.end = line.bytes.start as u32;
                }
                if previous.is_some() && name != "endif" || matches!(name, "if" | "ifdef" | "ifndef") {
                    let parent = open.last().copied();
                    open.push(branches.len());
                    branches.push(ConditionalBranch {
                        command: Span::new(source, line.name.clone()),
                        body: Span::new(source, line.bytes.end..text.len()),
                        condition: Condition::parse(&line, source, text),
                        parent,
                        previous,
                    });
                }
            }
        }
        Self(branches)
    }

    /// Returns the index of the innermost branch that contains `span`.
    pub fn find_enclosing(&self, span: Span) -> Option<usize> {
        let contains_span =
            |body: Span| body.source == span.source && body.start < span.start && span.end <= body.end;
        self.0.iter().rposition(|branch| contains_span(branch.body))
    }

    pub fn is_taken(&self, branch: usize, pass: &SketchPass) -> bool {
        pass.unit.trace.taken_branches.contains(&self.0[branch].command)
    }

    /// Returns the edits that make `branch` reachable and force its condition to `is_taken`.
    pub fn build_forcing_edits(
        &self,
        branch: usize,
        is_taken: bool,
        analyzed: &AnalyzedSketch,
    ) -> Vec<FileEdit> {
        let mut assumptions = Assumptions::new();
        self.add_assumption(branch, is_taken, &mut assumptions);
        let mut level = Some(branch);
        while let Some(inner) = level {
            for earlier in std::iter::successors(self.0[inner].previous, |&index| self.0[index].previous) {
                self.add_assumption(earlier, false, &mut assumptions);
            }
            level = self.0[inner].parent.inspect(|&outer| self.add_assumption(outer, true, &mut assumptions));
        }

        let mut edits = Vec::new();
        for branch in &self.0 {
            let Some(condition) = &branch.condition else { continue };
            let Some(&value) = assumptions.get(&condition.key) else { continue };
            let source = branch.command.source as usize;
            let Some(range) = analyzed.map_bytes(source, condition.bytes.clone()) else { continue };
            let command = if analyzed.get_text(branch.command) == "elif" { "elif" } else { "if" };
            let mut text = format!("{command} {}", u8::from(value != condition.is_negated));
            let original = &analyzed.get_source_text(source).as_bytes()[condition.bytes.clone()];
            let Some(rest) = original.get(text.len()..) else { continue };
            text.extend(
                rest.iter().map(|&byte| if matches!(byte, b'\\' | b'\n') { char::from(byte) } else { ' ' }),
            );
            if text.len() == range.to_byte_range().len() {
                edits.push(FileEdit { range, text });
            }
        }
        edits.sort();
        edits
    }

    fn add_assumption(&self, branch: usize, is_taken: bool, assumptions: &mut Assumptions) {
        if let Some(condition) = &self.0[branch].condition {
            assumptions.entry(condition.key.clone()).or_insert(is_taken != condition.is_negated);
        }
    }
}

impl Condition {
    fn parse(line: &PreprocessorLine, source: usize, text: &str) -> Option<Self> {
        let bytes = line.name.start..line.rest.last()?.bytes.end;
        let words: Vec<&str> = line.rest.iter().map(|lexeme| &text[lexeme.bytes.clone()]).collect();
        let command = line.get_name(text);
        let key = match (command, &words[..]) {
            ("else", _) => return None,
            ("ifdef" | "ifndef", [name, ..]) => format!("defined {name}"),
            (_, ["defined", name] | ["defined", "(", name, ")"]) => format!("defined {name}"),
            _ if line.rest.iter().any(|lexeme| lexeme.kind == TokenKind::Word) => words.join(" "),
            // Constant conditions such as `#if 0` are independent, so each gets a unique key.
            _ => format!("{source} {}", bytes.start),
        };
        Some(Self { key, is_negated: command == "ifndef", bytes })
    }
}
