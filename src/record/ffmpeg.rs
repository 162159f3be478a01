//! Encodes mp4, mov and webm through an ffmpeg child process.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::thread::JoinHandle;

use super::y4m::Y4mStream;
use super::{Destination, Encoder, FramePlan, OutputFormat};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::gpu::FrameLayout;
use crate::sound::RATE;
use crate::system::video::codecs::{CodecList, SRGB_TAG_FILTER, SRGB_TAG_OPTIONS};

fn make_spawn_error(error: io::Error) -> Diagnostic {
    let message = match error.kind() {
        io::ErrorKind::NotFound => {
            "`ffmpeg` executable not found; required for mp4, webm and mov output".into()
        }
        _ => format!("cannot run ffmpeg: {error}"),
    };
    Diagnostic::error(message).help(
        "install it with `sudo apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`; \
         GIF, APNG, y4m and PNG frames work without it",
    )
}

/// Returns the version of the ffmpeg on the PATH.
pub fn query_version() -> Result<String> {
    let output = Command::new("ffmpeg").arg("-version").output().map_err(make_spawn_error)?;
    let text = String::from_utf8_lossy(&output.stdout);
    text.split_whitespace()
        .nth(2)
        .map(String::from)
        .ok_or_else(|| Diagnostic::error("cannot parse the output of `ffmpeg -version`"))
}

pub fn query_encoders() -> Result<CodecList> {
    CodecList::query_encoders().map_err(make_spawn_error)
}

fn build_arguments(plan: &FramePlan, destination: &Destination) -> Result<String> {
    let encoders = query_encoders()?;
    let (format, alpha) = (&destination.format, plan.quality.alpha);
    let (frames, seconds) = plan.compute_rate_fraction();
    // Audio is piped to ffmpeg's stdout descriptor, the only other pipe that a child inherits on every platform.
    let sound = format!("-probesize 32 -f s16le -ar {RATE} -ac 2 -i pipe:1");
    let (sound_input, sound_codec) = match format {
        _ if !destination.has_sound => ("", ""),
        OutputFormat::Webm => {
            encoders.select_codec(&["libopus"], "a .webm with sound")?;
            (sound.as_str(), "-c:a libopus -b:a 160k -compression_level 5")
        }
        OutputFormat::Mov => (sound.as_str(), "-c:a pcm_s16le"),
        _ => (sound.as_str(), "-c:a aac -aac_coder fast -b:a 256k"),
    };
    let input = if alpha {
        let planes = if *format == OutputFormat::Webm { "yuva420p" } else { "yuva444p10le" };
        format!(
            "-f rawvideo -pix_fmt rgba -video_size {} -framerate {frames}/{seconds} -i - {sound_input} \
             -vf vflip,scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format={planes},{SRGB_TAG_FILTER}",
            plan.size
        )
    } else {
        format!("-f yuv4mpegpipe -i - {sound_input} -vf {SRGB_TAG_FILTER} -pix_fmt yuv420p")
    };
    let container = if *format == OutputFormat::Mp4 { "mp4" } else { "mov" };
    let codec = match format {
        OutputFormat::Webm => {
            let crf = destination.crf.unwrap_or(24);
            let encoder = encoders.select_codec(&["libvpx-vp9"], "a .webm")?;
            format!("-c:v {encoder} -crf {crf} -b:v 0 -deadline good -cpu-used 5 -row-mt 1 -f webm")
        }
        _ if alpha => "-c:v prores_ks -profile:v 4444 -movflags +write_colr -f mov".into(),
        _ => {
            let encoder = encoders.select_h264("an .mp4 or an opaque .mov")?;
            let options = encoder.format_options(destination.crf.unwrap_or(18), None);
            format!("{options} -movflags +faststart+write_colr -f {container}")
        }
    };
    // Without `bitexact`, a webm file contains random identifiers, so the output would not be reproducible.
    let options = format!("{input} {SRGB_TAG_OPTIONS} -fflags +bitexact {sound_codec} {codec}");
    Ok(format!("-hide_banner -loglevel error -xerror -y {options}"))
}

enum FfmpegInput {
    Planes(Y4mStream<ChildStdin>),
    Rgba(ChildStdin),
}

pub struct Ffmpeg<'a> {
    destination: &'a Destination,
    child: Child,
    input: Option<FfmpegInput>,
    stderr_output: Option<JoinHandle<Vec<u8>>>,
}

impl<'a> Ffmpeg<'a> {
    /// Spawns ffmpeg. `sound` is the audio pipe, which is required if `destination.has_sound`.
    pub fn start_encoder(
        plan: &FramePlan,
        destination: &'a Destination,
        layout: FrameLayout,
        sound: Option<PipeReader>,
    ) -> Result<Self> {
        // The prefix keeps ffmpeg from reading a name as an option or a protocol.
        let mut output = OsString::from("file:");
        output.extend(destination.path.iter().map(|path| path.as_os_str()));
        let mut command = Command::new("ffmpeg");
        command.args(build_arguments(plan, destination)?.split_whitespace()).arg(output);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(sound.map_or_else(Stdio::null, Stdio::from))
            .stderr(Stdio::piped())
            .spawn()
            .map_err(make_spawn_error)?;
        let input = child.stdin.take().inspect(|pipe| crate::system::pipe::enlarge_buffer(pipe)).map(
            |pipe| match plan.quality.alpha {
                true => FfmpegInput::Rgba(pipe),
                false => FfmpegInput::Planes(Y4mStream::new(
                    pipe,
                    plan,
                    destination.format.pad_size(plan.size, false),
                    layout,
                )),
            },
        );
        let stderr_output = child.stderr.take().map(|mut pipe| {
            std::thread::spawn(move || {
                let mut text = Vec::new();
                let _ = pipe.read_to_end(&mut text);
                text
            })
        });
        Ok(Self { destination, child, input, stderr_output })
    }

    /// Closes ffmpeg's input and waits for the process to exit. `is_early` means that ffmpeg stopped reading before
    /// the last frame.
    fn wait_for_exit(&mut self, is_early: bool) -> Result<()> {
        self.input = None;
        let status = self.child.wait().map_err(|error| self.destination.make_write_error(error))?;
        let stderr_output =
            self.stderr_output.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        let stderr_output = String::from_utf8_lossy(&stderr_output);
        // Some versions exit with 0 after failing to write the end of the file.
        if status.success() && !is_early && !stderr_output.contains("Error ") {
            return Ok(());
        }
        let excerpt: String = stderr_output.lines().take(4).flat_map(|line| ["\n", line]).collect();
        Err(self.destination.make_write_error(format_args!("ffmpeg exited ({status}){excerpt}")))
    }
}

impl Encoder for Ffmpeg<'_> {
    fn write_frame(&mut self, frame: &[u8]) -> Result<()> {
        let result = match &mut self.input {
            Some(FfmpegInput::Planes(stream)) => stream.write_frame(frame),
            Some(FfmpegInput::Rgba(pipe)) => pipe.write_all(frame),
            None => Ok(()),
        };
        result.or_else(|_| self.wait_for_exit(true))
    }

    fn finish_output(mut self: Box<Self>) -> Result<()> {
        self.wait_for_exit(false)
    }
}

impl Drop for Ffmpeg<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
