//! Value types and helpers that all other modules use.

pub mod assets;
pub mod deadline;
pub mod diagnostic;
pub mod key;
pub mod limits;
#[cfg(test)]
pub mod memory_assets;
pub mod paths;
pub mod picture;
pub mod planes;
pub mod rgb;
pub mod source;
pub mod stack_sizes;
#[cfg(test)]
pub mod testing;
pub mod texture;
pub mod video;
pub mod yuv;
