//! `glyphtoy doctor`.

use anstyle::AnsiColor;

use super::print;
use crate::base::assets::InstalledFonts;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::record;
use crate::system::fonts::SystemFonts;
use crate::system::video::check_ffprobe;
use crate::system::video::codecs::{CodecList, H264Encoder};
use crate::worker::Client;

/// Prints the status of each dependency. Returns whether OpenGL, the only required dependency, works.
pub fn run_command() -> Result<bool> {
    let driver =
        Client::start_client(limits::TIMEOUT)?.query_driver().map_err(|mut failure| failure.0.remove(0));
    let opengl = driver.map(|driver| {
        let kind = if driver.is_software() { "software" } else { "hardware" };
        format!(
            "{} ({kind}), {}; textures to {} a side, atlases to {} layers",
            driver.renderer, driver.version, driver.most_side, driver.most_layers
        )
    });
    let has_opengl = opengl.is_ok();
    let fonts = match SystemFonts::default().list_families().len() {
        0 => Err(Diagnostic::error("no installed fonts found; only the embedded font is available")
            .help("for `font=FAMILY`, install fontconfig and some fonts")),
        count => Ok(format!("the embedded font, and {count} installed families")),
    };
    let history = crate::live::history::get_root_directory().map(|directory| directory.display().to_string());
    let mut checks = vec![("OpenGL", opengl)];
    checks.extend(check_ffmpeg().into_iter().map(|check| ("ffmpeg", check)));
    checks.extend([("fonts", fonts), ("display", detect_display()), ("history", history)]);
    for (subject, check) in checks {
        let (status, color) =
            if check.is_ok() { ("ok", AnsiColor::Green) } else { ("missing", AnsiColor::Red) };
        let explain =
            |error: Diagnostic| format!("{}\n{:17}{}", error.message, "", error.help.unwrap_or_default());
        let style = color.on_default().bold();
        print::write_text(format_args!(
            "{subject:9}{style}{status:8}{style:#}{}",
            check.unwrap_or_else(explain)
        ))?;
    }
    Ok(has_opengl)
}

/// Returns ffmpeg's version and H.264 encoder, or else an error for each missing codec or tool.
fn check_ffmpeg() -> Vec<Result<String>> {
    let (version, encoders) = match (record::ffmpeg_version(), record::query_encoders()) {
        (Ok(version), Ok(encoders)) => (version, encoders),
        (Err(error), _) | (_, Err(error)) => return vec![Err(error)],
    };
    let decoders = CodecList::query_decoders().map_err(|error| Diagnostic::error(error.to_string()));
    let h264 = encoders.select_codec(&H264Encoder::NAMES, "an .mp4, an opaque .mov or a site with a video");
    let errors = [
        h264.clone().err(),
        encoders.select_codec(&["libvpx-vp9"], "a .webm").err(),
        encoders.select_codec(&["libopus"], "a .webm with sound").err(),
        decoders
            .and_then(|decoders| decoders.select_codec(&["libvpx-vp9"], "a `@video` with WebM alpha"))
            .err(),
        check_ffprobe().err(),
    ];
    match h264 {
        Ok(encoder) if errors.iter().all(Option::is_none) => vec![Ok(format!("{version}, with {encoder}"))],
        _ => errors.into_iter().flatten().map(Err).collect(),
    }
}

fn detect_display() -> Result<String> {
    if cfg!(any(windows, target_os = "macos")) {
        return Ok("native".into());
    }
    let describe = |(variable, system): (&str, &str)| {
        Some(format!("{system} at {}", std::env::var(variable).ok().filter(|value| !value.is_empty())?))
    };
    [("WAYLAND_DISPLAY", "Wayland"), ("DISPLAY", "X11")].into_iter().find_map(describe).ok_or_else(|| {
        Diagnostic::error("neither DISPLAY nor WAYLAND_DISPLAY is set")
            .help("only the window requires a display")
    })
}
