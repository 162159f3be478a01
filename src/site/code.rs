//! Renders listings and diffs as HTML.

use std::fmt::{Display, Write};

use crate::listing::diff::{Change, CodeRun, Diff, Row, build_listing};
use crate::listing::highlight::Role;
use crate::listing::languages::highlight_language;

/// Escapes the HTML special characters in `text`.
pub fn escape_html(text: &str) -> impl Display {
    let Ok(escaped) = askama::filters::escape(text, askama::filters::Html);
    escaped
}

pub fn render_source(text: &str) -> String {
    build_listing(text).iter().map(render_row).collect()
}

/// Renders `diff` as one list of rows. The page's script and styles can also lay it out side by side.
pub fn render_diff(diff: &Diff) -> String {
    let mut html = String::new();
    for hunk in &diff.hunks {
        // Rows are paired here, so that the page only has to position them.
        let pairs = crate::listing::diff::pair_rows(hunk);
        let mut grid_rows = std::collections::HashMap::new();
        for (index, pair) in pairs.iter().enumerate() {
            grid_rows.extend(pair.iter().flatten().map(|row| ((row.old, row.new), index + 1)));
        }
        html += "<div class=\"hunk\">";
        for diff_row in hunk {
            html += &render_row(diff_row).replacen(
                "<div",
                &format!("<div style=\"--row:{}\"", grid_rows[&(diff_row.old, diff_row.new)]),
                1,
            );
        }
        html += "</div>";
    }
    if html.is_empty() { "<p class=\"unchanged\">No changes.</p>".into() } else { html }
}

fn render_row(row: &Row) -> String {
    let class = match row.change {
        Change::Same => "same",
        Change::Removed => "removed",
        Change::Added => "added",
    };
    // The style sheet generates line numbers, so that they are excluded from text selection.
    let mut html = format!("<div class=\"row {class}\"");
    for (side, line) in [("old", row.old), ("new", row.new)] {
        let _ = line.map_or(Ok(()), |line| write!(html, " data-{side}=\"{line}\""));
    }
    let element = match row.change {
        Change::Same => "code",
        Change::Removed => "del",
        Change::Added => "ins",
    };
    format!("{html}><{element}>{}</{element}></div>", row.segments.iter().map(render_run).collect::<String>())
}

fn render_run(run: &CodeRun) -> String {
    let mut html = String::new();
    write_highlighted(&mut html, &run.text, run.role);
    if run.marked { format!("<mark>{html}</mark>") } else { html }
}

/// Renders `text` as the content of a `<pre>`, highlighted if `language` is supported.
pub fn render_listing(language: &str, text: &str) -> String {
    // Browsers drop a newline that immediately follows `<pre>`.
    let mut html = String::from(if text.starts_with('\n') { "\n" } else { "" });
    let Some(lines) = highlight_language(language, text) else {
        write_highlighted(&mut html, text, Role::Plain);
        return html;
    };
    for (line, runs) in text.lines().zip(lines) {
        for (bytes, role) in runs {
            write_highlighted(&mut html, line.get(bytes).unwrap_or_default(), role);
        }
        html.push('\n');
    }
    html
}

fn write_highlighted(html: &mut String, text: &str, role: Role) {
    let _ = match role {
        Role::Plain => write!(html, "{}", escape_html(text)),
        role => {
            write!(
                html,
                "<span class=\"{}\">{}</span>",
                super::language::get_css_class(role),
                escape_html(text)
            )
        }
    };
}
