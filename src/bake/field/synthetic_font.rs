//! Rasterizes polygons with fontdue, by generating a font whose only glyph consists of them.
//!
//! fontdue reads only whole fonts: it loads every glyph eagerly, does not support variations and cannot position a
//! glyph at a subtexel offset.

use kurbo::Point;

/// The side of the square that is rasterized, in texels. It keeps fontdue within the sizes that its
/// f32 indices can address.
pub const TILE: usize = 256;
/// Font units per texel. A tile is then one em at TrueType's maximum `unitsPerEm`.
const UNITS_PER_TEXEL: usize = 64;

/// The coverage of the non-empty rectangle of a tile.
pub struct TileCoverage {
    pub left: usize,
    pub bottom: usize,
    width: usize,
    bytes: Vec<u8>,
}

impl TileCoverage {
    pub fn iter_rows_from_bottom(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.rchunks(self.width.max(1))
    }
}

/// Rasterizes `polygons`, given in texels from the tile's bottom left and inside it. Returns `None` if they cover
/// nothing.
pub fn rasterize_tile(polygons: impl Iterator<Item = Vec<Point>>) -> Option<TileCoverage> {
    let mut contours = Vec::new();
    let mut point_count = 0;
    for polygon in polygons {
        let to_units =
            |point: &Point| [point.x, point.y].map(|value| (value * UNITS_PER_TEXEL as f64).round() as i16);
        let mut contour: Vec<[i16; 2]> = polygon.iter().map(to_units).collect();
        contour.dedup();
        if contour.len() < 3 {
            continue;
        }
        point_count += contour.len();
        // This is a glyph's maximum point count. In one tile it is a point per texel, which is full coverage.
        if point_count >= usize::from(u16::MAX) {
            break;
        }
        contours.push(contour);
    }
    if contours.is_empty() {
        return None;
    }
    let font =
        fontdue::Font::from_bytes(build_single_glyph_font(&contours), fontdue::FontSettings::default());
    let (metrics, bytes) = font.expect("the generated font is valid").rasterize_indexed(0, TILE as f32);
    Some(TileCoverage {
        left: metrics.xmin as usize,
        bottom: metrics.ymin as usize,
        width: metrics.width,
        bytes,
    })
}

/// Builds a minimal TrueType file whose glyph 0 is `polygons`.
fn build_single_glyph_font(polygons: &[Vec<[i16; 2]>]) -> Vec<u8> {
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<u8>>();
    let points = polygons.concat();

    let mut glyph = words(&[polygons.len() as u16, 0, 0, 0, 0]);
    let mut count = 0;
    for polygon in polygons {
        count += polygon.len() as u16;
        glyph.extend((count - 1).to_be_bytes());
    }
    let (no_instructions, on_curve) = ([0, 0], 1);
    glyph.extend(no_instructions.into_iter().chain(std::iter::repeat_n(on_curve, points.len())));
    for axis in 0..2 {
        let deltas =
            points.iter().scan(0, |last, point| Some(point[axis] - std::mem::replace(last, point[axis])));
        glyph.extend(deltas.flat_map(i16::to_be_bytes));
    }

    let mut head = [0; 27];
    (head[9], head[25]) = ((TILE * UNITS_PER_TEXEL) as u16, 1); // unitsPerEm, and long offsets in `loca`
    let locations = [0, glyph.len() as u32].map(u32::to_be_bytes).concat();
    let tables = [
        (b"glyf", glyph),
        (b"head", words(&head)),
        (b"hhea", vec![0; 36]),
        (b"loca", locations),
        (b"maxp", words(&[0, 0x5000, 1])),
    ];
    let mut font = words(&[1, 0, tables.len() as u16, 0, 0, 0]);
    let mut offset = font.len() + 16 * tables.len();
    for (tag, table) in &tables {
        font.extend(
            [**tag, [0; 4], (offset as u32).to_be_bytes(), (table.len() as u32).to_be_bytes()].concat(),
        );
        offset += table.len();
    }
    font.extend(tables.into_iter().flat_map(|(_, table)| table));
    font
}
