//! Decodes packets to samples. symphonia decodes every codec except Opus.

use opus_pure::{MAX_PACKET_SAMPLES, OpusDecoder};
use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::{Error, Result};
use symphonia::core::packet::Packet;

use super::{Stereo, downmix};

/// Opus always decodes at this rate in Hz, regardless of the original sample rate.
const OPUS_RATE: u32 = 48000;

pub enum PacketDecoder {
    Symphonia(Box<dyn AudioDecoder>),
    Opus { decoder: Box<OpusDecoder>, channel_count: usize },
}

/// One channel of a packet.
pub struct DecodedChannel {
    pub samples: Vec<f32>,
    /// The channel's gains in the left and right outputs.
    pub weights: Stereo,
}

impl PacketDecoder {
    pub fn new(codec: &AudioCodecParameters) -> Result<Self> {
        if codec.codec == CODEC_ID_OPUS {
            return Self::from_opus_header(codec.extra_data.as_deref().unwrap_or_default());
        }
        // Gapless trimming is done by the caller, from the timestamps.
        let options = AudioDecoderOptions::default().gapless(false);
        symphonia::default::get_codecs().make_audio_decoder(codec, &options).map(Self::Symphonia)
    }

    /// Returns the sample rate in Hz from the codec's configuration, which overrides the container's rate.
    pub fn get_sample_rate(&self) -> Option<u32> {
        match self {
            Self::Symphonia(decoder) => decoder.codec_params().sample_rate,
            Self::Opus { .. } => Some(OPUS_RATE),
        }
    }

    /// Creates an Opus decoder from `header`, which has the layout in section 5.1 of RFC 7845.
    fn from_opus_header(header: &[u8]) -> Result<Self> {
        let Some(&[version, channel_count, .., gain_first, gain_second, mapping_family]) = header.get(8..19)
        else {
            return Err(Error::DecodeError("the Opus header is shorter than 19 bytes"));
        };
        if mapping_family != 0 {
            return Err(Error::Unsupported("surround Opus"));
        }
        let channel_count = usize::from(channel_count);
        let mut decoder = OpusDecoder::new(OPUS_RATE as i32, channel_count)
            .map_err(|_| Error::DecodeError("the Opus header has an invalid channel count"))?;
        // An MP4 has a version 0 header, whose fields are big-endian.
        let read_number = if version == 0 { i16::from_be_bytes } else { i16::from_le_bytes };
        decoder.gain_q8 = read_number([gain_first, gain_second]).into();
        Ok(Self::Opus { decoder: Box::new(decoder), channel_count })
    }

    /// Decodes `packet` into its channels. Returns no channels if it is corrupt.
    pub fn decode_packet(&mut self, packet: &Packet) -> Vec<DecodedChannel> {
        let mut planes: Vec<Vec<f32>> = Vec::new();
        let weights = match self {
            Self::Symphonia(decoder) => {
                let Ok(decoded) = decoder.decode(packet) else { return Vec::new() };
                decoded.copy_to_vecs_planar(&mut planes);
                downmix::compute_weights(decoded.spec().channels())
            }
            &mut Self::Opus { ref mut decoder, channel_count } => {
                let mut samples = vec![0.0; MAX_PACKET_SAMPLES * channel_count];
                let Ok(length) = decoder.decode(&packet.data, MAX_PACKET_SAMPLES, &mut samples) else {
                    return Vec::new();
                };
                for channel in 0..channel_count {
                    planes.push(
                        samples[channel..].iter().step_by(channel_count).take(length).copied().collect(),
                    );
                }
                downmix::compute_default_weights(channel_count)
            }
        };
        planes
            .into_iter()
            .zip(weights)
            .map(|(samples, weights)| DecodedChannel { samples, weights })
            .collect()
    }
}
