//! Decodes Shadertoy's volume files to texels.
//!
//! The header is little-endian: a signature, the three sides as `u32`, the channels and a layout as `u8`,
//! and the type of a sample as `u16`. Texels follow, with x changing fastest.

use std::io::{self, Read};

use crate::base::texture::{Extent, Format, Kind};

pub const HEADER_BYTES: usize = 20;
const BYTE_SAMPLES: u16 = 0;
const FLOAT_SAMPLES: u16 = 10;

/// The header of a volume file. It is parsed first, so that limits are checked before any texel is read.
pub struct VolumeHeader {
    channels: usize,
    sample_bytes: usize,
    pub extent: Extent,
}

impl VolumeHeader {
    /// Parses the header from `start`, the first bytes of a file of length `file_bytes`. The error describes the
    /// invalid field.
    pub fn parse(start: &[u8], file_bytes: usize, is_srgb: bool) -> Result<Self, String> {
        let header = start.first_chunk::<HEADER_BYTES>().filter(|header| header.starts_with(b"BIN"));
        let Some(header) = header else {
            return Err("expected the 20-byte header of a Shadertoy volume".into());
        };
        let words = header.as_chunks::<4>().0;
        let [width, height, layers] = [1, 2, 3].map(|index| u32::from_le_bytes(words[index]) as usize);
        if width == 0 || height == 0 || layers == 0 {
            return Err(format!("invalid size {width}x{height}x{layers}; expected nonzero dimensions"));
        }
        let channels = usize::from(header[16]);
        if !(1..=4).contains(&channels) {
            return Err(format!("the header declares {channels} channels; expected 1 to 4"));
        }
        let (sample_bytes, format) = match u16::from_le_bytes([header[18], header[19]]) {
            BYTE_SAMPLES if is_srgb => (1, Format::Srgba8),
            BYTE_SAMPLES if channels == 1 => (1, Format::Red8),
            BYTE_SAMPLES => (1, Format::Rgba8),
            FLOAT_SAMPLES if is_srgb => {
                return Err("the header declares float samples; `srgb=true` requires 8-bit samples".into());
            }
            FLOAT_SAMPLES if channels == 1 => (4, Format::Red32Float),
            FLOAT_SAMPLES => (4, Format::Rgba32Float),
            other => {
                return Err(format!("invalid sample format {other}; expected 0 for bytes or 10 for floats"));
            }
        };
        let expected_bytes: u128 =
            [width, height, layers, channels, sample_bytes].map(|factor| factor as u128).iter().product();
        let actual_bytes = file_bytes.saturating_sub(HEADER_BYTES);
        if actual_bytes as u128 != expected_bytes {
            return Err(format!(
                "expected {expected_bytes} bytes for {width}x{height}x{layers} texels, found {actual_bytes}"
            ));
        }
        let extent = Extent { width, height, layers, kind: Kind::Volume, format };
        Ok(Self { channels, sample_bytes, extent })
    }

    /// Reads the texels from `file`, whose position is just after the header.
    pub fn decode_texels(&self, file: &mut impl Read) -> io::Result<Vec<u8>> {
        let stored_bytes = self.channels * self.sample_bytes;
        let mut samples = vec![0; self.extent.count_bytes() / self.extent.format.bytes() * stored_bytes];
        file.read_exact(&mut samples)?;
        let mut texels = if stored_bytes == self.extent.format.bytes() {
            samples
        } else {
            // Missing channels get OpenGL's default values.
            let opaque_black = match self.sample_bytes {
                1 => vec![0, 0, 0, 255],
                _ => [0.0, 0.0, 0.0, 1.0].map(f32::to_le_bytes).concat(),
            };
            let mut texels = Vec::with_capacity(self.extent.count_bytes());
            for stored in samples.chunks(stored_bytes) {
                texels.extend_from_slice(stored);
                texels.extend_from_slice(&opaque_black[stored_bytes..]);
            }
            texels
        };
        if self.sample_bytes == 4 {
            for float in texels.as_chunks_mut().0 {
                *float = f32::from_le_bytes(*float).to_ne_bytes();
            }
        }
        Ok(texels)
    }
}
