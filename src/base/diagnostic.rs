//! Diagnostics: a message, its location in the author's files, and a suggested fix.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// A result that fails with one [`Diagnostic`] unless stated otherwise.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Whether a diagnostic is fatal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The operation fails.
    Error,
    /// The operation continues.
    Warning,
}

/// A source location: a byte range within one line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The file's path, as reachable from the working directory.
    pub file: PathBuf,
    /// The line number, from 1.
    pub line: usize,
    /// The text of the whole line.
    pub text: String,
    /// The byte range of `text` that the diagnostic refers to.
    pub span: Range<usize>,
}

impl Place {
    /// Returns the location of all of `line` (1-based) in a file with the given `contents`.
    pub fn whole_line(file: &Path, contents: &str, line: usize) -> Self {
        let text = contents.lines().nth(line.saturating_sub(1)).unwrap_or_default().trim_end();
        let span = text.len() - text.trim_start().len()..text.len();
        Self { file: file.into(), line, text: text.into(), span }
    }

    /// Returns the 1-based column of the span's start, in characters.
    pub fn column(&self) -> usize {
        self.text[..self.span.start].chars().count() + 1
    }
}

/// An error or a warning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Whether this is an error or a warning.
    pub severity: Severity,
    /// A description of the cause.
    pub message: String,
    /// The source location, if any.
    pub place: Option<Box<Place>>,
    /// A suggested fix, if any.
    pub help: Option<String>,
}

impl Diagnostic {
    /// Creates an error with no location.
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), place: None, help: None }
    }

    /// Creates a warning with no location.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Creates an I/O error for a failed `action` ("read", "write") on `path`.
    pub fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::error(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// Sets the location, unless one is already set.
    #[must_use]
    pub fn at(mut self, place: Place) -> Self {
        self.place.get_or_insert(Box::new(place));
        self
    }

    /// Sets the help text.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the name in `candidates` that is closest to `input`, if any is similar enough.
    #[must_use]
    pub fn suggest<'a>(self, input: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match find_closest(input, candidates) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// Returns whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Renders the diagnostic with ANSI colors. `Display` renders it as plain text.
    pub fn styled(&self) -> String {
        self.render_report(&Renderer::styled())
    }

    fn render_report(&self, renderer: &Renderer) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if let Some(place) = &self.place {
            // An empty snippet would lose its line number.
            let text = if place.text.is_empty() { " " } else { &place.text };
            let snippet = Snippet::source(text).line_start(place.line).path(place.file.to_string_lossy());
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(place.span.clone())));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        renderer.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render_report(&Renderer::plain()))
    }
}

impl std::error::Error for Diagnostic {}

/// All diagnostics of a failed operation. At least one of them is an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure(pub Vec<Diagnostic>);

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|diagnostic| writeln!(formatter, "{diagnostic}"))
    }
}

impl std::error::Error for Failure {}

/// Appends the `additions` that are not yet in `diagnostics`. Passes and steps that share an include report the
/// same errors.
pub(crate) fn extend_unique(
    diagnostics: &mut Vec<Diagnostic>,
    additions: impl IntoIterator<Item = Diagnostic>,
) {
    for diagnostic in additions {
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }
}

/// Returns the name in `candidates` with the smallest edit distance to `input`, if it is a plausible typo.
pub(crate) fn find_closest<'a>(
    input: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let input = input.to_lowercase();
    let max_distance = (input.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(input.len()) <= max_distance && name.len() <= 100)
        .map(|name| (strsim::osa_distance(&input, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= max_distance)
        .min()
        .map(|(_, name)| name)
}
