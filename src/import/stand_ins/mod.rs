//! Generates placeholders for Shadertoy's stock media, which cannot be redistributed.
//!
//! Each placeholder has the size, the channels and approximately the colors of the original.

mod beat;
mod font;
mod noise;
mod scenery;
mod surfaces;
#[cfg(test)]
mod tests;

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageFormat, RgbaImage};
use rayon::prelude::*;

use super::media::{MediaKind, StockFile};
use crate::export::stock_media;
use scenery::Environment;
use surfaces::{Material, Relief};

/// Generates the contents of `file`, in the format that its extension specifies.
pub fn generate_placeholder(file: &StockFile) -> Vec<u8> {
    let name = stock_media::find_by_path(&file.path).map_or("", |medium| medium.name);
    let is_png = file.path.ends_with("png");
    let image = match file.kind {
        MediaKind::Music => return beat::generate_wav(),
        // Shaders chroma-key the green background of these two videos.
        MediaKind::Video if matches!(name, "Britney Spears" | "Claude Van Damme") => {
            return scenery::encode_clip(scenery::sample_dancer);
        }
        MediaKind::Video => return scenery::encode_clip(scenery::sample_street),
        MediaKind::Volume => return noise::generate_volume(if name == "Gray Noise3D" { 1 } else { 4 }),
        MediaKind::Cubemap => generate_cube_face(name, file.face),
        MediaKind::Texture => generate_texture(name, is_png),
    };
    let mut bytes = Cursor::new(Vec::new());
    let result = if is_png {
        image.write_to(&mut bytes, ImageFormat::Png)
    } else {
        JpegEncoder::new_with_quality(&mut bytes, 90).encode_image(&DynamicImage::from(image).into_rgb8())
    };
    result.expect("writing to a Vec cannot fail");
    bytes.into_inner()
}

fn generate_texture(name: &str, is_png: bool) -> RgbaImage {
    let surface =
        |side, mean, contrast, relief| Material { side, mean, contrast, relief }.render_texture(name);
    let clouds = |across, up, roughness| Relief::Clouds { cells: [across, up], roughness };
    match name {
        "Bayer" => keep_red_channel(noise::generate_bayer_matrix()),
        "Blue Noise" => noise::generate_blue_noise(),
        "Font 1" => font::draw_font_texture(),
        "Gray Noise Medium" => keep_red_channel(noise::generate_white_noise(256, 1)),
        "Gray Noise Small" => keep_red_channel(noise::generate_white_noise(64, 2)),
        "RGBA Noise Small" => noise::generate_white_noise(64, 3),
        "London" => render_image(512, 512, |x, y| to_opaque(scenery::sample_street(x - 0.5, y, 0.3))),
        "Nyancat" => scenery::generate_sprites(),
        "Abstract 1" => surface(1024, [63, 70, 55], 52, Relief::Stones { across: 6 }),
        "Abstract 2" => surface(512, [123, 102, 78], 48, Relief::Weave),
        "Abstract 3" => surface(1024, [130, 119, 106], 35, clouds(6, 4, 0.55)),
        "Lichen" => surface(1024, [80, 85, 80], 50, clouds(4, 12, 0.9)),
        "Organic 1" => surface(1024, [142, 122, 90], 50, clouds(8, 12, 0.95)),
        "Organic 2" => surface(1024, [105, 69, 51], 50, clouds(24, 24, 0.8)),
        "Organic 3" => surface(1024, [116, 113, 110], 29, clouds(6, 6, 1.0)),
        "Organic 4" => surface(1024, [148, 117, 104], 31, clouds(5, 5, 0.85)),
        "Pebbles" => keep_red_channel(surface(512, [94, 94, 94], 40, Relief::Stones { across: 12 })),
        "Rock Tiles" => surface(512, [153, 128, 115], 27, Relief::Slabs),
        "Rusty Metal" => surface(512, [121, 118, 123], 18, clouds(4, 2, 0.75)),
        "Stars" => surface(512, [85, 65, 49], 34, Relief::Stars),
        "Wood" => surface(1024, [147, 80, 41], 19, clouds(2, 32, 0.85)),
        // Shadertoy's PNGs are mostly noise, and its JPEGs are mostly photographs.
        _ if is_png => noise::generate_offset_noise(),
        _ => surface(512, [128, 120, 110], 40, clouds(4, 4, 0.7)),
    }
}

fn generate_cube_face(name: &str, face: usize) -> RgbaImage {
    let is_blurred = name.ends_with("Blurred");
    let (environment, side) = match name.trim_end_matches(" Blurred") {
        "St. Peter's Basilica" => (Environment::HALL, 256),
        "Uffizi Gallery" => (Environment::COURT, 512),
        _ => (Environment::WOOD, 256),
    };
    environment.render_face(face, if is_blurred { 64 } else { side }, is_blurred)
}

/// Zeroes green and blue. Shadertoy's grayscale images have one channel, so they are sampled as red.
fn keep_red_channel(mut image: RgbaImage) -> RgbaImage {
    for pixel in image.pixels_mut() {
        pixel.0 = [pixel[0], 0, 0, 255];
    }
    image
}

/// Renders an image by calling `color` at each pixel center, in 0..1 with y down. It must return channels in 0..1.
fn render_image(width: u32, height: u32, color: impl Fn(f32, f32) -> [f32; 4] + Sync) -> RgbaImage {
    let mut image = RgbaImage::new(width, height);
    image.par_chunks_mut(4 * width as usize).enumerate().for_each(|(row, pixels)| {
        for (column, pixel) in pixels.as_chunks_mut().0.iter_mut().enumerate() {
            let channels = color((column as f32 + 0.5) / width as f32, (row as f32 + 0.5) / height as f32);
            *pixel = channels.map(|channel| (channel * 255.0 + 0.5) as u8);
        }
    });
    image
}

fn to_opaque([red, green, blue]: [f32; 3]) -> [f32; 4] {
    [red, green, blue, 1.0]
}
