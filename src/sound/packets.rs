//! Reads a sound file's packets by sample position.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::errors::{Error, Result, SeekErrorKind};
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::well_known::FORMAT_ID_MP3;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use super::codec::PacketDecoder;
use super::mp3::{Mp3Frame, Mp3FrameCounter};
use super::mp4::CodecCorrection;
use super::repair::ByteOverride;
use crate::base::assets::ReadSeek;

pub const NO_SOUND: &str = "it has no sound track";

/// Number of samples that a seek starts before its target, since the first packet after it may have the wrong
/// length.
const SEEK_MARGIN: i64 = 16384;
/// Maximum forward distance, in samples, at which sequential reading is faster than seeking.
const MAX_SKIP_SAMPLES: i64 = 1 << 17;

pub struct TimedPacket {
    /// The packet's range, in the file's sample rate.
    pub samples: Range<i64>,
    pub packet: Packet,
    /// Whether the channel count changes at this packet.
    pub needs_new_decoder: bool,
}

pub struct PacketReader {
    format: Box<dyn FormatReader>,
    pub track: Track,
    pub codec: AudioCodecParameters,
    pub rate: u32,
    /// Encoder delay in samples that is included in the timestamps. Nonzero only for Opus.
    pub counted_delay: i64,
    /// The packets read last, so that overlapping ranges need no seek.
    recent: VecDeque<TimedPacket>,
    /// Every packet that ends after this position is in `recent` or has not been read yet.
    covered_from: i64,
    /// The frame counter, or `None` if the file is not an MP3.
    mp3_counter: Option<Mp3FrameCounter>,
}

impl PacketReader {
    pub fn from_file(mut file: Box<dyn ReadSeek>, overrides: &[ByteOverride]) -> Result<Self> {
        let byte_count = file.seek(SeekFrom::End(0))?;
        file.rewind()?;
        let correction = CodecCorrection::from_file(&mut file);
        file.rewind()?;
        let file = SizedFile { file, byte_count, position: 0, overrides: overrides.to_vec() };
        let stream = MediaSourceStream::new(Box::new(file), Default::default());
        let probe = symphonia::default::get_probe();
        let format = probe.probe(&Hint::new(), stream, Default::default(), Default::default())?;
        let no_sound = || Error::Unsupported(NO_SOUND);
        let mut track = format.first_track(TrackType::Audio).ok_or_else(no_sound)?.clone();
        let mut codec =
            track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or_else(no_sound)?.clone();
        if let Some(correction) = correction {
            correction.apply_to_parameters(&mut codec);
        }
        // The rate field of an MP4 has 16 bits. A track with no decoder is rejected later, by the codec's name.
        let rate = match PacketDecoder::new(&codec) {
            Ok(decoder) => decoder.get_sample_rate().filter(|&rate| rate > 0).ok_or_else(no_sound)?,
            Err(_) => super::RATE,
        };
        let is_opus = codec.codec == CODEC_ID_OPUS;
        let mp3_counter = (format.format_info().format == FORMAT_ID_MP3).then(Mp3FrameCounter::default);
        let counted_delay = track.delay.take_if(|_| is_opus).map_or(0, i64::from);
        Ok(Self {
            format,
            track,
            codec,
            rate,
            counted_delay,
            recent: VecDeque::new(),
            covered_from: i64::MIN,
            mp3_counter,
        })
    }

    pub fn has_other_tracks(&self) -> bool {
        self.format.tracks().len() > 1
    }

    /// Returns whether the packets read so far include both mono and stereo packets.
    pub fn has_mixed_channel_counts(&self) -> bool {
        self.mp3_counter.as_ref().is_some_and(|counter| counter.has_mixed_channel_counts)
    }

    fn get_samples_per_unit(&self) -> f64 {
        let Some(base) = self.track.time_base else { return 1.0 };
        f64::from(self.rate) * f64::from(base.numer.get()) / f64::from(base.denom.get())
    }

    /// Converts a time in the track's time base to samples.
    pub fn to_samples(&self, units: i64) -> i64 {
        (units as f64 * self.get_samples_per_unit()).round().clamp(-1e13, 1e13) as i64
    }

    /// Returns the track's next packet, or `None` at its end.
    pub fn read_packet(&mut self) -> Result<Option<TimedPacket>> {
        loop {
            let packet = match self.format.next_packet() {
                Ok(Some(packet)) => packet,
                Ok(None) => return Ok(None),
                Err(Error::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    return Ok(None);
                }
                Err(error) => return Err(error),
            };
            if let Some(counter) = &mut self.mp3_counter {
                if let Some(Mp3Frame { samples, changes_channel_count }) = counter.count_frame(&packet)? {
                    return Ok(Some(TimedPacket {
                        samples,
                        packet,
                        needs_new_decoder: changes_channel_count,
                    }));
                }
            } else if packet.track_id == self.track.id {
                let start = self.to_samples(packet.pts.get());
                let length = self.to_samples(packet.dur.saturating_add(packet.trim_start).get() as i64);
                return Ok(Some(TimedPacket {
                    samples: start..start + length,
                    packet,
                    needs_new_decoder: false,
                }));
            }
        }
    }

    /// Returns the packets that overlap the sample range `requested`, in order.
    pub fn read_range(&mut self, requested: Range<i64>) -> Result<impl Iterator<Item = &TimedPacket>> {
        let read_to = self.recent.back().map_or(self.covered_from.max(0), |last| last.samples.end);
        let is_far_ahead = requested.start > read_to + MAX_SKIP_SAMPLES && self.mp3_counter.is_none();
        if requested.start < self.covered_from || is_far_ahead {
            self.recent.clear();
            // If the seek fails, the next call tries again.
            self.covered_from = i64::MAX;
            if !self.seek_to_sample(requested.start)? {
                return Ok(self.recent.range(..0));
            }
        }
        self.covered_from = requested.start;
        while self.recent.back().is_none_or(|last| last.samples.end < requested.end) {
            let Some(packet) = self.read_packet()? else { break };
            if packet.samples.end > requested.start {
                self.recent.push_back(packet);
            }
        }
        self.recent.retain(|packet| packet.samples.end > requested.start);
        let count = self.recent.iter().take_while(|packet| packet.samples.start < requested.end).count();
        Ok(self.recent.range(..count))
    }

    /// Seeks to shortly before `position`. Returns `false` if that is past the end of the file.
    fn seek_to_sample(&mut self, position: i64) -> Result<bool> {
        let delay = i64::from(self.track.delay.unwrap_or(0));
        let first = if self.track.start_ts.get() == 0 { -delay } else { self.track.start_ts.get() };
        let units = ((position - SEEK_MARGIN) as f64 / self.get_samples_per_unit()) as i64;
        let mut ts = Timestamp::new(units.max(first));
        // An MP3 has no index, so its frames are counted from the start.
        if let Some(counter) = &mut self.mp3_counter {
            (*counter, ts) = (Mp3FrameCounter::default(), Timestamp::new(first));
        }
        match self.format.seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id: self.track.id }) {
            Ok(_) => Ok(true),
            Err(Error::SeekError(SeekErrorKind::OutOfRange)) => Ok(false),
            Err(Error::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
            Err(error) => Err(error),
        }
    }
}

struct SizedFile {
    file: Box<dyn ReadSeek>,
    byte_count: u64,
    position: u64,
    overrides: Vec<ByteOverride>,
}

impl Read for SizedFile {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(bytes)?;
        for byte_override in &self.overrides {
            byte_override.apply_to_buffer(&mut bytes[..count], self.position);
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SizedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to).inspect(|&position| self.position = position)
    }
}

impl MediaSource for SizedFile {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.byte_count)
    }
}
