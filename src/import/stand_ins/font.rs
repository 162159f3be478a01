//! A replacement for Shadertoy's font texture, baked from the embedded monospaced font.
//!
//! It has 16x16 cells, with Latin-1 code c in column c mod 16 and row c div 16 from the top. Red is coverage, green
//! and blue are the distance's gradient with y down, and alpha is 0.5 + d / 64 with d in texels, positive outside.

use std::sync::Arc;

use image::{Rgba, RgbaImage};
use kurbo::{Affine, BezPath, Vec2};

use crate::bake::field::{self, CellGrid, GridCell, Method};
use crate::bake::shape::{Outline, PlacedOutline};
use crate::bake::text::load_monospaced_outline;
use crate::base::deadline::Deadline;
use crate::base::picture::Size;
use crate::base::texture::{Extent, Format, Kind};

const CELLS: usize = 16;
const CELL: usize = 64;
const SIDE: usize = CELLS * CELL;
/// Font metrics in texels, chosen to match Shadertoy's cap height, baseline and stem weight.
const EM: f64 = 50.0;
const BASELINE: f64 = 14.0;
const EMBOLDENING: f32 = 0.3;

/// The symbols that Shadertoy puts in Latin-1's two control code ranges.
const SYMBOLS: &str = "   ●■        b #←↑→↓↔↕      ★";
const GREEK: &str = "αβγδεθλμξπρστφψωΓΔΘΛΠΣΦΨΩ∞f°∫∂ √";

/// Glyphs missing from the embedded fonts, as character codes and SVG paths in units of 1/20 em.
const CUSTOM_GLYPHS: &[(u8, &str)] = &[
    (0, "M-9 0h2v14h-2zM-7 7l8-7v14zM1 7l8-7v14z"),
    (1, "M-8 7l8-7v14zM0 7l8-7v14z"),
    (2, "M-4 7l8-7v14z"),
    (5, "M4 7l-8 7v-14z"),
    (6, "M-5 0h3v14h-3zM2 0h3v14h-3z"),
    (7, "M8 7l-8 7v-14zM0 7l-8 7v-14z"),
    (8, "M7 0h2v14h-2zM7 7l-8 7v-14zM-1 7l-8 7v-14z"),
    (9, "M2 2a3 2 0 1 0-1 1.5v10.5h1z"),
    (10, "M1 2a3 2 0 1 0-1 1.5v10.5l5-4v-2l-4 3z"),
    (11, "M-2 2a2.5 2 0 1 0-1 1.5v9.5h9v-11a2.5 2 0 1 0-1 1.5v7.5h-7z"),
    (12, "M-2 1a2.5 2 0 1 0-1 1.5v10.5l9 2v-12a2.5 2 0 1 0-1 1.5v8l-7-1.5z"),
    (14, "M-2 15v-12l4 1v-5h1v12l-4-1v5zM-1 5v3.5l3 .7v-3.5z"),
    (22, "M-6 13v-7l3 3l8-8l1 1l-8 8l3 3z"),
    (23, "M6 13v-7l-3 3l-8-8l-1 1l8 8l-3 3z"),
    (24, "M6 1v7l-3-3l-8 8l-1-1l8-8l-3-3z"),
    (25, "M-6 1v7l3-3l8 8l1-1l-8-8l3-3z"),
    (26, "M-4 11a6 6 0 1 1 9-1l1 3h-5l1-5l2 1a4.6 4.6 0 1 0-7 1z"),
    (27, "M4 11a6 6 0 1 0-9-1l-1 3h5l-1-5l-2 1a4.6 4.6 0 1 1 7 1z"),
    (29, "M7 7a7 7 0 1 1 0-.01zM-1.5 9a1 1 0 1 0 0 .01zM3.5 9a1 1 0 1 0 0 .01zM-4 6h8a4 4 0 0 0-8 0z"),
    (30, "M-4 4h3l5-4v14l-5-4h-3z"),
    (31, "M0 4h3l5-4v14l-5-4h-3zM-4 3h2v8h-2zM-8 1h2v12h-2z"),
    (158, "M0 0l6 14h-12zM0 4l-3.7 8.5h7.4z"),
];

fn map_code_to_char(code: u8) -> Option<char> {
    match code {
        0..32 => SYMBOLS.chars().nth(code.into()),
        128..160 => GREEK.chars().nth(usize::from(code) - 128),
        127 | 173 => None,
        _ => Some(code.into()),
    }
}

/// Returns the glyph outline in ems, relative to the pen position, or `None` if no embedded font has it.
fn load_outline(code: u8) -> Option<Arc<Outline>> {
    let Some((_, path)) = CUSTOM_GLYPHS.iter().find(|(known, _)| *known == code) else {
        return load_monospaced_outline(map_code_to_char(code)?);
    };
    Some(Arc::new(Outline::new(Affine::scale(0.05) * BezPath::from_svg(path).ok()?)))
}

/// Returns the signed distance at each texel, positive outside, with the top row first.
fn compute_distances() -> Vec<f32> {
    let mut cells = Vec::new();
    for index in 0..CELLS * CELLS {
        // Cells are ordered from the bottom row up.
        let code = (CELLS - 1 - index / CELLS) * CELLS + index % CELLS;
        let placed = load_outline(code as u8).map(|outline| PlacedOutline { outline, offset: Vec2::ZERO });
        let bounds = placed.as_ref().and_then(PlacedOutline::get_bounds).unwrap_or_default();
        let origin = Vec2::new(CELL as f64 / 2.0 - EM * bounds.center().x, BASELINE);
        cells.push(GridCell { outlines: placed.into_iter().collect(), scale: EM, origin });
    }
    let extent = Extent { width: SIDE, height: SIDE, layers: 1, kind: Kind::Flat, format: Format::Grey16 };
    let grid = CellGrid { extent, cell_size: Size::new(CELL, CELL), cells };
    let spread = CELL as f32 / 2.0 + 1.0;
    let texels = field::draw_grid(&grid, Method::Refined, spread.into(), Deadline::default())
        .expect("`Method::Refined` is infallible");
    let mut distances = Vec::new();
    for row in texels.rchunks(2 * SIDE) {
        for &bytes in row.as_chunks().0 {
            let level = f32::from(u16::from_ne_bytes(bytes)) / 65535.0;
            distances.push((0.5 - level) * 2.0 * spread - EMBOLDENING);
        }
    }
    distances
}

pub fn draw_font_texture() -> RgbaImage {
    let distances = compute_distances();
    let distance_at = |x: usize, y: usize| distances[y * SIDE + x];
    // Gradients use only texels of the same cell.
    let neighbors = |index: usize| {
        let (before, after) =
            (usize::from(!index.is_multiple_of(CELL)), usize::from(index % CELL < CELL - 1));
        [index - before, index + after]
    };
    RgbaImage::from_fn(SIDE as u32, SIDE as u32, |x, y| {
        let (x, y) = (x as usize, y as usize);
        let ([left, right], [above, below]) = (neighbors(x), neighbors(y));
        let gradient_x = (distance_at(right, y) - distance_at(left, y)) / (right - left) as f32;
        let gradient_y = (distance_at(x, below) - distance_at(x, above)) / (below - above) as f32;
        let channels = [
            0.5 - distance_at(x, y),
            0.5 + 0.5 * gradient_x,
            0.5 + 0.5 * gradient_y,
            0.5 + distance_at(x, y) / CELL as f32,
        ];
        Rgba(channels.map(|channel| (channel * 255.0 + 0.5) as u8))
    })
}
