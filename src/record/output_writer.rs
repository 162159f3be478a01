//! Reads frames back from the GPU and passes them, with their sound, to the encoder of one output.

use std::collections::HashMap;

use super::soundtrack::Soundtrack;
use super::{
    Destination, Encoder, FramePlan, Observer, OutputFormat, apng, check_alpha, ffmpeg, gif, palette, pngs,
    y4m,
};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::gpu::{FrameLayout, Readback, RenderTarget, Renderer};

pub struct OutputWriter<'a> {
    pub plan: &'a FramePlan,
    /// The index of the frame that [`Self::write_frame`] takes next.
    pub next_index: usize,
    /// RGBA frames that were drawn ahead of the recording, by index.
    pub cached_frames: HashMap<usize, Vec<u8>>,
    soundtrack: Option<Soundtrack>,
    readback: Readback,
    sink: FrameSink<'a>,
}

struct FrameSink<'a> {
    encoder: Box<dyn Encoder + 'a>,
    /// Whether the output has an alpha channel and no frame so far has a transparent pixel.
    is_alpha_unused: bool,
    alpha_warning: Option<Diagnostic>,
}

impl FrameSink<'_> {
    fn write_frame(&mut self, frame: &[u8], observer: &mut dyn Observer) -> Result<()> {
        // The encoder may block on a disk or a pipe, which does not count against the frame timeout.
        observer.set_drawing(false);
        if self.is_alpha_unused {
            self.alpha_warning = check_alpha(frame);
            self.is_alpha_unused = self.alpha_warning.is_some();
        }
        self.encoder.write_frame(frame).inspect(|()| observer.set_drawing(true))
    }
}

impl<'a> OutputWriter<'a> {
    /// Starts the encoder. `destination` must have a format with frames.
    pub fn start_output(
        renderer: &mut Renderer,
        plan: &'a FramePlan,
        destination: &'a Destination,
        observer: &mut dyn Observer,
    ) -> Result<Self> {
        let gpu = renderer.gpu().clone();
        // A software driver converts colors far more slowly than the CPU implementation.
        let converts_on_gpu = destination.format.accepts_yuv_planes(plan.quality.alpha)
            && !gpu.driver().is_software()
            && FrameLayout::supports_planes(plan.size, &gpu);
        let layout = if converts_on_gpu { FrameLayout::Planes } else { FrameLayout::Rgba };
        let mut soundtrack = None;
        let mut cached_frames = HashMap::new();
        let encoder: Box<dyn Encoder> = match &destination.format {
            OutputFormat::Wav => unreachable!("a WAV file has no frames"),
            OutputFormat::Mp4 | OutputFormat::Mov | OutputFormat::Webm => {
                let started = destination.has_sound.then(|| Soundtrack::start_writer(plan, destination));
                let pipe;
                (soundtrack, pipe) = started.transpose()?.unzip();
                Box::new(ffmpeg::Ffmpeg::start_encoder(plan, destination, layout, pipe)?)
            }
            OutputFormat::Y4m => Box::new(y4m::Y4m::start_encoder(plan, destination, layout)?),
            OutputFormat::Apng => Box::new(apng::Apng::start_encoder(plan, destination)?),
            OutputFormat::Pngs(pattern) => Box::new(pngs::Pngs::new(plan, destination, pattern)),
            OutputFormat::Gif => {
                let palette = palette::Palette::from_recording(renderer, plan, observer, &mut cached_frames)?;
                observer.set_drawing(false);
                Box::new(gif::Gif::start_encoder(plan, destination, palette)?)
            }
        };
        Ok(Self {
            plan,
            next_index: plan.slice.start,
            cached_frames,
            soundtrack,
            readback: Readback::new(&gpu, plan.size, layout)?,
            sink: FrameSink { encoder, is_alpha_unused: plan.quality.alpha, alpha_warning: None },
        })
    }

    /// Returns the time in seconds from frame 0 to the next frame, or `None` after the last.
    pub fn get_next_time(&self) -> Option<f64> {
        self.plan.slice.contains(&self.next_index).then(|| self.plan.get_elapsed_time(self.next_index))
    }

    /// Sends the sound that the encoder needs before the next frame.
    pub fn write_sound(&mut self, renderer: &mut Renderer, observer: &mut dyn Observer) -> Result<()> {
        let Some(soundtrack) = &mut self.soundtrack else { return Ok(()) };
        soundtrack.write_samples_ahead(self.next_index, renderer, self.plan, observer)
    }

    pub fn write_frame(&mut self, frame: &RenderTarget, observer: &mut dyn Observer) -> Result<()> {
        self.next_index += 1;
        self.readback.push_frame(frame, |frame| self.sink.write_frame(frame, observer))
    }

    /// Completes the file. Returns a warning if its alpha channel is opaque throughout.
    pub fn finish_output(mut self, observer: &mut dyn Observer) -> Result<Option<Diagnostic>> {
        self.readback.drain_frames(|frame| self.sink.write_frame(frame, observer))?;
        observer.set_drawing(false);
        self.sink.encoder.finish_output()?;
        Ok(self.sink.alpha_warning)
    }
}
