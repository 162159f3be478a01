//! Numbers the tokens of each source as `web/editor/statements.js` does. Comments and whitespace are not counted,
//! so an index stays valid in a file that is published with no comments.

use std::ops::Range;

use crate::base::source::{Source, Span};
use crate::glsl::lexer::{TokenKind, lex_text};

/// A token of a source, before preprocessing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TokenIndex {
    pub file: usize,
    pub index: usize,
}

pub struct SourceTokens<'a> {
    pub sources: &'a [Source],
    /// The byte range of each token, indexed by source and then by token.
    byte_ranges: Vec<Vec<Range<usize>>>,
}

impl<'a> SourceTokens<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        use TokenKind::{Invalid, Number, Punctuation, Quoted, Word};
        let lex_source = |source: &Source| {
            let tokens = lex_text(&source.text)
                .filter(|lexeme| matches!(lexeme.kind, Word | Number | Punctuation | Quoted | Invalid));
            tokens.map(|lexeme| lexeme.bytes).collect()
        };
        Self { sources, byte_ranges: sources.iter().map(lex_source).collect() }
    }

    /// Returns the first token that starts at or after the start of `span`.
    pub fn find_first(&self, span: Span) -> TokenIndex {
        let file = span.source as usize;
        TokenIndex {
            file,
            index: self.byte_ranges[file].partition_point(|bytes| bytes.start < span.to_byte_range().start),
        }
    }

    /// Lists the tokens that start within `span`.
    pub fn list_within(&self, span: Span) -> impl Iterator<Item = TokenIndex> + use<> {
        let TokenIndex { file, index } = self.find_first(span);
        (index..self.find_first(Span { start: span.end, ..span }).index)
            .map(move |index| TokenIndex { file, index })
    }

    /// Returns whether the token that follows `span` is `(`.
    pub fn is_called(&self, span: Span) -> bool {
        self.list_following(span).next().is_some_and(|next| next.get_text(self.sources) == "(")
    }

    /// Extends the name at `span` over the parenthesized arguments that follow it, if any do.
    pub fn extend_over_arguments(&self, span: Span) -> Span {
        if !self.is_called(span) {
            return span;
        }
        let mut depth = 0;
        let closer = self.list_following(span).find(|token| {
            let text = token.get_text(self.sources);
            depth += i32::from(text == "(") - i32::from(text == ")");
            depth == 0
        });
        Span { end: closer.unwrap_or(span).end, ..span }
    }

    fn list_following(&self, span: Span) -> impl Iterator<Item = Span> {
        let TokenIndex { file, index } = self.find_first(span);
        self.byte_ranges[file].iter().skip(index + 1).map(move |bytes| Span::new(file, bytes.clone()))
    }
}
