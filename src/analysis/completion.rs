//! Computes completions for the word at the caret.

use std::collections::HashSet;
use std::path::Path;

use super::caret::Caret;
use super::describe::get_macro_text;
use super::directive_completion::{complete_block_header, complete_directive, complete_include};
use super::project::Project;
use super::text::{FileRange, find_word_at};
use crate::glsl::lexer::is_identifier;
use crate::glsl::preprocess::{PREPROCESSOR_DIRECTIVES, PreprocessorLine, list_predefined_macros};
use crate::glsl::symbols::{Definition, DefinitionKind, Members, PassSymbols};
use crate::glsl::vocabulary::{self, WordKind};
use crate::glsl::{reference, uniforms};

/// Characters that trigger completion before any letter is typed.
pub const TRIGGERS: [char; 6] = ['.', '@', '#', '"', '/', '='];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Defined(DefinitionKind),
    Keyword,
    Type,
    Directive,
    Option,
    Value,
    File,
    Directory,
    Block,
}

#[derive(Clone, Debug)]
pub struct Completion {
    pub text: String,
    pub kind: CompletionKind,
    /// A short description or a declaration.
    pub detail: String,
    pub help: &'static str,
    /// Whether `text` contains a space and is inserted outside quotes.
    pub needs_quotes: bool,
}

impl Completion {
    pub fn new(text: impl Into<String>, kind: CompletionKind, detail: impl Into<String>) -> Self {
        Self { text: text.into(), kind, detail: detail.into(), help: "", needs_quotes: false }
    }

    pub fn format_insertion(&self) -> String {
        if self.needs_quotes { format!("\"{}\"", self.text) } else { self.text.clone() }
    }
}

pub struct Completions {
    /// Range of the typed prefix, which ends at the caret.
    pub prefix_range: FileRange,
    /// All candidates at the caret, not filtered by the prefix, innermost scope first.
    pub items: Vec<Completion>,
    /// Whether the items are GLSL identifiers rather than paths, directives or options.
    pub is_code: bool,
}

impl Completions {
    pub(super) fn from_non_code(prefix_range: FileRange, items: Vec<Completion>) -> Option<Self> {
        Some(Self { prefix_range, items, is_code: false })
    }
}

pub fn find_completions(project: &Project, file: &Path, offset: usize) -> Option<Completions> {
    let Some(mut caret) = Caret::from_offset(project, file, offset) else {
        return complete_block_header(project, file, offset);
    };
    if caret.find_directive().is_some() {
        return complete_directive(&mut caret);
    }
    if caret.is_in_comment() {
        return None;
    }
    let start = caret.find_word().start;
    let prefix_range = caret.map_to_file(start..caret.offset)?;
    let text = caret.get_text();
    let line_before = text[..start].rsplit('\n').next().unwrap_or_default();
    if line_before.trim() == "#" {
        let items = PREPROCESSOR_DIRECTIVES.map(|name| Completion::new(name, CompletionKind::Keyword, ""));
        return Completions::from_non_code(prefix_range, items.into());
    }
    let mut items = match caret.find_command() {
        Some(line) if line_before.contains("include") && line.parse_definition(text).is_none() => {
            return complete_include(&mut caret);
        }
        Some(line) => complete_command(&caret, &line),
        None => complete_code(&caret),
    };
    let mut seen = HashSet::new();
    items.retain(|item| !item.text.starts_with("glyphtoy_") && seen.insert(item.text.clone()));
    Some(Completions { prefix_range, items, is_code: true })
}

fn complete_command(caret: &Caret, line: &PreprocessorLine) -> Vec<Completion> {
    let text = caret.get_text();
    if line.has_macro_operands(text) {
        let kind = CompletionKind::Defined(DefinitionKind::Macro);
        let mut items = complete_macros(caret);
        items.extend(list_predefined_macros().map(|name| Completion::new(name, kind, "predefined")));
        items.push(Completion::new("defined", CompletionKind::Keyword, "keyword"));
        return items;
    }
    let Some(definition) = line.parse_definition(text) else { return Vec::new() };
    let parameters = definition.parameters.unwrap_or_default();
    if caret.offset <= parameters.last().unwrap_or(&definition.name).end {
        return Vec::new();
    }
    let mut items = complete_code(caret);
    if !text[..caret.find_word().start].ends_with('.') {
        let kind = CompletionKind::Defined(DefinitionKind::Parameter);
        items
            .splice(0..0, parameters.into_iter().map(|name| Completion::new(&text[name], kind, "parameter")));
    }
    items
}

fn complete_code(caret: &Caret) -> Vec<Completion> {
    let (text, word) = (caret.get_text(), caret.find_word());
    if !word.is_empty() && !is_identifier(&text[word.clone()]) {
        return Vec::new();
    }
    let before = text[..word.start].trim_end_matches([' ', '\t']);
    let symbols = caret.resolve_symbols();
    if before.ends_with('.') {
        return complete_members(caret, before.len() - 1, &symbols);
    }
    let visible = symbols.list_in_scope(caret.make_span(word.clone()));
    let visible: Vec<&Definition> = visible.into_iter().map(|id| &symbols.definitions[id]).collect();

    // A type is followed by a newly declared name, which has no completions.
    let previous = &before[find_word_at(before, before.len())];
    let is_structure = |definition: &&Definition| {
        definition.kind == DefinitionKind::Structure && definition.name == previous
    };
    if matches!(vocabulary::classify_word(previous), Some(WordKind::ValueType | WordKind::OtherType))
        || previous == "struct"
        || visible.iter().any(is_structure)
    {
        return Vec::new();
    }

    let mut items: Vec<Completion> = visible.into_iter().map(make_definition_item).collect();
    items.extend(complete_macros(caret));
    for [name, help] in reference::VARIABLES {
        let declaration = reference::format_variable_declaration(name).unwrap_or_default();
        let kind = CompletionKind::Defined(DefinitionKind::Variable);
        items.push(Completion { help, ..Completion::new(name, kind, declaration) });
    }
    items.extend(vocabulary::list_words().map(make_built_in_item));
    items
}

fn make_definition_item(definition: &Definition) -> Completion {
    let is_structure = definition.kind == DefinitionKind::Structure;
    let detail = if is_structure { "struct" } else { &definition.declaration };
    let host = uniforms::HOST_UNIFORMS
        .iter()
        .find(|host| definition.origin.is_none() && host.name == definition.name);
    Completion {
        help: host.map_or("", |host| reference::get_host_help(host.value)),
        ..Completion::new(definition.name.as_str(), CompletionKind::Defined(definition.kind), detail)
    }
}

fn make_built_in_item(word: &str) -> Completion {
    if let Some(function) = reference::find_function(word) {
        let kind = CompletionKind::Defined(DefinitionKind::Function);
        return Completion {
            help: function.help,
            ..Completion::new(word, kind, function.signatures[0].format_label())
        };
    }
    if matches!(vocabulary::classify_word(word), Some(WordKind::ValueType | WordKind::OtherType)) {
        Completion::new(word, CompletionKind::Type, "type")
    } else {
        Completion::new(word, CompletionKind::Keyword, "keyword")
    }
}

/// Returns the macros defined above the caret or in another source.
fn complete_macros(caret: &Caret) -> Vec<Completion> {
    let mut items = Vec::new();
    for &name in caret.get_pass().unit.trace.definitions.iter().rev() {
        if name.source as usize != caret.source || name.to_byte_range().end < caret.offset {
            let line = get_macro_text(&caret.analyzed, name).lines().next().unwrap_or_default();
            let kind = CompletionKind::Defined(DefinitionKind::Macro);
            items.push(Completion::new(caret.analyzed.get_text(name), kind, line));
        }
    }
    items
}

fn complete_members(caret: &Caret, dot: usize, symbols: &PassSymbols) -> Vec<Completion> {
    let dot = caret.make_span(dot..dot + 1);
    let Some(access) = symbols.accesses.iter().find(|access| access.dot == dot) else { return Vec::new() };
    match access.members {
        Members::Fields(structure) => symbols
            .definitions
            .iter()
            .filter(|field| field.owner == Some(structure))
            .map(make_definition_item)
            .collect(),
        Members::ArrayLength => {
            vec![Completion::new("length", CompletionKind::Defined(DefinitionKind::Function), "int length()")]
        }
        Members::Components { scalar, count } => {
            let mut items = Vec::new();
            for letters in ["xyzw", "rgba"] {
                let singles = (0..count).map(|index| &letters[index..=index]);
                for swizzle in singles.chain((2..=count).map(|length| &letters[..length])) {
                    let kind = CompletionKind::Defined(DefinitionKind::Field);
                    items.push(Completion::new(
                        swizzle,
                        kind,
                        reference::format_vector_type(scalar, swizzle.len()),
                    ));
                }
            }
            items
        }
    }
}
