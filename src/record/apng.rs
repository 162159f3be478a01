//! Animated PNG. Frames are compressed as separate PNG files in parallel, and their data is then
//! moved into the animation's chunks.

use std::fs::File;
use std::io::BufWriter;

use png::chunk;

use super::ordered::OrderedJobs;
use super::{Destination, Encoder, FramePlan};
use crate::base::diagnostic::Result;
use crate::base::picture::{Picture, select_color_type};

pub struct Apng<'a> {
    plan: &'a FramePlan,
    destination: &'a Destination,
    writer: png::Writer<BufWriter<File>>,
    jobs: OrderedJobs<Vec<u8>>,
    frame_count: usize,
    sequence: u32,
}

impl<'a> Apng<'a> {
    pub fn start_encoder(plan: &'a FramePlan, destination: &'a Destination) -> Result<Self> {
        let mut encoder = png::Encoder::new(
            BufWriter::new(destination.open_file()?),
            plan.size.width as u32,
            plan.size.height as u32,
        );
        encoder.set_color(select_color_type(plan.quality.alpha));
        let mut writer = encoder.write_header().map_err(|error| destination.make_write_error(error))?;
        let infinite_plays = 0;
        let control = [plan.slice.len() as u32, infinite_plays].map(u32::to_be_bytes);
        writer
            .write_chunk(chunk::acTL, control.as_flattened())
            .map_err(|error| destination.make_write_error(error))?;
        Ok(Self { plan, destination, writer, jobs: OrderedJobs::new(plan.size), frame_count: 0, sequence: 0 })
    }

    fn prepend_sequence_number(&mut self, data: &[u8]) -> Vec<u8> {
        self.sequence += 1;
        [&(self.sequence - 1).to_be_bytes(), data].concat()
    }

    fn append_frame(&mut self, file: &[u8]) -> Result<(), png::EncodingError> {
        // Picks the finest time unit that common frame rates divide and in which one delay fits in 16 bits.
        let per_second = (60_000.0 / self.plan.get_frame_duration().ceil()).floor().max(1.0);
        let delay = self.plan.compute_delay(self.plan.slice.start + self.frame_count, per_second);
        let area = [self.plan.size.width as u32, self.plan.size.height as u32, 0, 0].map(u32::to_be_bytes);
        let timing = [delay, per_second as u16].map(u16::to_be_bytes);
        let replace_all = [png::DisposeOp::None as u8, png::BlendOp::Source as u8];
        let control = self
            .prepend_sequence_number(&[area.as_flattened(), timing.as_flattened(), &replace_all].concat());
        self.writer.write_chunk(chunk::fcTL, &control)?;
        for data in iter_image_data(file) {
            if self.frame_count == 0 {
                self.writer.write_chunk(chunk::IDAT, data)?;
            } else {
                let data = self.prepend_sequence_number(data);
                self.writer.write_chunk(chunk::fdAT, &data)?;
            }
        }
        self.frame_count += 1;
        Ok(())
    }
}

/// Yields the contents of a PNG file's IDAT chunks.
fn iter_image_data(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    let (signature, checksum) = (8, 4);
    let mut rest = &file[signature..];
    let chunks = std::iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk()?;
        let (kind, after) = after.split_first_chunk()?;
        let (data, after) = after.split_at(u32::from_be_bytes(*length) as usize);
        rest = &after[checksum..];
        Some((chunk::ChunkType(*kind), data))
    });
    chunks.filter(|(kind, _)| *kind == chunk::IDAT).map(|(_, data)| data)
}

impl Encoder for Apng<'_> {
    fn write_frame(&mut self, frame: &[u8]) -> Result<()> {
        let top_down = Picture { size: self.plan.size, pixels: frame }.to_top_down(self.plan.quality.alpha);
        let Some(file) = self.jobs.push(move || top_down.to_png()) else { return Ok(()) };
        self.append_frame(&file).map_err(|error| self.destination.make_write_error(error))
    }

    fn finish_output(mut self: Box<Self>) -> Result<()> {
        while let Some(file) = self.jobs.pop() {
            self.append_frame(&file).map_err(|error| self.destination.make_write_error(error))?;
        }
        self.writer.finish().map_err(|error| self.destination.make_write_error(error))
    }
}
