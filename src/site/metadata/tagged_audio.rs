//! Metadata removal for the formats that ID3 and APE tags are attached to: MP3, ADTS AAC and FLAC.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::binary::{read_big_endian, read_little_endian_u32};

const ID3V1_SIZE: usize = 128;
const APE_HEADER_SIZE: usize = 32;

/// Strips the tags of an MP3, ADTS AAC or FLAC file. Returns `None` if `bytes` has any other format.
pub fn strip_tagged_audio(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut stream = bytes;
    while let Some(size) = get_tag_size(stream) {
        stream = stream.get(size..)?;
    }
    let leading_tags = &bytes[..bytes.len() - stream.len()];
    while let Some(size) = get_trailing_tag_size(stream) {
        stream = &stream[..stream.len().checked_sub(size)?];
    }
    if stream.starts_with(b"fLaC") {
        return strip_flac(stream);
    }
    Some([build_gapless_tag(leading_tags).unwrap_or_default(), extract_frames(stream)?].concat())
}

/// Returns the size in bytes of the ID3 or APE tag that `bytes` starts with.
fn get_tag_size(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'I', b'D', b'3', 2..=4, _, flags, size @ ..] => {
            let size = size.get(..4)?.iter().fold(0, |size, &digit| size << 7 | usize::from(digit & 0x7f));
            Some(size + if flags & 0x10 == 0 { 10 } else { 20 })
        }
        // Bit 29 of the flags distinguishes a header from a footer.
        _ if bytes.starts_with(b"APETAGEX") && bytes.get(23)? & 0x20 != 0 => {
            Some(APE_HEADER_SIZE + read_little_endian_u32(bytes, 12)?)
        }
        _ => bytes.starts_with(b"TAG").then_some(ID3V1_SIZE),
    }
}

/// Returns the size in bytes of the ID3v1 or APE tag that `bytes` ends with.
fn get_trailing_tag_size(bytes: &[u8]) -> Option<usize> {
    if let Some(footer) = bytes.last_chunk::<APE_HEADER_SIZE>()
        && footer.starts_with(b"APETAGEX")
    {
        let header_size = if footer[23] & 0x80 == 0 { 0 } else { APE_HEADER_SIZE };
        return Some(header_size + read_little_endian_u32(footer, 12)?.max(APE_HEADER_SIZE));
    }
    bytes.last_chunk::<ID3V1_SIZE>()?.starts_with(b"TAG").then_some(ID3V1_SIZE)
}

/// Builds an ID3v2.3 tag with only the encoder delay and padding that iTunes stores in `tags`. Other encoders store
/// these values in the first audio frame.
fn build_gapless_tag(tags: &[u8]) -> Option<Vec<u8>> {
    static GAPLESS_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)iTunSMPB\x00(?: [[:xdigit:]]{8,16}){4}").expect("the pattern is valid")
    });
    let comment = [b"\0eng", GAPLESS_COMMENT.find(tags)?.as_bytes()].concat();
    // The tag size and the frame size are below 128, so each is encoded in one byte.
    let size = comment.len() as u8;
    Some([&b"ID3\x03\0\0\0\0\0"[..], &[size + 10], b"COMM\0\0\0", &[size, 0, 0], &comment].concat())
}

/// Concatenates the audio frames of `stream`, without the tags and padding between them.
fn extract_frames(mut stream: &[u8]) -> Option<Vec<u8>> {
    let input_size = stream.len();
    let mut output = Vec::new();
    let (mut is_synchronized, mut skipped_byte_count) = (false, 0);
    while !stream.is_empty() {
        // Arbitrary data can contain a sync word, so after a gap a frame is accepted only if another frame follows
        // it.
        let is_confirmed =
            |&size: &usize| is_synchronized || stream.get(size..).and_then(get_frame_size).is_some();
        let frame_size = get_frame_size(stream).filter(is_confirmed);
        let size = frame_size.or_else(|| get_tag_size(stream));
        skipped_byte_count += usize::from(size.is_none() && stream[0] != 0);
        let block = stream.split_off(..size.unwrap_or(1).min(stream.len()))?;
        is_synchronized = frame_size.is_some();
        if is_synchronized {
            output.extend(block);
        }
    }
    (!output.is_empty() && skipped_byte_count < input_size / 2).then_some(output)
}

/// Returns the size in bytes of the MPEG audio layer II or III frame, or the ADTS frame, that `bytes` starts with.
fn get_frame_size(bytes: &[u8]) -> Option<usize> {
    let header = read_big_endian(bytes, 0, 4).filter(|header| header >> 21 == 0x7ff)?;
    let (version, layer) = (header >> 19 & 3, header >> 17 & 3);
    // `bit_rates` are in kbit/s; `scale` is the number of samples per frame divided by 8.
    let (bit_rates, scale) = match (version, layer) {
        (2 | 3, 0) => return Some(read_big_endian(bytes, 3, 3)? >> 5 & 0x1fff).filter(|&size| size >= 7),
        (3, 1) => ([32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320], 144),
        (3, 2) => ([32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384], 144),
        (0 | 2, 1 | 2) => ([8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160], 72 * layer),
        _ => return None,
    };
    let bit_rate = 1000 * bit_rates.get((header >> 12 & 15).checked_sub(1)?)?;
    let sample_rate = [44100, 48000, 32000].get(header >> 10 & 3)? / [4, 4, 2, 1][version];
    Some(scale * bit_rate / sample_rate + (header >> 9 & 1))
}

/// Retains the STREAMINFO and SEEKTABLE blocks. Seek offsets are relative to the first frame, so they stay valid.
fn strip_flac(mut stream: &[u8]) -> Option<Vec<u8>> {
    const LAST_BLOCK_FLAG: u8 = 0x80;
    let mut output = stream.split_off(..4)?.to_vec();
    let mut last_header_offset = None;
    loop {
        let block = stream.split_off(..4 + read_big_endian(stream, 1, 3)?)?;
        if matches!(block[0] & !LAST_BLOCK_FLAG, 0 | 3) {
            last_header_offset = Some(output.len());
            output.extend(block);
        }
        if block[0] & LAST_BLOCK_FLAG != 0 {
            output[last_header_offset?] |= LAST_BLOCK_FLAG;
            output.extend(stream);
            return Some(output);
        }
    }
}
