//! Converts a saved Shadertoy export to editable files.

mod converter;
mod export;
mod media;
mod stand_ins;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::base::limits;
use crate::system::files::read_text;
use crate::system::output;
use converter::{ConvertedShader, Converter};
use media::StockFile;

#[derive(Default)]
pub struct ImportResult {
    /// Each shader's `image.glsl`.
    pub sketches: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Writes each shader of `export` to `directory`, or to one subdirectory per shader if there are several.
pub fn import_shaders(
    export: &Path,
    directory: &Path,
    use_placeholders: bool,
) -> Result<ImportResult, Failure> {
    let shaders = export::parse_export(&read_text(export, export, limits::EXPORT_BYTES)?, export)?;
    let mut imported = ImportResult::default();
    let mut files: BTreeMap<String, Rc<[u8]>> = BTreeMap::new();
    // The shaders of one export often read the same media.
    let mut generated: HashMap<StockFile, Rc<[u8]>> = HashMap::new();
    for (index, shader) in shaders.iter().enumerate() {
        let prefix = if shaders.len() == 1 {
            String::new()
        } else {
            format!("{}-{}/", index + 1, sanitize_file_name(&shader.info.name))
        };
        let shader_directory = directory.join(&prefix);
        let ConvertedShader { texts, missing_media } =
            match Converter::new(shader, &shader_directory, use_placeholders).convert_shader() {
                Ok(converted) => converted,
                Err(error) => {
                    imported.diagnostics.push(error);
                    continue;
                }
            };
        for (name, text) in texts {
            files.insert(format!("{prefix}{name}"), text.into_bytes().into());
        }
        for file in missing_media {
            imported.diagnostics.push(make_media_warning(&file, &shader_directory, use_placeholders));
            if use_placeholders {
                let name = format!("{prefix}{}", file.path);
                let bytes = generated
                    .entry(file)
                    .or_insert_with_key(|file| stand_ins::generate_placeholder(file).into());
                files.insert(name, Rc::clone(bytes));
            }
        }
        imported.sketches.push(shader_directory.join("image.glsl"));
    }
    for name in files.keys() {
        output::check_unused(&directory.join(name))?;
    }
    output::write_files(directory, files.iter().map(|(name, bytes)| (name.as_str(), &**bytes)))?;
    Ok(imported)
}

fn make_media_warning(
    StockFile { path, url, .. }: &StockFile,
    directory: &Path,
    has_placeholder: bool,
) -> Diagnostic {
    let path = directory.join(path);
    let display_path = path.display();
    if has_placeholder {
        return Diagnostic::warning(format!("{display_path} is a generated placeholder for {url}"));
    }
    Diagnostic::warning(format!("{display_path} is missing: exports do not include Shadertoy's stock media"))
        .help(format!("save {url} there, or import with `--stand-ins`"))
}

/// Converts `text` to a safe file name of at most 64 ASCII letters, digits and hyphens.
fn sanitize_file_name(text: &str) -> String {
    let words =
        text.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.collect::<Vec<_>>().join("-").chars().take(64).collect();
    if name.is_empty() { "untitled".into() } else { name }
}
