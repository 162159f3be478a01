//! Shared helpers that build and run ffmpeg command lines.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::tone_mapping;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::picture::Size;
use crate::base::planes::YuvMatrix;
use crate::base::video::{VideoFile, VideoMetadata, VideoStorage, make_read_error};

/// The allowed, self-contained formats. A playlist or script could reference any other file or a URL.
const CONTAINERS: &str = "mov,matroska,avi,mpegts,mpeg,ogg,flv,asf,gif,apng,ivf,nut,mxf,dv,yuv4mpegpipe";

/// The stream specifier for the first video stream that is not a cover image.
pub const VIDEO_STREAM: &str = "V:0";

/// Options that make ffmpeg output each frame once, with its original timestamp.
pub const PASSTHROUGH_OPTIONS: [&str; 4] = ["-fps_mode", "passthrough", "-enc_time_base", "1:90000"];

/// Filters that make ffmpeg print each frame's timestamp to stderr.
pub const PRINT_TIMESTAMPS: &str = r"settb=AVTB,metadata=add:timed:1,metadata=print:file=pipe\\:2:direct=1";

/// Creates a command for `name`, which is ffmpeg or ffprobe, with stdout and stderr piped.
pub fn create_command(name: &str) -> Command {
    let mut command = Command::new(name);
    command.args(["-loglevel", "error"]).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // FFREPORT would write a log to the user's directory, and color codes would break parsing.
    command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
    command
}

/// Prefixes `path` with `file:`, so that ffmpeg does not parse it as an option or a protocol.
pub fn to_file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Adds `path` as the only input that `command` may read, and applies the frame size limit.
pub fn add_file_input(command: &mut Command, path: &Path) {
    command.args(["-max_pixels", &limits::VIDEO_PIXELS.max.to_string()]);
    command
        .args(["-protocol_whitelist", "file", "-format_whitelist", CONTAINERS, "-i"])
        .arg(to_file_url(path));
}

/// Like [`add_file_input`] for a probed `video`, with the decoder that it needs.
pub fn add_video_input(command: &mut Command, video: &VideoFile) {
    if let Some(decoder) = &video.metadata.alpha_decoder {
        command.args(["-c:v", decoder]);
    }
    add_file_input(command, video.path());
}

/// A child process that is killed when dropped.
pub struct RunningTool(pub Child);

impl Drop for RunningTool {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Spawns `command`. `purpose` names the feature that needs it, for the error message.
pub fn spawn_tool(command: &mut Command, purpose: &str) -> Result<RunningTool> {
    command.spawn().map(RunningTool).map_err(|error| make_spawn_error(command.get_program(), purpose, &error))
}

/// Runs `command`, which reads `path`, to completion and returns its stdout and stderr.
pub fn run_tool(command: &mut Command, purpose: &str, path: &Path) -> Result<[String; 2]> {
    let output =
        command.output().map_err(|error| make_spawn_error(command.get_program(), purpose, &error))?;
    let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
    // ffprobe may exit successfully despite this error.
    if stderr.contains("exceeds specified max pixel count") {
        limits::VIDEO_PIXELS.check_amount(usize::MAX, path.display())?;
    }
    if output.status.success() {
        return Ok([stdout, stderr]);
    }
    if stderr.contains("not on whitelist") {
        let error = make_read_error(
            path,
            "it is a playlist, a still image or another format that is not a video container",
        );
        return Err(error.help("expected a self-contained video file, such as mp4, webm, mov, mkv or GIF"));
    }
    let error_message = stderr.lines().next().map_or_else(|| output.status.to_string(), sanitize_log_line);
    Err(make_decode_error(path, &error_message))
}

pub fn make_decode_error(path: &Path, error_message: &str) -> Diagnostic {
    let error = make_read_error(path, format_args!("ffmpeg reported: {error_message}"));
    if error_message.contains("fps_mode") { error.help("video needs ffmpeg 5.1 or later") } else { error }
}

pub fn make_spawn_error(program: impl AsRef<OsStr>, purpose: &str, error: &io::Error) -> Diagnostic {
    let name = program.as_ref().display();
    let message = match error.kind() {
        io::ErrorKind::NotFound => format!("`{name}` executable not found; required for {purpose}"),
        _ => format!("cannot run {name}: {error}"),
    };
    Diagnostic::error(message)
        .help("install it with `sudo apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`")
}

/// Strips the `[mov @ 0x5a1f]` or file name prefix from an ffmpeg log line.
pub fn sanitize_log_line(line: &str) -> String {
    let start = if line.starts_with("file:") { line.rsplit_once(": ") } else { line.rsplit_once("] ") };
    let error_message = start.map_or(line, |(_, rest)| rest);
    error_message.chars().filter(|character| !character.is_control()).take(200).collect()
}

/// Parses the timestamp in seconds from a [`PRINT_TIMESTAMPS`] line. The result is NaN for a frame with no
/// timestamp.
pub fn parse_timestamp(line: &str) -> Option<f64> {
    let (_, fields) = line.split_once("frame:")?;
    let microseconds = fields.split_once(" pts:")?.1.split(' ').next()?;
    Some(microseconds.parse().map_or(f64::NAN, |count: i64| count as f64 / 1e6))
}

pub fn get_range_name(metadata: &VideoMetadata) -> &'static str {
    if metadata.coding.is_full_range { "pc" } else { "tv" }
}

/// Returns the filters that convert frames to SDR RGBA at the given size.
pub fn format_rgba_filters(metadata: &VideoMetadata, Size { width, height }: Size) -> String {
    let range = get_range_name(metadata);
    let matrix = match metadata.coding.matrix {
        YuvMatrix::Bt601 => "bt601",
        YuvMatrix::Bt709 => "bt709",
        YuvMatrix::Bt2020 => "bt2020",
    };
    let flags = "bicubic+accurate_rnd+full_chroma_int";
    let scale = format!("scale={width}:{height}:in_color_matrix={matrix}:in_range={range}:flags={flags}");
    match &metadata.storage {
        VideoStorage::Wide { transfer } => {
            format!("{scale},{},format=rgba", tone_mapping::format_filters(transfer))
        }
        _ => format!("{scale},format=rgba"),
    }
}
