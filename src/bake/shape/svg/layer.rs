//! A drawing's layer tree, with styles and references resolved, and its conversion to parts.

use std::rc::Rc;

use kurbo::{Affine, BezPath, Rect, Shape as _};

use super::css::values::PaintColor;
use super::document::{SvgDocument, SvgLocation};
use super::stroking::{StrokeStyle, compute_stroke_outline};
use crate::bake::shape::union::{FillRule, OverlayRule, combine_paths, simplify_path, unite_paths};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;
use crate::base::limits;

/// A group of fills, strokes and child layers that share a transform, an opacity and clips.
pub struct SvgLayer {
    /// Transform from the coordinates of `items`, `clips` and `bounds` to the parent layer's coordinates.
    pub transform: Affine,
    pub opacity: f32,
    pub clips: Vec<LayerClip>,
    /// The layer's contents, in paint order.
    pub items: Vec<LayerItem>,
    /// The SVG object bounding box, which includes unpainted geometry and excludes strokes and markers.
    pub bounds: Option<Rect>,
    /// Whether strokes or markers extend beyond `bounds`.
    pub has_stroke: bool,
}

pub enum LayerItem {
    Layer(SvgLayer),
    Fill { path: Rc<BezPath>, fill_rule: FillRule, paint: SolidPaint },
    Stroke { path: Rc<BezPath>, style: StrokeStyle, paint: SolidPaint },
}

pub enum LayerClip {
    Path(BezPath, FillRule),
    /// The union of everything in the layer.
    Layer(SvgLayer),
    Mask {
        content: SvgLayer,
        is_alpha: bool,
        location: SvgLocation,
    },
}

#[derive(Clone, Copy)]
pub struct SolidPaint {
    pub color: PaintColor,
    /// Whether `color` approximates a multicolor gradient.
    pub is_gradient: bool,
}

/// The simplified outline of one fill or stroke.
pub struct PaintedRegion {
    pub path: BezPath,
    pub paint: SolidPaint,
}

impl Default for SvgLayer {
    fn default() -> Self {
        Self {
            transform: Affine::IDENTITY,
            opacity: 1.0,
            clips: Vec::new(),
            items: Vec::new(),
            bounds: None,
            has_stroke: false,
        }
    }
}

impl SvgLayer {
    /// Returns a layer that holds `child`.
    pub fn from_child(child: Self) -> Self {
        let mut layer = Self::default();
        layer.push_child(child);
        layer
    }

    pub fn push_child(&mut self, child: Self) {
        let child_bounds = child.bounds.map(|bounds| child.transform.transform_rect_bbox(bounds));
        self.bounds = crate::bake::shape::unite_bounds(self.bounds.into_iter().chain(child_bounds));
        self.has_stroke |= child.has_stroke;
        self.items.push(LayerItem::Layer(child));
    }
}

impl LayerClip {
    pub fn from_rectangle(rectangle: Rect) -> Self {
        Self::Path(rectangle.to_path(0.0), FillRule::NonZero)
    }
}

pub struct LayerFlattener<'a> {
    pub document: &'a SvgDocument<'a>,
    pub deadline: Deadline,
    /// The total number of curves in the flattened outlines.
    pub curve_count: usize,
}

impl LayerFlattener<'_> {
    /// Returns the non-empty regions that `layer` paints, in order. `parent_transform` maps to the shape's units.
    pub fn flatten_layer(
        &mut self,
        layer: &SvgLayer,
        parent_transform: Affine,
    ) -> Result<Vec<PaintedRegion>> {
        let transform = parent_transform * layer.transform;
        let mut regions = Vec::new();
        if layer.opacity == 0.0 || transform.determinant() == 0.0 {
            return Ok(regions);
        }
        for item in &layer.items {
            let (path, &paint) = match item {
                LayerItem::Layer(child) => {
                    regions.extend(self.flatten_layer(child, transform)?);
                    continue;
                }
                LayerItem::Fill { path, fill_rule, paint } => {
                    (simplify_path(&(transform * &**path), *fill_rule, self.deadline)?, paint)
                }
                LayerItem::Stroke { path, style, paint } => {
                    (compute_stroke_outline(path, style, transform, self.deadline)?, paint)
                }
            };
            self.curve_count += path.elements().len();
            limits::CURVES.check_amount(self.curve_count, self.document.name)?;
            regions.push(PaintedRegion { path, paint });
        }
        for clip in layer.clips.iter().filter(|_| !layer.items.is_empty()) {
            let clip_path = self.compute_clip_region(clip, transform)?;
            let clip_bounds = clip_path.bounding_box();
            let is_rectangle = clip_path.area() >= clip_bounds.area() * (1.0 - 1e-12);
            for PaintedRegion { path, .. } in &mut regions {
                if !is_rectangle || !clip_bounds.contains_rect(path.bounding_box()) {
                    *path = combine_paths(path, &clip_path, OverlayRule::Intersect, self.deadline)?;
                }
            }
        }
        regions.retain(|region| !region.path.is_empty());
        regions.iter_mut().for_each(|region| region.paint.color[3] *= layer.opacity);
        Ok(regions)
    }

    fn compute_clip_region(&mut self, clip: &LayerClip, transform: Affine) -> Result<BezPath> {
        match clip {
            LayerClip::Path(path, fill_rule) => simplify_path(&(transform * path), *fill_rule, self.deadline),
            LayerClip::Layer(content) => unite_paths(
                self.flatten_layer(content, transform)?.iter().map(|region| &region.path),
                self.deadline,
            ),
            LayerClip::Mask { content, is_alpha, location } => {
                let mut visible = BezPath::new();
                for PaintedRegion { path, paint } in self.flatten_layer(content, transform)? {
                    let rule = match paint.color {
                        [.., 1.0] if *is_alpha && !paint.is_gradient => OverlayRule::Union,
                        [1.0, 1.0, 1.0, 1.0] if !paint.is_gradient => OverlayRule::Union,
                        [0.0, 0.0, 0.0, 1.0] if !paint.is_gradient => OverlayRule::Difference,
                        _ => {
                            return Err(self.document.reject_at(*location, "a <mask> that is partly transparent")
                                .help("paint the mask in opaque white and black, or intersect or subtract the shapes instead"));
                        }
                    };
                    visible = combine_paths(&visible, &path, rule, self.deadline)?;
                }
                Ok(visible)
            }
        }
    }
}
