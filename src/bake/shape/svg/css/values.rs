//! Parsers of CSS values: numbers, lengths, keywords and paints.

use std::rc::Rc;

use color::Srgb;
use svgtypes::LengthUnit;

use super::syntax::{is_listed, split_function, split_list, strip_quotes};

/// CSS system color keywords, whose values depend on the desktop theme.
const SYSTEM_COLORS: &str = "AccentColor AccentColorText ActiveBorder ActiveCaption ActiveText AppWorkspace Background
    ButtonBorder ButtonFace ButtonHighlight ButtonShadow ButtonText Canvas CanvasText CaptionText Field FieldText
    GrayText Highlight HighlightText InactiveBorder InactiveCaption InactiveCaptionText InfoBackground InfoText
    LinkText Mark MarkText Menu MenuText Scrollbar SelectedItem SelectedItemText ThreeDDarkShadow ThreeDFace
    ThreeDHighlight ThreeDLightShadow ThreeDShadow VisitedText Window WindowFrame WindowText";

pub enum ValueError {
    /// Browsers ignore the declaration.
    Invalid,
    /// Browsers may apply the declaration, so ignoring it could produce an incorrect outline.
    Unsupported,
}

pub type ParseResult<T> = Result<T, ValueError>;

/// The context that a value is parsed in.
#[derive(Clone, Copy)]
pub struct ValueSyntax {
    /// Attributes allow unitless numbers where CSS does not.
    pub is_attribute: bool,
    /// The size of `1em` in user units, if it is known.
    pub font_size: Option<f64>,
}

/// A length in user units plus a fraction of a reference length.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct CssLength {
    pub absolute: f64,
    pub fraction: f64,
}

impl CssLength {
    pub const fn from_absolute(absolute: f64) -> Self {
        Self { absolute, fraction: 0.0 }
    }

    pub const fn from_fraction(fraction: f64) -> Self {
        Self { absolute: 0.0, fraction }
    }

    pub fn resolve_length(self, reference_length: f64) -> f64 {
        self.absolute + self.fraction * reference_length
    }
}

/// Red, green, blue and alpha from 0 to 1, not premultiplied.
pub type PaintColor = [f32; 4];

#[derive(Clone)]
pub enum SvgPaint {
    None,
    Color(PaintColor),
    CurrentColor,
    ContextFill,
    ContextStroke,
    Server { id: Rc<str>, fallback: Rc<SvgPaint> },
}

/// Parses a keyword of a property whose `keywords` are all listed, so that any other word is invalid.
pub fn parse_keyword<T: Copy>(text: &str, keywords: &[(&str, T)]) -> ParseResult<T> {
    let found = keywords.iter().find(|(names, _)| is_listed(text, names));
    found.map(|&(_, value)| value).ok_or(if text.contains('(') {
        ValueError::Unsupported
    } else {
        ValueError::Invalid
    })
}

pub fn parse_number(text: &str) -> ParseResult<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or(ValueError::Unsupported)
}

/// Parses a number, or a percentage as a fraction.
pub fn parse_ratio(text: &str) -> ParseResult<f64> {
    text.strip_suffix('%').map_or_else(|| parse_number(text), |percent| Ok(parse_number(percent)? / 100.0))
}

pub fn parse_opacity(text: &str, _syntax: ValueSyntax) -> ParseResult<f32> {
    Ok(parse_ratio(text)?.clamp(0.0, 1.0) as f32)
}

/// Parses a length, a percentage, or a number of user units.
pub fn parse_length(text: &str, syntax: ValueSyntax) -> ParseResult<CssLength> {
    let svgtypes::Length { number, unit } =
        text.to_ascii_lowercase().parse().or(Err(ValueError::Unsupported))?;
    let scale = match unit {
        LengthUnit::None | LengthUnit::Px => 1.0,
        LengthUnit::In => 96.0,
        LengthUnit::Cm => 96.0 / 2.54,
        LengthUnit::Mm => 96.0 / 25.4,
        LengthUnit::Pt => 96.0 / 72.0,
        LengthUnit::Pc => 16.0,
        LengthUnit::Em => syntax.font_size.ok_or(ValueError::Unsupported)?,
        LengthUnit::Ex => return Err(ValueError::Unsupported),
        LengthUnit::Percent => return Ok(CssLength::from_fraction(number / 100.0)),
    };
    Ok(CssLength::from_absolute(number * scale))
}

/// Parses a length that needs a unit, unless it is zero or in an attribute.
pub fn parse_dimension(text: &str, syntax: ValueSyntax) -> ParseResult<CssLength> {
    if !syntax.is_attribute && parse_number(text).is_ok_and(|number| number != 0.0) {
        return Err(ValueError::Unsupported);
    }
    parse_length(text, syntax)
}

pub fn parse_non_negative_length(text: &str, syntax: ValueSyntax) -> ParseResult<CssLength> {
    let length = parse_length(text, syntax)?;
    if length.resolve_length(1.0) < 0.0 { Err(ValueError::Invalid) } else { Ok(length) }
}

pub fn parse_dash_array(text: &str, syntax: ValueSyntax) -> ParseResult<Rc<[CssLength]>> {
    if is_listed(text, "none") {
        return Ok(Rc::new([]));
    }
    let items = split_list(text, ", \t\r\n");
    if items.is_empty() {
        return Err(ValueError::Invalid);
    }
    items.into_iter().map(|item| parse_non_negative_length(item, syntax)).collect()
}

/// Splits `url(#id)` at the start of `text` into the id and the remaining text.
pub fn split_reference(text: &str) -> ParseResult<(Rc<str>, &str)> {
    let (_, url, rest) =
        split_function(text).filter(|(name, ..)| name == "url").ok_or(ValueError::Unsupported)?;
    let fragment = strip_quotes(url).trim().strip_prefix('#').ok_or(ValueError::Unsupported)?;
    Ok((percent_encoding::percent_decode_str(fragment).decode_utf8_lossy().into(), rest))
}

/// Parses `none` or `url(#id)`.
pub fn parse_reference(text: &str, _syntax: ValueSyntax) -> ParseResult<Option<Rc<str>>> {
    if is_listed(text, "none") {
        return Ok(None);
    }
    match split_reference(text)? {
        (id, "") => Ok(Some(id)),
        _ => Err(ValueError::Unsupported),
    }
}

pub fn parse_paint(text: &str, syntax: ValueSyntax) -> ParseResult<SvgPaint> {
    let parse_solid =
        |text: &str| if is_listed(text, "none") { Ok(SvgPaint::None) } else { parse_color(text, syntax) };
    match split_reference(text) {
        Ok((id, "")) => Ok(SvgPaint::Server { id, fallback: Rc::new(SvgPaint::None) }),
        Ok((id, fallback)) => Ok(SvgPaint::Server { id, fallback: Rc::new(parse_solid(fallback)?) }),
        _ if is_listed(text, "context-fill") => Ok(SvgPaint::ContextFill),
        _ if is_listed(text, "context-stroke") => Ok(SvgPaint::ContextStroke),
        _ => parse_solid(text),
    }
}

/// Parses a color or `currentColor`. For `light-dark()`, returns the light color.
pub fn parse_color(text: &str, _syntax: ValueSyntax) -> ParseResult<SvgPaint> {
    let light_dark = split_function(text).filter(|(name, ..)| name == "light-dark");
    let text = light_dark.and_then(|(_, colors, _)| split_list(colors, ",").first().copied()).unwrap_or(text);
    match color::parse_color(text) {
        Ok(color) => {
            let bytes = color.to_alpha_color::<Srgb>().to_rgba8().to_u8_array();
            Ok(SvgPaint::Color(bytes.map(|byte| f32::from(byte) / 255.0)))
        }
        _ if is_listed(text, "currentColor") => Ok(SvgPaint::CurrentColor),
        _ if text.contains(['(', '\\']) || is_listed(text, SYSTEM_COLORS) => Err(ValueError::Unsupported),
        _ => Err(ValueError::Invalid),
    }
}
