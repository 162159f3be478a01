//! Exports Org tables.

use super::OrgExporter;
use super::syntax::OrgElement;
use crate::lesson::node::{Alignment, TableCell, Tag};

/// The special first-column markers that only control spreadsheet formulas.
const ROW_MARKERS: [&str; 7] = ["/", "#", "!", "$", "*", "_", "^"];

struct TableRow<'a> {
    line: usize,
    cells: Vec<&'a str>,
    /// Number of horizontal rules before this row.
    group: usize,
}

impl OrgExporter<'_> {
    pub(super) fn export_table(&mut self, element: &OrgElement, lines: &[&str]) {
        let mut rows = parse_rows(lines, element.line);
        remove_markers(&mut rows);
        let alignments = compute_alignments(&rows);
        rows.retain(|row| !is_cookie_row(row));
        let first_group = rows.first().map(|row| row.group);
        let has_header = rows.last().map(|row| row.group) != first_group;

        let number = element.get_keyword("caption").map(|_| self.table_count + 1);
        self.table_count = number.unwrap_or(self.table_count);
        self.export_name(element, number.map(|number| number.to_string()).as_deref());
        self.builder.open_tag(Tag::Table);
        self.export_caption(
            element,
            Tag::TableCaption,
            &self.format_caption_prefix("Table", self.table_count),
        );
        for row in rows {
            self.builder.open_tag(Tag::Row);
            for (text, &alignment) in row.cells.iter().zip(&alignments) {
                self.builder.open_tag(Tag::Cell(TableCell::new(
                    has_header && Some(row.group) == first_group,
                    alignment,
                )));
                self.export_inline(text, row.line);
                self.builder.close_tag();
            }
            self.builder.close_tag();
        }
        self.builder.close_tag();
    }
}

fn parse_rows<'a>(lines: &[&'a str], first_line: usize) -> Vec<TableRow<'a>> {
    let mut rows = Vec::new();
    let mut group = 0;
    for (text, line) in lines.iter().zip(first_line..) {
        let text = text.trim();
        if text.starts_with("|-") {
            group += 1;
        } else {
            let cells = text[1..].split_terminator('|').map(str::trim).collect();
            rows.push(TableRow { line, cells, group });
        }
    }
    rows
}

/// Removes the marker column and the rows that only spreadsheet formulas use.
fn remove_markers(rows: &mut Vec<TableRow>) {
    let first_cells = || rows.iter().filter_map(|row| row.cells.first()).filter(|cell| !cell.is_empty());
    let has_markers = first_cells().next().is_some() && first_cells().all(|cell| ROW_MARKERS.contains(cell));
    rows.retain(|row| match row.cells.first() {
        Some(&"/") => false,
        Some(&("!" | "^" | "_" | "$")) => !has_markers,
        _ => true,
    });
    for row in rows.iter_mut().filter(|row| has_markers && !row.cells.is_empty()) {
        row.cells.remove(0);
    }
}

/// Returns whether `cell` is an alignment or width cookie, such as `<r>` or `<c10>`.
fn is_cookie(cell: &str) -> bool {
    let Some(inside) = cell.strip_circumfix('<', '>') else { return false };
    inside.trim_prefix(['l', 'c', 'r']).bytes().all(|byte| byte.is_ascii_digit())
}

fn is_cookie_row(row: &TableRow) -> bool {
    row.cells.iter().any(|cell| is_cookie(cell))
        && row.cells.iter().all(|cell| cell.is_empty() || is_cookie(cell))
}

fn is_number(cell: &str) -> bool {
    cell.contains(|character: char| character.is_ascii_digit())
        && cell.chars().all(|character| "0123456789<>+-^.eEdDx()%:".contains(character))
}

#[derive(Clone, Default)]
struct ColumnStats {
    cookie: Option<Alignment>,
    number_count: usize,
    text_count: usize,
}

/// Computes each column's alignment: from its cookie, or else right-aligned if most cells are numeric.
fn compute_alignments(rows: &[TableRow]) -> Vec<Option<Alignment>> {
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let mut columns = vec![ColumnStats::default(); width];
    for row in rows {
        for (cell, column) in row.cells.iter().zip(&mut columns) {
            if is_cookie(cell) {
                column.cookie = match cell.as_bytes()[1] {
                    b'l' => Some(Alignment::Left),
                    b'c' => Some(Alignment::Center),
                    b'r' => Some(Alignment::Right),
                    _ => column.cookie,
                };
            } else if is_number(cell) {
                column.number_count += 1;
            } else if !cell.is_empty() {
                column.text_count += 1;
            }
        }
    }
    let by_content =
        |column: &ColumnStats| (column.number_count >= column.text_count.max(1)).then_some(Alignment::Right);
    columns.iter().map(|column| column.cookie.or(by_content(column))).collect()
}
