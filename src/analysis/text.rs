//! Byte ranges in files, and the mapping between a file and a block extracted from it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::base::diagnostic::Place;
use crate::base::source::Source;

/// A byte range in a file's normalized text (no byte order mark, LF line endings).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileRange {
    pub file: PathBuf,
    pub start: usize,
    pub end: usize,
}

impl FileRange {
    pub fn new(file: impl Into<PathBuf>, bytes: Range<usize>) -> Self {
        Self { file: file.into(), start: bytes.start, end: bytes.end }
    }

    pub fn to_byte_range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.start <= other.start && other.end <= self.end && self.file == other.file
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileEdit {
    pub range: FileRange,
    pub text: String,
}

/// A text with an index of line start offsets. Line indices start at 0.
#[derive(Clone, Debug)]
pub struct IndexedText {
    pub text: Arc<str>,
    line_starts: Arc<[usize]>,
}

impl IndexedText {
    pub fn new(text: Arc<str>) -> Self {
        let after_newlines = text.match_indices('\n').map(|(newline, _)| newline + 1);
        Self { line_starts: [0].into_iter().chain(after_newlines).collect(), text }
    }

    pub fn find_line_index(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// Returns the byte range of `line`, excluding the newline. A line past the last is an empty range at the end
    /// of the text.
    pub fn get_line_range(&self, line: usize) -> Range<usize> {
        let start = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        start..self.line_starts.get(line.saturating_add(1)).map_or(self.text.len(), |next| next - 1)
    }

    /// Returns the offset `distance` bytes before the end of `line`. Blocks have line prefixes such as indentation
    /// stripped, so only their line ends align with the file's.
    fn get_offset_from_line_end(&self, line: usize, distance: usize) -> usize {
        let bytes = self.get_line_range(line);
        self.text.floor_char_boundary(bytes.end.saturating_sub(distance).max(bytes.start))
    }

    /// Returns the byte range of `location`, which must be in this file.
    pub fn resolve_location(&self, location: &Place) -> Range<usize> {
        let line = location.line.saturating_sub(1);
        let line_text = &self.text[self.get_line_range(line)];
        // Some locations omit their line's trailing whitespace.
        let count_trailing_spaces = |text: &str| text.len() - text.trim_end().len();
        let length = location.text.len()
            + count_trailing_spaces(line_text).saturating_sub(count_trailing_spaces(&location.text));
        let offset = |column: usize| self.get_offset_from_line_end(line, length.saturating_sub(column));
        offset(location.span.start)..offset(location.span.end)
    }
}

/// Maps byte offsets between one source and the file that contains it.
pub struct SourceMap {
    pub file: PathBuf,
    file_text: IndexedText,
    source_text: IndexedText,
    /// Indices of the file's lines that the source covers.
    lines: Range<usize>,
}

impl SourceMap {
    pub fn new(source: &Source, file: PathBuf, file_text: IndexedText) -> Self {
        if source.first_line == 1 && source.text == file_text.text {
            return Self { file, source_text: file_text.clone(), file_text, lines: 0..usize::MAX };
        }
        let lines = source.first_line - 1..source.first_line - 1 + source.text.lines().count();
        Self { file, file_text, source_text: IndexedText::new(Arc::clone(&source.text)), lines }
    }

    pub fn to_file(&self, bytes: Range<usize>) -> FileRange {
        let convert = |offset: usize| {
            let line = self.source_text.find_line_index(offset);
            self.file_text.get_offset_from_line_end(
                self.lines.start + line,
                self.source_text.get_line_range(line).end - offset,
            )
        };
        FileRange::new(&self.file, convert(bytes.start)..convert(bytes.end))
    }

    /// Converts a file `offset` to a source offset. Returns `None` if it is outside the source.
    pub fn to_source(&self, offset: usize) -> Option<usize> {
        let line = self.file_text.find_line_index(offset);
        let distance = self.file_text.get_line_range(line).end.checked_sub(offset)?;
        self.lines
            .contains(&line)
            .then(|| self.source_text.get_offset_from_line_end(line - self.lines.start, distance))
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Returns the range of the word that contains or touches `offset`, or an empty range if there is none.
pub fn find_word_at(text: &str, offset: usize) -> Range<usize> {
    let before = text.as_bytes()[..offset].iter().rev().take_while(|&&byte| is_word_byte(byte)).count();
    let after = text.as_bytes()[offset..].iter().take_while(|&&byte| is_word_byte(byte)).count();
    offset - before..offset + after
}

/// Returns the range of each whole-word occurrence of `word` in `text`.
pub fn find_word<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_word_at = |index: usize| text.as_bytes().get(index).is_some_and(|&byte| is_word_byte(byte));
    let matches = text.match_indices(word).map(|(start, _)| start..start + word.len());
    matches.filter(move |bytes| !is_word_at(bytes.start.wrapping_sub(1)) && !is_word_at(bytes.end))
}

/// Formats `location` as `noise.glsl:12`, for use inside a message.
pub fn format_short_location(location: &Place) -> String {
    format!("{}:{}", location.file.file_name().unwrap_or_default().display(), location.line)
}
