//! Writes overridden values into source files, and verifies that nothing else changes.

use std::collections::{BTreeMap, HashSet};

use super::line_map::find_line_endings;
use super::loaded::LoadedSketch;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::source::{Snapshot, Source, Span};
use crate::glsl::lexer::lex_text;
use crate::lesson::Lesson;
use crate::system::files::{Files, read_text};
use crate::system::output;

/// Returns the new text of each file of `sketch` that `edits` change.
pub fn apply_file_edits(sketch: &LoadedSketch, edits: &BTreeMap<Span, String>) -> Result<Snapshot> {
    let edited = apply_edits(sketch, edits)?;
    let sources = &sketch.prepared.sketch.sources;
    for (index, old) in sources.iter().enumerate() {
        if merges_tokens(old, index, edits, &apply_source_edits(&old.text, index, edits)) {
            return Err(create_edit_error(sources, index, edits));
        }
    }
    Ok(edited)
}

/// Like [`apply_file_edits`], but an edit may change the tokens: it may insert lines, or delete one whole line.
pub fn apply_edits(sketch: &LoadedSketch, edits: &BTreeMap<Span, String>) -> Result<Snapshot> {
    let sources = &sketch.prepared.sketch.sources;
    let mut edited = Snapshot::new();
    for (name, saved) in sketch.files.snapshot() {
        let is_in_file =
            |span: &Span| sources[span.source as usize].file == sketch.files.to_display_path(name);
        let file_edits: Vec<(&Span, &String)> = edits.iter().filter(|(span, _)| is_in_file(span)).collect();
        if file_edits.is_empty() {
            continue;
        }
        let line_endings = find_line_endings(saved);
        let mut replacements = BTreeMap::new();
        for (span, replacement) in file_edits {
            let location = span.to_location(sources);
            // Offsets are measured from the line end, so that a byte order mark or a block's indentation does not
            // affect them.
            let rest_of_line = &location.text[location.span.start..];
            let end = line_endings.get(location.line - 1).map_or(saved.len(), |line_end| line_end.start);
            if !saved[..end].ends_with(rest_of_line) {
                return Err(create_verification_error().at(location));
            }
            let start = end - rest_of_line.len();
            let line_start = saved[..start].rfind(['\r', '\n']).map_or(0, |index| index + 1);
            let bytes = match line_endings.get(location.line - 1) {
                Some(line_end) if span.get_text(sources).ends_with('\n') => line_start..line_end.end,
                _ => start..start + location.span.len(),
            };
            // An inserted line needs the indentation or the quote marker of its block.
            let prefix = saved[line_start..end].strip_suffix(&*location.text).unwrap_or_default();
            let line_break = format!("\n{}", prefix.trim_start_matches('\u{feff}'));
            replacements.insert(Span::new(0, bytes), replacement.replace('\n', &line_break));
        }
        edited.insert(name.clone(), apply_source_edits(saved, 0, &replacements).into());
    }
    verify_edits(sketch, edits, &edited)?;
    Ok(edited)
}

/// Reads each file in `names` that exists on disk.
pub fn read_existing_files<'a>(files: &Files, names: impl Iterator<Item = &'a String>) -> Result<Snapshot> {
    let mut texts = Snapshot::new();
    for name in names {
        let path = files.resolve_disk_path(name)?;
        if path.exists() {
            texts.insert(
                name.clone(),
                read_text(&path, &files.to_display_path(name), limits::LESSON_BYTES)?.into(),
            );
        }
    }
    Ok(texts)
}

/// Overwrites the files with `edited`. Fails if any on-disk contents differ from `before`.
pub fn replace_files(files: &Files, before: &Snapshot, edited: &Snapshot) -> Result<()> {
    files.check_directory_exists(files.name())?;
    let on_disk = read_existing_files(files, edited.keys())?;
    let mut writes = Vec::new();
    for (name, text) in edited {
        if on_disk.get(name) != before.get(name) {
            return Err(Diagnostic::error(format!(
                "write aborted: {name} has changed on disk since it was read"
            )));
        }
        // The opened file is written last, so that the window does not reload it with stale includes.
        let position = if name == files.name() { writes.len() } else { 0 };
        writes.insert(position, (files.resolve_disk_path(name)?, text.as_bytes()));
    }
    output::rewrite_files(writes)
}

fn create_verification_error() -> Diagnostic {
    Diagnostic::error("cannot replace this value without changing other source text, so nothing was written")
}

/// Returns `text` with those `edits` applied whose source index is `source`.
fn apply_source_edits(text: &str, source: usize, edits: &BTreeMap<Span, String>) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, replacement) in edits.iter().filter(|(span, _)| span.source as usize == source) {
        result += &text[copied..span.to_byte_range().start];
        result += replacement;
        copied = span.to_byte_range().end;
    }
    result + &text[copied..]
}

/// Reparses the sketch from the `edited` files, and fails unless it differs by exactly the `edits`.
fn verify_edits(sketch: &LoadedSketch, edits: &BTreeMap<Span, String>, edited: &Snapshot) -> Result<()> {
    let mut texts = sketch.files.snapshot().clone();
    texts.extend(edited.clone());
    let mut files = sketch.files.with_snapshot(&texts);
    let lesson = Lesson::from_assets(&mut files).ok().filter(|lesson| sketch.step < lesson.blocks.len());
    let reread = lesson.and_then(|lesson| lesson.load_sketch(sketch.step, &mut files).ok());
    let new_sources = reread.map_or_default(|reread| reread.sources);

    let old_sources = &sketch.prepared.sketch.sources;
    for (index, old) in old_sources.iter().enumerate() {
        let expected = apply_source_edits(&old.text, index, edits);
        let is_expected = new_sources.get(index).is_some_and(|new| *new.text == *expected);
        if !is_expected {
            return Err(create_edit_error(old_sources, index, edits));
        }
    }
    Ok(())
}

/// Creates the error for the first of `edits` in the source at `index`.
fn create_edit_error(sources: &[Source], index: usize, edits: &BTreeMap<Span, String>) -> Diagnostic {
    let first = edits.keys().find(|span| span.source as usize == index).or(edits.keys().next());
    first.map_or_else(create_verification_error, |span| {
        create_verification_error().at(span.to_location(sources))
    })
}

/// Returns whether one of `edits` merges adjacent tokens, by removing a token boundary at its start or end.
fn merges_tokens(old: &Source, source: usize, edits: &BTreeMap<Span, String>, new_text: &str) -> bool {
    let token_ends =
        |text: &str| -> HashSet<usize> { lex_text(text).map(|lexeme| lexeme.bytes.end).collect() };
    let (old_ends, new_ends) = (token_ends(&old.text), token_ends(new_text));
    // End offsets of the previous edit in the old and new texts.
    let (mut old_end, mut new_end) = (0, 0);
    for (span, replacement) in edits.iter().filter(|(span, _)| span.source as usize == source) {
        let new_start = new_end + span.to_byte_range().start - old_end;
        old_end = span.to_byte_range().end;
        new_end = new_start + replacement.len();
        let joins_before = old_ends.contains(&span.to_byte_range().start)
            && !new_ends.contains(&new_start)
            && !replacement.starts_with(' ');
        if joins_before || (old_ends.contains(&old_end) && !new_ends.contains(&new_end)) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::Arc;

    use super::*;
    use crate::live::overrides::ValueOverrides;

    const ENTRY: &str = "void mainImage(out vec4 c, in vec2 p) { c = vec4(k()); }";

    fn edit_first_number(sketch: &Arc<LoadedSketch>, value: f32) -> BTreeMap<Span, String> {
        let mut overrides = ValueOverrides::default();
        overrides.set_number(sketch, 0, Some(value));
        overrides.compute_edits(sketch)
    }

    fn edit_first_control(sketch: &LoadedSketch) -> BTreeMap<Span, String> {
        let mut overrides = ValueOverrides::default();
        overrides.set_control(sketch.prepared.controls[0].clone(), [0.25, 0.0, 0.0]);
        overrides.compute_edits(sketch)
    }

    fn load_with_function(function: &str) -> Arc<LoadedSketch> {
        LoadedSketch::load_first_step(Files::in_memory("a.glsl", &format!("{function}\n{ENTRY}")))
    }

    #[test]
    fn written_number_remains_a_separate_token() {
        for (before, value, after) in [
            ("float k(){return.500;}", 0.515, "float k(){return 0.515;}"),
            ("float k(){return.500;}", -0.5, "float k(){return-0.5;}"),
            ("float k(){return-.5;}", 0.25, "float k(){return 0.25;}"),
            ("float k(){return iTime-.5;}", -0.25, "float k(){return iTime- -0.25;}"),
            ("#define K2.5\nfloat k(){return K2;}", 2.0, "#define K2 2.0\nfloat k(){return K2;}"),
        ] {
            let sketch = load_with_function(before);
            let edited = apply_file_edits(&sketch, &edit_first_number(&sketch, value)).unwrap();
            assert_eq!(&*edited["a.glsl"], format!("{after}\n{ENTRY}"));
        }
    }

    #[test]
    fn rejects_edit_that_merges_two_tokens() {
        let sketch = load_with_function("float k(){return.500;}");
        let edits = BTreeMap::from([(sketch.get_numbers()[0].literal.span, "0.515".to_owned())]);
        assert_eq!(apply_file_edits(&sketch, &edits).unwrap_err().place.unwrap().line, 1);
    }

    const SLIDERS: &str =
        "// @slider a 0 1 0.5\n// @slider b 0 1 0.5\nvoid main() { gl_FragColor = vec4(a); }\n";

    #[test]
    fn changes_only_the_value_for_any_line_ending_or_indentation() {
        let indented: String = SLIDERS.lines().map(|line| format!("  {line}\n")).collect();
        for (name, text) in [
            ("a.glsl", format!("\u{feff}{}", SLIDERS.replace('\n', "\r\n"))),
            ("a.glsl", SLIDERS.replace('\n', "\r")),
            ("a.md", format!("- é\n\n  ```glsl\n{indented}  ```\n")),
            ("a.org", format!("#+begin_src glsl\n\n{SLIDERS}#+end_src\n")),
        ] {
            let sketch = LoadedSketch::load_first_step(Files::in_memory(name, &text));
            let edited = apply_file_edits(&sketch, &edit_first_control(&sketch)).unwrap();
            assert_eq!(&*edited[name], text.replace("a 0 1 0.5", "a 0 1 0.25"));
        }
    }

    #[test]
    fn rejects_edit_with_incorrect_line_number() {
        let mut sketch = LoadedSketch::load_first_step(Files::in_memory("a.glsl", SLIDERS));
        Arc::get_mut(&mut sketch).unwrap().prepared.sketch.sources[0].first_line += 1;
        assert!(apply_file_edits(&sketch, &edit_first_control(&sketch)).is_err());
    }

    #[test]
    fn preserves_hard_links_and_rejects_changed_or_read_only_files() {
        let directory = tempfile::tempdir().unwrap();
        let (path, link) = (directory.path().join("a.glsl"), directory.path().join("link"));
        fs::write(&path, "old").unwrap();
        fs::hard_link(&path, &link).unwrap();
        let files = Files::open(&path, None).unwrap();
        let create_snapshot = |text: &str| Snapshot::from([("a.glsl".into(), text.into())]);
        replace_files(&files, &create_snapshot("old"), &create_snapshot("new")).unwrap();
        assert_eq!(fs::read_to_string(&link).unwrap(), "new");

        assert!(replace_files(&files, &create_snapshot("old"), &create_snapshot("newer")).is_err());
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();
        assert!(replace_files(&files, &create_snapshot("new"), &create_snapshot("newer")).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    }
}
