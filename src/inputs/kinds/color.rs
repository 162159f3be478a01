//! `@color`: a color that a viewer can pick.

use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::content::DeclaredUniform;
use crate::inputs::control::{Control, ControlKind};
use crate::inputs::directive::{Directive, PathResolver, Setting};

pub const DIRECTIVE: Directive = Directive {
    name: "color",
    arguments: "NAME COLOR",
    help: "adds a color picker",
    option_groups: &[],
    uniforms: &[DeclaredUniform::from_type("vec3")],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, _paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_name()?;
    let default = arguments.take_required("COLOR")?;
    Ok(Setting::Control(Control::from_arguments(name, ControlKind::Color, &default, arguments)?))
}
