//! A step's sources, serialized for display and editing in the page.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::Serialize;

use super::minify::minify_glsl;
use super::step_images::StepImage;
use crate::base::diagnostic::Result;
use crate::base::source::Source;
use crate::glsl::editing::{self, Rewrite};
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::inputs;
use crate::lesson::Lesson;
use crate::lesson::block::CodeDisplay;
use crate::sketch::Sketch;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StepCode {
    /// The source files. The step's main source is first.
    files: Vec<SourceFile>,
    /// Parallel to the scene's passes.
    passes: Vec<PassCode>,
    /// The paths of the images and fonts that the step references.
    assets: Vec<String>,
    /// The images in the step's download. Only a step with buffers has a download.
    images: Vec<StepImage>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct SourceFile {
    name: String,
    /// The file name in a download, unique within the step.
    file_name: String,
    text: String,
    /// Hash of `text`, which detects whether a saved edit is based on this version.
    hash: String,
    /// Maps each path in the source to the index of the file that it references.
    references: BTreeMap<String, usize>,
    /// Whether the file is displayed, which is false for a hidden block.
    is_listed: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PassCode {
    file: usize,
    /// The index of its entry point's wrapper in `EditingRules`.
    wrapper: usize,
    /// The declarations of its inputs' uniforms, by name.
    uniforms: BTreeMap<String, String>,
    /// The functions that its directives declare, and the camera's transform.
    generated: String,
    rewrites: Vec<Rewrite>,
}

impl StepCode {
    pub fn new(lesson: &Lesson, sketch: &Sketch, images: Vec<StepImage>) -> Result<Self> {
        let mut file_names = HashSet::new();
        let mut files = Vec::new();
        for (index, source) in sketch.sources.iter().enumerate() {
            let is_listed = index == 0 || !is_hidden(lesson, source);
            // A hidden block's code is required to run the step, but its comments are stripped.
            let text = if is_listed { source.text.to_string() } else { strip_comments(&source.text) };
            // In a book, a block's name is prefixed with `PAGE#`.
            let name = source.name.rsplit('#').next().unwrap_or_default();
            files.push(SourceFile {
                name: name.into(),
                file_name: reserve_file_name(name, &mut file_names),
                hash: format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes())),
                text,
                references: BTreeMap::new(),
                is_listed,
            });
        }

        let mut assets = Vec::new();
        for reference in &sketch.references {
            let path = reference.span.get_text(&sketch.sources).trim_matches('"').to_owned();
            if let Some(file) = reference.source {
                files[reference.span.source as usize].references.insert(path, file);
            } else if files[reference.span.source as usize].is_listed && !assets.contains(&path) {
                assets.push(path);
            }
        }

        let mut passes = Vec::new();
        for pass in &sketch.passes {
            let uniforms = pass.inputs.iter().flat_map(|input| &input.uniforms);
            passes.push(PassCode {
                file: pass.source,
                wrapper: editing::find_wrapper_index(pass.unit.entry),
                uniforms: uniforms
                    .map(|uniform| (uniform.name.to_string(), uniform.format_declaration(&uniform.name)))
                    .collect(),
                generated: minify_glsl(&editing::generate_prelude(&pass.unit)),
                rewrites: editing::collect_rewrites(
                    &pass.unit,
                    &sketch.sources,
                    &sketch.list_uniforms(pass),
                )?,
            });
        }
        Ok(Self { files, passes, assets, images })
    }
}

pub fn is_hidden(lesson: &Lesson, source: &Source) -> bool {
    lesson.blocks.iter().zip(&lesson.document.blocks).any(|(block, parsed)| {
        let is_same = |block_source: &Source| {
            block_source.file == source.file && block_source.first_line == source.first_line
        };
        (parsed.is_hidden || parsed.code == CodeDisplay::Hidden) && block.source.as_ref().is_ok_and(is_same)
    })
}

/// Removes the comments of `text`, preserving directives and line numbers.
fn strip_comments(text: &str) -> String {
    let mut code = String::new();
    for lexeme in lex_text(text) {
        let token_text = &text[lexeme.bytes];
        let is_comment = matches!(lexeme.kind, TokenKind::LineComment | TokenKind::BlockComment);
        if is_comment && !inputs::is_directive(token_text) {
            code.push(' ');
            code.extend(token_text.matches('\n'));
        } else {
            code += token_text;
        }
    }
    code
}

/// Reserves a file name that is not in `used` and is valid on every file system, including case-insensitive ones.
fn reserve_file_name(name: &str, used: &mut HashSet<String>) -> String {
    let name = name.rsplit('#').next().unwrap_or(name);
    let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
    let stem = stem.replace(|character: char| !character.is_alphanumeric() && character != '_', "-");
    let mut file_name = format!("{stem}.glsl");
    let mut number = 1;
    while !used.insert(file_name.to_lowercase()) {
        number += 1;
        file_name = format!("{stem}-{number}.glsl");
    }
    file_name
}

#[test]
fn file_names_are_sanitized_and_unique() {
    let mut used = HashSet::new();
    let names = ["heat", "../lib/Heat.frag", "a \"b\""].map(|name| reserve_file_name(name, &mut used));
    assert_eq!(names, ["heat.glsl", "Heat-2.glsl", "a--b-.glsl"]);
}
