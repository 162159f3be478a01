//! Tests of cubemap passes.

use crate::support::*;

fn make_cubemap_pass(head: &str, color: &str) -> String {
    format!(
        "{head}\nvoid mainCubemap(out vec4 c, in vec2 p, in vec3 o, in vec3 d) {{\n  vec3 seen = d;\n  c = vec4({color});\n}}\n"
    )
}

#[test]
fn each_texel_receives_its_sampling_direction() {
    let directory = TestDirectory::with_file("sky.glsl", make_cubemap_pass("", "4.0 * d + o, iResolution.x"));
    let head = "// @cubemap s sky.glsl\nvec3 toward(vec2 p) { return normalize(sin(vec3(1, 2.3, 4.1) * (p.x + 8.0 * p.y))); }";
    directory.assert_glsl(
        head,
        "distance(texture(s, toward(p)), vec4(4.0 * toward(p), 1024)) < 0.01 && sResolution.y == 1024.0",
    );

    directory.write_file("sky.glsl", make_cubemap_pass("", "p, 0, 0"));
    directory.assert_glsl(
        "// @cubemap s sky.glsl filter=nearest",
        "texture(s, vec3(1, 0.9999, -0.9999)).xy == vec2(1023.5, 0.5)",
    );
}

#[test]
fn cubemap_reads_its_previous_frame_and_earlier_buffers() {
    let head = "// @cubemap before sky.glsl\n// @buffer step step.glsl";
    let directory = TestDirectory::with_file(
        "sky.glsl",
        make_cubemap_pass(&head.replace("step ", "rise "), "texture(before, d) + texture(rise, vec2(0.5))"),
    );
    directory.write_file("step.glsl", make_sketch("", "iFrame + 1"));
    directory.write_file(
        "a.glsl",
        make_sketch("// @cubemap s sky.glsl filter=mipmap", "textureLod(s, vec3(p, 1), 9.0).rgb / 255.0, 1"),
    );
    assert_eq!(directory.render_color("a.glsl --time 0.034"), [1 + 2 + 3; 3]);
}

#[test]
fn cubemap_without_feedback_uses_the_time_and_skips_earlier_frames() {
    let directory = TestDirectory::with_file("sky.glsl", make_cubemap_pass("", "iTime - 100000.0, 0, 0, 1"));
    directory.write_file("a.glsl", make_sketch("// @cubemap s sky.glsl", "texture(s, vec3(p, 1))"));
    directory.run_ok("record a.glsl --start 100000 --duration 2 --fps 1 --size 2x2 -o %d.png");
    let reds =
        ["0.png", "1.png"].map(|name| image::open(directory.get_path(name)).unwrap().into_rgb8()[(0, 0)].0);
    assert_eq!(reds, [[0; 3], RED]);
}

#[test]
fn cubemap_is_probed_and_displayed_as_a_panorama() {
    let directory = TestDirectory::with_file("sky.glsl", make_cubemap_pass("", "seen, 1"));
    directory.write_file("a.glsl", make_sketch("// @cubemap s sky.glsl", "texture(s, vec3(p, 1))"));
    let json = directory.run_shell("glyphtoy probe a.glsl --size 6x3 --at 4,1 --json");
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    let variable = json["values"].as_array().unwrap().iter().find(|value| value["name"] == "seen").unwrap();
    let direction: Vec<f64> = serde_json::from_value(variable["value"].clone()).unwrap();
    assert!(direction[0] > 0.9999, "{direction:?}");

    let displayed = directory.render_image("a.glsl --size 6x3 --show seen");
    assert!(displayed[(4, 1)][0] > 250 && displayed[(1, 1)][0] < 5, "+x is on the right");
    assert!(displayed[(0, 0)][1] > 200 && displayed[(0, 2)][1] < 55, "+y is at the top");
}

#[test]
fn reports_a_mismatched_entry_point() {
    let directory = TestDirectory::with_file("sky.glsl", make_cubemap_pass("", "1"));
    directory.write_file("flat.glsl", make_sketch("", "1"));
    directory.assert_fails("check sky.glsl", &["for a cubemap, but none for an image", "@cubemap NAME"]);
    let cases = [
        ("// @cubemap s flat.glsl", "void mainCubemap("),
        ("// @buffer s sky.glsl", "void mainImage("),
        ("// @cubemap s sky.glsl\n// @buffer t sky.glsl", "cannot be both a cubemap and a picture"),
        ("// @cubemap s sky.png", "needs a `{}` placeholder"),
        ("// @cubemap s sky.glsl srgb=true", "`srgb=true` is not supported"),
    ];
    for (head, message) in cases {
        directory.write_file("a.glsl", make_sketch(head, "1"));
        directory.assert_fails("check a.glsl", &[message]);
    }
}
