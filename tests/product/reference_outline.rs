//! Reference glyph outlines, computed independently of the product's code.

use skrifa::MetadataProvider;
use skrifa::instance::Size;
use skrifa::outline::{DrawSettings, OutlinePen, pen::PathStyle};

use crate::support::*;

pub type Point = (f64, f64);

/// A glyph flattened to short edges, in texels of a default texture.
#[derive(Clone, Default)]
pub struct ReferenceOutline {
    pub edges: Vec<(Point, Point)>,
    steps: u32,
    start: Point,
    pen: Point,
}

pub fn interpolate_points(a: Point, b: Point, t: f64) -> Point {
    (a.0 + (b.0 - a.0) * t, a.1 + (b.1 - a.1) * t)
}

pub fn compute_edge_distance(&(a, b): &(Point, Point), (x, y): Point) -> f64 {
    let along =
        ((x - a.0) * (b.0 - a.0) + (y - a.1) * (b.1 - a.1)) / ((b.0 - a.0).powi(2) + (b.1 - a.1).powi(2));
    let nearest = interpolate_points(a, b, along.clamp(0.0, 1.0));
    ((nearest.0 - x).powi(2) + (nearest.1 - y).powi(2)).sqrt()
}

impl ReferenceOutline {
    fn push_curve(&mut self, controls: &[(f32, f32)]) {
        let points: Vec<Point> =
            [self.pen].into_iter().chain(controls.iter().map(|&(x, y)| (x.into(), y.into()))).collect();
        for step in 1..=self.steps {
            let mut level = points.clone();
            while level.len() > 1 {
                level = level
                    .windows(2)
                    .map(|pair| interpolate_points(pair[0], pair[1], f64::from(step) / f64::from(self.steps)))
                    .collect();
            }
            self.edges.push((std::mem::replace(&mut self.pen, level[0]), level[0]));
        }
    }

    /// Loads `character` from the font at `path`, with each curve flattened to `steps` edges.
    pub fn from_font(path: &str, character: char, steps: u32) -> Self {
        let bytes = std::fs::read(path).unwrap();
        let font = skrifa::FontRef::from_index(&bytes, 0).unwrap();
        let glyph = font.outline_glyphs().get(font.charmap().map(character).unwrap()).unwrap();
        let mut outline = Self { steps, ..Self::default() };
        glyph
            .draw(
                DrawSettings::unhinted(Size::unscaled(), &[][..]).with_path_style(PathStyle::HarfBuzz),
                &mut outline,
            )
            .unwrap();
        outline.edges.retain(|(from, to)| (from.0 - to.0).hypot(from.1 - to.1) > 1e-6);
        let scale = 768.0 / f64::from(font.metrics(Size::unscaled(), &[][..]).units_per_em);
        let midpoint = |axis: fn(&(Point, Point)) -> f64| {
            (outline.edges.iter().map(axis).fold(f64::MAX, f64::min)
                + outline.edges.iter().map(axis).fold(f64::MIN, f64::max))
                / 2.0
        };
        let center = (midpoint(|edge| edge.0.0), midpoint(|edge| edge.0.1));
        let to_texels = |(x, y): Point| ((x - center.0) * scale + 512.0, (y - center.1) * scale + 512.0);
        Self {
            edges: outline.edges.iter().map(|&(from, to)| (to_texels(from), to_texels(to))).collect(),
            ..outline
        }
    }

    /// Returns a predicate for whether the point at an x on the scanline `y` is inside.
    pub fn scan_row(&self, y: f64) -> impl Fn(f64) -> bool + use<> {
        let crossing = self.edges.iter().filter(|(from, to)| (from.1 <= y) != (to.1 <= y));
        let crossings: Vec<_> = crossing
            .map(|&(a, b)| (interpolate_points(a, b, (y - a.1) / (b.1 - a.1)).0, (b.1 - a.1).signum()))
            .collect();
        move |x| crossings.iter().filter(|hit| hit.0 < x).map(|hit| hit.1).sum::<f64>() != 0.0
    }

    /// Returns the edges without their parts inside another contour, accurate to 0.05 texel.
    pub fn compute_boundary(&self) -> Vec<(Point, Point)> {
        let is_boundary = |&(a, b): &(Point, Point)| {
            let ((x, y), length) = (interpolate_points(a, b, 0.5), 50.0 * (a.0 - b.0).hypot(a.1 - b.1));
            let (across, up) = ((a.1 - b.1) / length, (b.0 - a.0) / length);
            self.scan_row(y + up)(x + across) != self.scan_row(y - up)(x - across)
        };
        let exposed = |&(a, b): &(Point, Point)| {
            let count = (10.0 * (a.0 - b.0).hypot(a.1 - b.1)).ceil();
            let make_segment = |index| {
                (interpolate_points(a, b, index / count), interpolate_points(a, b, (index + 1.0) / count))
            };
            let segments: Vec<_> =
                (0..count as u32).map(f64::from).map(make_segment).filter(is_boundary).collect();
            segments
                .chunk_by(|previous, next| previous.1 == next.0)
                .map(|run| (run[0].0, run[run.len() - 1].1))
                .collect::<Vec<_>>()
        };
        self.edges.iter().flat_map(exposed).collect()
    }
}

impl OutlinePen for ReferenceOutline {
    fn move_to(&mut self, x: f32, y: f32) {
        (self.start, self.pen) = ((x.into(), y.into()), (x.into(), y.into()));
    }
    fn line_to(&mut self, x: f32, y: f32) {
        self.push_curve(&[(x, y)]);
    }
    fn quad_to(&mut self, a: f32, b: f32, x: f32, y: f32) {
        self.push_curve(&[(a, b), (x, y)]);
    }
    fn curve_to(&mut self, a: f32, b: f32, c: f32, d: f32, x: f32, y: f32) {
        self.push_curve(&[(a, b), (c, d), (x, y)]);
    }
    fn close(&mut self) {
        self.line_to(self.start.0 as f32, self.start.1 as f32);
    }
}

/// Lists glyphs with CFF and TrueType curves, from a collection, and from a variable font with overlapping
/// contours.
pub fn list_test_glyphs() -> Vec<(String, char)> {
    let embedded = get_repo_path("assets/fonts/Inter-Bold.otf").display().to_string();
    let fonts = [
        (embedded, "AS"),
        (find_font_file("DejaVuSerif.ttf"), "gW"),
        (find_font_file("NotoSansCJK-Bold"), "永"),
        (find_variable_font().1, "Aø"),
    ];
    fonts
        .into_iter()
        .flat_map(|(font, characters)| characters.chars().map(move |character| (font.clone(), character)))
        .collect()
}
