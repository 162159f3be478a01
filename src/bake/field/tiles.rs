//! Fills a cell's interior, and then visits the tiles near its outline with their candidate segments.
//!
//! The cell is bisected recursively, each half keeping only the segments that could be nearest to one of its
//! texels, so distances are computed only inside the spread.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use kurbo::Line;
use rayon::prelude::*;

use super::canvas::Canvas;
use super::exposed_edges::MIN_FEATURE_WIDTH;
use crate::bake::shape::polygon::{Crossing, find_crossing};
use crate::base::deadline::Deadline;

/// Side of the smallest block in texels, which is also the SIMD vector width.
pub const TILE: usize = 8;
/// Number of rows in one parallel task.
const BAND_HEIGHT: usize = 64;

/// A line segment in texels, with generator-specific data.
#[derive(Clone, Copy)]
pub struct Segment<T> {
    pub x: f32,
    pub y: f32,
    pub dx: f32,
    pub dy: f32,
    pub inverse_squared_length: f32,
    pub data: T,
}

impl<T> Segment<T> {
    pub fn new(Line { p0: from, p1: to }: Line, data: T) -> Self {
        let [x, y, dx, dy] = [from.x, from.y, to.x - from.x, to.y - from.y].map(|value| value as f32);
        Self { x, y, dx, dy, inverse_squared_length: 1.0 / (dx * dx + dy * dy), data }
    }

    #[inline(always)]
    fn compute_squared_distance(&self, x: f32, y: f32) -> f32 {
        let (x, y) = (x - self.x, y - self.y);
        let along = ((x * self.dx + y * self.dy) * self.inverse_squared_length).clamp(0.0, 1.0);
        (x - along * self.dx).powi(2) + (y - along * self.dy).powi(2)
    }
}

/// Up to [`TILE`] by [`TILE`] texels, with all bits set inside the outline and cleared outside.
pub struct Tile<'a, 'b, T> {
    pub columns: Range<usize>,
    /// Row index of `rows[0]` in the cell. Each row spans the cell's full width.
    pub bottom: usize,
    pub rows: &'a mut [&'b mut [u8]],
    /// The candidate segments, in input order.
    pub segments: &'a [Segment<T>],
    pub level: Level,
}

/// Calls `draw` for each tile within the spread of `segments`, and returns the results. A tile gets the segments
/// that are at most `margin` further from one of its texels than the nearest segment is.
pub fn draw_tiles<T: Copy + Send, R: Send>(
    canvas: &mut Canvas,
    outline: impl Iterator<Item = Line>,
    segments: impl Iterator<Item = Segment<T>>,
    margin: f32,
    draw: impl Fn(Tile<T>) -> R + Sync,
) -> Vec<R> {
    let (encoding, width, deadline) = (canvas.encoding, canvas.size.width, canvas.deadline);
    let band_count = canvas.size.height.div_ceil(BAND_HEIGHT);
    let bands_near = |from: f64, to: f64, range: f64| {
        let end = band_count.min((from.max(to) + range) as usize / BAND_HEIGHT + 1);
        end.min((from.min(to) - range) as usize / BAND_HEIGHT)..end
    };
    let mut edges = vec![Vec::new(); band_count];
    for edge in outline {
        edges[bands_near(edge.p0.y, edge.p1.y, 0.0)].iter_mut().for_each(|band| band.push(edge));
    }
    let mut near_segments = vec![Vec::new(); band_count];
    for segment in segments {
        let bands =
            bands_near(segment.y.into(), (segment.y + segment.dy).into(), (encoding.spread + margin).into());
        near_segments[bands].iter_mut().for_each(|band| band.push(segment));
    }

    let bands = canvas.rows.par_chunks_mut(BAND_HEIGHT).zip(edges).zip(near_segments).enumerate();
    let results =
        bands.filter(|_| !deadline.is_expired()).flat_map_iter(|(index, ((rows, edges), segments))| {
            let (bottom, height) = (index * BAND_HEIGHT, rows.len());
            fill_inside(&edges, bottom, rows, encoding.format.bytes());
            let mut results = Vec::new();
            let mut band = Band {
                rows,
                bottom,
                spread: encoding.spread,
                margin,
                level: Level::new(),
                deadline,
                distances: Vec::new(),
                segments,
            };
            band.draw_block(0..width, 0..height, 0, &mut |tile| results.push(draw(tile)));
            results
        });
    results.collect()
}

/// Saturates the texels whose centers are inside, which also records their sign.
fn fill_inside(edges: &[Line], bottom: usize, rows: &mut [&mut [u8]], texel_bytes: usize) {
    let mut crossings = Vec::new();
    for &edge in edges {
        let row_from = |y: f64| ((y - 0.5 - bottom as f64).ceil() as usize).min(rows.len());
        for row in row_from(edge.p0.y.min(edge.p1.y))..row_from(edge.p0.y.max(edge.p1.y)) {
            if let Some(Crossing { x, direction }) = find_crossing(edge, (bottom + row) as f64 + 0.5) {
                crossings.push(RowCrossing { row, x, direction });
            }
        }
    }
    crossings.sort_unstable_by(|a, b| a.row.cmp(&b.row).then(a.x.total_cmp(&b.x)));
    for in_row in crossings.chunk_by(|a, b| a.row == b.row) {
        let row = &mut *rows[in_row[0].row];
        let length = row.len();
        let offset = |x: f64| ((x - 0.5).ceil() as usize * texel_bytes).min(length);
        let mut winding = 0;
        for [left, right] in in_row.array_windows() {
            winding += left.direction;
            let is_sliver = right.x - left.x < MIN_FEATURE_WIDTH;
            if (winding != 0) != is_sliver {
                row[offset(left.x)..offset(right.x)].fill(u8::MAX);
            }
        }
    }
}

struct RowCrossing {
    row: usize,
    x: f64,
    direction: i32,
}

struct Band<'a, 'b, T> {
    rows: &'a mut [&'b mut [u8]],
    bottom: usize,
    spread: f32,
    margin: f32,
    level: Level,
    deadline: Deadline,
    /// A stack in which each block's candidates follow those of its parent.
    segments: Vec<Segment<T>>,
    distances: Vec<f32>,
}

impl<T: Copy> Band<'_, '_, T> {
    /// Draws a block whose nearest segments are among `self.segments[parent..]`.
    fn draw_block(
        &mut self,
        columns: Range<usize>,
        rows: Range<usize>,
        parent: usize,
        draw: &mut impl FnMut(Tile<T>),
    ) {
        if columns.len() > BAND_HEIGHT && self.deadline.is_expired() {
            return;
        }
        let first_index = self.segments.len();
        dispatch!(self.level, _simd => self.push_candidates(&columns, &rows, parent));
        let halve = |range: &Range<usize>| range.start + range.len().div_ceil(2).next_multiple_of(TILE);
        if self.segments.len() == first_index {
            return;
        } else if columns.len().max(rows.len()) <= TILE {
            let bottom = self.bottom + rows.start;
            draw(Tile {
                columns,
                bottom,
                rows: &mut self.rows[rows],
                segments: &self.segments[first_index..],
                level: self.level,
            });
        } else if columns.len() >= rows.len() {
            self.draw_block(columns.start..halve(&columns), rows.clone(), first_index, draw);
            self.draw_block(halve(&columns)..columns.end, rows, first_index, draw);
        } else {
            self.draw_block(columns.clone(), rows.start..halve(&rows), first_index, draw);
            self.draw_block(columns, halve(&rows)..rows.end, first_index, draw);
        }
        self.segments.truncate(first_index);
    }

    /// Pushes the segments that can affect a texel of the block, or none if the block is beyond the spread.
    #[inline(always)]
    fn push_candidates(&mut self, columns: &Range<usize>, rows: &Range<usize>, parent: usize) {
        let x = (columns.start + columns.end) as f32 / 2.0;
        let y = self.bottom as f32 + (rows.start + rows.end) as f32 / 2.0;
        let radius = (((columns.len() - 1).pow(2) + (rows.len() - 1).pow(2)) as f32).sqrt() / 2.0;
        self.distances.resize(self.segments.len() - parent, 0.0);
        for (distance, segment) in self.distances.iter_mut().zip(&self.segments[parent..]) {
            *distance = segment.compute_squared_distance(x, y);
        }
        // The bits of non-negative floats sort as the floats do, and integer comparisons vectorize.
        let min_bits = self.distances.iter().map(|distance| distance.to_bits()).min();
        let nearest = min_bits.map_or(0.0, f32::from_bits).sqrt();
        if nearest > (self.spread + radius) * 1.0001 {
            return;
        }
        let max_squared = ((nearest + radius).min(self.spread) + radius + self.margin).powi(2) * 1.0001;
        for (index, &distance) in self.distances.iter().enumerate() {
            if distance <= max_squared {
                self.segments.push(self.segments[parent + index]);
            }
        }
    }
}
