//! Transcodes a video to H.264, which every browser plays.

use super::codecs::{CodecList, SRGB_TAG_FILTER, SRGB_TAG_OPTIONS};
use super::command::{self, PASSTHROUGH_OPTIONS, VIDEO_STREAM};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::picture::Size;
use crate::base::video::{VideoFile, VideoStorage};
use crate::system::cleanup::TemporaryPath;

/// The maximum side, in pixels, that phones decode reliably.
const MAX_SIDE: f64 = 1920.0;
const MAX_BIT_RATE: f64 = 20e6;
const PURPOSE: &str = "a site with a video";

/// Filters that stack the alpha channel below the color, as grayscale. `web/gpu/stacked-alpha.js` recombines the
/// halves.
const STACK_ALPHA_FILTERS: &str =
    "split[a][b];[a]format=rgb24[color];[b]alphaextract,format=rgb24[alpha];[color][alpha]vstack,";

/// Returns whether the transcoded frames store alpha in their bottom half, because Safari does not decode VP9
/// alpha.
pub fn has_stacked_alpha(video: &VideoFile) -> bool {
    video.metadata.storage == VideoStorage::Other { has_alpha: true }
}

/// Transcodes only the frames of `video`, omitting audio and metadata, which may include a location.
pub fn encode_for_browsers(video: &VideoFile) -> Result<Vec<u8>> {
    super::check_first_and_last_frames(video)?;
    let Size { width, height } = video.metadata.size;
    let (stack_filters, stack_count) =
        if has_stacked_alpha(video) { (STACK_ALPHA_FILTERS, 2) } else { ("", 1) };
    let scaled = video.metadata.size.scale_by((MAX_SIDE / width.max(stack_count * height) as f64).min(1.0));
    let max_bytes = limits::FIGURE_BYTES.max;
    // Reserves 20% of the limit for container overhead and encoder overshoot.
    let bit_rate = (0.8 * 8.0 * max_bytes as f64 / video.metadata.duration).min(MAX_BIT_RATE).round();
    let encoders =
        CodecList::query_encoders().map_err(|error| command::make_spawn_error("ffmpeg", PURPOSE, &error))?;
    let encoder = encoders.select_h264(PURPOSE)?;
    let round_side = |side: usize| side.next_multiple_of(2).max(encoder.get_min_side());
    let even = Size::new(round_side(scaled.width), round_side(scaled.height));
    let codec = format!(
        "{} -bf 0 -movflags +faststart+write_colr -f mp4",
        encoder.format_options(20, Some(bit_rate))
    );
    let filters = format!(
        "setpts=PTS-STARTPTS,{},{stack_filters}scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuv420p,setsar=1,{SRGB_TAG_FILTER}",
        command::format_rgba_filters(&video.metadata, even)
    );

    let make_error = |error| Diagnostic::io("transcode", video.path(), error);
    let create = || Ok(tempfile::NamedTempFile::with_prefix("glyphtoy-video")?.into_temp_path().keep()?);
    let output = TemporaryPath::create_path(create).map_err(make_error)?;
    let mut command = command::create_command("ffmpeg");
    command::add_video_input(&mut command, video);
    command.args(["-map", &format!("0:{VIDEO_STREAM}"), "-vf", &filters]).args(PASSTHROUGH_OPTIONS);
    // Frequent key frames reduce seek latency.
    let options =
        format!("-map_metadata -1 -map_chapters -1 -fflags +bitexact -g 30 {SRGB_TAG_OPTIONS} {codec} -y");
    command.args(options.split(' ')).arg(command::to_file_url(output.path()));
    command::run_tool(&mut command, PURPOSE, video.path())?;

    let bytes = std::fs::read(output.path()).map_err(make_error)?;
    limits::FIGURE_BYTES
        .check_amount(bytes.len(), format_args!("the site's copy of {}", video.path().display()))?;
    Ok(bytes)
}
