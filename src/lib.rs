//! Glyphtoy hosts Shadertoy-style GLSL and bakes text into sharp textures for it.
//!
//! Data flows one way, and each stage returns a plain value: files are read into a [`Sketch`], which is baked and
//! translated into a [`Scene`], which a [`Renderer`] draws as a [`Picture`]. Only the last stage needs OpenGL.
//! Every error or warning is a [`Diagnostic`] that quotes the author's source line.
//!
//! ```
//! use glyphtoy::{Bakery, Files, Gpu, Moment, Overrides, Renderer, Scene, Size, Sketch, Values};
//!
//! let shader = r#"
//!     // @sdf iGlyph "I"
//!     void mainImage(out vec4 color, in vec2 pixel) {
//!         color = vec4(step(0.5, texture(iGlyph, pixel / iResolution.xy).r));
//!     }
//! "#;
//! let sketch = Sketch::read(&mut Files::in_memory("letter.glsl", shader))?;
//! let scene = Scene::new(&sketch, &mut Bakery::default())?;
//!
//! let mut renderer = Renderer::new(&Gpu::headless()?);
//! renderer.load(&scene)?;
//! let values = Values::new(&sketch, &Overrides::default())?;
//! let picture = renderer.draw(&Moment::new(Size::new(64, 64), scene.period, values))?;
//! assert_eq!(picture.pixel(32, 32), [255, 255, 255, 255]);
//! assert_eq!(picture.pixel(2, 2), [0, 0, 0, 255]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod bake;
mod base;
#[doc(hidden)]
pub mod cli;
mod export;
#[cfg(test)]
mod fuzzing;
mod glsl;
mod gpu;
mod import;
mod inputs;
mod lesson;
mod listing;
mod live;
mod lsp;
mod probe;
mod record;
mod site;
mod sketch;
mod sound;
mod system;
mod timeline;
mod ui;
mod worker;

pub use base::diagnostic::{Diagnostic, Failure, Place, Result, Severity};
pub use base::picture::{Picture, Size};
pub use base::rgb::Rgb;
pub use base::source::{Snapshot, Source};
pub use base::texture::{Extent, Format, Kind, Texture};
pub use gpu::{Driver, Gpu, Renderer};
pub use inputs::control::{Control, ControlKind};
pub use sketch::moment::{Moment, Overrides, Values};
pub use sketch::scene::Scene;
pub use sketch::{Bakery, Sketch};
pub use system::files::Files;
