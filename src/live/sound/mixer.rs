//! The mixer thread, which uses a worker to mix upcoming audio blocks, and computes the waveform when no block is
//! pending.

use std::ops::Range;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use super::{BLOCK_LENGTH, MixRequest, MixedBlock, Playhead, SharedSound, SoundReport, SoundState, Waveform};
use crate::base::diagnostic::{Diagnostic, Failure};
use crate::gpu::SharedMemory;
use crate::live::background::catch_panic;
use crate::live::pool::{WorkerHandle, WorkerSettings};
use crate::sketch::moment::Values;
use crate::sound::{self, Stereo};
use crate::system::audio::AudioStream;
use crate::worker::{Mix, Reply, Request};

/// Seconds of audio that are buffered ahead at speed 1.
const LOOKAHEAD_SECONDS: f64 = 2.0;
/// Interval at which the clock is polled during playback.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Ratio of idle time to work time for waveform mixing, which leaves GPU time for rendering.
const WAVEFORM_IDLE_RATIO: u32 = 2;
const WAVEFORM_REPORT_INTERVAL: Duration = Duration::from_millis(250);

pub(super) fn spawn_mixer(shared: Arc<SharedSound>) {
    let mut mixer = Mixer { shared, worker: None, speakers: None, failed_key: None, waveform: None };
    std::thread::spawn(move || while mixer.run_next_task() {});
}

struct Mixer {
    shared: Arc<SharedSound>,
    worker: Option<MixingWorker>,
    speakers: Option<AudioStream>,
    /// Key of a mix that failed, which is not retried.
    failed_key: Option<u64>,
    waveform: Option<PartialWaveform>,
}

struct PartialWaveform {
    key: u64,
    waveform: Waveform,
    resume_at: Instant,
    reported_at: Instant,
}

impl Mixer {
    /// Runs the highest-priority task, or waits for one. Returns whether the thread should continue.
    fn run_next_task(&mut self) -> bool {
        let shared = Arc::clone(&self.shared);
        let mut state = shared.lock_state();
        if state.is_closed {
            return false;
        }
        if state.request.is_none() || state.has_no_speakers {
            self.speakers = None;
        }
        if state.is_audible() && self.speakers.is_none() {
            drop(state);
            let playhead = Playhead::new(Arc::clone(&shared));
            match catch_panic("opening the speakers", || (shared.open_speakers)(playhead)) {
                Ok(speakers) => self.speakers = Some(speakers),
                Err(cause) => shared.handle_speakers_error(cause),
            }
            return true;
        }

        let mut timeout =
            if state.clock.is_playing() && state.is_audible() { POLL_INTERVAL } else { Duration::MAX };
        if let Some(request) = state.request.clone().filter(|request| Some(request.key) != self.failed_key) {
            let due_block = find_next_block(&mut state, request.key);
            let waveform_delay = self.get_waveform_delay(&request);
            if due_block.is_some() || waveform_delay.is_zero() {
                drop(state);
                let outcome = catch_panic("mixing sound", || match due_block {
                    Some(index) => self.mix_block(&request, index),
                    None => self.extend_waveform(&request),
                });
                if let Err(failure) = outcome {
                    self.failed_key = Some(request.key);
                    self.worker = None;
                    shared.lock_state().blocks.clear();
                    (shared.report)(SoundReport::Failed(failure));
                }
                return true;
            }
            timeout = timeout.min(waveform_delay);
        }
        drop(shared.changed.wait_timeout(state, timeout).unwrap_or_else(PoisonError::into_inner));
        true
    }

    /// Returns the delay until the next waveform block should be mixed.
    fn get_waveform_delay(&self, request: &MixRequest) -> Duration {
        match &self.waveform {
            Some(partial)
                if partial.key == request.key && partial.waveform.get_unmeasured_range().is_empty() =>
            {
                Duration::MAX
            }
            Some(partial) => partial.resume_at.saturating_duration_since(Instant::now()),
            None => Duration::ZERO,
        }
    }

    fn mix_block(&mut self, request: &MixRequest, index: i64) -> Result<(), Failure> {
        let samples = self.mix_samples(request, index * BLOCK_LENGTH..(index + 1) * BLOCK_LENGTH)?;
        self.shared.lock_state().blocks.insert(index, MixedBlock { key: request.key, samples });
        Ok(())
    }

    fn extend_waveform(&mut self, request: &MixRequest) -> Result<(), Failure> {
        let started = Instant::now();
        let mut partial = match self.waveform.take() {
            Some(partial) if partial.key == request.key => partial,
            earlier => {
                let waveform =
                    Waveform::new(&request.scene, earlier.as_ref().map(|earlier| &earlier.waveform));
                PartialWaveform { key: request.key, waveform, resume_at: started, reported_at: started }
            }
        };
        let Range { start, end } = partial.waveform.get_unmeasured_range();
        partial.waveform.add_samples(&self.mix_samples(request, start..end.min(start + BLOCK_LENGTH))?);
        partial.resume_at =
            Instant::now() + (started.elapsed() * WAVEFORM_IDLE_RATIO).min(Duration::from_secs(1));
        let is_complete = partial.waveform.get_unmeasured_range().is_empty();
        if start == 0 || is_complete || partial.reported_at.elapsed() > WAVEFORM_REPORT_INTERVAL {
            partial.reported_at = Instant::now();
            self.shared.lock_state().waveform = Some(Arc::new(partial.waveform.clone()));
            (self.shared.report)(SoundReport::Waveform);
        }
        self.waveform = Some(partial);
        Ok(())
    }

    fn mix_samples(&mut self, request: &MixRequest, samples: Range<i64>) -> Result<Vec<Stereo>, Failure> {
        let worker = match &mut self.worker {
            Some(worker) => worker,
            none => none.insert(MixingWorker::from_settings(self.shared.workers)?),
        };
        worker.mix_samples(request, samples)
    }
}

/// Returns the index of the first missing or outdated block from the clock's time. Evicts blocks outside the
/// lookahead.
fn find_next_block(state: &mut SoundState, key: u64) -> Option<i64> {
    if !state.is_audible() {
        state.blocks.clear();
        return None;
    }
    let now = sound::seconds_to_samples(state.clock.get_time());
    let end = now + sound::seconds_to_samples(LOOKAHEAD_SECONDS * state.clock.speed().max(1.0));
    let mut due = Vec::new();
    let mut position = now;
    while position < end {
        let wrapped = state.wrap_position(position);
        due.push(wrapped.div_euclid(BLOCK_LENGTH));
        position += BLOCK_LENGTH - wrapped.rem_euclid(BLOCK_LENGTH);
    }
    // Block 0 stays cached for a restart, and for the wraparound at the end of a loop.
    due.push(0);
    state.blocks.retain(|index, _| due.contains(index));
    due.into_iter().find(|index| state.blocks.get(index).is_none_or(|block| block.key != key))
}

struct MixingWorker {
    handle: Box<dyn WorkerHandle>,
    replies: Receiver<Reply>,
    memory: SharedMemory,
    /// Mix key of the loaded scene, computed without control values.
    loaded_key: Option<u64>,
}

impl MixingWorker {
    fn from_settings(WorkerSettings { start_worker, timeout }: WorkerSettings) -> Result<Self, Failure> {
        let (sender, replies) = channel();
        Ok(Self {
            handle: start_worker(timeout, Box::new(move |reply| drop(sender.send(reply))))?,
            replies,
            memory: SharedMemory::new(BLOCK_LENGTH as usize * size_of::<Stereo>())?,
            loaded_key: None,
        })
    }

    fn wait_for_reply(&self) -> Result<(), Failure> {
        match self.replies.recv() {
            Ok(Reply::Failed(failure)) => Err(failure),
            Ok(Reply::Terminated(cause)) => Err(cause.into()),
            Ok(_) => Ok(()),
            Err(_) => Err(Diagnostic::error("the sound worker process closed its reply channel").into()),
        }
    }

    fn mix_samples(&mut self, request: &MixRequest, samples: Range<i64>) -> Result<Vec<Stereo>, Failure> {
        let scene_key = request.scene.compute_mix_key(&Values::default());
        if self.loaded_key != Some(scene_key) {
            self.handle.load_scene(&request.scene);
            self.wait_for_reply()?;
            self.handle.mark_loaded(&request.scene);
            self.loaded_key = Some(scene_key);
        }
        let count = (samples.end - samples.start) as usize;
        let into = self.memory.name().clone();
        self.handle.submit_request(Request::Mix(Mix {
            values: request.values.clone(),
            position: samples.start,
            count,
            into,
        }));
        self.wait_for_reply()?;
        Ok(bytemuck::cast_slice(self.memory.bytes())[..count].to_vec())
    }
}
