//! Caches posters, textures and other files whose paths hash their inputs, so that each is generated once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::Contents;
use super::publish::PublishedSite;
use crate::base::diagnostic::Failure;

/// One file's cache entry. The mutex is held while the file is generated, so that other threads that request the
/// file wait.
type FileSlot = Arc<Mutex<Option<Arc<[u8]>>>>;

pub struct FileCache {
    slots: Mutex<HashMap<String, FileSlot>>,
    published: Option<PublishedSite>,
}

impl FileCache {
    /// Creates a cache that also reuses files from the previously `published` site.
    pub fn new(published: Option<PublishedSite>) -> Self {
        Self { slots: Mutex::default(), published }
    }

    /// Inserts the file at `path` into `contents` and returns it. `generate` runs only on a cache miss.
    pub fn add_file(
        &self,
        contents: &mut Contents,
        path: &str,
        generate: impl FnOnce() -> Result<Vec<u8>, Failure>,
    ) -> Result<Arc<[u8]>, Failure> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry(path.into()).or_default());
        drop(slots);

        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &*slot {
            Some(file) => Arc::clone(file),
            None => match self.published.as_ref().and_then(|site| site.read_file(path)) {
                Some(bytes) => bytes.into(),
                None => generate()?.into(),
            },
        };
        *slot = Some(Arc::clone(&file));
        contents.insert(path.into(), Arc::clone(&file));
        Ok(file)
    }

    /// Evicts the files that are not in `contents`.
    pub fn evict_unused_files(&self, contents: &Contents) {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|path, _| contents.contains_key(path));
    }
}
