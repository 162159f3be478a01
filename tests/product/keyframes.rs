//! Tests of `@keyframe`, the camera and the loop uniforms.

use serde_json::json;

use crate::lsp_client::*;
use crate::support::*;

/// Asserts that the GLSL `condition` is true at every pixel of an 8x8 image rendered with `arguments`.
#[track_caller]
fn assert_glsl_with(head: &str, arguments: &str, condition: &str) {
    let directory = TestDirectory::with_file("a.glsl", make_assert_sketch(head, condition));
    assert_eq!(directory.render_color(&format!("a.glsl {arguments}")), GREEN, "{condition}");
}

const CONTROLS: &str = "// @loop 8\n// @slider glow_2 0 4 3\n// @select style 0 solid \"outline only\"\n\
                        // @keyframe 25% glow_2=0 style=solid iAccent=red ease=linear\n\
                        // @keyframe 6   glow_2=4 style=\"outline only\" iAccent=rgb(0, 0, 255)";

#[test]
fn tracks_drive_controls_and_set_replaces_a_track() {
    assert_glsl_with(CONTROLS, "--time 3", "glow_2 == 1.0 && style == 0 && iAccent.r > iAccent.b");
    assert_glsl_with(CONTROLS, "--time 8", "abs(glow_2 - 2.0) < 1e-5 && style == 1");
    assert_glsl_with(
        CONTROLS,
        "--time 6 --set glow_2=0.5 --accent lime",
        "glow_2 == 0.5 && style == 1 && iAccent.g == 1.0",
    );
}

#[test]
fn loop_uniforms_follow_the_period() {
    assert_glsl_with("// @loop 8", "--time 10", "iLoopDuration == 8.0 && iLoopPhase == 0.25");
    assert_glsl_with(
        "",
        "--time 10",
        "iLoopDuration == 0.0 && iLoopPhase == 0.0 && iCamera == vec4(0, 0, 1, 0)",
    );
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @loop 1", "sin(6.2831853 * iLoopPhase) * 0.5 + 0.5"),
    );
    assert!(!directory.run_ok("record a.glsl --size 8x8 -o a.y4m").contains("does not close"));
    directory.write_file("a.glsl", make_sketch("// @loop 1", "iLoopPhase"));
    assert_contains(&directory.run_ok("record a.glsl --size 8x8 -o a.y4m"), &["does not close"]);
}

#[test]
fn user_declarations_shadow_the_loop_and_camera_uniforms() {
    assert_glsl_with(
        "// @loop 8\n// @slider iLoopPhase 0 9 7\nfloat iLoopDuration = 3.0;",
        "",
        "iLoopPhase == 7.0 && iLoopDuration == 3.0",
    );
    assert_glsl_with(
        "// @loop 8\nuniform vec3 iCamera;\nuniform float iLoopDuration = 2.0;",
        "",
        "iCamera == vec3(0) && iLoopDuration == 2.0",
    );
    assert_glsl_with("// @keyboard iCamera", "", "textureSize(iCamera, 0).x == 256");
    assert_glsl_with(
        "// @slider iCamera 0 9 0\n// @keyframe 0 iCamera=5",
        "",
        "iCamera == 5.0 && fract(p) == vec2(0.5)",
    );
}

#[test]
fn the_camera_maps_pixel_positions_as_specified() {
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @keyframe 0 iCamera=0.25,-0.125,2,90", "p / 255.0 * 8.0, gl_FragCoord.xy == p, 1"),
    );
    // The top right pixel is at (7.5, 3.5) from the center, which rotates to (-3.5, 7.5).
    let expected =
        [8.0 * (8.0 + 2.0 - 1.75), 8.0 * (4.0 - 1.0 + 3.75), 255.0, 255.0].map(|level| level as u8);
    assert_eq!(directory.render_image("a.glsl --size 16x8")[(15, 0)].0, expected);
    assert_eq!(directory.render_image("a.glsl --size 16x8 --supersample 2")[(15, 0)].0[..2], expected[..2]);
    assert_eq!(
        directory.render_image("a.glsl --size 16x8 --set iCamera=0,0,1")[(15, 0)].0,
        [124, 60, 255, 255]
    );
    assert_contains(&directory.run_shell("glyphtoy probe a.glsl --size 16x8 --at 15,7"), &["8.25", "6.75"]);
}

#[test]
fn camera_does_not_transform_buffers() {
    let directory = TestDirectory::with_file("b.glsl", make_sketch("", "p, 0, 1"));
    let head = "// @buffer b b.glsl\n// @keyframe 0 iCamera=0,0,4";
    directory.assert_glsl(head, "texelFetch(b, ivec2(0), 0).xy == vec2(0.5) && abs(p.x - 4.0) < 1.0");
    // An image pass that reads itself is stored without the camera transform, and displayed with it.
    let head = "// @buffer b holds.glsl\n// @keyframe 0 iCamera=0,0,4";
    directory.assert_glsl(head, "abs(p.x - 4.0) < 1.0");
}

#[test]
fn the_opened_file_replaces_the_track_of_an_include() {
    let directory = TestDirectory::with_file(
        "lib.glsl",
        "// @slider a 0 9 0\n// @slider b 0 9 0\n// @keyframe 0 a=1 b=2\n",
    );
    directory.write_file("b.glsl", make_sketch("#include \"lib.glsl\"", "b"));
    let head = "#include \"lib.glsl\"\n// @buffer last b.glsl\n// @keyframe 5 a=3";
    directory.assert_glsl(head, "a == 3.0 && texelFetch(last, ivec2(0), 0).x == 2.0");
}

#[test]
fn invalid_keyframes_report_the_cause_and_location() {
    let directory = TestDirectory::new();
    for (keyframe, expected) in [
        ("50% glow=1", &["percentage of `@loop`", "a.glsl:2:14"][..]),
        ("3 glow=1\n// @loop 2", &["after the end of `@loop 2`"]),
        ("-1 glow=1", &["TIME must be"]),
        ("1 glwo=1", &["`glwo` is not a control", "did you mean `glow`?", "a.glsl:2:16"]),
        ("1 glow=2", &["a number from 0 to 1"]),
        ("1 glow = 1", &["NAME=VALUE with no spaces"]),
        ("1 ease=linear", &["NAME=VALUE is missing"]),
        ("1 glow=1 ease=bounce", &["ease-in-out", "`bounce`"]),
        ("1 glow=1 ease=\"cubic-bezier(2, 0, 1, 1)\"", &["with x1 and x2 from 0 to 1"]),
        ("1 iCamera=0,0", &["X,Y,ZOOM"]),
        ("1 iCamera=0,0,0", &["ZOOM of `iCamera` must be greater than 0"]),
        ("0.3 glow=1\n// @keyframe 10% glow=0\n// @loop 3", &["already has a keyframe at 0.3 s"]),
    ] {
        directory.write_file(
            "a.glsl",
            make_sketch(&format!("// @slider glow 0 1 0\n// @keyframe {keyframe}"), "glow"),
        );
        directory.assert_fails("check a.glsl", expected);
    }
    let keyframes: String =
        (0..=10_000).map(|second| format!("// @keyframe {second} iCamera=0,0,1\n")).collect();
    directory.write_file("a.glsl", make_sketch(&keyframes, "0"));
    directory.assert_fails("check a.glsl", &["10,000 keyframes", "a.glsl:10001"]);
}

#[test]
fn a_sound_pass_that_reads_a_track_warns() {
    let directory =
        TestDirectory::with_file("s.glsl", "vec2 mainSound(int index, float time) { return vec2(gain); }");
    directory.write_file(
        "a.glsl",
        make_sketch("// @audio s s.glsl duration=1\n// @slider gain 0 1 0\n// @keyframe 1 gain=1", "0"),
    );
    assert_contains(&directory.run_ok("check a.glsl"), &["reads `gain` at time 0 and ignores its keyframes"]);
}

#[test]
fn the_language_server_completes_and_renames_keyframe_names() {
    let directory = TestDirectory::new();
    let mut editor = Editor::start_server(&directory);
    let text = make_sketch(CONTROLS, "glow_2");
    editor.set_text("a.glsl", &text);
    let items = editor.request_at("completion", "6 |  glow");
    assert_eq!(collect_field(&items, "label"), ["iCamera=", "iBackground=", "ease="]);
    let edit = editor.try_request_at("rename", "25% gl|ow", json!({ "newName": "shine" })).unwrap();
    assert_eq!(
        apply_edits(&text, &edit["changes"][editor.get_uri("a.glsl")]),
        text.replace("glow_2", "shine")
    );
}

#[test]
fn a_track_that_jumps_at_the_seam_is_reported_and_crossfaded() {
    let head =
        "// @loop 1\n// @slider level 0 1 0\n// @keyframe 0% level=0 ease=linear\n// @keyframe 100% level=1";
    let directory = TestDirectory::with_file("a.glsl", make_sketch(head, "level"));
    assert_contains(&directory.run_ok("record a.glsl --size 8x8 -o a.y4m"), &["does not close"]);
    directory.run_ok("record a.glsl --size 8x8 --fps 10 --crossfade 0.5 -o frames/%d.png");
    assert_eq!(image::open(directory.get_path("frames/0.png")).unwrap().into_rgb8()[(0, 0)].0, [255; 3]);
    directory.assert_fails(
        "record a.glsl --fps 10 --crossfade 0.01 -o a.y4m",
        &["shorter than two frames at 10 fps"],
    );
}

#[test]
fn an_invalid_loop_is_not_reported_again_at_each_keyframe() {
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch("// @loop long\n// @keyframe 50% iCamera=0,0,2", "0"));
    let output = directory.expect_status(1, "glyphtoy check a.glsl");
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("error: ").count(), 1);
}
