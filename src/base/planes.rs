//! Converts 8-bit planar YUV 4:2:0 frames to RGBA.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::picture::Size;

/// The color matrix, range and chroma siting of a video's samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct YuvCoding {
    pub matrix: YuvMatrix,
    /// Whether levels span 0 to 255 rather than the limited range that starts at 16.
    pub is_full_range: bool,
    /// Whether a chroma sample is sited between its two luma columns rather than on the left one.
    pub is_chroma_centered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum YuvMatrix {
    Bt601,
    Bt709,
    Bt2020,
}

impl YuvMatrix {
    /// Returns the matrix that browsers assume for a video of `size` with no color metadata.
    pub fn infer_from_size(size: Size) -> Self {
        if size.height >= 720 { Self::Bt709 } else { Self::Bt601 }
    }
}

/// Returns the size of each chroma plane.
pub fn compute_chroma_size(size: Size) -> Size {
    Size::new(size.width.div_ceil(2), size.height.div_ceil(2))
}

/// Returns the total byte count of one frame's three planes.
pub fn count_bytes(size: Size) -> usize {
    size.area() + 2 * compute_chroma_size(size).area()
}

const FRACTION_BITS: u32 = 16;
/// Interpolated chroma is in sixteenths of a level.
const CHROMA_UNIT: i32 = 16;

/// The YUV to RGB matrix in fixed point.
#[derive(Clone, Copy)]
struct RgbFactors {
    black: i32,
    luma: i32,
    red_from_v: i32,
    green_from_u: i32,
    green_from_v: i32,
    blue_from_u: i32,
}

impl RgbFactors {
    fn from_coding(coding: YuvCoding) -> Self {
        let (red, blue) = match coding.matrix {
            YuvMatrix::Bt601 => (0.299, 0.114),
            YuvMatrix::Bt709 => (0.2126, 0.0722),
            YuvMatrix::Bt2020 => (0.2627, 0.0593),
        };
        let green = 1.0 - red - blue;
        let (black, luma_range, chroma_range) =
            if coding.is_full_range { (0, 255.0, 255.0) } else { (16, 219.0, 224.0) };
        let fixed = |factor: f64| (factor * 255.0 * f64::from(1 << FRACTION_BITS)).round() as i32;
        let chroma = |factor: f64| fixed(2.0 * factor / chroma_range / f64::from(CHROMA_UNIT));
        Self {
            black,
            luma: fixed(1.0 / luma_range),
            red_from_v: chroma(1.0 - red),
            green_from_u: chroma(-blue * (1.0 - blue) / green),
            green_from_v: chroma(-red * (1.0 - red) / green),
            blue_from_u: chroma(1.0 - blue),
        }
    }
}

/// One chroma plane, interpolated a row at a time.
struct ChromaRows<'a> {
    plane: &'a [u8],
    size: Size,
    is_centered: bool,
    /// Two rows of the plane, interpolated vertically and padded by repeating each end.
    blended: Vec<i16>,
    /// One sample per pixel, in pairs.
    upsampled: Vec<[i16; 2]>,
}

impl<'a> ChromaRows<'a> {
    fn new(plane: &'a [u8], size: Size, is_centered: bool) -> Self {
        Self {
            plane,
            size,
            is_centered,
            blended: vec![0; size.width + 2],
            upsampled: vec![[0; 2]; size.width],
        }
    }

    /// Returns the chroma samples for image row `y`, with neutral chroma at zero.
    #[inline(always)]
    fn interpolate_row(&mut self, y: usize) -> &[i16] {
        let Size { width, height } = self.size;
        let far_row = if y % 2 == 1 { (y / 2 + 1).min(height - 1) } else { (y / 2).saturating_sub(1) };
        let near = &self.plane[y / 2 * width..][..width];
        let far = &self.plane[far_row * width..][..width];
        for ((blended, &near), &far) in self.blended[1..].iter_mut().zip(near).zip(far) {
            *blended = 3 * i16::from(near) + i16::from(far) - 4 * 128;
        }
        self.blended[0] = self.blended[1];
        self.blended[width + 1] = self.blended[width];

        let (from_left, from_right) = if self.is_centered { (1, 1) } else { (0, 2) };
        let neighbors = self.blended.iter().zip(&self.blended[2..]);
        for ((pair, &current), (&left, &right)) in
            self.upsampled.iter_mut().zip(&self.blended[1..]).zip(neighbors)
        {
            *pair =
                [4 * current + from_left * (left - current), 4 * current + from_right * (right - current)];
        }
        self.upsampled.as_flattened()
    }
}

/// Converts `planes`, which have the top row first, into `rgba`. The row order is reversed if `is_flipped` is set.
pub fn to_rgba(planes: &[u8], size: Size, coding: YuvCoding, is_flipped: bool, rgba: &mut Vec<u8>) {
    let chroma_size = compute_chroma_size(size);
    let (luma, chroma) = planes.split_at(size.area());
    let (u_plane, v_plane) = chroma.split_at(chroma_size.area());
    let factors = RgbFactors::from_coding(coding);
    let level = Level::new();
    rgba.resize(4 * size.area(), 0);
    let rows = rgba.as_chunks_mut().0.par_chunks_mut(size.width).enumerate().with_min_len(128);
    let start =
        || [u_plane, v_plane].map(|plane| ChromaRows::new(plane, chroma_size, coding.is_chroma_centered));
    rows.for_each_init(start, |[u, v], (index, pixels)| {
        let y = if is_flipped { size.height - 1 - index } else { index };
        let luma = &luma[y * size.width..][..size.width];
        dispatch!(level, _simd => convert_row(luma, u.interpolate_row(y), v.interpolate_row(y), factors, pixels));
    });
}

#[inline(always)]
fn convert_row(luma: &[u8], u: &[i16], v: &[i16], factors: RgbFactors, pixels: &mut [[u8; 4]]) {
    let level = |sum: i32| (sum >> FRACTION_BITS).clamp(0, 255) as u32;
    for (((pixel, &luma), &u), &v) in pixels.iter_mut().zip(luma).zip(u).zip(v) {
        let (u, v) = (i32::from(u), i32::from(v));
        let gray = (i32::from(luma) - factors.black) * factors.luma + (1 << (FRACTION_BITS - 1));
        let red = level(gray + factors.red_from_v * v);
        let green = level(gray + factors.green_from_u * u + factors.green_from_v * v);
        let blue = level(gray + factors.blue_from_u * u);
        *pixel = (red | green << 8 | blue << 16 | 0xff00_0000).to_le_bytes();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert_planes(planes: &[u8], size: Size, matrix: YuvMatrix, is_chroma_centered: bool) -> Vec<u8> {
        let mut rgba = Vec::new();
        to_rgba(
            planes,
            size,
            YuvCoding { matrix, is_full_range: false, is_chroma_centered },
            false,
            &mut rgba,
        );
        rgba
    }

    #[test]
    fn converts_standard_color_bars_to_pure_colors() {
        let bars = [
            (YuvMatrix::Bt709, [63, 102, 240], [255, 0, 0]),
            (YuvMatrix::Bt709, [173, 42, 26], [0, 255, 0]),
            (YuvMatrix::Bt601, [81, 90, 240], [255, 0, 0]),
            (YuvMatrix::Bt601, [41, 240, 110], [0, 0, 255]),
            (YuvMatrix::Bt2020, [164, 47, 25], [0, 255, 0]),
            (YuvMatrix::Bt601, [235, 128, 128], [255, 255, 255]),
        ];
        for (matrix, planes, expected) in bars {
            let rgba = convert_planes(&planes, Size::new(1, 1), matrix, true);
            assert!(
                rgba.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(expected) <= 1),
                "{planes:?}: {rgba:?}"
            );
        }
    }

    #[test]
    fn chroma_interpolation_respects_siting() {
        let planes = [16, 16, 16, 16, 128, 168, 128, 128];
        let blues = |is_centered| {
            let rgba = convert_planes(&planes, Size::new(4, 1), YuvMatrix::Bt601, is_centered);
            [rgba[2], rgba[6], rgba[10], rgba[14]]
        };
        assert_eq!(blues(true), [0, 20, 61, 81]);
        assert_eq!(blues(false), [0, 40, 81, 81]);
    }
}
