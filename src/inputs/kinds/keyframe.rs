//! `@keyframe`: the values of controls and of the camera at one time.

use crate::base::diagnostic::Result;
use crate::inputs::arguments::{Arguments, OptionSyntax};
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::keyframe::{Keyframe, KeyframeTime};
use crate::timeline::EASING_NAMES;

const EASE: OptionSyntax = OptionSyntax {
    key: "ease",
    choices: &EASING_NAMES,
    help: "the CSS easing function from this keyframe to each track's next",
};

pub const DIRECTIVE: Directive = Directive {
    name: "keyframe",
    arguments: "TIME NAME=VALUE...",
    help: "sets controls or `iCamera` at a time in seconds, or at a percentage of `@loop`",
    option_groups: &[&[EASE]],
    uniforms: &[],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, _paths: &mut dyn PathResolver) -> Result<Setting> {
    let time_argument = arguments.take_required("TIME")?;
    let time: KeyframeTime =
        time_argument.text.parse().map_err(|message| arguments.make_error(&time_argument, message))?;
    let easing_argument = arguments.take_option(&EASE);
    let easing = match &easing_argument {
        Some(argument) => argument.text.parse().map_err(|message| arguments.make_error(argument, message))?,
        None => Default::default(),
    };
    let assignments = arguments.take_assignments()?;
    let easing_span = easing_argument.map(|argument| argument.span);
    Ok(Setting::Keyframe(Keyframe { time, time_span: time_argument.span, assignments, easing, easing_span }))
}
