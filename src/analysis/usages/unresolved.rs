//! Identifiers that no parse resolves: those in unused macros and in code with syntax errors.

use std::collections::BTreeSet;

use super::groups::{NameGroup, SymbolKind};
use crate::analysis::sketch::AnalyzedSketch;
use crate::analysis::text::FileRange;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::preprocess::find_preprocessor_lines;
use crate::glsl::{reference, vocabulary};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct UnresolvedWord {
    pub range: FileRange,
    follows_dot: bool,
    is_called: bool,
    is_in_macro: bool,
}

impl UnresolvedWord {
    /// Returns each occurrence of `name` in the sketch's code, alone or with one of `suffixes`, resolved or not.
    pub fn find_all(analyzed: &AnalyzedSketch, name: &str, suffixes: &BTreeSet<String>) -> Vec<Self> {
        let mut words = Vec::new();
        for source in 0..analyzed.sketch.sources.len() {
            let text = analyzed.get_source_text(source);
            let commands = find_preprocessor_lines(text);
            for word in
                lex_text(text).filter(|lexeme| lexeme.kind == TokenKind::Word).map(|lexeme| lexeme.bytes)
            {
                let suffix = text[word.clone()].strip_prefix(name);
                if !suffix.is_some_and(|suffix| suffix.is_empty() || suffixes.contains(suffix)) {
                    continue;
                }
                let next = commands.partition_point(|line| line.bytes.end <= word.start);
                let command = commands.get(next).filter(|line| line.bytes.start < word.start);
                let is_in_macro =
                    command.is_some_and(|line| line.get_name(text) == "define" && line.name != word);
                if (command.is_none() || is_in_macro)
                    && let Some(range) = analyzed.map_bytes(source, word.start..word.start + name.len())
                {
                    let before = text[..word.start].trim_end_matches([' ', '\t']);
                    let is_called = text[word.end..].trim_start().starts_with('(');
                    words.push(Self { range, follows_dot: before.ends_with('.'), is_called, is_in_macro });
                }
            }
        }
        words
    }
}

/// Adds the `words` that can only refer to `group`'s symbol to `group`, and returns the ambiguous ones.
pub fn classify_words(
    words: BTreeSet<UnresolvedWord>,
    name: &str,
    has_other_symbol: bool,
    group: &mut NameGroup,
) -> Vec<FileRange> {
    let has_kind = |kind: SymbolKind| group.kinds.contains(&kind);
    let is_built_in = if has_kind(SymbolKind::Member) {
        reference::is_swizzle(name)
    } else {
        vocabulary::classify_word(name).is_some()
    };
    let is_unique = !has_other_symbol && !is_built_in;
    let is_global =
        has_kind(SymbolKind::Global) || has_kind(SymbolKind::Callable) || has_kind(SymbolKind::Macro);

    let mut ambiguous = Vec::new();
    for word in words {
        let is_in_scope = is_global || group.scopes.iter().any(|scope| scope.contains(&word.range));
        let can_match = if word.follows_dot {
            has_kind(SymbolKind::Member) || has_kind(SymbolKind::Macro)
        } else if word.is_called {
            has_kind(SymbolKind::Callable) || has_kind(SymbolKind::Macro)
        } else {
            is_in_scope
                || is_unique
                    && (has_kind(SymbolKind::Member) || has_kind(SymbolKind::Local) && word.is_in_macro)
        };
        if !can_match {
            continue;
        }
        // A free identifier in an unused macro is resolved in the scope of the macro's definition.
        if is_unique || word.is_in_macro && !word.follows_dot && !is_built_in {
            group.ranges.insert(word.range);
        } else {
            ambiguous.push(word.range);
        }
    }
    ambiguous
}
