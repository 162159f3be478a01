//! Builds the tree of symbols that a file defines.

use std::collections::HashMap;
use std::path::Path;

use super::completion::CompletionKind;
use super::project::{ParsedProject, Project};
use super::sketch::AnalyzedSketch;
use super::text::FileRange;
use crate::base::source::Span;
use crate::glsl::preprocess::find_preprocessor_lines;
use crate::glsl::symbols::{Definition, DefinitionId, DefinitionKind};

pub struct OutlineSymbol {
    pub name: String,
    pub detail: String,
    pub kind: CompletionKind,
    /// The symbol's full range, and the range of its name.
    pub extent: FileRange,
    pub selection: FileRange,
    pub children: Vec<OutlineSymbol>,
}

/// Returns the symbols of `file`. In a lesson, they are nested under their blocks.
pub fn build_outline(project: &Project, file: &Path) -> Vec<OutlineSymbol> {
    let Ok(mut parsed) = project.with_opened_file(file).parse() else { return Vec::new() };
    let mut symbols = Vec::new();
    for block in parsed.list_blocks_in(file) {
        let children =
            parsed.analyze_block(block).map_or(Vec::new(), |analyzed| collect_sketch_symbols(&analyzed));
        if parsed.lesson.is_document() {
            symbols.extend(make_block_symbol(&parsed, block, file, children));
        } else {
            symbols.extend(children);
        }
    }
    symbols
}

fn make_block_symbol(
    parsed: &ParsedProject,
    index: usize,
    file: &Path,
    children: Vec<OutlineSymbol>,
) -> Option<OutlineSymbol> {
    let (document_block, block) = (&parsed.lesson.document.blocks[index], &parsed.lesson.blocks[index]);
    let text = parsed.project.get_text(file)?;
    let selection = FileRange::new(file, text.get_line_range(document_block.line - 1));
    let last_line = text.get_line_range(document_block.line + document_block.text.lines().count());
    let name = if block.short_name.is_empty() {
        format!("line {}", document_block.line)
    } else {
        block.short_name.clone()
    };
    Some(OutlineSymbol {
        name,
        detail: if block.is_step { "step" } else { "block" }.into(),
        kind: CompletionKind::Block,
        extent: FileRange { end: last_line.end, ..selection.clone() },
        selection,
        children,
    })
}

/// Returns the symbols defined in the sketch's first source.
fn collect_sketch_symbols(analyzed: &AnalyzedSketch) -> Vec<OutlineSymbol> {
    let mut symbols = Vec::new();
    let text = analyzed.get_source_text(0);
    for named in analyzed.list_named_directives() {
        let detail = format!("@{}", named.directive.name);
        symbols.extend(make_symbol(analyzed, named.name, named.comment, DefinitionKind::Uniform, detail));
    }
    for line in find_preprocessor_lines(text) {
        if let Some(definition) = line.parse_definition(text) {
            let (name, extent) = (Span::new(0, definition.name), Span::new(0, line.bytes.clone()));
            symbols.extend(make_symbol(analyzed, name, extent, DefinitionKind::Macro, "macro".into()));
        }
    }
    let Some(pass) = analyzed.find_pass(0) else { return symbols };
    let definitions = analyzed.resolve_symbols(&analyzed.sketch.passes[pass]).definitions;
    let mut fields_by_owner: HashMap<DefinitionId, Vec<OutlineSymbol>> = HashMap::new();
    for field in &definitions {
        if let Some(owner) = field.owner {
            fields_by_owner.entry(owner).or_default().extend(make_definition_symbol(analyzed, field));
        }
    }
    for (id, definition) in definitions.iter().enumerate().filter(|(_, definition)| definition.is_global()) {
        let children = fields_by_owner.remove(&id).unwrap_or_default();
        symbols.extend(
            make_definition_symbol(analyzed, definition).map(|outer| OutlineSymbol { children, ..outer }),
        );
    }
    symbols.sort_by_key(|symbol| symbol.selection.start);
    symbols
}

fn make_definition_symbol(analyzed: &AnalyzedSketch, definition: &Definition) -> Option<OutlineSymbol> {
    let is_structure = definition.kind == DefinitionKind::Structure;
    let detail = if is_structure { "struct".into() } else { definition.declaration.clone() };
    let symbol = make_symbol(analyzed, definition.origin?, definition.extent, definition.kind, detail)?;
    Some(OutlineSymbol { name: definition.name.to_string(), ..symbol })
}

fn make_symbol(
    analyzed: &AnalyzedSketch,
    name: Span,
    extent: Span,
    kind: DefinitionKind,
    detail: String,
) -> Option<OutlineSymbol> {
    let extent = analyzed.map_span(extent).filter(|_| extent.source == 0)?;
    // A name produced by a macro expansion is located outside `extent`.
    let selection = analyzed.map_span(name).filter(|name| extent.contains(name)).unwrap_or(extent.clone());
    let (name, kind) = (analyzed.get_text(name).into(), CompletionKind::Defined(kind));
    Some(OutlineSymbol { name, detail, kind, extent, selection, children: Vec::new() })
}
