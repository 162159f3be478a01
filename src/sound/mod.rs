//! Audio processing: file decoding, track timelines and the audio texture.
//!
//! Every result depends only on the sample position, so a single frame, a slice and a full recording are
//! consistent.

mod analyzer;
mod codec;
mod downmix;
mod file;
mod live;
mod mp3;
mod mp4;
mod packets;
mod repair;
mod resample;
#[cfg(test)]
mod tests;
mod track;
pub mod wav;

pub use analyzer::{Analyzer, TEXTURE_EXTENT};
pub use file::{SoundDecoder, SoundMetadata};
pub use live::LiveAnalyzer;
pub use track::{BlockCache, BlockSource, Timeline};

use crate::glsl::uniforms::SAMPLE_RATE;

/// The output sample rate in Hz. Every sound is resampled to it.
pub const RATE: u32 = SAMPLE_RATE as u32;

/// A left and right sample pair, from -1 to 1.
pub type Stereo = [f32; 2];

pub const SILENCE: Stereo = [0.0; 2];

/// Converts `seconds` to the nearest sample position.
pub fn seconds_to_samples(seconds: f64) -> i64 {
    // The clamp prevents overflow when offsets are added to the position.
    (seconds * SAMPLE_RATE).round().clamp(-1e18, 1e18) as i64
}

pub fn samples_to_seconds(samples: i64) -> f64 {
    samples as f64 / SAMPLE_RATE
}

/// Encodes `samples` as interleaved signed 16-bit little-endian PCM.
pub fn to_pcm(samples: &[Stereo]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(4 * samples.len());
    for level in samples.as_flattened() {
        bytes.extend(((level * 32768.0).round_ties_even() as i16).to_le_bytes());
    }
    bytes
}

pub fn from_pcm(bytes: &[u8]) -> Vec<Stereo> {
    let level = |low, high| f32::from(i16::from_le_bytes([low, high])) / 32768.0;
    bytes.as_chunks().0.iter().map(|&[a, b, c, d]| [level(a, b), level(c, d)]).collect()
}

/// Formats `seconds` as `M:SS.T`, such as `3:07.5`.
fn format_time(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}
