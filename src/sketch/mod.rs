//! Loads a shader and its dependencies into a [`Sketch`], then bakes and translates it into a scene.

mod bakery;
mod browsers;
mod clip;
mod devices;
mod generated;
mod load;
pub mod moment;
pub mod scene;
pub mod sounds;
#[cfg(test)]
mod tests;
mod tracks;

use std::path::PathBuf;
use std::sync::Arc;

pub use bakery::Bakery;
pub(crate) use load::{NamedBlocks, NoBlocks, PartialSketch, load_partial, load_sketch};

use crate::base::assets::{Assets, InstalledFonts};
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::base::limits;
use crate::base::rgb::Rgb;
use crate::base::source::{Source, Span};
use crate::glsl::PassKind;
use crate::glsl::preprocess::Unit;
use crate::glsl::uniforms::{self, Uniform};
use crate::inputs::content::{DeclaredUniform, Input};
use crate::inputs::control::Control;
use crate::inputs::directive::Directive;
use crate::inputs::keyframe::Keyframe;
use crate::inputs::text_argument::find_text_argument;
use crate::timeline::Timeline;

/// One shader with its includes, passes and directives.
#[derive(Debug)]
pub struct Sketch {
    /// All source texts, with the opened file first.
    pub sources: Vec<Source>,
    /// The `@loop` period in seconds.
    pub period: Option<f64>,
    /// The `@accent` color.
    pub accent: Option<Rgb>,
    /// The controls declared by `@slider`, `@select` and `@color`.
    pub controls: Vec<Control>,
    /// Diagnostics that do not prevent the sketch from running.
    pub warnings: Vec<Diagnostic>,
    /// The span of the `@accent` color.
    pub(crate) accent_span: Option<Span>,
    /// The `@keyframe` directives, in parse order.
    pub(crate) keyframes: Vec<Keyframe>,
    pub(crate) timeline: Timeline,
    /// The passes in execution order, with the image pass last.
    pub(crate) passes: Vec<SketchPass>,
    pub(crate) references: Vec<Reference>,
    control_uniforms: Vec<Uniform>,
    /// The paths of the media and font files that the sketch references.
    asset_paths: Vec<PathBuf>,
    fonts: Arc<dyn InstalledFonts>,
}

#[derive(Debug)]
pub(crate) struct SketchPass {
    pub source: usize,
    pub kind: PassKind,
    pub unit: Unit,
    pub inputs: Vec<SketchInput>,
}

/// A directive of a pass that binds a sampler.
#[derive(Debug)]
pub(crate) struct SketchInput {
    pub directive: &'static Directive,
    pub bound: Input,
    /// The sampler, followed by the companion uniforms whose names are not shadowed.
    pub uniforms: Vec<Uniform>,
    /// The span of the whole directive.
    pub span: Span,
}

impl SketchInput {
    pub fn get_sampler_name(&self) -> &str {
        &self.uniforms[0].name
    }

    /// Returns the uniform name of `companion`, if this input declares it.
    pub fn find_companion_name(&self, companion: DeclaredUniform) -> Option<String> {
        let uniform = companion.to_uniform(&self.bound.name);
        self.uniforms.contains(&uniform).then(|| uniform.name.into())
    }
}

/// A path written in a source.
#[derive(Debug)]
pub(crate) struct Reference {
    /// The span of the path, including its quotes.
    pub span: Span,
    /// The index of the source that the path resolves to; `None` for an image or a font.
    pub source: Option<usize>,
}

impl Sketch {
    /// Reads the sketch in the opened file.
    pub(crate) fn from_assets(assets: &mut dyn Assets) -> Result<Self, Failure> {
        let source = assets.read_opened_text(limits::SKETCH_BYTES)?;
        load_sketch(assets, source, &NoBlocks)
    }

    pub(crate) fn iter_inputs(&self) -> impl Iterator<Item = &SketchInput> {
        self.passes.iter().flat_map(|pass| &pass.inputs)
    }

    /// Returns the names of the directives whose text `--set` can replace.
    pub(crate) fn list_text_names(&self) -> Vec<String> {
        let has_text =
            |input: &&SketchInput| find_text_argument(input.span.get_text(&self.sources)).is_some();
        self.iter_inputs().filter(has_text).map(|input| input.bound.name.clone()).collect()
    }

    /// Lists every file that the sketch reads.
    pub(crate) fn list_files(&self) -> Vec<PathBuf> {
        self.sources.iter().map(|source| &source.file).chain(&self.asset_paths).cloned().collect()
    }

    /// Lists the uniforms that `pass` may use without declaring them.
    pub(crate) fn list_uniforms(&self, pass: &SketchPass) -> Vec<Uniform> {
        let declared = pass.inputs.iter().flat_map(|input| &input.uniforms).chain(&self.control_uniforms);
        let is_replaced = |host: &Uniform| declared.clone().any(|uniform| uniform.name == host.name);
        let mut uniforms: Vec<Uniform> =
            uniforms::list_host_uniforms().filter(|host| !is_replaced(host)).collect();
        uniforms.extend(declared.cloned());
        uniforms
    }
}
