//! Maps the lines of a new text to the lines of an older one.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// Timeout after which the diff is approximate. It is short because the diff adds to keystroke latency.
const DIFF_TIMEOUT: Duration = Duration::from_millis(4);

/// A mapping from new to old line indices, both 0-based.
#[derive(Default)]
pub struct LineMap {
    /// Old line index for each new line.
    old_lines: Vec<Option<usize>>,
}

impl LineMap {
    pub fn new(old: &str, new: &str) -> Self {
        Self::with_timeout(DIFF_TIMEOUT, old, new)
    }

    /// Like [`Self::new`], but with a 1 s timeout, so it is exact unless the text was almost entirely rewritten.
    pub fn with_long_timeout(old: &str, new: &str) -> Self {
        Self::with_timeout(Duration::from_secs(1), old, new)
    }

    fn with_timeout(timeout: Duration, old: &str, new: &str) -> Self {
        let old: Vec<&str> = old.split('\n').collect();
        let new: Vec<&str> = new.split('\n').collect();
        let mut old_lines = vec![None; new.len()];
        let deadline = Some(Instant::now() + timeout);
        for operation in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
            if operation.tag() == DiffTag::Equal {
                for (old_line, new_line) in operation.old_range().zip(operation.new_range()) {
                    old_lines[new_line] = Some(old_line);
                }
            }
        }
        Self { old_lines }
    }

    /// Returns the old index of `new_line`, or `None` if it was inserted or changed.
    pub fn get_old_line(&self, new_line: usize) -> Option<usize> {
        self.old_lines.get(new_line).copied().flatten()
    }

    /// Returns the indices of inserted and changed lines, and of lines that follow a deletion.
    pub fn find_changed_lines(&self) -> Vec<usize> {
        let is_contiguous = |line: usize| {
            let expected = if line == 0 { Some(0) } else { self.get_old_line(line - 1).map(|old| old + 1) };
            self.get_old_line(line).is_some_and(|old| expected.is_none_or(|expected| expected == old))
        };
        (0..self.old_lines.len()).filter(|&line| !is_contiguous(line)).collect()
    }
}

/// Returns the byte range of each line ending (LF, CR or CRLF) in `text`.
pub fn find_line_endings(text: &str) -> Vec<Range<usize>> {
    let mut ends: Vec<Range<usize>> = Vec::new();
    for (offset, end) in text.match_indices(['\r', '\n']) {
        match ends.last_mut() {
            Some(last) if end == "\n" && text[..offset].ends_with('\r') => last.end += 1,
            Some(_) | None => ends.push(offset..offset + 1),
        }
    }
    ends
}

#[test]
fn maps_lines_across_insertions_and_deletions() {
    let map = LineMap::new("a\nb\nc\nd\ne", "new\na\nB\nc\ne");
    assert_eq!([0, 1, 2, 3, 4].map(|line| map.get_old_line(line)), [None, Some(0), None, Some(2), Some(4)]);
    assert_eq!(map.find_changed_lines(), [0, 2, 4]);
}
