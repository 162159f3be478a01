//! A preprocessed token with its source spans.

use smol_str::SmolStr;

use crate::base::source::Span;
use crate::glsl::lexer::{Lexeme, TokenKind, lex_text};

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: TokenKind,
    pub text: SmolStr,
    /// The span of the token's characters in the source.
    pub origin: Span,
    /// The span of the outermost macro invocation that produced the token, or else `origin`.
    pub site: Span,
    /// Whether the token must not be expanded, because it names the macro that produced it.
    pub(super) no_expand: bool,
}

impl Token {
    pub fn has_text(&self, text: &str) -> bool {
        self.text == text
    }

    /// Returns whether the token is generated, and so absent from the user's source.
    pub fn is_generated(&self) -> bool {
        self.origin.start == self.origin.end
    }

    /// Concatenates this token and `next`. Returns `None` unless the result is a single token.
    pub(super) fn paste_token(&self, next: &Token) -> Option<Token> {
        let text = format!("{}{}", self.text, next.text);
        let Lexeme { kind, bytes } = lex_text(&text).next()?;
        if bytes.end < text.len() || !is_code(kind) {
            return None;
        }
        Some(Token { kind, text: text.as_str().into(), no_expand: false, ..self.clone() })
    }
}

fn is_code(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::Word | TokenKind::Number | TokenKind::Punctuation)
}

/// Tokenizes generated `code`, and attributes the tokens to `site`.
pub fn tokenize_generated(code: &str, site: Span) -> Vec<Token> {
    let origin = Span { end: site.start, ..site };
    let mut tokens = Vec::new();
    for Lexeme { kind, bytes } in lex_text(code) {
        if is_code(kind) {
            tokens.push(Token { kind, text: code[bytes].into(), origin, site, no_expand: false });
        }
    }
    tokens
}
