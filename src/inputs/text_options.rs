//! Parses a directive's text or SVG argument and its text layout options.

use std::path::Path;

use unicode_segmentation::UnicodeSegmentation;

use super::arguments::{Argument, Arguments, OptionSyntax};
use super::directive::PathResolver;
use crate::bake::text::layout::DEFAULT_LEADING;
use crate::bake::text::{AxisValue, FontChoice, StyledText, TextAlignment};
use crate::base::assets::Asset;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::key::HashableFloat;
use crate::base::limits;
use crate::base::paths::has_extension;

const FONT: OptionSyntax = OptionSyntax {
    key: "font",
    choices: &[],
    help: "a family with an optional style, or the path of a font file",
};
const TRACKING: OptionSyntax =
    OptionSyntax { key: "tracking", choices: &[], help: "extra space between characters, in ems" };
const LEADING: OptionSyntax =
    OptionSyntax { key: "leading", choices: &[], help: "the distance between baselines, in ems" };
const ALIGN: OptionSyntax = OptionSyntax {
    key: "align",
    choices: &["left", "center", "right"],
    help: "the horizontal alignment of lines",
};
const AXES: OptionSyntax = OptionSyntax {
    key: "axes",
    choices: &[],
    help: "a list such as \"wght=650 wdth=80\", for a variable font",
};
const FEATURES: OptionSyntax = OptionSyntax {
    key: "features",
    choices: &[],
    help: "a list of OpenType features such as \"ss01 -liga\"",
};
const LANGUAGE: OptionSyntax = OptionSyntax {
    key: "lang",
    choices: &[],
    help: "a language tag such as `sr` or `zh-Hant`, for shaping and for picking a fallback font",
};
const SVG: OptionSyntax =
    OptionSyntax { key: "svg", choices: &[], help: "the path of a drawing, in place of the text" };
pub const TEXT_OPTIONS: &[OptionSyntax] = &[FONT, TRACKING, LEADING, ALIGN, AXES, FEATURES, LANGUAGE];
pub const SVG_OPTIONS: &[OptionSyntax] = &[SVG];

/// Maximum tracking and leading, in ems.
const MAX_SPACING: f64 = 100.0;
pub const FONT_EXTENSIONS: [&str; 6] = ["ttf", "otf", "ttc", "otc", "woff", "woff2"];

/// The content that a text directive draws.
#[derive(Hash)]
pub enum TextOrDrawing {
    Text(StyledText),
    Svg(Asset),
}

/// Reads `svg=` if it is given, or else the next argument and the [`TEXT_OPTIONS`].
pub fn read_text_or_drawing(
    arguments: &mut Arguments,
    paths: &mut dyn PathResolver,
) -> Result<TextOrDrawing> {
    match arguments.take_option(&SVG) {
        Some(path) => Ok(TextOrDrawing::Svg(paths.resolve_file(&path)?)),
        None => Ok(TextOrDrawing::Text(read_text(arguments, paths)?)),
    }
}

fn read_text(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<StyledText> {
    let text = arguments.take_required("the text")?;
    let count = text.text.graphemes(true).take(limits::DIRECTIVE_CHARACTERS.max + 1).count();
    // A cluster can hold any number of marks, so code points are bounded as well.
    limits::DIRECTIVE_CHARACTERS.check_amount(count.max(text.text.chars().count() / 8), "the text")?;
    if count == 0 {
        return Err(arguments.make_error(&text, "the text is empty"));
    }
    // Checks the source text, so an escape such as `\u{2e}` for the dot suppresses the warning.
    let source_text = arguments.get_source_text(&text).to_owned();
    if arguments.accepts_option(&SVG) && has_extension(Path::new(source_text.trim_matches('"')), &["svg"]) {
        let warning =
            Diagnostic::warning(format!("{source_text} is rendered as text, not loaded as an SVG file"));
        arguments.add_warning(&text, warning.help(format!("write `svg={source_text}`")));
    }
    let font = match arguments.take_option(&FONT) {
        Some(argument) => read_font(argument, paths)?,
        None => FontChoice::Embedded,
    };
    let alignment =
        arguments.take_choice(&ALIGN, [TextAlignment::Left, TextAlignment::Center, TextAlignment::Right])?;
    Ok(StyledText {
        text: text.text,
        font,
        tracking: HashableFloat(read_spacing(arguments, &TRACKING, -MAX_SPACING)?.unwrap_or(0.0)),
        leading: HashableFloat(read_spacing(arguments, &LEADING, 0.0)?.unwrap_or(DEFAULT_LEADING)),
        alignment: alignment.unwrap_or(TextAlignment::Center),
        axes: read_list(arguments, &AXES, parse_axis_value)?,
        features: read_list(arguments, &FEATURES, |item| item.parse().ok())?,
        language: read_language(arguments)?,
    })
}

/// Checks the syntax of a BCP 47 tag, and returns it in lowercase. `_` may replace `-`, as in a POSIX locale.
fn read_language(arguments: &mut Arguments) -> Result<Option<String>> {
    let Some(argument) = arguments.take_option(&LANGUAGE) else { return Ok(None) };
    let tag = argument.text.to_ascii_lowercase().replace('_', "-");
    let is_valid = tag.split('-').enumerate().all(|(index, subtag)| match index {
        0 => (2..=3).contains(&subtag.len()) && subtag.bytes().all(|byte| byte.is_ascii_alphabetic()),
        _ => (1..=8).contains(&subtag.len()) && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric()),
    });
    if !is_valid {
        let message =
            format!("invalid `lang` value `{}`: expected a tag such as `sr` or `zh-Hant`", argument.text);
        return Err(arguments.make_error(&argument, message));
    }
    Ok(Some(tag))
}

fn read_spacing(arguments: &mut Arguments, option: &OptionSyntax, min: f64) -> Result<Option<f64>> {
    let Some(argument) = arguments.take_option(option) else { return Ok(None) };
    let ems = arguments.parse_number(&argument, option.key)?;
    if !(min..=MAX_SPACING).contains(&ems) {
        return Err(arguments.make_error(
            &argument,
            format!("{} must be from {min} to {MAX_SPACING} ems, not {ems}", option.key),
        ));
    }
    Ok(Some(ems))
}

fn read_list<T>(
    arguments: &mut Arguments,
    option: &OptionSyntax,
    parse: fn(&str) -> Option<T>,
) -> Result<Vec<T>> {
    let Some(argument) = arguments.take_option(option) else { return Ok(Vec::new()) };
    let make_error = |item: &str| {
        let error = arguments.make_error(&argument, format!("invalid item `{item}` in `{}`", option.key));
        error.help(format!("`{}=` is {}", option.key, option.help))
    };
    let items = argument.text.split([' ', '\t', ',']).filter(|item| !item.is_empty());
    items.map(|item| parse(item).ok_or_else(|| make_error(item))).collect()
}

fn parse_axis_value(item: &str) -> Option<AxisValue> {
    let (tag, value) = item.split_once('=')?;
    Some(AxisValue { tag: tag.parse().ok()?, value: HashableFloat(value.parse().ok()?) })
}

fn read_font(argument: Argument, paths: &mut dyn PathResolver) -> Result<FontChoice> {
    let numbered =
        argument.text.rsplit_once('#').and_then(|(path, number)| Some((path, number.parse().ok()?)));
    let (path, face_index) = numbered.unwrap_or((&argument.text, 0));
    if !path.contains(['/', '\\']) && !has_extension(Path::new(path), &FONT_EXTENSIONS) {
        return Ok(FontChoice::Family(argument.text));
    }
    let file = paths.resolve_font_file(&Argument { text: path.into(), span: argument.span })?;
    Ok(FontChoice::File { file, face_index })
}
