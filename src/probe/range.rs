//! The value range that a displayed variable's color map spans.

use serde::{Deserialize, Serialize};

/// Approximate number of isolines in a range.
const ISOLINE_COUNT: f64 = 24.0;
/// The fraction of pixels at each end that may be excluded from the range as outliers.
const OUTLIER_FRACTION: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueRange {
    pub low: f64,
    pub high: f64,
}

impl ValueRange {
    pub const UNIT: Self = Self { low: 0.0, high: 1.0 };

    /// Returns the range of the finite `values`, excluding distant outliers, or `None` if `values` is empty.
    pub fn from_values(mut values: Vec<f32>) -> Option<Self> {
        values.sort_unstable_by(f32::total_cmp);
        let last = values.len().checked_sub(1)?;
        let outliers = (last as f64 * OUTLIER_FRACTION) as usize;
        let [min, low, high, max] =
            [0, outliers, last - outliers, last].map(|index| f64::from(values[index]));
        // Keep the outliers if all other values are equal, as in a mask that is 1 in only a few pixels.
        let tolerance = if high > low { high - low } else { f64::INFINITY };
        Some(Self {
            low: if low - min <= tolerance { min } else { low },
            high: if max - high <= tolerance { max } else { high },
        })
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Returns the interval between isolines: 1, 2 or 5 times a power of ten.
    pub fn compute_step(self) -> f64 {
        let rough = (self.high - self.low) / ISOLINE_COUNT;
        let power = 10_f64.powf(rough.log10().floor());
        [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough * 0.99).unwrap_or(10.0) * power
    }

    /// Expands the range to multiples of its step. For a vector within 0..1, returns 0..1, because the vector is
    /// most likely a color.
    pub fn round_outward(self, is_vector: bool) -> Self {
        if is_vector && self.low >= 0.0 && self.high <= 1.0 || self.low == 0.0 && self.high == 0.0 {
            return Self::UNIT;
        }
        // Extend a nearly constant range to zero, so that the legend's two bounds differ.
        let is_flat = self.high - self.low <= self.high.abs() * 1e-3;
        let range = if is_flat { Self { low: self.low.min(0.0), high: self.high.max(0.0) } } else { self };
        let step = range.compute_step();
        // The epsilon keeps rounding error from adding a step.
        let (low, high) =
            ((range.low / step + 1e-3).floor() * step, (range.high / step - 1e-3).ceil() * step);
        Self { low: low.max(f32::MIN.into()) + 0.0, high: high.min(f32::MAX.into()) + 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit_range(values: impl IntoIterator<Item = f32>, is_vector: bool) -> [f32; 2] {
        let range = ValueRange::from_values(values.into_iter().collect()).unwrap().round_outward(is_vector);
        [range.low as f32, range.high as f32]
    }

    #[test]
    fn rounds_bounds_outward() {
        assert_eq!(fit_range([-0.297, 0.1, 0.72], false), [-0.3, 0.75]);
        assert_eq!(fit_range([0.5, 1279.5], true), [0.0, 1300.0]);
        assert_eq!(fit_range([0.2, 0.4], true), [0.0, 1.0]);
    }

    #[test]
    fn excludes_distant_outliers() {
        assert_eq!(
            fit_range((0..1000).map(|index| index as f32 / 100.0).chain([1e9; 5]), false),
            [0.0, 10.0]
        );
        assert_eq!(fit_range([0.0; 1000].into_iter().chain([3.0]), false), [0.0, 3.0]);
    }

    #[test]
    fn extends_a_constant_range_to_zero() {
        assert_eq!(fit_range([-4.0], false), [-4.0, 0.0]);
        assert_eq!(fit_range([0.0], false), [0.0, 1.0]);
        assert_eq!(ValueRange::from_values(Vec::new()), None);
    }
}
