//! Documents whose shader blocks are steps.
//!
//! A book is a lesson with several pages, and a standalone sketch is a lesson with one step, so that every command
//! accepts all three.

pub mod block;
mod book;
mod builder;
mod contents;
pub mod document;
mod equation_labels;
mod file;
mod hidden;
mod html;
pub mod links;
mod markdown;
pub mod math;
pub mod node;
mod org;
mod plot;
pub mod prepared;
pub mod publishable;
mod published_files;
mod reader;
mod steps;
#[cfg(test)]
mod tests;
mod text_overrides;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::assets::{Asset, Assets};
use crate::base::diagnostic::{Diagnostic, Failure, Place, Result};
use crate::base::source::Source;
use crate::listing::diff::{DEFAULT_CONTEXT, Diff};
use crate::sketch::moment::Overrides;
use crate::sketch::{self, NamedBlocks, PartialSketch, Sketch};
use block::DiffBase;
pub use book::SUMMARY;
use document::{Document, Page};
use file::{LessonFile, join_path};
pub use file::{ParseCache, is_lesson};

/// Maximum number of diagnostics per file. Locating each diagnostic requires a scan of the file.
const MAX_DIAGNOSTICS: usize = 50;

/// Maximum number of names that an unknown name is compared with, since a file may contain many unknown names.
const MAX_CANDIDATES: usize = 500;

#[derive(Default)]
pub struct Lesson {
    pub title: String,
    /// The display path of the opened file or directory.
    pub path: PathBuf,
    pub document: Document,
    /// Parallel to `document.blocks`.
    pub blocks: Vec<ShaderBlock>,
    /// The images, PDFs and shaders that the pages embed or link to.
    pub attachments: Vec<Asset>,
    /// Diagnostics of the document itself, excluding those of its shaders.
    pub diagnostics: Vec<Diagnostic>,
    is_directory: bool,
    /// The overrides that [`Self::rewrite_texts`] has applied to the blocks. They are also applied to included
    /// files.
    rewritten_overrides: Overrides,
    files: Vec<LessonFile>,
    /// File indices, keyed by path relative to the book root and by display path.
    file_indices: HashMap<String, usize>,
    display_path_indices: HashMap<PathBuf, usize>,
}

#[derive(Debug)]
pub struct ShaderBlock {
    /// The name, unique in the lesson: `PAGE#NAME` in a directory. Empty for an unnamed block that is not a step.
    pub name: String,
    /// The name within its page: explicit, or generated for an unnamed step.
    pub short_name: String,
    pub source: Result<Source>,
    pub is_step: bool,
    /// For an exercise, the index of the block whose image the reader must match.
    pub solution: Option<usize>,
    /// Whether the block is an exercise's solution, which is not displayed at its own position.
    pub is_solution: bool,
}

impl Lesson {
    fn add_file(&mut self, file: LessonFile) {
        self.file_indices.insert(file.path.clone(), self.files.len());
        self.display_path_indices.insert(file.source.file.clone(), self.files.len());
        self.files.push(file);
    }

    /// Returns whether the lesson is a document or book, as opposed to a standalone sketch.
    pub fn is_document(&self) -> bool {
        self.is_directory || is_lesson(Path::new(&self.files[0].path))
    }

    pub fn is_book(&self) -> bool {
        self.document.pages.len() > 1
    }

    /// Returns the source location of the opening line of `block`.
    pub fn locate_block(&self, block: usize) -> Place {
        let block = &self.document.blocks[block];
        self.files[block.file_index].locate_line(block.line)
    }

    /// Returns the display path of the file that contains `block`.
    pub fn get_block_file(&self, block: usize) -> &Path {
        &self.files[self.document.blocks[block].file_index].source.file
    }

    /// Returns the display path of the file that contains `page`.
    pub fn get_page_file(&self, page: usize) -> &Path {
        &self.files[self.document.pages[page].file].source.file
    }

    /// Returns the index of the file that `page` refers to: a path relative to the file `from` or to the book root,
    /// or the name of one of its pages.
    fn find_file(&self, from: usize, page: &str) -> Option<usize> {
        let paths = [join_path(&self.files[from].path, page), join_path("", page)];
        if let Some(&file) = paths.iter().find_map(|path| self.file_indices.get(path)) {
            return Some(file);
        }
        let is_named = |candidate: &&Page| {
            paths.contains(&candidate.stem) || paths.contains(&format!("{}.md", candidate.stem))
        };
        self.document.pages.iter().find(is_named).map(|page| page.file)
    }

    /// Resolves `name`, which is `NAME` or `PAGE#NAME`, from the file `from` to a block index.
    fn find_block(&self, from: usize, name: &str) -> Option<usize> {
        if let Some(&block) = self.files[from].blocks.get(name) {
            return Some(block);
        }
        let (page, name) = name.rsplit_once('#')?;
        self.files[self.find_file(from, page)?].blocks.get(name).copied()
    }

    /// Lists the block names that the file `from` can reference.
    fn list_block_names(&self, from: usize) -> Vec<&str> {
        let local = self.files[from].blocks.keys().take(MAX_CANDIDATES).map(String::as_str);
        let all = self.blocks.iter().take(MAX_CANDIDATES).map(|block| block.name.as_str());
        local.chain(all.filter(|name| name.contains('#'))).collect()
    }

    /// Lists, sorted, the block names that the file with the display path `from` can reference.
    pub fn list_block_names_for(&self, from: &Path) -> Vec<&str> {
        let mut names = self.list_block_names(self.display_path_indices.get(from).copied().unwrap_or(0));
        names.sort_unstable();
        names
    }

    /// Iterates over the indices of the blocks that are steps.
    pub fn iter_steps(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.blocks.len()).filter(|&index| self.blocks[index].is_step)
    }

    /// Finds the step `name`, or the only step if `name` is `None`. In a book, `PAGE#` is optional if unambiguous.
    pub fn find_step(&self, name: Option<&str>) -> Result<usize> {
        let mut found: Vec<usize> = self.iter_steps().collect();
        let names: Vec<&str> = found.iter().map(|&step| self.blocks[step].name.as_str()).collect();
        if let Some(name) = name {
            let exact = self.iter_steps().find(|&step| self.blocks[step].name == name);
            let named = exact.or_else(|| self.find_block(0, name).filter(|_| name.contains('#')));
            found.retain(|&step| named.map_or(self.blocks[step].short_name == name, |named| named == step));
        }
        let file = self.path.display();
        match (&found[..], name) {
            (&[step], _) => Ok(step),
            _ if names.is_empty() => Err(Diagnostic::error(format!("{file} has no steps"))
                .help("a step is a ```glsl or #+begin_src glsl block that defines `mainImage`")),
            (_, Some(_)) if !self.is_document() => {
                Err(Diagnostic::error(format!("`--step` requires a lesson, but {file} is a sketch")))
            }
            ([], Some(name)) => Err(Diagnostic::error(format!("{file} has no step called `{name}`"))
                .help(format!("available steps: {}", names.join(", ")))
                .suggest(name, names)),
            _ => {
                let names: Vec<&str> = found.iter().map(|&step| self.blocks[step].name.as_str()).collect();
                let name_suffix = name.map_or(String::new(), |name| format!(" called `{name}`"));
                let message =
                    format!("{file} has {} steps{name_suffix}; choose one with `--step NAME`", names.len());
                Err(Diagnostic::error(message).help(format!("matching steps: {}", names.join(", "))))
            }
        }
    }

    pub fn load_sketch(&self, step: usize, assets: &mut dyn Assets) -> Result<Sketch, Failure> {
        self.load_with_texts(step, assets, &Overrides::default())
    }

    /// Loads the sketch of `step` with the text overrides in `overrides`. The sketch's sources retain the original
    /// text, so that spans still match the files.
    pub fn load_with_texts(
        &self,
        step: usize,
        assets: &mut dyn Assets,
        overrides: &Overrides,
    ) -> Result<Sketch, Failure> {
        self.with_scope(step, assets, overrides, sketch::load_sketch)?
    }

    /// Loads a block's sketch, recovering from errors where possible.
    pub fn load_partial_sketch(&self, block: usize, assets: &mut dyn Assets) -> Result<PartialSketch> {
        self.with_scope(block, assets, &Overrides::default(), sketch::load_partial)
    }

    /// Calls `load` with the block's source and the scope of blocks that it can reference.
    fn with_scope<T>(
        &self,
        step: usize,
        assets: &mut dyn Assets,
        overrides: &Overrides,
        load: fn(&mut dyn Assets, Source, &dyn NamedBlocks) -> T,
    ) -> Result<T> {
        let (block, source) = (&self.document.blocks[step], self.blocks[step].source.clone()?);
        let mut scope = BlockScope { lesson: self, file: block.file_index, generated: Vec::new(), overrides };
        let Some(ranges) = &block.plot else {
            return Ok(load(assets, source, &scope));
        };
        let plot = plot::Plot::new(&source, ranges)?;
        scope.generated.clone_from(&plot.parts);
        // `@loop` may be in an included file, so the sketch must be loaded to get the period.
        let period = sketch::load_partial(assets, plot.to_shader(None), &scope).sketch.period;
        Ok(load(assets, plot.to_shader(period), &scope))
    }

    /// Rejects a sketch that includes a non-GLSL file, whose text would be published in the page.
    pub fn check_publishable(&self, sketch: &Sketch) -> Result<()> {
        for reference in &sketch.references {
            let Some(index) = reference.source else { continue };
            let source = &sketch.sources[index];
            let is_whole_file = source.first_line == 1;
            if is_whole_file && index != 0 {
                let locate = || reference.span.to_location(&sketch.sources);
                publishable::check_is_glsl(source).map_err(|error| error.at(locate()))?;
            }
        }
        Ok(())
    }

    /// Computes the diff that the `diff` option of the block at `index` requests.
    pub fn compute_block_diff(&self, index: usize) -> Option<Diff> {
        let (parsed, block) = (&self.document.blocks[index], &self.blocks[index]);
        let base = parsed.diff.as_ref()?;
        let old = self.find_block_text(parsed.file_index, &base.from)?;
        Some(compute_diff(base, old, &block.short_name, &block.source.as_ref().ok()?.text))
    }

    pub fn compute_comparison_diff(&self, index: usize) -> Option<Diff> {
        let comparison = &self.document.comparisons[index];
        let get_side = |name: &str| match name {
            "" => Some(comparison.body.as_str()),
            name => self.find_block_text(comparison.file, name),
        };
        Some(compute_diff(
            &comparison.base,
            get_side(&comparison.base.from)?,
            &comparison.to,
            get_side(&comparison.to)?,
        ))
    }

    fn find_block_text(&self, from: usize, name: &str) -> Option<&str> {
        Some(&self.blocks[self.find_block(from, name)?].source.as_ref().ok()?.text)
    }
}

fn compute_diff(base: &DiffBase, old: &str, new_name: &str, new: &str) -> Diff {
    let old_name = if base.from.is_empty() { "an earlier version" } else { &base.from };
    Diff::new((old_name, old), (new_name, new), base.context.unwrap_or(DEFAULT_CONTEXT))
}

/// The blocks that one step's `#include` and `@buffer` lines can reference.
struct BlockScope<'a> {
    lesson: &'a Lesson,
    /// Index of the step's file. Names in external shader files are resolved from it.
    file: usize,
    /// The generated sources of a plot.
    generated: Vec<Source>,
    overrides: &'a Overrides,
}

impl BlockScope<'_> {
    fn get_file_index(&self, from: &Path) -> usize {
        self.lesson.display_path_indices.get(from).copied().unwrap_or(self.file)
    }
}

impl NamedBlocks for BlockScope<'_> {
    fn find_block(&self, from: &Path, name: &str) -> Option<Source> {
        if let Some(part) = self.generated.iter().find(|part| part.name == name) {
            return Some(part.clone());
        }
        self.lesson.blocks[self.lesson.find_block(self.get_file_index(from), name)?].source.clone().ok()
    }

    fn list_names(&self, from: &Path) -> Vec<&str> {
        self.lesson.list_block_names(self.get_file_index(from))
    }

    fn find_text_override(&self, name: &str) -> Option<String> {
        self.overrides.find_text(name)
    }

    fn rewrite_file(&self, mut file: Source) -> Source {
        text_overrides::rewrite_source(&mut file, &self.lesson.rewritten_overrides);
        file
    }
}
