//! The images, audio, video, PDFs and shaders that a lesson's pages embed or link to.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::metadata::strip_metadata;
use crate::base::assets::Asset;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths::has_extension;
use crate::lesson::publishable::{AUDIO_EXTENSIONS, IMAGE_EXTENSIONS, VIDEO_EXTENSIONS};

#[derive(Clone)]
pub struct AttachedFile {
    /// Path relative to the site root. The path contains a content hash, so that browsers never use a stale copy.
    pub path: String,
    pub bytes: Arc<[u8]>,
    version: u64,
}

/// Caches the attached files between builds.
#[derive(Default)]
pub struct AttachmentCache {
    files: HashMap<PathBuf, AttachedFile>,
}

impl AttachmentCache {
    /// Returns the file of each asset, or `None` if it is unreadable, in which case an error is added to
    /// `diagnostics`.
    pub fn load_attachments(
        &mut self,
        assets: &[Asset],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<Option<AttachedFile>> {
        let mut previous = std::mem::take(&mut self.files);
        let mut files = Vec::new();
        for asset in assets {
            let cached = previous.remove(&asset.path).filter(|file| file.version == asset.version);
            let file =
                cached.or_else(|| load_attachment(asset).map_err(|error| diagnostics.push(error)).ok());
            self.files.extend(file.clone().map(|file| (asset.path.clone(), file)));
            files.push(file);
        }
        files
    }
}

fn load_attachment(asset: &Asset) -> Result<AttachedFile> {
    let original = asset.read_bytes()?;
    let original = (*original).as_ref();
    let kinds =
        [("images", &IMAGE_EXTENSIONS[..]), ("media", &VIDEO_EXTENSIONS), ("media", &AUDIO_EXTENSIONS)];
    let media_kind = kinds.into_iter().find(|(_, extensions)| has_extension(&asset.path, extensions));
    let bytes: Arc<[u8]> =
        if media_kind.is_some() { strip_metadata(original, &asset.path)?.into() } else { original.into() };
    let hash = xxhash_rust::xxh3::xxh3_64(&bytes);
    let path = if let Some((directory, _)) = media_kind {
        let extension = asset.path.extension().unwrap_or_default().to_ascii_lowercase();
        format!("{directory}/{hash:016x}.{}", extension.display())
    } else {
        // Preserve the original file name for downloads.
        format!("files/{hash:016x}/{}", asset.path.file_name().unwrap_or_default().display())
    };
    Ok(AttachedFile { path, bytes, version: asset.version })
}
