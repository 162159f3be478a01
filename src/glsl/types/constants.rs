//! Evaluates constant scalar expressions, which array lengths require.

use super::{ArrayLength, Scalar, Type, TypeTable};
use crate::glsl::lexer::{parse_float, parse_integer};
use crate::glsl::syntax::{ExpressionId, ExpressionKind};

pub fn infer_literal_type(literal: &str) -> Type {
    if matches!(literal, "true" | "false") {
        Type::BOOL
    } else if parse_float(literal).is_some() {
        Type::FLOAT
    } else if parse_integer(literal).is_none() {
        Type::UNKNOWN
    } else if literal.ends_with(['u', 'U']) {
        Type::new_vector(Scalar::Uint, 1)
    } else {
        Type::INT
    }
}

impl TypeTable<'_> {
    /// Evaluates the constant expression `id`, whose operands are already inferred.
    pub(super) fn evaluate_constant(&self, id: ExpressionId, value_type: Type) -> Option<f64> {
        let syntax = self.syntax;
        let first_word = syntax.get_text(syntax.expressions[id].tokens.start);
        let get_value = |operand: ExpressionId| self.info[operand].value;
        let exact = match syntax.expressions[id].kind {
            ExpressionKind::Literal if value_type == Type::BOOL => f64::from(first_word == "true"),
            ExpressionKind::Literal if value_type == Type::FLOAT => parse_float(first_word)?.into(),
            ExpressionKind::Literal => parse_integer(first_word)?.into(),
            ExpressionKind::Name(variable) => get_value(syntax.variables[variable?].initializer?)?,
            ExpressionKind::Group(inner) => get_value(inner)?,
            ExpressionKind::Construct { ref arguments, .. }
            | ExpressionKind::BraceList { elements: ref arguments, .. } => get_value(*arguments.first()?)?,
            ExpressionKind::Length { owner } => match self.get_type(owner).array? {
                ArrayLength::Known(length) => length as f64,
                ArrayLength::Unknown => return None,
            },
            ExpressionKind::Call { ref arguments } => {
                let arguments: Option<Vec<f64>> =
                    arguments.iter().map(|&argument| get_value(argument)).collect();
                evaluate_call(first_word, &arguments?)?
            }
            ExpressionKind::Unary { operand } => match first_word {
                "-" => -get_value(operand)?,
                "!" => 1.0 - get_value(operand)?,
                "~" => -1.0 - get_value(operand)?,
                _ => get_value(operand)?,
            },
            ExpressionKind::Binary { left, right } => {
                evaluate_binary(syntax.get_operator_after(left), get_value(left)?, get_value(right)?)?
            }
            ExpressionKind::Conditional { condition, if_true, if_false } => {
                get_value(if get_value(condition)? == 0.0 { if_false } else { if_true })?
            }
            ExpressionKind::Field { .. }
            | ExpressionKind::Index { .. }
            | ExpressionKind::Increment { .. }
            | ExpressionKind::Assign { .. }
            | ExpressionKind::Sequence { .. } => return None,
        };
        // A value that overflows is left for the driver to evaluate.
        match value_type.get_scalar_type()? {
            Scalar::Bool => Some(f64::from(exact != 0.0)),
            Scalar::Int => (exact.abs() <= f64::from(i32::MAX)).then_some(exact.trunc()),
            Scalar::Uint => (0.0..=f64::from(u32::MAX)).contains(&exact).then_some(exact.trunc()),
            Scalar::Float => Some(f64::from(exact as f32)),
        }
    }
}

/// Evaluates a built-in function, if its result is identical on every driver.
fn evaluate_call(name: &str, arguments: &[f64]) -> Option<f64> {
    Some(match (name, arguments) {
        ("abs", [value]) => value.abs(),
        ("floor", [value]) => value.floor(),
        ("ceil", [value]) => value.ceil(),
        ("min", [first, second]) => first.min(*second),
        ("max", [first, second]) => first.max(*second),
        _ => return None,
    })
}

fn evaluate_binary(operator: &str, left: f64, right: f64) -> Option<f64> {
    let (left_bits, right_bits) = (left as i64, right as i64);
    Some(match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left / right,
        "%" => left % right,
        "<<" => left * right.exp2(),
        ">>" => (left / right.exp2()).floor(),
        "&" | "&&" => (left_bits & right_bits) as f64,
        "|" | "||" => (left_bits | right_bits) as f64,
        "^" | "^^" => (left_bits ^ right_bits) as f64,
        "==" => f64::from(left == right),
        "!=" => f64::from(left != right),
        "<" => f64::from(left < right),
        ">" => f64::from(left > right),
        "<=" => f64::from(left <= right),
        ">=" => f64::from(left >= right),
        _ => return None,
    })
}
