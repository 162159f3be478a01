//! Terminal output. Data goes to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::lesson::prepared::Timings;
use crate::listing::diff::{Change, Diff};
use crate::record::RecordingEvent;

/// Prints `text` to stderr. Write errors are ignored, since they cannot be reported.
pub fn write_message(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn write_diagnostics(diagnostics: &[Diagnostic]) {
    diagnostics.iter().for_each(|diagnostic| write_message(diagnostic.styled()));
}

pub fn write_timings(timings: Timings, is_enabled: bool) {
    if is_enabled {
        write_message(timings.to_json());
    }
}

pub fn write_bytes(bytes: &[u8]) -> Result<()> {
    map_write_error(std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()))
}

/// Prints `text` to stdout, stripping ANSI colors unless stdout is a terminal.
pub fn write_text(text: impl Display) -> Result<()> {
    map_write_error(writeln!(anstream::stdout(), "{text}"))
}

fn map_write_error(result: std::io::Result<()>) -> Result<()> {
    result.map_err(|error| Diagnostic::error(format!("cannot write to the standard output: {error}")))
}

/// A progress bar that is created on the first progress event and drawn only on a terminal.
#[derive(Default)]
pub struct ProgressDisplay(Option<ProgressBar>);

impl ProgressDisplay {
    pub fn make_event_handler(&mut self) -> impl FnMut(RecordingEvent) -> Result<()> {
        |event| {
            match event {
                RecordingEvent::Progress(progress) if progress.total > 1 => {
                    let style =
                        ProgressStyle::with_template("{wide_bar:.yellow/dim} {pos}/{len} frames, {eta} left");
                    let style = style.expect("the template is valid").progress_chars("━╸─");
                    let bar = self
                        .0
                        .get_or_insert_with(|| ProgressBar::new(progress.total as u64).with_style(style));
                    bar.set_position(progress.done as u64);
                }
                RecordingEvent::Progress(_) => {}
                RecordingEvent::Warning(warning) => write_diagnostics(&[warning]),
            }
            Ok(())
        }
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.0.take().inspect(ProgressBar::finish_and_clear);
    }
}

/// Formats `diff` as a unified diff with the changed words highlighted.
pub fn format_diff(diff: &Diff) -> String {
    let (bold, cyan) = (Style::new().bold(), AnsiColor::Cyan.on_default());
    let mut lines =
        vec![format!("{bold}--- {}{bold:#}", diff.old_name), format!("{bold}+++ {}{bold:#}", diff.new_name)];
    for hunk in &diff.hunks {
        let format_range =
            |numbers: Vec<usize>| format!("{},{}", numbers.first().unwrap_or(&0), numbers.len());
        let old = format_range(hunk.iter().filter_map(|row| row.old).collect());
        lines.push(format!(
            "{cyan}@@ -{old} +{} @@{cyan:#}",
            format_range(hunk.iter().filter_map(|row| row.new).collect())
        ));
        for row in hunk {
            let (sign, style) = match row.change {
                Change::Same => (' ', Style::new()),
                Change::Removed => ('-', AnsiColor::Red.on_default()),
                Change::Added => ('+', AnsiColor::Green.on_default()),
            };
            let segments = row.segments.iter().map(|segment| {
                let style = if segment.marked { style.invert() } else { style };
                // Replaces control characters so that the file cannot inject terminal escape sequences.
                format!(
                    "{style}{}{style:#}",
                    segment
                        .text
                        .replace(|character: char| character.is_control() && character != '\t', "\u{fffd}")
                )
            });
            lines.push(format!("{style}{sign}{style:#}{}", segments.collect::<String>()));
        }
    }
    lines.join("\n")
}
