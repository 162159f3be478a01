//! Removes the filtering artifacts that occur where a channel switches from one edge to another.
//!
//! A distance changes by at most one texel for each texel moved. Where the filtered median changes faster than
//! that, a texel's three channels are set to its median, which loses its corner.

use fearless_simd::{Level, dispatch};

use crate::bake::field::canvas::Canvas;
use crate::bake::field::compute_median;
use crate::bake::field::tiles::TILE;

/// Number of sample points along each side of the square between four texels.
const STEPS: usize = 4;
/// Allowed error in texels, in addition to the quantization step.
const TOLERANCE: f32 = 0.03;

/// The texels of one tile whose upper right square may contain an artifact.
pub struct ArtifactCandidates {
    pub left: usize,
    pub bottom: usize,
    /// One bitmask per row, with a bit for each column.
    pub rows: [u8; TILE],
}

/// Four signed distances at each corner of a square, in the order of x + 2y.
type Square = [[f32; 4]; 4];

pub fn correct_artifacts(canvas: &mut Canvas, candidates: &[ArtifactCandidates]) {
    let samples = SampleTable::new();
    let deadline = canvas.deadline;
    dispatch!(Level::new(), _simd => for tile in candidates.chunks(64).take_while(|_| !deadline.is_expired()).flatten() {
        for (y, mut bits) in (tile.bottom..canvas.size.height - 1).zip(tile.rows) {
            while bits != 0 {
                let x = tile.left + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                if x + 1 < canvas.size.width {
                    correct_square(canvas, x, y, &samples);
                }
            }
        }
    });
}

#[inline(always)]
fn correct_square(canvas: &mut Canvas, x: usize, y: usize, samples: &SampleTable) {
    let mut square: Square =
        std::array::from_fn(|corner| canvas.read_channels(x + corner % 2, y + corner / 2));
    let tolerance = TOLERANCE + canvas.encoding.get_quantization_step();
    while !has_one_color(&square) && samples.has_artifact(&square, tolerance) {
        let is_colored = |&corner: &usize| square[corner][..3] != [square[corner][0]; 3];
        let furthest = (0..4).filter(is_colored).max_by_key(|&corner| square[corner][3].abs().to_bits());
        let corner = furthest.expect("a square with several colors has a non-gray texel");
        let [red, green, blue, distance] = square[corner];
        let gray = compute_median([red, green, blue]);
        square[corner] = [gray, gray, gray, distance];
        let bytes = canvas.encoding.format.bytes();
        let texel = &mut canvas.rows[y + corner / 2][(x + corner % 2) * bytes..][..bytes];
        canvas.encoding.store_channels(square[corner].map(|channel| [channel]), texel);
    }
}

/// Whether two channels are equal at every corner, in which case they are the median across the square.
#[inline(always)]
fn has_one_color(square: &Square) -> bool {
    (0..3).any(|channel| square.iter().all(|texel| texel[channel] == texel[(channel + 1) % 3]))
}

/// For each corner of a square, its bilinear weight at each sample point and its distance from that point.
struct SampleTable {
    weights: [[f32; STEPS * STEPS]; 4],
    distances: [[f32; STEPS * STEPS]; 4],
}

impl SampleTable {
    fn new() -> Self {
        let table = |value: fn(f32, f32) -> f32| {
            std::array::from_fn(|corner| {
                std::array::from_fn(|sample| {
                    let gap = |step: usize, end: usize| (step as f32 / STEPS as f32 - end as f32).abs();
                    value(gap(sample % STEPS, corner % 2), gap(sample / STEPS, corner / 2))
                })
            })
        };
        Self { weights: table(|x, y| (1.0 - x) * (1.0 - y)), distances: table(f32::hypot) }
    }

    #[inline(always)]
    fn has_artifact(&self, square: &Square, tolerance: f32) -> bool {
        let medians = square.map(|[red, green, blue, _]| compute_median([red, green, blue]));
        let mut has_artifact = false;
        for sample in 0..STEPS * STEPS {
            let filtered = |channel: usize| -> f32 {
                (0..4).map(|corner| self.weights[corner][sample] * square[corner][channel]).sum()
            };
            let value = compute_median([filtered(0), filtered(1), filtered(2)]);
            let gray: f32 = (0..4).map(|corner| self.weights[corner][sample] * medians[corner]).sum();
            for (stored, distances) in medians.iter().zip(&self.distances) {
                // Correction does not help where the gray texels would have the same gradient.
                let allowed = distances[sample].max((gray - stored).abs());
                has_artifact |= (value - stored).abs() > allowed + tolerance;
            }
        }
        has_artifact
    }
}
