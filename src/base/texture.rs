//! Texture data for upload to a GPU, embedding in a web page, or PNG export.

use serde::{Deserialize, Serialize};

use crate::base::picture::{Size, TopDownImage};

/// How a texel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// One byte, read in all four channels.
    Grey8,
    /// Two bytes in native byte order, read in all four channels.
    Grey16,
    /// Four 8-bit channels.
    Rgba8,
    /// Four 8-bit channels, with red, green and blue decoded from sRGB to linear when sampled.
    Srgba8,
    /// One byte, read as red, with no green or blue and an alpha of 1.
    Red8,
    /// One `f32` in native byte order, read as red, with no green or blue and an alpha of 1.
    Red32Float,
    /// Four 16-bit channels in native byte order.
    Rgba16,
    /// Four `f32` channels in native byte order.
    Rgba32Float,
}

impl Format {
    /// Returns the number of bytes per texel.
    pub fn bytes(self) -> usize {
        match self {
            Self::Grey8 | Self::Red8 => 1,
            Self::Grey16 => 2,
            Self::Rgba8 | Self::Srgba8 | Self::Red32Float => 4,
            Self::Rgba16 => 8,
            Self::Rgba32Float => 16,
        }
    }
}

/// Which kind of sampler reads a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// `sampler2D`
    Flat,
    /// `sampler2DArray`
    Array,
    /// `samplerCube`
    Cube,
    /// `sampler3D`
    Volume,
}

/// The width and height in texels of each face that a cubemap pass draws.
pub(crate) const CUBE_SIDE: usize = 1024;

/// Converts an sRGB `level` in 0..=1 to linear.
pub(crate) fn decode_srgb(level: f32) -> f32 {
    if level <= 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

/// A texture's dimensions and format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Extent {
    /// Width in texels.
    pub width: usize,
    /// Height in texels.
    pub height: usize,
    /// The layers of an array, the faces of a cube or the depth of a volume; otherwise 1.
    pub layers: usize,
    /// The sampler type that reads the texture.
    pub kind: Kind,
    /// How a texel is stored.
    pub format: Format,
}

impl Extent {
    pub(crate) const fn new_2d(size: Size, format: Format) -> Self {
        Self { width: size.width, height: size.height, layers: 1, kind: Kind::Flat, format }
    }

    pub(crate) fn count_row_bytes(self) -> usize {
        self.width * self.format.bytes()
    }

    pub(crate) fn count_layer_bytes(self) -> usize {
        self.count_row_bytes() * self.height
    }

    pub(crate) fn count_bytes(self) -> usize {
        self.count_layer_bytes() * self.layers
    }

    /// Returns the size of one layer.
    pub(crate) fn to_size(self) -> Size {
        Size::new(self.width, self.height)
    }

    /// Reverses the row order of each layer of `texels`.
    pub(crate) fn flip_vertically(self, texels: &mut [u8]) {
        let mut layers: Vec<&mut [u8]> = texels.chunks_mut(self.count_layer_bytes()).collect();
        for layer in &mut layers {
            let mut rows = layer.chunks_mut(self.count_row_bytes());
            while let (Some(low), Some(high)) = (rows.next(), rows.next_back()) {
                low.swap_with_slice(high);
            }
        }
        // Flipping a cubemap also swaps its top and bottom faces.
        if let (Kind::Cube, [_, _, top, bottom, _, _]) = (self.kind, &mut layers[..]) {
            top.swap_with_slice(bottom);
        }
    }
}

/// A baked text or a decoded image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Texture {
    /// Cache key, equal for textures built from the same inputs.
    pub key: u64,
    /// The dimensions and format.
    pub extent: Extent,
    /// Texel data in layer order. Each layer starts with the row at v = 0.
    #[serde(with = "serde_bytes")]
    pub texels: Vec<u8>,
}

impl Texture {
    /// Returns the four channels of a texel in 0..1, as a shader samples them.
    pub fn texel(&self, x: usize, y: usize, layer: usize) -> [f32; 4] {
        let Extent { width, height, format, .. } = self.extent;
        let bytes = &self.texels[((layer * height + y) * width + x) * format.bytes()..];
        let short = |index: usize| f32::from(u16::from_ne_bytes(bytes.as_chunks().0[index])) / 65535.0;
        let byte = |index: usize| f32::from(bytes[index]) / 255.0;
        let float = |index: usize| f32::from_ne_bytes(bytes.as_chunks().0[index]);
        match format {
            Format::Grey8 => [byte(0); 4],
            Format::Grey16 => [short(0); 4],
            Format::Rgba8 => std::array::from_fn(byte),
            Format::Srgba8 => [decode_srgb(byte(0)), decode_srgb(byte(1)), decode_srgb(byte(2)), byte(3)],
            Format::Red8 => [byte(0), 0.0, 0.0, 1.0],
            Format::Red32Float => [float(0), 0.0, 0.0, 1.0],
            Format::Rgba16 => std::array::from_fn(short),
            Format::Rgba32Float => std::array::from_fn(float),
        }
    }

    /// Encodes a top-down PNG at the stored bit depth (at most 16), with the layers stacked vertically, the first
    /// on top.
    pub fn to_png(&self) -> Vec<u8> {
        let Extent { width, height, layers, format, .. } = self.extent;
        let stack = self.texels.chunks(self.extent.count_layer_bytes());
        let mut samples =
            stack.flat_map(|layer| layer.rchunks(self.extent.count_row_bytes())).collect::<Vec<_>>().concat();
        let (color, depth) = match format {
            Format::Grey8 | Format::Red8 => (png::ColorType::Grayscale, png::BitDepth::Eight),
            Format::Grey16 | Format::Red32Float => (png::ColorType::Grayscale, png::BitDepth::Sixteen),
            Format::Rgba8 | Format::Srgba8 => (png::ColorType::Rgba, png::BitDepth::Eight),
            Format::Rgba16 | Format::Rgba32Float => (png::ColorType::Rgba, png::BitDepth::Sixteen),
        };
        if matches!(format, Format::Red32Float | Format::Rgba32Float) {
            let short = |&bytes: &[u8; 4]| (f32::from_ne_bytes(bytes) * 65535.0).round() as u16;
            samples = samples.as_chunks().0.iter().map(short).flat_map(u16::to_ne_bytes).collect();
        }
        if depth == png::BitDepth::Sixteen {
            for pair in samples.as_chunks_mut().0 {
                *pair = u16::from_ne_bytes(*pair).to_be_bytes();
            }
        }
        TopDownImage { size: Size::new(width, height * layers), samples, color, depth }.to_png()
    }
}
