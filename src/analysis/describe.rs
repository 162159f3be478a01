//! Hover and go-to-definition for the word at the caret.

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use super::caret::Caret;
use super::directive_line::{DirectiveLine, list_declared_suffixes};
use super::project::Project;
use super::sketch::AnalyzedSketch;
use super::text::FileRange;
use crate::base::source::Span;
use crate::glsl::symbols::{Definition, Referent};
use crate::glsl::{reference, uniforms};
use crate::inputs::directive::Directive;

/// Maximum number of lines of code, and of comments, in a hover.
const MAX_LINES: usize = 16;

pub struct Description {
    /// Range of the described word.
    pub range: FileRange,
    /// GLSL code, such as a declaration.
    pub code: String,
    /// Built-in documentation, in Markdown.
    pub help: String,
    /// The author's comment, in plain text.
    pub comment: String,
}

pub fn describe_symbol(project: &Project, file: &Path, offset: usize) -> Option<Description> {
    let caret = Caret::from_offset(project, file, offset)?;
    let word = caret.find_word();
    let name = &caret.get_text()[word.clone()];
    let range = caret.map_to_file(word.clone()).filter(|_| !name.is_empty())?;
    let mut description =
        Description { range, code: String::new(), help: String::new(), comment: String::new() };
    if let Some(line) = caret.find_directive() {
        return describe_directive(line, &caret, description);
    }
    if caret.is_in_comment() || find_macro_parameter(&caret).is_some() {
        return None;
    }
    if let Some(definition) = caret.find_macro(word.clone()) {
        description.code = get_macro_text(&caret.analyzed, definition)
            .lines()
            .take(MAX_LINES)
            .collect::<Vec<_>>()
            .join("\n");
        description.comment = find_leading_comments(&caret.analyzed, definition);
        return Some(description);
    }
    let symbols = caret.resolve_symbols();
    match caret.resolve_referent(word, &symbols) {
        Referent::Defined(id) => describe_definition(&symbols.definitions[id], &caret, &mut description),
        Referent::Swizzle(swizzle_type) if !swizzle_type.is_unknown() => {
            description.code = swizzle_type.format_built_in()
        }
        Referent::Swizzle(_) => return None,
        Referent::BuiltIn | Referent::Unknown => {
            if let Some(function) = reference::find_function(name) {
                let labels: Vec<String> = function
                    .signatures
                    .iter()
                    .take(MAX_LINES)
                    .map(|signature| signature.format_label())
                    .collect();
                description.code = labels.join("\n");
                description.help = function.help.into();
            } else {
                description.code = reference::format_variable_declaration(name)?;
                let entry = reference::VARIABLES.iter().find(|[known, _]| *known == name);
                description.help = entry.map_or("", |[_, help]| help).into();
            }
        }
    }
    Some(description)
}

fn describe_definition(definition: &Definition, caret: &Caret, description: &mut Description) {
    let analyzed = &caret.analyzed;
    description.code.clone_from(&definition.declaration);
    if let Some(declarer) = analyzed.find_declarers(definition, caret.get_pass()).first() {
        description.code = format!("{}\n{}", analyzed.get_text(declarer.comment), description.code);
        description.help =
            format!("Declared by `@{}`, which {}.", declarer.directive.name, declarer.directive.help);
        description.comment = find_leading_comments(analyzed, declarer.comment);
    } else if definition.origin.is_some() {
        description.comment = find_trailing_comment(analyzed, definition.extent).unwrap_or_default().into();
        if description.comment.is_empty() && is_at_line_start(analyzed, definition.extent) {
            description.comment = find_leading_comments(analyzed, definition.extent);
        }
    } else if let Some(host) = uniforms::HOST_UNIFORMS.iter().find(|host| host.name == definition.name) {
        description.help = reference::get_host_help(host.value).into();
    }
}

fn describe_directive(
    line: &DirectiveLine,
    caret: &Caret,
    mut description: Description,
) -> Option<Description> {
    let (directive, text) = (line.directive?, caret.get_text());
    if let Some(key) = line.find_argument(caret.offset).and_then(|word| word.key.clone()) {
        let option = line.find_option(&text[key])?;
        description.help = format!("`{}=` is {}.", option.key, option.help);
        if !option.choices.is_empty() {
            let _ = write!(description.help, " It is one of {}.", option.choices.join(", "));
        }
        return Some(description);
    }
    let name = line.find_name(text);
    if caret.find_word() != line.tag && Some(caret.find_word()) != name {
        return None;
    }
    description.code = format!("// {}", directive.format_usage());
    description.help = format_directive_help(directive, name.map_or("NAME", |name| &text[name]));
    Some(description)
}

fn format_directive_help(directive: &Directive, name: &str) -> String {
    let mut help = format!("It {}.", directive.help);
    let declared: Vec<String> =
        list_declared_suffixes(directive).iter().map(|suffix| format!("`{name}{suffix}`")).collect();
    if !declared.is_empty() {
        let _ = write!(help, "\n\nDeclares {}.", declared.join(", "));
    }
    let options: Vec<String> = directive.iter_options().map(|option| format!("`{}=`", option.key)).collect();
    if !options.is_empty() {
        let _ = write!(help, "\n\nTakes {}.", options.join(", "));
    }
    help
}

/// Returns the full text of the `#define` that contains `name`.
pub fn get_macro_text(analyzed: &AnalyzedSketch, name: Span) -> &str {
    let text = analyzed.get_source_text(name.source as usize);
    let start = text[..name.to_byte_range().start].rfind('\n').map_or(0, |newline| newline + 1);
    let mut newlines = text[start..].match_indices('\n').map(|(index, _)| start + index);
    let end = newlines.find(|&newline| !text[..newline].ends_with('\\'));
    text[start..end.unwrap_or(text.len())].trim()
}

fn is_at_line_start(analyzed: &AnalyzedSketch, span: Span) -> bool {
    let before = &analyzed.get_source_text(span.source as usize)[..span.to_byte_range().start];
    before.rsplit('\n').next().unwrap_or_default().trim().is_empty()
}

/// Returns the `//` comment that follows `span` on the same line.
fn find_trailing_comment(analyzed: &AnalyzedSketch, span: Span) -> Option<&str> {
    let after = analyzed.get_source_text(span.source as usize)[span.to_byte_range().end..].lines().next()?;
    Some(after.trim_start_matches([';', ',', ' ', '\t']).strip_prefix("//")?.trim())
}

/// Returns the `//` lines directly above the line of `span`, excluding directives.
fn find_leading_comments(analyzed: &AnalyzedSketch, span: Span) -> String {
    let before = &analyzed.get_source_text(span.source as usize)[..span.to_byte_range().start];
    let mut lines = Vec::new();
    for line in before.rsplit('\n').skip(1).take(MAX_LINES) {
        match line.trim().strip_prefix("//").map(|comment| comment.trim_start_matches('/').trim()) {
            Some(comment) if !comment.starts_with('@') => lines.push(comment),
            Some(_) | None => break,
        }
    }
    // Drop separator lines such as `// ----`.
    lines.retain(|line| line.contains(char::is_alphanumeric));
    lines.reverse();
    lines.join("\n")
}

/// Returns the range of the `#define` parameter that the word at the caret refers to.
fn find_macro_parameter(caret: &Caret) -> Option<Range<usize>> {
    let (text, line) = (caret.get_text(), caret.find_command()?);
    let definition = line.parse_definition(text).filter(|definition| definition.name.end < caret.offset)?;
    definition.parameters?.into_iter().find(|parameter| text[parameter.clone()] == text[caret.find_word()])
}

/// Returns the definition of the word at the caret. For a path, returns the start of the file or block.
pub fn find_definition(project: &Project, file: &Path, offset: usize) -> Option<FileRange> {
    let caret = Caret::from_offset(project, file, offset)?;
    let analyzed = &caret.analyzed;
    let contains_caret =
        |span: Span| span.source as usize == caret.source && span.to_byte_range().contains(&caret.offset);
    if let Some(reference) =
        analyzed.sketch.references.iter().find(|reference| contains_caret(reference.span))
    {
        return analyzed.map_bytes(reference.source?, 0..0);
    }
    let word = caret.find_word();
    if let Some(line) = caret.find_directive() {
        return caret.map_to_file(line.find_name(caret.get_text()).filter(|name| *name == word)?);
    }
    if word.is_empty() || caret.is_in_comment() {
        return None;
    }
    if let Some(parameter) = find_macro_parameter(&caret) {
        return caret.map_to_file(parameter);
    }
    if let Some(name) = caret.find_macro(word.clone()) {
        return analyzed.map_span(name);
    }
    let symbols = caret.resolve_symbols();
    let Referent::Defined(id) = caret.resolve_referent(word, &symbols) else { return None };
    let definition = &symbols.definitions[id];
    let declarer =
        analyzed.find_declarers(definition, caret.get_pass()).first().map(|directive| directive.name);
    analyzed.map_span(definition.origin.or(declarer)?)
}
