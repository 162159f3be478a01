//! Synchronizes the streams of a file that a sketch binds as both `@video` and `@audio`, using the file's
//! timestamps.

use super::{Bakery, Sketch};
use crate::base::assets::Asset;
use crate::base::diagnostic::Result;
use crate::base::key::compute_key;
use crate::base::video::VideoFile;
use crate::inputs::content::Content;
use crate::inputs::track::{TrackInput, TrackSource};
use crate::sound::{self, SoundMetadata};

/// Maximum seconds of audio after the end of the video that are treated as encoder padding and excluded from the
/// loop.
const MAX_PADDING_SECONDS: f64 = 0.05;

/// Stream timing, in seconds from the start of the earlier stream.
struct ClipTiming {
    video_delay: f64,
    audio_delay: f64,
    duration: f64,
}

impl Bakery {
    /// Probes `file` for a `@video` directive of `sketch`.
    pub(super) fn load_video(&mut self, sketch: &Sketch, file: &Asset) -> Result<VideoFile> {
        let video = self.probe_video(file)?;
        let Some(timing) = self.find_clip_timing(sketch, file) else { return Ok(video) };
        let key = compute_key((video.key, timing.video_delay.to_bits(), timing.duration.to_bits()));
        Ok(VideoFile { key, delay: timing.video_delay, loop_duration: timing.duration, ..video })
    }

    /// Probes `file` for an `@audio` directive of `sketch`.
    pub(super) fn load_sound(&mut self, sketch: &Sketch, file: &Asset) -> Result<SoundMetadata> {
        let mut metadata = self.probe_sound(file)?;
        if let Some(timing) = self.find_clip_timing(sketch, file) {
            metadata.delay = sound::seconds_to_samples(timing.audio_delay);
            metadata.length = sound::seconds_to_samples(timing.duration).max(1);
        }
        Ok(metadata)
    }

    /// Returns the stream timing of `file`, or `None` unless `sketch` binds it as both `@video` and `@audio`. An
    /// unreadable stream is reported at its directive.
    fn find_clip_timing(&mut self, sketch: &Sketch, file: &Asset) -> Option<ClipTiming> {
        let contents = || sketch.iter_inputs().map(|input| &input.bound.content);
        contents().find(|content| matches!(content, Content::Video(other) if other == file))?;
        contents().find(|content| {
            matches!(content, Content::Sound(TrackInput { source: TrackSource::File(other), .. }) if other == file)
        })?;
        let video = self.probe_video(file).ok()?.metadata;
        let audio_offset = video.audio_start? - video.first_timestamp;
        let (video_delay, audio_delay) = ((-audio_offset).max(0.0), audio_offset.max(0.0));
        let video_end = video_delay + video.duration;
        let audio_end = audio_delay + sound::samples_to_seconds(self.probe_sound(file).ok()?.length);
        let duration = if audio_end > video_end + MAX_PADDING_SECONDS { audio_end } else { video_end };
        Some(ClipTiming { video_delay, audio_delay, duration })
    }
}
