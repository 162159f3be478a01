//! Compares the shape table with a brute-force search of every curve.

use std::sync::Arc;

use kurbo::{Circle, ParamCurve, ParamCurveNearest, Point};
use proptest::prelude::*;

use super::reader::ShapeReader;
use super::table::{FIRST_PART_RECORD, ShapeTable};
use super::*;
use crate::base::testing::make_seeded_config;

fn build_table(paths: &[BezPath]) -> Vec<u8> {
    let part = |path: &BezPath| {
        let outlines =
            vec![PlacedOutline { outline: Arc::new(Outline::new(path.clone())), offset: Vec2::ZERO }];
        Part { outlines, color: [1.0; 4], word: 0, line: 0 }
    };
    bytemuck::cast_slice(
        &ShapeTable::new(&Artwork { parts: paths.iter().map(part).collect() }, Deadline::default())
            .unwrap()
            .texels,
    )
    .to_vec()
}

fn compute_distance(path: &BezPath, point: Point) -> f64 {
    path.segments().map(|curve| curve.nearest(point, 1e-10).distance_sq).fold(f64::INFINITY, f64::min).sqrt()
}

/// Flattens `path` first, because kurbo's winding is exact only for lines.
fn is_inside(path: &BezPath, point: Point) -> bool {
    let mut polygon = BezPath::new();
    kurbo::flatten(path, 1e-6, |element| polygon.push(element));
    polygon.winding(point) != 0
}

/// Generates closed cubic paths that may self-intersect, with control points that are often equal or collinear.
fn generate_path() -> impl Strategy<Value = BezPath> {
    let point = (-4..=4, -4..=4).prop_map(|(x, y)| Point::new(f64::from(x) / 7.0, f64::from(y) / 7.0));
    prop::collection::vec(prop::array::uniform3(point), 2..5).prop_map(|curves| {
        let mut path = BezPath::new();
        path.move_to(curves[curves.len() - 1][2]);
        curves.into_iter().for_each(|[first, second, end]| path.curve_to(first, second, end));
        path
    })
}

/// Generates points at scales from 0.6, among the curves, to 10,000.
fn generate_points() -> impl Strategy<Value = Vec<Point>> {
    let scale = prop::sample::select(vec![0.6, 0.6, 0.6, 2.0, 10.0, 1e4]);
    prop::collection::vec(
        (-1.0..1.0, -1.0..1.0, scale).prop_map(|(x, y, scale)| Point::new(x * scale, y * scale)),
        40,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..make_seeded_config() })]

    #[test]
    fn shape_and_part_distances_match_brute_force(paths in prop::collection::vec(generate_path(), 1..4), points in generate_points()) {
        let table = build_table(&paths);
        let reader = ShapeReader::new(&table);
        let parts: Vec<BezPath> = paths.iter().map(|path| union::simplify_path(path, union::FillRule::NonZero, Deadline::default()).unwrap()).collect();
        prop_assume!(parts.iter().all(|part| !part.is_empty()));
        for point in points {
            let mut nearest_part = f64::INFINITY;
            for (index, (path, part)) in paths.iter().zip(&parts).enumerate() {
                let sign = if is_inside(path, point) { -1.0 } else { 1.0 };
                let expected = sign * compute_distance(part, point);
                let actual = reader.search_record(FIRST_PART_RECORD + index, point).unwrap().distance;
                prop_assert!((actual - expected).abs() < 2e-6 + 1e-3 * expected.abs().min(1.0), "{actual}, expected {expected} at {point}");
                nearest_part = nearest_part.min(expected);
            }
            // Inside the shape, an edge that another part covers must be ignored.
            let whole = reader.sample_point(point);
            let tolerance = 2e-6 + 1e-3 * nearest_part.abs().min(1.0);
            prop_assert!(whole.distance < nearest_part + tolerance, "{} at {point}", whole.distance);
            prop_assert!(nearest_part < 0.0 || whole.distance > nearest_part - tolerance);
            prop_assert!(compute_distance(&parts[whole.part], point) < whole.distance.abs() + tolerance);
        }
    }
}

#[test]
fn shapes_that_share_an_edge_or_overlap_leave_no_seam() {
    let path = |text: &str| BezPath::from_svg(text).unwrap();
    for pair in [
        [path("M-1 -1H0V1H-1Z"), path("M0 -1H1V1H0Z")],
        [path("M-1 -1H0.1V1H-1Z"), path("M-0.1 -1H1V1H-0.1Z")],
        [path("M-1 -1H1V1Z"), path("M-1 -1L0.3 0.3L1 1H-1Z")],
        [path("M-1 -1H0C0.7 -0.3 -0.7 0.3 0 1H-1Z"), path("M1 -1V1H0C-0.7 0.3 0.7 -0.3 0 -1Z")],
        [path("M-1 -1H1V1H-1Z"), path("M-1 -1H1V1H-1Z")],
    ] {
        let distance = ShapeReader::new(&build_table(&pair)).sample_point(Point::new(0.0, 0.25)).distance;
        assert!((distance + 0.75).abs() < 1e-6, "{distance} in {}", pair[0].to_svg());
    }
}

#[test]
fn shared_edge_belongs_to_the_topmost_part() {
    let paths = ["M5 5H6V6Z", "M-1 -1H1V1H-1Z", "M0 0H3V0.5Z", "M-1 -1H0V1H-1Z"];
    let table = build_table(&paths.map(|text| BezPath::from_svg(text).unwrap()));
    let part_at = |x: f64, y: f64| ShapeReader::new(&table).sample_point(Point::new(x, y)).part;
    assert_eq!([part_at(-2.0, 0.0), part_at(0.5, -2.0), part_at(4.0, 0.2), part_at(6.0, 5.5)], [3, 1, 2, 0]);
}

#[test]
fn sign_is_correct_near_a_cusp() {
    let discs = [-0.3, 0.3].map(|x| Circle::new((x, 0.0), 0.3).to_path(1e-7));
    let table = build_table(&discs);
    for step in -200..200 {
        for x in [-1e-3, 1e-3] {
            assert!(
                ShapeReader::new(&table).sample_point(Point::new(x, f64::from(step) * 1e-6)).distance < 0.0
            );
        }
    }
}

/// The first path has a control point outside its y range, and the second has an extremum whose tangent is
/// horizontal only to within rounding.
#[test]
fn union_preserves_curve_positions() {
    for text in [
        "M0 1C-3 0 -1 -2 -4 -3C1 0 0 -3 0 1ZM0 -2L0 0C0 0 -1 0 0 -2Z",
        "M-3 -3C-3 -3 -4 -2 1 0C1 -1 -2 1 -3 -3ZM0 2C-4 -4 3 -3 1 2C4 -3 1 -1 0 2Z",
    ] {
        let path = Affine::scale(1.0 / 7.0) * BezPath::from_svg(text).unwrap();
        for curve in
            union::simplify_path(&path, union::FillRule::NonZero, Deadline::default()).unwrap().segments()
        {
            assert!(compute_distance(&path, curve.eval(0.5)) < 2e-6, "{curve:?}");
        }
    }
}

#[test]
fn unites_nearly_coincident_round_caps() {
    for (count, width) in [(16, 0.002), (24, 0.001), (31, 0.004), (20, 0.01)] {
        let ray = |index: i32| {
            let tip = 0.48 * Vec2::from_angle(std::f64::consts::TAU * f64::from(index) / f64::from(count));
            let line = kurbo::Line::new(Point::ZERO, tip.to_point()).path_elements(0.0);
            kurbo::stroke(line, &kurbo::Stroke::new(width), &kurbo::StrokeOpts::default(), 1e-6)
        };
        let table = build_table(&(0..count).map(ray).collect::<Vec<_>>());
        let depth = width / 2.0 / (std::f64::consts::PI / f64::from(count)).sin();
        assert!((ShapeReader::new(&table).sample_point(Point::ZERO).distance + depth).abs() < 1e-6);
    }
}
