//! Swaps in a new version: a worker loads it, receives the buffers, and draws a first frame.

use std::time::{Duration, Instant};

use super::precompile::Precompile;
use super::workers::{BufferOrigin, Task, WorkerState};
use super::{
    BUFFER_TIMEOUT, BufferCopy, DisplayState, Effect, FRAME_TIMEOUT, LOAD_GRACE_PERIOD, Reloader, Tick,
    WorkerId,
};
use crate::live::loaded::{SketchVariant, Variant};

pub struct Swap {
    pub worker: WorkerId,
    pub variant: SketchVariant,
    pub phase: Phase,
    pub since: Instant,
    pub compile_time: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The worker loads the variant. If there are buffers to transfer, this phase lasts until the live worker is
    /// idle.
    Loading,
    SavingBuffers(BufferCopy),
    BuffersSaved(BufferCopy),
    RestoringBuffers,
    FirstFrame,
}

impl Reloader {
    /// Selects a worker and a variant for the requested version, unless its preferred variant is already displayed.
    pub(super) fn start_swap(&mut self, tick: Tick) {
        if let (Some(swap), Some(live)) = (&self.swap, self.get_live_worker())
            && swap.worker == live.id
            && live.loaded.as_ref() != Some(&swap.variant)
            && live.get_busy_duration(self.now) > FRAME_TIMEOUT
        {
            self.swap = None;
        }
        let (Some(sketch), None) = (self.requested.clone(), &self.swap) else { return };
        let preferred = sketch.select_variant(if tick.is_dragged { Variant::Lifted } else { Variant::Real });
        let probed = preferred.with_probes().filter(|probed| !self.is_rejected(probed));
        if probed.as_ref().is_some_and(|probed| self.is_fully_swapped_in(probed)) {
            return;
        }
        let ready_with_probes = probed
            .filter(|_| tick.needs_probes)
            .and_then(|variant| Some((self.find_ready_worker(&variant)?, variant)));
        if ready_with_probes.is_none() && self.is_fully_swapped_in(&preferred) {
            return;
        }
        let lifted = sketch.select_variant(Variant::Lifted);
        // With precompilation disabled, only a swap can compile the lifted variant that a view override requires.
        let must_compile = matches!(self.precompile, Precompile::Disabled)
            && preferred.is_lifted()
            && !self.is_rejected(&preferred);
        let (worker, variant) = if let Some(ready) = ready_with_probes {
            ready
        } else if let Some(worker) = self.find_ready_worker(&preferred) {
            (worker, preferred)
        } else if self.is_live(&sketch) && !must_compile {
            // The version is already displayed, and the preferred variant compiles in the background.
            return;
        } else if let Some(worker) = self.find_ready_worker(&lifted) {
            (worker, lifted.clone())
        } else {
            let variant =
                if self.is_rejected(&preferred) { sketch.select_variant(Variant::Real) } else { preferred };
            let live = self.get_live_id();
            let idle = self.workers.find_best_idle_worker(&variant, |worker| Some(worker.id) != live);
            (idle.unwrap_or_else(|| self.spawn_worker()), variant)
        };
        let is_new = !self.is_live(&sketch);
        self.stop_precompile_if(|precompiler, precompiled| {
            // An obsolete compile would use half of the CPU.
            precompiler == worker || (is_new && precompiled.get_program_keys() != lifted.get_program_keys())
        });
        self.swap = Some(Swap {
            worker,
            variant,
            phase: Phase::Loading,
            since: self.now,
            compile_time: Duration::ZERO,
        });
    }

    fn is_fully_swapped_in(&self, variant: &SketchVariant) -> bool {
        let Some(live) = self.get_live_worker() else { return false };
        self.get_displayed_variant() == Some(variant)
            && (variant.is_lifted() || live.buffer_origin == BufferOrigin::Real)
    }

    /// Returns a worker that can draw `variant` without compiling. Prefers the live worker, which has the buffers.
    fn find_ready_worker(&self, variant: &SketchVariant) -> Option<WorkerId> {
        if self.is_rejected(variant) {
            return None;
        }
        let is_ready =
            |live: &&WorkerState| live.is_warm(variant) && live.get_busy_duration(self.now) <= FRAME_TIMEOUT;
        let live = self.get_live_worker().filter(is_ready).map(|live| live.id);
        live.or_else(|| self.workers.find_best_idle_worker(variant, |worker| worker.is_warm(variant)))
    }

    /// Cancels the swap in progress, and kills its worker unless it will soon be idle.
    pub(super) fn cancel_swap(&mut self) {
        let Some(swap) = self.swap.take() else { return };
        let Some(worker) = self.workers.get(swap.worker) else { return };
        let is_quick =
            worker.is_warm(&swap.variant) && worker.get_busy_duration(self.now) < LOAD_GRACE_PERIOD;
        if !worker.is_idle() && !is_quick && Some(worker.id) != self.get_live_id() {
            self.kill_worker(swap.worker);
        }
    }

    pub(super) fn advance_swap(&mut self, tick: Tick) {
        let Some(swap) = &self.swap else { return };
        let Some(worker) = self.workers.get(swap.worker).filter(|worker| worker.is_idle()) else {
            return;
        };
        let id = worker.id;
        if !worker.has_loaded(&swap.variant) {
            return self.load_variant(id, swap.variant.clone());
        }
        let next_phase = match swap.phase {
            Phase::Loading => self.transfer_buffers(id, &swap.variant.clone(), tick),
            Phase::SavingBuffers(copy) if self.get_live_id().is_some() => Phase::SavingBuffers(copy),
            Phase::SavingBuffers(_) => self.draw_first_frame(0, id, tick),
            Phase::BuffersSaved(copy) => self.restore_buffers(id, copy),
            Phase::RestoringBuffers | Phase::FirstFrame => {
                // Restored buffers have no previous frame to rewind to.
                self.draw_frame(id, tick, false);
                Phase::FirstFrame
            }
        };
        if let Some(swap) = &mut self.swap {
            swap.phase = next_phase;
        }
    }

    /// Selects the buffers with which worker `id` starts `variant`, and returns the next phase.
    fn transfer_buffers(&mut self, id: WorkerId, variant: &SketchVariant, tick: Tick) -> Phase {
        let (Some(live), Some(displayed)) = (self.get_live_worker(), self.get_displayed_variant()) else {
            return self.draw_first_frame(0, id, tick);
        };
        let is_shared = |name: &&String| variant.iter_buffer_names().any(|new| new == *name);
        let names: Vec<String> = displayed.iter_buffer_names().filter(is_shared).cloned().collect();
        if names.is_empty() {
            // Empty buffers start at frame 0, where shaders initialize them.
            let frames = if variant.get_scene().has_buffers() { 0 } else { live.frame_count };
            return self.draw_first_frame(frames, id, tick);
        }
        let copy = match (live.buffer_origin, variant.is_lifted()) {
            (BufferOrigin::Real, false) | (BufferOrigin::Previewed | BufferOrigin::Dragged, true) => {
                BufferCopy::Latest
            }
            (BufferOrigin::Real, true) => BufferCopy::Checkpoint,
            // A drag can last minutes, so its buffer contents are preserved.
            (BufferOrigin::Dragged, false) => BufferCopy::Recovered,
            (BufferOrigin::Previewed, false) => return self.restore_checkpoint(id, tick),
        };
        if live.id == id && copy == BufferCopy::Latest {
            return self.draw_first_frame(live.frame_count, id, tick);
        }
        if live.get_busy_duration(self.now) >= BUFFER_TIMEOUT {
            return self.draw_first_frame(0, id, tick);
        }
        if !live.is_idle() {
            return Phase::Loading;
        }

        let rewound = !tick.advances;
        let frames = live.frame_count.saturating_sub(rewound.into());
        let origin = if copy == BufferCopy::Latest { live.buffer_origin } else { BufferOrigin::Real };
        let (saver, is_checkpoint) = (live.id, copy == BufferCopy::Checkpoint);
        if is_checkpoint {
            self.checkpoint_frames = Some(frames);
        }
        self.set_buffer_state(id, frames, origin);
        self.start_task(saver, Task::SaveBuffers);
        self.effects.push(Effect::SaveBuffers { worker: saver, names, rewound, is_checkpoint });
        Phase::SavingBuffers(copy)
    }

    fn restore_checkpoint(&mut self, id: WorkerId, tick: Tick) -> Phase {
        let Some(frames) = self.checkpoint_frames else { return self.draw_first_frame(0, id, tick) };
        self.set_buffer_state(id, frames, BufferOrigin::Real);
        self.restore_buffers(id, BufferCopy::Checkpoint)
    }

    fn restore_buffers(&mut self, id: WorkerId, copy: BufferCopy) -> Phase {
        self.start_task(id, Task::RestoreBuffers);
        self.effects.push(Effect::RestoreBuffers(id, copy));
        Phase::RestoringBuffers
    }

    /// Draws with the worker's existing buffers, which are cleared if `frames` is 0.
    fn draw_first_frame(&mut self, frames: u64, id: WorkerId, tick: Tick) -> Phase {
        if frames == 0 {
            self.checkpoint_frames = None;
        }
        if let Some(worker) = self.workers.get_mut(id) {
            worker.frame_count = frames;
            if !worker.loaded.as_ref().is_some_and(|loaded| loaded.get_scene().has_buffers()) {
                worker.buffer_origin = BufferOrigin::Real;
            }
        }
        self.draw_frame(id, tick, !tick.advances);
        Phase::FirstFrame
    }

    fn set_buffer_state(&mut self, id: WorkerId, frames: u64, origin: BufferOrigin) {
        if let Some(worker) = self.workers.get_mut(id) {
            worker.frame_count = frames;
            worker.buffer_origin = origin;
        }
    }

    pub(super) fn start_task(&mut self, id: WorkerId, task: Task) {
        if let Some(worker) = self.workers.get_mut(id) {
            worker.start_task(task, self.now);
        }
    }

    pub(super) fn complete_swap(&mut self, swap: Swap) {
        let is_new = !self.is_live(&swap.variant.sketch);
        if let Some(before) =
            self.get_live_worker().filter(|before| before.get_busy_duration(self.now) > FRAME_TIMEOUT)
        {
            self.kill_worker(before.id);
        }
        self.display = DisplayState::Live { worker: swap.worker, variant: swap.variant, since: self.now };
        self.effects.push(Effect::Show { compile_time: is_new.then_some(swap.compile_time) });
    }
}
