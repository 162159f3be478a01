//! The render target of a cubemap pass.

use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::Gpu;
use super::objects::{Image, Owned};
use super::program::Program;
use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::base::texture::CUBE_SIDE;
use crate::glsl::entry::FACE_UNIFORM;
use crate::sketch::scene::BUFFER_PIXEL_BYTES;

const FACE_COUNT: u32 = 6;
const SIDE: i32 = CUBE_SIDE as i32;
const SAVED_FACE_BYTES: usize = CUBE_SIDE * CUBE_SIDE * BUFFER_PIXEL_BYTES;
/// Byte count of a saved cubemap. It is saved as 32-bit floats, like the 2D buffers.
pub const SAVED_CUBE_BYTES: usize = FACE_COUNT as usize * SAVED_FACE_BYTES;

/// A cubemap render target in RGBA16F, as on Shadertoy.
pub struct CubeTarget {
    pub image: Image,
    framebuffer: Owned<glow::Framebuffer>,
}

impl CubeTarget {
    /// Creates a cubemap from the `saved` bytes that [`Self::read_pixels`] wrote, or a zero-filled cubemap if
    /// `saved` is `None`.
    pub fn new(gpu: &Gpu, saved: Option<&[u8]>) -> Result<Self> {
        let image = Image::new_empty(gpu, glow::TEXTURE_CUBE_MAP, Size::new(CUBE_SIDE, CUBE_SIDE))?;
        let framebuffer = Owned::new(gpu, HasContext::create_framebuffer, HasContext::delete_framebuffer)?;
        let gl = gpu.gl();
        for face in 0..FACE_COUNT {
            let texels = saved.map(|bytes| &bytes[face as usize * SAVED_FACE_BYTES..][..SAVED_FACE_BYTES]);
            let (target, data) = (glow::TEXTURE_CUBE_MAP_POSITIVE_X + face, PixelUnpackData::Slice(texels));
            unsafe {
                gl.tex_image_2d(target, 0, glow::RGBA16F as i32, SIDE, SIDE, 0, glow::RGBA, glow::FLOAT, data)
            };
        }
        let cube = Self { image, framebuffer };
        if saved.is_none() {
            for face in 0..FACE_COUNT {
                cube.bind_face(face);
                unsafe { gl.clear_buffer_f32_slice(glow::COLOR, 0, &[0.0; 4]) };
            }
        }
        gpu.check_errors(format_args!("creating a cubemap"))?;
        Ok(cube)
    }

    fn bind_face(&self, face: u32) {
        let gl = self.framebuffer.gpu.gl();
        let (target, texture) = (glow::TEXTURE_CUBE_MAP_POSITIVE_X + face, Some(self.image.name()));
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer.name));
            gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, target, texture, 0);
            gl.viewport(0, 0, SIDE, SIDE);
        }
    }

    /// Draws each face with `program`, which must be bound.
    pub fn draw_faces(&self, program: &Program) {
        for face in 0..FACE_COUNT {
            let mut face_normal = [0.0; 4];
            face_normal[face as usize / 2] = if face % 2 == 0 { 1.0 } else { -1.0 };
            program.set_uniform(FACE_UNIFORM, face_normal);
            self.bind_face(face);
            program.draw_tiled(Size::new(SIDE as usize, SIDE as usize));
        }
        self.image.invalidate_mipmaps();
    }

    pub fn read_pixels(&self, bytes: &mut [u8]) -> Result<()> {
        let gpu = &self.framebuffer.gpu;
        for (face, bytes) in (0..FACE_COUNT).zip(bytes[..SAVED_CUBE_BYTES].chunks_mut(SAVED_FACE_BYTES)) {
            self.bind_face(face);
            let destination = PixelPackData::Slice(Some(bytes));
            unsafe { gpu.gl().read_pixels(0, 0, SIDE, SIDE, glow::RGBA, glow::FLOAT, destination) };
        }
        gpu.check_draw_errors()
    }
}
