//! Tests of the files that `export` writes. tests/site/export.test.js runs their code in a browser.

use crate::support::*;

#[test]
fn export_renders_natively_with_overridden_values() {
    let head = "// @slider iGreen 0 1 0\n// @shape s I\n// @accent red";
    let directory = TestDirectory::with_file(
        "a.glsl",
        format!("\u{feff}{}", make_sketch(head, "iAccent.r, iGreen, s(vec2(0)) > 0.0, 1")),
    );
    directory.write_file("a.glsl", directory.read_text("a.glsl").replace('\n', "\r\n"));
    directory.run_ok("export a.glsl --set iGreen=1 --accent blue -o out.glsl");
    assert_eq!(directory.render_color("out.glsl"), GREEN);
    assert_eq!(
        directory.run_shell("glyphtoy export a.glsl --set iGreen=1 --accent blue -o -"),
        directory.read_text("out.glsl")
    );
    directory.assert_fails("export a.glsl --set iGren=1 -o out.glsl", &["did you mean `iGreen`"]);
}

#[test]
fn overwrites_only_a_previous_export() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("", "0"));
    directory.write_file("mine.glsl", "mine");
    directory.assert_fails("export a.glsl -o mine.glsl", &["already exists"]);
    assert_eq!(directory.read_text("mine.glsl"), "mine");
    directory.run_ok("export a.glsl -o out.glsl");
    directory.run_ok("export a.glsl -o out.glsl");
    directory.assert_fails("export out.glsl -o out.glsl", &["the sketch reads that file"]);
}

#[test]
fn exports_buffers_as_a_directory_with_one_file_per_tab() {
    let directory = TestDirectory::new();
    directory.run_ok("export \"$SHADERS/embers.glsl\" -o tabs");
    assert_eq!(directory.list_names("tabs"), ["buffer-a.glsl", "image.glsl"]);
    for name in ["tabs/buffer-a.glsl", "tabs/image.glsl"] {
        assert_contains(
            directory.read_text(name).split("\n\n").next().unwrap(),
            &["iChannel0: Buffer A; filter linear"],
        );
    }
    directory.assert_fails(
        "export \"$SHADERS/embers.glsl\" -o -",
        &["exports 2 Shadertoy tabs", "must be a directory"],
    );
}

#[test]
fn rejected_sketch_writes_no_output() {
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch("// @texture iPhoto photo.png", "texture(iPhoto, p)"));
    directory.run_ok("render \"$SHADERS/letter-a.glsl\" --size 4x4 -o photo.png");
    directory.assert_fails(
        "export a.glsl -o out.glsl",
        &["`@texture iPhoto` cannot be exported to Shadertoy", "a.glsl:1"],
    );
    assert!(!directory.get_path("out.glsl").exists());
}

#[test]
fn minified_text_with_mipmaps_is_filtered_in_the_export() {
    for (directive, read) in [
        ("@glyph t \"Hello world\" wrap=repeat", "texture(t, uv * vec2(2, 4))"),
        ("@glyph t Hello", "textureGrad(t, uv, vec2(0.02, 0), vec2(0))"),
        ("@glyph t R size=512", "texelFetch(t, ivec2(uv * 32.0), 4)"),
        ("@atlas t ab 2 size=256 wrap=repeat", "texture(t, vec3(uv * 4.0, 1))"),
    ] {
        let head = format!("// {directive} filter=mipmap\n#define uv (p / iResolution.xy)");
        let directory = TestDirectory::with_file("a.glsl", make_sketch(&head, read));
        directory.run_ok("export a.glsl -o out.glsl");
        assert!(!directory.run_ok("check out.glsl").contains("warning"));
        let [expected, actual] =
            ["a.glsl", "out.glsl"].map(|name| directory.render_image(&format!("{name} --size 160x90")));
        let errors =
            expected.pixels().zip(actual.pixels()).map(|(a, b)| f64::from(a[0].abs_diff(b[0])).powi(2));
        let rms_error = (errors.sum::<f64>() / (160.0 * 90.0)).sqrt();
        // A mipmap level has a texel grid, which the export lacks. Without filtering, each error is above 24.
        assert!(rms_error < 14.0, "{read}: {rms_error}");
    }
}

#[test]
fn token_pasting_is_rejected_because_the_export_keeps_macros() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("#define CAT(a, b) a##b", "CAT(1, 0)"));
    directory.assert_fails("export a.glsl -o -", &["`CAT` uses `##`", "a.glsl:3"]);
}
