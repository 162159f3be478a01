//! The diagnostics and notices that a session displays.

use std::sync::Arc;
use std::time::Instant;

use crate::base::diagnostic::{Diagnostic, Result, extend_unique};
use crate::lesson::prepared::Timings;

pub type OnLoad = Arc<dyn Fn(&[Diagnostic], Option<Timings>) + Send + Sync>;

/// A short status message about a user action.
pub struct Notice {
    pub text: String,
    pub is_error: bool,
    pub since: Instant,
}

pub struct MessageLog {
    /// Diagnostics of the requested version.
    pub diagnostics: Vec<Diagnostic>,
    pub notice: Option<Notice>,
    pub(super) on_load: OnLoad,
}

impl MessageLog {
    pub(super) fn post_notice(&mut self, message: Result<String>) {
        let is_error = message.is_err();
        let text = match message {
            Ok(text) => text,
            Err(Diagnostic { message, help: Some(help), .. }) => format!("{message}: {help}"),
            Err(Diagnostic { message, help: None, .. }) => message,
        };
        self.notice = Some(Notice { text, is_error, since: Instant::now() });
    }

    /// Prints `diagnostic` to the terminal only.
    pub(super) fn print_diagnostic(&self, diagnostic: Diagnostic) {
        (self.on_load)(&[diagnostic], None);
    }

    /// Prints `diagnostics`, and adds them to those of the current version.
    pub(super) fn add_diagnostics(&mut self, diagnostics: Vec<Diagnostic>) {
        (self.on_load)(&diagnostics, None);
        extend_unique(&mut self.diagnostics, diagnostics);
    }
}
