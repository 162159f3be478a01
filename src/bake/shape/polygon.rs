//! Flattens curves to polygons.

use kurbo::{Affine, BezPath, Line, PathEl, Point, Rect};

/// A closed polygon, in texels.
#[derive(Debug)]
pub struct Polygon {
    pub points: Vec<Point>,
    pub bounds: Rect,
}

impl Polygon {
    /// Creates a polygon from non-empty `points`, removing consecutive duplicates.
    pub fn new(mut points: Vec<Point>) -> Self {
        let first = Rect::from_points(points[0], points[0]);
        let bounds = points.iter().fold(first, |bounds, &point| bounds.union_pt(point));
        points.dedup();
        if points.first() == points.last() {
            points.pop();
        }
        Self { points, bounds }
    }

    pub fn iter_edges(&self) -> impl Iterator<Item = Line> {
        iter_closed_edges(&self.points)
    }
}

pub fn iter_closed_edges(points: &[Point]) -> impl Iterator<Item = Line> {
    points.iter().zip(points.iter().cycle().skip(1)).map(|(&from, &to)| Line::new(from, to))
}

/// Appends to `polygons` an approximation of `path`, after `transform`, that is accurate to `tolerance`.
pub fn flatten_path(path: &BezPath, transform: Affine, tolerance: f64, polygons: &mut Vec<Polygon>) {
    let mut points = Vec::new();
    let mut close = |points: &mut Vec<Point>| {
        if !points.is_empty() {
            polygons.push(Polygon::new(std::mem::take(points)));
        }
    };
    kurbo::flatten(path.iter().map(|element| transform * element), tolerance, |element| {
        if matches!(element, PathEl::MoveTo(_)) {
            close(&mut points);
        }
        points.extend(element.end_point());
    });
    close(&mut points);
}

/// The intersection of an edge with a horizontal line.
pub struct Crossing {
    pub x: f64,
    /// 1 for an upward edge, and -1 for a downward one.
    pub direction: i32,
}

pub fn find_crossing(Line { p0: from, p1: to }: Line, y: f64) -> Option<Crossing> {
    if (from.y <= y) == (to.y <= y) {
        return None;
    }
    let x = from.x + (y - from.y) / (to.y - from.y) * (to.x - from.x);
    Some(Crossing { x, direction: if to.y > from.y { 1 } else { -1 } })
}
