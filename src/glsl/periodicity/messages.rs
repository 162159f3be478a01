//! Converts the causes of an open loop to diagnostics.

use super::rates::{RateCandidate, choose_candidates};
use super::signal::{Accuracy, CauseSet};
use super::{LoopContext, PassAnalyzer, PassRun};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{Source, Span};

/// The prefix of the help text that contains the replacement for a diagnostic's span, in backticks.
pub const REPLACEMENT_HELP_PREFIX: &str = "the nearest rate that closes the loop is ";
const MAX_DIAGNOSTIC_COUNT: usize = 20;

impl PassAnalyzer<'_> {
    pub(super) fn describe_causes(&self, run: &PassRun, causes: CauseSet) -> Vec<Diagnostic> {
        let LoopContext { period, sources, .. } = *self.context;
        let mut open_calls: Vec<_> = run.table.calls.iter().filter(|call| call.cause & causes != 0).collect();
        open_calls.sort_by_key(|call| call.accuracy);
        let candidates = choose_candidates(open_calls, &run.table.calls, self.context);
        let is_verified = self.verify_replacements(&candidates);
        let conclusion = if run.causes.observed == 0 { "may not close" } else { "does not close" };
        let describe = |candidate| self.describe_candidate(candidate, is_verified, conclusion);
        let mut diagnostics: Vec<_> = candidates.iter().map(describe).collect();
        for (span, _) in run.table.time_reads.iter().filter(|(_, cause)| **cause & causes != 0) {
            let name = span.get_text(sources);
            let message =
                format!("this use of `{name}` does not repeat every {period} s, so the loop {conclusion}");
            let help = "use a function with the `@loop` period, such as `sin(6.2831853 * iLoopPhase)`";
            diagnostics.push(Diagnostic::warning(message).at(span.to_location(sources)).help(help));
        }
        diagnostics.truncate(MAX_DIAGNOSTIC_COUNT);
        diagnostics
    }

    fn describe_candidate(
        &self,
        candidate: &RateCandidate,
        is_verified: bool,
        conclusion: &str,
    ) -> Diagnostic {
        let LoopContext { period, sources, .. } = *self.context;
        let call = candidate.open_calls[0];
        let expression = quote_expression(call.span, candidate.span, sources);
        let message = match call.open_cycle_count.filter(|_| call.accuracy == Accuracy::Exact) {
            Some(count) => {
                let count = (count * 1000.0).round() / 1000.0;
                format!("{expression} completes {count} cycles in {period} s, so the loop {conclusion}")
            }
            None => format!("{expression} has a variable rate, and may not complete its cycle in {period} s"),
        };
        let help = match candidate.replacement.as_ref().filter(|_| is_verified) {
            Some(replacement) => format!("{REPLACEMENT_HELP_PREFIX}`{}`", replacement.text),
            None => "choose a rate that completes an integer number of cycles in the `@loop` period".into(),
        };
        Diagnostic::warning(message).at(candidate.span.to_location(sources)).help(help)
    }
}

/// Quotes the expression at `span`, with its location unless it is on the line of `reported_span`.
fn quote_expression(span: Span, reported_span: Span, sources: &[Source]) -> String {
    let (location, reported) = (span.to_location(sources), reported_span.to_location(sources));
    let ellipsis = if span.get_text(sources).contains('\n') { " ..." } else { "" };
    let quoted = format!("`{}{ellipsis}`", location.text[location.span.clone()].trim_end());
    if location.file != reported.file {
        format!("{quoted} at {}:{}", location.file.display(), location.line)
    } else if location.line != reported.line {
        format!("{quoted} on line {}", location.line)
    } else {
        quoted
    }
}
