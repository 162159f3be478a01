//! Sound playback. A dedicated worker mixes blocks ahead of the clock (`mixer`), and the audio output plays them in
//! sync with it (`playhead`). Sound therefore continues while image shaders compile, crash or render slowly.

mod mixer;
mod playhead;
mod waveform;

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use playhead::Playhead;
pub use waveform::Waveform;

use super::clock::Clock;
use super::loaded::LoadedSketch;
use super::pool::WorkerSettings;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::sketch::moment::Values;
use crate::sketch::scene::Scene;
use crate::sound::Stereo;
use crate::system::audio::AudioStream;

const BLOCK_LENGTH: i64 = 1 << 14;
/// Output latency that is assumed until the audio device reports its own.
const DEFAULT_LATENCY: Duration = Duration::from_millis(90);
/// Allowance for the time until the audio device's next callback.
const LATENCY_MARGIN: Duration = Duration::from_millis(30);

pub type OpenSpeakers = fn(Playhead) -> Result<AudioStream>;

pub enum SoundReport {
    /// The waveform has been extended.
    Waveform,
    NoSpeakers(Diagnostic),
    Failed(Failure),
}

/// The scene and control values to mix.
#[derive(Clone)]
struct MixRequest {
    scene: Arc<Scene>,
    values: Values,
    key: u64,
}

struct MixedBlock {
    /// Key of the mix that produced this block. An outdated block plays until it is replaced, to avoid a gap.
    key: u64,
    samples: Vec<Stereo>,
}

#[derive(Default)]
struct SoundState {
    request: Option<MixRequest>,
    clock: Clock,
    is_muted: bool,
    /// Whether the audio output failed to open or was disconnected. Unmuting retries it.
    has_no_speakers: bool,
    /// Delay from the audio callback to the playback of its samples.
    latency: Option<Duration>,
    /// Mixed blocks, keyed by their index in the `@loop`, or from time 0 if there is none.
    blocks: HashMap<i64, MixedBlock>,
    waveform: Option<Arc<Waveform>>,
    is_closed: bool,
}

impl SoundState {
    fn is_audible(&self) -> bool {
        self.request.is_some() && !self.is_muted && !self.has_no_speakers
    }

    /// Wraps a sample `position` to the sound's period.
    fn wrap_position(&self, position: i64) -> i64 {
        let period = self.request.as_ref().and_then(|request| request.scene.get_period_samples());
        period.map_or(position, |period| position.rem_euclid(period))
    }
}

struct SharedSound {
    state: Mutex<SoundState>,
    /// Wakes the mixer.
    changed: Condvar,
    workers: WorkerSettings,
    open_speakers: OpenSpeakers,
    report: Box<dyn Fn(SoundReport) + Send + Sync>,
}

impl SharedSound {
    fn lock_state(&self) -> MutexGuard<'_, SoundState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn handle_speakers_error(&self, cause: Diagnostic) {
        let mut state = self.lock_state();
        // Errors are ignored after the output has been closed deliberately.
        if state.is_audible() {
            state.has_no_speakers = true;
            (self.report)(SoundReport::NoSpeakers(cause));
        }
    }
}

/// Plays a sketch's sound. It starts no thread, process or device until a sketch has sound.
pub struct SoundPlayer {
    shared: Arc<SharedSound>,
    sketch: Option<Arc<LoadedSketch>>,
    has_started: bool,
}

impl SoundPlayer {
    pub fn new(
        is_muted: bool,
        workers: WorkerSettings,
        open_speakers: OpenSpeakers,
        report: impl Fn(SoundReport) + Send + Sync + 'static,
    ) -> Self {
        let state = Mutex::new(SoundState { is_muted, ..SoundState::default() });
        let shared = Arc::new(SharedSound {
            state,
            changed: Condvar::new(),
            workers,
            open_speakers,
            report: Box::new(report),
        });
        Self { shared, sketch: None, has_started: false }
    }

    /// Sets the `sketch` whose tracks are played, and the `clock` to synchronize with.
    pub fn set_sketch(&mut self, sketch: &Arc<LoadedSketch>, values: Values, clock: &Clock) {
        let scene = &sketch.prepared.scene;
        let is_same_sketch = self.sketch.as_ref().is_some_and(|current| Arc::ptr_eq(current, sketch));
        self.sketch = Some(Arc::clone(sketch));
        let mut state = self.shared.lock_state();
        if state.is_closed {
            return;
        }
        let is_same_mix = state.request.as_ref().is_none_or(|request| request.values == values);
        if is_same_sketch && is_same_mix && state.clock == *clock {
            return;
        }
        state.clock = clock.clone();
        if scene.sounds.is_empty() {
            state.request = None;
            state.waveform = None;
            state.blocks.clear();
        } else {
            let scene = match state.request.take() {
                Some(request) if is_same_sketch => request.scene,
                Some(_) | None => Arc::new(scene.to_audio_only()),
            };
            state.request = Some(MixRequest { key: scene.compute_mix_key(&values), scene, values });
            if !std::mem::replace(&mut self.has_started, true) {
                mixer::spawn_mixer(Arc::clone(&self.shared));
            }
        }
        self.shared.changed.notify_all();
    }

    pub fn has_sound(&self) -> bool {
        self.shared.lock_state().request.is_some()
    }

    pub fn is_audible(&self) -> bool {
        self.shared.lock_state().is_audible()
    }

    pub fn is_muted(&self) -> bool {
        self.shared.lock_state().is_muted
    }

    pub fn toggle_mute(&self) {
        let mut state = self.shared.lock_state();
        state.is_muted = !state.is_muted && !state.has_no_speakers;
        state.has_no_speakers = false;
        self.shared.changed.notify_all();
    }

    /// Returns how long to delay the clock after a start or seek, so that the first sample is played.
    pub fn compute_start_delay(&self) -> Duration {
        let state = self.shared.lock_state();
        if !state.is_audible() {
            return Duration::ZERO;
        }
        state.latency.unwrap_or(DEFAULT_LATENCY).min(Duration::from_millis(400)) + LATENCY_MARGIN
    }

    pub fn get_waveform(&self) -> Option<Arc<Waveform>> {
        self.shared.lock_state().waveform.clone()
    }

    pub fn close_player(&self) {
        let mut state = self.shared.lock_state();
        state.request = None;
        state.is_closed = true;
        self.shared.changed.notify_all();
    }
}
