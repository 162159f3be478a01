//! Selects an installed font by a name such as `Inconsolata Bold`, or by a required character.

use skrifa::string::StringId;
use skrifa::{FontRef, MetadataProvider, Tag};

use super::face::{CharacterSupport, Face};
use crate::base::assets::{Bytes, InstalledFace, InstalledFonts};
use crate::base::diagnostic::{Diagnostic, Result};

const WEIGHT_AXIS: Tag = Tag::new(b"wght");
const WIDTH_AXIS: Tag = Tag::new(b"wdth");
const ITALIC_AXIS: Tag = Tag::new(b"ital");
const SLANT_AXIS: Tag = Tag::new(b"slnt");

const REGULAR_WEIGHT: f32 = 400.0;
const NORMAL_WIDTH: f32 = 100.0;
const CONDENSED_WIDTH: f32 = 75.0;
/// Maximum number of style words in a name, as in "Condensed Semi Bold Italic".
const MAX_STYLE_WORDS: usize = 4;

const WEIGHTS: [(&str, f32); 13] = [
    ("thin", 100.0),
    ("extralight", 200.0),
    ("ultralight", 200.0),
    ("light", 300.0),
    ("regular", REGULAR_WEIGHT),
    ("medium", 500.0),
    ("semibold", 600.0),
    ("demibold", 600.0),
    ("bold", 700.0),
    ("extrabold", 800.0),
    ("ultrabold", 800.0),
    ("black", 900.0),
    ("heavy", 900.0),
];

#[derive(Clone, Copy, Default)]
struct FaceStyle {
    weight: Option<f32>,
    is_slanted: bool,
    is_condensed: bool,
}

impl FaceStyle {
    /// Parses style words such as `Semi Bold Italic` or `650`.
    fn parse(words: &[&str]) -> Option<Self> {
        let mut rest = words.concat().to_lowercase().replace('-', "");
        let mut take = |word: &str| {
            let is_present = rest.contains(word);
            rest = rest.replacen(word, "", 1);
            is_present
        };
        let is_slanted = take("italic") || take("oblique");
        let is_condensed = take("condensed");
        let weight = match WEIGHTS.iter().find(|(name, _)| *name == rest) {
            Some(&(_, weight)) => Some(weight),
            None if rest.is_empty() => None,
            None => Some(rest.parse().ok().filter(|weight| (100.0..=1000.0).contains(weight))?),
        };
        Some(Self { weight, is_slanted, is_condensed })
    }

    /// Returns the best match in `faces`. As in CSS, width has the highest priority, then slant, then weight.
    fn find_best_match(self, faces: &[InstalledFace]) -> Option<&InstalledFace> {
        let width = if self.is_condensed { CONDENSED_WIDTH } else { NORMAL_WIDTH };
        let weight = self.weight.unwrap_or(REGULAR_WEIGHT);
        faces.iter().min_by_key(|face| {
            let weight_gap = (face.weight - weight).abs() as u32;
            // An instance of a variable font can be set to the exact weight.
            let final_gap = if face.instance.is_some() && self.weight.is_some() { 0 } else { weight_gap };
            let is_on_other_side = (face.weight > weight) != (weight > 500.0);
            let is_wrong_slant = face.is_slanted != self.is_slanted;
            let width_gap = (face.width - width).abs() as u32;
            (
                width_gap,
                is_wrong_slant,
                final_gap,
                weight_gap,
                is_on_other_side,
                &face.path,
                face.index,
                face.instance,
            )
        })
    }

    /// Loads `installed` in this style. `family` is the name that it was found by.
    fn open_face(self, fonts: &dyn InstalledFonts, installed: &InstalledFace, family: &str) -> Result<Face> {
        let mut face =
            Face::new(installed.path.display().to_string(), fonts.read_face(installed)?, installed.index)?;
        let font = face.get_font();
        let mut variations = vec![(WEIGHT_AXIS, REGULAR_WEIGHT), (WIDTH_AXIS, NORMAL_WIDTH)];
        if is_default_instance_name(&font, family) {
            variations.clear();
        } else if let Some(instance) = installed.instance.and_then(|index| font.named_instances().get(index))
        {
            variations.extend(font.axes().iter().map(|axis| axis.tag()).zip(instance.user_coords()));
        }
        if let Some(weight) = self.weight {
            variations.push((WEIGHT_AXIS, weight));
        }
        if self.is_condensed {
            variations.push((WIDTH_AXIS, CONDENSED_WIDTH));
        }
        if self.is_slanted {
            variations.extend([(ITALIC_AXIS, 1.0), (SLANT_AXIS, -14.0)]);
        }
        face.set_variations(variations);
        Ok(face)
    }

    fn is_satisfied_by(self, installed: &InstalledFace, face: &Face) -> bool {
        let is_near = |weight: f32| (weight - installed.weight).abs() < 100.0;
        let has_weight = face.has_axis(WEIGHT_AXIS) || self.weight.is_none_or(is_near);
        let can_slant = installed.is_slanted || face.has_axis(SLANT_AXIS) || face.has_axis(ITALIC_AXIS);
        has_weight && (can_slant || !self.is_slanted)
    }
}

/// Whether `family` is a legacy family name such as "Manrope ExtraLight", which is the typographic family name
/// followed by the style of the font's default instance.
fn is_default_instance_name(font: &FontRef, family: &str) -> bool {
    let normalize = |name: &str| name.to_lowercase().replace(' ', "");
    let list_names = |id| font.localized_strings(id).map(|name| normalize(&name.to_string()));
    let family = normalize(family);
    list_names(StringId::FAMILY_NAME).any(|name| name == family)
        && list_names(StringId::TYPOGRAPHIC_FAMILY_NAME)
            .any(|name| family.starts_with(&name) && name != family)
}

/// Loads the face for `name`, a family with an optional style suffix. With `needs_axes`, prefers a variable font.
pub fn load_named_face(
    fonts: &dyn InstalledFonts,
    name: &str,
    needs_axes: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Face> {
    let words: Vec<&str> = name.split_whitespace().collect();
    // Tries the longest family name first, since "Arial Black" is a separate family.
    for split in (words.len().saturating_sub(MAX_STYLE_WORDS).max(1)..=words.len()).rev() {
        let (family, style_words) = words.split_at(split);
        let Some(style) = FaceStyle::parse(style_words) else { continue };
        let family = family.join(" ");
        let mut faces = fonts.find_family(&family);
        if needs_axes && faces.iter().any(|face| face.instance.is_some()) {
            faces.retain(|face| face.instance.is_some());
        }
        let Some(installed) = style.find_best_match(&faces) else { continue };
        let face = style.open_face(fonts, installed, &family)?;
        if !style.is_satisfied_by(installed, &face) {
            let (family, style) = (&installed.family, style_words.join(" "));
            warnings.push(Diagnostic::warning(format!(
                "{family} has no installed {style} face, so the closest match is used"
            )));
        }
        return Ok(face);
    }

    let names = fonts.list_families();
    let error = Diagnostic::error(format!("no installed font family is named `{name}`"));
    let prefix_matches = names.iter().filter(|known| known.to_lowercase().starts_with(&name.to_lowercase()));
    let prefix_matches: Vec<&str> = prefix_matches.take(5).map(String::as_str).collect();
    Err(if prefix_matches.is_empty() {
        error
            .help("install the font, or specify the path of a font file")
            .suggest(name, names.iter().map(String::as_str))
    } else {
        error.help(format!("did you mean {}?", prefix_matches.join(", ")))
    })
}

/// Loads the faces near `weight` that may support `character`, in the system's order of preference.
pub fn load_fallbacks(
    fonts: &dyn InstalledFonts,
    character: &str,
    weight: f32,
    language: Option<&str>,
) -> impl Iterator<Item = Face> {
    let style = FaceStyle { weight: Some(weight), ..FaceStyle::default() };
    let candidates = fonts.find_fallbacks(character, weight, language).into_iter();
    candidates.filter_map(move |installed| style.open_face(fonts, &installed, "").ok())
}

/// One face of a font file, for use by another text renderer.
pub struct FontFile {
    /// A name that is unique among faces.
    pub name: String,
    pub bytes: Bytes,
    pub index: u32,
}

/// Finds a regular-weight face that has outlines for `character`.
pub fn find_fallback_file(fonts: &dyn InstalledFonts, character: &str) -> Option<FontFile> {
    for mut face in load_fallbacks(fonts, character, REGULAR_WEIGHT, None) {
        if face.query_support(character) == Ok(CharacterSupport::Outlines) {
            return Some(FontFile {
                name: format!("{}#{}", face.name, face.index),
                bytes: face.bytes,
                index: face.index,
            });
        }
    }
    None
}
