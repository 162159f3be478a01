//! Writes the texts from `--set` into a lesson's code, for outputs that contain that code.

use super::Lesson;
use crate::base::source::Source;
use crate::inputs::text_argument::replace_text_arguments;
use crate::sketch::moment::Overrides;

impl Lesson {
    /// Replaces the text of each directive that `overrides` names, in the blocks and in the files that they include.
    /// No file is modified.
    pub fn rewrite_texts(&mut self, overrides: &Overrides) {
        for source in self.blocks.iter_mut().filter_map(|block| block.source.as_mut().ok()) {
            rewrite_source(source, overrides);
        }
        for comparison in &mut self.document.comparisons {
            comparison.body = replace_text_arguments(&comparison.body, |name| overrides.find_text(name));
        }
        self.rewritten_overrides = overrides.clone();
    }
}

pub fn rewrite_source(source: &mut Source, overrides: &Overrides) {
    if !overrides.set.is_empty() {
        source.text = replace_text_arguments(&source.text, |name| overrides.find_text(name)).into();
    }
}
