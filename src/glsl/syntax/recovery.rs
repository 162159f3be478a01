//! Balances the brackets of incomplete code, so that the rest of it can be parsed.

use crate::base::limits;
use crate::base::source::Span;
use crate::glsl::lexer::TokenKind;
use crate::glsl::preprocess::{Token, tokenize_generated};
use crate::glsl::vocabulary::{WordKind, classify_word};

struct OpenBracket {
    closer: &'static str,
    /// The number of further `;` tokens allowed inside a non-brace bracket: initially 2 for a `for` header.
    semicolons_left: usize,
}

/// Returns `tokens` with missing closing brackets inserted at their likely positions, and unmatched ones removed.
/// The result is truncated where nesting exceeds the limit. `end` is the end of the source text.
pub fn balance_brackets(tokens: &[Token], end: Span) -> Vec<Token> {
    let mut balanced: Vec<Token> = Vec::with_capacity(tokens.len() + 8);
    let mut open: Vec<OpenBracket> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let in_braces = open.iter().rposition(|bracket| bracket.closer == "}").map_or(0, |brace| brace + 1);
        let is_closed_by_token = |bracket: &OpenBracket| token.has_text(bracket.closer);
        let open_count = match token.text.as_str() {
            "{" => in_braces,
            ";" => {
                let is_loop = |bracket: &OpenBracket| bracket.semicolons_left > 0;
                match open[in_braces..].iter().rposition(is_loop) {
                    Some(header) => {
                        open[in_braces + header].semicolons_left -= 1;
                        in_braces + header + 1
                    }
                    None => in_braces,
                }
            }
            "}" if in_braces == 0 => continue,
            "}" => in_braces,
            ")" | "]" => match open[in_braces..].iter().rposition(is_closed_by_token) {
                Some(opener) => in_braces + opener + 1,
                None => continue,
            },
            _ if !open.is_empty() && starts_function(&tokens[index..]) => 0,
            _ => open.len(),
        };
        close_brackets(&mut open, open_count, token.site, &mut balanced);

        let follows_for = balanced.last().is_some_and(|last| last.has_text("for"));
        let closer = match token.text.as_str() {
            "(" => Some(")"),
            "[" => Some("]"),
            "{" => Some("}"),
            _ => None,
        };
        if let Some(closer) = closer {
            if open.len() == limits::NESTING.max {
                break;
            }
            open.push(OpenBracket { closer, semicolons_left: if follows_for { 2 } else { 0 } });
        } else if open.last().is_some_and(is_closed_by_token) {
            open.pop();
        }
        balanced.push(token.clone());
    }
    close_brackets(&mut open, 0, end, &mut balanced);
    balanced
}

/// Closes all but the outermost `open_count` brackets, just before `site`.
fn close_brackets(open: &mut Vec<OpenBracket>, open_count: usize, site: Span, balanced: &mut Vec<Token>) {
    for bracket in open.drain(open_count..).rev() {
        balanced.extend(tokenize_generated(bracket.closer, Span { end: site.start, ..site }));
    }
}

/// Returns whether `tokens` start with a function header such as `float name(`, which cannot occur inside a
/// function.
fn starts_function(tokens: &[Token]) -> bool {
    let [result, name, open, ..] = tokens else { return false };
    let is_type = || matches!(classify_word(&result.text), Some(WordKind::ValueType | WordKind::OtherType));
    open.has_text("(") && name.kind == TokenKind::Word && is_type() && classify_word(&name.text).is_none()
}

#[test]
fn inserts_missing_brackets_and_removes_unmatched_ones() {
    let balance = |code: &str| {
        let tokens = balance_brackets(&tokenize_generated(code, Span::default()), Span::default());
        tokens.iter().map(|token| token.text.as_str()).collect::<String>()
    };
    assert_eq!(balance("{ a = f(b[1; c; }"), "{a=f(b[1]);c;}");
    assert_eq!(balance("{ for (a; f(b; c { d) ]"), "{for(a;f(b);c){d}}");
    assert_eq!(balance("} void f() { if (a) { void g() {}"), "voidf(){if(a){}}voidg(){}");
}
