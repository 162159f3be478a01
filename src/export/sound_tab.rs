//! Aliases and timing that make Shadertoy's Sound tab match a Glyphtoy sound pass.

use std::collections::BTreeMap;

use crate::glsl::portable::SoundTiming;
use crate::inputs::content::Content;
use crate::inputs::track::{TrackInput, TrackSource};
use crate::sketch::Sketch;
use crate::sound::seconds_to_samples;

/// The maximum duration that Shadertoy plays.
const MAX_SECONDS: f64 = 180.0;

/// The uniforms that the Sound tab lacks, with their values in a sound pass. Code shared with an image pass may use
/// them.
const MISSING_UNIFORMS: [(&str, &str); 10] = [
    ("iTime", "0.0"),
    ("iGlobalTime", "0.0"),
    ("u_time", "0.0"),
    ("iTimeDelta", "(1.0 / 60.0)"),
    ("iFrameRate", "60.0"),
    ("iFrame", "0"),
    ("iMouse", "vec4(0)"),
    ("u_mouse", "vec2(0)"),
    ("iResolution", "vec3(128, 128, 1)"),
    ("u_resolution", "vec2(128)"),
];

pub fn add_aliases(aliases: &mut BTreeMap<String, String>) {
    aliases.extend(MISSING_UNIFORMS.map(|(name, value)| (name.into(), value.into())));
    aliases.entry("iLoopPhase".into()).and_modify(|value| *value = "0.0".into());
}

/// Computes the timing of the sketch's only sound pass.
pub fn compute_timing(sketch: &Sketch) -> SoundTiming {
    let is_reached = |samples: &i64| *samples < seconds_to_samples(MAX_SECONDS);
    let mut timing = SoundTiming::default();
    timing.periods.extend(sketch.period.map(|seconds| seconds_to_samples(seconds).max(1)).filter(is_reached));
    let track = sketch.iter_inputs().find_map(|input| match input.bound.content {
        Content::Sound(TrackInput { source: TrackSource::Pass { length, .. }, repeats }) => {
            Some((length, repeats))
        }
        _ => None,
    });
    match track.filter(|(length, _)| is_reached(length)) {
        Some((length, true)) => timing.periods.push(length),
        Some((length, false)) => timing.end = Some(length),
        None => {}
    }
    timing
}
