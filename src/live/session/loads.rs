//! The loader's latest result, and the diff of the latest save.

use std::sync::Arc;

use crate::base::source::Snapshot;
use crate::listing::diff::Diff;
use crate::live::loader::LoadResult;

#[derive(Default)]
pub struct LoadState {
    pub latest: Option<LoadResult>,
    /// The latest save that compiled.
    pub(super) compiled: Option<Arc<Snapshot>>,
    /// Diff from `compiled` to the latest save.
    pub changes: Vec<Diff>,
    pub save_count: usize,
}

impl LoadState {
    /// Makes `result` the latest load of the file `opened_name`.
    pub(super) fn set_latest_result(&mut self, result: LoadResult, opened_name: &str) {
        if result.is_save {
            let before = self.compiled.as_ref().or(self.latest.as_ref().map(|previous| &previous.saved));
            self.changes = before.map_or_default(|before| {
                Diff::compare_snapshots((opened_name, before), (opened_name, &result.saved))
            });
            self.save_count += 1;
        }
        self.latest = Some(result);
    }

    /// Returns the name of the lesson's running step.
    pub(super) fn get_step_name(&self) -> Option<&str> {
        let result = self.latest.as_ref()?;
        let lesson = result.lesson.as_ref().filter(|lesson| lesson.is_document())?;
        Some(&lesson.blocks[result.step?].name)
    }

    /// Returns the name of the next step if `forwards` is true, or else of the previous step.
    pub(super) fn find_adjacent_step(&self, forwards: bool) -> Option<String> {
        let result = self.latest.as_ref()?;
        let (lesson, current) = result.lesson.as_ref().zip(result.step)?;
        let adjacent = if forwards {
            lesson.iter_steps().find(|&step| step > current)
        } else {
            lesson.iter_steps().filter(|&step| step < current).last()
        };
        Some(lesson.blocks[adjacent?].name.clone())
    }
}
