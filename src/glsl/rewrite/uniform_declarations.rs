//! Reconciles user-declared uniforms with provided uniforms.

use super::TokenRewriter;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Source;
use crate::glsl::foreign_hosts;
use crate::glsl::syntax::{Declaration, ExpressionKind, Syntax, VariableId};
use crate::glsl::uniforms::{self, HostValue, Uniform};

/// Returns the shadowable host uniforms that the author declares with another type or with an initializer.
pub fn find_shadowed(syntax: &Syntax, provided: &[Uniform]) -> Vec<String> {
    let mut names = Vec::new();
    for host in provided.iter().filter(|uniform| uniform.host_value.is_some_and(HostValue::is_shadowable)) {
        let is_shadowed =
            syntax.iter_globals().filter(|global| syntax.has_qualifier(global, "uniform")).any(|global| {
                let has_other_type = syntax.get_text(global.type_name.token) != host.glsl_type;
                syntax.get_variables(global).iter().any(|variable| {
                    syntax.get_text(variable.name) == host.name
                        && (has_other_type || variable.array.is_some() || variable.initializer.is_some())
                })
            });
        names.extend(is_shadowed.then(|| host.name.to_string()));
    }
    names
}

/// Removes the user's declarations of the `provided` uniforms, and returns warnings for uniforms that are never
/// set.
pub fn merge_provided(
    syntax: &Syntax,
    provided: &mut [Uniform],
    rewriter: &mut TokenRewriter,
    sources: &[Source],
) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    for declaration in syntax.iter_globals().filter(|global| syntax.has_qualifier(global, "uniform")) {
        let mut retained = Vec::new();
        for id in declaration.variables.clone() {
            let variable = &syntax.variables[id];
            match provided.iter_mut().find(|uniform| uniform.name == syntax.get_name(id)) {
                Some(uniform) => {
                    reconcile_type(syntax, id, uniform, sources)?;
                    rewriter.remove_tokens(variable.name..variable.end);
                }
                None => retained.push(id),
            }
        }
        fix_declarator_list(syntax, declaration, &retained, rewriter);
        let is_unset = |id: &VariableId| {
            let variable = &syntax.variables[*id];
            variable.initializer.is_none() && !syntax.tokens[variable.name].is_generated()
        };
        if let Some(unset) = retained.into_iter().find(is_unset) {
            warnings.push(build_unset_warning(syntax, unset, sources));
        }
    }
    Ok(warnings)
}

/// Converts uniforms with initializers, which browsers reject, to variables. The host never sets them.
pub fn demote_initialized_uniforms(syntax: &Syntax, rewriter: &mut TokenRewriter) {
    for declaration in syntax.iter_globals().filter(|global| syntax.has_qualifier(global, "uniform")) {
        if syntax.get_variables(declaration).iter().any(|variable| variable.initializer.is_some()) {
            rewriter.remove_tokens(declaration.get_qualifier_range());
        }
    }
}

fn reconcile_type(
    syntax: &Syntax,
    variable: VariableId,
    provided: &mut Uniform,
    sources: &[Source],
) -> Result<()> {
    let declared = syntax.get_text(syntax.get_declaration(variable).type_name.token);
    // Other hosts make `iResolution` a vec2 or `iFrame` a float, and values are bound by declared type.
    let is_number = |name: &str| matches!(name, "int" | "float" | "vec2" | "vec3" | "vec4");
    if provided.host_value.is_some() && is_number(declared) && is_number(&provided.glsl_type) {
        provided.glsl_type = declared.into();
    }
    if provided.glsl_type == declared {
        return Ok(());
    }
    let name = syntax.variables[variable].name;
    Err(Diagnostic::error(format!("`{}` has the type {}, not {declared}", provided.name, provided.glsl_type))
        .at(syntax.locate_tokens(name..name + 1, sources))
        .help("change the type, or remove the declaration"))
}

/// Removes the commas that do not separate `retained` variables, or the whole declaration if none is retained.
fn fix_declarator_list(
    syntax: &Syntax,
    declaration: &Declaration,
    retained: &[VariableId],
    rewriter: &mut TokenRewriter,
) {
    if retained.is_empty() {
        let has_semicolon = syntax.get_text(declaration.tokens.end) == ";";
        rewriter.remove_tokens(declaration.tokens.start..declaration.tokens.end + usize::from(has_semicolon));
        return;
    }
    for id in declaration.variables.clone().skip(1) {
        if id == retained[0] || retained.binary_search(&id).is_err() {
            let name = syntax.variables[id].name;
            rewriter.remove_tokens(name - 1..name);
        }
    }
}

fn build_unset_warning(syntax: &Syntax, variable: VariableId, sources: &[Source]) -> Diagnostic {
    let (name, token) = (syntax.get_name(variable), syntax.variables[variable].name);
    let host = foreign_hosts::find_provider(name, syntax, sources);
    let help = match (uniforms::translate_foreign_name(name), host) {
        (Some(suggestion), _) => format!("did you mean `{suggestion}`?"),
        (None, Some(host)) => host.porting_help.into(),
        (None, None) => "bind it with a directive, such as `// @slider` or `// @texture`".into(),
    };
    let cause = host.map_or_default(|host| format!(": this is {}", host.description));
    Diagnostic::warning(format!("the uniform `{name}` is never set, so it reads 0{cause}"))
        .at(syntax.locate_tokens(token..token + 1, sources))
        .help(help)
}

/// Returns a warning at the first read of each channel in `provided` that no directive binds.
pub fn check_unbound_channels(syntax: &Syntax, provided: &[Uniform], sources: &[Source]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for channel in provided.iter().filter(|uniform| uniform.host_value == Some(HostValue::Channel)) {
        let name = &channel.name;
        let first_read = syntax.expressions.iter().find(|expression| {
            let ExpressionKind::Name(variable) = expression.kind else { return false };
            syntax.get_text(expression.tokens.start) == name
                && variable.is_none_or(|id| syntax.has_qualifier(syntax.get_declaration(id), "uniform"))
        });
        if let Some(read) = first_read {
            let warning = Diagnostic::warning(format!("no texture is bound to `{name}`, so it reads 0"))
                .help(format!("bind it with a directive, such as `// @texture {name} \"picture.png\"`"));
            warnings.push(warning.at(syntax.locate_tokens(read.tokens.clone(), sources)));
        }
    }
    warnings
}
