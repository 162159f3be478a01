//! Renames a symbol, or reports why it cannot be renamed. Each rename is verified first: every sketch that uses the
//! name is parsed again with the edits applied, and each identifier must resolve to the same definition as before.

use std::collections::BTreeSet;
use std::path::Path;

use super::project::ParsedProject;
use super::sketch::AnalyzedSketch;
use super::text::{FileEdit, FileRange, find_word, format_short_location};
use super::usages::{
    NameGroup, SketchVariant, SymbolKind, TargetName, Usages, Workspace, find_displayed_variable,
};
use crate::base::diagnostic::{Diagnostic, Place, Result};
use crate::base::source::Span;
use crate::glsl::entry::is_entry_name;
use crate::glsl::lexer::{TokenKind, is_identifier, lex_text};
use crate::glsl::preprocess::{Token, find_preprocessor_lines, list_predefined_macros};
use crate::glsl::symbols::{Definition, DefinitionKind, PassSymbols, Referent};
use crate::glsl::{reference, uniforms, vocabulary};
use crate::sketch::SketchPass;

/// Returns the range of the word at the caret that a rename would replace.
pub fn find_rename_range(workspace: &dyn Workspace, file: &Path, offset: usize) -> Result<FileRange> {
    let target = find_target(workspace, file, offset)?;
    find_usages(workspace, &target)?;
    Ok(target.range)
}

/// Returns the sorted edits that rename the symbol at the caret to `new_name`.
pub fn rename_symbol(
    workspace: &dyn Workspace,
    file: &Path,
    offset: usize,
    new_name: &str,
) -> Result<Vec<FileEdit>> {
    let target = find_target(workspace, file, offset)?;
    // An editor may submit the whole identifier, such as `iTitleAspect`, including its suffix.
    let new_name = new_name.trim();
    let new_name = new_name.strip_suffix(&target.suffix).filter(|stem| !stem.is_empty()).unwrap_or(new_name);
    if new_name == target.name {
        return Ok(Vec::new());
    }
    let Usages { group, variants, .. } = find_usages(workspace, &target)?;
    check_new_name(new_name)?;
    let edit = |range: &FileRange| FileEdit { range: range.clone(), text: new_name.into() };
    let edits: Vec<FileEdit> = group.ranges.iter().map(edit).collect();
    for variant in &variants {
        check_macros(&variant.analyzed, &group, new_name)?;
        verify_edits(variant, &edits, &target.name, new_name)?;
    }
    Ok(edits)
}

fn find_target(workspace: &dyn Workspace, file: &Path, offset: usize) -> Result<TargetName> {
    let target = TargetName::find_at(&workspace.find_project(file)?, file, offset);
    target.ok_or_else(|| Diagnostic::error(format!("no identifier to rename at byte offset {offset}")))
}

fn find_usages(workspace: &dyn Workspace, target: &TargetName) -> Result<Usages> {
    let name = &target.name;
    let reject = |reason: &str| Err(Diagnostic::error(format!("`{name}` cannot be renamed: it {reason}")));
    let usages = Usages::from_workspace(workspace, target, true)?;
    let kinds = &usages.group.kinds;
    if let Some(blocker) = usages.group.rename_blocker {
        return reject(blocker);
    }
    if is_entry_name(name) && (kinds.contains(&SymbolKind::Callable) || kinds.contains(&SymbolKind::Macro)) {
        return reject("is the shader's entry point");
    }
    if uniforms::is_reserved(name) && !usages.group.suffixes.is_empty() {
        return reject("is one of the host's channels, whose resolution and time are indexed by its number");
    }
    if usages.group.declarations.is_empty() {
        return reject("does not resolve to a declaration");
    }
    if let Some(word) = usages.ambiguous.first() {
        let text = usages.variants.iter().find_map(|variant| variant.project.get_text(&word.file));
        let line = text.map_or(0, |text| text.find_line_index(word.start)) + 1;
        let location = format_short_location(&Place::whole_line(&word.file, "", line));
        return reject(&format!(
            "may also be referenced by the `{name}` at {location}, in unparsable or unused code"
        ));
    }
    Ok(usages)
}

fn check_new_name(name: &str) -> Result<()> {
    let is_reserved =
        ["gl_", "GL_", "glyphtoy"].iter().any(|prefix| name.starts_with(prefix)) || name.contains("__");
    let reason = if !is_identifier(name) {
        "is not a valid identifier: use ASCII letters, digits and `_`, with no leading digit"
    } else if vocabulary::classify_word(name).is_some()
        || reference::is_built_in_function(name)
        || name == "defined"
    {
        "is a GLSL keyword or built-in"
    } else if is_reserved
        || is_entry_name(name)
        || list_predefined_macros().any(|predefined| predefined == name)
    {
        "is reserved"
    } else if uniforms::is_host_uniform(name) {
        "is one of the host's uniforms"
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(format!("`{name}` {reason}")))
}

fn make_conflict_error(name: &str, span: Option<Span>, analyzed: &AnalyzedSketch) -> Diagnostic {
    let Some(location) = span.map(|span| span.to_location(&analyzed.sketch.sources)) else {
        return Diagnostic::error(format!("`{name}` is already declared by a directive"));
    };
    Diagnostic::error(format!("`{name}` is already in use, at {}", format_short_location(&location)))
}

/// Rejects name conflicts that involve macros. Macros have no scope, and parsing again cannot detect a conflict in
/// an unused macro.
fn check_macros(analyzed: &AnalyzedSketch, group: &NameGroup, new_name: &str) -> Result<()> {
    let is_parameter = group.kinds.contains(&SymbolKind::MacroParameter);
    for source in 0..analyzed.sketch.sources.len() {
        let text = analyzed.get_source_text(source);
        if find_word(text, new_name).next().is_none() {
            continue;
        }
        let mut candidates = Vec::new();
        if group.kinds.contains(&SymbolKind::Macro) {
            candidates.extend(
                lex_text(text).filter(|lexeme| lexeme.kind == TokenKind::Word).map(|lexeme| lexeme.bytes),
            );
        }
        for line in find_preprocessor_lines(text) {
            let Some(definition) = line.parse_definition(text) else { continue };
            let extent = analyzed.map_bytes(source, line.bytes.clone());
            let is_edited =
                extent.is_some_and(|extent| group.ranges.iter().any(|range| extent.contains(range)));
            if !is_parameter {
                candidates.push(definition.name);
            }
            if is_edited {
                candidates.extend(definition.parameters.unwrap_or_default());
                candidates.extend(
                    definition.body.iter().filter(|_| is_parameter).map(|lexeme| lexeme.bytes.clone()),
                );
            }
        }
        if let Some(conflict) = candidates.into_iter().find(|bytes| &text[bytes.clone()] == new_name) {
            return Err(make_conflict_error(new_name, Some(Span::new(source, conflict)), analyzed));
        }
    }
    Ok(())
}

fn verify_edits(variant: &SketchVariant, edits: &[FileEdit], old_name: &str, new_name: &str) -> Result<()> {
    let make_error = |span: Option<Span>| {
        let span_location = span.map(|span| span.to_location(&variant.analyzed.sketch.sources));
        let location =
            span_location.map_or("the sketch".into(), |span_location| format_short_location(&span_location));
        Diagnostic::error(format!(
            "renaming `{old_name}` to `{new_name}` would change name resolution in {location}"
        ))
    };
    let mut all_edits = [&variant.forcing_edits, edits].concat();
    all_edits.sort();
    let mut parsed_after = variant.project.with_edits(&all_edits).parse()?;
    let block_exists = variant.block < parsed_after.lesson.blocks.len();
    let after = block_exists
        .then(|| parsed_after.analyze_block_leniently(variant.block))
        .flatten()
        .ok_or_else(|| make_error(None))?;
    let before = &variant.analyzed;

    for (old_pass, new_pass) in before.sketch.passes.iter().zip(&after.sketch.passes) {
        let (old, new) = (before.resolve_symbols(old_pass), after.resolve_symbols(new_pass));
        if old.definitions.len() == new.definitions.len() {
            check_scopes(&old, &new, before)?;
        }
        if let Some(site) = find_first_difference(old_pass, &old, new_pass, &new) {
            return Err(make_error(Some(site)));
        }
    }
    if count_bindings(before) != count_bindings(&after) {
        return Err(make_error(None));
    }
    if parsed_after.lesson.document.blocks[variant.block].show.is_some() {
        let find_variable = |parsed: &ParsedProject, analyzed| {
            find_displayed_variable(parsed, variant.block, analyzed)
                .map(|variable| [variable.pass, variable.index])
        };
        if find_variable(&variant.project.parse()?, before) != find_variable(&parsed_after, &after) {
            return Err(Diagnostic::error(format!(
                "renaming `{old_name}` would change the variable that a block's `show` selects"
            )));
        }
    }
    Ok(())
}

/// Returns the counts of errors, controls, passes, inputs and uniforms that the directives produce.
fn count_bindings(analyzed: &AnalyzedSketch) -> Vec<usize> {
    let sketch = &analyzed.sketch;
    let mut counts = vec![analyzed.errors.len(), sketch.controls.len(), sketch.passes.len()];
    counts
        .extend(sketch.passes.iter().flat_map(|pass| [pass.inputs.len(), sketch.list_uniforms(pass).len()]));
    counts
}

/// Returns the span of the first token of `old_pass` that differs or resolves differently in `new_pass`.
fn find_first_difference(
    old_pass: &SketchPass,
    old: &PassSymbols,
    new_pass: &SketchPass,
    new: &PassSymbols,
) -> Option<Span> {
    let (old_tokens, new_tokens) = (&old_pass.unit.tokens, &new_pass.unit.tokens);
    for (old_token, new_token) in old_tokens.iter().zip(new_tokens) {
        let is_free = |text: &str| is_identifier(text) && vocabulary::is_free(text);
        if old_token.text != new_token.text && !(is_free(&old_token.text) && is_free(&new_token.text)) {
            return Some(old_token.site);
        }
    }
    for (old_occurrence, new_occurrence) in old.occurrences.iter().zip(&new.occurrences) {
        let is_user_defined = matches!(old_occurrence.referent, Referent::Defined(_) | Referent::Unknown);
        let text = |tokens: &[Token]| tokens.get(old_occurrence.token).map(|token| token.text.clone());
        if old_occurrence.referent != new_occurrence.referent
            || !is_user_defined && text(old_tokens) != text(new_tokens)
        {
            return Some(old_occurrence.origin);
        }
    }
    let is_equivalent = old_tokens.len() == new_tokens.len() && old_pass.unit.entry == new_pass.unit.entry;
    (!is_equivalent).then(|| Span::new(old_pass.source, 0..0))
}

/// Rejects duplicate declarations in one scope, and a variable that shadows a function called in its scope.
fn check_scopes(old: &PassSymbols, new: &PassSymbols, before: &AnalyzedSketch) -> Result<()> {
    let ids = 0..new.definitions.len();
    let renamed: BTreeSet<usize> =
        ids.clone().filter(|&id| old.definitions[id].name != new.definitions[id].name).collect();
    let new_names: BTreeSet<&str> = renamed.iter().map(|&id| new.definitions[id].name.as_str()).collect();
    let shadows = |variable: &Definition, function: usize| {
        let mut calls =
            old.occurrences.iter().filter(|occurrence| occurrence.referent == Referent::Defined(function));
        old.definitions[function].kind == DefinitionKind::Function
            && calls.any(|call| variable.scope.contains(&call.token))
    };
    for other_id in
        ids.filter(|id| !renamed.contains(id) && new_names.contains(new.definitions[*id].name.as_str()))
    {
        let other = &old.definitions[other_id];
        for &id in renamed.iter().filter(|&&id| new.definitions[id].name == other.name) {
            let target = &old.definitions[id];
            let shares_scope = target.owner == other.owner && target.scope.end == other.scope.end;
            if shares_scope
                || has_struct_conflict(target, other)
                || shadows(target, other_id)
                || shadows(other, id)
            {
                return Err(make_conflict_error(&other.name, other.origin, before));
            }
        }
    }
    Ok(())
}

/// Whether one definition is a struct and their scopes overlap. GLSL lets a variable shadow a struct, but Mesa
/// still parses the name as a type.
fn has_struct_conflict(first: &Definition, second: &Definition) -> bool {
    let has_structure = [first, second].iter().any(|definition| definition.kind == DefinitionKind::Structure);
    has_structure && first.scope.start < second.scope.end && second.scope.start < first.scope.end
}
