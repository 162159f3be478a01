//! Core Audio and WASAPI through cpal. Each device uses its native sample rate and channel count.

use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

use super::{AudioStream, SpeakerFeed};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::sound::{RATE, SILENCE, Stereo};

const NO_DEVICE: &str = "no default audio device found";

/// Runs the stream that `build` creates on a dedicated thread, until the returned handle is dropped.
fn spawn_stream(
    device: &str,
    build: impl FnOnce() -> Result<cpal::Stream, Box<dyn std::error::Error>> + Send + 'static,
) -> Result<AudioStream> {
    let (report, result) = channel();
    let (close, closed) = channel::<()>();
    std::thread::spawn(move || {
        let playing = build().and_then(|stream| Ok(stream.play().map(|()| stream)?));
        let _ = report.send(playing.as_ref().map(drop).map_err(ToString::to_string));
        let _ = closed.recv();
    });
    match result.recv().unwrap_or_else(|error| Err(error.to_string())) {
        Ok(()) => Ok(AudioStream { close: Some(Box::new(move || drop(close))) }),
        Err(cause) => Err(Diagnostic::error(format!("cannot open {device}: {cause}"))),
    }
}

fn is_fatal(error: &cpal::Error) -> bool {
    use cpal::ErrorKind::{DeviceChanged, RealtimeDenied, Xrun};
    !matches!(error.kind(), DeviceChanged | RealtimeDenied | Xrun)
}

pub fn open_output(feed: impl SpeakerFeed) -> Result<AudioStream> {
    spawn_stream("the speakers", move || {
        let device = cpal::default_host().default_output_device().ok_or(NO_DEVICE)?;
        let config: cpal::StreamConfig = device.default_output_config()?.into();
        let (channels, rate) = (usize::from(config.channels), config.sample_rate);
        let feed = Arc::new(Mutex::new(feed));
        let failing_feed = Arc::clone(&feed);
        let mut samples = Vec::new();
        let fill = move |levels: &mut [f32], callback: &cpal::OutputCallbackInfo| {
            let times = callback.timestamp();
            let playback_time = Instant::now() + times.playback.saturating_duration_since(times.callback);
            samples.resize(levels.len() / channels, SILENCE);
            feed.lock().unwrap_or_else(PoisonError::into_inner).fill_buffer(
                &mut samples,
                rate,
                playback_time,
            );
            levels.fill(0.0);
            for (frame, &[left, right]) in levels.chunks_mut(channels).zip(&samples) {
                match frame {
                    [first, second, ..] => [*first, *second] = [left, right],
                    only => only.fill(0.5 * (left + right)),
                }
            }
        };
        let fail = move |error: cpal::Error| {
            if is_fatal(&error) {
                let cause = Diagnostic::error(format!("the audio output stream failed: {error}"));
                failing_feed.lock().unwrap_or_else(PoisonError::into_inner).handle_disconnect(cause);
            }
        };
        Ok(device.build_output_stream(config, fill, fail, None)?)
    })
}

/// Opens the microphone. `on_samples` receives samples and `on_error` the error that ends the stream, both on
/// another thread.
pub fn open_input(
    mut on_samples: impl FnMut(&[Stereo]) + Send + 'static,
    on_error: impl Fn(Diagnostic) + Send + 'static,
) -> Result<AudioStream> {
    spawn_stream("the microphone", move || {
        let device = cpal::default_host().default_input_device().ok_or(NO_DEVICE)?;
        let config: cpal::StreamConfig = device.default_input_config()?.into();
        let channels = usize::from(config.channels);
        let step = config.sample_rate as f32 / RATE as f32;
        // Linear interpolation is sufficient, since the texture shows only the lower half of the spectrum.
        let mut previous = SILENCE;
        let mut phase = 0.0;
        let mut samples = Vec::new();
        let on_data = move |levels: &[f32], _: &cpal::InputCallbackInfo| {
            samples.clear();
            for frame in levels.chunks_exact(channels) {
                let next = [frame[0], frame[1.min(channels - 1)]];
                while phase < 1.0 {
                    samples.push([0, 1].map(|side| previous[side] + phase * (next[side] - previous[side])));
                    phase += step;
                }
                phase -= 1.0;
                previous = next;
            }
            on_samples(&samples);
        };
        let fail = move |error: cpal::Error| {
            if is_fatal(&error) {
                on_error(Diagnostic::error(format!("the audio input stream failed: {error}")));
            }
        };
        Ok(device.build_input_stream(config, on_data, fail, None)?)
    })
}
