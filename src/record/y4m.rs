//! Writes YUV4MPEG2: a one-line header followed by raw video frames.

use std::fs::File;
use std::io::{self, Write};

use super::{Destination, Encoder, FramePlan};
use crate::base::diagnostic::Result;
use crate::base::picture::{Picture, Size};
use crate::base::yuv;
use crate::gpu::FrameLayout;
use crate::system::video::y4m::BT709_TAG;

/// Formats the stream header for frames from [`yuv::convert_frame`], at a rate of `frames` / `seconds`.
pub fn format_header(Size { width, height }: Size, (frames, seconds): (u64, u64)) -> String {
    format!(
        "YUV4MPEG2 W{width} H{height} F{frames}:{seconds} Ip A1:1 C420jpeg XCOLORRANGE=LIMITED {BT709_TAG}\n"
    )
}

/// Writes a y4m stream to any writer.
pub struct Y4mStream<W> {
    writer: W,
    /// The size of the input frames if they are RGBA and need conversion.
    rgba_size: Option<Size>,
    size: Size,
    header: Option<String>,
    planes: Vec<u8>,
}

impl<W: Write> Y4mStream<W> {
    pub fn new(writer: W, plan: &FramePlan, size: Size, layout: FrameLayout) -> Self {
        Self {
            writer,
            rgba_size: (layout == FrameLayout::Rgba).then_some(plan.size),
            size,
            header: Some(format_header(size, plan.compute_rate_fraction())),
            planes: Vec::new(),
        }
    }

    pub fn write_frame(&mut self, frame: &[u8]) -> io::Result<()> {
        if let Some(size) = self.rgba_size {
            yuv::convert_frame(&Picture { size, pixels: frame }, self.size, &mut self.planes);
        }
        self.writer.write_all((self.header.take().unwrap_or_default() + "FRAME\n").as_bytes())?;
        self.writer.write_all(if self.rgba_size.is_some() { &self.planes } else { frame })
    }
}

pub struct Y4m<'a>(Y4mStream<File>, &'a Destination);

impl<'a> Y4m<'a> {
    pub fn start_encoder(
        plan: &FramePlan,
        destination: &'a Destination,
        layout: FrameLayout,
    ) -> Result<Self> {
        let file = destination.open_file()?;
        crate::system::pipe::enlarge_buffer(&file);
        Ok(Self(Y4mStream::new(file, plan, plan.size, layout), destination))
    }
}

impl Encoder for Y4m<'_> {
    fn write_frame(&mut self, frame: &[u8]) -> Result<()> {
        self.0.write_frame(frame).map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => self.1.make_write_error("the reader closed the pipe"),
            _ => self.1.make_write_error(error),
        })
    }

    fn finish_output(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
