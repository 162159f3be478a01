//! Tests of camera input and its permission. An ffmpeg wrapper mocks the camera with a generated image.

use std::os::unix::fs::PermissionsExt;

use crate::desktop::Desktop;
use crate::support::*;

const MOCK_FFMPEG_PATH: &str = "PATH=\"$PWD/bin:$PATH\"";
pub const IMAGE_CORNER: [usize; 4] = [500, 560, 300, 110];
pub const ALLOW_COLOR: [u8; 3] = [0xdf, 0xa2, 0x2c];
pub const OPEN_COLOR: [u8; 3] = [0xf2, 0x8b, 0x82];

/// Returns a sketch that is green while the camera supplies its image, and blue while the texture is black.
fn make_camera_sketch() -> String {
    let sample = "texture(v, vec2(0.5, 0.9))";
    let is_live =
        format!("{sample}.r > 0.9 && texture(v, vec2(0.5, 0.1)).r < 0.1 && vResolution == vec2(64, 48)");
    let is_black = format!("{sample} == vec4(0, 0, 0, 1) && vResolution == vec2(640, 480)");
    make_sketch("// @video v camera", &format!("0, {is_live}, {is_black}, 1"))
}

/// Creates a directory with the sketch and a mock camera, whose process writes its id to `opened`.
fn create_camera_directory() -> TestDirectory {
    let directory = TestDirectory::with_file("a.glsl", make_camera_sketch());
    let real = directory.run_shell("command -v ffmpeg");
    let script = format!(
        r#"#!/bin/sh
        [ "$3 $4 $5 $6" = "-f v4l2 -i /dev/video0" ] || {{ echo "[v4l2 @ 0x1] Cannot open $6" >&2; exit 1; }}
        echo $$ > opened
        shift 6
        exec {} -v error -re -f lavfi -i color=blue:s=64x48,drawbox=0:0:64:24:red:fill "$@""#,
        real.trim()
    );
    directory.write_file("bin/ffmpeg", script);
    std::fs::set_permissions(directory.get_path("bin/ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
    directory
}

fn is_open(directory: &TestDirectory) -> bool {
    directory.get_path("opened").exists()
        && directory
            .read_text("opened")
            .trim()
            .parse()
            .is_ok_and(|id| directory.list_processes().contains(&id))
}

fn run_with_mock(directory: &TestDirectory, status: i32, line: &str) -> String {
    String::from_utf8(directory.expect_status(status, &format!("{MOCK_FFMPEG_PATH} {line}")).stderr).unwrap()
}

fn read_png_color(directory: &TestDirectory, name: &str) -> [u8; 3] {
    image::open(directory.get_path(name)).unwrap().into_rgb8()[(0, 0)].0
}

#[test]
fn camera_opens_only_when_allowed_and_rendering() {
    let directory = create_camera_directory();
    for line in [
        "render a.glsl -o a.png",
        "record a.glsl --duration 0.02 -o a.y4m",
        "probe a.glsl --at 0,0",
        "check a.glsl",
    ] {
        let stderr = run_with_mock(&directory, 0, &format!("glyphtoy {line} --size 8x8"));
        assert_contains(&stderr, &["warning: the camera is disabled", "a.glsl:1", "--devices"]);
    }
    assert_eq!(read_png_color(&directory, "a.png"), BLUE);
    assert!(!run_with_mock(&directory, 0, "glyphtoy check a.glsl --devices").contains("warning"));
    run_with_mock(&directory, 0, "glyphtoy build a.glsl -o site");
    assert!(!directory.get_path("opened").exists());
}

#[test]
fn a_microphone_that_is_not_allowed_is_silent() {
    let directory = TestDirectory::new();
    let rows =
        "texelFetch(m, ivec2(9, 0), 0).r == 0.0 && round(255.0 * texelFetch(m, ivec2(9, 1), 0).r) == 128.0";
    directory.assert_glsl("// @audio m mic", &format!("{rows} && mResolution == vec2(512, 2)"));
    assert_contains(
        &directory.run_ok("check holds.glsl"),
        &["the microphone is disabled, so this input is silent"],
    );
}

#[test]
fn with_devices_the_camera_is_drawn_and_then_closed() {
    let directory = create_camera_directory();
    assert_contains(
        &run_with_mock(&directory, 0, "glyphtoy render a.glsl --devices --size 8x8 -o a.png"),
        &["opening the camera"],
    );
    assert_eq!(read_png_color(&directory, "a.png"), GREEN);
    assert!(!is_open(&directory));

    run_with_mock(
        &directory,
        0,
        "glyphtoy record a.glsl --devices --size 8x8 --duration 0.2 --fps 10 -o %d.png",
    );
    assert_eq!([read_png_color(&directory, "0.png"), read_png_color(&directory, "1.png")], [GREEN; 2]);
    assert!(!is_open(&directory));

    let stderr =
        run_with_mock(&directory, 1, "GLYPHTOY_CAMERA=elsewhere glyphtoy render a.glsl --devices -o b.png");
    assert_contains(&stderr, &["a.glsl:1", "cannot read the camera: Cannot open elsewhere"]);
}

#[test]
fn click_toggles_the_camera_and_its_indicator() {
    let desktop = Desktop::launch_with_environment(create_camera_directory(), MOCK_FFMPEG_PATH, "a.glsl");
    let directory = &desktop.directory;
    desktop.wait_for_color(BLUE);
    desktop.wait_for_log("the camera is disabled");
    let (x, y) = desktop.find_color(ALLOW_COLOR, IMAGE_CORNER);
    assert!(!directory.get_path("opened").exists());

    desktop.click_until(x + 30, y + 10, || directory.get_path("opened").exists());
    desktop.wait_for_color(GREEN);
    desktop.find_color(OPEN_COLOR, IMAGE_CORNER);

    directory.write_file("a.glsl", make_sketch("", "1, 0, 0, 1"));
    desktop.wait_for_color(RED);
    wait_until("a sketch that does not read the camera closes it", || !is_open(directory));
    directory.write_file("a.glsl", make_camera_sketch());
    desktop.wait_for_color(GREEN);

    desktop.click_until(x + 30, y + 10, || !is_open(directory));
    desktop.wait_for_color(BLUE);
}

#[test]
fn bare_window_has_the_camera_indicator_and_closes_the_camera_when_killed() {
    let desktop = Desktop::launch_with_environment(
        create_camera_directory(),
        MOCK_FFMPEG_PATH,
        "a.glsl --bare --devices",
    );
    desktop.wait_for_color(GREEN);
    desktop.find_color(OPEN_COLOR, [980, 620, 300, 100]);
    send_signal("KILL", desktop.program.0.id());
    wait_until("the camera closes", || !is_open(&desktop.directory));
}
