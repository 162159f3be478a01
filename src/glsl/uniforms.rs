//! The uniforms that a shader may use without declaring them.

use serde::Serialize;
use smol_str::SmolStr;

use crate::timeline::CAMERA;

#[derive(Clone, Debug, PartialEq)]
pub struct Uniform {
    pub name: SmolStr,
    pub glsl_type: SmolStr,
    /// The array suffix, such as `[4]`, or an empty string.
    pub array_suffix: &'static str,
    /// The value that the host sets, or `None` if a directive declares the uniform.
    pub host_value: Option<HostValue>,
}

impl Uniform {
    pub fn new(glsl_type: &str, name: &str) -> Self {
        Self { name: name.into(), glsl_type: glsl_type.into(), array_suffix: "", host_value: None }
    }

    /// Formats the uniform's declaration with the identifier `name`.
    pub fn format_declaration(&self, name: &str) -> String {
        format!("uniform {} {name}{};", self.glsl_type, self.array_suffix)
    }
}

/// The value that the host assigns to a uniform. Several uniforms may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum HostValue {
    Resolution,
    Time,
    TimeDelta,
    FrameRate,
    Frame,
    Mouse,
    /// The pointer position, even with no button pressed.
    Pointer,
    Date,
    SampleRate,
    LoopDuration,
    LoopPhase,
    Camera,
    /// The playback time of each channel, in seconds.
    ChannelTimes,
    ChannelResolutions,
    /// A sampler that a directive may bind.
    Channel,
    /// A color that is set like a control.
    Control,
}

impl HostValue {
    /// Returns whether the value changes between frames without user input.
    pub fn is_time_varying(self) -> bool {
        matches!(
            self,
            Self::Time | Self::TimeDelta | Self::FrameRate | Self::Frame | Self::Date | Self::LoopPhase
        )
    }

    /// Returns whether a sketch may declare another uniform with this uniform's name.
    pub fn is_shadowable(self) -> bool {
        matches!(self, Self::LoopDuration | Self::LoopPhase | Self::Camera)
    }
}

/// A uniform that every pass has.
pub struct HostUniform {
    pub glsl_type: &'static str,
    pub name: &'static str,
    pub value: HostValue,
}

const fn define_uniform(glsl_type: &'static str, name: &'static str, value: HostValue) -> HostUniform {
    HostUniform { glsl_type, name, value }
}

pub const HOST_UNIFORMS: [HostUniform; 23] = [
    define_uniform("vec3", "iResolution", HostValue::Resolution),
    define_uniform("float", "iTime", HostValue::Time),
    define_uniform("float", "iGlobalTime", HostValue::Time),
    define_uniform("float", "iTimeDelta", HostValue::TimeDelta),
    define_uniform("float", "iFrameRate", HostValue::FrameRate),
    define_uniform("int", "iFrame", HostValue::Frame),
    define_uniform("vec4", "iMouse", HostValue::Mouse),
    define_uniform("vec4", "iDate", HostValue::Date),
    define_uniform("float", "iSampleRate", HostValue::SampleRate),
    define_uniform("float", "iChannelTime", HostValue::ChannelTimes),
    define_uniform("vec3", "iChannelResolution", HostValue::ChannelResolutions),
    define_uniform("sampler2D", "iChannel0", HostValue::Channel),
    define_uniform("sampler2D", "iChannel1", HostValue::Channel),
    define_uniform("sampler2D", "iChannel2", HostValue::Channel),
    define_uniform("sampler2D", "iChannel3", HostValue::Channel),
    define_uniform("vec3", "iAccent", HostValue::Control),
    define_uniform("vec3", "iBackground", HostValue::Control),
    define_uniform("float", "iLoopDuration", HostValue::LoopDuration),
    define_uniform("float", "iLoopPhase", HostValue::LoopPhase),
    define_uniform("vec4", CAMERA, HostValue::Camera),
    define_uniform("float", "u_time", HostValue::Time),
    define_uniform("vec2", "u_resolution", HostValue::Resolution),
    define_uniform("vec2", "u_mouse", HostValue::Pointer),
];

pub const SAMPLE_RATE: f64 = 44100.0;

/// Returns the uniforms that every pass has.
pub fn list_host_uniforms() -> impl Iterator<Item = Uniform> {
    HOST_UNIFORMS.iter().map(|host| {
        let is_array = matches!(host.value, HostValue::ChannelTimes | HostValue::ChannelResolutions);
        let array_suffix = if is_array { "[4]" } else { "" };
        Uniform { array_suffix, host_value: Some(host.value), ..Uniform::new(host.glsl_type, host.name) }
    })
}

pub fn is_host_uniform(name: &str) -> bool {
    HOST_UNIFORMS.iter().any(|host| host.name == name)
}

/// Whether `name` is a host uniform that no directive may bind.
pub fn is_reserved(name: &str) -> bool {
    HOST_UNIFORMS.iter().any(|host| host.name == name && !host.value.is_shadowable())
}

/// Returns the host uniform that GLSL Sandbox, ISF, Bonzomatic or three.js programs call `name`.
pub fn translate_foreign_name(name: &str) -> Option<&'static str> {
    let normalized = name.to_lowercase().replace('_', "");
    match normalized.trim_prefix('u') {
        "time" | "fglobaltime" => Some("iTime"),
        "resolution" | "rendersize" | "v2resolution" => Some("iResolution"),
        "mouse" => Some("iMouse"),
        _ => None,
    }
}

/// Returns N if `name` is `iChannelN`.
pub fn parse_channel_index(name: &str) -> Option<usize> {
    ["iChannel0", "iChannel1", "iChannel2", "iChannel3"].iter().position(|channel| *channel == name)
}
