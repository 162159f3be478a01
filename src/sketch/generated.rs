//! Adds the functions of directives such as `@shape` to a pass, and checks their names for conflicts.

use std::collections::HashSet;

use super::SketchInput;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Span;
use crate::glsl::preprocess::{Unit, tokenize_generated};
use crate::glsl::{entry, uniforms, vocabulary};
use crate::inputs::directive::GeneratedFunctions;

pub fn add_functions(unit: &mut Unit, inputs: &[SketchInput]) {
    let mut kinds = HashSet::new();
    for input in inputs {
        let Some(functions) = &input.directive.functions else { continue };
        if kinds.insert(input.directive.name) {
            unit.prepend_code(functions.shared, input.span);
        }
        unit.prepend_code(&functions.template.replace("NAME", &input.bound.name), input.span);
    }
}

/// Rejects a directive whose generated names conflict with existing ones. Unlike a texture's companion uniforms,
/// they cannot be omitted. `is_bound` tests whether another directive binds a name.
pub fn check_names(input: &SketchInput, is_bound: impl Fn(&str) -> bool) -> Result<()> {
    let Some(functions) = &input.directive.functions else { return Ok(()) };
    let directive = format!("@{} {}", input.directive.name, input.bound.name);
    let reject = |name: &str, conflict: &str, help: &str| {
        Err(Diagnostic::error(format!("`{directive}` declares `{name}`, which is {conflict}")).help(help))
    };
    let structures = list_struct_names(functions);
    let generated = list_generated_names(input);
    for name in &generated {
        let conflict = if vocabulary::classify_word(name).is_some() {
            "built into GLSL"
        } else if entry::is_entry_name(name) {
            "the name of an entry point"
        } else if uniforms::is_reserved(name) || name.starts_with("glyphtoy_") {
            "a reserved name"
        } else if structures.contains(name) {
            "already the name of a struct"
        } else {
            continue;
        };
        return reject(name, conflict, &format!("rename the {}", input.directive.name));
    }
    match generated.iter().chain(&structures).find(|name| is_bound(name)) {
        Some(name) => reject(name, "also the name in another directive", "rename one of the two directives"),
        None => Ok(()),
    }
}

/// Lists the functions and uniforms that are named after `input`.
fn list_generated_names(input: &SketchInput) -> Vec<String> {
    let mut names: Vec<String> = input.uniforms.iter().map(|uniform| uniform.name.to_string()).collect();
    let Some(functions) = &input.directive.functions else { return names };
    for token in tokenize_generated(functions.template, Span::default()) {
        if token.text.contains("NAME") {
            names.push(token.text.replace("NAME", &input.bound.name));
        }
    }
    names
}

fn list_struct_names(functions: &GeneratedFunctions) -> Vec<String> {
    let tokens = tokenize_generated(functions.shared, Span::default());
    tokens.windows(2).filter(|pair| pair[0].has_text("struct")).map(|pair| pair[1].text.to_string()).collect()
}
