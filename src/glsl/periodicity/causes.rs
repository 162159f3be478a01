//! Records reads of time and the periodic functions that consume them.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};
use std::rc::Rc;

use super::FRAME_RATE;
use super::signal::{Accuracy, CauseSet, Causes, Factor, LANE_COUNT, LaneMask, Lanes, PIXEL_COUNT, Signal};
use crate::base::source::Span;

/// The minimum tolerance in cycles within which a call counts as closed. It allows 3.14 as an approximation of pi.
const MIN_CYCLE_TOLERANCE: f64 = 2e-3;
const MAX_CYCLE_TOLERANCE: f64 = 0.05;
/// The maximum number of distinct cycle counts stored for one call.
const MAX_CYCLE_COUNTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waveform {
    Sine,
    Cosine,
    Tangent,
    /// The waveform of `fract` and `mod`.
    Sawtooth,
}

/// A call of a periodic function whose argument is affine in time.
#[derive(Clone, Debug)]
pub struct PeriodicCall {
    pub span: Span,
    pub waveform: Waveform,
    /// Whether the call's argument is a vector.
    pub is_vectorized: bool,
    /// The factors of the call's rate.
    pub factors: Vec<Factor>,
    /// Cycles per period: one count for each distinct pixel, iteration or vector component.
    pub cycle_counts: Vec<f64>,
    /// The accuracy of the call's rate.
    pub accuracy: Accuracy,
    /// The first cycle count that is not an integer.
    pub open_cycle_count: Option<f64>,
    /// The call's bit in a [`CauseSet`], or 0 if all cycle counts are integers.
    pub cause: CauseSet,
}

#[derive(Default)]
pub struct CauseTable {
    /// The periodic calls, in order of first execution.
    pub calls: Vec<PeriodicCall>,
    /// The [`CauseSet`] bit of each read of a time uniform, by span.
    pub time_reads: BTreeMap<Span, CauseSet>,
    call_indices: BTreeMap<(Span, Vec<Factor>), usize>,
    cause_count: u32,
}

impl CauseTable {
    /// Allocates the next cause bit. Causes that exceed the capacity of a [`CauseSet`] share its last bit.
    fn allocate_cause(&mut self) -> CauseSet {
        self.cause_count += 1;
        1 << (self.cause_count.min(CauseSet::BITS) - 1)
    }

    pub fn is_overflowed(&self) -> bool {
        self.cause_count > CauseSet::BITS
    }

    pub fn record_time_read(&mut self, span: Span) -> CauseSet {
        let cause = self.time_reads.get(&span).copied().unwrap_or_else(|| self.allocate_cause());
        *self.time_reads.entry(span).or_insert(cause)
    }

    /// Evaluates `waveform` of `argument` in the lanes of `site.mask`. Only a sawtooth uses `modulus`.
    pub fn evaluate_call(
        &mut self,
        site: CallSite,
        waveform: Waveform,
        argument: &Signal,
        modulus: &Signal,
    ) -> Rc<Signal> {
        let compute = |value: f64, modulus: f64| match waveform {
            Waveform::Sine => value.sin(),
            Waveform::Cosine => value.cos(),
            Waveform::Tangent => value.tan(),
            Waveform::Sawtooth => value - modulus * (value / modulus).floor(),
        };
        let Some(term) = argument.affine_term.as_ref().filter(|_| modulus.collect_causes().observed == 0)
        else {
            return argument.zip(modulus, compute);
        };
        let cycle_counts = term.increase.zip(&modulus.lanes, |increase, modulus| match waveform {
            Waveform::Sine | Waveform::Cosine => (increase / TAU).abs(),
            Waveform::Tangent => (increase / PI).abs(),
            Waveform::Sawtooth => (increase / modulus).abs(),
        });
        let index = *self.call_indices.entry((site.span, term.factors.clone())).or_insert(self.calls.len());
        if index == self.calls.len() {
            self.calls.push(PeriodicCall {
                span: site.span,
                waveform,
                is_vectorized: site.is_vectorized,
                factors: term.factors.clone(),
                cycle_counts: Vec::new(),
                accuracy: Accuracy::Exact,
                open_cycle_count: None,
                cause: 0,
            });
        }
        let call = &mut self.calls[index];
        call.accuracy = call.accuracy.max(term.accuracy).max(modulus.accuracy);
        let mut is_open = false;
        for lane in (PIXEL_COUNT..LANE_COUNT).filter(|lane| site.mask >> lane & 1 == 1) {
            let count = cycle_counts.get(lane);
            if !count.is_finite() || count == 0.0 {
                continue;
            }
            if call.cycle_counts.len() < MAX_CYCLE_COUNTS && !call.cycle_counts.contains(&count) {
                call.cycle_counts.push(count);
            }
            let cycles_per_frame = count / (FRAME_RATE * site.period);
            if (count - count.round()).abs()
                > cycles_per_frame.clamp(MIN_CYCLE_TOLERANCE, MAX_CYCLE_TOLERANCE)
            {
                call.open_cycle_count.get_or_insert(count);
                is_open = true;
            }
        }
        if is_open && call.cause == 0 {
            self.calls[index].cause = self.allocate_cause();
        }

        // Subtracting the integer cycles prevents a hash or step function from amplifying their rounding error.
        let arguments = Lanes::from_fn(|lane| {
            let is_rewound = !is_open && lane >= PIXEL_COUNT;
            let rewound = argument.lanes.get(lane) - if is_rewound { term.increase.get(lane) } else { 0.0 };
            let start = argument.lanes.get(lane % PIXEL_COUNT);
            if (rewound - start).abs() < 1e-9 { start } else { rewound }
        });
        let mut result =
            Signal::new(arguments.zip(&modulus.lanes, compute), argument.accuracy.max(modulus.accuracy));
        result.causes = argument.causes | Causes::new(if is_open { self.calls[index].cause } else { 0 });
        result.normalize_signal()
    }
}

/// The source span and active lanes of a periodic function call.
#[derive(Clone, Copy)]
pub struct CallSite {
    pub span: Span,
    pub mask: LaneMask,
    pub is_vectorized: bool,
    /// The `@loop` period in seconds.
    pub period: f64,
}
