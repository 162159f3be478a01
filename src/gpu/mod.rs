//! The OpenGL back end.
//!
//! Every glow call is unsafe because it needs a current context and objects of that context. A
//! [`Gpu`] makes its context current when it is created, cannot leave its thread, is the only one
//! on that thread, and is kept alive by each of its objects. That is the safety argument for all
//! blocks here that give no other.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod buffers;
mod context;
mod cube;
mod feed;
#[cfg(any(windows, target_os = "macos"))]
mod hidden_window;
mod layer;
pub(crate) mod native_window;
mod objects;
mod postprocess;
mod program;
mod readback;
mod renderer;
mod screen;
mod shared_memory;
mod tiling;

pub(crate) use buffers::SavedBuffers;
pub use context::{Driver, Gpu};
pub(crate) use feed::{Feed, FeedNames};
pub(crate) use layer::Layer;
pub(crate) use objects::RenderTarget;
pub(crate) use postprocess::Accumulator;
pub(crate) use program::Program;
pub(crate) use readback::{FrameLayout, Readback};
pub use renderer::Renderer;
pub(crate) use renderer::{ImageOptions, PlaybackState};
pub(crate) use screen::Screen;
pub(crate) use shared_memory::{SharedMemory, SharedName};
