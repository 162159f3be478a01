//! Builds scenes that expose a sketch's variables: all of them for one pixel ([`with_probes`]), or one of them as
//! the image ([`visualize_variable`]). Both draw the same buffers as the original scene.

mod legend;
mod range;
mod selection;
mod visualization;

use serde::{Deserialize, Serialize};

pub use range::ValueRange;
pub use selection::{DisplayedVariable, VariableSelector};
pub use visualization::{fit_color_range, visualize_variable};

use crate::base::diagnostic::Result;
use crate::glsl::probe::{PassInspection, PreprocessedPass, ProbeShader};
use crate::glsl::{PassKind, Target};
use crate::sketch::Sketch;
use crate::sketch::scene::Scene;

/// The values computed for one pixel in each pass of a scene.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inspection {
    /// One entry per pass in execution order, so the image pass is last.
    pub passes: Vec<PassInspection>,
}

/// Returns `scene` with a probe shader for each non-sound pass. `target` must be the one that `scene` was
/// translated for.
pub fn with_probes(sketch: &Sketch, scene: &Scene, target: Target) -> Result<Scene> {
    let mut scene = scene.clone();
    for (index, pass) in scene.passes.iter_mut().enumerate() {
        if pass.kind != PassKind::Sound {
            pass.probe = Some(with_preprocessed_pass(sketch, index, |code| ProbeShader::new(code, target))?);
        }
    }
    Ok(scene)
}

fn with_preprocessed_pass<T>(
    sketch: &Sketch,
    pass: usize,
    operation: impl FnOnce(PreprocessedPass) -> T,
) -> T {
    let pass = &sketch.passes[pass];
    operation(PreprocessedPass {
        unit: &pass.unit,
        sources: &sketch.sources,
        provided: &sketch.list_uniforms(pass),
    })
}
