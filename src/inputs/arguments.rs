//! Parses a directive's arguments: bare, quoted, or `key=value`.

mod tokens;

use std::collections::VecDeque;
use std::ops::Range;

pub use tokens::{ArgumentToken, tokenize_arguments};

use super::keyframe::Assignment;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rgb::Rgb;
use crate::base::source::{Source, Span};
use crate::glsl::{is_free_name, lexer, uniforms};

/// The syntax of a `key=value` option.
#[derive(Debug)]
pub struct OptionSyntax {
    pub key: &'static str,
    /// The allowed values, or empty if the option is not an enumeration.
    pub choices: &'static [&'static str],
    /// A description of the value, phrased to follow "is".
    pub help: &'static str,
}

/// The arguments that one directive accepts.
pub struct ArgumentSyntax {
    pub options: Vec<&'static OptionSyntax>,
    pub takes_assignments: bool,
    /// The help text for an error in the number or names of the arguments.
    pub usage_help: String,
}

#[derive(Clone, Debug)]
pub struct Argument {
    /// The value, with quotes removed and escapes resolved.
    pub text: String,
    pub span: Span,
}

struct ParsedOption {
    /// The key, in lowercase.
    key: Argument,
    value: Argument,
}

/// A directive's arguments that have not been consumed yet.
pub struct Arguments<'a> {
    syntax: ArgumentSyntax,
    source: &'a Source,
    /// The span of the whole comment.
    span: Span,
    positional: VecDeque<Argument>,
    options: Vec<ParsedOption>,
    assignments: Vec<Assignment>,
    warnings: Vec<Diagnostic>,
}

impl<'a> Arguments<'a> {
    /// Tokenizes the comment at `span`, starting at byte offset `from` in `source`.
    pub fn parse(syntax: ArgumentSyntax, source: &'a Source, span: Span, from: usize) -> Result<Self> {
        let mut arguments = Self {
            syntax,
            source,
            span,
            positional: VecDeque::new(),
            options: Vec::new(),
            assignments: Vec::new(),
            warnings: Vec::new(),
        };
        let text = &source.text[..span.to_byte_range().end];
        for token in tokenize_arguments(text, from..text.len(), arguments.syntax.takes_assignments) {
            let argument = arguments.resolve_token(text, &token)?;
            if let Some(key) = token.key {
                let key = arguments.make_argument(text[key.clone()].into(), key);
                arguments.add_option(key, argument)?;
            } else {
                arguments.positional.push_back(argument);
            }
        }
        Ok(arguments)
    }

    fn add_option(&mut self, key: Argument, value: Argument) -> Result<()> {
        let is_option = self.syntax.options.iter().any(|option| option.key.eq_ignore_ascii_case(&key.text));
        if self.syntax.takes_assignments && !is_option {
            self.assignments.push(Assignment {
                name: key.text,
                name_span: key.span,
                value: value.text,
                value_span: value.span,
            });
            return Ok(());
        }
        let parsed = ParsedOption { key: Argument { text: key.text.to_ascii_lowercase(), ..key }, value };
        let key = &parsed.key;
        if self.options.iter().any(|earlier| earlier.key.text == key.text) {
            return Err(self.make_error(key, format!("duplicate option `{}`", key.text)));
        }
        let candidates: Vec<&str> = self.syntax.options.iter().map(|option| option.key).collect();
        if candidates.contains(&key.text.as_str()) {
            self.options.push(parsed);
            return Ok(());
        }
        let error = self.make_usage_error(key.span, format!("unknown option `{}`", key.text));
        if candidates.is_empty() {
            return Err(error);
        }
        Err(error.help(format!("the options are {}", candidates.join(", "))).suggest(&key.text, candidates))
    }

    fn make_argument(&self, text: String, bytes: Range<usize>) -> Argument {
        Argument { text, span: Span::new(self.span.source as usize, bytes) }
    }

    fn resolve_token(&self, text: &str, token: &ArgumentToken) -> Result<Argument> {
        if token.is_quoted {
            return self.parse_quoted(text, token.value.start - 1);
        }
        let argument = self.make_argument(text[token.value.clone()].into(), token.value.clone());
        let length = argument.text.len();
        match argument.text.chars().next() {
            Some(quote @ ('“' | '”' | '„' | '‘' | '’' | '«' | '»' | '\'')) if length > quote.len_utf8() =>
            {
                let kind = if quote == '\'' { "single" } else { "typographic" };
                let error = self.make_error(&argument, format!("{quote} is a {kind} quote"));
                Err(error.help("put text between straight double quotes, \"like this\""))
            }
            _ => Ok(argument),
        }
    }

    fn parse_quoted(&self, text: &str, start: usize) -> Result<Argument> {
        let mut value = String::new();
        let mut rest = &text[start + 1..];
        while let Some(stop) = rest.find(['"', '\\']) {
            value += &rest[..stop];
            let offset = text.len() - rest.len() + stop;
            if rest[stop..].starts_with('"') {
                return Ok(self.make_argument(value, start..offset + 1));
            }
            let Some((character, after)) = parse_escape_sequence(&rest[stop + 1..]) else {
                let error = self.make_error(
                    &self.make_argument(String::new(), offset..offset + 1),
                    "unknown escape sequence",
                );
                return Err(
                    error.help(r#"the escapes are \", \\, \n and \u{...} with a code point in hexadecimal"#)
                );
            };
            value.push(character);
            rest = after;
        }
        let error = self.make_error(
            &self.make_argument(String::new(), start..text.len()),
            "unterminated string: expected a closing quote",
        );
        Err(if rest.contains(['”', '“']) {
            error.help("a typographic quote does not terminate a string; use \"")
        } else {
            error
        })
    }

    pub fn make_error(&self, argument: &Argument, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(argument.span.to_location_in(self.source))
    }

    pub fn add_warning(&mut self, argument: &Argument, warning: Diagnostic) {
        self.warnings.push(warning.at(argument.span.to_location_in(self.source)));
    }

    /// Returns the source text of `argument`, including its quotes and escapes.
    pub fn get_source_text(&self, argument: &Argument) -> &str {
        &self.source.text[argument.span.to_byte_range()]
    }

    pub fn accepts_option(&self, option: &OptionSyntax) -> bool {
        self.syntax.options.iter().any(|accepted| accepted.key == option.key)
    }

    fn make_usage_error(&self, span: Span, message: String) -> Diagnostic {
        Diagnostic::error(message).at(span.to_location_in(self.source)).help(&self.syntax.usage_help)
    }

    /// Replaces the value of the positional argument after NAME with `text`.
    pub fn override_text(&mut self, text: String) {
        if let Some(argument) = self.positional.get_mut(1) {
            argument.text = text;
        }
    }

    pub fn take_next(&mut self) -> Option<Argument> {
        self.positional.pop_front()
    }

    /// Consumes the next positional argument. `label` names the argument in the error if it is missing.
    pub fn take_required(&mut self, label: &str) -> Result<Argument> {
        self.take_next().ok_or_else(|| self.make_usage_error(self.span, format!("{label} is missing")))
    }

    /// Consumes the next argument as the name of a new uniform.
    pub fn take_name(&mut self) -> Result<String> {
        self.take_unreserved_name(uniforms::is_reserved)
    }

    /// Like [`Self::take_name`], but also accepts the name of a host channel.
    pub fn take_sampler_name(&mut self) -> Result<String> {
        self.take_unreserved_name(|name| {
            uniforms::is_reserved(name) && uniforms::parse_channel_index(name).is_none()
        })
    }

    fn take_unreserved_name(&mut self, is_reserved: fn(&str) -> bool) -> Result<String> {
        let argument = self.take_required("NAME")?;
        if !lexer::is_identifier(&argument.text) || !is_free_name(&argument.text) {
            let error =
                self.make_error(&argument, format!("`{}` is not a valid uniform name", argument.text));
            return Err(error.help("the first argument is the GLSL name to bind, such as iGlyph"));
        }
        if is_reserved(&argument.text) {
            return Err(self.make_error(&argument, format!("`{}` is a built-in uniform", argument.text)));
        }
        Ok(argument.text)
    }

    /// Takes the `NAME=VALUE` arguments, of which there must be at least one.
    pub fn take_assignments(&mut self) -> Result<Vec<Assignment>> {
        if let Some(argument) = self.take_next() {
            return Err(self.make_usage_error(
                argument.span,
                format!("expected NAME=VALUE with no spaces, not `{}`", argument.text),
            ));
        }
        if self.assignments.is_empty() {
            return Err(self.make_usage_error(self.span, "NAME=VALUE is missing".into()));
        }
        Ok(std::mem::take(&mut self.assignments))
    }

    pub fn take_option(&mut self, option: &OptionSyntax) -> Option<Argument> {
        let position = self.options.iter().position(|parsed| parsed.key.text == option.key)?;
        Some(self.options.remove(position).value)
    }

    /// Consumes `option` and returns the element of `values` that corresponds to the selected choice.
    pub fn take_choice<T: Copy, const N: usize>(
        &mut self,
        option: &OptionSyntax,
        values: [T; N],
    ) -> Result<Option<T>> {
        assert_eq!(option.choices.len(), N, "`{}` needs one value per choice", option.key);
        let Some(argument) = self.take_option(option) else { return Ok(None) };
        let Some(position) = option.choices.iter().position(|name| name.eq_ignore_ascii_case(&argument.text))
        else {
            let message = format!(
                "`{}` must be one of {}, not `{}`",
                option.key,
                option.choices.join(", "),
                argument.text
            );
            return Err(self
                .make_error(&argument, message)
                .help(format!("`{}=` is {}", option.key, option.help)));
        };
        Ok(Some(values[position]))
    }

    pub fn parse_color(&self, argument: &Argument) -> Result<Rgb> {
        argument.text.parse().map_err(|message: String| self.make_error(argument, message))
    }

    /// Parses `argument` as a number that is finite as an `f32`. `label` names the argument in errors.
    pub fn parse_number(&self, argument: &Argument, label: &str) -> Result<f64> {
        let number = argument.text.parse().ok().filter(|&number: &f64| (number as f32).is_finite());
        number.ok_or_else(|| {
            self.make_error(argument, format!("{label} must be a number, not `{}`", argument.text))
        })
    }

    pub fn parse_positive_number(&self, argument: &Argument, label: &str) -> Result<f64> {
        let number = self.parse_number(argument, label)?;
        if number as f32 > 0.0 {
            Ok(number)
        } else {
            Err(self.make_error(argument, format!("{label} must be greater than 0, not {number}")))
        }
    }

    pub fn parse_unsigned(&self, argument: &Argument, label: &str) -> Result<usize> {
        argument.text.parse().map_err(|_| {
            self.make_error(
                argument,
                format!("{label} must be a non-negative integer, not `{}`", argument.text),
            )
        })
    }

    /// Rejects any unconsumed argument and returns the warnings.
    pub fn finish_parsing(self) -> Result<Vec<Diagnostic>> {
        if let Some(extra) = self.positional.front() {
            return Err(self.make_usage_error(extra.span, format!("unexpected argument `{}`", extra.text)));
        }
        match self.options.first() {
            Some(unused) => Err(self.make_error(
                &unused.key,
                format!("option `{}` does not apply with these arguments", unused.key.text),
            )),
            None => Ok(self.warnings),
        }
    }
}

/// Parses the escape sequence that follows a backslash. Returns its character and the remaining text.
fn parse_escape_sequence(text: &str) -> Option<(char, &str)> {
    if let Some(rest) = text.strip_prefix("u{") {
        let (digits, after) = rest.split_once('}')?;
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, after));
    }
    let escapes = [('"', '"'), ('\\', '\\'), ('n', '\n')];
    escapes.into_iter().find_map(|(escape, character)| Some((character, text.strip_prefix(escape)?)))
}
