//! Chooses the constants to change so that periodic calls complete an integer number of cycles.

use std::f64::consts::PI;

use super::LoopContext;
use super::causes::{PeriodicCall, Waveform};
use super::signal::Accuracy;
use crate::base::source::Span;
use crate::glsl::lexer::{parse_float, parse_integer};

/// The number of cycle counts searched above and below the current count.
const SEARCH_RADIUS: i32 = 10;
/// The maximum residual error in cycles of a suggested constant.
const CYCLE_TOLERANCE: f64 = 1e-4;
/// The relative error of an `f32` literal after a few operations.
const LITERAL_PRECISION: f64 = 2e-7;

/// A token that determines the rate of open calls.
pub struct RateCandidate<'a> {
    pub span: Span,
    /// The open calls whose rate this token determines; never empty.
    pub open_calls: Vec<&'a PeriodicCall>,
    pub replacement: Option<RateReplacement>,
}

pub struct RateReplacement {
    pub text: String,
    /// The new value divided by the old value.
    pub scale: f64,
}

/// The kind of a factor. Variants are in decreasing order of preference for replacement.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum FactorKind {
    Literal,
    TimeUniform,
    /// The period, a multiple of pi or 360, which is presumably correct.
    UnitConversion,
}

fn parse_literal(text: &str) -> Option<f64> {
    parse_float(text).map(f64::from).or_else(|| parse_integer(text).map(f64::from))
}

fn classify_factor(span: Span, context: &LoopContext) -> FactorKind {
    let Some(value) = parse_literal(span.get_text(context.sources)) else { return FactorKind::TimeUniform };
    let conversions = [context.period, PI / 2.0, PI, 2.0 * PI, 180.0, 360.0];
    let is_conversion = conversions.iter().any(|conversion| (value / conversion - 1.0).abs() < 1e-3);
    if is_conversion { FactorKind::UnitConversion } else { FactorKind::Literal }
}

fn find_exponent(call: &PeriodicCall, span: Span) -> Option<i32> {
    call.factors.iter().find(|factor| factor.span == span).map(|factor| factor.exponent)
}

/// Covers `open_calls` greedily with tokens. `all_calls` includes the closed calls, which must stay closed.
pub fn choose_candidates<'a>(
    mut open_calls: Vec<&'a PeriodicCall>,
    all_calls: &[PeriodicCall],
    context: &LoopContext,
) -> Vec<RateCandidate<'a>> {
    let mut chosen = Vec::new();
    while let Some(&first_call) = open_calls.first() {
        let rank_factor = |span: Span| {
            let dependents: Vec<_> =
                all_calls.iter().filter(|call| find_exponent(call, span).is_some()).collect();
            let covered: Vec<_> =
                open_calls.iter().copied().filter(|call| find_exponent(call, span).is_some()).collect();
            let replacement = find_replacement(span, &dependents, context);
            let has_closed_dependent = dependents.iter().any(|call| call.cause == 0);
            let kind = classify_factor(span, context);
            let rank = (
                kind == FactorKind::UnitConversion,
                replacement.is_none(),
                has_closed_dependent && replacement.is_none(),
                std::cmp::Reverse(covered.len()),
                has_closed_dependent,
                kind,
            );
            (rank, RateCandidate { span, open_calls: covered, replacement })
        };
        let ranked = first_call.factors.iter().map(|factor| rank_factor(factor.span));
        let candidate = ranked.min_by(|left, right| left.0.cmp(&right.0)).map_or_else(
            || RateCandidate { span: first_call.span, open_calls: vec![first_call], replacement: None },
            |(_, candidate)| candidate,
        );
        open_calls.retain(|&call| !candidate.open_calls.iter().any(|&covered| std::ptr::eq(call, covered)));
        chosen.push(candidate);
    }
    chosen
}

/// Finds the nearest value for the token at `span` that closes all of `calls`.
fn find_replacement(span: Span, calls: &[&PeriodicCall], context: &LoopContext) -> Option<RateReplacement> {
    let exponent = find_exponent(calls.first()?, span).filter(|exponent| exponent.abs() == 1)?;
    if calls
        .iter()
        .any(|call| call.accuracy != Accuracy::Exact || find_exponent(call, span) != Some(exponent))
    {
        return None;
    }
    let counts: Vec<f64> = calls.iter().flat_map(|call| &call.cycle_counts).copied().collect();
    let closes_all = |speedup: f64| {
        counts.iter().map(|count| count * speedup).all(|count| {
            count >= 0.5
                && (count - count.round()).abs() <= CYCLE_TOLERANCE.max(4.0 * LITERAL_PRECISION * count)
        })
    };
    let slowest = counts.iter().copied().reduce(f64::min)?;
    let targets = (-SEARCH_RADIUS..=SEARCH_RADIUS).map(|offset| slowest.round() + f64::from(offset));
    let speedup = targets
        .filter(|&target| target == 1.0 || (slowest / 2.0..=slowest * 2.0).contains(&target))
        .map(|target| target / slowest)
        .filter(|&speedup| closes_all(speedup))
        .min_by(|left, right| (left - 1.0).abs().total_cmp(&(right - 1.0).abs()))?;

    // A sawtooth whose cycle count is slightly below an integer has not wrapped, so its rate is rounded up.
    let has_sawtooth = calls.iter().any(|call| call.waveform == Waveform::Sawtooth);
    let min_speedup = if has_sawtooth { speedup * (1.0 - LITERAL_PRECISION) } else { 0.0 };
    let old_text = span.get_text(context.sources);
    let old_value = parse_literal(old_text);
    let ideal_value = old_value.unwrap_or(1.0) * speedup.powi(exponent);
    let roundings = (1..=12).flat_map(|decimals| {
        let unit = 10f64.powi(decimals);
        let nearest = (ideal_value * unit).round();
        [nearest, nearest + f64::from(exponent)].map(|digits| (digits / unit, decimals as usize))
    });
    roundings.into_iter().find_map(|(value, decimals)| {
        let scale = value / old_value.unwrap_or(1.0);
        let number = format!("{value:.decimals$}");
        let text = if old_value.is_some() { number } else { format!("{old_text} * {number}") };
        let rounded_speedup = scale.powi(exponent);
        let is_near = (rounded_speedup / speedup - 1.0).abs() < 1e-3;
        (is_near && closes_all(rounded_speedup) && rounded_speedup >= min_speedup)
            .then_some(RateReplacement { text, scale })
    })
}
