//! `@glyph`: text baked as a coverage texture.

use crate::bake::text::layout::Arrangement;
use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::content::{DeclaredUniform, RESOLUTION};
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::sampler::SAMPLER_OPTIONS;
use crate::inputs::text_options::{SVG_OPTIONS, TEXT_OPTIONS};
use crate::inputs::text_texture::{ASPECT, SPREAD_TEXELS, TEXTURE_OPTIONS, TextDefaults, read_text_texture};

pub const DIRECTIVE: Directive = Directive {
    name: "glyph",
    arguments: "NAME \"TEXT\"",
    help: "bakes the text's coverage of each texel",
    option_groups: &[TEXTURE_OPTIONS, SVG_OPTIONS, TEXT_OPTIONS, SAMPLER_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("sampler2D"), RESOLUTION, ASPECT, SPREAD_TEXELS],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let defaults = TextDefaults { arrangement: Arrangement::Lines, size: 512, spread: 24.0, is_field: false };
    read_text_texture(arguments, paths, &defaults)
}
