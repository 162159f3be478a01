//! Boolean operations on paths. A simplified path has contours that never cross, with the inside on their left.

use kurbo::{BezPath, Line, ParamCurve, Rect};

use super::overlaps::{choose_band_height, find_overlapping_pairs};
pub use super::overlay::{BoundaryCurve, FillRule, OverlayRule, check_coordinate_range};
use super::overlay::{CurveOverlay, ShapeType};
use super::subdivision::TOLERANCE;
use super::{split_contours, unite_bounds};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;

/// Maximum mean number of overlapping bounds per curve. A denser union is computed in two halves.
const MAX_PAIRS_PER_CURVE: usize = 8;

/// Returns the simplified outline of the region that `path` fills.
pub fn simplify_path(path: &BezPath, fill_rule: FillRule, deadline: Deadline) -> Result<BezPath> {
    check_coordinate_range(if path.is_finite() {
        path.control_box()
    } else {
        Rect::new(f64::INFINITY, 0.0, 0.0, 0.0)
    })?;
    let mut overlay = CurveOverlay::default();
    overlay.add_curves(collect_curves(path, 0), ShapeType::Subject);
    Ok(build_path(&overlay.compute_contours(OverlayRule::Subject, fill_rule, deadline)?))
}

/// Applies `rule` to two paths that are filled by the non-zero rule.
pub fn combine_paths(
    subject: &BezPath,
    clip: &BezPath,
    rule: OverlayRule,
    deadline: Deadline,
) -> Result<BezPath> {
    let mut overlay = CurveOverlay::default();
    overlay.add_curves(collect_curves(subject, 0), ShapeType::Subject);
    overlay.add_curves(collect_curves(clip, 0), ShapeType::Clip);
    Ok(build_path(&overlay.compute_contours(rule, FillRule::NonZero, deadline)?))
}

/// Returns the union of simplified `paths`.
pub fn unite_paths<'a>(paths: impl IntoIterator<Item = &'a BezPath>, deadline: Deadline) -> Result<BezPath> {
    let paths: Vec<&BezPath> = paths.into_iter().collect();
    if let [path] = paths[..] {
        return Ok(path.clone());
    }
    let regions: Vec<_> =
        paths.into_iter().enumerate().map(|(part, path)| collect_curves(path, part)).collect();
    Ok(build_path(&unite_regions(&regions, deadline)?))
}

/// Returns the curves of the simplified `parts` that no other part covers, sorted by part.
pub fn find_exposed_curves(parts: &[BezPath], deadline: Deadline) -> Result<Vec<BoundaryCurve>> {
    let bounds: Vec<Rect> =
        parts.iter().map(|part| part.control_box().inflate(TOLERANCE, TOLERANCE)).collect();
    unite_bounds(bounds.iter().copied()).map_or(Ok(()), check_coordinate_range)?;
    let mut is_isolated = vec![true; parts.len()];
    for [first, second] in find_overlapping_pairs(&bounds, choose_band_height(&bounds)) {
        deadline.check_expiry()?;
        (is_isolated[first], is_isolated[second]) = (false, false);
    }
    let mut curves = Vec::new();
    let mut overlapping = Vec::new();
    for (part, path) in parts.iter().enumerate() {
        if is_isolated[part] {
            curves.extend(path.segments().map(|curve| BoundaryCurve { curve, part }));
        } else {
            overlapping.push(collect_curves(path, part));
        }
    }
    curves.extend(unite_regions(&overlapping, deadline)?.into_iter().flatten());
    curves.sort_by_key(|boundary| boundary.part);
    Ok(curves)
}

/// Unites dense regions by divide and conquer. Where n regions meet, their outlines cross n² times, and uniting
/// each half first discards most of those crossings before they are computed.
fn unite_regions(regions: &[Vec<BoundaryCurve>], deadline: Deadline) -> Result<Vec<Vec<BoundaryCurve>>> {
    deadline.check_expiry()?;
    let mut overlay = CurveOverlay::for_simplified_parts();
    overlay.add_curves(regions.iter().flatten().copied(), ShapeType::Subject);
    if regions.len() > 2 && overlay.is_denser_than(MAX_PAIRS_PER_CURVE) {
        overlay = CurveOverlay::for_simplified_parts();
        let (first, second) = regions.split_at(regions.len() / 2);
        let halves = rayon::join(|| unite_regions(first, deadline), || unite_regions(second, deadline));
        overlay.add_curves(halves.0?.into_iter().chain(halves.1?).flatten(), ShapeType::Subject);
    }
    overlay.compute_contours(OverlayRule::Subject, FillRule::NonZero, deadline)
}

/// Returns the segments of `path`, with a line that closes each open contour.
fn collect_curves(path: &BezPath, part: usize) -> Vec<BoundaryCurve> {
    let mut curves = Vec::new();
    for contour in split_contours(path) {
        let first_index = curves.len();
        curves.extend(contour.segments().map(|curve| BoundaryCurve { curve, part }));
        if let (Some(first), Some(last)) = (curves.get(first_index), curves.last()) {
            curves
                .push(BoundaryCurve { curve: Line::new(last.curve.end(), first.curve.start()).into(), part });
        }
    }
    curves
}

fn build_path(contours: &[Vec<BoundaryCurve>]) -> BezPath {
    let mut path = BezPath::new();
    for contour in contours {
        path.move_to(contour[0].curve.start());
        path.extend(contour.iter().map(|boundary| boundary.curve.as_path_el()));
        path.close_path();
    }
    path
}
