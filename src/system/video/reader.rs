//! Reads the frame of a video at a given time. Memory use is a few frames, regardless of the video's length.

use super::command::make_decode_error;
use super::decoder::{DecodedFrame, Decoder, SeekTarget};
use super::y4m;
use crate::base::diagnostic::Result;
use crate::base::planes;
use crate::base::video::{TIME_TOLERANCE, VideoFile, VideoStorage, make_read_error};

/// Maximum forward jump, in seconds, that is decoded sequentially instead of by seeking.
const MAX_SKIP_SECONDS: f64 = 2.0;
/// An upper bound on the duration of a typical frame.
const TYPICAL_FRAME_SECONDS: f64 = 0.11;
/// A second decoder starts this many seconds before a loop ends, so that the first frame is ready.
const RESTART_LEAD: f64 = 0.5;

pub struct VideoReader {
    video: VideoFile,
    cursor: Option<FrameCursor>,
    /// A decoder that waits at the first frame.
    next_loop: Option<Decoder>,
    /// The time of the last returned frame.
    last_frame_time: Option<f64>,
    planes: Vec<u8>,
    rgba: Vec<u8>,
}

/// A decoder with one frame of lookahead, since the next frame's time is the current frame's end.
struct FrameCursor {
    decoder: Decoder,
    current: DecodedFrame,
    next: Option<DecodedFrame>,
    /// The earliest time at which `current` is displayed.
    since: f64,
    /// The previous frame's duration in seconds, or 0 if it is unknown.
    previous_length: f64,
    /// The decoder's error, if the stream ended abnormally.
    failure: Option<String>,
}

impl FrameCursor {
    fn new(decoder: Decoder, current: DecodedFrame, since: f64) -> Self {
        let mut cursor = Self { decoder, current, next: None, since, previous_length: 0.0, failure: None };
        cursor.prefetch_frame();
        cursor
    }

    fn prefetch_frame(&mut self) {
        self.next = self.decoder.receive_frame();
        if self.next.is_none() {
            self.failure = self.decoder.finish_decoding();
        }
    }

    fn is_near(&self, time: f64) -> bool {
        time >= self.since && self.next.as_ref().is_none_or(|next| time < next.time + MAX_SKIP_SECONDS)
    }

    fn advance_to_time(&mut self, time: f64) {
        // Frames with no timestamp are skipped.
        while let Some(next) = self.next.take_if(|next| next.time <= time || next.time.is_nan()) {
            if !next.time.is_nan() {
                self.previous_length = next.time - self.current.time;
                self.since = next.time;
                self.decoder.recycle_frame(std::mem::replace(&mut self.current, next));
            }
            self.prefetch_frame();
        }
    }
}

/// Fails if the first or last frame cannot be decoded, as in a truncated file.
pub fn check_first_and_last_frames(video: &VideoFile) -> Result<()> {
    let mut reader = VideoReader::new(video.clone());
    for time in [-3.0 * TIME_TOLERANCE, 0.0] {
        reader.read_frame(time, None, false)?;
    }
    Ok(())
}

impl VideoReader {
    pub fn new(video: VideoFile) -> Self {
        Self {
            video,
            cursor: None,
            next_loop: None,
            last_frame_time: None,
            planes: Vec::new(),
            rgba: Vec::new(),
        }
    }

    /// Returns the RGBA frame at `time`, wrapped to `period`, or `None` if it is the frame last returned. The top
    /// row is first unless `is_flipped`.
    pub fn read_frame(&mut self, time: f64, period: Option<f64>, is_flipped: bool) -> Result<Option<&[u8]>> {
        let clip_position = self.video.compute_position(time, period);
        let last_position = self.video.metadata.duration - 2.0 * TIME_TOLERANCE;
        let position = (clip_position - self.video.delay).min(last_position).max(0.0) + TIME_TOLERANCE;
        let frame_time = match self.video.metadata.storage {
            VideoStorage::Y4m { header_bytes, frame_count } => {
                self.read_y4m(position, header_bytes, frame_count)?
            }
            VideoStorage::Planes { .. } | VideoStorage::Wide { .. } | VideoStorage::Other { .. } => {
                let until_period_ends =
                    period.map_or(f64::INFINITY, |period| period - time.rem_euclid(period));
                self.decode_frame(position, until_period_ends.min(self.video.loop_duration - clip_position))?
            }
        };
        if self.last_frame_time.replace(frame_time) == Some(frame_time) {
            return Ok(None);
        }
        let metadata = &self.video.metadata;
        let samples = self.cursor.as_ref().map_or(&self.planes, |cursor| &cursor.current.samples);
        match metadata.storage {
            VideoStorage::Y4m { .. } | VideoStorage::Planes { .. } => {
                planes::to_rgba(samples, metadata.size, metadata.coding, is_flipped, &mut self.rgba);
            }
            VideoStorage::Wide { .. } | VideoStorage::Other { .. } if is_flipped => {
                self.rgba.clear();
                samples.rchunks(4 * metadata.size.width).for_each(|row| self.rgba.extend_from_slice(row));
            }
            VideoStorage::Wide { .. } | VideoStorage::Other { .. } => return Ok(Some(samples)),
        }
        Ok(Some(&self.rgba))
    }

    /// Reads the y4m frame at `position` and returns its time.
    fn read_y4m(&mut self, position: f64, header_bytes: u64, frame_count: u64) -> Result<f64> {
        let (path, metadata) = (self.video.path(), &self.video.metadata);
        let frame_seconds = metadata.duration / frame_count as f64;
        let index = ((position / frame_seconds) as u64).min(frame_count - 1);
        let frame_time = index as f64 * frame_seconds;
        if self.last_frame_time != Some(frame_time) {
            let read = y4m::read_frame_at(path, header_bytes, metadata.size, index, &mut self.planes);
            read.map_err(|error| make_read_error(path, error))?;
        }
        Ok(frame_time)
    }

    /// Decodes up to the frame at `position` and returns its time.
    fn decode_frame(&mut self, position: f64, until_restart: f64) -> Result<f64> {
        let near = self.cursor.take().filter(|cursor| cursor.is_near(position));
        if near.is_some() && until_restart < RESTART_LEAD && self.next_loop.is_none() {
            self.next_loop = Some(Decoder::start_decoding(&self.video, None)?);
        }
        let mut cursor = match near {
            Some(cursor) => cursor,
            None => self.seek_to_position(position)?,
        };
        cursor.advance_to_time(position);
        let cursor = self.cursor.insert(cursor);
        // ffmpeg also logs harmless errors, so an error is reported only if a frame is overdue.
        let next_due = cursor.current.time + cursor.previous_length.max(TYPICAL_FRAME_SECONDS);
        match &cursor.failure {
            Some(error_message) if position > next_due + TIME_TOLERANCE => {
                Err(make_decode_error(self.video.path(), error_message))
            }
            _ => Ok(cursor.current.time),
        }
    }

    /// Returns a cursor at or before `position`. It retries from progressively earlier times, since frame durations
    /// are unbounded and some containers seek imprecisely.
    fn seek_to_position(&mut self, position: f64) -> Result<FrameCursor> {
        let mut target =
            SeekTarget { key_frame_before: position, earliest: position - TYPICAL_FRAME_SECONDS };
        let mut margin = 1.0;
        let is_next_loop_near = self.next_loop.is_some() && position < RESTART_LEAD;
        while target.earliest > 0.0 && !is_next_loop_near {
            let decoder = Decoder::start_decoding(&self.video, Some(target))?;
            if let Some(first) = decoder.receive_frame().filter(|first| first.time <= position) {
                let since = first.time;
                return Ok(FrameCursor::new(decoder, first, since));
            }
            target = SeekTarget { key_frame_before: position - margin, earliest: position - margin };
            margin *= 4.0;
        }
        let mut decoder = match self.next_loop.take() {
            Some(decoder) => decoder,
            None => Decoder::start_decoding(&self.video, None)?,
        };
        let Some(first) = decoder.receive_frame() else {
            let error_message = decoder.finish_decoding().unwrap_or_else(|| "it has no frames".into());
            return Err(make_decode_error(self.video.path(), &error_message));
        };
        Ok(FrameCursor::new(decoder, first, 0.0))
    }
}
