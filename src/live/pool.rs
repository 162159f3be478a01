//! The worker processes of one renderer and their shared memory. The pool executes the reloader's effects.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use super::loaded::SketchVariant;
use super::overrides::ValueOverrides;
use super::reloader::{BufferCopy, DrawStep, WorkerId};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::gpu::{FeedNames, SavedBuffers, SharedMemory};
use crate::probe::{self, ValueRange};
use crate::sketch::moment::Moment;
use crate::sketch::scene::Scene;
use crate::worker::{Draw, Frame, Inspect, Pixels, Reply, Request, Worker};

const MAX_POOLED_FRAMES: usize = 6;
const WARM_UP_SIZE: Size = Size::new(16, 16);

pub type OnReply = Arc<dyn Fn(WorkerId, Reply) + Send + Sync>;
pub type ReplyHandler = Box<dyn FnMut(Reply) + Send>;
/// Function that starts a worker with a timeout. UI tests supply a mock.
pub type StartWorker = fn(Duration, ReplyHandler) -> Result<Box<dyn WorkerHandle>>;

#[derive(Clone, Copy)]
pub struct WorkerSettings {
    pub start_worker: StartWorker,
    pub timeout: Duration,
}

/// The pool's handle to a [`Worker`]. Dropping it terminates the worker.
pub trait WorkerHandle: Send {
    fn submit_request(&self, request: Request);
    fn load_scene(&self, scene: &Scene);
    fn mark_loaded(&mut self, scene: &Scene);
}

impl WorkerHandle for Worker {
    fn submit_request(&self, request: Request) {
        Worker::send_request(self, request);
    }

    fn load_scene(&self, scene: &Scene) {
        Worker::load_scene(self, scene);
    }

    fn mark_loaded(&mut self, scene: &Scene) {
        Worker::mark_loaded(self, scene);
    }
}

pub fn start_worker_process(timeout: Duration, on_reply: ReplyHandler) -> Result<Box<dyn WorkerHandle>> {
    Ok(Box::new(Worker::spawn_process(timeout, on_reply)?))
}

/// Parameters of the next frame.
#[derive(Clone)]
pub struct FrameRequest {
    /// Sketch-dependent fields are set later, in [`WorkerPool::draw_frame`].
    pub moment: Moment,
    pub overrides: ValueOverrides,
    /// Whether the clock is playing, so that the frame advances instead of being redrawn.
    pub advances: bool,
    pub inspection: InspectionTarget,
    pub feeds: FeedNames,
}

impl Default for FrameRequest {
    fn default() -> Self {
        Self {
            moment: Moment::new(Size::default(), None, Default::default()),
            overrides: ValueOverrides::default(),
            advances: false,
            inspection: InspectionTarget::default(),
            feeds: FeedNames::new(),
        }
    }
}

/// The buffer and pixel that the user inspects in a frame.
#[derive(Clone, Default, PartialEq)]
pub struct InspectionTarget {
    /// Name of a buffer to display instead of the image.
    pub buffer: Option<String>,
    /// The pixel to inspect, with the origin at the bottom left.
    pub pixel: Option<[usize; 2]>,
    /// Whether to report the pixel's values for every line, and not only for every pass.
    pub needs_probes: bool,
    pub preserves_alpha: bool,
}

/// Resources that must stay alive until a worker replies.
pub enum InFlight {
    Load(Scene),
    Frame(Frame),
    /// A frame that is never displayed, after which the probes run once so that the driver finishes compiling them.
    ProbeWarmUp {
        _frame: Frame,
    },
    Query {
        variant: SketchVariant,
        pixel: [usize; 2],
    },
    Buffers {
        _memory: Arc<SharedMemory>,
    },
}

struct PooledWorker {
    process: Box<dyn WorkerHandle>,
    in_flight: Option<InFlight>,
    /// The `Moment` of the worker's latest frame.
    moment: Option<Moment>,
}

#[derive(Clone)]
struct BufferMemory {
    layout: SavedBuffers,
    memory: Arc<SharedMemory>,
}

pub struct WorkerPool {
    workers: HashMap<WorkerId, PooledWorker>,
    /// Threads that wait for killed workers to exit.
    reaper_threads: Vec<JoinHandle<()>>,
    frames: Vec<Arc<SharedMemory>>,
    latest_buffers: Option<BufferMemory>,
    checkpoint: Option<BufferMemory>,
    /// The most recently measured range of the displayed variable.
    pub displayed_range: Option<ValueRange>,
    settings: WorkerSettings,
    on_reply: OnReply,
}

/// Waits for all workers to exit. A thread-based worker could otherwise be in the GL driver at process exit.
impl Drop for WorkerPool {
    fn drop(&mut self) {
        for thread in self.reaper_threads.drain(..) {
            let _ = thread.join();
        }
    }
}

impl WorkerPool {
    pub fn new(settings: WorkerSettings, on_reply: OnReply) -> Self {
        Self {
            workers: HashMap::new(),
            reaper_threads: Vec::new(),
            frames: Vec::new(),
            latest_buffers: None,
            checkpoint: None,
            displayed_range: None,
            settings,
            on_reply,
        }
    }

    pub fn spawn_worker(&mut self, id: WorkerId) -> Result<()> {
        let on_reply = Arc::clone(&self.on_reply);
        let process =
            (self.settings.start_worker)(self.settings.timeout, Box::new(move |reply| on_reply(id, reply)))?;
        process.submit_request(Request::Describe);
        self.workers.insert(id, PooledWorker { process, in_flight: None, moment: None });
        Ok(())
    }

    /// Kills a worker, even if it is busy.
    pub fn kill_worker(&mut self, id: WorkerId) {
        if let Some(worker) = self.workers.remove(&id) {
            // The drop runs on another thread, which keeps the worker's frame reserved until the worker exits.
            self.reaper_threads.retain(|thread| !thread.is_finished());
            self.reaper_threads.push(std::thread::spawn(move || drop(worker)));
        }
    }

    pub fn load_variant(&mut self, id: WorkerId, variant: &SketchVariant) {
        if let Some(worker) = self.workers.get_mut(&id) {
            let mut scene = variant.get_scene().clone();
            probe::fit_color_range(&mut scene, self.displayed_range);
            worker.process.load_scene(&scene);
            worker.in_flight = Some(InFlight::Load(scene));
        }
    }

    pub fn draw_frame(&mut self, id: WorkerId, step: &DrawStep, request: &FrameRequest) -> Result<()> {
        let variant = &step.variant;
        let mut moment = Moment {
            size: if step.is_warm_up { WARM_UP_SIZE } else { request.moment.size },
            period: variant.get_scene().period,
            frame: step.frame,
            values: request.overrides.collect_control_values(&variant.sketch),
            numbers: request.overrides.collect_pass_numbers(variant),
            ..request.moment.clone()
        };
        request.overrides.override_timeline(&variant.sketch, &mut moment);
        let frame = self.acquire_frame(moment.size)?;
        let InspectionTarget { buffer, preserves_alpha, .. } = request.inspection.clone();
        let buffer =
            buffer.filter(|name| !step.is_warm_up && variant.iter_buffer_names().any(|known| known == name));
        if let Some(worker) = self.workers.get_mut(&id) {
            worker.moment = Some(moment.clone());
        }
        let draw = Draw {
            moment,
            restart: step.restart,
            again: step.is_redraw,
            buffer,
            alpha: preserves_alpha,
            feeds: request.feeds.clone(),
            into: frame.pixels.0.name().clone(),
        };
        let warms_probes = step.is_warm_up && variant.is_probed();
        let in_flight =
            if warms_probes { InFlight::ProbeWarmUp { _frame: frame } } else { InFlight::Frame(frame) };
        self.send_request(id, Request::Draw(Box::new(draw)), in_flight);
        Ok(())
    }

    /// Requests the values of `pixel` in the worker's latest frame, or the displayed variable's range if `pixel` is
    /// `None`.
    pub fn send_query(&mut self, id: WorkerId, variant: SketchVariant, pixel: Option<[usize; 2]>) {
        let Some(moment) = self.workers.get(&id).and_then(|worker| worker.moment.clone()) else { return };
        // The window may have been resized since that frame.
        let clamp_pixel = |[x, y]: [usize; 2]| [x.min(moment.size.width - 1), y.min(moment.size.height - 1)];
        let request = match pixel.map(clamp_pixel) {
            Some(pixel) => Request::Inspect(Box::new(Inspect { moment, pixel })),
            None => Request::MeasureRange(Box::new(moment)),
        };
        self.send_request(id, request, InFlight::Query { variant, pixel: pixel.unwrap_or_default() });
    }

    /// Runs the probes if worker `id` has just drawn a probe warm-up frame. Returns whether the probes were
    /// started.
    pub fn warm_up_probes(&mut self, id: WorkerId) -> bool {
        let Some(PooledWorker {
            process,
            in_flight: Some(InFlight::ProbeWarmUp { .. }),
            moment: Some(moment),
        }) = self.workers.get(&id)
        else {
            return false;
        };
        process.submit_request(Request::Inspect(Box::new(Inspect { moment: moment.clone(), pixel: [0; 2] })));
        true
    }

    pub fn save_buffers(
        &mut self,
        id: WorkerId,
        layout: SavedBuffers,
        rewound: bool,
        is_checkpoint: bool,
    ) -> Result<()> {
        let memory = Arc::new(SharedMemory::new(layout.count_bytes())?);
        let request = Request::SaveBuffers { saved: layout.clone(), rewound, into: memory.name().clone() };
        self.send_request(id, request, InFlight::Buffers { _memory: Arc::clone(&memory) });
        let slot = if is_checkpoint { &mut self.checkpoint } else { &mut self.latest_buffers };
        *slot = Some(BufferMemory { layout, memory });
        Ok(())
    }

    pub fn restore_buffers(&mut self, id: WorkerId, copy: BufferCopy) -> Result<()> {
        let buffers = match copy {
            BufferCopy::Checkpoint => self.checkpoint.clone(),
            BufferCopy::Latest | BufferCopy::Recovered => self.latest_buffers.take(),
        };
        let mut buffers =
            buffers.ok_or_else(|| Diagnostic::error("cannot restore buffers: no saved copy exists"))?;
        if copy == BufferCopy::Recovered
            && let Some(memory) = Arc::get_mut(&mut buffers.memory)
        {
            let checkpoint = self.checkpoint.take().filter(|checkpoint| checkpoint.layout == buffers.layout);
            replace_nans(memory.bytes_mut(), checkpoint.as_ref().map_or(&[], |saved| saved.memory.bytes()));
        }
        let request = Request::RestoreBuffers { saved: buffers.layout, from: buffers.memory.name().clone() };
        self.send_request(id, request, InFlight::Buffers { _memory: buffers.memory });
        Ok(())
    }

    fn send_request(&mut self, id: WorkerId, request: Request, in_flight: InFlight) {
        if let Some(worker) = self.workers.get_mut(&id) {
            worker.process.submit_request(request);
            worker.in_flight = Some(in_flight);
        }
    }

    /// Completes a worker's task, and returns its in-flight resources.
    pub fn finish_task(&mut self, id: WorkerId, has_succeeded: bool) -> Option<InFlight> {
        let worker = self.workers.get_mut(&id)?;
        if has_succeeded && let Some(InFlight::Load(scene)) = &worker.in_flight {
            worker.process.mark_loaded(scene);
        }
        worker.in_flight.take()
    }

    /// Returns a frame of `size` that is not in use, allocating one if necessary.
    fn acquire_frame(&mut self, size: Size) -> Result<Frame> {
        let byte_count = size.area() * 4;
        let is_free = |memory: &&Arc<SharedMemory>| {
            Arc::strong_count(memory) == 1 && memory.bytes().len() == byte_count
        };
        if let Some(memory) = self.frames.iter().find(is_free) {
            return Ok(Frame { size, pixels: Pixels(Arc::clone(memory)) });
        }
        let memory = Arc::new(SharedMemory::new(byte_count)?);
        self.frames.insert(0, Arc::clone(&memory));
        self.frames.truncate(MAX_POOLED_FRAMES);
        Ok(Frame { size, pixels: Pixels(memory) })
    }
}

/// Replaces each NaN in `floats` with the corresponding value in `earlier`, or zero if there is none.
fn replace_nans(floats: &mut [u8], earlier: &[u8]) {
    let (earlier, _) = earlier.as_chunks::<4>();
    for (index, float) in floats.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        if f32::from_ne_bytes(*float).is_nan() {
            *float = earlier.get(index).copied().unwrap_or_default();
        }
    }
}

#[test]
fn replace_nans_changes_only_nan_values() {
    let mut floats = [1.0, f32::NAN, f32::INFINITY, f32::NAN];
    replace_nans(bytemuck::cast_slice_mut(&mut floats), bytemuck::cast_slice(&[5.0f32, 6.0, 7.0]));
    assert_eq!(floats, [1.0, 6.0, f32::INFINITY, 0.0]);
}
