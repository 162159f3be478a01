//! Splits an Org file into sections and elements, by the rules of Emacs's own parser.

use std::collections::HashMap;
use std::ops::Range;

use super::line;
use super::syntax::{ElementBody, OrgBlock, OrgElement, OrgItem, OrgKeyword, OrgSection};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::lesson::document::LineDiagnostic;

/// Block types whose content is not parsed as Org.
const LITERAL_BLOCKS: [&str; 8] = ["src", "example", "export", "comment", "verse", "shader", "plot", "diff"];

pub struct OrgParser<'a> {
    lines: &'a [&'a str],
    /// Per-line metadata, precomputed because each line is examined once per enclosing list.
    line_info: Vec<LineInfo>,
    depth: usize,
    pub diagnostics: Vec<LineDiagnostic>,
}

#[derive(Clone, Copy)]
struct LineInfo {
    /// Indentation in columns; `None` for a blank line.
    indentation: Option<usize>,
    /// Index of the first line that closes the construct that this line opens.
    closing: Option<usize>,
}

fn analyze_lines(lines: &[&str]) -> Vec<LineInfo> {
    let mut line_info = Vec::new();
    // Maps each end delimiter to the index of its nearest following occurrence.
    let mut closings: HashMap<String, usize> = HashMap::new();
    for (index, text) in lines.iter().enumerate().rev() {
        let trimmed = text.trim_ascii_start();
        let (expected, actual) = (line::get_expected_closing(trimmed), line::parse_closing(trimmed));
        let is_single_line = expected == actual && line::parse_latex_environment(trimmed).is_some();
        let closing = if is_single_line {
            Some(index)
        } else {
            expected.and_then(|delimiter| closings.get(&delimiter).copied())
        };
        line_info.push(LineInfo {
            indentation: (!trimmed.is_empty()).then(|| line::measure_indentation(text)),
            closing,
        });
        closings.extend(actual.map(|delimiter| (delimiter, index)));
    }
    line_info.reverse();
    line_info
}

impl<'a> OrgParser<'a> {
    pub fn new(lines: &'a [&'a str]) -> Self {
        Self { lines, line_info: analyze_lines(lines), depth: 0, diagnostics: Vec::new() }
    }

    pub fn parse_sections(&mut self) -> Vec<OrgSection<'a>> {
        let mut sections = Vec::new();
        let mut section = OrgSection { line: 1, ..OrgSection::default() };
        let mut start = 0;
        for (index, text) in self.lines.iter().enumerate() {
            let Some(level) = line::parse_heading_level(text) else { continue };
            self.parse_section_body(&mut section, start..index);
            sections.push(section);
            self.check_depth(level, index);
            section =
                OrgSection { level, line: index + 1, heading: text[level..].trim(), ..OrgSection::default() };
            start = index + 1;
        }
        self.parse_section_body(&mut section, start..self.lines.len());
        sections.push(section);
        sections
    }

    fn check_depth(&mut self, depth: usize, index: usize) -> bool {
        let checked = limits::NESTING.check_amount(depth, "this line");
        checked.map_err(|error| self.report_diagnostic(index, error)).is_ok()
    }

    fn report_diagnostic(&mut self, index: usize, diagnostic: Diagnostic) {
        self.diagnostics.push(LineDiagnostic { file: 0, line: index + 1, diagnostic });
    }

    fn parse_section_body(&mut self, section: &mut OrgSection<'a>, mut range: Range<usize>) {
        if section.level > 0 && !range.is_empty() && line::is_planning(self.lines[range.start]) {
            section.planning = Some(self.lines[range.start].trim());
            range.start += 1;
        }
        // Emacs allows no blank line before the property drawer. This parser allows blank lines, so that content
        // that the properties exclude stays hidden.
        let is_skipped = |text: &str| line::is_blank(text) || line::is_unexported(text);
        let first = self.find_run_end(range.clone(), is_skipped);
        if first < range.end
            && self.lines[first].trim().eq_ignore_ascii_case(":properties:")
            && let Some(last) = self.find_closing(first, range.end)
        {
            let properties =
                (first + 1..last).filter_map(|index| line::parse_property(self.lines[index], index + 1));
            section.properties = properties.collect();
            range.start = last + 1;
        }
        section.elements = self.parse_elements(range);
    }

    /// Returns the index, below `limit`, of the line that closes the construct opened at `index`.
    fn find_closing(&self, index: usize, limit: usize) -> Option<usize> {
        self.line_info[index].closing.filter(|&closing| closing < limit)
    }

    /// Returns the index of the first line in `range` that fails `predicate`, or `range.end`.
    fn find_run_end(&self, range: Range<usize>, predicate: impl Fn(&str) -> bool) -> usize {
        range.clone().find(|&index| !predicate(self.lines[index])).unwrap_or(range.end)
    }

    fn parse_elements(&mut self, mut range: Range<usize>) -> Vec<OrgElement<'a>> {
        let mut elements = Vec::new();
        if range.is_empty() || !self.check_depth(self.depth, range.start) {
            return elements;
        }
        self.depth += 1;
        let mut keywords = Vec::new();
        while !range.is_empty() {
            let (text, line) = (self.lines[range.start], range.start + 1);
            if line::is_blank(text) || line::is_unexported(text) {
                keywords.clear();
                range.start += 1;
            } else if let Some(keyword) = line::parse_keyword(text, line).filter(line::is_affiliated) {
                keywords.push(keyword);
                range.start += 1;
            } else {
                let body = self.parse_element(&mut range);
                elements.push(OrgElement { line, keywords: std::mem::take(&mut keywords), body });
            }
        }
        self.depth -= 1;
        elements
    }

    /// Parses the elements of an item or footnote. `first_text` is its first line without the bullet or label.
    fn parse_item_elements(&mut self, first_text: &str, mut range: Range<usize>) -> Vec<OrgElement<'a>> {
        let mut elements = Vec::new();
        if line::is_blank(first_text) {
            range.start += 1;
        } else {
            let line = range.start + 1;
            elements.push(OrgElement {
                line,
                keywords: Vec::new(),
                body: self.parse_paragraph(first_text, &mut range),
            });
        }
        elements.append(&mut self.parse_elements(range));
        elements
    }

    /// Parses the element at the start of `range`, and advances `range` past it.
    fn parse_element(&mut self, range: &mut Range<usize>) -> ElementBody<'a> {
        let (lines, start) = (self.lines, range.start);
        let text = lines[start];
        if let Some(last) = self.find_closing(start, range.end) {
            range.start = last + 1;
            return self.parse_delimited(start, last);
        }
        if let Some(keyword) = line::parse_keyword(text, start + 1) {
            range.start += 1;
            return ElementBody::Keyword(keyword);
        }
        if line::parse_fixed_width(text).is_some() {
            range.start = self.find_run_end(range.clone(), |text| line::parse_fixed_width(text).is_some());
            let texts: Vec<&str> =
                lines[start..range.start].iter().filter_map(|text| line::parse_fixed_width(text)).collect();
            return ElementBody::FixedWidth(texts.join("\n") + "\n");
        }
        if let Some((label, first_text)) = line::parse_footnote(text) {
            range.start = self.find_footnote_end(range.clone());
            return ElementBody::Footnote {
                label,
                elements: self.parse_item_elements(first_text, start..range.start),
            };
        }
        if line::is_rule(text) {
            range.start += 1;
            return ElementBody::Rule;
        }
        if line::is_table_row(text) {
            range.start = self.find_run_end(range.clone(), line::is_table_row);
            return ElementBody::Table(&lines[start..range.start]);
        }
        if line::is_table_el_rule(text) {
            range.start = self.find_run_end(range.clone(), |text| text.trim_start().starts_with(['+', '|']));
            return ElementBody::TableEl(&lines[start..range.start]);
        }
        if line::parse_item(text).is_some() {
            return self.parse_list(range);
        }
        self.parse_paragraph(text, range)
    }

    /// Parses the block, drawer or environment that spans the lines `first..=last`.
    fn parse_delimited(&mut self, first: usize, last: usize) -> ElementBody<'a> {
        let lines = self.lines;
        if let Some((kind, parameters)) = line::parse_block_opening(lines[first]) {
            let kind = kind.to_lowercase();
            let is_literal = LITERAL_BLOCKS.contains(&kind.as_str());
            let elements = if is_literal { Vec::new() } else { self.parse_elements(first + 1..last) };
            return ElementBody::Block(OrgBlock {
                kind,
                parameters,
                lines: &lines[first + 1..last],
                elements,
            });
        }
        match line::parse_drawer_name(lines[first]) {
            Some(name) => ElementBody::Drawer { name, elements: self.parse_elements(first + 1..last) },
            None => ElementBody::Latex(&lines[first..=last]),
        }
    }

    fn parse_paragraph(&mut self, first_text: &str, range: &mut Range<usize>) -> ElementBody<'a> {
        let mut text = first_text.trim_start().to_owned();
        self.warn_of_unclosed_block(range.start);
        range.start += 1;
        while range.start < range.end && !self.ends_paragraph(range.start, range.end) {
            self.warn_of_unclosed_block(range.start);
            text.push('\n');
            text += self.lines[range.start].trim_start();
            range.start += 1;
        }
        ElementBody::Paragraph(text)
    }

    /// Warns if the paragraph line at `index` is a block opening, which implies that the block is unclosed.
    fn warn_of_unclosed_block(&mut self, index: usize) {
        if let Some((kind, _)) = line::parse_block_opening(self.lines[index]) {
            let help = format!(
                "end it with `#+end_{kind}`, and put a comma before any line in it that starts with `*`"
            );
            self.report_diagnostic(
                index,
                Diagnostic::warning("unclosed Org block is parsed as a paragraph").help(help),
            );
        }
    }

    fn ends_paragraph(&self, index: usize, limit: usize) -> bool {
        let text = self.lines[index];
        line::is_blank(text)
            || line::is_unexported(text)
            || line::is_table_row(text)
            || line::is_table_el_rule(text)
            || line::is_rule(text)
            || line::parse_fixed_width(text).is_some()
            || line::parse_footnote(text).is_some()
            || line::parse_item(text).is_some()
            || line::parse_keyword(text, index).is_some()
            || self.find_closing(index, limit).is_some()
    }

    fn has_two_blank_lines(&self, index: usize, limit: usize) -> bool {
        index + 1 < limit
            && self.line_info[index].indentation.is_none()
            && self.line_info[index + 1].indentation.is_none()
    }

    fn find_footnote_end(&self, range: Range<usize>) -> usize {
        let ends = |&index: &usize| {
            line::parse_footnote(self.lines[index]).is_some() || self.has_two_blank_lines(index, range.end)
        };
        (range.start + 1..range.end).find(ends).unwrap_or(range.end)
    }

    fn parse_list(&mut self, range: &mut Range<usize>) -> ElementBody<'a> {
        let indentation = line::measure_indentation(self.lines[range.start]);
        let mut items = Vec::new();
        while range.start < range.end
            && line::measure_indentation(self.lines[range.start]) == indentation
            && let Some((bullet, text)) = line::parse_item(self.lines[range.start])
        {
            let end = self.find_item_end(range.clone(), indentation);
            items.push(self.parse_item(bullet, text, range.start..end));
            range.start = end;
        }
        ElementBody::List(items)
    }

    fn find_item_end(&self, range: Range<usize>, indentation: usize) -> usize {
        let mut index = range.start + 1;
        while index < range.end && !self.has_two_blank_lines(index, range.end) {
            if self.line_info[index].indentation.is_some_and(|column| column <= indentation) {
                break;
            }
            // The lines of a block or a drawer may have any indentation.
            let last = self
                .find_closing(index, range.end)
                .filter(|_| line::parse_latex_environment(self.lines[index]).is_none());
            index = last.unwrap_or(index) + 1;
        }
        index
    }

    fn parse_item(&mut self, bullet: &str, mut text: &'a str, range: Range<usize>) -> OrgItem<'a> {
        let is_numbered = bullet.len() > 1;
        let mut number = None;
        if let Some((counter, rest)) = text.strip_prefix("[@").and_then(|rest| rest.split_once(']'))
            && let Ok(counter) = counter.trim_start_matches("start:").parse::<u32>()
        {
            (number, text) = (Some(counter.into()), rest.trim_start());
        }
        let mut checkbox = None;
        if let Some((marker @ ("[ ]" | "[-]" | "[X]" | "[x]"), rest)) = text.split_at_checked(3)
            && (rest.is_empty() || rest.starts_with([' ', '\t']))
        {
            (checkbox, text) = (Some(marker.eq_ignore_ascii_case("[x]")), rest.trim_start());
        }
        let mut term = None;
        if !is_numbered && let Some(offset) = find_term_end(text) {
            (term, text) = (Some(text[..offset].trim_end()), &text[offset + "::".len()..]);
        }
        let line = range.start + 1;
        OrgItem { line, is_numbered, number, checkbox, term, elements: self.parse_item_elements(text, range) }
    }
}

/// Returns the byte offset of the last `::` that has whitespace on both sides.
fn find_term_end(text: &str) -> Option<usize> {
    let is_separator = |&offset: &usize| {
        let after = &text[offset + "::".len()..];
        text[..offset].ends_with([' ', '\t']) && (after.is_empty() || after.starts_with([' ', '\t']))
    };
    text.rmatch_indices("::").map(|(offset, _)| offset).find(is_separator)
}

/// Collects the unaffiliated `#+KEY: value` keywords of `sections`, in source order.
pub fn collect_keywords<'a>(sections: &[OrgSection<'a>]) -> Vec<OrgKeyword<'a>> {
    let mut keywords = Vec::new();
    for section in sections {
        super::syntax::visit_elements(&section.elements, &mut |element| {
            if let ElementBody::Keyword(keyword) = element.body {
                keywords.push(keyword);
            }
        });
    }
    keywords
}
