//! Converts outlines to coverage or distance fields.

mod canvas;
mod coverage;
mod exposed_edges;
mod fh;
mod msdf;
mod refined;
mod ssedt;
mod synthetic_font;
#[cfg(test)]
mod tests;
mod tiles;

use std::sync::Arc;

use kurbo::{Affine, BezPath, Vec2};
use rayon::prelude::*;

use super::shape::polygon::{Polygon, flatten_path};
use super::shape::union::{self, FillRule};
use super::shape::{Outline, PlacedOutline, join_outlines};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::base::texture::{Extent, Format, Kind};
use canvas::Canvas;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// The covered fraction of each texel.
    Coverage,
    /// The distance to the outline itself.
    Refined,
    /// Three distances whose median preserves corners, plus the true distance.
    Msdf,
    /// The exact distance transform of a mask.
    Fh,
    /// An approximate distance transform of a mask (8SSEDT).
    Ssedt,
}

/// The outlines of one texture, laid out in cells.
pub struct CellGrid {
    pub extent: Extent,
    pub cell_size: Size,
    /// The cells, ordered left to right, then bottom to top, then by layer.
    pub cells: Vec<GridCell>,
}

impl CellGrid {
    /// Creates one cell of `size`, whose height is one unit of `outline` and whose center is its origin.
    pub fn from_drawing(outline: Outline, size: Size, format: Format) -> Self {
        let Size { width, height } = size;
        let cell = GridCell {
            outlines: vec![PlacedOutline { outline: Arc::new(outline), offset: Vec2::ZERO }],
            scale: height as f64,
            origin: Vec2::new(width as f64, height as f64) / 2.0,
        };
        Self {
            extent: Extent { width, height, layers: 1, kind: Kind::Flat, format },
            cell_size: size,
            cells: vec![cell],
        }
    }
}

/// The outlines of one cell, with their scale and origin.
pub struct GridCell {
    pub outlines: Vec<PlacedOutline>,
    /// Texels per outline unit.
    pub scale: f64,
    /// Position of the outlines' origin, in texels from the cell's bottom left.
    pub origin: Vec2,
}

impl GridCell {
    fn get_texel_transform(&self) -> Affine {
        Affine::translate(self.origin) * Affine::scale(self.scale)
    }

    /// Returns the union of the cell's outlines, in texels.
    fn compute_union(&self, deadline: Deadline) -> Result<BezPath> {
        let joined = join_outlines(&self.outlines, Affine::IDENTITY);
        Ok(self.get_texel_transform() * union::simplify_path(&joined, FillRule::NonZero, deadline)?)
    }

    fn to_polygons(&self) -> Vec<Polygon> {
        // Linear filtering of a small glyph's tight curves causes a larger error than this tolerance.
        let tolerance = (1.5 / self.scale).clamp(0.002, 0.02);
        let mut polygons = Vec::new();
        for placed in &self.outlines {
            flatten_path(
                &placed.outline.path,
                self.get_texel_transform() * Affine::translate(placed.offset),
                tolerance,
                &mut polygons,
            );
        }
        polygons
    }
}

/// Draws each cell into its own region of the texture, so that none can bleed into a neighbor. The bottom row comes
/// first. `spread` is the field's range on each side of the outline, in texels.
pub fn draw_grid(grid: &CellGrid, method: Method, spread: f64, deadline: Deadline) -> Result<Vec<u8>> {
    let mut texels = vec![0; grid.extent.count_bytes()];
    let canvases = Canvas::split_cells(&mut texels, grid.extent, grid.cell_size, spread, deadline);
    canvases.into_par_iter().zip(&grid.cells).try_for_each(|(mut canvas, cell)| -> Result<()> {
        deadline.check_expiry()?;
        match method {
            Method::Coverage => canvas.fill_coverage(&coverage::rasterize_polygons(
                &cell.to_polygons(),
                canvas.size,
                deadline,
            )),
            Method::Refined => refined::draw_field(&cell.to_polygons(), &mut canvas),
            Method::Msdf => msdf::draw_field(&cell.compute_union(deadline)?, &mut canvas),
            Method::Fh => fh::draw_field(
                &coverage::rasterize_mask(&cell.to_polygons(), canvas.size, deadline),
                &mut canvas,
            ),
            Method::Ssedt => ssedt::draw_field(
                &coverage::rasterize_mask(&cell.to_polygons(), canvas.size, deadline),
                &mut canvas,
            ),
        }
        // A generator returns early, with an incomplete cell, once the deadline has expired.
        deadline.check_expiry()
    })?;
    Ok(texels)
}

/// Returns the median of a field's three color channels, which differ only in a multi-channel field.
#[inline(always)]
pub fn compute_median([red, green, blue]: [f32; 3]) -> f32 {
    red.min(green).max(red.max(green).min(blue))
}
