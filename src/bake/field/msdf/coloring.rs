//! Splits an outline into short arcs, colored so that the two at a corner differ.

use kurbo::{BezPath, Line, ParamCurve, Vec2};

use crate::bake::shape::segment::CurveSegment;
use crate::bake::shape::split_contours;

/// Maximum distance of an arc from its chord, in texels.
const MAX_DEVIATION: f64 = 0.03;
/// Minimum segment length in texels. A shorter segment has no reliable direction.
const MIN_SEGMENT_LENGTH: f64 = 1e-3;
/// Sine of the minimum angle that counts as a corner, about 6 degrees.
const CORNER_SINE: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Edge {
    /// Index of the one channel of the three that excludes this edge.
    pub color: u8,
    /// Positive where the outline turns left.
    pub curvature: f32,
}

/// Returns the chord of each arc, with its color and curvature.
pub fn build_colored_edges(outline: &BezPath) -> Vec<(Line, Edge)> {
    let mut edges = Vec::new();
    for (index, contour) in split_contours(outline).enumerate() {
        let mut segments = Vec::new();
        contour.segments().for_each(|segment| CurveSegment::split_into(segment, &mut segments));
        drop_short_segments(&mut segments);
        // The two sides of a thin ring keep their own distances if their colors differ.
        color_contour(&mut segments, index, &mut edges);
    }
    edges
}

/// Removes segments shorter than [`MIN_SEGMENT_LENGTH`], and keeps the contour closed.
fn drop_short_segments(segments: &mut Vec<CurveSegment>) {
    segments.retain(|segment| {
        segment.curve.p0.distance_squared(segment.curve.p3) > MIN_SEGMENT_LENGTH * MIN_SEGMENT_LENGTH
    });
    for index in 0..segments.len() {
        segments[index].curve.p3 = segments[(index + 1) % segments.len()].curve.p0;
    }
}

fn is_corner(before: &CurveSegment, after: &CurveSegment) -> bool {
    let (incoming, outgoing): (Vec2, Vec2) =
        (before.curve.p3 - before.curve.p2, after.curve.p1 - after.curve.p0);
    incoming.cross(outgoing).powi(2) > CORNER_SINE.powi(2) * incoming.hypot2() * outgoing.hypot2()
        || incoming.dot(outgoing) < 0.0
}

fn color_contour(segments: &mut [CurveSegment], first_color: usize, edges: &mut Vec<(Line, Edge)>) {
    let count = segments.len();
    let first_corner =
        (0..count).find(|&index| is_corner(&segments[(index + count - 1) % count], &segments[index]));
    segments.rotate_left(first_corner.unwrap_or(0));
    let mut runs: Vec<&[CurveSegment]> =
        segments.chunk_by(|before, after| !is_corner(before, after)).collect();
    if runs.len() == 1 && first_corner.is_some() {
        // A contour with one corner needs two colors at that corner, and a third between them.
        runs = segments.chunks(count.div_ceil(3)).collect();
    }
    for (index, run) in runs.iter().enumerate() {
        let would_match_first = index > 0 && index + 1 == runs.len() && index % 3 == 0;
        let color = ((first_color + index + usize::from(would_match_first)) % 3) as u8;
        run.iter().for_each(|segment| add_arcs(segment, color, edges));
    }
}

fn add_arcs(CurveSegment { curve, deviation }: &CurveSegment, color: u8, edges: &mut Vec<(Line, Edge)>) {
    let steps = (deviation / MAX_DEVIATION).sqrt().ceil().max(1.0);
    let mut start = curve.p0;
    for step in 1..=steps as usize {
        let end = if step == steps as usize { curve.p3 } else { curve.eval(step as f64 / steps) };
        let (chord, middle) = (end - start, curve.eval((step as f64 - 0.5) / steps));
        let curvature = 8.0 * (middle - start).cross(chord) / chord.length().powi(3);
        if curvature.is_finite() {
            // Filtering treats a curve with a radius below one texel as a corner.
            edges.push((Line::new(start, end), Edge { color, curvature: curvature.clamp(-1.0, 1.0) as f32 }));
        }
        start = end;
    }
}
