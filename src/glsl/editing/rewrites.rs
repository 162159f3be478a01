//! The translator's changes to one pass, as replacements of source tokens that a page applies to an edited text.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::invocations::{Invocation, Invocations};
use super::source_tokens::{SourceTokens, TokenIndex};
use crate::base::diagnostic::Result;
use crate::base::source::{Source, Span};
use crate::glsl::lexer::TokenKind;
use crate::glsl::names;
use crate::glsl::preprocess::Unit;
use crate::glsl::rewrite::{TokenRewriter, initializers, operands, quirks, uniform_declarations, zeroing};
use crate::glsl::syntax::{Declaration, StatementKind, Syntax};
use crate::glsl::types::TypeTable;
use crate::glsl::uniforms::Uniform;
use crate::glsl::vocabulary::classify_word;

/// The template placeholder for the token being replaced. `$FILE:INDEX` expands to the text of another token.
const SAME_TOKEN: &str = "$";

/// Replacements that are valid only together. The page applies them if the edit still has all of their tokens.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rewrite {
    patches: Vec<Patch>,
    /// The statements that must run before the entry point.
    start: String,
    /// A built-in function name whose uses all resolve to user declarations: `name(` for calls, `name` for other
    /// uses.
    rename: Option<String>,
}

/// Replacements for a token range of one source. After an edit the tokens must still be consecutive, but numeric
/// literals may differ.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Patch {
    file: usize,
    /// The index of the first token.
    index: usize,
    /// The replacement for each token.
    templates: Vec<String>,
}

/// Collects the rewrites that browsers need for `unit`, which may use the uniforms in `provided`.
pub fn collect_rewrites(unit: &Unit, sources: &[Source], provided: &[Uniform]) -> Result<Vec<Rewrite>> {
    let syntax = Syntax::parse(&unit.tokens, sources)?;
    let types = TypeTable::new(&syntax, provided);
    let source_tokens = SourceTokens::new(sources);
    let mut rewriter = TokenRewriter::new(unit.tokens.iter().map(|token| token.text.clone()).collect());
    let mut rewrites = rename_builtins(&types, &source_tokens, &mut rewriter);

    // The script handles a declaration of a provided uniform, unless it has an initializer.
    let mut preset_uniforms = provided.to_vec();
    let shadowed_names = uniform_declarations::find_shadowed(&syntax, provided);
    preset_uniforms.retain(|uniform| !shadowed_names.iter().any(|name| *name == uniform.name));
    preset_uniforms.retain(|uniform| {
        syntax.iter_globals().any(|global| {
            syntax.get_variables(global).iter().any(|variable| variable.initializer.is_some())
                && global.variables.clone().any(|variable| syntax.get_name(variable) == uniform.name)
        })
    });
    uniform_declarations::merge_provided(&syntax, &mut preset_uniforms, &mut rewriter, sources)?;
    uniform_declarations::demote_initialized_uniforms(&syntax, &mut rewriter);
    quirks::drop_empty_declarations(&types, &mut rewriter);
    operands::convert_void_to_bool(&types, &mut rewriter);
    add_missing_returns(&syntax, &mut rewriter)?;
    let start_calls = initializers::defer_non_constant_initializers(&types, &mut rewriter);
    operands::pass_through_globals(&types, &mut rewriter);

    for (index, word) in rewriter.words.iter_mut().enumerate() {
        if *word == syntax.get_text(index) {
            *word = SAME_TOKEN.into();
        }
    }
    let mut code = String::new();
    rewriter.write_lines(&mut code);
    let mut templates: Vec<&str> = code.lines().collect();
    for (template, _) in templates.iter_mut().zip(&unit.tokens).filter(|(_, token)| token.is_generated()) {
        *template = SAME_TOKEN;
    }

    let builder = PatchBuilder::new(unit, &source_tokens, &templates);
    for group in group_changes(&syntax, &templates, &builder) {
        let defines =
            |call: &&str| group.iter().any(|&token| templates[token].contains(&format!("void{call}")));
        let start =
            start_calls.split_terminator(';').filter(defines).map(|call| format!("{call};")).collect();
        rewrites.push(Rewrite { patches: builder.build_patches(&group), start, rename: None });
    }
    Ok(rewrites)
}

/// Adds the translator's `return` of zero to each function that can reach its closing brace. The browser performs
/// all other zero-initialization.
fn add_missing_returns(syntax: &Syntax, rewriter: &mut TokenRewriter) -> Result<()> {
    let mut zeroed = TokenRewriter::new(vec![Default::default(); syntax.tokens.len()]);
    zeroing::zero_variables(syntax, &mut zeroed)?;
    let mut code = String::new();
    zeroed.write_lines(&mut code);
    let insertions: Vec<&str> = code.lines().collect();

    let mut return_ends = BTreeSet::new();
    for statement in &syntax.statements {
        let is_unconditional =
            matches!(syntax.get_text(statement.tokens.start.wrapping_sub(1)), "{" | "}" | ";");
        if matches!(statement.kind, StatementKind::Return(_)) && is_unconditional {
            return_ends.insert(statement.tokens.end);
        }
    }
    for closer in syntax.functions.iter().filter_map(|function| Some(function.body.as_ref()?.end - 1)) {
        if !return_ends.contains(&closer) {
            rewriter.wrap_tokens(closer..closer + 1, insertions[closer], "");
        }
    }
    Ok(())
}

/// Prefixes user-declared names that are also built-in functions. If all calls, or all other uses, of a name are
/// user-declared, one rewrite renames them, including any that the reader adds. Otherwise each is renamed in
/// `rewriter`.
fn rename_builtins(
    types: &TypeTable,
    source_tokens: &SourceTokens,
    rewriter: &mut TokenRewriter,
) -> Vec<Rewrite> {
    let syntax = types.syntax;
    let renamed_words = names::mangle_tokens(types);
    let is_user_declared = |&index: &usize| renamed_words[index] != syntax.get_text(index);
    let mut uses: BTreeMap<(&str, bool), Vec<usize>> = BTreeMap::new();
    for (index, token) in syntax.tokens.iter().enumerate() {
        if !token.is_generated() && classify_word(&token.text).is_some() {
            uses.entry((&token.text, source_tokens.is_called(token.origin))).or_default().push(index);
        }
    }
    let mut rewrites = Vec::new();
    for (&(name, is_call), tokens) in &uses {
        let Some(&declaration) = tokens.iter().find(|index| is_user_declared(index)) else { continue };
        // A variable may hide a built-in function that nothing calls.
        if !is_call
            && !tokens.iter().any(|index| syntax.get_text(index + 1) == "(")
            && !uses.contains_key(&(name, true))
        {
            continue;
        }
        if tokens.iter().all(is_user_declared) {
            let TokenIndex { file, index } = source_tokens.find_first(syntax.tokens[declaration].origin);
            rewrites.push(Rewrite {
                patches: vec![Patch { file, index, templates: vec![SAME_TOKEN.into()] }],
                rename: Some(format!("{name}{}", if is_call { "(" } else { "" })),
                ..Rewrite::default()
            });
        } else {
            for &index in tokens {
                rewriter.words[index] = renamed_words[index].clone();
            }
        }
    }
    rewrites
}

/// Splits the changed tokens into sets that depend on each other, and adds the unchanged tokens that each relies on.
fn group_changes(syntax: &Syntax, templates: &[&str], builder: &PatchBuilder) -> Vec<BTreeSet<usize>> {
    let is_changed = |index: usize| templates.get(index).is_some_and(|&template| template != SAME_TOKEN);
    let mut groups = Vec::new();
    let mut is_grouped = vec![false; templates.len()];
    for global in syntax.iter_globals() {
        let tokens = global.tokens.start..templates.len().min(global.tokens.end + 1);
        let mut group: BTreeSet<usize> = tokens.clone().filter(|&index| is_changed(index)).collect();
        if !group.is_empty() {
            is_grouped[tokens].fill(true);
            group.extend(list_declared_names(syntax, global));
            groups.push(group);
        }
    }

    let mut group = BTreeSet::new();
    let mut open_count = 0;
    for index in (0..templates.len()).filter(|&index| is_changed(index) && !is_grouped[index]) {
        group.insert(index);
        if syntax.get_text(index) == "const" {
            let declaration =
                syntax.declarations.iter().find(|local| local.get_qualifier_range().contains(&index));
            group.extend(declaration.into_iter().flat_map(|local| list_declared_names(syntax, local)));
        }
        // An added `return` depends on its function's result type. A template with `$` must not be applied twice.
        if templates[index].contains("return ") {
            let result =
                syntax.find_function_at(index).map(|function| syntax.functions[function].result.token);
            group
                .extend(result.filter(|&token| !is_changed(token) || !templates[token].contains(SAME_TOKEN)));
        }
        let structure_names = syntax.structures.iter().filter_map(|structure| structure.name);
        let is_mentioned =
            |&name: &usize| templates[index].contains(names::mangle_name(syntax.get_text(name)).as_str());
        group.extend(structure_names.filter(|name| templates[*name] == SAME_TOKEN).filter(is_mentioned));
        open_count +=
            templates[index].matches('(').count() as isize - templates[index].matches(')').count() as isize;
        let continues_removal = templates[index].is_empty() && templates.get(index + 1) == Some(&"");
        if open_count <= 0 && !continues_removal {
            groups.push(std::mem::take(&mut group));
        }
    }
    groups.extend((!group.is_empty()).then_some(group));
    groups.extend(builder.pasting_tokens.iter().map(|&token| BTreeSet::from([token])));
    groups
}

/// Lists the tokens of the type and the variable names of `declaration`.
fn list_declared_names(syntax: &Syntax, declaration: &Declaration) -> Vec<usize> {
    let names = syntax.get_variables(declaration).iter().map(|variable| variable.name);
    names.chain([declaration.type_name.token]).collect()
}

/// Maps changes from the unit's tokens to those of the sources.
struct PatchBuilder<'a> {
    unit: &'a Unit,
    source_tokens: &'a SourceTokens<'a>,
    /// The replacement template for each of the unit's tokens.
    templates: &'a [&'a str],
    invocations: Invocations,
    /// The indices of the invocations that are replaced with their expansions.
    expanded: BTreeSet<usize>,
    /// The first token of each expansion that uses `##`, which browsers lack.
    pasting_tokens: Vec<usize>,
}

impl<'a> PatchBuilder<'a> {
    fn new(unit: &'a Unit, source_tokens: &'a SourceTokens<'a>, templates: &'a [&'a str]) -> Self {
        let invocations = Invocations::new(unit, source_tokens);
        let sources = source_tokens.sources;
        let has_pasting = sources.iter().any(|source| source.text.contains("##"));
        let (mut expanded, mut pasting_tokens) = (BTreeSet::new(), Vec::new());
        for (index, invocation) in invocations.outermost.iter().enumerate() {
            let is_pasting = |line: &Span| line.get_text(sources).contains("##");
            if has_pasting && invocations.collect_definitions(invocation).iter().any(is_pasting) {
                pasting_tokens.push(invocation.tokens.start);
                expanded.insert(index);
            }
            // Only an argument that occurs once can be patched in the source text.
            let mut use_counts: HashMap<Span, usize> = HashMap::new();
            for token in &unit.tokens[invocation.tokens.clone()] {
                *use_counts.entry(token.origin).or_default() += 1;
            }
            let needs_expansion = |index: usize| {
                let token = &unit.tokens[index];
                templates[index] != SAME_TOKEN
                    && (token.origin != token.site || use_counts[&token.origin] > 1)
            };
            if invocation.tokens.clone().any(needs_expansion) {
                expanded.insert(index);
            }
        }
        Self { unit, source_tokens, templates, invocations, expanded, pasting_tokens }
    }

    /// Builds the patches for a `group` of the unit's tokens.
    fn build_patches(&self, group: &BTreeSet<usize>) -> Vec<Patch> {
        let mut templates = BTreeMap::new();
        let mut producers = BTreeSet::new();
        for &index in group.iter().filter(|&&index| !self.unit.tokens[index].is_generated()) {
            match self.invocations.find_producer(index).filter(|producer| self.expanded.contains(producer)) {
                Some(producer) => _ = producers.insert(producer),
                None => {
                    let token = self.source_tokens.find_first(self.unit.tokens[index].origin);
                    templates.insert(token, self.templates[index].to_owned());
                }
            }
        }
        for invocation in producers.into_iter().map(|producer| &self.invocations.outermost[producer]) {
            for line in self.invocations.collect_definitions(invocation) {
                templates
                    .extend(self.source_tokens.list_within(line).map(|token| (token, SAME_TOKEN.into())));
            }
            templates
                .extend(self.source_tokens.list_within(invocation.span).map(|token| (token, String::new())));
            templates
                .insert(self.source_tokens.find_first(invocation.span), self.format_expansion(invocation));
        }

        let mut patches: Vec<Patch> = Vec::new();
        for (TokenIndex { file, index }, template) in templates {
            match patches.last_mut() {
                Some(last) if (last.file, last.index + last.templates.len()) == (file, index) => {
                    last.templates.push(template);
                }
                _ => patches.push(Patch { file, index, templates: vec![template] }),
            }
        }
        patches
    }

    /// Formats the expansion of `invocation`. Each number refers to its source token, so that the reader can still
    /// edit it.
    fn format_expansion(&self, invocation: &Invocation) -> String {
        let format_token = |index: usize| {
            let token = &self.unit.tokens[index];
            let is_verbatim = token.origin.get_text(self.source_tokens.sources) == token.text;
            let TokenIndex { file, index: source_index } = self.source_tokens.find_first(token.origin);
            let text = if token.kind == TokenKind::Number && is_verbatim {
                format!("${file}:{source_index}")
            } else {
                token.text.to_string()
            };
            self.templates[index].replace(SAME_TOKEN, &text)
        };
        invocation.tokens.clone().map(format_token).collect::<Vec<_>>().join(" ")
    }
}
