//! `glyphtoy diff`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::Root;
use super::print;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::lesson::Lesson;
use crate::listing::diff::Diff;
use crate::live::history::History;
use crate::system::files::Files;

#[derive(Args)]
pub struct DiffArguments {
    /// The earlier sketch, or the sketch to compare with its previous saved version
    old: PathBuf,
    /// The later sketch
    new: Option<PathBuf>,
    #[command(flatten)]
    root: Root,
}

pub fn run_command(DiffArguments { old, new, root }: &DiffArguments) -> Result<()> {
    let read = |path: &Path| {
        let mut files = Files::open(path, root.root.as_deref())?;
        let lesson = Lesson::from_assets(&mut files)?;
        // Loads the steps only to discover their includes. Errors are ignored, so an invalid sketch can be compared
        // too.
        lesson.iter_steps().for_each(|step| drop(lesson.load_sketch(step, &mut files)));
        Ok::<_, Diagnostic>(files)
    };
    let (old, new) = (read(old)?, new.as_deref().map(read).transpose()?);
    let diffs = match &new {
        Some(new) => Diff::compare_snapshots((old.name(), old.snapshot()), (new.name(), new.snapshot())),
        None => {
            let previous = History::from_files(&old)?
                .and_then(|mut history| history.find_previous_version(old.snapshot()))
                .ok_or_else(|| {
                    Diagnostic::error(format!("{} has no earlier saved version", old.name())).help(
                        "versions are saved only while the file is open in the window; or pass two files to compare",
                    )
                })?;
            Diff::compare_snapshots((old.name(), &previous.files), (old.name(), old.snapshot()))
        }
    };
    diffs.iter().try_for_each(|diff| print::write_text(print::format_diff(diff)))
}
