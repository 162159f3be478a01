//! Finds color literals in a file and formats their replacements.

use std::ops::Range;
use std::path::Path;

use super::directive_line::DirectiveLine;
use super::project::Project;
use super::text::FileRange;
use crate::base::rgb::Rgb;
use crate::glsl::lexer::{Lexeme, TokenKind, lex_text, parse_float, parse_integer};

/// A `vec3` or `vec4` literal may be a direction, so it is treated as a color only after an identifier that
/// contains one of these substrings.
const COLOR_NAME_HINTS: [&str; 12] = [
    "col",
    "rgb",
    "tint",
    "albedo",
    "ink",
    "paint",
    "palette",
    "sky",
    "fog",
    "background",
    "diffuse",
    "ambient",
];

pub struct Swatch {
    pub range: FileRange,
    /// Red, green, blue and alpha, from 0 to 1.
    pub color: [f32; 4],
}

pub fn find_swatches(project: &Project, file: &Path) -> Vec<Swatch> {
    let Ok(parsed) = project.with_opened_file(file).parse() else { return Vec::new() };
    let mut swatches = Vec::new();
    for block in parsed.list_blocks_in(file) {
        let Ok(source) = &parsed.lesson.blocks[block].source else { continue };
        let Some(map) = parsed.build_source_map(source) else { continue };
        let mut add = |bytes, color| swatches.push(Swatch { range: map.to_file(bytes), color });
        scan_directives(&source.text, &mut add);
        scan_code(&source.text, &mut add);
    }
    swatches
}

fn scan_directives(text: &str, add: &mut impl FnMut(Range<usize>, [f32; 4])) {
    for line in DirectiveLine::find_all(text) {
        for (position, word) in line.iter_positional().enumerate() {
            if line.get_placeholder(position) == Some("COLOR")
                && let Ok(Rgb([red, green, blue])) = text[word.value.clone()].parse()
            {
                add(word.value.clone(), [red, green, blue, 1.0]);
            }
        }
    }
}

fn scan_code(text: &str, add: &mut impl FnMut(Range<usize>, [f32; 4])) {
    let code: Vec<Lexeme> = lex_text(text).filter(|lexeme| lexeme.kind != TokenKind::Space).collect();
    let mut follows_color_name = false;
    for (index, lexeme) in code.iter().enumerate() {
        let word = &text[lexeme.bytes.clone()];
        if lexeme.kind == TokenKind::Newline || word == ";" {
            follows_color_name = false;
        } else if follows_color_name && matches!(word, "vec3" | "vec4") {
            let count = if word == "vec3" { 3 } else { 4 };
            let Some(call) = code.get(index + 1..index + 2 + 2 * count) else { continue };
            if let Some(color) = parse_color_literal(call, text) {
                add(lexeme.bytes.start..call[2 * count].bytes.end, color);
            }
        } else if lexeme.kind == TokenKind::Word && !follows_color_name {
            let lowered = word.to_ascii_lowercase();
            follows_color_name = COLOR_NAME_HINTS.iter().any(|part| lowered.contains(part));
        }
    }
}

/// Parses a constructor's literal arguments as RGBA in 0..=1. `call` includes the parentheses.
fn parse_color_literal(call: &[Lexeme], text: &str) -> Option<[f32; 4]> {
    let get_text = |lexeme: &Lexeme| &text[lexeme.bytes.clone()];
    let (close, pairs) = call.split_last()?;
    let mut color = [1.0; 4];
    for (channel, pair) in pairs.chunks(2).enumerate() {
        let number = get_text(&pair[1]);
        color[channel] = parse_float(number).or_else(|| Some(parse_integer(number)? as f32))?;
        let separator = if channel == 0 { "(" } else { "," };
        if get_text(&pair[0]) != separator || !(0.0..=1.0).contains(&color[channel]) {
            return None;
        }
    }
    (get_text(close) == ")").then_some(color)
}

/// Formats `color` in the same notation as the `original` literal.
pub fn format_color(original: &str, color: [f32; 4]) -> String {
    let [red, green, blue, alpha] = color.map(|channel| format!("{:?}", (channel * 1000.0).round() / 1000.0));
    if original.starts_with("vec3") {
        format!("vec3({red}, {green}, {blue})")
    } else if original.starts_with("vec4") {
        format!("vec4({red}, {green}, {blue}, {alpha})")
    } else {
        Rgb([color[0], color[1], color[2]]).to_string()
    }
}
