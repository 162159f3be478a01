//! Finds the sketches and lessons that may depend on a file, from the paths in their source text.
//!
//! It does not parse, so it may return false positives, which the caller filters by loading each candidate.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::Regex;

use crate::analysis::FileTexts;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::paths::has_extension;
use crate::lesson::publishable::SHADER_EXTENSIONS;
use crate::lesson::{SUMMARY, is_lesson};
use crate::system::files::{ReadRoot, read_text};
use crate::system::stamp::compute_stamp;

/// Number of parent directories that are searched for dependents outside a repository or book.
const MAX_PARENT_DEPTH: usize = 3;
const MAX_DIRECTORIES: usize = 20_000;

/// Searches for dependents and caches the results. Clones share the cache.
#[derive(Clone, Default)]
pub struct DependentSearch {
    scans: Arc<Mutex<HashMap<PathBuf, Arc<DirectoryScan>>>>,
    owners: Arc<Mutex<HashMap<PathBuf, PathBuf>>>,
}

#[derive(Default)]
struct DirectoryScan {
    directories: Vec<PathBuf>,
    /// The files that each shader and lesson in the directory references.
    references: ReferenceGraph,
    /// The directory and its scanned files, each with its stamp from before it was read.
    stamps: Vec<(PathBuf, Option<u64>)>,
}

type ReferenceGraph = HashMap<PathBuf, Vec<PathBuf>>;

pub struct Dependents {
    /// All direct and transitive dependents.
    pub all: BTreeSet<PathBuf>,
    /// The dependents that the file does not itself reference, most likely entry point first.
    pub owners: Vec<PathBuf>,
    is_complete: bool,
}

impl Dependents {
    pub fn check_complete(&self) -> Result<()> {
        if self.is_complete {
            return Ok(());
        }
        Err(Diagnostic::error(format!(
            "the root has more than {MAX_DIRECTORIES} directories to search for references"
        ))
        .help("start the server with `--root` set to the shader directory"))
    }
}

impl DependentSearch {
    /// Rescans each directory that changed on disk. Returns whether any references or subdirectories changed.
    pub fn refresh_scans(&self) -> bool {
        let scans = self.scans.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut has_changed = false;
        for (directory, previous) in scans {
            if previous.stamps.iter().any(|(path, previous_stamp)| compute_stamp(path) != *previous_stamp) {
                let scan = DirectoryScan::from_directory(&directory);
                has_changed |=
                    scan.references != previous.references || scan.directories != previous.directories;
                self.scans.lock().unwrap_or_else(PoisonError::into_inner).insert(directory, Arc::new(scan));
            }
        }
        if has_changed {
            self.owners.lock().unwrap_or_else(PoisonError::into_inner).clear();
        }
        has_changed
    }

    /// Returns the cached owner of `file`, calling `compute_owner` on a cache miss.
    pub fn get_owner(&self, file: &Path, compute_owner: impl FnOnce() -> PathBuf) -> PathBuf {
        let mut owners = self.owners.lock().unwrap_or_else(PoisonError::into_inner);
        owners.entry(file.into()).or_insert_with(compute_owner).clone()
    }

    pub fn find_dependents(&self, file: &Path, root: Option<&Path>, unsaved: &FileTexts) -> Dependents {
        let mut references = ReferenceGraph::new();
        let is_complete = self.scan_root(file, root, &mut references);
        references.extend(
            unsaved
                .iter()
                .map(|(dependent, text)| (dependent.clone(), resolve_references(dependent, &text.text))),
        );
        add_unscanned_files(&mut references);

        let mut dependents_by_file = ReferenceGraph::new();
        for (dependent, referenced) in &references {
            for used in referenced.iter().filter(|used| *used != dependent) {
                dependents_by_file.entry(used.clone()).or_default().push(dependent.clone());
            }
        }
        let all = find_reachable(file, &dependents_by_file);
        let mut owners: Vec<PathBuf> = all.difference(&find_reachable(file, &references)).cloned().collect();
        owners.sort_by_key(|owner| {
            let is_part = !is_lesson(owner) && dependents_by_file.contains_key(owner);
            (is_part, !unsaved.contains_key(owner), owner.parent() != file.parent(), is_lesson(owner))
        });
        Dependents { all, owners, is_complete }
    }

    /// Adds the references of the directories around `file`. Returns `false` if it stopped at [`MAX_DIRECTORIES`].
    fn scan_root(&self, file: &Path, root: Option<&Path>, references: &mut ReferenceGraph) -> bool {
        let Some(root_directory) = root.map(Path::to_owned).or_else(|| find_project_root(file)) else {
            for directory in file.ancestors().skip(1).take(1 + MAX_PARENT_DEPTH) {
                references.extend(self.get_or_scan_directory(directory).references.clone());
            }
            return true;
        };
        let mut pending = VecDeque::from([root_directory]);
        for _ in 0..MAX_DIRECTORIES {
            let Some(directory) = pending.pop_front() else { break };
            let scan = self.get_or_scan_directory(&directory);
            references.extend(scan.references.clone());
            pending.extend(scan.directories.iter().cloned());
        }
        pending.is_empty()
    }

    fn get_or_scan_directory(&self, directory: &Path) -> Arc<DirectoryScan> {
        let mut scans = self.scans.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(
            scans
                .entry(directory.into())
                .or_insert_with(|| Arc::new(DirectoryScan::from_directory(directory))),
        )
    }
}

impl DirectoryScan {
    fn from_directory(directory: &Path) -> Self {
        let mut scan = Self { stamps: vec![(directory.into(), compute_stamp(directory))], ..Self::default() };
        // Build tools put this file in their output directories.
        if directory.join("CACHEDIR.TAG").exists() {
            return scan;
        }
        for entry in directory.read_dir().into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            if name.as_encoded_bytes().starts_with(b".") || name == "node_modules" {
                continue;
            }
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => scan.directories.push(path),
                Ok(kind) if kind.is_file() && is_code(&path) => {
                    scan.stamps.push((path.clone(), compute_stamp(&path)));
                    let referenced = read_references(&path);
                    scan.references.insert(path, referenced);
                }
                Ok(_) | Err(_) => {}
            }
        }
        scan
    }
}

fn is_code(file: &Path) -> bool {
    is_lesson(file) || has_extension(file, &SHADER_EXTENSIONS) || has_extension(file, &["h", "inc"])
}

fn read_references(file: &Path) -> Vec<PathBuf> {
    read_text(file, file, limits::LESSON_BYTES).map_or(Vec::new(), |text| resolve_references(file, &text))
}

/// Adds the referenced files that are outside the scanned directories.
fn add_unscanned_files(references: &mut ReferenceGraph) {
    let mut pending: Vec<PathBuf> = references.values().flatten().cloned().collect();
    while let Some(file) = pending.pop() {
        if is_code(&file) && !references.contains_key(&file) {
            let referenced = read_references(&file);
            pending.extend(referenced.iter().cloned());
            references.insert(file, referenced);
        }
    }
}

/// Returns the files reachable from `start` through `links`, excluding `start`.
fn find_reachable(start: &Path, links: &ReferenceGraph) -> BTreeSet<PathBuf> {
    let mut visited = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(file) = pending.pop() {
        for next in links.get(file).into_iter().flatten() {
            if next != start && visited.insert(next.clone()) {
                pending.push(next);
            }
        }
    }
    visited
}

/// Yields the possible paths in includes, directives and block options.
fn extract_paths(text: &str) -> impl Iterator<Item = &str> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?i-u:#\s*(?:pragma\s+)?include|@[a-z]+[ \t]|[ \t:](?:file|diff|from|solution)[= ]).*";
        Regex::new(pattern).expect("the pattern is valid")
    });
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""[^"]+"|[^\s"=]+[.#][^\s"]+"#).expect("the pattern is valid"));
    let paths = LINE.find_iter(text).flat_map(|line| PATH.find_iter(line.as_str()));
    paths.map(|path| path.as_str().trim_matches('"'))
}

fn resolve_references(file: &Path, text: &str) -> Vec<PathBuf> {
    let pages = extract_paths(text).filter_map(|path| Some(path.rsplit_once('#')?.0));
    let resolved = extract_paths(text).chain(pages).map(|path| file.with_file_name(path).canonicalize());
    resolved.flatten().collect()
}

/// Returns whether the page `file` has a `PAGE#NAME` reference that only its book can resolve.
pub fn references_unknown_page(file: &Path, text: &str) -> bool {
    let mut pages = extract_paths(text).filter_map(|path| Some(path.rsplit_once('#')?.0));
    pages.any(|page| !page.is_empty() && !file.with_file_name(page).is_file())
}

/// Returns the directory of the book that may contain `page`.
pub fn find_book(page: &Path) -> Option<&Path> {
    find_summary_directory(page).filter(|_| is_lesson(page))
}

fn find_summary_directory(file: &Path) -> Option<&Path> {
    let directories = file.ancestors().take(2 + MAX_PARENT_DEPTH).filter(|directory| directory.is_absolute());
    let mut allowed = directories
        .take_while(|directory| matches!(ReadRoot::from_directory(directory), ReadRoot::Detected(_)));
    allowed.find(|directory| directory.join(SUMMARY).is_file())
}

/// Returns the repository or book that contains `file`, within which any file may reference any other.
pub fn find_project_root(file: &Path) -> Option<PathBuf> {
    match ReadRoot::from_directory(Some(file).filter(|file| file.is_absolute())?) {
        ReadRoot::Detected(root) if root.join(".git").exists() => Some(root),
        ReadRoot::Detected(_) | ReadRoot::Explicit(_) | ReadRoot::NonRecursive(_) => {
            find_summary_directory(file).map(Into::into)
        }
    }
}
