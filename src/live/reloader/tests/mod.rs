//! Tests each reloader transition with mock workers and a simulated clock.

mod stepping;

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::base::diagnostic::Diagnostic;
use crate::system::files::Files;

fn load_sketch(color: &str) -> Arc<LoadedSketch> {
    let text = format!("// @loop 1\nvoid mainImage(out vec4 c, in vec2 p) {{ c = vec4({color}); }}");
    LoadedSketch::load_first_step(Files::in_memory("a.glsl", &text))
}

fn load_feedback_sketch(factor: &str) -> Arc<LoadedSketch> {
    let text = format!(
        "// @buffer t a.glsl\nvoid mainImage(out vec4 c, in vec2 p) {{ c = {factor} * texture(t, p); }}"
    );
    LoadedSketch::load_first_step(Files::in_memory("a.glsl", &text))
}

#[derive(Default)]
struct MockWorker {
    programs: BTreeSet<u64>,
    /// The outcome that the worker reports when its task finishes.
    outcome: Option<TaskOutcome>,
}

struct Simulation {
    reloader: Reloader,
    now: Instant,
    tick: Tick,
    workers: BTreeMap<WorkerId, MockWorker>,
    /// Descriptions of the effects so far.
    log: Vec<String>,
}

impl Simulation {
    /// Creates a simulation with `sketch` displayed and all precompilation finished.
    fn with_sketch(sketch: &Arc<LoadedSketch>) -> Self {
        let now = Instant::now();
        let tick = Tick { advances: true, ..Tick::default() };
        let mut simulation =
            Self { reloader: Reloader::new(true, now), now, tick, workers: BTreeMap::new(), log: Vec::new() };
        simulation.request_sketch(sketch);
        simulation.run_until_idle();
        simulation.log.clear();
        simulation
    }

    fn handle_event(&mut self, event: ReloadEvent) {
        for effect in self.reloader.handle_event(event, self.now) {
            let description = self.execute_effect(effect);
            self.log.push(description);
        }
    }

    fn execute_effect(&mut self, effect: Effect) -> String {
        let kind = |variant: &SketchVariant| match (variant.is_probed(), variant.is_lifted()) {
            (true, _) => "probes",
            (false, true) => "lifted",
            (false, false) => "real",
        };
        let mut start = |id: WorkerId, outcome| {
            let earlier = self.workers.get_mut(&id).unwrap().outcome.replace(outcome);
            assert!(earlier.is_none(), "expected worker {id} to be idle");
        };
        match effect {
            Effect::Spawn(id) => {
                self.workers.insert(id, MockWorker::default());
                format!("spawn {id}")
            }
            Effect::Kill(id) => {
                self.workers.remove(&id);
                format!("kill {id}")
            }
            Effect::Load(id, variant) => {
                let worker = self.workers.get_mut(&id).unwrap();
                let has_all =
                    variant.get_program_keys().iter().all(|program| worker.programs.contains(program));
                worker.programs.extend(variant.get_program_keys());
                let programs = worker.programs.iter().copied().collect();
                worker.outcome =
                    Some(TaskOutcome::Loaded { programs, is_animated: true, compile_time: Duration::ZERO });
                format!("{} {} in {id}", if has_all { "load" } else { "compile" }, kind(&variant))
            }
            Effect::Draw(id, step) => {
                start(id, TaskOutcome::Drawn);
                if step.is_warm_up {
                    format!("warm up {id}")
                } else {
                    format!("draw {} frame {} in {id}", kind(&step.variant), step.frame)
                }
            }
            Effect::Query(id, _) => {
                start(id, TaskOutcome::Replied);
                format!("query {id}")
            }
            Effect::SaveBuffers { worker, is_checkpoint, .. } => {
                start(worker, TaskOutcome::BuffersMoved);
                format!("save {} of {worker}", if is_checkpoint { "checkpoint" } else { "buffers" })
            }
            Effect::RestoreBuffers(id, copy) => {
                start(id, TaskOutcome::BuffersMoved);
                format!("restore {copy:?} in {id}")
            }
            Effect::Show { compile_time: Some(_) } => "show new".into(),
            Effect::Show { compile_time: None } => "show".into(),
            Effect::Report(failure) => format!("report {}", failure.0[0].message),
        }
    }

    fn send_tick(&mut self) {
        self.handle_event(ReloadEvent::Tick(self.tick));
    }

    fn advance_clock(&mut self, time: Duration) {
        self.now += time;
        self.send_tick();
    }

    fn request_sketch(&mut self, sketch: &Arc<LoadedSketch>) {
        self.handle_event(ReloadEvent::RequestSketch(Some(Arc::clone(sketch))));
        self.send_tick();
    }

    fn finish_task(&mut self, id: WorkerId, outcome: TaskOutcome) {
        self.workers.get_mut(&id).unwrap().outcome = None;
        self.handle_event(ReloadEvent::TaskFinished(id, outcome));
        self.send_tick();
    }

    /// Finishes the tasks of all workers except the `hung` ones until they are idle, without advancing the clock.
    fn finish_tasks_except(&mut self, hung: &[WorkerId]) {
        loop {
            let mut working = self.workers.iter_mut().filter(|(id, _)| !hung.contains(id));
            let Some((id, outcome)) = working.find_map(|(id, worker)| Some((*id, worker.outcome.take()?)))
            else {
                return;
            };
            self.finish_task(id, outcome);
        }
    }

    fn run_until_idle(&mut self) {
        for _ in 0..4 {
            self.finish_tasks_except(&[]);
            self.advance_clock(PRECOMPILE_DELAY);
        }
    }

    fn start_frame(&mut self) {
        self.handle_event(ReloadEvent::Tick(Tick { is_due: true, ..self.tick }));
    }

    fn draw_frames(&mut self, count: usize) {
        for _ in 0..count {
            self.start_frame();
            self.finish_tasks_except(&[]);
        }
        self.log.clear();
    }

    fn take_log(&mut self) -> String {
        std::mem::take(&mut self.log).join(", ")
    }

    fn is_live(&self, sketch: &Arc<LoadedSketch>) -> bool {
        self.reloader.is_live(sketch)
    }
}

fn create_termination(cause: &str) -> TaskOutcome {
    TaskOutcome::Terminated(Diagnostic::error(cause))
}

#[test]
fn code_edit_compiles_in_another_worker_while_old_version_renders() {
    let mut simulation = Simulation::with_sketch(&load_sketch("0.5"));
    simulation.request_sketch(&load_sketch("p.x * 0.5"));
    simulation.start_frame();
    simulation.finish_tasks_except(&[]);
    assert_eq!(
        simulation.take_log(),
        "compile real in 2, draw real frame 1 in 0, show, draw real frame 2 in 2, show new"
    );
}

#[test]
fn number_edit_displays_without_compiling_then_swaps_to_real_variant() {
    let mut simulation = Simulation::with_sketch(&load_sketch("0.5"));
    simulation.request_sketch(&load_sketch("0.25"));
    simulation.finish_tasks_except(&[]);
    assert_eq!(simulation.take_log(), "load lifted in 1, draw lifted frame 1 in 1, show new");
    simulation.advance_clock(PRECOMPILE_DELAY);
    simulation.finish_tasks_except(&[]);
    assert_eq!(simulation.take_log(), "compile real in 2, warm up 2, draw real frame 2 in 2, show");
}

#[test]
fn reports_failure_crash_and_timeout_and_retains_live_worker() {
    let valid = load_sketch("0.5");
    for (outcome, log) in [
        (TaskOutcome::Failed(Diagnostic::error("oops").into()), "compile real in 2, report oops"),
        (
            create_termination("crashed"),
            "compile real in 2, kill 2, report crashed, spawn 3, compile real in 3",
        ),
        (
            create_termination("timed out"),
            "compile real in 2, kill 2, report timed out, spawn 3, compile real in 3",
        ),
    ] {
        let mut simulation = Simulation::with_sketch(&valid);
        simulation.request_sketch(&load_sketch("p.x"));
        simulation.finish_task(2, outcome);
        assert_eq!(simulation.take_log(), log);
        simulation.start_frame();
        assert_eq!(simulation.take_log(), "draw real frame 1 in 0");
        assert!(simulation.is_live(&valid));
    }
}

#[test]
fn a_newer_save_kills_the_compile_of_an_older_one() {
    let mut simulation = Simulation::with_sketch(&load_sketch("0.5"));
    simulation.request_sketch(&load_sketch("p.x"));
    let newest = load_sketch("p.y");
    simulation.request_sketch(&newest);
    simulation.finish_tasks_except(&[]);
    assert_eq!(
        simulation.take_log(),
        "compile real in 2, kill 2, compile real in 1, draw real frame 1 in 1, show new"
    );
    assert!(simulation.is_live(&newest));
}

#[test]
fn swap_proceeds_when_live_worker_hangs() {
    let mut simulation = Simulation::with_sketch(&load_feedback_sketch("0.5"));
    simulation.start_frame();
    simulation.request_sketch(&load_feedback_sketch("p.x"));
    simulation.finish_tasks_except(&[0]);
    assert_eq!(simulation.take_log(), "draw real frame 1 in 0, compile real in 2");
    simulation.advance_clock(BUFFER_TIMEOUT);
    simulation.finish_tasks_except(&[0]);
    assert_eq!(simulation.take_log(), "draw real frame 0 in 2, kill 0, show new");
}

#[test]
fn live_worker_crash_freezes_frame_until_restart() {
    let displayed = load_sketch("0.5");
    let mut simulation = Simulation::with_sketch(&displayed);
    simulation.start_frame();
    simulation.finish_task(0, create_termination("crashed"));
    simulation.run_until_idle();
    assert_eq!(simulation.take_log(), "draw real frame 1 in 0, kill 0, report crashed");
    assert!(simulation.reloader.get_displayed_variant().is_some() && !simulation.is_live(&displayed));
    simulation.handle_event(ReloadEvent::Restart);
    simulation.send_tick();
    simulation.run_until_idle();
    assert!(simulation.is_live(&displayed));
}

#[test]
fn rejected_lifted_variant_is_not_reported_or_retried() {
    let mut simulation = Simulation::with_sketch(&load_sketch("0.5"));
    simulation.request_sketch(&load_sketch("p.x * 0.5"));
    simulation.finish_tasks_except(&[]);
    simulation.log.clear();
    simulation.advance_clock(PRECOMPILE_DELAY);
    simulation.finish_task(1, create_termination("crashed"));
    simulation.run_until_idle();
    assert_eq!(simulation.take_log(), "compile lifted in 1, kill 1, compile real in 0, warm up 0");
}

#[test]
fn swap_transfers_buffers_between_workers() {
    let mut simulation = Simulation::with_sketch(&load_feedback_sketch("0.5"));
    simulation.draw_frames(9);
    simulation.request_sketch(&load_feedback_sketch("p.x"));
    simulation.finish_tasks_except(&[]);
    assert_eq!(
        simulation.take_log(),
        "compile real in 2, save buffers of 0, restore Latest in 2, draw real frame 10 in 2, show new"
    );
}

#[test]
fn real_variant_resumes_from_checkpoint() {
    let mut simulation = Simulation::with_sketch(&load_feedback_sketch("0.5"));
    simulation.draw_frames(9);
    simulation.request_sketch(&load_feedback_sketch("0.25"));
    simulation.finish_tasks_except(&[]);
    assert_eq!(
        simulation.take_log(),
        "load lifted in 1, save checkpoint of 0, restore Checkpoint in 1, draw lifted frame 10 in 1, show new"
    );
    simulation.draw_frames(3);
    simulation.request_sketch(&load_feedback_sketch("0.125"));
    simulation.draw_frames(3);
    simulation.advance_clock(PRECOMPILE_DELAY);
    simulation.finish_tasks_except(&[]);
    assert_eq!(
        simulation.take_log(),
        "compile real in 2, warm up 2, restore Checkpoint in 2, draw real frame 10 in 2, show"
    );
}

#[test]
fn buffers_after_drag_are_restored_with_nans_replaced() {
    let mut simulation = Simulation::with_sketch(&load_feedback_sketch("0.5"));
    simulation.tick.is_dragged = true;
    simulation.draw_frames(9);
    simulation.tick.is_dragged = false;
    simulation.send_tick();
    simulation.finish_tasks_except(&[]);
    assert_eq!(
        simulation.take_log(),
        "save buffers of 1, restore Recovered in 2, draw real frame 10 in 2, show"
    );
}

fn simulate_probe_request(displayed: &Arc<LoadedSketch>) -> Simulation {
    let mut simulation = Simulation::with_sketch(displayed);
    displayed.translate_probes();
    simulation.tick.needs_probes = true;
    simulation.send_tick();
    simulation
}

#[test]
fn probes_precompile_so_that_queries_need_no_compile() {
    let mut simulation = simulate_probe_request(&load_feedback_sketch("0.5"));
    simulation.finish_tasks_except(&[]);
    assert_eq!(
        simulation.take_log(),
        "compile probes in 2, warm up 2, save buffers of 0, restore Latest in 2, draw probes frame 1 in 2, show"
    );
    simulation.handle_event(ReloadEvent::Tick(Tick { has_query: true, ..simulation.tick }));
    simulation.run_until_idle();
    assert_eq!(simulation.take_log(), "query 2");
}

#[test]
fn probe_crash_falls_back_to_real_variant() {
    let displayed = load_sketch("0.5");
    let mut simulation = simulate_probe_request(&displayed);
    simulation.run_until_idle();
    simulation.log.clear();
    simulation.handle_event(ReloadEvent::Tick(Tick { has_query: true, ..simulation.tick }));
    simulation.finish_task(2, create_termination("crashed"));
    simulation.finish_tasks_except(&[]);
    assert_eq!(simulation.take_log(), "query 2, kill 2, draw real frame 0 in 0, show new");
}

#[test]
fn worker_count_is_bounded_and_workers_are_replaced() {
    let mut simulation = Simulation::with_sketch(&load_sketch("0.5"));
    for edit in 0..2 * precompile::MAX_COMPILES {
        simulation.request_sketch(&load_sketch(&format!("p.x * 0.5, {edit}, 0, 0")));
        simulation.run_until_idle();
        assert!(simulation.workers.len() <= 4);
    }
    assert!(simulation.workers.keys().all(|&id| id > 2));
}
