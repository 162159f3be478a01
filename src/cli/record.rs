//! `glyphtoy record`.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, value_parser};

use super::arguments::{DrawingArguments, QualityArguments, parse_finite, parse_positive_number};
use super::destination::check_output;
use super::loading::{LoadedStep, SceneChoice, ShowArgument, fit_displayed_range, load_step};
use super::print;
use crate::base::diagnostic::{Failure, Result};
use crate::record::{MAX_RATE_DENOMINATOR, OutputFormat, Recording, RecordingOptions, plan_outputs};

#[derive(Args)]
pub struct RecordArguments {
    /// A sketch, or a lesson with --step
    pub file: PathBuf,
    /// The output path, whose extension selects the format: .mp4 .webm .mov .gif .apng .y4m .wav, frames/%04d.png,
    /// or - for y4m on stdout. Repeat the flag for several outputs from one rendering
    #[arg(short, long = "output", value_name = "OUT", required = true)]
    pub outputs: Vec<PathBuf>,
    /// Frames per second, as a number or a ratio such as 30000/1001 [default: 60, or 50 for GIF]
    #[arg(long, value_parser = parse_frame_rate)]
    pub fps: Option<f64>,
    /// The length in seconds [default: the @loop period, or else the sound's]
    #[arg(long, value_name = "SECONDS", value_parser = parse_positive_number)]
    pub duration: Option<f64>,
    /// The time of frame 0 [default: 0, or one @loop period with buffers]
    #[arg(long, value_name = "SECONDS", value_parser = parse_finite, allow_negative_numbers = true)]
    pub start: Option<f64>,
    /// Make the loop seamless: crossfade the frames after the end into the first SECONDS
    #[arg(long, value_name = "SECONDS", value_parser = parse_crossfade)]
    pub crossfade: Option<f64>,
    /// Record only frames A (inclusive) to B (exclusive), numbered as in the full recording
    #[arg(long, value_name = "A..B", value_parser = parse_frame_range)]
    pub frames: Option<Range<usize>>,
    /// Video quality; lower is better [default: 18, or 24 for webm]
    #[arg(long, value_parser = value_parser!(u8).range(0..=63))]
    pub crf: Option<u8>,
    /// Omit the audio track
    #[arg(long)]
    pub mute: bool,
    #[command(flatten)]
    pub show: ShowArgument,
    #[command(flatten)]
    pub quality: QualityArguments,
    #[command(flatten)]
    pub drawing: DrawingArguments,
}

fn parse_frame_range(text: &str) -> Result<Range<usize>, &'static str> {
    let bound = |digits: &str, open: usize| if digits.is_empty() { Some(open) } else { digits.parse().ok() };
    let range =
        text.split_once("..").and_then(|(start, end)| Some(bound(start, 0)?..bound(end, usize::MAX)?));
    range.filter(|range| !range.is_empty()).ok_or("expected A..B with A less than B, such as 0..360")
}

fn parse_frame_rate(text: &str) -> Result<f64, String> {
    let Some((numerator, denominator)) = text.split_once('/') else {
        return Ok(parse_positive_number(text)?);
    };
    let parse_term =
        |digits: &str, max: u32| digits.trim().parse().ok().filter(|term| (1..=max).contains(term));
    match (parse_term(numerator, u32::MAX), parse_term(denominator, MAX_RATE_DENOMINATOR)) {
        (Some(numerator), Some(denominator)) => Ok(f64::from(numerator) / f64::from(denominator)),
        _ => Err(format!(
            "expected a ratio of positive integers such as 30000/1001, with a denominator up to {MAX_RATE_DENOMINATOR}"
        )),
    }
}

fn parse_crossfade(text: &str) -> Result<f64, &'static str> {
    parse_finite(text).ok().filter(|&seconds| seconds >= 0.0).ok_or("expected a number of seconds, 0 or more")
}

pub fn run_command(arguments: &RecordArguments) -> Result<(), Failure> {
    let RecordArguments { outputs, drawing, .. } = arguments;
    for output in outputs {
        OutputFormat::from_path(output)?;
        check_output(output, "video")?;
    }
    let (size, quality) = (drawing.validate_size()?, arguments.quality.to_quality());
    let choice = SceneChoice::Picture { quality, show: &arguments.show };
    let LoadedStep { mut client, sketch, mut scene, planned: recordings, devices } =
        load_step(&arguments.file, drawing, choice, |prepared| {
            let options = RecordingOptions {
                size,
                quality,
                fps: arguments.fps,
                duration: arguments.duration,
                start: arguments
                    .start
                    .unwrap_or_else(|| RecordingOptions::get_default_start(&prepared.scene)),
                crossfade: arguments.crossfade.unwrap_or(0.0),
                slice: arguments.frames.clone(),
                crf: arguments.crf,
                is_muted: arguments.mute,
            };
            let recordings = plan_outputs(outputs, &options, &prepared.scene, &prepared.collect_values())?;
            let inputs = prepared.sketch.list_files();
            recordings.iter().try_for_each(|recording| recording.check_replaced_files(&inputs))?;
            Ok(recordings)
        })?;
    fit_displayed_range(&mut client, &mut scene, &recordings[0].plan)?;
    for Recording { notes, output, .. } in &recordings {
        let prefix = if recordings.len() > 1 { format!("{}: ", output.display()) } else { String::new() };
        notes.iter().for_each(|note| print::write_message(format_args!("note: {prefix}{note}")));
    }
    let started = Instant::now();
    client.record_outputs(&recordings, &sketch, print::ProgressDisplay::default().make_event_handler())?;
    print::write_diagnostics(&devices.map_or_default(|devices| devices.close_devices(&scene)));
    let seconds = started.elapsed().as_secs_f64();
    for Recording { plan, format, output, .. } in &recordings {
        let amount = if *format == OutputFormat::Wav {
            format!("{:.2} s of sound", plan.duration * plan.slice.len() as f64 / plan.frames as f64)
        } else {
            format!("{} frames of {size}", plan.slice.len())
        };
        print::write_message(format_args!("recorded {amount} to {} in {seconds:.1} s", output.display()));
    }
    Ok(())
}
