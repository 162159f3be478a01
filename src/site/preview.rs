//! The diagnostics overlay that `serve` displays on every page.

use super::diagnostic_location::DiagnosticLocator;
use super::prose::format_site_url;
use crate::base::diagnostic::Diagnostic;

/// Maximum number of diagnostics in the overlay. The terminal lists all diagnostics.
const MAX_DISPLAYED: usize = 20;

pub struct Preview {
    /// The build's number.
    number: u64,
    /// The diagnostics, sorted with errors first.
    diagnostics: Vec<PreviewDiagnostic>,
}

pub struct PreviewDiagnostic {
    pub is_error: bool,
    pub report: String,
    /// Index of the page that contains the diagnostic's line.
    page: Option<usize>,
    address: String,
    pub line: usize,
}

/// The template data of one page's overlay.
pub struct PreviewPanel<'a> {
    pub number: u64,
    pub error_count: usize,
    pub warning_count: usize,
    pub entries: Vec<PanelEntry<'a>>,
    /// Whether the overlay is expanded: true if there is any error, or a warning for the current page or without a
    /// page.
    pub is_open: bool,
}

pub struct PanelEntry<'a> {
    pub diagnostic: &'a PreviewDiagnostic,
    pub is_on_page: bool,
    /// URL of the diagnostic's page; `None` if the diagnostic has no page.
    pub url: Option<String>,
}

impl Preview {
    /// Creates the overlay data of build `number`. `locator` is `None` if the lesson could not be read.
    pub fn new(number: u64, diagnostics: &[Diagnostic], mut locator: Option<DiagnosticLocator>) -> Self {
        let mut preview = Self { number, diagnostics: Vec::new() };
        for diagnostic in diagnostics {
            let location =
                locator.as_mut().and_then(|locator| locator.find_page_location(diagnostic.place.as_ref()?));
            preview.diagnostics.push(PreviewDiagnostic {
                is_error: diagnostic.is_error(),
                report: format_short_report(diagnostic),
                page: location.map(|location| location.page),
                address: location.map(|location| location.address.into()).unwrap_or_default(),
                line: location.map_or(0, |location| location.line),
            });
        }
        preview.diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error);
        preview
    }

    /// Builds the overlay for `page`. `root` is the relative URL from the page to the site root.
    pub fn build_panel(&self, page: Option<usize>, root: &str) -> PreviewPanel<'_> {
        let is_on_page = |diagnostic: &PreviewDiagnostic| page.is_some() && diagnostic.page == page;
        let mut sorted: Vec<&PreviewDiagnostic> = self.diagnostics.iter().collect();
        sorted.sort_by_key(|diagnostic| (!diagnostic.is_error, !is_on_page(diagnostic)));
        let mut entry = Vec::new();
        for diagnostic in sorted.into_iter().take(MAX_DISPLAYED) {
            let url = diagnostic.page.map(|_| format_site_url(root, &diagnostic.address));
            entry.push(PanelEntry { diagnostic, is_on_page: is_on_page(diagnostic), url });
        }
        let error_count = self.diagnostics.partition_point(|diagnostic| diagnostic.is_error);
        let is_open = error_count > 0 || entry.iter().any(|entry| entry.is_on_page || entry.url.is_none());
        PreviewPanel {
            number: self.number,
            error_count,
            warning_count: self.diagnostics.len() - error_count,
            entries: entry,
            is_open,
        }
    }
}

/// Formats `diagnostic` as in the terminal, without empty rows or an underline that spans the whole line.
fn format_short_report(diagnostic: &Diagnostic) -> String {
    let marks_whole_line =
        diagnostic.place.as_ref().is_some_and(|place| place.span.len() == place.text.trim().len());
    let is_filler =
        |character: char| character == ' ' || character == '|' || (character == '^' && marks_whole_line);
    let report = diagnostic.to_string();
    report.lines().filter(|row| !row.chars().all(is_filler)).collect::<Vec<_>>().join("\n")
}
