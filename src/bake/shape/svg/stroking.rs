//! Strokes paths with kurbo, and fills the holes that it leaves where a stroke is wider than the path's features.

use kurbo::{
    Affine, BezPath, Cap, Circle, Join, ParamCurve, PathEl, PathSeg, Shape as _, Stroke, StrokeOpts, Vec2,
};

use crate::bake::shape::split_contours;
use crate::bake::shape::union::{FillRule, check_coordinate_range, simplify_path, unite_paths};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;
use crate::base::limits;

/// Sine of the minimum turning angle that can leave a hole.
const MIN_TURN_SINE: f64 = 1e-3;
/// Maximum error of a stroke's outline, in heights of the view box.
const STROKE_TOLERANCE: f64 = 1e-6;

pub struct StrokeStyle {
    /// The width, caps and joins, with no dashes.
    pub pen: Stroke,
    /// The lengths of the dashes and gaps, alternating.
    pub dash_lengths: Vec<f64>,
    pub dash_offset: f64,
}

/// Returns the simplified outline of the stroke of `path`, after `transform`.
pub fn compute_stroke_outline(
    path: &BezPath,
    style: &StrokeStyle,
    transform: Affine,
    deadline: Deadline,
) -> Result<BezPath> {
    let pen = &style.pen;
    if pen.width == 0.0 {
        return Ok(BezPath::new());
    }
    check_coordinate_range(transform.transform_rect_bbox(path.control_box().inflate(pen.width, pen.width)))?;
    // The tolerance scales with a stroke that is larger than the view box, which bounds its subdivision.
    let extent = path.control_box().size().max_side() + pen.width;
    let tolerance = STROKE_TOLERANCE * transform.spectral_norm().recip().max(extent);
    let mut outlines = Vec::new();
    let mut curve_count = 0;
    for contour in
        split_contours(&apply_dashes(path, style, tolerance)?).filter(|contour| contour.elements().len() > 1)
    {
        for outline in stroke_contour(&contour, pen, tolerance) {
            curve_count += outline.elements().len() / 2;
            limits::CURVES.check_amount(curve_count, "a stroke")?;
            outlines.push(simplify_path(&(transform * outline), FillRule::NonZero, deadline)?);
        }
    }
    unite_paths(&outlines, deadline)
}

/// Applies the dash pattern. A zero-length dash gets `min_length` if it has caps, which need a direction.
fn apply_dashes(path: &BezPath, style: &StrokeStyle, min_length: f64) -> Result<BezPath> {
    let mut pattern = style.dash_lengths.repeat(1 + style.dash_lengths.len() % 2);
    let period: f64 = pattern.iter().sum();
    if period == 0.0 {
        return Ok(path.clone());
    }
    // Each dash and gap pair generates at least four curves.
    let curve_count = path.perimeter(period) / period * 2.0 * pattern.len() as f64;
    limits::CURVES.check_amount(
        if period.is_finite() { curve_count as usize } else { usize::MAX },
        "a dashed stroke",
    )?;
    for [dash, gap] in pattern.as_chunks_mut().0 {
        if *dash == 0.0 && style.pen.start_cap != Cap::Butt {
            *dash = gap.min(min_length);
            *gap -= *dash;
        }
    }
    // Chromium draws no dot for a zero-length dashed contour.
    let contours = split_contours(path)
        .filter(|contour| contour.segments().any(|segment| compute_start_direction(segment).is_some()));
    Ok(kurbo::dash(contours.flatten(), style.dash_offset.rem_euclid(period), &pattern).collect())
}

/// Returns paths whose union is the stroke of one `contour`. Each is filled by the non-zero rule.
fn stroke_contour(contour: &BezPath, pen: &Stroke, tolerance: f64) -> Vec<BezPath> {
    let is_closed = contour.elements().last() == Some(&PathEl::ClosePath);
    let segments: Vec<PathSeg> =
        contour.segments().filter(|&segment| compute_start_direction(segment).is_some()).collect();
    if segments.is_empty() {
        let dot = Circle::new(contour.elements()[0].end_point().unwrap_or_default(), pen.width / 2.0);
        return match pen.start_cap {
            Cap::Butt => Vec::new(),
            Cap::Round => vec![dot.to_path(tolerance)],
            Cap::Square => vec![dot.bounding_box().to_path(tolerance)],
        };
    }
    // Rebuild the path without degenerate segments, whose joins would have arbitrary directions.
    let mut center_line = BezPath::from_vec(vec![PathEl::MoveTo(segments[0].start())]);
    center_line.extend(segments.iter().map(PathSeg::as_path_el));
    if is_closed {
        if let Some(PathEl::LineTo(end) | PathEl::QuadTo(_, end) | PathEl::CurveTo(_, _, end)) =
            center_line.elements_mut().last_mut()
        {
            *end = segments[0].start();
        }
        center_line.close_path();
    }
    let mut outline = kurbo::stroke(&center_line, pen, &StrokeOpts::default(), tolerance);
    let closing_segment = segments.first().filter(|_| is_closed);
    for (&before, &after) in segments.iter().zip(segments.iter().skip(1).chain(closing_segment)) {
        outline.extend(build_inner_join(before, after, pen).unwrap_or_default());
    }
    // In a closed curve smaller than the stroke width, the two offset curves cancel, so a disc fills the hole.
    let is_small_loop = is_closed && contour.bounding_box().size().max_side() < pen.width;
    let curve = segments.iter().find(|segment| is_small_loop && !matches!(segment, PathSeg::Line(_)));
    let disc = curve.map(|curve| Circle::new(curve.eval(0.5), pen.width / 2.0).to_path(tolerance));
    [outline].into_iter().chain(disc).collect()
}

/// Returns the triangle that kurbo omits on the inside of a corner, for every join but a miter.
fn build_inner_join(before: PathSeg, after: PathSeg, style: &Stroke) -> Option<BezPath> {
    let (incoming, outgoing) = (-compute_start_direction(before.reverse())?, compute_start_direction(after)?);
    let turn = incoming.cross(outgoing);
    let is_miter =
        style.join == Join::Miter && 2.0 < (1.0 + incoming.dot(outgoing)) * style.miter_limit.powi(2);
    if is_miter || turn.abs() < MIN_TURN_SINE {
        return None;
    }
    let corner = after.start();
    let [first, last] = if turn > 0.0 { [outgoing, incoming] } else { [-incoming, -outgoing] };
    let [first, last] = [first, last].map(|direction| corner + direction.turn_90() * style.width / 2.0);
    Some(BezPath::from_vec(vec![
        PathEl::MoveTo(first),
        PathEl::LineTo(corner),
        PathEl::LineTo(last),
        PathEl::ClosePath,
    ]))
}

/// Returns the unit tangent at the start of `segment`, or `None` if it has zero length.
pub fn compute_start_direction(segment: PathSeg) -> Option<Vec2> {
    let curve = segment.to_cubic();
    let mut offsets = [curve.p1, curve.p2, curve.p3].into_iter().map(|point| point - curve.p0);
    offsets.find(|offset| offset.hypot2() > 1e-12).map(Vec2::normalize)
}
