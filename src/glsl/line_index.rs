//! Maps byte offsets to line numbers in logarithmic time.

use crate::base::source::Source;

pub struct LineIndex {
    first_line: usize,
    newline_offsets: Vec<usize>,
}

impl LineIndex {
    pub fn new(source: &Source) -> Self {
        let newline_offsets = source.text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { first_line: source.first_line, newline_offsets }
    }

    /// Returns the 1-based line of the source's file that contains byte `offset` of the source.
    pub fn find_line(&self, offset: usize) -> usize {
        self.first_line + self.newline_offsets.partition_point(|&newline| newline < offset)
    }
}
