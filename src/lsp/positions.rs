//! Converts between paths and `file:` URIs, and between byte offsets and UTF-16 positions.

use std::ops::Range;
use std::path::{Path, PathBuf};

use gen_lsp_types::{self as protocol, Position, TextEdit, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::analysis::{FileEdit, IndexedText};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

/// A document's text, with the line index and byte order mark flag that position conversion requires.
#[derive(Clone)]
pub struct EditorText {
    pub uri: Uri,
    pub indexed: IndexedText,
    /// Whether the editor's text starts with a byte order mark, which `indexed` omits but first-line columns count.
    pub has_bom: bool,
}

impl EditorText {
    fn get_bom_width(&self, line: usize) -> usize {
        usize::from(self.has_bom && line == 0)
    }

    /// Converts `position` to a byte offset, clamped to the end of its line.
    pub fn to_offset(&self, position: Position) -> usize {
        let line = self.indexed.get_line_range(position.line as usize);
        let target_units =
            (position.character as usize).saturating_sub(self.get_bom_width(position.line as usize));
        let mut units = 0;
        for (index, character) in self.indexed.text[line.clone()].char_indices() {
            units += character.len_utf16();
            if units > target_units {
                return line.start + index;
            }
        }
        line.end
    }

    fn to_position(&self, offset: usize) -> Position {
        let offset = self.indexed.text.floor_char_boundary(offset);
        let line = self.indexed.find_line_index(offset);
        let before = &self.indexed.text[self.indexed.get_line_range(line).start..offset];
        let units = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        Position::new(line as u32, (units + self.get_bom_width(line)) as u32)
    }

    pub fn to_range(&self, bytes: Range<usize>) -> protocol::Range {
        protocol::Range::new(self.to_position(bytes.start), self.to_position(bytes.end))
    }

    pub fn convert_edit(&self, edit: &FileEdit) -> TextEdit {
        TextEdit::new(self.to_range(edit.range.to_byte_range()), edit.text.clone())
    }

    /// Returns the URI of `real_file` through the same symbolic links as `self.uri`. Editors treat each distinct
    /// path to a file as a separate buffer.
    pub fn resolve_uri(&self, real_file: &Path) -> Uri {
        let document_path = uri_to_path(self.uri.as_ref()).unwrap_or_default();
        let linked_file = document_path.ancestors().skip(1).find_map(|directory| {
            Some(directory.join(real_file.strip_prefix(directory.canonicalize().ok()?).ok()?))
        });
        path_to_uri(linked_file.as_deref().unwrap_or(real_file)).into()
    }
}

/// Converts a `file:` URI to a path. Returns `None` for other schemes, such as `untitled:1`.
pub fn uri_to_path(uri: &str) -> Option<PathBuf> {
    let decoded = percent_decode_str(uri.strip_prefix("file:")?).decode_utf8().ok()?;
    let local = ["///", "//localhost/"].iter().find(|start| decoded.starts_with(**start));
    let path = &decoded[local.map_or(0, |start| start.len() - 1)..];
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    Some(path[usize::from(has_drive)..].into())
}

pub fn path_to_uri(path: &Path) -> String {
    let mut path = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        let plain = path.replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "").replace('\\', "/");
        path = plain.strip_prefix("//").map_or_else(|| format!("/{plain}"), String::from);
    }
    format!("file://{}", utf8_percent_encode(&path, ESCAPED))
}

#[test]
fn columns_count_utf16_units_and_a_byte_order_mark() {
    let text = EditorText { uri: "".into(), indexed: IndexedText::new("é😀x\nab".into()), has_bom: true };
    for (offset, line, character) in [(0, 0, 1), (2, 0, 2), (6, 0, 4), (7, 0, 5), (9, 1, 1)] {
        assert_eq!(text.to_position(offset), Position { line, character });
        assert_eq!(text.to_offset(Position { line, character }), offset);
    }
    let beyond = [(0, 3), (0, 99), (u32::MAX, 0)];
    assert_eq!(beyond.map(|(line, character)| text.to_offset(Position { line, character })), [2, 7, 10]);
}

#[cfg(unix)]
#[test]
fn path_round_trips_through_uri() {
    let path = Path::new("/my shaders/é #1%.glsl");
    assert_eq!(path_to_uri(path), "file:///my%20shaders/%C3%A9%20%231%25.glsl");
    assert_eq!(uri_to_path(&path_to_uri(path)).as_deref(), Some(path));
    for uri in ["file:/a.glsl", "file://localhost/a.glsl"] {
        assert_eq!(uri_to_path(uri), Some("/a.glsl".into()));
    }
}
