//! Publishes a step's audio tracks. Files are embedded in scripts, because a page under `file://` cannot fetch
//! data.

use std::path::Path;

use serde::Serialize;

use super::Contents;
use super::file_cache::FileCache;
use super::metadata::strip_metadata;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::base::limits;
use crate::sketch::scene::Scene;
use crate::sketch::sounds::{SceneSound, SoundOrigin};
use crate::sound::{self, BlockSource, SoundMetadata, wav};
use crate::system::audio;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PlayerSound {
    /// Path relative to the site root.
    file: Option<String>,
    /// The index of its pass, if it has no file.
    pass: Option<usize>,
    /// Duration in samples at 44,100 Hz.
    length: u32,
    repeats: bool,
}

/// Adds the files of the scene's tracks to `contents`.
pub fn publish_sounds(
    scene: &Scene,
    cache: &FileCache,
    contents: &mut Contents,
) -> Result<Vec<PlayerSound>, Failure> {
    let mut sounds = Vec::new();
    for &SceneSound { ref origin, length, repeats, span } in &scene.sounds {
        let mut sound = PlayerSound { file: None, pass: None, length: length as u32, repeats };
        match origin {
            SoundOrigin::Pass { index, .. } => sound.pass = Some(*index),
            SoundOrigin::File { path, metadata, .. } => {
                let path = Path::new(path);
                let at_directive = |error: Diagnostic| error.at(span.to_location(&scene.sources));
                let bytes = encode_for_browsers(path, metadata).map_err(at_directive)?;
                let name = format!("sounds/{:016x}.js", xxhash_rust::xxh3::xxh3_64(&bytes));
                cache.add_file(contents, &name, || {
                    audio::open_file(path, metadata)
                        .and_then(|mut decoder| decoder.check_integrity())
                        .map_err(at_directive)?;
                    Ok(super::texels::encode_bytes(&bytes).into_bytes())
                })?;
                sound.file = Some(name);
            }
        }
        sounds.push(sound);
    }
    Ok(sounds)
}

/// Returns the file without its metadata if browsers support its format, and otherwise its audio as WAV.
fn encode_for_browsers(path: &Path, metadata: &SoundMetadata) -> Result<Vec<u8>> {
    let to_diagnostic = |error| Diagnostic::io("read", path, error);
    let length = metadata.length as usize;
    limits::PAGE_SOUND_SECONDS
        .check_amount(sound::samples_to_seconds(metadata.length) as usize, path.display())?;
    let byte_count = if metadata.is_browser_compatible {
        path.metadata().map_err(to_diagnostic)?.len() as usize
    } else {
        4 * length
    };
    let checked = limits::FIGURE_BYTES.check_amount(byte_count, path.display());
    checked.map_err(|error| {
        error.help("convert the file to MP3, for example with `ffmpeg -i FILE -vn sound.mp3`")
    })?;
    if metadata.is_browser_compatible {
        return strip_metadata(&std::fs::read(path).map_err(to_diagnostic)?, path);
    }
    let mut decoder = audio::open_file(path, metadata)?;
    let mut bytes = wav::encode_header(length)?;
    for (index, start) in (0..length).step_by(decoder.get_block_length()).enumerate() {
        let mut block = decoder.read_block(index)?;
        block.truncate(length - start);
        bytes.extend(sound::to_pcm(&block));
    }
    Ok(bytes)
}
