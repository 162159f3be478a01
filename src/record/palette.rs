//! A global GIF palette. A color at a given position always maps to the same index, which avoids flicker.
//!
//! The palette is built from a sample of frames. A frame with colors that the sample missed gets a local color
//! table, in which they replace the entries that the frame does not use.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use quantette::PaletteSize;
use quantette::deps::palette::Srgb;
use quantette::wu::{BinnerU8x3, WuU8x3};

use super::frame_renderer::{FrameRenderer, NoProgress};
use super::{FramePlan, Observer, Quality};
use crate::base::diagnostic::Result;
use crate::gpu::Renderer;
use crate::sketch::scene::Scene;

/// The palette index reserved for transparent pixels.
pub const TRANSPARENT_INDEX: u8 = 255;
/// Number of entries built from the sample. The rest are reserved for missed colors.
const SAMPLED_COLORS: usize = 239;
/// Bounds on the distance from the palette, in 8-bit levels, above which a color counts as missed.
const MISSED_DISTANCE: RangeInclusive<i32> = 6..=32;
const MAX_SAMPLED_FRAMES: usize = 24;
const MAX_CACHED_BYTES: usize = 96 << 20;
const MAX_SAMPLED_PIXELS: usize = 1 << 20;
/// Maximum number of dominant colors that are preserved exactly.
const MAX_EXACT_COLORS: usize = 32;
const BAYER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

pub struct Palette {
    pub colors: Vec<[u8; 3]>,
    /// The squared distance from the palette past which a color counts as missed.
    tolerance: i32,
    /// A lazily filled cache of each 24-bit color's [`Dither`]. Untouched pages use no memory.
    dithers: Vec<AtomicU32>,
}

/// The pair of palette entries that approximates one color.
#[derive(Clone, Copy)]
struct Dither {
    nearest: u8,
    other: u8,
    /// The fraction of pixels that use `other`, in sixteenths.
    ratio: u8,
    is_missed: bool,
}

impl Dither {
    /// Packs the fields. The result is never 0, which marks an empty cache entry.
    fn to_bits(self) -> u32 {
        u32::from_le_bytes([self.nearest, self.other, self.ratio, 1 + u8::from(self.is_missed)])
    }

    fn from_bits(bits: u32) -> Self {
        let [nearest, other, ratio, state] = bits.to_le_bytes();
        Self { nearest, other, ratio, is_missed: state == 2 }
    }
}

/// A pixel whose color is too far from every palette entry.
pub struct MissedPixel {
    /// The pixel's offset in the frame's index buffer.
    pub position: usize,
    pub color: [u8; 3],
}

impl Palette {
    /// Builds a palette from frames across the whole recording, so that every slice gets the same palette.
    /// Adds the sampled frames that the recording can reuse to `cached_frames`, by frame index.
    pub fn from_recording(
        renderer: &mut Renderer,
        plan: &FramePlan,
        observer: &mut dyn Observer,
        cached_frames: &mut HashMap<usize, Vec<u8>>,
    ) -> Result<Self> {
        // One sample per pixel misses the shades that motion blur and supersampling add; a few samples find them.
        let Quality { supersample, motion_blur, alpha } = plan.quality;
        let quality = Quality { supersample: supersample.min(3), motion_blur: motion_blur.min(8), alpha };
        let is_reusable = quality == plan.quality
            && !renderer.has_open_device()
            && !renderer.get_scene().is_some_and(Scene::has_buffers);
        let max_cached_count = if is_reusable { MAX_CACHED_BYTES / (plan.size.area() * 4) } else { 0 };
        let plan = &FramePlan { quality, ..plan.clone() };
        let count = plan.frames.min(MAX_SAMPLED_FRAMES);
        // An odd stride avoids aliasing with the image columns.
        let stride = (plan.size.area() * count / MAX_SAMPLED_PIXELS) | 1;
        let mut frame_renderer = FrameRenderer::new(renderer, plan)?;
        let mut frame = vec![0; plan.size.area() * 4];
        let mut sampled_pixels = Vec::new();
        for index in 0..count {
            let frame_index = index * plan.frames / count;
            frame_renderer.draw_frame(frame_index, &mut NoProgress(observer))?.read_pixels(&mut frame)?;
            if cached_frames.len() < max_cached_count && plan.slice.contains(&frame_index) {
                cached_frames.insert(frame_index, frame.clone());
            }
            let pixels = frame.as_chunks::<4>().0.iter().skip(index % stride).step_by(stride);
            sampled_pixels.extend(
                pixels.filter(|pixel| is_opaque(**pixel)).map(|&[red, green, blue, _]| [red, green, blue]),
            );
        }
        Ok(Self::from_pixels(&sampled_pixels))
    }

    fn from_pixels(sampled_pixels: &[[u8; 3]]) -> Self {
        let colors = quantize_colors(sampled_pixels, SAMPLED_COLORS);
        // The tolerance grows with the palette's maximum error on the sampled pixels.
        let sample = sampled_pixels.iter().step_by(sampled_pixels.len() / 4096 + 1);
        let max_error =
            sample.map(|&color| find_nearest(&colors, to_i32(color)).squared_distance).max().unwrap_or(0);
        let tolerance = (2 * max_error).clamp(MISSED_DISTANCE.start().pow(2), MISSED_DISTANCE.end().pow(2));
        Self { colors, tolerance, dithers: bytemuck::zeroed_vec(1 << 24) }
    }

    /// Returns the index for `color` at (`x`, `y`), with ordered dithering between two entries, or `None` for a
    /// missed color.
    pub fn find_index(&self, color: [u8; 3], x: usize, y: usize) -> Option<u8> {
        let cached = &self.dithers[u32::from_le_bytes([color[0], color[1], color[2], 0]) as usize];
        let mut bits = cached.load(Relaxed);
        if bits == 0 {
            bits = self.compute_dither(color).to_bits();
            cached.store(bits, Relaxed);
        }
        let dither = Dither::from_bits(bits);
        let index = if BAYER[y % 4][x % 4] < dither.ratio { dither.other } else { dither.nearest };
        (!dither.is_missed).then_some(index)
    }

    #[cold]
    fn compute_dither(&self, color: [u8; 3]) -> Dither {
        let entry = |index: u8| to_i32(self.colors.get(usize::from(index)).copied().unwrap_or_default());
        let closest = find_nearest(&self.colors, to_i32(color));
        let error = subtract_vectors(to_i32(color), entry(closest.index));
        let other =
            find_nearest(&self.colors, subtract_vectors(to_i32(color), error.map(|part| -2 * part))).index;
        let span = subtract_vectors(entry(other), entry(closest.index));
        // An error of up to 2 levels is not dithered.
        let is_close = error.iter().all(|part| part.abs() <= 2);
        let ratio = if is_close {
            0
        } else {
            (16 * compute_dot_product(error, span)).checked_div(compute_dot_product(span, span)).unwrap_or(0)
        };
        Dither {
            nearest: closest.index,
            other,
            ratio: ratio.clamp(0, 8) as u8,
            is_missed: closest.squared_distance > self.tolerance,
        }
    }

    /// Returns the 256-entry global color table.
    pub fn build_table(&self) -> Vec<[u8; 3]> {
        let mut table = self.colors.clone();
        table.resize(256, [0; 3]);
        table
    }

    /// Builds a local color table that includes the `missed` colors, and writes their entries to `indices`.
    pub fn build_local_table(&self, missed: &[MissedPixel], indices: &mut [u8]) -> Vec<[u8; 3]> {
        let mut is_used = [false; 256];
        indices.iter().for_each(|&index| is_used[usize::from(index)] = true);
        let unused_indices: Vec<u8> =
            (0..TRANSPARENT_INDEX).filter(|&index| !is_used[usize::from(index)]).collect();
        let colors: Vec<[u8; 3]> = missed.iter().map(|pixel| pixel.color).collect();
        let added = quantize_colors(&colors, unused_indices.len());

        let mut table = self.build_table();
        for (&index, &color) in unused_indices.iter().zip(&added) {
            table[usize::from(index)] = color;
        }
        let mut cache = HashMap::new();
        for pixel in missed {
            let find = || find_nearest(&table[..TRANSPARENT_INDEX.into()], to_i32(pixel.color)).index;
            indices[pixel.position] = *cache.entry(pixel.color).or_insert_with(find);
        }
        table
    }
}

/// Returns at most `max_colors` colors that approximate `pixels`.
fn quantize_colors(pixels: &[[u8; 3]], max_colors: usize) -> Vec<[u8; 3]> {
    let mut counts: HashMap<[u8; 3], usize> = HashMap::new();
    for run in pixels.chunk_by(|a, b| a == b) {
        *counts.entry(run[0]).or_default() += run.len();
    }
    let mut dominant: Vec<[u8; 3]> = counts.keys().copied().collect();
    if dominant.len() <= max_colors {
        dominant.sort_unstable();
        return dominant;
    }
    dominant.retain(|color| counts[color] > pixels.len() / 200);
    dominant.sort_unstable_by_key(|color| (Reverse(counts[color]), *color));
    dominant.truncate(MAX_EXACT_COLORS.min(max_colors / 2));

    let rest: Vec<Srgb<u8>> =
        pixels.iter().filter(|pixel| !dominant.contains(pixel)).map(|&pixel| pixel.into()).collect();
    let boxes = WuU8x3::run_slice(&rest, BinnerU8x3::<64, 64, 64>::default());
    let boxes = boxes.expect("a frame has fewer than 2^32 pixels");
    let remaining_size = PaletteSize::from_u8_clamped((max_colors - dominant.len()) as u8);
    dominant.extend(boxes.palette(remaining_size).iter().map(|&color| <[u8; 3]>::from(color)));
    dominant
}

struct NearestEntry {
    index: u8,
    squared_distance: i32,
}

fn find_nearest(entries: &[[u8; 3]], target: [i32; 3]) -> NearestEntry {
    let offsets = entries.iter().map(|&entry| subtract_vectors(to_i32(entry), target));
    // With the index in the low byte, the search is a plain minimum, which vectorizes.
    let best = offsets.zip(0..).map(|(offset, index)| compute_dot_product(offset, offset) << 8 | index).min();
    let best = best.unwrap_or(0x3fff_ff00);
    NearestEntry { index: best as u8, squared_distance: best >> 8 }
}

fn to_i32(color: [u8; 3]) -> [i32; 3] {
    color.map(i32::from)
}

fn subtract_vectors(a: [i32; 3], b: [i32; 3]) -> [i32; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn compute_dot_product(a: [i32; 3], b: [i32; 3]) -> i32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Returns whether `pixel` is opaque under GIF's 1-bit transparency.
pub fn is_opaque(pixel: [u8; 4]) -> bool {
    pixel[3] >= 128
}
