//! GLSL that browsers accept must render the same natively, and must be publishable.

use crate::support::*;

/// Returns the name and the source of each shader in tests/dialect.txt.
pub fn load_cases() -> Vec<(String, String)> {
    let text = std::fs::read_to_string(get_repo_path("tests/dialect.txt")).unwrap();
    let mut cases = Vec::new();
    for case in text.split("\n== ").skip(1) {
        let (name, code) = case.split_once('\n').unwrap();
        let source = match format!("\n{code}").split_once("\n? ") {
            Some((head, condition)) => make_assert_sketch(head.trim_start(), condition.trim()),
            None => code.into(),
        };
        cases.push((name.into(), source));
    }
    cases
}

#[test]
fn each_case_renders_green_and_is_publishable() {
    let directory = TestDirectory::new();
    let cases = load_cases();
    assert!(cases.len() > 30);
    for (name, source) in cases {
        directory.write_file(&format!("{name}.glsl"), source);
        assert_eq!(directory.render_color(&format!("'{name}.glsl'")), GREEN, "{name}");
    }
    let messages = directory.run_ok("check *.glsl");
    assert!(!messages.contains("browsers"), "{messages}");
}

#[test]
fn rejects_varyings_other_than_a_single_vec2() {
    let directory = TestDirectory::with_file("color.glsl", make_sketch("varying vec4 v_color;", "v_color"));
    directory.assert_fails("check color.glsl", &["color.glsl:1", "no vertex shader to set `v_color`"]);
    directory.write_file("two.glsl", make_sketch("in vec2 uv;\nin vec2 other;", "uv, other"));
    directory.assert_fails("check two.glsl", &["two.glsl:2", "`other`"]);
}

#[test]
fn pragma_include_inserts_the_file() {
    let directory =
        TestDirectory::with_file("a.glsl", make_assert_sketch("#pragma include \"b.glsl\"", "included"));
    directory.write_file("b.glsl", "bool included = true;");
    assert_eq!(directory.render_color("a.glsl"), GREEN);
}

#[test]
fn reading_an_unbound_channel_is_a_warning() {
    let reads = "texture(iChannel0, p) + texture(iChannel1, p)";
    let messages = TestDirectory::with_file("a.glsl", make_sketch("// @glyph iChannel0 A", reads))
        .run_ok("check a.glsl");
    assert_contains(&messages, &["warning: no texture is bound to `iChannel1`", "a.glsl:3"]);
    assert_eq!(messages.matches("warning").count(), 1);
}

#[test]
fn suggests_builtin_uniforms_for_other_hosts_names() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("", "time"));
    directory.assert_fails("check a.glsl", &["did you mean `iTime`"]);
    directory.write_file("a.glsl", make_sketch("uniform vec2 resolution;", "resolution, 0, 0"));
    assert_contains(&directory.run_ok("check a.glsl"), &["warning", "did you mean `iResolution`"]);
}

#[test]
fn detects_webgl_errors_on_a_driver_without_an_es_compiler() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("", "p * 2, 0, 0"));
    let line = "! MESA_EXTENSION_OVERRIDE=-GL_ARB_ES3_compatibility glyphtoy build a.glsl -o site 2>&1";
    assert_contains(&directory.run_shell(line), &["a.glsl:3:16", "browsers", "write `2.0`"]);
}

#[test]
fn output_color_is_unconverted_and_opaque_by_default() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("", "0.2, iAccent.r, iBackground.g, 0.4"));
    assert_eq!(directory.render_color("a.glsl"), [51, 0xdf, 0x0d]);
    assert_eq!(
        directory.render_image("a.glsl --alpha --accent red --background '#002000'")[(0, 0)].0,
        [51, 255, 32, 102]
    );
}
