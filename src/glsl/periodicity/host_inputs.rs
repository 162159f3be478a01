//! Provides the values of uniforms and built-in variables, and placeholders for values that only the GPU can
//! compute.

use std::f64::consts::TAU;
use std::rc::Rc;

use super::FRAME_RATE;
use super::interpreter::Interpreter;
use super::signal::{Accuracy, AffineTerm, Factor, Lanes, PIXEL_COUNT, Signal, SignalList};
use crate::glsl::preprocess::Token;
use crate::glsl::uniforms::HostValue;

const RESOLUTION: [f64; 3] = [1280.0, 720.0, 1.0];
/// The steps of the R2 low-discrepancy sequence: the inverse powers of the plastic number.
const SAMPLE_STEPS: [f64; 2] = [0.754_877_666_246_693, 0.569_840_290_998_053];

/// Returns `gl_FragCoord` for the sampled pixels.
pub fn sample_positions() -> SignalList {
    let sample_axis = |axis: usize| {
        let lanes = Lanes::from_fn(|lane| {
            let fraction = (0.47 + SAMPLE_STEPS[axis] * (lane % PIXEL_COUNT) as f64).fract();
            (fraction * RESOLUTION[axis]).floor() + 0.5
        });
        Rc::new(Signal::new(lanes, Accuracy::ResolutionDependent))
    };
    vec![sample_axis(0), sample_axis(1), Signal::from_constant(0.5), Signal::from_constant(1.0)]
}

/// Returns a placeholder for a texture read or a generated function. It varies smoothly with
/// `arguments`, and like a repeating texture it has period 1 in each.
pub fn estimate_call(arguments: &[SignalList], result_size: usize) -> SignalList {
    let mut phase = Signal::from_estimate(0.0);
    for (index, argument) in arguments.iter().flatten().enumerate() {
        phase = phase.zip(argument, |phase, value| phase + (TAU * value + index as f64).sin());
    }
    (0..result_size).map(|index| phase.map(|phase| 0.4 + 0.5 * (2.0 * phase + index as f64).sin())).collect()
}

impl Interpreter<'_> {
    /// Returns the `size` scalars of the uniform or built-in variable that `token` names.
    pub fn read_host_input(&mut self, token: &Token, size: usize) -> SignalList {
        let context = self.context;
        let uniform = context.provided.iter().find(|uniform| uniform.name == token.text);
        let mut value = match uniform.and_then(|uniform| uniform.host_value) {
            Some(HostValue::Time) => vec![self.read_time(token, 1.0, true)],
            Some(HostValue::LoopPhase) => vec![self.read_time(token, context.period.recip(), true)],
            Some(HostValue::LoopDuration) => vec![Signal::from_constant(context.period)],
            Some(HostValue::Frame) => vec![self.read_time(token, FRAME_RATE, false)],
            Some(HostValue::Date) => {
                let day = [2020.0, 0.0, 1.0].map(Signal::from_estimate);
                day.into_iter().chain([self.read_time(token, 1.0, false)]).collect()
            }
            Some(HostValue::Resolution) => {
                let to_signal =
                    |side| Rc::new(Signal::new(Lanes::splat(side), Accuracy::ResolutionDependent));
                RESOLUTION.map(to_signal).into()
            }
            Some(HostValue::Mouse | HostValue::Pointer) => vec![Signal::from_constant(0.0); size],
            _ if token.has_text("gl_FragCoord") => sample_positions(),
            _ => match context.controls.iter().find(|control| token.has_text(control.name)) {
                Some(control) if control.is_fixed => control.value.map(Signal::from_constant).into(),
                Some(control) => control.value.map(Signal::from_estimate).into(),
                None => Vec::new(),
            },
        };
        value.resize(size, Signal::from_estimate(1.0));
        value
    }

    /// Returns time multiplied by `rate`. `is_scalable` is whether a fix may multiply `token`.
    fn read_time(&mut self, token: &Token, rate: f64, is_scalable: bool) -> Rc<Signal> {
        let span = token.origin;
        let rate = rate * self.scales.get(&span).unwrap_or(&1.0);
        let (start, end) = (self.time_inset, self.context.period - self.time_inset);
        let accuracy = if is_scalable { Accuracy::Exact } else { Accuracy::Estimated };
        let affine_term = AffineTerm {
            increase: Lanes::splat(rate * (end - start)),
            accuracy,
            factors: self.create_factors(token, is_scalable),
            time_reads: self.table.record_time_read(span),
        };
        let lanes = Lanes::from_fn(|lane| rate * if lane < PIXEL_COUNT { start } else { end });
        Rc::new(Signal { affine_term: Some(affine_term), ..Signal::new(lanes, accuracy) })
    }

    /// Returns `token` as a factor, if `is_scalable` and it appears verbatim in the source text.
    pub fn create_factors(&self, token: &Token, is_scalable: bool) -> Vec<Factor> {
        let is_editable = is_scalable && token.has_text(token.origin.get_text(self.context.sources));
        is_editable.then_some(Factor { span: token.origin, exponent: 1 }).into_iter().collect()
    }
}
