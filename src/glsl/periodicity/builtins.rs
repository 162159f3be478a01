//! Evaluates GLSL's built-in functions on signals.

use std::rc::Rc;

use super::causes::{CallSite, Waveform};
use super::interpreter::Interpreter;
use super::operators::{compare_signals, compute_dot, get_component};
use super::signal::{Signal, SignalList};
use crate::base::source::Span;
use crate::glsl::syntax::{ExpressionId, ExpressionKind};
use crate::glsl::types::BaseType;

/// The placeholder for a screen-space derivative: about one pixel in normalized coordinates.
const DERIVATIVE_ESTIMATE: f64 = 0.002;

impl Interpreter<'_> {
    /// Evaluates the call `id`. Returns `None` for a function that is not modeled, such as `texture`.
    pub fn call_builtin(
        &mut self,
        id: ExpressionId,
        values: &[SignalList],
        result_size: usize,
    ) -> Option<SignalList> {
        let syntax = self.syntax;
        let tokens = syntax.get_tokens(id);
        let name = syntax.get_text(tokens.start);
        if name == "transpose"
            && let ExpressionKind::Call { arguments } = &syntax.expressions[id].kind
            && let BaseType::Matrix { columns, rows } = self.types.get_type(*arguments.first()?).base
        {
            let get_element = |index| values[0].get(index % columns * rows + index / columns).cloned();
            return (0..result_size).map(get_element).collect();
        }
        if let Some(result) = call_vector_function(name, values) {
            return Some(result);
        }
        // A call in a macro's body is located in that body, unless the call's first and last tokens are not
        // contiguous in the source.
        let (first, last) = (syntax.tokens[tokens.start].origin, syntax.tokens[tokens.end - 1].origin);
        let is_contiguous = first.source == last.source && first.end <= last.start;
        let span = if is_contiguous { Span { end: last.end, ..first } } else { syntax.compute_span(tokens) };
        let site =
            CallSite { span, mask: self.mask, is_vectorized: result_size > 1, period: self.context.period };
        let one = Signal::from_constant(1.0);
        let compute_component = |index| {
            let operands: Vec<&Signal> =
                values.iter().map(|value| Some(&**get_component(value, index)?)).collect::<Option<_>>()?;
            let (waveform, modulus) = match (name, &operands[..]) {
                ("sin", [_]) => (Waveform::Sine, &*one),
                ("cos", [_]) => (Waveform::Cosine, &*one),
                ("tan", [_]) => (Waveform::Tangent, &*one),
                ("fract", [_]) => (Waveform::Sawtooth, &*one),
                ("mod", &[_, modulus]) => (Waveform::Sawtooth, modulus),
                _ => return call_scalar_function(name, &operands),
            };
            Some(self.table.evaluate_call(site, waveform, operands[0], modulus))
        };
        (0..result_size).map(compute_component).collect()
    }
}

fn call_scalar_function(name: &str, operands: &[&Signal]) -> Option<Rc<Signal>> {
    Some(match (name, operands) {
        ("radians", [angle]) => angle.multiply_by_signal(&Signal::from_constant(1f64.to_radians())),
        ("degrees", [angle]) => angle.multiply_by_signal(&Signal::from_constant(1f64.to_degrees())),
        ("dFdx" | "dFdy" | "fwidth", [_]) => Signal::from_estimate(DERIVATIVE_ESTIMATE),
        (_, [value]) => value.map(find_unary_function(name)?),
        ("atan", [y, x]) => y.zip(x, f64::atan2),
        ("pow", [base, exponent]) => base.zip(exponent, f64::powf),
        ("min", [left, right]) => left.zip(right, f64::min),
        ("max", [left, right]) => left.zip(right, f64::max),
        ("step", [edge, value]) => compare_signals(">=", value, edge)?,
        ("modf", [value, _]) => value.map(f64::fract),
        ("matrixCompMult", [left, right]) => left.multiply_by_signal(right),
        (_, [left, right]) => compare_signals(name, left, right)?,
        ("clamp", [value, min, max]) => value.zip(min, f64::max).zip(max, f64::min),
        ("mix", [from, to, weight]) => from
            .multiply_by_signal(&Signal::from_constant(1.0).subtract_signal(weight))
            .add_signal(&to.multiply_by_signal(weight)),
        ("smoothstep", [from, to, value]) => {
            let ease = |fraction: f64| fraction * fraction * (3.0 - 2.0 * fraction);
            value
                .subtract_signal(from)
                .zip(&to.subtract_signal(from), |offset, width| ease((offset / width).clamp(0.0, 1.0)))
        }
        _ => return None,
    })
}

fn find_unary_function(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        "sinh" => f64::sinh,
        "cosh" => f64::cosh,
        "tanh" => f64::tanh,
        "asinh" => f64::asinh,
        "acosh" => f64::acosh,
        "atanh" => f64::atanh,
        "exp" => f64::exp,
        "exp2" => f64::exp2,
        "log" => f64::ln,
        "log2" => f64::log2,
        "sqrt" => f64::sqrt,
        "inversesqrt" => |value| value.sqrt().recip(),
        "abs" => f64::abs,
        "sign" => |value| if value == 0.0 { 0.0 } else { value.signum() },
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        "trunc" => f64::trunc,
        "round" | "roundEven" => f64::round_ties_even,
        "not" => |value| 1.0 - value,
        "isnan" => |value| f64::from(value.is_nan()),
        "isinf" => |value| f64::from(value.is_infinite()),
        "floatBitsToInt" => |value| f64::from((value as f32).to_bits().cast_signed()),
        "floatBitsToUint" => |value| f64::from((value as f32).to_bits()),
        "intBitsToFloat" | "uintBitsToFloat" => |value| f64::from(f32::from_bits(value as i64 as u32)),
        _ => return None,
    })
}

/// Evaluates a function whose result is not computed component by component.
fn call_vector_function(name: &str, values: &[SignalList]) -> Option<SignalList> {
    let compute_length = |vector: &SignalList| Some(compute_dot(vector, vector)?.map(f64::sqrt));
    let subtract_scaled = |from: &SignalList, vector: &SignalList, scale: &Signal| -> SignalList {
        from.iter()
            .zip(vector)
            .map(|(from, component)| from.subtract_signal(&component.multiply_by_signal(scale)))
            .collect()
    };
    Some(match (name, values) {
        ("dot", [left, right]) => vec![compute_dot(left, right)?],
        ("length", [vector]) => vec![compute_length(vector)?],
        ("distance", [from, to]) => {
            vec![compute_length(&subtract_scaled(from, to, &Signal::from_constant(1.0)))?]
        }
        ("normalize", [vector]) => {
            let length = compute_length(vector)?;
            vector.iter().map(|component| component.divide_by_signal(&length)).collect()
        }
        ("cross", [left, right]) if left.len() == 3 && right.len() == 3 => {
            let compute_minor = |(i, j): (usize, usize)| {
                left[i].multiply_by_signal(&right[j]).subtract_signal(&left[j].multiply_by_signal(&right[i]))
            };
            [(1, 2), (2, 0), (0, 1)].map(compute_minor).into()
        }
        ("reflect", [incident, normal]) => subtract_scaled(
            incident,
            normal,
            &compute_dot(incident, normal)?.multiply_by_signal(&Signal::from_constant(2.0)),
        ),
        ("any" | "all", [vector]) => {
            let combine = if name == "all" { f64::min } else { f64::max };
            vec![vector.iter().cloned().reduce(|result, next| result.zip(&next, combine))?]
        }
        _ => return None,
    })
}
