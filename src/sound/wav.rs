//! Encodes the header of a WAV file that contains the output of [`super::to_pcm`].

use super::RATE;
use crate::base::diagnostic::{Diagnostic, Result};

const SAMPLE_BYTES: u16 = 4;

pub fn encode_header(sample_count: usize) -> Result<Vec<u8>> {
    const RIFF_OVERHEAD_BYTES: u32 = 36;
    let data_bytes = u32::try_from(sample_count.saturating_mul(SAMPLE_BYTES.into()));
    let Some(data_bytes) = data_bytes.ok().filter(|&bytes| bytes < u32::MAX - RIFF_OVERHEAD_BYTES) else {
        return Err(Diagnostic::error(format!(
            "{sample_count} samples exceed the WAV limit of 6 hours and 45 minutes"
        )));
    };
    let (integer_format, channels, bits) = (1u16, 2u16, 16u16);
    let fields: [&[u8]; 12] = [
        b"RIFF",
        &(data_bytes + RIFF_OVERHEAD_BYTES).to_le_bytes(),
        b"WAVEfmt ",
        &16u32.to_le_bytes(),
        &integer_format.to_le_bytes(),
        &channels.to_le_bytes(),
        &RATE.to_le_bytes(),
        &(RATE * u32::from(SAMPLE_BYTES)).to_le_bytes(),
        &SAMPLE_BYTES.to_le_bytes(),
        &bits.to_le_bytes(),
        b"data",
        &data_bytes.to_le_bytes(),
    ];
    Ok(fields.concat())
}
