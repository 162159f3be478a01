//! The fill, stroke and markers of a shape element.

use std::rc::Rc;

use kurbo::{BezPath, Rect, Shape as _, Stroke};
use roxmltree::Node;
use svgtypes::PaintOrderKind;

use super::{BuildContext, LayerBuilder, StyledElement};
use crate::bake::shape::svg::MAX_INVISIBLE_ALPHA;
use crate::bake::shape::svg::css::values::{SvgPaint, parse_number};
use crate::bake::shape::svg::document::{get_attribute, get_tag};
use crate::bake::shape::svg::geometry::{build_shape_path, compute_diagonal};
use crate::bake::shape::svg::layer::{LayerItem, SolidPaint, SvgLayer};
use crate::bake::shape::svg::stroking::StrokeStyle;
use crate::bake::shape::svg::style::{BLACK, ComputedStyle};
use crate::base::diagnostic::Result;
use crate::base::limits;

const GRADIENT_TAGS: &str = "linearGradient radialGradient";

impl<'a> LayerBuilder<'a> {
    pub(super) fn build_shape(
        &mut self,
        styled: &StyledElement<'a>,
        context: BuildContext,
    ) -> Result<SvgLayer> {
        let style = &styled.style;
        let path = Rc::new(build_shape_path(&styled.cascade, context.viewport)?);
        self.count_curves(path.elements().len())?;
        let mut layer = SvgLayer::default();
        if path.elements().len() < 2 {
            return Ok(layer);
        }
        layer.bounds = Some(path.bounding_box());
        layer.has_stroke = !matches!(style.stroke, SvgPaint::None);
        if !style.is_visible || context.is_transparent {
            return Ok(layer);
        }
        if context.is_in_clip_path {
            let paint = SolidPaint { color: BLACK, is_gradient: false };
            layer.items.push(LayerItem::Fill { path, fill_rule: style.clip_rule, paint });
            return Ok(layer);
        }

        let [fill, stroke] = [(&style.fill, style.fill_opacity), (&style.stroke, style.stroke_opacity)].map(
            |(paint, opacity)| {
                let context = BuildContext { is_transparent: opacity == 0.0, ..context };
                self.resolve_paint(paint, style, layer.bounds, context)
            },
        );
        let (fill, stroke) = (fill?, stroke?);
        for kind in style.paint_order.order {
            match kind {
                PaintOrderKind::Fill if let Some(paint) = apply_opacity(fill, style.fill_opacity) => {
                    layer.items.push(LayerItem::Fill {
                        path: Rc::clone(&path),
                        fill_rule: style.fill_rule,
                        paint,
                    });
                }
                PaintOrderKind::Stroke if let Some(paint) = apply_opacity(stroke, style.stroke_opacity) => {
                    let style = self.build_stroke_style(styled, &path, context)?;
                    layer.items.push(LayerItem::Stroke { path: Rc::clone(&path), style, paint });
                }
                PaintOrderKind::Markers => {
                    let context = BuildContext { context_fill: fill, context_stroke: stroke, ..context };
                    let markers = self.build_markers(styled, &path, context)?;
                    layer.has_stroke |= !markers.is_empty();
                    layer.items.extend(markers.into_iter().map(LayerItem::Layer));
                }
                PaintOrderKind::Fill | PaintOrderKind::Stroke => {}
            }
        }
        Ok(layer)
    }

    fn build_stroke_style(
        &self,
        styled: &StyledElement,
        path: &BezPath,
        context: BuildContext,
    ) -> Result<StrokeStyle> {
        let StyledElement { cascade, style, .. } = styled;
        if style.is_stroke_unscaled {
            return Err(self
                .document
                .make_unsupported_error(cascade.element, "a non-scaling stroke")
                .help("remove `vector-effect`, and set the stroke width in user units"));
        }
        let diagonal = compute_diagonal(context.viewport);
        let declared_length = cascade
            .parse_attribute("pathLength", |text, _| parse_number(text))?
            .filter(|&length| length > 0.0);
        let dash_scale = declared_length
            .map_or(1.0, |length| path.perimeter(1e-6 * path.control_box().size().max_side()) / length);
        Ok(StrokeStyle {
            pen: Stroke::new(style.stroke_width.resolve_length(diagonal))
                .with_caps(style.line_cap)
                .with_join(style.line_join)
                .with_miter_limit(style.miter_limit),
            dash_lengths: style
                .dash_array
                .iter()
                .map(|length| length.resolve_length(diagonal) * dash_scale)
                .collect(),
            dash_offset: style.dash_offset.resolve_length(diagonal) * dash_scale,
        })
    }

    /// Returns the solid color that represents `paint`, on a shape with the object bounding box `bounds`.
    pub(super) fn resolve_paint(
        &self,
        paint: &SvgPaint,
        style: &ComputedStyle,
        bounds: Option<Rect>,
        context: BuildContext,
    ) -> Result<Option<SolidPaint>> {
        let color = match paint {
            SvgPaint::None => return Ok(None),
            SvgPaint::Color(color) => *color,
            SvgPaint::CurrentColor => style.color,
            SvgPaint::ContextFill => return Ok(context.context_fill),
            SvgPaint::ContextStroke => return Ok(context.context_stroke),
            SvgPaint::Server { id, fallback } => {
                if let Some(pattern) =
                    self.document.find_element(id, "pattern").filter(|_| !context.is_transparent)
                {
                    return Err(self.document.reject_element(pattern));
                }
                let gradients = self.collect_gradient_chain(self.document.find_element(id, GRADIENT_TAGS))?;
                let units = gradients.iter().find_map(|&gradient| get_attribute(gradient, "gradientUnits"));
                let is_degenerate =
                    units != Some("userSpaceOnUse") && bounds.is_some_and(|bounds| bounds.area() == 0.0);
                if gradients.is_empty() || is_degenerate {
                    return self.resolve_paint(fallback, style, bounds, context);
                }
                return self.pick_gradient_color(&gradients);
            }
        };
        Ok(Some(SolidPaint { color, is_gradient: false }))
    }

    /// Returns `gradient`, followed by the gradients that it inherits from through `href`.
    fn collect_gradient_chain(&self, mut gradient: Option<Node<'a, 'a>>) -> Result<Vec<Node<'a, 'a>>> {
        let mut chain = Vec::new();
        while let Some(element) =
            gradient.filter(|element| get_tag(*element).ends_with("Gradient") && !chain.contains(element))
        {
            chain.push(element);
            limits::NESTING.check_amount(chain.len(), self.document.name)?;
            gradient = self.document.resolve_href(element)?;
        }
        Ok(chain)
    }

    /// Returns the color of the first visible stop.
    fn pick_gradient_color(&self, chain: &[Node<'a, 'a>]) -> Result<Option<SolidPaint>> {
        let get_stops =
            |gradient: Node<'a, 'a>| gradient.children().filter(|&child| get_tag(child) == "stop");
        let Some(&gradient) = chain.iter().find(|&&gradient| get_stops(gradient).next().is_some()) else {
            return Ok(None);
        };
        let parent = self.style_from_ancestors(gradient)?.style;
        let mut colors = Vec::new();
        for stop in get_stops(gradient) {
            let style = self.style_element(stop, self.document.root, &parent)?.style;
            let [red, green, blue, alpha] =
                if let SvgPaint::Color(color) = style.stop_color { color } else { style.color };
            colors.push([red, green, blue, alpha * style.stop_opacity]);
        }
        let find_above = |min_alpha: f32| colors.iter().copied().find(|color| color[3] > min_alpha);
        let color = find_above(MAX_INVISIBLE_ALPHA).or_else(|| find_above(0.0));
        Ok(color.map(|color| SolidPaint { color, is_gradient: colors.iter().any(|other| *other != color) }))
    }
}

/// Multiplies the alpha of `paint` by `opacity`. Returns `None` if the result is fully transparent.
fn apply_opacity(paint: Option<SolidPaint>, opacity: f32) -> Option<SolidPaint> {
    let mut paint = paint?;
    paint.color[3] *= opacity;
    (paint.color[3] > 0.0).then_some(paint)
}
