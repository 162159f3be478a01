//! Tracks the editor's open documents and the sketch or lesson that each one is analyzed in.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gen_lsp_types::Uri;

use super::dependents::{self, DependentSearch};
use super::positions::{EditorText, path_to_uri, uri_to_path};
use crate::analysis::{FileTexts, IndexedText, Project, Workspace};
use crate::base::diagnostic::Result;
use crate::base::key::compute_key;
use crate::base::limits;
use crate::base::source::normalize_text;
use crate::lesson::is_lesson;
use crate::system::files::{Files, read_text};

/// A project's file access, which records every path that the project reads.
pub type SharedFiles = Rc<RefCell<Files>>;

#[derive(Clone)]
pub struct OpenDocument {
    pub text: EditorText,
    pub version: Option<i32>,
}

/// The open documents. A clone is a cheap snapshot that later edits do not affect.
#[derive(Clone)]
pub struct OpenFiles {
    /// The active buffer of each open file, by canonical path. An untitled buffer has a name and no directory.
    pub documents: BTreeMap<PathBuf, OpenDocument>,
    /// Every open buffer, with its key in `documents`. Through symbolic links one file can have several.
    buffers: HashMap<Uri, (PathBuf, OpenDocument)>,
    /// The directory passed as `--root`.
    root: Option<PathBuf>,
    pub search: DependentSearch,
}

impl OpenFiles {
    pub fn new(root: Option<PathBuf>) -> Self {
        Self { documents: BTreeMap::new(), buffers: HashMap::new(), root, search: DependentSearch::default() }
    }

    pub fn open_document(&mut self, uri: &Uri, language: &str, version: Option<i32>, text: &str) {
        let file = self.resolve_path(uri).unwrap_or_else(|| make_untitled_name(uri, language));
        self.store_buffer(file, OpenDocument { text: make_editor_text(uri.clone(), text), version });
        self.invalidate_dependents();
    }

    /// Replaces the text of the buffer `uri` and returns its path, or `None` if it is not open.
    pub fn change_document(&mut self, uri: &Uri, version: Option<i32>, text: &str) -> Option<PathBuf> {
        let file = self.buffers.get(uri)?.0.clone();
        self.store_buffer(file.clone(), OpenDocument { text: make_editor_text(uri.clone(), text), version });
        Some(file)
    }

    fn store_buffer(&mut self, file: PathBuf, document: OpenDocument) {
        self.buffers.insert(document.text.uri.clone(), (file.clone(), document.clone()));
        self.documents.insert(file, document);
    }

    pub fn close_document(&mut self, uri: &Uri) {
        self.buffers.remove(uri);
        self.documents.retain(|_, document| document.text.uri != *uri);
        for (file, document) in self.buffers.values() {
            self.documents.entry(file.clone()).or_insert_with(|| document.clone());
        }
        self.invalidate_dependents();
    }

    /// Returns a copy in which the buffer `uri`, if it is open, supplies its file's text.
    pub fn with_active_buffer(&self, uri: &Uri) -> Self {
        let mut files = self.clone();
        files.documents.extend(self.buffers.get(uri).cloned());
        files
    }

    /// Clears the cached dependents, so that the next query scans the disk again.
    pub fn invalidate_dependents(&mut self) {
        self.search = DependentSearch::default();
    }

    pub fn resolve_path(&self, uri: &Uri) -> Option<PathBuf> {
        let open_file = self.buffers.get(uri).map(|(file, _)| file.clone());
        open_file.or_else(|| Some(canonicalize_path(&uri_to_path(uri.as_ref())?)))
    }

    /// Returns the editor's text for `file`, or its saved text if it is not open.
    pub fn load_text(&self, file: &Path) -> Result<EditorText> {
        if let Some(document) = self.documents.get(file) {
            return Ok(document.text.clone());
        }
        let saved = read_text(file, file, limits::LESSON_BYTES)?;
        // Editors strip the byte order mark when they open a file.
        Ok(EditorText { has_bom: false, ..make_editor_text(path_to_uri(file).into(), &saved) })
    }

    fn collect_unsaved_texts(&self) -> FileTexts {
        self.documents.iter().map(|(file, document)| (file.clone(), document.text.indexed.clone())).collect()
    }

    /// Loads the project at `opened`, which is a sketch, a lesson or a book's directory.
    fn load_project(&self, opened: &Path) -> Result<(Project, SharedFiles)> {
        let root = self.root.clone().or_else(|| dependents::find_project_root(opened));
        let exists = opened.exists() && opened.is_absolute();
        let location = if exists { Some(opened) } else { opened.parent().filter(|parent| parent.is_dir()) };
        let saved = Rc::new(RefCell::new(match location {
            Some(location) => Files::open(location, root.as_deref())?,
            None => Files::in_memory("untitled", ""),
        }));
        let project = Project::from_shared(saved.clone(), self.collect_unsaved_texts());
        Ok((if exists { project } else { project.with_opened_file(opened) }, saved))
    }

    /// Opens the project that `file` is checked in.
    pub fn open_project(&self, file: &Path) -> Result<(Project, SharedFiles)> {
        if is_lesson(file) {
            // Loads the book only if necessary, since a single page loads much faster.
            let needs_book = dependents::references_unknown_page(file, &self.load_text(file)?.indexed.text);
            return self.load_project(dependents::find_book(file).filter(|_| needs_book).unwrap_or(file));
        }
        self.load_project(&self.search.get_owner(file, || self.find_owner(file)))
    }

    /// Returns the sketch, lesson or book in which `file` should be analyzed.
    fn find_owner(&self, file: &Path) -> PathBuf {
        let candidates =
            self.search.find_dependents(file, self.root.as_deref(), &self.collect_unsaved_texts()).owners;
        let reads_file = |dependent: &PathBuf| {
            self.load_project(dependent).is_ok_and(|(project, _)| project.list_files().contains(&file.into()))
        };
        candidates.into_iter().find(reads_file).unwrap_or(file.into())
    }
}

impl Workspace for OpenFiles {
    fn find_project(&self, file: &Path) -> Result<Project> {
        Ok(self.open_project(file)?.0)
    }

    fn find_dependent_projects(&self, file: &Path) -> Result<Vec<Project>> {
        // Rename edits depend on this result, so it bypasses the cache.
        let dependents = DependentSearch::default().find_dependents(
            file,
            self.root.as_deref(),
            &self.collect_unsaved_texts(),
        );
        dependents.check_complete()?;
        let mut opened: Vec<&Path> = dependents.all.iter().map(PathBuf::as_path).chain([file]).collect();
        let books: Vec<&Path> = opened.iter().filter_map(|file| dependents::find_book(file)).collect();
        opened.extend(books);
        opened.into_iter().map(|opened| Ok(self.load_project(opened)?.0)).collect()
    }
}

fn make_editor_text(uri: Uri, text: &str) -> EditorText {
    EditorText {
        uri,
        indexed: IndexedText::new(normalize_text(text).into()),
        has_bom: text.starts_with('\u{feff}'),
    }
}

/// Canonicalizes `path`, or only its directory if the file does not exist yet.
fn canonicalize_path(path: &Path) -> PathBuf {
    let in_real_directory = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_directory).unwrap_or(path.into())
}

fn make_untitled_name(uri: &Uri, language: &str) -> PathBuf {
    let extension = if matches!(language, "markdown" | "org") { language } else { "glsl" };
    format!("untitled-{:x}.{extension}", compute_key(uri)).into()
}
