//! Assigns a pass's inputs to the four channels of a Shadertoy tab.

use std::collections::HashSet;

use super::literals::sanitize_comment;
use super::stock_media::{self, SOUNDCLOUD_PREFIX};
use super::tabs::{TabName, TabsByPass};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::glsl::uniforms::parse_channel_index;
use crate::inputs::content::{Content, PassSource, Stream};
use crate::inputs::device::Device;
use crate::inputs::sampler::Filter;
use crate::inputs::track::{TrackInput, TrackSource};
use crate::sketch::{Sketch, SketchInput};

pub struct ChannelBinding<'a> {
    pub index: usize,
    pub input: &'a SketchInput,
    /// The input to select on Shadertoy, and its sampler settings.
    pub description: String,
}

pub fn build_unsupported_error(sketch: &Sketch, input: &SketchInput, reason: &str) -> Diagnostic {
    let message =
        format!("`@{} {}` cannot be exported to Shadertoy, {reason}", input.directive.name, input.bound.name);
    Diagnostic::error(message).at(input.span.to_location(&sketch.sources))
}

/// Assigns a channel to each of `inputs` that needs one, sorted by index. `words` are the pass's identifiers.
pub fn assign_channels<'a>(
    sketch: &Sketch,
    tab: TabName,
    inputs: &[&'a SketchInput],
    words: &HashSet<&str>,
    tabs: &TabsByPass,
) -> Result<Vec<ChannelBinding<'a>>> {
    // An unbound channel that the pass reads must stay unbound, so that it still reads 0.
    let is_free = |index: &usize| {
        let name = format!("iChannel{index}");
        !words.contains(name.as_str()) && inputs.iter().all(|input| input.bound.name != name)
    };
    let mut free = (0..4).filter(is_free);
    let mut channels = Vec::new();
    for &input in inputs {
        let is_read = input.uniforms.iter().any(|uniform| words.contains(uniform.name.as_str()));
        if tab == TabName::Sound && !matches!(input.bound.content, Content::Baked(_)) {
            // Such a directive belongs to the image pass that shares this source.
            if is_read {
                let error = build_unsupported_error(
                    sketch,
                    input,
                    "whose Sound tab cannot contain code that reads it",
                );
                return Err(error.help("move `mainSound` to a separate file"));
            }
            continue;
        }
        let explicit_index = parse_channel_index(&input.bound.name);
        let is_sized = explicit_index.is_some() && words.contains("iChannelResolution");
        let Some(source) = describe_source(sketch, input, is_read || is_sized, tabs)? else { continue };
        let Some(index) = explicit_index.or_else(|| free.next()) else {
            return Err(build_unsupported_error(sketch, input, "which has only four channels in a tab"));
        };
        channels.push(ChannelBinding {
            index,
            input,
            description: format!("{source}; {}", format_sampler_settings(input)),
        });
    }
    channels.sort_by_key(|channel| channel.index);
    Ok(channels)
}

/// Returns Shadertoy's name for the source of `input`, or `None` if it needs no channel.
fn describe_source(
    sketch: &Sketch,
    input: &SketchInput,
    is_read: bool,
    tabs: &TabsByPass,
) -> Result<Option<String>> {
    let name = match &input.bound.content {
        Content::Sound(TrackInput { source: TrackSource::Pass { .. }, .. }) => {
            if !is_read {
                return Ok(None);
            }
            let error = build_unsupported_error(sketch, input, "where no pass can sample the Sound tab");
            return Err(
                error.help("draw from `iTime` instead, with the sound's functions in a shared include")
            );
        }
        // A track plays even if no code reads it.
        Content::Sound(_) => {
            return find_stock_name(sketch, input)
                .map(Some)
                .ok_or_else(|| build_custom_file_error(sketch, input));
        }
        &Content::Pass { source, kind, .. } => tabs[&PassSource { source, kind }].to_string(),
        Content::Streamed(Stream::Keyboard) => "Keyboard".into(),
        Content::Streamed(Stream::Device(Device::Camera)) => "Webcam".into(),
        Content::Streamed(Stream::Device(Device::Microphone)) => "Microphone".into(),
        Content::Baked(_) | Content::Video(_) => match find_stock_name(sketch, input) {
            Some(name) => name,
            None if is_read => return Err(build_custom_file_error(sketch, input)),
            None => return Ok(None),
        },
    };
    Ok((is_read || parse_channel_index(&input.bound.name).is_some()).then_some(name))
}

fn find_stock_name(sketch: &Sketch, input: &SketchInput) -> Option<String> {
    let directive = input.span;
    let mut paths = sketch.references.iter().map(|reference| reference.span);
    let path = paths.find(|path| {
        path.source == directive.source && directive.to_byte_range().contains(&path.to_byte_range().start)
    })?;
    let path = path.get_text(&sketch.sources).trim_matches('"');
    if let Some(track) = path.rsplit('/').next()?.strip_prefix(SOUNDCLOUD_PREFIX) {
        return Some(format!("SoundCloud > {}", sanitize_comment(track.split('.').next()?)));
    }
    stock_media::find_by_path(path).map(|medium| format!("{} > {}", medium.page, medium.name))
}

fn build_custom_file_error(sketch: &Sketch, input: &SketchInput) -> Diagnostic {
    build_unsupported_error(sketch, input, "which does not accept custom files")
        .help("remove the directive, or use an input that Shadertoy supports: a shader, `mic` or `camera`")
}

fn format_sampler_settings(input: &SketchInput) -> String {
    let sampler = input.bound.sampler;
    let filter = match sampler.filter {
        Filter::Nearest => "nearest",
        Filter::Linear => "linear",
        Filter::Mipmap => "mipmap",
    };
    let mut text = format!("filter {filter}, wrap {}", if sampler.repeat { "repeat" } else { "clamp" });
    let is_image = matches!(input.directive.name, "texture" | "cubemap" | "video");
    if is_image && !matches!(input.bound.content, Content::Pass { .. }) {
        text += if sampler.flip { ", VFlip on" } else { ", VFlip off" };
    }
    if sampler.srgb {
        text += ", sRGB on";
    }
    text
}
