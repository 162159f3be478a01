//! The paths of SVG's shape elements, and the transforms of its viewports.

use std::f64::consts::FRAC_PI_2;

use kurbo::{Affine, Arc, BezPath, PathEl, Point, Rect, Size, Vec2};
use svgtypes::{Align, AspectRatio, PathParser, PathSegment, SimplePathSegment, SimplifyingPathParser};

use super::css::cascade::ElementCascade;
use super::css::syntax::{is_listed, split_function, split_list, strip_quotes};
use super::css::values::{
    CssLength, ParseResult, ValueError, ValueSyntax, parse_dimension, parse_length,
    parse_non_negative_length, parse_number,
};
use super::document::{SvgLocation, get_tag};
use crate::base::diagnostic::Result;
use crate::base::limits;

/// Maximum arc radius in user units. The number of curves that svgtypes generates for an arc grows without bound
/// with its radius.
const MAX_RADIUS: f64 = 1e12;

/// Returns the length that a percentage refers to if it is neither horizontal nor vertical.
pub fn compute_diagonal(size: Size) -> f64 {
    size.to_vec2().length() / 2.0_f64.sqrt()
}

/// Returns the path of a shape element, with percentages of `viewport`. It is empty if the shape has no size.
pub fn build_shape_path(cascade: &ElementCascade, viewport: Size) -> Result<BezPath> {
    let report = |description: String| {
        cascade.document.report_at(SvgLocation::from_node(cascade.element), description)
    };
    let get_point = |x: &str, y: &str| -> Result<Point> {
        let [x, y] =
            [x, y].map(|name| cascade.resolve_geometry(name, parse_length).map(Option::unwrap_or_default));
        Ok(Point::new(x?.resolve_length(viewport.width), y?.resolve_length(viewport.height)))
    };
    let get_radius = |name: &str, reference_length: f64| {
        let parse = |text: &str, syntax| {
            if is_listed(text, "auto") { Ok(None) } else { parse_non_negative_length(text, syntax).map(Some) }
        };
        let radius = cascade
            .resolve_geometry(name, parse)?
            .flatten()
            .map(|radius| radius.resolve_length(reference_length));
        radius.map_or(Ok(()), check_radius).map_err(report).map(|()| radius)
    };
    let get_radii = || -> Result<Vec2> {
        let (x, y) = (get_radius("rx", viewport.width)?, get_radius("ry", viewport.height)?);
        Ok(Vec2::new(x.or(y).unwrap_or(0.0), y.or(x).unwrap_or(0.0)))
    };
    Ok(match get_tag(cascade.element) {
        "rect" => {
            let [width, height] = ["width", "height"].map(|name| cascade.resolve_geometry(name, parse_size));
            let width = width?.flatten().unwrap_or_default().resolve_length(viewport.width);
            let height = height?.flatten().unwrap_or_default().resolve_length(viewport.height);
            let (Point { x, y }, radii) = (get_point("x", "y")?, get_radii()?);
            let radii = Vec2::new(radii.x.min(width / 2.0), radii.y.min(height / 2.0));
            build_rectangle(Rect::new(x, y, x + width, y + height), radii)
        }
        "circle" => {
            let radius = get_radius("r", compute_diagonal(viewport))?.unwrap_or(0.0);
            build_ellipse(get_point("cx", "cy")?, Vec2::new(radius, radius))
        }
        "ellipse" => build_ellipse(get_point("cx", "cy")?, get_radii()?),
        "line" => build_polyline([get_point("x1", "y1")?, get_point("x2", "y2")?]),
        "path" => {
            let data = cascade.resolve_geometry("d", parse_path_property)?.unwrap_or_default();
            parse_path_data(&data).map_err(report)?
        }
        tag => {
            let points =
                svgtypes::PointsParser::from(cascade.element.attribute("points").unwrap_or_default());
            let mut path = build_polyline(points.map(Point::from));
            path.extend((tag == "polygon" && !path.elements().is_empty()).then_some(PathEl::ClosePath));
            path
        }
    })
}

/// Parses `width` or `height`. Returns `None` for `auto`.
pub fn parse_size(text: &str, syntax: ValueSyntax) -> ParseResult<Option<CssLength>> {
    if is_listed(text, "auto") { Ok(None) } else { parse_dimension(text, syntax).map(Some) }
}

fn parse_path_property(text: &str, syntax: ValueSyntax) -> ParseResult<String> {
    match split_function(text) {
        _ if is_listed(text, "none") => Ok(String::new()),
        _ if syntax.is_attribute => Ok(text.into()),
        Some((name, data, "")) if name == "path" => Ok(strip_quotes(data).into()),
        _ => Err(ValueError::Unsupported),
    }
}

fn check_radius(radius: f64) -> Result<(), String> {
    if radius.abs() <= MAX_RADIUS {
        Ok(())
    } else {
        Err(format!("the number {radius:e}, whose magnitude exceeds {MAX_RADIUS:e}"))
    }
}

/// Parses path `data`, up to one segment more than [`limits::CURVES`]. The error is a description for
/// `SvgDocument::report_at`.
pub fn parse_path_data(data: &str) -> Result<BezPath, String> {
    for segment in PathParser::from(data).flatten() {
        if let PathSegment::EllipticalArc { rx, ry, x, y, .. } = segment {
            [rx, ry, x, y].into_iter().try_for_each(check_radius)?;
        }
    }
    let mut path = BezPath::new();
    for segment in SimplifyingPathParser::from(data).take(limits::CURVES.max + 1) {
        match segment.map_err(|error| format!("a <path> whose `d` is invalid: {error}"))? {
            SimplePathSegment::MoveTo { x, y } => path.move_to((x, y)),
            SimplePathSegment::LineTo { x, y } => path.line_to((x, y)),
            SimplePathSegment::Quadratic { x1, y1, x, y } => path.quad_to((x1, y1), (x, y)),
            SimplePathSegment::CurveTo { x1, y1, x2, y2, x, y } => path.curve_to((x1, y1), (x2, y2), (x, y)),
            SimplePathSegment::ClosePath => path.close_path(),
        }
        // An arc's radii are scaled up to span its end points, so the end points have the same limit.
        let end = path.current_position().unwrap_or_default();
        [end.x, end.y].into_iter().try_for_each(check_radius)?;
    }
    while let Some(PathEl::MoveTo(_)) = path.elements().last() {
        path.pop();
    }
    Ok(path)
}

pub fn build_polyline(points: impl IntoIterator<Item = Point>) -> BezPath {
    let mut points = points.into_iter();
    points.next().map(PathEl::MoveTo).into_iter().chain(points.map(PathEl::LineTo)).collect()
}

pub fn build_ellipse(center: Point, radii: Vec2) -> BezPath {
    let mut path = BezPath::new();
    if radii.x > 0.0 && radii.y > 0.0 {
        path.move_to(center + (radii.x, 0.0));
        (0..4).for_each(|quadrant| append_quarter_arc(&mut path, center, radii, quadrant));
        path.close_path();
    }
    path
}

/// Builds the path of `rectangle` with corner `radii`, which must be at most half of its size.
pub fn build_rectangle(rectangle: Rect, radii: Vec2) -> BezPath {
    let mut path = BezPath::new();
    if rectangle.width() <= 0.0 || rectangle.height() <= 0.0 {
        return path;
    }
    let radii = if radii.x > 0.0 && radii.y > 0.0 { radii } else { Vec2::ZERO };
    let Rect { x0, y0, x1, y1 } = rectangle.inflate(-radii.x, -radii.y);
    path.move_to((x0, rectangle.y0));
    for (center, quadrant) in [((x1, y0), 3), ((x1, y1), 0), ((x0, y1), 1), ((x0, y0), 2)] {
        path.line_to(Point::from(center) + get_axis_offset(radii, quadrant));
        if radii != Vec2::ZERO {
            append_quarter_arc(&mut path, center.into(), radii, quadrant);
        }
    }
    path.close_path();
    path
}

/// Returns the offset from an ellipse's center to the start of `quadrant`, clockwise from the right.
fn get_axis_offset(Vec2 { x, y }: Vec2, quadrant: u8) -> Vec2 {
    [(x, 0.0), (0.0, y), (-x, 0.0), (0.0, -y)][usize::from(quadrant % 4)].into()
}

fn append_quarter_arc(path: &mut BezPath, center: Point, radii: Vec2, quadrant: u8) {
    let arc = Arc::new(center, radii, f64::from(quadrant) * FRAC_PI_2, FRAC_PI_2, 0.0);
    path.extend(arc.append_iter((1e-6 * radii.length()).max(0.1)));
    // Snap to the exact end point, because a gap would add a join to the stroke.
    if let Some(PathEl::CurveTo(_, _, end)) = path.elements_mut().last_mut() {
        *end = center + get_axis_offset(radii, quadrant + 1);
    }
}

/// An element's `viewBox` and `preserveAspectRatio`.
#[derive(Clone, Copy)]
pub struct ViewBox {
    pub bounds: Rect,
    pub aspect_ratio: AspectRatio,
}

impl ViewBox {
    pub fn from_element(cascade: &ElementCascade) -> Result<Option<Self>> {
        let parse_bounds = |text: &str, _| match split_list(text, ", \t\r\n")
            .into_iter()
            .map(parse_number)
            .collect::<ParseResult<Vec<_>>>()?[..]
        {
            [x, y, width, height] if width > 0.0 && height > 0.0 => {
                Ok(Rect::new(x, y, x + width, y + height))
            }
            _ => Err(ValueError::Unsupported),
        };
        let Some(bounds) = cascade.parse_attribute("viewBox", parse_bounds)? else { return Ok(None) };
        let aspect_ratio = cascade
            .parse_attribute("preserveAspectRatio", |text, _| text.parse().or(Err(ValueError::Invalid)))?;
        Ok(Some(Self { bounds, aspect_ratio: aspect_ratio.unwrap_or_default() }))
    }

    /// Returns the transform from user units to a viewport of `size` at the origin.
    pub fn to_transform(self, size: Size) -> Affine {
        let (x_scale, y_scale) = (size.width / self.bounds.width(), size.height / self.bounds.height());
        let from_origin = Affine::translate(-self.bounds.origin().to_vec2());
        let (x_alignment, y_alignment) = match self.aspect_ratio.align {
            Align::None => return Affine::scale_non_uniform(x_scale, y_scale) * from_origin,
            Align::XMinYMin => (0.0, 0.0),
            Align::XMidYMin => (0.5, 0.0),
            Align::XMaxYMin => (1.0, 0.0),
            Align::XMinYMid => (0.0, 0.5),
            Align::XMidYMid => (0.5, 0.5),
            Align::XMaxYMid => (1.0, 0.5),
            Align::XMinYMax => (0.0, 1.0),
            Align::XMidYMax => (0.5, 1.0),
            Align::XMaxYMax => (1.0, 1.0),
        };
        let scale = if self.aspect_ratio.slice { x_scale.max(y_scale) } else { x_scale.min(y_scale) };
        let margin = size - self.bounds.size() * scale;
        Affine::translate((margin.width * x_alignment, margin.height * y_alignment))
            * Affine::scale(scale)
            * from_origin
    }
}
