//! Selects the metadata remover for a binary file.

use super::{image, isobmff, matroska, ogg, riff, tagged_audio};

/// Strips the metadata of `bytes`, detecting the format from the file signature as browsers do. The error string
/// describes the cause.
pub fn strip_binary(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let has_signature = |offset: usize, signature: &[u8]| {
        bytes.get(offset..).is_some_and(|remainder| remainder.starts_with(signature))
    };
    let (format, stripped) = if has_signature(0, b"\xff\xd8") {
        ("JPEG", image::strip_jpeg(bytes))
    } else if has_signature(0, image::PNG_SIGNATURE) {
        ("PNG", image::strip_png(bytes))
    } else if has_signature(0, b"GIF8") {
        ("GIF", image::strip_gif(bytes))
    } else if has_signature(0, b"RIFF") && has_signature(8, b"WEBP") {
        ("WebP", riff::strip_webp(bytes))
    } else if has_signature(0, b"RIFF") && has_signature(8, b"WAVE") {
        ("WAV", riff::strip_wav(bytes))
    } else if has_signature(0, b"OggS") {
        ("Ogg", ogg::strip_ogg(bytes))
    } else if has_signature(0, b"\x1a\x45\xdf\xa3") {
        ("WebM", matroska::strip_matroska(bytes))
    } else if isobmff::FIRST_BOX_TYPES.iter().any(|box_type| has_signature(4, *box_type)) {
        ("MP4 or AVIF", isobmff::strip_isobmff(bytes))
    } else {
        return tagged_audio::strip_tagged_audio(bytes).ok_or_else(|| "unrecognized file format".into());
    };
    stripped.ok_or_else(|| format!("malformed, truncated or unsupported {format} data"))
}
