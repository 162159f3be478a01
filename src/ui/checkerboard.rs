//! Visualizes an image's alpha channel.

use rayon::prelude::*;

use crate::base::picture::Picture;

const SQUARE_SIDE: usize = 12;
const GRAYS: [u32; 2] = [0x50, 0x78];

pub fn blend_over_checkerboard(image: &Picture<impl AsRef<[u8]>>) -> Picture {
    let size = image.size;
    let mut pixels = image.pixels.as_ref().as_chunks::<4>().0[..size.area()].to_vec();
    pixels.par_chunks_mut(size.width).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate() {
            let gray = GRAYS[(x / SQUARE_SIDE + y / SQUARE_SIDE) % 2];
            let alpha = u32::from(pixel[3]);
            *pixel = pixel.map(|channel| ((u32::from(channel) * alpha + gray * (255 - alpha)) / 255) as u8);
            pixel[3] = u8::MAX;
        }
    });
    Picture { size, pixels: pixels.into_flattened() }
}

#[test]
fn checkerboard_is_visible_through_transparent_pixels() {
    let mut pixels = [[200, 0, 0, 0]; SQUARE_SIDE + 1];
    pixels[1][3] = 255;
    let size = crate::base::picture::Size::new(pixels.len(), 1);
    let blended = blend_over_checkerboard(&Picture { size, pixels: pixels.as_flattened() });
    assert_eq!([0, 1, SQUARE_SIDE].map(|x| blended.pixel(x, 0)[0]), [0x50, 200, 0x78]);
}
