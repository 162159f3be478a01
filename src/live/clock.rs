//! The playback clock, which continues across reloads.

use std::time::{Duration, Instant};

#[derive(Clone, PartialEq)]
pub struct Clock {
    /// Clock time in seconds at and before the instant `since`.
    base: f64,
    since: Instant,
    speed: f64,
    is_playing: bool,
}

impl Default for Clock {
    fn default() -> Self {
        Self { base: 0.0, since: Instant::now(), speed: 1.0, is_playing: true }
    }
}

impl Clock {
    pub fn get_time(&self) -> f64 {
        self.compute_time_at(Instant::now().max(self.since))
    }

    /// Returns the clock time in seconds at `instant`. Before a delayed start, extrapolates back from
    /// [`Self::start_time`].
    pub fn compute_time_at(&self, instant: Instant) -> f64 {
        if !self.is_playing {
            return self.base;
        }
        let after = instant.saturating_duration_since(self.since);
        let before = self.since.saturating_duration_since(instant);
        self.base + (after.as_secs_f64() - before.as_secs_f64()) * self.speed
    }

    /// Returns the time in seconds of the last seek.
    pub fn start_time(&self) -> f64 {
        self.base
    }

    pub fn seek_to_time(&mut self, time: f64) {
        self.base = time;
        self.since = Instant::now();
    }

    /// Suspends the clock for `delay`, to compensate for audio output latency.
    pub fn delay_start(&mut self, delay: Duration) {
        self.since += delay;
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn set_playing(&mut self, is_playing: bool) {
        self.seek_to_time(self.get_time());
        self.is_playing = is_playing;
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn set_speed(&mut self, speed: f64) {
        self.seek_to_time(self.get_time());
        self.speed = speed.clamp(0.125, 8.0);
    }
}

/// Returns the `iDate` value for the current local time.
pub fn get_local_date() -> [f32; 4] {
    let now = jiff::ZonedDateTime::now();
    let seconds = now.time().duration_since(jiff::civil::Time::midnight()).as_secs_f32();
    [now.year().into(), (now.month() - 1).into(), now.day().into(), seconds]
}
