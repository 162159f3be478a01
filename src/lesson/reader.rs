//! Reads a sketch, a document or a book into a `Lesson`.

use std::path::Path;

use super::document::{self, Block, Document, Page};
use super::file::{LessonFile, ParseCache, UnparsedFile, is_lesson};
use super::node::Node;
use super::{Lesson, MAX_DIAGNOSTICS, ShaderBlock, book, contents, links};
use crate::base::assets::Assets;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::source::Source;

impl Lesson {
    pub fn from_assets(assets: &mut dyn Assets) -> Result<Self> {
        Self::read_with_cache(assets, &mut ParseCache::default())
    }

    /// Reads a lesson like `read`, but reuses the unchanged files of a book from `cache`.
    pub fn read_with_cache(assets: &mut dyn Assets, cache: &mut ParseCache) -> Result<Self> {
        let path = assets.get_opened_path();
        if !is_lesson(Path::new(assets.get_opened_name())) {
            return Ok(Self::from_sketch(assets.read_opened_text(limits::SKETCH_BYTES)?));
        }
        let mut lesson =
            Self { is_directory: assets.get_opened_name() == book::SUMMARY, path, ..Self::default() };
        let mut files = Vec::new();
        if lesson.is_directory {
            lesson.document = book::read_book(assets, cache, &mut files)?;
            lesson.path = book::get_display_directory(&lesson.path);
        } else {
            let source = assets.read_opened_text(limits::LESSON_BYTES)?;
            let unparsed = UnparsedFile::new(LessonFile::new(source, assets.get_opened_name()), assets);
            let mut parsed = unparsed.parse();
            lesson.document.title = parsed.title.take();
            contents::add_file(parsed, &unparsed.file, 0, None, 0, &mut lesson.document);
            files.push(unparsed.file);
        }
        limits::PAGES.check_amount(lesson.document.pages.len(), "this book")?;
        if lesson.document.pages.is_empty() {
            // Every site needs an index page, at least to display the diagnostics.
            lesson
                .document
                .pages
                .push(Page::with_title(&lesson.path.file_name().unwrap_or_default().to_string_lossy()));
        }
        for file in files {
            lesson.add_file(file);
        }
        let first_title = lesson.document.pages.first().map(|page| page.title.clone());
        lesson.title = lesson.document.title.clone().or(first_title).unwrap_or_default();
        contents::assign_addresses(&mut lesson.document);
        lesson.attachments = links::resolve_links(&mut lesson.document, &lesson.files, assets);
        contents::populate_subpage_lists(&mut lesson.document);
        lesson.import_external_blocks(assets);
        lesson.collect_blocks(assets);
        lesson.find_solutions();
        lesson.check_diffs();
        lesson.locate_diagnostics();
        Ok(lesson)
    }

    fn from_sketch(source: Source) -> Self {
        let title = Path::new(&source.name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let (nodes, lines) = (vec![Node::Shader(0)], vec![1]);
        let page = Page { address: "index.html".into(), nodes, lines, ..Page::with_title(&title) };
        let block = Block { anchor: document::slugify_text(&title), ..Block::new(0) };
        let step = ShaderBlock {
            name: title.clone(),
            short_name: title.clone(),
            source: Ok(source.clone()),
            is_step: true,
            solution: None,
            is_solution: false,
        };
        Self {
            title,
            path: source.file.clone(),
            document: Document { pages: vec![page], blocks: vec![block], ..Document::default() },
            blocks: vec![step],
            files: vec![LessonFile::new(source, "")],
            ..Self::default()
        }
    }

    fn locate_diagnostics(&mut self) {
        let mut entries = std::mem::take(&mut self.document.diagnostics);
        entries.sort_by_key(|entry| (entry.file, !entry.diagnostic.is_error(), entry.line));
        entries.dedup_by(|a, b| a.file == b.file && a.line == b.line && a.diagnostic == b.diagnostic);
        for file_entries in entries.chunk_by(|a, b| a.file == b.file) {
            let file = &self.files[file_entries[0].file];
            for entry in file_entries.iter().take(MAX_DIAGNOSTICS) {
                self.diagnostics.push(entry.diagnostic.clone().at(file.locate_line(entry.line)));
            }
            if let Some(next) = file_entries.get(MAX_DIAGNOSTICS) {
                let message =
                    format!("this file has {} more diagnostics", file_entries.len() - MAX_DIAGNOSTICS);
                self.diagnostics.push(Diagnostic::warning(message).at(file.locate_line(next.line)));
            }
        }
    }
}
