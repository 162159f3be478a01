//! Converts elements into layers. This file has containers and viewports; `shapes` has fills and strokes,
//! `markers` has markers, and `effects` has transforms, clips and masks.

mod effects;
mod markers;
mod shapes;

use std::rc::Rc;

use kurbo::{Affine, Rect, Size, Vec2};
use roxmltree::Node;
use svgtypes::Align;

use super::css::cascade::ElementCascade;
use super::css::sheet::StyleSheet;
use super::css::syntax::is_listed;
use super::css::transform::{resolve_position, resolve_transform};
use super::css::values::{CssLength, parse_length};
use super::document::{SvgDocument, get_tag, is_rendered, is_switch_candidate};
use super::geometry::{ViewBox, build_rectangle, parse_size};
use super::layer::{LayerClip, LayerItem, SolidPaint, SvgLayer};
use super::style::{ComputedStyle, compute_background, is_displayed, is_overflow_hidden};
use crate::bake::shape::union::FillRule;
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;
use crate::base::limits;

const SHAPE_TAGS: &str = "circle ellipse line path polygon polyline rect";
/// The size that percentages refer to in a file that has neither a size nor a view box.
const DEFAULT_VIEWPORT: Size = Size::new(100.0, 100.0);

pub struct LayerBuilder<'a> {
    document: &'a SvgDocument<'a>,
    sheet: StyleSheet<'a>,
    deadline: Deadline,
    /// Stack of the elements being converted, outermost first. A reference to an element on the stack is a cycle,
    /// and is ignored.
    open_elements: Vec<Node<'a, 'a>>,
    /// The number of curves and elements converted, with each reference expanded.
    curve_count: usize,
}

/// The context that an element inherits from its ancestors, apart from its style.
#[derive(Clone, Copy, Default)]
struct BuildContext {
    /// The size that percentages refer to.
    viewport: Size,
    is_in_clip_path: bool,
    /// Whether an ancestor has an opacity of 0, so that only the geometry's bounds matter.
    is_transparent: bool,
    context_fill: Option<SolidPaint>,
    context_stroke: Option<SolidPaint>,
}

/// An element with its style.
struct StyledElement<'a> {
    cascade: ElementCascade<'a>,
    style: ComputedStyle,
    /// The document's root, or the target of the innermost `<use>`.
    scope_root: Node<'a, 'a>,
}

impl<'a> LayerBuilder<'a> {
    pub fn new(document: &'a SvgDocument<'a>, sheet: StyleSheet<'a>, deadline: Deadline) -> Self {
        Self { document, sheet, deadline, open_elements: vec![document.root], curve_count: 0 }
    }

    /// Returns the whole drawing, clipped to a viewport at the origin, and the size of that viewport.
    pub fn build_root(&mut self) -> Result<(SvgLayer, Size)> {
        let root = self.style_from_ancestors(self.document.root)?;
        let StyledElement { cascade, style, .. } = &root;
        cascade.check_support()?;
        let view_box = ViewBox::from_element(cascade)?;
        let declared_size = get_absolute_size(cascade);
        let viewport =
            view_box.map(|view_box| view_box.bounds.size()).or(declared_size).unwrap_or(DEFAULT_VIEWPORT);
        let context = BuildContext { viewport, ..BuildContext::default() };
        let mut content =
            if is_displayed(cascade)? { self.build_children(&root, context)? } else { SvgLayer::default() };

        let size = match (view_box, declared_size) {
            // The view box determines the aspect ratio, unless it is stretched or cropped to `declared_size`.
            (Some(ViewBox { aspect_ratio, .. }), Some(size))
                if aspect_ratio.slice || aspect_ratio.align == Align::None =>
            {
                size
            }
            (Some(_), Some(size)) => {
                viewport * (size.width / viewport.width).min(size.height / viewport.height)
            }
            (None, None) => {
                let extent = content.bounds.map(|bounds| Size::new(bounds.x1, bounds.y1));
                extent.filter(|extent| extent.min_side() > 0.0).unwrap_or(viewport)
            }
            _ => viewport,
        };
        content.transform = view_box.map_or(Affine::IDENTITY, |view_box| view_box.to_transform(size));
        if content.transform != Affine::IDENTITY {
            reject_clip_or_mask(&root)?;
        }
        let mut layer = SvgLayer::from_child(content);
        self.apply_effects(&mut layer, &root, context)?;
        let origin = resolve_position(
            style.transform_origin.unwrap_or([CssLength::from_fraction(0.5); 2]),
            size.to_rect(),
        )
        .to_vec2();
        layer.transform = Affine::translate(origin)
            * resolve_transform(&style.transform, size)
            * Affine::translate(-origin);

        let mut canvas =
            SvgLayer { clips: vec![LayerClip::from_rectangle(size.to_rect())], ..SvgLayer::default() };
        if let Some(paint) = self.resolve_paint(&compute_background(cascade)?, style, None, context)? {
            let path = Rc::new(build_rectangle(size.to_rect(), Vec2::ZERO));
            canvas.items.push(LayerItem::Fill { path, fill_rule: FillRule::NonZero, paint });
        }
        canvas.push_child(layer);
        Ok((canvas, size))
    }

    fn create_cascade(
        &self,
        element: Node<'a, 'a>,
        scope_root: Node,
        parent: &ComputedStyle,
    ) -> ElementCascade<'a> {
        ElementCascade::new(
            self.document,
            element,
            self.sheet.get_declarations(element, scope_root),
            &parent.variables,
        )
    }

    fn style_element(
        &self,
        element: Node<'a, 'a>,
        scope_root: Node<'a, 'a>,
        parent: &ComputedStyle,
    ) -> Result<StyledElement<'a>> {
        self.deadline.check_expiry()?;
        let mut cascade = self.create_cascade(element, scope_root, parent);
        let style = ComputedStyle::compute(&mut cascade, parent)?;
        Ok(StyledElement { cascade, style, scope_root })
    }

    /// Computes the style of a referenced `element`, which inherits from its document ancestors and not from the
    /// referrer.
    fn style_from_ancestors(&self, element: Node<'a, 'a>) -> Result<StyledElement<'a>> {
        let ancestors: Vec<Node> = element.ancestors().skip(1).filter(Node::is_element).collect();
        let mut parent = ComputedStyle::default();
        for &ancestor in ancestors.iter().rev() {
            parent = self.style_element(ancestor, self.document.root, &parent)?.style;
        }
        self.style_element(element, self.document.root, &parent)
    }

    fn count_curves(&mut self, curve_count: usize) -> Result<()> {
        self.curve_count += curve_count;
        limits::CURVES.check_amount(self.curve_count, self.document.name)
    }

    /// Runs `build` with `element` pushed onto `open_elements`. Returns `None` if `element` is already on that
    /// stack.
    fn enter_element<T>(
        &mut self,
        element: Node<'a, 'a>,
        build: impl FnOnce(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        if self.open_elements.contains(&element) {
            return Ok(None);
        }
        self.open_elements.push(element);
        limits::NESTING.check_amount(self.open_elements.len(), self.document.name)?;
        self.count_curves(1)?;
        let result = build(self);
        self.open_elements.pop();
        result
    }

    fn build_children(&mut self, parent: &StyledElement<'a>, context: BuildContext) -> Result<SvgLayer> {
        let element = parent.cascade.element;
        let max_count = if get_tag(element) == "switch" { 1 } else { usize::MAX };
        let candidates = element.children().filter(|&child| is_switch_candidate(child)).take(max_count);
        let mut layer = SvgLayer::default();
        for child in candidates.filter(|&child| is_rendered(child)) {
            if let Some(child) =
                self.build_element(child, parent.scope_root, &parent.style, [None; 2], context)?
            {
                layer.push_child(child);
            }
        }
        Ok(layer)
    }

    /// Builds the layer for `element`. `use_size` is the `width` and `height` of the `<use>` that references it.
    fn build_element(
        &mut self,
        element: Node<'a, 'a>,
        scope_root: Node<'a, 'a>,
        parent: &ComputedStyle,
        use_size: [Option<CssLength>; 2],
        mut context: BuildContext,
    ) -> Result<Option<SvgLayer>> {
        let tag = get_tag(element);
        let is_clip_content = is_listed(tag, SHAPE_TAGS) || matches!(tag, "use" | "text");
        let has_no_text = || {
            element
                .descendants()
                .filter(Node::is_text)
                .all(|text| text.text().is_none_or(|text| text.trim().is_empty()))
        };
        if context.is_in_clip_path && !is_clip_content
            || matches!(tag, "text" | "flowRoot") && has_no_text()
            || !is_displayed(&self.create_cascade(element, scope_root, parent))?
        {
            return Ok(None);
        }
        self.document.check_link(element)?;
        self.enter_element(element, |builder| {
            let styled = Box::new(builder.style_element(element, scope_root, parent)?);
            context.is_transparent |= styled.style.opacity == 0.0 && !context.is_in_clip_path;
            let mut layer = match tag {
                "g" | "a" | "switch" => builder.build_children(&styled, context)?,
                "svg" | "symbol" => builder.build_viewport(&styled, use_size, context)?,
                "use" => builder.build_use(&styled, context)?,
                _ if is_listed(tag, SHAPE_TAGS) => builder.build_shape(&styled, context)?,
                _ => return Err(builder.document.reject_element(element)),
            };
            styled.cascade.check_support()?;
            layer.transform = effects::compute_transform(&layer, &styled, context)? * layer.transform;
            builder.apply_effects(&mut layer, &styled, context)?;
            Ok(Some(layer))
        })
    }

    fn build_use(&mut self, styled: &StyledElement<'a>, mut context: BuildContext) -> Result<SvgLayer> {
        let (offset, size) = read_placement(&styled.cascade, context.viewport)?;
        let mut layer = SvgLayer { transform: Affine::translate(offset), ..SvgLayer::default() };
        let target = self.document.resolve_href(styled.cascade.element)?;
        let is_drawable = |&target: &Node| match get_tag(target) {
            "use" => !context.is_in_clip_path,
            tag => tag == "symbol" || is_rendered(target),
        };
        if let Some(target) = target.filter(is_drawable) {
            // A pattern is an error only if the content is painted with it.
            let [fill, stroke] = [&styled.style.fill, &styled.style.stroke]
                .map(|paint| self.resolve_paint(paint, &styled.style, None, context).unwrap_or_default());
            (context.context_fill, context.context_stroke) = (fill, stroke);
            self.sheet.match_scope(target)?;
            if let Some(child) = self.build_element(target, target, &styled.style, size, context)? {
                layer.push_child(child);
            }
        }
        Ok(layer)
    }

    /// Builds a `<symbol>` or a nested `<svg>`.
    fn build_viewport(
        &mut self,
        styled: &StyledElement<'a>,
        use_size: [Option<CssLength>; 2],
        context: BuildContext,
    ) -> Result<SvgLayer> {
        // With `clip-path` or `mask`, Chromium does not clip to the viewport, unlike other browsers.
        reject_clip_or_mask(styled)?;
        let (offset, declared_size) = read_placement(&styled.cascade, context.viewport)?;
        let [width, height] = [0, 1]
            .map(|axis| use_size[axis].or(declared_size[axis]).unwrap_or(CssLength::from_fraction(1.0)));
        let size = Size::new(
            width.resolve_length(context.viewport.width),
            height.resolve_length(context.viewport.height),
        );
        if size.min_side() <= 0.0 {
            return Ok(SvgLayer::default());
        }
        let mut layer = self.build_view_box_content(styled, size, context)?;
        layer.transform = Affine::translate(offset) * layer.transform;
        Ok(layer)
    }

    /// Builds the children of `styled`, fitted and clipped to a viewport of `size` at the origin.
    fn build_view_box_content(
        &mut self,
        styled: &StyledElement<'a>,
        size: Size,
        context: BuildContext,
    ) -> Result<SvgLayer> {
        let view_box = ViewBox::from_element(&styled.cascade)?;
        let viewport = view_box.map_or(size, |view_box| view_box.bounds.size());
        let mut layer = self.build_children(styled, BuildContext { viewport, ..context })?;
        layer.transform = view_box.map_or(Affine::IDENTITY, |view_box| view_box.to_transform(size));
        if is_overflow_hidden(&styled.cascade)? {
            let bounds: Rect = layer.transform.inverse().transform_rect_bbox(size.to_rect());
            layer.clips.push(LayerClip::from_rectangle(bounds));
        }
        Ok(layer)
    }
}

fn reject_clip_or_mask(StyledElement { cascade, style, .. }: &StyledElement) -> Result<()> {
    match (&style.clip_path, &style.mask) {
        (Some(_), _) => cascade.check_undeclared("clip-path"),
        (None, Some(_)) => cascade.check_undeclared("mask"),
        (None, None) => Ok(()),
    }
}

/// Returns the root element's size, if both sides are positive and independent of an enclosing page.
fn get_absolute_size(cascade: &ElementCascade) -> Option<Size> {
    let [width, height] = ["width", "height"].map(|name| {
        let length = cascade.resolve_geometry(name, parse_size).ok().flatten().flatten()?;
        Some(length.absolute).filter(|&side| side > 0.0)
    });
    Some(Size::new(width?, height?))
}

/// Returns the position and size attributes of a `<use>`, a `<symbol>` or a nested `<svg>`.
fn read_placement(cascade: &ElementCascade, viewport: Size) -> Result<(Vec2, [Option<CssLength>; 2])> {
    // Browsers differ on whether CSS declarations can set these attributes.
    ["x", "y", "width", "height"].into_iter().try_for_each(|name| cascade.check_undeclared(name))?;
    let [x, y] =
        ["x", "y"].map(|name| cascade.parse_attribute(name, parse_length).map(Option::unwrap_or_default));
    let [width, height] =
        ["width", "height"].map(|name| cascade.parse_attribute(name, parse_size).map(Option::flatten));
    Ok((Vec2::new(x?.resolve_length(viewport.width), y?.resolve_length(viewport.height)), [width?, height?]))
}
