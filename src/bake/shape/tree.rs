//! A quadtree over the whole plane, whose leaves list the few segments that can be nearest there.
//!
//! One root is a square around the shape's bounds. Four more extend from its sides to infinity. They are subdivided
//! by direction and by the reciprocal of distance, which keeps every cell convex.
//!
//! A point's side of the outline is the parity of the segments that a ray to its left crosses. A leaf stores that
//! parity for all the segments that it does not list. Where the outline passes from a listed segment to an unlisted
//! one, the missing crossings begin at the y of their shared end point. So each entry records which of its ends are
//! to the left of the leaf's center.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, mask32x16, u32x16};
use kurbo::{ParamCurve, Point};

use super::segment::CurveSegment;
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;

/// Number of roots: the square, and then the regions to its right, left, top and bottom.
pub const ROOT_COUNT: usize = 5;
/// A cell with at most this many segments is not subdivided.
const LEAF_CAPACITY: usize = 4;
/// Maximum number of list entries per segment. Subdivision stops at this limit, which keeps the cost linear.
const MAX_GROWTH: f32 = 16.0;
const MAX_DEPTH: u32 = 20;
/// Distance, in half sides of the square, beyond which the nearest segment no longer changes.
const MAX_DISTANCE: f32 = 2048.0;
/// Relative error bound that covers `f32` rounding here and in a shader.
const RELATIVE_EPSILON: f32 = 1e-6;

/// Subdividing a cell samples the 3x3 corners of its quadrants, and then their 4 centers.
const SAMPLE_COUNT: usize = 13;
const FIRST_CENTER: usize = 9;
const SAMPLE_US: [f32; 16] =
    [0.0, 0.5, 1.0, 0.0, 0.5, 1.0, 0.0, 0.5, 1.0, 0.25, 0.75, 0.25, 0.75, 0.0, 0.0, 0.0];
const SAMPLE_VS: [f32; 16] =
    [0.0, 0.0, 0.0, 0.5, 0.5, 0.5, 1.0, 1.0, 1.0, 0.25, 0.25, 0.75, 0.75, 0.0, 0.0, 0.0];

#[derive(Clone, Copy, Debug)]
pub enum TreeLink {
    /// An index into [`Quadtree::nodes`].
    Node(usize),
    Leaf {
        /// A range of [`Quadtree::entries`].
        start: usize,
        end: usize,
        parity: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct LeafEntry {
    pub segment: u32,
    pub starts_left: bool,
    pub ends_left: bool,
}

pub struct Quadtree {
    /// Half the side of the square, whose center is the origin.
    pub half_side: f32,
    /// The first [`ROOT_COUNT`] nodes are the roots. Quadrants are in the order of x + 2y.
    pub nodes: Vec<[TreeLink; 4]>,
    pub entries: Vec<LeafEntry>,
}

/// A segment's bounding volume: its chord with a radius.
#[derive(Clone, Copy)]
struct Capsule {
    segment: u32,
    start: [f32; 2],
    end: [f32; 2],
    radius: f32,
}

#[derive(Clone, Copy)]
struct TreeCell {
    root: usize,
    /// The lower corner and the side, in the root's coordinates from 0 to 1.
    corner: [f32; 2],
    side: f32,
    depth: u32,
    /// The x that the segments' end points are compared with.
    center_x: f32,
    parity: bool,
    /// Maximum total length of the descendants' lists, as a multiple of this cell's list length.
    growth_budget: f32,
}

struct TreeBuilder<'a> {
    segments: &'a [CurveSegment],
    tree: Quadtree,
    level: Level,
    deadline: Deadline,
    /// A stack in which each quadrant's list follows that of its parent cell.
    lists: Vec<Capsule>,
    /// A stack with a mask for each segment of a cell, with a bit for each quadrant that retains it.
    quadrant_masks: Vec<u8>,
    /// For each segment of the cell being subdivided, a lower bound on its distance from each sample.
    lower_bounds: Vec<[f32; 16]>,
}

impl Quadtree {
    /// Builds the tree. `segments` is non-empty, and forms closed curves near the origin whose coordinates are
    /// exact in `f32`.
    pub fn new(segments: &[CurveSegment], deadline: Deadline) -> Result<Self> {
        let capsule = |(segment, index): (&CurveSegment, u32)| Capsule {
            segment: index,
            start: to_f32(segment.curve.p0),
            end: to_f32(segment.curve.p3),
            radius: segment.deviation as f32,
        };
        let lists: Vec<Capsule> = segments.iter().zip(0..).map(capsule).collect();
        let max_coordinate = lists
            .iter()
            .flat_map(|capsule| [capsule.start, capsule.end])
            .flatten()
            .map(f32::abs)
            .fold(0.0, f32::max);
        let nodes = vec![[TreeLink::Node(0); 4]; ROOT_COUNT];
        let tree = Self { half_side: max_coordinate * 1.01, nodes, entries: Vec::new() };
        let mut builder = TreeBuilder {
            segments,
            tree,
            level: Level::new(),
            deadline,
            lists,
            quadrant_masks: Vec::new(),
            lower_bounds: Vec::new(),
        };
        for root in 0..ROOT_COUNT {
            let cell = TreeCell {
                root,
                corner: [0.0; 2],
                side: 1.0,
                depth: 0,
                center_x: f32::NEG_INFINITY,
                parity: false,
                growth_budget: MAX_GROWTH,
            };
            builder.tree.nodes[root] = builder.subdivide_cell(cell, 0..segments.len());
        }
        deadline.check_expiry()?;
        Ok(builder.tree)
    }

    /// Returns the points at the coordinates (`us`, `vs`) of `root`.
    #[inline(always)]
    fn map_to_plane<S: Simd>(&self, root: usize, us: f32x16<S>, vs: f32x16<S>) -> (f32x16<S>, f32x16<S>) {
        let across = us * 2.0 - 1.0;
        let out = f32x16::splat(us.simd, self.half_side) / vs.max(MAX_DISTANCE.recip());
        match root {
            0 => (across * self.half_side, (vs * 2.0 - 1.0) * self.half_side),
            1 => (out, across * out),
            2 => (-out, across * out),
            3 => (across * out, out),
            _ => (across * out, -out),
        }
    }
}

fn to_f32(point: Point) -> [f32; 2] {
    [point.x as f32, point.y as f32]
}

impl TreeBuilder<'_> {
    fn build_link(&mut self, cell: TreeCell, list: Range<usize>) -> TreeLink {
        if list.len() > LEAF_CAPACITY
            && cell.growth_budget > 1.0
            && cell.depth < MAX_DEPTH
            && !self.deadline.is_expired()
        {
            let quadrants = self.subdivide_cell(cell, list);
            self.tree.nodes.push(quadrants);
            return TreeLink::Node(self.tree.nodes.len() - 1);
        }
        let start = self.tree.entries.len();
        self.tree.entries.extend(self.lists[list].iter().map(|capsule| LeafEntry {
            segment: capsule.segment,
            starts_left: capsule.start[0] < cell.center_x,
            ends_left: capsule.end[0] < cell.center_x,
        }));
        TreeLink::Leaf { start, end: self.tree.entries.len(), parity: cell.parity }
    }

    fn subdivide_cell(&mut self, cell: TreeCell, list: Range<usize>) -> [TreeLink; 4] {
        let first_mask = self.quadrant_masks.len();
        let (center_xs, flips) = dispatch!(self.level, simd => self.cull_segments(simd, &cell, list.clone()));
        let entry_count: u32 = self.quadrant_masks[first_mask..].iter().map(|mask| mask.count_ones()).sum();
        let (base, half) = (self.lists.len(), cell.side / 2.0);
        let mut links = [TreeLink::Node(0); 4];
        for (index, link) in links.iter_mut().enumerate() {
            for (position, mask_index) in list.clone().zip(first_mask..) {
                if self.quadrant_masks[mask_index] >> index & 1 != 0 {
                    self.lists.push(self.lists[position]);
                }
            }
            let quadrant = TreeCell {
                root: cell.root,
                corner: [
                    cell.corner[0] + (index % 2) as f32 * half,
                    cell.corner[1] + (index / 2) as f32 * half,
                ],
                side: half,
                depth: cell.depth + 1,
                center_x: center_xs[index],
                parity: cell.parity ^ (flips >> index & 1 != 0),
                growth_budget: cell.growth_budget * list.len() as f32 / entry_count as f32,
            };
            *link = self.build_link(quadrant, base..self.lists.len());
            self.lists.truncate(base);
        }
        self.quadrant_masks.truncate(first_mask);
        links
    }

    /// Pushes a quadrant mask for each segment. Returns the x of each quadrant's center, and a bit for each
    /// quadrant whose parity differs from the cell's.
    ///
    /// A segment is culled if some point of the outline is nearer at all four corners. The region where a point is
    /// nearer than a segment is convex, so that holds for the whole quadrant.
    #[inline(always)]
    fn cull_segments<S: Simd>(&mut self, simd: S, cell: &TreeCell, list: Range<usize>) -> ([f32; 4], u8) {
        let us = f32x16::simd_from(simd, SAMPLE_US) * cell.side + cell.corner[0];
        let vs = f32x16::simd_from(simd, SAMPLE_VS) * cell.side + cell.corner[1];
        let (xs, ys) = self.tree.map_to_plane(cell.root, us, vs);
        let margins = (xs.abs() + ys.abs() + self.tree.half_side) * RELATIVE_EPSILON;
        let mut upper_bounds = [margins; SAMPLE_COUNT];
        for (upper_bound, [x, y]) in upper_bounds.iter_mut().zip(self.measure_distances(list.clone(), xs, ys))
        {
            *upper_bound += ((xs - x) * (xs - x) + (ys - y) * (ys - y)).sqrt();
        }

        let mut flips = 0;
        for (capsule, &bounds) in self.lists[list].iter().zip(&self.lower_bounds) {
            let bounds = f32x16::simd_from(simd, bounds);
            let mut dominated = 0;
            for &upper_bound in &upper_bounds {
                let farther = bounds.simd_gt(upper_bound).to_bitmask();
                dominated |= farther & farther >> 1 & farther >> 3 & farther >> 4;
            }
            // The quadrants' first corners are samples 0, 1, 3 and 4.
            let culled = (dominated & 0b11 | dominated >> 1 & 0b1100) as u8;
            self.quadrant_masks.push(!culled & 0b1111);
            flips ^= capsule.test_ends_below_left(f32x16::splat(simd, cell.center_x), ys);
            flips ^=
                culled & capsule.test_ray_crossing(xs, ys) | !culled & capsule.test_ends_below_left(xs, ys);
        }
        ([xs[FIRST_CENTER], xs[FIRST_CENTER + 1], xs[FIRST_CENTER + 2], xs[FIRST_CENTER + 3]], flips)
    }

    /// Fills [`Self::lower_bounds`], and returns an approximately nearest outline point for each sample.
    #[inline(always)]
    fn measure_distances<S: Simd>(
        &mut self,
        list: Range<usize>,
        xs: f32x16<S>,
        ys: f32x16<S>,
    ) -> [[f32; 2]; SAMPLE_COUNT] {
        let splat = |value: f32| f32x16::splat(xs.simd, value);
        let (mut min_distances, mut fractions) = (splat(f32::INFINITY), splat(0.0));
        let mut nearest_segments = u32x16::splat(xs.simd, self.lists[list.start].segment);
        self.lower_bounds.clear();
        for capsule in &self.lists[list] {
            let [dx, dy] = capsule.get_chord();
            let (x, y) = (xs - capsule.start[0], ys - capsule.start[1]);
            let inverse = (dx * dx + dy * dy).max(f32::MIN_POSITIVE).recip();
            let fraction = ((x * dx + y * dy) * inverse).max(0.0).min(1.0);
            let (x, y) = (x - fraction * dx, y - fraction * dy);
            let distance = (x * x + y * y).sqrt();
            self.lower_bounds.push((distance - capsule.radius).to_array());
            let is_nearer = distance.simd_lt(min_distances);
            min_distances = min_distances.min(distance);
            fractions = is_nearer.select(fraction, fractions);
            nearest_segments = is_nearer.select(u32x16::splat(xs.simd, capsule.segment), nearest_segments);
        }
        let mut points = [[0.0; 2]; SAMPLE_COUNT];
        for ((point, segment), fraction) in
            points.iter_mut().zip(nearest_segments.to_array()).zip(fractions.to_array())
        {
            *point = to_f32(self.segments[segment as usize].curve.eval(fraction.into()));
        }
        points
    }
}

/// Returns a bit for each quadrant, from the samples at the quadrants' centers.
#[inline(always)]
fn extract_center_bits<S: Simd>(mask: mask32x16<S>) -> u8 {
    (mask.to_bitmask() >> FIRST_CENTER) as u8
}

impl Capsule {
    #[inline(always)]
    fn get_chord(&self) -> [f32; 2] {
        [self.end[0] - self.start[0], self.end[1] - self.start[1]]
    }

    /// Returns a bit for each quadrant's center (x, y), set if exactly one end point is left of x and no higher
    /// than y.
    #[inline(always)]
    fn test_ends_below_left<S: Simd>(&self, xs: f32x16<S>, ys: f32x16<S>) -> u8 {
        let start = xs.simd_gt(self.start[0]) & ys.simd_ge(self.start[1]);
        let end = xs.simd_gt(self.end[0]) & ys.simd_ge(self.end[1]);
        extract_center_bits(start ^ end)
    }

    /// Returns a bit for each quadrant's center outside the capsule, set if the ray to its left crosses the
    /// capsule.
    #[inline(always)]
    fn test_ray_crossing<S: Simd>(&self, xs: f32x16<S>, ys: f32x16<S>) -> u8 {
        let [dx, dy] = self.get_chord();
        let spans = ys.simd_ge(self.start[1]) ^ ys.simd_ge(self.end[1]);
        let side = (xs - self.start[0]) * dy - (ys - self.start[1]) * dx;
        extract_center_bits(spans & (side * dy.signum()).simd_gt(0.0))
    }
}
