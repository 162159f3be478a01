use super::*;
use crate::base::picture::Size;

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    let is_close =
        actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < tolerance);
    assert!(is_close, "{actual:?} is not {expected:?}");
}

fn build_track(interpolation: Interpolation, keys: &[(f64, f64)]) -> Track {
    let easing = "linear".parse().unwrap();
    let keys = keys.iter().map(|&(time, value)| Key { time, value: [value, 0.0, 0.0, 0.0], easing });
    Track { name: "x".into(), interpolation, keys: keys.collect() }
}

/// The expected values are `getComputedTiming().progress` in Chromium.
#[test]
fn easing_matches_web_animations() {
    for (name, expected) in [
        ("linear", [0.1, 0.45, 0.8]),
        ("ease", [0.094796, 0.747853, 0.975625]),
        ("ease-in", [0.017027, 0.263345, 0.691634]),
        ("Ease-Out", [0.160572, 0.629324, 0.937718]),
        ("ease-in-out", [0.019722, 0.41434, 0.91834]),
        ("step-end", [0.0, 0.0, 0.0]),
        ("cubic-bezier(0.3, -0.6, 0.4, 1.7)", [-0.100936, 0.714046, 1.133117]),
        ("cubic-bezier(1,0,0,1)", [0.003762, 0.176881, 0.982575]),
    ] {
        let easing: Easing = name.parse().unwrap();
        assert_close(&[0.1, 0.45, 0.8].map(|progress| easing.ease_progress(progress)), &expected, 1e-5);
    }
}

/// The expected values are from `interpolateZoom` in d3-interpolate.
#[test]
fn camera_path_matches_d3() {
    for (from, to, t, expected) in [
        ("0,0,1", "-0.31,0.12,50", 0.25, [-0.2600266, 0.1006554, 2.125705]),
        ("0,0,1", "-0.31,0.12,50", 0.6, [-0.3074568, 0.1190155, 9.054715]),
        ("-0.31,0.12,50", "-0.29,0.12,50", 0.6, [-0.2975326, 0.12, 35.906057]),
        ("0.2,0.1,1", "0.2,0.1,100", 0.25, [0.2, 0.1, 3.162278]),
        ("0.4,-0.2,1000", "0,0,0.5", 0.25, [0.399996, -0.199998, 142.872258]),
        ("0.4,-0.2,1000", "0,0,0.5", 1.0, [0.0, 0.0, 0.5]),
    ] {
        let camera = from.parse::<Camera>().unwrap().interpolate_camera(to.parse().unwrap(), t);
        assert_close(&[camera.x, camera.y, camera.zoom], &expected, 1e-5);
    }
}

/// The expected value is `color-mix(in oklab, red, blue 30%)` in Chromium.
#[test]
fn colors_mix_in_oklab() {
    let mixed = Interpolation::Oklab.interpolate_values([1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], 0.3);
    assert_close(&mixed, &[0.731116, 0.302097, 0.472952], 1e-3);
}

#[test]
fn track_clamps_without_a_loop_and_wraps_with_one() {
    let track = build_track(Interpolation::Linear { min: 0.0, max: 9.0 }, &[(1.0, 2.0), (3.0, 6.0)]);
    let sample_all = |period| [-0.5, 0.0, 1.0, 2.0, 3.5, 6.0].map(|time| track.sample_value(time, period)[0]);
    assert_eq!(sample_all(None), [2.0, 2.0, 2.0, 4.0, 6.0, 6.0]);
    assert_eq!(sample_all(Some(4.0)), [5.0, 4.0, 2.0, 4.0, 5.0, 4.0]);
}

#[test]
fn keys_at_both_ends_of_a_loop_are_discontinuous() {
    let track = build_track(Interpolation::Linear { min: 0.0, max: 9.0 }, &[(0.0, 0.0), (4.0, 8.0)]);
    assert_eq!([3.5, 4.0, -1e-20].map(|time| track.sample_value(time, Some(4.0))[0]), [7.0, 0.0, 0.0]);
}

#[test]
fn a_select_steps_and_an_overshooting_slider_is_clamped() {
    let track = build_track(Interpolation::Step, &[(0.0, 0.0), (1.0, 2.0)]);
    assert_eq!([0.99, 1.0].map(|time| track.sample_value(time, None)[0]), [0.0, 2.0]);
    assert_eq!(
        Interpolation::Linear { min: 0.0, max: 1.0 }.interpolate_values([0.0; 4], [1.0; 4], 1.2)[0],
        1.0
    );
}

#[test]
fn the_default_camera_is_exactly_the_identity() {
    for size in [Size::new(1, 1), Size::new(1281, 719), Size::new(16384, 3)] {
        assert_eq!(Camera::default().to_transform(size).to_uniform(), ViewTransform::IDENTITY.to_uniform());
    }
}
