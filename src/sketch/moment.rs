//! The per-frame state that is passed to a shader as uniforms.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::base::rgb::Rgb;
use crate::base::source::normalize_text;
use crate::glsl::uniforms::{HOST_UNIFORMS, HostValue, SAMPLE_RATE};
use crate::inputs::control::{Control, ControlKind};
use crate::sketch::Sketch;
use crate::timeline::{CAMERA, Camera, Timeline, Track};

pub(crate) const ACCENT: &str = "iAccent";
pub(crate) const BACKGROUND: &str = "iBackground";

/// The keyboard texture's width: one texel for each JavaScript key code.
pub(crate) const KEY_CODES: usize = 256;

/// User-supplied values that override a sketch's defaults.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The value of `iAccent`, which overrides `@accent`.
    pub accent: Option<Rgb>,
    /// The value of `iBackground`.
    pub background: Option<Rgb>,
    /// The `(name, value)` overrides of controls and text directives, with each value unparsed.
    pub set: Vec<(String, String)>,
}

impl Overrides {
    /// Rejects a name in `set` that is in neither `controls` nor `text_names`.
    pub(crate) fn check_names<'a>(
        &self,
        controls: impl IntoIterator<Item = &'a Control>,
        text_names: impl IntoIterator<Item = &'a String>,
    ) -> Result<()> {
        let controls = controls.into_iter().map(|control| control.name.as_str());
        let control_names: BTreeSet<&str> = controls.chain([ACCENT, BACKGROUND, CAMERA]).collect();
        let text_names: BTreeSet<&str> = text_names.into_iter().map(String::as_str).collect();
        let known = Vec::from_iter(&control_names | &text_names);
        let Some((name, _)) = self.set.iter().find(|(name, _)| !known.contains(&name.as_str())) else {
            return Ok(());
        };
        let join_names = |names: BTreeSet<&str>| Vec::from_iter(names).join(", ");
        let mut message = format!("cannot set unknown control `{name}`");
        let mut help = format!("the controls are {}", join_names(control_names));
        if !text_names.is_empty() {
            message = format!("cannot set unknown control or text directive `{name}`");
            help += &format!("; the text directives are {}", join_names(text_names));
        }
        Err(Diagnostic::error(message).help(help).suggest(name, known))
    }

    /// Returns the last value for `name` in `set`, without any byte order mark or carriage returns.
    pub(crate) fn find_text(&self, name: &str) -> Option<String> {
        let (_, text) = self.set.iter().rfind(|(set_name, _)| set_name == name)?;
        Some(normalize_text(text.trim_end_matches('\r')))
    }

    /// Returns whether `name` is overridden.
    pub(crate) fn has_override(&self, name: &str) -> bool {
        (name == ACCENT && self.accent.is_some())
            || (name == BACKGROUND && self.background.is_some())
            || self.set.iter().any(|(set_name, _)| set_name == name)
    }

    /// Returns the sketch's controls, accent and background, with the overrides applied to their defaults.
    pub(crate) fn resolve_controls(&self, sketch: &Sketch) -> Result<Vec<Control>> {
        let make_color_control = |name: &str, Rgb(default), default_span| Control {
            name: name.into(),
            kind: ControlKind::Color,
            default,
            default_span,
        };
        let mut controls = sketch.controls.clone();
        controls.push(make_color_control(
            ACCENT,
            self.accent.or(sketch.accent).unwrap_or(Rgb::ACCENT),
            sketch.accent_span,
        ));
        controls.push(make_color_control(BACKGROUND, self.background.unwrap_or(Rgb::BACKGROUND), None));
        for (name, text) in &self.set {
            if let Some(control) = controls.iter_mut().find(|control| control.name == *name) {
                control.default = control.parse(text)?;
            }
        }
        Ok(controls)
    }
}

/// The value of each control, and of `iAccent` and `iBackground`, by uniform name. An entry overrides the control's
/// keyframes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Values(pub BTreeMap<String, [f32; 3]>);

impl Values {
    /// Collects the sketch's default values and applies `overrides`.
    pub fn new(sketch: &Sketch, overrides: &Overrides) -> Result<Self> {
        let is_animated =
            |name: &str| sketch.timeline.find_control_track(name).is_some() && !overrides.has_override(name);
        Ok(Self::from_defaults(&overrides.resolve_controls(sketch)?, is_animated))
    }

    /// Collects the default of each of `controls`, except those whose name `is_animated`.
    pub(crate) fn from_defaults(controls: &[Control], is_animated: impl Fn(&str) -> bool) -> Self {
        let constant_controls = controls.iter().filter(|control| !is_animated(&control.name));
        Self(constant_controls.map(|control| (control.name.clone(), control.default)).collect())
    }
}

/// One frame's size, time and input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    /// The frame size in pixels, passed as `iResolution`.
    pub size: Size,
    /// The time in seconds, passed as `iTime` after wrapping to `period`.
    pub time: f64,
    /// The period in seconds at which `time` wraps.
    pub period: Option<f64>,
    /// The seconds since the previous frame, passed as `iTimeDelta`.
    pub delta: f64,
    /// The frame index, passed as `iFrame`.
    pub frame: u64,
    /// The drag and click positions in pixels, passed as `iMouse`.
    pub mouse: [f32; 4],
    /// The pointer position, passed as `u_mouse`. It updates even when no button is pressed.
    pub pointer: [f32; 2],
    /// The value of `iDate`. `None` selects a fixed date plus `iTime`.
    pub date: Option<[f32; 4]>,
    /// The keyboard texture's three rows, or empty if there is no key input.
    #[serde(with = "serde_bytes")]
    pub keys: Vec<u8>,
    /// The values of the controls, `iAccent` and `iBackground`.
    pub values: Values,
    /// A camera that overrides the camera keyframes.
    pub(crate) camera: Option<Camera>,
    /// The values of the numeric literals in each pass of a tunable scene.
    pub(crate) numbers: Vec<Vec<f32>>,
}

impl Moment {
    /// Creates frame 0 at 60 frames per second, with no input.
    pub fn new(size: Size, period: Option<f64>, values: Values) -> Self {
        let (mouse, pointer, keys, numbers) = Default::default();
        Self {
            size,
            time: 0.0,
            period,
            delta: 1.0 / 60.0,
            frame: 0,
            mouse,
            pointer,
            date: None,
            keys,
            values,
            camera: None,
            numbers,
        }
    }

    /// Returns `iTime` in seconds, wrapped to the period.
    pub fn wrapped_time(&self) -> f32 {
        // Rounding to f32 must not reach the period itself.
        let wrap = |period: f64| (self.time.rem_euclid(period) as f32).min((period as f32).next_down());
        self.period.map_or(self.time as f32, wrap)
    }

    /// Returns `iTime` before it is rounded to 32 bits.
    pub(crate) fn compute_looped_time(&self) -> f64 {
        self.period.map_or(self.time, |period| self.time.rem_euclid(period))
    }

    pub(crate) fn resolve_camera(&self, timeline: &Timeline) -> Camera {
        let sample_camera = |track| self.sample_track(track, timeline).into();
        self.camera.unwrap_or_else(|| timeline.find_camera_track().map_or_default(sample_camera))
    }

    /// The seam check and crossfades clear `period` to draw what follows the end of the loop.
    fn sample_track(&self, track: &Track, timeline: &Timeline) -> [f64; 4] {
        let sample = if self.period.is_some() { Track::sample_value } else { Track::sample_unwrapped };
        sample(track, self.time, timeline.period)
    }

    /// Returns the same frame with the mouse and the pointer transformed by `camera`.
    pub(crate) fn with_transformed_mouse(&self, camera: Camera) -> Self {
        let view = camera.to_transform(self.size);
        // Zero means that there has been no input yet, which shaders test for.
        let transform = |position: [f32; 2]| {
            if position == [0.0; 2] {
                position
            } else {
                view.transform_point(position.map(f64::from)).map(|value| value as f32)
            }
        };
        let [x, y, z, w] = self.mouse;
        let ([x, y], [click_x, click_y]) = (transform([x, y]), transform([z.abs(), w.abs()]));
        // The signs of z and w encode the button state, so a click left of or below the image is clamped to its
        // edge.
        let restore_sign =
            |value: f32, original: f32| if original == 0.0 { 0.0 } else { value.max(0.5).copysign(original) };
        let mouse = [x, y, restore_sign(click_x, z), restore_sign(click_y, w)];
        Self { mouse, pointer: transform(self.pointer), ..self.clone() }
    }

    /// Evaluates a host uniform. Returns `None` for a control or a value that depends on the pass.
    fn evaluate_host_value(&self, value: HostValue, timeline: &Timeline) -> Option<[f64; 4]> {
        // The seam check clears `period` to unwrap time, but the loop uniforms must keep their period.
        let period = self.period.or(timeline.period);
        let from_scalar = |value: f64| [value, 0.0, 0.0, 0.0];
        Some(match value {
            HostValue::Resolution => [self.size.width as f64, self.size.height as f64, 1.0, 0.0],
            HostValue::Time => from_scalar(self.wrapped_time().into()),
            HostValue::TimeDelta => from_scalar(self.delta),
            HostValue::FrameRate => from_scalar(self.delta.recip()),
            HostValue::Frame => from_scalar(self.frame as f64),
            HostValue::Mouse => self.mouse.map(f64::from),
            HostValue::Pointer => [self.pointer[0].into(), self.pointer[1].into(), 0.0, 0.0],
            HostValue::Date => self.date.unwrap_or([2020.0, 0.0, 1.0, self.wrapped_time()]).map(f64::from),
            HostValue::SampleRate => from_scalar(SAMPLE_RATE),
            HostValue::LoopDuration => from_scalar(period.unwrap_or(0.0)),
            HostValue::LoopPhase => {
                from_scalar(period.map_or(0.0, |period| (self.wrapped_time() / period as f32).into()))
            }
            HostValue::Camera => self.resolve_camera(timeline).into(),
            HostValue::ChannelTimes
            | HostValue::ChannelResolutions
            | HostValue::Channel
            | HostValue::Control => return None,
        })
    }

    /// Returns the host's numeric uniforms, then the tracks of `timeline`, then the controls. A later value of a name
    /// replaces an earlier one.
    pub(crate) fn iter_uniforms<'a>(
        &'a self,
        timeline: &'a Timeline,
    ) -> impl Iterator<Item = (&'a str, [f64; 4])> {
        let host = HOST_UNIFORMS
            .iter()
            .filter_map(|host| Some((host.name, self.evaluate_host_value(host.value, timeline)?)));
        let tracks = timeline
            .iter_control_tracks()
            .map(|track| (track.name.as_str(), self.sample_track(track, timeline)));
        let controls =
            self.values.0.iter().map(|(name, &[x, y, z])| (name.as_str(), [x, y, z, 0.0].map(f64::from)));
        host.chain(tracks).chain(controls)
    }
}
