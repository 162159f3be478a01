//! Encodes textures as scripts, because a page under `file://` can neither fetch data nor upload an image.

use base64::Engine;

use crate::base::texture::{Format, Texture};

/// Returns the texture's site path, which hashes its content so that builds are reproducible.
pub fn compute_path(texture: &Texture) -> String {
    let extent = serde_json::to_vec(&texture.extent).expect("`Extent` serializes to JSON");
    let seed = xxhash_rust::xxh3::xxh3_64(&extent);
    format!("textures/{:016x}.js", xxhash_rust::xxh3::xxh3_64_with_seed(&texture.texels, seed))
}

/// Encodes the texels as a script: filtered for compression, then zlib, then base64. `web/gpu/texels.js` decodes
/// it.
pub fn encode_texture(texture: &Texture) -> String {
    let width = texture.extent.width;
    let filtered = match texture.extent.format {
        Format::Grey8 | Format::Red8 => compute_byte_residuals(&texture.texels, 1, width),
        Format::Rgba8 | Format::Srgba8 => compute_byte_residuals(&texture.texels, 4, width),
        Format::Grey16 => compute_word_residuals(&texture.texels, 1, width),
        Format::Rgba16 => compute_word_residuals(&texture.texels, 4, width),
        Format::Red32Float | Format::Rgba32Float => {
            let floats =
                texture.texels.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes).to_le_bytes());
            split_byte_planes(&floats.collect::<Vec<_>>())
        }
    };
    encode_compressed(&filtered)
}

/// Builds a script that contains `bytes` compressed with zlib, for `loadPacked`.
pub fn encode_compressed(bytes: &[u8]) -> String {
    encode_bytes(&miniz_oxide::deflate::compress_to_vec_zlib(bytes, 4))
}

/// Builds a script that contains `bytes` as base64, for `loadScriptBytes`.
pub fn encode_bytes(bytes: &[u8]) -> String {
    let data = base64::engine::general_purpose::STANDARD.encode(bytes);
    format!("document.currentScript.dataset.texels = \"{data}\";\n")
}

fn compute_byte_residuals(texels: &[u8], channels: usize, width: usize) -> Vec<u8> {
    compute_residuals(texels, channels, channels * width).map(|residual| residual as u8).collect()
}

fn compute_word_residuals(texels: &[u8], channels: usize, width: usize) -> Vec<u8> {
    let samples: Vec<u16> = texels.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect();
    // Residuals are small numbers of either sign; the bias keeps their high byte at zero.
    let biased = compute_residuals(&samples, channels, channels * width)
        .map(|residual| residual.wrapping_add(128).to_le_bytes());
    split_byte_planes(&biased.collect::<Vec<_>>())
}

/// Splits `words` into byte planes: every word's first byte, then every word's second, and so on.
fn split_byte_planes<const BYTES: usize>(words: &[[u8; BYTES]]) -> Vec<u8> {
    (0..BYTES).flat_map(|plane| words.iter().map(move |word| word[plane])).collect()
}

/// Returns the error of predicting each sample from its left, lower and lower-left neighbors. A distance field is
/// nearly planar, so its residuals are near zero.
fn compute_residuals<T: Copy + Into<u16>>(
    samples: &[T],
    pixel_stride: usize,
    row_stride: usize,
) -> impl Iterator<Item = u16> {
    (0..samples.len()).map(move |index| {
        let get_previous =
            |distance: usize| index.checked_sub(distance).map_or(0, |earlier| samples[earlier].into());
        get_previous(0)
            .wrapping_sub(get_previous(pixel_stride))
            .wrapping_sub(get_previous(row_stride))
            .wrapping_add(get_previous(row_stride + pixel_stride))
    })
}
