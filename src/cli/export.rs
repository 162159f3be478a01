//! `glyphtoy export`.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::{BakingArguments, Root, ValueArguments};
use super::destination::is_standard_output;
use super::print;
use crate::base::assets::Assets;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::export::{self, ExportOptions, ExportedTab, HEADER_PREFIX};
use crate::lesson::Lesson;
use crate::system::files::Files;
use crate::system::output;

#[derive(Args)]
pub struct ExportArguments {
    /// A sketch, or a lesson with --step
    file: PathBuf,
    /// The file to write, or - for stdout; with several passes, a directory for one file per tab
    #[arg(short, long, value_name = "OUT.glsl")]
    output: PathBuf,
    /// One step of a lesson
    #[arg(long, value_name = "NAME")]
    step: Option<String>,
    #[command(flatten)]
    values: ValueArguments,
    #[command(flatten)]
    root: Root,
    #[command(flatten)]
    baking: BakingArguments,
}

pub fn run_command(arguments: &ExportArguments) -> Result<(), Failure> {
    let mut files = Files::open(&arguments.file, arguments.root.root.as_deref())?;
    let overrides = arguments.values.to_overrides();
    let mut lesson = Lesson::from_assets(&mut files)?;
    lesson.rewrite_texts(&overrides);
    let step = lesson.find_step(arguments.step.as_deref())?;
    let mut sketch = lesson.load_with_texts(step, &mut files, &overrides)?;
    print::write_diagnostics(&sketch.warnings);
    sketch.override_tracks(&overrides)?;
    let controls = overrides.resolve_controls(&sketch)?;
    overrides.check_names(&controls, &sketch.list_text_names())?;
    let options = ExportOptions {
        controls: &controls,
        fonts: &*files.get_installed_fonts(),
        numbers: &Default::default(),
        secret_sources: &[],
        timeout: arguments.baking.to_timeout(),
    };
    let mut exported = export::export_sketch(&sketch, &options)?;
    if let Some(variable) = &lesson.document.blocks[step].show {
        let warning =
            Diagnostic::warning(format!("`show={variable}` is ignored: the export renders the step's image"));
        exported.warnings.push(warning.at(lesson.locate_block(step)));
    }
    print::write_diagnostics(&exported.warnings);
    Ok(write_tabs(&exported.tabs, &arguments.output, &sketch.list_files())?)
}

fn write_tabs(tabs: &[ExportedTab], destination: &Path, inputs: &[PathBuf]) -> Result<()> {
    let is_directory = destination.is_dir() || destination.as_os_str().to_string_lossy().ends_with('/');
    if let ([tab], false) = (tabs, is_directory) {
        if is_standard_output(destination) {
            return print::write_bytes(tab.text.as_bytes());
        }
        check_replaceable(destination, inputs)?;
        output::write(destination, tab.text.as_bytes())?;
        print::write_message(format_args!("wrote {}", destination.display()));
        return Ok(());
    }
    if is_standard_output(destination) || destination.is_file() {
        let message =
            format!("this sketch exports {} Shadertoy tabs, so the output must be a directory", tabs.len());
        return Err(Diagnostic::error(message).help("pass a directory to `-o`"));
    }
    let names: Vec<String> = tabs.iter().map(|tab| tab.name.to_file_name()).collect();
    for name in &names {
        check_replaceable(&destination.join(name), inputs)?;
    }
    output::write_files(
        destination,
        names.iter().zip(tabs).map(|(name, tab)| (name.as_str(), tab.text.as_bytes())),
    )?;
    for name in names {
        print::write_message(format_args!("wrote {}", destination.join(name).display()));
    }
    Ok(())
}

/// Fails unless `path` is absent, empty or an earlier export, so that a mistyped `-o` cannot overwrite a sketch.
fn check_replaceable(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    output::check_not_an_input(path, inputs)?;
    if !path.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(HEADER_PREFIX.len() as u64).read_to_end(&mut start));
    read.map_err(|error| Diagnostic::io("read", path, error))?;
    if start.is_empty() || start == HEADER_PREFIX.as_bytes() { Ok(()) } else { output::check_unused(path) }
}
