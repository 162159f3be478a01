//! `glyphtoy check`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

use super::arguments::DrawingArguments;
use super::print;
use crate::analysis::check_loop;
use crate::base::diagnostic::{Diagnostic, Failure, Result, extend_unique};
use crate::lesson::Lesson;
use crate::lesson::prepared::{Prepared, Timings};
use crate::sketch::Bakery;
use crate::sketch::scene::{Scene, SceneVideo};
use crate::sketch::sounds::SoundOrigin;
use crate::system::files::Files;
use crate::system::{audio, video};
use crate::worker::{Client, create_bake_timeout};

#[derive(Args)]
pub struct CheckArguments {
    /// Sketches, lessons, and directories that are books
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Print the results as JSON on stdout
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub drawing: DrawingArguments,
}

/// Checks each file and returns whether all of them passed.
pub fn run_command(arguments: &CheckArguments) -> Result<bool> {
    let drawing = &arguments.drawing;
    let mut checker = Checker {
        client: Client::start_client(drawing.get_timeout())?,
        bakery: Bakery::with_timeout(create_bake_timeout(drawing.get_timeout())),
        drawing,
    };
    let mut reports = Vec::new();
    for file in &arguments.files {
        let mut steps = Vec::new();
        let reported = checker.check_file(file, &mut steps).unwrap_or_else(|error| vec![error]);
        let is_ok = !reported.iter().any(Diagnostic::is_error);
        if !arguments.json {
            print::write_diagnostics(&reported);
            let count = if steps.len() > 1 { format!(" ({} steps)", steps.len()) } else { String::new() };
            print::write_message(format_args!(
                "{}: {}{count}",
                file.display(),
                if is_ok { "ok" } else { "failed" }
            ));
        }
        let diagnostics: Vec<Value> = reported.iter().map(to_json).collect();
        reports.push(json!({ "file": file.to_string_lossy(), "ok": is_ok, "steps": steps, "diagnostics": diagnostics }));
    }
    let is_ok = reports.iter().all(|report| report["ok"] == true);
    if arguments.json {
        print::write_bytes(format!("{:#}\n", json!({ "ok": is_ok, "files": reports })).as_bytes())?;
    }
    Ok(is_ok)
}

struct Checker<'a> {
    client: Client,
    bakery: Bakery,
    drawing: &'a DrawingArguments,
}

impl Checker<'_> {
    fn check_file(&mut self, path: &Path, steps: &mut Vec<Value>) -> Result<Vec<Diagnostic>> {
        let reading = &self.drawing.reading;
        let mut files = Files::open(path, reading.root.root.as_deref())?;
        let lesson = Lesson::from_assets(&mut files)?;
        let selected_step = reading.step.as_deref().map(|name| lesson.find_step(Some(name))).transpose()?;
        let mut diagnostics = lesson.diagnostics.clone();
        for step in lesson
            .iter_steps()
            .filter(|&step| selected_step.is_none_or(|selected_step| selected_step == step))
        {
            let result = self.check_step(&lesson, step, &mut files);
            if lesson.is_document() {
                steps.push(json!({ "name": lesson.blocks[step].name, "ok": result.is_ok() }));
            }
            extend_unique(&mut diagnostics, result.unwrap_or_else(|failure| failure.0));
        }
        Ok(diagnostics)
    }

    /// Bakes and compiles `step`, and returns its warnings.
    fn check_step(
        &mut self,
        lesson: &Lesson,
        step: usize,
        files: &mut Files,
    ) -> Result<Vec<Diagnostic>, Failure> {
        let prepared = Prepared::new(lesson, step, files, &mut self.bakery, &self.drawing.to_overrides())?;
        let compile = self.client.load_prepared(&prepared)?;
        print::write_timings(Timings { compile, ..prepared.timings }, self.drawing.reading.timings);
        check_media_files(&prepared.scene)?;
        let mut warnings = prepared.scene.collect_browser_warnings(&prepared.sketch)?;
        warnings.extend(check_loop(&prepared.sketch));
        let closed_devices =
            if self.drawing.devices { Vec::new() } else { prepared.scene.collect_device_warnings() };
        Ok(prepared.scene.warnings.into_iter().chain(closed_devices).chain(warnings).collect())
    }
}

fn check_media_files(scene: &Scene) -> Result<()> {
    for sound in &scene.sounds {
        let SoundOrigin::File { path, metadata, .. } = &sound.origin else { continue };
        let checked =
            audio::open_file(path.as_ref(), metadata).and_then(|mut decoder| decoder.check_integrity());
        checked.map_err(|error| error.at(sound.span.to_location(&scene.sources)))?;
    }
    for SceneVideo { file, span } in &scene.videos {
        video::check_first_and_last_frames(file)
            .map_err(|error| error.at(span.to_location(&scene.sources)))?;
    }
    Ok(())
}

fn to_json(diagnostic: &Diagnostic) -> Value {
    let location = diagnostic.place.as_deref();
    json!({
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "file": location.map(|location| location.file.to_string_lossy()),
        "line": location.map(|location| location.line),
        "column": location.map(|location| location.column()),
        "source": location.map(|location| &location.text),
        "help": diagnostic.help,
    })
}
