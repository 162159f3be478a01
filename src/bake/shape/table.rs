//! Encodes a shape as the texels that `shape.glsl` reads.
//!
//! The table starts with records of [`RECORD_TEXELS`]: the whole shape, an empty part, and then each part.
//!
//! | Texel | Contents |
//! | --- | --- |
//! | 0 | the origin of its tree; half the side of the tree's square; the tree's address, as a word |
//! | 1 | the center and the size of its bounds |
//! | 2 | its color |
//! | 3 | its word and its line; for the whole, the number of parts |
//!
//! The trees follow, shared between equal parts. Each has its nodes, its segments of [`SEGMENT_TEXELS`], and its
//! lists, with addresses relative to its start. A segment has four points, and then its part index in the whole
//! shape's tree, or otherwise the normalized arc length and the speed at each of its ends.
//!
//! A node's word is an address times 4, plus 2 for odd parity, plus 1 for a leaf. A list's word is the address of a
//! segment times 8, plus 4 if it is the last, plus 2 and 1 if its end and its start are left of the leaf's center.

use std::collections::HashMap;
use std::sync::Arc;

use kurbo::{Affine, BezPath, CubicBez, ParamCurveArclen, Point, Rect, Shape as _, Vec2};
use rayon::prelude::*;

use super::segment::CurveSegment;
use super::tree::{Quadtree, TreeLink};
use super::union;
use super::{Artwork, Part, unite_bounds};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;
use crate::base::key::compute_key;
use crate::base::limits;
use crate::base::texture::{Extent, Format, Kind};

/// Texture width in texels, which every WebGL2 device supports.
pub const WIDTH: usize = 2048;
pub const RECORD_TEXELS: usize = 4;
pub const FIRST_PART_RECORD: usize = 2;
const SEGMENT_TEXELS: usize = 3;
/// A word is stored in the bits of a float. This bias makes the float normal, so that no driver flushes it.
pub const WORD_BIAS: u32 = 0x2000_0000;
/// Distance to the placeholder outline of an empty shape.
const EMPTY_SHAPE_DISTANCE: f64 = 1e9;

type Texel = [f32; 4];

pub struct ShapeTable {
    pub texels: Vec<Texel>,
    /// The width and height of the shape's bounds.
    pub size: Vec2,
}

/// Curve segments, each with an annotation texel that is stored after its control points.
#[derive(Default)]
struct AnnotatedSegments {
    segments: Vec<CurveSegment>,
    annotations: Vec<Texel>,
}

struct EncodedTree {
    origin: Vec2,
    half_side: f32,
    texels: Vec<Texel>,
}

/// The outline that equal parts share, relative to the first glyph's origin.
struct PartOutline {
    path: BezPath,
    bounds: Rect,
}

impl ShapeTable {
    pub fn new(artwork: &Artwork, deadline: Deadline) -> Result<Self> {
        let mut indices = HashMap::new();
        let mut distinct: Vec<&Part> = Vec::new();
        let mut outline_indices = Vec::new();
        for part in &artwork.parts {
            let index = *indices.entry(hash_geometry(part)).or_insert(distinct.len());
            if index == distinct.len() {
                distinct.push(part);
            }
            outline_indices.push(index);
        }
        let outlines: Vec<PartOutline> =
            distinct.into_par_iter().map(|part| build_part_outline(part, deadline)).collect::<Result<_>>()?;
        let placed =
            || artwork.parts.iter().zip(&outline_indices).map(|(part, &index)| (part, &outlines[index]));
        let curve_count = placed().map(|(_, outline)| outline.path.elements().len()).sum();
        limits::CURVES.check_amount(curve_count, "this shape")?;

        let paths: Vec<BezPath> =
            placed().map(|(part, outline)| Affine::translate(part.get_origin()) * &outline.path).collect();
        let bounds = unite_bounds(placed().map(|(part, outline)| outline.bounds + part.get_origin()))
            .unwrap_or_default();
        let (whole, parts) = rayon::join(
            || encode_tree(collect_union_segments(&paths, deadline)?, bounds, deadline),
            || {
                outlines
                    .par_iter()
                    .map(|outline| {
                        encode_tree(collect_part_segments(&outline.path), outline.bounds, deadline)
                    })
                    .collect::<Result<Vec<_>>>()
            },
        );
        let (whole, parts) = (whole?, parts?);
        let empty = encode_tree(AnnotatedSegments::default(), Rect::ZERO, deadline)?;

        let mut texels = vec![[0.0; 4]; (FIRST_PART_RECORD + artwork.parts.len()) * RECORD_TEXELS];
        let mut addresses = Vec::new();
        for tree in [&whole, &empty].into_iter().chain(&parts) {
            addresses.push(texels.len());
            texels.extend(&tree.texels);
        }
        let records = texels.as_chunks_mut::<RECORD_TEXELS>().0;
        records[0][0] = whole.encode_header(Vec2::ZERO, addresses[0]);
        records[0][1] = encode_bounds(bounds);
        records[0][3][0] = artwork.parts.len() as f32;
        records[1][0] = empty.encode_header(Vec2::ZERO, addresses[1]);
        for ((part, &index), record) in
            artwork.parts.iter().zip(&outline_indices).zip(&mut records[FIRST_PART_RECORD..])
        {
            *record = [
                parts[index].encode_header(part.get_origin(), addresses[FIRST_PART_RECORD + index]),
                encode_bounds(outlines[index].bounds + part.get_origin()),
                part.color,
                [part.word as f32, part.line as f32, 0.0, 0.0],
            ];
        }
        texels.resize(texels.len().next_multiple_of(WIDTH), [0.0; 4]);
        Ok(Self { texels, size: bounds.size().to_vec2() })
    }

    pub fn get_extent(&self) -> Extent {
        let height = self.texels.len() / WIDTH;
        Extent { width: WIDTH, height, layers: 1, kind: Kind::Flat, format: Format::Rgba32Float }
    }
}

/// Returns a hash that is equal for parts that differ only by a translation.
fn hash_geometry(part: &Part) -> u64 {
    let mut key = 0;
    for placed in &part.outlines {
        let offset = placed.offset - part.get_origin();
        key = compute_key((
            key,
            Arc::as_ptr(&placed.outline),
            (offset.x as f32).to_bits(),
            (offset.y as f32).to_bits(),
        ));
    }
    key
}

fn build_part_outline(part: &Part, deadline: Deadline) -> Result<PartOutline> {
    let path = part.compute_union(deadline)?;
    Ok(PartOutline { bounds: path.bounding_box(), path })
}

fn collect_union_segments(parts: &[BezPath], deadline: Deadline) -> Result<AnnotatedSegments> {
    let exposed = union::find_exposed_curves(parts, deadline)?;
    limits::CURVES.check_amount(exposed.len(), "this shape, split at the intersections of its parts,")?;
    let mut annotated = AnnotatedSegments::default();
    for exposed in exposed {
        CurveSegment::split_into(exposed.curve, &mut annotated.segments);
        annotated.annotations.resize(annotated.segments.len(), [exposed.part as f32, 0.0, 0.0, 0.0]);
    }
    Ok(annotated)
}

fn collect_part_segments(path: &BezPath) -> AnnotatedSegments {
    let mut segments = Vec::new();
    path.segments().for_each(|segment| CurveSegment::split_into(segment, &mut segments));
    let lengths: Vec<f64> = segments.iter().map(|segment| segment.curve.arclen(1e-6)).collect();
    let total: f64 = lengths.iter().sum();
    let mut annotations = Vec::new();
    let mut start = 0.0;
    for (CurveSegment { curve, .. }, length) in segments.iter().zip(lengths) {
        let speeds = [curve.p1 - curve.p0, curve.p3 - curve.p2].map(|side| 3.0 * side.length());
        annotations.push([start, start + length, speeds[0], speeds[1]].map(|value| (value / total) as f32));
        start += length;
    }
    AnnotatedSegments { segments, annotations }
}

fn encode_tree(
    AnnotatedSegments { mut segments, mut annotations }: AnnotatedSegments,
    bounds: Rect,
    deadline: Deadline,
) -> Result<EncodedTree> {
    if segments.is_empty() {
        let point = Point::new(EMPTY_SHAPE_DISTANCE, 0.0);
        segments.push(CurveSegment::new(CubicBez::new(point, point, point, point)));
        annotations.push([0.0; 4]);
    }
    // The tree must be built from the same `f32` values that the shader reads.
    let rounded = |point: Point| Point::new((point.x as f32).into(), (point.y as f32).into());
    let origin = rounded(bounds.center()).to_vec2();
    for segment in &mut segments {
        let CubicBez { p0, p1, p2, p3 } = &mut segment.curve;
        for point in [p0, p1, p2, p3] {
            *point = rounded(*point - origin);
        }
    }
    let tree = Quadtree::new(&segments, deadline)?;

    let first_segment = tree.nodes.len();
    let mut texels = vec![[0.0; 4]; first_segment];
    for (CurveSegment { curve: CubicBez { p0, p1, p2, p3 }, .. }, annotation) in
        segments.iter().zip(annotations)
    {
        let pair = |a: &Point, b: &Point| [a.x, a.y, b.x, b.y].map(|value| value as f32);
        texels.extend([pair(p0, p1), pair(p2, p3), annotation]);
    }
    for (address, links) in tree.nodes.iter().enumerate() {
        texels[address] = links.map(|link| match link {
            TreeLink::Node(index) => encode_word(4 * index),
            TreeLink::Leaf { start, end, parity } => {
                let list = texels.len();
                texels.resize(list + (end - start).div_ceil(4), [0.0; 4]);
                for (index, slot) in (start..end).zip(texels[list..].as_flattened_mut()) {
                    let entry = tree.entries[index];
                    let segment = first_segment + SEGMENT_TEXELS * entry.segment as usize;
                    let flags = 4 * usize::from(index + 1 == end)
                        + 2 * usize::from(entry.ends_left)
                        + usize::from(entry.starts_left);
                    *slot = encode_word(8 * segment + flags);
                }
                encode_word(4 * list + 2 * usize::from(parity) + 1)
            }
        });
    }
    Ok(EncodedTree { origin, half_side: tree.half_side, texels })
}

impl EncodedTree {
    /// Returns the first texel of a record, for this tree translated by `offset`.
    fn encode_header(&self, offset: Vec2, address: usize) -> Texel {
        let origin = self.origin + offset;
        [origin.x as f32, origin.y as f32, self.half_side, encode_word(address)]
    }
}

fn encode_word(number: usize) -> f32 {
    f32::from_bits(number as u32 + WORD_BIAS)
}

fn encode_bounds(bounds: Rect) -> Texel {
    [bounds.center().x, bounds.center().y, bounds.width(), bounds.height()].map(|value| value as f32)
}
