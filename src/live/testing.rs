//! Session settings for tests. Workers are threads that render but do not transfer buffers.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use super::data_directory::DataDirectory;
use super::pool::{ReplyHandler, WorkerHandle, WorkerSettings};
use super::session::SessionSettings;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::gpu::{Gpu, Renderer, SharedMemory};
use crate::sketch::scene::Scene;
use crate::worker::{Drawn, Reply, Request};

pub fn create_settings(data_directory: &Path) -> SessionSettings {
    SessionSettings {
        size: Default::default(),
        overrides: Default::default(),
        step: None,
        data_directory: Ok(DataDirectory(data_directory.into())),
        workers: WorkerSettings { start_worker, timeout: Duration::from_secs(60) },
        open_speakers: |_| Err(Diagnostic::error("audio output is disabled in tests")),
        is_muted: false,
        allows_devices: false,
        on_load: Arc::new(|_, _| {}),
    }
}

struct ThreadWorker {
    requests: Sender<Request>,
    thread: Option<JoinHandle<()>>,
}

/// Joins the thread, so that it stops drawing when dropped, like a killed process.
impl Drop for ThreadWorker {
    fn drop(&mut self) {
        self.requests = channel().0;
        self.thread.take().unwrap().join().unwrap();
    }
}

impl WorkerHandle for ThreadWorker {
    fn submit_request(&self, request: Request) {
        self.requests.send(request).unwrap();
    }

    fn load_scene(&self, scene: &Scene) {
        self.submit_request(Request::Load(scene.clone()));
    }

    fn mark_loaded(&mut self, _: &Scene) {}
}

fn start_worker(_: Duration, mut on_reply: ReplyHandler) -> Result<Box<dyn WorkerHandle>> {
    let (sender, requests) = channel();
    let thread = std::thread::spawn(move || {
        let mut renderer = Renderer::new(&Gpu::headless().unwrap());
        for request in requests {
            on_reply(handle_request(&mut renderer, request).unwrap_or_else(Reply::Failed));
        }
    });
    Ok(Box::new(ThreadWorker { requests: sender, thread: Some(thread) }))
}

fn handle_request(renderer: &mut Renderer, request: Request) -> Result<Reply, Failure> {
    Ok(match request {
        Request::Describe => Reply::Described(renderer.gpu().driver().clone()),
        Request::Load(scene) => {
            renderer.load(&scene)?;
            Reply::Loaded {
                programs: renderer.list_program_keys(),
                is_animated: renderer.is_animated(),
                seconds: 0.0,
            }
        }
        Request::Draw(draw) => {
            let image = renderer.draw(&draw.moment)?;
            SharedMemory::open(&draw.into)?.bytes_mut().copy_from_slice(&image.pixels);
            Reply::Drawn(Drawn { seconds: 0.0 })
        }
        Request::Inspect(inspect) => {
            Reply::Inspected(renderer.inspect_pixel(&inspect.moment, inspect.pixel)?)
        }
        Request::Mix(mix) => {
            let mut memory = SharedMemory::open(&mix.into)?;
            renderer.mix_tracks(
                &mix.values,
                mix.position,
                &mut bytemuck::cast_slice_mut(memory.bytes_mut())[..mix.count],
            )?;
            Reply::Done
        }
        Request::MeasureRange(moment) => Reply::RangeMeasured(renderer.measure_range(&moment)?),
        _ => Reply::Done,
    })
}
