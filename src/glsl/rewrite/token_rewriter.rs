//! Rewrites tokens in place. Token indices never change, so each still maps to its source span.

use std::ops::Range;

use smol_str::SmolStr;

/// Code to insert around token ranges. Insertions nest as the ranges do; for equal ranges, the later one is
/// outermost.
#[derive(Default)]
pub struct Insertions(Vec<Wrap>);

struct Wrap {
    tokens: Range<usize>,
    before: String,
    after: String,
}

/// Code to insert before or after one token.
pub struct Insertion<'a> {
    pub token: usize,
    pub is_after: bool,
    pub code: &'a str,
}

impl Insertions {
    pub fn wrap_tokens(&mut self, tokens: Range<usize>, before: impl Into<String>, after: impl Into<String>) {
        self.0.push(Wrap { tokens, before: before.into(), after: after.into() });
    }

    /// Returns all insertions in source order.
    pub fn list_sorted(&self) -> Vec<Insertion<'_>> {
        let mut inner_first: Vec<&Wrap> = self.0.iter().collect();
        inner_first.sort_by_key(|wrap| wrap.tokens.len());
        let mut insertions = Vec::new();
        for wrap in inner_first.iter().rev() {
            insertions.push(Insertion { token: wrap.tokens.start, is_after: false, code: &wrap.before });
        }
        for wrap in inner_first {
            insertions.push(Insertion { token: wrap.tokens.end - 1, is_after: true, code: &wrap.after });
        }
        insertions.retain(|insertion| !insertion.code.is_empty());
        insertions.sort_by_key(|insertion| (insertion.token, insertion.is_after));
        insertions
    }
}

pub struct TokenRewriter {
    /// The output text of each token.
    pub words: Vec<SmolStr>,
    insertions: Insertions,
}

impl TokenRewriter {
    pub fn new(words: Vec<SmolStr>) -> Self {
        Self { words, insertions: Insertions::default() }
    }

    pub fn wrap_tokens(&mut self, tokens: Range<usize>, before: impl Into<String>, after: impl Into<String>) {
        self.insertions.wrap_tokens(tokens, before, after);
    }

    pub fn append_code(&mut self, tokens: Range<usize>, code: impl Into<String>) {
        self.wrap_tokens(tokens, "", code);
    }

    pub fn remove_tokens(&mut self, tokens: Range<usize>) {
        let end = tokens.end.min(self.words.len());
        self.words[tokens.start..end].fill(SmolStr::default());
    }

    pub fn replace_tokens(&mut self, tokens: Range<usize>, code: impl Into<SmolStr>) {
        self.remove_tokens(tokens.clone());
        self.words[tokens.start] = code.into();
    }

    /// Appends each token and its insertions to `code`, one token per line.
    pub fn write_lines(&self, code: &mut String) {
        let mut insertions = self.insertions.list_sorted().into_iter().peekable();
        for (index, word) in self.words.iter().enumerate() {
            while let Some(before) = insertions.next_if(|next| next.token == index && !next.is_after) {
                code.push_str(before.code);
            }
            code.push_str(word);
            while let Some(after) = insertions.next_if(|next| next.token == index) {
                code.push_str(after.code);
            }
            code.push('\n');
        }
    }
}
