//! Diffs and listings as rows of highlighted segments, shared by the terminal, the window and the site.

use std::ops::Range;
use std::path::Path;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};
use unicode_segmentation::UnicodeSegmentation;

use crate::base::source::Snapshot;
use crate::base::source::normalize_text;
use crate::glsl::lexer::{Lexeme, TokenKind, lex_text};
use crate::listing::highlight::{Role, Runs, highlight_document, highlight_glsl, is_document};

pub const DEFAULT_CONTEXT: usize = 3;
const MAX_PAIR_CANDIDATES: usize = 8;
/// Maximum number of bytes compared word by word in one diff. Beyond this limit, changed words are not marked.
const MAX_COMPARED_BYTES: usize = 1 << 20;
/// Exclusive upper bound on the fraction of changed bytes for two lines to be paired.
const MAX_CHANGE_RATIO: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Same,
    Removed,
    Added,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CodeRun {
    pub text: String,
    pub role: Role,
    /// Whether the text is part of a changed word.
    pub marked: bool,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub change: Change,
    /// Line numbers, from 1.
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub segments: Vec<CodeRun>,
}

#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub old_name: String,
    pub new_name: String,
    pub hunks: Vec<Vec<Row>>,
}

struct Side<'a> {
    lines: Vec<&'a str>,
    runs: Vec<Runs>,
}

impl<'a> Side<'a> {
    fn new(text: &'a str, is_glsl: bool) -> Self {
        let runs = if is_glsl { highlight_glsl(text) } else { highlight_document(text) };
        Self { lines: text.lines().collect(), runs }
    }

    /// Splits `line` wherever its highlighting changes or one of the sorted `marks` starts or ends.
    fn split_line(&self, line: usize, mut marks: &[Range<usize>]) -> Vec<CodeRun> {
        let mut segments = Vec::new();
        for (run, role) in &self.runs[line] {
            let mut start = run.start;
            while start < run.end {
                marks = &marks[marks.iter().take_while(|mark| mark.end <= start).count()..];
                let marked = marks.first().is_some_and(|mark| mark.start <= start);
                let end = marks
                    .first()
                    .map_or(run.end, |mark| if marked { mark.end } else { mark.start })
                    .min(run.end);
                segments.push(CodeRun { text: self.lines[line][start..end].into(), role: *role, marked });
                start = end;
            }
        }
        segments
    }
}

/// Returns a highlighted row for every line of a shader.
pub fn build_listing(text: &str) -> Vec<Row> {
    let side = Side::new(text, true);
    let row = |line: usize| Row {
        change: Change::Same,
        old: None,
        new: Some(line + 1),
        segments: side.split_line(line, &[]),
    };
    (0..side.lines.len()).map(row).collect()
}

impl Diff {
    /// Computes the diff of two named texts, with `context` unchanged lines around each change.
    pub fn new((old_name, old): (&str, &str), (new_name, new): (&str, &str), context: usize) -> Self {
        let is_glsl = !is_document(Path::new(new_name));
        let (old, new) = (Side::new(old, is_glsl), Side::new(new, is_glsl));
        // When the search becomes expensive, this algorithm returns a correct but non-minimal diff.
        let operations = capture_diff_slices(Algorithm::Patience, &old.lines, &new.lines);
        let mut remaining_bytes = MAX_COMPARED_BYTES;
        let mut hunks = Vec::new();
        for group in group_diff_ops(operations, context.min(old.lines.len())) {
            let mut hunk = Vec::new();
            for operation in &group {
                hunk.extend(build_rows(operation, &old, &new, &mut remaining_bytes));
            }
            hunks.push(hunk);
        }
        Self { old_name: old_name.into(), new_name: new_name.into(), hunks }
    }

    /// Returns the diffs of the files that differ between two snapshots, each paired with its opened file's name.
    pub fn compare_snapshots(
        (old_opened, old): (&str, &Snapshot),
        (new_opened, new): (&str, &Snapshot),
    ) -> Vec<Self> {
        let mut others: Vec<&str> = (old.keys().filter(|name| *name != old_opened))
            .chain(new.keys().filter(|name| *name != new_opened))
            .map(String::as_str)
            .collect();
        others.sort_unstable();
        others.dedup();
        let text = |version: &Snapshot, name: &str| {
            version.get(name).map_or(String::new(), |text| normalize_text(text))
        };
        ([(old_opened, new_opened)].into_iter().chain(others.into_iter().map(|name| (name, name))))
            .filter(|&(before, after)| old.get(before) != new.get(after))
            .map(|(before, after)| {
                Self::new((before, &text(old, before)), (after, &text(new, after)), DEFAULT_CONTEXT)
            })
            .filter(|diff| !diff.hunks.is_empty())
            .collect()
    }

    pub fn count_rows(&self, change: Change) -> usize {
        self.hunks.iter().flatten().filter(|row| row.change == change).count()
    }
}

fn build_rows(operation: &DiffOp, old: &Side, new: &Side, remaining_bytes: &mut usize) -> Vec<Row> {
    let (tag, before, after) = operation.as_tag_tuple();
    let mut rows = Vec::new();
    if tag == DiffTag::Equal {
        for (old_line, new_line) in before.zip(after) {
            let segments = new.split_line(new_line, &[]);
            rows.push(Row {
                change: Change::Same,
                old: Some(old_line + 1),
                new: Some(new_line + 1),
                segments,
            });
        }
        return rows;
    }
    let mut new_marks = vec![Vec::new(); after.len()];
    let mut unpaired = 0;
    for line in before {
        let candidates = &new.lines[after.start + unpaired..after.end];
        let mut marks = Vec::new();
        if let Some((index, changes)) = find_most_similar_line(old.lines[line], candidates, remaining_bytes) {
            marks = changes.removed;
            new_marks[unpaired + index] = changes.added;
            unpaired += index + 1;
        }
        let segments = old.split_line(line, &marks);
        rows.push(Row { change: Change::Removed, old: Some(line + 1), new: None, segments });
    }
    for (line, marks) in after.zip(new_marks) {
        let segments = new.split_line(line, &marks);
        rows.push(Row { change: Change::Added, old: None, new: Some(line + 1), segments });
    }
    rows
}

/// Returns the index of the line most similar to `line` among the first few `candidates`, and its word changes.
fn find_most_similar_line(
    line: &str,
    candidates: &[&str],
    remaining_bytes: &mut usize,
) -> Option<(usize, WordChanges)> {
    let mut best = None;
    let mut min_ratio = MAX_CHANGE_RATIO;
    for (index, candidate) in candidates.iter().enumerate().take(MAX_PAIR_CANDIDATES) {
        let Some(left) = remaining_bytes.checked_sub(line.len() + candidate.len()) else { continue };
        *remaining_bytes = left;
        let changes = WordChanges::new(line, candidate);
        if changes.ratio < min_ratio {
            min_ratio = changes.ratio;
            best = Some((index, changes));
        }
    }
    best
}

/// The word-level diff of two lines.
#[derive(Default)]
struct WordChanges {
    /// The fraction of the two lines' bytes that are in changed words.
    ratio: f64,
    removed: Vec<Range<usize>>,
    added: Vec<Range<usize>>,
}

impl WordChanges {
    fn new(old: &str, new: &str) -> Self {
        let (old, new) = (LineWords::new(old), LineWords::new(new));
        let mut changes = Self::default();
        let mut changed_bytes = 0;
        for operation in capture_diff_slices(Algorithm::Myers, &old.words, &new.words) {
            let (tag, before, after) = operation.as_tag_tuple();
            if tag != DiffTag::Equal {
                changed_bytes += old.count_bytes(before.clone()) + new.count_bytes(after.clone());
                changes.removed.extend(old.get_byte_range(before));
                changes.added.extend(new.get_byte_range(after));
            }
        }
        let all_bytes = old.count_bytes(0..old.words.len()) + new.count_bytes(0..new.words.len());
        changes.ratio = changed_bytes as f64 / all_bytes.max(1) as f64;
        changes
    }
}

struct LineWords<'a> {
    starts: Vec<usize>,
    words: Vec<&'a str>,
}

impl<'a> LineWords<'a> {
    fn new(line: &'a str) -> Self {
        let lexemes = lex_text(line).filter(|lexeme| lexeme.kind != TokenKind::Space);
        let (starts, words) = lexemes.flat_map(|lexeme| split_words(line, &lexeme)).unzip();
        Self { starts, words }
    }

    fn count_bytes(&self, words: Range<usize>) -> usize {
        self.words[words].iter().map(|word| word.len()).sum()
    }

    /// Returns the byte range from the first of `words` to the last.
    fn get_byte_range(&self, words: Range<usize>) -> Option<Range<usize>> {
        let last = words.clone().next_back()?;
        Some(self.starts[words.start]..self.starts[last] + self.words[last].len())
    }
}

/// Returns a code lexeme, or each word of a comment or string, with its start offset.
fn split_words<'a>(line: &'a str, lexeme: &Lexeme) -> Vec<(usize, &'a str)> {
    let (start, text) = (lexeme.bytes.start, &line[lexeme.bytes.clone()]);
    if matches!(lexeme.kind, TokenKind::Word | TokenKind::Number | TokenKind::Punctuation) {
        return vec![(start, text)];
    }
    text.split_word_bound_indices()
        .filter(|(_, word)| !word.trim().is_empty())
        .map(|(offset, word)| (start + offset, word))
        .collect()
}

/// Arranges a hunk's rows in two columns, with removed rows beside their replacements.
pub fn pair_rows(hunk: &[Row]) -> Vec<[Option<&Row>; 2]> {
    let mut pairs = Vec::new();
    for run in hunk.chunk_by(|a, b| (a.change == Change::Same) == (b.change == Change::Same)) {
        let [left, right] = [Change::Added, Change::Removed]
            .map(|other| run.iter().filter(|row| row.change != other).collect::<Vec<_>>());
        pairs.extend(
            (0..left.len().max(right.len()))
                .map(|index| [left.get(index).copied(), right.get(index).copied()]),
        );
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_marked_text(row: &Row) -> String {
        row.segments.iter().filter(|segment| segment.marked).map(|segment| segment.text.as_str()).collect()
    }

    #[test]
    fn only_the_changed_number_is_marked() {
        let diff = Diff::new(("a", "x;\nz = mix(0.6, 7.0, t);\n"), ("a", "x;\nz = mix(0.6, 9.5, t);\n"), 3);
        let [same, removed, added] = &diff.hunks[0][..] else { panic!("{diff:?}") };
        assert_eq!((same.old, removed.old, added.new), (Some(1), Some(2), Some(2)));
        assert_eq!((get_marked_text(removed), get_marked_text(added)), ("7.0".into(), "9.5".into()));
        assert_eq!(pair_rows(&diff.hunks[0]).len(), 2);
    }

    #[test]
    fn pairs_a_changed_line_with_the_most_similar_line() {
        let diff = Diff::new(("a", "float ink = p.x;"), ("a", "float zoom = 2.0;\nfloat ink = p.y;"), 3);
        assert_eq!(diff.hunks[0].iter().map(get_marked_text).collect::<Vec<_>>(), ["x", "", "y"]);
    }

    #[test]
    fn ignores_line_endings_and_byte_order_mark() {
        let version = |text: &str| Snapshot::from([("a".into(), text.into())]);
        assert!(
            Diff::compare_snapshots(("a", &version("x\ny\n")), ("a", &version("\u{feff}x\r\ny"))).is_empty()
        );
    }
}
