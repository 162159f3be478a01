//! Compares distance fields with reference outlines from the fonts.

use crate::reference_outline::*;
use crate::support::*;

/// Returns the misclassified area divided by the outline's length, in pixels, over four views at 7x zoom.
fn measure_edge_error(font: &str, character: char, options: &str) -> f64 {
    let (reference, texels_per_pixel) =
        (ReferenceOutline::from_font(font, character, 100), 1024.0 / (7.0 * 1080.0));
    let (mut mismatch_count, mut crossings) = (0, [0, 0]);
    for view in 0..4 {
        let (x, y) = reference.edges[reference.edges.len() * (2 * view + 1) / 8].0;
        let (left, bottom) = ((x - 130.0).round(), (y - 73.0).round());
        let head = format!("// @sdf t \"{character}\" font=\"{font}\" {options}");
        let color = format!("step(0.5, texture(t, vec2({left}, {bottom}) / 1024.0 + p / (7.0 * 1080.0)).r)");
        let rendered = TestDirectory::with_file("a.glsl", make_sketch(&head, &color))
            .render_image("a.glsl --size 1920x1080");
        let mut below: Vec<bool> = Vec::new();
        for (pixels, y) in rendered.rows().rev().zip(0..) {
            let is_inside = reference.scan_row(bottom + (f64::from(y) + 0.5) * texels_per_pixel);
            let row: Vec<bool> =
                (0..1920).map(|x| is_inside(left + (f64::from(x) + 0.5) * texels_per_pixel)).collect();
            mismatch_count += pixels.zip(&row).filter(|(pixel, inside)| (pixel[0] > 127) != **inside).count();
            crossings[0] += row.windows(2).filter(|pair| pair[0] != pair[1]).count();
            crossings[1] += row.iter().zip(&below).filter(|(here, below)| here != below).count();
            below = row;
        }
    }
    // The denominator is a lower bound on the outline's length, so the error is an upper bound.
    mismatch_count as f64 / (crossings[0] as f64).hypot(crossings[1] as f64)
}

#[test]
fn the_drawn_edge_is_within_a_twentieth_of_a_pixel() {
    for (font, character) in list_test_glyphs() {
        let error = measure_edge_error(&font, character, "");
        println!("{character}: {error:.4} px");
        assert!(error < 0.05, "{character} of {font} has an edge error of {error} px");
    }
    let baseline = measure_edge_error(&list_test_glyphs()[0].0, 'A', "method=fh bits=8");
    println!("baseline A: {baseline:.4} px");
    assert!(baseline > 0.4, "the metric must detect the aliasing of an 8-bit `fh` field");
}

#[test]
fn texels_inside_the_spread_are_within_a_tenth_of_a_texel() {
    for (font, character) in list_test_glyphs() {
        let (reference, field) = (
            ReferenceOutline::from_font(&font, character, 100),
            bake_gray(&format!("@sdf t \"{character}\" font=\"{font}\"")),
        );
        let boundary = reference.compute_boundary();
        let mut errors = Vec::new();
        for (column, row, value) in field.enumerate_pixels().step_by(61) {
            let (x, y) = (f64::from(column) + 0.5, 1023.5 - f64::from(row));
            let near = boundary.iter().filter(|(a, _)| (a.0 - x).abs() < 35.0 && (a.1 - y).abs() < 35.0);
            let distance = near.map(|edge| compute_edge_distance(edge, (x, y))).fold(24.0, f64::min)
                * if reference.scan_row(y)(x) { 1.0 } else { -1.0 };
            let error = ((f64::from(value[0]) / 65535.0 - 0.5) * 48.0 - distance).abs();
            assert!(error < 0.5, "{character} of {font} has a seam at {column}, {row}");
            errors.extend((distance.abs() < 24.0).then_some(error));
        }
        errors.sort_by(f64::total_cmp);
        let error = errors[errors.len() * 99 / 100];
        println!("{character}: 99% within {error:.4} texel");
        assert!(error < 0.1, "{character} of {font}: {error}");
    }
}

/// Returns the area that a 64-texel field misclassifies, in square texels, and its maximum distance from the
/// outline.
fn measure_small_field_error(font: &str, character: char, method: &str) -> (f64, f64) {
    let reference = ReferenceOutline::from_font(font, character, 30);
    let head = format!(
        "// @sdf t \"{character}\" 4 size=64 font=\"{font}\" method={method}
        float median(vec3 s) {{ return max(min(s.r, s.g), min(max(s.r, s.g), s.b)); }}"
    );
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch(&head, "step(0.5, median(texture(t, p / 1024.0).rgb))"),
    );
    let (mut mismatch_count, mut max_distance) = (0.0, 0.0_f64);
    for (pixels, y) in directory.render_image("a.glsl --size 1024x1024").rows().rev().zip(0..) {
        let y = f64::from(y) + 0.5;
        let is_inside = reference.scan_row(y);
        for (pixel, x) in pixels.zip(0..) {
            let x = f64::from(x) + 0.5;
            if (pixel[0] > 127) != is_inside(x) {
                mismatch_count += 1.0;
                max_distance = max_distance.max(
                    reference
                        .edges
                        .iter()
                        .map(|edge| compute_edge_distance(edge, (x, y)))
                        .fold(f64::MAX, f64::min),
                );
            }
        }
    }
    (mismatch_count / 256.0, max_distance / 16.0)
}

#[test]
fn msdf_preserves_corners_without_artifacts() {
    let (mut plain_area, mut area) = (0.0, 0.0);
    for (font, character) in list_test_glyphs() {
        let (error_area, max_distance) = measure_small_field_error(&font, character, "msdf");
        println!("{character}: {error_area:.2} square texels, {max_distance:.2} deep");
        assert!(
            max_distance < 0.5,
            "{character} of {font} has an artifact {max_distance} texels from its outline"
        );
        area += error_area;
        plain_area += measure_small_field_error(&font, character, "refined").0;
    }
    assert!(3.0 * area < plain_area, "msdf error area {area}, refined error area {plain_area}");
}

#[test]
fn a_multi_channel_field_has_the_true_distance_in_alpha_and_no_spikes() {
    for (font, character) in list_test_glyphs() {
        let directive = format!("@sdf t \"{character}\" 12 size=128 font=\"{font}\"");
        let plain = bake_gray(&directive);
        for (bits, step) in [(16, 0.0), (8, 0.05)] {
            let field = bake_image(&format!("{directive} method=msdf bits={bits}")).into_rgba16();
            for (texel, plain) in field.pixels().zip(plain.pixels()) {
                let texels = |level: u16| (f64::from(level) / 65535.0 - 0.5) * 24.0;
                let mut colors = [texel[0], texel[1], texel[2]];
                colors.sort();
                let (median, distance) = (texels(colors[1]), texels(plain[0]));
                assert!((texels(texel[3]) - distance).abs() < 0.05 + step, "{character} of {font}");
                assert!(median.abs() > (distance.abs() - 1.7) / 2.0, "{character}: {median} for {distance}");
            }
        }
    }
}
