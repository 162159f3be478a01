//! Finds the bytes of a sound file that symphonia misparses. They are overridden on reading; the file is not
//! modified.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Minimum data size that is treated as a placeholder. A program that writes WAV to a pipe cannot know the size,
/// and writes a value near 2 or 4 GiB.
const MIN_PLACEHOLDER_SIZE: u64 = 0x7fff_0000;
const ID3_HEADER_BYTES: u64 = 10;

/// A range of file offsets that reads as `value`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ByteOverride {
    range: Range<u64>,
    value: u8,
}

impl ByteOverride {
    /// Applies the override to `buffer`, which holds the file's bytes from `offset`.
    pub fn apply_to_buffer(&self, buffer: &mut [u8], offset: u64) {
        let to_index = |position: u64| position.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let indices = to_index(self.range.start)..to_index(self.range.end);
        buffer[indices].fill(self.value);
    }
}

/// Returns the overrides that `file` needs. Stops at the first read error, which the demuxer then reports.
pub fn find_overrides(file: impl Read + Seek, byte_count: u64) -> Vec<ByteOverride> {
    let mut file = BufReader::with_capacity(1 << 16, file);
    let mut overrides = Vec::new();
    let _ = match file.rewind().and_then(|()| read_array(&mut file)) {
        Ok([b'R', b'I', b'F', b'F']) => override_wav_sizes(&mut file, byte_count, &mut overrides),
        Ok([b'I', b'D', b'3', _] | [0xff, 0xe0..=0xff, ..]) => {
            override_inner_id3_tags(&mut file, &mut overrides)
        }
        _ => Ok(()),
    };
    overrides
}

fn read_array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

/// Extends the RIFF size if the data chunk does not fit in it, and the data size to the end of the file if it was
/// never filled in. `file` is positioned after the `RIFF` marker.
fn override_wav_sizes(
    file: &mut (impl Read + Seek),
    byte_count: u64,
    overrides: &mut Vec<ByteOverride>,
) -> io::Result<()> {
    let mut set_size = |offset: u64, size: u32| {
        let bytes = (offset..).zip(size.to_le_bytes());
        overrides.extend(bytes.map(|(offset, value)| ByteOverride { range: offset..offset + 1, value }));
    };
    // symphonia interprets `u32::MAX` as an unknown size.
    let unknown_size = u32::MAX;
    let riff_end = 8 + u64::from(u32::from_le_bytes(read_array(file)?));
    let mut offset = 12;
    loop {
        file.seek(SeekFrom::Start(offset))?;
        let name = read_array(file)?;
        let size = u64::from(u32::from_le_bytes(read_array(file)?));
        let end = offset + 8 + size;
        if name == *b"data" {
            // An empty data chunk may be followed by tags, in which case the RIFF size covers the file.
            let is_unfinished = size == 0 && riff_end != byte_count;
            if is_unfinished || (size >= MIN_PLACEHOLDER_SIZE && end > byte_count) {
                set_size(4, unknown_size);
                set_size(
                    offset + 4,
                    byte_count.saturating_sub(offset + 8).try_into().unwrap_or(unknown_size),
                );
            } else if riff_end < end {
                set_size(4, unknown_size);
            }
            return Ok(());
        }
        offset = end.next_multiple_of(2);
    }
}

/// Zeroes each ID3v2 tag but the first in concatenated MP3s, because a cover image can resemble MPEG frames.
fn override_inner_id3_tags(
    file: &mut BufReader<impl Read + Seek>,
    overrides: &mut Vec<ByteOverride>,
) -> io::Result<()> {
    file.rewind()?;
    while file.skip_until(b'I')? > 0 {
        // Reads the rest of the tag's header and the identifier of the tag's first frame.
        let bytes: [u8; 12] = read_array(file)?;
        let (size, frame_id) = (&bytes[5..9], &bytes[9..]);
        let is_tag = matches!(bytes, [b'D', b'3', 2..=4, 0, ..])
            && size.is_ascii()
            && frame_id.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        file.seek_relative(-(bytes.len() as i64))?;
        if is_tag {
            let start = file.stream_position()? - 1;
            let body_bytes = size.iter().fold(0, |total, &digit| total << 7 | u64::from(digit));
            let end = file.seek(SeekFrom::Start(start + ID3_HEADER_BYTES + body_bytes))?;
            overrides.extend((start > 0).then_some(ByteOverride { range: start..end, value: 0 }));
        }
    }
    Ok(())
}
