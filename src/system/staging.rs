//! Writes output under a hidden temporary name and renames it to its destination on completion.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::cleanup::{self, TemporaryPath};
use super::output;
use crate::base::diagnostic::{Diagnostic, Result};

const PREFIX: &str = ".glyphtoy-";
const SUFFIX: &str = ".partial";
/// Minimum age at which staged output counts as abandoned. The age check is required because some network file
/// systems do not support locks.
const ABANDONED_AFTER: Duration = Duration::from_secs(15 * 60);

/// A hidden file or directory beside its destination, removed when dropped unless committed.
pub struct Staged {
    /// The temporary path, or `None` if the destination is a pipe or a device, which is written in place.
    hidden: Option<TemporaryPath>,
    destination: PathBuf,
    is_directory: bool,
    /// An advisory lock that shows other processes that this output is in use.
    _lock: Option<File>,
}

impl Staged {
    pub fn create_file(destination: &Path) -> Result<Self> {
        if destination.is_dir() {
            return Err(Diagnostic::io("write", destination, "it is a directory"));
        }
        if let Ok(existing) = destination.metadata() {
            if !existing.is_file() {
                return Ok(Self {
                    hidden: None,
                    destination: destination.into(),
                    is_directory: false,
                    _lock: None,
                });
            }
            check_writable(destination)?;
        }
        // Renaming onto a symbolic link would replace the link instead of its target.
        let canonical = if destination.is_symlink() { destination.canonicalize().ok() } else { None };
        Self::new(canonical.unwrap_or_else(|| destination.into()), false)
    }

    /// Creates a temporary directory whose files are moved into `destination` on commit.
    pub fn create_directory(destination: &Path) -> Result<Self> {
        Self::new(destination.into(), true)
    }

    fn new(destination: PathBuf, is_directory: bool) -> Result<Self> {
        let mut directories = destination.ancestors().skip(usize::from(!is_directory));
        let nearest = directories.find(|directory| directory.exists()).unwrap_or(Path::new("."));
        let create =
            |path: &Path| if is_directory { fs::create_dir(path) } else { File::create_new(path).map(drop) };

        // The name is random, because containers that share a directory all have the same process ids.
        let mut names = tempfile::Builder::new();
        names.prefix(PREFIX).suffix(SUFFIX).rand_bytes(12).disable_cleanup(true);
        let created = TemporaryPath::create_path(|| Ok(names.make_in(nearest, create)?.path().to_owned()));
        let hidden = created.map_err(|error| Diagnostic::io("write", &destination, error))?;
        Ok(Self { _lock: try_lock_path(hidden.path()), hidden: Some(hidden), destination, is_directory })
    }

    /// Returns the path to write to before the commit.
    pub fn path(&self) -> &Path {
        self.hidden.as_ref().map_or(&self.destination, TemporaryPath::path)
    }

    /// Returns whether [`Self::path`] is a temporary path and not the destination itself.
    pub fn is_temporary(&self) -> bool {
        self.hidden.is_some()
    }

    /// Removes the staged output that killed processes left in the same directory.
    pub fn remove_abandoned(&self) {
        let Some(directory) = self.hidden.as_ref().and_then(|hidden| hidden.path().parent()) else { return };
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(PREFIX) && name.ends_with(SUFFIX) && is_abandoned(&entry.path()) {
                cleanup::remove_path(&entry.path());
            }
        }
    }

    pub fn commit(self) -> Result<()> {
        self.move_to_destination()
    }

    /// Like [`Self::commit`], but preserves the output under another name if it cannot be moved.
    pub fn commit_or_keep_output(mut self) -> Result<()> {
        let Err(error) = self.move_to_destination() else { return Ok(()) };
        let Some(hidden) = self.hidden.take().map(TemporaryPath::into_path) else { return Err(error) };

        let stem = self.destination.file_stem().unwrap_or("frames".as_ref()).to_string_lossy();
        let extension = self.destination.extension().unwrap_or_default().to_string_lossy();
        let visible = output::find_unused_path(&hidden, &format!("{stem}-recovered"), &extension);
        let recovery_path = if fs::rename(&hidden, &visible).is_ok() { visible } else { hidden };
        Err(error.help(format!("the output was preserved in {}", recovery_path.display())))
    }

    fn move_to_destination(&self) -> Result<()> {
        let Some(hidden) = &self.hidden else { return Ok(()) };
        let _no_interrupt = cleanup::lock_registry();
        let moved = if self.is_directory {
            move_contents(hidden.path(), &self.destination)
        } else {
            replace_file(hidden.path(), &self.destination)
        };
        moved.map_err(|error| Diagnostic::io("write", &self.destination, error))
    }
}

/// Fails if `path` is read-only, which a rename would ignore.
pub fn check_writable(path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|existing| existing.permissions().readonly()) {
        return Err(Diagnostic::io("write", path, "it is read-only"));
    }
    Ok(())
}

/// Locks `path`. Returns `None` if another process holds the lock or the platform has no advisory locks.
fn try_lock_path(path: &Path) -> Option<File> {
    // A lock on Windows would also block the process that writes the file.
    let file = File::open(path).ok().filter(|_| cfg!(unix))?;
    file.try_lock().ok()?;
    Some(file)
}

fn is_abandoned(path: &Path) -> bool {
    let modified = path.symlink_metadata().and_then(|metadata| metadata.modified());
    let is_old = modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER));
    is_old && try_lock_path(path).is_some()
}

fn replace_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(Path::new("")))?;
    if let Some(older) = to.metadata().ok().filter(fs::Metadata::is_file) {
        fs::set_permissions(from, older.permissions())?;
    }
    fs::rename(from, to)
}

fn move_contents(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
        let step = if entry.file_type()?.is_dir() { move_contents } else { replace_file };
        step(&entry.path(), &to.join(entry.file_name()))?;
    }
    Ok(())
}
