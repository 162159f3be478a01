//! Evaluates the integer expressions of `#if` and `#elif`.

use super::macros::Macros;
use super::{SpannedError, Token, tokenize_generated};
use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::glsl::lexer::{TokenKind, parse_integer};

/// Binary operators, from lowest to highest precedence.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// The value of a subexpression. `None` is the result of a division by zero, which is an error unless `&&` or `||`
/// short-circuits.
type Value = Option<i32>;

/// Evaluates the `condition` that follows `directive`.
pub fn evaluate_condition(
    directive: &Token,
    condition: &[Token],
    macros: &mut Macros,
) -> Result<bool, SpannedError> {
    let tokens = resolve_defined(&macros.expand_condition(condition.to_vec())?, macros);
    let mut rest = tokens.as_slice();
    match parse_expression(&mut rest, 0, 0) {
        Some(Some(value)) if rest.is_empty() => Ok(value != 0),
        Some(None) if rest.is_empty() => {
            Err(SpannedError::new(directive.site, format!("division by zero in `#{}`", directive.text)))
        }
        _ => Err(SpannedError::new(
            rest.first().unwrap_or(directive).site,
            format!("`#{}` expects an integer expression", directive.text),
        )),
    }
}

fn resolve_defined(mut rest: &[Token], macros: &Macros) -> Vec<Token> {
    let mut resolved = Vec::new();
    while let [first, after @ ..] = rest {
        let (name, after) = match after {
            [open, name, close, after @ ..]
                if first.has_text("defined") && open.has_text("(") && close.has_text(")") =>
            {
                (Some(name), after)
            }
            [name, after @ ..] if first.has_text("defined") => (Some(name), after),
            _ => (None, after),
        };
        match name {
            Some(name) => resolved
                .extend(tokenize_generated(if macros.is_defined(&name.text) { "1" } else { "0" }, name.site)),
            None => resolved.push(first.clone()),
        }
        rest = after;
    }
    resolved
}

fn parse_expression(rest: &mut &[Token], min_level: usize, depth: usize) -> Option<Value> {
    let mut left = parse_operand(rest, depth)?;
    while let Some(operator) = rest.first()
        && let Some(level) = PRECEDENCE.iter().position(|level| level.contains(&operator.text.as_str()))
        && level >= min_level
    {
        *rest = &rest[1..];
        left = apply_operator(&operator.text, left, parse_expression(rest, level + 1, depth)?);
    }
    Some(left)
}

fn parse_operand(rest: &mut &[Token], depth: usize) -> Option<Value> {
    let (first, after) = rest.split_first().filter(|_| depth < limits::NESTING.max)?;
    if first.kind == TokenKind::Number {
        let value = parse_integer(&first.text)?;
        *rest = after;
        return Some(Some(value.cast_signed()));
    }
    *rest = after;
    match first.text.as_str() {
        "(" => parse_expression(rest, 0, depth + 1)
            .filter(|_| rest.split_off_first().is_some_and(|close| close.has_text(")"))),
        "+" => parse_operand(rest, depth + 1),
        "-" => Some(parse_operand(rest, depth + 1)?.map(i32::wrapping_neg)),
        "~" => Some(parse_operand(rest, depth + 1)?.map(|value| !value)),
        "!" => Some(parse_operand(rest, depth + 1)?.map(|value| i32::from(value == 0))),
        // Evaluating `true` as 0, like other identifiers, would silently select the wrong branch.
        "true" => Some(Some(1)),
        _ => (first.kind == TokenKind::Word).then_some(Some(0)),
    }
}

fn apply_operator(operator: &str, left: Value, right: Value) -> Value {
    let (left, right) = match (operator, left?) {
        ("&&", 0) => return Some(0),
        ("||", left) if left != 0 => return Some(1),
        (_, left) => (left, right?),
    };
    Some(match operator {
        "||" | "&&" => i32::from(right != 0),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => i32::from(left == right),
        "!=" => i32::from(left != right),
        "<" => i32::from(left < right),
        ">" => i32::from(left > right),
        "<=" => i32::from(left <= right),
        ">=" => i32::from(left >= right),
        "<<" => left.wrapping_shl(right.cast_unsigned()),
        ">>" => left.wrapping_shr(right.cast_unsigned()),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        _ if right == 0 => return None,
        "/" => left.wrapping_div(right),
        _ => left.wrapping_rem(right),
    })
}
