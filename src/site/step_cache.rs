//! Caches built steps between builds, so that a save rebuilds only the changed steps.

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::channel;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::steps::{PlayableStep, StepBuilder};
use super::{Site, SiteSettings, step_code};
use crate::base::diagnostic::{Failure, extend_unique};
use crate::base::source::Source;
use crate::lesson::Lesson;
use crate::lesson::block::CodeDisplay;
use crate::system::files::Files;
use crate::system::threads::spawn_scoped_parser;
use crate::worker::Client;

/// Maximum number of worker processes. Each worker uses about 100 MiB and one GPU context.
const MAX_WORKERS: usize = 16;

pub struct StepCache {
    builder: StepBuilder,
    timeout: Duration,
    /// The worker client, reused between builds so that a rebuild does not wait for a worker to start.
    client: Client,
    /// The built steps, by name.
    built: HashMap<String, BuiltStep>,
}

/// The build result of one step.
struct BuiltStep {
    spec: Vec<StepSpec>,
    /// The files that were read to build the step, excluding the lesson.
    files: Files,
    result: Result<PlayableStep, Failure>,
    /// The step's output files, warnings and timings.
    site: Site,
}

/// A step that has to be built.
struct StepJob {
    step: usize,
    spec: Vec<StepSpec>,
}

/// The build inputs that a lesson specifies for a step or its solution.
#[derive(PartialEq)]
struct StepSpec {
    sources: Vec<Source>,
    hidden_sources: Vec<bool>,
    show: Option<String>,
    code: CodeDisplay,
}

/// Collects the specs of `step` and its solution. Returns `None` if either sketch cannot be loaded.
fn collect_spec(lesson: &Lesson, step: usize, files: &mut Files) -> Option<Vec<StepSpec>> {
    let mut spec = Vec::new();
    for index in [step].into_iter().chain(lesson.blocks[step].solution) {
        let block = &lesson.document.blocks[index];
        let sources = lesson.load_sketch(index, files).ok()?.sources;
        let hidden_sources = sources.iter().map(|source| step_code::is_hidden(lesson, source)).collect();
        spec.push(StepSpec { sources, hidden_sources, show: block.show.clone(), code: block.code });
    }
    Some(spec)
}

impl StepCache {
    pub fn new(settings: &SiteSettings) -> Self {
        Self {
            builder: StepBuilder::new(settings),
            timeout: settings.timeout,
            client: Client::new(settings.timeout),
            built: HashMap::new(),
        }
    }

    /// Builds `selected_steps`, adds their files and diagnostics to `site`, and returns each step's result.
    pub fn build_steps(
        &mut self,
        lesson: &Lesson,
        selected_steps: &[usize],
        files: &mut Files,
        site: &mut Site,
    ) -> HashMap<usize, Result<PlayableStep, Failure>> {
        let mut previous = std::mem::take(&mut self.built);
        let mut steps = BTreeMap::new();
        let mut jobs = Vec::new();
        for &step in selected_steps {
            let spec = collect_spec(lesson, step, files).unwrap_or_default();
            match previous.remove(&lesson.blocks[step].name) {
                Some(built) if !spec.is_empty() && built.spec == spec && !built.files.has_changed() => {
                    steps.insert(step, built);
                }
                _ => jobs.push(StepJob { step, spec }),
            }
        }
        steps.append(&mut self.run_jobs(jobs, lesson, files));

        let mut results = HashMap::new();
        for (step, mut built) in steps {
            // Include the files that a failed step read, so that a fix triggers a rebuild.
            files.merge_reads(&built.files);
            site.timings.append(&mut built.site.timings);
            if let Err(failure) = &built.result {
                extend_unique(&mut site.diagnostics, failure.0.clone());
            }
            extend_unique(&mut site.diagnostics, built.site.diagnostics.clone());
            results.insert(step, built.result.clone());
            if built.result.is_ok() {
                site.contents.extend(built.site.contents.clone());
                self.built.insert(lesson.blocks[step].name.clone(), built);
            }
        }
        self.builder.file_cache.evict_unused_files(&site.contents);
        results
    }

    /// Runs `jobs` in parallel on all cores. Uses OS threads, because jobs block on workers and on baking, which
    /// runs in rayon's pool.
    fn run_jobs(&mut self, jobs: Vec<StepJob>, lesson: &Lesson, files: &Files) -> BTreeMap<usize, BuiltStep> {
        let thread_count = rayon::current_num_threads().min(jobs.len()).min(MAX_WORKERS);
        let queue = Mutex::new(jobs.into_iter());
        let next_job = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let (sender, receiver) = channel();
        let work = |client: &mut Client| {
            while let Some(StepJob { step, spec }) = next_job() {
                let (mut files, mut site) = (files.reopen_files(), Site::default());
                let result = self.builder.build_step(lesson, step, client, &mut files, &mut site);
                let _ = sender.send((step, BuiltStep { spec, files, result, site }));
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..thread_count {
                spawn_scoped_parser(scope, || work(&mut Client::new(self.timeout)));
            }
            work(&mut self.client);
        });
        receiver.try_iter().collect()
    }
}
