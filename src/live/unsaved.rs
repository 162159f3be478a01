//! Text that has been typed in the window and is not yet in its file.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use similar::TextMerge;

use super::line_map::{LineMap, find_line_endings};
use crate::base::source::{Snapshot, normalize_text};

/// Unsaved texts, keyed by file name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UnsavedTexts(pub BTreeMap<String, UnsavedText>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct UnsavedText {
    /// The exact file contents on which the edits are based.
    pub base: Arc<str>,
    /// The edited text, with no byte order mark and with LF line endings.
    pub text: Arc<str>,
    /// The current file contents, if an external save has changed the same lines as the edits.
    #[serde(skip)]
    pub conflict: Option<Arc<str>>,
}

impl UnsavedTexts {
    /// Sets the unsaved `text` of the file `name`, whose on-disk contents are `saved`.
    pub fn set_text(&mut self, name: &str, saved: &Arc<str>, text: Arc<str>) {
        let create_entry =
            || UnsavedText { base: Arc::clone(saved), text: Arc::clone(&text), conflict: None };
        let unsaved = self.0.entry(name.into()).or_insert_with(create_entry);
        unsaved.text = text;
        let on_disk = unsaved.conflict.as_ref().unwrap_or(&unsaved.base);
        if *unsaved.text == normalize_text(on_disk) {
            self.0.remove(name);
        }
    }

    /// Merges externally `saved` contents into the typed text, or records a conflict. Returns whether any text
    /// changed.
    pub fn merge_saves(&mut self, saved: &Snapshot) -> bool {
        let mut has_changed = false;
        self.0.retain(|name, unsaved| {
            let Some(on_disk) = saved.get(name) else { return true };
            if *on_disk == unsaved.base {
                unsaved.conflict = None;
                return true;
            }
            let (base, theirs) = (normalize_text(&unsaved.base), normalize_text(on_disk));
            let merge = TextMerge::from_lines(base.as_str(), &*unsaved.text, theirs.as_str());
            if merge.is_conflicted() {
                unsaved.conflict = Some(Arc::clone(on_disk));
                return true;
            }
            *unsaved =
                UnsavedText { base: Arc::clone(on_disk), text: merge.to_string().into(), conflict: None };
            has_changed = true;
            *unsaved.text != theirs
        });
        has_changed
    }

    /// Returns the name of a file that has a merge conflict.
    pub fn find_conflict(&self) -> Option<&String> {
        self.0.iter().find(|(_, unsaved)| unsaved.conflict.is_some()).map(|(name, _)| name)
    }

    /// Resolves a conflict so that the next save overwrites the external changes.
    pub fn resolve_with_typed_text(&mut self, name: &str) {
        if let Some(unsaved) = self.0.get_mut(name)
            && let Some(on_disk) = unsaved.conflict.take()
        {
            unsaved.base = on_disk;
        }
    }

    pub fn to_snapshot(&self) -> Snapshot {
        self.0.iter().map(|(name, unsaved)| (name.clone(), Arc::clone(&unsaved.text))).collect()
    }

    /// Returns the texts with each file's original byte order mark and line endings.
    pub fn to_file_contents(&self) -> Snapshot {
        let contents = |unsaved: &UnsavedText| restore_line_endings(&unsaved.base, &unsaved.text).into();
        self.0.iter().map(|(name, unsaved)| (name.clone(), contents(unsaved))).collect()
    }
}

/// Returns `text` with the byte order mark of `base`. Unchanged lines retain their line ending, and every other
/// line uses that of the preceding line.
fn restore_line_endings(base: &str, text: &str) -> String {
    let old_ends: Vec<&str> = find_line_endings(base).into_iter().map(|bytes| &base[bytes]).collect();
    let lines = LineMap::with_long_timeout(&normalize_text(base), text);
    let mut result = String::from(if base.starts_with('\u{feff}') { "\u{feff}" } else { "" });
    let mut end = old_ends.first().copied().unwrap_or("\n");
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            result += end;
        }
        result += line;
        end = lines.get_old_line(index).and_then(|old| old_ends.get(old)).copied().unwrap_or(end);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_unsaved(saved: &str, text: &str) -> UnsavedTexts {
        let mut unsaved = UnsavedTexts::default();
        unsaved.set_text("a", &saved.into(), text.into());
        unsaved
    }

    fn create_snapshot(text: &str) -> Snapshot {
        Snapshot::from([("a".into(), text.into())])
    }

    #[test]
    fn preserves_byte_order_mark_and_line_endings() {
        for (saved, text, expected) in [
            ("\u{feff}a\r\nb\r\n", "a\nnew\nb\n", "\u{feff}a\r\nnew\r\nb\r\n"),
            ("a\rb", "a\nb\nc", "a\rb\rc"),
            ("a\nb\r\nc\nd", "a\nb\nnew\nc\nd", "a\nb\r\nnew\r\nc\nd"),
            ("", "a\n", "a\n"),
        ] {
            assert_eq!(create_unsaved(saved, text).to_file_contents(), create_snapshot(expected));
        }
    }

    #[test]
    fn text_equal_to_file_is_not_unsaved() {
        assert!(create_unsaved("a\r\n", "a\n").0.is_empty());
        let mut unsaved = create_unsaved("a\n", "b\n");
        assert!(unsaved.merge_saves(&create_snapshot("b\r\n")));
        assert!(unsaved.0.is_empty());
    }

    #[test]
    fn merges_disjoint_save_and_reports_overlap_as_conflict() {
        let mut unsaved = create_unsaved("a\nb\nc\n", "mine\nb\nc\n");
        unsaved.merge_saves(&create_snapshot("a\nb\ntheirs\n"));
        assert_eq!(unsaved.to_snapshot(), create_snapshot("mine\nb\ntheirs\n"));
        assert!(unsaved.find_conflict().is_none());
        unsaved.merge_saves(&create_snapshot("also theirs\nb\ntheirs\n"));
        assert_eq!(unsaved.to_snapshot(), create_snapshot("mine\nb\ntheirs\n"));
        assert!(unsaved.find_conflict().is_some());
    }
}
