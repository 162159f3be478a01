//! Compares each fast transform with a brute-force reference.

use kurbo::{Line, Point};
use proptest::prelude::*;

use super::canvas::Canvas;
use super::exposed_edges::{find_exposed_edges, is_inside};
use super::{coverage, fh, refined, ssedt};
use crate::bake::shape::polygon::Polygon;
use crate::base::deadline::Deadline;
use crate::base::picture::Size;
use crate::base::testing::make_seeded_config;
use crate::base::texture::{Extent, Format, Kind};

/// Returns the signed distances that `draw` stores, starting at the bottom row.
fn draw_distances(size: Size, spread: f64, draw: impl FnOnce(&mut Canvas)) -> Vec<f64> {
    let extent = Extent {
        width: size.width,
        height: size.height,
        layers: 1,
        kind: Kind::Flat,
        format: Format::Grey16,
    };
    let mut texels = vec![0; extent.count_bytes()];
    draw(&mut Canvas::split_cells(&mut texels, extent, size, spread, Deadline::default())[0]);
    texels
        .as_chunks()
        .0
        .iter()
        .map(|&pair| (f64::from(u16::from_ne_bytes(pair)) / 65535.0 - 0.5) * 2.0 * spread)
        .collect()
}

fn get_texel_center(index: usize, size: Size) -> Point {
    Point::new((index % size.width) as f64 + 0.5, (index / size.width) as f64 + 0.5)
}

fn compute_reference(mask: &[bool], size: Size, spread: f64) -> Vec<f64> {
    let distance = |index: usize| {
        let others = (0..mask.len()).filter(|&other| mask[other] != mask[index]);
        let nearest = others
            .map(|other| (get_texel_center(other, size) - get_texel_center(index, size)).length())
            .fold(spread, f64::min);
        if mask[index] { nearest } else { -nearest }
    };
    (0..mask.len()).map(distance).collect()
}

fn generate_masks() -> impl Strategy<Value = (Size, Vec<bool>)> {
    (1..30usize, 1..30usize, prop::sample::select(vec![0.003, 0.05, 0.5, 0.98])).prop_flat_map(
        |(width, height, density)| {
            (
                Just(Size::new(width, height)),
                prop::collection::vec(prop::bool::weighted(density), width * height),
            )
        },
    )
}

const SIZE: Size = Size::new(45, 75);

/// Generates triangles with the same winding, which may overlap each other and the border.
fn generate_triangles() -> impl Strategy<Value = Vec<Polygon>> {
    let triangle = prop::array::uniform3((-5.0..50.0, -5.0..80.0)).prop_map(|corners| {
        let [a, b, c] = corners.map(|(x, y)| Point::new(x, y));
        Polygon::new(if (b - a).cross(c - a) > 0.0 { vec![a, b, c] } else { vec![a, c, b] })
    });
    prop::collection::vec(triangle, 1..4)
}

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn fh_is_exact((size, mask) in generate_masks(), spread in 0.5..40.0) {
        for (actual, exact) in draw_distances(size, spread, |canvas| fh::draw_field(&mask, canvas)).into_iter().zip(compute_reference(&mask, size, spread)) {
            prop_assert!((actual - exact).abs() < 0.002, "{actual}, expected {exact}");
        }
    }

    #[test]
    fn ssedt_never_underestimates_and_is_within_one_texel((size, mask) in generate_masks()) {
        let actual = draw_distances(size, 8.0, |canvas| ssedt::draw_field(&mask, canvas));
        let errors: Vec<f64> = actual.iter().zip(compute_reference(&mask, size, 8.0)).map(|(actual, exact)| (actual - exact) * exact.signum()).collect();
        prop_assert!(errors.iter().all(|error| (-0.001..1.0).contains(error)), "{:?}", errors.iter().copied().fold(0.0, f64::max));
        prop_assert!(errors.iter().sum::<f64>() / (errors.len() as f64) < 0.05);
    }

    #[test]
    fn refined_matches_brute_force(contours in generate_triangles(), spread in 1.0..30.0) {
        let edges = find_exposed_edges(&contours, Deadline::default());
        for (index, actual) in draw_distances(SIZE, spread, |canvas| refined::draw_field(&contours, canvas)).into_iter().enumerate() {
            let point = get_texel_center(index, SIZE);
            let distance = |&Line { p0: from, p1: to }: &Line| {
                let (along, offset) = (to - from, point - from);
                let fraction = (along.x * offset.x + along.y * offset.y) / along.length().powi(2);
                (from.lerp(to, fraction.clamp(0.0, 1.0)) - point).length()
            };
            let sign = if is_inside(point, &Vec::from_iter(&contours)) { 1.0 } else { -1.0 };
            let exact = sign * edges.iter().map(distance).fold(spread, f64::min);
            prop_assert!((actual - exact).abs() < 0.03, "{actual}, expected {exact} at {point:?}");
        }
    }

    #[test]
    fn coverage_is_full_inside_and_zero_outside(contours in generate_triangles()) {
        let distances = draw_distances(SIZE, 4.0, |canvas| refined::draw_field(&contours, canvas));
        for (covered, distance) in coverage::rasterize_polygons(&contours, SIZE, Deadline::default()).into_iter().zip(distances) {
            // The field omits slivers below `MIN_FEATURE_WIDTH`, which add a few levels of coverage.
            prop_assert!(distance.abs() < 0.75 || covered.abs_diff(if distance > 0.0 { 255 } else { 0 }) <= 8, "{covered} at {distance}");
        }
    }
}
