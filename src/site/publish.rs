//! Writes a site into a directory that may contain unrelated files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Site;
use super::origin::{SiteOrigin, compute_hash, measure_overlap};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::system::files::Files;
use crate::system::output;

const MANIFEST: &str = ".glyphtoy-site.json";
const FORMAT: u32 = 3;

/// The files that the last build wrote. A file may be replaced only if it still has the hash listed here.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    /// The identity of the lesson that was built; absent in format 1.
    #[serde(default)]
    origin: Option<SiteOrigin>,
    files: BTreeMap<String, String>,
}

/// A site that a previous build wrote to a directory.
#[derive(Clone)]
pub struct PublishedSite {
    directory: PathBuf,
    hashes: BTreeMap<String, String>,
}

impl PublishedSite {
    pub fn find_in_directory(directory: &Path) -> Option<Self> {
        let manifest: Manifest = serde_json::from_slice(&fs::read(directory.join(MANIFEST)).ok()?).ok()?;
        Some(Self { directory: directory.into(), hashes: manifest.files })
    }

    /// Reads the file `name`, if it is unmodified since it was published.
    pub fn read_file(&self, name: &str) -> Option<Vec<u8>> {
        let expected_hash = self.hashes.get(name)?;
        read_regular_file(&self.directory, name).filter(|bytes| compute_hash(bytes) == *expected_hash)
    }
}

/// Reads the regular file `name` inside `directory`, unless its path contains a symbolic link.
fn read_regular_file(directory: &Path, name: &str) -> Option<Vec<u8>> {
    let is_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let path = directory.join(name);
    if !is_inside || !path.is_file() || has_symlink_component(directory, name) {
        return None;
    }
    fs::read(path).ok()
}

fn compute_file_hash(directory: &Path, name: &str) -> Option<String> {
    read_regular_file(directory, name).map(|bytes| compute_hash(&bytes))
}

fn has_symlink_component(directory: &Path, name: &str) -> bool {
    Path::new(name).ancestors().any(|part| part.file_name().is_some() && directory.join(part).is_symlink())
}

/// Writes `site`, which was built from `files`, into `directory`, and removes stale files of the previous build.
pub fn publish_site(site: &Site, files: &Files, directory: &Path) -> Result<()> {
    let (contents, origin) = (&site.contents, SiteOrigin::new(site, files, directory));
    let build_overwrite_error = |name: &str| {
        Diagnostic::error(format!(
            "{} already exists, and does not match the output of the previous `build`",
            directory.join(name).display()
        ))
        .help("move the file, or build into another directory")
    };
    let previous: Manifest = match fs::read(directory.join(MANIFEST)) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| build_overwrite_error(MANIFEST))?,
        Err(_) => Manifest::default(),
    };
    if previous.format > FORMAT {
        return Err(Diagnostic::error(format!(
            "{} was built by a newer Glyphtoy: manifest format {} exceeds {FORMAT}",
            directory.display(),
            previous.format
        )));
    }
    let compare_content = || {
        let names =
            previous.files.keys().filter(|name| name.ends_with(".html") || name.starts_with("posters/"));
        let published =
            names.filter_map(|name| Some((name.clone(), read_regular_file(directory, name)?.into())));
        measure_overlap(&published.collect(), contents)
    };
    if let Some(published) = &previous.origin
        && directory.join("index.html").exists()
        && !origin.may_replace(published, compare_content)
    {
        return Err(published.build_conflict_error(directory));
    }
    let current = Manifest {
        format: FORMAT,
        origin: Some(origin),
        files: contents.iter().map(|(name, bytes)| (name.clone(), compute_hash(bytes))).collect(),
    };

    let mut changed: Vec<(&str, &[u8])> = Vec::new();
    for (name, bytes) in contents {
        let on_disk = compute_file_hash(directory, name);
        if on_disk.as_ref() == current.files.get(name) {
            continue;
        }
        let is_free =
            output::check_unused(&directory.join(name)).is_ok() && !has_symlink_component(directory, name);
        if !is_free && (on_disk.is_none() || on_disk.as_ref() != previous.files.get(name)) {
            return Err(build_overwrite_error(name));
        }
        changed.push((name, bytes));
    }
    let manifest = serde_json::to_vec_pretty(&current).expect("`Manifest` serializes to JSON");
    if read_regular_file(directory, MANIFEST).as_ref() != Some(&manifest) {
        changed.push((MANIFEST, &manifest));
    }
    if !changed.is_empty() {
        output::write_files(directory, changed)?;
    }

    for (name, expected_hash) in previous.files.iter().filter(|(name, _)| !contents.contains_key(*name)) {
        if compute_file_hash(directory, name).as_ref() == Some(expected_hash) {
            let path = directory.join(name);
            fs::remove_file(&path).map_err(|error| Diagnostic::io("remove", &path, error))?;
            // `remove_dir` succeeds only for an empty directory.
            for parent in
                Path::new(name).ancestors().skip(1).filter(|ancestor| ancestor.file_name().is_some())
            {
                let _ = fs::remove_dir(directory.join(parent));
            }
        }
    }
    Ok(())
}
