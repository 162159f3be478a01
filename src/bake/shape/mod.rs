//! Outlines as curves: parsed from SVG files (`svg`), united (`union`), and indexed for a shader (`segment`,
//! `tree`, `table`). `polygon` flattens them for the field generators.

pub mod overlaps;
mod overlay;
pub mod polygon;
pub mod reader;
pub mod segment;
mod subdivision;
pub mod svg;
pub mod table;
#[cfg(test)]
mod tests;
mod tree;
pub mod union;

use std::sync::Arc;

use kurbo::{Affine, BezPath, PathEl, Rect, Shape as _, Vec2};

use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;

/// GLSL that reads a [`table::ShapeTable`].
pub const SHAPE_FUNCTIONS: &str = concat!(include_str!("curve.glsl"), "\n", include_str!("shape.glsl"));
/// The part of [`SHAPE_FUNCTIONS`] that finds the nearest point on one curve.
pub const CURVE_FUNCTIONS: &str = include_str!("curve.glsl");

/// Text or a drawing, as a list of individually addressable parts.
pub struct Artwork {
    pub parts: Vec<Part>,
}

/// A character with its accents, or one fill or stroke of a drawing.
pub struct Part {
    /// The outlines of the part; never empty.
    pub outlines: Vec<PlacedOutline>,
    /// RGBA from 0 to 1, not premultiplied.
    pub color: [f32; 4],
    /// Zero-based indices of the word and the line that contain the part.
    pub word: usize,
    pub line: usize,
}

impl Part {
    /// Returns the offset of the first outline.
    pub fn get_origin(&self) -> Vec2 {
        self.outlines[0].offset
    }

    /// Returns the union of the outlines, relative to the part's origin.
    pub fn compute_union(&self, deadline: Deadline) -> Result<BezPath> {
        let joined = join_outlines(&self.outlines, Affine::translate(-self.get_origin()));
        union::simplify_path(&joined, union::FillRule::NonZero, deadline)
    }
}

/// Closed contours of a region filled by the non-zero rule, with y up.
pub struct Outline {
    pub path: BezPath,
    /// The tight bounds of the curves; `None` if there are none.
    pub bounds: Option<Rect>,
}

impl Outline {
    pub fn new(path: BezPath) -> Self {
        let bounds = path.segments().next().map(|_| path.bounding_box());
        // TrueType and CFF have opposite windings, which would cancel where glyphs of both overlap.
        let path = if path.area() < 0.0 { path.reverse_subpaths() } else { path };
        Self { path, bounds }
    }
}

/// An instance of a shared outline, at an offset.
#[derive(Clone)]
pub struct PlacedOutline {
    pub outline: Arc<Outline>,
    pub offset: Vec2,
}

impl PlacedOutline {
    pub fn get_bounds(&self) -> Option<Rect> {
        self.outline.bounds.map(|bounds| bounds + self.offset)
    }
}

/// Returns the bounding box of `rectangles`, or `None` if there are none.
pub fn unite_bounds(rectangles: impl IntoIterator<Item = Rect>) -> Option<Rect> {
    rectangles.into_iter().reduce(|all, next| all.union(next))
}

pub fn split_contours(path: &BezPath) -> impl Iterator<Item = BezPath> {
    let contours = path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
    contours.map(|elements| BezPath::from_vec(elements.to_vec()))
}

/// Concatenates `outlines` into one path, and applies `transform`.
pub fn join_outlines<'a>(
    outlines: impl IntoIterator<Item = &'a PlacedOutline>,
    transform: Affine,
) -> BezPath {
    let mut path = BezPath::new();
    for placed in outlines {
        let transform = transform * Affine::translate(placed.offset);
        path.extend(placed.outline.path.iter().map(|element| transform * element));
    }
    path
}
