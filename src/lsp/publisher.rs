//! Publishes each file's diagnostics and retains them for code action requests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gen_lsp_types::{
    self as protocol, CodeAction, CodeActionKind, DiagnosticRelatedInformation, DiagnosticSeverity, Location,
    LogMessageNotification, LogMessageParams, MessageType, Position, PublishDiagnosticsNotification,
    PublishDiagnosticsParams, Range, WorkspaceEdit,
};
use lsp_server::{Message, Notification};

use super::open_files::OpenDocument;
use super::positions::EditorText;
use crate::analysis::{FileDiagnostic, FileReport, find_quick_fix, format_short_location};
use crate::base::paths::normalize_path;

/// Sends messages to the editor. Clones share one connection.
#[derive(Clone)]
pub struct Publisher(Arc<Mutex<PublisherState>>);

struct PublisherState {
    /// The transport, or `None` after the editor disconnects.
    send: Option<Box<dyn Fn(Message) + Send>>,
    published: HashMap<PathBuf, PublishedDiagnostics>,
}

struct PublishedDiagnostics {
    document: OpenDocument,
    /// The sequence number of the check, counted across all files.
    check_id: u64,
    diagnostics: Vec<FileDiagnostic>,
}

/// A snapshot of an open file and the result of checking it.
pub struct CheckedFile {
    pub file: PathBuf,
    pub document: OpenDocument,
    /// A sequence number that increases with each check.
    pub check_id: u64,
    pub report: FileReport,
}

impl Publisher {
    pub fn new(send: impl Fn(Message) + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(PublisherState { send: Some(Box::new(send)), published: HashMap::new() })))
    }

    fn lock_state(&self) -> MutexGuard<'_, PublisherState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn send_message(&self, message: Message) {
        self.lock_state().send_message(message);
    }

    pub fn disconnect_client(&self) {
        self.lock_state().send = None;
    }

    pub fn log_warning(&self, message: &str) {
        self.lock_state().send_notification::<LogMessageNotification>(LogMessageParams::new(
            MessageType::Warning,
            message.into(),
        ));
    }

    pub fn publish_diagnostics(&self, checked: &CheckedFile) {
        let diagnostics = checked.report.collect_diagnostics();
        let published = PublishedDiagnostics {
            document: checked.document.clone(),
            check_id: checked.check_id,
            diagnostics,
        };
        let mut state = self.lock_state();
        state.send_diagnostics(&published);
        let previous = state.published.insert(checked.file.clone(), published);
        if let Some(previous) =
            previous.filter(|previous| previous.document.text.uri != checked.document.text.uri)
        {
            state.clear_diagnostics(previous);
        }
    }

    /// Republishes the diagnostics of `checked`, unless a later check has superseded it.
    pub fn update_diagnostics(&self, checked: &CheckedFile) {
        let diagnostics = checked.report.collect_diagnostics();
        let mut state = self.lock_state();
        let Some(published) =
            state.published.get_mut(&checked.file).filter(|entry| entry.check_id == checked.check_id)
        else {
            return;
        };
        published.diagnostics = diagnostics;
        state.send_diagnostics(&state.published[&checked.file]);
    }

    /// Clears the published diagnostics of `file`, if any.
    pub fn clear_file(&self, file: &Path) {
        let mut state = self.lock_state();
        if let Some(published) = state.published.remove(file) {
            state.clear_diagnostics(published);
        }
    }

    /// Returns the code actions for the lines of `range`, if the latest diagnostics were computed for `text`.
    pub fn list_quick_fixes(&self, file: &Path, text: &EditorText, range: Range) -> Vec<CodeAction> {
        let state = self.lock_state();
        let published =
            state.published.get(file).filter(|entry| entry.document.text.indexed.text == text.indexed.text);
        let mut actions = Vec::new();
        for located in
            published.iter().flat_map(|entry| &entry.diagnostics).filter(|located| !located.is_in_other_file)
        {
            if (range.start.line..=range.end.line)
                .contains(&(text.indexed.find_line_index(located.range.start) as u32))
                && let Some(fix) = find_quick_fix(&located.diagnostic, &located.range, &text.indexed)
            {
                let changes = HashMap::from([(text.uri.clone(), vec![text.convert_edit(&fix.edit)])]);
                actions.push(CodeAction {
                    title: fix.title,
                    kind: Some(CodeActionKind::QuickFix),
                    is_preferred: Some(true),
                    diagnostics: Some(vec![convert_diagnostic(located, text)]),
                    edit: Some(WorkspaceEdit { changes: Some(changes), ..Default::default() }),
                    ..Default::default()
                });
            }
        }
        actions
    }
}

impl PublisherState {
    fn send_message(&self, message: Message) {
        if let Some(send) = &self.send {
            send(message);
        }
    }

    fn send_notification<N: protocol::Notification>(&self, parameters: N::Params) {
        self.send_message(Notification::new(N::METHOD.to_string(), parameters).into());
    }

    fn send_diagnostics(
        &self,
        PublishedDiagnostics { document, diagnostics: located_diagnostics, .. }: &PublishedDiagnostics,
    ) {
        let diagnostics =
            located_diagnostics.iter().map(|located| convert_diagnostic(located, &document.text)).collect();
        let parameters =
            PublishDiagnosticsParams::new(document.text.uri.clone(), document.version, diagnostics);
        self.send_notification::<PublishDiagnosticsNotification>(parameters);
    }

    fn clear_diagnostics(&self, published: PublishedDiagnostics) {
        let parameters = PublishDiagnosticsParams::new(published.document.text.uri, None, Vec::new());
        self.send_notification::<PublishDiagnosticsNotification>(parameters);
    }
}

fn convert_diagnostic(located: &FileDiagnostic, text: &EditorText) -> protocol::Diagnostic {
    let diagnostic = &located.diagnostic;
    let mut message = diagnostic.message.clone();
    if let Some(help) = &diagnostic.help {
        message = format!("{message}\n{help}");
    }
    let mut related_information = None;
    if let Some(origin) = diagnostic.place.as_ref().filter(|_| located.is_in_other_file) {
        let start = Position::new(origin.line.saturating_sub(1) as u32, 0);
        let location =
            Location::new(text.resolve_uri(&normalize_path(&origin.file)), Range::new(start, start));
        related_information =
            Some(vec![DiagnosticRelatedInformation::new(location, diagnostic.message.clone())]);
        message = format!("in {}: {message}", format_short_location(origin));
    }
    protocol::Diagnostic {
        range: text.to_range(located.range.to_byte_range()),
        severity: Some(if diagnostic.is_error() {
            DiagnosticSeverity::Error
        } else {
            DiagnosticSeverity::Warning
        }),
        source: Some("glyphtoy".into()),
        message: message.into(),
        related_information,
        ..Default::default()
    }
}
