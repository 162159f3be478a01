//! `glyphtoy probe`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use clap::Args;
use serde_json::{Value, json};

use super::arguments::{DrawingArguments, parse_finite};
use super::loading::{SceneChoice, load_step};
use super::print;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::base::source::Source;
use crate::glsl::Scalar;
use crate::glsl::probe::{Component, PassInspection, PointKind, PointReading, ProbePoint, format_number};
use crate::record::FramePlan;
use crate::sketch::scene::Scene;

/// Maximum line width, in characters, that counts toward the column at which values are aligned.
const MAX_CODE_WIDTH: usize = 64;

#[derive(Args)]
pub struct ProbeArguments {
    /// A sketch, or a lesson with --step
    file: PathBuf,
    /// The pixel, counted from 0,0 at the bottom left
    #[arg(long, value_name = "X,Y", value_parser = parse_pixel)]
    at: [usize; 2],
    /// The time to draw, in seconds
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = parse_finite, allow_negative_numbers = true)]
    time: f64,
    /// Print the values as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drawing: DrawingArguments,
}

/// Parses `X,Y`. Fractions are truncated, so the pixel centers in `fragCoord` are accepted too.
fn parse_pixel(text: &str) -> Result<[usize; 2], &'static str> {
    let coordinate =
        |text: &str| parse_finite(text.trim()).ok().filter(|&value| value >= 0.0).map(|value| value as usize);
    let pair = text.split_once(',').and_then(|(x, y)| Some([coordinate(x)?, coordinate(y)?]));
    pair.ok_or("expected X,Y with non-negative numbers, such as 640,360")
}

pub fn run_command(arguments: &ProbeArguments) -> Result<(), Failure> {
    let (size, [x, y]) = (arguments.drawing.validate_size()?, arguments.at);
    if x >= size.width || y >= size.height {
        let error = Diagnostic::error(format!("the pixel {x},{y} is outside an image of {size}"));
        return Err(error.help("pixels count from 0, and `--size` sets the image size").into());
    }
    let mut loaded = load_step(&arguments.file, &arguments.drawing, SceneChoice::WithProbes, |prepared| {
        Ok(FramePlan::from_time(size, prepared.collect_values(), prepared.scene.period, arguments.time))
    })?;
    let moment = loaded
        .client
        .seek_to_first_frame(loaded.planned, print::ProgressDisplay::default().make_event_handler())?;
    let inspection = loaded.client.inspect_pixel(moment, arguments.at)?;

    let mut reports = Vec::new();
    for (pass, pass_inspection) in loaded.scene.passes.iter().zip(&inspection.passes) {
        if let Some(probe) = &pass.probe {
            reports.push(PassReport { name: &pass.name, points: &probe.points, inspection: pass_inspection });
        }
    }
    if arguments.json {
        print::write_bytes(format!("{}\n", to_json(&reports, &loaded.scene)).as_bytes())?;
    } else {
        let texts: Vec<String> = reports.iter().map(|report| report.to_text(&loaded.scene)).collect();
        print::write_text(texts.join("\n\n"))?;
    }
    Ok(())
}

struct PassReport<'a> {
    name: &'a str,
    points: &'a [ProbePoint],
    inspection: &'a PassInspection,
}

fn to_json(reports: &[PassReport], scene: &Scene) -> Value {
    let (mut values, mut returns, mut loops, mut passes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for report in reports {
        let entry = |index: usize| {
            let (point, reading) = (&report.points[index], &report.inspection.readings[index]);
            let list = |value: &[Component]| -> Value {
                point
                    .get_component_types()
                    .iter()
                    .zip(value)
                    .map(|(&scalar, &component)| component_to_json(scalar, component))
                    .collect()
            };
            let mut entry = json!({
                "file": scene.sources[point.span.source as usize].file.to_string_lossy(),
                "line": point.line,
                "name": point.name,
                "value": list(&reading.value),
                "times": reading.times,
                "pass": report.name,
            });
            if let Some(at_nan) = &reading.at_nan {
                entry["at_nan"] = json!({ "run": at_nan.run, "value": list(&at_nan.value) });
            }
            entry
        };
        for (index, point) in report.points.iter().enumerate() {
            let list = match point.kind {
                PointKind::Declaration | PointKind::Parameter | PointKind::Assignment => &mut values,
                PointKind::Return => &mut returns,
                PointKind::Loop => &mut loops,
            };
            if report.inspection.readings[index].times > 0 {
                list.push(entry(index));
            }
        }
        passes.push(json!({
            "name": report.name,
            "color": report.inspection.color.map(|component| component_to_json(Scalar::Float, component)),
            "discarded": report.inspection.discarded,
            "first_nan": report.inspection.first_nan.map(entry),
        }));
    }
    json!({ "values": values, "returns": returns, "loops": loops, "passes": passes })
}

fn component_to_json(scalar: Scalar, Component(value): Component) -> Value {
    match scalar {
        Scalar::Bool | Scalar::Int | Scalar::Uint => json!(value as i64),
        Scalar::Float if value.is_nan() => json!("NaN"),
        Scalar::Float if value.is_infinite() => json!(if value > 0.0 { "Infinity" } else { "-Infinity" }),
        // Uses the shortest decimal that round-trips this f32: 0.1, not 0.10000000149.
        Scalar::Float => json!((value as f32).to_string().parse().unwrap_or(value)),
    }
}

impl PassReport<'_> {
    fn to_text(&self, scene: &Scene) -> String {
        let mut notes: BTreeMap<usize, BTreeMap<usize, Vec<String>>> = BTreeMap::new();
        for (index, (point, reading)) in self.points.iter().zip(&self.inspection.readings).enumerate() {
            if reading.times > 0 {
                let on_line =
                    notes.entry(point.span.source as usize).or_default().entry(point.line).or_default();
                on_line.push(format_annotation(point, reading, self.inspection.first_nan == Some(index)));
            }
        }
        let mut text = String::new();
        // The opened file has source index 0, and is printed last so that it stays on the screen.
        for (&source, notes) in notes.iter().rev() {
            text += &format_listing(&scene.sources[source], notes);
        }
        let bold = Style::new().bold();
        let color = self.inspection.color.map(|component| format_number(component.0)).join(", ");
        let result =
            if self.inspection.discarded { "discards the pixel".into() } else { format!("gives ({color})") };
        text + &format!("{bold}{} {result}{bold:#}", sanitize_text(self.name))
    }
}

fn format_annotation(point: &ProbePoint, reading: &PointReading, is_first_nan: bool) -> String {
    let value = point.format_value(reading.get_display_value());
    let mut text = match point.kind {
        PointKind::Declaration | PointKind::Parameter | PointKind::Assignment => {
            format!("{} = {value}", point.name)
        }
        PointKind::Return => format!("returns {value}"),
        PointKind::Loop => value,
    };
    if let Some(at_nan) = &reading.at_nan {
        text += &format!(" (run {} of {})", at_nan.run, reading.times);
    } else if reading.times > 1 {
        text += &format!(" ×{}", reading.times);
    }
    if is_first_nan {
        text += " ← the first NaN";
    }
    let style =
        if is_first_nan { AnsiColor::Magenta.on_default().bold() } else { AnsiColor::Cyan.on_default() };
    format!("{style}{text}{style:#}")
}

/// Formats `source` with each line's `notes` beside it.
fn format_listing(source: &Source, notes: &BTreeMap<usize, Vec<String>>) -> String {
    let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
    let lines: Vec<String> = source.text.lines().map(sanitize_text).collect();
    let noted_widths = notes.keys().map(|line| lines[line - source.first_line].chars().count());
    let width = noted_widths.filter(|&width| width <= MAX_CODE_WIDTH).max().unwrap_or(0);
    let digits = (source.first_line + lines.len()).to_string().len();
    let mut text = format!("{bold}{}{bold:#}\n", sanitize_text(&source.file.to_string_lossy()));
    for (code, line) in lines.iter().zip(source.first_line..) {
        let row = match notes.get(&line) {
            Some(notes) => format!("{code:width$}  {dim}│{dim:#} {}", notes.join("; ")),
            None => code.clone(),
        };
        text += format!("{dim}{line:digits$}{dim:#}  {row}").trim_end();
        text.push('\n');
    }
    text
}

/// Expands tabs and replaces control characters so that `text` cannot inject terminal escape sequences.
fn sanitize_text(text: &str) -> String {
    text.trim_end().replace('\t', "    ").replace(char::is_control, "\u{fffd}")
}
