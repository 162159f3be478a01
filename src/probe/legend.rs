//! Renders the legend text of a displayed variable: its name between the bounds of its range.

use std::sync::LazyLock;

use fontdue::{Font, FontSettings};

use super::ValueRange;
use crate::bake::text::EMBEDDED;
use crate::base::key::compute_key;
use crate::base::texture::{Extent, Format, Kind, Texture};
use crate::glsl::probe::format_number;

/// Texture size in texels, with the aspect ratio of the legend area in `painter.glsl`.
const WIDTH: usize = 720;
const HEIGHT: usize = 60;
const EM: f32 = 46.0;
const BASELINE: i32 = 14;
/// The minimum gap between labels, in texels.
const GAP: f32 = 24.0;

static FONT: LazyLock<Font> = LazyLock::new(|| {
    Font::from_bytes(EMBEDDED[0], FontSettings::default()).expect("the embedded font is valid")
});

pub fn render_labels(name: &str, range: ValueRange) -> Texture {
    let [low, high] = [range.low, range.high].map(|end| format_number(end).trim_end_matches(".0").to_owned());
    let (left, right) = (measure_width(&low) + GAP, WIDTH as f32 - measure_width(&high) - GAP);
    let name = truncate_to_width(name, right - left);
    let centered = (WIDTH as f32 - measure_width(&name)) / 2.0;

    let mut texels = vec![0; WIDTH * HEIGHT];
    draw_text(&low, 0.0, &mut texels);
    draw_text(&name, centered.min(right - measure_width(&name)).max(left), &mut texels);
    draw_text(&high, right + GAP, &mut texels);
    let extent = Extent { width: WIDTH, height: HEIGHT, layers: 1, kind: Kind::Flat, format: Format::Grey8 };
    Texture { key: compute_key(("legend", low, name, high)), extent, texels }
}

fn get_advance(character: char) -> f32 {
    FONT.metrics(character, EM).advance_width
}

fn measure_width(text: &str) -> f32 {
    text.chars().map(get_advance).sum()
}

fn truncate_to_width(text: &str, max_width: f32) -> String {
    if measure_width(text) <= max_width {
        return text.into();
    }
    let mut prefix = String::new();
    for character in text.chars() {
        if measure_width(&prefix) + get_advance(character) + get_advance('…') > max_width {
            break;
        }
        prefix.push(character);
    }
    prefix + "…"
}

fn draw_text(text: &str, mut pen: f32, texels: &mut [u8]) {
    for character in text.chars() {
        let (metrics, coverage) = FONT.rasterize(character, EM);
        for (index, &covered) in coverage.iter().enumerate() {
            // Glyph rows are stored top-down, and texture rows bottom-up.
            let (column, row) = (index % metrics.width, metrics.height - 1 - index / metrics.width);
            let x = pen.round() as i32 + metrics.xmin + column as i32;
            let y = BASELINE + metrics.ymin + row as i32;
            if (0..WIDTH as i32).contains(&x) && (0..HEIGHT as i32).contains(&y) {
                let texel = &mut texels[y as usize * WIDTH + x as usize];
                *texel = covered.max(*texel);
            }
        }
        pen += metrics.advance_width;
    }
}
