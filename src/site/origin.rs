//! Determines whether a build is a new version of the lesson in an output directory.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Contents, Site};
use crate::base::diagnostic::Diagnostic;
use crate::base::paths::{make_relative_path, normalize_path};
use crate::lesson::SUMMARY;
use crate::system::files::Files;

/// Identifies a lesson without publishing its local path.
#[derive(Serialize, Deserialize)]
pub struct SiteOrigin {
    title: String,
    /// The hash of the opened file's name.
    name: String,
    /// The hash of the name of the lesson's directory. Only manifest format 2 stores this field.
    #[serde(default, rename = "folder", skip_serializing)]
    directory_name: String,
    /// A checksum of the relative path from the site to the lesson's directory, since manifest format 3. The
    /// checksum has only 16 bits, so collisions prevent recovery of the path.
    location: Option<u16>,
    /// The name of the step, for a figure that is built to be embedded.
    figure: Option<String>,
}

impl SiteOrigin {
    /// Creates the origin of `site`, which was built from `files`.
    pub fn new(site: &Site, files: &Files, output_directory: &Path) -> Self {
        let directory = files.get_canonical_path().unwrap_or_default().with_file_name("");
        let location = make_relative_path(&resolve_path(output_directory), &directory);
        Self {
            title: site.title.clone(),
            figure: site.figure.clone(),
            name: compute_hash(files.name().as_bytes()),
            directory_name: compute_hash(directory.file_name().unwrap_or_default().as_encoded_bytes()),
            location: Some(xxhash_rust::xxh3::xxh3_64(location.as_bytes()) as u16),
        }
    }

    /// Builds the error for an attempt to overwrite this site in `directory` with a different site.
    pub fn build_conflict_error(&self, directory: &Path) -> Diagnostic {
        let (existing, advice) = match &self.figure {
            Some(step) => (format!("the figure `{step}`"), "use a separate directory for each figure"),
            None => (
                format!("another lesson, \"{}\"", self.title),
                "to publish several lessons together, build their directory as a book",
            ),
        };
        let help = format!("{advice}; to replace the existing site, delete its index.html");
        Diagnostic::error(format!("{} contains {existing}", directory.display())).help(help)
    }

    /// Returns whether this site may replace `earlier`. A lesson retains its identity when it is retitled, moved,
    /// cloned or extended to a book. `compare_content` returns the result of [`measure_overlap`], and is called
    /// lazily.
    pub fn may_replace(&self, earlier: &Self, compare_content: impl FnOnce() -> ContentOverlap) -> bool {
        let (has_same_name, has_same_title) = (self.name == earlier.name, self.title == earlier.title);
        let has_compatible_name = has_same_name || self.name == compute_hash(SUMMARY.as_bytes());
        if self.figure != earlier.figure || !has_compatible_name {
            return false;
        }
        let may_have_moved = has_same_name && has_same_title;
        // Many projects have a directory called `docs`, so an equal `directory_name` (format 2) is not sufficient.
        let has_same_directory_name = self.directory_name == earlier.directory_name;
        if self.location == earlier.location {
            return true;
        } else if !may_have_moved && !has_same_directory_name {
            return false;
        }
        let ContentOverlap { shared_count, total_count } = compare_content();
        // One edit can change every passage of a very short lesson, so below `min_conclusive_count` the titles are
        // compared instead.
        let min_conclusive_count = if has_same_directory_name { 3 } else { 1 };
        2 * shared_count > total_count || (total_count < min_conclusive_count && has_same_title)
    }
}

/// The passages that two sites have in common.
#[derive(Default)]
pub struct ContentOverlap {
    shared_count: usize,
    /// The passage count of the smaller site; 0 only if the earlier site has no passages.
    total_count: usize,
}

/// Compares the prose of two sites, or their posters if `earlier` has no prose.
pub fn measure_overlap(earlier: &Contents, current: &Contents) -> ContentOverlap {
    let overlap = [collect_passages, collect_poster_paths].into_iter().find_map(|collect| {
        let (earlier, current) = (collect(earlier), collect(current));
        let (shared_count, total_count) =
            (earlier.intersection(&current).count(), earlier.len().min(current.len().max(1)));
        (total_count > 0).then_some(ContentOverlap { shared_count, total_count })
    });
    overlap.unwrap_or_default()
}

/// Collects the leading text of each paragraph, list item and section heading.
fn collect_passages(contents: &Contents) -> HashSet<&str> {
    static PASSAGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<(?:p|li|h[2-6] [^>]*)>([^<]+)").expect("the pattern is valid"));
    let pages = contents.iter().filter(|(path, _)| path.ends_with(".html"));
    let matches = pages.flat_map(|(_, html)| PASSAGE.captures_iter(str::from_utf8(html).unwrap_or_default()));
    matches.map(|captures| captures.extract::<1>().1[0]).collect()
}

fn collect_poster_paths(contents: &Contents) -> HashSet<&str> {
    contents.keys().map(String::as_str).filter(|path| path.starts_with("posters/")).collect()
}

/// Returns `path` as an absolute path with symbolic links resolved. Its final components need not exist.
fn resolve_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_default();
    let resolve =
        |ancestor: &Path| Some(ancestor.canonicalize().ok()?.join(absolute.strip_prefix(ancestor).ok()?));
    normalize_path(&absolute.ancestors().find_map(resolve).unwrap_or_default())
}

pub fn compute_hash(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}
