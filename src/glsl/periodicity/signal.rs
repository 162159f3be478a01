//! The abstract value of one scalar: its samples, its affine term in time, and why it is not periodic.

use std::ops::BitOr;
use std::rc::Rc;

use crate::base::source::Span;

/// The number of sampled pixels.
pub const PIXEL_COUNT: usize = 64;
/// Lane `i` is pixel `i` at the start time, and lane `PIXEL_COUNT + i` is that pixel at the end time.
pub const LANE_COUNT: usize = 2 * PIXEL_COUNT;
/// The largest difference between two samples that counts as rounding error.
const EPSILON: f64 = 2e-5;
const MAX_FACTOR_COUNT: usize = 8;

/// A bit set with one bit for each lane.
pub type LaneMask = u128;
/// A bit set with one bit for each entry in a `CauseTable`.
pub type CauseSet = u128;
/// The scalars of a GLSL value, flattened in declaration order. Matrices are column-major.
pub type SignalList = Vec<Rc<Signal>>;

/// The samples of a scalar: one for each lane, or a single sample that all lanes share.
#[derive(Clone, Debug)]
pub struct Lanes(Vec<f64>);

impl Lanes {
    pub fn splat(value: f64) -> Self {
        Self(vec![value])
    }

    pub fn from_fn(compute: impl FnMut(usize) -> f64) -> Self {
        Self((0..LANE_COUNT).map(compute).collect())
    }

    pub fn get(&self, lane: usize) -> f64 {
        self.0[lane.min(self.0.len() - 1)]
    }

    pub fn zip(&self, other: &Self, compute: impl Fn(f64, f64) -> f64) -> Self {
        Self(match (&self.0[..], &other.0[..]) {
            (&[left], rights) => rights.iter().map(|&right| compute(left, right)).collect(),
            (lefts, &[right]) => lefts.iter().map(|&left| compute(left, right)).collect(),
            (lefts, rights) => lefts.iter().zip(rights).map(|(&left, &right)| compute(left, right)).collect(),
        })
    }

    fn from_mask(mask: LaneMask, if_set: &Self, if_clear: &Self) -> Self {
        Self::from_fn(|lane| if mask >> lane & 1 == 1 { if_set.get(lane) } else { if_clear.get(lane) })
    }

    /// Returns the lanes whose sample satisfies `predicate`.
    pub fn compute_mask(&self, predicate: impl Fn(f64) -> bool) -> LaneMask {
        match self.0[..] {
            [value] => LaneMask::MAX * LaneMask::from(predicate(value)),
            _ => self.0.iter().rev().fold(0, |mask, &value| mask << 1 | LaneMask::from(predicate(value))),
        }
    }

    /// Whether all pixels have the same start sample and the same end sample.
    fn is_pixel_independent(&self) -> bool {
        self.0.chunks(PIXEL_COUNT).all(|half| half.iter().all(|&value| value == half[0]))
    }

    fn starts_at_zero(&self) -> bool {
        self.0.iter().take(PIXEL_COUNT).all(|&value| value == 0.0)
    }

    /// Whether each pixel has the same sample at both times.
    fn is_periodic(&self) -> bool {
        let is_equal = |(start, end): (&f64, &f64)| {
            start == end || (start - end).abs() <= EPSILON || start.is_nan() && end.is_nan()
        };
        self.0.iter().zip(self.0.iter().skip(PIXEL_COUNT)).all(is_equal)
    }
}

/// The accuracy with which samples predict the GPU's result. Variants are in decreasing order of accuracy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Accuracy {
    #[default]
    Exact,
    /// The samples are exact only at the sampled resolution.
    ResolutionDependent,
    /// Derived from a placeholder for a texture, a shape, a derivative or an adjustable control.
    Estimated,
}

/// A token to which a value is proportional: a literal, or a time uniform that can be scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Factor {
    pub span: Span,
    /// The factor's exponent: 1 for a multiplier and -1 for a divisor.
    pub exponent: i32,
}

/// Returns the factors of `left` times `right` to the power `sign`.
fn multiply_factors(left: &[Factor], right: &[Factor], sign: i32) -> Vec<Factor> {
    let mut factors = left.to_vec();
    for &Factor { span, exponent } in right {
        match factors.iter_mut().find(|factor| factor.span == span) {
            Some(factor) => factor.exponent = factor.exponent.saturating_add(exponent.saturating_mul(sign)),
            None => factors.push(Factor { span, exponent: exponent.saturating_mul(sign) }),
        }
    }
    factors.truncate(MAX_FACTOR_COUNT);
    factors
}

/// The reasons why a value differs between the start time and the end time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Causes {
    /// Causes that change a sampled pixel.
    pub observed: CauseSet,
    /// A superset of `observed`, with causes that may change a pixel that is not sampled.
    pub possible: CauseSet,
}

impl Causes {
    pub fn new(causes: CauseSet) -> Self {
        Self { observed: causes, possible: causes }
    }
}

impl BitOr for Causes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { observed: self.observed | other.observed, possible: self.possible | other.possible }
    }
}

/// The term of a value that is proportional to time.
#[derive(Clone, Debug)]
pub struct AffineTerm {
    /// The term's increase over one period.
    pub increase: Lanes,
    pub accuracy: Accuracy,
    pub factors: Vec<Factor>,
    /// The reads of time that become causes unless a periodic function consumes the term.
    pub time_reads: CauseSet,
}

impl AffineTerm {
    /// Combines the affine terms of `left` and `right` by applying `combine` to their increases. A missing term is
    /// 0.
    fn merge_terms(left: &Signal, right: &Signal, combine: impl Fn(&Lanes, &Lanes) -> Lanes) -> Option<Self> {
        Some(match (&left.affine_term, &right.affine_term) {
            (None, None) => return None,
            (Some(term), None) => {
                Self { increase: combine(&term.increase, &Lanes::splat(0.0)), ..term.clone() }
            }
            (None, Some(term)) => {
                Self { increase: combine(&Lanes::splat(0.0), &term.increase), ..term.clone() }
            }
            (Some(left), Some(right)) => {
                let is_new = |new: &&Factor| left.factors.iter().all(|factor| factor.span != new.span);
                let new_factors: Vec<Factor> = right.factors.iter().filter(is_new).copied().collect();
                Self {
                    increase: combine(&left.increase, &right.increase),
                    accuracy: left.accuracy.max(right.accuracy),
                    factors: multiply_factors(&left.factors, &new_factors, 1),
                    time_reads: left.time_reads | right.time_reads,
                }
            }
        })
    }
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub lanes: Lanes,
    pub accuracy: Accuracy,
    /// The literals of a constant product.
    pub factors: Vec<Factor>,
    pub affine_term: Option<AffineTerm>,
    /// The causes of non-periodicity, excluding the time reads of `affine_term`.
    pub causes: Causes,
}

impl Signal {
    pub fn new(lanes: Lanes, accuracy: Accuracy) -> Self {
        Self { lanes, accuracy, factors: Vec::new(), affine_term: None, causes: Causes::default() }
    }

    pub fn from_constant(value: f64) -> Rc<Self> {
        Rc::new(Self::new(Lanes::splat(value), Accuracy::Exact))
    }

    pub fn from_estimate(value: f64) -> Rc<Self> {
        Rc::new(Self::new(Lanes::splat(value), Accuracy::Estimated))
    }

    /// Returns the causes, including those of the affine term.
    pub fn collect_causes(&self) -> Causes {
        self.causes | Causes::new(self.affine_term.as_ref().map_or(0, |term| term.time_reads))
    }

    /// Removes the causes that the samples disprove, as after a fade to zero or a saturated clamp.
    pub fn normalize_signal(mut self) -> Rc<Self> {
        self.affine_term.take_if(|term| term.increase.0.iter().all(|&increase| increase == 0.0));
        if self.causes.possible != 0 && self.affine_term.is_none() && self.lanes.is_periodic() {
            self.causes.observed = 0;
            if self.lanes.is_pixel_independent() {
                self.causes.possible = 0;
            }
        }
        Rc::new(self)
    }

    /// Returns the result of a nonlinear function of `operands`, given its samples.
    pub fn from_operands(lanes: Lanes, operands: &[&Self]) -> Rc<Self> {
        let accuracy = operands.iter().map(|operand| operand.accuracy).max().unwrap_or_default();
        let causes = operands.iter().fold(Causes::default(), |all, operand| all | operand.collect_causes());
        Self { causes, ..Self::new(lanes, accuracy) }.normalize_signal()
    }

    pub fn map(&self, compute: impl Fn(f64) -> f64) -> Rc<Self> {
        Self::from_operands(Lanes(self.lanes.0.iter().map(|&value| compute(value)).collect()), &[self])
    }

    pub fn zip(&self, other: &Self, compute: impl Fn(f64, f64) -> f64) -> Rc<Self> {
        Self::from_operands(self.lanes.zip(&other.lanes, compute), &[self, other])
    }

    /// Applies `combine`, which must be linear, to the samples and to the affine terms.
    fn combine_linearly(&self, other: &Self, combine: impl Fn(&Lanes, &Lanes) -> Lanes) -> Self {
        Self {
            affine_term: AffineTerm::merge_terms(self, other, &combine),
            causes: self.causes | other.causes,
            ..Self::new(combine(&self.lanes, &other.lanes), self.accuracy.max(other.accuracy))
        }
    }

    pub fn add_signal(&self, other: &Self) -> Rc<Self> {
        self.combine_linearly(other, |left, right| left.zip(right, |left, right| left + right))
            .normalize_signal()
    }

    pub fn subtract_signal(&self, other: &Self) -> Rc<Self> {
        self.combine_linearly(other, |left, right| left.zip(right, |left, right| left - right))
            .normalize_signal()
    }

    /// Selects `self` in the lanes of `mask` and `other` in the other lanes. `condition` holds the dependencies of
    /// `mask`.
    pub fn select_lanes(&self, other: &Self, mask: LaneMask, condition: Condition) -> Rc<Self> {
        let mut result = match mask {
            0 => other.clone(),
            LaneMask::MAX => self.clone(),
            _ => self.combine_linearly(other, |if_set, if_clear| Lanes::from_mask(mask, if_set, if_clear)),
        };
        result.accuracy = result.accuracy.max(condition.accuracy);
        result.causes.possible |= condition.causes.possible;
        if mask as u64 != (mask >> PIXEL_COUNT) as u64 {
            result.causes.observed |= condition.causes.observed;
        }
        if let Some(term) = &mut result.affine_term
            && condition.accuracy == Accuracy::Estimated
        {
            term.accuracy = Accuracy::Estimated;
        }
        result.normalize_signal()
    }

    pub fn multiply_by_signal(&self, other: &Self) -> Rc<Self> {
        let (value, scale) = if other.affine_term.is_some() { (other, self) } else { (self, other) };
        value.apply_scale(scale, 1, |value, scale| value * scale)
    }

    pub fn divide_by_signal(&self, other: &Self) -> Rc<Self> {
        self.apply_scale(other, -1, |value, divisor| value / divisor)
    }

    fn apply_scale(&self, scale: &Self, exponent: i32, compute: impl Fn(f64, f64) -> f64) -> Rc<Self> {
        if scale.affine_term.is_some() || self.affine_term.is_some() && scale.causes.observed != 0 {
            return self.zip(scale, compute);
        }
        let lanes = self.lanes.zip(&scale.lanes, &compute);
        let mut result = Self::new(lanes, self.accuracy.max(scale.accuracy));
        result.causes = self.causes | scale.causes;
        if let Some(term) = &self.affine_term {
            // A literal that also scales a position is not a rate: changing it would resize the image.
            let is_rate = self.lanes.is_pixel_independent() || self.lanes.starts_at_zero();
            let new_factors = if is_rate { &scale.factors[..] } else { &[] };
            result.affine_term = Some(AffineTerm {
                increase: term.increase.zip(&scale.lanes, &compute),
                accuracy: term.accuracy.max(scale.accuracy),
                factors: multiply_factors(&term.factors, new_factors, exponent),
                time_reads: term.time_reads,
            });
        } else if result.lanes.0.len() == 1 {
            result.factors = multiply_factors(&self.factors, &scale.factors, exponent);
        }
        result.normalize_signal()
    }
}

/// The causes and accuracy of the signals that select a branch or an element.
#[derive(Clone, Copy, Debug, Default)]
pub struct Condition {
    causes: Causes,
    pub accuracy: Accuracy,
}

impl Condition {
    /// Adds a dependence on `signal`.
    pub fn with_signal(self, signal: &Signal) -> Self {
        Self { causes: self.causes | signal.collect_causes(), accuracy: self.accuracy.max(signal.accuracy) }
    }
}
