//! In-memory assets, with no installed fonts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::assets::{Asset, Assets, Bytes, InstalledFace, InstalledFonts, ReadSeek};
use super::diagnostic::{Diagnostic, Result};
use super::key::compute_key;
use super::limits::{self, Limit};
use super::paths::{make_relative_path, normalize_path};
use super::source::{Source, decode_utf8};

pub struct MemoryAssets {
    opened_name: String,
    /// File contents by path, relative to the opened file's directory.
    files: BTreeMap<String, Bytes>,
}

impl MemoryAssets {
    pub fn new(opened_name: &str) -> Self {
        Self { opened_name: opened_name.into(), files: BTreeMap::new() }
    }

    #[must_use]
    pub fn with_file(mut self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.files.insert(name.into(), Arc::new(contents.as_ref().to_vec()));
        self
    }

    fn read_bytes(&self, name: &str) -> Result<Bytes> {
        let missing = || Diagnostic::io("read", Path::new(name), "there is no such file");
        self.files.get(name).cloned().ok_or_else(missing)
    }

    fn read_source(&self, name: &str, limit: Limit) -> Result<Source> {
        let bytes = (*self.read_bytes(name)?).as_ref().to_vec();
        limit.check_amount(bytes.len(), name)?;
        Ok(Source::from_file(name.into(), name.into(), &decode_utf8(bytes, Path::new(name))?))
    }
}

fn resolve_name(from: &Path, path: &str) -> String {
    make_relative_path(Path::new(""), &normalize_path(&from.with_file_name("").join(path)))
}

impl Assets for MemoryAssets {
    fn get_opened_name(&self) -> &str {
        &self.opened_name
    }

    fn get_opened_path(&self) -> PathBuf {
        self.opened_name.as_str().into()
    }

    fn read_opened_text(&mut self, limit: Limit) -> Result<Source> {
        self.read_source(&self.opened_name, limit)
    }

    fn read_text(&mut self, from: &Path, path: &str) -> Result<Source> {
        self.read_source(&resolve_name(from, path), limits::SKETCH_BYTES)
    }

    fn find_file(&mut self, from: &Path, path: &str) -> Result<Asset> {
        let name = resolve_name(from, path);
        let bytes = self.read_bytes(&name)?;
        let contents = (*bytes).as_ref();
        let (byte_count, version) = (contents.len(), compute_key(contents));
        let copy: Arc<[u8]> = contents.into();
        let opener =
            Arc::new(move || Ok(Box::new(std::io::Cursor::new(Arc::clone(&copy))) as Box<dyn ReadSeek>));
        let reader = Arc::new(move || Ok(Arc::clone(&bytes)));
        let video_probe =
            |path: &Path| Err(super::video::make_read_error(path, "in-memory assets do not support video"));
        Ok(Asset { path: name.into(), byte_count, version, reader, opener, video_probe })
    }

    fn list_directory(&mut self, from: &Path, directory: &str) -> Result<Vec<String>> {
        let directory = resolve_name(from, directory);
        let prefix = if directory.is_empty() { directory } else { directory + "/" };
        let descendants = self.files.keys().filter_map(|name| name.strip_prefix(&prefix));
        let names: BTreeSet<&str> = descendants.filter_map(|path| path.split_inclusive('/').next()).collect();
        Ok(names.into_iter().filter(|name| !name.starts_with('.')).map(String::from).collect())
    }

    fn find_font_file(&mut self, from: &Path, path: &str) -> Result<Asset> {
        self.find_file(from, path)
    }

    fn get_installed_fonts(&self) -> Arc<dyn InstalledFonts> {
        Arc::new(NoFonts)
    }
}

#[derive(Debug)]
pub struct NoFonts;

impl InstalledFonts for NoFonts {
    fn find_family(&self, _name: &str) -> Vec<InstalledFace> {
        Vec::new()
    }

    fn list_families(&self) -> Vec<String> {
        Vec::new()
    }

    fn find_fallbacks(&self, _character: &str, _weight: f32, _language: Option<&str>) -> Vec<InstalledFace> {
        Vec::new()
    }

    fn read_face(&self, face: &InstalledFace) -> Result<Bytes> {
        Err(Diagnostic::io("read the font", &face.path, "no fonts are installed"))
    }
}
