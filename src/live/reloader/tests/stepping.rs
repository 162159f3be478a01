//! Tests that each step advances a paused sketch by exactly one frame, even during a swap.

use super::*;

/// Creates a simulation that is paused on frame 9.
fn create_paused_simulation(displayed: &Arc<LoadedSketch>) -> Simulation {
    let mut simulation = Simulation::with_sketch(displayed);
    simulation.draw_frames(9);
    simulation.tick.advances = false;
    simulation
}

impl Simulation {
    /// Steps one frame. A step also advances the clock, which makes a frame due.
    fn step_frame(&mut self) {
        self.handle_event(ReloadEvent::StepFrame);
        self.start_frame();
    }

    /// Finishes one pending task. Returns whether there was one.
    fn finish_one_task(&mut self) -> bool {
        let pending = self.workers.iter_mut().find_map(|(id, worker)| Some((*id, worker.outcome.take()?)));
        let Some((id, outcome)) = pending else { return false };
        self.finish_task(id, outcome);
        true
    }

    fn run_to_final_frame(&mut self) -> u64 {
        self.run_until_idle();
        self.reloader.get_live_worker().unwrap().frame_count - 1
    }
}

/// Asserts that a step advances one frame, for each number of tasks finished between `start_swap` and the step.
fn assert_step_applies_in_every_phase(displayed: &Arc<LoadedSketch>, start_swap: impl Fn(&mut Simulation)) {
    for task_count in 0.. {
        let mut simulation = create_paused_simulation(displayed);
        start_swap(&mut simulation);
        let has_ended = !(0..task_count).all(|_| simulation.finish_one_task());
        simulation.step_frame();
        assert_eq!(
            simulation.run_to_final_frame(),
            10,
            "after {task_count} tasks: {}",
            simulation.take_log()
        );
        if has_ended {
            assert!(task_count > 2, "expected a swap of more than 2 tasks");
            return;
        }
    }
}

#[test]
fn step_applies_once_in_every_phase_of_probe_swap() {
    let displayed = load_feedback_sketch("0.5");
    displayed.translate_probes();
    assert_step_applies_in_every_phase(&displayed, |simulation| {
        simulation.tick.needs_probes = true;
        simulation.send_tick();
    });
}

#[test]
fn step_applies_once_in_every_phase_of_edit_swap() {
    assert_step_applies_in_every_phase(&load_feedback_sketch("0.5"), |simulation| {
        simulation.request_sketch(&load_feedback_sketch("p.x"))
    });
    assert_step_applies_in_every_phase(&load_sketch("0.5"), |simulation| {
        simulation.request_sketch(&load_sketch("p.x"))
    });
}

#[test]
fn step_applies_after_failed_swap() {
    let mut simulation = create_paused_simulation(&load_feedback_sketch("0.5"));
    simulation.request_sketch(&load_feedback_sketch("p.x"));
    simulation.finish_one_task();
    simulation.step_frame();
    simulation.finish_tasks_except(&[2]);
    simulation.finish_task(2, create_termination("crashed"));
    assert_eq!(simulation.run_to_final_frame(), 10);
}

#[test]
fn pending_steps_accumulate_up_to_limit() {
    for (step_count, frame) in [(3, 12), (100, 10 + MAX_PENDING_STEPS as u64)] {
        let mut simulation = create_paused_simulation(&load_feedback_sketch("0.5"));
        for _ in 0..step_count {
            simulation.step_frame();
        }
        assert_eq!(simulation.run_to_final_frame(), frame);
    }
}

#[test]
fn restart_discards_only_earlier_steps() {
    let mut simulation = create_paused_simulation(&load_feedback_sketch("0.5"));
    simulation.handle_event(ReloadEvent::StepFrame);
    simulation.handle_event(ReloadEvent::Restart);
    simulation.step_frame();
    assert_eq!(simulation.run_to_final_frame(), 1);
}
