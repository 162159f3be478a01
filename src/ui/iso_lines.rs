//! Maps signed distances to colors: a shade for each side of the outline, and evenly spaced isolines.

use egui::Color32;

use super::theme;
use crate::bake::shape::reader::ShapeSample;

const LINES_IN_SPREAD: f32 = 6.0;
const OUTSIDE: Color32 = Color32::from_rgb(0x4f, 0x8f, 0xb8);
/// Minimum spacing in pixels of a shape's isolines. At any zoom it is less than twice this.
const SHAPE_LINE_PIXELS: f32 = 12.0;
const PART_COLORS: [Color32; 5] = [
    theme::ACCENT,
    Color32::from_rgb(0x5f, 0xb4, 0xe8),
    theme::ERROR,
    theme::SUCCESS,
    Color32::from_rgb(0xb4, 0x94, 0xf0),
];

pub fn get_part_color(part: usize) -> Color32 {
    PART_COLORS[part % PART_COLORS.len()]
}

/// Returns the color for `level`, which ranges from -1 outside to 1 inside over `spread_pixels` on either side.
pub fn shade_field(level: f32, spread_pixels: f32) -> Color32 {
    let shade = if level > 0.0 {
        theme::blend_with_panel_color(theme::ACCENT, 0.35 + 0.45 * level)
    } else {
        theme::blend_with_panel_color(OUTSIDE, 0.6 + 0.52 * level)
    };
    let steps = level * LINES_IN_SPREAD;
    // The outermost isoline is omitted, because it would cover the entire clamped region.
    if steps.abs().round() == LINES_IN_SPREAD {
        return shade;
    }
    blend_isoline(shade, steps, spread_pixels / LINES_IN_SPREAD)
}

/// Returns the color for a shape sample, tinted by its nearest part.
pub fn shade_shape(ShapeSample { distance, part }: ShapeSample, units_per_pixel: f32) -> Color32 {
    let pixels = distance as f32 / units_per_pixel;
    let strength = if pixels < 0.0 { 0.75 } else { 0.06 + 0.22 * (-pixels / 80.0).exp() };
    let step = (SHAPE_LINE_PIXELS * units_per_pixel).log2().ceil().exp2();
    blend_isoline(
        theme::blend_with_panel_color(get_part_color(part), strength),
        distance as f32 / step,
        step / units_per_pixel,
    )
}

/// Blends in an isoline at each integer value of `steps`, and the outline at 0.
fn blend_isoline(shade: Color32, steps: f32, spacing_pixels: f32) -> Color32 {
    let coverage = (1.0 - (steps - steps.round()).abs() * spacing_pixels).max(0.0);
    // Isolines fade out when their spacing is below 2.5 pixels.
    let strength = if steps.round() == 0.0 { 1.0 } else { 0.3 * (spacing_pixels - 1.5).clamp(0.0, 1.0) };
    shade.lerp_to_gamma(Color32::WHITE, coverage * strength)
}
