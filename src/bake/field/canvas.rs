//! One cell of a texture being baked, and the encoding of distances.

use crate::base::deadline::Deadline;
use crate::base::picture::Size;
use crate::base::texture::{Extent, Format};

pub struct Canvas<'a> {
    pub size: Size,
    pub encoding: Encoding,
    /// The bake's deadline. Generators skip their remaining work once it has expired.
    pub deadline: Deadline,
    /// Texel rows from bottom to top, initially zero.
    pub rows: Vec<&'a mut [u8]>,
}

impl<'a> Canvas<'a> {
    /// Splits `texels` into cells: left to right, then bottom to top, then layer by layer.
    pub fn split_cells(
        texels: &'a mut [u8],
        extent: Extent,
        size: Size,
        spread: f64,
        deadline: Deadline,
    ) -> Vec<Self> {
        let encoding = Encoding { spread: spread as f32, format: extent.format };
        let columns = extent.width / size.width;
        let count = columns * extent.height / size.height * extent.layers;
        let mut cells: Vec<_> =
            (0..count).map(|_| Self { size, encoding, deadline, rows: Vec::new() }).collect();
        for (index, row) in texels.chunks_mut(size.width * extent.format.bytes()).enumerate() {
            cells[index / columns / size.height * columns + index % columns].rows.push(row);
        }
        cells
    }

    /// Returns the signed distances in the four channels of the texel at (`x`, `y`).
    #[inline(always)]
    pub fn read_channels(&self, x: usize, y: usize) -> [f32; 4] {
        let levels: [f32; 4] = if self.encoding.format == Format::Rgba8 {
            self.rows[y].as_chunks::<4>().0[x].map(f32::from)
        } else {
            bytemuck::cast::<_, [u16; 4]>(self.rows[y].as_chunks::<8>().0[x]).map(f32::from)
        };
        levels.map(|level| level * self.encoding.get_quantization_step() - self.encoding.spread)
    }

    pub fn fill_coverage(&mut self, coverage: &[u8]) {
        for (row, coverage) in self.rows.iter_mut().zip(coverage.chunks(self.size.width)) {
            if self.encoding.format == Format::Grey8 {
                row.copy_from_slice(coverage);
            } else {
                row.as_chunks_mut().0.iter_mut().zip(coverage).for_each(|(texel, &byte)| *texel = [byte; 2]);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Encoding {
    pub spread: f32,
    pub format: Format,
}

impl Encoding {
    /// Returns clamp(0.5 + `distance` / (2 x spread)) times `max_level`, rounded, in the low bits.
    #[inline(always)]
    fn quantize_distance(self, distance: f32, max_level: f32) -> u32 {
        // Adding 2^23 rounds to an integer in the mantissa, and vectorizes where a cast does not.
        ((0.5 + distance * (0.5 / self.spread)).clamp(0.0, 1.0) * max_level + 8_388_608.0).to_bits()
    }

    /// Returns the distance in texels between consecutive levels of a four-channel format.
    #[inline(always)]
    pub fn get_quantization_step(self) -> f32 {
        self.spread * if self.format == Format::Rgba8 { 2.0 / 255.0 } else { 2.0 / 65535.0 }
    }

    /// Stores up to `N` four-channel texels, from the signed distances of each channel.
    #[inline(always)]
    pub fn store_channels<const N: usize>(self, channels: [[f32; N]; 4], texels: &mut [u8]) {
        let max_level = if self.format == Format::Rgba8 { 255.0 } else { 65535.0 };
        let levels =
            channels.map(|distances| distances.map(|distance| self.quantize_distance(distance, max_level)));
        let texel_levels = (0..N).map(|index| levels.map(|channel| channel[index]));
        if self.format == Format::Rgba8 {
            for (texel, levels) in texels.as_chunks_mut().0.iter_mut().zip(texel_levels) {
                *texel = levels.map(|level| level as u8);
            }
        } else {
            for (texel, levels) in texels.as_chunks_mut::<8>().0.iter_mut().zip(texel_levels) {
                *texel = bytemuck::cast(levels.map(|level| level as u16));
            }
        }
    }

    /// Stores signed `distances` in `row`.
    pub fn store_distances(self, distances: &[f32], row: &mut [u8]) {
        if self.format == Format::Grey8 {
            row.iter_mut()
                .zip(distances)
                .for_each(|(texel, &distance)| *texel = self.quantize_distance(distance, 255.0) as u8);
        } else {
            for (texel, &distance) in row.as_chunks_mut().0.iter_mut().zip(distances) {
                *texel = (self.quantize_distance(distance, 65535.0) as u16).to_ne_bytes();
            }
        }
    }

    /// Stores unsigned `distances` in `texels`, which hold all ones inside and zero outside.
    #[inline(always)]
    pub fn store_keeping_sign<const N: usize>(self, distances: [f32; N], texels: &mut [u8]) {
        // Inverting a level's bits mirrors it about the outline's 0.5.
        let outside = |max_level: f32| distances.map(|distance| self.quantize_distance(-distance, max_level));
        let flip = |texels: &mut [u8], levels: &[u8]| {
            texels.iter_mut().zip(levels).for_each(|(texel, level)| *texel ^= level)
        };
        if self.format == Format::Grey8 {
            return flip(texels, &outside(255.0).map(|level| level as u8));
        }
        let levels = outside(65535.0).map(|level| (level as u16).to_ne_bytes());
        match texels.get_mut(..2 * N) {
            // With a constant length, the whole row compiles to one instruction.
            Some(whole) => flip(whole, levels.as_flattened()),
            None => flip(texels, levels.as_flattened()),
        }
    }
}
