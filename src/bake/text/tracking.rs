//! Determines where `tracking=` adds space, following CSS `letter-spacing`.

use std::collections::BTreeMap;

use harfrust::Feature;
use skrifa::Tag;
use unicode_script::Script;
use unicode_segmentation::UnicodeSegmentation;

use super::StyledText;
use super::shaping::detect_script;

/// The scripts whose letters join, as CSS Text lists them.
const CURSIVE_SCRIPTS: [Script; 7] = [
    Script::Arabic,
    Script::Hanifi_Rohingya,
    Script::Mandaic,
    Script::Mongolian,
    Script::Nko,
    Script::Phags_Pa,
    Script::Syriac,
];

/// Ligature features, which would leave some letters unspaced.
const OPTIONAL_LIGATURES: [&[u8; 4]; 3] = [b"liga", b"clig", b"calt"];

fn is_cursive(script: Option<Script>) -> bool {
    script.is_some_and(|script| CURSIVE_SCRIPTS.contains(&script))
}

/// Returns the OpenType features for a run of `script`. `style.features` come last, so they take precedence.
pub fn select_features(style: &StyledText, script: Option<Script>) -> Vec<Feature> {
    let mut features = Vec::new();
    if style.tracking.0 != 0.0 && !is_cursive(script) {
        features.extend(OPTIONAL_LIGATURES.map(|tag| Feature::new(Tag::new(tag), 0, ..)));
    }
    features.extend_from_slice(&style.features);
    features
}

/// Maps the byte offset of each grapheme cluster in a line to whether tracking is added to the cluster's right.
pub struct TrackingPoints(BTreeMap<usize, bool>);

impl TrackingPoints {
    pub fn new(line: &str) -> Self {
        // Digits and punctuation inherit the preceding script or, at the start of the line, the line's first
        // script.
        let mut script = detect_script(line);
        let mut points = BTreeMap::new();
        for (offset, grapheme) in line.grapheme_indices(true) {
            script = detect_script(grapheme).or(script);
            points.insert(offset, !is_cursive(script) || grapheme.starts_with(char::is_whitespace));
        }
        Self(points)
    }

    /// Whether tracking separates the adjacent glyph clusters that start at the bytes `left` and `right`.
    /// An Indic conjunct is several glyph clusters in one grapheme cluster, and is not separated.
    pub fn has_gap(&self, left: usize, right: usize) -> bool {
        let is_spaced = self.0.range(..=left).next_back().is_some_and(|(_, &is_spaced)| is_spaced);
        is_spaced && self.0.contains_key(&left.max(right))
    }
}
