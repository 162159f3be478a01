//! `glyphtoy bake`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::arguments::{BakingArguments, ReadingArguments, SetArguments};
use super::destination::{check_png_output, write_png};
use super::loading::read_step;
use super::print;
use crate::base::diagnostic::{Failure, Result};
use crate::lesson::prepared::Timings;
use crate::sketch::Bakery;
use crate::system::output::check_not_an_input;

#[derive(Args)]
pub struct BakeArguments {
    /// A sketch, or a lesson with --step
    pub file: PathBuf,
    /// The name that the texture's directive binds
    #[arg(long, value_name = "NAME")]
    pub uniform: String,
    /// The PNG file to write, or - for stdout
    #[arg(short, long, value_name = "OUT.png")]
    pub output: PathBuf,
    #[command(flatten)]
    pub set: SetArguments,
    #[command(flatten)]
    pub reading: ReadingArguments,
    #[command(flatten)]
    pub baking: BakingArguments,
}

pub fn run_command(arguments: &BakeArguments) -> Result<(), Failure> {
    check_png_output(&arguments.output)?;
    let started = Instant::now();
    let (mut files, lesson, step) = read_step(&arguments.file, &arguments.reading)?;
    let overrides = arguments.set.to_overrides();
    let sketch = lesson.load_with_texts(step, &mut files, &overrides)?;
    overrides.check_names(&overrides.resolve_controls(&sketch)?, &sketch.list_text_names())?;
    check_not_an_input(&arguments.output, &sketch.list_files())?;
    let parse = started.elapsed();
    print::write_diagnostics(&sketch.warnings);
    let baking_started = Instant::now();
    let (texture, warnings) =
        Bakery::with_timeout(arguments.baking.to_timeout()).texture(&sketch, &arguments.uniform)?;
    let bake = baking_started.elapsed();
    print::write_diagnostics(&warnings);
    print::write_timings(Timings { parse, bake, ..Timings::default() }, arguments.reading.timings);
    Ok(write_png(&arguments.output, &texture.to_png())?)
}
