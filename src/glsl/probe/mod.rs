//! Instruments a pass to report the values of its variables.
//!
//! `points` finds the locations that assign a variable. `instrument` inserts a call to `glyphtoy_note` at each
//! location, producing a new [`Unit`] that is translated like any other. A prelude defines that function:
//! `recorder` evaluates queries about one pixel, and `painter.glsl` renders one variable as the image.

mod instrument;
mod layout;
mod points;
mod reading;
mod recorder;
pub mod show;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use points::{PointKind, ProbePoint};
pub use reading::{Component, PassInspection, PointReading, format_number};
pub use recorder::Query;

use super::preprocess::{Hooks, Unit};
use super::syntax::Syntax;
use super::translate::{Shader, Target, translate_unit};
use super::types::TypeTable;
use super::uniforms::Uniform;
use crate::base::diagnostic::Result;
use crate::base::source::Source;

/// The `vec2` uniform with the even coordinates of the 2x2 block that holds the pixel.
pub const QUAD_UNIFORM: &str = "glyphtoy_quad";
/// The sampler with one [`Query`] per texel. Each result is written to a separate 2x2 block of the target.
pub const QUERIES_UNIFORM: &str = "glyphtoy_queries";

/// A preprocessed pass, with the context needed to translate it.
#[derive(Clone, Copy)]
pub struct PreprocessedPass<'a> {
    pub unit: &'a Unit,
    pub sources: &'a [Source],
    pub provided: &'a [Uniform],
}

impl PreprocessedPass<'_> {
    fn translate_instrumented_unit(self, instrumented: &Unit, target: Target) -> Result<Shader> {
        // The uninstrumented pass has already reported the warnings.
        translate_unit(instrumented, self.sources, self.provided, target, &mut Vec::new())
    }
}

/// A program that runs one pixel of a pass repeatedly, and reports a different value each time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbeShader {
    pub shader: Shader,
    /// The probe points in source order.
    pub points: Vec<ProbePoint>,
}

impl ProbeShader {
    pub fn new(code: PreprocessedPass, target: Target) -> Result<Self> {
        let syntax = Syntax::parse(&code.unit.tokens, code.sources)?;
        let types = TypeTable::new(&syntax, code.provided);
        let candidates = points::find_candidates(&types, code.sources);
        let mut unit =
            instrument::instrument_unit(code.unit, &types, &candidates, &recorder::generate_prelude());
        unit.hooks = Hooks { position: Some("glyphtoy_position"), ..unit.hooks };
        unit.is_probe = true;
        let points = candidates.into_iter().map(|candidate| candidate.point).collect();
        Ok(Self { shader: code.translate_instrumented_unit(&unit, target)?, points })
    }
}
