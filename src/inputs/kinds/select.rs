//! `@select`: one of several options, which a viewer can choose.

use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::content::DeclaredUniform;
use crate::inputs::control::{Control, ControlKind};
use crate::inputs::directive::{Directive, PathResolver, Setting};

pub const DIRECTIVE: Directive = Directive {
    name: "select",
    arguments: "NAME DEFAULT_INDEX OPTION...",
    help: "adds a drop-down list",
    option_groups: &[],
    uniforms: &[DeclaredUniform::from_type("int")],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, _paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_name()?;
    let default = arguments.take_required("DEFAULT_INDEX")?;
    let mut options = vec![arguments.take_required("OPTION")?.text];
    arguments.parse_unsigned(&default, "DEFAULT_INDEX")?;
    while let Some(option) = arguments.take_next() {
        options.push(option.text);
    }
    Ok(Setting::Control(Control::from_arguments(name, ControlKind::Select { options }, &default, arguments)?))
}
