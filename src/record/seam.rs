//! Checks that a `@loop` is continuous across its period boundary.

use super::frame_renderer::{FrameRenderer, NoProgress};
use super::{FramePlan, Observer, Quality};
use crate::analysis::OPEN_SEAM_MESSAGE;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::gpu::Renderer;
use crate::sketch::moment::Moment;
use crate::sketch::scene::Scene;

/// Maximum side of the compared images, in pixels.
const MAX_COMPARED_SIDE: f64 = 192.0;
/// A seam is reported if its difference exceeds this multiple of the difference between adjacent frames.
const JUMP_FACTOR: f64 = 3.0;
/// Tolerance for the mean difference, in 8-bit levels.
const TOLERANCE: f64 = 0.1;

/// Warns if the recording is longer than the `@loop` period and ends part way through a repetition.
pub fn check_duration(plan: &FramePlan) -> Option<Diagnostic> {
    let FramePlan { duration, .. } = *plan;
    let period =
        plan.period.filter(|&period| duration > period && plan.slice.start == 0 && plan.crossfade == 0.0)?;
    let period_count = duration / period;
    if (period_count - period_count.round()).abs() * period <= plan.get_frame_duration() / 2.0 {
        return None;
    }
    let message =
        format!("the loop does not close: --duration {duration} is not a multiple of the {period} s period");
    let [shorter, longer] = [period_count.floor(), period_count.ceil()].map(|count| (count * period) as f32);
    let help = format!("for a seamless loop, pass --duration {shorter} or {longer}");
    Some(Diagnostic::warning(message).help(help))
}

/// Compares the unwrapped frame at the period with frame 0, and both with their neighbors.
pub fn check_seam(
    renderer: &mut Renderer,
    plan: &FramePlan,
    observer: &mut dyn Observer,
) -> Result<Option<Diagnostic>> {
    // A crossfade removes a seam at the end of the recording, but not a seam inside the recording.
    let margin =
        if plan.crossfade > 0.0 { plan.get_frame_duration() / 2.0 } else { -plan.get_frame_duration() / 2.0 };
    let crosses_seam = |period: &f64| plan.start.rem_euclid(*period) + plan.duration >= period + margin;
    // Only the first slice of a recording reports the seam.
    let Some(period) = plan.period.filter(|period| plan.slice.start == 0 && crosses_seam(period)) else {
        return Ok(None);
    };
    let frames = (period / plan.get_frame_duration()).round() as usize;
    if frames < 4 {
        return Ok(None);
    }
    let size =
        plan.size.scale_by((MAX_COMPARED_SIDE / plan.size.width.max(plan.size.height) as f64).min(1.0));
    let quality = Quality { alpha: plan.quality.alpha, ..Quality::default() };
    // With buffers, each repetition differs, so the check must start at the recording's start time.
    let has_buffers = renderer.get_scene().is_some_and(Scene::has_buffers);
    let start = if has_buffers { plan.start } else { 0.0 };
    let probe = FramePlan {
        size,
        quality,
        start,
        duration: period,
        frames,
        slice: 0..frames,
        crossfade: 0.0,
        ..plan.clone()
    };
    let mut frame_renderer = FrameRenderer::new(renderer, &probe)?;
    // Whole periods before `start` are subtracted, so that the first frame has the `iTime` that it is recorded with.
    let skipped_time = start - start.rem_euclid(period);
    let unwrap_time = |moment: Moment| Moment { time: moment.time - skipped_time, period: None, ..moment };
    let mut render_frame = |index| {
        let mut pixels = vec![0; size.area() * 4];
        frame_renderer
            .draw_adjusted_frame(index, &mut NoProgress(observer), unwrap_time)?
            .read_pixels(&mut pixels)?;
        Ok::<_, Diagnostic>(pixels)
    };
    let [first, second, last, after] =
        [render_frame(0)?, render_frame(1)?, render_frame(frames - 1)?, render_frame(frames)?];
    let difference = |a: &[u8], b: &[u8]| {
        a.iter().zip(b).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / (size.area() * 3) as f64
    };
    let (jump, baseline) =
        (difference(&first, &after), difference(&first, &second).max(difference(&last, &after)));
    if jump <= JUMP_FACTOR * baseline + TOLERANCE {
        return Ok(None);
    }
    let message = format!(
        "{OPEN_SEAM_MESSAGE} after {period} s differs from the first by {jump:.1} of 255, \
         and neighboring frames by {baseline:.1}"
    );
    let mut help = String::from("make each motion repeat a whole number of times in the `@loop` period");
    if has_buffers {
        help += &format!(", and let the buffers converge first with `--start {}`", start + period);
    }
    Ok(Some(Diagnostic::warning(message).help(help)))
}
