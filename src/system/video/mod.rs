//! Video files and the camera. ffmpeg decodes every format except plain y4m.

mod camera;
pub mod codecs;
mod command;
mod decoder;
mod for_browsers;
mod metadata;
mod reader;
mod tone_mapping;
pub mod y4m;

pub use camera::{CAMERA_SIZE, Camera};
pub use for_browsers::{encode_for_browsers, has_stacked_alpha};
#[cfg(test)]
pub use metadata::parse_report;
pub use metadata::{check_ffprobe, probe_video};
pub use reader::{VideoReader, check_first_and_last_frames};
