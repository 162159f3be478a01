//! The frames to draw, their times and their sampling quality.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::picture::Size;
use crate::sketch::moment::{Moment, Values};
use crate::sound;

/// The maximum denominator of a frame rate that is stored exactly.
pub const MAX_RATE_DENOMINATOR: u32 = 65_535;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    /// Number of samples along each side of a pixel.
    pub supersample: usize,
    /// Number of time samples per frame.
    pub motion_blur: usize,
    pub alpha: bool,
}

impl Default for Quality {
    fn default() -> Self {
        Self { supersample: 1, motion_blur: 1, alpha: false }
    }
}

/// Frame k of `frames` shows the time `start + k x duration / frames`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FramePlan {
    pub size: Size,
    pub values: Values,
    pub quality: Quality,
    pub period: Option<f64>,
    pub start: f64,
    pub duration: f64,
    pub frames: usize,
    /// The range of frame indices to draw.
    pub slice: Range<usize>,
    /// The playback rate in frames per second.
    pub fps: f64,
    /// Duration in seconds of the crossfade from the frames after the end into the start; 0 disables the crossfade.
    pub crossfade: f64,
}

impl FramePlan {
    /// Creates a plan for the single frame at `time`, assuming 60 frames per second.
    pub fn from_time(size: Size, values: Values, period: Option<f64>, time: f64) -> Self {
        let quality = Quality::default();
        Self {
            size,
            values,
            quality,
            period,
            start: time,
            duration: 1.0 / 60.0,
            frames: 1,
            slice: 0..1,
            fps: 60.0,
            crossfade: 0.0,
        }
    }

    pub(super) fn get_frame_duration(&self) -> f64 {
        self.duration / self.frames as f64
    }

    /// Returns the number of frames between time 0 and frame 0.
    pub(super) fn count_lead_frames(&self) -> usize {
        (self.start / self.get_frame_duration()).round() as usize
    }

    /// Returns the moment whose `iFrame` is `tick`, which includes the lead frames.
    pub(super) fn make_moment(&self, tick: usize) -> Moment {
        let elapsed = |index: usize| self.get_elapsed_time(index);
        let time = tick
            .checked_sub(self.count_lead_frames())
            .map_or(elapsed(tick), |index| self.start + elapsed(index));
        let last_tick = self.count_lead_frames().saturating_add(self.frames - 1);
        if self.crossfade > 0.0 && tick > last_tick {
            // A crossfade continues from the last frame's `iTime`, with no wrap at the `@loop` period.
            let last = self.make_moment(last_tick);
            let time = last.compute_looped_time() + elapsed(tick - last_tick);
            return Moment { time, period: None, frame: tick as u64, ..last };
        }
        Moment {
            time,
            delta: self.get_frame_duration(),
            frame: tick as u64,
            ..Moment::new(self.size, self.period, self.values.clone())
        }
    }

    /// Returns the time in seconds from frame 0 to frame `index`.
    pub(super) fn get_elapsed_time(&self, index: usize) -> f64 {
        index as f64 * self.duration / self.frames as f64
    }

    /// Returns the crossfade weight of the frames after the end, `elapsed` seconds after frame 0. The weight
    /// decreases from 1 to 0.
    pub(super) fn get_continuation_weight(&self, elapsed: f64) -> f64 {
        if elapsed < self.crossfade { 1.0 - elapsed / self.crossfade } else { 0.0 }
    }

    pub fn make_first_moment(&self) -> Moment {
        self.make_moment(self.count_lead_frames().saturating_add(self.slice.start))
    }

    /// Returns the position of the audio sample at the start of frame `index`.
    pub(super) fn get_first_sample(&self, index: usize) -> i64 {
        sound::seconds_to_samples(self.start) + sound::seconds_to_samples(self.get_elapsed_time(index))
    }

    /// Returns the slice's range of audio samples. Adjacent slices have contiguous ranges.
    pub(super) fn get_sample_range(&self) -> Range<i64> {
        self.get_first_sample(self.slice.start)..self.get_first_sample(self.slice.end)
    }

    /// Returns the playback rate as a fraction in lowest terms. A rate that is not a ratio with a denominator up to
    /// [`MAX_RATE_DENOMINATOR`] is rounded to a thousandth.
    pub(super) fn compute_rate_fraction(&self) -> (u64, u64) {
        let find_ratio = |fps: f64| {
            let denominators = (1..=MAX_RATE_DENOMINATOR).map(f64::from);
            let mut ratios = denominators.map(|denominator| ((fps * denominator).round(), denominator));
            ratios.find(|(numerator, denominator)| numerator / denominator == fps)
        };
        let rounded = (self.fps * 1000.0).round().max(1.0) / 1000.0;
        let (numerator, denominator) =
            find_ratio(self.fps).or_else(|| find_ratio(rounded)).unwrap_or((rounded.round(), 1.0));
        (numerator as u64, denominator as u64)
    }

    /// Returns the duration of frame `index` in units of 1 / `per_second` seconds. The delays sum to the total
    /// duration.
    pub(super) fn compute_delay(&self, index: usize, per_second: f64) -> u16 {
        let end_of = |count: usize| (count as f64 * self.get_frame_duration() * per_second).round();
        (end_of(index + 1) - end_of(index)) as u16
    }
}
