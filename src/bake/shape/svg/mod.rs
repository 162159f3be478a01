//! SVG files as parts: each fill and each stroke, in the order that they are painted.
//!
//! `css` and `style` compute each element's properties, `builder` converts elements into a tree of layers, and
//! `layer` flattens the tree into outlines. Each construct either produces the same outline as in a browser, or is
//! rejected with an error that names it.

mod builder;
mod clip_shapes;
mod css;
mod document;
mod geometry;
mod layer;
mod stroking;
mod style;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use kurbo::{Affine, Rect, Vec2};

use super::{Artwork, Outline, Part, PlacedOutline, union};
use crate::base::assets::Asset;
use crate::base::deadline::Deadline;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::source::decode_utf8;
use builder::LayerBuilder;
use document::{SvgDocument, get_tag};
use layer::{LayerFlattener, PaintedRegion};

/// Maximum alpha of a region that is dropped when the drawing has a more opaque region. Icon sets use such regions
/// as hit areas.
const MAX_INVISIBLE_ALPHA: f32 = 0.025;
const GZIP_SIGNATURE: &[u8] = &[0x1f, 0x8b];

pub struct Drawing {
    /// The parts, scaled so that the view box has height 1, with its center at the origin and y up.
    pub artwork: Artwork,
    pub view_box: Rect,
}

pub fn read_drawing(file: &Asset, deadline: Deadline) -> Result<Drawing> {
    let name = file.path.file_name().unwrap_or_default().display().to_string();
    limits::SVG_BYTES.check_amount(file.byte_count, &name)?;
    let bytes = (*file.read_bytes()?).as_ref().to_vec();
    if bytes.starts_with(GZIP_SIGNATURE) {
        return Err(Diagnostic::error(format!("{name} is gzip-compressed; expected uncompressed SVG"))
            .help("decompress the file with gunzip, or export it as plain SVG"));
    }
    let text = decode_utf8(bytes, &file.path)?;
    let reject =
        |cause: &dyn std::fmt::Display| Diagnostic::error(format!("{name} is not a valid SVG file: {cause}"));
    let xml_options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let xml = roxmltree::Document::parse_with_options(&text, xml_options).map_err(|error| reject(&error))?;
    if get_tag(xml.root_element()) != "svg" {
        return Err(reject(&"expected <svg> as the root element"));
    }
    let document = SvgDocument::new(&name, xml.root_element());
    document.check_static()?;
    let sheet = css::sheet::StyleSheet::parse(&document, deadline)?;
    let (root, size) = LayerBuilder::new(&document, sheet, deadline).build_root()?;

    let to_shape = Affine::scale_non_uniform(1.0 / size.height, -1.0 / size.height)
        * Affine::translate(-size.to_vec2() / 2.0);
    let mut regions =
        LayerFlattener { document: &document, deadline, curve_count: 0 }.flatten_layer(&root, to_shape)?;
    let is_visible = |region: &PaintedRegion| region.paint.color[3] > MAX_INVISIBLE_ALPHA;
    if regions.iter().any(is_visible) {
        regions.retain(is_visible);
    }
    let parts = regions.into_iter().map(|PaintedRegion { path, paint }| {
        let outlines = vec![PlacedOutline { outline: Arc::new(Outline::new(path)), offset: Vec2::ZERO }];
        Part { outlines, color: paint.color, word: 0, line: 0 }
    });
    let view_box = Rect::from_center_size((0.0, 0.0), (size.width / size.height, 1.0));
    Ok(Drawing { artwork: Artwork { parts: parts.collect() }, view_box })
}

impl Drawing {
    /// Returns the union of all parts.
    pub fn compute_silhouette(&self, deadline: Deadline) -> Result<Outline> {
        let outlines = self.artwork.parts.iter().flat_map(|part| &part.outlines);
        Ok(Outline::new(union::unite_paths(outlines.map(|placed| &placed.outline.path), deadline)?))
    }
}
