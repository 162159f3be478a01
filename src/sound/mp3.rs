//! Counts the frames of an MP3 file, which may be several files concatenated.
//!
//! symphonia takes the length from the first file's header, and counts anything that resembles a frame header.

use std::ops::Range;

use symphonia::core::errors::{Error, Result};
use symphonia::core::packet::Packet;

/// Minimum number of consecutive frames in another format that indicate a concatenated file rather than a tag that
/// resembles a frame.
const MIN_STREAM_FRAMES: usize = 8;

/// The MPEG version, layer and sample rate bits of a frame header.
type FrameFormat = [u8; 2];

/// Assigns sample positions to MP3 frames. It must receive every packet from the start of the file.
#[derive(Default)]
pub struct Mp3FrameCounter {
    /// The format of the first frame.
    format: Option<FrameFormat>,
    /// The position of the next frame, in the file's sample rate.
    next_position: Option<i64>,
    /// Whether the latest frame is mono.
    is_mono: Option<bool>,
    pub has_mixed_channel_counts: bool,
    /// The format of the latest run of frames that do not have `format`, and their count.
    other_run: (FrameFormat, usize),
}

pub struct Mp3Frame {
    pub samples: Range<i64>,
    pub changes_channel_count: bool,
}

impl Mp3FrameCounter {
    /// Returns `None` if `packet` is not a frame of the stream, and `ResetRequired` if the sample rate changes.
    pub fn count_frame(&mut self, packet: &Packet) -> Result<Option<Mp3Frame>> {
        let [_, version_and_layer, rates, mode, ..] = *packet.data else { return Ok(None) };
        let format = [version_and_layer & 0x1e, rates & 0x0c];
        if format != *self.format.get_or_insert(format) {
            self.other_run = (format, if self.other_run.0 == format { self.other_run.1 + 1 } else { 1 });
            return if self.other_run.1 < MIN_STREAM_FRAMES { Ok(None) } else { Err(Error::ResetRequired) };
        }
        self.other_run.1 = 0;
        let is_mpeg1 = version_and_layer & 0x18 == 0x18;
        let start = self.next_position.unwrap_or(packet.pts.get());
        let end = *self.next_position.insert(start + if is_mpeg1 { 1152 } else { 576 });
        let is_mono = mode >> 6 == 3;
        let changes_channel_count = self.is_mono.replace(is_mono) == Some(!is_mono);
        self.has_mixed_channel_counts |= changes_channel_count;
        Ok(Some(Mp3Frame { samples: start..end, changes_channel_count }))
    }
}
