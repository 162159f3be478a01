//! One native window, and the painting of its frames: the image layers, then egui's shapes.

use std::rc::Rc;
use std::time::Duration;

use egui::{Color32, Context, FullOutput, Rect, Ui, ViewportId};
use winit::event::WindowEvent;
use winit::window::{Fullscreen, Window};

use super::image_view::{LayerPlacement, LayerRole};
use super::theme;
use crate::base::diagnostic::Result;
use crate::gpu::{Layer, Screen, native_window};

/// The images that are uploaded to the GPU.
#[derive(Default)]
pub struct Layers {
    pub main: Layer,
    pub compared: Layer,
    pub texture: Layer,
}

pub struct Surface {
    pub window: Rc<Window>,
    input: egui_winit::State,
    /// Created lazily at the first paint, which may never occur in a bare window.
    painter: Option<egui_glow::Painter>,
    pending_textures: egui::TexturesDelta,
    pub screen: Screen,
    is_full_screen: bool,
}

impl Surface {
    pub fn new(window: Rc<Window>, screen: Screen) -> Self {
        let context = Context::default();
        theme::install_theme(&context);
        let scale = window.scale_factor() as f32;
        // egui's font texture uses the maximum allowed width, and is uploaded in full at startup.
        let max_side = screen.gpu().driver().most_side.min(2048);
        let input =
            egui_winit::State::new(context, ViewportId::ROOT, &*window, Some(scale), None, Some(max_side));
        Self {
            window,
            input,
            painter: None,
            pending_textures: Default::default(),
            screen,
            is_full_screen: false,
        }
    }

    pub fn forward_event(&mut self, event: &WindowEvent) {
        if self.input.on_window_event(&self.window, event).repaint {
            self.window.request_redraw();
        }
    }

    pub fn set_full_screen(&mut self, is_full_screen: bool) {
        if self.is_full_screen != is_full_screen {
            self.is_full_screen = is_full_screen;
            self.window.set_fullscreen(is_full_screen.then_some(Fullscreen::Borderless(None)));
        }
    }

    /// Returns the display's refresh interval, if the OS reports it.
    pub fn get_refresh_interval(&self) -> Option<Duration> {
        let millihertz = self.window.current_monitor()?.refresh_rate_millihertz()?;
        (millihertz > 20_000).then(|| Duration::from_secs(1000) / millihertz)
    }

    pub fn run_ui(&mut self, show: impl FnMut(&mut Ui)) -> FullOutput {
        let input = self.input.take_egui_input(&self.window);
        self.input.egui_ctx().run_ui(input, show)
    }

    /// Presents a frame. Returns egui's delay until the next repaint.
    pub fn present_frame(
        &mut self,
        output: FullOutput,
        background: Color32,
        layers: &Layers,
        placements: &[LayerPlacement],
    ) -> Result<Duration> {
        let size = native_window::get_inner_size(&self.window);
        let scale = output.pixels_per_point;
        let pixels = |rect: Rect| {
            [rect.min.x, rect.min.y, rect.max.x, rect.max.y]
                .map(|coordinate| (coordinate * scale).round() as i32)
        };
        self.screen.begin_frame(size, background.to_normalized_gamma_f32())?;
        for placement in placements {
            let layer = match placement.role {
                LayerRole::Main => &layers.main,
                LayerRole::Compared => &layers.compared,
                LayerRole::Texture => &layers.texture,
            };
            self.screen.draw_layer(layer, pixels(placement.area), pixels(placement.clip));
        }
        self.pending_textures.append(output.textures_delta);
        let meshes = self.input.egui_ctx().tessellate(output.shapes, scale);
        if !meshes.is_empty() {
            self.paint_meshes(&meshes, [size.width as u32, size.height as u32], scale)?;
        }
        self.window.pre_present_notify();
        self.screen.present_frame()?;
        for command in &output.platform_output.commands {
            if let egui::OutputCommand::OpenUrl(link) = command {
                open::that_detached(&link.url).ok();
            }
        }
        self.input.handle_platform_output(&self.window, output.platform_output);
        Ok(output.viewport_output.get(&ViewportId::ROOT).map_or(Duration::MAX, |root| root.repaint_delay))
    }

    fn paint_meshes(&mut self, meshes: &[egui::ClippedPrimitive], size: [u32; 2], scale: f32) -> Result<()> {
        let painter = match self.painter.take() {
            Some(painter) => painter,
            None => egui_glow::Painter::new(self.screen.gl(), "", None, false)
                .map_err(native_window::make_window_error)?,
        };
        self.painter.insert(painter).paint_and_update_textures(
            size,
            scale,
            meshes,
            &mut self.pending_textures,
        );
        Ok(())
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        self.pending_textures.clear();
        if let Some(painter) = &mut self.painter {
            painter.destroy();
        }
    }
}
