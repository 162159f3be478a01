//! Evaluates GLSL's binary operators and scalar conversions on signals.

use std::rc::Rc;

use super::signal::{Signal, SignalList};
use crate::glsl::types::{BaseType, Scalar, Type};

type TypedValue<'a> = (&'a SignalList, Type);

pub fn convert_scalar(signal: &Rc<Signal>, scalar: Scalar) -> Rc<Signal> {
    match scalar {
        Scalar::Float => signal.clone(),
        Scalar::Bool => signal.map(|value| f64::from(value != 0.0)),
        Scalar::Int | Scalar::Uint => signal.map(|value| wrap_integer(value as i64, scalar)),
    }
}

fn wrap_integer(value: i64, scalar: Scalar) -> f64 {
    if scalar == Scalar::Uint { f64::from(value as u32) } else { f64::from(value as i32) }
}

/// Returns the scalar at `index`, or the only scalar of `value`.
pub fn get_component(value: &SignalList, index: usize) -> Option<&Rc<Signal>> {
    value.get(if value.len() == 1 { 0 } else { index })
}

pub fn compute_dot<'a>(
    left: impl IntoIterator<Item = &'a Rc<Signal>>,
    right: impl IntoIterator<Item = &'a Rc<Signal>>,
) -> Option<Rc<Signal>> {
    left.into_iter()
        .zip(right)
        .map(|(left, right)| left.multiply_by_signal(right))
        .reduce(|sum, term| sum.add_signal(&term))
}

pub fn compare_signals(operator: &str, left: &Signal, right: &Signal) -> Option<Rc<Signal>> {
    let compare: fn(&f64, &f64) -> bool = match operator {
        "<" | "lessThan" => f64::lt,
        ">" | "greaterThan" => f64::gt,
        "<=" | "lessThanEqual" => f64::le,
        ">=" | "greaterThanEqual" => f64::ge,
        "==" | "equal" => f64::eq,
        "!=" | "^^" | "notEqual" => f64::ne,
        _ => return None,
    };
    Some(left.zip(right, |left, right| f64::from(compare(&left, &right))))
}

pub fn apply_operator(operator: &str, left: TypedValue, right: TypedValue) -> Option<SignalList> {
    let ((left, left_type), (right, right_type)) = (left, right);
    if matches!(operator, "==" | "!=") {
        let pairs = left.iter().zip(right).filter_map(|(left, right)| compare_signals(operator, left, right));
        let combine = if operator == "==" { f64::min } else { f64::max };
        return Some(vec![pairs.reduce(|all, next| all.zip(&next, combine))?]);
    }
    let has_matrix =
        [left_type, right_type].iter().any(|operand| matches!(operand.base, BaseType::Matrix { .. }));
    if operator == "*" && has_matrix && left.len() > 1 && right.len() > 1 {
        // A vector on the left is a row, and a vector on the right is a column.
        let row_count = if let BaseType::Matrix { rows, .. } = left_type.base { rows } else { 1 };
        let columns = right.chunks((left.len() / row_count).max(1));
        let multiply_column = |column| {
            (0..row_count).map(move |row| compute_dot(left.iter().skip(row).step_by(row_count), column))
        };
        return columns.flat_map(multiply_column).collect();
    }
    let is_shift = matches!(operator, "<<" | ">>");
    let scalar = if is_shift {
        left_type.get_scalar_type()?
    } else {
        left_type.get_scalar_type()?.max(right_type.get_scalar_type()?)
    };
    let apply =
        |index| apply_to_scalars(operator, get_component(left, index)?, get_component(right, index)?, scalar);
    (0..left.len().max(right.len())).map(apply).collect()
}

fn apply_to_scalars(operator: &str, left: &Signal, right: &Signal, scalar: Scalar) -> Option<Rc<Signal>> {
    let compute: fn(i64, i64) -> i64 = match (operator, scalar) {
        ("+", Scalar::Float) => return Some(left.add_signal(right)),
        ("-", Scalar::Float) => return Some(left.subtract_signal(right)),
        ("*", Scalar::Float) => return Some(left.multiply_by_signal(right)),
        ("/", Scalar::Float) => return Some(left.divide_by_signal(right)),
        ("+", _) => i64::wrapping_add,
        ("-", _) => i64::wrapping_sub,
        ("*", _) => i64::wrapping_mul,
        ("/", _) => |left, right| left.checked_div(right).unwrap_or(0),
        ("%", _) => |left, right| left.checked_rem(right).unwrap_or(0),
        ("<<", _) => |left, right| left << (right & 31),
        (">>", _) => |left, right| left >> (right & 31),
        ("&" | "&&", _) => |left, right| left & right,
        ("|" | "||", _) => |left, right| left | right,
        ("^", _) => |left, right| left ^ right,
        _ => return compare_signals(operator, left, right),
    };
    Some(left.zip(right, |left, right| wrap_integer(compute(left as i64, right as i64), scalar)))
}
