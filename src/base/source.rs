//! Source texts and byte spans in them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Place, Result};

/// A shader file, or one block of a lesson.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// A block's name, or a file's path relative to the opened file's directory.
    pub name: String,
    /// The file that contains the text.
    pub file: PathBuf,
    /// The 1-based line of `file` on which the text starts.
    pub first_line: usize,
    /// The text, with no byte order mark and with `\n` line ends.
    pub text: Arc<str>,
}

impl Source {
    /// Creates the source of a whole file, normalizing the line endings of `contents`.
    pub(crate) fn from_file(name: String, file: PathBuf, contents: &str) -> Self {
        Self { name, file, first_line: 1, text: normalize_text(contents).into() }
    }
}

/// File contents exactly as saved, by path relative to the opened file's directory.
pub type Snapshot = BTreeMap<String, Arc<str>>;

/// A byte range in one of a sketch's sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    /// The index of the source.
    pub source: u32,
    /// The start byte offset, inclusive.
    pub start: u32,
    /// The end byte offset, exclusive.
    pub end: u32,
}

impl Span {
    pub(crate) fn new(source: usize, bytes: Range<usize>) -> Self {
        Self { source: source as u32, start: bytes.start as u32, end: bytes.end as u32 }
    }

    /// Returns the byte range in the source.
    pub fn to_byte_range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Returns the text that the span covers.
    pub fn get_text(self, sources: &[Source]) -> &str {
        &sources[self.source as usize].text[self.to_byte_range()]
    }

    /// Returns the location for a diagnostic, truncated to the span's first line.
    pub fn to_location(self, sources: &[Source]) -> Place {
        self.to_location_in(&sources[self.source as usize])
    }

    pub(crate) fn to_location_in(self, source: &Source) -> Place {
        let Range { start, end } = self.to_byte_range();
        let (before, after) = source.text.split_at(start);
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = start + after.find('\n').unwrap_or(after.len());
        Place {
            file: source.file.clone(),
            line: source.first_line + before.bytes().filter(|&byte| byte == b'\n').count(),
            text: source.text[line_start..line_end].into(),
            span: start - line_start..end.min(line_end) - line_start,
        }
    }
}

/// Strips the byte order mark from `text` and converts its line endings to LF.
pub(crate) fn normalize_text(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Decodes a file's `bytes` as UTF-8. `display_path` names the file in the error.
pub(crate) fn decode_utf8(bytes: Vec<u8>, display_path: &Path) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        Diagnostic::error(format!("{} is not UTF-8 text", display_path.display()))
            .at(Place::whole_line(display_path, &String::from_utf8_lossy(error.as_bytes()), line))
            .help("save the file with UTF-8 encoding")
    })
}
