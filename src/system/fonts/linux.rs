//! Queries installed fonts through fontconfig. Each query lists as few fonts as possible.

use std::collections::{BTreeSet, HashSet};
use std::ffi::CString;

use fontconfig::{
    CharSet, FC_FAMILY, FC_FILE, FC_INDEX, FC_LANG, FC_SLANT, FC_SLANT_ROMAN, FC_WEIGHT, FC_WIDTH,
    Fontconfig, ObjectSet, Pattern, UnicodeCoverage,
};

use crate::base::assets::{Bytes, InstalledFace, InstalledFonts};
use crate::base::diagnostic::Result;

/// Corresponding weights on the CSS and fontconfig scales.
const CSS_WEIGHTS: [f32; 12] = [100., 200., 300., 350., 380., 400., 500., 600., 700., 800., 900., 1000.];
const FONTCONFIG_WEIGHTS: [f32; 12] = [0., 40., 50., 55., 75., 80., 100., 180., 200., 205., 210., 215.];

/// The installed fonts. Empty if fontconfig is not available.
#[derive(Debug, Default)]
pub struct SystemFonts {}

impl InstalledFonts for SystemFonts {
    fn find_family(&self, name: &str) -> Vec<InstalledFace> {
        list_faces(|_, pattern| pattern.add_string(FC_FAMILY, &CString::new(name).ok()?).ok())
            .unwrap_or_default()
    }

    fn list_families(&self) -> Vec<String> {
        let faces = list_faces(|_, _| Some(())).unwrap_or_default();
        let names: BTreeSet<String> = faces.into_iter().map(|face| face.family).collect();
        names.into_iter().collect()
    }

    fn find_fallbacks(&self, character: &str, weight: f32, language: Option<&str>) -> Vec<InstalledFace> {
        list_fallback_faces(character, weight, language).unwrap_or_default()
    }

    fn read_face(&self, face: &InstalledFace) -> Result<Bytes> {
        super::read_font(&face.path)
    }
}

/// Lists the faces that match the constraints that `constrain` adds to the pattern.
fn list_faces(constrain: impl FnOnce(&Fontconfig, &mut Pattern) -> Option<()>) -> Option<Vec<InstalledFace>> {
    let library = Fontconfig::new()?;
    let mut pattern = Pattern::new(&library).ok()?;
    constrain(&library, &mut pattern)?;
    let mut properties = ObjectSet::new(&library).ok()?;
    for property in [FC_FAMILY, FC_FILE, FC_INDEX, FC_WEIGHT, FC_WIDTH, FC_SLANT] {
        properties.add(property).ok()?;
    }
    let fonts = fontconfig::list_fonts(&pattern, Some(&properties)).ok()?;
    Some(fonts.iter().filter_map(|font| convert_face(&font)).collect())
}

/// Lists the faces that contain `character`, in the order of `fc-match --all :charset=...:weight=...:lang=...`.
fn list_fallback_faces(character: &str, weight: f32, language: Option<&str>) -> Option<Vec<InstalledFace>> {
    let base = character.chars().next()?;
    let require_base = |library: &Fontconfig, pattern: &mut Pattern| {
        let mut characters = CharSet::new(library).ok()?;
        characters.add_char(base).ok()?;
        pattern.add_charset(characters).ok()
    };
    let library = Fontconfig::new()?;
    let mut pattern = Pattern::new(&library).ok()?;
    require_base(&library, &mut pattern)?;
    pattern.add_integer(FC_WEIGHT, convert_weight(weight, CSS_WEIGHTS, FONTCONFIG_WEIGHTS) as i32).ok()?;
    if let Some(language) = language {
        pattern.add_string(FC_LANG, &CString::new(to_fontconfig_language(language)).ok()?).ok()?;
    }
    let sorted = pattern.sort_fonts(UnicodeCoverage::NoTrim).ok()?;

    // `sort_fonts` also returns fonts that lack the character, so they are filtered out.
    let files: HashSet<_> = list_faces(require_base)?.into_iter().map(|face| face.path).collect();
    Some(
        sorted
            .iter()
            .filter_map(|font| convert_face(&font))
            .filter(|face| files.contains(&face.path))
            .collect(),
    )
}

/// Converts a lowercase BCP 47 `tag` to fontconfig's form, which has a language and a territory but no script.
fn to_fontconfig_language(tag: &str) -> String {
    let subtags: Vec<&str> = tag.split('-').collect();
    match subtags[..] {
        [language, territory, ..] | [language, _, territory, ..] if territory.len() == 2 => {
            format!("{language}-{territory}")
        }
        ["zh", "hant", ..] => "zh-tw".into(),
        ["zh", "hans", ..] => "zh-cn".into(),
        _ => subtags[0].into(),
    }
}

/// Converts `font` to a face. Returns `None` for a variable font's own entry, whose weight or width is a range.
fn convert_face(font: &Pattern) -> Option<InstalledFace> {
    let index = font.face_index().ok()?.cast_unsigned();
    Some(InstalledFace {
        family: font.get_string(FC_FAMILY).ok()?.into(),
        path: font.filename().ok()?.into(),
        // The upper 16 bits are the 1-based named instance.
        index: index & 0xffff,
        instance: (index as usize >> 16).checked_sub(1),
        weight: convert_weight(font.weight().ok()? as f32, FONTCONFIG_WEIGHTS, CSS_WEIGHTS),
        width: font.width().ok()? as f32,
        is_slanted: font.slant().ok()? != FC_SLANT_ROMAN,
    })
}

fn convert_weight(weight: f32, from: [f32; 12], to: [f32; 12]) -> f32 {
    let above = from.partition_point(|&stop| stop < weight).clamp(1, from.len() - 1);
    let fraction = (weight - from[above - 1]) / (from[above] - from[above - 1]);
    to[above - 1] + fraction.clamp(0.0, 1.0) * (to[above] - to[above - 1])
}
