//! Converts a driver's compile or link log to diagnostics located in the user's source.

use std::sync::LazyLock;

use regex::Regex;

use super::diagnostics::add_syntax_hint;
use super::lexer::is_identifier;
use super::names;
use super::translate::Shader;
use crate::base::diagnostic::{Diagnostic, Failure, Place};
use crate::base::source::Source;

/// The error limit. Later errors mostly cascade from the first.
const MAX_ERRORS: usize = 10;
/// The distance in tokens from the reported token within which a quoted name is searched for.
const SEARCH_RADIUS: usize = 40;

/// The log line pattern of each driver family. Each pattern captures the line number and the message.
static FORMATS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"^[0-9]+:([0-9]+)\([0-9]+\): (?:preprocessor )?error: (.*)", // Mesa
        r"^[0-9]+\(([0-9]+)\) ?: (?:fatal )?error(?: [A-Z][0-9]+)?: (.*)", // NVIDIA
        r"^ERROR: [0-9]+:([0-9]+): (.*)",                             // ANGLE, Apple, AMD, Intel
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

/// Matches cascading errors: Mesa assigns the type `error` to an expression that it has already reported.
static CASCADING_ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\(|, )_?error[,)]|type _?error\b").expect("the pattern is valid"));

/// Converts the `log` of the failed `shader` to diagnostics. Errors with no location are retained.
pub fn parse_log(log: &str, shader: &Shader, sources: &[Source]) -> Failure {
    let log = names::demangle_names(log);
    let mut errors: Vec<Diagnostic> = Vec::new();
    for text in log.lines() {
        let Some(captures) = FORMATS.iter().find_map(|format| format.captures(text)) else { continue };
        let message = captures[2].trim();
        // Mesa indents the list of candidates that follows a message.
        if !errors.is_empty() && (CASCADING_ERROR.is_match(message) || captures[2].starts_with("  ")) {
            continue;
        }
        let line: usize = captures[1].parse().unwrap_or(0);
        let token = line.checked_sub(shader.header_lines + 1).filter(|&token| token < shader.sites.len());
        let error = ErrorLocator { shader, sources }.locate_error(message, token);
        if !errors.iter().any(|earlier| is_on_same_line(earlier, &error)) {
            errors.push(error);
        }
        if errors.len() == MAX_ERRORS {
            break;
        }
    }
    if errors.is_empty() {
        let reason = log.trim().trim_start_matches("error: ");
        errors.push(
            Diagnostic::error(format!("the driver rejected this shader: {reason}"))
                .at(shader.locate_entry(sources)),
        );
    }
    Failure(errors)
}

fn is_on_same_line(first: &Diagnostic, second: &Diagnostic) -> bool {
    let (Some(first), Some(second)) = (&first.place, &second.place) else { return false };
    first.file == second.file && first.line == second.line
}

struct ErrorLocator<'a> {
    shader: &'a Shader,
    sources: &'a [Source],
}

impl ErrorLocator<'_> {
    fn get_location(&self, token: usize) -> Place {
        self.shader.sites[token].to_location(self.sources)
    }

    fn get_text(&self, token: usize) -> &str {
        self.shader.sites[token].get_text(self.sources)
    }

    fn is_called(&self, token: usize) -> bool {
        token + 1 < self.shader.sites.len() && self.get_text(token + 1) == "("
    }

    /// Builds the diagnostic for `message` at `token`, which is `None` for a line of the generated wrapper.
    fn locate_error(&self, message: &str, token: Option<usize>) -> Diagnostic {
        // If the last declaration is unterminated, drivers report the error in the generated wrapper.
        if let Some((last, error)) = &self.shader.truncation
            && token.is_none_or(|token| token > *last)
        {
            return error.clone();
        }
        let error = Diagnostic::error(normalize_message(message));
        let Some(token) = token else {
            // The wrapper fails to compile only if the entry point has the wrong signature.
            let help = "the entry point is `void mainImage(out vec4 fragColor, in vec2 fragCoord)`";
            return error.help(help).at(self.shader.locate_entry(self.sources));
        };
        if message.contains("syntax error") {
            return self.explain_syntax_error(error, token);
        }
        let Some(name) = message.split(['`', '\'', '"', '(']).nth(1).filter(|name| is_identifier(name))
        else {
            return error.at(self.get_location(token));
        };
        // Drivers often report where the expression around a name starts or ends.
        let nearby = token.saturating_sub(SEARCH_RADIUS)..self.shader.sites.len().min(token + SEARCH_RADIUS);
        let named =
            nearby.filter(|&index| self.get_text(index) == name).min_by_key(|index| index.abs_diff(token));
        let error = error.at(self.get_location(named.unwrap_or(token)));
        if let Some(call) = self.shader.example_calls.get(name)
            && named.is_some_and(|token| !self.is_called(token))
        {
            return error.help(format!(
                "`{name}` is a function, not a texture or a variable: call it, as in `{call}`"
            ));
        }
        let is_unknown =
            ["undeclared", "undefined", "no function"].iter().any(|words| message.contains(words));
        let same_names = self.shader.unknown_names.iter().filter(|unknown| unknown.name == name);
        match same_names.min_by_key(|unknown| unknown.token.abs_diff(token)) {
            Some(unknown) if is_unknown => unknown.error.clone(),
            Some(_) | None => error,
        }
    }

    /// Explains a syntax error. For an unknown type name, drivers report only that the next token is "unexpected".
    fn explain_syntax_error(&self, error: Diagnostic, token: usize) -> Diagnostic {
        let statement_start = (0..token).rfind(|&index| matches!(self.get_text(index), ";" | "{" | "}"));
        let statement = statement_start.unwrap_or(0)..=token;
        let previous = token.checked_sub(1).map(|index| self.shader.sites[index]);
        match self.shader.unknown_names.iter().find(|unknown| statement.contains(&unknown.token)) {
            Some(unknown) => unknown.error.clone(),
            None => add_syntax_hint(error, self.shader.sites[token], previous, self.sources),
        }
    }
}

/// Replaces Mesa's internal token names and asymmetric quotes in `message`.
fn normalize_message(message: &str) -> String {
    let words = [
        ("NEW_IDENTIFIER", "name"),
        ("BASIC_TYPE_TOK", "type"),
        ("TYPE_IDENTIFIER", "type"),
        ("IDENTIFIER", "name"),
        ("FLOATCONSTANT", "number"),
        ("INTCONSTANT", "number"),
    ];
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("`([^`']*)'").expect("the pattern is valid"));
    let message = QUOTED.replace_all(message.trim_end_matches("; candidates are:"), "`$1`").into_owned();
    words.iter().fold(message, |message, (token, word)| message.replace(token, word))
}
