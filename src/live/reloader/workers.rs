//! The reloader's state for each worker.

use std::time::{Duration, Instant};

use super::WorkerId;
use crate::live::loaded::SketchVariant;

pub enum Task {
    Idle,
    Load(SketchVariant),
    Draw,
    Query,
    SaveBuffers,
    RestoreBuffers,
}

/// The kind of program that has written a worker's buffers.
///
/// A driver constant-folds `0.0 * x` in a real program, but a lifted one evaluates it and may produce NaN. Buffers
/// written by lifted programs are therefore never passed unmodified to real ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BufferOrigin {
    Real,
    /// Lifted programs that previewed a save while its real programs compiled.
    Previewed,
    /// Lifted programs that ran while a number was overridden by dragging.
    Dragged,
}

pub struct WorkerState {
    pub id: WorkerId,
    task: Task,
    busy_since: Option<Instant>,
    pub loaded: Option<SketchVariant>,
    /// Whether the loaded scene has an outdated variable range and must be reloaded.
    pub needs_reload: bool,
    pub is_animated: bool,
    /// Keys of the programs that the worker has compiled and drawn with. Some drivers finish compiling only at the
    /// first draw.
    pub warm_programs: Vec<u64>,
    pub compile_count: usize,
    /// Number of frames drawn into the worker's buffers.
    pub frame_count: u64,
    pub buffer_origin: BufferOrigin,
}

impl WorkerState {
    pub fn start_task(&mut self, task: Task, now: Instant) {
        self.task = task;
        self.busy_since = Some(now);
    }

    /// Marks the worker idle, and returns the task that it was running.
    pub fn finish_task(&mut self) -> Task {
        self.busy_since = None;
        std::mem::replace(&mut self.task, Task::Idle)
    }

    pub fn has_loaded(&self, variant: &SketchVariant) -> bool {
        !self.needs_reload && self.loaded.as_ref() == Some(variant)
    }

    pub fn is_idle(&self) -> bool {
        self.busy_since.is_none()
    }

    pub fn get_busy_duration(&self, now: Instant) -> Duration {
        self.busy_since.map_or(Duration::ZERO, |since| now - since)
    }

    fn count_warm_programs(&self, variant: &SketchVariant) -> usize {
        variant.get_program_keys().iter().filter(|program| self.warm_programs.contains(program)).count()
    }

    pub fn is_warm(&self, variant: &SketchVariant) -> bool {
        self.count_warm_programs(variant) == variant.get_program_keys().len()
    }

    pub fn mark_warm(&mut self, variant: &SketchVariant) {
        for program in variant.get_program_keys() {
            if !self.warm_programs.contains(program) {
                self.warm_programs.push(*program);
            }
        }
    }
}

#[derive(Default)]
pub struct WorkerTable {
    workers: Vec<WorkerState>,
    next_id: WorkerId,
}

impl WorkerTable {
    pub fn add_worker(&mut self) -> WorkerId {
        let id = self.next_id;
        self.next_id += 1;
        self.workers.push(WorkerState {
            id,
            task: Task::Idle,
            busy_since: None,
            loaded: None,
            needs_reload: false,
            is_animated: false,
            warm_programs: Vec::new(),
            compile_count: 0,
            frame_count: 0,
            buffer_origin: BufferOrigin::Real,
        });
        id
    }

    pub fn remove(&mut self, id: WorkerId) {
        self.workers.retain(|worker| worker.id != id);
    }

    pub fn get(&self, id: WorkerId) -> Option<&WorkerState> {
        self.workers.iter().find(|worker| worker.id == id)
    }

    pub fn get_mut(&mut self, id: WorkerId) -> Option<&mut WorkerState> {
        self.workers.iter_mut().find(|worker| worker.id == id)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, WorkerState> {
        self.workers.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, WorkerState> {
        self.workers.iter_mut()
    }

    /// Returns the idle worker, among those that satisfy `may_use`, with the most programs of `variant` compiled.
    pub fn find_best_idle_worker(
        &self,
        variant: &SketchVariant,
        may_use: impl Fn(&WorkerState) -> bool,
    ) -> Option<WorkerId> {
        let idle = self.iter().filter(|worker| worker.is_idle() && may_use(worker));
        // A driver's first compile is its slowest.
        let best = idle.max_by_key(|worker| (worker.count_warm_programs(variant), worker.compile_count > 0));
        best.map(|worker| worker.id)
    }
}
