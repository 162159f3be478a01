//! One Markdown or Org file of a lesson.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::document::Document;
use super::{markdown, org};
use crate::base::assets::Assets;
use crate::base::diagnostic::{Diagnostic, Place};
use crate::base::key::compute_key;
use crate::base::paths::has_extension;
use crate::base::source::Source;
pub use crate::listing::highlight::is_document as is_lesson;

/// Maximum number of setup files per Org file, which bounds cyclic `#+SETUPFILE:` includes.
const MAX_SETUP_FILES: usize = 32;

pub struct LessonFile {
    pub source: Source,
    /// Path relative to the book root, with `/` as the separator.
    pub path: String,
    /// Maps each block name in the file to its block index.
    pub blocks: HashMap<String, usize>,
    /// The display paths of the files that `#+SETUPFILE:` lines reference.
    pub setup_paths: Vec<PathBuf>,
}

impl LessonFile {
    pub fn new(source: Source, path: &str) -> Self {
        Self { source, path: path.into(), blocks: HashMap::new(), setup_paths: Vec::new() }
    }

    pub fn locate_line(&self, line: usize) -> Place {
        Place::whole_line(&self.source.file, &self.source.text, line)
    }

    fn is_org(&self) -> bool {
        has_extension(Path::new(&self.path), &["org"])
    }
}

/// A file with all its dependencies loaded, so that parsing needs no access to `Assets`.
pub struct UnparsedFile {
    pub file: LessonFile,
    /// The contents of the files that an Org file's `#+SETUPFILE:` lines reference.
    setups: Vec<Arc<str>>,
    /// Diagnostics from loading the setup files, with their line numbers.
    diagnostics: Vec<(usize, Diagnostic)>,
}

impl UnparsedFile {
    pub fn new(file: LessonFile, assets: &mut dyn Assets) -> Self {
        let mut unparsed = Self { file, setups: Vec::new(), diagnostics: Vec::new() };
        if unparsed.file.is_org() {
            let source = unparsed.file.source.clone();
            for (path, line) in org::find_setup_files(&source.text) {
                unparsed.read_setup(assets, &source.file, path, line);
            }
        }
        unparsed
    }

    fn read_setup(&mut self, assets: &mut dyn Assets, from: &Path, path: &str, line: usize) {
        if self.setups.len() + self.diagnostics.len() >= MAX_SETUP_FILES {
            return;
        }
        let setup = match assets.read_text(from, path) {
            Ok(setup) => setup,
            Err(error) => {
                let cause =
                    if path.contains("://") { "remote URLs are not supported".into() } else { error.message };
                let warning = Diagnostic::warning(format!("the setup file `{path}` is ignored: {cause}"));
                return self
                    .diagnostics
                    .push((line, warning.help("copy any settings that exclude content into this file")));
            }
        };
        self.file.setup_paths.push(setup.file.clone());
        self.setups.push(Arc::clone(&setup.text));
        for (path, _) in org::find_setup_files(&setup.text) {
            self.read_setup(assets, &setup.file, path, line);
        }
    }

    pub fn parse(&self) -> Document {
        let text = &self.file.source.text;
        let mut document = if self.file.is_org() {
            org::parse_document(text, &self.setups)
        } else {
            markdown::parse_document(text)
        };
        for (line, diagnostic) in &self.diagnostics {
            document.report_diagnostic(0, *line, diagnostic.clone());
        }
        document
    }
}

/// Caches the parsed files of a book, so that a reload parses only the changed files.
#[derive(Default)]
pub struct ParseCache {
    /// Keyed by a hash of the file's path and all parser inputs.
    documents: HashMap<u64, Document>,
}

impl ParseCache {
    /// Returns the document of each of `files`, and evicts all other cache entries.
    pub(super) fn parse_files(&mut self, files: &[UnparsedFile]) -> Vec<Document> {
        let key = |unparsed: &UnparsedFile| {
            compute_key((
                &unparsed.file.path,
                &unparsed.file.source.text,
                &unparsed.setups,
                unparsed.diagnostics.len(),
            ))
        };
        let keys: Vec<u64> = files.iter().map(key).collect();
        let mut previous = std::mem::take(&mut self.documents);
        let mut changed = Vec::new();
        for (&key, file) in keys.iter().zip(files) {
            match previous.remove(&key) {
                Some(document) => drop(self.documents.insert(key, document)),
                None => changed.push((key, file)),
            }
        }
        self.documents.par_extend(changed.into_par_iter().map(|(key, file)| (key, file.parse())));
        keys.iter().map(|key| self.documents[key].clone()).collect()
    }
}

/// Returns whether the file `name` is the index page (`README` or `index`) of its directory.
pub fn is_index_page(name: &str) -> bool {
    let stem = Path::new(name).file_stem().unwrap_or_default();
    stem.eq_ignore_ascii_case("readme") || stem.eq_ignore_ascii_case("index")
}

/// Resolves `relative` against the file path `from`. `from` and the result are relative to the book root.
pub fn join_path(from: &str, relative: &str) -> String {
    let mut components: Vec<&str> = from.split('/').collect();
    components.pop();
    for name in relative.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." if components.last().is_some_and(|&last| last != "..") => drop(components.pop()),
            _ => components.push(name),
        }
    }
    components.join("/")
}
