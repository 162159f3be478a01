//! Finds every reference to the symbol at the caret.
//!
//! Each pass partitions the occurrences of a name into groups, and groups that share an occurrence are merged. So
//! an identifier in a macro body links all the symbols that it can resolve to, as does one in a file that several
//! sketches include. Groups are also merged across the `#if` configurations that affect the name.

mod groups;
mod unresolved;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

pub use groups::{NameGroup, SymbolKind, find_displayed_variable};
use unresolved::UnresolvedWord;

use super::branches::Branches;
use super::caret::Caret;
use super::project::{ParsedProject, Project};
use super::sketch::AnalyzedSketch;
use super::text::{FileEdit, FileRange, find_word};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::glsl::lexer::is_identifier;
use crate::glsl::preprocess::find_preprocessor_lines;
use crate::glsl::symbols::Referent;

/// Maximum number of `#if` configurations to parse. Identifiers in the remaining branches are treated as
/// unresolved.
const MAX_VARIANTS: usize = 48;

/// Provides the projects for all of the user's sketches and lessons.
pub trait Workspace {
    /// Returns the best project in which to analyze `file`.
    fn find_project(&self, file: &Path) -> Result<Project>;
    /// Returns every project that may read `file`, including `file` as its own project.
    fn find_dependent_projects(&self, file: &Path) -> Result<Vec<Project>>;
}

/// The identifier at the caret, or its prefix that is a directive's NAME.
pub struct TargetName {
    pub name: String,
    pub range: FileRange,
    /// The rest of the identifier, such as `Aspect`.
    pub suffix: String,
}

impl TargetName {
    pub fn find_at(project: &Project, file: &Path, offset: usize) -> Option<Self> {
        let caret = Caret::from_offset(project, file, offset)?;
        let word = caret.find_word();
        let identifier =
            Some(&caret.get_text()[word.clone()]).filter(|identifier| is_identifier(identifier))?;
        let mut length = identifier.len();
        if let Some(line) = caret.find_directive() {
            line.iter_assigned_names(caret.get_text())
                .chain(line.find_name(caret.get_text()))
                .find(|name| *name == word)?;
        } else if caret.is_in_comment() {
            return None;
        } else {
            let symbols = caret.resolve_symbols();
            if let Referent::Defined(id) = symbols.find_referent(caret.make_span(word.clone()))
                && let Some(declarer) =
                    caret.analyzed.find_declarers(&symbols.definitions[id], caret.get_pass()).first()
            {
                length = length.min(declarer.name.to_byte_range().len());
            }
        }
        let (name, suffix) = identifier.split_at(length);
        Some(Self {
            name: name.into(),
            range: caret.map_to_file(word.start..word.start + length)?,
            suffix: suffix.into(),
        })
    }
}

/// One sketch, parsed under one `#if` configuration.
pub struct SketchVariant {
    /// The project without `forcing_edits` applied.
    pub project: Project,
    pub block: usize,
    pub forcing_edits: Vec<FileEdit>,
    pub analyzed: AnalyzedSketch,
    groups: Vec<NameGroup>,
}

pub struct Usages {
    /// The union of all groups connected to the target name.
    pub group: NameGroup,
    /// The sketch variants in which the name occurs.
    pub variants: Vec<SketchVariant>,
    /// Unresolved identifiers that may refer either to this symbol or to another with the same name.
    pub ambiguous: Vec<FileRange>,
}

impl Usages {
    /// Finds the usages of `target`. With `merges_overloads`, all user-defined overloads count as one symbol.
    pub fn from_workspace(
        workspace: &dyn Workspace,
        target: &TargetName,
        merges_overloads: bool,
    ) -> Result<Self> {
        let mut variants = Vec::new();
        let mut searched_files: HashSet<PathBuf> = HashSet::new();
        let mut parsed_projects: HashSet<PathBuf> = HashSet::new();
        let mut group = NameGroup::from_range(target.range.clone());
        while let Some(range) = group.ranges.iter().find(|range| !searched_files.contains(&range.file)) {
            searched_files.insert(range.file.clone());
            for project in workspace.find_dependent_projects(&range.file)? {
                if parsed_projects.insert(project.get_opened_file()) {
                    collect_variants(&project, &target.name, merges_overloads, &mut variants)?;
                }
            }
            group = merge_connected_groups(&target.range, &variants);
        }

        let resolved: HashSet<FileRange> = variants
            .iter()
            .flat_map(|variant| &variant.groups)
            .flat_map(|other| other.ranges.iter().cloned())
            .collect();
        let is_connected =
            |other: &NameGroup| other.ranges.first().is_some_and(|first| group.ranges.contains(first));
        variants.retain(|variant| variant.groups.iter().any(is_connected));
        let mut other_groups =
            variants.iter().flat_map(|variant| &variant.groups).filter(|other| !is_connected(other));
        let is_member = |group: &NameGroup| group.kinds.contains(&SymbolKind::Member);
        let has_other_symbol = other_groups.any(|other| is_member(other) == is_member(&group));

        let mut unresolved = BTreeSet::new();
        for variant in variants.iter().filter(|variant| variant.forcing_edits.is_empty()) {
            unresolved.extend(UnresolvedWord::find_all(&variant.analyzed, &target.name, &group.suffixes));
        }
        unresolved.retain(|word| !resolved.contains(&word.range));
        let ambiguous = unresolved::classify_words(unresolved, &target.name, has_other_symbol, &mut group);
        Ok(Self { group, variants, ambiguous })
    }
}

/// Returns the sorted ranges of the references to the symbol at the caret.
pub fn find_references(
    workspace: &dyn Workspace,
    file: &Path,
    offset: usize,
    with_declarations: bool,
) -> Result<Vec<FileRange>> {
    let Some(target) = TargetName::find_at(&workspace.find_project(file)?, file, offset) else {
        return Ok(Vec::new());
    };
    let NameGroup { mut ranges, declarations, .. } = Usages::from_workspace(workspace, &target, false)?.group;
    ranges.retain(|range| with_declarations || !declarations.contains(range));
    Ok(ranges.into_iter().collect())
}

fn collect_variants(
    project: &Project,
    name: &str,
    merges_overloads: bool,
    variants: &mut Vec<SketchVariant>,
) -> Result<()> {
    let wrap_error = |error: Diagnostic| {
        Diagnostic::error(format!(
            "cannot read {}, which may reference this name: {}",
            project.get_opened_file().display(),
            error.message
        ))
    };
    let mut parsed = project.parse().map_err(wrap_error)?;
    for block in parsed.list_shader_blocks() {
        let Some(analyzed) = parsed.analyze_block_leniently(block) else { continue };
        let edit_sets = list_variant_edits(&analyzed, name);
        let project = parsed.project.clone();
        let mut add = |parsed: &ParsedProject, forcing_edits: Vec<FileEdit>, analyzed: AnalyzedSketch| {
            let groups = groups::find_groups(parsed, block, &analyzed, name, merges_overloads);
            // A variant may have read files that the unmodified sketch does not read.
            let project = project.with_texts_from(&parsed.project);
            if !groups.is_empty() || forcing_edits.is_empty() {
                variants.push(SketchVariant { project, block, forcing_edits, analyzed, groups });
            }
        };
        add(&parsed, Vec::new(), analyzed);
        for forcing_edits in edit_sets {
            let mut forced = project.with_edits(&forcing_edits).parse()?;
            if block < forced.lesson.blocks.len()
                && let Some(analyzed) = forced.analyze_block_leniently(block)
            {
                add(&forced, forcing_edits, analyzed);
            }
        }
    }
    Ok(())
}

/// Returns, for each branch that may affect `name`, the edits that invert its condition.
fn list_variant_edits(analyzed: &AnalyzedSketch, name: &str) -> Vec<Vec<FileEdit>> {
    let branches = Branches::from_sketch(analyzed);
    if branches.0.is_empty() {
        return Vec::new();
    }
    let words = collect_related_words(analyzed, name);
    let mut variants = Vec::new();
    for (index, branch) in branches.0.iter().enumerate() {
        let body = analyzed.get_text(branch.body);
        let has_generated_name = body.contains(name) && !analyzed.list_named_directives().is_empty();
        if !has_generated_name && !words.iter().any(|word| find_word(body, word).next().is_some()) {
            continue;
        }
        let is_taken = analyzed.sketch.passes.iter().any(|pass| branches.is_taken(index, pass));
        let forcing_edits = branches.build_forcing_edits(index, !is_taken, analyzed);
        if !forcing_edits.is_empty() && !variants.contains(&forcing_edits) {
            // Inactive branches come first, since no other variant covers their code.
            variants.insert(if is_taken { variants.len() } else { 0 }, forcing_edits);
        }
        if variants.len() == 2 * MAX_VARIANTS {
            break;
        }
    }
    variants.truncate(MAX_VARIANTS);
    variants
}

/// Returns `name`, the macros that expand to it, and `include`, since an included file may use any name.
fn collect_related_words<'a>(analyzed: &'a AnalyzedSketch, name: &'a str) -> BTreeSet<&'a str> {
    let mut macros_by_word: HashMap<&str, Vec<&str>> = HashMap::new();
    for source in &analyzed.sketch.sources {
        let text = &*source.text;
        for line in find_preprocessor_lines(text) {
            let Some(definition) = line.parse_definition(text) else { continue };
            for lexeme in definition.body {
                macros_by_word
                    .entry(&text[lexeme.bytes.clone()])
                    .or_default()
                    .push(&text[definition.name.clone()]);
            }
        }
    }
    let mut words = BTreeSet::from(["include"]);
    let mut pending = vec![name];
    while let Some(word) = pending.pop() {
        words.insert(word);
        pending.extend(macros_by_word.remove(word).unwrap_or_default());
    }
    words
}

/// Merges every group that is reachable from `start` through shared occurrences.
fn merge_connected_groups(start: &FileRange, variants: &[SketchVariant]) -> NameGroup {
    let groups: Vec<&NameGroup> = variants.iter().flat_map(|variant| &variant.groups).collect();
    let mut groups_by_range: HashMap<&FileRange, Vec<usize>> = HashMap::new();
    for (index, group) in groups.iter().enumerate() {
        for range in &group.ranges {
            groups_by_range.entry(range).or_default().push(index);
        }
    }
    let mut merged = NameGroup::from_range(start.clone());
    let mut is_merged = vec![false; groups.len()];
    let mut pending = vec![start];
    while let Some(range) = pending.pop() {
        for index in groups_by_range.remove(range).unwrap_or_default() {
            if !std::mem::replace(&mut is_merged[index], true) {
                merged.merge_group(groups[index]);
                pending.extend(&groups[index].ranges);
            }
        }
    }
    merged
}
