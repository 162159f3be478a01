//! Minifies the GLSL that a page compiles and never displays.

use std::collections::HashSet;

use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::names::PREFIX;

/// The replacement for [`PREFIX`]. No keyword, built-in name or generated name starts with this prefix.
const SHORT_PREFIX: &str = "U";

/// Removes comments and redundant whitespace, and shortens the prefix of each name that appears in no `uniform`
/// declaration. Line breaks and spaces in preprocessor directives are preserved.
pub fn minify_glsl(code: &str) -> String {
    let lexemes: Vec<(TokenKind, &str)> =
        lex_text(code).map(|lexeme| (lexeme.kind, &code[lexeme.bytes])).collect();
    let uniform_words: HashSet<&str> = lexemes
        .split(|&(_, text)| text == ";")
        .flat_map(|statement| statement.iter().map(|&(_, text)| text).skip_while(|&text| text != "uniform"))
        .collect();
    let mut output = String::new();
    let (mut is_in_directive, mut follows_space) = (false, false);
    for &(kind, text) in &lexemes {
        match kind {
            TokenKind::Newline if is_in_directive => {
                output.push('\n');
                (is_in_directive, follows_space) = (false, false);
            }
            TokenKind::Newline | TokenKind::Space | TokenKind::LineComment | TokenKind::BlockComment => {
                follows_space = true;
            }
            _ => {
                if text == "#" && !is_in_directive {
                    output.extend((!output.is_empty() && !output.ends_with('\n')).then_some('\n'));
                    is_in_directive = true;
                } else if follows_space && (is_in_directive || needs_space(&output, text)) {
                    output.push(' ');
                }
                match text.strip_prefix(PREFIX).filter(|_| !uniform_words.contains(text)) {
                    Some(name) => output.extend([SHORT_PREFIX, name]),
                    None => output += text,
                }
                follows_space = false;
            }
        }
    }
    output
}

/// Returns whether the end of `output` and the start of `next` could be lexed as one token.
fn needs_space(output: &str, next: &str) -> bool {
    let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let is_operator = |character: char| "+-*/%<>=!&|^".contains(character);
    (output.ends_with(is_word) && next.starts_with(is_word))
        || (output.ends_with(is_operator) && next.starts_with(is_operator))
}

#[test]
fn preserves_tokens_directives_and_uniform_names() {
    let code = "#version 300 es\nuniform\nfloat\n@a\n;\n// Comment\nfloat @b = @a - -1. + @a.x;\n#define F (x)\nint i;\n";
    let expected = "#version 300 es\nuniform float @a;float Ub=@a- -1.+@a.x;\n#define F (x)\nint i;";
    assert_eq!(minify_glsl(&code.replace('@', PREFIX)), expected.replace('@', PREFIX));
}
