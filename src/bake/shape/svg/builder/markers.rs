//! The markers at the vertices of a path.

use std::f64::consts::PI;

use kurbo::{Affine, BezPath, Line, PathEl, PathSeg, Point, Size, Vec2};
use roxmltree::Node;

use super::{BuildContext, LayerBuilder, StyledElement};
use crate::bake::shape::split_contours;
use crate::bake::shape::svg::css::transform::parse_angle;
use crate::bake::shape::svg::css::values::{CssLength, parse_length, parse_number};
use crate::bake::shape::svg::document::{get_attribute, get_tag};
use crate::bake::shape::svg::geometry::compute_diagonal;
use crate::bake::shape::svg::layer::SvgLayer;
use crate::bake::shape::svg::stroking::compute_start_direction;
use crate::base::diagnostic::Result;

#[derive(Clone, Copy)]
struct MarkerVertex {
    position: Point,
    /// The bisector of the incoming and outgoing directions, in radians.
    angle: f64,
    is_start: bool,
}

impl<'a> LayerBuilder<'a> {
    pub(super) fn build_markers(
        &mut self,
        styled: &StyledElement<'a>,
        path: &BezPath,
        context: BuildContext,
    ) -> Result<Vec<SvgLayer>> {
        let StyledElement { cascade, style, .. } = styled;
        let markers = [&style.marker_start, &style.marker_mid, &style.marker_end]
            .map(|id| id.as_ref().and_then(|id| self.document.find_element(id, "marker")));
        let mut layers = Vec::new();
        if markers == [None; 3] || matches!(get_tag(cascade.element), "rect" | "circle" | "ellipse") {
            return Ok(layers);
        }
        if markers[1].is_some()
            && get_attribute(cascade.element, "d").is_some_and(|data| data.contains(['A', 'a']))
        {
            let error =
                self.document.make_unsupported_error(cascade.element, "a `marker-mid` on a path with arcs");
            return Err(error.help("convert the arcs to Bézier curves, or the markers to paths"));
        }
        let stroke_width = style.stroke_width.resolve_length(compute_diagonal(context.viewport));
        let vertices = collect_vertices(path);
        for (index, &vertex) in vertices.iter().enumerate() {
            if let Some(marker) = markers[usize::from(index > 0) + usize::from(index + 1 == vertices.len())] {
                layers.extend(self.enter_element(marker, |builder| {
                    builder.build_marker(marker, vertex, stroke_width, context)
                })?);
            }
        }
        Ok(layers)
    }

    fn build_marker(
        &mut self,
        element: Node<'a, 'a>,
        vertex: MarkerVertex,
        stroke_width: f64,
        context: BuildContext,
    ) -> Result<Option<SvgLayer>> {
        let marker = self.style_from_ancestors(element)?;
        marker.cascade.check_support()?;
        let get_pair = |names: [&str; 2], default: f64| -> Result<Vec2> {
            let [x, y] = names.map(|name| marker.cascade.parse_attribute(name, parse_length));
            let [x, y] = [x?, y?].map(|length| length.unwrap_or(CssLength::from_absolute(default)));
            Ok(Vec2::new(x.resolve_length(context.viewport.width), y.resolve_length(context.viewport.height)))
        };
        let size: Size = get_pair(["markerWidth", "markerHeight"], 3.0)?.to_size();
        if size.min_side() <= 0.0 {
            return Ok(None);
        }
        let angle = marker.cascade.parse_attribute("orient", |text, _| match text {
            "auto-start-reverse" if vertex.is_start => Ok(vertex.angle + PI),
            "auto" | "auto-start-reverse" => Ok(vertex.angle),
            _ => parse_number(text).map(f64::to_radians).or_else(|_| parse_angle(text)),
        })?;
        let scale =
            if get_attribute(element, "markerUnits") == Some("userSpaceOnUse") { 1.0 } else { stroke_width };
        let anchor = get_pair(["refX", "refY"], 0.0)?.to_point();

        let mut layer = self.build_view_box_content(&marker, size, context)?;
        let placement = Affine::translate(vertex.position.to_vec2())
            * Affine::rotate(angle.unwrap_or(0.0))
            * Affine::scale(scale);
        layer.transform =
            placement * Affine::translate(-(layer.transform * anchor).to_vec2()) * layer.transform;
        self.apply_effects(&mut layer, &marker, context)?;
        Ok(Some(layer))
    }
}

fn collect_vertices(path: &BezPath) -> Vec<MarkerVertex> {
    let mut vertices = Vec::new();
    for contour in split_contours(path) {
        let start = contour.elements()[0].end_point().unwrap_or_default();
        let is_closed = contour.elements().last() == Some(&PathEl::ClosePath);
        let mut segments: Vec<PathSeg> = contour.segments().collect();
        // kurbo omits a zero-length closing segment, but its end point is still a marker vertex.
        segments.resize(contour.elements().len() - 1, Line::new(start, start).into());
        let outgoing =
            |segments: &[PathSeg]| segments.iter().find_map(|&segment| compute_start_direction(segment));
        let incoming = |segments: &[PathSeg]| {
            segments.iter().rev().find_map(|segment| Some(-compute_start_direction(segment.reverse())?))
        };
        for (index, element) in contour.iter().enumerate() {
            let (before, after) = segments.split_at(index);
            let around: &[PathSeg] = if is_closed { &segments } else { &[] };
            let angle = match (
                incoming(before).or_else(|| incoming(around)),
                outgoing(after).or_else(|| outgoing(around)),
            ) {
                (Some(incoming), Some(outgoing)) => {
                    incoming.angle() + incoming.cross(outgoing).atan2(incoming.dot(outgoing)) / 2.0
                }
                (incoming, outgoing) => incoming.or(outgoing).map_or(0.0, Vec2::angle),
            };
            vertices.push(MarkerVertex {
                position: element.end_point().unwrap_or(start),
                angle,
                is_start: vertices.is_empty(),
            });
        }
    }
    vertices
}
