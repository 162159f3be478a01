//! The user's edits in the window: typed text, dragged numbers and controls. Text and numbers are mirrored to the
//! unsaved-text store until they are saved.

use std::path::Path;
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rgb::Rgb;
use crate::base::source::{Snapshot, normalize_text};
use crate::inputs::control::Control;
use crate::live::editable::EditableText;
use crate::live::loaded::LoadedSketch;
use crate::live::loader::{LoadResult, LoaderHandle};
use crate::live::overrides::ValueOverrides;
use crate::live::unsaved::UnsavedTexts;
use crate::live::unsaved_store::UnsavedStore;
use crate::live::write;
use crate::sketch::moment::ACCENT;
use crate::system::files::Files;
use crate::system::output;

pub struct EditState {
    pub unsaved: UnsavedTexts,
    pub overrides: ValueOverrides,
    /// The last known on-disk contents of the files.
    pub(super) saved: Snapshot,
    /// Revision of the unsaved texts after the last write. A load of an earlier revision may predate that write.
    write_revision: u64,
    /// The latest revision of the unsaved texts.
    pub(super) revision: u64,
    files: Files,
    loader: LoaderHandle,
    store: UnsavedStore,
}

impl EditState {
    pub(super) fn new(files: Files, loader: LoaderHandle, store: UnsavedStore) -> Self {
        let unsaved = store.texts().clone();
        Self {
            unsaved,
            overrides: ValueOverrides::default(),
            saved: Snapshot::new(),
            write_revision: 0,
            revision: 0,
            files,
            loader,
            store,
        }
    }

    /// Returns the names of the editable files: the opened one first, then the others in sorted order.
    pub fn list_file_names(&self) -> Vec<&String> {
        let mut names: Vec<&String> = self.saved.keys().chain(self.unsaved.0.keys()).collect();
        names.sort_by_key(|name| (*name != self.files.name(), *name));
        names.dedup();
        names
    }

    /// Returns the unsaved text of the file `name` if it has any, else its saved text.
    pub fn get_latest_text(&self, name: &str) -> Option<&Arc<str>> {
        self.unsaved.0.get(name).map(|unsaved| &unsaved.text).or(self.saved.get(name))
    }

    /// Returns the file `name` with its dragged numbers applied, and the locations of the numbers of `running`.
    pub fn build_editable_text(&self, name: &str, running: Option<&LoadedSketch>) -> EditableText {
        let text = self.get_latest_text(name).map_or(String::new(), |text| normalize_text(text));
        EditableText::new(name, text.into(), running, &self.overrides)
    }

    fn find_dragged_files(&self) -> Vec<String> {
        let has_dragged_number = |name: &&String| !self.overrides.find_dragged_sketches(name).is_empty();
        self.list_file_names().into_iter().filter(has_dragged_number).cloned().collect()
    }

    /// Returns the unsaved texts with the dragged numbers of every step applied.
    pub fn collect_edits(&self) -> UnsavedTexts {
        let mut edits = self.unsaved.clone();
        for name in self.find_dragged_files() {
            let saved = self.saved.get(&name).cloned().unwrap_or_default();
            edits.set_text(&name, &saved, self.build_editable_text(&name, None).text);
        }
        edits
    }

    /// Applies `change` to the overrides, and stores the resulting texts.
    pub(super) fn update_overrides(&mut self, change: impl FnOnce(&mut ValueOverrides)) {
        change(&mut self.overrides);
        self.store.update_texts(self.collect_edits());
    }

    /// Blocks until every edit is written to the unsaved-text store.
    pub(super) fn flush_store(&mut self) -> Result<()> {
        self.store.flush_texts(self.collect_edits())
    }

    /// Flushes and closes the store. The error contains the texts that could not be stored.
    pub(super) fn close_store(&mut self) -> Result<()> {
        let flushed = self.flush_store();
        self.store.close_store();
        let texts =
            self.store.texts().0.iter().map(|(name, unsaved)| format!("unsaved {name}:\n{}", unsaved.text));
        flushed.map_err(|error| error.help(texts.collect::<Vec<_>>().join("\n")))
    }

    /// Sets the unsaved text of the file `name`. `text` must include the file's dragged numbers.
    pub(super) fn set_text(&mut self, name: &str, text: Arc<str>) {
        let saved = self.saved.get(name).cloned().unwrap_or_default();
        self.unsaved.set_text(name, &saved, text);
        self.overrides.mark_numbers_typed(name);
        self.publish_unsaved_texts();
    }

    /// Sends the unsaved texts to the store and the loader. Returns their new revision.
    fn publish_unsaved_texts(&mut self) -> u64 {
        self.store.update_texts(self.collect_edits());
        self.revision = self.loader.set_unsaved(self.unsaved.to_snapshot());
        self.revision
    }

    /// Merges the saved contents from `result`. Returns whether unsaved text was recovered for any of its files.
    pub(super) fn merge_saves(&mut self, result: &LoadResult) -> bool {
        if result.revision < self.write_revision {
            return false;
        }
        // A failed load may not have read every file, and the editor may have an unread file open.
        if result.sketch.is_ok() {
            self.saved.retain(|name, _| !self.overrides.find_dragged_sketches(name).is_empty());
        }
        self.saved.extend(Snapshot::clone(&result.saved));
        let recovered = self.store.recover_texts(&result.saved);
        let has_recovered = !recovered.0.is_empty();
        self.unsaved.0.extend(recovered.0);
        if self.unsaved.merge_saves(&result.saved) || has_recovered {
            self.publish_unsaved_texts();
        }
        self.store.update_texts(self.collect_edits());
        has_recovered
    }

    /// Writes every file that has unsaved edits. Returns the notice to display.
    pub(super) fn save_files(&mut self) -> Result<String> {
        for name in self.find_dragged_files() {
            self.set_text(&name, self.build_editable_text(&name, None).text);
        }
        let on_disk = write::read_existing_files(&self.files, self.unsaved.0.keys())?;
        if self.unsaved.merge_saves(&on_disk) {
            self.publish_unsaved_texts();
        }
        if let Some(name) = self.unsaved.find_conflict() {
            let error = Diagnostic::error(format!(
                "merge conflict in {name}: an external save changed the same lines"
            ));
            return Err(error.help("resolve the conflict in the Source panel"));
        }
        let contents = self.unsaved.to_file_contents();
        if contents.is_empty() {
            return Ok("No unsaved changes".into());
        }
        contents.keys().try_for_each(|name| self.files.check_directory_exists(name))?;
        write::replace_files(&self.files, &on_disk, &contents)?;
        let describe_file = |name: &String| {
            if on_disk.contains_key(name) {
                name.clone()
            } else {
                format!("{name} (recreated: it was missing)")
            }
        };
        let message = format!("Saved {}", contents.keys().map(describe_file).collect::<Vec<_>>().join(", "));
        self.saved.extend(contents);
        self.unsaved = UnsavedTexts::default();
        self.write_revision = self.publish_unsaved_texts();
        Ok(message)
    }

    /// Writes the text of the file `name` to the new file `path`, and drops its unsaved text.
    pub(super) fn save_as(&mut self, name: &str, path: &Path) -> Result<()> {
        output::check_unused(path)?;
        let text = self.collect_edits().to_file_contents().remove(name).or(self.saved.get(name).cloned());
        output::write_files_durably([(path, text.unwrap_or_default().as_bytes())])?;
        self.overrides.mark_numbers_typed(name);
        self.discard_unsaved_text(name);
        Ok(())
    }

    pub(super) fn discard_unsaved_text(&mut self, name: &str) {
        self.unsaved.0.remove(name);
        self.publish_unsaved_texts();
    }

    pub(super) fn resolve_with_typed_text(&mut self, name: &str) {
        self.unsaved.resolve_with_typed_text(name);
        self.publish_unsaved_texts();
    }

    /// Writes the overridden values of the `running` sketch to its files. Returns the notice to display.
    pub(super) fn write_overrides(&mut self, running: Option<&Arc<LoadedSketch>>) -> Result<String> {
        let Some(sketch) = running.filter(|sketch| !sketch.is_from_history) else {
            return Err(Diagnostic::error(
                "cannot write values unless the current version of the file is displayed",
            ));
        };
        let edits = self.overrides.compute_edits(sketch);
        if edits.is_empty() {
            if let Some(Control { name, .. }) = self.overrides.find_unkeyed_controls(sketch).first() {
                let error = Diagnostic::error(format!("`{name}` has keyframes, which override its default"));
                return Err(error.help("add a keyframe to keep this value"));
            }
            let error =
                Diagnostic::error("no values to write: no literal or control default differs from the file");
            return Err(match self.overrides.collect_control_values(sketch).0.get(ACCENT) {
                Some(&accent) => error.help(format!("to keep an accent, add // @accent {}", Rgb(accent))),
                None => error,
            });
        }
        let values = format!("{} value{}", edits.len(), if edits.len() == 1 { "" } else { "s" });
        let mut edited = write::apply_file_edits(sketch, &edits)?;
        // A file with unsaved text is not written until the user saves it.
        let typed: Snapshot = edited.extract_if(.., |name, _| self.unsaved.0.contains_key(name)).collect();
        if typed.keys().any(|name| self.get_latest_text(name) != sketch.files.snapshot().get(name)) {
            return Err(Diagnostic::error("cannot write values: the unsaved text has not compiled yet"));
        }
        write::replace_files(&self.files, sketch.files.snapshot(), &edited)?;
        if typed.is_empty() {
            self.saved.extend(edited);
            self.store.update_texts(self.collect_edits());
            return Ok(format!("Wrote {values} to the file"));
        }
        for (name, text) in typed {
            self.set_text(&name, EditableText::new(&name, text, None, &self.overrides).text);
        }
        Ok(format!("Applied {values} to the unsaved text. Press Ctrl+S to save."))
    }
}
