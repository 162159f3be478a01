//! Expands Org's `{{{macros}}}`, apart from those that need Emacs Lisp.

use super::OrgExporter;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::lesson::node::collapse_whitespace;

/// Bytes charged to the expansion limit per call, so that recursive calls with empty expansions terminate.
const CALL_BYTES: usize = 64;

impl OrgExporter<'_> {
    /// Expands and exports `call`, the text between the triple braces.
    pub(super) fn expand_macro(&mut self, call: &str) {
        if self.expanded_bytes > limits::MACRO_BYTES.max {
            return;
        }
        let (name, arguments) =
            call.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap_or((call, ""));
        match self.compute_expansion(&name.to_lowercase(), &split_arguments(arguments)) {
            Ok(text) => self.export_inline(&text, self.builder.line),
            Err(diagnostic) => self.builder.report_diagnostic(diagnostic),
        }
    }

    fn compute_expansion(&mut self, name: &str, arguments: &[String]) -> Result<String> {
        let first = arguments[0].trim();
        let text = match (self.settings.macros.get(name), name) {
            (Some(template), _) if template.starts_with("(eval") => {
                return Err(Diagnostic::warning(format!(
                    "the macro `{name}` requires Emacs Lisp, so it is omitted"
                )));
            }
            (Some(template), _) => substitute_arguments(template, arguments)?,
            (None, "title" | "author" | "date" | "email") => self.settings.get_all(name).join(" "),
            (None, "keyword") => self.settings.get_all(&first.to_lowercase()).join(" "),
            (None, "results") => arguments.join(","),
            (None, "property") => {
                let value = self.entries[self.entry].section.get_property(first);
                value.unwrap_or_default().into()
            }
            (None, "n") => {
                self.update_counter(first, arguments.get(1).map_or("", |action| action.trim())).to_string()
            }
            (None, _) => {
                return Err(Diagnostic::warning(format!(
                    "the macro `{name}` is not defined, so it is omitted"
                )));
            }
        };
        self.expanded_bytes += text.len() + CALL_BYTES;
        limits::MACRO_BYTES.check_amount(self.expanded_bytes, "this macro")?;
        Ok(text)
    }

    fn update_counter(&mut self, name: &str, action: &str) -> u64 {
        let counter = self.counters.entry(name.into()).or_default();
        *counter = match action {
            "" => counter.saturating_add(1),
            "-" => (*counter).max(1),
            _ => action.parse().unwrap_or(1),
        };
        *counter
    }
}

/// Splits `text` at commas that no backslash escapes. Returns at least one argument.
fn split_arguments(text: &str) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut argument = String::new();
    for segment in collapse_whitespace(text).split(',') {
        if let Some(before_comma) = segment.strip_suffix('\\') {
            argument += before_comma;
            argument.push(',');
        } else {
            argument += segment;
            arguments.push(std::mem::take(&mut argument));
        }
    }
    if !argument.is_empty() {
        arguments.push(argument);
    }
    arguments
}

/// Substitutes `arguments` for `$1`, `$2` and so on in `template`.
fn substitute_arguments(template: &str, arguments: &[String]) -> Result<String> {
    let mut segments = template.split('$');
    let mut text = segments.next().unwrap_or_default().to_owned();
    for segment in segments {
        let rest = segment.trim_start_matches(|character: char| character.is_ascii_digit());
        match segment[..segment.len() - rest.len()].parse::<usize>() {
            Ok(number) => text += arguments.get(number.wrapping_sub(1)).map_or("", String::as_str),
            Err(_) => text.push('$'),
        }
        text += rest;
        limits::MACRO_BYTES.check_amount(text.len(), "this macro")?;
    }
    Ok(text)
}
