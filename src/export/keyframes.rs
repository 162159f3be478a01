//! Generates GLSL for keyframe tracks and the camera, which Shadertoy cannot compute on the host.

use std::collections::{BTreeMap, HashSet};

use super::literals::{format_float, format_vector};
use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::glsl::portable::CAMERA_POSITION;
use crate::timeline::{CAMERA, Camera, Easing, Interpolation, Segment, Timeline, Track, convert_to_oklab};

/// The generated function that sets each animated value. The entry point calls it first.
pub const UPDATE_FUNCTION: &str = "glyphtoy_apply_keyframes";

const EASE: &str = "\
// Evaluates the CSS function cubic-bezier(b.x, b.y, b.z, b.w) at x.
float glyphtoy_ease(float x, vec4 b) {
  vec2 range = vec2(0, 1), point;
  for (int i = 0; i < 24; i++) {
    float t = (range.x + range.y) / 2.0;
    point = 3.0 * (1.0 - t) * t * mix(b.xy, b.zw, t) + t * t * t;
    if (point.x < x) range.x = t; else range.y = t;
  }
  return point.y;
}
";

const FROM_OKLAB: &str = "\
vec3 glyphtoy_from_oklab(vec3 lab) {
  vec3 cones = lab * mat3(1, 0.39633778, 0.21580376, 1, -0.10556135, -0.06385417, 1, -0.08948418, -1.29148555);
  vec3 rgb = clamp(cones * cones * cones * mat3(
    4.07674166, -3.30771159, 0.23096993, -1.268438, 2.6097574, -0.3413194, -0.00419609, -0.70341861, 1.7076147
  ), 0.0, 1.0);
  return mix(12.92 * rgb, 1.055 * pow(rgb, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, rgb));
}
";

const MIX_CAMERA: &str = "\
// Follows van Wijk and Nuij's path, whose parameter runs from r.x to r.y.
vec4 glyphtoy_mix_camera(vec4 a, vec4 b, vec2 r, float t) {
  if (r.x == r.y) return vec4(mix(a.xy, b.xy, t), a.z * pow(b.z / a.z, t), mix(a.w, b.w, t));
  float s = mix(r.x, r.y, t);
  float traveled = sinh(s - r.x) / cosh(s) * cosh(r.y) / sinh(r.y - r.x);
  return vec4(mix(a.xy, b.xy, traveled), a.z * cosh(s) / cosh(r.x), mix(a.w, b.w, t));
}
";

const TRANSFORM: &str = "\
vec2 glyphtoy_transform(vec2 pixel, vec4 camera) {
  vec2 center = iResolution.xy / 2.0, turn = vec2(cos(radians(camera.w)), sin(radians(camera.w)));
  return center + iResolution.y * camera.xy + mat2(turn, -turn.y, turn.x) * (pixel - center) / camera.z;
}
";

/// Generates the code for the tracks among a pass's `words`, and for the camera if the pass `has_camera`.
/// Adds the global variable of each to `aliases`. The result is empty if the pass needs none.
pub fn generate_code(
    timeline: &Timeline,
    words: &HashSet<&str>,
    has_camera: bool,
    aliases: &mut BTreeMap<String, String>,
) -> Result<String> {
    let is_needed = |track: &&Track| {
        words.contains(track.name.as_str()) || has_camera && track.interpolation == Interpolation::Camera
    };
    let tracks: Vec<&Track> = timeline.tracks.iter().filter(is_needed).collect();
    if tracks.is_empty() {
        return Ok(String::new());
    }
    limits::EXPORTED_KEYFRAMES
        .check_amount(tracks.iter().map(|track| track.keys.len()).sum(), "this pass")?;
    let time =
        timeline.period.map_or("iTime".into(), |period| format!("mod(iTime, {})", format_float(period)));
    let (mut variables, mut body) = (String::new(), format!("  float t = {time};\n"));
    for track in tracks {
        let variable = format!("glyphtoy_{}", track.name.trim_start_matches('_'));
        variables += &format!("{} {variable};\n", get_glsl_type(track.interpolation));
        body += &format!("  {variable} =\n{};\n", format_track(track, timeline.period));
        aliases.insert(track.name.clone(), variable);
    }
    if has_camera {
        let transform = |pixel: &str| format!("glyphtoy_transform({pixel}, glyphtoy_{CAMERA})");
        variables += &format!("vec4 {CAMERA_POSITION};\n");
        body += &format!("  {CAMERA_POSITION} = vec4({}, gl_FragCoord.zw);\n", transform("gl_FragCoord.xy"));
        if words.contains("iMouse") || words.contains("u_mouse") {
            let (position, click) = (transform("iMouse.xy"), transform("abs(iMouse.zw)"));
            variables += "vec4 glyphtoy_mouse;\n";
            body += &format!(
                "  glyphtoy_mouse.xy = iMouse.xy == vec2(0) ? vec2(0) : {position};\n  \
                 glyphtoy_mouse.zw = sign(iMouse.zw) * max({click}, 0.5);\n"
            );
            aliases.insert("iMouse".into(), "glyphtoy_mouse".into());
            aliases.insert("u_mouse".into(), "glyphtoy_mouse.xy".into());
        }
    }
    let functions = [
        ("glyphtoy_ease(", EASE),
        ("glyphtoy_from_oklab(", FROM_OKLAB),
        ("glyphtoy_mix_camera(", MIX_CAMERA),
        ("glyphtoy_transform(", TRANSFORM),
    ];
    let functions: String =
        functions.iter().filter(|(call, _)| body.contains(call)).map(|(_, code)| *code).collect();
    Ok(format!("// From the @keyframe lines\n{variables}{functions}void {UPDATE_FUNCTION}() {{\n{body}}}\n"))
}

fn get_glsl_type(interpolation: Interpolation) -> &'static str {
    match interpolation {
        Interpolation::Linear { .. } => "float",
        Interpolation::Step => "int",
        Interpolation::Oklab => "vec3",
        Interpolation::Camera => "vec4",
    }
}

/// Formats `value` as a literal of the type of a track with `interpolation`.
pub fn format_value(interpolation: Interpolation, value: [f64; 4]) -> String {
    match interpolation {
        Interpolation::Linear { .. } => format_float(value[0]),
        Interpolation::Step => value[0].to_string(),
        Interpolation::Oklab => format_vector(&value[..3]),
        Interpolation::Camera => format!("vec4({})", value.map(format_float).join(", ")),
    }
}

/// Formats the value of `track` at the time `t` as a chain of conditional expressions.
fn format_track(track: &Track, period: Option<f64>) -> String {
    let mut code = String::new();
    for index in 0..=track.keys.len() {
        let condition =
            track.keys.get(index).map_or_default(|next| format!("t < {} ? ", format_float(next.time)));
        let separator = if index < track.keys.len() { " :\n" } else { "" };
        code += &format!(
            "    {condition}{}{separator}",
            format_segment(track.interpolation, track.get_segment(index, period))
        );
    }
    code
}

fn format_segment(interpolation: Interpolation, Segment { from, to }: Segment) -> String {
    let [start, end] = [from, to].map(|key| format_value(interpolation, key.value));
    let (Easing::CubicBezier(points), true) = (from.easing, from.value != to.value && to.time > from.time)
    else {
        return start;
    };
    let progress = format!("(t - {}) / {}", format_float(from.time), format_float(to.time - from.time));
    let eased = format!("glyphtoy_ease({progress}, {})", format_vector(&points));
    match interpolation {
        Interpolation::Linear { min, max } => {
            format!("clamp(mix({start}, {end}, {eased}), {}, {})", format_float(min), format_float(max))
        }
        Interpolation::Step => start,
        Interpolation::Oklab => {
            let [start, end] =
                [from, to].map(|key| format_vector(&convert_to_oklab(key.value).components.map(f64::from)));
            format!("glyphtoy_from_oklab(mix({start}, {end}, {eased}))")
        }
        Interpolation::Camera => {
            let range = Camera::from(from.value).compute_path_range(to.value.into()).unwrap_or_default();
            format!(
                "glyphtoy_mix_camera({start}, {end}, vec2({}), {eased})",
                range.map(format_float).join(", ")
            )
        }
    }
}
