//! Keyboard edit operations: typing, deleting, indenting and commenting.

use std::ops::RangeInclusive;

use super::buffer::{EditKind, TextBuffer, TextSelection};
use super::line_kinds::LineKind;
use crate::base::source::normalize_text;
use crate::inputs::is_directive;

/// Number of lines that are scanned to detect a file's indentation.
const MAX_SAMPLED_LINES: usize = 400;

impl TextBuffer {
    pub fn type_text(&mut self, text: &str) {
        let mut bytes = self.selection().to_range();
        if text == " " || !bytes.is_empty() {
            // Setting the selection ends the current undo group.
            self.set_selection(self.selection());
        }
        if text == "}" && bytes.is_empty() && self.is_in_indentation() {
            bytes.start = self.find_previous_tab_stop();
        }
        self.replace_range(bytes, text, EditKind::Typing);
    }

    pub fn paste_text(&mut self, text: &str) {
        self.replace_range(self.selection().to_range(), &normalize_text(text), EditKind::Single);
    }

    /// Deletes the selection, or the range from the caret to `position` if it is empty.
    pub fn delete_to_position(&mut self, position: usize) {
        let selected = self.selection().to_range();
        if selected.is_empty() {
            self.replace_range(
                position.min(self.caret())..position.max(self.caret()),
                "",
                EditKind::Deleting,
            );
        } else {
            self.replace_range(selected, "", EditKind::Single);
        }
    }

    pub fn delete_backward(&mut self) {
        let is_indented = self.is_in_indentation();
        self.delete_to_position(if is_indented {
            self.find_previous_tab_stop()
        } else {
            self.find_previous_grapheme()
        });
    }

    /// Returns whether the caret is preceded on its line by whitespace only, and at least one character of it.
    fn is_in_indentation(&self) -> bool {
        let line = self.get_caret_line();
        (1..=self.get_indentation(line).len()).contains(&(self.caret() - self.get_line_range(line).start))
    }

    fn find_previous_tab_stop(&self) -> usize {
        let start = self.get_line_range(self.get_caret_line()).start;
        let unit = self.detect_indentation_unit().len();
        start + (self.caret() - start - 1) / unit * unit
    }

    /// Detects the indentation unit from the first indented block. Defaults to two spaces.
    fn detect_indentation_unit(&self) -> String {
        for line in 1..self.count_lines().min(MAX_SAMPLED_LINES) {
            let step = self.get_indentation(line).strip_prefix(self.get_indentation(line - 1));
            let is_in_block = self.get_line(line - 1).trim_end().ends_with('{')
                && self.get_line_kind(line) == LineKind::Code;
            if let Some(step) = step.filter(|step| is_in_block && !step.is_empty()) {
                return step.into();
            }
        }
        "  ".into()
    }

    pub fn insert_newline(&mut self) {
        let bytes = self.selection().to_range();
        let line = self.find_line_index(bytes.start);
        let before = &self.text()[self.get_line_range(line).start..bytes.start];
        let indentation = self.get_indentation(line);
        let line_break = format!("\n{}", &indentation[..indentation.len().min(before.len())]);
        let opens_block = before.trim_end().ends_with('{');
        let mut text = line_break.clone();
        if opens_block {
            text += &self.detect_indentation_unit();
        }
        let caret = bytes.start + text.len();
        if opens_block && self.text()[bytes.end..].starts_with('}') {
            text += &line_break;
        }
        self.replace_range(bytes, &text, EditKind::Single);
        self.move_caret(caret, false);
    }

    /// Returns the selected lines, excluding a last line at whose start the selection ends.
    fn get_selected_lines(&self) -> RangeInclusive<usize> {
        let bytes = self.selection().to_range();
        self.find_line_index(bytes.start)..=self.find_line_index(bytes.end.saturating_sub(1).max(bytes.start))
    }

    /// Rewrites each selected line, as one edit.
    fn rewrite_lines(&mut self, rewrite: impl Fn(&str) -> String) {
        let lines = self.get_selected_lines();
        let bytes = self.get_line_range(*lines.start()).start..self.get_line_range(*lines.end()).end;
        let text = lines.map(|line| rewrite(self.get_line(line))).collect::<Vec<_>>().join("\n");
        if text == self.text()[bytes.clone()] {
            return;
        }
        let end = bytes.start + text.len();
        let selection = if self.selection().to_range().is_empty() {
            TextSelection::from_position(end.saturating_sub(bytes.end - self.caret()).max(bytes.start))
        } else {
            TextSelection::from_range(bytes.start..end)
        };
        self.replace_range(bytes, &text, EditKind::Single);
        self.set_selection(selection);
    }

    pub fn indent_selection(&mut self) {
        let unit = self.detect_indentation_unit();
        if self.selection().to_range().is_empty() {
            self.type_text(&unit);
        } else {
            self.rewrite_lines(|line| if line.is_empty() { String::new() } else { format!("{unit}{line}") });
        }
    }

    pub fn outdent_selection(&mut self) {
        let width = self.detect_indentation_unit().len();
        self.rewrite_lines(|line| {
            let whitespace_length =
                line.bytes().take(width).take_while(|&byte| byte == b' ' || byte == b'\t').count();
            line[whitespace_length..].into()
        });
    }

    /// Toggles line comments on the selection. A directive is treated as code, so it can be commented out and
    /// restored.
    pub fn toggle_comment(&mut self) {
        let nonblank_lines: Vec<usize> =
            self.get_selected_lines().filter(|&line| !self.get_line(line).trim().is_empty()).collect();
        let is_comment = |&line: &usize| {
            let text = self.get_line(line).trim_start();
            text.starts_with("//") && !is_directive(text)
        };
        let uncomments = nonblank_lines.iter().all(is_comment);
        let column = nonblank_lines.iter().map(|&line| self.get_indentation(line).len()).min().unwrap_or(0);
        self.rewrite_lines(|line| match line.split_once("//") {
            _ if line.trim().is_empty() => line.into(),
            Some((whitespace, rest)) if uncomments => {
                format!("{whitespace}{}", rest.trim_prefix(' '))
            }
            Some(_) | None => format!("{}// {}", &line[..column], &line[column..]),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_edit(before: &str, edit: fn(&mut TextBuffer), after: &str) {
        let mut buffer = TextBuffer::from_marked_text(before);
        edit(&mut buffer);
        assert_eq!(buffer.to_marked_text(), after);
        buffer.undo_edit();
        assert_eq!(buffer.to_marked_text(), before);
    }

    #[test]
    fn edits_use_detected_indentation() {
        assert_edit("f() {|}", TextBuffer::insert_newline, "f() {\n  |\n}");
        assert_edit("f() {\n\tif (a) {|", TextBuffer::insert_newline, "f() {\n\tif (a) {\n\t\t|");
        assert_edit("f() {\n    a;\n    |", |buffer| buffer.type_text("}"), "f() {\n    a;\n}|");
        assert_edit("f() {\n    a;\n      |b", TextBuffer::delete_backward, "f() {\n    a;\n    |b");
        assert_edit("^a\n\nb\n|c", TextBuffer::indent_selection, "^  a\n\n  b|\nc");
        assert_edit("   a|b", TextBuffer::outdent_selection, " a|b");
    }

    #[test]
    fn comments_toggle_and_directives_count_as_code() {
        assert_edit("  ^a\n\n    // b|", TextBuffer::toggle_comment, "^  // a\n\n  //   // b|");
        assert_edit("  // a|;", TextBuffer::toggle_comment, "  a|;");
        assert_edit("// @loop 4|", TextBuffer::toggle_comment, "// // @loop 4|");
        assert_edit("// // @loop 4|", TextBuffer::toggle_comment, "// @loop 4|");
    }

    #[test]
    fn paste_normalizes_line_endings() {
        assert_edit("^old|", |buffer| buffer.paste_text("a\r\nb\r"), "a\nb\n|");
    }
}
