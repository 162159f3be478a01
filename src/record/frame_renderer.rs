//! Draws a plan's frames, including the earlier frames that buffers need and any extra samples.

use super::{FramePlan, Observer, Progress, Quality};
use crate::base::diagnostic::Result;
use crate::gpu::{Accumulator, ImageOptions, PlaybackState, RenderTarget, Renderer};
use crate::sketch::moment::Moment;
use crate::sketch::scene::Scene;

pub struct FrameRenderer<'a> {
    pub renderer: &'a mut Renderer,
    plan: &'a FramePlan,
    target: RenderTarget,
    accumulator: Option<Accumulator>,
    /// The next tick to run, or `None` if the scene has no buffers.
    next_tick: Option<usize>,
    /// The `next_tick` of the continuation: the frames after the end, which a crossfade blends into the start.
    /// `continuation_state` has its buffers and videos.
    continuation_tick: Option<usize>,
    continuation_state: PlaybackState,
}

impl<'a> FrameRenderer<'a> {
    pub fn new(renderer: &'a mut Renderer, plan: &'a FramePlan) -> Result<Self> {
        renderer.restart();
        let target = RenderTarget::new_rgba8(renderer.gpu(), plan.size)?;
        let has_samples = plan.quality.supersample * plan.quality.motion_blur > 1 || plan.crossfade > 0.0;
        let accumulator = has_samples.then(|| Accumulator::new(renderer.gpu(), plan.size)).transpose()?;
        let next_tick = renderer.get_scene().is_some_and(Scene::has_buffers).then_some(0);
        Ok(Self {
            renderer,
            plan,
            target,
            accumulator,
            next_tick,
            continuation_tick: next_tick,
            continuation_state: PlaybackState::default(),
        })
    }

    /// Changes the plan of the following frames. The scene must have no buffers, unless the frame times are equal.
    pub fn set_plan(&mut self, plan: &'a FramePlan) {
        self.plan = plan;
    }

    /// Returns a target that holds `pixels`, a frame that was drawn earlier.
    pub fn restore_frame(&mut self, pixels: &[u8]) -> &RenderTarget {
        self.target.write_pixels(pixels);
        &self.target
    }

    /// Draws frame `index`, which must be later than the previously drawn frame.
    pub fn draw_frame(&mut self, index: usize, observer: &mut dyn Observer) -> Result<&RenderTarget> {
        self.draw_adjusted_frame(index, observer, |moment| moment)
    }

    /// Runs the buffers up to frame `index` and returns its moment, modified by `adjust`.
    pub fn advance_to_frame(
        &mut self,
        index: usize,
        observer: &mut dyn Observer,
        adjust: impl Fn(Moment) -> Moment + Copy,
    ) -> Result<Moment> {
        let plan = self.plan;
        let tick = plan.count_lead_frames().saturating_add(index);
        let first_tick = if self.next_tick.is_some() {
            0
        } else {
            plan.count_lead_frames().saturating_add(plan.slice.start)
        };
        let total = plan.count_lead_frames().saturating_add(plan.slice.end) - first_tick;
        let mut start = |tick: usize| {
            observer.report_progress(Progress { done: tick.saturating_sub(first_tick), total });
            observer.set_drawing(true);
        };
        for earlier in self.next_tick.unwrap_or(tick)..tick {
            start(earlier);
            self.renderer.advance_frame(&plan.make_moment(earlier))?;
            // Without this wait, queued frames would all count against the last frame's timeout.
            self.renderer.gpu().wait_until_idle();
        }
        self.next_tick = self.next_tick.map(|_| tick + 1);

        start(tick);
        let moment = adjust(plan.make_moment(tick));
        self.renderer.advance_frame(&moment)?;
        Ok(moment)
    }

    /// Like [`Self::draw_frame`], with the frame's moment modified by `adjust`.
    pub fn draw_adjusted_frame(
        &mut self,
        index: usize,
        observer: &mut dyn Observer,
        adjust: impl Fn(Moment) -> Moment + Copy,
    ) -> Result<&RenderTarget> {
        let plan = self.plan;
        let continuation_weight = plan.get_continuation_weight(plan.get_elapsed_time(index));
        if continuation_weight > 0.0 {
            self.swap_continuation();
            let observer = &mut NoProgress(observer);
            let moment = self.advance_to_frame(plan.frames + index, observer, adjust)?;
            self.accumulate_samples(moment, continuation_weight, observer)?;
            self.swap_continuation();
        }
        let moment = self.advance_to_frame(index, observer, adjust)?;
        if continuation_weight == 0.0 && plan.quality.supersample * plan.quality.motion_blur == 1 {
            let options = ImageOptions { offset: None, alpha: plan.quality.alpha };
            self.renderer.draw_image(&moment, options, &self.target)?;
            return Ok(&self.target);
        }
        self.accumulate_samples(moment, 1.0 - continuation_weight, observer)?;
        self.accumulator.as_mut().expect("the plan has samples").resolve_average(&self.target);
        Ok(&self.target)
    }

    fn swap_continuation(&mut self) {
        std::mem::swap(&mut self.next_tick, &mut self.continuation_tick);
        self.renderer.swap_playback_state(&mut self.continuation_state);
    }

    /// Adds each sample of the frame at `moment` to the accumulator, with `weight`.
    fn accumulate_samples(
        &mut self,
        mut moment: Moment,
        weight: f64,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let plan = self.plan;
        let Quality { supersample: side, motion_blur, alpha } = plan.quality;
        let accumulator = self.accumulator.as_mut().expect("the plan has samples");
        let centered = |count: usize| (0..count).map(move |index| (index as f64 + 0.5) / count as f64 - 0.5);
        let middle = moment.time;
        for lag in centered(motion_blur) {
            // Only a looping sketch is sampled before time 0.
            let earliest = if plan.period.is_some() { f64::NEG_INFINITY } else { middle.min(0.0) };
            moment.time = (middle + lag * plan.get_frame_duration()).max(earliest);
            for offset in centered(side).flat_map(|y| centered(side).map(move |x| [x, y])) {
                observer.set_drawing(true);
                let offset = (side * motion_blur > 1).then_some(offset);
                self.renderer.draw_image(&moment, ImageOptions { offset, alpha }, &self.target)?;
                accumulator.add_sample(&self.target, weight);
            }
            self.renderer.gpu().wait_until_idle();
        }
        Ok(())
    }
}

/// Forwards all events except progress, for draws that are not part of the recording.
pub struct NoProgress<'a>(pub &'a mut dyn Observer);

impl Observer for NoProgress<'_> {
    fn set_drawing(&mut self, is_drawing: bool) {
        self.0.set_drawing(is_drawing);
    }

    fn report_progress(&mut self, _: Progress) {}

    fn report_warning(&mut self, warning: crate::base::diagnostic::Diagnostic) {
        self.0.report_warning(warning);
    }
}
