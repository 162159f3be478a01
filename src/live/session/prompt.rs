//! Actions that discard in-memory text. Each runs only after that text is persisted, or the user has confirmed.

use super::edits::EditState;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::live::history_browser::HistoryBrowser;
use crate::system::files::Files;

pub enum LossyAction {
    Quit,
    /// Ends this session, and opens the given files in a new session.
    Open(Files),
    /// Drops the unsaved text of the named file.
    Discard(String),
    /// Resolves the named file's merge conflict in favor of the typed text.
    KeepTyped(String),
}

/// An action that awaits user confirmation.
pub struct LossPrompt {
    pub action: LossyAction,
    /// The error that prevented the text from being persisted.
    pub cause: Diagnostic,
}

pub enum PromptResponse {
    /// Saves every file, and then retries the action.
    Save,
    Proceed,
    Cancel,
}

impl LossyAction {
    /// Blocks until the text that this action would discard is persisted.
    pub(super) fn back_up_text(&self, edits: &mut EditState, history: &HistoryBrowser) -> Result<()> {
        match self {
            Self::Quit | Self::Open(_) => edits.flush_store(),
            Self::KeepTyped(_) => history.add_version_durably(edits.saved.clone().into()),
            Self::Discard(_) => {
                let mut with_typed = edits.saved.clone();
                with_typed.extend(edits.collect_edits().to_file_contents());
                history.add_version_durably(with_typed.into())?;
                history.add_version(edits.saved.clone().into());
                Ok(())
            }
        }
    }
}
