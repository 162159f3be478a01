//! The playback clock, and the sound that is synchronized to it.

use super::viewport::Viewport;
use crate::live::clock::Clock;
use crate::live::overrides::ValueOverrides;
use crate::live::sound::SoundPlayer;

const FRAME_STEP: f64 = 1.0 / 60.0;

pub struct Playback {
    pub clock: Clock,
    pub sound: SoundPlayer,
}

impl Playback {
    pub(super) fn toggle_play(&mut self) {
        self.clock.set_playing(!self.clock.is_playing());
        self.clock.delay_start(self.sound.compute_start_delay());
    }

    pub(super) fn restart_clock(&mut self) {
        self.clock.seek_to_time(0.0);
        self.clock.delay_start(self.sound.compute_start_delay());
    }

    /// Pauses at `time`, in seconds.
    pub(super) fn pause_at_time(&mut self, time: f64) {
        self.clock.set_playing(false);
        self.clock.seek_to_time(time);
    }

    /// Pauses and seeks one frame forward, or backward if `forwards` is false. The time is clamped to 0 unless
    /// `is_looping`.
    pub(super) fn step_frame(&mut self, forwards: bool, is_looping: bool) {
        let time = self.clock.get_time() + if forwards { FRAME_STEP } else { -FRAME_STEP };
        self.pause_at_time(if is_looping { time } else { time.max(0.0) });
    }

    /// Plays the sound of the sketch in `viewport`.
    pub(super) fn update_sound(&mut self, viewport: &Viewport, overrides: &ValueOverrides) {
        let mut clock = self.clock.clone();
        // The first version's sound is mixed while its image passes compile.
        let Some(sketch) = viewport.get_displayed_sketch().or(viewport.renderer.reloader().requested())
        else {
            return;
        };
        if viewport.get_frame().is_none() {
            clock.set_playing(false);
            clock.seek_to_time(0.0);
        }
        self.sound.set_sketch(sketch, overrides.collect_control_values(sketch), &clock);
    }
}
