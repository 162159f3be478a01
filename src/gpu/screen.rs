//! The windows' GL context, which displays rendered frames and never runs an author's shader.

use std::num::NonZeroU32;
use std::rc::Rc;
use std::sync::Arc;

use glow::HasContext;
use glutin::config::{Config, GetGlConfig};
use glutin::context::{NotCurrentGlContext, PossiblyCurrentContext, PossiblyCurrentGlContext};
use glutin::display::{GetGlDisplay, GlDisplay};
use glutin::surface::{GlSurface, Surface, SurfaceAttributesBuilder, SwapInterval, WindowSurface};
use raw_window_handle::{HasWindowHandle, RawWindowHandle};

use super::context::{create_context, make_context_error};
use super::{Gpu, Layer};
use crate::base::diagnostic::Result;
use crate::base::picture::{Picture, Size};

pub struct Screen {
    target: Rc<WindowTarget>,
    context: Rc<PossiblyCurrentContext>,
    gpu: Gpu,
    size: Size,
}

struct WindowTarget {
    surface: Surface<WindowSurface>,
    /// The window, which must outlive the surface.
    _window: Rc<dyn HasWindowHandle>,
    /// Whether vsync may be enabled. It would hang a hidden Wayland window, and there the compositor already paces
    /// frames.
    allows_vsync: bool,
}

impl WindowTarget {
    fn new(config: &Config, window: Rc<dyn HasWindowHandle>, size: Size) -> Result<Self> {
        let handle = window.window_handle().map_err(make_context_error)?.as_raw();
        let [width, height] = to_nonzero_size(size);
        let attributes = SurfaceAttributesBuilder::<WindowSurface>::new().build(handle, width, height);
        // SAFETY: `_window` keeps the window alive for as long as the surface.
        let surface = unsafe { config.display().create_window_surface(config, &attributes) }
            .map_err(make_context_error)?;
        Ok(Self { surface, _window: window, allows_vsync: !matches!(handle, RawWindowHandle::Wayland(_)) })
    }
}

fn to_nonzero_size(size: Size) -> [NonZeroU32; 2] {
    [size.width, size.height].map(|side| NonZeroU32::new(side as u32).unwrap_or(NonZeroU32::MIN))
}

impl Screen {
    pub fn new(config: &Config, window: Rc<impl HasWindowHandle + 'static>, size: Size) -> Result<Self> {
        let handle = window.window_handle().map_err(make_context_error)?.as_raw();
        let target = Rc::new(WindowTarget::new(config, window, size)?);
        let context = create_context(config, Some(handle))?
            .make_current(&target.surface)
            .map_err(make_context_error)?;
        let context = Rc::new(context);
        let gpu = Gpu::from_current(&config.display(), Box::new((Rc::clone(&target), Rc::clone(&context))));
        let screen = Self { target, context, gpu, size };
        screen.set_vsync(true)?;
        Ok(screen)
    }

    pub fn get_config(&self) -> Config {
        self.context.config()
    }

    /// Creates a screen for another window that shares this context and its layers.
    pub fn share_context(&self, window: Rc<impl HasWindowHandle + 'static>, size: Size) -> Result<Self> {
        let target = Rc::new(WindowTarget::new(&self.get_config(), window, size)?);
        Ok(Self { target, context: Rc::clone(&self.context), gpu: self.gpu.clone(), size })
    }

    /// Enables or disables vsync. Enable it on only one of two screens, or each gets half the frame rate.
    pub fn set_vsync(&self, is_enabled: bool) -> Result<()> {
        self.make_current()?;
        let is_enabled = is_enabled && self.target.allows_vsync;
        let interval = if is_enabled { SwapInterval::Wait(NonZeroU32::MIN) } else { SwapInterval::DontWait };
        // If the driver rejects the interval, its default is acceptable.
        let _ = self.target.surface.set_swap_interval(&self.context, interval);
        Ok(())
    }

    fn make_current(&self) -> Result<()> {
        if self.target.surface.is_current(&self.context) {
            return Ok(());
        }
        self.context.make_current(&self.target.surface).map_err(make_context_error)
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Returns the GL context for the UI painter.
    pub fn gl(&self) -> Arc<glow::Context> {
        Arc::clone(self.gpu.gl())
    }

    pub fn upload_layer(&self, layer: &mut Layer, picture: &Picture<impl AsRef<[u8]>>) -> Result<()> {
        unsafe { self.gpu.gl().disable(glow::SCISSOR_TEST) };
        layer.upload_image(&self.gpu, picture)
    }

    /// Starts a frame of `size` by clearing it to `color`.
    pub fn begin_frame(&mut self, size: Size, color: [f32; 4]) -> Result<()> {
        self.make_current()?;
        if std::mem::replace(&mut self.size, size) != size {
            let [width, height] = to_nonzero_size(size);
            self.target.surface.resize(&self.context, width, height);
        }
        let gl = self.gpu.gl();
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, None);
            gl.disable(glow::SCISSOR_TEST);
            gl.clear_buffer_f32_slice(glow::COLOR, 0, &color);
        }
        Ok(())
    }

    /// Draws `layer` scaled to `area` and clipped to `clip`. Both are left, top, right and bottom.
    pub fn draw_layer(&self, layer: &Layer, area: [i32; 4], clip: [i32; 4]) {
        let height = self.size.height as i32;
        let flip_y = |[left, top, right, bottom]: [i32; 4]| [left, height - bottom, right, height - top];
        let [left, bottom, right, top] = flip_y(clip);
        let gl = self.gpu.gl();
        unsafe {
            // Without the scissor test, a software driver performs the blit as a plain copy.
            if clip != area {
                gl.enable(glow::SCISSOR_TEST);
                gl.scissor(left, bottom, (right - left).max(0), (top - bottom).max(0));
            }
            layer.blit_to_rectangle(flip_y(area));
            gl.disable(glow::SCISSOR_TEST);
        }
    }

    pub fn present_frame(&self) -> Result<()> {
        self.target.surface.swap_buffers(&self.context).map_err(make_context_error)
    }
}
