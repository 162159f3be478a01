//! Publishes the image files of a step's download. Each image is embedded in a script, because a page under
//! `file://` cannot fetch data.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::file_cache::FileCache;
use super::metadata::strip_metadata;
use super::{Contents, texels};
use crate::base::assets::Assets;
use crate::base::diagnostic::Failure;
use crate::base::paths::has_extension;
use crate::inputs::CUBE_FACES;
use crate::sketch::Sketch;

const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "webp", "svg"];

/// An image's path in a directive.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct StepImage {
    /// The index of the file that holds the directive.
    file: usize,
    /// The path's source text, including any quotes.
    source_text: String,
    /// The path that replaces it in a download.
    saved_path: String,
    /// Maps each name in the ZIP to the site path of the script with its bytes. A cubemap has six.
    scripts: BTreeMap<String, String>,
}

/// Adds the images that `sketch` references to `contents`, with their metadata stripped.
pub fn publish_images(
    sketch: &Sketch,
    assets: &mut dyn Assets,
    cache: &FileCache,
    contents: &mut Contents,
) -> Result<Vec<StepImage>, Failure> {
    let mut images = Vec::new();
    // Maps each lower-case name in the ZIP to its source file.
    let mut owners: HashMap<String, PathBuf> = HashMap::new();
    let mut spans: Vec<_> =
        sketch.references.iter().filter(|path| path.source.is_none()).map(|path| path.span).collect();
    spans.sort();
    spans.dedup();
    for span in spans {
        let (file, source_text) = (span.source as usize, span.get_text(&sketch.sources));
        let path = source_text.trim_matches('"');
        if !has_extension(Path::new(path), &IMAGE_EXTENSIONS) {
            continue;
        }
        let is_cubemap = sketch.iter_inputs().any(|input| {
            input.directive.name == "cubemap"
                && input.span.source == span.source
                && input.span.to_byte_range().contains(&span.to_byte_range().start)
        });
        let faces: &[&str] = if is_cubemap { &CUBE_FACES } else { &["{}"] };
        let mut found = Vec::new();
        for face in faces {
            found.push(assets.find_file(&sketch.sources[file].file, &path.replace("{}", face))?);
        }

        let mut saved_path = path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned();
        if is_cubemap && !saved_path.contains("{}") {
            saved_path.insert_str(0, "{}-");
        }
        while *owners.entry(saved_path.to_lowercase()).or_insert_with(|| found[0].path.clone())
            != found[0].path
        {
            saved_path.insert_str(0, &format!("{}-", images.len() + 1));
        }
        let mut scripts = BTreeMap::new();
        for (face, asset) in faces.iter().zip(found) {
            let bytes = strip_metadata((*asset.read_bytes()?).as_ref(), &asset.path)?;
            let script = format!("images/{:016x}.js", xxhash_rust::xxh3::xxh3_64(&bytes));
            cache.add_file(contents, &script, || Ok(texels::encode_bytes(&bytes).into_bytes()))?;
            scripts.insert(saved_path.replace("{}", face), script);
        }
        images.push(StepImage { file, source_text: source_text.into(), saved_path, scripts });
    }
    Ok(images)
}
