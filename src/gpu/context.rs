//! OpenGL contexts.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use glow::HasContext;
use glutin::config::Config;
use glutin::context::{
    ContextApi, ContextAttributesBuilder, GlProfile, NotCurrentContext, Robustness, Version,
};
use glutin::display::{Display, GetGlDisplay, GlDisplay};
use raw_window_handle::RawWindowHandle;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;

/// The OpenGL driver's identity and limits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Driver {
    /// The device's name.
    pub renderer: String,
    /// The OpenGL and driver versions.
    pub version: String,
    /// The maximum width or height of a texture or render target, in pixels.
    pub most_side: usize,
    /// The maximum number of layers in an atlas.
    pub most_layers: usize,
}

impl Driver {
    /// Returns whether the driver renders on the CPU.
    pub fn is_software(&self) -> bool {
        ["llvmpipe", "softpipe", "SwiftShader", "Software"].iter().any(|name| self.renderer.contains(name))
    }

    pub(super) fn check_size(&self, Size { width, height }: Size, subject: &str) -> Result<()> {
        if width.max(height) <= self.most_side {
            return Ok(());
        }
        let max_side = self.most_side;
        Err(Diagnostic::error(format!(
            "{subject} of {width}x{height} exceeds this driver's limit of {max_side} pixels per side"
        )))
    }
}

const MAX_ERROR_FLAGS: usize = 8;

thread_local! {
    static HAS_CONTEXT: Cell<bool> = const { Cell::new(false) };
}

struct ContextState {
    gl: Arc<glow::Context>,
    driver: Driver,
    /// The context and the resources that must outlive it.
    _owner: Box<dyn Any>,
}

impl Drop for ContextState {
    fn drop(&mut self) {
        HAS_CONTEXT.set(false);
    }
}

/// An OpenGL 3.3 context that is current on this thread. A thread can have one at a time.
#[derive(Clone)]
pub struct Gpu(Rc<ContextState>);

pub(super) fn make_context_error(cause: impl std::fmt::Display) -> Diagnostic {
    let help = if cfg!(target_os = "linux") {
        "install your GPU's driver, or Mesa: `sudo apt install libegl1 libegl-mesa0 libgl1-mesa-dri` on Debian and Ubuntu"
    } else {
        "install your GPU's driver"
    };
    Diagnostic::error(format!("OpenGL 3.3 is not available: {cause}")).help(help)
}

pub(super) fn create_context(config: &Config, window: Option<RawWindowHandle>) -> Result<NotCurrentContext> {
    if HAS_CONTEXT.get() {
        return Err(Diagnostic::error("this thread already has an OpenGL context; clone the existing `Gpu`"));
    }
    let create = |robustness| {
        let attributes = ContextAttributesBuilder::new()
            .with_context_api(ContextApi::OpenGl(Some(Version::new(3, 3))))
            .with_profile(GlProfile::Core)
            .with_robustness(robustness)
            .build(window);
        // SAFETY: the caller keeps the window, if any, alive for as long as the context.
        unsafe { config.display().create_context(config, &attributes) }
    };
    // Only a robust context reports a device reset, and not every driver supports one.
    create(Robustness::RobustLoseContextOnReset)
        .or_else(|_| create(Robustness::NotRobust))
        .map_err(make_context_error)
}

impl Gpu {
    /// Wraps the current context, which `owner` keeps alive.
    pub(super) fn from_current(display: &Display, owner: Box<dyn Any>) -> Self {
        HAS_CONTEXT.set(true);
        unsafe {
            let gl = glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            // Core OpenGL draws nothing without a vertex array, even with no attributes.
            gl.bind_vertex_array(gl.create_vertex_array().ok());
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            // WebGL2 always filters across a cube's edges.
            gl.enable(glow::TEXTURE_CUBE_MAP_SEAMLESS);
            gl.disable(glow::DITHER);
            let driver = Driver {
                renderer: gl.get_parameter_string(glow::RENDERER),
                version: gl.get_parameter_string(glow::VERSION),
                most_side: gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE) as usize,
                most_layers: gl.get_parameter_i32(glow::MAX_ARRAY_TEXTURE_LAYERS) as usize,
            };
            Self(Rc::new(ContextState { gl: Arc::new(gl), driver, _owner: owner }))
        }
    }

    /// Creates a context with no window or display, preferring a hardware device.
    #[cfg(not(any(windows, target_os = "macos")))]
    pub fn headless() -> Result<Self> {
        use glutin::api::egl;
        use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};

        let open = |device: &egl::device::Device| {
            // SAFETY: no native display is passed, and the template names no window.
            let display = Display::Egl(
                unsafe { egl::display::Display::with_device(device, None) }.map_err(make_context_error)?,
            );
            let template = ConfigTemplateBuilder::new()
                .with_surface_type(ConfigSurfaceTypes::empty())
                .with_api(Api::OPENGL);
            let config =
                unsafe { display.find_configs(template.build()) }.map_err(make_context_error)?.next();
            let config =
                config.ok_or_else(|| make_context_error("the EGL device has no OpenGL configuration"))?;
            let NotCurrentContext::Egl(context) = create_context(&config, None)? else {
                return Err(make_context_error("the EGL display returned a non-EGL context"));
            };
            let context = context.make_current_surfaceless().map_err(make_context_error)?;
            Ok(Self::from_current(&display, Box::new(context)))
        };
        let mut devices: Vec<_> = egl::device::Device::query_devices().map_err(make_context_error)?.collect();
        devices.sort_by_key(|device| device.extensions().contains("EGL_MESA_device_software"));
        let no_device = Err(make_context_error("EGL lists no device"));
        devices.iter().fold(no_device, |found, device| found.or_else(|_| open(device)))
    }

    /// Creates a context with a hidden window, which Windows and macOS require. Call it once, on the main thread.
    #[cfg(any(windows, target_os = "macos"))]
    pub fn headless() -> Result<Self> {
        super::hidden_window::open().map(|screen| screen.gpu().clone())
    }

    /// Returns the driver's identity and limits.
    pub fn driver(&self) -> &Driver {
        &self.0.driver
    }

    pub(super) fn gl(&self) -> &Arc<glow::Context> {
        &self.0.gl
    }

    /// Blocks until all submitted GL commands have completed.
    pub(crate) fn wait_until_idle(&self) {
        unsafe { self.gl().finish() }
    }

    /// Returns any GL error raised since the last check. `operation` names the activity in the message.
    pub(super) fn check_errors(&self, operation: impl std::fmt::Display) -> Result<()> {
        // A driver keeps a flag for each kind of error, and each has to be read to be cleared.
        let flags = std::iter::repeat_with(|| unsafe { self.gl().get_error() }).take(MAX_ERROR_FLAGS);
        let errors: Vec<u32> = flags.take_while(|&code| code != glow::NO_ERROR).collect();
        let cause = match errors.first() {
            None => return Ok(()),
            Some(_) if errors.contains(&glow::CONTEXT_LOST) => "was reset".into(),
            Some(&glow::OUT_OF_MEMORY) => "ran out of memory".into(),
            Some(code) => format!("failed with OpenGL error {code:#x}"),
        };
        Err(Diagnostic::error(format!("the driver {cause} while {operation}")))
    }

    /// Returns any error from the preceding draw calls. Their output must then be discarded.
    pub(super) fn check_draw_errors(&self) -> Result<()> {
        self.check_errors("drawing")
    }
}
