//! The loudness envelope of a sketch's sound, for the scrubber.

use std::ops::Range;

use crate::base::limits;
use crate::sketch::scene::Scene;
use crate::sound::{self, Stereo};

const COLUMNS: i64 = 2048;

#[derive(Clone)]
pub struct Waveform {
    /// Length in samples of the `@loop`, or else of the longest track.
    length: i64,
    repeats: bool,
    /// The mean square of each column's samples.
    powers: Vec<f32>,
    /// Index of the first unmeasured sample. Later columns still contain the previous mix's values.
    measured_count: i64,
    /// Sum of squared samples in the current column.
    sum: f32,
}

impl Waveform {
    /// Creates a waveform initialized from `earlier`, so that an edit does not blank the scrubber.
    pub(super) fn new(scene: &Scene, earlier: Option<&Self>) -> Self {
        let max_length = sound::seconds_to_samples(limits::SOUND_SECONDS.max as f64);
        let length =
            scene.get_period_samples().or(scene.find_max_sound_length()).unwrap_or(1).min(max_length);
        let powers = match earlier {
            Some(earlier) if earlier.length == length => earlier.powers.clone(),
            Some(_) | None => vec![0.0; COLUMNS.min(length) as usize],
        };
        Self {
            length,
            repeats: scene.sounds.iter().all(|sound| sound.repeats),
            powers,
            measured_count: 0,
            sum: 0.0,
        }
    }

    pub(super) fn get_unmeasured_range(&self) -> Range<i64> {
        self.measured_count..self.length
    }

    /// Accumulates `samples`, which must begin at the start of the unmeasured range.
    pub(super) fn add_samples(&mut self, mut samples: &[Stereo]) {
        let columns = self.powers.len() as i64;
        while !samples.is_empty() {
            let column = self.measured_count * columns / self.length;
            let column_end = ((column + 1) * self.length + columns - 1) / columns;
            let (inside, rest) =
                samples.split_at(samples.len().min((column_end - self.measured_count) as usize));
            self.sum += inside.as_flattened().iter().map(|level| level * level).sum::<f32>();
            self.measured_count += inside.len() as i64;
            if self.measured_count == column_end {
                self.powers[column as usize] =
                    std::mem::take(&mut self.sum) * columns as f32 / (2 * self.length) as f32;
            }
            samples = rest;
        }
    }

    pub fn get_duration_seconds(&self) -> f64 {
        sound::samples_to_seconds(self.length)
    }

    /// Returns the RMS level of each of `count` equal intervals of the first `seconds`, normalized to a maximum of
    /// 1.
    pub fn compute_bars(&self, seconds: f64, count: usize) -> Vec<f32> {
        let column_at = |bar: usize| {
            (bar as f64 / count as f64 * seconds / self.get_duration_seconds() * self.powers.len() as f64)
                as usize
        };
        let mut bars = Vec::with_capacity(count);
        for bar in 0..count {
            let first = column_at(bar);
            let column_count = (column_at(bar + 1) - first).clamp(1, self.powers.len());
            let mut sum = 0.0;
            for column in first..first.saturating_add(column_count) {
                let column = if self.repeats { column % self.powers.len() } else { column };
                sum += self.powers.get(column).unwrap_or(&0.0);
            }
            bars.push((sum / column_count as f32).sqrt());
        }
        // The minimum divisor of 0.01 prevents amplifying near-silence.
        let peak = bars.iter().copied().fold(0.01, f32::max);
        bars.iter().map(|bar| bar / peak).collect()
    }
}
