//! Reads frames back from the GPU asynchronously, while later frames are drawn.

use std::collections::VecDeque;

use glow::{HasContext, PixelPackData};

use super::objects::Owned;
use super::postprocess::PostShader;
use super::{Gpu, RenderTarget};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;

/// The pixel layout of the frames that are read back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FrameLayout {
    /// RGBA bytes, as in a [`Picture`](crate::Picture).
    Rgba,
    /// YUV 4:2:0 planes as written by [`crate::base::yuv::convert_frame`], which take 3/8 of the bytes.
    Planes,
}

impl FrameLayout {
    /// Returns whether frames of `size` can be read as planes. Four samples are packed per pixel, so each row must
    /// be a whole number of pixels.
    pub fn supports_planes(size: Size, gpu: &Gpu) -> bool {
        size.width.is_multiple_of(8)
            && size.height.is_multiple_of(2)
            && size.height * 3 / 2 <= gpu.driver().most_side
    }
}

pub struct Readback {
    gpu: Gpu,
    planes: Option<(PostShader, RenderTarget)>,
    byte_count: usize,
    /// Pixel buffers with pending reads, oldest first.
    in_flight: VecDeque<Owned<glow::Buffer>>,
    depth: usize,
}

impl Readback {
    pub fn new(gpu: &Gpu, size: Size, layout: FrameLayout) -> Result<Self> {
        let planes = match layout {
            FrameLayout::Rgba => None,
            FrameLayout::Planes => Some((
                PostShader::compile_yuv(gpu)?,
                RenderTarget::new_rgba8(gpu, Size::new(size.width / 4, size.height * 3 / 2))?,
            )),
        };
        let byte_count = planes.as_ref().map_or(size.area() * 4, |(_, target)| target.count_bytes());
        // A software driver copies synchronously, so more buffers would only reduce cache locality.
        let depth = if gpu.driver().is_software() { 1 } else { 3 };
        Ok(Self { gpu: gpu.clone(), planes, byte_count, in_flight: VecDeque::new(), depth })
    }

    /// Starts reading `frame`. If the queue is full, first passes the oldest frame to `consume`.
    pub fn push_frame(
        &mut self,
        frame: &RenderTarget,
        consume: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let gl = self.gpu.gl();
        if let Some((filter, planes)) = &self.planes {
            filter.apply_to_target(frame, planes, &[]);
        }
        let oldest = if self.in_flight.len() == self.depth { self.in_flight.pop_front() } else { None };
        unsafe {
            gl.flush();
            let buffer = match oldest {
                Some(buffer) => self.map_buffer(&buffer, consume).map(|()| buffer)?,
                None => {
                    let buffer = Owned::new(&self.gpu, HasContext::create_buffer, HasContext::delete_buffer)?;
                    gl.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(buffer.name));
                    gl.buffer_data_size(glow::PIXEL_PACK_BUFFER, self.byte_count as i32, glow::STREAM_READ);
                    buffer
                }
            };
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(buffer.name));
            self.planes
                .as_ref()
                .map_or(frame, |(_, planes)| planes)
                .read_pixels_into(PixelPackData::BufferOffset(0));
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            self.in_flight.push_back(buffer);
        }
        Ok(())
    }

    /// Passes the frames that are still in flight to `consume`.
    pub fn drain_frames(self, mut consume: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.in_flight.iter().try_for_each(|buffer| self.map_buffer(buffer, &mut consume))
    }

    fn map_buffer(
        &self,
        buffer: &Owned<glow::Buffer>,
        consume: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let gl = self.gpu.gl();
        // SAFETY: the mapping has `byte_count` bytes, and `consume` cannot retain the slice after it is unmapped.
        unsafe {
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(buffer.name));
            let start =
                gl.map_buffer_range(glow::PIXEL_PACK_BUFFER, 0, self.byte_count as i32, glow::MAP_READ_BIT);
            let result = if let Err(error) = self.gpu.check_draw_errors() {
                Err(error)
            } else if start.is_null() {
                Err(Diagnostic::error(format!(
                    "glMapBufferRange failed for a {}-byte frame",
                    self.byte_count
                )))
            } else {
                consume(std::slice::from_raw_parts(start, self.byte_count))
            };
            gl.unmap_buffer(glow::PIXEL_PACK_BUFFER);
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            result
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::picture::Picture;
    use crate::base::yuv;

    const SIZE: Size = Size::new(24, 10);

    fn generate_noise(seed: u64) -> Vec<u8> {
        (0..SIZE.area() * 4)
            .map(|index| xxhash_rust::xxh3::xxh3_64_with_seed(&index.to_le_bytes(), seed) as u8)
            .collect()
    }

    /// Reads back seven frames with the queue depth of a hardware driver.
    fn read_pipelined_frames(gpu: &Gpu, layout: FrameLayout) -> Result<Vec<Vec<u8>>> {
        let target = RenderTarget::new_rgba8(gpu, SIZE)?;
        let mut readback = Readback { depth: 3, ..Readback::new(gpu, SIZE, layout)? };
        let mut frames = Vec::new();
        let mut consume = |frame: &[u8]| {
            frames.push(frame.to_vec());
            Ok(())
        };
        for seed in 0..7 {
            target.write_pixels(&generate_noise(seed));
            readback.push_frame(&target, &mut consume)?;
        }
        readback.drain_frames(consume)?;
        Ok(frames)
    }

    #[test]
    fn pipelined_readback_returns_complete_frames_in_order() {
        let frames = read_pipelined_frames(&Gpu::headless().unwrap(), FrameLayout::Rgba).unwrap();
        assert_eq!(frames, (0..7).map(generate_noise).collect::<Vec<_>>());
    }

    #[test]
    fn gpu_yuv_conversion_matches_cpu() {
        let frames = read_pipelined_frames(&Gpu::headless().unwrap(), FrameLayout::Planes).unwrap();
        assert_eq!(frames.len(), 7);
        for (frame, seed) in frames.iter().zip(0..) {
            let mut expected = Vec::new();
            yuv::convert_frame(&Picture { size: SIZE, pixels: &generate_noise(seed) }, SIZE, &mut expected);
            assert_eq!(frame.len(), expected.len());
            assert!(frame.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(expected) <= 1));
        }
    }

    #[test]
    fn reads_and_allocations_report_a_pending_draw_error() {
        let gpu = Gpu::headless().unwrap();
        let target = RenderTarget::new_rgba8(&gpu, SIZE).unwrap();
        let mut readback = Readback::new(&gpu, SIZE, FrameLayout::Rgba).unwrap();
        let fail = || unsafe { gpu.gl().draw_arrays(glow::TRIANGLES, 0, -1) };
        let message = "the driver failed with OpenGL error 0x501 while drawing";

        fail();
        assert_eq!(target.read_pixels(&mut generate_noise(0)).unwrap_err().message, message);
        fail();
        assert_eq!(RenderTarget::new_rgba8(&gpu, SIZE).err().unwrap().message, message);
        fail();
        readback.push_frame(&target, |_| panic!("the queue is not full, so no frame is expected")).unwrap();
        assert_eq!(
            readback
                .drain_frames(|_| panic!("a frame must be discarded after a draw error"))
                .unwrap_err()
                .message,
            message
        );
    }
}
