//! Converts outlines to the constant arrays that `curves.glsl` searches.
//!
//! An outline is a range of curves with an origin and a bounding box. Identical glyphs share their range.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use kurbo::{Affine, BezPath, ParamCurveArclen, PathSeg, Point, Rect, Shape as _, Vec2};

use super::literals;
use crate::bake::shape::segment::CurveSegment;
use crate::bake::shape::{CURVE_FUNCTIONS, Part, union};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;
use crate::base::limits;

/// GLSL for the nearest-curve search, preceded by the function that it shares with `@shape`.
pub static SEARCH_GLSL: LazyLock<String> = LazyLock::new(|| {
    format!("{}\n{}", CURVE_FUNCTIONS.replace("glyphtoy_", ""), include_str!("curves.glsl"))
});
pub const ALONG_GLSL: &str = include_str!("along.glsl");

#[derive(Default)]
pub struct CurveTables {
    /// The GLSL literals of each curve.
    curves: Vec<String>,
    /// The start index in `curves` of each distinct curve sequence.
    start_indices: HashMap<Vec<String>, usize>,
    outlines: Vec<OutlineRow>,
}

struct OutlineRow {
    bounds: Rect,
    origin: Vec2,
    curves: Range<usize>,
}

/// A part's curves, relative to its origin.
#[derive(Clone)]
pub struct PartCurves {
    origin: Vec2,
    segments: Vec<PathSeg>,
    /// The bounding box in shape coordinates. Rays from outside it are not tested against the part.
    bounds: Rect,
}

/// Returns the complete outline of each part.
pub fn compute_part_curves(parts: &[Part], deadline: Deadline) -> Result<Vec<PartCurves>> {
    // The union is slow, so inputs far above the limit are rejected first.
    let mut seen = HashSet::new();
    let mut count = parts.len();
    for placed in parts.iter().flat_map(|part| &part.outlines) {
        if seen.insert(Arc::as_ptr(&placed.outline)) {
            count += placed.outline.path.elements().len() / 4;
        }
    }
    limits::EXPORTED_CURVES.check_amount(count, "this")?;

    let mut part_curves = Vec::new();
    for part in parts {
        let (origin, path) = (part.get_origin(), part.compute_union(deadline)?);
        part_curves.push(PartCurves {
            origin,
            segments: path.segments().collect(),
            bounds: path.bounding_box() + origin,
        });
    }
    Ok(part_curves)
}

/// Returns the curves of each part that no other part covers, or `None` if no parts overlap.
pub fn compute_exposed_curves(parts: &[PartCurves], deadline: Deadline) -> Result<Option<Vec<PartCurves>>> {
    let to_placed_path = |part: &PartCurves| {
        Affine::translate(part.origin) * BezPath::from_path_segments(part.segments.iter().copied())
    };
    let mut visible = vec![Vec::new(); parts.len()];
    for exposed in
        union::find_exposed_curves(&parts.iter().map(to_placed_path).collect::<Vec<_>>(), deadline)?
    {
        visible[exposed.part].push(Affine::translate(-parts[exposed.part].origin) * exposed.curve);
    }
    let compute_length =
        |segments: &[PathSeg]| segments.iter().map(|segment| segment.arclen(1e-8)).sum::<f64>();
    let mut result = parts.to_vec();
    let mut clipped = Vec::new();
    for (index, segments) in visible.into_iter().enumerate() {
        if (compute_length(&segments) - compute_length(&parts[index].segments)).abs() > 1e-5 {
            // Shared end points round identically only if the curves have the same origin.
            let translation = Affine::translate(parts[index].origin);
            result[index].segments = segments.into_iter().map(|segment| translation * segment).collect();
            result[index].origin = Vec2::ZERO;
            clipped.push(index);
        }
    }
    merge_bounds(&mut result, &clipped);
    Ok((!clipped.is_empty()).then_some(result))
}

/// Merges the bounds of touching `clipped` parts, which form closed contours only together.
fn merge_bounds(parts: &mut [PartCurves], clipped: &[usize]) {
    let mut groups: Vec<Rect> = Vec::new();
    for &index in clipped {
        let mut bounds = parts[index].bounds.inflate(1e-5, 1e-5);
        while let Some(touching) = groups.iter().position(|group| group.overlaps(bounds)) {
            bounds = bounds.union(groups.swap_remove(touching));
        }
        groups.push(bounds);
    }
    for &index in clipped {
        let part_bounds = parts[index].bounds;
        parts[index].bounds =
            groups.iter().copied().find(|group| group.contains_rect(part_bounds)).unwrap_or(part_bounds);
    }
}

impl CurveTables {
    pub fn count_outlines(&self) -> usize {
        self.outlines.len()
    }

    /// Adds an outline for each part, and returns their index range.
    pub fn add_outlines(&mut self, parts: &[PartCurves]) -> Result<Range<usize>> {
        let first = self.outlines.len();
        for part in parts {
            let curve_rows = format_curves(&part.segments);
            let count = curve_rows.len();
            let start = *self.start_indices.entry(curve_rows).or_insert_with_key(|curve_rows| {
                self.curves.extend_from_slice(curve_rows);
                self.curves.len() - count
            });
            self.outlines.push(OutlineRow {
                bounds: part.bounds,
                origin: part.origin,
                curves: start..start + count,
            });
            limits::EXPORTED_CURVES.check_amount(self.curves.len() + self.outlines.len(), "this")?;
        }
        Ok(first..self.outlines.len())
    }

    pub fn to_glsl(&self) -> String {
        let mut boxes = Vec::new();
        let mut outlines = Vec::new();
        for OutlineRow { bounds, origin, curves } in &self.outlines {
            boxes.push(literals::format_vector(&[bounds.x0, bounds.y0, bounds.x1, bounds.y1]));
            outlines.push(literals::format_vector(&[
                origin.x,
                origin.y,
                curves.start as f64,
                curves.end as f64,
            ]));
        }
        let curves = if self.curves.is_empty() { &["vec4(0), vec4(0)".into()] } else { &self.curves[..] };
        [
            "// Cubic Bezier curves, one a line: the start, two control points and the end.\n",
            &literals::format_array("vec4", "CURVES", curves, 1),
            "\n// For each letter or part: where it stands, its first curve, and the one after its last.\n",
            &literals::format_array("vec4", "OUTLINES", &outlines, 2),
            "\n// The bottom left and top right of each.\n",
            &literals::format_array("vec4", "OUTLINE_BOXES", &boxes, 2),
        ]
        .concat()
    }
}

fn format_curves(segments: &[PathSeg]) -> Vec<String> {
    let mut subdivided = Vec::new();
    for &segment in segments {
        CurveSegment::split_into(segment, &mut subdivided);
    }
    let format_pair = |a: Point, b: Point| literals::format_vector(&[a.x, a.y, b.x, b.y]);
    let mut rows = Vec::new();
    for CurveSegment { curve, .. } in subdivided {
        // A curve that rounds to a point has no tangent.
        if format_pair(curve.p0, curve.p0) != format_pair(curve.p3, curve.p3) {
            rows.push(format!("{}, {}", format_pair(curve.p0, curve.p1), format_pair(curve.p2, curve.p3)));
        }
    }
    rows
}
