//! Noise and dither textures, and the random numbers that the other placeholders use.

use image::{Rgba, RgbaImage};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const VOLUME_SIDE: u32 = 32;

/// Hashes a lattice point to eight pseudorandom bytes.
pub fn hash_to_bytes([x, y, z]: [u32; 3], seed: u64) -> [u8; 8] {
    let point = u64::from(x) ^ u64::from(y) << 21 ^ u64::from(z) << 42;
    xxh3_64_with_seed(&point.to_le_bytes(), seed).to_le_bytes()
}

/// Hashes a lattice point to a pseudorandom value from 0 to 1.
pub fn hash_to_unit(point: [u32; 3], seed: u64) -> f32 {
    let [low, high, ..] = hash_to_bytes(point, seed);
    f32::from(u16::from_le_bytes([low, high])) / 65535.0
}

/// Samples value noise, from -0.5 to 0.5, on a lattice of `columns` by `rows` cells that tiles the unit square.
pub fn sample_noise(x: f32, y: f32, [columns, rows]: [u32; 2], seed: u64) -> f32 {
    let (x, y) = (x * columns as f32, y * rows as f32);
    let (column, row) = (x as u32, y as u32);
    let corner = |right: u32, down: u32| {
        hash_to_unit([(column + right) % columns, (row + down) % rows, columns], seed)
    };
    let ease = |from: f32, to: f32, t: f32| from + (to - from) * t * t * (3.0 - 2.0 * t);
    let (along, down) = (x - column as f32, y - row as f32);
    ease(ease(corner(0, 0), corner(1, 0), along), ease(corner(0, 1), corner(1, 1), along), down) - 0.5
}

/// Generates white noise with four independent channels.
pub fn generate_white_noise(side: u32, seed: u64) -> RgbaImage {
    RgbaImage::from_fn(side, side, |x, y| {
        let [red, green, blue, alpha, ..] = hash_to_bytes([x, y, 0], seed);
        Rgba([red, green, blue, alpha])
    })
}

/// Generates noise whose green is red offset by (37, 17), and whose alpha is blue offset likewise. Shaders rely on
/// this for 3D noise.
pub fn generate_offset_noise() -> RgbaImage {
    const SIDE: u32 = 256;
    let plain = generate_white_noise(SIDE, 0);
    RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let (texel, shifted_texel) = (plain[(x, y)], plain[((x + SIDE - 37) % SIDE, (y + SIDE - 17) % SIDE)]);
        Rgba([texel[0], shifted_texel[0], texel[2], shifted_texel[2]])
    })
}

/// Generates the 8x8 ordered dither matrix.
pub fn generate_bayer_matrix() -> RgbaImage {
    RgbaImage::from_fn(8, 8, |x, y| {
        let mut rank = 0;
        for bit in 0..3 {
            rank = 4 * rank + 2 * ((x ^ y) >> bit & 1) + (y >> bit & 1);
        }
        Rgba([(rank * 255 / 63) as u8; 4])
    })
}

/// Generates blue noise: a uniform histogram with no low frequencies.
pub fn generate_blue_noise() -> RgbaImage {
    const TILE: usize = 256;
    let channels: Vec<Vec<f32>> = (0..4).into_par_iter().map(|seed| generate_blue_tile(TILE, seed)).collect();
    RgbaImage::from_fn(1024, 1024, |x, y| {
        let index = y as usize % TILE * TILE + x as usize % TILE;
        Rgba(std::array::from_fn(|channel| (channels[channel][index] * 256.0) as u8))
    })
}

/// Generates a blue noise tile by repeatedly high-pass filtering white noise and equalizing its histogram.
fn generate_blue_tile(side: usize, seed: u64) -> Vec<f32> {
    let count = side * side;
    let mut values: Vec<f32> = (0..count).map(|index| hash_to_unit([index as u32, 0, 0], seed)).collect();
    for _ in 0..5 {
        let blurred = blur_axis(&blur_axis(&values, 1), side);
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_unstable_by(|&a, &b| (values[a] - blurred[a]).total_cmp(&(values[b] - blurred[b])));
        for (rank, index) in order.into_iter().enumerate() {
            values[index] = rank as f32 / count as f32;
        }
    }
    values
}

/// Blurs `values` along the axis on which adjacent elements are `stride` apart.
fn blur_axis(values: &[f32], stride: usize) -> Vec<f32> {
    let count = values.len();
    let mut blurred = vec![0.0; count];
    for (tap, weight) in [0.1, 0.24, 0.32, 0.24, 0.1].into_iter().enumerate() {
        for (index, sum) in blurred.iter_mut().enumerate() {
            *sum += weight * values[(index + count + tap * stride - 2 * stride) % count];
        }
    }
    blurred
}

/// Generates a volume file of white noise.
pub fn generate_volume(channels: u8) -> Vec<u8> {
    let mut file = b"BIN\0".to_vec();
    file.extend([VOLUME_SIDE.to_le_bytes(); 3].as_flattened());
    file.extend([channels, 0, 0, 0]);
    for texel in 0..VOLUME_SIDE.pow(3) {
        file.extend(&hash_to_bytes([texel, 0, 0], channels.into())[..channels.into()]);
    }
    file
}
