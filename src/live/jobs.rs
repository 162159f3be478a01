//! Background jobs that write recordings and screenshots.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::background::catch_panic;
use super::loaded::LoadedSketch;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::gpu::FeedNames;
use crate::record::{self, Progress, Recording};
use crate::system::output;
use crate::worker::{Client, Frame};

/// A recording in progress.
pub struct RecordingJob {
    pub output: PathBuf,
    pub progress: Progress,
    is_cancelled: Arc<AtomicBool>,
}

pub enum JobReport {
    Recording(record::RecordingEvent),
    Recorded(Result<PathBuf, Failure>),
    Saved(Result<PathBuf>),
}

impl RecordingJob {
    pub fn start_job(
        sketch: Arc<LoadedSketch>,
        recording: Recording,
        output: PathBuf,
        feeds: FeedNames,
        timeout: Duration,
        report: impl Fn(JobReport) + Send + 'static,
    ) -> Self {
        let job =
            Self { output: output.clone(), progress: Progress::default(), is_cancelled: Arc::default() };
        let is_cancelled = Arc::clone(&job.is_cancelled);
        std::thread::spawn(move || {
            let record = || {
                let mut client = Client::start_client(timeout)?;
                client.load_scene(&sketch.prepared.scene)?;
                client.connect_devices(feeds)?;
                client.record_scene(recording, &sketch.prepared.sketch, |event| {
                    report(JobReport::Recording(event));
                    if is_cancelled.load(Ordering::Relaxed) {
                        Err(Diagnostic::error("the recording was cancelled"))
                    } else {
                        Ok(())
                    }
                })
            };
            report(JobReport::Recorded(catch_panic("recording", record).map(|()| output)));
        });
        job
    }

    pub fn cancel_recording(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

pub fn spawn_screenshot_job(
    frame: Frame,
    alpha: bool,
    output: PathBuf,
    report: impl FnOnce(JobReport) + Send + 'static,
) {
    std::thread::spawn(move || {
        let saved = catch_panic("saving a screenshot", || output::write(&output, &frame.to_png(alpha)));
        report(JobReport::Saved(saved.map(|()| output)))
    });
}
