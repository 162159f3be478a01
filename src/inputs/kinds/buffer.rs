//! `@buffer`: another shader's output.

use crate::base::diagnostic::Result;
use crate::glsl::PassKind;
use crate::inputs::arguments::{Arguments, OptionSyntax};
use crate::inputs::content::{Content, DeclaredUniform, Input, RESOLUTION};
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::sampler::{SAMPLER_OPTIONS, Sampler};

pub(super) const ORDER: OptionSyntax =
    OptionSyntax { key: "order", choices: &[], help: "the position of the pass in each frame" };

pub const DIRECTIVE: Directive = Directive {
    name: "buffer",
    arguments: "NAME \"pass.glsl\"",
    help: "binds another shader's output",
    option_groups: &[&[ORDER], SAMPLER_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("sampler2D"), RESOLUTION],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_sampler_name()?;
    let path = arguments.take_required("the pass's path")?;
    let order = read_order(arguments)?;
    let sampler = Sampler::LINEAR.with_upright_options(arguments)?;
    let content = Content::Pass { source: paths.resolve_source(&path)?, order, kind: PassKind::Flat };
    Ok(Setting::Input(Input { name, content, sampler }))
}

pub(super) fn read_order(arguments: &mut Arguments) -> Result<Option<usize>> {
    let argument = arguments.take_option(&ORDER);
    argument.map(|argument| arguments.parse_unsigned(&argument, "the order")).transpose()
}
