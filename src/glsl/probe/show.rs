//! Builds a shader that renders one variable of a pass instead of its image.

use super::{PreprocessedPass, ProbePoint, instrument, points};
use crate::base::diagnostic::Result;
use crate::base::source::{Source, Span};
use crate::glsl::entry::IMAGE_SIZE_UNIFORM;
use crate::glsl::preprocess::{Entry, Hooks, Unit, tokenize_generated};
use crate::glsl::rewrite::pixel;
use crate::glsl::syntax::Syntax;
use crate::glsl::translate::{Shader, Target, translate_unit};
use crate::glsl::types::{Type, TypeTable};

/// The `vec4` uniform with the range's minimum and maximum and the iso-line spacing. While its last component is 1,
/// the pass outputs each pixel's minimum and maximum component and whether it has a value.
pub const RANGE_UNIFORM: &str = "glyphtoy_range";
/// The sampler with the legend's text, or in [`build_copy_shader`] with the image.
pub const IMAGE_UNIFORM: &str = "glyphtoy_image";

/// A probe point, and whether it is in the entry point's body.
pub struct LocatedPoint {
    pub point: ProbePoint,
    pub is_in_entry: bool,
}

/// Lists the pass's points, in the order of [`super::ProbeShader::points`]. A struct that has the field `name`,
/// such as `hit.d`, is narrowed to that field.
pub fn list_points(code: PreprocessedPass, name: &str) -> Result<Vec<LocatedPoint>> {
    let syntax = Syntax::parse(&code.unit.tokens, code.sources)?;
    let types = TypeTable::new(&syntax, code.provided);
    let entry = code.unit.entry.unwrap_or(Entry::MainImage).get_function_name();
    let mut located = Vec::new();
    for mut candidate in points::find_candidates(&types, code.sources) {
        candidate.narrow_to_member(name, &types);
        let function = syntax
            .find_function_at(candidate.token)
            .map(|function| syntax.get_text(syntax.functions[function].name));
        located.push(LocatedPoint { point: candidate.point, is_in_entry: function == Some(entry) });
    }
    Ok(located)
}

/// Builds the shader that renders `name`: the point at `index` or one of its fields, which must be a scalar or a
/// vector.
pub fn build_shader(code: PreprocessedPass, index: usize, name: &str, target: Target) -> Result<Shader> {
    let syntax = Syntax::parse(&code.unit.tokens, code.sources)?;
    let types = TypeTable::new(&syntax, code.provided);
    let mut candidate = points::find_candidates(&types, code.sources).swap_remove(index);
    candidate.narrow_to_member(name, &types);
    let size = candidate.value_type.get_vector_size().unwrap_or(1);
    let is_continuous = candidate.value_type == Type::FLOAT && candidate.point.kind != super::PointKind::Loop;
    // The painter takes the minimum and maximum of all four components, so the last one is repeated.
    let swizzle = ["", ".xyyy", ".xyzz", ""][size - 1];
    candidate.slots = vec![format!("vec4({}{swizzle})", candidate.value)];

    // A cubemap is displayed as a panorama, whose size differs from its `iResolution`.
    let is_cube = code.unit.entry == Some(Entry::Cubemap);
    let resolution = if is_cube { IMAGE_SIZE_UNIFORM } else { pixel::choose_resolution_name(&syntax) };
    let prelude = format!(
        "const int glyphtoy_size = {size}; const bool glyphtoy_has_lines = {is_continuous};
         vec2 glyphtoy_resolution() {{ return {resolution}.xy; }} {}",
        include_str!("painter.glsl")
    );
    code.translate_instrumented_unit(
        &instrument::instrument_unit(code.unit, &types, &[candidate], &prelude),
        target,
    )
}

/// Builds an image pass that only copies [`IMAGE_UNIFORM`]. Its diagnostics are located at `site`.
pub fn build_copy_shader(site: Span, sources: &[Source], target: Target) -> Result<Shader> {
    let code = format!(
        "uniform sampler2D {IMAGE_UNIFORM};
         void mainImage(out vec4 color, vec2 pixel) {{ color = texelFetch({IMAGE_UNIFORM}, ivec2(glyphtoy_true_position.xy), 0); }}"
    );
    let unit = Unit::from_tokens(tokenize_generated(&code, site), Some(Entry::MainImage), Hooks::default());
    translate_unit(&unit, sources, &[], target, &mut Vec::new())
}
