//! Compares `@shape` of text with reference outlines from the fonts.

use crate::reference_outline::*;
use crate::support::*;

/// [`ReferenceOutline`] is in texels of a default texture, which is centered on the glyph's bounds.
const TEXELS_PER_EM: f64 = 768.0;

fn to_ems(texels: f64) -> f64 {
    (texels - 512.0) / TEXELS_PER_EM
}

#[test]
fn edge_error_is_under_a_tenth_of_a_pixel_at_100x_zoom() {
    const STEPS: usize = 2000;
    let pixel = 1024.0 / 1080.0 / 100.0;
    for (font, character) in list_test_glyphs() {
        let reference = ReferenceOutline::from_font(&font, character, STEPS as u32);
        let curves = reference.edges.len() / STEPS;
        let mut max_error = 0.0_f64;
        // Samples two junctions between curves, and the midpoint of one curve.
        // The midpoint is sampled again with `iCamera` doing the zoom.
        let midpoint = curves / 2 * STEPS + STEPS / 2;
        for (edge, uses_camera) in
            [(0, false), (curves / 3 * STEPS, false), (midpoint, false), (midpoint, true)]
        {
            let (left, bottom) =
                (reference.edges[edge].0.0 - 960.3 * pixel, reference.edges[edge].0.1 - 540.3 * pixel);
            let mut head = format!("// @shape s \"{character}\" font=\"{font}\"");
            let mut position =
                format!("vec2({}, {}) + p * {}", to_ems(left), to_ems(bottom), pixel / TEXELS_PER_EM);
            if uses_camera {
                let [x, y] =
                    [left + 960.0 * pixel, bottom + 540.0 * pixel].map(|texels| (texels - 512.0) / 1024.0);
                head += &format!("\n// @keyframe 0 iCamera={x},{y},100");
                position = format!("(p - iResolution.xy / 2.0) * {}", 100.0 * pixel / TEXELS_PER_EM);
            }
            let directory =
                TestDirectory::with_file("a.glsl", make_sketch(&head, &format!("s({position}) < 0.0")));
            let mut in_view = reference.clone();
            in_view
                .edges
                .retain(|(from, to)| from.1.max(to.1) > bottom && from.1.min(to.1) < bottom + 1080.0 * pixel);
            for (pixels, row) in directory.render_image("a.glsl --size 1920x1080").rows().rev().zip(0..) {
                let y = bottom + (f64::from(row) + 0.5) * pixel;
                let is_inside = in_view.scan_row(y);
                for (drawn, column) in pixels.zip(0..) {
                    let x = left + (f64::from(column) + 0.5) * pixel;
                    if (drawn[0] > 127) != is_inside(x) {
                        let distances = in_view.edges.iter().map(|edge| compute_edge_distance(edge, (x, y)));
                        max_error = max_error.max(distances.fold(f64::MAX, f64::min) / pixel);
                        assert!(
                            max_error < 0.1,
                            "{character} of {font} has an incorrect pixel {max_error} px from its outline"
                        );
                    }
                }
            }
        }
        println!("{character}: {max_error:.4} px");
    }
}

#[test]
fn distance_is_accurate_from_the_interior_to_ten_ems_away() {
    for (font, character) in list_test_glyphs() {
        let reference = ReferenceOutline::from_font(&font, character, 100);
        let boundary = reference.compute_boundary();
        let mut max_error = 0.0_f64;
        for step in [0.025, 0.5] {
            let head = format!(
                "// @shape s \"{character}\" font=\"{font}\"
                 vec3 digits(float d) {{ return vec3(ivec3((d + 1.0) * 1e6) >> ivec3(16, 8, 0) & 255) / 255.0; }}"
            );
            let directory = TestDirectory::with_file(
                "a.glsl",
                make_sketch(&head, &format!("digits(s((p - 20.0) * {step})), 1")),
            );
            for (column, row, digits) in directory.render_image("a.glsl --size 40x40").enumerate_pixels() {
                let actual = f64::from(u32::from_be_bytes([0, digits[0], digits[1], digits[2]])) / 1e6 - 1.0;
                let [x, y] = [f64::from(column) - 19.5, 19.5 - f64::from(row)]
                    .map(|offset| 512.0 + offset * step * TEXELS_PER_EM);
                let texels =
                    boundary.iter().map(|edge| compute_edge_distance(edge, (x, y))).fold(f64::MAX, f64::min);
                let expected = if reference.scan_row(y)(x) { -texels } else { texels } / TEXELS_PER_EM;
                max_error = max_error.max((actual - expected).abs());
            }
        }
        println!("{character}: {max_error:.6} em");
        assert!(max_error < 0.0005, "{character} of {font} has an error of {max_error} em");
    }
}

#[test]
fn parts_are_the_non_empty_characters_in_reading_order() {
    let head = "// @shape s \"He\u{301}  I\\nT\"";
    assert_glsl(head, "sParts == 4");
    assert_glsl(head, "sPart(1).word == 0 && sPart(2).word == 1 && sPart(3).word == 2");
    assert_glsl(head, "sPart(2).line == 0 && sPart(3).line == 1 && sPart(0).color == vec4(1)");
    assert_glsl(head, "abs(sPart(0).center.x - sPart(0).size.x / 2.0 + sSize.x / 2.0) < 1e-5");
    // The center of the I is half its width from its edge, and outside the other parts.
    assert_glsl(
        head,
        "abs(s(sPart(2).center, 2) + sPart(2).size.x / 2.0) < 1e-5 && s(sPart(2).center, 0) > 0.5",
    );
    assert_glsl(head, "s(vec2(0), 4) > 1e6 && s(vec2(0), -1) > 1e6");
    assert_glsl("// @shape s \"שלום\"", "sParts == 4 && sPart(0).center.x > sPart(3).center.x");
}

#[test]
fn nearest_point_reports_its_part_and_arc_length_position() {
    let head = "// @shape s \"H I\"
        ShapeNearest beside(float up) { return sNearest(sPart(1).center + vec2(1, up)); }";
    assert_glsl(
        head,
        "beside(0.0).part == 1 && abs(beside(0.0).distance - 1.0 + sPart(1).size.x / 2.0) < 1e-5",
    );
    assert_glsl(head, "distance(beside(0.1).point, vec2(sSize.x / 2.0, 0.1)) < 1e-5");
    assert_glsl(
        head,
        "abs(beside(0.2).along - beside(0.0).along - 0.1 / (sPart(1).size.x + sPart(1).size.y)) < 1e-4",
    );
}

#[test]
fn overlapping_letters_have_no_seam_and_two_shapes_are_independent() {
    let head = "// @shape a \"II\" tracking=-0.2\n// @shape b \"I\"";
    assert_glsl(head, "aSize.x < 1.9 * bSize.x && abs(a(vec2(0)) + aSize.x / 2.0) < 1e-5");
    assert_glsl(head, "aParts == 2 && bParts == 1 && abs(b(vec2(0)) + bSize.x / 2.0) < 1e-5");
}

#[test]
fn one_part_is_nearest_throughout_the_wedge_of_a_shared_corner() {
    let directory = TestDirectory::with_file(
        "a.svg",
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 7 7'><path d='M1 6L3.3 3.1L3.3 6Z'/><path d='M6 6L3.3 3.1L3 6Z'/></svg>",
    );
    let above = "vec2(-0.03, 0.2)";
    directory.assert_glsl(
        "// @shape s svg=a.svg",
        &format!("sNearest({above} + p * 0.0037).part == sNearest({above}).part"),
    );
}

#[test]
fn the_window_cancels_a_bake_after_its_timeout() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @shape s \"A\"", "s(p)"));
    crate::desktop::Desktop::launch_window(directory, "a.glsl --timeout 0.000001")
        .wait_for_log("baking timed out");
}
