//! One face of a font file: its glyphs, their outlines, and shaping with it.

use std::collections::HashMap;
use std::sync::Arc;

use harfrust::{Buffer, Direction, Feature, Language, ShapeOptions, ShaperFont};
use kurbo::{BezPath, Point, Vec2};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::pen::PathStyle;
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::raw::TableProvider;
use skrifa::{FontRef, GlyphId, MetadataProvider, Tag};

use crate::bake::shape::Outline;
use crate::base::assets::Bytes;
use crate::base::diagnostic::{Diagnostic, Result};

/// The default font: Latin, Greek and Cyrillic, then kana.
pub const EMBEDDED: [&[u8]; 2] = [
    include_bytes!("../../../assets/fonts/Inter-Bold.otf"),
    include_bytes!("../../../assets/fonts/BIZUDPGothic-Bold.ttf"),
];

/// The monospaced font for source code.
pub static MONOSPACED: &[u8] = include_bytes!("../../../assets/fonts/JetBrainsMono-Regular.ttf");

pub struct Face {
    /// The name used in diagnostics.
    pub name: String,
    pub bytes: Bytes,
    pub index: u32,
    /// Whether the face is one of [`EMBEDDED`].
    pub is_embedded: bool,
    /// The values of the variation axes. A later value for an axis overrides an earlier one.
    variations: Vec<(Tag, f32)>,
    shaper: harfrust::Font,
    outlines: HashMap<u32, Option<Arc<Outline>>>,
}

/// A glyph after shaping, in ems.
pub struct ShapedGlyph {
    pub outline: Arc<Outline>,
    pub offset: Vec2,
    pub advance: f64,
    /// Byte offset of the first character of the glyph's cluster.
    pub cluster: usize,
}

#[derive(Debug, PartialEq)]
pub enum CharacterSupport {
    Outlines,
    ColorOnly,
    Missing,
}

impl Face {
    pub fn new(name: String, bytes: Bytes, index: u32) -> Result<Self> {
        let bytes = decompress_woff(&name, bytes)?;
        let font = FontRef::from_index((*bytes).as_ref(), index)
            .map_err(|error| report_corrupt_font(&name, error))?;
        let is_complete = |record: &skrifa::raw::TableRecord| {
            font.table_data(record.tag()).is_some() || record.length() == 0
        };
        if !font.table_directory.table_records().iter().all(is_complete) {
            return Err(report_corrupt_font(&name, "the file is truncated"));
        }
        let shaper = harfrust::Font::new(Arc::clone(&bytes), index)
            .filter(|shaper| shaper.units_per_em() > 0 && font.cmap().is_ok())
            .ok_or_else(|| report_corrupt_font(&name, "a required table is missing or invalid"))?;
        if font.cmap().is_ok_and(|cmap| cmap.best_subtable().is_none()) {
            return Err(Diagnostic::error(format!(
                "{name} has no Unicode, symbol or Mac Roman character map"
            ))
            .help("convert the font to a Unicode encoding with a font editor"));
        }
        Ok(Self {
            name,
            bytes,
            index,
            is_embedded: false,
            variations: Vec::new(),
            shaper,
            outlines: HashMap::new(),
        })
    }

    pub fn from_embedded(file: &'static [u8]) -> Result<Self> {
        Ok(Self { is_embedded: true, ..Self::new("the embedded font".into(), Arc::new(file), 0)? })
    }

    /// Sets the values of variation axes. Axes that the face lacks are ignored.
    pub fn set_variations(&mut self, variations: impl IntoIterator<Item = (Tag, f32)>) {
        self.variations.extend(variations);
        let location = self.get_font().axes().location(self.variations.iter().copied());
        self.shaper =
            self.shaper.instance_builder().normalized_coords(location.coords().iter().copied()).build();
        self.outlines.clear();
    }

    pub fn get_font(&self) -> FontRef<'_> {
        FontRef::from_index((*self.bytes).as_ref(), self.index).expect("`Face::new` has parsed this font")
    }

    pub fn has_axis(&self, tag: Tag) -> bool {
        self.get_font().axes().get_by_tag(tag).is_some()
    }

    /// Returns the CSS weight, where 400 is regular.
    pub fn get_weight(&self) -> f32 {
        let chosen =
            self.variations.iter().rfind(|(tag, _)| *tag == Tag::new(b"wght") && self.has_axis(*tag));
        chosen.map_or_else(|| self.get_font().attributes().weight.value(), |&(_, weight)| weight)
    }

    /// Returns the midpoint of the ascent and the descent, in ems above the baseline.
    pub fn get_midline(&self) -> f64 {
        let metrics = self.get_font().metrics(Size::new(1.0), self.get_location());
        f64::from(metrics.ascent + metrics.descent) / 2.0
    }

    fn get_location(&self) -> LocationRef<'_> {
        LocationRef::new(self.shaper.normalized_coords())
    }

    fn get_ems_per_unit(&self) -> f64 {
        f64::from(self.shaper.units_per_em()).recip()
    }

    fn run_shaper(
        &self,
        text: &str,
        direction: Direction,
        features: &[Feature],
        language: Option<&str>,
    ) -> Result<Buffer> {
        let mut buffer = Buffer::new();
        buffer.push_str(text);
        buffer.set_direction(direction);
        buffer.set_language(language.and_then(Language::new));
        buffer.guess_segment_properties();
        harfrust::shape(&ShaperFont::new(&self.shaper), &mut buffer, ShapeOptions::new().features(features))
            .map_err(|error| report_corrupt_font(&self.name, error))?;
        Ok(buffer)
    }

    /// Returns the outline of `glyph` in ems, or `None` if the face has none, not even an empty one.
    fn load_outline(&mut self, glyph: u32) -> Result<Option<Arc<Outline>>> {
        if let Some(cached) = self.outlines.get(&glyph) {
            return Ok(cached.clone());
        }
        let mut outline = None;
        if let Some(source) = self.get_font().outline_glyphs().get(GlyphId::new(glyph)) {
            let mut pen = PathPen { path: BezPath::new(), scale: self.get_ems_per_unit() };
            // In FreeType's style, a variable glyph's points would be rounded to whole font units.
            let settings = DrawSettings::unhinted(Size::unscaled(), self.get_location())
                .with_path_style(PathStyle::HarfBuzz);
            source.draw(settings, &mut pen).map_err(|error| report_corrupt_font(&self.name, error))?;
            outline = Some(Arc::new(Outline::new(pen.path)));
        }
        self.outlines.insert(glyph, outline.clone());
        Ok(outline)
    }

    /// Shapes `text`, and returns its glyphs from left to right.
    pub fn shape_text(
        &mut self,
        text: &str,
        direction: Direction,
        features: &[Feature],
        language: Option<&str>,
    ) -> Result<Vec<ShapedGlyph>> {
        let buffer = self.run_shaper(text, direction, features, language)?;
        let mut glyphs = Vec::new();
        for (info, position) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
            let outline = self.load_outline(info.glyph_id)?.ok_or_else(|| {
                report_corrupt_font(&self.name, format!("glyph {} is missing", info.glyph_id))
            })?;
            glyphs.push(ShapedGlyph {
                outline,
                offset: Vec2::new(position.x_offset.into(), position.y_offset.into())
                    * self.get_ems_per_unit(),
                advance: f64::from(position.x_advance) * self.get_ems_per_unit(),
                cluster: info.cluster as usize,
            });
        }
        Ok(glyphs)
    }

    pub fn query_support(&mut self, character: &str) -> Result<CharacterSupport> {
        let font = self.get_font();
        let color_tables = [b"CBDT", b"sbix", b"COLR", b"SVG "];
        let has_color = color_tables.iter().any(|tag| font.table_data(Tag::new(tag)).is_some());
        let charmap = font.charmap();
        let is_mapped = |part: char| charmap.map(part).is_some_and(|glyph| glyph != GlyphId::NOTDEF);
        if !has_color && character.chars().all(is_mapped) {
            return Ok(CharacterSupport::Outlines);
        }
        // Shaping can compose an accent, or hide a joiner, that the character map lacks. It also reads a
        // Mac Roman map, which `charmap` does not.
        let buffer = self.run_shaper(character, Direction::LeftToRight, &[], None)?;
        if buffer.glyph_infos().iter().any(|info| info.glyph_id == 0) {
            return Ok(CharacterSupport::Missing);
        }
        let mut is_drawn = !has_color || character.trim().is_empty();
        for info in buffer.glyph_infos() {
            is_drawn |= self.load_outline(info.glyph_id)?.is_some_and(|outline| outline.bounds.is_some());
        }
        Ok(if is_drawn { CharacterSupport::Outlines } else { CharacterSupport::ColorOnly })
    }
}

/// Returns the unshaped outline of `character` from [`MONOSPACED`], or else from one of [`EMBEDDED`].
pub fn load_monospaced_outline(character: char) -> Option<Arc<Outline>> {
    for file in [MONOSPACED].into_iter().chain(EMBEDDED) {
        let mut face = Face::from_embedded(file).ok()?;
        if let Some(glyph) = face.get_font().charmap().map(character) {
            return face.load_outline(glyph.to_u32()).ok()?;
        }
    }
    None
}

/// Decompresses a WOFF or WOFF2 file. Returns any other file unchanged.
fn decompress_woff(name: &str, bytes: Bytes) -> Result<Bytes> {
    let compressed = (*bytes).as_ref();
    let decompressed = match compressed.first_chunk() {
        Some(b"wOFF") => wuff::decompress_woff1(compressed),
        Some(b"wOF2") => wuff::decompress_woff2(compressed),
        _ => return Ok(bytes),
    };
    Ok(Arc::new(decompressed.map_err(|_| report_corrupt_font(name, "WOFF decompression failed"))?))
}

fn report_corrupt_font(name: &str, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("{name} is corrupt, or is not a TTF, OTF, TTC, WOFF or WOFF2 font: {cause}"))
}

struct PathPen {
    path: BezPath,
    scale: f64,
}

impl PathPen {
    fn scale_point(&self, x: f32, y: f32) -> Point {
        Point::new(f64::from(x) * self.scale, f64::from(y) * self.scale)
    }
}

impl OutlinePen for PathPen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.scale_point(x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.scale_point(x, y));
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.path.quad_to(self.scale_point(control_x, control_y), self.scale_point(x, y));
    }

    fn curve_to(&mut self, first_x: f32, first_y: f32, second_x: f32, second_y: f32, x: f32, y: f32) {
        self.path.curve_to(
            self.scale_point(first_x, first_y),
            self.scale_point(second_x, second_y),
            self.scale_point(x, y),
        );
    }

    fn close(&mut self) {
        self.path.close_path();
    }
}
