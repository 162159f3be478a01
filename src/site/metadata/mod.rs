//! Removes metadata (location, author, dates, tags, thumbnails, local paths) from media before it is published.
//!
//! Only containers are edited, so compressed samples are copied unchanged. Data that affects presentation is
//! retained: orientation, color profiles, animation and gapless timing.

mod binary;
mod image;
mod isobmff;
mod matroska;
mod ogg;
mod riff;
mod signature;
mod svg;
mod tagged_audio;

use std::path::Path;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths::has_extension;

/// Returns `bytes`, the contents of the image, audio or video file at `path`, without metadata.
///
/// A file whose container cannot be parsed is an error, because its metadata cannot be located.
pub fn strip_metadata(bytes: &[u8], path: &Path) -> Result<Vec<u8>> {
    let stripped =
        if has_extension(path, &["svg"]) { svg::strip_svg(bytes, 0) } else { signature::strip_binary(bytes) };
    stripped.map_err(|cause| {
        Diagnostic::io("remove the metadata of", path, cause)
            .help("re-export the file in the format that matches its extension")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::base::testing::make_seeded_config;

    /// The start of each format, up to its first length field.
    const SIGNATURES: &[&[u8]] = &[
        b"\xff\xd8\xff\xe1",
        image::PNG_SIGNATURE,
        b"GIF89a",
        b"RIFF\x20\0\0\0WEBPVP8X",
        b"RIFF\0\0\0\0WAVEfmt ",
        b"OggS",
        b"\x1a\x45\xdf\xa3",
        b"\0\0\0\x08mdat\0\0\0\0moov\0\0\0\0trak",
        b"\0\0\0\x08mdat\0\0\0\0meta\0\0\0\x0eiinf\0\0\0\0\0\0\0\0\0\0iloc",
        b"ID3\x04",
        b"fLaC",
        b"\xff\xfb",
    ];

    proptest! {
        #![proptest_config(make_seeded_config())]

        #[test]
        fn malformed_files_are_stripped_or_rejected(
            body in prop::collection::vec(prop_oneof![3 => Just(0u8), 1 => 0..16u8, 1 => any::<u8>()], 0..96),
            name in select(&["a.png", "a.svg"]),
        ) {
            for signature in SIGNATURES {
                if let Err(error) = strip_metadata(&[signature, &body[..]].concat(), Path::new(name)) {
                    prop_assert!(error.message.contains(name));
                }
            }
        }
    }
}
