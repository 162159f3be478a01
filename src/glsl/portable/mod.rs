//! Computes the minimal edits that make the user's source run under Shadertoy's wrapper.
//!
//! It applies the translator's rewrites, then maps each changed token back to its source span, which preserves
//! comments, macros and layout.

mod entry;
mod renaming;
mod text_reads;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use entry::SoundTiming;
pub use renaming::find_macro_names;
pub use text_reads::{ReadKind, TextRead};

use super::browser;
use super::lexer::TokenKind;
use super::names::demangle_names;
use super::preprocess::Unit;
use super::rewrite::{TokenRewriter, initializers, operands, pixel, quirks, shims, uniform_declarations};
use super::syntax::{ExpressionKind, Syntax};
use super::types::{Type, TypeTable};
use super::uniforms::{HostValue, Uniform};
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::base::source::{Source, Span};

/// The global `vec4` that holds `gl_FragCoord` after the camera's transform.
pub const CAMERA_POSITION: &str = "glyphtoy_camera_position";

/// The environment in which an exported pass runs.
pub struct PortContext<'a> {
    /// The uniforms that Glyphtoy provides to the pass.
    pub provided: &'a [Uniform],
    /// A replacement expression for each uniform that Shadertoy lacks or sets differently.
    pub aliases: &'a BTreeMap<String, String>,
    /// The samplers whose reads become calls.
    pub text_samplers: &'a [&'a str],
    /// The global names that the generated code declares or calls.
    pub reserved_names: &'a BTreeSet<String>,
    /// The timing of a sound pass, or the default for other passes.
    pub timing: SoundTiming,
    /// A function to call before the author's code. If the pass has the camera, it sets [`CAMERA_POSITION`].
    pub setup_function: Option<&'a str>,
}

pub struct PortedPass {
    /// Replacement text by source span.
    pub edits: BTreeMap<Span, String>,
    /// The identifiers in the user's code, excluding the globals that it defines.
    pub used: BTreeSet<String>,
    pub text_reads: BTreeSet<TextRead>,
    /// Code to insert before the user's code.
    pub head: String,
    /// Code to append to the user's code.
    pub tail: String,
}

/// Ports `unit` to Shadertoy. Fails for code that browsers reject.
pub fn port_pass(unit: &Unit, sources: &[Source], context: &PortContext) -> Result<PortedPass, Failure> {
    if let Some(call) = unit.trace.first_paste {
        let message =
            format!("the macro `{}` uses `##`, which browsers do not support", call.get_text(sources));
        return Err(Diagnostic::error(message)
            .at(call.to_location(sources))
            .help("replace the call with its expansion")
            .into());
    }
    let syntax = Syntax::parse(&unit.tokens, sources)?;
    let types = TypeTable::new(&syntax, context.provided);
    let macros: BTreeSet<&str> = sources.iter().flat_map(|source| find_macro_names(&source.text)).collect();
    let mut names = renaming::Renaming::new(&types, &macros, context.reserved_names);
    let mut rewriter = TokenRewriter::new(names.rename_tokens(&types));

    let position_input = pixel::find_position_input(&syntax, sources)?;
    let mut used = collect_used_words(&syntax);
    for name in uniform_declarations::find_shadowed(&syntax, context.provided) {
        used.remove(&name);
    }
    let position = if unit.has_camera { CAMERA_POSITION } else { "gl_FragCoord" };
    let mut uniforms = context.provided.to_vec();
    uniforms.retain(|uniform| used.contains(uniform.name.as_str()));
    uniform_declarations::merge_provided(&syntax, &mut uniforms, &mut rewriter, sources)?;
    uniform_declarations::demote_initialized_uniforms(&syntax, &mut rewriter);
    let output = demangle_names(&pixel::redirect_builtins(&syntax, position, &mut rewriter));
    pixel::detach_inputs(&syntax, &mut rewriter);
    quirks::drop_empty_declarations(&types, &mut rewriter);
    raise_precision(&syntax, &mut rewriter);
    operands::convert_void_to_bool(&types, &mut rewriter);
    let mut init_statements = initializers::defer_non_constant_initializers(&types, &mut rewriter);
    let unrewritten = operands::pass_through_globals(&types, &mut rewriter);
    let errors = browser::find_errors(&types, &unrewritten, sources);
    if !errors.is_empty() {
        return Err(Failure(errors));
    }

    let text_reads = text_reads::replace_reads(&syntax, context.text_samplers, &mut rewriter, sources)?;
    let mut head = String::new();
    for uniform in &uniforms {
        let Some(value) = build_alias(uniform, context) else { continue };
        let name = uniform.name.as_str();
        if macros.contains(name) || is_redeclared(&syntax, name) {
            replace_uses(&syntax, name, &value, &mut rewriter);
        } else {
            head += &format!("#define {name} {value}\n");
        }
    }
    let is_called = |name: &str| used.contains(name) && rewriter.words.iter().any(|word| word == name);
    head += &shims::define_legacy_functions(|name| is_called(name).then(|| name.into()));
    if let Some(input) = position_input {
        let input = &rewriter.words[syntax.variables[input].name];
        init_statements = format!("{input} = {position}.xy / iResolution.xy;{init_statements}");
    }
    if let Some(function) = context.setup_function {
        init_statements = format!("{function}();{init_statements}");
    }
    let wrapper = entry::EntryWrapper {
        unit,
        syntax: &syntax,
        init_statements,
        output,
        macros: &macros,
        timing: &context.timing,
    };
    let tail = wrapper.generate_wrapper(&mut names, &mut rewriter, &mut head);
    Ok(PortedPass { edits: collect_edits(&syntax, &rewriter, sources)?, used, text_reads, head, tail })
}

fn collect_used_words(syntax: &Syntax) -> BTreeSet<String> {
    let mut user_globals = syntax.collect_user_globals();
    for function in &syntax.functions {
        if syntax.tokens[function.name].is_generated() {
            user_globals.remove(syntax.get_text(function.name));
        }
    }
    let mut used = BTreeSet::new();
    for token in syntax.tokens {
        if token.kind == TokenKind::Word
            && !token.is_generated()
            && !user_globals.contains(token.text.as_str())
        {
            used.insert(token.text.to_string());
        }
    }
    used
}

/// Sets every default precision to `highp`. Desktop drivers ignore a lower one, but mobile drivers apply it.
fn raise_precision(syntax: &Syntax, rewriter: &mut TokenRewriter) {
    for (index, word) in rewriter.words.iter_mut().enumerate().skip(1) {
        if syntax.get_text(index - 1) == "precision" {
            *word = "highp".into();
        }
    }
}

/// Returns the expression that replaces `declared`, converted to its declared type, or `None` if it needs no alias.
fn build_alias(declared: &Uniform, context: &PortContext) -> Option<String> {
    let value = context.aliases.get(declared.name.as_str()).cloned();
    let provided = context.provided.iter().find(|uniform| uniform.name == declared.name)?;
    if provided.glsl_type == declared.glsl_type {
        return value;
    }
    let count_components =
        |uniform: &Uniform| Type::from_name(&uniform.glsl_type).get_vector_size().unwrap_or(1);
    let missing = count_components(declared).saturating_sub(count_components(provided));
    let padding = if declared.host_value == Some(HostValue::Resolution) { ", 1.0" } else { ", 0.0" };
    let value = value.unwrap_or_else(|| declared.name.to_string());
    Some(format!("{}({value}{})", declared.glsl_type, padding.repeat(missing)))
}

/// Returns whether a variable, parameter or field is named `name`, so that a macro of that name would break it.
fn is_redeclared(syntax: &Syntax, name: &str) -> bool {
    syntax.variables.iter_ids().any(|variable| {
        syntax.get_name(variable) == name
            && !syntax.has_qualifier(syntax.get_declaration(variable), "uniform")
    })
}

/// Returns the indices of the tokens that read the uniform `name`.
fn find_uniform_uses(syntax: &Syntax, name: &str) -> Vec<usize> {
    let mut uses = Vec::new();
    for expression in &syntax.expressions {
        let ExpressionKind::Name(variable) = expression.kind else { continue };
        let token = expression.tokens.start;
        let is_uniform =
            variable.is_none_or(|id| syntax.has_qualifier(syntax.get_declaration(id), "uniform"));
        if is_uniform && syntax.get_text(token) == name && !syntax.tokens[token].is_generated() {
            uses.push(token);
        }
    }
    uses
}

fn replace_uses(syntax: &Syntax, name: &str, value: &str, rewriter: &mut TokenRewriter) {
    for token in find_uniform_uses(syntax, name) {
        rewriter.words[token] = value.into();
    }
}

/// Maps the changes in `rewriter` to source spans. Fails if the expansions of a macro need different changes.
fn collect_edits(
    syntax: &Syntax,
    rewriter: &TokenRewriter,
    sources: &[Source],
) -> Result<BTreeMap<Span, String>> {
    let mut lines = String::new();
    rewriter.write_lines(&mut lines);
    let lines = demangle_names(&lines);
    let mut changes: HashMap<Span, Option<&str>> = HashMap::new();
    for (token, line) in syntax.tokens.iter().zip(lines.lines()) {
        if token.is_generated() {
            continue;
        }
        let change = (line != token.text).then_some(line);
        let is_pasted = token.origin.get_text(sources) != token.text;
        if *changes.entry(token.origin).or_insert(change) != change || (change.is_some() && is_pasted) {
            let message = format!(
                "Shadertoy requires rewriting `{}` in this macro expansion, but not in other expansions",
                token.text
            );
            let error = Diagnostic::error(message).help("replace this macro call with its expansion");
            return Err(error.at(token.site.to_location(sources)));
        }
    }
    Ok(changes.into_iter().filter_map(|(span, change)| Some((span, change?.into()))).collect())
}
