//! Tileable textures that replace Shadertoy's photographs of wood, stone and similar materials.

use image::{Rgba, RgbaImage};
use rayon::prelude::*;

use super::noise::{hash_to_unit, sample_noise};
use crate::base::key::compute_key;

pub struct Material {
    pub side: u32,
    pub mean: [u8; 3],
    /// The standard deviation of the brightness, in 8-bit levels.
    pub contrast: u8,
    pub relief: Relief,
}

#[derive(Clone, Copy)]
pub enum Relief {
    /// Fractal noise. `cells` is the lattice size of the first octave, and `roughness` is the amplitude ratio of
    /// successive octaves.
    Clouds {
        cells: [u32; 2],
        roughness: f32,
    },
    Stones {
        across: u32,
    },
    Slabs,
    Weave,
    Stars,
}

impl Material {
    pub fn render_texture(&self, name: &str) -> RgbaImage {
        let (side, seed) = (self.side, compute_key(name));
        let texel_center = |texel: u32| (texel as f32 + 0.5) / side as f32;
        let height =
            |index: u32| self.sample_height(texel_center(index % side), texel_center(index / side), seed);
        let heights: Vec<f32> = (0..side * side).into_par_iter().map(height).collect();
        let average = |term: &dyn Fn(f64) -> f64| {
            (heights.iter().map(|&height| term(height.into())).sum::<f64>() / heights.len() as f64) as f32
        };
        let mean = average(&|height| height);
        let deviation = (average(&|height| height * height) - mean * mean).sqrt();

        let gray = self.mean.iter().map(|&channel| f32::from(channel)).sum::<f32>() / 3.0;
        RgbaImage::from_fn(side, side, |x, y| {
            let lift = (heights[(y * side + x) as usize] - mean) / deviation * f32::from(self.contrast);
            let warmth = 0.5
                * f32::from(self.contrast)
                * sample_noise(texel_center(x), texel_center(y), [5, 5], !seed);
            let channel = |index: usize| {
                let channel_mean = f32::from(self.mean[index]);
                (channel_mean + lift * (channel_mean / gray).sqrt() + warmth * (1.0 - index as f32)) as u8
            };
            Rgba([channel(0), channel(1), channel(2), 255])
        })
    }

    /// Returns the surface height at a point, in arbitrary units.
    fn sample_height(&self, x: f32, y: f32, seed: u64) -> f32 {
        let grain =
            |cells: [u32; 2], roughness: f32| sample_clouds(x, y, cells, roughness, self.side / 2, seed);
        match self.relief {
            Relief::Clouds { cells, roughness } => grain(cells, roughness),
            Relief::Stones { across } => sample_stones(x, y, across, seed) + 0.06 * grain([32, 32], 0.7),
            Relief::Slabs => sample_slabs(x, y, seed) + 0.3 * grain([12, 12], 0.85),
            Relief::Weave => grain([3, 96], 0.8).max(sample_clouds(x, y, [96, 3], 0.8, self.side / 2, !seed)),
            Relief::Stars => {
                let glints =
                    sample_stones(x, y, 14, seed).powi(12) + 0.7 * sample_stones(x, y, 90, !seed).powi(8);
                glints + 0.2 * grain([4, 4], 0.8)
            }
        }
    }
}

/// Sums octaves of value noise, up to `max_cells` cells per side.
fn sample_clouds(x: f32, y: f32, mut cells: [u32; 2], roughness: f32, max_cells: u32, seed: u64) -> f32 {
    let (mut sum, mut strength) = (0.0, 1.0);
    while cells[0].max(cells[1]) <= max_cells {
        sum += strength * sample_noise(x, y, cells, seed);
        cells = cells.map(|count| 2 * count);
        strength *= roughness;
    }
    sum
}

/// Returns the height, from 0 to 1, of a grid with one randomly sized dome per cell.
fn sample_stones(x: f32, y: f32, across: u32, seed: u64) -> f32 {
    let (x, y) = (x * across as f32, y * across as f32);
    let mut max_height: f32 = 0.0;
    for row in y as i32 - 1..=y as i32 + 1 {
        for column in x as i32 - 1..=x as i32 + 1 {
            let wrapped = |index: i32| index.rem_euclid(across as i32) as u32;
            let [right, down, size] =
                [0, 1, 2].map(|component| hash_to_unit([wrapped(column), wrapped(row), component], seed));
            let squared = (x - column as f32 - right).powi(2) + (y - row as f32 - down).powi(2);
            let radius = 0.45 + 0.45 * size;
            max_height = max_height.max((0.5 + 0.5 * size) * (1.0 - squared / (radius * radius)));
        }
    }
    max_height
}

/// Returns the height of rows of blocks with recessed joints.
fn sample_slabs(x: f32, y: f32, seed: u64) -> f32 {
    const COURSES: f32 = 5.0;
    let course = (y * COURSES) as u32;
    let count = 3.0 + (course % 2) as f32;
    let along = (x + hash_to_unit([course, 0, 1], seed)).fract() * count;
    let to_edge = |position: f32, scale: f32| (0.5 - (position.fract() - 0.5).abs()) / scale;
    let joint = (to_edge(along, count).min(to_edge(y * COURSES, COURSES)) / 0.009).min(1.0);
    joint * joint * (0.8 + 0.4 * hash_to_unit([course, along as u32, 2], seed))
}
