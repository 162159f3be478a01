//! Deterministic recording: frame selection (`frame_plan`), rendering (`frame_renderer`) and the encoders.

mod apng;
mod ffmpeg;
mod format;
mod frame_plan;
mod frame_renderer;
mod gif;
mod ordered;
mod output_set;
mod output_writer;
mod palette;
mod pngs;
mod scheduler;
mod seam;
mod soundtrack;
pub(crate) mod y4m;

use std::fs::File;

use serde::{Deserialize, Serialize};

pub use ffmpeg::{query_encoders, query_version as ffmpeg_version};
pub use format::{Destination, OutputFormat, Recording, RecordingOptions};
pub use frame_plan::{FramePlan, MAX_RATE_DENOMINATOR, Quality};
pub use output_set::plan_outputs;
pub use scheduler::record_frames;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::gpu::Renderer;
use frame_renderer::FrameRenderer;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

/// An event that the caller receives while a recording runs.
pub enum RecordingEvent {
    Progress(Progress),
    Warning(Diagnostic),
}

/// Receives callbacks from a running recording.
pub trait Observer {
    /// Called with `true` as each draw starts, and with `false` before waiting for anything other than the GPU.
    fn set_drawing(&mut self, is_drawing: bool);
    fn report_progress(&mut self, progress: Progress);
    fn report_warning(&mut self, warning: Diagnostic);
}

/// Encodes frames in presentation order.
trait Encoder {
    fn write_frame(&mut self, frame: &[u8]) -> Result<()>;
    fn finish_output(self: Box<Self>) -> Result<()>;
}

/// Draws the plan's first frame into `pixels`.
pub fn capture_frame(
    renderer: &mut Renderer,
    plan: &FramePlan,
    observer: &mut dyn Observer,
    pixels: &mut [u8],
) -> Result<()> {
    FrameRenderer::new(renderer, plan)?.draw_frame(plan.slice.start, observer)?.read_pixels(pixels)
}

/// Runs the buffers up to the plan's first frame without drawing the image pass.
pub fn seek_to_first_frame(
    renderer: &mut Renderer,
    plan: &FramePlan,
    observer: &mut dyn Observer,
) -> Result<()> {
    FrameRenderer::new(renderer, plan)?
        .advance_to_frame(plan.slice.start, observer, |moment| moment)
        .map(drop)
}

/// Returns a warning if every pixel of the RGBA `pixels` is opaque, for an image that was requested with alpha.
pub fn check_alpha(pixels: &[u8]) -> Option<Diagnostic> {
    pixels.as_chunks::<4>().0.iter().all(|pixel| pixel[3] == u8::MAX).then(|| {
        Diagnostic::warning("`--alpha` has no effect: every pixel is opaque")
            .help("output an alpha below 1 for transparent pixels, as in `vec4(color, coverage)`")
    })
}

impl Destination {
    fn make_write_error(&self, cause: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::io("write", &self.display_path, cause)
    }

    /// Opens the output file or stdout, unbuffered.
    fn open_file(&self) -> Result<File> {
        #[cfg(unix)]
        let standard_output = || std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned();
        #[cfg(windows)]
        let standard_output =
            || std::os::windows::io::AsHandle::as_handle(&std::io::stdout()).try_clone_to_owned();
        self.path
            .as_ref()
            .map_or_else(|| standard_output().map(File::from), File::create)
            .map_err(|error| self.make_write_error(error))
    }
}
