//! Creates the thumbnail that the history stores for a version.

use crate::base::picture::{Picture, Size};

/// Thumbnail size in pixels: twice the size in the history list, for high-DPI displays.
const SIZE: Size = Size::new(128, 72);
/// Number of samples per thumbnail pixel along each axis.
const SAMPLES: usize = 3;

/// Downsamples `frame`, center-cropped to the thumbnail's aspect ratio.
pub fn create_thumbnail(frame: &Picture<impl AsRef<[u8]>>) -> Picture {
    let (width, height) = (frame.size.width as f32, frame.size.height as f32);
    let step = (width / SIZE.width as f32).min(height / SIZE.height as f32) / SAMPLES as f32;
    let to_frame_coordinate = |sample: usize, side: usize, frame_side: f32| {
        let center_offset = sample as f32 + 0.5 - (side * SAMPLES) as f32 / 2.0;
        (frame_side / 2.0 + center_offset * step).clamp(0.0, frame_side - 1.0) as usize
    };
    let mut pixels = Vec::with_capacity(4 * SIZE.area());
    for index in 0..SIZE.area() {
        let mut sums = [0; 4];
        for sample in 0..SAMPLES * SAMPLES {
            let x = to_frame_coordinate(index % SIZE.width * SAMPLES + sample % SAMPLES, SIZE.width, width);
            let y = to_frame_coordinate(index / SIZE.width * SAMPLES + sample / SAMPLES, SIZE.height, height);
            for (sum, channel) in sums.iter_mut().zip(frame.pixel(x, y)) {
                *sum += usize::from(channel);
            }
        }
        pixels.extend(sums.map(|sum| (sum / (SAMPLES * SAMPLES)) as u8));
    }
    Picture { size: SIZE, pixels }
}

#[test]
fn crops_tall_image_to_its_center() {
    let rows = [[9, 0, 0, 255], [0, 200, 0, 255], [0, 0, 9, 255]];
    let small = create_thumbnail(&Picture { size: Size::new(1, 3), pixels: rows.as_flattened() });
    assert!(small.pixels.chunks(4).all(|pixel| pixel == rows[1]));
}
