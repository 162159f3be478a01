//! Locates and replaces the text argument of `@sdf`, `@shape` and the other text directives.

use std::fmt::Write;
use std::ops::Range;

use super::arguments::tokenize_arguments;
use super::directive::{Directive, split_tag};
use crate::glsl::lexer::{TokenKind, lex_text};

pub struct TextArgument<'a> {
    /// The NAME that the directive binds.
    pub name: &'a str,
    /// The byte range of the text in the comment, including any quotes.
    pub bytes: Range<usize>,
}

/// Returns the text argument of `comment`, if it is a text directive with no `svg=`.
pub fn find_text_argument(comment: &str) -> Option<TextArgument<'_>> {
    let (tag, rest) = split_tag(comment)?;
    Directive::find_by_name(tag)?.iter_options().find(|option| option.key == "font")?;
    let (options, positional): (Vec<_>, Vec<_>) =
        tokenize_arguments(comment, comment.len() - rest.len()..comment.len(), false)
            .partition(|token| token.key.is_some());
    let has_svg =
        options.into_iter().filter_map(|token| token.key).any(|key| comment[key].eq_ignore_ascii_case("svg"));
    let [name, text, ..] = positional.as_slice() else { return None };
    (!has_svg).then(|| TextArgument { name: &comment[name.value.clone()], bytes: text.bytes.clone() })
}

/// Returns the GLSL `source` with the text of each text directive replaced by `find_text(NAME)`, unless that
/// returns `None`. Line numbers do not change.
pub fn replace_text_arguments(source: &str, find_text: impl Fn(&str) -> Option<String>) -> String {
    let mut result = String::new();
    for lexeme in lex_text(source) {
        let lexeme_text = &source[lexeme.bytes];
        if lexeme.kind == TokenKind::LineComment
            && let Some(TextArgument { name, bytes }) = find_text_argument(lexeme_text)
            && let Some(text) = find_text(name)
        {
            result.extend([&lexeme_text[..bytes.start], &quote_text(&text), &lexeme_text[bytes.end..]]);
        } else {
            result += lexeme_text;
        }
    }
    result
}

/// Returns `text` as a quoted directive argument on one line.
fn quote_text(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted += "\\n",
            _ if character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') => {
                write!(quoted, "{}", character.escape_unicode()).expect("writing to a string cannot fail");
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
