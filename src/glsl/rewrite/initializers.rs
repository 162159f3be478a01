//! Defers the initializers of globals to the start of `main`, where they need not be constant.
//!
//! `float t = iTime, u;` becomes `float t; void glyphtoy_start0() { t = iTime; } float u;`. The token order is
//! preserved, so name resolution is unchanged.

use super::{TokenRewriter, brace_lists};
use crate::glsl::syntax::{Declaration, Handle, Scope, VariableId};
use crate::glsl::types::{ArrayLength, TypeTable};

/// Rewrites the declarations in `rewriter`, and returns the statements that must run before the entry point.
pub fn defer_non_constant_initializers(types: &TypeTable, rewriter: &mut TokenRewriter) -> String {
    let syntax = types.syntax;
    // A deferred initializer becomes an assignment, which takes no brace list in any GLSL version.
    brace_lists::convert_to_constructors(types, &mut rewriter.words);
    let mut init_statements = String::new();
    for (id, declaration) in syntax.declarations.iter_with_ids() {
        if declaration.scope == Scope::Parameter || types.is_constant(id) {
            continue;
        }
        let removed_const = syntax.find_qualifier(declaration, "const");
        if let Some(keyword) = removed_const {
            rewriter.remove_tokens(keyword..keyword + 1);
        }
        if declaration.scope != Scope::Global || syntax.has_qualifier(declaration, "uniform") {
            continue;
        }
        let needs_deferral = |variable: &VariableId| {
            let initializer = syntax.variables[*variable].initializer;
            initializer.is_some_and(|value| removed_const.is_some() || !types.info[value].is_constant)
        };
        let deferred: Vec<VariableId> = declaration.variables.clone().filter(needs_deferral).collect();
        if deferred.is_empty() || syntax.get_text(declaration.tokens.end) != ";" {
            continue;
        }
        if let Some(type_text) = prepare_declaration_split(types, declaration, rewriter) {
            for variable in deferred {
                init_statements += &move_into_function(types, variable, &type_text, rewriter);
            }
        }
    }
    init_statements
}

/// Adds an explicit length to each array that inferred it from its initializer. Returns the type text that restarts
/// the declaration.
fn prepare_declaration_split(
    types: &TypeTable,
    declaration: &Declaration,
    rewriter: &mut TokenRewriter,
) -> Option<String> {
    let syntax = types.syntax;
    let type_name = &declaration.type_name;
    let name = match type_name.structure {
        Some(structure) => syntax.structures[structure].name?,
        None => type_name.token,
    };
    let mut lengths = Vec::new();
    for variable in declaration.variables.clone() {
        if let Some(brackets) =
            syntax.variables[variable].array.as_ref().filter(|array| array.length.is_none())
        {
            let ArrayLength::Known(length) = types.get_variable_type(variable).array? else { return None };
            lengths.push((syntax.variables[variable].name, brackets.tokens.clone(), length));
        }
    }
    for (name, brackets, length) in lengths {
        rewriter.remove_tokens(brackets);
        rewriter.append_code(name..name + 1, format!("[{length}]"));
    }
    let brackets = type_name.array.iter().flat_map(|brackets| brackets.tokens.clone());
    let words: Vec<&str> =
        [name].into_iter().chain(brackets).map(|token| rewriter.words[token].as_str()).collect();
    Some(words.join(" "))
}

/// Moves the initializer of `id` into a function, and returns the statement that calls it.
fn move_into_function(
    types: &TypeTable,
    id: VariableId,
    type_text: &str,
    rewriter: &mut TokenRewriter,
) -> String {
    let syntax = types.syntax;
    let variable = &syntax.variables[id];
    let Some(value) = variable.initializer.map(|initializer| syntax.get_tokens(initializer)) else {
        return String::new();
    };
    let id = id.to_index();
    let equals = value.start - 1;
    let head = format!("; void glyphtoy_start{id}() {{ {} =", rewriter.words[variable.name]);
    rewriter.replace_tokens(equals..value.start, head);
    let tail = if syntax.get_text(variable.end) == "," { format!("; }} {type_text}") } else { "; }".into() };
    rewriter.replace_tokens(variable.end..variable.end + 1, tail);
    format!(" glyphtoy_start{id}();")
}
