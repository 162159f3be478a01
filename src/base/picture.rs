//! Rendered frames and their PNG encoding.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An image size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// Width in pixels.
    pub width: usize,
    /// Height in pixels.
    pub height: usize,
}

impl Size {
    /// Creates a size of `width` by `height` pixels.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    /// Returns the pixel count.
    pub fn area(self) -> usize {
        self.width * self.height
    }

    /// Multiplies each dimension by `factor`, with a minimum of one pixel.
    pub(crate) fn scale_by(self, factor: f64) -> Self {
        let scale = |side: usize| ((side as f64 * factor).round() as usize).max(1);
        Self::new(scale(self.width), scale(self.height))
    }
}

/// Defaults to 1280x720.
impl Default for Size {
    fn default() -> Self {
        Self::new(1280, 720)
    }
}

/// Parses `WIDTHxHEIGHT`.
impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_dimension = |digits: &str| {
            digits
                .trim()
                .parse::<u32>()
                .ok()
                .filter(|&dimension| dimension > 0)
                .map(|dimension| dimension as usize)
        };
        let dimensions = text
            .split_once(['x', 'X', '×'])
            .and_then(|(width, height)| Some((parse_dimension(width)?, parse_dimension(height)?)));
        dimensions
            .map(|(width, height)| Self::new(width, height))
            .ok_or("expected a size as WIDTHxHEIGHT, such as 1280x720")
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

/// One frame in OpenGL's readback layout: RGBA bytes with the bottom row first.
#[derive(Clone, Debug)]
pub struct Picture<Pixels = Vec<u8>> {
    /// The size in pixels.
    pub size: Size,
    /// Pixel data, four bytes per pixel.
    pub pixels: Pixels,
}

impl<Pixels: AsRef<[u8]>> Picture<Pixels> {
    /// Returns the pixel in column `x` from the left and row `y` from the bottom.
    pub fn pixel(&self, x: usize, y: usize) -> [u8; 4] {
        self.pixels.as_ref().as_chunks().0[y * self.size.width + x]
    }

    /// Iterates over the rows from top to bottom.
    pub fn rows(&self) -> impl Iterator<Item = &[[u8; 4]]> {
        self.pixels.as_ref().as_chunks().0[..self.size.area()].rchunks(self.size.width)
    }

    /// Returns the samples with the top row first, as RGBA if `alpha` is set and as RGB otherwise.
    pub(crate) fn to_top_down(&self, alpha: bool) -> TopDownImage {
        let samples = if alpha {
            self.rows().collect::<Vec<_>>().concat().into_flattened()
        } else {
            let mut samples = vec![[0; 3]; self.size.area()];
            fearless_simd::dispatch!(fearless_simd::Level::new(), _simd => {
                for (target, row) in samples.chunks_mut(self.size.width).zip(self.rows()) {
                    for (sample, &[red, green, blue, _]) in target.iter_mut().zip(row) {
                        *sample = [red, green, blue];
                    }
                }
            });
            samples.into_flattened()
        };
        TopDownImage {
            size: self.size,
            samples,
            color: select_color_type(alpha),
            depth: png::BitDepth::Eight,
        }
    }

    /// Encodes the frame as a PNG file, with an alpha channel if `alpha` is set.
    pub fn to_png(&self, alpha: bool) -> Vec<u8> {
        self.to_top_down(alpha).to_png()
    }
}

pub(crate) fn select_color_type(alpha: bool) -> png::ColorType {
    if alpha { png::ColorType::Rgba } else { png::ColorType::Rgb }
}

/// Image samples with the top row first, as image files store them.
pub(crate) struct TopDownImage {
    pub size: Size,
    pub samples: Vec<u8>,
    pub color: png::ColorType,
    pub depth: png::BitDepth,
}

impl TopDownImage {
    pub fn to_png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.size.width as u32, self.size.height as u32);
        encoder.set_color(self.color);
        encoder.set_depth(self.depth);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_filter(png::Filter::Paeth);
        let result = encoder.write_header().and_then(|mut writer| writer.write_image_data(&self.samples));
        result.expect("the sample count matches the size, and writing to a Vec cannot fail");
        file
    }
}
