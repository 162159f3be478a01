//! Validates the user's recording options and builds a recording plan from them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::pngs::{Pattern, is_recorded_frame};
use super::{FramePlan, Quality};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::picture::Size;
use crate::sketch::moment::Values;
use crate::sketch::scene::Scene;
use crate::sound;
use crate::system::output;
use crate::system::staging::{Staged, check_writable};

/// Minimum APNG frame delay in seconds. Browsers round to milliseconds and replace 10 ms or less with 100 ms.
const MIN_APNG_DELAY: f64 = 0.011;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum OutputFormat {
    Mp4,
    Webm,
    Mov,
    Gif,
    Apng,
    Y4m,
    Wav,
    Pngs(Pattern),
}

impl OutputFormat {
    /// Selects the format from the extension of `output`.
    pub fn from_path(output: &Path) -> Result<Self> {
        let extension = output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match extension.as_str() {
            _ if output == Path::new("-") => Self::Y4m,
            "mp4" => Self::Mp4,
            "webm" => Self::Webm,
            "mov" => Self::Mov,
            "gif" => Self::Gif,
            "apng" => Self::Apng,
            "y4m" => Self::Y4m,
            "wav" => Self::Wav,
            "png" => Self::Pngs(Pattern::from_path(output)?),
            _ => {
                return Err(Diagnostic::error(format!("cannot infer a format from the output path {}", output.display()))
                    .help("use the extension .mp4, .webm, .mov, .gif, .apng, .y4m or .wav, or use frames/%04d.png, or - for stdout"));
            }
        })
    }

    pub(super) fn accepts_yuv_planes(&self, alpha: bool) -> bool {
        !alpha && matches!(self, Self::Mp4 | Self::Webm | Self::Mov | Self::Y4m)
    }

    fn supports_audio(&self) -> bool {
        matches!(self, Self::Mp4 | Self::Webm | Self::Mov | Self::Wav)
    }

    pub(super) fn is_x264(&self, alpha: bool) -> bool {
        !alpha && matches!(self, Self::Mp4 | Self::Mov)
    }

    pub(super) fn takes_crf(&self, alpha: bool) -> bool {
        self.is_x264(alpha) || *self == Self::Webm
    }

    /// Returns the size of the encoded frames. x264 requires even dimensions.
    pub(super) fn pad_size(&self, size: Size, alpha: bool) -> Size {
        let multiple = if self.is_x264(alpha) { 2 } else { 1 };
        Size::new(size.width.next_multiple_of(multiple), size.height.next_multiple_of(multiple))
    }
}

/// The user's recording options. `None` selects the default.
#[derive(Clone, Debug, Default)]
pub struct RecordingOptions {
    pub size: Size,
    pub quality: Quality,
    pub fps: Option<f64>,
    pub duration: Option<f64>,
    pub start: f64,
    /// Crossfade duration in seconds; 0 disables the crossfade.
    pub crossfade: f64,
    pub slice: Option<Range<usize>>,
    pub crf: Option<u8>,
    pub is_muted: bool,
}

pub struct Recording {
    pub plan: FramePlan,
    /// Notes to print before the recording starts.
    pub notes: Vec<String>,
    pub format: OutputFormat,
    crf: Option<u8>,
    has_sound: bool,
    pub output: PathBuf,
    /// Existing frames of an earlier, longer recording that follow this recording's last frame.
    stale_frames: Vec<PathBuf>,
    /// The files that continue the numbering after `stale_frames`, starting with a file that `record` did not
    /// write.
    foreign_frames: Vec<PathBuf>,
}

/// The format and path to which a worker writes a recording.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Destination {
    pub format: OutputFormat,
    pub crf: Option<u8>,
    pub has_sound: bool,
    /// A file, or a directory for PNG frames; `None` is the standard output.
    pub path: Option<PathBuf>,
    /// A copy of `path` if it is a temporary path that must be deleted on failure.
    pub staged: Option<PathBuf>,
    /// The output path as displayed in messages.
    pub display_path: PathBuf,
}

impl RecordingOptions {
    /// Returns the default for `start` in seconds. Buffers start empty, so their first loop would not be seamless.
    pub fn get_default_start(scene: &Scene) -> f64 {
        scene.period.filter(|_| scene.has_buffers()).unwrap_or(0.0)
    }
}

impl Recording {
    pub fn new(output: &Path, options: &RecordingOptions, scene: &Scene, values: Values) -> Result<Self> {
        let format = OutputFormat::from_path(output)?;
        let RecordingOptions { size, quality, start, crossfade, crf, .. } = *options;
        let period = scene.period;
        let fps = options.fps.unwrap_or(if format == OutputFormat::Gif { 50.0 } else { 60.0 });
        check_options(&format, fps, options)?;
        let is_audio_requested = !scene.sounds.is_empty() && !options.is_muted;
        if format == OutputFormat::Wav && !is_audio_requested {
            let cause =
                if options.is_muted { "`--mute` leaves" } else { "the sketch plays no track, so there is" };
            return Err(Diagnostic::error(format!("{cause} no sound to write to {}", output.display()))
                .help(
                    "a WAV output contains the `// @audio NAME \"FILE\"` tracks, and excludes the microphone",
                ));
        }
        let duration = match options.duration.or(period) {
            Some(duration) => duration,
            None => compute_remaining_duration(scene, &format, start, fps)?,
        };
        // A WAV file is cut by sample, so it may be shorter than one frame.
        let frames = ((duration * fps).round() as usize).max(usize::from(format == OutputFormat::Wav));
        limits::FRAMES.check_amount(frames, "the recording")?;
        if frames == 0 {
            return Err(Diagnostic::error(format!(
                "a duration of {duration} s at {fps} fps is less than one frame"
            )));
        }
        if crossfade > 0.0 && crossfade * fps < 2.0 {
            return Err(Diagnostic::error(format!(
                "--crossfade {crossfade} is shorter than two frames at {} fps",
                fps as f32
            )));
        }
        if crossfade > duration {
            return Err(Diagnostic::error(format!(
                "--crossfade {crossfade} is longer than the {duration} s recording"
            )));
        }
        let slice = options.slice.clone().unwrap_or(0..usize::MAX);
        let slice = slice.start..if slice.end == usize::MAX { frames } else { slice.end };
        if slice.is_empty() || slice.end > frames {
            let Range { start, end } = slice;
            return Err(Diagnostic::error(format!(
                "frames {start}..{end} are outside the recording's range 0..{frames}"
            )));
        }
        let padded = format.pad_size(size, quality.alpha);
        let mut notes = Vec::new();
        if padded != size {
            notes.push(format!("H.264 needs even dimensions, so {size} is padded to {padded}"));
        }
        let has_sound = is_audio_requested && format.supports_audio();
        if is_audio_requested && !has_sound {
            notes.push("this format has no sound; add `-o OUT.wav` to write the audio separately".into());
        }
        let mut stale_frames = match &format {
            OutputFormat::Pngs(pattern) if slice.end == frames => {
                pattern.list_frames_after(output, frames - 1)
            }
            _ => Vec::new(),
        };
        let recorded_count = stale_frames.iter().take_while(|path| is_recorded_frame(path)).count();
        let foreign_frames = stale_frames.split_off(recorded_count);
        if let Some(path) = foreign_frames.first() {
            let path = path.display();
            notes.push(format!("{path} is not removed, because it is not an unmodified frame from `record`"));
        }
        if !stale_frames.is_empty() {
            notes.push(format!(
                "the {} later frame(s) of the previous recording will be removed",
                stale_frames.len()
            ));
        }
        let plan =
            FramePlan { size, values, quality, period, start, duration, frames, slice, fps, crossfade };
        if format == OutputFormat::Apng && plan.get_frame_duration() < MIN_APNG_DELAY {
            return Err(Diagnostic::error(format!(
                "--fps {fps} is too high for APNG: browsers fall back to 10 fps"
            ))
            .help("use --fps 90 or less, or record .mp4 or .webm"));
        }
        Ok(Self { plan, notes, format, crf, has_sound, output: output.into(), stale_frames, foreign_frames })
    }

    /// Returns each file that the recording writes or removes.
    pub(super) fn list_replaced_files(&self) -> Vec<PathBuf> {
        let OutputFormat::Pngs(pattern) = &self.format else { return vec![self.output.clone()] };
        let frames =
            self.plan.slice.clone().map(|number| self.output.with_file_name(pattern.format_name(number)));
        frames.chain(self.stale_frames.iter().cloned()).collect()
    }

    /// Fails if the recording would replace or remove a read-only file or one of the sketch's `inputs`.
    pub fn check_replaced_files(&self, inputs: &[PathBuf]) -> Result<()> {
        for path in self.list_replaced_files() {
            output::check_not_an_input(&path, inputs)?;
            check_writable(&path)?;
        }
        // An input that continues the sequence would be read as one of its frames.
        self.foreign_frames.iter().try_for_each(|path| output::check_not_an_input(path, inputs))
    }

    /// Moves the finished recording to its destination and removes stale frames.
    pub fn commit_output(&self, staged: Option<Staged>) -> Result<()> {
        if let Some(staged) = staged {
            staged.commit_or_keep_output()?;
        }
        // A file may have been replaced while the recording ran.
        for path in self.stale_frames.iter().filter(|path| is_recorded_frame(path)) {
            std::fs::remove_file(path).map_err(|error| Diagnostic::io("remove", path, error))?;
        }
        Ok(())
    }

    /// Creates the hidden temporary file or directory that the recording is written to.
    pub fn stage_output(&self) -> Result<(Option<Staged>, Destination)> {
        let staged = match self.format {
            _ if self.output == Path::new("-") => None,
            OutputFormat::Pngs(_) => Some(Staged::create_directory(&self.output.with_file_name(""))?),
            _ => Some(Staged::create_file(&self.output)?),
        };
        staged.iter().for_each(Staged::remove_abandoned);
        let path = staged.as_ref().map(|staged| staged.path().to_owned());
        let destination = Destination {
            format: self.format.clone(),
            crf: self.crf,
            has_sound: self.has_sound,
            staged: path.clone().filter(|_| staged.as_ref().is_some_and(Staged::is_temporary)),
            display_path: if path.is_some() { self.output.clone() } else { "to the standard output".into() },
            path,
        };
        Ok((staged, destination))
    }
}

/// Returns the seconds from `start` to the end of the longest track, rounded to whole frames except for WAV.
fn compute_remaining_duration(scene: &Scene, format: &OutputFormat, start: f64, fps: f64) -> Result<f64> {
    let Some(length) = scene.find_max_sound_length() else {
        return Err(Diagnostic::error("the recording duration is unspecified")
            .help("add `// @loop SECONDS` to the sketch, or pass `--duration SECONDS`"));
    };
    let repeats = scene.sounds.iter().all(|sound| sound.repeats);
    let seconds =
        sound::samples_to_seconds(if repeats { length } else { length - sound::seconds_to_samples(start) });
    if seconds <= 0.0 {
        let message = format!(
            "the sound ends at {:.2} s, at or before the start time of {start} s",
            sound::samples_to_seconds(length)
        );
        return Err(Diagnostic::error(message).help("pass an earlier `--start`, or `--duration SECONDS`"));
    }
    Ok(if *format == OutputFormat::Wav { seconds } else { (seconds * fps).round().max(1.0) / fps })
}

fn check_options(format: &OutputFormat, fps: f64, options: &RecordingOptions) -> Result<()> {
    let alpha = options.quality.alpha;
    if alpha && matches!(format, OutputFormat::Mp4 | OutputFormat::Y4m) {
        return Err(Diagnostic::error("mp4 and y4m have no alpha channel")
            .help("use .webm, .mov, .apng, .gif or PNG frames"));
    }
    // GIF delays are in hundredths of a second, and browsers replace a delay of 1 with 10.
    let hundredths = 100.0 / fps;
    if *format == OutputFormat::Gif && (hundredths < 1.99 || (hundredths - hundredths.round()).abs() > 0.01) {
        return Err(Diagnostic::error(format!("GIF does not support --fps {fps}"))
            .help("use --fps 50, 25, 20, 10, 5, 4, 2 or 1, or record .apng or .mp4"));
    }
    match options.crf {
        Some(crf @ 52..) if format.is_x264(alpha) => {
            Err(Diagnostic::error(format!("--crf must be from 0 to 51 for H.264, not {crf}")))
        }
        Some(_) if !format.takes_crf(alpha) => {
            Err(Diagnostic::error("--crf applies only to .mp4, .webm and opaque .mov"))
        }
        _ => Ok(()),
    }
}
