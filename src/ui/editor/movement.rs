//! Computes target positions for caret movement.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::buffer::TextBuffer;

pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl TextBuffer {
    /// Returns the start of the grapheme cluster before the caret.
    pub fn find_previous_grapheme(&self) -> usize {
        self.caret() - self.text()[..self.caret()].graphemes(true).next_back().map_or(0, str::len)
    }

    pub fn find_next_grapheme(&self) -> usize {
        self.caret() + self.text()[self.caret()..].graphemes(true).next().map_or(0, str::len)
    }

    pub fn find_previous_word(&self) -> usize {
        let before = self.text()[..self.caret()].trim_end_matches([' ', '\t']);
        match before.chars().next_back() {
            Some('\n') if before.len() == self.caret() => before.len() - 1,
            Some('\n') | None => before.len(),
            Some(last) => before.trim_end_matches(|other| is_same_class(other, last)).len(),
        }
    }

    pub fn find_next_word(&self) -> usize {
        let after = self.text()[self.caret()..].trim_start_matches([' ', '\t']);
        let rest = match after.chars().next() {
            Some('\n') => &after[1..],
            Some(first) => after.trim_start_matches(|other| is_same_class(other, first)),
            None => after,
        };
        self.text().len() - rest.len()
    }

    /// Returns the end of the line's indentation, or the line's start if the caret is already there.
    pub fn find_line_home(&self) -> usize {
        let line = self.get_caret_line();
        let start = self.get_line_range(line).start;
        let first_word = start + self.get_indentation(line).len();
        if self.caret() == first_word { start } else { first_word }
    }

    pub fn get_indentation(&self, line: usize) -> &str {
        let text = self.get_line(line);
        &text[..text.len() - text.trim_start_matches([' ', '\t']).len()]
    }

    pub fn find_word_range(&self, position: usize) -> Range<usize> {
        let (before, after) = self.text().split_at(position);
        let start = before.trim_end_matches(is_word_character).len();
        start..self.text().len() - after.trim_start_matches(is_word_character).len()
    }

    /// Returns the byte range of `line`, including its line ending.
    pub fn get_full_line_range(&self, line: usize) -> Range<usize> {
        let bytes = self.get_line_range(line);
        bytes.start..self.text().len().min(bytes.end + 1)
    }
}

/// Returns whether `one` and `other` are both word characters, or both punctuation.
fn is_same_class(one: char, other: char) -> bool {
    !one.is_whitespace() && is_word_character(one) == is_word_character(other)
}

#[test]
fn caret_moves_by_graphemes_and_words() {
    assert_eq!(TextBuffer::from_marked_text("ae\u{301}|").find_previous_grapheme(), 1);
    assert_eq!(TextBuffer::from_marked_text("a += é_2 |").find_previous_word(), 5);
    assert_eq!(TextBuffer::from_marked_text("a| += b").find_next_word(), 4);
    assert_eq!(TextBuffer::from_marked_text("a\n|b").find_previous_word(), 1);
}
