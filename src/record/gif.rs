//! The GIF encoder, which compresses frames in parallel and stores only each frame's changed rectangle.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::Arc;

use gif::{DisposalMethod, Frame};

use super::ordered::OrderedJobs;
use super::palette::{MissedPixel, Palette, TRANSPARENT_INDEX, is_opaque};
use super::{Destination, Encoder, FramePlan};
use crate::base::diagnostic::Result;
use crate::base::picture::Picture;

pub struct Gif<'a> {
    plan: &'a FramePlan,
    destination: &'a Destination,
    encoder: gif::Encoder<BufWriter<File>>,
    palette: Arc<Palette>,
    previous: Option<Arc<Picture>>,
    next: usize,
    jobs: OrderedJobs<Frame<'static>>,
}

impl<'a> Gif<'a> {
    pub fn start_encoder(
        plan: &'a FramePlan,
        destination: &'a Destination,
        palette: Palette,
    ) -> Result<Self> {
        let table = palette.build_table().into_flattened();
        let file = BufWriter::new(destination.open_file()?);
        let started = gif::Encoder::new(file, plan.size.width as u16, plan.size.height as u16, &table)
            .and_then(|mut encoder| encoder.set_repeat(gif::Repeat::Infinite).map(|()| encoder));
        let encoder = started.map_err(|error| destination.make_write_error(error))?;
        let (palette, jobs) = (Arc::new(palette), OrderedJobs::new(plan.size));
        Ok(Self { plan, destination, encoder, palette, previous: None, next: plan.slice.start, jobs })
    }

    fn append_frame(&mut self, frame: &Frame) -> Result<()> {
        self.encoder
            .write_lzw_pre_encoded_frame(frame)
            .map_err(|error| self.destination.make_write_error(error))
    }
}

impl Encoder for Gif<'_> {
    fn write_frame(&mut self, frame: &[u8]) -> Result<()> {
        let picture = Arc::new(Picture { size: self.plan.size, pixels: frame.to_vec() });
        // A frame with transparency cannot be composited over the previous one.
        let alpha = self.plan.quality.alpha;
        let previous = self.previous.replace(Arc::clone(&picture)).filter(|_| !alpha);
        let dispose = if alpha { DisposalMethod::Background } else { DisposalMethod::Keep };
        let (palette, delay) = (Arc::clone(&self.palette), self.plan.compute_delay(self.next, 100.0).max(2));
        self.next += 1;
        let job = move || Frame { delay, dispose, ..compress_frame(&picture, previous.as_deref(), &palette) };
        self.jobs.push(job).map_or(Ok(()), |frame| self.append_frame(&frame))
    }

    fn finish_output(mut self: Box<Self>) -> Result<()> {
        while let Some(frame) = self.jobs.pop() {
            self.append_frame(&frame)?;
        }
        let mut file = self.encoder.into_inner().map_err(|error| self.destination.make_write_error(error))?;
        file.flush().map_err(|error| self.destination.make_write_error(error))
    }
}

fn compress_frame(picture: &Picture, previous: Option<&Picture>, palette: &Palette) -> Frame<'static> {
    let rows: Vec<_> = picture.rows().collect();
    let [left, top, right, bottom] = previous
        .map_or([0, 0, picture.size.width, rows.len()], |previous| find_changed_area(picture, previous));
    let mut indices = Vec::with_capacity((right - left) * (bottom - top));
    let mut missed = Vec::new();
    for (y, row) in rows.iter().enumerate().take(bottom).skip(top) {
        let row_start = indices.len();
        let index = |(&pixel, x): (&[u8; 4], usize)| {
            if !is_opaque(pixel) {
                return TRANSPARENT_INDEX;
            }
            let color = [pixel[0], pixel[1], pixel[2]];
            palette.find_index(color, x, y).unwrap_or_else(|| {
                missed.push(MissedPixel { position: row_start + x - left, color });
                TRANSPARENT_INDEX
            })
        };
        indices.extend(row[left..right].iter().zip(left..).map(index));
    }
    let local_table =
        (!missed.is_empty()).then(|| palette.build_local_table(&missed, &mut indices).into_flattened());
    let [left, top, width, height] = [left, top, right - left, bottom - top].map(|count| count as u16);
    let mut frame = Frame {
        left,
        top,
        width,
        height,
        transparent: Some(TRANSPARENT_INDEX),
        palette: local_table,
        buffer: indices.into(),
        ..Frame::default()
    };
    frame.make_lzw_pre_encoded();
    frame
}

/// Returns the left, top, right and bottom of the changed pixels, or a one-pixel area if none changed.
fn find_changed_area(picture: &Picture, previous: &Picture) -> [usize; 4] {
    let mut area: Option<[usize; 4]> = None;
    for (y, (current_row, previous_row)) in picture
        .rows()
        .zip(previous.rows())
        .enumerate()
        .filter(|(_, (current_row, previous_row))| current_row != previous_row)
    {
        let [left, top, right, _] = area.unwrap_or([current_row.len(), y, 0, 0]);
        let differs = |x: &usize| current_row[*x] != previous_row[*x];
        let left = (0..left).find(differs).unwrap_or(left);
        area = Some([left, top, (right..current_row.len()).rfind(differs).map_or(right, |x| x + 1), y + 1]);
    }
    area.unwrap_or([0, 0, 1, 1])
}
