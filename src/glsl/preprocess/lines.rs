//! Scans the preprocessor directive lines of a text, including those in inactive branches.

use std::ops::Range;

use crate::glsl::lexer::{Lexeme, TokenKind, lex_text};

/// A line that starts with `#`, including its continuation lines.
pub struct PreprocessorLine {
    /// The byte range from the `#` to the end of the line.
    pub bytes: Range<usize>,
    /// The bytes of the word after the `#`.
    pub name: Range<usize>,
    /// The lexemes after the name, excluding whitespace and comments.
    pub rest: Vec<Lexeme>,
}

/// The parts of a `#define`.
pub struct MacroDefinition<'a> {
    pub name: Range<usize>,
    /// The parameter names, or `None` for an object-like macro.
    pub parameters: Option<Vec<Range<usize>>>,
    pub body: &'a [Lexeme],
}

impl PreprocessorLine {
    /// Returns the directive's name. `text` is the text that contains the line.
    pub fn get_name<'a>(&self, text: &'a str) -> &'a str {
        &text[self.name.clone()]
    }

    /// Returns whether every identifier on the line is a macro name.
    pub fn has_macro_operands(&self, text: &str) -> bool {
        matches!(self.get_name(text), "if" | "ifdef" | "ifndef" | "elif" | "undef")
    }

    pub fn parse_definition(&self, text: &str) -> Option<MacroDefinition<'_>> {
        let (name, after_name) = self.rest.split_first()?;
        if self.get_name(text) != "define" || name.kind != TokenKind::Word {
            return None;
        }
        let name = name.bytes.clone();
        if !text[name.end..].starts_with('(') {
            return Some(MacroDefinition { name, parameters: None, body: after_name });
        }
        let close = after_name.iter().position(|lexeme| &text[lexeme.bytes.clone()] == ")");
        let (head, body) = after_name.split_at(close.map_or(after_name.len(), |close| close + 1));
        let words = head.iter().filter(|lexeme| lexeme.kind == TokenKind::Word);
        Some(MacroDefinition { name, parameters: Some(words.map(|word| word.bytes.clone()).collect()), body })
    }
}

pub fn find_preprocessor_lines(text: &str) -> Vec<PreprocessorLine> {
    let mut directives = Vec::new();
    if !text.contains('#') {
        return directives;
    }
    let mut line: Vec<Lexeme> = Vec::new();
    let last_newline = Lexeme { kind: TokenKind::Newline, bytes: text.len()..text.len() };
    for lexeme in lex_text(text).chain([last_newline]) {
        match lexeme.kind {
            TokenKind::Newline => {
                if let [hash, name, rest @ ..] = &line[..]
                    && &text[hash.bytes.clone()] == "#"
                {
                    let bytes = hash.bytes.start..lexeme.bytes.start;
                    directives.push(PreprocessorLine {
                        bytes,
                        name: name.bytes.clone(),
                        rest: rest.to_vec(),
                    });
                }
                line.clear();
            }
            TokenKind::Word
            | TokenKind::Number
            | TokenKind::Punctuation
            | TokenKind::Quoted
            | TokenKind::Invalid => {
                line.push(lexeme);
            }
            TokenKind::LineComment
            | TokenKind::BlockComment
            | TokenKind::UnclosedComment
            | TokenKind::Space
            | TokenKind::Continuation => {}
        }
    }
    directives
}
