//! The fonts installed on this machine, and reading font files.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

#[cfg(target_os = "linux")]
pub use linux::SystemFonts;
#[cfg(not(target_os = "linux"))]
pub use other::SystemFonts;

use crate::base::assets::Bytes;
use crate::base::diagnostic::{Diagnostic, Result};

/// Package managers replace the files in these directories by renaming, and never write into one.
const MANAGED_DIRECTORIES: [&str; 4] = ["/usr/share/fonts", "/System/Library", "/nix/store", "/gnu/store"];
/// Minimum file size for memory mapping. A smaller font is read about as fast as it is mapped.
const MIN_MAPPED_BYTES: u64 = 2 << 20;

/// Returns a font's bytes. A large font is memory-mapped, since few of its pages are used, but only in managed
/// directories: reading a mapped file after it is truncated kills the process.
pub fn read_font(path: &Path) -> Result<Bytes> {
    let read = || -> std::io::Result<Bytes> {
        let canonical = path.canonicalize()?;
        let is_managed = MANAGED_DIRECTORIES.iter().any(|directory| canonical.starts_with(directory));
        if !is_managed || canonical.metadata()?.len() < MIN_MAPPED_BYTES {
            return Ok(Arc::new(std::fs::read(canonical)?));
        }
        // SAFETY: files in the managed directories are not changed in place.
        #[allow(unsafe_code)]
        let mapped = unsafe { memmap2::Mmap::map(&File::open(canonical)?) }?;
        Ok(Arc::new(mapped))
    };
    read().map_err(|error| Diagnostic::io("read the font", path, error))
}

#[test]
fn font_bytes_stay_valid_after_the_file_is_truncated() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let contents = vec![7; 2 * MIN_MAPPED_BYTES as usize];
    std::fs::write(&file, &contents).unwrap();
    let bytes = read_font(file.path()).unwrap();
    std::fs::write(&file, "").unwrap();
    assert!((*bytes).as_ref() == contents);
}
