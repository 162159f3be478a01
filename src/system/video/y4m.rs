//! Reads YUV4MPEG2: a header line, then each frame's planes after a `FRAME` line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use crate::base::limits;
use crate::base::picture::Size;
use crate::base::planes::{self, YuvCoding, YuvMatrix};
use crate::base::video::{VideoMetadata, VideoStorage};

/// A custom tag for the color matrix, which has no standard field. It is short, as some programs read only 80
/// header bytes.
pub const BT709_TAG: &str = "XBT709";
const FRAME_LINE: &[u8; 6] = b"FRAME\n";
const MAX_HEADER_BYTES: u64 = 1024;

#[derive(Debug)]
pub struct Y4mHeader {
    pub size: Size,
    pub coding: YuvCoding,
    frame_seconds: f64,
    byte_count: u64,
}

impl Y4mHeader {
    /// Reads a header. Returns `None` unless the video is 8-bit 4:2:0 with square pixels.
    pub fn from_stream(stream: &mut impl BufRead) -> Option<Self> {
        let mut line = String::new();
        stream.take(MAX_HEADER_BYTES).read_line(&mut line).ok()?;
        let words: Vec<&str> = line.strip_circumfix("YUV4MPEG2 ", '\n')?.split(' ').collect();
        let field = |name: &str| words.iter().find_map(|word| word.strip_prefix(name));
        let side =
            |name: &str| field(name)?.parse().ok().filter(|side| (1..=limits::SIDE.max).contains(side));
        let size = Size::new(side("W")?, side("H")?);
        let (frames, seconds) = field("F")?.split_once(':')?;
        let frame_seconds = f64::from(seconds.parse::<u32>().ok()?) / f64::from(frames.parse::<u32>().ok()?);
        if !frame_seconds.is_normal() || !matches!(field("A"), None | Some("1:1" | "0:0")) {
            return None;
        }
        let is_chroma_centered = match field("C") {
            None | Some("420" | "420jpeg") => true,
            Some("420mpeg2") => false,
            Some(_) => return None,
        };
        let is_bt709 = words.contains(&BT709_TAG);
        let coding = YuvCoding {
            matrix: if is_bt709 { YuvMatrix::Bt709 } else { YuvMatrix::infer_from_size(size) },
            is_full_range: field("XCOLORRANGE=") == Some("FULL"),
            is_chroma_centered,
        };
        Some(Self { size, coding, frame_seconds, byte_count: line.len() as u64 })
    }
}

fn count_frame_bytes(size: Size) -> u64 {
    (FRAME_LINE.len() + planes::count_bytes(size)) as u64
}

/// Reads the metadata of a y4m file. Returns `None` for other files, which ffmpeg handles.
pub fn read_metadata(path: &Path) -> io::Result<Option<VideoMetadata>> {
    let mut file = BufReader::new(File::open(path)?);
    let Some(header) = Y4mHeader::from_stream(&mut file) else { return Ok(None) };
    if file.fill_buf()?.starts_with(b"FRAME ") {
        // Frames with per-frame parameters vary in length.
        return Ok(None);
    }
    let body_bytes = file.get_ref().metadata()?.len().saturating_sub(header.byte_count);
    if body_bytes == 0 || !body_bytes.is_multiple_of(count_frame_bytes(header.size)) {
        return Err(io::Error::other("it is truncated"));
    }
    let frame_count = body_bytes / count_frame_bytes(header.size);
    Ok(Some(VideoMetadata {
        size: header.size,
        duration: frame_count as f64 * header.frame_seconds,
        first_timestamp: 0.0,
        seek_origin: 0.0,
        coding: header.coding,
        storage: VideoStorage::Y4m { header_bytes: header.byte_count, frame_count },
        alpha_decoder: None,
        audio_start: None,
    }))
}

/// Reads frame `index` of a file whose header is `header_bytes` long.
pub fn read_frame_at(
    path: &Path,
    header_bytes: u64,
    size: Size,
    index: u64,
    planes: &mut Vec<u8>,
) -> io::Result<()> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(header_bytes + index * count_frame_bytes(size)))?;
    read_frame(&mut file, size, planes)
}

pub fn read_frame(stream: &mut impl Read, size: Size, planes: &mut Vec<u8>) -> io::Result<()> {
    let mut line = [0; FRAME_LINE.len()];
    stream.read_exact(&mut line)?;
    if line != *FRAME_LINE {
        return Err(io::Error::other("expected a FRAME marker"));
    }
    planes.resize(planes::count_bytes(size), 0);
    stream.read_exact(planes)
}
