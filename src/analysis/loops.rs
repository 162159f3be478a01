//! Warns about expressions that are not periodic over a sketch's `@loop` duration.

use crate::base::diagnostic::{Diagnostic, extend_unique};
use crate::glsl::PassKind;
use crate::glsl::periodicity::{ControlValue, LoopContext, SeamState, find_open_expressions};
use crate::inputs::control::ControlKind;
use crate::sketch::moment::{Overrides, Values};
use crate::sketch::{Sketch, SketchPass};

/// Prefix of the warning that `record` emits when rendered frames differ across the loop seam.
pub const OPEN_SEAM_MESSAGE: &str = "the loop does not close: the picture";

/// Returns a warning for each expression that is provably not periodic over the loop duration.
pub fn check_loop(sketch: &Sketch) -> Vec<Diagnostic> {
    // Slider and select values can change at run time, so no warning may depend on their defaults.
    let mut fixed_values = Values::new(sketch, &Overrides::default()).unwrap_or_default();
    for control in sketch.controls.iter().filter(|control| control.kind != ControlKind::Color) {
        fixed_values.0.remove(&control.name);
    }
    // Only the last pass is analyzed, because a buffer's contents may not affect the output image.
    sketch
        .passes
        .last()
        .map_or_default(|pass| analyze_pass(sketch, pass, &fixed_values, SeamState::Unmeasured))
}

/// Returns the likely causes of `warning` if it reports an open seam in a recording made with `values`.
pub fn explain_open_seam(warning: &Diagnostic, sketch: &Sketch, values: &Values) -> Vec<Diagnostic> {
    let mut causes = Vec::new();
    if warning.message.starts_with(OPEN_SEAM_MESSAGE) {
        for pass in sketch.passes.iter().rev() {
            extend_unique(&mut causes, analyze_pass(sketch, pass, values, SeamState::MeasuredOpen));
        }
    }
    causes
}

fn analyze_pass(
    sketch: &Sketch,
    pass: &SketchPass,
    fixed_values: &Values,
    seam: SeamState,
) -> Vec<Diagnostic> {
    let Some(period) = sketch.period.filter(|_| pass.kind == PassKind::Flat) else { return Vec::new() };
    let fixed = fixed_values.0.iter().map(|(name, value)| (name, value, true));
    let defaults = sketch.controls.iter().map(|control| (&control.name, &control.default, false));
    let controls: Vec<_> = (fixed.chain(defaults))
        .map(|(name, value, is_fixed)| ControlValue { name, value: value.map(f64::from), is_fixed })
        .collect();
    let context = LoopContext {
        period,
        sources: &sketch.sources,
        provided: &sketch.list_uniforms(pass),
        controls: &controls,
        has_camera: sketch.timeline.find_camera_track().is_some(),
    };
    find_open_expressions(&pass.unit, &context, seam)
}
