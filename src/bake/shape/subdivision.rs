//! Approximates curves by polylines that have the same topology, with few vertices.
//!
//! A curve is subdivided only where its convex hull is near another curve's hull. An isolated curve remains one
//! chord, and an intersection adds a logarithmic number of vertices. Vertices within [`TOLERANCE`] of another curve
//! are added to both curves, so an edge that two shapes share cancels exactly and leaves no gap.

use std::collections::{BTreeMap, HashMap};

use kurbo::{CubicBez, Line, ParamCurve, ParamCurveNearest, PathSeg, Point, Rect, Vec2};

use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;
use crate::base::limits;

/// Distance below which points are merged, in ems or view box heights. It is about the rounding error of an `f32`.
pub const TOLERANCE: f64 = 1e-7;
/// The maximum distance of a flat span's control points from their positions on its chord.
const FLATNESS: f64 = TOLERANCE / 2.0;
/// Minimum distance at which two hulls remain disjoint after vertex merging.
const CLEARANCE: f64 = 3.0 * TOLERANCE;

/// A polyline's vertex, within [`TOLERANCE`] of its curve's point at `t`.
#[derive(Clone, Copy)]
pub struct CurveVertex {
    pub t: f64,
    pub point: Point,
}

/// Returns the bounding box of `curve`'s control points, inflated by [`CLEARANCE`].
pub fn compute_padded_bounds(curve: &PathSeg) -> Rect {
    let CubicBez { p0, p1, p2, p3 } = curve.to_cubic();
    Rect::from_points(p0, p3).union_pt(p1).union_pt(p2).inflate(CLEARANCE, CLEARANCE)
}

/// Returns a polyline for each of `curves`, which must not self-intersect. `pairs` holds the index pairs of curves
/// whose [`compute_padded_bounds`] overlap.
pub fn build_polylines(
    curves: &[PathSeg],
    pairs: &[[usize; 2]],
    deadline: Deadline,
) -> Result<Vec<Vec<CurveVertex>>> {
    let spans: Vec<CurveSpan> = curves.iter().enumerate().map(CurveSpan::from_segment).collect();
    let mut subdivider = Subdivider { vertices: vec![BTreeMap::new(); curves.len()], vertex_count: 0 };
    for &[first, second] in pairs {
        deadline.check_expiry()?;
        subdivider.separate_spans(&spans[first], &spans[second]);
        limits::SUBDIVISION_POINTS.check_amount(subdivider.vertex_count, "this shape")?;
    }

    // End points are merged first, so that interior vertices move to them.
    let mut merger = PointMerger::default();
    let ends: Vec<[Point; 2]> =
        curves.iter().map(|curve| [curve.start(), curve.end()].map(|end| merger.merge_point(end))).collect();
    let polylines = subdivider.vertices.into_iter().zip(ends).map(|(interior, [start, end])| {
        let mut polyline = vec![CurveVertex { t: 0.0, point: start }];
        for (t_bits, point) in interior {
            polyline.push(CurveVertex { t: f64::from_bits(t_bits), point: merger.merge_point(point) });
        }
        polyline.push(CurveVertex { t: 1.0, point: end });
        polyline
    });
    Ok(polylines.collect())
}

/// The interval `t_range` of the curve at `curve_index`.
struct CurveSpan {
    curve_index: usize,
    t_range: [f64; 2],
    cubic: CubicBez,
    /// Maximum squared distance of a control point from its position on the chord, compared with [`FLATNESS`]
    /// squared.
    squared_deviation: f64,
}

impl CurveSpan {
    fn new(curve_index: usize, t_range: [f64; 2], cubic: CubicBez) -> Self {
        let CubicBez { p0, p1, p2, p3 } = cubic;
        let squared_deviation =
            p1.distance_squared(p0.lerp(p3, 1.0 / 3.0)).max(p2.distance_squared(p0.lerp(p3, 2.0 / 3.0)));
        Self { curve_index, t_range, cubic, squared_deviation }
    }

    fn from_segment((curve_index, segment): (usize, &PathSeg)) -> Self {
        let span = Self::new(curve_index, [0.0, 1.0], segment.to_cubic());
        if matches!(segment, PathSeg::Line(_)) { Self { squared_deviation: 0.0, ..span } } else { span }
    }

    fn get_points(&self) -> [Point; 4] {
        [self.cubic.p0, self.cubic.p1, self.cubic.p2, self.cubic.p3]
    }
}

struct Subdivider {
    /// Each curve's interior vertices, keyed by the bits of `t`, which sort as `t` does.
    vertices: Vec<BTreeMap<u64, Point>>,
    vertex_count: usize,
}

impl Subdivider {
    /// Bisects two spans until their hulls are disjoint or both are flat.
    fn separate_spans(&mut self, first: &CurveSpan, second: &CurveSpan) {
        let (coarse, fine) = if first.squared_deviation >= second.squared_deviation {
            (first, second)
        } else {
            (second, first)
        };
        if coarse.squared_deviation <= FLATNESS * FLATNESS {
            self.add_touching_ends(coarse, fine);
            self.add_touching_ends(fine, coarse);
        } else if !are_hulls_disjoint(coarse.get_points(), fine.get_points()) {
            let (left, right) = coarse.cubic.subdivide();
            let [start, end] = coarse.t_range;
            let middle = start.midpoint(end);
            self.add_vertex(coarse.curve_index, middle, left.p3);
            self.separate_spans(&CurveSpan::new(coarse.curve_index, [start, middle], left), fine);
            self.separate_spans(&CurveSpan::new(coarse.curve_index, [middle, end], right), fine);
        }
    }

    /// Adds to the flat `span` each end point of `other` that lies on it.
    fn add_touching_ends(&mut self, span: &CurveSpan, other: &CurveSpan) {
        let chord = Line::new(span.cubic.p0, span.cubic.p3);
        for point in [other.cubic.p0, other.cubic.p3] {
            let nearest = chord.nearest(point, 0.0);
            if nearest.distance_sq < TOLERANCE * TOLERANCE && 0.0 < nearest.t && nearest.t < 1.0 {
                let [start, end] = span.t_range;
                self.add_vertex(span.curve_index, start + (end - start) * nearest.t, point);
            }
        }
    }

    fn add_vertex(&mut self, curve_index: usize, t: f64, point: Point) {
        self.vertex_count += usize::from(self.vertices[curve_index].insert(t.to_bits(), point).is_none());
    }
}

/// Whether the hulls of two sets of control points are [`CLEARANCE`] apart, or meet only at a shared end point.
fn are_hulls_disjoint(first: [Point; 4], second: [Point; 4]) -> bool {
    let reverse = |[p0, p1, p2, p3]: [Point; 4]| [p3, p2, p1, p0];
    for first in [first, reverse(first)] {
        for second in [second, reverse(second)] {
            if first[0] == second[0] {
                let axis = (first[3] - first[0]).normalize() - (second[3] - second[0]).normalize();
                return is_ahead_of_start(first, axis) && is_ahead_of_start(second, -axis);
            }
        }
    }
    let chords = [first[3] - first[0], second[3] - second[0]];
    [chords[0], chords[0].turn_90(), chords[1].turn_90()].into_iter().any(|axis| {
        let ([first_min, first_max], [second_min, second_max]) =
            (project_points(first, axis), project_points(second, axis));
        let gap = (second_min - first_max).max(first_min - second_max);
        gap > 0.0 && gap * gap > CLEARANCE * CLEARANCE * axis.hypot2()
    })
}

/// Whether no control point is behind the first along `axis`, and the last is [`CLEARANCE`] ahead of it.
fn is_ahead_of_start([p0, p1, p2, p3]: [Point; 4], axis: Vec2) -> bool {
    (p1 - p0).dot(axis) >= 0.0
        && (p2 - p0).dot(axis) >= 0.0
        && (p3 - p0).dot(axis) > CLEARANCE * axis.length()
}

/// Returns the minimum and maximum dot product of `points` with `axis`.
fn project_points(points: [Point; 4], axis: Vec2) -> [f64; 2] {
    let [a, b, c, d] = points.map(|point| point.to_vec2().dot(axis));
    [a.min(b).min(c).min(d), a.max(b).max(c).max(d)]
}

/// A hash grid that maps each point to an earlier one within [`TOLERANCE`].
#[derive(Default)]
struct PointMerger {
    cells: HashMap<[i64; 2], Vec<Point>>,
}

impl PointMerger {
    /// Side length of a grid cell, large enough that most lookups read only one cell.
    const CELL_SIZE: f64 = 32.0 * TOLERANCE;

    fn merge_point(&mut self, point: Point) -> Point {
        let to_cell =
            |offset: f64| [point.x, point.y].map(|value| ((value + offset) / Self::CELL_SIZE) as i64);
        let ([min_x, min_y], [max_x, max_y]) = (to_cell(-TOLERANCE), to_cell(TOLERANCE));
        let cells = (min_x..=max_x).flat_map(|x| (min_y..=max_y).map(move |y| [x, y]));
        let mut neighbors = cells.filter_map(|cell| self.cells.get(&cell)).flatten();
        if let Some(&earlier) = neighbors.find(|other| other.distance_squared(point) < TOLERANCE * TOLERANCE)
        {
            return earlier;
        }
        self.cells.entry(to_cell(0.0)).or_default().push(point);
        point
    }
}
