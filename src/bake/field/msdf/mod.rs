//! A multi-channel field, after Viktor Chlumský's thesis: the median of three channels keeps corners.
//!
//! Edges that meet at a corner get different colors, and each color is two of the channels. A channel stores the
//! distance to the line that extends its nearest edge. Those distances stay linear around a corner, so filtering
//! preserves them. The fourth channel is the true distance.

mod coloring;
mod correction;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};
use kurbo::BezPath;

use super::canvas::{Canvas, Encoding};
use super::tiles::{Segment, TILE, Tile, draw_tiles};
use coloring::{Edge, build_colored_edges};
use correction::ArtifactCandidates;

/// A channel is saturated if its edge is this many texels further than the nearest. It then does not affect the
/// median, even in the first mipmap levels.
const MARGIN: f32 = 6.0;
/// Breaks the tie between two edges beyond their shared corner, in favor of the one that faces the texel more
/// directly.
const END_PENALTY: f32 = 1.02;
/// Distance from the outline, in texels, below which the flattened polygon does not determine the sign.
const AMBIGUOUS_SIGN_DISTANCE: f32 = 0.25;
/// Twice the diagonal of the square that bilinear filtering reads, in texels.
const FILTER_RANGE: f32 = 2.9;

/// Draws the field of `outline`, which is in texels. Its contours must not cross, and have the inside on their
/// left.
pub fn draw_field(outline: &BezPath, canvas: &mut Canvas) {
    let mut edges = build_colored_edges(outline);
    edges.sort_by_key(|(_, edge)| edge.color);
    let encoding = canvas.encoding;
    let lines = edges.iter().map(|&(line, _)| line);
    let segments = edges.iter().map(|&(line, edge)| Segment::new(line, edge));
    let candidates = draw_tiles(
        canvas,
        lines,
        segments,
        MARGIN,
        |tile| dispatch!(tile.level, simd => draw_tile(simd, tile, encoding)),
    );
    correction::correct_artifacts(canvas, &candidates);
}

/// The nearest edge of one color, for a row of texels.
#[derive(Clone, Copy)]
struct NearestEdge<S: Simd> {
    /// The squared distance, with [`END_PENALTY`].
    rank: f32x8<S>,
    /// Signed distance from the extended edge, positive inside.
    offset: f32x8<S>,
}

impl<S: Simd> NearestEdge<S> {
    #[inline(always)]
    fn select_nearer(self, other: Self) -> Self {
        let offset = other.rank.simd_lt(self.rank).select(other.offset, self.offset);
        Self { rank: self.rank.min(other.rank), offset }
    }
}

#[inline(always)]
fn draw_tile<S: Simd>(simd: S, tile: Tile<Edge>, encoding: Encoding) -> ArtifactCandidates {
    let splat = |value: f32| f32x8::splat(simd, value);
    let xs = f32x8::from_fn(simd, |lane| lane as f32) + (tile.columns.start as f32 + 0.5);
    let mut nearest = [[NearestEdge { rank: splat(f32::MAX), offset: splat(0.0) }; TILE]; 3];
    let mut squared_distances = [splat(f32::MAX); TILE];
    for &Segment { x, y, dx, dy, inverse_squared_length, data: edge } in tile.segments {
        let inverse_length = inverse_squared_length.sqrt();
        let (unit_x, unit_y, length) = (dx * inverse_length, dy * inverse_length, inverse_length.recip());
        let (x, y) = (xs - x, tile.bottom as f32 + 0.5 - y);
        let mut along = x * unit_x + y * unit_y;
        let mut across = x * -unit_y + y * unit_x;
        // Mean error of linear filtering across a curve, in texels.
        let filter_loss = edge.curvature / 12.0;
        for (nearest, min_squared) in nearest[usize::from(edge.color)].iter_mut().zip(&mut squared_distances)
        {
            let projection = along.max(0.0).min(length);
            let offset =
                (projection * (splat(length) - projection)).mul_add(splat(edge.curvature / 2.0), across);
            let (beyond, beside) = ((along - projection) * (along - projection), offset * offset);
            *min_squared = min_squared.min(beside + beyond);
            let rank = beyond.mul_add(splat(END_PENALTY), beside);
            *nearest = nearest.select_nearer(NearestEdge { rank, offset: offset + filter_loss });
            along += unit_y;
            across += unit_x;
        }
    }

    let bytes = encoding.format.bytes();
    let mut candidates =
        ArtifactCandidates { left: tile.columns.start, bottom: tile.bottom, rows: [0; TILE] };
    for (index, row) in tile.rows.iter_mut().enumerate() {
        let texels = &mut row[tile.columns.start * bytes..tile.columns.end * bytes];
        let side = f32x8::from_fn(simd, |lane| if texels.get(lane * bytes) == Some(&0) { -1.0 } else { 1.0 });
        let colors = [nearest[0][index], nearest[1][index], nearest[2][index]];
        let (channels, candidate_bits) =
            compute_channels(colors, squared_distances[index].sqrt(), side, encoding.spread);
        encoding.store_channels(channels, texels);
        candidates.rows[index] = candidate_bits;
    }
    candidates
}

/// Returns the four signed distances of a row of texels, and a bit for each texel where a second color is almost as
/// near as the first. `side` is 1 inside and -1 outside.
#[inline(always)]
fn compute_channels<S: Simd>(
    colors: [NearestEdge<S>; 3],
    distance: f32x8<S>,
    side: f32x8<S>,
    spread: f32,
) -> ([[f32; TILE]; 4], u8) {
    let first = colors[0].select_nearer(colors[1]).select_nearer(colors[2]);
    let side = distance
        .simd_lt(AMBIGUOUS_SIGN_DISTANCE)
        .select(f32x8::splat(side.simd, 1.0).copysign(first.offset), side);
    // Limits a sharp corner's miter so that it forms no spike and ends inside the spread.
    let min_distance = ((distance - 1.5) * 0.5).max(distance * 3.0 - 2.0 * spread.max(3.0)).max(0.0);
    let median = side * (side * first.offset).max(min_distance);

    let saturated_from = (distance + MARGIN) * (distance + MARGIN);
    let candidate_below = (distance + FILTER_RANGE) * (distance + FILTER_RANGE);
    let mut channels = [(side * distance).to_array(); 4];
    let mut candidate_bits = 0;
    for (index, channel) in channels[..3].iter_mut().enumerate() {
        let edge = colors[(index + 1) % 3].select_nearer(colors[(index + 2) % 3]);
        let is_third = edge.rank.simd_gt(first.rank);
        let third = edge.rank.simd_lt(saturated_from).select(edge.offset, side * spread);
        *channel = is_third.select(third, median).to_array();
        let is_close = colors[index].rank.simd_lt(candidate_below) & edge.rank.simd_lt(candidate_below);
        candidate_bits |= (is_close & distance.simd_lt(spread + FILTER_RANGE / 2.0)).to_bitmask() as u8;
    }
    (channels, candidate_bits)
}
