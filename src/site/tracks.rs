//! Keyframe tracks as the data that `web/timeline/` samples.

use serde::Serialize;

use crate::inputs::keyframe::KeyframeTime;
use crate::sketch::Sketch;
use crate::timeline::{Easing, Interpolation, Key, Track, convert_to_oklab};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PlayerTrack {
    name: String,
    /// The kind of its control, or `camera`.
    kind: &'static str,
    keys: Vec<PlayerKey>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PlayerKey {
    /// In seconds, unless `isPercent`.
    time: f64,
    /// `time` is a percentage of the loop period, which a reader can edit.
    is_percent: bool,
    /// A number, an index, a color in Oklab, or a camera.
    value: Vec<f64>,
    /// The control points of a cubic Bézier easing. Null holds the value until the next key.
    easing: Option<[f64; 4]>,
}

/// Converts each track of `sketch`.
pub fn convert_tracks(sketch: &Sketch) -> Vec<PlayerTrack> {
    let convert_track = |track: &Track| PlayerTrack {
        name: track.name.clone(),
        kind: match track.interpolation {
            Interpolation::Linear { .. } => "slider",
            Interpolation::Step => "select",
            Interpolation::Oklab => "color",
            Interpolation::Camera => "camera",
        },
        keys: track.keys.iter().map(|key| convert_key(sketch, track, key)).collect(),
    };
    sketch.timeline.tracks.iter().map(convert_track).collect()
}

fn convert_key(sketch: &Sketch, track: &Track, key: &Key) -> PlayerKey {
    let percent = sketch.keyframes.iter().find_map(|keyframe| {
        let KeyframeTime::Percent(percent) = keyframe.time else { return None };
        let is_origin = keyframe.time.to_seconds(sketch.period) == Some(key.time)
            && keyframe.assignments.iter().any(|assignment| assignment.name == track.name);
        is_origin.then_some(percent)
    });
    PlayerKey {
        time: percent.unwrap_or(key.time),
        is_percent: percent.is_some(),
        value: match track.interpolation {
            Interpolation::Linear { .. } | Interpolation::Step => vec![key.value[0]],
            Interpolation::Oklab => convert_to_oklab(key.value).components.map(f64::from).into(),
            Interpolation::Camera => key.value.into(),
        },
        easing: match key.easing {
            Easing::CubicBezier(control_points) => Some(control_points),
            Easing::StepEnd => None,
        },
    }
}

/// `tests/site/keyframes.test.js` runs the same cases on the page's modules.
#[test]
fn native_uniforms_match_the_shared_cases() {
    use std::collections::BTreeMap;

    use crate::base::memory_assets::MemoryAssets;
    use crate::base::{assets::Assets, limits, picture::Size};
    use crate::sketch::moment::{Moment, Values};
    use crate::sketch::{NoBlocks, load_partial};

    #[derive(serde::Deserialize)]
    struct Case {
        directives: Vec<String>,
        samples: Vec<Sample>,
    }
    #[derive(serde::Deserialize)]
    struct Sample {
        time: f64,
        mouse: [f32; 4],
        expected: BTreeMap<String, Vec<f64>>,
    }

    let cases: BTreeMap<String, Case> =
        serde_json::from_str(include_str!("../../tests/timeline-cases.json")).unwrap();
    for (case_name, Case { directives, samples }) in cases {
        let text = format!("{}\nvoid mainImage(out vec4 c, vec2 p) {{}}\n", directives.join("\n"));
        let mut assets = MemoryAssets::new("a.glsl").with_file("a.glsl", text);
        let source = assets.read_opened_text(limits::SKETCH_BYTES).unwrap();
        let sketch = load_partial(&mut assets, source, &NoBlocks).sketch;
        for Sample { time, mouse, expected } in samples {
            let start = Moment::new(Size::new(640, 360), sketch.period, Values::default());
            let moment = Moment { time, mouse, ..start };
            let camera = moment.resolve_camera(&sketch.timeline);
            let moment = moment.with_transformed_mouse(camera);
            let mut uniforms: BTreeMap<_, _> = moment.iter_uniforms(&sketch.timeline).collect();
            uniforms.insert(crate::glsl::VIEW_UNIFORM, camera.to_transform(moment.size).to_uniform());
            for (name, expected) in expected {
                let actual = uniforms[name.as_str()];
                let is_close = expected.iter().zip(actual).all(|(one, other)| (one - other).abs() < 1e-4);
                assert!(is_close, "{case_name}: {name} at {time} s is {actual:?}, expected {expected:?}");
            }
        }
    }
}
