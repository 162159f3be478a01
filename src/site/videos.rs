//! Publishes a step's videos.

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use super::file_cache::FileCache;
use super::{Contents, texels};
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::base::limits;
use crate::base::video::{VideoFile, make_read_error};
use crate::sketch::scene::{Scene, SceneVideo};
use crate::system::video::{encode_for_browsers, has_stacked_alpha};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PlayerVideo {
    /// Path relative to the site root. With `.js` appended, it is the path of a script with the same bytes.
    path: String,
    /// The size in pixels and duration in seconds of the original, which may differ from the transcoded copy's.
    width: usize,
    height: usize,
    duration: f64,
    /// Seconds from time 0 to the first frame.
    delay: f64,
    /// Seconds after which playback restarts.
    loop_duration: f64,
    /// Each frame has color in its top half and alpha in its bottom half.
    has_stacked_alpha: bool,
}

/// Adds the files of the scene's videos to `contents`.
pub fn publish_videos(
    scene: &Scene,
    cache: &FileCache,
    contents: &mut Contents,
) -> Result<Vec<PlayerVideo>, Failure> {
    let mut videos = Vec::new();
    for SceneVideo { file, span } in &scene.videos {
        let at_directive = |error: Diagnostic| error.at(span.to_location(&scene.sources));
        let path = compute_site_path(file).map_err(at_directive)?;
        let bytes =
            cache.add_file(contents, &path, || Ok(encode_for_browsers(file).map_err(at_directive)?))?;
        cache.add_file(contents, &format!("{path}.js"), || Ok(texels::encode_bytes(&bytes).into_bytes()))?;
        let (size, duration) = (file.metadata.size, file.metadata.duration);
        let VideoFile { delay, loop_duration, .. } = *file;
        videos.push(PlayerVideo {
            path,
            width: size.width,
            height: size.height,
            duration,
            delay,
            loop_duration,
            has_stacked_alpha: has_stacked_alpha(file),
        });
    }
    Ok(videos)
}

/// Returns the video's site path. The path hashes the original file's content, so that later builds can reuse the
/// transcoded copy.
fn compute_site_path(video: &VideoFile) -> Result<String> {
    limits::PAGE_VIDEO_SECONDS.check_amount(video.metadata.duration as usize, video.path().display())?;
    let hash = hash_file(video).map_err(|error| make_read_error(video.path(), error))?;
    // The suffix prevents reuse of a published copy that has no alpha.
    Ok(format!("videos/{hash:016x}{}.mp4", if has_stacked_alpha(video) { "-alpha" } else { "" }))
}

fn hash_file(video: &VideoFile) -> io::Result<u64> {
    let mut hasher = Xxh3::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    let mut file = BufReader::with_capacity(1 << 20, File::open(video.path())?);
    while let bytes @ [_, ..] = file.fill_buf()? {
        hasher.update(bytes);
        let count = bytes.len();
        file.consume(count);
    }
    Ok(hasher.digest())
}
