//! The open windows, and the upload and presentation of a session's frames.

use std::time::Duration;

use egui::Color32;
use winit::dpi::{LogicalSize, PhysicalSize};
use winit::event_loop::ActiveEventLoop;
use winit::window::{Fullscreen, WindowAttributes};

use super::checkerboard::blend_over_checkerboard;
use super::projector::ProjectorView;
use super::surface::{Layers, Surface};
use super::theme;
use super::view::View;
use crate::base::diagnostic::Result;
use crate::base::picture::Picture;
use crate::gpu::native_window;
use crate::live::{PendingFrames, SessionCommand, SessionHandle};

/// Fraction of the screen's side used for a window that would not fit, which leaves space for its decorations.
const MAX_SCREEN_FRACTION: f64 = 0.88;

pub struct Projector {
    pub surface: Surface,
    view: ProjectorView,
}

impl Projector {
    pub fn toggle_full_screen(&self) {
        let window = &self.surface.window;
        window.set_fullscreen(window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)));
    }
}

pub struct Windows {
    layers: Layers,
    pub projector: Option<Projector>,
    pub main: Surface,
    has_drawn: bool,
}

/// Returns `requested`, reduced if necessary to fit on `screen`.
pub fn fit_to_screen(
    requested: PhysicalSize<u32>,
    screen: PhysicalSize<u32>,
    preserves_aspect: bool,
) -> PhysicalSize<u32> {
    let compute_scale = |side: u32, available: u32| {
        if side <= available || available == 0 {
            1.0
        } else {
            MAX_SCREEN_FRACTION * f64::from(available) / f64::from(side)
        }
    };
    let mut scale_x = compute_scale(requested.width, screen.width);
    let mut scale_y = compute_scale(requested.height, screen.height);
    if preserves_aspect {
        scale_x = scale_x.min(scale_y);
        scale_y = scale_x;
    }
    PhysicalSize::new(f64::from(requested.width) * scale_x, f64::from(requested.height) * scale_y).cast()
}

impl Windows {
    pub fn open_main_window(event_loop: &ActiveEventLoop, attributes: WindowAttributes) -> Result<Self> {
        let (window, screen) = native_window::open_window(attributes, |builder, template, picker| {
            builder.build(event_loop, template, picker)
        })?;
        Ok(Self {
            layers: Layers::default(),
            projector: None,
            main: Surface::new(window, screen),
            has_drawn: false,
        })
    }

    /// Opens the projector full screen on another monitor if there is one, or else as a movable window.
    pub fn open_projector(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let main_monitor = self.main.window.current_monitor().or_else(|| event_loop.primary_monitor());
        let is_other = |monitor: &_| main_monitor.as_ref().is_some_and(|current| current != monitor);
        let other_screen = event_loop.available_monitors().find(is_other);
        let attributes = WindowAttributes::default()
            .with_title("Projector")
            .with_active(false)
            .with_inner_size(LogicalSize::new(640, 360))
            .with_fullscreen(other_screen.map(|monitor| Fullscreen::Borderless(Some(monitor))));
        let (window, screen) = native_window::open_shared_window(event_loop, attributes, &self.main.screen)?;
        screen.set_vsync(true)?;
        self.main.screen.set_vsync(false)?;
        let view = ProjectorView::default();
        self.projector = Some(Projector { surface: Surface::new(window, screen), view });
        Ok(())
    }

    pub fn close_projector(&mut self) -> Result<()> {
        // This also detaches the GL context from the surface that is about to be destroyed.
        self.main.screen.set_vsync(true)?;
        self.projector = None;
        self.request_redraw();
        Ok(())
    }

    /// Requests a redraw of both windows. A hidden window may get no redraw events, so the projector is preferred.
    pub fn request_redraw(&self) {
        match &self.projector {
            Some(projector) if projector.surface.window.is_minimized() != Some(true) => {
                projector.surface.window.request_redraw()
            }
            Some(_) | None => self.main.window.request_redraw(),
        }
    }

    /// Draws a frame. Returns the delay until the next repaint.
    pub fn draw_frame(&mut self, handle: &SessionHandle, view: &mut View) -> Result<Duration> {
        let visible_size = |surface: &Surface| {
            Some(native_window::get_inner_size(&surface.window)).filter(|size| size.area() > 0)
        };
        view.projector_size = self.projector.as_ref().and_then(|projector| visible_size(&projector.surface));
        let mut session = handle.lock_session();
        if !self.has_drawn
            && let Some(interval) = self.main.get_refresh_interval()
        {
            session.send_command(SessionCommand::SetDisplayInterval(interval));
        }
        let output = visible_size(&self.main).map(|_| self.main.run_ui(|ui| view.run_pass(ui, &mut session)));
        let mut projected_layers = Vec::new();
        let projected = self.projector.as_mut().filter(|_| view.projector_size.is_some()).map(|projector| {
            projector
                .surface
                .run_ui(|ui| projected_layers = vec![projector.view.show_contents(ui, view, &session)])
        });
        if output.is_none() && projected.is_none() {
            return Ok(Duration::MAX);
        }
        session.run_commands();
        let frames = session.viewport.take_frames();
        let size = session.viewport.size;
        drop(session);

        if !self.has_drawn {
            self.has_drawn = true;
            // Uploading a black image also warms up the driver's presentation path while the worker compiles.
            self.main
                .screen
                .upload_layer(&mut self.layers.main, &Picture { size, pixels: vec![0; size.area() * 4] })?;
        }
        self.upload_frames(&frames, view)?;
        let mut delay = Duration::MAX;
        if let (Some(projector), Some(output)) = (&mut self.projector, projected) {
            delay =
                projector.surface.present_frame(output, Color32::BLACK, &self.layers, &projected_layers)?;
        }
        if let Some(output) = output {
            self.main.set_full_screen(view.is_full_screen);
            delay =
                delay.min(self.main.present_frame(output, theme::PANEL, &self.layers, &view.image.layers)?);
        }
        if let Some(frame) = frames.main.filter(|_| frames.is_held) {
            handle.lock_session().viewport.release_frame(&frame);
        }
        Ok(delay)
    }

    fn upload_frames(&mut self, frames: &PendingFrames, view: &mut View) -> Result<()> {
        let screen = &self.main.screen;
        match &frames.main {
            Some(frame) if view.image.shows_alpha => {
                screen.upload_layer(&mut self.layers.main, &blend_over_checkerboard(frame))?
            }
            Some(frame) => screen.upload_layer(&mut self.layers.main, frame)?,
            None => {}
        }
        if let Some(frame) = &frames.compared {
            screen.upload_layer(&mut self.layers.compared, frame)?;
        }
        if let Some(texture) = view.inspector.pending_image.take() {
            screen.upload_layer(&mut self.layers.texture, &texture)?;
        }
        Ok(())
    }
}

#[test]
fn window_shrinks_only_if_larger_than_screen() {
    let on_screen = |width, height, preserves_aspect| -> [u32; 2] {
        fit_to_screen(PhysicalSize::new(width, height), PhysicalSize::new(1600, 1000), preserves_aspect)
            .into()
    };
    assert_eq!(on_screen(1600, 1000, true), [1600, 1000]);
    assert_eq!(on_screen(1000, 2000, false), [1000, 880]);
    assert_eq!(on_screen(1000, 2000, true), [440, 880]);
}
