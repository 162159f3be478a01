//! An element's transform, opacity, clip path and mask.

use kurbo::{Affine, Rect};
use roxmltree::Node;

use super::{BuildContext, LayerBuilder, StyledElement};
use crate::bake::shape::svg::clip_shapes::ClipSource;
use crate::bake::shape::svg::css::transform::{ReferenceBox, resolve_position, resolve_transform};
use crate::bake::shape::svg::css::values::{CssLength, parse_length};
use crate::bake::shape::svg::document::{SvgLocation, get_attribute, get_tag};
use crate::bake::shape::svg::layer::{LayerClip, SvgLayer};
use crate::bake::shape::svg::style::is_displayed;
use crate::base::diagnostic::Result;

/// Returns the `transform` property of `styled`, whose content is `layer`, about its `transform-origin`.
pub fn compute_transform(layer: &SvgLayer, styled: &StyledElement, context: BuildContext) -> Result<Affine> {
    let style = &styled.style;
    if style.transform.is_empty() {
        return Ok(Affine::IDENTITY);
    }
    if style.transform_box != ReferenceBox::View
        && matches!(get_tag(styled.cascade.element), "svg" | "symbol" | "use" | "clipPath")
    {
        styled.cascade.check_undeclared("transform-box")?;
    }
    let bounds = get_reference_box(layer, styled, "transform-box", style.transform_box, context)?;
    let origin = resolve_position(style.transform_origin.unwrap_or_default(), bounds).to_vec2();
    Ok(Affine::translate(origin)
        * resolve_transform(&style.transform, bounds.size())
        * Affine::translate(-origin))
}

/// Returns the box that `property` refers to. A stroke box is supported only where it equals the fill box.
fn get_reference_box(
    layer: &SvgLayer,
    styled: &StyledElement,
    property: &str,
    kind: ReferenceBox,
    context: BuildContext,
) -> Result<Rect> {
    if kind == ReferenceBox::Stroke && layer.has_stroke {
        let help = "the reference box is the stroke's bounding box, which browsers approximate; use `fill-box` or `view-box`";
        styled.cascade.check_undeclared(property).map_err(|error| error.help(help))?;
    }
    Ok(if kind == ReferenceBox::View { context.viewport.to_rect() } else { layer.bounds.unwrap_or_default() })
}

/// Returns the transform from the units that `attribute` of `element` names to user units.
fn get_units_transform(element: Node, attribute: &str, bounds: Rect) -> Affine {
    match get_attribute(element, attribute) {
        Some("objectBoundingBox") => {
            Affine::new([bounds.width(), 0.0, 0.0, bounds.height(), bounds.x0, bounds.y0])
        }
        _ => Affine::IDENTITY,
    }
}

impl<'a> LayerBuilder<'a> {
    /// Applies the opacity, clip path and mask of `styled` to its content, `layer`.
    pub(super) fn apply_effects(
        &mut self,
        layer: &mut SvgLayer,
        styled: &StyledElement<'a>,
        context: BuildContext,
    ) -> Result<()> {
        let style = &styled.style;
        if !context.is_in_clip_path {
            layer.opacity = style.opacity;
        }
        if context.is_transparent {
            return Ok(());
        }
        self.apply_clip_path(layer, styled, context)?;
        if context.is_in_clip_path {
            return Ok(());
        }
        if let Some(filter) = style.filter.as_ref().and_then(|id| self.document.find_element(id, "filter")) {
            return Err(self.document.reject_element(filter));
        }
        if let Some(element) = style.mask.as_ref().and_then(|id| self.document.find_element(id, "mask")) {
            let bounds = layer.bounds.unwrap_or_default();
            layer.clips.extend(
                self.enter_element(element, |builder| {
                    builder.build_mask(element, bounds, context).map(Some)
                })?,
            );
        }
        Ok(())
    }

    fn apply_clip_path(
        &mut self,
        layer: &mut SvgLayer,
        styled: &StyledElement<'a>,
        context: BuildContext,
    ) -> Result<()> {
        match &styled.style.clip_path {
            Some(ClipSource::Shape { shape, fill_rule, reference_box }) => {
                if context.is_in_clip_path
                    || matches!(get_tag(styled.cascade.element), "svg" | "symbol" | "clipPath")
                {
                    styled.cascade.check_undeclared("clip-path")?;
                }
                let path =
                    shape.to_path(get_reference_box(layer, styled, "clip-path", *reference_box, context)?);
                self.count_curves(path.elements().len())?;
                layer.clips.push(LayerClip::Path(path, *fill_rule));
            }
            Some(ClipSource::Element(id)) => {
                let Some(element) = self.document.find_element(id, "clipPath") else { return Ok(()) };
                self.enter_element(element, |builder| {
                    builder.apply_clip_element(layer, element, context).map(Some)
                })?;
            }
            None => {}
        }
        Ok(())
    }

    fn apply_clip_element(
        &mut self,
        layer: &mut SvgLayer,
        element: Node<'a, 'a>,
        context: BuildContext,
    ) -> Result<()> {
        let clip = self.style_from_ancestors(element)?;
        if !is_displayed(&clip.cascade)? {
            return Ok(());
        }
        clip.cascade.check_support()?;
        let mut content = self.build_children(&clip, BuildContext { is_in_clip_path: true, ..context })?;
        let units = get_units_transform(element, "clipPathUnits", layer.bounds.unwrap_or_default());
        content.transform = compute_transform(&content, &clip, context)? * units;
        layer.clips.push(LayerClip::Layer(content));
        self.apply_clip_path(layer, &clip, context)
    }

    /// Builds the clip for the `<mask>` `element`. `bounds` is the object bounding box of the masked element.
    fn build_mask(
        &mut self,
        element: Node<'a, 'a>,
        bounds: Rect,
        context: BuildContext,
    ) -> Result<LayerClip> {
        let mask = self.style_from_ancestors(element)?;
        mask.cascade.check_support()?;
        if mask.style.mask.is_some() {
            mask.cascade.check_undeclared("mask")?;
        }
        let is_user_space = get_attribute(element, "maskUnits") == Some("userSpaceOnUse");
        let resolve_side = |name: &str, default: f64, viewport_side: f64, bounds_side: f64| -> Result<f64> {
            let length = mask
                .cascade
                .parse_attribute(name, parse_length)?
                .unwrap_or(CssLength::from_fraction(default));
            Ok(if is_user_space {
                length.resolve_length(viewport_side)
            } else {
                length.resolve_length(1.0) * bounds_side
            })
        };
        let (viewport, origin) =
            (context.viewport, if is_user_space { kurbo::Point::ZERO } else { bounds.origin() });
        let x = resolve_side("x", -0.1, viewport.width, bounds.width())?;
        let y = resolve_side("y", -0.1, viewport.height, bounds.height())?;
        let width = resolve_side("width", 1.2, viewport.width, bounds.width())?.max(0.0);
        let height = resolve_side("height", 1.2, viewport.height, bounds.height())?.max(0.0);

        let mut children = self.build_children(&mask, context)?;
        children.transform = get_units_transform(element, "maskContentUnits", bounds);
        let mut content = SvgLayer::from_child(children);
        content
            .clips
            .push(LayerClip::from_rectangle(Rect::from_origin_size(origin + (x, y), (width, height))));
        Ok(LayerClip::Mask {
            content,
            is_alpha: mask.style.is_alpha_mask,
            location: SvgLocation::from_node(element),
        })
    }
}
