//! Finds the expressions that keep a `@loop` from closing, and the constants that would close it.
//!
//! `interpreter` runs a pass at the start and the end of the period for a few sampled pixels. Each scalar
//! (`signal`) also tracks its affine term in time, so `causes` knows the cycle count of each periodic call.
//! The samples show whether a cause reaches the output, or is cancelled by a fade or a symmetry.
//! `rates` chooses the constants to change, and a second run verifies them.

mod builtins;
mod causes;
mod expressions;
mod host_inputs;
mod interpreter;
mod messages;
mod operators;
mod rates;
mod signal;
#[cfg(test)]
mod tests;

use causes::{CauseTable, PeriodicCall, Waveform};
use interpreter::{Interpreter, TokenScales};
pub use messages::REPLACEMENT_HELP_PREFIX;
use rates::RateCandidate;
use signal::{Accuracy, CauseSet, Causes, PIXEL_COUNT, SignalList};

use super::preprocess::Unit;
use super::syntax::Syntax;
use super::types::TypeTable;
use super::uniforms::Uniform;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Source;

/// The frame rate assumed for `iFrame` and for the change between adjacent frames.
const FRAME_RATE: f64 = 60.0;
/// A seam is open if its mean color difference exceeds this multiple of the difference between adjacent frames.
const MIN_JUMP_RATIO: f64 = 3.0;
/// The margin by which the seam's difference must exceed the `MIN_JUMP_RATIO` threshold, on a color scale of 0 to
/// 1.
const MIN_JUMP: f64 = 0.5 / 255.0;
/// The highest order of rotational symmetry that a texture or a shape is assumed to have.
const MAX_SYMMETRY_ORDER: u32 = 24;

/// The value of a control's uniform.
pub struct ControlValue<'a> {
    pub name: &'a str,
    pub value: [f64; 3],
    /// Whether the analysis may rely on `value`.
    pub is_fixed: bool,
}

/// The inputs of the analysis of a pass.
pub struct LoopContext<'a> {
    /// The `@loop` period in seconds.
    pub period: f64,
    pub sources: &'a [Source],
    pub provided: &'a [Uniform],
    pub controls: &'a [ControlValue<'a>],
    /// Whether keyframes move the view away from the sampled pixels.
    pub has_camera: bool,
}

/// The seam measurement that is available before the analysis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SeamState {
    /// Only causes that certainly open the seam are reported.
    Unmeasured,
    /// Rendered frames differ across the seam, so the most likely causes are reported.
    MeasuredOpen,
}

/// The result of interpreting a pass once.
struct PassRun {
    /// The red, green and blue output signals. Empty if interpretation of the pass failed.
    color: SignalList,
    causes: Causes,
    table: CauseTable,
    is_complete: bool,
    has_camera: bool,
}

impl PassRun {
    fn is_estimated(&self) -> bool {
        self.has_camera || self.color.iter().any(|signal| signal.accuracy == Accuracy::Estimated)
    }

    fn collect_time_reads(&self) -> CauseSet {
        self.table.time_reads.values().fold(0, |all, cause| all | cause)
    }
}

/// Returns the mean difference between two frames, each given as a color and its first lane.
fn measure_difference(left: (&SignalList, usize), right: (&SignalList, usize)) -> f64 {
    let saturate = |value: f64| if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) };
    let mut sum = 0.0;
    for (left_signal, right_signal) in left.0.iter().zip(right.0) {
        for pixel in 0..PIXEL_COUNT {
            let samples = [left_signal.lanes.get(left.1 + pixel), right_signal.lanes.get(right.1 + pixel)];
            sum += (saturate(samples[0]) - saturate(samples[1])).abs();
        }
    }
    sum / (3 * PIXEL_COUNT) as f64
}

struct PassAnalyzer<'a> {
    types: &'a TypeTable<'a>,
    context: &'a LoopContext<'a>,
    entry_name: &'a str,
}

/// Returns a warning for each expression in the flat pass `unit` that keeps the loop from closing.
pub fn find_open_expressions(unit: &Unit, context: &LoopContext, seam: SeamState) -> Vec<Diagnostic> {
    let (Some(entry), Ok(syntax)) = (unit.entry, Syntax::parse(&unit.tokens, context.sources)) else {
        return Vec::new();
    };
    if !syntax.unexpected.is_empty() {
        return Vec::new();
    }
    let types = TypeTable::new(&syntax, context.provided);
    let analyzer = PassAnalyzer { types: &types, context, entry_name: entry.get_function_name() };
    let run = analyzer.run_pass(&TokenScales::new(), 0.0);
    let causes = match seam {
        SeamState::Unmeasured => analyzer.find_certain_causes(&run),
        SeamState::MeasuredOpen if run.causes.observed != 0 => run.causes.observed,
        SeamState::MeasuredOpen if run.causes.possible != 0 => run.causes.possible,
        // The cause may be in a branch that no sampled pixel executes, in which case no cause is reported.
        SeamState::MeasuredOpen if run.is_complete => 0,
        SeamState::MeasuredOpen => run.table.calls.iter().fold(0, |all, call| all | call.cause),
    };
    analyzer.describe_causes(&run, causes)
}

impl PassAnalyzer<'_> {
    fn run_pass(&self, scales: &TokenScales, time_inset: f64) -> PassRun {
        let mut interpreter = Interpreter::new(self.types, self.context, scales, time_inset);
        let mut color = interpreter.run_entry(self.entry_name).unwrap_or_default();
        // Alpha matters only in a buffer, or with `--alpha`.
        let alpha = color.pop().map_or_default(|alpha| Causes { observed: 0, ..alpha.collect_causes() });
        let causes = color.iter().fold(alpha, |all, signal| all | signal.collect_causes());
        let is_complete = interpreter.is_complete() && !color.is_empty();
        PassRun { color, causes, is_complete, has_camera: self.context.has_camera, table: interpreter.table }
    }

    /// Returns whether the color difference across the seam exceeds the difference between adjacent frames.
    fn has_jump(&self, run: &PassRun, scales: &TokenScales) -> bool {
        let adjacent = self.run_pass(scales, FRAME_RATE.recip());
        let [start_change, end_change] =
            [0, PIXEL_COUNT].map(|lane| measure_difference((&run.color, lane), (&adjacent.color, lane)));
        let jump = measure_difference((&run.color, 0), (&run.color, PIXEL_COUNT));
        jump > MIN_JUMP_RATIO * start_change.max(end_change) + MIN_JUMP
    }

    fn find_certain_causes(&self, run: &PassRun) -> CauseSet {
        let open_time_reads = run.causes.observed & run.collect_time_reads();
        // With placeholder inputs, a fade or a motion that ends off screen cannot be ruled out.
        if !run.is_complete || run.is_estimated() && open_time_reads != 0 {
            return 0;
        }
        let is_certain = |call: &&PeriodicCall| {
            let may_be_hidden =
                call.waveform == Waveform::Sawtooth || is_symmetric_rotation(call, &run.table);
            call.accuracy == Accuracy::Exact && !(run.is_estimated() && may_be_hidden)
        };
        let calls = run.table.calls.iter().filter(is_certain);
        let causes = run.causes.observed & calls.fold(open_time_reads, |all, call| all | call.cause);
        if causes != 0 && self.has_jump(run, &TokenScales::new()) { causes } else { 0 }
    }

    /// Whether the loop closes once every replacement in `candidates` is applied.
    fn verify_replacements(&self, candidates: &[RateCandidate]) -> bool {
        let scales: TokenScales = (candidates.iter())
            .filter_map(|candidate| Some((candidate.span, candidate.replacement.as_ref()?.scale)))
            .collect();
        if scales.is_empty() {
            return false;
        }
        let run = self.run_pass(&scales, 0.0);
        // The remaining causes may be noise that differs on every frame.
        let is_noise = || run.is_complete && !run.is_estimated() && !self.has_jump(&run, &scales);
        !run.color.is_empty() && (run.causes.observed == 0 || is_noise())
    }
}

/// Whether `call` is half of a sine and cosine pair that rotates by a simple fraction of a turn.
fn is_symmetric_rotation(call: &PeriodicCall, table: &CauseTable) -> bool {
    let Some(count) = call.open_cycle_count else { return false };
    let is_partner = |other: &PeriodicCall| other.factors != call.factors || other.span != call.span;
    let has_same_count =
        |other: &&PeriodicCall| other.cycle_counts.iter().any(|other| (other - count).abs() < 1e-6);
    // A single call can also build a rotation, as in `mat2(cos(angle + vec4(0, 11, 33, 0)))`.
    let is_rotation = call.is_vectorized || table.calls.iter().filter(has_same_count).any(is_partner);
    let closes_symmetry = |order: u32| {
        let steps = count * f64::from(order);
        (steps - steps.round()).abs() < 2e-3
    };
    is_rotation && (2..=MAX_SYMMETRY_ORDER).any(closes_symmetry)
}
