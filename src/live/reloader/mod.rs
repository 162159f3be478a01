//! The reload state machine, which displays the requested version without ever losing the current image.
//!
//! The state machine is pure: [`Reloader::handle_event`] takes an event and the time, and returns effects for the
//! pool to execute.
//!
//! One worker draws the image. A new version loads in another, which becomes live only after it has drawn a frame,
//! so a crash or a hang does not affect the display (`swap`). Between swaps, idle workers compile the other
//! variants of the displayed version (`precompile`). An edit that changes only numbers then reuses the compiled
//! lifted programs, and the real ones are swapped in afterwards.

mod messages;
mod precompile;
mod swap;
#[cfg(test)]
mod tests;
mod workers;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use messages::{BufferCopy, DrawStep, Effect, ReloadEvent, TaskOutcome, Tick, WorkerId};

use super::loaded::{LoadedSketch, SketchVariant};
use crate::base::diagnostic::Failure;
use precompile::Precompile;
use swap::{Phase, Swap};
use workers::{BufferOrigin, Task, WorkerState, WorkerTable};

/// A worker that exceeds this time on one frame may be hung, and is not waited for.
const FRAME_TIMEOUT: Duration = Duration::from_millis(250);
/// A worker that is loading cached programs for an obsolete version is not killed within this time of starting.
const LOAD_GRACE_PERIOD: Duration = Duration::from_millis(250);
/// Timeout for receiving the old version's buffers, after which a new version starts with empty ones.
const BUFFER_TIMEOUT: Duration = Duration::from_secs(1);
/// A worker whose task result is no longer needed is killed after this timeout.
const ORPHANED_TASK_TIMEOUT: Duration = Duration::from_secs(1);
/// Delay from a swap to the start of precompilation, so that it does not slow the first frame's display.
const PRECOMPILE_DELAY: Duration = Duration::from_millis(60);
/// Interval at which the timeouts above are checked during a swap.
const TIMEOUT_POLL_INTERVAL: Duration = Duration::from_millis(60);
const MAX_REJECTED_VARIANTS: usize = 8;
/// Limit on queued frame steps. Key repeat can outpace a slow sketch, which must stop soon after key release.
const MAX_PENDING_STEPS: usize = 4;

/// The source of the displayed frame.
enum DisplayState {
    Nothing,
    Live {
        worker: WorkerId,
        variant: SketchVariant,
        since: Instant,
    },
    /// The last frame of a version whose worker has failed.
    Frozen(SketchVariant),
}

pub struct Reloader {
    workers: WorkerTable,
    requested: Option<Arc<LoadedSketch>>,
    display: DisplayState,
    swap: Option<Swap>,
    precompile: Precompile,
    /// Frame count of the checkpoint's buffers, if a checkpoint exists.
    checkpoint_frames: Option<u64>,
    /// Number of frame steps that are requested and not yet drawn.
    pending_steps: usize,
    /// Program keys of variants that failed, which are not precompiled again.
    rejected: VecDeque<Vec<u64>>,
    /// The timestamp of the event being handled, and its accumulated effects.
    now: Instant,
    effects: Vec<Effect>,
}

impl Reloader {
    /// Creates a reloader. If `precompiles` is false, it uses no workers for background compilation.
    pub fn new(precompiles: bool, now: Instant) -> Self {
        Self {
            workers: WorkerTable::default(),
            requested: None,
            display: DisplayState::Nothing,
            swap: None,
            precompile: if precompiles { Precompile::Idle } else { Precompile::Disabled },
            checkpoint_frames: None,
            pending_steps: 0,
            rejected: VecDeque::new(),
            now,
            effects: Vec::new(),
        }
    }

    pub fn handle_event(&mut self, event: ReloadEvent, now: Instant) -> Vec<Effect> {
        self.now = now;
        match event {
            ReloadEvent::Start => {
                self.spawn_worker();
            }
            ReloadEvent::RequestSketch(sketch) => self.request_sketch(sketch),
            ReloadEvent::Restart => self.restart_sketch(),
            ReloadEvent::StepFrame => {
                if self.get_live_id().is_some() && self.pending_steps < MAX_PENDING_STEPS {
                    self.pending_steps += 1;
                }
            }
            ReloadEvent::RangeChanged => {
                for worker in self.workers.iter_mut() {
                    worker.needs_reload = true;
                }
            }
            ReloadEvent::Tick(tick) => self.handle_tick(tick),
            ReloadEvent::TaskFinished(worker, outcome) => self.handle_task_finished(worker, outcome),
        }
        std::mem::take(&mut self.effects)
    }

    pub fn requested(&self) -> Option<&Arc<LoadedSketch>> {
        self.requested.as_ref()
    }

    /// Returns the variant of the latest frame.
    pub fn get_displayed_variant(&self) -> Option<&SketchVariant> {
        match &self.display {
            DisplayState::Nothing => None,
            DisplayState::Live { variant, .. } | DisplayState::Frozen(variant) => Some(variant),
        }
    }

    pub fn is_animated(&self) -> bool {
        self.get_live_worker().is_some_and(|worker| worker.is_animated)
    }

    /// Returns the time since a new version started loading, if one is loading.
    pub fn get_load_duration(&self, now: Instant) -> Option<Duration> {
        let swap = self.swap.as_ref()?;
        (!self.is_live(&swap.variant.sketch)).then(|| now - swap.since)
    }

    /// Returns the elapsed time of the frame in progress.
    pub fn get_draw_duration(&self, now: Instant) -> Duration {
        self.get_live_worker().map_or(Duration::ZERO, |worker| worker.get_busy_duration(now))
    }

    /// Returns when the next tick is needed if no event arrives first.
    pub fn get_next_deadline(&self, now: Instant) -> Option<Instant> {
        if self.swap.is_some() {
            return Some(now + TIMEOUT_POLL_INTERVAL);
        }
        let DisplayState::Live { since, .. } = self.display else { return None };
        (since + PRECOMPILE_DELAY > now).then_some(since + PRECOMPILE_DELAY)
    }

    fn get_live_id(&self) -> Option<WorkerId> {
        match self.display {
            DisplayState::Live { worker, .. } => Some(worker),
            DisplayState::Nothing | DisplayState::Frozen(_) => None,
        }
    }

    fn get_live_worker(&self) -> Option<&WorkerState> {
        self.workers.get(self.get_live_id()?)
    }

    pub fn is_live(&self, sketch: &Arc<LoadedSketch>) -> bool {
        matches!(&self.display, DisplayState::Live { variant, .. } if Arc::ptr_eq(&variant.sketch, sketch))
    }

    pub fn is_rejected(&self, variant: &SketchVariant) -> bool {
        self.rejected.iter().any(|programs| programs == variant.get_program_keys())
    }

    fn request_sketch(&mut self, sketch: Option<Arc<LoadedSketch>>) {
        self.requested = match (sketch, &self.display) {
            (Some(sketch), _) => Some(sketch),
            (None, DisplayState::Live { variant, .. }) => Some(Arc::clone(&variant.sketch)),
            (None, DisplayState::Nothing | DisplayState::Frozen(_)) => None,
        };
        self.cancel_swap();
    }

    fn restart_sketch(&mut self) {
        for worker in self.workers.iter_mut() {
            worker.frame_count = 0;
        }
        self.checkpoint_frames = None;
        self.pending_steps = 0;
        if self.requested.is_none() {
            self.requested = self.get_displayed_variant().map(|displayed| Arc::clone(&displayed.sketch));
        }
    }

    fn handle_tick(&mut self, tick: Tick) {
        self.start_swap(tick);
        self.advance_swap(tick);
        if tick.is_due || tick.has_query || self.is_step_due() {
            self.dispatch_live_task(tick);
        }
        self.advance_precompile(tick);
    }

    /// Returns whether a pending frame step can run. Steps are deferred once a swap has copied the buffers, because
    /// the copy would omit the stepped frame.
    fn is_step_due(&self) -> bool {
        let are_buffers_copied = self.swap.as_ref().is_some_and(|swap| swap.phase != Phase::Loading);
        self.pending_steps > 0 && !are_buffers_copied
    }

    fn dispatch_live_task(&mut self, tick: Tick) {
        let (Some(worker), Some(displayed)) = (self.get_live_worker(), self.get_displayed_variant()) else {
            return;
        };
        // The live worker pauses while it is the swap's target, or while the swap only changes the variant.
        let is_paused = self
            .swap
            .as_ref()
            .is_some_and(|swap| swap.worker == worker.id || self.is_live(&swap.variant.sketch));
        if is_paused || !worker.is_idle() {
            return;
        }
        let (id, displayed) = (worker.id, displayed.clone());
        if !worker.has_loaded(&displayed) {
            self.load_variant(id, displayed);
        } else if tick.has_query {
            self.start_task(id, Task::Query);
            self.effects.push(Effect::Query(id, displayed));
        } else {
            // The first frame after a restart does not count as a step.
            let is_step = self.is_step_due() && worker.frame_count > 0;
            if is_step {
                self.pending_steps -= 1;
            }
            self.draw_frame(id, tick, !tick.advances && !is_step);
        }
    }

    fn handle_task_finished(&mut self, id: WorkerId, outcome: TaskOutcome) {
        let Some(worker) = self.workers.get_mut(id) else { return };
        let task = worker.finish_task();
        match outcome {
            TaskOutcome::Loaded { programs, is_animated, compile_time } => {
                let Task::Load(variant) = task else { return };
                worker.warm_programs.retain(|program| programs.contains(program));
                worker.loaded = Some(variant);
                worker.is_animated = is_animated;
                if let Some(swap) = self.swap.as_mut().filter(|swap| swap.worker == id) {
                    swap.compile_time = compile_time;
                }
            }
            TaskOutcome::BuffersMoved => {
                if let Some(swap) = &mut self.swap
                    && let (Task::SaveBuffers, Phase::SavingBuffers(copy)) = (task, swap.phase)
                {
                    swap.phase = Phase::BuffersSaved(copy);
                }
            }
            TaskOutcome::Replied => {}
            TaskOutcome::Drawn => self.handle_frame_drawn(id),
            TaskOutcome::Failed(failure) => self.handle_failure(id, failure, false),
            TaskOutcome::Terminated(cause) => {
                self.kill_worker(id);
                self.handle_failure(id, cause.into(), true);
            }
        }
    }

    fn handle_frame_drawn(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.get_mut(id) else { return };
        let Some(variant) = worker.loaded.clone() else { return };
        worker.mark_warm(&variant);
        self.rejected.retain(|programs| programs != variant.get_program_keys());
        self.precompile.finish_precompile(id);
        let is_first_frame =
            |swap: &mut Swap| swap.worker == id && swap.variant == variant && swap.phase == Phase::FirstFrame;
        if let Some(swap) = self.swap.take_if(is_first_frame) {
            self.complete_swap(swap);
        } else if self.get_live_id() == Some(id) && self.get_displayed_variant() == Some(&variant) {
            self.effects.push(Effect::Show { compile_time: None });
        }
    }

    fn handle_failure(&mut self, id: WorkerId, failure: Failure, is_terminated: bool) {
        let incoming = self.swap.take_if(|swap| swap.worker == id).map(|swap| swap.variant);
        let precompiled = self.precompile.finish_precompile(id);
        let live = self.get_displayed_variant().filter(|_| self.get_live_id() == Some(id)).cloned();
        // A worker that only rejected a new scene still has the previous one.
        if let Some(live) = live.clone().filter(|_| is_terminated || incoming.is_none()) {
            self.display = DisplayState::Frozen(live);
        }
        let is_background = precompiled.is_some();
        let Some(failed) = incoming.or(precompiled).or(live) else { return };
        self.rejected.truncate(MAX_REJECTED_VARIANTS);
        self.rejected.push_front(failed.get_program_keys().to_vec());

        let is_requested =
            self.requested.as_ref().is_some_and(|requested| Arc::ptr_eq(requested, &failed.sketch));
        // Lifted and probed variants are generated code, so their failures are not reported to the author.
        let is_internal_error =
            failed.is_probed() || (failed.is_lifted() && (is_background || !is_terminated));
        if is_requested && !is_internal_error {
            self.request_sketch(None);
            self.effects.push(Effect::Report(failed.sketch.prepared.with_warnings(failure)));
        }
    }

    fn spawn_worker(&mut self) -> WorkerId {
        let id = self.workers.add_worker();
        self.effects.push(Effect::Spawn(id));
        id
    }

    fn kill_worker(&mut self, id: WorkerId) {
        self.workers.remove(id);
        self.effects.push(Effect::Kill(id));
    }

    fn load_variant(&mut self, id: WorkerId, variant: SketchVariant) {
        let Some(worker) = self.workers.get_mut(id) else { return };
        if !worker.is_warm(&variant) {
            worker.compile_count += 1;
        }
        worker.needs_reload = false;
        worker.start_task(Task::Load(variant.clone()), self.now);
        self.effects.push(Effect::Load(id, variant));
    }

    /// Draws the worker's next frame, or redraws its latest if `is_redraw`.
    fn draw_frame(&mut self, id: WorkerId, tick: Tick, is_redraw: bool) {
        let is_warm_up = self.precompile.get_worker_id() == Some(id);
        let Some(worker) = self.workers.get_mut(id) else { return };
        let Some(variant) = worker.loaded.clone() else { return };
        let restart = worker.frame_count == 0;
        if restart {
            worker.buffer_origin = BufferOrigin::Real;
        }
        if restart || !is_redraw {
            worker.frame_count += 1;
        }
        if variant.is_lifted() && variant.get_scene().has_buffers() {
            let origin = if tick.is_dragged { BufferOrigin::Dragged } else { BufferOrigin::Previewed };
            worker.buffer_origin = worker.buffer_origin.max(origin);
        }
        worker.start_task(Task::Draw, self.now);
        let step = DrawStep { variant, frame: worker.frame_count - 1, restart, is_redraw, is_warm_up };
        self.effects.push(Effect::Draw(id, step));
    }
}
