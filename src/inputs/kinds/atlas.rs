//! `@atlas`: a distance field for each character, in layers.

use crate::bake::text::layout::Arrangement;
use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::content::{DeclaredUniform, RESOLUTION};
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::sampler::SAMPLER_OPTIONS;
use crate::inputs::text_options::TEXT_OPTIONS;
use crate::inputs::text_texture::{
    ASPECT, COUNT, FIELD_OPTIONS, SPREAD_TEXELS, TEXTURE_OPTIONS, TextDefaults, read_text_texture,
};

pub const DIRECTIVE: Directive = Directive {
    name: "atlas",
    arguments: "NAME \"CHARS\" [SPREAD]",
    help: "bakes an array with a field for each character",
    option_groups: &[TEXTURE_OPTIONS, FIELD_OPTIONS, TEXT_OPTIONS, SAMPLER_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("sampler2DArray"), RESOLUTION, ASPECT, SPREAD_TEXELS, COUNT],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let defaults = TextDefaults { arrangement: Arrangement::Atlas, size: 64, spread: 8.0, is_field: true };
    read_text_texture(arguments, paths, &defaults)
}
