//! Collects the diagnostics of one file, in the context of each sketch that uses it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::loops::check_loop;
use super::project::{ParsedProject, Project};
use super::sketch::AnalyzedSketch;
use super::text::{FileRange, IndexedText};
use crate::base::diagnostic::{Diagnostic, Place, extend_unique, find_closest};
use crate::base::paths::normalize_path;
use crate::glsl::preprocess::{Entry, Token};
use crate::glsl::symbols::PassErrors;
use crate::lesson::is_lesson;
use crate::probe::VariableSelector;
use crate::sketch::scene::Scene;
use crate::sketch::{Sketch, SketchPass};

/// The diagnostics of one file that can be computed without a GPU driver.
pub struct FileReport {
    file: PathBuf,
    text: Option<IndexedText>,
    /// Diagnostics of the lesson itself rather than of a sketch.
    lesson_diagnostics: Vec<Diagnostic>,
    pub sketches: Vec<SketchReport>,
    /// Files whose edits may invalidate this report.
    pub files_read: Vec<PathBuf>,
    /// Whether the file contains shaders. Documents without shaders are ignored.
    pub has_shaders: bool,
}

pub struct SketchReport {
    pub diagnostics: Vec<Diagnostic>,
    /// GLSL errors from the built-in parser. They are discarded if the driver accepts the code.
    pub code_errors: Vec<Diagnostic>,
    /// The sketch, if it loaded without errors and can be compiled.
    pub sketch: Option<Sketch>,
    /// The sources that the file references, directly or transitively.
    inclusions: Vec<Inclusion>,
}

/// A file that is loaded because of the reference at `path`.
struct Inclusion {
    file: PathBuf,
    path: FileRange,
}

pub struct FileDiagnostic {
    pub range: FileRange,
    pub diagnostic: Diagnostic,
    /// Whether the diagnostic is in another file. If so, `range` is the path that references that file.
    pub is_in_other_file: bool,
}

impl FileReport {
    pub fn new(project: &Project, file: &Path) -> Self {
        let mut report = Self {
            file: file.into(),
            text: project.get_text(file).cloned(),
            lesson_diagnostics: Vec::new(),
            sketches: Vec::new(),
            files_read: vec![project.get_opened_file()],
            has_shaders: !is_lesson(file),
        };
        match project.parse() {
            Ok(parsed) => report.add_blocks(parsed),
            Err(error) => report.lesson_diagnostics.push(error),
        }
        report
    }

    fn add_blocks(&mut self, mut parsed: ParsedProject) {
        let mut blocks = parsed.list_runnable_blocks();
        if is_lesson(&self.file) {
            // Steps on a book's other pages are reported with those pages.
            let is_in_file =
                |&block: &usize| normalize_path(parsed.lesson.get_block_file(block)) == self.file;
            self.has_shaders = parsed.list_shader_blocks().iter().any(is_in_file);
            self.lesson_diagnostics = collect_header_diagnostics(&parsed, &self.file);
            blocks.retain(is_in_file);
        }
        for block in blocks {
            match parsed.analyze_block(block) {
                Ok(analyzed) => self.add_sketch(&parsed, block, analyzed),
                Err(error) => self.lesson_diagnostics.push(error),
            }
        }
        self.text = parsed.project.get_text(&self.file).cloned();
    }

    fn add_sketch(&mut self, parsed: &ParsedProject, block: usize, analyzed: AnalyzedSketch) {
        self.files_read.extend(analyzed.iter_files());
        if !is_lesson(&self.file) && !analyzed.iter_files().any(|file| file == self.file) {
            return;
        }
        let is_standalone = parsed.lesson.is_document() || analyzed.sketch.passes.len() > 1;
        let mut report = SketchReport::new(analyzed, &self.file, is_standalone);
        let header = || parsed.lesson.locate_block(block);
        if let Some(show_option) = &parsed.lesson.document.blocks[block].show
            && let Some(sketch) = report.sketch.as_ref().filter(|_| report.code_errors.is_empty())
            && let Err(error) =
                show_option.parse().and_then(|variable: VariableSelector| variable.resolve_variable(sketch))
        {
            report.diagnostics.push(error.at(header()));
        }
        let source_file =
            parsed.lesson.blocks[block].source.as_ref().map(|source| normalize_path(&source.file));
        if let (Ok(file), Some(text)) = (source_file, parsed.project.get_text(&self.file))
            && file != self.file
            && is_lesson(&self.file)
        {
            // A block with `file=` has only its header in this file.
            let path = FileRange::new(&self.file, text.resolve_location(&header()));
            let files =
                report.sketch.iter().flat_map(|item| &item.sources).map(|item| normalize_path(&item.file));
            let files: Vec<PathBuf> = files.chain([file]).collect();
            report.inclusions.extend(files.into_iter().map(|file| Inclusion { file, path: path.clone() }));
        }
        self.sketches.push(report);
    }

    /// Returns the diagnostics to display in the file, with at most one error per line.
    pub fn collect_diagnostics(&self) -> Vec<FileDiagnostic> {
        let Some(text) = &self.text else { return Vec::new() };
        let mut diagnostics = Vec::new();
        let mut lines_with_errors = HashSet::new();
        let mut add = |diagnostic: &Diagnostic, inclusions: &[Inclusion]| {
            let mut located = FileDiagnostic {
                range: FileRange::new(&self.file, 0..0),
                diagnostic: diagnostic.clone(),
                is_in_other_file: false,
            };
            if let Some(location) = &diagnostic.place {
                let file = normalize_path(&location.file);
                if file == self.file {
                    located.range = FileRange::new(file, text.resolve_location(location));
                } else if let Some(inclusion) = inclusions.iter().find(|inclusion| inclusion.file == file) {
                    located.range = inclusion.path.clone();
                    located.is_in_other_file = true;
                } else {
                    return;
                }
            }
            let is_duplicate = |earlier: &FileDiagnostic| earlier.diagnostic == located.diagnostic;
            let line = text.find_line_index(located.range.start);
            if !lines_with_errors.contains(&line) && !diagnostics.iter().any(is_duplicate) {
                if diagnostic.is_error() {
                    lines_with_errors.insert(line);
                }
                diagnostics.push(located);
            }
        };
        for located in &self.lesson_diagnostics {
            add(located, &[]);
        }
        for sketch in &self.sketches {
            let (errors, warnings): (Vec<_>, Vec<_>) =
                sketch.diagnostics.iter().partition(|diagnostic| diagnostic.is_error());
            for located in sketch.code_errors.iter().chain(errors).chain(warnings) {
                add(located, &sketch.inclusions);
            }
        }
        diagnostics
    }
}

/// Returns the lesson's diagnostics on shader block headers. Diagnostics on prose are left to other tools.
fn collect_header_diagnostics(parsed: &ParsedProject, file: &Path) -> Vec<Diagnostic> {
    let mut lines = HashSet::new();
    for index in parsed.list_shader_blocks() {
        let block = &parsed.lesson.document.blocks[index];
        if normalize_path(parsed.lesson.get_block_file(index)) == file {
            lines.extend([block.line, block.name_line]);
            lines.extend(block.diff.as_ref().map(|diff_base| diff_base.line));
        }
    }
    let is_on_header =
        |location: &Place| lines.contains(&location.line) && normalize_path(&location.file) == file;
    let diagnostics = parsed
        .lesson
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.place.as_deref().is_some_and(is_on_header));
    diagnostics.cloned().collect()
}

impl SketchReport {
    /// Records that `scene` compiled: clears `code_errors`, and adds the browser and `@loop` warnings.
    pub fn mark_compiled(&mut self, scene: &Scene) {
        self.code_errors.clear();
        if let Some(sketch) = &self.sketch {
            self.diagnostics
                .extend(scene.collect_browser_warnings(sketch).unwrap_or_else(|error| vec![error]));
            self.diagnostics.extend(check_loop(sketch));
        }
    }

    fn new(analyzed: AnalyzedSketch, file: &Path, is_standalone: bool) -> Self {
        let sketch = &analyzed.sketch;
        // A single file without an entry point is treated as a library. The file that includes it may declare the
        // missing names.
        let is_library = !is_standalone && !sketch.passes.iter().any(has_entry_like_name);
        let lacks_entry = |error: &&Diagnostic| error.message.contains("has no entry point");
        let (entry_errors, errors): (Vec<_>, Vec<_>) = analyzed.errors.iter().partition(lacks_entry);
        let entry_errors = entry_errors.into_iter().filter(|_| !is_library);
        let diagnostics =
            errors.iter().copied().chain(entry_errors).chain(&sketch.warnings).cloned().collect();

        // A missing include would cause an unknown-name error at each use of its declarations.
        let is_on_command = |error: &Diagnostic| {
            error.place.as_ref().is_some_and(|location| location.text.trim_start().starts_with('#'))
        };
        let has_all_declarations = !is_library && !analyzed.errors.iter().any(is_on_command);
        let mut code_errors = Vec::new();
        for pass in &sketch.passes {
            let pass_errors =
                PassErrors::new(&pass.unit, &sketch.sources, &analyzed.list_provided_uniforms(pass));
            if has_all_declarations {
                extend_unique(&mut code_errors, pass_errors.unknown_names);
            } else if !pass_errors.unknown_names.is_empty() {
                continue;
            }
            extend_unique(&mut code_errors, pass_errors.others);
        }
        // The lexer drops an invalid character, so syntax errors on the same line are cascading errors.
        let get_line = |diagnostic: &Diagnostic| {
            diagnostic.place.as_ref().map(|location| (location.file.clone(), location.line))
        };
        code_errors.retain(|error| errors.iter().all(|cause| get_line(cause) != get_line(error)));

        let inclusions = collect_inclusions(&analyzed, file);
        let sketch = analyzed.errors.is_empty().then_some(analyzed.sketch);
        Self { diagnostics, code_errors, sketch, inclusions }
    }
}

fn has_entry_like_name(pass: &SketchPass) -> bool {
    let is_like_entry =
        |token: &Token| find_closest(&token.text, [Entry::MainImage.get_function_name()]).is_some();
    pass.unit.entry.is_some() || pass.unit.tokens.iter().any(is_like_entry)
}

fn collect_inclusions(analyzed: &AnalyzedSketch, file: &Path) -> Vec<Inclusion> {
    let mut paths: Vec<Option<FileRange>> = vec![None; analyzed.sketch.sources.len()];
    // References are in load order, so the path of a reference's own source is already set.
    for reference in &analyzed.sketch.references {
        let Some(target) = reference.source.filter(|&target| paths[target].is_none()) else { continue };
        let direct_path = analyzed.map_span(reference.span).filter(|range| range.file == file);
        paths[target] = direct_path.or_else(|| paths[reference.span.source as usize].clone());
    }
    let reached = analyzed.sketch.sources.iter().zip(paths);
    reached
        .filter_map(|(source, path)| Some(Inclusion { file: normalize_path(&source.file), path: path? }))
        .collect()
}
