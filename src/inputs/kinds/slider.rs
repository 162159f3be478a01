//! `@slider`: a number that a viewer can set.

use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::content::DeclaredUniform;
use crate::inputs::control::{Control, ControlKind};
use crate::inputs::directive::{Directive, PathResolver, Setting};

pub const DIRECTIVE: Directive = Directive {
    name: "slider",
    arguments: "NAME MIN MAX DEFAULT [STEP]",
    help: "adds a slider",
    option_groups: &[],
    uniforms: &[DeclaredUniform::from_type("float")],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, _paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_name()?;
    let min_argument = arguments.take_required("MIN")?;
    let max_argument = arguments.take_required("MAX")?;
    let default = arguments.take_required("DEFAULT")?;
    let min = arguments.parse_number(&min_argument, "MIN")? as f32;
    let max = arguments.parse_number(&max_argument, "MAX")? as f32;
    if max <= min {
        return Err(
            arguments.make_error(&max_argument, format!("MAX ({max}) must be greater than MIN ({min})"))
        );
    }
    let step = match arguments.take_next() {
        Some(argument) => Some(arguments.parse_positive_number(&argument, "STEP")? as f32),
        None => None,
    };
    Ok(Setting::Control(Control::from_arguments(
        name,
        ControlKind::Slider { min, max, step },
        &default,
        arguments,
    )?))
}
