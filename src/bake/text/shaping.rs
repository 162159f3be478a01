//! Shapes one line of text into positioned outlines: direction, font fallback, ligatures and kerning.

use std::ops::Range;

use harfrust::Direction;
use kurbo::{Rect, Vec2};
use unicode_bidi::ParagraphBidiInfo;
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use super::StyledText;
use super::chain::FontChain;
use super::marks::stack_marks;
use super::tracking::{TrackingPoints, select_features};
use crate::bake::shape::{PlacedOutline, unite_bounds};
use crate::base::diagnostic::Result;

/// The glyphs of one character, or of several that a ligature has joined.
pub struct Cluster {
    pub glyphs: Vec<PlacedOutline>,
    /// Byte offset of the cluster in the text of its line.
    pub start: usize,
}

/// Clusters from left to right, measured in ems from the start of the baseline.
#[derive(Default)]
pub struct ShapedLine {
    pub clusters: Vec<Cluster>,
    pub advance: f64,
}

impl ShapedLine {
    pub fn iter_glyphs(&self) -> impl Iterator<Item = &PlacedOutline> {
        self.clusters.iter().flat_map(|cluster| &cluster.glyphs)
    }

    /// Returns the bounding box of the glyphs, or `None` if all are empty.
    pub fn compute_bounds(&self) -> Option<Rect> {
        unite_bounds(self.iter_glyphs().filter_map(PlacedOutline::get_bounds))
    }

    pub fn translate_glyphs(&mut self, offset: Vec2) {
        for glyph in self.clusters.iter_mut().flat_map(|cluster| &mut cluster.glyphs) {
            glyph.offset += offset;
        }
    }
}

/// Characters that can be shaped together.
struct ScriptRun {
    bytes: Range<usize>,
    face: usize,
    script: Option<Script>,
}

pub fn shape_line(text: &str, style: &StyledText, chain: &mut FontChain) -> Result<ShapedLine> {
    // Each control character becomes as many spaces as it has bytes, so that cluster offsets stay valid.
    let blank = |character: char| {
        if character.is_control() { " ".repeat(character.len_utf8()) } else { character.into() }
    };
    let text: String = text.chars().map(blank).collect();
    let mut line = ShapedLine::default();
    if text.is_empty() {
        return Ok(line);
    }
    let tracking_points = TrackingPoints::new(&text);
    let bidi = ParagraphBidiInfo::new(&text, None);
    let (levels, bidi_runs) = bidi.visual_runs(0..text.len());
    for bidi_run in bidi_runs {
        let direction =
            if levels[bidi_run.start].is_rtl() { Direction::RightToLeft } else { Direction::LeftToRight };
        let mut runs = split_script_runs(&text, bidi_run, chain)?;
        if direction == Direction::RightToLeft {
            runs.reverse();
        }
        for run in runs {
            let face = chain.get_face_mut(run.face);
            let features = select_features(style, run.script);
            let shaped =
                face.shape_text(&text[run.bytes.clone()], direction, &features, style.language.as_deref())?;
            for cluster in shaped.chunk_by(|a, b| a.cluster == b.cluster) {
                let start = run.bytes.start + cluster[0].cluster;
                if line.clusters.last().is_some_and(|left| tracking_points.has_gap(left.start, start)) {
                    line.advance += style.tracking.0;
                }
                let mut glyphs = Vec::new();
                for glyph in cluster {
                    let offset = Vec2::new(line.advance, 0.0) + glyph.offset;
                    glyphs.push(PlacedOutline { outline: glyph.outline.clone(), offset });
                    line.advance += glyph.advance;
                }
                if face.is_embedded {
                    stack_marks(&mut glyphs);
                }
                line.clusters.push(Cluster { glyphs, start });
            }
        }
    }
    Ok(line)
}

fn split_script_runs(text: &str, bidi_run: Range<usize>, chain: &mut FontChain) -> Result<Vec<ScriptRun>> {
    let mut runs: Vec<ScriptRun> = Vec::new();
    for (offset, character) in text[bidi_run.clone()].grapheme_indices(true) {
        let bytes = bidi_run.start + offset..bidi_run.start + offset + character.len();
        let (face, script) = (chain.find_face(character)?, detect_script(character));
        match runs.last_mut() {
            Some(run) if run.face == face && run.script.zip(script).is_none_or(|(a, b)| a == b) => {
                run.bytes.end = bytes.end;
                run.script = run.script.or(script);
            }
            _ => runs.push(ScriptRun { bytes, face, script }),
        }
    }
    Ok(runs)
}

/// Returns the script of `character`, or `None` if it is Common, Inherited or Unknown.
pub fn detect_script(character: &str) -> Option<Script> {
    let mut scripts = character.chars().map(|part| part.script());
    scripts.find(|script| !matches!(script, Script::Common | Script::Inherited | Script::Unknown))
}
