//! The directives. Each has one file in `kinds/` with its syntax, help, uniforms and content. The other modules
//! here hold the code that they share.

pub mod arguments;
pub mod comment;
pub mod content;
pub mod control;
pub mod device;
pub mod directive;
mod image_texture;
pub mod keyframe;
mod kinds;
pub mod sampler;
pub mod text_argument;
mod text_options;
mod text_texture;
pub mod track;

pub use comment::is_directive;
pub use image_texture::CUBE_FACES;
pub use kinds::DIRECTIVES;
pub use text_options::FONT_EXTENSIONS;
