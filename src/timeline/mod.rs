//! Values that change with time. A [`Timeline`] is a pure function from time to control values and the camera.

mod camera;
mod easing;
#[cfg(test)]
mod tests;

use color::{Oklab, OpaqueColor, Srgb};
use serde::{Deserialize, Serialize};

pub use camera::{CAMERA, Camera, ViewTransform};
pub use easing::{EASING_NAMES, Easing};

/// The tolerance in seconds within which two key times are equal, such as 10% of 3 seconds and 0.3 seconds.
pub const TIME_TOLERANCE: f64 = 1e-9;

/// The keyframe tracks of a sketch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timeline {
    /// The `@loop` period in seconds.
    pub period: Option<f64>,
    pub tracks: Vec<Track>,
}

/// The keyframes of one control or of the camera.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Track {
    pub name: String,
    pub interpolation: Interpolation,
    /// The keys in strictly increasing order of time; never empty.
    pub keys: Vec<Key>,
}

/// The value of one track at one keyframe.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Key {
    /// The time in seconds, from 0 to the period under `@loop`.
    pub time: f64,
    /// A number or an index in the first component, sRGB in the first three, or a [`Camera`].
    pub value: [f64; 4],
    /// The easing from this key to the next.
    pub easing: Easing,
}

/// The interval between two consecutive keys of a track. Where the value is constant, `from` and `to` are the same
/// key.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub from: Key,
    pub to: Key,
}

/// How a track interpolates between the values of consecutive keys.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Interpolation {
    /// Linear interpolation, for a slider. An easing that overshoots is clamped to `min..=max`.
    Linear {
        min: f64,
        max: f64,
    },
    /// Interpolation in the Oklab color space, for a color control.
    Oklab,
    /// Step interpolation, for a select control: each value is constant until the next key.
    Step,
    Camera,
}

impl Timeline {
    /// Returns the track of the control `name`.
    pub fn find_control_track(&self, name: &str) -> Option<&Track> {
        self.iter_control_tracks().find(|track| track.name == name)
    }

    pub fn iter_control_tracks(&self) -> impl Iterator<Item = &Track> {
        self.tracks.iter().filter(|track| track.interpolation != Interpolation::Camera)
    }

    pub fn find_camera_track(&self) -> Option<&Track> {
        self.tracks.iter().find(|track| track.interpolation == Interpolation::Camera)
    }

    /// Returns the camera at `time` seconds, or the default camera if it has no track.
    pub fn sample_camera(&self, time: f64) -> Camera {
        self.find_camera_track().map_or_default(|track| track.sample_value(time, self.period).into())
    }

    /// Moves the keys at `from` seconds to `to`.
    pub fn move_keys(&mut self, from: f64, to: f64) {
        for track in &mut self.tracks {
            for key in track.keys.iter_mut().filter(|key| (key.time - from).abs() < TIME_TOLERANCE) {
                key.time = to;
            }
            track.keys.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
    }

    /// Whether any value changes with time.
    pub fn is_animated(&self) -> bool {
        self.tracks.iter().any(|track| track.keys.iter().any(|key| key.value != track.keys[0].value))
    }
}

impl Track {
    /// Returns the segment that ends at the key `next_index`, which may be one past the last. With a `period` the
    /// last key wraps to the first; otherwise the end values are constant.
    pub fn get_segment(&self, next_index: usize, period: Option<f64>) -> Segment {
        let (first, last) = (self.keys[0], self.keys[self.keys.len() - 1]);
        let before_first = period.map_or(first, |period| Key { time: last.time - period, ..last });
        let after_last = period.map_or(last, |period| Key { time: first.time + period, ..first });
        Segment {
            from: next_index.checked_sub(1).map_or(before_first, |index| self.keys[index]),
            to: self.keys.get(next_index).copied().unwrap_or(after_last),
        }
    }

    /// Returns the value at `time` seconds.
    pub fn sample_value(&self, time: f64, period: Option<f64>) -> [f64; 4] {
        let time = period.map_or(time, |period| time.rem_euclid(period));
        let Segment { from, to } =
            self.get_segment(self.keys.partition_point(|key| key.time <= time), period);
        let progress = if to.time > from.time { (time - from.time) / (to.time - from.time) } else { 1.0 };
        self.interpolation.interpolate_values(from.value, to.value, from.easing.ease_progress(progress))
    }

    /// Like [`Self::sample_value`], but a track that would jump at the end of the period holds its last value instead.
    pub fn sample_unwrapped(&self, time: f64, period: Option<f64>) -> [f64; 4] {
        let last = self.keys[self.keys.len() - 1];
        let has_jump = period == Some(last.time) && last.value != self.sample_value(0.0, period);
        if has_jump && time >= last.time { last.value } else { self.sample_value(time, period) }
    }
}

impl Interpolation {
    /// Interpolates between `from` and `to`. `t` is outside 0..=1 where an easing overshoots.
    fn interpolate_values(self, from: [f64; 4], to: [f64; 4], t: f64) -> [f64; 4] {
        if t == 0.0 || from == to {
            return from;
        }
        match self {
            Self::Linear { min, max } => {
                [interpolate_linearly(from[0], to[0], t).clamp(min, max), 0.0, 0.0, 0.0]
            }
            Self::Oklab => {
                let [from, to] = [from, to].map(convert_to_oklab);
                let mixed = from.lerp_rect(to, t as f32).convert::<Srgb>().components;
                let [red, green, blue] = mixed.map(|channel| channel.clamp(0.0, 1.0).into());
                [red, green, blue, 0.0]
            }
            Self::Step => from,
            Self::Camera => Camera::from(from).interpolate_camera(to.into(), t).into(),
        }
    }
}

/// Converts a key's sRGB value to Oklab.
pub fn convert_to_oklab([red, green, blue, _]: [f64; 4]) -> OpaqueColor<Oklab> {
    OpaqueColor::<Srgb>::new([red, green, blue].map(|channel| channel as f32)).convert()
}

fn interpolate_linearly(from: f64, to: f64, t: f64) -> f64 {
    from + (to - from) * t
}

/// Parses a comma-separated list of numbers that a shader's float can hold.
fn parse_numbers(text: &str) -> Option<Vec<f64>> {
    let parse_number =
        |part: &str| part.trim().parse().ok().filter(|&number: &f64| (number as f32).is_finite());
    text.split(',').map(parse_number).collect()
}
