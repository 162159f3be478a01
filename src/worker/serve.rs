//! The worker's main loop, which handles one request at a time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::protocol::{Activity, Draw, Drawn, Reply, Request};
use super::watchdog::{self, Watchdog, send_reply};
use crate::base::diagnostic::{Failure, Place, Result};
use crate::glsl::log;
use crate::gpu::{Gpu, ImageOptions, Program, RenderTarget, Renderer, SharedMemory, SharedName};
use crate::record::{self, Observer, Progress};
use crate::sketch::scene::Scene;

/// Number of cached mappings. It exceeds a window's frames in flight, so that each is mapped once.
const MAX_CACHED_MAPPINGS: usize = 6;

/// Handles requests until the parent exits.
pub fn serve_requests(timeout: Duration) -> ! {
    let requests = watchdog::spawn_request_reader();
    match Gpu::headless() {
        Ok(gpu) => {
            let mut server = Server {
                renderer: Renderer::new(&gpu),
                monitor: Monitor {
                    watchdog: Watchdog::start_thread(timeout),
                    entry_point: None,
                    last_report: Instant::now(),
                },
                target: None,
                mappings: VecDeque::new(),
            };
            for request in requests {
                let response = server.handle_request(request).unwrap_or_else(Reply::Failed);
                server.monitor.watchdog.set_activity(None);
                send_reply(&response);
            }
        }
        Err(error) => send_reply(&Reply::Terminated(error)),
    }
    watchdog::terminate_process()
}

struct Server {
    renderer: Renderer,
    monitor: Monitor,
    target: Option<RenderTarget>,
    mappings: VecDeque<SharedMemory>,
}

struct Monitor {
    watchdog: Watchdog,
    /// The location of the entry point of the loaded scene's image pass.
    entry_point: Option<Place>,
    last_report: Instant,
}

impl Observer for Monitor {
    fn set_drawing(&mut self, is_drawing: bool) {
        self.watchdog.set_activity(self.entry_point.clone().filter(|_| is_drawing).map(Activity::Drawing));
    }

    fn report_progress(&mut self, progress: Progress) {
        if self.last_report.elapsed() > Duration::from_millis(50) {
            self.last_report = Instant::now();
            send_reply(&Reply::Progress(progress));
        }
    }

    fn report_warning(&mut self, warning: crate::base::diagnostic::Diagnostic) {
        send_reply(&Reply::Warning(warning));
    }
}

impl Server {
    fn handle_request(&mut self, request: Request) -> Result<Reply, Failure> {
        match request {
            Request::Describe => return Ok(Reply::Described(self.renderer.gpu().driver().clone())),
            Request::Load(scene) => return self.load_scene(&scene),
            Request::Compile { shader, sources } => {
                self.monitor.watchdog.set_activity(Some(Activity::from_shader(&shader, &sources)));
                let compiled = Program::new(self.renderer.gpu(), &shader.code);
                compiled.map_err(|driver_log| log::parse_log(&driver_log, &shader, &sources))?;
            }
            Request::Connect(feeds) => self.renderer.connect_devices(&feeds)?,
            Request::Draw(draw) => return Ok(Reply::Drawn(self.draw_frame(&draw)?)),
            Request::Inspect(inspect) => {
                self.monitor.watchdog.set_activity(self.monitor.entry_point.clone().map(Activity::Probing));
                return Ok(Reply::Inspected(self.renderer.inspect_pixel(&inspect.moment, inspect.pixel)?));
            }
            Request::MeasureRange(moment) => {
                self.monitor.set_drawing(true);
                return Ok(Reply::RangeMeasured(self.renderer.measure_range(&moment)?));
            }
            Request::Mix(mix) => {
                self.monitor.set_drawing(true);
                let samples =
                    bytemuck::cast_slice_mut(get_or_map_memory(&mut self.mappings, &mix.into)?.bytes_mut());
                self.renderer.mix_tracks(&mix.values, mix.position, &mut samples[..mix.count])?;
            }
            Request::Seek(plan) => record::seek_to_first_frame(&mut self.renderer, &plan, &mut self.monitor)?,
            Request::SaveBuffers { saved, rewound, into } => {
                self.renderer.save_buffers(&saved, rewound, SharedMemory::open(&into)?.bytes_mut())?;
            }
            Request::RestoreBuffers { saved, from } => {
                self.renderer.restore_buffers(&saved, SharedMemory::open(&from)?.bytes())?
            }
            Request::Capture { plan, into } => {
                record::capture_frame(
                    &mut self.renderer,
                    &plan,
                    &mut self.monitor,
                    SharedMemory::open(&into)?.bytes_mut(),
                )?;
            }
            Request::Record(outputs) => {
                record::record_frames(&mut self.renderer, &outputs, &mut self.monitor)?
            }
        }
        Ok(Reply::Done)
    }

    fn load_scene(&mut self, scene: &Scene) -> Result<Reply, Failure> {
        let started = Instant::now();
        let watchdog = &mut self.monitor.watchdog;
        self.renderer.load_with_callback(scene, |shader| {
            watchdog.set_activity(Some(Activity::from_shader(shader, &scene.sources)))
        })?;
        self.monitor.entry_point = scene.passes.last().map(|pass| pass.shader.locate_entry(&scene.sources));
        let (programs, is_animated) = (self.renderer.list_program_keys(), self.renderer.is_animated());
        Ok(Reply::Loaded { programs, is_animated, seconds: started.elapsed().as_secs_f64() })
    }

    fn draw_frame(&mut self, draw: &Draw) -> Result<Drawn> {
        let started = Instant::now();
        self.monitor.set_drawing(true);
        self.renderer.connect_devices(&draw.feeds)?;
        if draw.restart {
            self.renderer.restart();
        } else if draw.again {
            self.renderer.rewind_frame();
        }
        let gpu = self.renderer.gpu();
        let target = RenderTarget::reuse_or_create_target(
            &mut self.target,
            gpu,
            draw.moment.size,
            RenderTarget::new_rgba8,
        )?;
        self.renderer.advance_frame(&draw.moment)?;
        match &draw.buffer {
            Some(name) => self.renderer.draw_buffer(name, false, target)?,
            None => {
                let options = ImageOptions { alpha: draw.alpha, ..ImageOptions::default() };
                self.renderer.draw_image(&draw.moment, options, target)?;
            }
        }
        target.read_pixels(get_or_map_memory(&mut self.mappings, &draw.into)?.bytes_mut())?;
        Ok(Drawn { seconds: started.elapsed().as_secs_f64() })
    }
}

fn get_or_map_memory<'a>(
    mappings: &'a mut VecDeque<SharedMemory>,
    name: &SharedName,
) -> Result<&'a mut SharedMemory> {
    let cached =
        mappings.iter().position(|memory| memory.name() == name).and_then(|index| mappings.remove(index));
    mappings.push_front(cached.map_or_else(|| SharedMemory::open(name), Ok)?);
    mappings.truncate(MAX_CACHED_MAPPINGS);
    Ok(&mut mappings[0])
}
