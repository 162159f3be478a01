//! The text being edited, with its selection and undo history. Positions are byte offsets.

use std::ops::Range;

use super::line_kinds::{self, LineKind};

/// Size of the undo history above which the oldest steps are discarded.
const MAX_UNDO_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextSelection {
    pub anchor: usize,
    pub caret: usize,
}

impl TextSelection {
    pub fn from_position(position: usize) -> Self {
        Self { anchor: position, caret: position }
    }

    pub fn from_range(bytes: Range<usize>) -> Self {
        Self { anchor: bytes.start, caret: bytes.end }
    }

    pub fn to_range(self) -> Range<usize> {
        self.anchor.min(self.caret)..self.anchor.max(self.caret)
    }
}

/// The kind of an edit. Consecutive edits of the same kind are undone together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EditKind {
    Typing,
    Deleting,
    /// An external save, or a number drag.
    External,
    /// An edit that is never merged with another.
    Single,
}

/// The replacement that reverts an edit.
struct UndoStep {
    bytes: Range<usize>,
    text: String,
    selection: TextSelection,
    /// Whether the previous step on its stack is undone together with it.
    is_joined: bool,
}

pub struct TextBuffer {
    text: String,
    is_document: bool,
    line_starts: Vec<usize>,
    line_kinds: Vec<LineKind>,
    selection: TextSelection,
    undo: Vec<UndoStep>,
    redo: Vec<UndoStep>,
    /// Kind of the latest edit, or `None` if the caret has moved since.
    last_edit_kind: Option<EditKind>,
    /// Counter that is incremented on every change to the text.
    pub revision: u64,
    /// The x coordinate that vertical caret movement preserves across shorter lines.
    pub goal_x: Option<f32>,
}

impl Default for TextBuffer {
    fn default() -> Self {
        Self::new("", false)
    }
}

impl TextBuffer {
    /// Creates a buffer. `is_document` means that `text` is prose with shader code blocks.
    pub fn new(text: &str, is_document: bool) -> Self {
        let mut buffer = Self {
            text: text.into(),
            is_document,
            line_starts: Vec::new(),
            line_kinds: Vec::new(),
            selection: TextSelection::default(),
            undo: Vec::new(),
            redo: Vec::new(),
            last_edit_kind: None,
            revision: 0,
            goal_x: None,
        };
        buffer.index_lines();
        buffer
    }

    fn index_lines(&mut self) {
        self.line_starts = vec![0];
        self.line_starts.extend(self.text.match_indices('\n').map(|(newline, _)| newline + 1));
        self.line_kinds = line_kinds::classify_lines(&self.text, self.is_document);
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn count_lines(&self) -> usize {
        self.line_starts.len()
    }

    pub fn find_line_index(&self, position: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= position) - 1
    }

    /// Returns the byte range of `line`, excluding its line ending.
    pub fn get_line_range(&self, line: usize) -> Range<usize> {
        let end = self.line_starts.get(line + 1).map_or(self.text.len(), |next| next - 1);
        self.line_starts[line]..end
    }

    pub fn get_line(&self, line: usize) -> &str {
        &self.text[self.get_line_range(line)]
    }

    pub fn get_line_kind(&self, line: usize) -> LineKind {
        self.line_kinds[line]
    }

    pub fn selection(&self) -> TextSelection {
        self.selection
    }

    pub fn caret(&self) -> usize {
        self.selection.caret
    }

    pub fn get_caret_line(&self) -> usize {
        self.find_line_index(self.caret())
    }

    pub fn get_selected_text(&self) -> &str {
        &self.text[self.selection.to_range()]
    }

    pub fn set_selection(&mut self, selection: TextSelection) {
        let clamp = |position| self.text.floor_char_boundary(position);
        self.selection = TextSelection { anchor: clamp(selection.anchor), caret: clamp(selection.caret) };
        self.last_edit_kind = None;
        self.goal_x = None;
    }

    /// Moves the caret. The anchor also moves unless `extends` is true.
    pub fn move_caret(&mut self, caret: usize, extends: bool) {
        self.set_selection(TextSelection {
            anchor: if extends { self.selection.anchor } else { caret },
            caret,
        });
    }

    /// Replaces `bytes` with `text`, and moves the caret to its end.
    pub fn replace_range(&mut self, bytes: Range<usize>, text: &str, kind: EditKind) {
        if bytes.is_empty() && text.is_empty() {
            return;
        }
        let selection = TextSelection::from_position(bytes.start + text.len());
        let is_joined = kind != EditKind::Single && self.last_edit_kind == Some(kind);
        let step = self.apply_step(UndoStep { bytes, text: text.into(), selection, is_joined });
        self.undo.push(step);
        self.redo.clear();
        self.last_edit_kind = Some(kind);
        let mut retained_bytes = 0;
        let last_evicted = self.undo.iter().rposition(|step| {
            retained_bytes += size_of::<UndoStep>() + step.text.len();
            retained_bytes > MAX_UNDO_BYTES
        });
        self.undo.drain(..last_evicted.unwrap_or(0));
    }

    /// Sets the text to `new` with one edit, and maps the selection through that edit.
    pub fn sync_text(&mut self, new: &str) {
        if self.text == new {
            return;
        }
        let prefix_length = self.text.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
        let start = new.floor_char_boundary(prefix_length);
        let backwards = self.text[start..].bytes().rev().zip(new[start..].bytes().rev());
        let suffix_length = backwards.take_while(|(old, new)| old == new).count();
        let new_end = new.ceil_char_boundary(new.len() - suffix_length);
        let old_end = self.text.len() - (new.len() - new_end);
        let map_position = |position: usize| {
            if position >= old_end {
                position - old_end + new_end
            } else {
                new.floor_char_boundary(position.min(new_end))
            }
        };
        let selection = TextSelection {
            anchor: map_position(self.selection.anchor),
            caret: map_position(self.selection.caret),
        };
        self.replace_range(start..old_end, &new[start..new_end], EditKind::External);
        self.selection = selection;
    }

    /// Applies `step`, and returns its inverse.
    fn apply_step(&mut self, step: UndoStep) -> UndoStep {
        let inverse = UndoStep {
            bytes: step.bytes.start..step.bytes.start + step.text.len(),
            text: self.text[step.bytes.clone()].into(),
            selection: self.selection,
            is_joined: step.is_joined,
        };
        self.text.replace_range(step.bytes, &step.text);
        self.index_lines();
        self.set_selection(step.selection);
        self.revision += 1;
        inverse
    }

    pub fn undo_edit(&mut self) {
        while let Some(step) = self.undo.pop() {
            let is_joined = step.is_joined;
            let inverse = self.apply_step(step);
            self.redo.push(inverse);
            if !is_joined {
                return;
            }
        }
    }

    pub fn redo_edit(&mut self) {
        while let Some(step) = self.redo.pop() {
            let inverse = self.apply_step(step);
            self.undo.push(inverse);
            if !self.redo.last().is_some_and(|next| next.is_joined) {
                return;
            }
        }
    }
}

#[cfg(test)]
impl TextBuffer {
    /// Creates a buffer in which `|` marks the caret and an optional `^` marks the anchor.
    pub fn from_marked_text(text: &str) -> Self {
        let caret = text.replace('^', "").find('|').unwrap();
        let anchor = text.replace('|', "").find('^').unwrap_or(caret);
        let mut buffer = Self::new(&text.replace(['|', '^'], ""), false);
        buffer.set_selection(TextSelection { anchor, caret });
        buffer
    }

    pub fn to_marked_text(&self) -> String {
        let mut text = self.text.clone();
        let TextSelection { anchor, caret } = self.selection;
        text.insert(caret, '|');
        if anchor != caret {
            text.insert(anchor + usize::from(anchor > caret), '^');
        }
        text
    }
}

#[test]
fn undo_and_redo_apply_one_word_at_a_time() {
    let mut buffer = TextBuffer::from_marked_text("é|;");
    for character in "one two".chars() {
        buffer.type_text(&character.to_string());
    }
    buffer.undo_edit();
    assert_eq!(buffer.to_marked_text(), "éone|;");
    buffer.undo_edit();
    assert_eq!(buffer.to_marked_text(), "é|;");
    buffer.redo_edit();
    assert_eq!(buffer.to_marked_text(), "éone|;");
    buffer.redo_edit();
    assert_eq!(buffer.to_marked_text(), "éone two|;");
}

#[test]
fn external_change_preserves_selection() {
    let mut buffer = TextBuffer::from_marked_text("é a ^b| ã");
    buffer.sync_text("è new a b ã");
    assert_eq!(buffer.to_marked_text(), "è new a ^b| ã");
    buffer.sync_text("è new a b ţ");
    assert_eq!(buffer.to_marked_text(), "è new a ^b| ţ");
    buffer.undo_edit();
    assert_eq!(buffer.text(), "é a b ã");
}
