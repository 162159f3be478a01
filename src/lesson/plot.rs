//! Converts a `plot` block to an ordinary sketch, so that plots run like any other step.
//!
//! The generated shader includes the source lines verbatim, so errors and written-back values map to their original
//! line and column.

use std::fmt::Write;
use std::ops::Range;

use super::block::PlotRanges;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::{Source, Span};
use crate::glsl::lexer::{Lexeme, TokenKind, lex_text};

/// The GLSL source that draws the axes, the curves, the legend and the readout.
const PLOT_GLSL: &str = include_str!("plot.glsl");

/// The file name of the generated shader, which does not exist on disk.
const GENERATED_FILE: &str = "<plot>";

/// Maximum number of curves per plot, equal to the number of colors in [`PLOT_GLSL`].
const MAX_CURVES: usize = 8;

const MAX_LABEL_CHARS: usize = 60;

pub struct Plot {
    /// The generated source without `plotPeriod`, which [`Self::to_shader`] defines.
    shader: Source,
    /// The segments of the block's source, which `shader` includes by name.
    pub parts: Vec<Source>,
}

struct Curve {
    /// Line index in the block, from 0.
    line: usize,
    /// The source line, with everything except the expression replaced by spaces.
    expression: String,
    label: String,
    reads_time: bool,
}

impl Plot {
    pub fn new(body: &Source, ranges: &PlotRanges) -> Result<Self> {
        let curves = parse_curves(body)?;
        let lines: Vec<&str> = body.text.lines().collect();
        let mut shader = generate_preamble(&curves, ranges) + PLOT_GLSL;
        let mut parts = Vec::new();
        let mut include = |line: usize, text: String| {
            let first_line = body.first_line + line;
            let name = format!("line {first_line}");
            let command = format!("#include \"{name}\"\n");
            parts.push(Source { name, file: body.file.clone(), first_line, text: text.into() });
            command
        };

        // Non-curve lines are emitted first, so that a curve can use code that is included below it.
        let mut start = 0;
        for end in curves.iter().map(|curve| curve.line).chain([lines.len()]) {
            if start < end {
                shader += &include(start, lines[start..end].iter().map(|line| convert_line(line)).collect());
            }
            start = end + 1;
        }
        for (index, curve) in curves.iter().enumerate() {
            let time = if curve.reads_time { "float iTime = plotTime, u_time = plotTime; " } else { "" };
            let expression = include(curve.line, curve.expression.clone());
            let _ = write!(
                shader,
                "float plotCurve{index}(float x, float plotTime) {{ {time}return plotScalar(\n{expression}); }}\n"
            );
        }
        let signature = "vec4 plotCurves(int plotIndex, float x, float plotTime)";
        shader += &generate_selector(signature, curves.len().div_ceil(4), |group| {
            let call =
                |lane: usize| format!("plotCurve{}(x, plotTime)", (4 * group + lane).min(curves.len() - 1));
            format!("vec4({})", [0, 1, 2, 3].map(call).join(", "))
        });
        let shader = Source {
            name: body.name.clone(),
            file: GENERATED_FILE.into(),
            first_line: 1,
            text: shader.into(),
        };
        Ok(Self { shader, parts })
    }

    /// Returns the shader whose y axis is fitted across `period` seconds, or else to the current frame.
    pub fn to_shader(&self, period: Option<f64>) -> Source {
        let period = period.map_or(0.0, |seconds| (seconds as f32).min(f32::MAX));
        let text = format!("const float plotPeriod = {period:e};\n{}", self.shader.text);
        Source { text: text.into(), ..self.shader.clone() }
    }
}

/// Converts a non-curve line to GLSL. In a plot, a directive needs no `//` prefix.
fn convert_line(line: &str) -> String {
    if line.trim_start().starts_with('@') { format!("// {line}\n") } else { format!("{line}\n") }
}

/// Generates the constants and functions that [`PLOT_GLSL`] requires.
fn generate_preamble(curves: &[Curve], ranges: &PlotRanges) -> String {
    let vector = |range: &Range<f64>| format!("vec2({:e}, {:e})", range.start as f32, range.end as f32);
    let mut glsl = String::new();
    let _ = writeln!(glsl, "const int plotCount = {};", curves.len());
    let _ = writeln!(glsl, "const vec2 plotRangeX = {};", vector(ranges.x.as_ref().unwrap_or(&(0.0..1.0))));
    let _ = writeln!(glsl, "const vec2 plotRangeY = {};", vector(ranges.y.as_ref().unwrap_or(&(0.0..0.0))));
    // A plot that does not read the time is a static image.
    let now = if curves.iter().any(|curve| curve.reads_time) { "iTime" } else { "0.0" };
    let _ = writeln!(glsl, "float plotNow() {{ return {now}; }}");
    for (index, curve) in curves.iter().enumerate() {
        let label = curve.label.replace('\\', "\\\\").replace('"', "\\\"");
        let _ = writeln!(glsl, "// @sdf plotLabel{index} \"{label}\" size=64 spread=8 bits=8");
    }
    glsl += &generate_selector("float plotLabelAspect(int plotIndex)", curves.len(), |index| {
        format!("plotLabel{index}Aspect")
    });
    glsl += &generate_selector("float plotLabelField(int plotIndex, vec2 uv)", curves.len(), |index| {
        format!("textureLod(plotLabel{index}, uv, 0.0).r")
    });
    glsl
}

/// Generates a GLSL function with `signature` that returns one of `count` values, selected by `plotIndex`.
fn generate_selector(signature: &str, count: usize, value: impl Fn(usize) -> String) -> String {
    let mut glsl = format!("{signature} {{\n");
    for index in 1..count {
        let _ = writeln!(glsl, "  if (plotIndex == {index}) return {};", value(index));
    }
    glsl + &format!("  return {};\n}}\n", value(0))
}

fn parse_curves(body: &Source) -> Result<Vec<Curve>> {
    let locate = |bytes: Range<usize>| Span::new(0, bytes).to_location(std::slice::from_ref(body));
    let lexemes: Vec<Lexeme> = lex_text(&body.text).collect();
    let mut curves = Vec::new();
    for line in lexemes.split(|lexeme| lexeme.kind == TokenKind::Newline) {
        let is_code = |lexeme: &&Lexeme| {
            !matches!(lexeme.kind, TokenKind::Space | TokenKind::LineComment | TokenKind::BlockComment)
        };
        let code: Vec<&Lexeme> = line.iter().filter(is_code).collect();
        let tokens: Vec<&str> = code.iter().map(|lexeme| &body.text[lexeme.bytes.clone()]).collect();
        if matches!(tokens.first(), None | Some(&"#" | &"@")) {
            continue;
        }
        let bytes = line[0].bytes.start..line[line.len() - 1].bytes.end;
        if curves.len() == MAX_CURVES {
            return Err(Diagnostic::error(format!("`plot` block exceeds the limit of {MAX_CURVES} curves"))
                .at(locate(bytes)));
        }

        // Accept the `y = sin(x);` form that The Book of Shaders uses.
        let first = if tokens.starts_with(&["y", "="]) { 2 } else { 0 };
        let end = tokens.len() - usize::from(tokens.ends_with(&[";"]));
        if !is_expression(&tokens[first..end]) || body.text[bytes.clone()].contains('\n') {
            let error = Diagnostic::error("`plot` line is not a single complete expression")
                .help("write one expression of `x` per line; define functions in an included block");
            return Err(error.at(locate(bytes)));
        }
        let expression = code[first].bytes.start..code[end - 1].bytes.end;
        let comment = line.last().filter(|last| last.kind == TokenKind::LineComment);
        let comment = comment.map(|comment| body.text[comment.bytes.clone()].trim_start_matches('/').trim());
        let source_text = &body.text[expression.clone()];
        let (before, after) = (expression.start - bytes.start, bytes.end - expression.end);
        curves.push(Curve {
            line: body.text[..bytes.start].matches('\n').count(),
            expression: format!("{}{source_text}{}", " ".repeat(before), " ".repeat(after)),
            label: truncate_label(comment.filter(|comment| !comment.is_empty()).unwrap_or(source_text)),
            reads_time: tokens.contains(&"iTime") || tokens.contains(&"u_time"),
        });
    }
    if curves.is_empty() {
        let error = Diagnostic::error("`plot` block has no expressions")
            .help("write an expression of `x`, such as `x * x`");
        return Err(error.at(locate(0..0)));
    }
    Ok(curves)
}

/// Returns whether `tokens` form one complete expression. The compiler would report an incomplete expression's
/// errors in the surrounding generated code.
fn is_expression(tokens: &[&str]) -> bool {
    let mut depth = 0;
    for &token in tokens {
        match token {
            "(" | "[" => depth += 1,
            ")" | "]" if depth > 0 => depth -= 1,
            "," if depth > 0 => {}
            ")" | "]" | "," | ";" | "{" | "}" => return false,
            _ => {}
        }
    }
    let ends_operand =
        |token: &&str| token.ends_with(|last: char| last.is_alphanumeric() || "_.)]".contains(last));
    depth == 0 && tokens.last().is_some_and(ends_operand)
}

fn truncate_label(label: &str) -> String {
    let label = label.replace('\t', " ");
    match label.char_indices().nth(MAX_LABEL_CHARS) {
        Some((end, _)) => format!("{}…", &label[..end]),
        None => label,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_plot(text: &str) -> Result<Plot> {
        let body = Source { name: "p".into(), file: "a.md".into(), first_line: 10, text: text.into() };
        Plot::new(&body, &PlotRanges::default())
    }

    #[test]
    fn preserves_source_lines_and_columns() {
        let plot = parse_plot("@slider k 0 1 0\n#include \"f\"\ny = f(x); // eased\n\n  k * x\n").unwrap();
        let mut parts: Vec<_> = plot.parts.iter().map(|part| (part.first_line, &*part.text)).collect();
        parts.sort_unstable();
        let expected = [
            (10, "// @slider k 0 1 0\n#include \"f\"\n"),
            (12, "    f(x)          "),
            (13, "\n"),
            (14, "  k * x"),
        ];
        assert_eq!(parts, expected);
        assert!(plot.shader.text.contains("plotLabel0 \"eased\""));
        assert!(plot.shader.text.contains("plotLabel1 \"k * x\""));
    }

    #[test]
    fn rejects_invalid_expression_at_its_line() {
        for line in
            ["x +", "sin(x", "x)", "x, x", "y =", "y = ;", "float f(float x) { return x; }", "x /* a\n*/"]
        {
            let error = parse_plot(&format!("x\n{line}\n")).err().expect(line).to_string();
            assert!(
                error.contains("not a single complete expression") && error.contains("a.md:11"),
                "{error}"
            );
        }
    }

    #[test]
    fn accepts_one_to_eight_curves() {
        assert!(parse_plot(&"x\n".repeat(8)).is_ok());
        assert!(parse_plot(&"x\n".repeat(9)).err().unwrap().to_string().contains("a.md:18"));
        assert!(parse_plot("// nothing\n").err().unwrap().to_string().contains("has no expressions"));
    }
}
