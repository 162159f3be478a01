//! Parsers of `transform`, `transform-origin` and reference boxes.

use std::f64::consts::{PI, TAU};

use kurbo::{Affine, Point, Rect, Size};

use super::syntax::{is_listed, split_function, split_list, split_words};
use super::values::{
    CssLength, ParseResult, ValueError, ValueSyntax, parse_dimension, parse_keyword, parse_number,
    parse_ratio,
};

/// The box that percentages and origins refer to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReferenceBox {
    View,
    Fill,
    Stroke,
}

#[derive(Clone, Copy)]
pub enum TransformFunction {
    Matrix(Affine),
    Translation([CssLength; 2]),
}

/// The x and y offsets from the top left corner of a reference box.
pub type BoxPosition = [CssLength; 2];

pub fn resolve_position([x, y]: BoxPosition, reference_box: Rect) -> Point {
    reference_box.origin()
        + (x.resolve_length(reference_box.width()), y.resolve_length(reference_box.height()))
}

/// Returns the product of `functions`, with percentages of `size`.
pub fn resolve_transform(functions: &[TransformFunction], size: Size) -> Affine {
    functions.iter().fold(Affine::IDENTITY, |product, function| match *function {
        TransformFunction::Matrix(matrix) => product * matrix,
        TransformFunction::Translation([x, y]) => {
            product * Affine::translate((x.resolve_length(size.width), y.resolve_length(size.height)))
        }
    })
}

pub fn parse_reference_box(text: &str, _syntax: ValueSyntax) -> ParseResult<ReferenceBox> {
    let keywords = [
        ("view-box", ReferenceBox::View),
        ("fill-box content-box", ReferenceBox::Fill),
        ("stroke-box border-box", ReferenceBox::Stroke),
    ];
    parse_keyword(text, &keywords)
}

pub fn parse_transform(mut text: &str, syntax: ValueSyntax) -> ParseResult<Vec<TransformFunction>> {
    let mut functions = Vec::new();
    if is_listed(text, "none") {
        return Ok(functions);
    }
    if syntax.is_attribute {
        let svgtypes::Transform { a, b, c, d, e, f } = text.parse().or(Err(ValueError::Unsupported))?;
        return Ok(vec![TransformFunction::Matrix(Affine::new([a, b, c, d, e, f]))]);
    }
    while !text.is_empty() || functions.is_empty() {
        let (name, arguments, rest) = split_function(text).ok_or(ValueError::Unsupported)?;
        functions.push(parse_function(&name, &split_list(arguments, ","), syntax)?);
        text = rest;
    }
    Ok(functions)
}

fn parse_function(name: &str, arguments: &[&str], syntax: ValueSyntax) -> ParseResult<TransformFunction> {
    let translate =
        |x, y| Ok(TransformFunction::Translation([parse_dimension(x, syntax)?, parse_dimension(y, syntax)?]));
    let scale = |x, y| Ok(Affine::scale_non_uniform(parse_ratio(x)?, parse_ratio(y)?));
    let skew = |x, y| Ok(Affine::skew(parse_angle(x)?.tan(), parse_angle(y)?.tan()));
    let matrix = match (name, arguments) {
        ("translate" | "translatex", &[x]) => return translate(x, "0"),
        ("translatey", &[y]) => return translate("0", y),
        ("translate", &[x, y]) | ("translate3d", &[x, y, "0" | "0px"]) => return translate(x, y),
        ("translatez", &["0" | "0px"]) => Affine::IDENTITY,
        ("scale", &[factor]) => scale(factor, factor)?,
        ("scale", &[x, y]) => scale(x, y)?,
        ("scalex", &[x]) => scale(x, "1")?,
        ("scaley", &[y]) => scale("1", y)?,
        ("rotate" | "rotatez", &[angle]) => Affine::rotate(parse_angle(angle)?),
        ("skew" | "skewx", &[x]) => skew(x, "0")?,
        ("skewy", &[y]) => skew("0", y)?,
        ("skew", &[x, y]) => skew(x, y)?,
        ("matrix", _) => {
            let numbers: Vec<f64> =
                arguments.iter().copied().map(parse_number).collect::<ParseResult<_>>()?;
            Affine::new(numbers.try_into().or(Err(ValueError::Unsupported))?)
        }
        _ => return Err(ValueError::Unsupported),
    };
    Ok(TransformFunction::Matrix(matrix))
}

/// Parses an angle with a unit, or zero, into radians.
pub fn parse_angle(text: &str) -> ParseResult<f64> {
    let text = text.to_ascii_lowercase();
    for (unit, radians) in [("deg", PI / 180.0), ("grad", PI / 200.0), ("rad", 1.0), ("turn", TAU)] {
        if let Some(number) = text.strip_suffix(unit) {
            return Ok(parse_number(number)? * radians);
        }
    }
    parse_number(&text).and_then(|number| if number == 0.0 { Ok(0.0) } else { Err(ValueError::Unsupported) })
}

/// Parses a position of one or two values, with an optional third z value that must be zero.
pub fn parse_position(text: &str, syntax: ValueSyntax) -> ParseResult<BoxPosition> {
    let (first, second) = match split_words(text)[..] {
        [only] => (only, "center"),
        [first, second] | [first, second, "0" | "0px"] => (first, second),
        _ => return Err(ValueError::Unsupported),
    };
    let parse_axis = |word: &str, start: &str, end: &str| {
        let fraction = parse_keyword(word, &[(start, 0.0), ("center", 0.5), (end, 1.0)]);
        fraction.map(CssLength::from_fraction).or_else(|_| parse_dimension(word, syntax))
    };
    let are_keywords = is_listed(first, "top center bottom") && is_listed(second, "left center right");
    let (x, y) = if are_keywords { (second, first) } else { (first, second) };
    Ok([parse_axis(x, "left", "right")?, parse_axis(y, "top", "bottom")?])
}
