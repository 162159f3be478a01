//! Plays the mixed blocks so that each sample is output at its clock time.

use std::sync::Arc;
use std::time::Instant;

use super::{BLOCK_LENGTH, SharedSound, SoundState};
use crate::base::diagnostic::Diagnostic;
use crate::live::clock::Clock;
use crate::sound::{RATE, SILENCE, Stereo};
use crate::system::audio::SpeakerFeed;

/// Fade duration for starts, stops and seeks, which prevents clicks.
const FADE_SECONDS: f32 = 0.005;
/// Drift between the device clock and the playback clock above which the rate is corrected, by an inaudible amount.
const CORRECTION_DRIFT_SECONDS: f64 = 0.004;
const RATE_CORRECTION: f64 = 0.002;
/// Drift above which playback seeks to the clock, as after a stall.
const MAX_DRIFT_SECONDS: f64 = 0.015;
/// Time constant of the drift average, which smooths jitter in the reported latency.
const DRIFT_AVERAGE_SECONDS: f64 = 0.25;

pub struct Playhead {
    shared: Arc<SharedSound>,
    voice: Option<Voice>,
    /// The previous voice, which is fading out.
    fading: Option<Voice>,
}

/// One continuous playback of the blocks, between two seeks.
struct Voice {
    /// The clock state when the voice started.
    clock: Clock,
    /// Position in samples, not wrapped to the period.
    position: f64,
    gain: f32,
    /// Average lag behind the clock, in seconds.
    drift: f64,
    rate_correction: f64,
}

impl Playhead {
    pub(super) fn new(shared: Arc<SharedSound>) -> Self {
        Self { shared, voice: None, fading: None }
    }
}

impl SpeakerFeed for Playhead {
    fn fill_buffer(&mut self, samples: &mut [Stereo], rate: u32, heard_at: Instant) {
        let mut state = self.shared.lock_state();
        state.latency = Some(heard_at.saturating_duration_since(Instant::now()));
        let is_playing = state.is_audible() && state.clock.is_playing();
        let due = state.clock.compute_time_at(heard_at) * f64::from(RATE);
        let seconds = samples.len() as f64 / f64::from(rate);
        let is_in_sync =
            |voice: &mut Voice| is_playing && voice.clock == state.clock && voice.correct_drift(due, seconds);
        if let Some(ended) = self.voice.take_if(|voice| !is_in_sync(voice)) {
            self.fading = Some(ended);
        }
        if is_playing && self.voice.is_none() {
            // At time 0 there is no earlier sound to cause a click, and a fade would attenuate the first transient.
            let gain = if due <= 0.0 { 1.0 } else { 0.0 };
            self.voice = Some(Voice {
                clock: state.clock.clone(),
                position: due.round(),
                gain,
                drift: 0.0,
                rate_correction: 0.0,
            });
        }

        samples.fill(SILENCE);
        let fade = 1.0 / (FADE_SECONDS * rate as f32);
        if let Some(voice) = &mut self.voice {
            voice.mix_into(samples, rate, fade, &state);
        }
        if let Some(voice) = &mut self.fading {
            voice.mix_into(samples, rate, -fade, &state);
        }
        self.fading.take_if(|voice| voice.gain == 0.0);
    }

    fn handle_disconnect(&mut self, cause: Diagnostic) {
        self.shared.handle_speakers_error(cause);
        self.shared.changed.notify_all();
    }
}

impl Voice {
    /// Corrects the rate toward position `due` over the next `seconds`. Returns whether the drift is below the
    /// maximum.
    fn correct_drift(&mut self, due: f64, seconds: f64) -> bool {
        let lag = (due - self.position) / f64::from(RATE) / self.clock.speed();
        self.drift += (lag - self.drift) * (seconds / DRIFT_AVERAGE_SECONDS).min(1.0);
        if self.drift.abs() > CORRECTION_DRIFT_SECONDS {
            self.rate_correction = RATE_CORRECTION.copysign(self.drift);
        } else if self.rate_correction * self.drift < 0.0 {
            // At integer positions the interpolation leaves samples unchanged.
            self.rate_correction = 0.0;
            self.position = self.position.round();
        }
        self.drift.abs() < MAX_DRIFT_SECONDS
    }

    /// Resamples the voice and adds it to `samples`, so speed changes the pitch. `fade` is the gain increment per
    /// sample.
    fn mix_into(&mut self, samples: &mut [Stereo], rate: u32, fade: f32, state: &SoundState) {
        let step = self.clock.speed() * (1.0 + self.rate_correction) * f64::from(RATE) / f64::from(rate);
        let first = self.position.floor() as i64 - 1;
        let source = read_blocks(state, first, (samples.len() as f64 * step) as usize + 6);
        let start = (self.clock.start_time() * f64::from(RATE)).round();
        for sample in samples {
            let has_started = self.position >= start;
            if has_started || fade < 0.0 {
                self.gain = (self.gain + fade).clamp(0.0, 1.0);
            }
            let nearest = source.get((self.position.floor() as i64 - 1 - first) as usize..);
            if has_started && let Some(&[a, b, c, d, ..]) = nearest {
                let fraction = (self.position - self.position.floor()) as f32;
                for channel in 0..2 {
                    sample[channel] += self.gain
                        * interpolate_catmull_rom([a[channel], b[channel], c[channel], d[channel]], fraction);
                }
            }
            self.position += step;
        }
    }
}

/// Returns `count` samples from position `first`, with silence for blocks that are not mixed yet.
fn read_blocks(state: &SoundState, first: i64, count: usize) -> Vec<Stereo> {
    let sample = |position| {
        let wrapped = state.wrap_position(position);
        let block = state.blocks.get(&wrapped.div_euclid(BLOCK_LENGTH));
        block.map_or(SILENCE, |block| block.samples[wrapped.rem_euclid(BLOCK_LENGTH) as usize])
    };
    (first..first + count as i64).map(sample).collect()
}

/// Interpolates a Catmull-Rom spline from `b` at `t` = 0 to `c` at `t` = 1.
fn interpolate_catmull_rom([a, b, c, d]: [f32; 4], t: f32) -> f32 {
    b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
}
