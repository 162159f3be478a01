//! Tests of `--show` and `show=`.

use image::RgbaImage;

use crate::support::*;

const MAGENTA: [u8; 4] = [255, 0, 255, 255];

const SKETCH: &str = "float helper(float x) { float d = 5.0; return d; }
void mainImage(out vec4 c, vec2 p) {
  float d = 1.0;
  d = (p.x - 60.5) * 100.0;
  vec2 uv = p / iResolution.xy;
  if (p.x > 40.0) { float root = sqrt(p.x - 80.0); }
  mat2 turn; c = vec4(helper(d));
}";

fn render_variable(variable: &str) -> RgbaImage {
    TestDirectory::with_file("a.glsl", SKETCH)
        .render_image(&format!("a.glsl --show {variable} --size 120x20"))
}

fn is_orange([red, green, blue, _]: [u8; 4]) -> bool {
    red > green && green > blue
}

#[test]
fn float_is_displayed_with_two_hues_a_zero_line_and_isolines() {
    let rendered = render_variable("d");
    let get_pixel = |x: u32| rendered[(x, 9)].0;
    assert!(
        is_orange(get_pixel(118))
            && get_pixel(118)[0] > 240
            && get_pixel(2)[2] > 240
            && get_pixel(2)[0] < 120
    );
    assert_eq!(get_pixel(60), [255; 4]);
    let minima = (63..118).filter(|&x| get_pixel(x)[0] < get_pixel(x - 1)[0].min(get_pixel(x + 1)[0]));
    assert_eq!(minima.collect::<Vec<_>>(), (65..118).step_by(5).collect::<Vec<_>>());
}

#[test]
fn line_number_selects_among_variables_with_the_same_name() {
    let directory = TestDirectory::with_file("a.glsl", SKETCH);
    assert_contains(
        &directory.run_ok("render a.glsl -o a.png --show d@1"),
        &["`d` of line 1, mostly from 5.0 to 5.0"],
    );
    assert_contains(
        &directory.run_ok("render a.glsl -o a.png --show d@3 --supersample 2"),
        &["line 3, mostly from 1.0 to 1.0"],
    );
    directory.assert_fails("render a.glsl -o a.png --show d@2", &["is not assigned on line 2", "1, 3, 4"]);
    directory.assert_fails("render a.glsl -o a.png --show rooot", &["did you mean `root`"]);
    directory.assert_fails("render a.glsl -o a.png --show turn", &["not a scalar or a vector", "a.glsl:7"]);
    directory.expect_status(2, "glyphtoy render a.glsl -o a.png --show d@");
}

#[test]
fn vector_is_displayed_as_a_color() {
    let rendered = render_variable("uv");
    assert_eq!([rendered[(0, 0)].0, rendered[(119, 19)].0], [[1, 249, 0, 255], [254, 6, 0, 255]]);
}

#[test]
fn nan_is_magenta_and_unreached_pixels_are_hatched() {
    let rendered = render_variable("root");
    let row: Vec<[u8; 4]> = (0..120).map(|x| rendered[(x, 5)].0).collect();
    assert!(row[..40].iter().all(|[red, green, blue, _]| red == green && green == blue));
    assert!(row[..40].iter().any(|pixel| *pixel != row[0]));
    assert!(row[40..80].iter().all(|pixel| *pixel == MAGENTA));
    assert!(is_orange(row[118]));
}

#[test]
fn large_image_has_a_legend_with_the_variable_name() {
    let directory = TestDirectory::with_file("a.glsl", "void main() { float one = 1.0, other = 1.0; }");
    let [one, other] =
        ["one", "other"].map(|name| directory.render_image(&format!("a.glsl --show {name} --size 320x180")));
    let differing: Vec<u32> =
        one.enumerate_pixels().filter(|&(x, y, pixel)| *pixel != other[(x, y)]).map(|(_, y, _)| y).collect();
    assert!(differing.len() > 100 && differing.iter().all(|&y| y > 135));
}

#[test]
fn buffer_variable_is_displayed_with_its_value_in_that_frame() {
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch("// @buffer b \"b.glsl\"", "texture(b, p)"));
    directory.write_file(
        "b.glsl",
        "// @buffer b \"b.glsl\"\nvoid mainImage(out vec4 c, vec2 p) { vec3 was = texture(b, p).rgb; c.g = was.g + 0.02; }",
    );
    assert_eq!(directory.render_color("a.glsl --time 0.5"), [0, 158, 0]);
    assert_eq!(directory.render_color("a.glsl --time 0.5 --show was"), [0, 153, 0]);
}

#[test]
fn a_recording_has_one_range_for_all_its_frames_and_slices() {
    let directory =
        TestDirectory::with_file("a.glsl", "// @loop 8\nvoid main() { vec3 rising = vec3(0, iTime, 0); }");
    directory.run_ok("record a.glsl --show rising --fps 1 --size 8x8 -o whole/%d.png");
    directory.run_ok("record a.glsl --show rising --fps 1 --size 8x8 --frames 2..3 -o part/%d.png");
    let green =
        |name: &str| image::load_from_memory(&directory.read_bytes(name)).unwrap().into_rgb8()[(0, 0)][1];
    assert_eq!(["whole/0.png", "whole/2.png", "part/2.png", "whole/7.png"].map(green), [0, 73, 73, 255]);
}

#[test]
fn show_attribute_accepts_block_relative_line_numbers() {
    let lesson = |show: &str| {
        format!("# Disc\n\nSome\nlines\nof\nprose\n\n```glsl name=disc show={show}\n{SKETCH}\n```\n")
    };
    for show in ["d", "d@4", "d@12"] {
        assert!(
            TestDirectory::with_file("a.md", lesson(show)).render_image("a.md --step disc --size 120x20")
                == render_variable("d"),
            "{show}"
        );
    }
    TestDirectory::with_file("a.md", lesson("nothing")).assert_fails("check a.md", &["`nothing`", "a.md:9"]);
}

#[test]
fn displays_a_field_after_a_whole_struct_assignment() {
    let source = "struct Ray { vec2 at; float far; }; struct Hit { int id; Ray ray; };
void main() {
  Hit hit = Hit(7, Ray(vec2(0), 2.0));
  hit.ray.far = 3.0;
  hit.ray = Ray(vec2(1), 4.0);
}";
    let directory = TestDirectory::with_file("a.glsl", source);
    for (name, expected) in [
        ("hit.id", "line 3, mostly from 7"),
        ("hit.ray.far@3", "line 3, mostly from 2.0 to 2.0"),
        ("hit.ray.far@4", "line 4, mostly from 3.0 to 3.0"),
        ("hit.ray.far", "line 5, mostly from 4.0 to 4.0"),
    ] {
        assert_contains(
            &directory.run_ok(&format!("render a.glsl -o a.png --size 8x8 --show {name}")),
            &[expected],
        );
    }
    directory.assert_fails("render a.glsl -o a.png --show hit.ray", &["not a scalar or a vector", "field"]);
    directory.assert_fails("render a.glsl -o a.png --show hit.near", &["no variable named `hit.near`"]);
}
