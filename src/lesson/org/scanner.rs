//! Finds the closing delimiters of Org inline markup in a paragraph.
//!
//! Results are cached, so that a paragraph with many unclosed delimiters is scanned in linear time.

use std::collections::HashMap;

pub struct InlineScanner<'t> {
    pub text: &'t str,
    newlines: Vec<usize>,
    /// The last offset found for each closing delimiter; `None` if no occurrence remains.
    closings: HashMap<&'static str, Option<usize>>,
    emphasis_ends: HashMap<u8, Option<usize>>,
    /// Maps the byte offset of each opening bracket to the offset of its closing bracket; other entries are 0.
    /// Computed lazily.
    bracket_ends: Vec<usize>,
}

impl<'t> InlineScanner<'t> {
    pub fn new(text: &'t str) -> Self {
        let newlines = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self {
            text,
            newlines,
            closings: HashMap::new(),
            emphasis_ends: HashMap::new(),
            bracket_ends: Vec::new(),
        }
    }

    /// Returns the number of newlines before the byte `offset`.
    pub fn count_lines_before(&self, offset: usize) -> usize {
        self.newlines.partition_point(|&newline| newline < offset)
    }

    pub fn peek_char_before(&self, offset: usize) -> Option<char> {
        self.text[..offset].chars().next_back()
    }

    pub fn peek_char_at(&self, offset: usize) -> Option<char> {
        self.text.get(offset..)?.chars().next()
    }

    /// Returns the text from `offset`, truncated to the maximum length of a link or target (2,048 bytes).
    pub fn get_lookahead_text(&self, offset: usize) -> &'t str {
        &self.text[offset..self.text.floor_char_boundary(offset + 2048)]
    }

    /// Finds the first `delimiter` at or after `from`, which must not decrease between calls.
    pub fn find_delimiter(&mut self, delimiter: &'static str, from: usize) -> Option<usize> {
        if let Some(&cached) = self.closings.get(delimiter)
            && cached.is_none_or(|offset| offset >= from)
        {
            return cached;
        }
        let found = self.text.get(from..)?.find(delimiter).map(|offset| from + offset);
        self.closings.insert(delimiter, found);
        found
    }

    /// Returns the offset of the marker that closes the emphasis, such as `*bold*`, that opens at `start`.
    pub fn find_emphasis_end(&mut self, start: usize) -> Option<usize> {
        let may_open =
            self.peek_char_before(start).is_none_or(|before| is_space(before) || "-('\"{".contains(before));
        if !may_open || is_space(self.peek_char_at(start + 1)?) {
            return None;
        }
        let (bytes, from) = (self.text.as_bytes(), start + 2);
        let marker = bytes[start];
        let end = match self.emphasis_ends.get(&marker) {
            Some(&cached) if cached.is_none_or(|offset| offset >= from) => cached,
            _ => (from..bytes.len()).find(|&offset| bytes[offset] == marker && self.is_emphasis_end(offset)),
        };
        self.emphasis_ends.insert(marker, end);
        end.filter(|&end| self.count_lines_before(end) <= self.count_lines_before(start) + 1)
    }

    fn is_emphasis_end(&self, offset: usize) -> bool {
        let has_valid_suffix = self
            .peek_char_at(offset + 1)
            .is_none_or(|after| is_space(after) || "-.,:!?;'\")}\\[".contains(after));
        has_valid_suffix && self.peek_char_before(offset).is_some_and(|before| !is_space(before))
    }

    /// Returns the offset of the bracket that closes the `[`, `{` or `(` at `start`.
    pub fn find_closing_bracket(&mut self, start: usize) -> Option<usize> {
        if self.bracket_ends.is_empty() {
            self.bracket_ends = pair_brackets(self.text);
        }
        self.bracket_ends.get(start).copied().filter(|&end| end > 0)
    }
}

fn pair_brackets(text: &str) -> Vec<usize> {
    let mut bracket_ends = vec![0; text.len()];
    let mut open = [Vec::new(), Vec::new(), Vec::new()];
    for (offset, byte) in text.bytes().enumerate() {
        let kind = match byte {
            b'[' | b']' => 0,
            b'{' | b'}' => 1,
            b'(' | b')' => 2,
            _ => continue,
        };
        if matches!(byte, b'[' | b'{' | b'(') {
            open[kind].push(offset);
        } else if let Some(start) = open[kind].pop() {
            bracket_ends[start] = offset;
        }
    }
    bracket_ends
}

/// Returns whether `character` is whitespace in Org. That includes U+200B (zero-width space), which allows emphasis
/// inside a word.
fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{200b}'
}
