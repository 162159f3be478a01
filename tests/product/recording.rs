use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::*;

/// A sketch whose top half is the accent color, and whose bottom half is a gray level that counts ten frames.
const COUNTER: &str = "// @loop 0.4
void mainImage(out vec4 c, vec2 p) {
  c = p.y > iResolution.y / 2.0 ? vec4(iAccent, 1) : vec4(vec3(iTime * 500.0 / 255.0), p.x < 32.0);
}";

/// Decodes `input` with ffmpeg into 64x48 RGBA frames.
fn decode_frames(directory: &TestDirectory, input: &str) -> Vec<image::RgbaImage> {
    let matrix = if input.ends_with("y4m") { "-colorspace bt709" } else { "" };
    let decoder = if input.ends_with("webm") { "-c:v libvpx-vp9" } else { "" };
    let line = format!(
        "ffmpeg -v error {matrix} {decoder} -i 'file:{input}' -vsync 0 -sws_flags accurate_rnd+full_chroma_int -f rawvideo -pix_fmt rgba -"
    );
    let bytes = directory.expect_status(0, &line).stdout;
    bytes.chunks(64 * 48 * 4).map(|frame| image::RgbaImage::from_raw(64, 48, frame.into()).unwrap()).collect()
}

fn run_ffprobe(directory: &TestDirectory, name: &str, entries: &str) -> String {
    directory
        .run_shell(&format!("ffprobe -v error -of csv=p=0 -show_entries {entries} 'file:{name}'"))
        .trim()
        .into()
}

#[test]
fn every_format_has_the_expected_frames_duration_and_colors() {
    let directory = TestDirectory::with_file("a.glsl", COUNTER);
    for name in ["-a: b.MP4", "a.webm", "a.mov", "a.gif", "a.apng", "a.y4m", "frames/%04d.png"] {
        directory.run_ok(&format!("record a.glsl --size 64x48 --fps 25 '--output={name}'"));
        let frames = decode_frames(&directory, name);
        assert_eq!(frames.len(), 10, "{name}");
        for (frame, index) in frames.iter().zip(0..) {
            for (pixel, expected) in [
                (frame[(48, 8)], [0xdf, 0xa2, 0x2c, 255]),
                (frame[(48, 40)], [20 * index, 20 * index, 20 * index, 255]),
            ] {
                assert!(
                    pixel.0.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(expected) <= 3),
                    "{name} {index}: {pixel:?}"
                );
            }
        }
        let duration: f64 = run_ffprobe(&directory, name, "packet=duration_time")
            .lines()
            .map(|line| line.trim_matches(',').parse().unwrap_or(0.0))
            .sum();
        assert!((duration - 0.4).abs() < 1e-3, "{name} lasts {duration} s");
    }
    for name in ["-a: b.MP4", "a.webm", "a.mov"] {
        assert_eq!(
            run_ffprobe(
                &directory,
                name,
                "stream=pix_fmt,color_range,color_space,color_transfer,color_primaries"
            ),
            "yuv420p,tv,bt709,iec61966-2-1,bt709"
        );
    }
    assert_eq!(
        directory.expect_status(0, "glyphtoy record a.glsl --size 64x48 --fps 25 -o -").stdout,
        directory.read_bytes("a.y4m")
    );
}

#[test]
fn alpha_is_preserved_in_formats_that_support_it() {
    let directory = TestDirectory::with_file("a.glsl", COUNTER);
    for name in ["a.webm", "a.mov", "a.gif", "a.apng", "%d.png"] {
        directory.run_ok(&format!("record a.glsl --size 64x48 --fps 25 --alpha -o {name}"));
        let frame = &decode_frames(&directory, name)[5];
        assert!(
            frame[(48, 40)][3] < 3 && frame[(8, 40)][3] > 252 && frame[(8, 8)][0].abs_diff(0xdf) <= 3,
            "{name}"
        );
    }
    directory.assert_fails("record a.glsl --alpha -o a.mp4", &["no alpha"]);
}

#[test]
fn gif_preserves_colors_that_occur_in_only_one_frame() {
    let flash = "iFrame == 51 && p.x > 32.0";
    let color = format!("{flash} ? vec3(1, 1, p.y / 48.0) : vec3(0.1, p / 160.0), 1");
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @loop 4", &color));
    directory.run_ok("record a.glsl --size 64x48 -o a.gif");
    let frames = decode_frames(&directory, "a.gif");
    for (frame, time) in [(50, 0.0), (51, 51.0 / 60.0), (52, 0.0)] {
        let expected = directory.render_image(&format!("a.glsl --size 64x48 --time {time}"));
        let max_error = frames[frame]
            .iter()
            .zip(expected.iter())
            .map(|(actual, expected)| actual.abs_diff(*expected))
            .max();
        assert!(max_error < Some(16), "frame {frame} has a maximum error of {max_error:?}");
    }
    assert_eq!(frames[51][(8, 8)], frames[50][(8, 8)], "static pixels must not change between frames");
}

#[test]
fn zoom_tour_has_720_frames_and_is_deterministic() {
    let directory = TestDirectory::new();
    let messages = ["a", "b"].map(|name| {
        directory.run_ok(&format!("record \"$SHADERS/zoom-tour.glsl\" --size 161x91 -o {name}.mp4"))
    });
    assert_contains(&messages[0], &["padded to 162x92"]);
    assert_eq!(
        run_ffprobe(&directory, "a.mp4", "stream=width,height,duration,nb_frames"),
        "162,92,12.000000,720"
    );
    assert_eq!(directory.read_bytes("a.mp4"), directory.read_bytes("b.mp4"));
}

#[test]
fn frame_ranges_and_start_offsets_match_the_full_recording_with_feedback() {
    let directory = TestDirectory::new();
    let record = "record \"$SHADERS/embers.glsl\" --size 64x48 --duration 0.2";
    directory.run_ok(&format!("{record} -o whole/%02d.png"));
    directory.run_ok(&format!("{record} -o slice/%02d.png --frames 7..9"));
    directory.run_ok(&format!("{record} -o later/%02d.png --start 0.1"));
    assert_eq!(directory.list_names("slice"), ["07.png", "08.png"]);
    assert_ne!(directory.read_bytes("whole/07.png"), directory.read_bytes("whole/08.png"));
    assert_eq!(directory.read_bytes("slice/08.png"), directory.read_bytes("whole/08.png"));
    assert_eq!(directory.read_bytes("later/02.png"), directory.read_bytes("whole/08.png"));
}

#[test]
fn samples_are_averaged_in_linear_light_and_across_the_seam() {
    let directory = TestDirectory::with_file(
        "space.glsl",
        make_sketch("", "step(0.5, fract(p.x)), iResolution.x / 255.0, 0, 1"),
    );
    assert_eq!(directory.render_color("space.glsl --supersample 2"), [188, 8, 0]);
    directory.write_file("time.glsl", make_sketch("// @loop 1", "step(0.9, iTime), 0, 0, 1"));
    assert_eq!(directory.render_color("time.glsl --motion-blur 4"), [188, 0, 0]);
}

#[test]
fn invalid_recordings_produce_an_error_or_a_warning() {
    let directory = TestDirectory::with_file("ramp.glsl", COUNTER);
    assert_contains(&directory.run_ok("record ramp.glsl --size 64x48 -o a.y4m"), &["loop does not close"]);
    directory.assert_fails("record ramp.glsl --fps 60 -o a.gif", &["50, 25"]);
    for fps in [91, 100, 240] {
        directory
            .assert_fails(&format!("record ramp.glsl --duration 1 --fps {fps} -o a.apng"), &["--fps 90"]);
    }
    directory.run_ok("record ramp.glsl --size 8x8 --fps 90 -o a.apng");
    directory.assert_fails("record ramp.glsl --frames 20..99 -o a.gif", &["0..20"]);
    directory.write_file(
        "fade.glsl",
        make_sketch("// @buffer t fade.glsl\n// @loop 1", "0.8 * texture(t, p) + 0.2"),
    );
    assert_contains(&directory.run_ok("record fade.glsl --size 8x8 -o a.y4m --start 0"), &["--start 1"]);
    assert!(!directory.run_ok("record fade.glsl --size 8x8 -o a.y4m --start 1").contains("warning"));
    directory.write_file("open.glsl", make_sketch("", "iTime"));
    directory.assert_fails("record open.glsl -o a.gif", &["@loop", "--duration"]);
    directory.write_file("broken.glsl", make_sketch("// @loop 1", "x"));
    directory.assert_fails("record broken.glsl -o a.gif", &["broken.glsl:3"]);
    assert!(!directory.get_path("a.gif").exists());
}

#[test]
fn warns_when_the_duration_is_not_a_multiple_of_the_period() {
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch("// @loop 2", "0.5 + 0.4 * sin(3.14159265 * iTime)"));
    let record =
        |options: &str| directory.run_ok(&format!("record a.glsl --size 8x8 --fps 10 -o a.y4m {options}"));
    assert_contains(&record("--duration 2.5"), &["loop does not close", "--duration 2 or 4"]);
    assert_contains(&record("--duration 5 --start 0.5"), &["loop does not close", "--duration 4 or 6"]);
    for options in
        ["", "--duration 4", "--duration 6 --start 0.3", "--duration 1", "--duration 3 --frames 5.."]
    {
        assert!(!record(options).contains("warning"), "{options}");
    }
}

#[test]
fn failures_preserve_the_existing_output_and_leave_no_temporary_files() {
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch("// @loop 1000", "sin(p * p + iTime), 0, 1"));
    directory.write_file("a.mp4", "older");
    directory.write_file("dying/ffmpeg", "#!/bin/sh\necho 'simulated failure' >&2; exit 3");
    std::fs::set_permissions(directory.get_path("dying/ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
    std::os::unix::fs::symlink("/dev/full", directory.get_path("full.gif")).unwrap();
    let names = directory.list_names("");
    let assert_unchanged = || {
        wait_until("all recording processes exit", || directory.list_processes().is_empty());
        assert_eq!((directory.read_text("a.mp4"), directory.list_names("")), ("older".into(), names.clone()));
    };
    for (line, expected) in [
        ("PATH=${PATH%%:*} glyphtoy record a.glsl -o a.mp4", "install ffmpeg"),
        ("PATH=dying:$PATH glyphtoy record a.glsl -o a.mp4", "simulated failure"),
        ("glyphtoy record a.glsl --size 64x48 -o full.gif", "No space left"),
        ("{ glyphtoy record a.glsl -o - | head -c 9 >/dev/null; false; }", "closed the pipe"),
    ] {
        assert_contains(&directory.run_shell(&format!("! {line} 2>&1")), &[expected]);
        assert_unchanged();
    }
    for name in ["INT", "KILL"] {
        let mut recording = ChildGuard(
            directory.build_command("record a.glsl -o a.mp4").stderr(Stdio::null()).spawn().unwrap(),
        );
        wait_until("ffmpeg starts", || directory.list_processes().len() == 3);
        send_signal(name, recording.0.id());
        assert!(!recording.0.wait().unwrap().success());
        assert_unchanged();
    }
}
