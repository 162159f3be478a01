//! Tests of multiple outputs, crossfades, frame rate ratios, text overrides and tiled draws.

use std::process::Stdio;

use crate::support::*;

/// Returns the first pixel of each numbered frame in `directory`.
fn read_first_pixels(directory: &TestDirectory, subdirectory: &str) -> Vec<[u8; 4]> {
    let read_pixel =
        |name| image::open(directory.get_path(subdirectory).join(name)).unwrap().into_rgba8()[(0, 0)].0;
    directory.list_names(subdirectory).into_iter().map(read_pixel).collect()
}

fn encode_srgb(linear: f64) -> f64 {
    255.0 * if linear < 0.0031308 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

#[test]
fn each_of_several_outputs_equals_a_separate_run() {
    for (head, color, options) in [
        ("", "p / 16.0, iTime, 1", ""),
        ("", "p / 16.0, float(iFrame) / 20.0, 1", ""),
        ("", "p / 16.0, step(0.1, iTime), 1", "--motion-blur 2 --crossfade 0.1"),
        ("// @buffer t a.glsl", "texture(t, p).rgb + 0.02, 1", "--crossfade 0.1"),
    ] {
        let directory =
            TestDirectory::with_file("a.glsl", make_sketch(&format!("// @loop 0.2\n{head}"), color));
        let record = format!("record a.glsl --size 16x16 {options}");
        let messages = directory.run_ok(&format!("{record} -o all/a.gif -o all/a.y4m -o all/a.apng"));
        assert_contains(&messages, &["10 frames of 16x16 to all/a.gif", "12 frames of 16x16 to all/a.y4m"]);
        for name in ["a.gif", "a.y4m", "a.apng"] {
            directory.run_ok(&format!("{record} -o {name}"));
            assert!(
                directory.read_bytes(name) == directory.read_bytes(&format!("all/{name}")),
                "{name} of {color}"
            );
        }
    }
}

#[test]
fn crf_applies_only_to_formats_that_support_it() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @loop 0.1", "sin(p * p), 0, 1"));
    directory.run_ok("record a.glsl --size 16x16 --crf 40 -o a.gif -o a.mp4");
    directory.run_ok("record a.glsl --size 16x16 --crf 40 -o b.mp4");
    assert_eq!(directory.read_bytes("a.mp4"), directory.read_bytes("b.mp4"));
    directory.assert_fails("record a.glsl --crf 40 -o a.gif -o a.apng", &["--crf applies only"]);
}

#[test]
fn duplicate_output_paths_are_rejected() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @loop 1", "1"));
    std::os::unix::fs::symlink(".", directory.get_path("link")).unwrap();
    for outputs in ["a.gif -o ./a.gif", "a.gif -o link/new/../a.gif", "- -o -", "f/%d.png -o f/%02d.png"] {
        directory.assert_fails(&format!("record a.glsl -o {outputs}"), &["two outputs have the same path"]);
    }
    assert_eq!(directory.list_names(""), ["a.glsl", "link"]);
}

#[test]
fn failure_or_interrupt_writes_no_output() {
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch("// @loop 1000", "sin(p * p + iTime), 0, 1"));
    directory.write_file("a.apng", "older");
    std::os::unix::fs::symlink("/dev/full", directory.get_path("full.y4m")).unwrap();
    let names = directory.list_names("");
    let assert_unchanged = || {
        wait_until("all processes exit", || directory.list_processes().is_empty());
        assert_eq!(
            (directory.read_text("a.apng"), directory.list_names("")),
            ("older".into(), names.clone())
        );
    };
    let record = "record a.glsl --size 64x48 -o a.apng -o b.apng -o a.mp4";
    directory.assert_fails(&format!("{record} -o full.y4m"), &["No space left"]);
    assert_unchanged();
    for name in ["INT", "KILL"] {
        let mut recording =
            ChildGuard(directory.build_command(record).stderr(Stdio::null()).spawn().unwrap());
        wait_until("ffmpeg starts", || directory.list_processes().len() == 3);
        send_signal(name, recording.0.id());
        assert!(!recording.0.wait().unwrap().success());
        assert_unchanged();
    }
}

#[test]
fn a_crossfade_mixes_unwrapped_time_into_the_start_in_linear_light() {
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch("// @loop 1", "step(0.95, iTime), iTime / 2.0, 0, 1"));
    let messages = directory.run_ok("record a.glsl --size 8x8 --fps 10 --crossfade 0.4 -o f/%d.png");
    assert!(!messages.contains("warning"), "{messages}");
    let pixels = read_first_pixels(&directory, "f");
    assert_eq!(pixels.len(), 10);
    for (pixel, weight) in pixels.iter().zip([1.0, 0.75, 0.5, 0.25, 0.0, 0.0]) {
        assert!((f64::from(pixel[0]) - encode_srgb(weight)).abs() <= 1.0, "{pixels:?}");
    }
    assert!(pixels[0][1].abs_diff(128) <= 1 && pixels[4][1] == 51, "{pixels:?}");
    directory
        .assert_fails("record a.glsl --crossfade 1.5 -o a.gif", &["--crossfade 1.5 is longer than the 1 s"]);
}

#[test]
fn a_crossfade_continues_buffers_and_is_equal_in_slices() {
    let color = "texture(t, p).r + 4.0 / 255.0, iTime / 2.0, 0, 1";
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @loop 1\n// @buffer t a.glsl", color));
    let record = "record a.glsl --size 8x8 --fps 10 --crossfade 0.4";
    directory.run_ok(&format!("{record} -o whole/%d.png"));
    directory.run_ok(&format!("{record} -o slices/%d.png --frames ..2"));
    directory.run_ok(&format!("{record} -o slices/%d.png --frames 2.."));
    let pixels = read_first_pixels(&directory, "whole");
    assert_eq!(pixels, read_first_pixels(&directory, "slices"));
    // One loop of 10 frames precedes the recording, so the last recorded frame is the 20th, and the first continues
    // from the 20th.
    assert_eq!([pixels[4][0], pixels[9][0], pixels[0][0]], [15 * 4, 20 * 4, 21 * 4]);
    assert!(pixels[0][1].abs_diff(128) <= 1, "{pixels:?}");
}

#[test]
fn a_crossfade_removes_the_click_at_the_seam() {
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @loop 0.5\n// @audio s tone.glsl duration=2", "1"),
    );
    directory.write_file(
        "tone.glsl",
        "vec2 mainSound(int s, float t) { return vec2(0.8 * sin(6.2831853 * 100.5 * t)); }",
    );
    let measure_max_step = |options: &str| {
        directory.run_ok(&format!("record a.glsl {options} -o a.wav"));
        let bytes = directory.expect_status(0, "ffmpeg -v error -i a.wav -ac 1 -f s16le -").stdout;
        let samples: Vec<i16> = bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect();
        assert_eq!(samples.len(), 22_050);
        samples.iter().zip(samples.iter().cycle().skip(1)).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
    };
    // The tone's own largest step is 0.8 * 32768 * 2 pi * 100.5 / 44100 = 375.
    assert!(measure_max_step("") > 20_000);
    assert!(measure_max_step("--crossfade 0.4") < 400);
}

#[test]
fn a_frame_rate_ratio_is_exact_in_the_container() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @loop 1.001", "1"));
    directory
        .run_ok("record a.glsl --size 16x16 --fps 30000/1001 -o a.mp4 -o a.mov -o a.webm -o a.y4m -o a.apng");
    for name in ["a.mp4", "a.mov", "a.webm", "a.y4m"] {
        let probe =
            "ffprobe -v error -count_frames -of csv=p=0 -show_entries stream=r_frame_rate,nb_read_frames";
        assert_contains(&directory.run_shell(&format!("{probe} {name}")), &["30000/1001,30"]);
    }
    // ffprobe rounds APNG delays to 10 microseconds, so they are read from the `fcTL` chunks.
    let apng = directory.read_bytes("a.apng");
    let delays: Vec<_> =
        apng.windows(28).filter(|bytes| bytes.starts_with(b"fcTL")).map(|bytes| &bytes[24..]).collect();
    assert_eq!(delays, [[2002u16, 60_000].map(u16::to_be_bytes).as_flattened(); 30]);
    for rate in ["30/0", "0/1", "1.5/2", "1/2/3", "1/70000"] {
        directory.expect_status(2, &format!("glyphtoy record a.glsl --fps {rate} -o a.mp4"));
    }
}

#[test]
fn a_loop_with_buffers_starts_after_one_period_by_default() {
    let head = "// @loop 1\n// @buffer t a.glsl";
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch(head, "texture(t, p).rgb + 1.0 / 255.0, 1"));
    for (options, expected) in [("", 11), ("--start 0", 1)] {
        directory.run_ok(&format!("record a.glsl --size 8x8 --fps 10 {options} -o f/%d.png"));
        assert_eq!(read_first_pixels(&directory, "f")[0][0], expected);
    }
}

#[test]
fn alpha_on_an_opaque_image_warns() {
    let directory = TestDirectory::with_file("opaque.glsl", make_sketch("// @loop 0.1", "1"));
    directory.write_file("clear.glsl", make_sketch("// @loop 0.1", "1, 1, 1, p.x > 1.0 || iFrame != 3"));
    for command in ["render --time 0.05 -o a.png", "record -o a.apng -o b.apng"] {
        let count_warnings = |arguments| {
            directory
                .run_ok(&format!("{command} --size 8x8 {arguments}"))
                .matches("every pixel is opaque")
                .count()
        };
        assert_eq!(
            ["opaque.glsl --alpha", "opaque.glsl", "clear.glsl --alpha"].map(count_warnings),
            [1, 0, 0]
        );
    }
}

#[test]
fn set_replaces_the_text_of_every_text_directive() {
    for directive in ["sdf", "glyph", "atlas", "tileset"] {
        let create_sketch =
            |text: &str| make_sketch(&format!("// @{directive} t size=64 {text} spread=4"), "1");
        let directory = TestDirectory::with_file("a.glsl", create_sketch("Old"));
        directory.write_file("b.glsl", create_sketch(r#""é\" x=\\ //""#));
        directory.run_ok("bake a.glsl --uniform t --set 't=é\" x=\\ //\r' -o a.png");
        directory.run_ok("bake b.glsl --uniform t -o b.png");
        assert!(directory.read_bytes("a.png") == directory.read_bytes("b.png"), "{directive}");
    }
    let directory =
        TestDirectory::with_file("a.glsl", make_assert_sketch("#include \"title.glsl\"", "titleParts == 5"));
    directory.write_file("title.glsl", "// @shape title \"Old\"\n");
    assert_eq!(directory.render_color("a.glsl --set title=North"), GREEN);
    directory.run_ok("record a.glsl --size 8x8 --duration 0.02 --set title=North -o f/%d.png");
    assert_eq!(read_first_pixels(&directory, "f"), [[0, 255, 0, 255]]);
    directory.write_file("probed.glsl", make_sketch("#include \"title.glsl\"", "titleParts * 1111"));
    assert_contains(
        &directory.run_shell("glyphtoy probe probed.glsl --size 8x8 --at 1,1 --set title=North"),
        &["5555"],
    );
    directory.assert_fails("check a.glsl --set title=", &["`--set title=` is empty", "title.glsl:1"]);
    for command in
        ["render -o a.png", "bake --uniform title -o a.png", "export -o -", "build -o site", "live"]
    {
        directory.assert_fails(
            &format!("{command} a.glsl --set other=x"),
            &["`other`", "text directives are title"],
        );
    }
}

#[test]
fn exported_and_published_code_has_the_overridden_text() {
    let create_files = |text: &str| {
        let step = make_sketch(
            &format!("// @shape title {text}\n#include \"more.glsl\""),
            "step(title(p) + more(p), 0.0)",
        );
        let directory = TestDirectory::with_file("a.md", format!("# A\n\n```glsl name=one\n{step}```\n"));
        directory.write_file("more.glsl", format!("// @shape more {text}\n"));
        directory
    };
    let (original, edited) = (create_files("Placeholder"), create_files(r#""</script>\"\n#x""#));
    let options = "--set 'title=</script>\"\n#x' --set 'more=</script>\"\n#x'";
    assert_eq!(
        original.run_shell(&format!("glyphtoy export a.md -o - {options}")),
        edited.run_shell("glyphtoy export a.md -o -")
    );
    original.run_ok(&format!("build a.md --size 32x18 -o site {options}"));
    edited.run_ok("build a.md --size 32x18 -o site");
    assert!(original.read_text("site/index.html") == edited.read_text("site/index.html"));
    original.expect_status(1, "grep -r Placeholder site");
}

#[test]
fn tiled_draws_equal_single_draws() {
    let color =
        "fract(dFdx(sin(p.x * p.y)) + dFdy(cos(p.x * p.y))), texture(t, p.yx / 700.0).r, fract(p.y / 7.0), 1";
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @buffer t a.glsl", color));
    // Software drivers are not tiled. This Mesa option makes llvmpipe report another name.
    let hardware = "force_gl_renderer=TestHardware glyphtoy";
    assert_contains(&directory.run_shell(&format!("{hardware} doctor 2>&1; true")), &["TestHardware"]);
    for options in ["", "--supersample 2"] {
        let render = format!("render a.glsl --size 1001x603 --time 0.02 {options} -o -");
        let [tiled, single] =
            [hardware, "glyphtoy"].map(|program| directory.expect_status(0, &format!("{program} {render}")));
        assert!(tiled.stdout == single.stdout, "{options}");
    }
}
