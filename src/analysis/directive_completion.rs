//! Completion outside GLSL's own grammar: directives, paths, fonts, and the options of a lesson's blocks.

use std::path::Path;

use super::caret::Caret;
use super::completion::{Completion, CompletionKind, Completions};
use super::directive_line::DirectiveLine;
use super::project::Project;
use super::text::FileRange;
use crate::base::assets::Assets;
use crate::base::paths::{has_extension, normalize_path};
use crate::inputs::directive::Directive;
use crate::inputs::{DIRECTIVES, FONT_EXTENSIONS};
use crate::lesson::publishable::SHADER_EXTENSIONS;
use crate::lesson::{block, is_lesson};
use crate::sketch::moment::{ACCENT, BACKGROUND};
use crate::timeline::CAMERA;

/// Suggestions for `lang=`: languages whose letterforms differ from their script's default. Any tag is valid.
const LANGUAGES: [(&str, &str); 16] = [
    ("bg", "Bulgarian"),
    ("ca", "Catalan"),
    ("fa", "Persian"),
    ("ja", "Japanese"),
    ("ko", "Korean"),
    ("mk", "Macedonian"),
    ("mr", "Marathi"),
    ("ne", "Nepali"),
    ("nl", "Dutch"),
    ("pl", "Polish"),
    ("ro", "Romanian"),
    ("sr", "Serbian"),
    ("tr", "Turkish"),
    ("ur", "Urdu"),
    ("zh-Hans", "Simplified Chinese"),
    ("zh-Hant", "Traditional Chinese"),
];

/// The kind of value expected at one argument position of a directive.
enum ExpectedValue {
    /// A fixed list of completions, which needs no disk access.
    Listed(Vec<Completion>),
    /// Shader files and blocks.
    Shader,
    /// Any non-text file, and also a shader if `accepts_shader` is set.
    Media {
        accepts_shader: bool,
    },
    Font,
}

pub fn complete_directive(caret: &mut Caret) -> Option<Completions> {
    let (line, text, offset) = (caret.find_directive()?, caret.get_text(), caret.offset);
    if offset <= line.tag.end {
        let describe = |directive: &&Directive| Completion {
            help: directive.help,
            ..Completion::new(directive.name, CompletionKind::Directive, directive.arguments)
        };
        let items = DIRECTIVES.iter().map(describe).collect();
        return Completions::from_non_code(caret.map_to_file(line.tag.start..offset)?, items);
    }
    let word = line.find_argument(offset);
    let value = word.map_or(offset..offset, |word| word.value.clone());
    let is_quoted = word.is_some_and(|word| word.is_quoted);
    if offset < value.start || offset > value.end || text[line.tag.end..value.start].contains(" //") {
        return None;
    }
    let expected = match word.and_then(|word| word.key.clone()) {
        Some(key) => infer_option_value(line, &text[key])?,
        None => infer_positional_value(caret, line, is_quoted)?,
    };
    complete_value(caret, expected, value.start, is_quoted)
}

fn infer_option_value(line: &DirectiveLine, key: &str) -> Option<ExpectedValue> {
    let option = line.find_option(key)?;
    Some(if option.key == "font" {
        ExpectedValue::Font
    } else if option.key == "lang" {
        ExpectedValue::Listed(
            LANGUAGES.map(|(tag, name)| Completion::new(tag, CompletionKind::Value, name)).into(),
        )
    } else if option.help.contains("path") {
        ExpectedValue::Media { accepts_shader: false }
    } else {
        let choices = option.choices.iter().map(|&choice| Completion::new(choice, CompletionKind::Value, ""));
        ExpectedValue::Listed(choices.collect())
    })
}

fn infer_positional_value(caret: &Caret, line: &DirectiveLine, is_quoted: bool) -> Option<ExpectedValue> {
    let (text, offset) = (caret.get_text(), caret.offset);
    let (directive, position) = (line.directive?, line.count_positional_before(offset));
    // The usage string denotes a path with an example, such as "image.png".
    let example = line.get_placeholder(position).filter(|word| word.starts_with('"') && word.contains('.'));
    if let Some(example) = example {
        let accepts_shader = directive.help.contains("shader") || directive.help.contains("`main");
        return Some(if example.contains(".glsl") {
            ExpectedValue::Shader
        } else {
            ExpectedValue::Media { accepts_shader }
        });
    }
    if is_quoted || position == 0 {
        return None;
    }
    let used_keys: Vec<&str> =
        line.arguments.iter().filter_map(|word| Some(&text[word.key.clone()?])).collect();
    let unused = directive
        .iter_options()
        .filter(|option| !used_keys.iter().any(|key| key.eq_ignore_ascii_case(option.key)));
    let items =
        unused.map(|option| Completion::new(format!("{}=", option.key), CompletionKind::Option, option.help));
    let controls = caret.analyzed.sketch.controls.iter().map(|control| control.name.as_str());
    let names = controls
        .chain([CAMERA, ACCENT, BACKGROUND])
        .filter(|name| directive.takes_assignments() && !used_keys.contains(name));
    let assignments = names.map(|name| Completion::new(format!("{name}="), CompletionKind::Option, "VALUE"));
    Some(ExpectedValue::Listed(assignments.chain(items).collect()))
}

pub fn complete_include(caret: &mut Caret) -> Option<Completions> {
    let line = caret.get_text()[..caret.offset].rsplit('\n').next()?;
    let (_, prefix) = line.split_once('"').filter(|(_, prefix)| !prefix.contains('"'))?;
    let start = caret.offset - prefix.len();
    complete_value(caret, ExpectedValue::Shader, start, true)
}

/// Completes the `expected` value that begins at byte offset `start`.
fn complete_value(
    caret: &mut Caret,
    expected: ExpectedValue,
    start: usize,
    is_quoted: bool,
) -> Option<Completions> {
    let prefix = caret.get_text()[start..caret.offset].to_owned();
    let directory = &prefix[..prefix.rfind('/').map_or(0, |slash| slash + 1)];
    let from = caret.analyzed.sketch.sources[caret.source].file.clone();
    let is_shader = |name: &str| has_extension(Path::new(name), &SHADER_EXTENSIONS);
    let is_text = |name: &str| is_shader(name) || is_lesson(Path::new(name));
    let project = &mut caret.parsed.project;
    let mut items = Vec::new();
    match expected {
        ExpectedValue::Listed(listed) => items = listed,
        ExpectedValue::Shader | ExpectedValue::Media { accepts_shader: true } => {
            for name in caret.parsed.lesson.list_block_names_for(&from) {
                items.extend(
                    name.strip_prefix(directory)
                        .map(|rest| Completion::new(rest, CompletionKind::Block, "block")),
                );
            }
            let accepts_media = !matches!(expected, ExpectedValue::Shader);
            items.extend(complete_paths(project, &from, directory, |name| {
                is_shader(name) || accepts_media && !is_text(name)
            }));
        }
        ExpectedValue::Media { accepts_shader: false } => {
            items = complete_paths(project, &from, directory, |name| !is_text(name))
        }
        ExpectedValue::Font => {
            items = complete_paths(project, &from, directory, |name| {
                has_extension(Path::new(name), &FONT_EXTENSIONS)
            });
            let families =
                if directory.is_empty() { project.get_installed_fonts().list_families() } else { Vec::new() };
            items.extend(
                families.into_iter().map(|name| Completion::new(name, CompletionKind::Value, "font")),
            );
        }
    }
    for item in &mut items {
        item.needs_quotes = !is_quoted && directory.is_empty() && item.text.contains(' ');
    }
    Completions::from_non_code(caret.map_to_file(start + directory.len()..caret.offset)?, items)
}

/// Lists the subdirectories of `directory`, and its files that match `predicate`. `directory` is relative to the
/// file `from`.
fn complete_paths(
    project: &mut Project,
    from: &Path,
    directory: &str,
    predicate: impl Fn(&str) -> bool,
) -> Vec<Completion> {
    let mut items = Vec::new();
    for name in project.list_directory(from, directory).unwrap_or_default() {
        if name.ends_with('/') {
            items.push(Completion::new(name, CompletionKind::Directory, ""));
        } else if predicate(&name) {
            items.push(Completion::new(name, CompletionKind::File, ""));
        }
    }
    items
}

/// Completes a block's header options: `key=value` in Markdown, and `:key value` in Org, including the keyword
/// lines above the block.
pub fn complete_block_header(project: &Project, file: &Path, offset: usize) -> Option<Completions> {
    let mut parsed = project.parse().ok()?;
    let text = parsed.project.get_text(file)?.clone();
    let line = text.find_line_index(offset);
    let before = &text.text[text.get_line_range(line).start..offset];
    let is_org = has_extension(file, &["org"]);
    let is_header = |&block: &usize| {
        let opening = parsed.lesson.locate_block(block);
        let is_keyword = |line: usize| text.text[text.get_line_range(line)].trim_start().starts_with("#+");
        let is_above = is_org && opening.line > line && (line..opening.line).all(is_keyword);
        (opening.line == line + 1 || is_above) && normalize_path(&opening.file) == file
    };
    let from = parsed.lesson.locate_block(parsed.list_shader_blocks().into_iter().find(is_header)?).file;

    let (earlier, word) =
        before.rsplit_once([' ', '\t']).filter(|(earlier, _)| !earlier.trim().is_empty())?;
    let previous = earlier.split_whitespace().next_back().and_then(|word| word.strip_prefix(':'));
    let setting = if is_org { previous.map(|key| (key, word)) } else { word.split_once('=') };
    let Some((key, value)) = setting else {
        let prefix = if is_org { word.strip_prefix(':')? } else { word };
        let keys = block::OPTIONS.map(|key| if is_org { key.into() } else { format!("{key}=") });
        let items = keys.map(|key| Completion::new(key, CompletionKind::Option, "")).into();
        return Completions::from_non_code(FileRange::new(file, offset - prefix.len()..offset), items);
    };
    let mut prefix = value.trim_start_matches('"');
    let make_items =
        |words: &[&str], kind| words.iter().map(|&word| Completion::new(word, kind, "")).collect();
    let items = match key {
        "diff" | "from" | "solution" => {
            make_items(&parsed.lesson.list_block_names_for(&from), CompletionKind::Block)
        }
        "run" => make_items(&["false", "true"], CompletionKind::Value),
        "code" => make_items(&["folded", "hidden", "shown"], CompletionKind::Value),
        "file" => {
            let (directory, name) = prefix.split_at(prefix.rfind('/').map_or(0, |slash| slash + 1));
            prefix = name;
            complete_paths(&mut parsed.project, &from, directory, |name| {
                has_extension(Path::new(name), &SHADER_EXTENSIONS)
            })
        }
        _ => return None,
    };
    Completions::from_non_code(FileRange::new(file, offset - prefix.len()..offset), items)
}
