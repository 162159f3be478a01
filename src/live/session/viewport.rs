//! A session's renderers, their input state, and the transfer of their frames to the window.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::events::{RendererRole, SessionEvent, forward_replies};
use super::pacing::Pacing;
use super::probing::Probing;
use crate::base::picture::Size;
use crate::gpu::FeedNames;
use crate::inputs::device::Device;
use crate::live::clock::{self, Clock};
use crate::live::input::InputState;
use crate::live::loaded::LoadedSketch;
use crate::live::overrides::ValueOverrides;
use crate::live::pool::{FrameRequest, InspectionTarget, WorkerSettings};
use crate::live::renderer::LiveRenderer;
use crate::sketch::moment::{Moment, Values};
use crate::worker::Frame;

/// The frames that the window has not displayed yet.
pub struct PendingFrames {
    pub main: Option<Frame>,
    pub compared: Option<Frame>,
    /// Whether drawing is suspended until [`Viewport::release_frame`], so that it does not delay a new version's
    /// display.
    pub is_held: bool,
}

pub struct Viewport {
    pub size: Size,
    pub pacing: Pacing,
    pub probing: Probing,
    pub(super) input: InputState,
    pub(super) renderer: LiveRenderer,
    /// Renderer of the compared version.
    pub(super) comparison: Option<LiveRenderer>,
    /// Sequence number of the current comparison, used to ignore replies for earlier ones.
    pub(super) comparison_count: usize,
    events: Sender<SessionEvent>,
}

fn take_pending_frame(renderer: &mut LiveRenderer) -> Option<Frame> {
    let is_pending = std::mem::take(&mut renderer.is_frame_pending);
    renderer.frame.clone().filter(|_| is_pending)
}

impl Viewport {
    pub(super) fn new(size: Size, workers: WorkerSettings, events: Sender<SessionEvent>) -> Self {
        Self {
            size,
            pacing: Pacing::new(),
            probing: Probing::default(),
            input: InputState::default(),
            renderer: LiveRenderer::start_renderer(
                workers,
                forward_replies(&events, RendererRole::Main),
                true,
            ),
            comparison: None,
            comparison_count: 0,
            events,
        }
    }

    pub fn get_frame(&self) -> Option<&Frame> {
        self.renderer.frame.as_ref()
    }

    pub fn get_compared_frame(&self) -> Option<&Frame> {
        self.comparison.as_ref()?.frame.as_ref()
    }

    /// Returns the sketch of the latest frame.
    pub fn get_displayed_sketch(&self) -> Option<&Arc<LoadedSketch>> {
        self.renderer.reloader().get_displayed_variant().map(|variant| &variant.sketch)
    }

    pub fn is_animated(&self) -> bool {
        self.renderer.reloader().is_animated()
    }

    pub fn get_load_duration(&self) -> Option<Duration> {
        self.renderer.reloader().get_load_duration(Instant::now())
    }

    pub fn get_draw_duration(&self) -> Duration {
        self.renderer.reloader().get_draw_duration(Instant::now())
    }

    pub fn get_period(&self) -> Option<f64> {
        self.get_displayed_sketch()?.prepared.scene.period
    }

    /// Returns the devices that the displayed sketch reads, whether or not they are allowed.
    pub fn get_requested_devices(&self) -> BTreeSet<Device> {
        self.get_displayed_sketch().map_or_default(|sketch| sketch.prepared.scene.list_devices())
    }

    /// Returns whether a pixel is being inspected while the displayed variant has no probes yet.
    pub fn is_waiting_for_probes(&self) -> bool {
        let is_probed =
            self.renderer.reloader().get_displayed_variant().is_some_and(|variant| variant.is_probed());
        self.probing.target.pixel.is_some() && !is_probed
    }

    /// Returns whether the translator or the driver has rejected the displayed sketch's probes.
    pub fn are_probes_rejected(&self) -> bool {
        let Some(displayed) = self
            .renderer
            .reloader()
            .get_displayed_variant()
            .filter(|displayed| displayed.sketch.has_tried_probes())
        else {
            return false;
        };
        displayed.with_probes().is_none_or(|probed| self.renderer.reloader().is_rejected(&probed))
    }

    /// Takes the pending frames. Unless `is_held` is set, workers draw the next frames while these are displayed.
    pub fn take_frames(&mut self) -> PendingFrames {
        let main = take_pending_frame(&mut self.renderer);
        let is_held = main.is_some() && self.pacing.is_awaiting_presentation();
        self.renderer.is_frame_pending = is_held;
        self.request_tick();
        PendingFrames { main, compared: self.comparison.as_mut().and_then(take_pending_frame), is_held }
    }

    /// Resumes drawing, unless a frame newer than `displayed` has arrived.
    pub fn release_frame(&mut self, displayed: &Frame) {
        if self.get_frame().is_some_and(|latest| Arc::ptr_eq(&latest.pixels.0, &displayed.pixels.0)) {
            self.renderer.is_frame_pending = false;
        }
        self.request_tick();
    }

    pub(super) fn request_tick(&self) {
        let _ = self.events.send(SessionEvent::Tick);
    }

    /// Ends the current comparison, and starts an empty one if `workers` is given.
    pub(super) fn reset_comparison(&mut self, workers: Option<WorkerSettings>) {
        self.comparison_count += 1;
        let on_reply = forward_replies(&self.events, RendererRole::Comparison(self.comparison_count));
        self.comparison = workers.map(|workers| LiveRenderer::start_renderer(workers, on_reply, false));
    }

    pub(super) fn iter_renderers_mut(&mut self) -> impl Iterator<Item = &mut LiveRenderer> {
        [&mut self.renderer].into_iter().chain(&mut self.comparison)
    }

    fn build_frame_request(
        &self,
        clock: &Clock,
        overrides: &ValueOverrides,
        feeds: FeedNames,
    ) -> FrameRequest {
        let mut moment = Moment::new(self.size, None, Values::default());
        if self.get_frame().is_some() {
            moment.time = clock.get_time();
        }
        if let Some(last) = &self.pacing.last_request {
            let elapsed = moment.time - last.moment.time;
            if clock.is_playing() && elapsed > 0.0 && elapsed < 1.0 {
                moment.delta = elapsed;
            }
        }
        moment.mouse = self.input.encode_mouse();
        moment.pointer = self.input.pointer;
        moment.date = Some(clock::get_local_date());
        moment.keys.clone_from(&self.input.keys);
        let inspection = self.probing.target.clone();
        FrameRequest { moment, overrides: overrides.clone(), advances: clock.is_playing(), inspection, feeds }
    }

    /// Returns whether `request` would produce a different image than the previous request.
    fn needs_redraw(&self, request: &FrameRequest) -> bool {
        let Some(last) = &self.pacing.last_request else { return true };
        let is_animated = self.is_animated()
            || self.comparison.as_ref().is_some_and(|renderer| renderer.reloader().is_animated());
        let reads_pointer = self.get_displayed_sketch().is_some_and(|sketch| sketch.reads_pointer);
        let (current, previous) = (&request.moment, &last.moment);
        (is_animated && (request.advances || current.time != previous.time))
            || (reads_pointer && current.pointer != previous.pointer)
            || current.size != previous.size
            || current.mouse != previous.mouse
            || current.keys != previous.keys
            || request.feeds != last.feeds
            || request.overrides != last.overrides
            || request.inspection.buffer != last.inspection.buffer
            || request.inspection.preserves_alpha != last.inspection.preserves_alpha
    }

    /// Dispatches work to the renderers. Returns the deadline for the next call.
    pub(super) fn update_renderers(
        &mut self,
        clock: &Clock,
        overrides: &ValueOverrides,
        feeds: FeedNames,
    ) -> Option<Instant> {
        if let Some(displayed) = self.renderer.reloader().get_displayed_variant() {
            self.probing.start_probe_translation(&displayed.sketch, &self.events);
        }
        let request = self.build_frame_request(clock, overrides, feeds);
        let now = Instant::now();
        let due_at = self.pacing.compute_next_frame_time(self.get_load_duration().is_some());
        // No frame is drawn until the window has consumed the previous one, so a hidden window does no rendering.
        let is_needed = !self.renderer.is_frame_pending && self.needs_redraw(&request);
        let has_started = self.renderer.dispatch_work(&request, is_needed && now >= due_at);
        if let Some(comparison) = &mut self.comparison {
            let inspection =
                InspectionTarget { pixel: None, needs_probes: false, ..request.inspection.clone() };
            comparison.dispatch_work(&FrameRequest { inspection, ..request.clone() }, has_started);
        }
        if has_started {
            self.pacing.start_frame(request, now);
            self.input.end_frame();
        }
        let next_frame = (is_needed && now < due_at).then_some(due_at);
        [next_frame, self.renderer.reloader().get_next_deadline(now)].into_iter().flatten().min()
    }
}
