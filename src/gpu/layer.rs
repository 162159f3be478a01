//! An image uploaded to the GPU for display in a window.
//!
//! A software driver compiles a shader for any blit that is not a plain copy, which is as slow as compiling the
//! author's shader. So on software drivers a layer uses the window's layout: BGRA, top row first.

use super::{Gpu, RenderTarget};
use crate::base::diagnostic::Result;
use crate::base::picture::{Picture, Size};

#[derive(Default)]
pub struct Layer {
    target: Option<RenderTarget>,
    /// The pixels in the window's layout, on software drivers only.
    window_pixels: Option<Vec<u32>>,
}

impl Layer {
    pub(super) fn upload_image(&mut self, gpu: &Gpu, picture: &Picture<impl AsRef<[u8]>>) -> Result<()> {
        let (size, pixels) = (picture.size, picture.pixels.as_ref());
        if !gpu.driver().is_software() {
            RenderTarget::reuse_or_create_target(&mut self.target, gpu, size, RenderTarget::new_rgba8)?
                .write_pixels(pixels);
            return Ok(());
        }
        let target =
            RenderTarget::reuse_or_create_target(&mut self.target, gpu, size, RenderTarget::new_bgra8)?;
        let window_pixels = self.window_pixels.get_or_insert_default();
        to_window_layout(pixels, size, window_pixels);
        target.write_pixels(bytemuck::cast_slice(window_pixels));
        Ok(())
    }

    /// Blits the layer to a rectangle of the window, scaling it to fit.
    pub(super) fn blit_to_rectangle(&self, [left, bottom, right, top]: [i32; 4]) {
        let Some(target) = &self.target else { return };
        let is_exact = target.size() == Size::new((right - left) as usize, (top - bottom) as usize);
        let (first_row, last_row) = if self.window_pixels.is_some() { (top, bottom) } else { (bottom, top) };
        target.blit_to_rectangle(
            [left, first_row, right, last_row],
            if is_exact { glow::NEAREST } else { glow::LINEAR },
        );
    }
}

fn to_window_layout(rgba: &[u8], size: Size, bgra: &mut Vec<u32>) {
    let (pixels, _) = rgba[..4 * size.area()].as_chunks();
    bgra.clear();
    for row in pixels.chunks_exact(size.width).rev() {
        bgra.extend(row.iter().map(|&pixel| u32::from_be_bytes(pixel).rotate_right(8).to_le()));
    }
}

#[test]
fn window_layout_is_top_down_bgra() {
    let mut pixels = vec![9; 7];
    to_window_layout(&[1, 2, 3, 4, 5, 6, 7, 8], Size::new(1, 2), &mut pixels);
    assert_eq!(bytemuck::cast_slice::<u32, u8>(&pixels), [7, 6, 5, 8, 3, 2, 1, 4]);
}
