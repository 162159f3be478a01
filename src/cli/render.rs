//! `glyphtoy render`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{DrawingArguments, QualityArguments, parse_finite};
use super::destination::{check_png_output, write_png};
use super::loading::{LoadedStep, SceneChoice, ShowArgument, fit_displayed_range, load_step};
use super::print;
use crate::base::diagnostic::{Failure, Result};
use crate::record::{FramePlan, check_alpha};
use crate::system::output::check_not_an_input;

#[derive(Args)]
pub struct RenderArguments {
    /// A sketch, or a lesson with --step
    pub file: PathBuf,
    /// The PNG file to write, or - for stdout
    #[arg(short, long, value_name = "OUT.png")]
    pub output: PathBuf,
    /// The time to draw, in seconds
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = parse_finite, allow_negative_numbers = true)]
    pub time: f64,
    #[command(flatten)]
    pub show: ShowArgument,
    #[command(flatten)]
    pub quality: QualityArguments,
    #[command(flatten)]
    pub drawing: DrawingArguments,
}

pub fn run_command(arguments: &RenderArguments) -> Result<(), Failure> {
    check_png_output(&arguments.output)?;
    let quality = arguments.quality.to_quality();
    let choice = SceneChoice::Picture { quality, show: &arguments.show };
    let LoadedStep { mut client, mut scene, planned: plan, devices, .. } =
        load_step(&arguments.file, &arguments.drawing, choice, |prepared| {
            check_not_an_input(&arguments.output, &prepared.sketch.list_files())?;
            Ok(FramePlan {
                quality,
                ..FramePlan::from_time(
                    arguments.drawing.validate_size()?,
                    prepared.collect_values(),
                    prepared.scene.period,
                    arguments.time,
                )
            })
        })?;
    fit_displayed_range(&mut client, &mut scene, &plan)?;
    let frame = client.capture_frame(plan, print::ProgressDisplay::default().make_event_handler())?;
    drop(devices);
    if quality.alpha {
        print::write_diagnostics(check_alpha(&frame.pixels.as_ref()[..frame.size.area() * 4]).as_slice());
    }
    // Terminates the worker concurrently with PNG compression.
    std::thread::spawn(move || drop(client));
    Ok(write_png(&arguments.output, &frame.to_png(quality.alpha))?)
}
