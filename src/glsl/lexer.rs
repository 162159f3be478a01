//! Splits GLSL text into lexemes that cover every byte, for both rewriting and highlighting.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    Punctuation,
    /// A quoted string, which is valid only in `#include`.
    Quoted,
    LineComment,
    BlockComment,
    UnclosedComment,
    Space,
    Newline,
    /// A backslash that joins two lines.
    Continuation,
    /// A character that is invalid in GLSL.
    Invalid,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lexeme {
    pub kind: TokenKind,
    pub bytes: Range<usize>,
}

/// Returns the lexemes of `text`, which must have LF line endings.
pub fn lex_text(text: &str) -> impl Iterator<Item = Lexeme> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (kind, length) = scan_lexeme(&text[start..])?;
        let bytes = start..start + length;
        start = bytes.end;
        Some(Lexeme { kind, bytes })
    })
}

fn scan_lexeme(text: &str) -> Option<(TokenKind, usize)> {
    let bytes = text.as_bytes();
    let count_while = |belongs: fn(u8) -> bool| bytes.iter().take_while(|&&byte| belongs(byte)).count();
    Some(match bytes {
        [] => return None,
        [b'\n', ..] => (TokenKind::Newline, 1),
        [b'\\', b'\n', ..] => (TokenKind::Continuation, 2),
        [first, ..] if is_space(*first) => (TokenKind::Space, count_while(is_space)),
        [b'/', b'/', ..] => (TokenKind::LineComment, scan_line_comment(text)),
        [b'/', b'*', ..] => match text[2..].find("*/") {
            Some(inside) => (TokenKind::BlockComment, inside + 4),
            None => (TokenKind::UnclosedComment, text.len()),
        },
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, scan_number(bytes)),
        [first, ..] if is_word(*first) => (TokenKind::Word, count_while(is_word)),
        [b'"', ..] => match text[1..].find(['"', '\n']) {
            Some(inside) if bytes[inside + 1] == b'"' => (TokenKind::Quoted, inside + 2),
            _ => (TokenKind::Invalid, 1),
        },
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => (TokenKind::Punctuation, 3),
        [first, b'=', ..] if b"+-*/%<>=!&|^".contains(first) => (TokenKind::Punctuation, 2),
        [first, second, ..] if first == second && b"+-<>&|^#".contains(first) => (TokenKind::Punctuation, 2),
        [first, ..] if b"+-*/%<>=!&|^#~?:;,.()[]{}".contains(first) => (TokenKind::Punctuation, 1),
        _ => (TokenKind::Invalid, text.chars().next()?.len_utf8()),
    })
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0b | 0x0c)
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Returns whether `text` is a GLSL identifier.
pub fn is_identifier(text: &str) -> bool {
    scan_lexeme(text) == Some((TokenKind::Word, text.len()))
}

/// Returns the byte length of a line comment. As in browsers, a trailing backslash continues it.
fn scan_line_comment(text: &str) -> usize {
    let mut newlines = text.match_indices('\n').map(|(index, _)| index);
    newlines.find(|&index| !text[..index].ends_with('\\')).unwrap_or(text.len())
}

fn scan_number(bytes: &[u8]) -> usize {
    let hexadecimal = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let continues = |pair: &[u8]| match *pair {
        [b'e' | b'E', b'+' | b'-'] => !hexadecimal,
        [_, next] => next == b'.' || is_word(next),
        _ => false,
    };
    1 + bytes.windows(2).take_while(|pair| continues(pair)).count()
}

/// Parses a floating-point literal. Returns `None` for an integer or a malformed literal.
pub fn parse_float(literal: &str) -> Option<f32> {
    let digits = literal.trim_suffix(['f', 'F']);
    digits.contains(['.', 'e', 'E']).then(|| digits.parse().ok())?
}

/// Parses an integer literal in any base. Returns `None` if it is malformed or exceeds 32 bits.
pub fn parse_integer(literal: &str) -> Option<u32> {
    let digits = literal.trim_suffix(['u', 'U']);
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u32::from_str_radix(&digits[2..], 16).ok(),
        [b'0', ..] => u32::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_lexemes(text: &str) -> Vec<&str> {
        lex_text(text)
            .filter(|lexeme| lexeme.kind != TokenKind::Space)
            .map(|lexeme| &text[lexeme.bytes])
            .collect()
    }

    #[test]
    fn numbers_include_exponent_signs_but_not_operators() {
        assert_eq!(split_lexemes("1e-3+.5f-0xE+2."), ["1e-3", "+", ".5f", "-", "0xE", "+", "2."]);
    }

    #[test]
    fn operators_are_greedy() {
        assert_eq!(split_lexemes("a<<=b+++c^^d"), ["a", "<<=", "b", "++", "+", "c", "^^", "d"]);
    }

    #[test]
    fn a_backslash_continues_a_comment() {
        assert_eq!(split_lexemes("// a \\\nb\nc"), ["// a \\\nb", "\n", "c"]);
    }
}
