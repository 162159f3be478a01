//! `@tileset`: a distance field for each character, in a grid.

use crate::bake::text::layout::Arrangement;
use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::content::{DeclaredUniform, RESOLUTION};
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::sampler::SAMPLER_OPTIONS;
use crate::inputs::text_options::TEXT_OPTIONS;
use crate::inputs::text_texture::{
    ASPECT, COUNT, FIELD_OPTIONS, GRID, SPREAD_TEXELS, TEXTURE_OPTIONS, TextDefaults, read_text_texture,
};

pub const DIRECTIVE: Directive = Directive {
    name: "tileset",
    arguments: "NAME \"CHARS\" [SPREAD]",
    help: "bakes a grid with a field for each character",
    option_groups: &[TEXTURE_OPTIONS, FIELD_OPTIONS, TEXT_OPTIONS, SAMPLER_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("sampler2D"), RESOLUTION, ASPECT, SPREAD_TEXELS, COUNT, GRID],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let defaults =
        TextDefaults { arrangement: Arrangement::Tileset, size: 256, spread: 24.0, is_field: true };
    read_text_texture(arguments, paths, &defaults)
}
