//! Converts a diagnostic's help text to an edit, when it specifies an exact replacement.

use super::text::{FileEdit, FileRange, IndexedText};
use crate::base::diagnostic::Diagnostic;
use crate::glsl::diagnostics::MISSING_SEMICOLON;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::periodicity::REPLACEMENT_HELP_PREFIX;

#[derive(Clone, Debug, PartialEq)]
pub struct QuickFix {
    pub title: String,
    pub edit: FileEdit,
}

/// Returns the fix for `diagnostic`, which is located at `range` of the file contents `text`.
pub fn find_quick_fix(diagnostic: &Diagnostic, range: &FileRange, text: &IndexedText) -> Option<QuickFix> {
    let help = diagnostic.help.as_deref()?;
    let original = &text.text[range.to_byte_range()];
    let make_replacement = |start: usize, length: usize, to: String| {
        let range = FileRange::new(&range.file, range.start + start..range.start + start + length);
        Some(QuickFix { title: format!("Change to `{to}`"), edit: FileEdit { range, text: to } })
    };
    if let Some(line) = help.strip_prefix(MISSING_SEMICOLON) {
        let line: usize = line.trim_matches([' ', '?']).parse().ok()?;
        return add_semicolon(range, text, line.checked_sub(1)?);
    }
    if let Some(replacement) = help.strip_prefix(REPLACEMENT_HELP_PREFIX) {
        return make_replacement(0, original.len(), replacement.trim_matches('`').into());
    }
    if let Some(exact) = help.strip_circumfix("write `", '`') {
        // Other help texts of this form show a generic pattern, which does not contain the original text.
        return make_replacement(0, original.len(), exact.into())
            .filter(|_| !original.is_empty() && exact.contains(original));
    }
    let suggestion =
        help.strip_circumfix("did you mean `", "`?").filter(|suggestion| !suggestion.contains('`'))?;
    let mut quoted_names =
        diagnostic.message.split(['`', '"']).skip(1).step_by(2).map(|name| name.trim_start_matches('#'));
    let path = original.strip_circumfix('"', '"');
    let typo = quoted_names.find(|name| !name.is_empty() && original.contains(name)).or(path)?;
    let start = original.rfind(typo)?;
    let needs_quotes = suggestion.contains(' ') && !original[..start].ends_with('"');
    make_replacement(
        start,
        typo.len(),
        if needs_quotes { format!("\"{suggestion}\"") } else { suggestion.into() },
    )
}

fn add_semicolon(range: &FileRange, text: &IndexedText, line: usize) -> Option<QuickFix> {
    // The previous line may be in another file.
    let bytes = Some(text.get_line_range(line)).filter(|bytes| bytes.end < range.start)?;
    let is_code = |kind| matches!(kind, TokenKind::Word | TokenKind::Number | TokenKind::Punctuation);
    let end =
        bytes.start + lex_text(&text.text[bytes]).filter(|lexeme| is_code(lexeme.kind)).last()?.bytes.end;
    let edit = FileEdit { range: FileRange::new(&range.file, end..end), text: ";".into() };
    Some(QuickFix { title: "Add the missing `;`".into(), edit })
}
