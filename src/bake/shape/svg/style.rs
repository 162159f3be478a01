//! The computed values of an element's properties.

use std::rc::Rc;

use kurbo::{Cap, Join};
use svgtypes::PaintOrder;

use super::clip_shapes::{ClipSource, parse_clip_path};
use super::css::cascade::{CascadedValue, CssVariables, ElementCascade};
use super::css::syntax::is_listed;
use super::css::transform::{
    BoxPosition, ReferenceBox, TransformFunction, parse_position, parse_reference_box, parse_transform,
};
use super::css::values::{
    CssLength, PaintColor, ParseResult, SvgPaint, ValueError, ValueSyntax, parse_color, parse_dash_array,
    parse_keyword, parse_length, parse_non_negative_length, parse_number, parse_opacity, parse_paint,
    parse_reference,
};
use crate::bake::shape::union::FillRule;
use crate::base::diagnostic::Result;

pub const BLACK: PaintColor = [0.0, 0.0, 0.0, 1.0];
const DEFAULT_FONT_SIZE: f64 = 16.0;

/// The id in a `url(#id)`, or `None` for `none`.
type ElementReference = Option<Rc<str>>;

/// Declares [`ComputedStyle`], from rows of `field: type = initial value, "property", inheritance, parser`.
macro_rules! declare_properties {
    ($($field:ident: $type:ty = $initial:expr, $name:literal, $is_inherited:expr, $parse:expr;)*) => {
        pub struct ComputedStyle {
            pub variables: CssVariables,
            /// Font size in user units; `None` if its unit is unsupported.
            pub font_size: Option<f64>,
            pub color: PaintColor,
            $(pub $field: $type,)*
        }

        impl Default for ComputedStyle {
            fn default() -> Self {
                Self { variables: Rc::default(), font_size: Some(DEFAULT_FONT_SIZE), color: BLACK, $($field: $initial,)* }
            }
        }

        impl ComputedStyle {
            /// Computes the style of `cascade`'s element, and sets `cascade`'s font size.
            pub fn compute(cascade: &mut ElementCascade, parent: &Self) -> Result<Self> {
                cascade.font_size = compute_font_size(cascade, parent.font_size);
                Ok(Self {
                    variables: Rc::clone(&cascade.variables),
                    font_size: cascade.font_size,
                    color: compute_color(cascade, parent.color)?,
                    $($field: match cascade.resolve_property($name, $parse)? {
                        CascadedValue::Specified(value) => value,
                        CascadedValue::Inherit => Clone::clone(&parent.$field),
                        CascadedValue::Unset if $is_inherited => Clone::clone(&parent.$field),
                        CascadedValue::Initial | CascadedValue::Unset => $initial,
                    },)*
                })
            }
        }
    };
}

const INHERITED: bool = true;
const NOT_INHERITED: bool = false;

declare_properties! {
    fill: SvgPaint = SvgPaint::Color(BLACK), "fill", INHERITED, parse_paint;
    fill_opacity: f32 = 1.0, "fill-opacity", INHERITED, parse_opacity;
    fill_rule: FillRule = FillRule::NonZero, "fill-rule", INHERITED, parse_fill_rule;
    clip_rule: FillRule = FillRule::NonZero, "clip-rule", INHERITED, parse_fill_rule;
    stroke: SvgPaint = SvgPaint::None, "stroke", INHERITED, parse_paint;
    stroke_opacity: f32 = 1.0, "stroke-opacity", INHERITED, parse_opacity;
    stroke_width: CssLength = CssLength::from_absolute(1.0), "stroke-width", INHERITED, parse_non_negative_length;
    line_cap: Cap = Cap::Butt, "stroke-linecap", INHERITED, parse_line_cap;
    line_join: Join = Join::Miter, "stroke-linejoin", INHERITED, parse_line_join;
    miter_limit: f64 = 4.0, "stroke-miterlimit", INHERITED, parse_miter_limit;
    dash_array: Rc<[CssLength]> = Rc::default(), "stroke-dasharray", INHERITED, parse_dash_array;
    dash_offset: CssLength = CssLength::default(), "stroke-dashoffset", INHERITED, parse_length;
    marker_start: ElementReference = None, "marker-start", INHERITED, parse_reference;
    marker_mid: ElementReference = None, "marker-mid", INHERITED, parse_reference;
    marker_end: ElementReference = None, "marker-end", INHERITED, parse_reference;
    paint_order: PaintOrder = PaintOrder::default(), "paint-order", INHERITED, parse_paint_order;
    is_visible: bool = true, "visibility", INHERITED, parse_visibility;
    opacity: f32 = 1.0, "opacity", NOT_INHERITED, parse_opacity;
    stop_color: SvgPaint = SvgPaint::Color(BLACK), "stop-color", NOT_INHERITED, parse_color;
    stop_opacity: f32 = 1.0, "stop-opacity", NOT_INHERITED, parse_opacity;
    transform: Vec<TransformFunction> = Vec::new(), "transform", NOT_INHERITED, parse_transform;
    transform_origin: Option<BoxPosition> = None, "transform-origin", NOT_INHERITED, parse_origin;
    transform_box: ReferenceBox = ReferenceBox::View, "transform-box", NOT_INHERITED, parse_reference_box;
    clip_path: Option<ClipSource> = None, "clip-path", NOT_INHERITED, parse_clip_path;
    mask: ElementReference = None, "mask", NOT_INHERITED, parse_reference;
    is_alpha_mask: bool = false, "mask-type", NOT_INHERITED, parse_mask_type;
    filter: ElementReference = None, "filter", NOT_INHERITED, parse_reference;
    is_stroke_unscaled: bool = false, "vector-effect", NOT_INHERITED, parse_vector_effect;
}

/// Whether the `display` property is not `none`.
pub fn is_displayed(cascade: &ElementCascade) -> Result<bool> {
    let parse = |text: &str, _| match text {
        _ if text.is_empty() || text.contains('(') || is_listed(text, "contents") => {
            Err(ValueError::Unsupported)
        }
        _ => Ok(!is_listed(text, "none")),
    };
    Ok(!matches!(cascade.resolve_property("display", parse)?, CascadedValue::Specified(false)))
}

/// Whether a `<symbol>`, a `<marker>` or a nested `<svg>` clips its content to its viewport.
pub fn is_overflow_hidden(cascade: &ElementCascade) -> Result<bool> {
    let parse = |text: &str, _| parse_keyword(text, &[("hidden scroll clip", true), ("visible auto", false)]);
    Ok(match cascade.resolve_property("overflow", parse)? {
        CascadedValue::Specified(is_hidden) => is_hidden,
        CascadedValue::Unset => true,
        CascadedValue::Inherit | CascadedValue::Initial => false,
    })
}

/// Returns the root element's background color.
pub fn compute_background(cascade: &ElementCascade) -> Result<SvgPaint> {
    cascade.resolve_property("background", |text, _| {
        if is_listed(text, "none transparent") { Ok(()) } else { Err(ValueError::Unsupported) }
    })?;
    Ok(match cascade.resolve_property("background-color", parse_color)? {
        CascadedValue::Specified(color) => color,
        _ => SvgPaint::None,
    })
}

/// Returns the font size in user units. An unsupported size is an error only once a length in `em` needs it.
fn compute_font_size(cascade: &mut ElementCascade, parent_size: Option<f64>) -> Option<f64> {
    cascade.font_size = parent_size;
    let parse = |text: &str, syntax| match text {
        _ if is_listed(text, "medium") => Ok(CssLength::from_absolute(DEFAULT_FONT_SIZE)),
        _ => parse_non_negative_length(text, syntax),
    };
    match cascade.resolve_property("font-size", parse).ok()? {
        CascadedValue::Specified(size) if size.fraction == 0.0 => Some(size.absolute),
        CascadedValue::Specified(size) => Some(size.resolve_length(parent_size?)),
        CascadedValue::Initial => Some(DEFAULT_FONT_SIZE),
        CascadedValue::Inherit | CascadedValue::Unset => parent_size,
    }
}

fn compute_color(cascade: &ElementCascade, parent_color: PaintColor) -> Result<PaintColor> {
    Ok(match cascade.resolve_property("color", parse_color)? {
        CascadedValue::Specified(SvgPaint::Color(color)) => color,
        CascadedValue::Initial => BLACK,
        _ => parent_color,
    })
}

fn parse_fill_rule(text: &str, _syntax: ValueSyntax) -> ParseResult<FillRule> {
    parse_keyword(text, &[("nonzero", FillRule::NonZero), ("evenodd", FillRule::EvenOdd)])
}

fn parse_line_cap(text: &str, _syntax: ValueSyntax) -> ParseResult<Cap> {
    parse_keyword(text, &[("butt", Cap::Butt), ("round", Cap::Round), ("square", Cap::Square)])
}

fn parse_line_join(text: &str, _syntax: ValueSyntax) -> ParseResult<Join> {
    parse_keyword(text, &[("miter", Join::Miter), ("round", Join::Round), ("bevel", Join::Bevel)])
}

fn parse_miter_limit(text: &str, _syntax: ValueSyntax) -> ParseResult<f64> {
    parse_number(text)
        .and_then(|limit| if limit < 0.0 { Err(ValueError::Invalid) } else { Ok(limit.max(1.0)) })
}

fn parse_paint_order(text: &str, _syntax: ValueSyntax) -> ParseResult<PaintOrder> {
    text.to_ascii_lowercase().parse().or(Err(ValueError::Invalid))
}

fn parse_visibility(text: &str, _syntax: ValueSyntax) -> ParseResult<bool> {
    parse_keyword(text, &[("visible", true), ("hidden collapse", false)])
}

fn parse_origin(text: &str, syntax: ValueSyntax) -> ParseResult<Option<BoxPosition>> {
    parse_position(text, syntax).map(Some)
}

fn parse_mask_type(text: &str, _syntax: ValueSyntax) -> ParseResult<bool> {
    parse_keyword(text, &[("alpha", true), ("luminance", false)])
}

fn parse_vector_effect(text: &str, _syntax: ValueSyntax) -> ParseResult<bool> {
    parse_keyword(text, &[("non-scaling-stroke", true), ("none", false)])
}
