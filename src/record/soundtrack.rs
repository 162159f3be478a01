//! Writes a recording's audio, from the start of its first frame to the end of its last.

use std::io::{PipeReader, Write};
use std::ops::Range;
use std::sync::mpsc::{Sender, channel};

use super::{Destination, FramePlan, Observer, Progress};
use crate::base::diagnostic::Result;
use crate::gpu::Renderer;
use crate::sketch::scene::Scene;
use crate::sound::{self, RATE, SILENCE, Stereo, wav};

/// Number of samples per mix call. Each call has its own frame timeout.
const CHUNK_SAMPLES: i64 = 1 << 14;
/// Number of samples written ahead of the video, because ffmpeg stops reading frames while it waits for audio.
const LEAD_SAMPLES: i64 = 2 * RATE as i64;

/// Mixes the next chunk of `remaining` as 16-bit PCM and advances the range.
fn mix_chunk(
    renderer: &mut Renderer,
    plan: &FramePlan,
    remaining: &mut Range<i64>,
    observer: &mut dyn Observer,
) -> Result<Vec<u8>> {
    let count = CHUNK_SAMPLES.min(remaining.end - remaining.start);
    let mut samples = vec![SILENCE; count as usize];
    observer.set_drawing(true);
    renderer.mix_tracks(&plan.values, remaining.start, &mut samples)?;
    apply_crossfade(renderer, plan, remaining.start - plan.get_first_sample(0), &mut samples)?;
    observer.set_drawing(false);
    remaining.start += count;
    Ok(sound::to_pcm(&samples))
}

/// Crossfades the audio after the recording's end into `samples`, which start `offset` samples after frame 0. The
/// gains are linear, so a sound that already loops is unchanged and the sum cannot clip.
fn apply_crossfade(
    renderer: &mut Renderer,
    plan: &FramePlan,
    offset: i64,
    samples: &mut [Stereo],
) -> Result<()> {
    let get_weight = |offset: i64| plan.get_continuation_weight(sound::samples_to_seconds(offset)) as f32;
    if get_weight(offset) == 0.0 {
        return Ok(());
    }
    let last_position = plan.get_first_sample(plan.frames) - 1;
    let period = renderer.get_scene().and_then(Scene::get_period_samples);
    let end_position = period.map_or(last_position, |period| last_position.rem_euclid(period)) + 1;
    let mut continuation = vec![SILENCE; samples.len()];
    renderer.mix_unwrapped_tracks(&plan.values, end_position + offset, &mut continuation)?;
    for ((sample, continued), offset) in samples.iter_mut().zip(continuation).zip(offset..) {
        let weight = get_weight(offset);
        *sample = [0, 1].map(|channel| sample[channel] + (continued[channel] - sample[channel]) * weight);
    }
    Ok(())
}

pub fn write_wav(
    renderer: &mut Renderer,
    plan: &FramePlan,
    destination: &Destination,
    observer: &mut dyn Observer,
) -> Result<()> {
    let mut remaining = plan.get_sample_range();
    let count = (remaining.end - remaining.start) as usize;
    let mut file = destination.open_file()?;
    file.write_all(&wav::encode_header(count)?).map_err(|error| destination.make_write_error(error))?;
    while !remaining.is_empty() {
        let remaining_fraction = (remaining.end - remaining.start) as f64 / count as f64;
        let total = plan.slice.len();
        observer
            .report_progress(Progress { done: ((1.0 - remaining_fraction) * total as f64) as usize, total });
        let bytes = mix_chunk(renderer, plan, &mut remaining, observer)?;
        file.write_all(&bytes).map_err(|error| destination.make_write_error(error))?;
    }
    Ok(())
}

/// Streams audio to a pipe while frames are drawn, so that both use the same decoded blocks.
pub struct Soundtrack {
    remaining: Range<i64>,
    /// Dropping this sender closes the audio pipe.
    chunks: Option<Sender<Vec<u8>>>,
}

impl Soundtrack {
    /// Starts the writer thread and also returns the pipe's read end for the encoder.
    pub fn start_writer(plan: &FramePlan, destination: &Destination) -> Result<(Self, PipeReader)> {
        let (reader, mut writer) = std::io::pipe().map_err(|error| destination.make_write_error(error))?;
        let (chunks, queue) = channel::<Vec<u8>>();
        // A write fails only if the encoder has stopped, and the next frame reports that.
        std::thread::spawn(move || queue.iter().try_for_each(|chunk| writer.write_all(&chunk)));
        Ok((Self { remaining: plan.get_sample_range(), chunks: Some(chunks) }, reader))
    }

    /// Sends audio up to [`LEAD_SAMPLES`] past `frame`. Call it before drawing each frame; the last call sends the
    /// remaining samples.
    pub fn write_samples_ahead(
        &mut self,
        frame: usize,
        renderer: &mut Renderer,
        plan: &FramePlan,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let target_position = plan.get_first_sample(frame + 1) + LEAD_SAMPLES;
        while let Some(chunks) = &self.chunks
            && self.remaining.start < target_position
        {
            let _ = chunks.send(mix_chunk(renderer, plan, &mut self.remaining, observer)?);
            if self.remaining.is_empty() {
                self.chunks = None;
            }
        }
        Ok(())
    }
}
