//! Computes the fraction of each texel that polygons cover.

use kurbo::{ParamCurve, Point, Rect};
use rayon::prelude::*;

use super::synthetic_font::{TILE, rasterize_tile};
use crate::bake::shape::polygon::{Polygon, iter_closed_edges};
use crate::base::deadline::Deadline;
use crate::base::picture::Size;

/// Returns the coverage of `polygons` as one byte per texel, starting at the bottom row.
pub fn rasterize_polygons(polygons: &[Polygon], size: Size, deadline: Deadline) -> Vec<u8> {
    let mut coverage = vec![0; size.area()];
    coverage.par_chunks_mut(size.width * TILE).enumerate().for_each(|(band, rows)| {
        for left in (0..size.width).step_by(TILE).take_while(|_| !deadline.is_expired()) {
            let tile =
                Rect::from_origin_size((left as f64, (band * TILE) as f64), (TILE as f64, TILE as f64));
            let touching = polygons.iter().filter(|polygon| polygon.bounds.overlaps(tile));
            let Some(covered) = rasterize_tile(touching.map(|polygon| clip_to_tile(polygon, tile))) else {
                continue;
            };
            let right = size.width.min(left + TILE);
            for (target, row) in
                rows.chunks_mut(size.width).skip(covered.bottom).zip(covered.iter_rows_from_bottom())
            {
                for (texel, &byte) in target[..right].iter_mut().skip(left + covered.left).zip(row) {
                    *texel = byte;
                }
            }
        }
    });
    coverage
}

/// Returns a binary mask that is true where coverage is at least 128 of 255.
pub fn rasterize_mask(polygons: &[Polygon], size: Size, deadline: Deadline) -> Vec<bool> {
    rasterize_polygons(polygons, size, deadline).into_iter().map(|covered| covered >= 128).collect()
}

/// Clips `polygon` to `tile`, and returns its points relative to the tile's origin.
fn clip_to_tile(polygon: &Polygon, tile: Rect) -> Vec<Point> {
    let points: Vec<Point> = polygon.points.iter().map(|&point| point - tile.origin().to_vec2()).collect();
    let points =
        clip_to_half_plane(&clip_to_half_plane(&points, |point| point.x), |point| tile.width() - point.x);
    clip_to_half_plane(&clip_to_half_plane(&points, |point| point.y), |point| tile.height() - point.y)
}

/// Clips a polygon to the half-plane where `depth` is non-negative (Sutherland-Hodgman).
fn clip_to_half_plane(points: &[Point], depth: impl Fn(Point) -> f64) -> Vec<Point> {
    let mut clipped = Vec::new();
    for edge in iter_closed_edges(points) {
        let (start_depth, end_depth) = (depth(edge.p0), depth(edge.p1));
        if start_depth >= 0.0 {
            clipped.push(edge.p0);
        }
        if (start_depth >= 0.0) != (end_depth >= 0.0) {
            clipped.push(edge.eval(start_depth / (start_depth - end_depth)));
        }
    }
    clipped
}
