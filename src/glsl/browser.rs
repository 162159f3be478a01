//! Finds, without a driver, errors that browsers report in code that desktop drivers accept.
//!
//! Expressions of unknown type are not reported, because a false positive would fail a valid site's build.

use std::ops::Range;

use super::diagnostics::explain_syntax_error;
use super::syntax::{Arena, ExpressionId, ExpressionKind, Scope, StatementKind, StructureId};
use super::types::{BaseType, Mismatch, MismatchKind, Type, TypeTable};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Source;

/// The error limit. Resolving each location scans the source text.
const MAX_ERRORS: usize = 10;
/// WebGL's limit on struct nesting.
const MAX_STRUCT_DEPTH: usize = 4;

/// Variables of desktop GLSL's fragment shaders that ES lacks.
const DESKTOP_VARIABLES: [&str; 3] = ["gl_PrimitiveID", "gl_ClipDistance", "gl_Layer"];

struct Violation {
    tokens: Range<usize>,
    message: String,
    help: String,
}

impl Violation {
    fn new(tokens: Range<usize>, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { tokens, message: message.into(), help: help.into() }
    }
}

/// Returns the errors that browsers would report. `unrewritten` lists the operands that could not be rewritten.
pub fn find_errors(types: &TypeTable, unrewritten: &[ExpressionId], sources: &[Source]) -> Vec<Diagnostic> {
    let syntax = types.syntax;
    // Types that follow a syntax error are unreliable, so syntax errors are reported alone.
    if !syntax.unexpected.is_empty() {
        let explain = |&token: &usize| {
            let mut error = explain_syntax_error(syntax, token, sources);
            error.help.get_or_insert_with(|| "browsers accept only GLSL ES 3.00".into());
            error
        };
        return syntax.unexpected.iter().take(MAX_ERRORS).map(explain).collect();
    }
    let mut violations: Vec<Violation> =
        types.mismatches.iter().map(|mismatch| describe_mismatch(types, mismatch)).collect();
    for &expression in unrewritten {
        let message = "browsers accept a struct or array operand of `?:` or `,` only if its type is global";
        violations.push(Violation::new(
            syntax.get_tokens(expression),
            message,
            "use `if`, or separate statements",
        ));
    }
    check_expressions(types, &mut violations);
    check_structures(types, &mut violations);
    check_switches(types, &mut violations);

    violations.sort_by_key(|violation| violation.tokens.start);
    violations.dedup_by_key(|violation| syntax.tokens[violation.tokens.start].origin);
    let mut errors = Vec::new();
    for Violation { tokens, message, help } in violations.into_iter().take(MAX_ERRORS) {
        errors.push(Diagnostic::error(message).at(syntax.locate_tokens(tokens, sources)).help(help));
    }
    errors
}

fn describe_mismatch(types: &TypeTable, mismatch: &Mismatch) -> Violation {
    let syntax = types.syntax;
    let expression = &syntax.expressions[mismatch.expression];
    let tokens = expression.tokens.clone();
    match &mismatch.kind {
        MismatchKind::Expected(expected) => {
            let actual = types.get_type(mismatch.expression).format_name(syntax);
            let literal = syntax.get_text(tokens.start);
            let is_digits = tokens.len() == 1 && literal.bytes().all(|byte| byte.is_ascii_digit());
            let name = expected.format_name(syntax);
            let help = if is_digits && *expected == Type::FLOAT {
                format!("write `{literal}.0`")
            } else {
                format!("convert it with `{name}(...)`")
            };
            Violation::new(tokens, format!("browsers do not convert `{actual}` to `{name}`"), help)
        }
        MismatchKind::Operands(type_names) => {
            let operation = match expression.kind {
                ExpressionKind::Binary { left, .. } | ExpressionKind::Assign { target: left, .. } => {
                    syntax.get_operator_after(left).into()
                }
                ExpressionKind::Field { .. } => format!(".{}", syntax.get_text(tokens.end - 1)),
                ExpressionKind::Length { .. } => ".length()".into(),
                ExpressionKind::Index { .. } => "[]".into(),
                _ => syntax.get_text(tokens.start).to_owned(),
            };
            let type_names: Vec<String> =
                type_names.iter().map(|operand| operand.format_name(syntax)).collect();
            let message =
                format!("browsers have no overload of `{operation}` for ({})", type_names.join(", "));
            Violation::new(tokens, message, "GLSL ES 3.00 has no implicit conversions")
        }
    }
}

fn check_expressions(types: &TypeTable, violations: &mut Vec<Violation>) {
    let syntax = types.syntax;
    for expression in &syntax.expressions {
        let tokens = expression.tokens.clone();
        let first_word = syntax.get_text(tokens.start);
        if let ExpressionKind::Name(None) = expression.kind
            && DESKTOP_VARIABLES.contains(&first_word)
        {
            let message = format!("browsers do not support `{first_word}`");
            violations.push(Violation::new(tokens, message, "browsers accept only GLSL ES 3.00"));
        } else if let ExpressionKind::Index { owner, index } = expression.kind
            && let BaseType::Sampler(_) = types.get_type(owner).base
            && !types.info[index].is_constant
        {
            let message = "browsers require a constant index for a sampler array";
            violations.push(Violation::new(tokens, message, "select the sampler with `if`"));
        }
    }
}

fn check_structures(types: &TypeTable, violations: &mut Vec<Violation>) {
    let syntax = types.syntax;
    // A struct follows the structs that it contains.
    let mut levels: Arena<StructureId, usize> = Arena::new();
    for structure in &syntax.structures {
        let mut level = 1;
        for &field in &structure.fields {
            let Some(inner) = syntax.get_declaration(field).type_name.structure else { continue };
            level = level.max(levels[inner] + 1);
            if levels[inner] == MAX_STRUCT_DEPTH {
                let name = syntax.variables[field].name;
                let message = format!("browsers limit struct nesting to {MAX_STRUCT_DEPTH} levels");
                violations.push(Violation::new(
                    name..name + 1,
                    message,
                    "move the fields to the outer struct",
                ));
            }
        }
        levels.push(level);
    }
    for declaration in &syntax.declarations {
        let keyword = declaration.type_name.token;
        if matches!(declaration.scope, Scope::Field | Scope::Parameter)
            && syntax.get_text(keyword) == "struct"
        {
            let message = "browsers do not allow a struct definition in a field or parameter";
            violations.push(Violation::new(
                keyword..keyword + 1,
                message,
                "define the struct in a separate, earlier declaration",
            ));
        }
    }
}

fn check_switches(types: &TypeTable, violations: &mut Vec<Violation>) {
    let syntax = types.syntax;
    // Statements are stored in post-order, so a `switch` follows its labels.
    let mut labels: Vec<ExpressionId> = Vec::new();
    for statement in &syntax.statements {
        if let StatementKind::Case(label) = statement.kind {
            labels.extend(label);
            if syntax.get_text(statement.tokens.end) == "}" {
                let message = "browsers require a statement after the last label of a `switch`";
                violations.push(Violation::new(statement.tokens.clone(), message, "add `break;`"));
            }
        } else if let StatementKind::Switch { selector } = statement.kind {
            let expected = types.get_type(selector);
            while let Some(label) = labels.pop_if(|label| *label > selector) {
                if !types.get_type(label).matches_type(expected) {
                    let mismatch = Mismatch { expression: label, kind: MismatchKind::Expected(expected) };
                    violations.push(describe_mismatch(types, &mismatch));
                }
            }
        }
    }
}
