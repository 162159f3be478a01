//! Reads a shape's texels on the CPU, as `shape.glsl` does on the GPU.

use kurbo::{CubicBez, Point, Rect};

use super::segment::CurveSegment;
use super::table::{RECORD_TEXELS, WORD_BIAS};

pub struct ShapeReader<'a> {
    texels: &'a [[u8; 16]],
}

pub struct ShapeSample {
    /// Signed distance, negative inside.
    pub distance: f64,
    /// Index of the part whose edge is nearest.
    pub part: usize,
}

impl<'a> ShapeReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { texels: bytes.as_chunks().0 }
    }

    fn read_floats(&self, address: usize) -> [f64; 4] {
        bytemuck::cast::<_, [f32; 4]>(self.texels[address]).map(f64::from)
    }

    /// Reads the word at `index` from `address`. Returns `None` for the padding after a list.
    fn read_word(&self, address: usize, index: usize) -> Option<usize> {
        let bits = bytemuck::cast::<_, [u32; 4]>(self.texels[address + index / 4])[index % 4];
        bits.checked_sub(WORD_BIAS).map(|word| word as usize)
    }

    /// Returns the bounding box of the whole shape.
    pub fn read_bounds(&self) -> Rect {
        let [x, y, width, height] = self.read_floats(1);
        Rect::from_center_size((x, y), (width, height))
    }

    pub fn read_part_count(&self) -> usize {
        self.read_floats(3)[0] as usize
    }

    /// Returns the distance from `point` to the whole shape, and the nearest part.
    pub fn sample_point(&self, point: Point) -> ShapeSample {
        self.search_record(0, point).expect("the shape table has no dangling addresses")
    }

    pub(super) fn search_record(&self, record: usize, position: Point) -> Option<ShapeSample> {
        let [x, y, half_side, _] = self.read_floats(record * RECORD_TEXELS);
        let tree = self.read_word(record * RECORD_TEXELS, 3)?;
        let point = Point::new(position.x - x, position.y - y);
        let (root, mut u, mut v) = find_root(point, half_side);
        let mut link = 4 * root;
        while link & 1 == 0 {
            let (is_right, is_upper) = (u >= 0.5, v >= 0.5);
            link = self.read_word(tree + (link >> 2), usize::from(is_right) + 2 * usize::from(is_upper))?;
            u = 2.0 * u - f64::from(is_right);
            v = 2.0 * v - f64::from(is_upper);
        }

        let mut is_inside = link & 2 != 0;
        let mut min_squared = f64::INFINITY;
        let mut nearest = tree;
        for index in 0.. {
            let entry = self.read_word(tree + (link >> 2), index)?;
            let address = tree + (entry >> 3);
            let ([x0, y0, x1, y1], [x2, y2, x3, y3]) =
                (self.read_floats(address), self.read_floats(address + 1));
            let closest =
                CurveSegment::new(CubicBez::new((x0, y0), (x1, y1), (x2, y2), (x3, y3))).find_nearest(point);
            let (starts_below, ends_below) = (y0 <= point.y, y3 <= point.y);
            let is_right_of_curve = (closest.velocity.cross(closest.offset) < 0.0) == starts_below;
            let is_right = point.x > x0.max(x3) || (point.x >= x0.min(x3) && is_right_of_curve);
            is_inside ^= starts_below != ends_below && is_right;
            is_inside ^= (starts_below && entry & 1 != 0) != (ends_below && entry & 2 != 0);
            if closest.offset.hypot2() <= min_squared {
                min_squared = closest.offset.hypot2();
                nearest = address;
            }
            if entry & 4 != 0 {
                break;
            }
        }
        let distance = if root == 0 && is_inside { -min_squared.sqrt() } else { min_squared.sqrt() };
        Some(ShapeSample { distance, part: self.read_floats(nearest + 2)[0] as usize })
    }
}

/// Returns the index of the root that contains `point`, and the point's (u, v) coordinates in it.
fn find_root(point: Point, half_side: f64) -> (usize, f64, f64) {
    let is_horizontal = point.x.abs() > point.y.abs();
    let (major, minor) = if is_horizontal { (point.x, point.y) } else { (point.y, point.x) };
    if major.abs() <= half_side {
        return (0, 0.5 + 0.5 * point.x / half_side, 0.5 + 0.5 * point.y / half_side);
    }
    let root = if is_horizontal { 1 } else { 3 } + usize::from(major < 0.0);
    (root, 0.5 + 0.5 * minor / major.abs(), half_side / major.abs())
}
