//! Builds the scene that draws one variable as its image.

use std::sync::Arc;

use super::{DisplayedVariable, ValueRange, legend, with_preprocessed_pass};
use crate::base::diagnostic::Result;
use crate::glsl::probe::show::{self, IMAGE_UNIFORM, RANGE_UNIFORM};
use crate::glsl::{PassKind, Target};
use crate::inputs::content::TexelKind;
use crate::inputs::sampler::{Filter, Sampler};
use crate::sketch::Sketch;
use crate::sketch::scene::{Binding, BindingSource, Pass, Scene};

/// Name of the intermediate buffer. It is not a valid source name, so it cannot collide with the sketch's buffers.
const BUFFER_NAME: &str = "(shown value)";

/// Returns `scene`, which was translated for `target`, with its image replaced by `variable`. Call
/// [`fit_color_range`] next.
pub fn visualize_variable(
    sketch: &Sketch,
    scene: &Scene,
    variable: &DisplayedVariable,
    target: Target,
) -> Result<Scene> {
    let mut scene = scene.clone();
    let span = variable.point.span;
    let build_binding = |source, sampler| Binding {
        name: IMAGE_UNIFORM.into(),
        source,
        sampler,
        texel_kind: TexelKind::Picture,
        resolution_uniform: None,
        span,
    };
    let mut painter = Pass {
        shader: with_preprocessed_pass(sketch, variable.pass, |code| {
            show::build_shader(code, variable.index, &variable.point.name, target)
        })?,
        kind: PassKind::Flat,
        probe: None,
        displayed: Some(variable.point.clone()),
        ..scene.passes[variable.pass].clone()
    };
    let legend = BindingSource::Texture(scene.textures.len());
    painter.bindings.push(build_binding(legend, Sampler { filter: Filter::Mipmap, ..Sampler::LINEAR }));
    scene.textures.push(Arc::new(legend::render_labels("", ValueRange::UNIT)));

    scene.passes.pop_if(|pass| !pass.is_buffer);
    if painter.is_buffer {
        // To sample the same buffer state as the variable's pass, `painter` runs just before that pass and renders
        // to a separate buffer.
        painter.name = BUFFER_NAME.into();
        insert_pass(&mut scene, variable.pass, painter);
        scene.passes.push(Pass {
            name: sketch.sources[0].name.clone(),
            kind: PassKind::Flat,
            shader: show::build_copy_shader(span, &sketch.sources, target)?,
            bindings: vec![build_binding(BindingSource::Buffer(variable.pass), Sampler::NEAREST)],
            constants: Vec::new(),
            is_buffer: false,
            probe: None,
            displayed: None,
        });
    } else {
        scene.passes.push(painter);
    }
    fit_color_range(&mut scene, None);
    Ok(scene)
}

fn insert_pass(scene: &mut Scene, position: usize, pass: Pass) {
    scene.passes.insert(position, pass);
    for binding in scene.passes.iter_mut().flat_map(|pass| &mut pass.bindings) {
        if let BindingSource::Buffer(index) = &mut binding.source
            && *index >= position
        {
            *index += 1;
        }
    }
}

/// Fits the color map and legend of a scene from [`visualize_variable`] to the `measured` range, if any, without
/// recompiling. Returns the range that the color map now spans.
pub fn fit_color_range(scene: &mut Scene, measured: Option<ValueRange>) -> ValueRange {
    let mut range = ValueRange::UNIT;
    for pass in &mut scene.passes {
        let Some(point) = &pass.displayed else { continue };
        if let Some(measured) = measured {
            range = measured.round_outward(point.get_component_types().len() > 1);
        }
        pass.constants.retain(|(name, _)| name != RANGE_UNIFORM);
        pass.constants.push((
            RANGE_UNIFORM.into(),
            [range.low, range.high, range.compute_step(), 0.0].map(|component| component as f32),
        ));
        if let Some(Binding { source: BindingSource::Texture(index), .. }) = pass.bindings.last() {
            scene.textures[*index] = Arc::new(legend::render_labels(&point.name, range));
        }
    }
    range
}
