//! Metadata removal for JPEG, PNG and GIF. Each function copies the allowlisted blocks and drops data after the
//! image.

use image::metadata::Orientation;

use super::binary::read_big_endian;

pub const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// The chunks that hold pixels, color information, pixel density or animation.
const RETAINED_PNG_CHUNKS: [&[u8]; 18] = [
    b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"cICP", b"mDCV",
    b"cLLI", b"sBIT", b"bKGD", b"pHYs", b"acTL", b"fcTL", b"fdAT",
];

/// The application extensions that hold a loop count or an ICC profile.
const RETAINED_GIF_APPLICATIONS: [&[u8]; 3] = [b"NETSCAPE2.0", b"ANIMEXTS1.0", b"ICCRGBG1012"];

const EXIF_PREFIX: &[u8] = b"Exif\0\0";

/// Builds an Exif block (TIFF header, one tag) with only the orientation of `exif`. Returns `None` if the
/// orientation is the default.
pub fn build_orientation_exif(exif: &[u8]) -> Option<Vec<u8>> {
    let orientation = Orientation::from_exif_chunk(exif.strip_prefix(EXIF_PREFIX).unwrap_or(exif))?;
    let (header, entry) = (b"MM\0\x2a\0\0\0\x08\0\x01", b"\x01\x12\0\x03\0\0\0\x01\0");
    (orientation != Orientation::NoTransforms)
        .then(|| [&header[..], entry, &[orientation.to_exif()], &[0; 6]].concat())
}

pub fn strip_jpeg(bytes: &[u8]) -> Option<Vec<u8>> {
    const END_OF_IMAGE: u8 = 0xd9;
    const START_OF_SCAN: u8 = 0xda;
    // Stuffed zeros, restart markers and fill bytes do not start a segment.
    let find_marker = |data: &[u8]| {
        let is_marker = |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7 | 0xff);
        data.windows(2).position(is_marker).unwrap_or(data.len())
    };
    let (mut output, mut remainder) = (bytes[..2].to_vec(), &bytes[2..]);
    let mut has_scan = false;
    loop {
        remainder = &remainder[find_marker(remainder)..];
        // Browsers display a file that lacks the final marker.
        let marker = remainder.get(1).copied().unwrap_or(END_OF_IMAGE);
        if marker == END_OF_IMAGE {
            output.extend([0xff, END_OF_IMAGE]);
            return has_scan.then_some(output);
        }
        let payload = remainder.get(4..2 + read_big_endian(remainder, 2, 2)?)?;
        remainder = &remainder[4 + payload.len()..];
        if let Some(payload) = filter_jpeg_segment(marker, payload) {
            output.extend([0xff, marker]);
            output.extend((payload.len() as u16 + 2).to_be_bytes());
            output.extend(payload);
        }
        if marker == START_OF_SCAN {
            output.extend(remainder.split_off(..find_marker(remainder))?);
            has_scan = true;
        }
    }
}

/// Returns the payload to publish for a segment, or `None` to drop the segment.
fn filter_jpeg_segment(marker: u8, payload: &[u8]) -> Option<Vec<u8>> {
    match marker {
        // The two zeros are the thumbnail's width and height.
        0xe0 if payload.starts_with(b"JFIF\0") => Some([payload.get(..12)?, &[0, 0]].concat()),
        0xe1 if payload.starts_with(EXIF_PREFIX) => {
            Some([EXIF_PREFIX, &build_orientation_exif(payload)?].concat())
        }
        0xe2 if payload.starts_with(b"ICC_PROFILE\0") => Some(payload.into()),
        // The Adobe (APP14) segment specifies the color transform.
        0xee if payload.starts_with(b"Adobe") => Some(payload.get(..12)?.into()),
        0xe0..=0xef | 0xfe => None,
        _ => Some(payload.into()),
    }
}

pub fn strip_png(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut output, mut remainder) = (PNG_SIGNATURE.to_vec(), &bytes[PNG_SIGNATURE.len()..]);
    loop {
        let chunk = remainder.split_off(..12 + read_big_endian(remainder, 0, 4)?)?;
        let chunk_type = &chunk[4..8];
        if RETAINED_PNG_CHUNKS.contains(&chunk_type) {
            output.extend(chunk);
        } else if chunk_type == b"eXIf"
            && let Some(exif) = build_orientation_exif(&chunk[8..chunk.len() - 4])
        {
            let body = [chunk_type, &exif].concat();
            output.extend((exif.len() as u32).to_be_bytes());
            output.extend(&body);
            output.extend(crc32fast::hash(&body).to_be_bytes());
        }
        if chunk_type == b"IEND" || remainder.is_empty() {
            return Some(output);
        }
    }
}

pub fn strip_gif(bytes: &[u8]) -> Option<Vec<u8>> {
    const TRAILER: u8 = 0x3b;
    let get_palette_size = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6usize << (flags & 7) };
    let mut remainder = bytes;
    let mut output = remainder.split_off(..13 + get_palette_size(*bytes.get(10)?))?.to_vec();
    while !matches!(remainder, [] | [TRAILER, ..]) {
        let (mut length, is_retained) = match remainder {
            // An image descriptor, its palette and its LZW code size.
            [0x2c, ..] => (11 + get_palette_size(*remainder.get(9)?), true),
            [0x21, 0xff, 11, name @ ..] => (2, RETAINED_GIF_APPLICATIONS.contains(&name.get(..11)?)),
            // The graphic control extension has a frame's delay and transparency.
            [0x21, label, ..] => (2, *label == 0xf9),
            _ => return None,
        };
        while let sub_block_size @ 1.. = *remainder.get(length)? {
            length += 1 + usize::from(sub_block_size);
        }
        let block = remainder.split_off(..=length)?;
        if is_retained {
            output.extend(block);
        }
    }
    output.push(TRAILER);
    Some(output)
}
