//! `@audio`: a sound file, a shader's `mainSound`, or the microphone.

use std::path::Path;

use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::inputs::arguments::{Argument, Arguments, OptionSyntax};
use crate::inputs::content::{Content, DURATION, DeclaredUniform, Input, RESOLUTION, Stream};
use crate::inputs::device::Device;
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::sampler::{SAMPLER_OPTIONS, Sampler};
use crate::inputs::track::{TrackInput, TrackSource};
use crate::sound;

const LOOP: OptionSyntax =
    OptionSyntax { key: "loop", choices: &["true", "false"], help: "whether playback restarts at the end" };
const DURATION_OPTION: OptionSyntax =
    OptionSyntax { key: "duration", choices: &[], help: "the duration of a sound pass, in seconds" };

/// Default duration of a sound pass in seconds, matching Shadertoy.
const DEFAULT_PASS_SECONDS: f64 = 180.0;
/// Extensions of media files. Any other path names a shader file or a lesson block.
const MEDIA_EXTENSIONS: &str = "3gp aac ac3 aif aifc aiff amr ape au avi caf flac m4a m4b m4v mid midi mka mkv mov mp2 \
                                mp3 mp4 oga ogg ogv opus wav wave weba webm wma wv";

pub const DIRECTIVE: Directive = Directive {
    name: "audio",
    arguments: "NAME \"song.mp3\"",
    help: "plays a sound file or a shader's `mainSound`, or captures the `mic`, and binds its spectrum and waveform",
    option_groups: &[&[LOOP, DURATION_OPTION], SAMPLER_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("sampler2D"), RESOLUTION, DURATION],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_sampler_name()?;
    let path = arguments.take_required("the sound's path, or `mic`,")?;
    let sampler = Sampler::LINEAR.with_upright_options(arguments)?;
    if Device::Microphone.is_named_by(&path.text) {
        let content = Content::Streamed(Stream::Device(Device::Microphone));
        return Ok(Setting::Input(Input { name, content, sampler }));
    }
    let repeats = arguments.take_choice(&LOOP, [true, false])?.unwrap_or(false);
    let source = if is_media(&path) {
        TrackSource::File(paths.resolve_file(&path)?)
    } else {
        let length = read_pass_length(arguments)?;
        TrackSource::Pass { source: paths.resolve_source(&path)?, length }
    };
    Ok(Setting::Input(Input { name, content: Content::Sound(TrackInput { source, repeats }), sampler }))
}

fn is_media(path: &Argument) -> bool {
    let extension = Path::new(&path.text).extension().unwrap_or_default();
    MEDIA_EXTENSIONS.split_whitespace().any(|candidate| extension.eq_ignore_ascii_case(candidate))
}

fn read_pass_length(arguments: &mut Arguments) -> Result<i64> {
    let Some(argument) = arguments.take_option(&DURATION_OPTION) else {
        return Ok(sound::seconds_to_samples(DEFAULT_PASS_SECONDS));
    };
    let seconds = arguments.parse_positive_number(&argument, "the duration")?;
    let checked =
        limits::SOUND_SECONDS.check_amount(seconds.ceil() as usize, format_args!("duration={seconds}"));
    checked.map_err(|error| arguments.make_error(&argument, error.message))?;
    Ok(sound::seconds_to_samples(seconds).max(1))
}
