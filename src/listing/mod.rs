//! Highlighted code and diffs, shared by the terminal, the window and the site.

pub mod diff;
pub mod highlight;
pub mod languages;

/// Returns a Markdown code fence that is longer than any run of backticks in `text`.
pub fn make_fence(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(longest_run.max(2) + 1)
}
