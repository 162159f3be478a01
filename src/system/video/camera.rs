//! Captures camera frames through ffmpeg.

use std::io::{BufReader, Read};
use std::process::{ChildStdout, Command};

use super::command::{self, RunningTool};
use super::y4m::{self, Y4mHeader};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::{Picture, Size};
use crate::base::planes::{self, YuvCoding, YuvMatrix};

/// The maximum frame size. Larger frames are scaled down to fit.
pub const CAMERA_SIZE: Size = Size::new(1280, 720);

/// The environment variable that selects a camera other than the default.
const DEVICE_VARIABLE: &str = "GLYPHTOY_CAMERA";

/// An open camera. It closes when dropped, or when this process exits in any way, since ffmpeg then loses its
/// reader.
pub struct Camera {
    _ffmpeg: RunningTool,
}

impl Camera {
    /// Opens the camera. `on_frame` receives top-down pixels and `on_end` the error that ends the stream, both on
    /// another thread.
    pub fn start_capture(
        on_frame: impl FnMut(Picture<&[u8]>) + Send + 'static,
        on_end: impl FnOnce(Diagnostic) + Send + 'static,
    ) -> Result<Self> {
        let Size { width, height } = CAMERA_SIZE;
        let filters = format!(
            "scale='min(iw,{width})':'min(ih,{height})':force_original_aspect_ratio=decrease:\
             out_color_matrix=bt601:out_range=tv,format=yuv420p,setsar=1"
        );
        let mut command = command::create_command("ffmpeg");
        add_input(&mut command, std::env::var(DEVICE_VARIABLE).ok())?;
        command.args(["-vf", &filters, "-fps_mode", "passthrough", "-f", "yuv4mpegpipe", "-"]);
        let mut ffmpeg = command::spawn_tool(&mut command, "the camera")?;
        let output = ffmpeg.0.stdout.take().expect("stdout is piped");
        let mut messages = ffmpeg.0.stderr.take().expect("stderr is piped");
        crate::system::pipe::enlarge_buffer(&output);

        std::thread::spawn(move || read_frames(output, on_frame));
        std::thread::spawn(move || {
            let mut stderr_text = String::new();
            let _ = messages.by_ref().take(4096).read_to_string(&mut stderr_text);
            let _ = std::io::copy(&mut messages, &mut std::io::sink());
            on_end(make_camera_error(
                &stderr_text.lines().next().map_or("ffmpeg exited".into(), command::sanitize_log_line),
            ));
        });
        Ok(Self { _ffmpeg: ffmpeg })
    }
}

fn make_camera_error(cause: &str) -> Diagnostic {
    Diagnostic::error(format!("cannot read the camera: {cause}"))
        .help(format!("to use another camera, set {DEVICE_VARIABLE} to its device name"))
}

fn read_frames(output: ChildStdout, mut on_frame: impl FnMut(Picture<&[u8]>)) {
    let mut stream = BufReader::new(output);
    let Some(Y4mHeader { size, coding, .. }) = Y4mHeader::from_stream(&mut stream) else { return };
    // The y4m header has no field for the requested color matrix.
    let coding = YuvCoding { matrix: YuvMatrix::Bt601, ..coding };
    let (mut samples, mut rgba) = (Vec::new(), Vec::new());
    while y4m::read_frame(&mut stream, size, &mut samples).is_ok() {
        planes::to_rgba(&samples, size, coding, false, &mut rgba);
        on_frame(Picture { size, pixels: &rgba });
    }
}

fn add_input(command: &mut Command, device: Option<String>) -> Result<()> {
    if cfg!(windows) {
        let name = device.map_or_else(find_first_windows_camera, Ok)?;
        command.args(["-f", "dshow", "-i", &format!("video={name}")]);
    } else if cfg!(target_os = "macos") {
        let name = device.unwrap_or_else(|| "default".into());
        command.args(["-f", "avfoundation", "-framerate", "30", "-i", &format!("{name}:none")]);
    } else {
        command.args(["-f", "v4l2", "-i", device.as_deref().unwrap_or("/dev/video0")]);
    }
    Ok(())
}

/// Returns the name of the first camera, since DirectShow has no name for a default device.
fn find_first_windows_camera() -> Result<String> {
    let mut command = command::create_command("ffmpeg");
    command.args("-loglevel info -list_devices true -f dshow -i none".split(' '));
    let mut ffmpeg = command::spawn_tool(&mut command, "the camera")?;
    let mut listing = String::new();
    let _ = ffmpeg.0.stderr.take().expect("stderr is piped").read_to_string(&mut listing);
    let line = listing.lines().find(|line| line.trim_end().ends_with("(video)"));
    line.and_then(|line| line.split('"').nth(1))
        .map(String::from)
        .ok_or_else(|| make_camera_error("no video device was found"))
}
