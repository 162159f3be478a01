//! Draws the frames of several outputs in time order. A frame that outputs share is drawn once.

use std::time::{Duration, Instant};

use super::frame_renderer::FrameRenderer;
use super::output_writer::OutputWriter;
use super::{Destination, FramePlan, Observer, OutputFormat, Progress, seam, soundtrack};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::gpu::Renderer;
use crate::sketch::scene::Scene;

/// Frame times closer than this many seconds differ only by rounding.
const TIME_TOLERANCE: f64 = 1e-9;

/// Records the renderer's scene to each of `outputs`. Their plans may differ only in their frame times.
pub fn record_frames(
    renderer: &mut Renderer,
    outputs: &[(FramePlan, Destination)],
    observer: &mut dyn Observer,
) -> Result<()> {
    let (sound_outputs, picture_outputs): (Vec<_>, Vec<_>) =
        outputs.iter().partition(|(_, destination)| destination.format == OutputFormat::Wav);
    let mut writers = Vec::new();
    for (plan, destination) in picture_outputs {
        writers.push(OutputWriter::start_output(renderer, plan, destination, observer)?);
    }
    if let Some(&OutputWriter { plan, .. }) = writers.first() {
        for warning in
            seam::check_seam(renderer, plan, observer)?.into_iter().chain(seam::check_duration(plan))
        {
            observer.report_warning(warning);
        }
    }
    // Buffers advance once per frame, so each frame rate needs a separate run of the buffer passes.
    let has_buffers = renderer.get_scene().is_some_and(Scene::has_buffers);
    writers.sort_by(|a, b| a.plan.get_frame_duration().total_cmp(&b.plan.get_frame_duration()));
    let mut progress = Progress { done: 0, total: count_frames(&writers, has_buffers) };
    for group in writers.chunk_by_mut(|a, b| !has_buffers || has_same_times(a.plan, b.plan)) {
        draw_frames(renderer, group, &mut progress, observer)?;
    }
    let mut alpha_warnings = Vec::new();
    for writer in writers {
        alpha_warnings.push(writer.finish_output(observer)?);
    }
    if let Some(Some(warning)) = alpha_warnings.into_iter().reduce(Option::and) {
        observer.report_warning(warning);
    }
    sound_outputs
        .into_iter()
        .try_for_each(|(plan, destination)| soundtrack::write_wav(renderer, plan, destination, observer))
}

fn has_same_times(a: &FramePlan, b: &FramePlan) -> bool {
    a.frames == b.frames && a.duration == b.duration
}

/// Returns the number of frames to run. Equal plans count once, and with `has_buffers` the frames before each slice
/// are included.
fn count_frames(writers: &[OutputWriter], has_buffers: bool) -> usize {
    let plans = writers.chunk_by(|a, b| has_same_times(a.plan, b.plan)).map(|group| group[0].plan);
    let counts = plans.map(|plan| {
        if has_buffers { plan.count_lead_frames().saturating_add(plan.slice.end) } else { plan.slice.len() }
    });
    counts.fold(0, usize::saturating_add)
}

/// Writes every frame of `writers`, which must not be empty.
fn draw_frames(
    renderer: &mut Renderer,
    writers: &mut [OutputWriter],
    progress: &mut Progress,
    observer: &mut dyn Observer,
) -> Result<()> {
    let is_rate_independent = !renderer.depends_on_frame_rate() && writers[0].plan.quality.motion_blur == 1;
    let can_share = |a: &FramePlan, b: &FramePlan| {
        has_same_times(a, b) || is_rate_independent && (a.crossfade == 0.0 || a.duration == b.duration)
    };
    let mut frame_renderer = FrameRenderer::new(renderer, writers[0].plan)?;
    let mut observer = CombinedProgress { observer, progress, plans: Vec::new(), current_index: 0 };
    let mut real_time_origin = None;
    while let Some((time, plan, index)) = (writers.iter())
        .filter_map(|writer| Some((writer.get_next_time()?, writer.plan, writer.next_index)))
        .min_by(|a, b| a.0.total_cmp(&b.0))
    {
        // A device supplies live input, so its frames cannot be drawn ahead of their time.
        if let Some((started, first_time)) = real_time_origin {
            observer.set_drawing(false);
            let due = Duration::try_from_secs_f64(time - first_time).unwrap_or_default();
            std::thread::sleep(due.saturating_sub(Instant::elapsed(&started)));
        }
        let is_due = |writer: &&mut OutputWriter| {
            writer.get_next_time().is_some_and(|next| next - time < TIME_TOLERANCE)
                && can_share(plan, writer.plan)
        };
        let mut due_writers: Vec<_> = writers.iter_mut().filter(is_due).collect();
        let mut cached_frame = None;
        for writer in &mut due_writers {
            writer.write_sound(frame_renderer.renderer, &mut observer)?;
            cached_frame = writer.cached_frames.remove(&writer.next_index).or(cached_frame);
        }
        observer.select_plan(plan);
        frame_renderer.set_plan(plan);
        let frame = match cached_frame {
            Some(pixels) => frame_renderer.restore_frame(&pixels),
            None => frame_renderer.draw_frame(index, &mut observer)?,
        };
        for writer in due_writers {
            writer.write_frame(frame, &mut observer)?;
        }
        if frame_renderer.renderer.has_open_device() {
            real_time_origin.get_or_insert_with(|| (Instant::now(), time));
        }
    }
    Ok(())
}

/// Sums the progress of the plans that are drawn alternately.
struct CombinedProgress<'a> {
    observer: &'a mut dyn Observer,
    progress: &'a mut Progress,
    /// Each distinct plan with its latest count of finished frames.
    plans: Vec<(&'a FramePlan, usize)>,
    current_index: usize,
}

impl<'a> CombinedProgress<'a> {
    /// Attributes the following progress reports to `plan`.
    fn select_plan(&mut self, plan: &'a FramePlan) {
        let index = self.plans.iter().position(|(known, _)| has_same_times(known, plan));
        self.current_index = index.unwrap_or_else(|| {
            self.plans.push((plan, 0));
            self.plans.len() - 1
        });
    }
}

impl Observer for CombinedProgress<'_> {
    fn set_drawing(&mut self, is_drawing: bool) {
        self.observer.set_drawing(is_drawing);
    }

    fn report_progress(&mut self, Progress { done, .. }: Progress) {
        self.progress.done +=
            done.saturating_sub(std::mem::replace(&mut self.plans[self.current_index].1, done));
        self.observer.report_progress(*self.progress);
    }

    fn report_warning(&mut self, warning: Diagnostic) {
        self.observer.report_warning(warning);
    }
}
