//! The font fallback chain: the order in which faces are searched for a character.

use unicode_script::Script;

use super::face::{CharacterSupport, EMBEDDED, Face};
use super::shaping::detect_script;
use super::{FontChoice, StyledText, installed, settings};
use crate::base::assets::InstalledFonts;
use crate::base::diagnostic::{Diagnostic, Result};

/// The selected face, then the embedded faces, then the system fallbacks loaded so far.
pub struct FontChain<'a> {
    installed: &'a dyn InstalledFonts,
    language: Option<String>,
    entries: Vec<ChainEntry>,
}

struct ChainEntry {
    face: Face,
    /// The script that the system selected this face for. It may prefer another face for other scripts.
    fallback_script: Option<Script>,
}

impl<'a> FontChain<'a> {
    pub fn new(
        text: &StyledText,
        installed: &'a dyn InstalledFonts,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let mut faces = Vec::new();
        match &text.font {
            FontChoice::Embedded => {}
            FontChoice::Family(name) => {
                faces.push(installed::load_named_face(installed, name, !text.axes.is_empty(), warnings)?)
            }
            FontChoice::File { file, face_index } => {
                faces.push(Face::new(file.path.display().to_string(), file.read_bytes()?, *face_index)?);
            }
        }
        for file in EMBEDDED {
            faces.push(Face::from_embedded(file)?);
        }
        settings::check_axes(&faces[0], &text.axes)?;
        settings::check_features(&faces[0], &text.features)?;
        if !text.axes.is_empty() {
            faces[0].set_variations(text.axes.iter().map(|axis| (axis.tag, axis.value.0 as f32)));
        }
        Ok(Self {
            installed,
            language: text.language.clone(),
            entries: faces.into_iter().map(|face| ChainEntry { face, fallback_script: None }).collect(),
        })
    }

    pub fn get_primary_face(&self) -> &Face {
        &self.entries[0].face
    }

    pub fn get_face_mut(&mut self, index: usize) -> &mut Face {
        &mut self.entries[index].face
    }

    /// Returns the index of the first face that has outlines for `character`.
    pub fn find_face(&mut self, character: &str) -> Result<usize> {
        let script = detect_script(character);
        let mut is_color_only = false;
        let mut has_outlines = |face: &mut Face| -> Result<bool> {
            let support = face.query_support(character)?;
            is_color_only |= support == CharacterSupport::ColorOnly;
            Ok(support == CharacterSupport::Outlines)
        };
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let matches_script =
                entry.fallback_script.is_none() || script.is_none() || entry.fallback_script == script;
            if matches_script && has_outlines(&mut entry.face)? {
                return Ok(index);
            }
        }
        let (weight, language) = (self.get_primary_face().get_weight(), self.language.as_deref());
        for mut face in installed::load_fallbacks(self.installed, character, weight, language) {
            if has_outlines(&mut face).unwrap_or(false) {
                self.entries
                    .push(ChainEntry { face, fallback_script: Some(script.unwrap_or(Script::Common)) });
                return Ok(self.entries.len() - 1);
            }
        }

        let code_points: Vec<String> =
            character.chars().map(|part| format!("U+{:04X}", u32::from(part))).collect();
        let description = format!("{character} ({})", code_points.join(" "));
        Err(if is_color_only {
            Diagnostic::error(format!(
                "{description} exists only as a color emoji, which has no outline to bake"
            ))
            .help("install an outline font with this glyph, such as Noto Emoji or Symbola, or use `@texture`")
        } else {
            Diagnostic::error(format!("no font has a glyph for {description}"))
                .help("install a font with this glyph, or select a font with `font=`")
        })
    }
}
