//! Parses the MP4 and QuickTime boxes that symphonia ignores: the audible range, which excludes AAC encoder delay,
//! and QuickTime's codec parameters.

use std::io::{self, Read, Seek, SeekFrom};

use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, well_known as codecs};

/// Maximum bytes read from the `moov` box. Two hours of audio need about 2 MiB.
const MAX_MOVIE_BOX_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AudiblePart {
    pub start_seconds: f64,
    /// The duration, or `None` if it extends to the end of the track.
    pub seconds: Option<f64>,
}

/// Reads the audible range. Returns `None` if the file is not an MP4 or does not specify one.
pub fn read_audible_part(file: &mut (impl Read + Seek)) -> Option<AudiblePart> {
    let movie = read_movie_box(file).ok()??;
    let track = find_sound_track(&movie)?;
    let track_scale = read_timescale(find_box(track, &[b"mdia", b"mdhd"])?)?;
    from_itunes_tag(&movie, track_scale).or_else(|| from_edit_list(&movie, track, track_scale))
}

/// Codec parameters from a QuickTime sample description that symphonia does not read.
pub enum CodecCorrection {
    /// Apple Lossless, with its decoder configuration.
    Alac { magic_cookie: [u8; 24] },
    /// Big-endian PCM that symphonia misidentifies as little-endian.
    BigEndianPcm(AudioCodecId),
}

impl CodecCorrection {
    /// Reads the correction from `file`. Returns `None` if it is not a QuickTime file or its track needs no
    /// correction.
    pub fn from_file(file: &mut (impl Read + Seek)) -> Option<Self> {
        let movie = read_movie_box(file).ok()??;
        let descriptions =
            find_box(find_sound_track(&movie)?, &[b"mdia", b"minf", b"stbl", b"stsd"])?.get(8..)?;
        let name = descriptions.get(4..8)?.try_into().ok()?;
        let entry = find_box(descriptions, &[name])?;
        let field_bytes = *[28, 44, 64].get(read_uint(entry.get(8..10)?) as usize)?;
        let find_parameter = |name| find_box(entry.get(field_bytes..)?, &[b"wave", name]);
        let big_endian_codec = match name {
            b"alac" => {
                return Some(Self::Alac { magic_cookie: *find_parameter(name)?.get(4..)?.first_chunk()? });
            }
            b"in24" => codecs::CODEC_ID_PCM_S24BE,
            b"in32" => codecs::CODEC_ID_PCM_S32BE,
            b"fl32" => codecs::CODEC_ID_PCM_F32BE,
            b"fl64" => codecs::CODEC_ID_PCM_F64BE,
            _ => return None,
        };
        let is_little_endian = find_parameter(b"enda").is_some_and(|flag| read_uint(flag) != 0);
        (!is_little_endian).then_some(Self::BigEndianPcm(big_endian_codec))
    }

    pub fn apply_to_parameters(self, parameters: &mut AudioCodecParameters) {
        match self {
            Self::Alac { magic_cookie } => {
                parameters.codec = codecs::CODEC_ID_ALAC;
                parameters.sample_rate = Some(read_uint(&magic_cookie[20..]) as u32);
                parameters.extra_data = Some(magic_cookie.into());
            }
            Self::BigEndianPcm(codec) => parameters.codec = codec,
        }
    }
}

fn find_sound_track(movie: &[u8]) -> Option<&[u8]> {
    let is_sound = |track: &&[u8]| {
        find_box(track, &[b"mdia", b"hdlr"]).and_then(|handler| handler.get(8..12)) == Some(b"soun")
    };
    iter_children(movie, b"trak").find(is_sound)
}

fn read_movie_box(file: &mut (impl Read + Seek)) -> io::Result<Option<Vec<u8>>> {
    let mut is_first = true;
    loop {
        let mut header = [0; 8];
        file.read_exact(&mut header)?;
        let (size, name) = header.split_at(4);
        if std::mem::take(&mut is_first) && name != b"ftyp" {
            return Ok(None);
        }
        let mut body_size = read_uint(size).checked_sub(8);
        if read_uint(size) == 1 {
            let mut long_size = [0; 8];
            file.read_exact(&mut long_size)?;
            body_size = read_uint(&long_size).checked_sub(16);
        }
        let Some(body_size) = body_size.filter(|&size| size <= i64::MAX as u64) else { return Ok(None) };
        if name == b"moov" {
            let mut body = Vec::new();
            file.take(body_size.min(MAX_MOVIE_BOX_BYTES)).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
        file.seek(SeekFrom::Current(body_size as i64))?;
    }
}

fn read_uint(big_endian: &[u8]) -> u64 {
    big_endian.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Yields the bodies of the direct child boxes of `body` named `name`.
fn iter_children<'a>(mut body: &'a [u8], name: &'a [u8; 4]) -> impl Iterator<Item = &'a [u8]> {
    std::iter::from_fn(move || {
        loop {
            let size = read_uint(body.get(..4)?) as usize;
            let child_body = body.get(8..size)?;
            let is_match = &body[4..8] == name;
            body = &body[size..];
            if is_match {
                return Some(child_body);
            }
        }
    })
}

fn find_box<'a>(mut body: &'a [u8], path: &[&'a [u8; 4]]) -> Option<&'a [u8]> {
    for name in path {
        body = iter_children(body, name).next()?;
    }
    Some(body)
}

/// Returns the size of a timestamp in the box `body`: 8 bytes in version 1, otherwise 4.
fn get_timestamp_size(body: &[u8]) -> usize {
    if body.first() == Some(&1) { 8 } else { 4 }
}

/// Reads the time units per second from a movie or track header.
fn read_timescale(header: &[u8]) -> Option<f64> {
    let start = 4 + 2 * get_timestamp_size(header);
    let scale = read_uint(header.get(start..start + 4)?);
    (scale > 0).then_some(scale as f64)
}

fn from_edit_list(movie: &[u8], track: &[u8], track_scale: f64) -> Option<AudiblePart> {
    let movie_scale = read_timescale(find_box(movie, &[b"mvhd"])?)?;
    let list = find_box(track, &[b"edts", b"elst"])?;
    let width = get_timestamp_size(list);
    // An edit that starts at -1 is an empty edit, which delays the track.
    let edit = list.get(8..)?.chunks_exact(2 * width + 4).find(|edit| edit[width] < 0x80)?;
    let duration = read_uint(&edit[..width]);
    Some(AudiblePart {
        start_seconds: read_uint(&edit[width..2 * width]) as f64 / track_scale,
        seconds: (duration > 0).then_some(duration as f64 / movie_scale),
    })
}

/// Parses Apple's `iTunSMPB` tag, whose hexadecimal fields are zero, the delay, the padding and the length in
/// samples.
fn from_itunes_tag(movie: &[u8], track_scale: f64) -> Option<AudiblePart> {
    let tags = find_box(find_box(movie, &[b"udta", b"meta"])?.get(4..)?, &[b"ilst"])?;
    let is_gapless_tag =
        |tag: &&[u8]| find_box(tag, &[b"name"]).is_some_and(|name| name.ends_with(b"iTunSMPB"));
    let value = find_box(iter_children(tags, b"----").find(is_gapless_tag)?, &[b"data"])?.get(8..)?;
    let fields: Vec<&str> = str::from_utf8(value).ok()?.split_whitespace().collect();
    let seconds = |index: usize| Some(u64::from_str_radix(fields.get(index)?, 16).ok()? as f64 / track_scale);
    Some(AudiblePart { start_seconds: seconds(1)?, seconds: seconds(3).filter(|&seconds| seconds > 0.0) })
}
