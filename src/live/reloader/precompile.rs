//! Uses idle workers to compile the variants that the next edit or drag is likely to need.

use std::sync::Arc;

use super::{DisplayState, ORPHANED_TASK_TIMEOUT, PRECOMPILE_DELAY, Reloader, Tick, WorkerId};
use crate::live::loaded::{SketchVariant, Variant};

/// One live worker, one standby worker for each variant, and one spare.
const MAX_WORKERS: usize = 4;
/// Drivers retain memory for every compiled shader, so a worker is replaced after this many compiles.
pub const MAX_COMPILES: usize = 40;

pub enum Precompile {
    Disabled,
    Idle,
    /// The worker loads the variant, and then draws one small frame with it.
    Running {
        worker: WorkerId,
        variant: SketchVariant,
    },
}

impl Precompile {
    pub fn get_worker_id(&self) -> Option<WorkerId> {
        match self {
            Self::Running { worker, .. } => Some(*worker),
            Self::Disabled | Self::Idle => None,
        }
    }

    /// Ends the precompile if it runs in worker `id`, and returns its variant.
    pub fn finish_precompile(&mut self, id: WorkerId) -> Option<SketchVariant> {
        let Self::Running { worker, variant } = self else { return None };
        if *worker != id {
            return None;
        }
        let variant = variant.clone();
        *self = Self::Idle;
        Some(variant)
    }
}

impl Reloader {
    pub(super) fn advance_precompile(&mut self, tick: Tick) {
        let DisplayState::Live { worker: live, variant: displayed, since } = &self.display else { return };
        if self.swap.is_some() || self.now - *since < PRECOMPILE_DELAY {
            return;
        }
        match self.precompile {
            Precompile::Disabled => {}
            Precompile::Idle => self.start_precompile(*live, &displayed.clone(), tick),
            Precompile::Running { worker: id, .. } => {
                if let Some(worker) = self.workers.get_mut(id).filter(|worker| worker.is_idle()) {
                    worker.frame_count = 0;
                    self.draw_frame(id, tick, false);
                }
            }
        }
    }

    fn start_precompile(&mut self, live: WorkerId, displayed: &SketchVariant, tick: Tick) {
        self.evict_worker(live);
        let sketch = Arc::clone(&displayed.sketch);
        let real = sketch.select_variant(Variant::Real);
        let lifted = sketch.select_variant(Variant::Lifted);
        let preferred = if tick.is_dragged { &lifted } else { &real };
        let probed = preferred.with_probes().filter(|_| tick.needs_probes);
        // A second worker also caches the real variant, so that a code edit compiles only the changed pass.
        let required_copies = [(&real, 1), (probed.as_ref().unwrap_or(&real), 1), (&lifted, 1), (&real, 2)];
        let is_missing = |&(variant, copies): &(&SketchVariant, usize)| {
            let holders = self.workers.iter().filter(|worker| worker.is_warm(variant));
            holders.count() < copies && !self.is_rejected(variant)
        };
        let Some((variant, _)) = required_copies.into_iter().find(is_missing) else { return };

        // A compiling worker may be killed at any time, so the one that caches the lifted variant is excluded.
        let lifted_worker = self.workers.iter().find(|worker| lifted.is_lifted() && worker.is_warm(&lifted));
        let excluded = [Some(live), lifted_worker.map(|worker| worker.id)];
        let idle = self.workers.find_best_idle_worker(variant, |worker| {
            !excluded.contains(&Some(worker.id)) && !worker.is_warm(variant)
        });
        let worker = idle.unwrap_or_else(|| self.spawn_worker());
        self.load_variant(worker, variant.clone());
        self.precompile = Precompile::Running { worker, variant: variant.clone() };
    }

    /// Kills one worker that exceeds the worker limit, the compile limit or the task timeout.
    fn evict_worker(&mut self, live: WorkerId) {
        let has_too_many = self.workers.iter().len() > MAX_WORKERS;
        let mut others = self.workers.iter().filter(|worker| worker.id != live);
        let evicted = others.find(|worker| {
            has_too_many
                || worker.compile_count > MAX_COMPILES
                || worker.get_busy_duration(self.now) > ORPHANED_TASK_TIMEOUT
        });
        if let Some(worker) = evicted {
            self.kill_worker(worker.id);
        }
    }

    pub(super) fn stop_precompile_if(&mut self, should_stop: impl Fn(WorkerId, &SketchVariant) -> bool) {
        let Precompile::Running { worker, variant } = &self.precompile else { return };
        let id = *worker;
        if !should_stop(id, variant) {
            return;
        }
        self.precompile = Precompile::Idle;
        if self.workers.get(id).is_some_and(|worker| !worker.is_idle()) {
            self.kill_worker(id);
        }
    }
}
