//! Fits a displayed variable's color range to sampled frames, through a blocking client.

use super::Client;
use crate::base::diagnostic::Failure;
use crate::base::limits;
use crate::base::picture::Size;
use crate::lesson::prepared::Prepared;
use crate::probe::{self, ValueRange};
use crate::record::FramePlan;
use crate::sketch::scene::Scene;

/// Number of frames that are sampled to fit the range.
const SAMPLED_FRAMES: usize = 8;
/// The last frame that is sampled in a scene with buffers, since all earlier frames must be run too.
const LAST_FRAME_WITH_BUFFERS: usize = 60;

/// The duration that is sampled for a page if the sketch has no `@loop`.
const SAMPLED_SECONDS: f64 = 8.0;

impl Client {
    /// Measures the range of the variable that `prepared` displays, for use in a page.
    pub fn measure_page_range(
        &mut self,
        prepared: &Prepared,
        size: Size,
    ) -> Result<Option<ValueRange>, Failure> {
        self.load_prepared(prepared)?;
        let period = prepared.sketch.period;
        let still = FramePlan::from_time(size, prepared.collect_values(), period, 0.0);
        let duration = period.unwrap_or(SAMPLED_SECONDS);
        let frames = (duration * still.fps).clamp(1.0, limits::FRAMES.max as f64) as usize;
        self.measure_frames(&prepared.scene, &FramePlan { duration, frames, ..still })
    }

    /// Fits the color range of `scene` to all of `plan`, reloads it and returns the measured range. `scene` must be
    /// loaded and come from [`probe::visualize_variable`].
    pub fn fit_displayed_range(
        &mut self,
        scene: &mut Scene,
        plan: &FramePlan,
    ) -> Result<Option<ValueRange>, Failure> {
        let measured = self.measure_frames(scene, plan)?;
        probe::fit_color_range(scene, measured);
        self.load_scene(scene)?;
        Ok(measured)
    }

    /// Measures one range for all frames and slices, so that the colors do not flicker.
    fn measure_frames(&mut self, scene: &Scene, plan: &FramePlan) -> Result<Option<ValueRange>, Failure> {
        let mut frames: Vec<usize> =
            (0..SAMPLED_FRAMES).map(|part| plan.frames * part / SAMPLED_FRAMES).collect();
        frames.dedup();
        if scene.has_buffers() {
            frames = vec![LAST_FRAME_WITH_BUFFERS.min(plan.frames - 1)];
        }
        let mut measured: Option<ValueRange> = None;
        for frame in frames {
            let moment =
                self.seek_to_first_frame(FramePlan { slice: frame..frame + 1, ..plan.clone() }, |_| Ok(()))?;
            measured = measured.into_iter().chain(self.measure_range(moment)?).reduce(ValueRange::union);
        }
        Ok(measured)
    }
}
