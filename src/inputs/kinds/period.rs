//! `@loop`: the period of the animation.

use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::directive::{Directive, PathResolver, Setting};

pub const DIRECTIVE: Directive = Directive {
    name: "loop",
    arguments: "SECONDS",
    help: "wraps `iTime`",
    option_groups: &[],
    uniforms: &[],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, _paths: &mut dyn PathResolver) -> Result<Setting> {
    let seconds = arguments.take_required("SECONDS")?;
    Ok(Setting::Period(arguments.parse_positive_number(&seconds, "the period")?))
}
