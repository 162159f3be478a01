//! `@keyboard`: the state of every key.

use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::content::{Content, DeclaredUniform, Input, RESOLUTION, Stream};
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::sampler::{SAMPLER_OPTIONS, Sampler};

pub const DIRECTIVE: Directive = Directive {
    name: "keyboard",
    arguments: "NAME",
    help: "binds the state of every key",
    option_groups: &[SAMPLER_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("sampler2D"), RESOLUTION],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, _paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_sampler_name()?;
    let sampler = Sampler::NEAREST.with_upright_options(arguments)?;
    Ok(Setting::Input(Input { name, content: Content::Streamed(Stream::Keyboard), sampler }))
}
