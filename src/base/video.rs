//! Video file metadata, available before any frame is decoded.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnostic, Result};
use super::picture::Size;
use super::planes::YuvCoding;

/// Reads a video's metadata, which requires a subprocess or disk access.
pub type VideoProbe = fn(&Path) -> Result<VideoMetadata>;

/// Timestamp tolerance in seconds. Matroska rounds timestamps to a millisecond, so a frame may be due this long
/// before its timestamp.
pub const TIME_TOLERANCE: f64 = 0.0006;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VideoFile {
    /// Cache key, which changes when the file or its timing changes.
    pub key: u64,
    /// The file's path. It is an `OsString` because a non-UTF-8 `PathBuf` cannot be serialized for a worker.
    pub path: OsString,
    pub metadata: VideoMetadata,
    /// Seconds from time 0 to the start of the video stream. The first frame is displayed until then.
    pub delay: f64,
    /// Seconds after which playback restarts. The last frame is displayed from the end of the stream until then.
    pub loop_duration: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VideoMetadata {
    /// Display size, after correcting for rotation and pixel aspect ratio.
    pub size: Size,
    /// Duration in seconds.
    pub duration: f64,
    /// The timestamp of the first frame, in seconds.
    pub first_timestamp: f64,
    /// The timestamp that ffmpeg's seek offsets are relative to.
    pub seek_origin: f64,
    pub coding: YuvCoding,
    pub storage: VideoStorage,
    /// The ffmpeg decoder to use in place of the default one, which would drop the alpha channel.
    pub alpha_decoder: Option<String>,
    /// The timestamp in seconds of the first sample of the file's first audio stream.
    pub audio_start: Option<f64>,
}

/// The storage format of the frames, which determines how they are decoded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum VideoStorage {
    /// Uncompressed 8-bit 4:2:0, which is read with no ffmpeg.
    Y4m {
        header_bytes: u64,
        frame_count: u64,
    },
    /// Compressed 8-bit 4:2:0, in the format that ffmpeg calls `pixel_format`.
    Planes {
        pixel_format: String,
    },
    /// High dynamic range or wide gamut, with ffmpeg's name for the transfer function.
    Wide {
        transfer: String,
    },
    Other {
        has_alpha: bool,
    },
}

impl VideoFile {
    /// Creates a video whose first frame is at time 0, and which restarts after its last frame.
    pub fn new(key: u64, path: &Path, metadata: VideoMetadata) -> Self {
        Self { key, path: path.into(), delay: 0.0, loop_duration: metadata.duration, metadata }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    /// Returns the byte count of one frame as an RGBA texture.
    pub fn count_frame_bytes(&self) -> usize {
        4 * self.metadata.size.area()
    }

    /// Returns the playback position in seconds at `time`, in a sketch that loops with `period`.
    pub fn compute_position(&self, time: f64, period: Option<f64>) -> f64 {
        // A time within `TIME_TOLERANCE` of the end wraps to the start of the next loop.
        let wrap = |time: f64, length: f64| match time.rem_euclid(length) {
            wrapped if wrapped + TIME_TOLERANCE >= length => 0.0,
            wrapped => wrapped,
        };
        wrap(period.map_or(time, |period| wrap(time, period)), self.loop_duration)
    }
}

pub fn make_read_error(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::io("read the video", path, cause)
}
