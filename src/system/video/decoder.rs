//! An ffmpeg process that decodes a video sequentially from a start position.

use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStderr, ChildStdout};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;

use super::command::{self, PASSTHROUGH_OPTIONS, PRINT_TIMESTAMPS, RunningTool, VIDEO_STREAM};
use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::base::planes;
use crate::base::video::{VideoFile, VideoStorage};
use crate::system::pipe::enlarge_buffer;

/// Number of frames decoded ahead, which keeps ffmpeg busy while a frame is drawn.
const FRAMES_AHEAD: usize = 2;

pub struct DecodedFrame {
    /// The presentation time, in seconds from the video's start.
    pub time: f64,
    /// YUV planes for planar storage, otherwise RGBA. The top row is first.
    pub samples: Vec<u8>,
}

/// A decoder's start position, in seconds from the video's start.
#[derive(Clone, Copy)]
pub struct SeekTarget {
    /// The decoder seeks to the last key frame before this time.
    pub key_frame_before: f64,
    /// Frames before this time are discarded.
    pub earliest: f64,
}

pub struct Decoder {
    ffmpeg: RunningTool,
    first_timestamp: f64,
    frames: Receiver<Vec<u8>>,
    timestamps: Receiver<f64>,
    spare_frames: Sender<Vec<u8>>,
    error_message: Option<JoinHandle<Option<String>>>,
}

impl Decoder {
    /// Starts decoding at `target`, or at the first frame if it is `None`.
    pub fn start_decoding(video: &VideoFile, target: Option<SeekTarget>) -> Result<Self> {
        let metadata = &video.metadata;
        let mut command = command::create_command("ffmpeg");
        command.arg("-copyts");
        let mut filters = Vec::new();
        if let Some(target) = target {
            let position = metadata.first_timestamp - metadata.seek_origin + target.key_frame_before;
            command.args(["-noaccurate_seek", "-ss", &format!("{position:.6}")]);
            // Some containers cannot seek to a key frame, and the frames before the next one are invalid.
            let earliest = metadata.first_timestamp + target.earliest;
            filters.push(format!("select='st(0,ld(0)+key)*gte(t,{earliest:.6})'"));
        }
        command::add_video_input(&mut command, video);
        let frame_bytes = if let VideoStorage::Planes { pixel_format } = &metadata.storage {
            // Scaling has an effect only if the pixels are not square or the size changes mid-stream.
            let (Size { width, height }, range) = (metadata.size, command::get_range_name(metadata));
            filters.push(format!(
                "scale={width}:{height}:in_range={range}:out_range={range},format={pixel_format}"
            ));
            planes::count_bytes(metadata.size)
        } else {
            filters.push(command::format_rgba_filters(metadata, metadata.size));
            video.count_frame_bytes()
        };
        filters.push(PRINT_TIMESTAMPS.into());
        command.args(["-map", &format!("0:{VIDEO_STREAM}"), "-vf", &filters.join(",")]);
        command.args(PASSTHROUGH_OPTIONS).args(["-f", "rawvideo", "-"]);

        let mut ffmpeg = command::spawn_tool(&mut command, "a video")?;
        let output = ffmpeg.0.stdout.take().expect("stdout is piped");
        let messages = ffmpeg.0.stderr.take().expect("stderr is piped");
        enlarge_buffer(&output);
        let (frame_sender, frames) = sync_channel(FRAMES_AHEAD - 1);
        let (spare_frames, spare) = channel();
        let (timestamp_sender, timestamps) = channel();
        std::thread::spawn(move || read_frames(output, frame_bytes, &spare, &frame_sender));
        let error_message = Some(std::thread::spawn(move || read_messages(messages, &timestamp_sender)));
        Ok(Self {
            ffmpeg,
            first_timestamp: metadata.first_timestamp,
            frames,
            timestamps,
            spare_frames,
            error_message,
        })
    }

    /// Waits for the next frame. Returns `None` at the end of the stream.
    pub fn receive_frame(&self) -> Option<DecodedFrame> {
        let samples = self.frames.recv().ok()?;
        let timestamp = self.timestamps.recv().ok()?;
        Some(DecodedFrame { time: timestamp - self.first_timestamp, samples })
    }

    /// Returns the buffer of `frame` to the decoder for reuse.
    pub fn recycle_frame(&self, frame: DecodedFrame) {
        let _ = self.spare_frames.send(frame.samples);
    }

    /// Waits for ffmpeg to exit after the last frame, and returns its error message, if any.
    pub fn finish_decoding(&mut self) -> Option<String> {
        let logged = self.error_message.take()?.join().ok().flatten();
        let failure = self.ffmpeg.0.wait().ok().filter(|status| !status.success());
        logged.or(failure.map(|status| status.to_string()))
    }
}

fn read_frames(
    mut output: ChildStdout,
    frame_bytes: usize,
    spare: &Receiver<Vec<u8>>,
    frames: &SyncSender<Vec<u8>>,
) {
    loop {
        let mut samples = spare.try_recv().unwrap_or_else(|_| vec![0; frame_bytes]);
        if output.read_exact(&mut samples).is_err() || frames.send(samples).is_err() {
            return;
        }
    }
}

/// Forwards frame timestamps, and returns the first error that the decoder did not recover from.
fn read_messages(messages: ChildStderr, timestamps: &Sender<f64>) -> Option<String> {
    const FRAMES_TO_RECOVER: usize = 32;
    let mut error_message = None;
    let mut frames_since = 0;
    for line in BufReader::new(messages).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        if let Some(timestamp) = command::parse_timestamp(&line) {
            let _ = timestamps.send(timestamp);
            frames_since += 1;
            if frames_since > FRAMES_TO_RECOVER {
                error_message = None;
            }
        } else if !line.ends_with("timed=1") && !line.trim().is_empty() {
            error_message.get_or_insert_with(|| command::sanitize_log_line(&line));
            frames_since = 0;
        }
    }
    error_message
}
