//! Loads and compiles the step that a command operates on.

use std::path::Path;

use clap::Args;

use super::arguments::{DrawingArguments, ReadingArguments};
use super::print;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::glsl::Target;
use crate::glsl::probe::format_number;
use crate::lesson::Lesson;
use crate::lesson::prepared::{Prepared, Timings};
use crate::probe::{self, ValueRange, VariableSelector};
use crate::record::{FramePlan, Quality};
use crate::sketch::scene::Scene;
use crate::sketch::{Bakery, Sketch};
use crate::system::files::Files;
use crate::worker::{Client, CommandDevices, create_bake_timeout};

pub fn open_files(path: &Path, reading: &ReadingArguments) -> Result<Files> {
    Files::open(path, reading.root.root.as_deref())
}

/// Reads the lesson at `path` and returns it with its files and the index of the selected step.
pub fn read_step(path: &Path, reading: &ReadingArguments) -> Result<(Files, Lesson, usize)> {
    let mut files = open_files(path, reading)?;
    let lesson = Lesson::from_assets(&mut files)?;
    let step = lesson.find_step(reading.step.as_deref())?;
    Ok((files, lesson, step))
}

#[derive(Args)]
pub struct ShowArgument {
    /// Draw this variable instead of the image [default line: its last in the entry point]
    #[arg(long, value_name = "NAME[@LINE]", value_parser = parse_variable_selector)]
    show: Option<VariableSelector>,
}

fn parse_variable_selector(text: &str) -> Result<VariableSelector, String> {
    text.parse().map_err(|error: Diagnostic| error.message)
}

/// Selects the scene variant that a command draws.
pub enum SceneChoice<'a> {
    Picture { quality: Quality, show: &'a ShowArgument },
    WithProbes,
}

/// A worker that has compiled `scene`.
pub struct LoadedStep<T> {
    pub client: Client,
    pub sketch: Sketch,
    pub scene: Scene,
    pub planned: T,
    /// Open devices, which close when this is dropped.
    pub devices: Option<CommandDevices>,
}

/// Starts a worker while reading and baking the step. An error from `plan` aborts before compilation.
pub fn load_step<T>(
    path: &Path,
    drawing: &DrawingArguments,
    choice: SceneChoice,
    plan: impl FnOnce(&Prepared) -> Result<T>,
) -> Result<LoadedStep<T>, Failure> {
    let size = drawing.validate_size()?;
    let mut client = Client::start_client(drawing.get_timeout())?;
    let (mut files, lesson, step) = read_step(path, &drawing.reading)?;
    let mut prepared = Prepared::new(
        &lesson,
        step,
        &mut files,
        &mut Bakery::with_timeout(create_bake_timeout(drawing.get_timeout())),
        &drawing.to_overrides(),
    )?;
    let (sketch, scene) = (&prepared.sketch, &mut prepared.scene);
    match choice {
        SceneChoice::WithProbes => *scene = probe::with_probes(sketch, scene, Target::Native)?,
        SceneChoice::Picture { quality, show } => {
            let target = if quality.supersample > 1 { Target::Supersampled } else { Target::Native };
            if target != Target::Native {
                *scene = scene.with_target(sketch, target)?;
            }
            let requested =
                show.show.as_ref().map(|variable| variable.resolve_variable(sketch)).transpose()?;
            if let Some(variable) = requested.as_ref().or(prepared.displayed.as_ref()) {
                *scene = probe::visualize_variable(sketch, scene, variable, target)?;
            }
        }
    }
    drawing.to_overrides().check_names(&prepared.controls, &prepared.sketch.list_text_names())?;
    prepared.scene.check_memory(size)?;
    let planned = plan(&prepared)?;
    let compile = client.load_prepared(&prepared)?;
    print::write_diagnostics(&prepared.scene.warnings);
    print::write_timings(Timings { compile, ..prepared.timings }, drawing.reading.timings);
    let devices = open_devices(&mut client, &prepared.scene, drawing.devices)?;
    Ok(LoadedStep { client, sketch: prepared.sketch, scene: prepared.scene, planned, devices })
}

fn open_devices(
    client: &mut Client,
    scene: &Scene,
    are_allowed: bool,
) -> Result<Option<CommandDevices>, Failure> {
    if !are_allowed {
        print::write_diagnostics(&scene.collect_device_warnings());
        return Ok(None);
    }
    for device in scene.list_devices() {
        print::write_message(format_args!("note: opening the {}", device.as_str()));
    }
    let devices = CommandDevices::open_devices(scene)?;
    client.connect_devices(devices.list_feed_names())?;
    Ok(Some(devices))
}

/// If `scene` displays a variable, fits its color range to the frames of `plan` and prints the range.
pub fn fit_displayed_range(client: &mut Client, scene: &mut Scene, plan: &FramePlan) -> Result<(), Failure> {
    let Some(point) = scene.passes.iter().find_map(|pass| pass.displayed.clone()) else { return Ok(()) };
    let values = match client.fit_displayed_range(scene, plan)? {
        Some(ValueRange { low, high }) => {
            format!("mostly from {} to {}", format_number(low), format_number(high))
        }
        None => "which has no finite value at any pixel".into(),
    };
    print::write_message(format_args!("showing `{}` of line {}, {values}", point.name, point.line));
    Ok(())
}
