//! The values of `clip-path`: a reference to a `<clipPath>`, or a CSS basic shape.

use std::rc::Rc;

use kurbo::{Affine, BezPath, Rect, Vec2};

use super::css::syntax::{is_listed, split_function, split_list, split_words, strip_quotes};
use super::css::transform::{
    BoxPosition, ReferenceBox, parse_position, parse_reference_box, resolve_position,
};
use super::css::values::{
    CssLength, ParseResult, ValueError, ValueSyntax, parse_dimension, parse_keyword, parse_reference,
};
use super::geometry::{build_ellipse, build_polyline, build_rectangle, compute_diagonal, parse_path_data};
use crate::bake::shape::union::FillRule;

#[derive(Clone)]
pub enum ClipSource {
    Element(Rc<str>),
    Shape { shape: Rc<BasicShape>, fill_rule: FillRule, reference_box: ReferenceBox },
}

pub enum BasicShape {
    /// The offsets are those of the top, right, bottom and left sides.
    Inset {
        offsets: [CssLength; 4],
        corner_radius: CssLength,
    },
    /// A `radius` of `None` is the distance from `center` to the closest side of the reference box.
    Circle {
        radius: Option<CssLength>,
        center: BoxPosition,
    },
    Ellipse {
        radii: Option<[CssLength; 2]>,
        center: BoxPosition,
    },
    Polygon(Vec<BoxPosition>),
    Path(BezPath),
}

impl BasicShape {
    pub fn to_path(&self, reference_box: Rect) -> BezPath {
        let Rect { x0, y0, x1, y1 } = reference_box;
        let size = reference_box.size();
        let resolve_radii =
            |[x, y]: [CssLength; 2]| Vec2::new(x.resolve_length(size.width), y.resolve_length(size.height));
        let locate_center = |position: BoxPosition| {
            let center = resolve_position(position, reference_box);
            let to_sides = [center.x - x0, center.x - x1, center.y - y0, center.y - y1].map(f64::abs);
            (center, Vec2::new(to_sides[0].min(to_sides[1]), to_sides[2].min(to_sides[3])))
        };
        match *self {
            Self::Inset { offsets: [top, right, bottom, left], corner_radius } => {
                let (start, end) = (resolve_radii([left, top]), resolve_radii([right, bottom]));
                let inner = Rect::new(x0 + start.x, y0 + start.y, x1 - end.x, y1 - end.y);
                let radii = resolve_radii([corner_radius; 2]);
                let scale = (inner.width() / (2.0 * radii.x)).min(inner.height() / (2.0 * radii.y)).min(1.0);
                build_rectangle(inner, radii * scale)
            }
            Self::Circle { radius, center } => {
                let (center, closest) = locate_center(center);
                let radius = radius
                    .map_or(closest.x.min(closest.y), |radius| radius.resolve_length(compute_diagonal(size)));
                build_ellipse(center, Vec2::new(radius, radius))
            }
            Self::Ellipse { radii, center } => {
                let (center, closest) = locate_center(center);
                build_ellipse(center, radii.map_or(closest, resolve_radii))
            }
            Self::Polygon(ref vertices) => {
                build_polyline(vertices.iter().map(|&vertex| resolve_position(vertex, reference_box)))
            }
            Self::Path(ref path) => Affine::translate((x0, y0)) * path,
        }
    }
}

pub fn parse_clip_path(text: &str, syntax: ValueSyntax) -> ParseResult<Option<ClipSource>> {
    if let Ok(id) = parse_reference(text, syntax) {
        return Ok(id.map(ClipSource::Element));
    }
    let syntax = ValueSyntax { is_attribute: false, ..syntax };
    let (function, box_name) = match split_words(text)[..] {
        [function] => (function, "stroke-box"),
        [function, box_name] | [box_name, function] if function.ends_with(')') => (function, box_name),
        _ => return Err(ValueError::Unsupported),
    };
    let reference_box = parse_reference_box(box_name, syntax).or(Err(ValueError::Unsupported))?;
    let (name, arguments, _) = split_function(function).ok_or(ValueError::Unsupported)?;
    let mut items = split_list(arguments, ",");
    let rules = [("nonzero", FillRule::NonZero), ("evenodd", FillRule::EvenOdd)];
    let fill_rule = items.first().and_then(|first| parse_keyword(first, &rules).ok());
    items.drain(..usize::from(fill_rule.is_some()));
    let shape = Rc::new(parse_basic_shape(&name, &items, syntax)?);
    Ok(Some(ClipSource::Shape { shape, fill_rule: fill_rule.unwrap_or(FillRule::NonZero), reference_box }))
}

/// Parses the CSS shape function `name`. `items` are its comma-separated arguments, excluding the fill rule.
fn parse_basic_shape(name: &str, items: &[&str], syntax: ValueSyntax) -> ParseResult<BasicShape> {
    let parse_lengths = |words: &[&str]| {
        words.iter().map(|word| parse_dimension(word, syntax)).collect::<ParseResult<Vec<_>>>()
    };
    // Returns the lengths before `keyword`, and the text after it.
    let split_arguments = |keyword: &str, default: &str| {
        let words = split_words(items.first().unwrap_or(&""));
        let index = words.iter().position(|word| is_listed(word, keyword));
        let suffix = index.map_or(default.into(), |index| words[index + 1..].join(" "));
        Ok((parse_lengths(&words[..index.unwrap_or(words.len())])?, suffix))
    };
    Ok(match (name, items) {
        ("inset", [_]) => {
            let (lengths, radius) = split_arguments("round", "0")?;
            let offsets = match lengths[..] {
                [all] => [all; 4],
                [y, x] => [y, x, y, x],
                [top, x, bottom] => [top, x, bottom, x],
                _ => lengths.try_into().or(Err(ValueError::Unsupported))?,
            };
            BasicShape::Inset { offsets, corner_radius: parse_dimension(&radius, syntax)? }
        }
        ("circle" | "ellipse", [] | [_]) => {
            let (radii, position) = split_arguments("at", "center")?;
            let center = parse_position(&position, syntax)?;
            match (name, &radii[..]) {
                ("circle", [] | [_]) => BasicShape::Circle { radius: radii.first().copied(), center },
                ("ellipse", [] | [_, _]) => BasicShape::Ellipse { radii: radii.try_into().ok(), center },
                _ => return Err(ValueError::Unsupported),
            }
        }
        ("polygon", [_, ..]) => {
            let parse_vertex =
                |item: &&str| parse_lengths(&split_words(item))?.try_into().or(Err(ValueError::Unsupported));
            BasicShape::Polygon(items.iter().map(parse_vertex).collect::<ParseResult<_>>()?)
        }
        ("path", [data]) => {
            BasicShape::Path(parse_path_data(strip_quotes(data)).or(Err(ValueError::Unsupported))?)
        }
        _ => return Err(ValueError::Unsupported),
    })
}
