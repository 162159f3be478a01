//! Finds the polygon edges that separate the inside from the outside.
//!
//! Contours overlap in variable fonts, in composite glyphs and between joined letters. An edge inside another
//! contour would leave a seam in the field.

use kurbo::{Line, ParamCurve, Point, Rect, Vec2};

use crate::bake::shape::overlaps::{choose_band_height, find_overlapping_pairs};
use crate::bake::shape::polygon::{Polygon, find_crossing};
use crate::base::deadline::Deadline;

/// Minimum width of a gap or sliver, in texels. Thinner ones are rounding errors.
pub const MIN_FEATURE_WIDTH: f64 = 0.01;
/// Distance in texels below which two edges count as touching.
const EPSILON: f64 = 1e-6;

/// An intersection of one edge with another, excluding shared end points.
struct EdgeIntersection {
    edge: usize,
    fraction: f64,
}

/// Returns the parts of the polygons' edges that have the outside on exactly one side.
pub fn find_exposed_edges(polygons: &[Polygon], deadline: Deadline) -> Vec<Line> {
    let bounds: Vec<Rect> =
        polygons.iter().map(|polygon| polygon.bounds.inflate(MIN_FEATURE_WIDTH, MIN_FEATURE_WIDTH)).collect();
    let band_height = choose_band_height(&bounds);
    let mut neighbors: Vec<Vec<&Polygon>> = polygons.iter().map(|polygon| vec![polygon]).collect();
    for [a, b] in find_overlapping_pairs(&bounds, band_height) {
        neighbors[a].push(&polygons[b]);
        neighbors[b].push(&polygons[a]);
    }

    let edges: Vec<Line> = polygons.iter().flat_map(Polygon::iter_edges).collect();
    let mut intersections = find_intersections(&edges, band_height, deadline).into_iter().peekable();
    let mut exposed = Vec::with_capacity(edges.len());
    let mut index = 0;
    for (polygon, neighbors) in polygons.iter().zip(&neighbors) {
        if deadline.is_expired() {
            return Vec::new();
        }
        // Between two intersections a run of edges is entirely interior or exposed, so one test classifies it.
        let mut run_start = exposed.len();
        for edge in polygon.iter_edges() {
            let mut start = edge.p0;
            while let Some(intersection) = intersections.next_if(|intersection| intersection.edge == index) {
                if deadline.is_expired() {
                    return Vec::new();
                }
                let end = edge.eval(intersection.fraction);
                push_unless_degenerate(&mut exposed, Line::new(start, end));
                drop_interior_run(&mut exposed, run_start, neighbors);
                start = end;
                run_start = exposed.len();
            }
            push_unless_degenerate(&mut exposed, Line::new(start, edge.p1));
            index += 1;
        }
        drop_interior_run(&mut exposed, run_start, neighbors);
    }
    exposed
}

fn compute_squared_length(edge: &Line) -> f64 {
    edge.p0.distance_squared(edge.p1)
}

fn push_unless_degenerate(exposed: &mut Vec<Line>, edge: Line) {
    if compute_squared_length(&edge) > EPSILON * EPSILON {
        exposed.push(edge);
    }
}

fn drop_interior_run(exposed: &mut Vec<Line>, run_start: usize, polygons: &[&Polygon]) {
    let Some(longest) = exposed[run_start..]
        .iter()
        .max_by(|a, b| compute_squared_length(a).total_cmp(&compute_squared_length(b)))
    else {
        return;
    };
    let normal_offset = (longest.p1 - longest.p0).turn_90().normalize() * MIN_FEATURE_WIDTH;
    if is_inside(longest.midpoint() + normal_offset, polygons)
        == is_inside(longest.midpoint() - normal_offset, polygons)
    {
        exposed.truncate(run_start);
    }
}

/// Whether `point` is inside `polygons` by the non-zero winding rule.
pub fn is_inside(point: Point, polygons: &[&Polygon]) -> bool {
    let candidates = polygons.iter().filter(|polygon| polygon.bounds.contains(point));
    let crossings =
        candidates.flat_map(|polygon| polygon.iter_edges()).filter_map(|edge| find_crossing(edge, point.y));
    crossings.filter(|crossing| crossing.x < point.x).map(|crossing| crossing.direction).sum::<i32>() != 0
}

/// Returns the intersections, sorted by edge index and then by fraction.
fn find_intersections(edges: &[Line], band_height: f64, deadline: Deadline) -> Vec<EdgeIntersection> {
    let padded = |edge: &Line| Rect::from_points(edge.p0, edge.p1).inflate(EPSILON, EPSILON);
    let bounds: Vec<Rect> = edges.iter().map(padded).collect();
    let mut intersections = Vec::new();
    for (pair_index, [a, b]) in find_overlapping_pairs(&bounds, band_height).enumerate() {
        if pair_index % 1024 == 0 && deadline.is_expired() {
            return Vec::new();
        }
        let are_neighbors = a.abs_diff(b) == 1 && edges[a.min(b)].p1 == edges[a.max(b)].p0;
        if !are_neighbors && let Some([along_a, along_b]) = intersect_edges(edges[a], edges[b]) {
            intersections.extend([
                EdgeIntersection { edge: a, fraction: along_a },
                EdgeIntersection { edge: b, fraction: along_b },
            ]);
        }
    }
    intersections.sort_by(|a, b| a.edge.cmp(&b.edge).then(a.fraction.total_cmp(&b.fraction)));
    intersections
}

/// Returns the fraction along each edge at which they intersect. Parallel edges return `None`: where they diverge,
/// a third edge touches them and provides the intersection.
fn intersect_edges(first: Line, second: Line) -> Option<[f64; 2]> {
    let (a, b, between) = (first.p1 - first.p0, second.p1 - second.p0, second.p0 - first.p0);
    let fraction = |along: Vec2, other: Vec2| {
        let fraction = between.cross(other) / a.cross(b);
        let tolerance = EPSILON / along.length();
        (-tolerance..=1.0 + tolerance).contains(&fraction).then(|| fraction.clamp(0.0, 1.0))
    };
    Some([fraction(a, b)?, fraction(b, a)?])
}
