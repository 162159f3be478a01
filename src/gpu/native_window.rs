//! Opens a native window with an OpenGL context.

use std::rc::Rc;

use glutin::config::{Config, ConfigTemplateBuilder, GlConfig};
use glutin_winit::{ApiPreference, DisplayBuilder};
use winit::event_loop::ActiveEventLoop;
use winit::window::{Window, WindowAttributes};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::gpu::Screen;

type BuildResult = Result<(Option<Window>, Config), Box<dyn std::error::Error>>;
type ConfigPicker = fn(Box<dyn Iterator<Item = Config> + '_>) -> Config;

pub fn make_window_error(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot open a window: {cause}"))
        .help("`glyphtoy doctor` lists missing dependencies; `render` and `record` need no display")
}

pub fn get_inner_size(window: &Window) -> Size {
    Size::new(window.inner_size().width as usize, window.inner_size().height as usize)
}

/// Opens a window and its context. `build` calls [`DisplayBuilder::build`] on the caller's event loop, whose trait
/// glutin-winit keeps private.
pub fn open_window(
    attributes: WindowAttributes,
    build: impl FnOnce(DisplayBuilder, ConfigTemplateBuilder, ConfigPicker) -> BuildResult,
) -> Result<(Rc<Window>, Screen)> {
    let (window, config) = create_window(attributes, build)?;
    let window = Rc::new(window);
    let screen = Screen::new(&config, Rc::clone(&window), get_inner_size(&window))?;
    Ok((window, screen))
}

/// Creates the window without a context.
pub(super) fn create_window(
    attributes: WindowAttributes,
    build: impl FnOnce(DisplayBuilder, ConfigTemplateBuilder, ConfigPicker) -> BuildResult,
) -> Result<(Window, Config)> {
    let builder = DisplayBuilder::new()
        .with_preference(ApiPreference::FallbackEgl)
        .with_window_attributes(Some(attributes));
    let template = ConfigTemplateBuilder::new().with_alpha_size(0).with_depth_size(0).with_stencil_size(0);
    let pick_minimal: ConfigPicker = |configs| {
        let extras = |config: &Config| {
            (config.num_samples(), config.supports_transparency(), config.depth_size(), config.alpha_size())
        };
        configs.min_by_key(extras).expect("glutin fails earlier when there is no configuration")
    };
    let (window, config) = build(builder, template, pick_minimal).map_err(make_window_error)?;
    Ok((window.ok_or_else(|| make_window_error("the display builder returned no window"))?, config))
}

/// Opens an additional window that shares the context of `first`.
pub fn open_shared_window(
    event_loop: &ActiveEventLoop,
    attributes: WindowAttributes,
    first: &Screen,
) -> Result<(Rc<Window>, Screen)> {
    let window = glutin_winit::finalize_window(event_loop, attributes, &first.get_config())
        .map_err(make_window_error)?;
    let window = Rc::new(window);
    let screen = first.share_context(Rc::clone(&window), get_inner_size(&window))?;
    Ok((window, screen))
}
