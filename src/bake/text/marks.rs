//! Stacks combining marks. The embedded font positions each mark on its base glyph, but not on other marks.

use crate::bake::shape::PlacedOutline;

/// Gap between stacked marks, and the maximum overlap of a mark with its base, in ems.
const GAP: f64 = 0.04;
/// A mark whose bottom is above this y, in ems, is an above-base mark.
const ABOVE_BASE_MIN_Y: f64 = 0.4;
/// A mark whose top is below this y, in ems, is a below-base mark. A cedilla, which touches its base, is not.
const BELOW_BASE_MAX_Y: f64 = -0.02;

/// Moves each mark in `glyphs`, which follow their base glyph, outside the bounds of the preceding glyphs.
pub fn stack_marks(glyphs: &mut [PlacedOutline]) {
    let Some((base, marks)) = glyphs.split_first_mut() else { return };
    let mut stack_bounds = base.get_bounds().unwrap_or_default();
    for mark in marks {
        let Some(bounds) = mark.get_bounds() else { continue };
        if bounds.y0 > ABOVE_BASE_MIN_Y && bounds.y0 < stack_bounds.y1 - GAP {
            mark.offset.y += stack_bounds.y1 + GAP - bounds.y0;
        } else if bounds.y1 < BELOW_BASE_MAX_Y && bounds.y1 > stack_bounds.y0 {
            mark.offset.y += stack_bounds.y0 - GAP - bounds.y1;
        }
        stack_bounds = stack_bounds.union(mark.get_bounds().unwrap_or(stack_bounds));
    }
}
