//! Decodes sound files one block at a time on demand, so startup time does not depend on a file's length.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use symphonia::core::codecs::audio::well_known as codecs;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters};
use symphonia::core::errors::Error;

use super::codec::{DecodedChannel, PacketDecoder};
use super::packets::{NO_SOUND, PacketReader};
use super::repair::{ByteOverride, find_overrides};
use super::resample::Resampler;
use super::{BlockSource, RATE, Stereo, format_time, mp4, samples_to_seconds};
use crate::base::assets::{Asset, ReadSeek};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;

const BLOCK_LENGTH: usize = 1 << 16;
/// Samples to decode before a target position, since lossy packets depend on earlier ones. Sized for the lowest MP3
/// bit rate.
const LOSSY_PREROLL: i64 = 12 * 1152;
/// A file up to this size has all its packets scanned on opening, which detects most corruption.
const MAX_SCANNED_BYTES: usize = 16 << 20;
/// Maximum tolerated gap between packets. Many files have a few bad packets; a longer gap is reported as
/// corruption.
const MAX_GAP_SECONDS: f64 = 0.08;
const SUPPORTED_RATES: std::ops::RangeInclusive<u32> = 1000..=768_000;

/// The metadata that is read on opening a file and is needed to decode it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SoundMetadata {
    /// The audible range in the file's sample rate, excluding encoder delay and padding.
    audible: Range<i64>,
    overrides: Vec<ByteOverride>,
    /// The silence before the first audible sample, in samples at 44,100 Hz.
    pub delay: i64,
    /// Duration in samples at 44,100 Hz, including `delay`.
    pub length: i64,
    /// Whether the file contains only audio, in a format that browsers decode identically.
    pub is_browser_compatible: bool,
}

impl SoundMetadata {
    /// Reads the metadata of `asset`. Rejects a file that is unsupported, too long, truncated or corrupt.
    pub fn from_asset(asset: &Asset) -> Result<Self> {
        let path = asset.path.as_path();
        let mut file = asset.open_reader()?;
        let edit = mp4::read_audible_part(&mut file);
        let overrides = find_overrides(&mut file, asset.byte_count as u64);
        let mut packets = open_packets(file, path, &overrides)?;
        let rate = f64::from(packets.rate);
        let codec = packets.codec.codec;

        let stated_end = packets.track.duration.map(|units| packets.to_samples(units.get() as i64));
        // Without an encoder header, an MP3's length is only an estimate.
        let is_mp3 = codec == codecs::CODEC_ID_MP3;
        let stated_end = stated_end.filter(|&end| end > 0 && (!is_mp3 || packets.track.delay.is_some()));
        let start = packets.to_samples(packets.track.start_ts.get()).max(0);
        check_length(stated_end.map_or(0, |end| end - start), rate, path)?;
        let mut audible = match stated_end {
            Some(end) if asset.byte_count > MAX_SCANNED_BYTES && !is_mp3 => start..end,
            _ => scan_packets(&mut packets, stated_end, path)?,
        };
        audible.start += packets.counted_delay;
        if let Some(edit) = edit {
            audible.start = audible.start.max((edit.start_seconds * rate).round() as i64);
            // The edit's length is often rounded to milliseconds, so the track's end is preferred within 1 ms.
            let end = edit.seconds.map_or(f64::INFINITY, |seconds| audible.start as f64 + seconds * rate);
            if end + rate / 1000.0 < audible.end as f64 {
                audible.end = end.round() as i64;
            }
        }
        let length = ((audible.end - audible.start) as f64 * f64::from(RATE) / rate).round() as i64;
        if length <= 0 {
            return Err(Diagnostic::io("read", path, "it has no samples"));
        }

        let is_common_codec =
            [codecs::CODEC_ID_FLAC, codecs::CODEC_ID_PCM_S16LE].contains(&codec) || is_lossy(codec);
        let channels = packets.codec.channels.as_ref().map_or(2, |channels| channels.count());
        let is_browser_compatible = is_common_codec
            && channels <= 2
            && !packets.has_other_tracks()
            && !packets.has_mixed_channel_counts()
            && (is_mp3 || overrides.is_empty());
        let metadata = Self { audible, overrides, delay: 0, length, is_browser_compatible };
        let mut decoder = SoundDecoder::new(asset.open_reader()?, path, &metadata)?;
        let trial_length = (rate / 4.0) as i64;
        decoder.decode_range(metadata.audible.start..metadata.audible.start + trial_length)?;
        if asset.byte_count > MAX_SCANNED_BYTES {
            decoder.decode_range(metadata.audible.end - trial_length..metadata.audible.end)?;
        }
        Ok(metadata)
    }
}

fn is_lossy(codec: AudioCodecId) -> bool {
    [codecs::CODEC_ID_MP3, codecs::CODEC_ID_AAC, codecs::CODEC_ID_VORBIS, codecs::CODEC_ID_OPUS]
        .contains(&codec)
}

fn check_length(samples: i64, rate: f64, path: &Path) -> Result<()> {
    let seconds = (samples as f64 / rate) as usize;
    limits::SOUND_SECONDS
        .check_amount(seconds, format_args!("{}, of {} minutes,", path.display(), seconds.div_ceil(60)))
}

fn open_packets(file: Box<dyn ReadSeek>, path: &Path, overrides: &[ByteOverride]) -> Result<PacketReader> {
    let packets = PacketReader::from_file(file, overrides).map_err(|error| match error {
        Error::Unsupported(NO_SOUND) => Diagnostic::io("read", path, NO_SOUND),
        Error::Unsupported(_) => make_unsupported_error(path, "it is not WAV, MP3, FLAC, Ogg or M4A"),
        error => convert_decode_error(path, error),
    })?;
    if !SUPPORTED_RATES.contains(&packets.rate) {
        return Err(make_unsupported_error(
            path,
            &format!("its sample rate of {} Hz is outside 1000 to 768000 Hz", packets.rate),
        ));
    }
    create_decoder(&packets.codec, path)?;
    Ok(packets)
}

fn create_decoder(parameters: &AudioCodecParameters, path: &Path) -> Result<PacketDecoder> {
    PacketDecoder::new(parameters).map_err(|error| {
        let codec = match (&error, parameters.codec) {
            (Error::Unsupported(_), codecs::CODEC_ID_OPUS) => "surround Opus",
            (Error::Unsupported(_), codecs::CODEC_ID_AAC) => "HE-AAC or surround AAC",
            (Error::Unsupported(_), codecs::CODEC_ID_AC3 | codecs::CODEC_ID_EAC3) => "Dolby Digital",
            (Error::Unsupported(_), _) => "in an unsupported codec",
            _ => return convert_decode_error(path, error),
        };
        make_unsupported_error(path, &format!("its sound is {codec}, which Glyphtoy cannot decode"))
    })
}

fn make_unsupported_error(path: &Path, cause: &str) -> Diagnostic {
    Diagnostic::io("read", path, cause).help(
        "convert it with `ffmpeg -i FILE -vn sound.flac`, or save it as FLAC, WAV or MP3 in a sound editor",
    )
}

fn convert_decode_error(path: &Path, error: Error) -> Diagnostic {
    match error {
        Error::IoError(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            Diagnostic::io("read", path, "it is truncated, or is not a sound file")
        }
        Error::IoError(error) => Diagnostic::io("read", path, error),
        Error::ResetRequired => make_unsupported_error(
            path,
            "it is a chain of several Ogg streams, or of MP3s with different sample rates",
        ),
        error => Diagnostic::io("read", path, format_args!("it is corrupt ({error})")),
    }
}

fn make_corruption_error(path: &Path, samples: i64, rate: u32) -> Diagnostic {
    let time = format_time(samples.max(0) as f64 / f64::from(rate));
    Diagnostic::io("read", path, format_args!("it is corrupt or truncated at {time}"))
}

/// Returns the range of samples that the packets cover, without decoding them.
fn scan_packets(packets: &mut PacketReader, stated_end: Option<i64>, path: &Path) -> Result<Range<i64>> {
    let rate = packets.rate;
    let max_gap = (MAX_GAP_SECONDS * f64::from(rate)) as i64;
    let mut covered: Option<Range<i64>> = None;
    loop {
        let timed = match packets.read_packet() {
            Ok(Some(timed)) => timed,
            Ok(None) => break,
            Err(error @ (Error::IoError(_) | Error::ResetRequired)) => {
                return Err(convert_decode_error(path, error));
            }
            Err(_) => {
                return Err(make_corruption_error(path, covered.map_or(0, |covered| covered.end), rate));
            }
        };
        let delay = packets.to_samples(timed.packet.trim_start.get() as i64);
        let covered = covered.get_or_insert((timed.samples.start + delay).max(0)..timed.samples.end);
        if timed.samples.start > covered.end + max_gap {
            return Err(make_corruption_error(path, covered.end, rate));
        }
        covered.end = timed.samples.end;
        check_length(covered.end - covered.start, rate.into(), path)?;
    }
    let covered = covered.unwrap_or(0..0);
    let max_padding = i64::from(packets.track.padding.unwrap_or(0)) + i64::from(rate) / 4;
    match stated_end {
        Some(end) if covered.end + max_gap < end => Err(make_corruption_error(path, covered.end, rate)),
        // Concatenated MP3s have the first file's header, so a stated end far before the last packet is ignored.
        Some(end) if covered.end < end + max_padding => Ok(covered.start..end.min(covered.end)),
        Some(_) | None => Ok(covered),
    }
}

pub struct SoundDecoder {
    packets: PacketReader,
    path: PathBuf,
    audible: Range<i64>,
    /// The position of time 0, in samples at the file's sample rate.
    origin: i64,
    resampler: Option<Resampler>,
}

impl SoundDecoder {
    pub fn new(file: Box<dyn ReadSeek>, path: &Path, metadata: &SoundMetadata) -> Result<Self> {
        let packets = open_packets(file, path, &metadata.overrides)?;
        let resampler = (packets.rate != RATE).then(|| Resampler::new(packets.rate));
        let origin = metadata.audible.start
            - (samples_to_seconds(metadata.delay) * f64::from(packets.rate)).round() as i64;
        Ok(Self { packets, path: path.into(), audible: metadata.audible.clone(), origin, resampler })
    }

    /// Decodes the whole file to detect corruption that [`SoundMetadata::read`] does not detect.
    pub fn check_integrity(&mut self) -> Result<()> {
        const STEP: usize = 1 << 19;
        for start in self.audible.clone().step_by(STEP) {
            self.decode_range(start..start + STEP as i64)?;
        }
        Ok(())
    }

    /// Decodes the left and right channels for `range`, which is in the file's sample rate.
    fn decode_range(&mut self, range: Range<i64>) -> Result<[Vec<f32>; 2]> {
        let mut output_channels = [(); 2].map(|()| vec![0.0; (range.end - range.start) as usize]);
        let requested = range.start.max(self.audible.start)..range.end.min(self.audible.end);
        if requested.is_empty() {
            return Ok(output_channels);
        }
        // AAC noise substitution depends on decoder state, so only a new decoder is deterministic.
        let codec = self.packets.codec.clone();
        let mut decoder = create_decoder(&codec, &self.path)?;
        let preroll = if is_lossy(self.packets.codec.codec) { LOSSY_PREROLL } else { 0 };
        let rate = self.packets.rate;
        let max_gap = (MAX_GAP_SECONDS * f64::from(rate)) as i64;
        let packets = self.packets.read_range(requested.start - preroll..requested.end);
        let mut reached = requested.start;
        for timed in packets.map_err(|error| convert_decode_error(&self.path, error))? {
            if timed.needs_new_decoder {
                decoder = create_decoder(&codec, &self.path)?;
            }
            let channels = decoder.decode_packet(&timed.packet);
            let Some(length) = channels.first().map(|channel| channel.samples.len()) else { continue };
            let start = timed.samples.start;
            let used = start.max(requested.start)..(start + length as i64).min(requested.end);
            if used.start > reached + max_gap {
                break;
            }
            if used.is_empty() {
                continue;
            }
            reached = used.end;
            for DecodedChannel { samples, weights } in channels {
                let samples = &samples[(used.start - start) as usize..(used.end - start) as usize];
                for (side, weight) in
                    output_channels.iter_mut().zip(weights).filter(|(_, weight)| *weight != 0.0)
                {
                    for (sum, level) in side[(used.start - range.start) as usize..].iter_mut().zip(samples) {
                        *sum += if level.is_finite() { weight * level } else { 0.0 };
                    }
                }
            }
        }
        if reached + max_gap < requested.end {
            return Err(make_corruption_error(&self.path, reached - self.audible.start, rate));
        }
        Ok(output_channels)
    }
}

impl BlockSource for SoundDecoder {
    fn get_block_length(&self) -> usize {
        BLOCK_LENGTH
    }

    fn read_block(&mut self, index: usize) -> Result<Vec<Stereo>> {
        let output = (index * BLOCK_LENGTH) as i64..((index + 1) * BLOCK_LENGTH) as i64;
        let input = self
            .resampler
            .as_ref()
            .map_or(output.clone(), |resampler| resampler.compute_input_range(&output));
        let channels = self.decode_range(input.start + self.origin..input.end + self.origin)?;
        Ok(match &self.resampler {
            Some(resampler) => resampler.resample_range(&channels, output),
            None => channels[0].iter().zip(&channels[1]).map(|(&left, &right)| [left, right]).collect(),
        })
    }
}
