//! Plans several outputs of one rendering.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::{OutputFormat, Recording, RecordingOptions};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::sketch::moment::Values;
use crate::sketch::scene::Scene;

/// Plans a recording for each of `outputs`. `options.crf` applies only to the formats that support it.
pub fn plan_outputs(
    outputs: &[PathBuf],
    options: &RecordingOptions,
    scene: &Scene,
    values: &Values,
) -> Result<Vec<Recording>> {
    let takes_crf = |output: &PathBuf| {
        OutputFormat::from_path(output).is_ok_and(|format| format.takes_crf(options.quality.alpha))
    };
    // If no output supports `crf`, it is passed to all of them, so that `Recording::new` reports the error.
    let is_crf_unused = !outputs.iter().any(takes_crf);
    let mut recordings = Vec::new();
    for output in outputs {
        let crf = options.crf.filter(|_| is_crf_unused || takes_crf(output));
        recordings.push(Recording::new(
            output,
            &RecordingOptions { crf, ..options.clone() },
            scene,
            values.clone(),
        )?);
    }
    if recordings.len() > 1 {
        check_distinct_files(&recordings)?;
    }
    Ok(recordings)
}

fn check_distinct_files(recordings: &[Recording]) -> Result<()> {
    let mut resolved_paths = HashSet::new();
    for path in recordings.iter().flat_map(Recording::list_replaced_files) {
        let mut resolved = resolve_path(&path).into_os_string();
        // The default file systems of Windows and macOS ignore letter case.
        if cfg!(any(windows, target_os = "macos")) {
            resolved = resolved.to_string_lossy().to_lowercase().into();
        }
        if !resolved_paths.insert(resolved) {
            return Err(Diagnostic::error(format!("two outputs have the same path, {}", path.display()))
                .help("pass a different path to each `-o`"));
        }
    }
    Ok(())
}

/// Returns the absolute form of `path` with no symbolic links, `.` or `..`. The path need not exist.
fn resolve_path(path: &Path) -> PathBuf {
    let mut resolved = std::env::current_dir().unwrap_or_default();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    resolved
}
