//! Converts RGBA to limited-range BT.709 YUV 4:2:0, with center-sited chroma.

use fearless_simd::{Level, dispatch};

use crate::base::picture::{Picture, Size};

/// A sample is `offset` plus the weighted 8-bit red, green and blue.
#[derive(Clone, Copy)]
pub struct YuvComponent {
    pub weights: [f32; 3],
    pub offset: f32,
}

const RED_WEIGHT: f32 = 0.2126;
const BLUE_WEIGHT: f32 = 0.0722;
const GREEN_WEIGHT: f32 = 1.0 - RED_WEIGHT - BLUE_WEIGHT;

const fn make_component([red, green, blue]: [f32; 3], range: f32, offset: f32) -> YuvComponent {
    YuvComponent { weights: [red * range / 255.0, green * range / 255.0, blue * range / 255.0], offset }
}

pub const LUMA: YuvComponent = make_component([RED_WEIGHT, GREEN_WEIGHT, BLUE_WEIGHT], 219.0, 16.0);
pub const BLUE: YuvComponent =
    make_component([-RED_WEIGHT, -GREEN_WEIGHT, 1.0 - BLUE_WEIGHT], 112.0 / (1.0 - BLUE_WEIGHT), 128.0);
pub const RED: YuvComponent =
    make_component([1.0 - RED_WEIGHT, -GREEN_WEIGHT, -BLUE_WEIGHT], 112.0 / (1.0 - RED_WEIGHT), 128.0);

impl YuvComponent {
    /// Computes the sample from RGB channels that are each summed over `count` pixels.
    #[inline(always)]
    fn compute_sample(self, [red, green, blue]: [u32; 3], count: f32) -> u8 {
        // 16-bit factors let the compiler use SIMD multiply-add instructions.
        let fixed = |index: usize| i32::from((self.weights[index] / count * 32768.0).round() as i16);
        let sum = fixed(0) * red as i32 + fixed(1) * green as i32 + fixed(2) * blue as i32;
        ((sum + ((self.offset + 0.5) * 32768.0) as i32) >> 15) as u8
    }
}

/// Writes the three planes of a frame of `size`, top row first. If `size` is one pixel larger than the image, the
/// last row or column is repeated.
pub fn convert_frame(picture: &Picture<&[u8]>, size: Size, planes: &mut Vec<u8>) {
    let chroma_size = super::planes::compute_chroma_size(size);
    planes.resize(size.area() + 2 * chroma_size.area(), 0);
    let (luma, chroma) = planes.split_at_mut(size.area());
    let (blue, red) = chroma.split_at_mut(chroma_size.area());
    let rows: Vec<&[[u8; 4]]> = picture.rows().collect();
    let bands = luma
        .chunks_mut(2 * size.width)
        .zip(blue.chunks_mut(chroma_size.width).zip(red.chunks_mut(chroma_size.width)));
    for ((luma, (blue, red)), pair) in bands.zip(rows.chunks(2)) {
        let pair = [pair[0], pair[pair.len() - 1]];
        dispatch!(Level::new(), _simd => {
            luma.chunks_mut(size.width).zip(pair).for_each(|(luma, row)| write_luma_row(row, luma));
            write_chroma_rows(pair, blue, red);
        });
    }
}

#[inline(always)]
fn write_luma_row(row: &[[u8; 4]], luma: &mut [u8]) {
    for (sample, &pixel) in luma.iter_mut().zip(row) {
        let pixel = u32::from_le_bytes(pixel);
        *sample = LUMA.compute_sample([pixel & 0xff, pixel >> 8 & 0xff, pixel >> 16 & 0xff], 1.0);
    }
    let last = luma[row.len() - 1];
    luma[row.len()..].fill(last);
}

#[inline(always)]
fn write_chroma_rows([upper, lower]: [&[[u8; 4]]; 2], blue: &mut [u8], red: &mut [u8]) {
    let samples = |block: [[u8; 4]; 4]| {
        // Red and blue are summed in parallel in one `u32`.
        let [a, b, c, d] = block.map(u32::from_le_bytes);
        let sum = |mask: u32| (a & mask) + (b & mask) + (c & mask) + (d & mask);
        let channels = [sum(0x00ff_00ff) & 0xffff, sum(0xff00) >> 8, sum(0x00ff_00ff) >> 16];
        (BLUE.compute_sample(channels, 4.0), RED.compute_sample(channels, 4.0))
    };
    let ((upper_pairs, upper_odd), (lower_pairs, lower_odd)) =
        (upper.as_chunks::<2>(), lower.as_chunks::<2>());
    for ((blue, red), (&[a, b], &[c, d])) in
        blue.iter_mut().zip(red.iter_mut()).zip(upper_pairs.iter().zip(lower_pairs))
    {
        (*blue, *red) = samples([a, b, c, d]);
    }
    if let ([a], [b]) = (upper_odd, lower_odd) {
        (blue[upper_pairs.len()], red[upper_pairs.len()]) = samples([*a, *a, *b, *b]);
    }
}
