//! Schedules when the next frame is drawn.

use std::time::{Duration, Instant};

use crate::live::pool::FrameRequest;

/// Minimum frame interval during a compile on a software driver, which compiles and draws on the same cores.
const INTERVAL_WHILE_COMPILING: Duration = Duration::from_millis(120);
/// Interval at which the window updates the elapsed time of a long compile.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

pub struct Pacing {
    /// The display's refresh interval.
    pub interval: Duration,
    pub is_software: bool,
    pub last_request: Option<FrameRequest>,
    next_frame: Instant,
    /// Moving average of the render time, in seconds.
    pub frame_seconds: f64,
    /// Whether the latest frame was the first of a new version.
    is_first_frame: bool,
    progress_ticks: u128,
}

impl Pacing {
    pub fn new() -> Self {
        Self {
            interval: Duration::from_secs(1) / 60,
            is_software: false,
            last_request: None,
            next_frame: Instant::now(),
            frame_seconds: 0.0,
            is_first_frame: true,
            progress_ticks: 0,
        }
    }

    /// Updates the compile progress counter. Returns whether it increased.
    pub fn update_progress(&mut self, load_duration: Option<Duration>) -> bool {
        let count = load_duration.unwrap_or_default().as_millis() / PROGRESS_INTERVAL.as_millis();
        let has_increased = count > self.progress_ticks;
        self.progress_ticks = count;
        has_increased
    }

    pub fn record_frame_time(&mut self, seconds: f64, is_first: bool, is_animated: bool) {
        // A first frame includes deferred driver compilation, so it is excluded from the average.
        let weight = if self.is_first_frame || is_first || !is_animated { 1.0 } else { 0.125 };
        self.frame_seconds += (seconds - self.frame_seconds) * weight;
        self.is_first_frame = is_first;
    }

    /// Returns whether rendering is suspended until the latest frame is presented, because both compete for the
    /// CPU.
    pub fn is_awaiting_presentation(&self) -> bool {
        self.is_software && self.is_first_frame
    }

    pub fn compute_next_frame_time(&self, is_loading: bool) -> Instant {
        let delay = INTERVAL_WHILE_COMPILING.max(Duration::from_secs_f64(self.frame_seconds * 6.0));
        if self.is_software && is_loading { self.next_frame + delay } else { self.next_frame }
    }

    /// Records that a worker started to draw `request` at `now`.
    pub fn start_frame(&mut self, request: FrameRequest, now: Instant) {
        self.next_frame = (self.next_frame + self.interval).clamp(now, now + self.interval);
        self.last_request = Some(request);
    }
}
