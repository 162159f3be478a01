//! Reads a video file's metadata with ffprobe.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::codecs::CodecList;
use super::command::{self, PASSTHROUGH_OPTIONS, PRINT_TIMESTAMPS, VIDEO_STREAM};
use super::y4m;
use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::base::picture::Size;
use crate::base::planes::{YuvCoding, YuvMatrix};
use crate::base::video::{VideoMetadata, VideoStorage, make_read_error};

const ENTRIES: &str = "stream=codec_type,codec_name,width,height,pix_fmt,sample_aspect_ratio,color_space,\
    color_range,color_transfer,color_primaries,chroma_location,start_time,duration:\
    stream_disposition=attached_pic:stream_tags=DURATION,alpha_mode:stream_side_data=rotation:\
    format=format_name,start_time,duration";

/// The metadata that a file's header declares.
pub struct HeaderMetadata {
    pub metadata: VideoMetadata,
    /// Whether the container stores the exact timestamp of the first frame.
    is_start_exact: bool,
    /// Whether the duration ends at the last packet that has a timestamp. In MPEG-PS, many frames can follow that
    /// packet.
    is_duration_estimated: bool,
}

pub fn probe_video(path: &Path) -> Result<VideoMetadata> {
    if let Some(metadata) = y4m::read_metadata(path).map_err(|error| make_read_error(path, error))? {
        return check_size(metadata.size).map(|()| metadata);
    }
    let [report, _] = command::run_tool(&mut create_ffprobe_command(path, ENTRIES, "json"), "a video", path)?;
    let HeaderMetadata { mut metadata, is_start_exact, is_duration_estimated } =
        parse_report(&report).map_err(|cause| make_read_error(path, cause))?;
    check_size(metadata.size)?;
    if let Some(decoder) = &metadata.alpha_decoder {
        let purpose = format!("the alpha channel of {}", path.display());
        let decoders = CodecList::query_decoders()
            .map_err(|error| command::make_spawn_error("ffmpeg", &purpose, &error))?;
        decoders.select_codec(&[decoder], &purpose)?;
    }
    if !is_start_exact {
        metadata.first_timestamp = decode_first_timestamp(path)?;
    }
    if metadata.duration == 0.0 {
        metadata.duration = scan_end_timestamp(path)? - metadata.first_timestamp;
    } else if is_duration_estimated && let Some(end) = decode_end_timestamp(path, metadata.duration)? {
        metadata.duration = end - metadata.first_timestamp;
    }
    if metadata.duration > 0.0 {
        Ok(metadata)
    } else {
        Err(make_read_error(path, "its duration is zero or unknown"))
    }
}

/// Fails if ffprobe cannot be run.
pub fn check_ffprobe() -> Result<()> {
    command::spawn_tool(command::create_command("ffprobe").arg("-version"), "`@video`").map(drop)
}

fn check_size(size: Size) -> Result<()> {
    limits::SIDE.check_amount(size.width.max(size.height), format_args!("a video of {size}"))?;
    limits::VIDEO_PIXELS.check_amount(size.area(), format_args!("a video of {size}"))
}

fn create_ffprobe_command(path: &Path, entries: &str, output_format: &str) -> Command {
    let mut command = command::create_command("ffprobe");
    command.args(["-show_entries", entries, "-of", output_format]);
    command::add_file_input(&mut command, path);
    command
}

/// Parses ffprobe's JSON `report`. The duration is 0 if the report omits it. An error describes what is invalid in
/// the file.
pub fn parse_report(report: &str) -> Result<HeaderMetadata, &'static str> {
    let report: Value = serde_json::from_str(report).map_err(|_| "ffprobe's output is not valid JSON")?;
    let container = &report["format"];
    let find_stream = |codec_type: &str| {
        let mut streams = report["streams"].as_array()?.iter();
        streams
            .find(|stream| stream["codec_type"] == codec_type && stream["disposition"]["attached_pic"] != 1)
    };
    let stream = find_stream("video").ok_or("it has no video stream")?;
    let side = |name: &str| stream[name].as_u64().filter(|&side| side > 0).map(|side| side as usize);
    let (Some(width), Some(height), Some(pixel_format)) =
        (side("width"), side("height"), stream["pix_fmt"].as_str())
    else {
        return Err("it is corrupt, or this ffmpeg has no decoder for it");
    };
    let stored = Size::new(width, height);
    let rotation = stream["side_data_list"]
        .as_array()
        .into_iter()
        .flatten()
        .find_map(|side_data| side_data["rotation"].as_f64());
    let rotation = rotation.unwrap_or(0.0).round();

    let first_timestamp = parse_seconds(&stream["start_time"]).unwrap_or(0.0);
    let container_name = container["format_name"].as_str().unwrap_or_default();
    let is_matroska = container_name.starts_with("matroska");
    let duration = if is_matroska {
        let end = parse_clock_time(&stream["tags"]["DURATION"]).or(parse_seconds(&container["duration"]));
        end.map(|end| end - first_timestamp)
    } else {
        parse_seconds(&stream["duration"])
    };
    let coding = parse_yuv_coding(stream, stored, rotation != 0.0);
    let alpha_decoder = select_alpha_decoder(stream).map(String::from);
    let metadata = VideoMetadata {
        size: compute_display_size(stored, &stream["sample_aspect_ratio"], rotation),
        duration: duration.filter(|duration| duration.is_finite()).unwrap_or(0.0).max(0.0),
        first_timestamp,
        seek_origin: parse_seconds(&container["start_time"]).unwrap_or(0.0),
        coding,
        storage: select_storage(stream, if alpha_decoder.is_some() { "yuva420p" } else { pixel_format }),
        alpha_decoder,
        audio_start: find_stream("audio").and_then(|audio| parse_seconds(&audio["start_time"])),
    };
    let is_start_exact = is_matroska || container_name.starts_with("mov");
    Ok(HeaderMetadata { metadata, is_start_exact, is_duration_estimated: container_name == "mpeg" })
}

/// Returns the libvpx decoder for a `stream` with alpha. WebM stores alpha as a second bitstream, which only those
/// decoders read.
fn select_alpha_decoder(stream: &Value) -> Option<&'static str> {
    let tags = stream["tags"].as_object()?;
    tags.iter().find(|&(key, value)| key.eq_ignore_ascii_case("alpha_mode") && value == "1")?;
    match stream["codec_name"].as_str()? {
        "vp8" => Some("libvpx"),
        "vp9" => Some("libvpx-vp9"),
        _ => None,
    }
}

fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn parse_seconds(value: &Value) -> Option<f64> {
    parse_number(value.as_str()?)
}

/// Parses a time such as `01:02:03.5` into seconds.
fn parse_clock_time(value: &Value) -> Option<f64> {
    let mut total = 0.0;
    for part in value.as_str()?.split(':') {
        total = 60.0 * total + parse_number(part)?;
    }
    Some(total)
}

fn compute_display_size(stored: Size, pixel_aspect: &Value, rotation: f64) -> Size {
    let ratio = pixel_aspect.as_str().and_then(|ratio| ratio.split_once(':'));
    let stretch = ratio
        .and_then(|(numerator, denominator)| Some(parse_number(numerator)? / parse_number(denominator)?));
    let stretch = stretch.filter(|&stretch| stretch > 0.0).unwrap_or(1.0);
    // As in browsers, the aspect ratio is corrected by enlarging one side.
    let grown = |side: usize, factor: f64| (side as f64 * factor.max(1.0)).round() as usize;
    let (width, height) = (grown(stored.width, stretch), grown(stored.height, stretch.recip()));
    if rotation.rem_euclid(180.0) == 90.0 { Size::new(height, width) } else { Size::new(width, height) }
}

fn parse_yuv_coding(stream: &Value, stored: Size, is_rotated: bool) -> YuvCoding {
    let matrix = match stream["color_space"].as_str() {
        Some("bt709" | "smpte240m") => YuvMatrix::Bt709,
        Some("bt470bg" | "smpte170m" | "fcc") => YuvMatrix::Bt601,
        Some("bt2020nc" | "bt2020c") => YuvMatrix::Bt2020,
        _ => YuvMatrix::infer_from_size(stored),
    };
    let is_jpeg = stream["pix_fmt"].as_str().is_some_and(|name| name.starts_with("yuvj"));
    YuvCoding {
        matrix,
        is_full_range: is_jpeg || stream["color_range"] == "pc",
        is_chroma_centered: is_rotated || stream["chroma_location"] == "center",
    }
}

fn select_storage(stream: &Value, pixel_format: &str) -> VideoStorage {
    if let Some(transfer @ ("smpte2084" | "arib-std-b67")) = stream["color_transfer"].as_str() {
        return VideoStorage::Wide { transfer: transfer.into() };
    }
    if stream["color_primaries"] == "bt2020" {
        return VideoStorage::Wide { transfer: "bt709".into() };
    }
    if matches!(pixel_format, "yuv420p" | "yuvj420p") {
        return VideoStorage::Planes { pixel_format: pixel_format.into() };
    }
    let with_alpha = ["yuva", "rgba", "bgra", "argb", "abgr", "gbrap", "ya"];
    VideoStorage::Other { has_alpha: with_alpha.iter().any(|start| pixel_format.starts_with(start)) }
}

/// Returns the timestamps in seconds of the frames that ffmpeg decodes with these extra options.
fn decode_timestamps(path: &Path, input_options: &[&str], output_options: &[&str]) -> Result<Vec<f64>> {
    let mut command = command::create_command("ffmpeg");
    command.arg("-copyts").args(input_options);
    command::add_file_input(&mut command, path);
    command.args(["-map", &format!("0:{VIDEO_STREAM}"), "-vf", PRINT_TIMESTAMPS]);
    command.args(output_options).args(["-f", "null", "-"]);
    let [_, log] = command::run_tool(&mut command, "a video", path)?;
    Ok(log.lines().filter_map(command::parse_timestamp).filter(|time| time.is_finite()).collect())
}

fn decode_first_timestamp(path: &Path) -> Result<f64> {
    let first = decode_timestamps(path, &[], &["-frames:v", "1"])?.first().copied();
    first.ok_or_else(|| make_read_error(path, "none of its frames can be decoded"))
}

/// Decodes the end of the stream and returns the timestamp at which its last frame ends, or `None` if the stream has
/// fewer than two frames. It seeks further back until it has passed a key frame.
fn decode_end_timestamp(path: &Path, estimated_duration: f64) -> Result<Option<f64>> {
    let mut margin_seconds = 1.0;
    loop {
        let position = format!("{:.6}", estimated_duration - margin_seconds);
        let is_seeking = margin_seconds < estimated_duration;
        let seek_options: &[&str] = if is_seeking { &["-noaccurate_seek", "-ss", &position] } else { &[] };
        match decode_timestamps(path, seek_options, &PASSTHROUGH_OPTIONS)?[..] {
            [.., previous, last] => return Ok(Some(last + (last - previous))),
            _ if is_seeking => margin_seconds *= 4.0,
            _ => return Ok(None),
        }
    }
}

/// Returns the end timestamp of the last frame, for a file with no duration, such as a browser's recording.
fn scan_end_timestamp(path: &Path) -> Result<f64> {
    let mut command = create_ffprobe_command(path, "packet=pts_time,duration_time", "csv=p=0");
    command.args(["-select_streams", VIDEO_STREAM]);
    let mut ffprobe = command::spawn_tool(command.stderr(Stdio::null()), "a video")?;
    let packets = BufReader::new(ffprobe.0.stdout.take().expect("stdout is piped"));
    let (mut last_start, mut length) = (f64::NEG_INFINITY, 0.0);
    for line in packets.lines().map_while(Result::ok) {
        let mut fields = line.split(',').map(parse_number);
        let Some(start) = fields.next().flatten().filter(|&start| start > last_start) else { continue };
        // A frame with no duration uses the interval since the previous frame.
        let since_last = if last_start.is_finite() { start - last_start } else { 0.0 };
        length = fields.next().flatten().filter(|&length| length > 0.001).unwrap_or(since_last);
        last_start = start;
    }
    Ok(last_start + length)
}
