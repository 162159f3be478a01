//! The thread that adds diagnostics from baking and from the driver, after a debounce delay.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::publisher::{CheckedFile, Publisher};
use crate::analysis::SketchReport;
use crate::base::diagnostic::{Failure, Result};
use crate::base::source::Source;
use crate::glsl::Shader;
use crate::sketch::Bakery;
use crate::sketch::scene::Scene;
use crate::system::threads::spawn_parser;
use crate::worker::{Reply, Request, Worker, create_bake_timeout};

const DEBOUNCE_DELAY: Duration = Duration::from_millis(150);
/// The cache of accepted shader keys is cleared when it reaches this size.
const MAX_ACCEPTED_KEYS: usize = 10_000;

pub enum CompilerEvent {
    Checked(Box<CheckedFile>),
    Closed(PathBuf),
    /// A reply from the worker with this generation number.
    Replied(u64, Reply),
}

enum CompileResult {
    Accepted,
    Rejected(Failure),
    /// No driver is available.
    Unknown,
    /// The file changed during compilation.
    Outdated,
}

struct Compiler {
    publisher: Publisher,
    timeout: Duration,
    events: Receiver<CompilerEvent>,
    sender: Sender<CompilerEvent>,
    /// The files to compile, newest last.
    pending: Vec<CheckedFile>,
    bakery: Bakery,
    /// The worker process, which is started on demand and restarted after it is killed or crashes.
    worker: Option<Worker>,
    worker_generation: u64,
    has_no_driver: bool,
    /// Keys of the shaders that compiled, so that an edit recompiles only the changed pass or step.
    accepted: HashSet<u64>,
}

pub fn spawn_compiler(publisher: Publisher, timeout: Duration) -> Result<Sender<CompilerEvent>> {
    let (sender, events) = channel();
    let compiler = Compiler {
        publisher,
        timeout,
        events,
        sender: sender.clone(),
        pending: Vec::new(),
        bakery: Bakery::with_timeout(create_bake_timeout(timeout)),
        worker: None,
        worker_generation: 0,
        has_no_driver: false,
        accepted: HashSet::new(),
    };
    spawn_parser(move || compiler.run_event_loop())?;
    Ok(sender)
}

impl Compiler {
    fn run_event_loop(mut self) {
        while let Ok(event) = self.events.recv() {
            self.handle_event(event);
            loop {
                while let Ok(event) = self.events.recv_timeout(DEBOUNCE_DELAY) {
                    self.handle_event(event);
                }
                let Some(checked) = self.pending.pop() else { break };
                // A panic on one file must not stop the checks of the others.
                let _ = catch_unwind(AssertUnwindSafe(|| self.finish_check(checked)));
            }
        }
    }

    /// Applies `event` and returns the file whose earlier checks it invalidates, if any.
    fn handle_event(&mut self, event: CompilerEvent) -> Option<PathBuf> {
        let (file, newer) = match event {
            CompilerEvent::Checked(checked) => (checked.file.clone(), Some(*checked)),
            CompilerEvent::Closed(file) => (file, None),
            CompilerEvent::Replied(generation, reply) => {
                if generation == self.worker_generation && matches!(reply, Reply::Terminated(_)) {
                    self.stop_worker();
                }
                return None;
            }
        };
        self.pending.retain(|earlier| earlier.file != file);
        self.pending.extend(newer);
        Some(file)
    }

    fn stop_worker(&mut self) {
        self.worker = None;
        self.worker_generation += 1;
    }

    fn finish_check(&mut self, mut checked: CheckedFile) {
        for report in &mut checked.report.sketches {
            let Some(scene) = self.bake_scene(report) else { continue };
            match self.compile_scene(&scene, &checked.file) {
                CompileResult::Accepted => report.mark_compiled(&scene),
                CompileResult::Rejected(Failure(errors)) => report.code_errors.extend(errors),
                CompileResult::Unknown if report.code_errors.is_empty() => report.mark_compiled(&scene),
                CompileResult::Unknown => {}
                CompileResult::Outdated => return,
            }
        }
        self.publisher.update_diagnostics(&checked);
    }

    fn bake_scene(&mut self, report: &mut SketchReport) -> Option<Scene> {
        let baked = Scene::new(report.sketch.as_ref()?, &mut self.bakery);
        report
            .diagnostics
            .extend(baked.as_ref().map_or_else(|failure| &failure.0, |scene| &scene.warnings).clone());
        baked.ok()
    }

    fn compile_scene(&mut self, scene: &Scene, file: &Path) -> CompileResult {
        let mut errors = Vec::new();
        for pass in &scene.passes {
            match self.compile_pass(&pass.shader, &scene.sources, file) {
                CompileResult::Accepted => {}
                CompileResult::Rejected(Failure(pass_errors)) => errors.extend(pass_errors),
                result @ (CompileResult::Unknown | CompileResult::Outdated) => return result,
            }
        }
        if errors.is_empty() { CompileResult::Accepted } else { CompileResult::Rejected(Failure(errors)) }
    }

    fn compile_pass(&mut self, shader: &Shader, sources: &[Source], file: &Path) -> CompileResult {
        let key = shader.compute_hash();
        if self.accepted.contains(&key) {
            return CompileResult::Accepted;
        }
        let Some(worker) = self.ensure_worker() else { return CompileResult::Unknown };
        worker.send_request(Request::Compile { shader: shader.clone(), sources: sources.into() });
        match self.await_reply(file) {
            Some(Reply::Failed(failure)) => CompileResult::Rejected(failure),
            Some(Reply::Terminated(cause)) => {
                self.stop_worker();
                // A crash or timeout with a location is reported against the shader that caused it.
                if cause.place.is_some() {
                    return CompileResult::Rejected(cause.into());
                }
                self.disable_driver(&cause.message);
                CompileResult::Unknown
            }
            Some(_) => {
                if self.accepted.len() == MAX_ACCEPTED_KEYS {
                    self.accepted.clear();
                }
                self.accepted.insert(key);
                CompileResult::Accepted
            }
            None => {
                self.stop_worker();
                CompileResult::Outdated
            }
        }
    }

    /// Waits for the worker's reply. Returns `None` if `file` changes first.
    fn await_reply(&mut self, file: &Path) -> Option<Reply> {
        loop {
            match self.events.recv().ok()? {
                CompilerEvent::Replied(generation, reply) if generation == self.worker_generation => {
                    return Some(reply);
                }
                event => {
                    if self.handle_event(event).as_deref() == Some(file) {
                        return None;
                    }
                }
            }
        }
    }

    fn ensure_worker(&mut self) -> Option<&Worker> {
        if self.worker.is_none() && !self.has_no_driver {
            let (sender, generation) = (self.sender.clone(), self.worker_generation);
            let on_reply = move |reply| drop(sender.send(CompilerEvent::Replied(generation, reply)));
            // Discards the worker's stdout: drivers print there, and it would corrupt the protocol stream.
            match Worker::spawn_with_output(self.timeout, Stdio::null(), on_reply) {
                Ok(worker) => self.worker = Some(worker),
                Err(error) => self.disable_driver(&error.message),
            }
        }
        self.worker.as_ref()
    }

    fn disable_driver(&mut self, cause: &str) {
        self.has_no_driver = true;
        self.publisher.log_warning(&format!("Shaders are checked without a driver: {cause}"));
    }
}
