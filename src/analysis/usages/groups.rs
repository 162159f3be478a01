//! Groups the occurrences of one name in one sketch by the symbol that they resolve to.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::directive_line::list_declared_suffixes;
use crate::analysis::project::ParsedProject;
use crate::analysis::sketch::AnalyzedSketch;
use crate::analysis::text::{FileRange, find_word};
use crate::base::paths::normalize_path;
use crate::base::source::Span;
use crate::glsl::preprocess::{find_preprocessor_lines, list_predefined_macros};
use crate::glsl::symbols::{DefinitionId, DefinitionKind, Occurrence, PassSymbols, Referent};
use crate::probe::{DisplayedVariable, VariableSelector};
use crate::sketch::SketchPass;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    /// A variable or uniform at global scope.
    Global,
    Local,
    /// A function or a struct.
    Callable,
    /// A name that follows a `.`.
    Member,
    Macro,
    MacroParameter,
}

/// Occurrences that must be renamed together.
#[derive(Clone, Debug, Default)]
pub struct NameGroup {
    pub ranges: BTreeSet<FileRange>,
    pub declarations: BTreeSet<FileRange>,
    pub kinds: BTreeSet<SymbolKind>,
    /// The scopes of the group's local variables.
    pub scopes: BTreeSet<FileRange>,
    /// The suffixes of the generated names, if the name is a directive's NAME.
    pub suffixes: BTreeSet<String>,
    /// Why the name cannot be renamed, as a clause that follows the name in the error message.
    pub rename_blocker: Option<&'static str>,
}

impl NameGroup {
    pub fn from_range(range: FileRange) -> Self {
        Self { ranges: BTreeSet::from([range]), ..Self::default() }
    }

    pub fn merge_group(&mut self, other: &Self) {
        self.ranges.extend(other.ranges.iter().cloned());
        self.declarations.extend(other.declarations.iter().cloned());
        self.kinds.extend(&other.kinds);
        self.scopes.extend(other.scopes.iter().cloned());
        self.suffixes.extend(other.suffixes.iter().cloned());
        self.rename_blocker = self.rename_blocker.or(other.rename_blocker);
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum GroupKey {
    Definition(DefinitionId),
    Overloads,
    Directive,
    Macro,
    /// A parameter of the macro whose name is at this span.
    MacroParameter(Span),
    BuiltIn,
    Swizzle,
}

const REASON_PASTED: &str = "is formed by `##` or a `\\` line continuation, so some uses cannot be edited";
const REASON_GENERATED: &str = "is declared by Glyphtoy, not in your source code";

struct GroupFinder<'a> {
    analyzed: &'a AnalyzedSketch,
    pass: &'a SketchPass,
    name: &'a str,
    merges_overloads: bool,
    groups: BTreeMap<GroupKey, NameGroup>,
}

pub fn find_groups(
    parsed: &ParsedProject,
    block: usize,
    analyzed: &AnalyzedSketch,
    name: &str,
    merges_overloads: bool,
) -> Vec<NameGroup> {
    let mut groups = Vec::new();
    if !analyzed.sketch.sources.iter().any(|source| source.text.contains(name)) {
        return groups;
    }
    for pass in &analyzed.sketch.passes {
        let mut finder = GroupFinder { analyzed, pass, name, merges_overloads, groups: BTreeMap::new() };
        let symbols = analyzed.resolve_symbols(pass);
        finder.add_directives();
        finder.add_macros();
        for occurrence in &symbols.occurrences {
            finder.add_code_occurrence(occurrence, &symbols);
        }
        groups.extend(finder.groups.into_values());
    }
    groups.extend(build_show_option_group(parsed, block, analyzed, name));
    groups
}

impl GroupFinder<'_> {
    /// Adds the occurrence at the start of `span` to the group `key`.
    fn add_occurrence(
        &mut self,
        key: GroupKey,
        kind: SymbolKind,
        span: Span,
        is_declaration: bool,
    ) -> &mut NameGroup {
        let group = self.groups.entry(key).or_default();
        group.kinds.insert(kind);
        if !self.analyzed.get_text(span).starts_with(self.name) {
            group.rename_blocker = Some(REASON_PASTED);
            return group;
        }
        match self.analyzed.map_span(Span { end: span.start + self.name.len() as u32, ..span }) {
            Some(range) => {
                group.declarations.extend(is_declaration.then(|| range.clone()));
                group.ranges.insert(range);
            }
            None => group.rename_blocker = Some(REASON_GENERATED),
        }
        group
    }

    fn add_directives(&mut self) {
        let is_control = self.analyzed.sketch.controls.iter().any(|control| control.name == self.name);
        for named in self.analyzed.list_named_directives() {
            let is_in_pass = self.pass.unit.trace.sources.contains(&(named.name.source as usize));
            if self.analyzed.get_text(named.name) == self.name && (is_in_pass || is_control) {
                let group = self.add_occurrence(GroupKey::Directive, SymbolKind::Global, named.name, true);
                group.suffixes.extend(list_declared_suffixes(named.directive));
                group.kinds.extend(named.directive.functions.as_ref().map(|_| SymbolKind::Callable));
            }
        }
        let analyzed = self.analyzed;
        for (source, lines) in analyzed.directives.iter().enumerate().filter(|_| is_control) {
            let text = analyzed.get_source_text(source);
            for name in lines.iter().flat_map(|line| line.iter_assigned_names(text)) {
                if text[name.clone()] == *self.name {
                    self.add_occurrence(
                        GroupKey::Directive,
                        SymbolKind::Global,
                        Span::new(source, name),
                        false,
                    );
                }
            }
        }
    }

    /// Adds the macro occurrences. All macros with the same name form one group, whichever definition is active.
    fn add_macros(&mut self) {
        let (analyzed, name, trace) = (self.analyzed, self.name, &self.pass.unit.trace);
        for expansion in &trace.expansions {
            let is_in_source = analyzed.get_text(expansion.origin) == name;
            let defined = analyzed.get_text(expansion.definition);
            if defined == name || is_in_source && defined.is_empty() {
                let group = self.add_occurrence(GroupKey::Macro, SymbolKind::Macro, expansion.origin, false);
                group.rename_blocker = group.rename_blocker.or((!is_in_source).then_some(REASON_PASTED));
            }
        }
        for &source in &trace.sources {
            let text = analyzed.get_source_text(source);
            for line in find_preprocessor_lines(text) {
                let words = line.rest.iter().map(|lexeme| Span::new(source, lexeme.bytes.clone()));
                let mut words = words.filter(|&word| analyzed.get_text(word) == name).peekable();
                if line.has_macro_operands(text) {
                    for word in words {
                        self.add_occurrence(GroupKey::Macro, SymbolKind::Macro, word, false);
                    }
                } else if let Some(definition) = line.parse_definition(text) {
                    let macro_name = Span::new(source, definition.name);
                    if words.next_if_eq(&macro_name).is_some() {
                        self.add_occurrence(GroupKey::Macro, SymbolKind::Macro, macro_name, true);
                    }
                    let parameters = definition.parameters.unwrap_or_default();
                    let Some(parameter) = parameters.iter().find(|bytes| &text[(*bytes).clone()] == name)
                    else {
                        continue;
                    };
                    for word in words {
                        let key = GroupKey::MacroParameter(macro_name);
                        self.add_occurrence(
                            key,
                            SymbolKind::MacroParameter,
                            word,
                            word.to_byte_range() == *parameter,
                        );
                    }
                }
            }
        }
        if let Some(group) = self.groups.get_mut(&GroupKey::Macro)
            && list_predefined_macros().any(|predefined| predefined == name)
        {
            group.rename_blocker = Some(REASON_GENERATED);
        }
    }

    fn add_code_occurrence(&mut self, occurrence: &Occurrence, symbols: &PassSymbols) {
        let source_text = self.analyzed.get_text(occurrence.origin);
        match occurrence.referent {
            Referent::Defined(id) => self.add_resolved_occurrence(occurrence.origin, id, symbols),
            Referent::BuiltIn if source_text == self.name => {
                let group =
                    self.add_occurrence(GroupKey::BuiltIn, SymbolKind::Callable, occurrence.origin, false);
                group.rename_blocker = Some("is a GLSL keyword or built-in in at least one use");
            }
            Referent::Swizzle(_) if source_text == self.name => {
                let group =
                    self.add_occurrence(GroupKey::Swizzle, SymbolKind::Member, occurrence.origin, false);
                group.rename_blocker = Some("selects vector components (a swizzle) in at least one use");
            }
            Referent::BuiltIn | Referent::Swizzle(_) | Referent::Unknown => {}
        }
    }

    fn add_resolved_occurrence(&mut self, span: Span, id: DefinitionId, symbols: &PassSymbols) {
        let (analyzed, definition) = (self.analyzed, &symbols.definitions[id]);
        if !definition.name.starts_with(self.name) {
            return;
        }
        let kind = match definition.kind {
            DefinitionKind::Field => SymbolKind::Member,
            DefinitionKind::Function | DefinitionKind::Structure => SymbolKind::Callable,
            DefinitionKind::Macro => SymbolKind::Macro,
            DefinitionKind::Uniform
            | DefinitionKind::Variable
            | DefinitionKind::Constant
            | DefinitionKind::Parameter => {
                if definition.is_global() {
                    SymbolKind::Global
                } else {
                    SymbolKind::Local
                }
            }
        };
        let declarers = analyzed.find_declarers(definition, self.pass);
        let key = match declarers.first() {
            Some(named) if analyzed.get_text(named.name) == self.name => GroupKey::Directive,
            Some(_) => return,
            None if definition.name != self.name => return,
            None if definition.kind == DefinitionKind::Function && self.merges_overloads => {
                GroupKey::Overloads
            }
            None => GroupKey::Definition(id),
        };
        let group = self.add_occurrence(key, kind, span, definition.origin == Some(span));
        if analyzed.get_text(span) != definition.name {
            group.rename_blocker = Some(REASON_PASTED);
        } else if declarers.is_empty() && definition.origin.is_none() {
            group.rename_blocker = Some(REASON_GENERATED);
        }
        if kind == SymbolKind::Local {
            group.scopes.extend(analyzed.map_span(symbols.compute_scope_span(id)));
        }
    }
}

/// Returns the variable that the block's `show=` option selects.
pub fn find_displayed_variable(
    parsed: &ParsedProject,
    block: usize,
    analyzed: &AnalyzedSketch,
) -> Option<DisplayedVariable> {
    let selector: VariableSelector = parsed.lesson.document.blocks[block].show.as_ref()?.parse().ok()?;
    selector.resolve_variable(&analyzed.sketch).ok()
}

/// Groups the name in a block's `show=` option with the variable that it selects.
fn build_show_option_group(
    parsed: &ParsedProject,
    block: usize,
    analyzed: &AnalyzedSketch,
    name: &str,
) -> Option<NameGroup> {
    let document_block = &parsed.lesson.document.blocks[block];
    let option = document_block.show.as_ref()?;
    let name_range = find_word(option, name).next()?;
    let point = find_displayed_variable(parsed, block, analyzed)?.point;
    let (source, start) = (point.span.source as usize, point.span.to_byte_range().start);
    let matches_source = analyzed.get_source_text(source)[start..].starts_with(&point.name);
    let code_range = matches_source.then(|| start + name_range.start..start + name_range.end)?;
    let mut group = NameGroup::from_range(analyzed.map_bytes(source, code_range)?);

    let file = normalize_path(parsed.lesson.get_block_file(block));
    let text = parsed.project.get_text(&file)?;
    let header = text.get_line_range(document_block.line - 1);
    let key = find_word(&text.text[header.clone()], "show").last()?;
    let start =
        header.start + key.end + text.text[header.start + key.end..header.end].find(option.as_str())?;
    group.ranges.insert(FileRange::new(file, start + name_range.start..start + name_range.end));
    Some(group)
}
