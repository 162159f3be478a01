//! Cooperative cancellation of a bake. The back end supplies the clock.

use std::time::Duration;

use crate::base::diagnostic::{Diagnostic, Result};

/// The maximum duration of one directive's bake. The default is unlimited.
#[derive(Clone, Copy)]
pub struct BakeTimeout {
    pub duration: Duration,
    /// Returns monotonic time since an arbitrary epoch.
    pub read_clock: fn() -> Duration,
}

impl Default for BakeTimeout {
    fn default() -> Self {
        Self { duration: Duration::MAX, read_clock: || Duration::ZERO }
    }
}

impl BakeTimeout {
    /// Starts timing a bake.
    pub fn start_deadline(self) -> Deadline {
        self.resume_deadline(Duration::ZERO)
    }

    /// Continues timing a bake whose earlier stage took `elapsed`.
    pub fn resume_deadline(self, elapsed: Duration) -> Deadline {
        Deadline { timeout: self, start_time: (self.read_clock)().saturating_sub(elapsed) }
    }
}

/// A running [`BakeTimeout`], which long loops poll. The default never expires.
#[derive(Clone, Copy, Default)]
pub struct Deadline {
    timeout: BakeTimeout,
    start_time: Duration,
}

impl Deadline {
    pub fn get_elapsed_time(self) -> Duration {
        (self.timeout.read_clock)().saturating_sub(self.start_time)
    }

    pub fn is_expired(self) -> bool {
        self.get_elapsed_time() > self.timeout.duration
    }

    /// Returns the timeout error if the deadline has expired.
    pub fn check_expiry(self) -> Result<()> {
        if !self.is_expired() {
            return Ok(());
        }
        let seconds = self.timeout.duration.as_secs_f64();
        Err(Diagnostic::error(format!("baking timed out after {seconds} s"))
            .help("simplify the outline or reduce the texture's size, or increase `--timeout`"))
    }
}
