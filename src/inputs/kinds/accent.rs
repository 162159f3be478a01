//! `@accent`: the value of `iAccent`.

use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::directive::{Directive, PathResolver, Setting};

pub const DIRECTIVE: Directive = Directive {
    name: "accent",
    arguments: "COLOR",
    help: "sets `iAccent`",
    option_groups: &[],
    uniforms: &[],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, _paths: &mut dyn PathResolver) -> Result<Setting> {
    let argument = arguments.take_required("COLOR")?;
    Ok(Setting::Accent { color: arguments.parse_color(&argument)?, span: argument.span })
}
