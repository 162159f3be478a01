//! Resamples to 44,100 Hz with a zero-delay windowed sinc filter.

use std::f64::consts::PI;
use std::ops::Range;

use super::{RATE, Stereo};

/// Zero crossings of the sinc on each side.
const CROSSINGS: f64 = 32.0;
/// The cutoff as a fraction of the lower rate's Nyquist frequency, so that the stopband starts below Nyquist.
const CUTOFF: f64 = 0.93;
/// Maximum number of filter phases. Common rates need at most 441; other rates are rounded to this many.
const MAX_PHASES: i64 = 2048;
/// Number of independent accumulators, which lets the dot product vectorize.
const LANES: usize = 8;

pub struct Resampler {
    rate: i64,
    phases: i64,
    taps: usize,
    /// The filter taps, concatenated by phase.
    kernels: Vec<f32>,
}

impl Resampler {
    pub fn new(rate: u32) -> Self {
        let (rate, output_rate) = (i64::from(rate), i64::from(RATE));
        let phases = (1..MAX_PHASES).find(|phases| rate * phases % output_rate == 0).unwrap_or(MAX_PHASES);
        let cutoff = CUTOFF * (output_rate as f64 / rate as f64).min(1.0);
        let taps = ((2.0 * CROSSINGS / cutoff) as usize).next_multiple_of(LANES);
        let radius = (taps / 2) as f64;
        let mut kernels = Vec::with_capacity(taps * phases as usize);
        for phase in 0..phases {
            for tap in 0..taps {
                let distance = tap as f64 - (radius - 1.0) - phase as f64 / phases as f64;
                let sinc =
                    if distance == 0.0 { cutoff } else { (PI * cutoff * distance).sin() / (PI * distance) };
                let cosine = (PI * distance / radius).cos();
                let blackman = 0.34 + 0.5 * cosine + 0.16 * cosine * cosine;
                kernels.push((sinc * blackman) as f32);
            }
        }
        Self { rate, phases, taps, kernels }
    }

    /// Converts an output sample `position` to an input position, in units of one phase.
    fn to_input_position(&self, position: i64) -> i64 {
        (i128::from(position * self.rate) * i128::from(self.phases) / i128::from(RATE)) as i64
    }

    /// Returns the range of input samples that is needed to compute `output`.
    pub fn compute_input_range(&self, output: &Range<i64>) -> Range<i64> {
        let radius = (self.taps / 2) as i64;
        self.to_input_position(output.start) / self.phases + 1 - radius
            ..self.to_input_position(output.end) / self.phases + 1 + radius
    }

    /// Computes the samples in `output`. `input` holds the left and right samples of [`Self::compute_input_range`].
    pub fn resample_range(&self, input: &[Vec<f32>; 2], output: Range<i64>) -> Vec<Stereo> {
        let first = self.to_input_position(output.start) / self.phases;
        let mut samples = Vec::with_capacity((output.end - output.start) as usize);
        for position in output {
            let input_position = self.to_input_position(position);
            let start = (input_position / self.phases - first) as usize;
            let kernel = &self.kernels[(input_position % self.phases) as usize * self.taps..][..self.taps];
            samples.push([
                compute_dot_product(kernel, &input[0][start..]),
                compute_dot_product(kernel, &input[1][start..]),
            ]);
        }
        samples
    }
}

fn compute_dot_product(kernel: &[f32], samples: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (weights, levels) in kernel.as_chunks::<LANES>().0.iter().zip(samples.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += weights[lane] * levels[lane];
        }
    }
    sums.iter().sum()
}
