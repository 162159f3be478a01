//! A blocking client for a worker process.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::{Frame, Inspect, Pixels, Reply, Request, Worker};
use crate::analysis::explain_open_seam;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::gpu::{Driver, FeedNames, SharedMemory};
use crate::lesson::prepared::Prepared;
use crate::probe::{Inspection, ValueRange};
use crate::record::{FramePlan, Recording, RecordingEvent};
use crate::sketch::Sketch;
use crate::sketch::moment::Moment;
use crate::sketch::scene::Scene;

pub struct Client {
    timeout: Duration,
    /// The worker and its replies. `None` initially and after a crash, until the next request starts one.
    running: Option<(Worker, Receiver<Reply>)>,
}

impl Client {
    /// Creates a client whose worker starts with the first request.
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, running: None }
    }

    /// Starts a worker immediately, so that it initializes OpenGL while the caller bakes.
    pub fn start_client(timeout: Duration) -> Result<Self> {
        let mut client = Self::new(timeout);
        client.ensure_worker()?;
        Ok(client)
    }

    fn ensure_worker(&mut self) -> Result<&mut Worker> {
        let running = match self.running.take() {
            Some(running) => running,
            None => {
                let (sender, replies) = channel();
                (Worker::spawn_process(self.timeout, move |reply| drop(sender.send(reply)))?, replies)
            }
        };
        Ok(&mut self.running.insert(running).0)
    }

    /// Waits for the final reply. `on_event` can cancel by returning an error.
    fn await_reply(
        &mut self,
        mut on_event: impl FnMut(RecordingEvent) -> Result<()>,
    ) -> Result<Reply, Failure> {
        // Every early return drops the worker, which kills it.
        let (worker, replies) = self.running.take().ok_or_else(make_protocol_error)?;
        loop {
            let response = match replies.recv().map_err(|_| make_protocol_error())? {
                Reply::Progress(progress) => on_event(RecordingEvent::Progress(progress)).map(|()| None)?,
                Reply::Warning(warning) => on_event(RecordingEvent::Warning(warning)).map(|()| None)?,
                Reply::Terminated(cause) => return Err(cause.into()),
                Reply::Failed(failure) => Some(Err(failure)),
                reply => Some(Ok(reply)),
            };
            if let Some(response) = response {
                self.running = Some((worker, replies));
                return response;
            }
        }
    }

    fn send_request(
        &mut self,
        request: Request,
        on_event: impl FnMut(RecordingEvent) -> Result<()>,
    ) -> Result<Reply, Failure> {
        self.ensure_worker()?.send_request(request);
        self.await_reply(on_event)
    }

    pub fn query_driver(&mut self) -> Result<Driver, Failure> {
        let Reply::Described(driver) = self.send_request(Request::Describe, |_| Ok(()))? else {
            return Err(make_protocol_error().into());
        };
        Ok(driver)
    }

    /// Compiles and uploads `scene`, and returns the elapsed time.
    pub fn load_scene(&mut self, scene: &Scene) -> Result<Duration, Failure> {
        self.ensure_worker()?.load_scene(scene);
        let Reply::Loaded { seconds, .. } = self.await_reply(|_| Ok(()))? else {
            return Err(make_protocol_error().into());
        };
        self.ensure_worker()?.mark_loaded(scene);
        Ok(Duration::from_secs_f64(seconds))
    }

    /// Compiles the scene of `prepared` and returns the compile time. A failure includes the scene's warnings,
    /// which often explain an error.
    pub fn load_prepared(&mut self, prepared: &Prepared) -> Result<Duration, Failure> {
        self.load_scene(&prepared.scene).map_err(|failure| prepared.with_warnings(failure))
    }

    /// Connects the device `feeds` for subsequent draws.
    pub fn connect_devices(&mut self, feeds: FeedNames) -> Result<(), Failure> {
        self.send_request(Request::Connect(feeds), |_| Ok(())).map(drop)
    }

    /// Runs the loaded scene's buffers up to the first frame of `plan`, and returns that frame's moment.
    pub fn seek_to_first_frame(
        &mut self,
        plan: FramePlan,
        on_event: impl FnMut(RecordingEvent) -> Result<()>,
    ) -> Result<Moment, Failure> {
        let moment = plan.make_first_moment();
        self.send_request(Request::Seek(plan), on_event)?;
        Ok(moment)
    }

    /// Returns the variable values at `pixel` in the latest frame, which was drawn at `moment`.
    pub fn inspect_pixel(&mut self, moment: Moment, pixel: [usize; 2]) -> Result<Inspection, Failure> {
        let request = Request::Inspect(Box::new(Inspect { moment, pixel }));
        let Reply::Inspected(inspection) = self.send_request(request, |_| Ok(()))? else {
            return Err(make_protocol_error().into());
        };
        Ok(inspection)
    }

    /// Returns the range of the displayed variable in the latest frame, which was drawn at `moment`.
    pub(super) fn measure_range(&mut self, moment: Moment) -> Result<Option<ValueRange>, Failure> {
        let Reply::RangeMeasured(range) =
            self.send_request(Request::MeasureRange(Box::new(moment)), |_| Ok(()))?
        else {
            return Err(make_protocol_error().into());
        };
        Ok(range)
    }

    /// Renders the first frame of `plan` from the loaded scene.
    pub fn capture_frame(
        &mut self,
        plan: FramePlan,
        on_event: impl FnMut(RecordingEvent) -> Result<()>,
    ) -> Result<Frame, Failure> {
        let memory = SharedMemory::new(plan.size.area() * 4)?;
        let size = plan.size;
        self.send_request(Request::Capture { plan, into: memory.name().clone() }, on_event)?;
        Ok(Frame { size, pixels: Pixels(Arc::new(memory)) })
    }

    /// Records the loaded scene.
    pub fn record_scene(
        &mut self,
        recording: Recording,
        sketch: &Sketch,
        on_event: impl FnMut(RecordingEvent) -> Result<()>,
    ) -> Result<(), Failure> {
        self.record_outputs(&[recording], sketch, on_event)
    }

    /// Records the loaded scene to all of `recordings` from one rendering. No output is committed until all are
    /// complete.
    pub fn record_outputs(
        &mut self,
        recordings: &[Recording],
        sketch: &Sketch,
        mut on_event: impl FnMut(RecordingEvent) -> Result<()>,
    ) -> Result<(), Failure> {
        // The parent stages the output, so that it is cleaned up even if the worker crashes.
        let (staged, destinations): (Vec<_>, Vec<_>) =
            recordings.iter().map(Recording::stage_output).collect::<Result<_>>()?;
        let outputs = recordings.iter().map(|recording| recording.plan.clone()).zip(destinations).collect();
        self.send_request(Request::Record(outputs), |event| {
            let RecordingEvent::Warning(warning) = &event else { return on_event(event) };
            let causes = explain_open_seam(warning, sketch, &recordings[0].plan.values);
            on_event(event)?;
            causes.into_iter().map(RecordingEvent::Warning).try_for_each(&mut on_event)
        })?;
        let commits =
            recordings.iter().zip(staged).map(|(recording, staged)| recording.commit_output(staged));
        let errors: Vec<_> = commits.filter_map(Result::err).collect();
        if errors.is_empty() { Ok(()) } else { Err(Failure(errors)) }
    }
}

fn make_protocol_error() -> Diagnostic {
    Diagnostic::error("the worker process did not send the expected reply")
}
