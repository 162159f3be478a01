//! Pass kinds, and the code that calls the entry points of cubemap and sound passes.

use serde::{Deserialize, Serialize};

use super::names::mangle_name;
use super::preprocess::{Entry, Token, Unit};
use super::uniforms::SAMPLE_RATE;
use crate::base::texture::CUBE_SIDE;

/// The `vec3` uniform with the direction of the center of the cube face being rendered.
pub const FACE_UNIFORM: &str = "glyphtoy_face";
/// The `vec2` uniform with the output image size, for a pass whose `iResolution` differs from it.
pub const IMAGE_SIZE_UNIFORM: &str = "glyphtoy_picture";
/// The `ivec2` uniform with the index of the first sample being rendered, and the sample count per row.
pub const BLOCK_UNIFORM: &str = "glyphtoy_block";

/// The kind of output that a pass renders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum PassKind {
    /// The image pass or a buffer.
    Flat,
    Cube,
    /// One stereo sample per pixel, encoded as the four bytes of a 16-bit WAV frame.
    Sound,
}

impl PassKind {
    /// Returns the kind's name with its article, for messages.
    pub fn describe_kind(self) -> &'static str {
        match self {
            Self::Flat => "a picture",
            Self::Cube => "a cubemap",
            Self::Sound => "a sound",
        }
    }

    /// Returns the entry point's signature, for messages.
    pub fn describe_signature(self) -> &'static str {
        match self {
            Self::Flat => {
                "`void mainImage(out vec4 fragColor, in vec2 fragCoord) { ... }`, or a plain `void main()`"
            }
            Self::Cube => {
                "`void mainCubemap(out vec4 fragColor, in vec2 fragCoord, in vec3 origin, in vec3 direction) { ... }`"
            }
            Self::Sound => "`vec2 mainSound(int index, float time) { ... }`",
        }
    }

    /// Finds this kind's entry point in the preprocessed `unit`.
    pub fn find_entry(self, unit: &Unit) -> Option<Entry> {
        match self {
            Self::Flat => unit.entry,
            Self::Cube => find_parameters(&unit.tokens, "void", "mainCubemap").map(|_| Entry::Cubemap),
            Self::Sound => {
                let has_index = find_parameters(&unit.tokens, "vec2", "mainSound")?
                    .iter()
                    .any(|token| token.has_text(","));
                Some(if has_index { Entry::Sound } else { Entry::SoundOfTime })
            }
        }
    }
}

pub fn is_entry_name(name: &str) -> bool {
    matches!(name, "main" | "mainImage" | "mainCubemap" | "mainSound")
}

fn find_parameters<'a>(tokens: &'a [Token], return_type: &str, name: &str) -> Option<&'a [Token]> {
    let start = tokens
        .windows(3)
        .position(|run| run[1].has_text(name) && run[0].has_text(return_type) && run[2].has_text("("))?;
    tokens[start + 3..].split(|token| token.has_text(")")).next()
}

/// The generated code that calls an entry point.
pub struct EntryCall {
    /// The declarations that precede the user's code.
    pub declarations: String,
    pub statements: String,
}

/// Returns GLSL for `glyphtoy_panorama` and the conversions between directions and cube texels.
pub fn generate_cube_functions() -> String {
    format!("const float glyphtoy_side = {CUBE_SIDE}.0;\n{}", include_str!("cube.glsl"))
}

/// Generates a call of `function` for the texel at `position` of one face.
pub fn call_for_face(function: &str, color: &str, position: &str) -> EntryCall {
    EntryCall {
        declarations: format!("uniform vec3 {FACE_UNIFORM};\n{}", generate_cube_functions()),
        statements: call_for_texel(function, color, &format!("{position}.xy")),
    }
}

/// Generates a call of `function` for the texel at `position` in a panorama of the cube.
pub fn call_for_panorama(function: &str, color: &str, position: &str) -> EntryCall {
    // The probe's painter also reads this uniform, and its identifiers are prefixed like the user's.
    let image_size = mangle_name(IMAGE_SIZE_UNIFORM);
    let setup = format!(
        " vec3 glyphtoy_toward = glyphtoy_panorama({position}.xy / {image_size}); \
         vec3 {FACE_UNIFORM} = glyphtoy_face_toward(glyphtoy_toward); \
         vec2 glyphtoy_texel = glyphtoy_texel_toward({FACE_UNIFORM}, glyphtoy_toward);"
    );
    EntryCall {
        declarations: format!("uniform vec2 {image_size};\n{}", generate_cube_functions()),
        statements: setup + &call_for_texel(function, color, "glyphtoy_texel"),
    }
}

fn call_for_texel(function: &str, color: &str, texel: &str) -> String {
    format!(" {function}({color}, {texel}, vec3(0), glyphtoy_ray({FACE_UNIFORM}, {texel}));")
}

/// Generates a call of `function` for the audio sample that the pixel at `position` encodes.
pub fn call_for_sample(entry: Entry, function: &str, color: &str, position: &str) -> EntryCall {
    let time = format!("float(glyphtoy_sample) / {SAMPLE_RATE:?}");
    let arguments = if entry == Entry::SoundOfTime { time } else { format!("glyphtoy_sample, {time}") };
    EntryCall {
        declarations: format!("uniform ivec2 {BLOCK_UNIFORM};\n"),
        statements: format!(
            " int glyphtoy_sample = {BLOCK_UNIFORM}.x + int({position}.y) * {BLOCK_UNIFORM}.y + int({position}.x); \
             vec2 glyphtoy_levels = {function}({arguments}); \
             glyphtoy_levels = floor(mix(glyphtoy_levels, vec2(0), isnan(glyphtoy_levels)) * 32768.0 + 0.5); \
             ivec2 glyphtoy_words = ivec2(clamp(glyphtoy_levels, -32768.0, 32767.0)); \
             {color} = vec4(glyphtoy_words.xxyy >> ivec4(0, 8, 0, 8) & 255) / 255.0;"
        ),
    }
}
