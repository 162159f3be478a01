//! A continuously rendered image: a reloader, the pool that executes its effects, and the latest frame.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::loaded::LoadedSketch;
use super::pool::{FrameRequest, InFlight, OnReply, WorkerPool, WorkerSettings};
use super::reloader::{Effect, ReloadEvent, Reloader, TaskOutcome, Tick, WorkerId};
use super::values::PixelValues;
use crate::base::diagnostic::Failure;
use crate::gpu::SavedBuffers;
use crate::probe::ValueRange;
use crate::worker::{Drawn, Frame, Reply};

/// The event that a worker's reply produces for the session.
pub enum RenderEvent {
    Frame {
        /// Render time in seconds.
        seconds: f64,
        /// Set only for the first frame of a new version.
        compile_time: Option<Duration>,
    },
    Inspected(PixelValues),
    /// The displayed variable's range has changed, so the frame must be redrawn.
    RangeChanged,
    Failed(Failure),
}

pub struct LiveRenderer {
    reloader: Reloader,
    pool: WorkerPool,
    on_reply: OnReply,
    /// The request passed to the latest tick.
    request: FrameRequest,
    /// The most recently inspected pixel of the latest frame.
    inspected_pixel: Option<[usize; 2]>,
    /// Whether a newly displayed variable's range has yet to be measured.
    needs_range: bool,
    pub frame: Option<Frame>,
    /// Whether the window has yet to consume `frame`.
    pub is_frame_pending: bool,
}

impl LiveRenderer {
    pub fn start_renderer(settings: WorkerSettings, on_reply: OnReply, precompiles: bool) -> Self {
        let mut renderer = Self {
            reloader: Reloader::new(precompiles, Instant::now()),
            pool: WorkerPool::new(settings, Arc::clone(&on_reply)),
            on_reply,
            request: FrameRequest::default(),
            inspected_pixel: None,
            needs_range: false,
            frame: None,
            is_frame_pending: false,
        };
        renderer.handle_event(ReloadEvent::Start);
        renderer
    }

    pub fn reloader(&self) -> &Reloader {
        &self.reloader
    }

    pub fn request_sketch(&mut self, sketch: Option<Arc<LoadedSketch>>) {
        self.handle_event(ReloadEvent::RequestSketch(sketch));
    }

    pub fn restart_sketch(&mut self) {
        self.handle_event(ReloadEvent::Restart);
    }

    pub fn step_frame(&mut self) {
        self.handle_event(ReloadEvent::StepFrame);
    }

    /// Dispatches work to idle workers. Returns whether one started a frame for `request`.
    pub fn dispatch_work(&mut self, request: &FrameRequest, is_due: bool) -> bool {
        let is_dragged = self
            .reloader
            .requested()
            .is_some_and(|requested| request.overrides.needs_lifted_variant(requested));
        let pixel = request.inspection.pixel;
        // Each frame gets one inspection. Further inspections for a moving pointer must not delay the next frame.
        let should_inspect =
            pixel.is_some() && pixel != self.inspected_pixel && !(is_due && self.inspected_pixel.is_some());
        let has_query = self.needs_range || should_inspect;
        let tick = Tick {
            is_due,
            advances: request.advances,
            is_dragged,
            needs_probes: request.inspection.needs_probes,
            has_query,
        };
        self.request.clone_from(request);
        let mut has_started = false;
        for effect in self.reloader.handle_event(ReloadEvent::Tick(tick), Instant::now()) {
            has_started |= matches!(&effect, Effect::Draw(_, step) if !step.is_warm_up);
            self.execute_effect(effect);
        }
        has_started
    }

    pub fn handle_reply(&mut self, id: WorkerId, reply: Reply) -> Option<RenderEvent> {
        let outcome = match &reply {
            Reply::Loaded { programs, is_animated, seconds } => TaskOutcome::Loaded {
                programs: programs.clone(),
                is_animated: *is_animated,
                compile_time: Duration::from_secs_f64(*seconds),
            },
            Reply::Drawn(_) if self.pool.warm_up_probes(id) => return None,
            Reply::Drawn(_) => TaskOutcome::Drawn,
            Reply::Done => TaskOutcome::BuffersMoved,
            Reply::Inspected(_) | Reply::RangeMeasured(_) => TaskOutcome::Replied,
            Reply::Failed(failure) => TaskOutcome::Failed(failure.clone()),
            Reply::Terminated(cause) => TaskOutcome::Terminated(cause.clone()),
            Reply::Working(_) | Reply::Progress(_) | Reply::Warning(_) | Reply::Described(_) => return None,
        };
        let in_flight = self
            .pool
            .finish_task(id, !matches!(outcome, TaskOutcome::Failed(_) | TaskOutcome::Terminated(_)));
        let ends_warm_up =
            matches!((&outcome, &in_flight), (TaskOutcome::Replied, Some(InFlight::ProbeWarmUp { .. })));
        let event = ReloadEvent::TaskFinished(id, if ends_warm_up { TaskOutcome::Drawn } else { outcome });
        let mut render_event = None;
        for effect in self.reloader.handle_event(event, Instant::now()) {
            match (effect, &reply, &in_flight) {
                (Effect::Report(failure), ..) => render_event = Some(RenderEvent::Failed(failure)),
                (
                    Effect::Show { compile_time },
                    &Reply::Drawn(Drawn { seconds }),
                    Some(InFlight::Frame(frame)),
                ) => {
                    self.set_frame(frame.clone(), compile_time.is_some());
                    render_event = Some(RenderEvent::Frame { seconds, compile_time });
                }
                (other, ..) => self.execute_effect(other),
            }
        }
        match (reply, in_flight) {
            (Reply::Inspected(inspection), Some(InFlight::Query { variant, pixel })) => {
                Some(RenderEvent::Inspected(PixelValues { variant, pixel, inspection }))
            }
            // A slow worker may be killed before it replies, so the measurement stays pending until now.
            (Reply::RangeMeasured(range), Some(InFlight::Query { variant, .. }))
                if self.reloader.is_live(&variant.sketch) =>
            {
                self.needs_range = false;
                self.set_displayed_range(range)
            }
            _ => render_event,
        }
    }

    fn set_displayed_range(&mut self, range: Option<ValueRange>) -> Option<RenderEvent> {
        if range == self.pool.displayed_range {
            return None;
        }
        self.pool.displayed_range = range;
        self.handle_event(ReloadEvent::RangeChanged);
        Some(RenderEvent::RangeChanged)
    }

    fn set_frame(&mut self, frame: Frame, is_new_version: bool) {
        self.frame = Some(frame);
        self.is_frame_pending = true;
        self.inspected_pixel = None;
        if is_new_version {
            self.needs_range = self
                .reloader
                .get_displayed_variant()
                .is_some_and(|displayed| displayed.sketch.displayed_variable.is_some());
        }
    }

    fn handle_event(&mut self, event: ReloadEvent) {
        for effect in self.reloader.handle_event(event, Instant::now()) {
            self.execute_effect(effect);
        }
    }

    /// Executes `effect`. A failure is delivered through `on_reply`, like a worker's error.
    fn execute_effect(&mut self, effect: Effect) {
        let (worker, result) = match effect {
            Effect::Spawn(worker) => {
                if let Err(error) = self.pool.spawn_worker(worker) {
                    (self.on_reply)(worker, Reply::Terminated(error));
                }
                return;
            }
            Effect::Kill(worker) => return self.pool.kill_worker(worker),
            Effect::Load(worker, variant) => return self.pool.load_variant(worker, &variant),
            Effect::Query(worker, variant) => {
                self.inspected_pixel = self.request.inspection.pixel.filter(|_| !self.needs_range);
                return self.pool.send_query(worker, variant, self.inspected_pixel);
            }
            Effect::Draw(worker, step) => (worker, self.pool.draw_frame(worker, &step, &self.request)),
            Effect::SaveBuffers { worker, names, rewound, is_checkpoint } => {
                let Some(displayed) = self.reloader.get_displayed_variant() else { return };
                let layout = SavedBuffers::new(displayed.get_scene(), &names, self.request.moment.size);
                (worker, self.pool.save_buffers(worker, layout, rewound, is_checkpoint))
            }
            Effect::RestoreBuffers(worker, copy) => (worker, self.pool.restore_buffers(worker, copy)),
            Effect::Show { .. } | Effect::Report(_) => return,
        };
        if let Err(error) = result {
            (self.on_reply)(worker, Reply::Failed(error.into()));
        }
    }
}
