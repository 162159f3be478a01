//! `@video`: the frame of a video file at `iTime`, or the camera's image.

use crate::base::diagnostic::Result;
use crate::inputs::arguments::Arguments;
use crate::inputs::content::{Content, DURATION, DeclaredUniform, Input, RESOLUTION, Stream};
use crate::inputs::device::Device;
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::sampler::{COLOR_OPTIONS, SAMPLER_OPTIONS, Sampler};

pub const DIRECTIVE: Directive = Directive {
    name: "video",
    arguments: "NAME \"clip.mp4\"",
    help: "binds the frame of a video at iTime, or with `camera` in place of the path, the camera",
    option_groups: &[SAMPLER_OPTIONS, COLOR_OPTIONS],
    uniforms: &[DeclaredUniform::from_type("sampler2D"), RESOLUTION, DURATION],
    functions: None,
    parse: parse_directive,
};

fn parse_directive(arguments: &mut Arguments, paths: &mut dyn PathResolver) -> Result<Setting> {
    let name = arguments.take_sampler_name()?;
    let path = arguments.take_required("the video's path, or `camera`,")?;
    let sampler = Sampler::LINEAR.with_options(arguments)?;
    let content = if Device::Camera.is_named_by(&path.text) {
        Content::Streamed(Stream::Device(Device::Camera))
    } else {
        Content::Video(paths.resolve_file(&path)?)
    };
    Ok(Setting::Input(Input { name, content, sampler }))
}
