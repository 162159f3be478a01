//! Builds of ffmpeg that lack an encoder, a decoder or a filter, simulated by a wrapper script.

use crate::support::*;
use crate::video::run_ffmpeg;

/// Installs a wrapper that omits from its lists, and rejects, each name that matches the regular expression
/// `hidden`. With `has_openh264` it lists libopenh264, and substitutes libx264 for it. It logs its arguments in
/// `calls`.
fn install_wrapper(directory: &TestDirectory, hidden: &str, has_openh264: bool) {
    let real = directory.run_shell("command -v ffmpeg");
    let real = real.trim();
    let extra_encoder = if has_openh264 { " V....D libopenh264 OpenH264" } else { "" };
    let script = format!(
        r#"#!/bin/sh
        echo "$*" >> calls
        if echo "$*" | grep -qE '{hidden}'; then echo 'not in this build' >&2; exit 1; fi
        case "$*" in *-encoders|*-decoders|*-filters)
          {real} "$@" | grep -vE '{hidden}|libopenh264'; echo '{extra_encoder}'; exit
        esac
        for argument; do shift; [ "$argument" = libopenh264 ] && argument=libx264; set -- "$@" "$argument"; done
        exec {real} "$@""#
    );
    directory.write_file("bin/ffmpeg", script);
    directory.run_shell("chmod +x bin/ffmpeg");
}

/// Runs `glyphtoy` with the wrapper, and returns its standard output and standard error.
#[track_caller]
fn run_glyphtoy(directory: &TestDirectory, expected_status: i32, arguments: &str) -> String {
    let line = format!("PATH=\"$PWD/bin:$PATH\" glyphtoy {arguments} 2>&1");
    String::from_utf8(directory.expect_status(expected_status, &line).stdout).unwrap()
}

fn create_video_sketch(file_name: &str) -> TestDirectory {
    TestDirectory::with_file(
        "a.glsl",
        make_sketch(&format!("// @video v {file_name}"), "texture(v, p / iResolution.xy)"),
    )
}

#[test]
fn hdr_decodes_without_zscale_to_the_levels_that_zscale_encoded() {
    let directory = create_video_sketch("clip.mkv");
    install_wrapper(&directory, "zscale", false);
    for transfer in ["smpte2084", "arib-std-b67", "bt709"] {
        let source = "color=s=32x32:d=0.1,format=gbrp,geq=r=40+5*X:g=40+5*Y:b=100";
        let encode = format!("zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203");
        let tags = format!("-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc");
        run_ffmpeg(
            &directory,
            &format!("-f lavfi -i {source} -vf {encode},format=yuv444p10le {tags} -c:v ffv1 clip.mkv"),
        );
        run_glyphtoy(&directory, 0, "render a.glsl --size 32x32 -o a.png");
        for (x, y, pixel) in image::open(directory.get_path("a.png")).unwrap().into_rgb8().enumerate_pixels()
        {
            let expected = [40 + 5 * x as u8, 40 + 5 * y as u8, 100];
            let is_close =
                pixel.0.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(expected) <= 5);
            assert!(is_close, "{transfer}: {pixel:?}, expected {expected:?}");
        }
    }
    run_glyphtoy(&directory, 0, "build a.glsl -o site");
}

#[test]
fn an_lgpl_build_encodes_h264_with_openh264() {
    let directory = create_video_sketch("clip.mkv");
    run_ffmpeg(&directory, "-f lavfi -i color=s=32x32:d=0.1 -c:v ffv1 clip.mkv");
    install_wrapper(&directory, "libx264", true);
    for arguments in ["record a.glsl --size 32x32 --duration 0.1 -o a.mp4", "build a.glsl -o site"] {
        directory.write_file("calls", "");
        run_glyphtoy(&directory, 0, arguments);
        assert_contains(&directory.read_text("calls"), &["-c:v libopenh264"]);
    }
    assert_contains(&run_glyphtoy(&directory, 0, "doctor"), &["ffmpeg   ok", "with libopenh264"]);
}

#[test]
fn missing_codec_is_reported_by_the_command_and_by_doctor() {
    let directory = create_video_sketch("clip.mkv");
    run_ffmpeg(&directory, "-f lavfi -i color=s=32x32:d=0.1 -c:v ffv1 clip.mkv");
    run_ffmpeg(&directory, "-i clip.mkv -pix_fmt yuva420p alpha.webm");
    directory.write_file("alpha.glsl", make_sketch("// @video v alpha.webm", "0"));
    directory.write_file(
        "b.glsl",
        make_sketch("// @audio s b.glsl duration=0.1\nvec2 mainSound(float t) { return vec2(0); }", "0"),
    );
    for (hidden, arguments, expected) in [
        ("libx264", "record b.glsl -o a.mp4", "no libx264 or libopenh264 encoder"),
        ("libx264", "build a.glsl -o site", "no libx264 or libopenh264 encoder"),
        ("libvpx", "record b.glsl -o a.webm", "no libvpx-vp9 encoder"),
        ("libopus", "record b.glsl -o a.webm", "no libopus encoder"),
        ("libvpx", "check alpha.glsl", "no libvpx-vp9 decoder"),
    ] {
        install_wrapper(&directory, hidden, false);
        assert_contains(&run_glyphtoy(&directory, 1, arguments), &[expected, "install a full build"]);
        let report = run_glyphtoy(&directory, 0, "doctor");
        assert_contains(&report, &["ffmpeg   missing", expected]);
        assert!(!report.contains("ffmpeg   ok"), "{report}");
    }
}
