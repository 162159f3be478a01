//! Arranges lines of text: freely as the parts of a shape, or fitted into the cells of a texture.

use kurbo::{Rect, Vec2};
use unicode_segmentation::UnicodeSegmentation;

use super::chain::FontChain;
use super::shaping::{ShapedLine, shape_line};
use super::{StyledText, TextAlignment};
use crate::bake::field::{CellGrid, GridCell};
use crate::bake::shape::overlaps::{choose_band_height, find_overlapping_pairs};
use crate::bake::shape::{Artwork, Part, PlacedOutline, unite_bounds};
use crate::base::assets::InstalledFonts;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::picture::Size;
use crate::base::texture::{Extent, Format, Kind};

/// The em size as a fraction of a cell's side or a line's height.
const EM_FRACTION: f64 = 0.75;
/// Default leading in ems. With it, each line of a texture is `size=` texels high.
pub const DEFAULT_LEADING: f64 = 1.0 / EM_FRACTION;
const TILESET_COLUMNS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arrangement {
    /// One character, centered on its bounding box.
    Character,
    /// Vertically stacked lines, in a texture as wide as the longest.
    Lines,
    /// A square cell for each character.
    Tileset,
    /// A layer for each character.
    Atlas,
}

/// The texture that text is to be fitted into.
pub struct TextFrame {
    pub arrangement: Arrangement,
    /// The side of a character, cell or layer, or the height of a line, in texels.
    pub size: usize,
    /// Minimum distance from the glyphs to the border, in texels.
    pub margin: f64,
    pub format: Format,
}

pub fn lay_out_text(
    text: &StyledText,
    frame: &TextFrame,
    fonts: &dyn InstalledFonts,
    warnings: &mut Vec<Diagnostic>,
) -> Result<CellGrid> {
    let mut chain = FontChain::new(text, fonts, warnings)?;
    let midline = chain.get_primary_face().get_midline();
    let side = frame.size;
    let flat = |width, height| Extent { width, height, layers: 1, kind: Kind::Flat, format: frame.format };

    let (cells, extent) = match frame.arrangement {
        Arrangement::Lines => {
            let paragraph = Paragraph::new(text, &mut chain)?;
            let (cell_size, cell) = frame.fit_paragraph(&paragraph, midline);
            return Ok(CellGrid {
                extent: flat(cell_size.width, cell_size.height),
                cell_size,
                cells: vec![cell],
            });
        }
        Arrangement::Character => (
            frame.fit_characters(&shape_characters(text, &mut chain)?, None, text.alignment),
            flat(side, side),
        ),
        Arrangement::Atlas => {
            let cells =
                frame.fit_characters(&shape_characters(text, &mut chain)?, Some(midline), text.alignment);
            let extent = Extent { layers: cells.len(), kind: Kind::Array, ..flat(side, side) };
            (cells, extent)
        }
        Arrangement::Tileset => {
            let cells =
                frame.fit_characters(&shape_characters(text, &mut chain)?, Some(midline), text.alignment);
            let rows = cells.len().div_ceil(TILESET_COLUMNS).max(TILESET_COLUMNS);
            (cells, flat(TILESET_COLUMNS * side, rows * side))
        }
    };
    Ok(CellGrid { extent, cell_size: Size::new(side, side), cells })
}

fn shape_characters(text: &StyledText, chain: &mut FontChain) -> Result<Vec<ShapedLine>> {
    let mut lines = Vec::new();
    for character in text.text.graphemes(true) {
        let line = shape_line(character, text, chain)?;
        check_overlaps(line.iter_glyphs())?;
        lines.push(line);
    }
    Ok(lines)
}

/// Checks `glyphs` against `limits::OVERLAPPING_GLYPHS`, because resolving each overlapping pair costs time and
/// memory.
fn check_overlaps<'a>(glyphs: impl Iterator<Item = &'a PlacedOutline>) -> Result<()> {
    let bounds: Vec<Rect> = glyphs.filter_map(PlacedOutline::get_bounds).collect();
    let mut counts = vec![0; bounds.len()];
    for [a, b] in find_overlapping_pairs(&bounds, choose_band_height(&bounds)) {
        counts[a] += 1;
        counts[b] += 1;
        limits::OVERLAPPING_GLYPHS.check_amount(counts[a].max(counts[b]), "the text")?;
    }
    Ok(())
}

/// Vertically stacked lines, in ems. The origin is at their horizontal center, midway between the first and last
/// baselines.
struct Paragraph {
    lines: Vec<ShapedLine>,
    width: f64,
    /// Distance from the first baseline to the last.
    baseline_span: f64,
}

impl Paragraph {
    fn new(text: &StyledText, chain: &mut FontChain) -> Result<Self> {
        let mut lines: Vec<ShapedLine> =
            text.text.split('\n').map(|line| shape_line(line, text, chain)).collect::<Result<_>>()?;
        let baseline_span = (lines.len() - 1) as f64 * text.leading.0;
        let mut spans = Vec::new();
        for (index, line) in lines.iter_mut().enumerate() {
            let baseline = Rect::new(0.0, 0.0, line.advance, 0.0).abs();
            let span = line.compute_bounds().map_or(baseline, |bounds| bounds.union(baseline));
            let anchor = match text.alignment {
                TextAlignment::Left => 0.0,
                TextAlignment::Center => span.center().x,
                TextAlignment::Right => line.advance,
            };
            let shift = Vec2::new(-anchor, baseline_span / 2.0 - index as f64 * text.leading.0);
            line.translate_glyphs(shift);
            spans.push(span + shift);
        }
        let total_bounds = unite_bounds(spans).unwrap_or_default();
        lines.iter_mut().for_each(|line| line.translate_glyphs(Vec2::new(-total_bounds.center().x, 0.0)));
        check_overlaps(lines.iter().flat_map(ShapedLine::iter_glyphs))?;
        Ok(Self { lines, width: total_bounds.width(), baseline_span })
    }
}

/// Builds a part for each non-empty cluster, in reading order, in ems from the center of the text's bounds.
pub fn build_text_artwork(
    text: &StyledText,
    fonts: &dyn InstalledFonts,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Artwork> {
    let Paragraph { lines, .. } = Paragraph::new(text, &mut FontChain::new(text, fonts, warnings)?)?;
    let center = compute_text_bounds(&lines).center().to_vec2();
    let mut parts: Vec<Part> = Vec::new();
    for (index, (mut line, source_text)) in lines.into_iter().zip(text.text.split('\n')).enumerate() {
        line.translate_glyphs(-center);
        line.clusters.sort_by_key(|cluster| cluster.start);
        let mut previous_start = None;
        for mut cluster in line.clusters {
            cluster.glyphs.retain(|glyph| glyph.get_bounds().is_some());
            if cluster.glyphs.is_empty() {
                continue;
            }
            let starts_word = previous_start
                .is_none_or(|start| source_text[start..cluster.start].contains(char::is_whitespace));
            let word = parts.last().map_or(0, |last| last.word + usize::from(starts_word));
            parts.push(Part { outlines: cluster.glyphs, color: [1.0; 4], word, line: index });
            previous_start = Some(cluster.start);
        }
    }
    Ok(Artwork { parts })
}

fn compute_text_bounds(lines: &[ShapedLine]) -> Rect {
    unite_bounds(lines.iter().filter_map(ShapedLine::compute_bounds)).unwrap_or_default()
}

impl TextFrame {
    /// Returns the texels per em: the default, or fewer if `extent` ems would not fit in `space` texels.
    fn compute_em_size(&self, extent: f64, space: f64) -> f64 {
        (self.size as f64 * EM_FRACTION).min((space - 2.0 * self.margin) / extent)
    }

    /// Returns the baseline y that centers `midline`, clamped so that `bounds` stays inside the margin.
    fn compute_baseline(&self, bounds: Rect, em: f64, midline: f64, height: f64) -> f64 {
        (height / 2.0 - midline * em)
            .min(height - self.margin - bounds.y1 * em)
            .max(self.margin - bounds.y0 * em)
    }

    /// Builds a square cell for each character, at one scale. If `midline` is `None`, the bounds are centered.
    fn fit_characters(
        &self,
        characters: &[ShapedLine],
        midline: Option<f64>,
        alignment: TextAlignment,
    ) -> Vec<GridCell> {
        let side = self.size as f64;
        let total_bounds = compute_text_bounds(characters);
        let max_width = characters
            .iter()
            .filter_map(ShapedLine::compute_bounds)
            .map(|bounds| bounds.width())
            .fold(0.0, f64::max);
        let em = self.compute_em_size(max_width.max(total_bounds.height()), side);
        let baseline =
            self.compute_baseline(total_bounds, em, midline.unwrap_or(total_bounds.center().y), side);
        let build_cell = |character: &ShapedLine| {
            let bounds = character.compute_bounds().unwrap_or_default();
            let left = match alignment {
                TextAlignment::Left => self.margin - bounds.x0 * em,
                TextAlignment::Center => side / 2.0 - bounds.center().x * em,
                TextAlignment::Right => side - self.margin - bounds.x1 * em,
            };
            GridCell {
                outlines: character.iter_glyphs().cloned().collect(),
                scale: em,
                origin: Vec2::new(left, baseline),
            }
        };
        characters.iter().map(build_cell).collect()
    }

    fn fit_paragraph(&self, paragraph: &Paragraph, midline: f64) -> (Size, GridCell) {
        let height = (self.size as f64 * (1.0 + paragraph.baseline_span * EM_FRACTION)).round();
        let bounds = compute_text_bounds(&paragraph.lines);
        let em = self.compute_em_size(bounds.height(), height);
        let width = (paragraph.width * em + 2.0 * self.margin).ceil();
        let origin = Vec2::new(width / 2.0, self.compute_baseline(bounds, em, midline, height));
        let outlines = paragraph.lines.iter().flat_map(ShapedLine::iter_glyphs).cloned().collect();
        (Size::new(width as usize, height as usize), GridCell { outlines, scale: em, origin })
    }
}
