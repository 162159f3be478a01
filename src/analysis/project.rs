//! An opened file with unsaved texts overlaid on the saved files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::sketch::AnalyzedSketch;
use super::text::{FileEdit, IndexedText, SourceMap};
use crate::base::assets::{Asset, Assets, InstalledFonts};
use crate::base::diagnostic::Result;
use crate::base::limits::Limit;
use crate::base::paths::{make_relative_path, normalize_path};
use crate::base::source::Source;
use crate::lesson::Lesson;

/// File contents by normalized path (without `..` components).
pub type FileTexts = BTreeMap<PathBuf, IndexedText>;

/// A sketch, lesson or book, including the author's unsaved edits.
#[derive(Clone)]
pub struct Project {
    saved: Rc<RefCell<dyn Assets>>,
    /// Path of the opened file, relative to the directory that `saved` was opened in.
    opened_name: String,
    /// The unsaved texts, and the cached texts of files that have been read.
    texts: FileTexts,
}

impl Project {
    pub fn new(saved: impl Assets + 'static, unsaved: FileTexts) -> Self {
        Self::from_shared(Rc::new(RefCell::new(saved)), unsaved)
    }

    /// Creates a project whose caller keeps access to `saved`.
    pub fn from_shared(saved: Rc<RefCell<dyn Assets>>, unsaved: FileTexts) -> Self {
        let opened_name = saved.borrow().get_opened_name().into();
        Self { opened_name, saved, texts: unsaved }
    }

    /// Returns a copy with `file` as the opened file.
    pub fn with_opened_file(&self, file: &Path) -> Self {
        let directory = normalize_path(&self.saved.borrow().get_opened_path().with_file_name(""));
        Self { opened_name: make_relative_path(&directory, file), ..self.clone() }
    }

    pub fn get_opened_file(&self) -> PathBuf {
        normalize_path(&self.get_opened_path())
    }

    /// Returns the text of `file` if it is unsaved or has been read.
    pub fn get_text(&self, file: &Path) -> Option<&IndexedText> {
        self.texts.get(file)
    }

    /// Returns a copy with `edits` applied. They must be sorted; an edit that overlaps an earlier one is skipped.
    pub fn with_edits(&self, edits: &[FileEdit]) -> Self {
        let mut edited = self.clone();
        for file_edits in edits.chunk_by(|a, b| a.range.file == b.range.file) {
            let Some(old) = edited.texts.get_mut(&file_edits[0].range.file) else { continue };
            let mut text = String::with_capacity(old.text.len());
            let mut copied = 0;
            for edit in file_edits {
                if edit.range.start >= copied {
                    text += &old.text[copied..edit.range.start];
                    text += &edit.text;
                    copied = edit.range.end;
                }
            }
            text += &old.text[copied..];
            *old = IndexedText::new(text.into());
        }
        edited
    }

    /// Returns a copy that also caches the files that only `other` has read.
    pub fn with_texts_from(&self, other: &Self) -> Self {
        let mut texts = other.texts.clone();
        texts.extend(self.texts.clone());
        Self { saved: Rc::clone(&self.saved), opened_name: self.opened_name.clone(), texts }
    }

    pub fn parse(&self) -> Result<ParsedProject> {
        let mut project = self.clone();
        Ok(ParsedProject { lesson: Lesson::from_assets(&mut project)?, project })
    }

    /// Returns every file that the project's steps and pages depend on.
    pub fn list_files(&self) -> Vec<PathBuf> {
        let Ok(mut parsed) = self.parse() else { return Vec::new() };
        let pages = 0..parsed.lesson.document.pages.len();
        let mut files: Vec<PathBuf> =
            pages.map(|page| normalize_path(parsed.lesson.get_page_file(page))).collect();
        for block in parsed.list_runnable_blocks() {
            files.extend(parsed.analyze_block(block).iter().flat_map(AnalyzedSketch::iter_files));
        }
        files.sort();
        files.dedup();
        files
    }

    fn overlay_unsaved(&mut self, saved: Source) -> Source {
        let text = self.texts.entry(normalize_path(&saved.file));
        Source {
            text: Arc::clone(&text.or_insert_with(|| IndexedText::new(Arc::clone(&saved.text))).text),
            ..saved
        }
    }
}

impl Assets for Project {
    fn get_opened_name(&self) -> &str {
        &self.opened_name
    }

    fn get_opened_path(&self) -> PathBuf {
        self.saved.borrow().get_opened_path().with_file_name(&self.opened_name)
    }

    fn read_opened_text(&mut self, limit: Limit) -> Result<Source> {
        let (name, file) = (self.opened_name.clone(), self.get_opened_path());
        // The opened file may not exist on disk yet.
        if let Some(unsaved) = self.texts.get(&self.get_opened_file()) {
            limit.check_amount(unsaved.text.len(), &name)?;
            return Ok(Source { name, file, first_line: 1, text: Arc::clone(&unsaved.text) });
        }
        let saved = if name == self.saved.borrow().get_opened_name() {
            self.saved.borrow_mut().read_opened_text(limit)?
        } else {
            let from = self.saved.borrow().get_opened_path();
            self.saved.borrow_mut().read_text(&from, &name)?
        };
        Ok(self.overlay_unsaved(saved))
    }

    fn read_text(&mut self, from: &Path, path: &str) -> Result<Source> {
        let saved = self.saved.borrow_mut().read_text(from, path)?;
        Ok(self.overlay_unsaved(saved))
    }

    fn find_file(&mut self, from: &Path, path: &str) -> Result<Asset> {
        self.saved.borrow_mut().find_file(from, path)
    }

    fn list_directory(&mut self, from: &Path, directory: &str) -> Result<Vec<String>> {
        self.saved.borrow_mut().list_directory(from, directory)
    }

    fn is_git_ignored(&mut self, from: &Path, path: &str) -> bool {
        self.saved.borrow_mut().is_git_ignored(from, path)
    }

    fn find_font_file(&mut self, from: &Path, path: &str) -> Result<Asset> {
        self.saved.borrow_mut().find_font_file(from, path)
    }

    fn get_installed_fonts(&self) -> Arc<dyn InstalledFonts> {
        self.saved.borrow().get_installed_fonts()
    }
}

/// A project that has been parsed into blocks. A standalone sketch is one block.
pub struct ParsedProject {
    pub project: Project,
    pub lesson: Lesson,
}

impl ParsedProject {
    /// Returns the source map of `source`, or `None` if it is generated and has no file.
    pub fn build_source_map(&self, source: &Source) -> Option<SourceMap> {
        let file = normalize_path(&source.file);
        let text = self.project.get_text(&file)?.clone();
        Some(SourceMap::new(source, file, text))
    }

    /// Returns the indices of the GLSL blocks whose text is in `file`.
    pub fn list_blocks_in(&self, file: &Path) -> Vec<usize> {
        let mut blocks = self.list_shader_blocks();
        blocks.retain(|&index| {
            let source = &self.lesson.blocks[index].source;
            source.as_ref().is_ok_and(|source| normalize_path(&source.file) == file)
        });
        blocks
    }

    pub fn list_shader_blocks(&self) -> Vec<usize> {
        (0..self.lesson.blocks.len())
            .filter(|&index| !self.lesson.document.blocks[index].is_listing)
            .collect()
    }

    /// Whether the block is compiled: it is a step, or an exercise's solution.
    pub fn is_runnable(&self, block: usize) -> bool {
        self.lesson.blocks[block].is_step || self.lesson.blocks[block].is_solution
    }

    pub fn list_runnable_blocks(&self) -> Vec<usize> {
        self.list_shader_blocks().into_iter().filter(|&block| self.is_runnable(block)).collect()
    }

    pub fn analyze_block(&mut self, block: usize) -> Result<AnalyzedSketch> {
        let partial = self.lesson.load_partial_sketch(block, &mut self.project)?;
        let maps = partial.sketch.sources.iter().map(|source| self.build_source_map(source)).collect();
        Ok(AnalyzedSketch::new(partial, maps))
    }

    /// Like [`Self::analyze_block`], but a plot with an incomplete curve is parsed as plain GLSL, so that queries
    /// still work.
    pub fn analyze_block_leniently(&mut self, block: usize) -> Option<AnalyzedSketch> {
        if let Ok(analyzed) = self.analyze_block(block) {
            return Some(analyzed);
        }
        let plot = self.lesson.document.blocks[block].plot.take();
        let analyzed = self.analyze_block(block);
        self.lesson.document.blocks[block].plot = plot;
        analyzed.ok()
    }
}
