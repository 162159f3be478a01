//! Metadata removal for the RIFF formats, WebP and WAV.

use super::binary::read_little_endian_u32;
use super::image::build_orientation_exif;

const HEADER_SIZE: usize = 12;

/// Iterates over the ID and payload of each chunk after the file header. A payload is clamped to the end of
/// `bytes`, because a streaming encoder leaves its size unset.
fn iterate_chunks(bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut offset = HEADER_SIZE;
    std::iter::from_fn(move || {
        let (start, size) = (offset + 8, read_little_endian_u32(bytes, offset + 4)?);
        offset = start + size.next_multiple_of(2);
        Some((&bytes[start - 8..start - 4], &bytes[start..bytes.len().min(start + size)]))
    })
}

fn build_riff(form_type: &[u8], chunks: &[(&[u8], &[u8])]) -> Vec<u8> {
    let mut output = [b"RIFF\0\0\0\0", form_type].concat();
    for &(id, payload) in chunks {
        output.extend(id);
        output.extend((payload.len() as u32).to_le_bytes());
        output.extend(payload);
        output.resize(output.len().next_multiple_of(2), 0);
    }
    let size = output.len() as u32 - 8;
    output[4..8].copy_from_slice(&size.to_le_bytes());
    output
}

pub fn strip_wav(bytes: &[u8]) -> Option<Vec<u8>> {
    let find_chunk = |expected_id: &[u8]| iterate_chunks(bytes).find(|&(id, _)| id == expected_id);
    let chunks = [Some(find_chunk(b"fmt ")?), find_chunk(b"fact"), Some(find_chunk(b"data")?)];
    Some(build_riff(b"WAVE", &chunks.into_iter().flatten().collect::<Vec<_>>()))
}

pub fn strip_webp(bytes: &[u8]) -> Option<Vec<u8>> {
    const EXIF_FLAG: u8 = 0x08;
    const XMP_FLAG: u8 = 0x04;
    let bytes = bytes.get(..8 + read_little_endian_u32(bytes, 4)?)?;
    let exif = iterate_chunks(bytes).find(|(id, _)| id == b"EXIF");
    let exif = exif.and_then(|(_, payload)| build_orientation_exif(payload));
    let retained_ids: [&[u8]; 7] = [b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP"];
    let mut chunks: Vec<_> = iterate_chunks(bytes).filter(|(id, _)| retained_ids.contains(id)).collect();
    let is_extended = chunks.first()?.0 == b"VP8X";
    chunks.extend(exif.as_deref().map(|payload| (&b"EXIF"[..], payload)));
    let mut output = build_riff(b"WEBP", &chunks);
    if is_extended {
        let flags = output.get_mut(HEADER_SIZE + 8)?;
        *flags = *flags & !(EXIF_FLAG | XMP_FLAG) | if exif.is_some() { EXIF_FLAG } else { 0 };
    }
    Some(output)
}
