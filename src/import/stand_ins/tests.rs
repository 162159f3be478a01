use image::RgbaImage;

use super::{generate_cube_face, generate_texture};

fn make_sampler(image: &RgbaImage, index: usize) -> impl Fn(u32, u32) -> f64 {
    move |x, y| f64::from(image[(x % image.width(), y % image.height())][index]) - 127.5
}

fn compute_correlation(first: impl Fn(u32, u32) -> f64, second: impl Fn(u32, u32) -> f64) -> f64 {
    let sum =
        |term: &dyn Fn(u32, u32) -> f64| (0..64 * 64).map(|index| term(index % 64, index / 64)).sum::<f64>();
    sum(&|x, y| first(x, y) * second(x, y)) / sum(&|x, y| first(x, y) * first(x, y))
}

#[test]
fn noise_has_the_expected_sizes_and_correlations() {
    let medium = generate_texture("RGBA Noise Medium", true);
    assert_eq!(medium.dimensions(), (256, 256));
    for (plain, moved) in [(0, 1), (2, 3)] {
        assert_eq!(
            compute_correlation(make_sampler(&medium, plain), |x, y| make_sampler(&medium, moved)(
                x + 37,
                y + 17
            )),
            1.0
        );
    }
    assert!(compute_correlation(make_sampler(&medium, 0), make_sampler(&medium, 2)).abs() < 0.05);
    assert!(
        compute_correlation(make_sampler(&medium, 0), |x, y| make_sampler(&medium, 0)(x + 1, y)).abs() < 0.05
    );

    let small = generate_texture("Gray Noise Small", true);
    assert_eq!((small.width(), &small[(5, 5)].0[1..]), (64, &[0, 0, 255][..]));

    let blue = generate_texture("Blue Noise", true);
    assert_eq!(blue.dimensions(), (1024, 1024));
    for (right, down) in [(1, 0), (0, 1)] {
        assert!(
            compute_correlation(make_sampler(&blue, 1), |x, y| make_sampler(&blue, 1)(x + right, y + down))
                < -0.15
        );
    }
}

#[test]
fn dither_texture_matches_the_bayer_matrix() {
    let image = generate_texture("Bayer", true);
    let ranks = |y| (0..8).map(|x| (u32::from(image[(x, y)][0]) * 63).div_ceil(255)).collect::<Vec<_>>();
    assert_eq!(ranks(0), [0, 32, 8, 40, 2, 34, 10, 42]);
    assert_eq!(ranks(7), [63, 31, 55, 23, 61, 29, 53, 21]);
}

#[test]
fn font_texture_matches_shadertoy_layout() {
    let font = generate_texture("Font 1", true);
    let texel = |code: u32, x: u32, y: u32| font[(code % 16 * 64 + x, code / 16 * 64 + y)].0;
    let covered_rows =
        |code| (0..64).filter(|&y| (0..64).any(|x| texel(code, x, y)[0] > 127)).collect::<Vec<_>>();
    assert_eq!(covered_rows('H'.into()), (13..50).collect::<Vec<_>>());
    assert_eq!(texel(' '.into(), 30, 30), [0, 128, 128, 255]);
    // The distance decreases by one texel per texel: horizontally left of a stem, and vertically above a bar.
    let [coverage, across, down, distance] = texel('H'.into(), 10, 30);
    assert_eq!([coverage, across, down, distance - texel('H'.into(), 14, 30)[3]], [0, 0, 128, 16]);
    assert_eq!(texel('T'.into(), 32, 5)[1..3], [128, 0]);
    for code in (0..256).filter(|code| ![32, 127, 160, 173].contains(code)) {
        assert!(!covered_rows(code).is_empty(), "{code}");
    }
}

#[test]
fn cubemap_faces_are_seamless() {
    let [right, top, front] = [0, 2, 4].map(|face| generate_cube_face("Forest Blurred", face));
    for along in 0..64 {
        for (one, other) in [(front[(63, along)], right[(0, along)]), (front[(along, 0)], top[(along, 63)])] {
            assert!(one.0.into_iter().zip(other.0).all(|(a, b)| a.abs_diff(b) < 12), "{one:?} {other:?}");
        }
    }
}
