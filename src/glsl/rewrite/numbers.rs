//! Lifts float literals into a uniform array, so that changing one needs no compile.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use smol_str::format_smolstr;

use super::TokenRewriter;
use crate::base::source::Span;
use crate::glsl::lexer::{TokenKind, parse_float};
use crate::glsl::syntax::{ExpressionKind, Scope, StatementKind, Syntax};
use crate::glsl::vocabulary::{WordKind, classify_word};

/// OpenGL 3.3 guarantees 1,024 uniform components, and the host's uniforms need some.
const MAX_NUMBERS: usize = 768;
/// A constant with more tokens than this is treated as a data table, and is not lifted.
const MAX_CONSTANT_TOKENS: usize = 200;

/// A float literal that a shader reads from a uniform.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Number {
    /// The literal's source span, including any minus sign.
    pub span: Span,
    /// The literal's value in the source.
    pub value: f32,
}

/// One occurrence of a literal after macro expansion. A literal in a macro may have many.
struct Occurrence {
    tokens: Range<usize>,
    number: Number,
}

/// Replaces the literals that need not be constant with uniform reads, and returns them in array order.
pub fn lift_literals(syntax: &Syntax, rewriter: &mut TokenRewriter) -> Vec<Number> {
    let fixed = mark_required_constants(syntax, rewriter);
    let occurrences: Vec<Occurrence> =
        (0..syntax.tokens.len()).filter_map(|index| parse_occurrence(syntax, index)).collect();

    // A literal is lifted only if none of its occurrences must be constant, and all have the same sign.
    let digits_end = |span: Span| Span { start: span.end, ..span };
    let mut first_spans = HashMap::new();
    let mut excluded = HashSet::new();
    for Occurrence { tokens, number } in &occurrences {
        let first_span = *first_spans.entry(digits_end(number.span)).or_insert(number.span);
        if fixed[tokens.start] || first_span != number.span {
            excluded.insert(digits_end(number.span));
        }
    }

    let mut numbers = Vec::new();
    let mut slots = HashMap::new();
    for Occurrence { tokens, number } in occurrences {
        // An earlier rewrite may have removed the literal.
        if excluded.contains(&digits_end(number.span)) || rewriter.words[tokens.start].is_empty() {
            continue;
        }
        let slot = *slots.entry(number.span).or_insert(numbers.len());
        if slot >= MAX_NUMBERS {
            continue;
        }
        if slot == numbers.len() {
            numbers.push(number);
        }
        rewriter.replace_tokens(tokens, format_smolstr!("glyphtoy_numbers[{}][{}]", slot / 4, slot % 4));
    }
    for (word, is_fixed) in rewriter.words.iter_mut().zip(fixed) {
        if word == "pow" && !is_fixed {
            *word = "glyphtoy_pow".into();
        }
    }
    numbers
}

fn parse_occurrence(syntax: &Syntax, index: usize) -> Option<Occurrence> {
    let token = &syntax.tokens[index];
    // A token-pasted number has no single source span.
    let is_whole = token.kind == TokenKind::Number && token.origin.to_byte_range().len() == token.text.len();
    let value = is_whole.then(|| parse_float(&token.text))??;
    let span = token.origin;
    Some(match &syntax.tokens[..index] {
        [.., before, minus]
            if minus.has_text("-")
                && (minus.origin.source, minus.origin.end) == (span.source, span.start)
                && (before.has_text("return") || before.kind == TokenKind::Punctuation)
                && !matches!(before.text.as_str(), ")" | "]" | "++" | "--") =>
        {
            let span = Span { start: minus.origin.start, ..span };
            Occurrence { tokens: index - 1..index + 1, number: Number { span, value: -value } }
        }
        _ => Occurrence { tokens: index..index + 1, number: Number { span, value } },
    })
}

/// Marks the tokens that must stay constant, and makes every other `const` a variable.
fn mark_required_constants(syntax: &Syntax, rewriter: &mut TokenRewriter) -> Vec<bool> {
    let mut fixed = vec![false; syntax.tokens.len()];
    for range in find_constant_expressions(syntax) {
        fixed[range].fill(true);
    }
    let mut needed: HashSet<&str> =
        (0..fixed.len()).filter(|&index| fixed[index]).map(|index| syntax.get_text(index)).collect();
    // A constant is declared before its uses, so one reverse pass finds all transitive dependencies.
    for declaration in syntax.declarations.iter().rev().filter(|item| item.scope != Scope::Parameter) {
        let Some(keyword) =
            syntax.find_qualifier(declaration, "const").or(syntax.find_qualifier(declaration, "uniform"))
        else {
            continue;
        };
        let tokens = keyword..declaration.tokens.end;
        if syntax.get_text(keyword) == "uniform"
            || tokens.len() > MAX_CONSTANT_TOKENS
            || declaration.variables.clone().any(|variable| needed.contains(syntax.get_name(variable)))
        {
            needed.extend(tokens.clone().map(|index| syntax.get_text(index)));
            fixed[tokens].fill(true);
        } else {
            rewriter.remove_tokens(keyword..keyword + 1);
        }
    }
    fixed
}

/// Returns the token ranges that must be constant: array lengths, `case` labels and texel offsets.
fn find_constant_expressions(syntax: &Syntax) -> Vec<Range<usize>> {
    let mut arrays: Vec<_> = syntax.variables.iter().map(|variable| &variable.array).collect();
    arrays.extend(syntax.declarations.iter().map(|declaration| &declaration.type_name.array));
    arrays.extend(syntax.functions.iter().map(|function| &function.result.array));
    let mut ranges = Vec::new();
    for expression in &syntax.expressions {
        let name = syntax.get_text(expression.tokens.start);
        if let ExpressionKind::Construct { type_name, .. } = &expression.kind {
            arrays.push(&type_name.array);
        } else if let ExpressionKind::Call { arguments } = &expression.kind
            && name.ends_with("Offset")
            && classify_word(name) == Some(WordKind::Es3Function)
        {
            ranges.extend(arguments.iter().skip(2).map(|&argument| syntax.get_tokens(argument)));
        }
    }
    ranges.extend(arrays.into_iter().flatten().map(|brackets| brackets.tokens.clone()));
    for statement in &syntax.statements {
        if let StatementKind::Case(_) = statement.kind {
            ranges.push(statement.tokens.clone());
        }
    }
    ranges
}

#[cfg(test)]
mod tests {
    use crate::glsl::Target;
    use crate::glsl::testing::Fixture;

    /// Returns the source text of each lifted literal.
    fn list_lifted(code: &str) -> Vec<String> {
        let fixture = Fixture::new(code);
        let numbers = fixture.translate_shader(Target::Tunable).numbers;
        numbers.iter().map(|number| number.span.get_text(&fixture.sources).to_owned()).collect()
    }

    #[test]
    fn floats_are_lifted_with_their_own_minus_sign() {
        assert_eq!(
            list_lifted("float f(float x) { return -.5 * x-2. + float(3) * (-1e3); }"),
            ["-.5", "2.", "-1e3"]
        );
    }

    #[test]
    fn sources_that_differ_only_in_floats_translate_identically() {
        let translate_code = |code: &str| Fixture::new(code).translate_shader(Target::Tunable).code;
        assert_eq!(translate_code("const float a = 1.5;"), translate_code("const float a = 20.;"));
        assert_ne!(translate_code("const int a = 1;"), translate_code("const int a = 2;"));
    }

    #[test]
    fn required_constants_are_not_lifted() {
        let code = "const float A = 2.0; const float B = A * 3.0; const float C = 4.0; float list[int(B)];
                    void f(int i) { switch (i) { case int(5.0): textureOffset(iChannel0, vec2(6.0), ivec2(7.0)); } }";
        assert_eq!(list_lifted(code), ["4.0", "6.0"]);
    }

    #[test]
    fn a_number_in_a_macro_is_lifted_once_or_not_at_all() {
        assert_eq!(list_lifted("#define R 0.5\nfloat a = R, b = R;"), ["0.5"]);
        assert_eq!(list_lifted("#define N 2.0\nfloat a = N, b[int(N)];"), [""; 0]);
    }
}
