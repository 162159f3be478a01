//! The interface through which the front end reads text, images and fonts, independent of storage.

use std::hash::{Hash, Hasher};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::diagnostic::Result;
use super::limits::Limit;
use super::source::Source;
use super::video::VideoProbe;

/// Provides the files that one sketch or lesson can read. Each `path` is relative to the file `from`.
pub trait Assets {
    /// Returns the name of the opened file.
    fn get_opened_name(&self) -> &str;
    /// Returns the path of the opened file, as displayed in diagnostics.
    fn get_opened_path(&self) -> PathBuf;
    /// Reads the opened file's text. Fails if its size exceeds `limit`.
    fn read_opened_text(&mut self, limit: Limit) -> Result<Source>;
    /// Reads another text file inside the root.
    fn read_text(&mut self, from: &Path, path: &str) -> Result<Source>;
    /// Locates an image or any other file inside the root.
    fn find_file(&mut self, from: &Path, path: &str) -> Result<Asset>;
    /// Returns the sorted entry names of a directory inside the root. Subdirectory names end in `/`. Hidden entries
    /// and symlinks to directories are omitted.
    fn list_directory(&mut self, from: &Path, directory: &str) -> Result<Vec<String>>;
    /// Returns whether git's ignore rules match `path`. A directory's path ends in `/`.
    fn is_git_ignored(&mut self, _from: &Path, _path: &str) -> bool {
        false
    }
    /// Locates a font file, which may be outside the root.
    fn find_font_file(&mut self, from: &Path, path: &str) -> Result<Asset>;
    /// Returns the installed fonts, for lookup by family name and for character fallback.
    fn get_installed_fonts(&self) -> Arc<dyn InstalledFonts>;
}

/// The contents of a file.
pub type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// An open file.
pub trait ReadSeek: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> ReadSeek for T {}

/// A located file. It is read lazily, because the data derived from it may be cached.
#[derive(Clone)]
pub struct Asset {
    /// The path, with symlinks resolved.
    pub path: PathBuf,
    pub byte_count: usize,
    /// A version identifier that changes whenever the file's contents change.
    pub version: u64,
    pub reader: Arc<dyn Fn() -> Result<Bytes> + Send + Sync>,
    pub opener: Arc<dyn Fn() -> Result<Box<dyn ReadSeek>> + Send + Sync>,
    pub video_probe: VideoProbe,
}

impl Asset {
    /// Opens the file for random access, with no size limit.
    pub fn open_reader(&self) -> Result<Box<dyn ReadSeek>> {
        (self.opener)()
    }

    pub fn read_bytes(&self) -> Result<Bytes> {
        (self.reader)()
    }
}

impl PartialEq for Asset {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.version == other.version
    }
}

impl std::fmt::Debug for Asset {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(formatter)
    }
}

impl Hash for Asset {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.path.hash(hasher);
        self.version.hash(hasher);
    }
}

pub trait InstalledFonts: std::fmt::Debug + Send + Sync {
    /// Returns the faces that have `name` among their family names, compared case-insensitively.
    fn find_family(&self, name: &str) -> Vec<InstalledFace>;
    /// Returns all family names in alphabetical order.
    fn list_families(&self) -> Vec<String>;
    /// Returns the faces that may support `character`, with the system's preferred face for the BCP 47 tag
    /// `language` first.
    fn find_fallbacks(&self, character: &str, weight: f32, language: Option<&str>) -> Vec<InstalledFace>;
    fn read_face(&self, face: &InstalledFace) -> Result<Bytes>;
}

#[derive(Clone, Debug)]
pub struct InstalledFace {
    pub family: String,
    pub path: PathBuf,
    /// Index of the face in the font file.
    pub index: u32,
    /// Index among the named instances of a variable font.
    pub instance: Option<usize>,
    /// CSS font weight, where 400 is regular.
    pub weight: f32,
    /// Font width as a percentage of the normal width.
    pub width: f32,
    pub is_slanted: bool,
}
