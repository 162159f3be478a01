//! Plans the file changes that restore an earlier version.

use super::history::{History, Version};
use super::write;
use crate::base::diagnostic::Result;
use crate::base::source::Snapshot;
use crate::listing::diff::Diff;
use crate::system::files::Files;

pub struct RestorePlan {
    /// The current on-disk contents of the files of both versions.
    replaced: Snapshot,
    /// The files that will change, with their new text.
    pub new_texts: Snapshot,
    pub diffs: Vec<Diff>,
}

impl RestorePlan {
    /// Creates the plan from the on-disk contents, because `version` may have files that `current` no longer
    /// includes.
    pub fn new(version: &Version, files: &Files, current: &Snapshot) -> Result<Self> {
        let replaced = write::read_existing_files(files, current.keys().chain(version.files.keys()))?;
        let mut new_texts = Snapshot::clone(&version.files);
        new_texts.retain(|name, text| replaced.get(name) != Some(text));
        let mut afterwards = replaced.clone();
        afterwards.extend(new_texts.clone());
        let diffs = Diff::compare_snapshots((files.name(), &replaced), (files.name(), &afterwards));
        Ok(Self { replaced, new_texts, diffs })
    }

    /// Returns the names of the files that will change, separated by commas.
    pub fn format_file_names(&self) -> String {
        self.new_texts.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    /// Adds the current contents to `history`, then overwrites the files.
    pub fn restore_files(&self, files: &Files, history: &mut History) -> Result<()> {
        history.add_version(&self.replaced)?;
        write::replace_files(files, &self.replaced, &self.new_texts)
    }
}
