//! The default field: each texel's exact distance to the outline itself.
//!
//! A transform of a mask locates the edge only to the nearest texel, which causes aliasing under magnification.
//! Here the sign comes from the outline's winding and the distance from its segments.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};

use super::canvas::{Canvas, Encoding};
use super::exposed_edges::find_exposed_edges;
use super::tiles::{Segment, TILE, Tile, draw_tiles};
use crate::bake::shape::polygon::Polygon;

pub fn draw_field(polygons: &[Polygon], canvas: &mut Canvas) {
    let encoding = canvas.encoding;
    let outline = polygons.iter().flat_map(Polygon::iter_edges);
    let segments =
        find_exposed_edges(polygons, canvas.deadline).into_iter().map(|line| Segment::new(line, ()));
    draw_tiles(
        canvas,
        outline,
        segments,
        0.0,
        |tile| dispatch!(tile.level, simd => draw_tile(simd, tile, encoding)),
    );
}

#[inline(always)]
fn draw_tile<S: Simd>(simd: S, tile: Tile<()>, encoding: Encoding) {
    let splat = |value: f32| f32x8::splat(simd, value);
    let xs = f32x8::from_fn(simd, |lane| lane as f32) + (tile.columns.start as f32 + 0.5);
    let first_y = tile.bottom as f32 + 0.5;
    let mut nearest = [splat(f32::MAX); TILE];
    for segment in tile.segments {
        let (x, mut y) = (xs - segment.x, splat(first_y - segment.y));
        let along_x = x * (segment.dx * segment.inverse_squared_length);
        let (along_y, back_x, back_y) =
            (splat(segment.dy * segment.inverse_squared_length), splat(-segment.dx), splat(-segment.dy));
        for nearest in &mut nearest {
            let along = y.mul_add(along_y, along_x).max(0.0).min(1.0);
            let (x_off, y_off) = (along.mul_add(back_x, x), along.mul_add(back_y, y));
            *nearest = nearest.min(x_off.mul_add(x_off, y_off * y_off));
            y += 1.0;
        }
    }
    let bytes = encoding.format.bytes();
    for (row, nearest) in tile.rows.iter_mut().zip(nearest) {
        let texels = &mut row[tile.columns.start * bytes..tile.columns.end * bytes];
        encoding.store_keeping_sign(nearest.sqrt().to_array(), texels);
    }
}
