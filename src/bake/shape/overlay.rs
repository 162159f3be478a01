//! One boolean operation on curves, computed by i_overlay.
//!
//! i_overlay is exact on integer polygons, and reports which input edge each output edge came from. It only
//! decides which intervals of the curves bound the result; the result itself is cut from the original curves.

use std::collections::HashMap;

use i_overlay::core::edge_data::{EdgeDataMerge, OverlayEdgeData};
use i_overlay::core::edge_overlay::{EdgeOverlay, InputEdge};
pub use i_overlay::core::fill_rule::FillRule;
pub use i_overlay::core::overlay::ShapeType;
pub use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;
use i_overlay::segm::boolean::ShapeCountBoolean;
use i_overlay::vector::edge::DataVectorEdge;
use kurbo::{
    CubicBez, Line, ParamCurve, ParamCurveArea, ParamCurveDeriv, ParamCurveExtrema, ParamCurveNearest,
    PathSeg, Point, Rect,
};

use super::overlaps::{choose_band_height, find_overlapping_pairs};
use super::subdivision::{CurveVertex, TOLERANCE, build_polylines, compute_padded_bounds};
use super::unite_bounds;
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;
use crate::base::limits;

/// Integer coordinates per em. At [`limits::REACH`] they take 49 bits, so they convert to `f64` exactly.
const GRID_SCALE: f64 = (1_u64 << 32) as f64;

/// A curve of a closed contour. In a result, the inside is on its left.
#[derive(Clone, Copy)]
pub struct BoundaryCurve {
    pub curve: PathSeg,
    /// Index of the part that `curve` bounds. If several parts share the curve, this is the maximum index.
    pub part: usize,
}

/// The operands of a boolean operation.
#[derive(Default)]
pub struct CurveOverlay {
    /// Distinct curves without self-intersections. Duplicate curves share one entry, so they need no subdivision.
    curves: Vec<PathSeg>,
    indices_by_points: HashMap<[[u64; 2]; 4], usize>,
    instances: Vec<CurveInstance>,
    /// Whether each part is free of self-intersections.
    are_parts_simplified: bool,
}

/// One occurrence of a distinct curve in an operand.
struct CurveInstance {
    curve_index: usize,
    is_reversed: bool,
    part: usize,
    operand: ShapeType,
}

/// The source curve of a polygon edge. When coincident edges merge, the maximum `EdgeOrigin` is retained.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct EdgeOrigin {
    part: u32,
    curve_index: u32,
    /// The index of the edge's first vertex in the curve's polyline.
    vertex_index: u32,
}

impl OverlayEdgeData for EdgeOrigin {
    type Store = ();

    fn merge(edges: EdgeDataMerge<ShapeCountBoolean, Self>, _store: &mut ()) -> Self {
        edges.lhs_data.max(edges.rhs_data)
    }
}

/// A maximal run of output edges from one curve.
struct CurveInterval {
    source: BoundaryCurve,
    start: CurveVertex,
    end: CurveVertex,
}

impl CurveOverlay {
    /// Creates an overlay for parts that have no self-intersections.
    pub fn for_simplified_parts() -> Self {
        Self { are_parts_simplified: true, ..Self::default() }
    }

    /// Adds `curves`, which form closed contours, to `operand`.
    pub fn add_curves(&mut self, curves: impl IntoIterator<Item = BoundaryCurve>, operand: ShapeType) {
        for BoundaryCurve { curve, part } in curves {
            if matches!(curve, PathSeg::Line(_)) {
                self.add_instance(curve, part, operand);
                continue;
            }
            // A curve that is monotonic in x and y cannot intersect itself.
            let mut remainder = curve.to_cubic();
            let mut start = 0.0;
            for end in remainder.extrema().into_iter().filter(|t| (1e-4..1.0 - 1e-4).contains(t)) {
                let split = (end - start) / (1.0 - start);
                self.add_instance(remainder.subsegment(0.0..split).into(), part, operand);
                remainder = CubicBez { p3: remainder.p3, ..remainder.subsegment(split..1.0) };
                start = end;
            }
            self.add_instance(remainder.into(), part, operand);
        }
    }

    fn add_instance(&mut self, curve: PathSeg, part: usize, operand: ShapeType) {
        let CubicBez { p0, p1, p2, p3 } = curve.to_cubic();
        if p0 == p3 {
            return;
        }
        let is_reversed = (p3.x, p3.y) < (p0.x, p0.y);
        let points = if is_reversed { [p3, p2, p1, p0] } else { [p0, p1, p2, p3] };
        let key = points.map(|point| [point.x.to_bits(), point.y.to_bits()]);
        let curve_index = *self.indices_by_points.entry(key).or_insert_with(|| {
            self.curves.push(if is_reversed { curve.reverse() } else { curve });
            self.curves.len() - 1
        });
        self.instances.push(CurveInstance { curve_index, is_reversed, part, operand });
    }

    /// Whether, on average, a curve's bounds overlap those of more than `max_pairs_per_curve` others.
    pub fn is_denser_than(&self, max_pairs_per_curve: usize) -> bool {
        let bounds: Vec<Rect> = self.curves.iter().map(compute_padded_bounds).collect();
        let max_pair_count = (max_pairs_per_curve * bounds.len()).min(limits::CLOSE_CURVES.max);
        find_overlapping_pairs(&bounds, choose_band_height(&bounds)).nth(max_pair_count).is_some()
    }

    /// Returns the result's non-intersecting contours. Each contour starts at its lowest point, and the contours
    /// are sorted by that point.
    pub fn compute_contours(
        &self,
        overlay_rule: OverlayRule,
        fill_rule: FillRule,
        deadline: Deadline,
    ) -> Result<Vec<Vec<BoundaryCurve>>> {
        deadline.check_expiry()?;
        let bounds: Vec<Rect> = self.curves.iter().map(compute_padded_bounds).collect();
        let polylines = build_polylines(&self.curves, &find_close_pairs(&bounds)?, deadline)?;
        let edge_count =
            self.instances.iter().map(|instance| polylines[instance.curve_index].len() - 1).sum();
        limits::SUBDIVISION_POINTS.check_amount(edge_count, "this shape")?;

        let mut overlay = EdgeOverlay::<i64, EdgeOrigin>::new(edge_count);
        for &CurveInstance { curve_index, is_reversed, part, operand } in &self.instances {
            for ([start, end], vertex_index) in polylines[curve_index].array_windows().zip(0..) {
                let [a, b] =
                    if is_reversed { [end, start] } else { [start, end] }.map(|end| to_grid(end.point));
                let data = EdgeOrigin { part: part as u32, curve_index: curve_index as u32, vertex_index };
                overlay.add_edge(InputEdge { a, b, data }, operand);
            }
        }
        let polygons = overlay.build_vector_shapes(overlay_rule, fill_rule).into_iter().flatten();
        let mut contours: Vec<Vec<BoundaryCurve>> =
            polygons.map(|polygon| self.restore_curves(polygon, &polylines)).collect();
        contours.retain(|contour| !is_sliver(contour));
        contours.sort_by_key(|contour| get_start_key(&contour[0]));
        limits::CURVES.check_amount(
            contours.iter().map(Vec::len).sum(),
            "this shape, split at its curve intersections,",
        )?;
        Ok(contours)
    }

    /// Replaces each run of `polygon`'s edges with the interval of the curve that it came from.
    fn restore_curves(
        &self,
        mut polygon: Vec<DataVectorEdge<i64, EdgeOrigin>>,
        polylines: &[Vec<CurveVertex>],
    ) -> Vec<BoundaryCurve> {
        let is_same_curve = |first: &DataVectorEdge<i64, EdgeOrigin>,
                             second: &DataVectorEdge<i64, EdgeOrigin>| {
            (first.data.part, first.data.curve_index) == (second.data.part, second.data.curve_index)
        };
        let locate_vertex = |origin: EdgeOrigin, point: IntPoint<i64>| {
            let polyline = &polylines[origin.curve_index as usize][origin.vertex_index as usize..];
            let (start, end, point) = (polyline[0], polyline[1], from_grid(point));
            let chord = Line::new(from_grid(to_grid(start.point)), from_grid(to_grid(end.point)));
            CurveVertex { t: start.t + (end.t - start.t) * chord.nearest(point, 0.0).t, point }
        };
        let run_start = polygon.array_windows().position(|[first, second]| !is_same_curve(first, second));
        polygon.rotate_left(run_start.map_or(0, |index| index + 1));

        let mut intervals = Vec::new();
        for run in polygon.chunk_by(is_same_curve) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let curve = self.curves[first.data.curve_index as usize];
            intervals.push(CurveInterval {
                source: BoundaryCurve { curve, part: first.data.part as usize },
                start: locate_vertex(first.data, first.a),
                end: locate_vertex(last.data, last.b),
            });
        }
        for index in 0..intervals.len() {
            let next_index = (index + 1) % intervals.len();
            if let Ok([incoming, outgoing]) = intervals.get_disjoint_mut([index, next_index]) {
                if self.are_parts_simplified && incoming.source.part == outgoing.source.part {
                    restore_cusp(incoming, outgoing);
                } else {
                    refine_crossing(incoming, outgoing);
                }
            }
        }
        let mut contour: Vec<BoundaryCurve> = intervals.iter().map(CurveInterval::to_curve).collect();
        let lowest_index = (0..contour.len()).min_by_key(|&index| get_start_key(&contour[index]));
        contour.rotate_left(lowest_index.unwrap_or(0));
        contour
    }
}

impl CurveInterval {
    /// Returns the interval as a curve that ends exactly at its two vertices.
    fn to_curve(&self) -> BoundaryCurve {
        let (start, end) = (self.start.point, self.end.point);
        let curve = match self.source.curve {
            PathSeg::Cubic(cubic) => {
                let CubicBez { p0, p1, p2, p3 } = cubic.subsegment(self.start.t..self.end.t);
                CubicBez::new(start, start + (p1 - p0), end + (p2 - p3), end).into()
            }
            _ => Line::new(start, end).into(),
        };
        BoundaryCurve { curve, ..self.source }
    }
}

/// Extends two intervals to their curves' shared end point, if merging cut off a cusp between them. Otherwise
/// each operation would shorten the cusp further.
fn restore_cusp(incoming: &mut CurveInterval, outgoing: &mut CurveInterval) {
    let (first, second) = (incoming.source.curve, outgoing.source.curve);
    let (end_t, start_t) =
        (f64::from(incoming.end.t > incoming.start.t), f64::from(outgoing.start.t > outgoing.end.t));
    let point = first.eval(end_t);
    let is_within_tolerance = || {
        let middle = first.eval(incoming.end.t.midpoint(end_t));
        second.nearest(middle, TOLERANCE / 100.0).distance_sq < (2.0 * TOLERANCE).powi(2)
    };
    if point.distance(incoming.end.point) > TOLERANCE
        && point.distance(second.eval(start_t)) < TOLERANCE
        && is_within_tolerance()
    {
        incoming.end = CurveVertex { t: end_t, point };
        outgoing.start = CurveVertex { t: start_t, point };
    }
}

/// Moves a crossing of two polylines to the crossing of their curves, by one Newton step.
fn refine_crossing(incoming: &mut CurveInterval, outgoing: &mut CurveInterval) {
    let linearize = |curve: PathSeg, t: f64| match curve {
        PathSeg::Cubic(cubic) => (cubic.eval(t), cubic.deriv().eval(t).to_vec2()),
        _ => (curve.eval(t), curve.end() - curve.start()),
    };
    let (first, first_velocity) = linearize(incoming.source.curve, incoming.end.t);
    let (second, second_velocity) = linearize(outgoing.source.curve, outgoing.start.t);
    let determinant = first_velocity.cross(second_velocity);
    let first_t = incoming.end.t + (second - first).cross(second_velocity) / determinant;
    let second_t = outgoing.start.t + (second - first).cross(first_velocity) / determinant;
    let point = incoming.source.curve.eval(first_t);
    // The Newton step diverges where the curves are tangent, or where a derivative is zero.
    let has_converged = point.distance(incoming.end.point) < TOLERANCE
        && point.distance(outgoing.source.curve.eval(second_t)) < TOLERANCE / 100.0;
    if has_converged && [first_t, second_t].iter().all(|t| (0.0..=1.0).contains(t)) {
        incoming.end = CurveVertex { t: first_t, point };
        outgoing.start = CurveVertex { t: second_t, point };
    }
}

/// Whether the mean width of `contour` is below [`TOLERANCE`]. Rounding produces such slivers between touching
/// shapes.
fn is_sliver(contour: &[BoundaryCurve]) -> bool {
    let area: f64 = contour.iter().map(|boundary| boundary.curve.signed_area()).sum();
    let bounds = unite_bounds(contour.iter().map(|boundary| compute_padded_bounds(&boundary.curve)));
    bounds.is_none_or(|bounds| area.abs() <= TOLERANCE * bounds.size().max_side())
}

/// Orders curves by their start points, from bottom to top and then from left to right.
fn get_start_key(boundary: &BoundaryCurve) -> [i64; 2] {
    let start = to_grid(boundary.curve.start());
    [start.y, start.x]
}

fn to_grid(point: Point) -> IntPoint<i64> {
    IntPoint::new((point.x * GRID_SCALE).round() as i64, (point.y * GRID_SCALE).round() as i64)
}

fn from_grid(point: IntPoint<i64>) -> Point {
    Point::new(point.x as f64 / GRID_SCALE, point.y as f64 / GRID_SCALE)
}

/// Rejects bounds so far from the origin that `f64` rounding approaches [`TOLERANCE`].
pub fn check_coordinate_range(Rect { x0, y0, x1, y1 }: Rect) -> Result<()> {
    let distances = [x0, y0, x1, y1].map(|side| if side.is_nan() { usize::MAX } else { side.abs() as usize });
    distances
        .into_iter()
        .try_for_each(|distance| limits::COORDINATE_RANGE.check_amount(distance, "a point of this shape"))
}

/// Returns the index pairs of `bounds` that overlap. Fails above `limits::CLOSE_CURVES` pairs, which bounds the
/// intersection count.
fn find_close_pairs(bounds: &[Rect]) -> Result<Vec<[usize; 2]>> {
    limits::CURVES.check_amount(bounds.len(), "this shape")?;
    unite_bounds(bounds.iter().copied()).map_or(Ok(()), check_coordinate_range)?;
    let pairs: Vec<_> = find_overlapping_pairs(bounds, choose_band_height(bounds))
        .take(limits::CLOSE_CURVES.max + 1)
        .collect();
    limits::CLOSE_CURVES.check_amount(pairs.len(), "this shape")?;
    Ok(pairs)
}
