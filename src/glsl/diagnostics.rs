//! Finds errors without a driver: unknown names, syntax errors and type mismatches.
//!
//! Errors after a syntax error may cascade from it, so names and types are checked only up to the first one.

use serde::{Deserialize, Serialize};

use super::foreign_hosts;
use super::preprocess::Trace;
use super::reference;
use super::syntax::{ExpressionKind, Function, Syntax, TypeName};
use super::types::{BaseType, Mismatch, MismatchKind, TypeTable, builtins};
use super::uniforms::{self, Uniform};
use super::vocabulary::{self, WordKind, classify_word};
use crate::base::diagnostic::{Diagnostic, find_closest};
use crate::base::source::{Source, Span};

/// The limit for each kind of error. Resolving each location scans the source text.
const MAX_ERRORS: usize = 10;
/// The minimum name length for spelling suggestions. A shorter name is within edit distance 1 of too many names.
const MIN_SUGGESTION_LENGTH: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnknownName {
    pub name: String,
    pub token: usize,
    pub error: Diagnostic,
}

/// The kind of symbol that a name's context requires.
#[derive(Clone, Copy, PartialEq)]
enum NameRole {
    Type,
    Function,
    Variable,
}

struct NameUse {
    token: usize,
    role: NameRole,
}

/// A type-checked pass, with the context needed to resolve its names.
pub struct TypedPass<'a> {
    pub types: &'a TypeTable<'a>,
    pub provided: &'a [Uniform],
    pub trace: &'a Trace,
    pub sources: &'a [Source],
}

impl TypedPass<'_> {
    /// Returns the undeclared names in source order.
    pub fn find_unknown_names(&self) -> Vec<UnknownName> {
        let syntax = self.types.syntax;
        let last_token = self.find_first_unexpected();
        let mut uses = self.find_undeclared_uses();
        uses.retain(|used| used.token <= last_token && !syntax.tokens[used.token].is_generated());
        uses.sort_by_key(|used| used.token);
        let mut found = Vec::new();
        for used in uses.iter().take(MAX_ERRORS) {
            let error =
                self.explain_name(used).at(syntax.locate_tokens(used.token..used.token + 1, self.sources));
            found.push(UnknownName { name: syntax.get_text(used.token).into(), token: used.token, error });
        }
        found
    }

    pub fn find_syntax_errors(&self) -> Vec<Diagnostic> {
        let syntax = self.types.syntax;
        let tokens = syntax.unexpected.iter().take(MAX_ERRORS);
        tokens.map(|&token| explain_syntax_error(syntax, token, self.sources)).collect()
    }

    /// Returns the type mismatches that no driver's implicit conversions resolve.
    pub fn find_type_errors(&self) -> Vec<Diagnostic> {
        let syntax = self.types.syntax;
        let last_token = self.find_first_unexpected();
        let mut errors = Vec::new();
        for mismatch in &self.types.mismatches {
            let tokens = syntax.get_tokens(mismatch.expression);
            if errors.len() < MAX_ERRORS
                && tokens.end < last_token
                && let Some(error) = self.explain_mismatch(mismatch)
            {
                errors.push(error.at(syntax.locate_tokens(tokens, self.sources)));
            }
        }
        errors
    }

    fn find_first_unexpected(&self) -> usize {
        self.types.syntax.unexpected.iter().copied().min().unwrap_or(usize::MAX)
    }

    fn find_undeclared_uses(&self) -> Vec<NameUse> {
        let syntax = self.types.syntax;
        let mut uses = Vec::new();
        let declared_types = syntax.declarations.iter().map(|declaration| &declaration.type_name);
        for type_name in declared_types.chain(syntax.functions.iter().map(|function| &function.result)) {
            if is_unknown_type(syntax, type_name) {
                uses.push(NameUse { token: type_name.token, role: NameRole::Type });
            }
        }
        for (expression, info) in syntax.expressions.iter().zip(&self.types.info) {
            let token = expression.tokens.start;
            let name = syntax.get_text(token);
            let role = match expression.kind {
                ExpressionKind::Name(None) if !name.starts_with("gl_") => NameRole::Variable,
                ExpressionKind::Call { .. }
                    if info.callee.is_none() && builtins::get_signatures(name).is_empty() =>
                {
                    NameRole::Function
                }
                _ => continue,
            };
            if !self.provided.iter().any(|uniform| uniform.name == name) {
                uses.push(NameUse { token, role });
            }
        }
        // The parser skips uniform blocks, so their variables are not in the symbol table.
        if !uses.is_empty()
            && syntax.tokens.windows(3).any(|run| run[0].has_text("uniform") && run[2].has_text("{"))
        {
            uses.retain(|used| used.role != NameRole::Variable);
        }
        uses
    }

    fn explain_name(&self, used: &NameUse) -> Diagnostic {
        let syntax = self.types.syntax;
        let name = syntax.get_text(used.token);
        let error = Diagnostic::error(match used.role {
            NameRole::Type => format!("undeclared type or macro `{name}`"),
            NameRole::Function => format!("undeclared function or macro `{name}`"),
            NameRole::Variable => format!("`{name}` is undeclared"),
        });
        if let Some(host) = foreign_hosts::find_provider(name, syntax, self.sources)
            && self.explain_out_of_scope(used).is_none()
        {
            let error = Diagnostic::error(format!("{}: this is {}", error.message, host.description));
            return error.help(host.porting_help);
        }
        if used.role == NameRole::Variable
            && let Some(call) = syntax.format_example_call(name)
        {
            return error.help(format!(
                "`{name}` is a function, not a texture or a variable: call it, as in `{call}`"
            ));
        }
        let is_defined_above =
            |function: &Function| function.name < used.token && syntax.get_text(function.name) == name;
        if used.role == NameRole::Variable
            && (reference::is_built_in_function(name) || syntax.functions.iter().any(is_defined_above))
        {
            return error.help(format!("`{name}` is a function: expected an argument list in parentheses"));
        }
        if let Some(help) = self.explain_out_of_scope(used) {
            return error.help(help);
        }
        let equivalent = match used.role {
            NameRole::Variable => uniforms::translate_foreign_name(name),
            NameRole::Type | NameRole::Function => reference::translate_hlsl_name(name),
        };
        match equivalent {
            Some(suggestion) => error.help(format!("did you mean `{suggestion}`?")),
            None if name.len() >= MIN_SUGGESTION_LENGTH => error.suggest(name, self.list_candidates(used)),
            None => error,
        }
    }

    /// Explains why a name that the source defines is not in scope at `used`.
    fn explain_out_of_scope(&self, used: &NameUse) -> Option<String> {
        let syntax = self.types.syntax;
        let name = syntax.get_text(used.token);
        let get_line = |span: Span| span.to_location(self.sources).line;
        if let Some(&definition) =
            self.trace.definitions.iter().find(|span| span.get_text(self.sources) == name)
        {
            let text = &self.sources[definition.source as usize].text;
            if used.role != NameRole::Function && text[definition.to_byte_range().end..].starts_with('(') {
                return Some(format!("the macro `{name}` requires an argument list in parentheses"));
            }
            return Some(format!("the macro `{name}` (line {}) is not in scope here", get_line(definition)));
        }
        let globals =
            syntax.name_scopes.iter().filter(|scope| scope.tokens.end == usize::MAX).map(|scope| scope.name);
        let mut declared = syntax.functions.iter().map(|function| function.name).chain(globals);
        let later = declared.find(|&token| token > used.token && syntax.get_text(token) == name)?;
        Some(format!(
            "`{name}` is used before its declaration on line {}",
            get_line(syntax.tokens[later].site)
        ))
    }

    /// Lists the names that would be valid at `used`.
    fn list_candidates(&self, used: &NameUse) -> Vec<&str> {
        let syntax = self.types.syntax;
        let mut names: Vec<&str> =
            self.trace.definitions.iter().map(|span| span.get_text(self.sources)).collect();
        let structures =
            syntax.structures.iter().filter_map(|structure| Some(syntax.get_text(structure.name?)));
        let mut words: Vec<&str> = vocabulary::list_words().collect();
        match used.role {
            NameRole::Type => {
                names.extend(structures);
                words.retain(|word| {
                    !matches!(classify_word(word), Some(WordKind::Function | WordKind::Es3Function))
                });
            }
            NameRole::Function => {
                names.extend(structures);
                names.extend(syntax.functions.iter().map(|function| syntax.get_text(function.name)));
            }
            NameRole::Variable => {
                let in_scope = syntax.name_scopes.iter().filter(|scope| scope.tokens.contains(&used.token));
                names.extend(in_scope.map(|scope| syntax.get_text(scope.name)));
                names.extend(self.provided.iter().map(|uniform| uniform.name.as_str()));
                words.retain(|word| classify_word(word) == Some(WordKind::Keyword));
            }
        }
        names.extend(words);
        names.retain(|name| *name != syntax.get_text(used.token) && !name.starts_with("glyphtoy_"));
        names
    }

    fn explain_mismatch(&self, mismatch: &Mismatch) -> Option<Diagnostic> {
        let (types, syntax) = (self.types, self.types.syntax);
        let operands = match &mismatch.kind {
            MismatchKind::Expected(expected) => {
                let actual = types.get_type(mismatch.expression);
                if actual.is_convertible_to(*expected) {
                    return None;
                }
                let (actual, expected) = (actual.format_name(syntax), expected.format_name(syntax));
                return Some(Diagnostic::error(format!("expected `{expected}`, found `{actual}`")));
            }
            MismatchKind::Operands(operands) => operands,
        };
        let operation = types.format_operation(mismatch.expression);
        let type_names: Vec<String> = operands.iter().map(|operand| operand.format_name(syntax)).collect();
        let Some(member) = operation.strip_prefix('.') else {
            return Some(Diagnostic::error(format!(
                "no overload of `{operation}` for ({})",
                type_names.join(", ")
            )));
        };
        let error = Diagnostic::error(format!("`{}` has no `{member}`", type_names[0]));
        let BaseType::Structure(structure) = operands[0].base else { return Some(error) };
        let fields: Vec<&str> =
            syntax.structures[structure].fields.iter().map(|&field| syntax.get_name(field)).collect();
        Some(match find_closest(member, fields.iter().copied()) {
            Some(suggestion) => error.help(format!("did you mean `{suggestion}`?")),
            None => error.help(format!("available fields: {}", fields.join(", "))),
        })
    }
}

fn is_unknown_type(syntax: &Syntax, type_name: &TypeName) -> bool {
    type_name.structure.is_none() && classify_word(syntax.get_text(type_name.token)).is_none()
}

/// Builds the diagnostic for `token`, which is one of [`Syntax::unexpected`].
pub fn explain_syntax_error(syntax: &Syntax, token: usize, sources: &[Source]) -> Diagnostic {
    if let Some(last) = syntax.truncated_at.filter(|&last| token >= last) {
        let location = syntax.locate_tokens(last..last + 1, sources);
        let help = format!("complete the declaration on line {}, and end it with `;`", location.line);
        let message = format!("syntax error, unexpected end of file after `{}`", syntax.get_text(last));
        return Diagnostic::error(message).at(location).help(help);
    }
    let error = Diagnostic::error(format!("syntax error, unexpected `{}`", syntax.get_text(token)));
    let previous = token.checked_sub(1).map(|index| syntax.tokens[index].site);
    add_syntax_hint(error, syntax.tokens[token].site, previous, sources)
}

/// Locates the syntax `error` at `site`, and adds a hint with the likely cause.
pub fn add_syntax_hint(
    error: Diagnostic,
    site: Span,
    previous: Option<Span>,
    sources: &[Source],
) -> Diagnostic {
    let location = site.to_location(sources);
    if location.text.trim_start().starts_with("<<") {
        return error.at(location).help("noweb references are not expanded; write `#include \"NAME\"`");
    }
    let unfinished = previous.filter(|previous| !matches!(previous.get_text(sources), ";" | "{" | "}" | ","));
    // The unfinished last line of an included file is reported in that file.
    if let Some(previous) = unfinished.filter(|previous| previous.source != site.source) {
        let location = previous.to_location(sources);
        return error.help(format!("{MISSING_SEMICOLON} {}?", location.line)).at(location);
    }
    match unfinished.map(|previous| previous.to_location(sources).line).filter(|&line| line != location.line)
    {
        Some(line) => error.at(location).help(format!("{MISSING_SEMICOLON} {line}?")),
        None => error.at(location),
    }
}

/// The prefix of the hint for a missing `;`. A line number follows it.
pub const MISSING_SEMICOLON: &str = "is a `;` missing at the end of line";
