//! Published media has no metadata and decodes as the original does. exiftool and ffmpeg are the references.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::lessons::make_step;
use crate::support::*;

const FFMPEG: &str = "ffmpeg -loglevel error -y";
const VIDEO_INPUT: &str = "-f lavfi -i testsrc=size=48x32:rate=10:duration=0.3";
const AUDIO_INPUT: &str = "-f lavfi -i sine=duration=0.31:sample_rate=48000";
const FFMPEG_TAGS: &str = "-metadata title=SECRET -metadata artist=SECRET -metadata:s title=SECRET \
    -metadata location=+48.8577+002.2950/ -metadata creation_time=2019-03-04T05:06:07Z";
const EXIFTOOL_TAGS: &str = "exiftool -q -overwrite_original -Artist=SECRET -XMP:Creator=SECRET \
    -Comment=SECRET -GPSLatitude=48.8577 -DateTimeOriginal='2019:03:04 05:06:07'";

fn contains_bytes(bytes: &[u8], pattern: &[u8]) -> bool {
    bytes.windows(pattern.len()).any(|window| window == pattern)
}

/// Builds a lesson that displays `name`, and returns the path of the published copy.
fn publish_attachment(directory: &TestDirectory, name: &str) -> String {
    assert!(contains_bytes(&directory.read_bytes(name), b"SECRET"), "{name} has no metadata to remove");
    directory.write_file("a.md", format!("![]({name})"));
    directory.run_ok("build a.md -o site");
    let page = directory.read_text("site/index.html");
    let (_, remainder) = page.split_once("<main>").unwrap().1.split_once(" src=\"").unwrap();
    format!("site/{}", remainder.split('"').next().unwrap())
}

/// Asserts that `copy` has no metadata, and the same timestamps and decoded frames as `original`.
#[track_caller]
fn assert_stripped_losslessly(directory: &TestDirectory, original: &str, copy: &str) {
    assert!(!contains_bytes(&directory.read_bytes(copy), b"SECRET"), "{original}");
    let tags = directory.run_shell(&format!("exiftool -n -a -ee --File:all --ExifTool:all {copy}"));
    assert!(!["GPS", "48.85", "2019"].iter().any(|value| tags.contains(value)), "{original}\n{tags}");
    let [expected, actual] = [original, copy].map(|path| {
        directory.run_shell(&format!(
            "{FFMPEG} -err_detect crccheck -i {path} -map 0:V? -map 0:a? -f framemd5 - 2>&1"
        ))
    });
    assert_eq!(actual, expected, "{original}");
}

#[test]
fn strips_image_metadata_and_retains_orientation_and_color_profile() {
    let mut profile = [&[0, 0, 0, 132][..], b"\0\0\0\0\x02\0\0\0mntrRGB XYZ ", &[0; 12], b"acsp"].concat();
    profile.resize(132, 0);
    let directory = TestDirectory::with_file("profile.icc", &profile);
    for name in ["a.jpg", "a.png", "a.webp"] {
        directory.run_shell(&format!("{FFMPEG} {VIDEO_INPUT} -frames:v 1 {name}"));
        directory.run_shell(&format!("{EXIFTOOL_TAGS} -Orientation#=6 '-ICC_Profile<=profile.icc' {name}"));
        let input_name = format!("trailer-{name}");
        directory.write_file(&input_name, [&directory.read_bytes(name), &b"SECRET"[..]].concat());
        let copy = publish_attachment(&directory, &input_name);
        assert_stripped_losslessly(&directory, name, &copy);
        assert_eq!(directory.run_shell(&format!("exiftool -n -s3 -Orientation {copy}")), "6\n", "{name}");
        assert_eq!(directory.expect_status(0, &format!("exiftool -b -ICC_Profile {copy}")).stdout, profile);
    }
}

#[test]
fn strips_animated_image_and_avif_metadata_and_retains_every_frame() {
    let directory = TestDirectory::new();
    for (name, options) in [
        ("a.gif", ""),
        ("a.png", "-f apng"),
        ("still.avif", "-frames:v 1 -cpu-used 8"),
        ("animated.avif", "-cpu-used 8"),
    ] {
        directory.run_shell(&format!("{FFMPEG} {VIDEO_INPUT} {options} {name} && cp {name} tagged-{name}"));
        directory.run_shell(&format!("{EXIFTOOL_TAGS} tagged-{name}"));
        let copy = publish_attachment(&directory, &format!("tagged-{name}"));
        assert_stripped_losslessly(&directory, name, &copy);
    }
}

#[test]
fn strips_svg_editor_data_local_paths_and_embedded_image_metadata() {
    let directory = TestDirectory::new();
    directory.run_shell(&format!("{FFMPEG} {VIDEO_INPUT} -frames:v 1 a.jpg && {EXIFTOOL_TAGS} a.jpg"));
    let svg = format!(
        r##"<?xml version="1.0"?><!-- SECRET --><!DOCTYPE svg [<!ENTITY path "/home/SECRET">]>
        <svg xmlns="http://www.w3.org/2000/svg" xmlns:l="http://www.w3.org/1999/xlink" xmlns:e="urn:editor"
          e:export-filename="&path;" content="SECRET" viewBox="0 0 4 4"><?editor SECRET?>
        <title>SECRET</title><desc>SECRET</desc><metadata>SECRET</metadata><e:view name="SECRET"/>
        <style>/* SECRET */ @font-face {{ src: url("file:///home/SECRET.ttf") }} g > text {{ fill: url(#a) }}</style>
        <image l:href="C:\SECRET.png"/><image href="../SECRET.png"/><use l:href="#a"/>
        <image href="data:image/jpeg;base64,{}"/><text>a &lt; b</text></svg>"##,
        STANDARD.encode(directory.read_bytes("a.jpg"))
    );
    directory.write_file("a.svg", svg);
    let copy = directory.read_text(&publish_attachment(&directory, "a.svg"));
    assert!(!copy.contains("SECRET"), "{copy}");
    assert_contains(
        &copy,
        &["viewBox=\"0 0 4 4\"", "fill: url(#a)", "xlink:href=\"#a\"", "<text>a &lt; b</text>"],
    );
    let embedded = copy.split_once("base64,").unwrap().1.split('"').next().unwrap();
    directory.write_file("embedded.jpg", STANDARD.decode(embedded).unwrap());
    assert_stripped_losslessly(&directory, "a.jpg", "embedded.jpg");
}

#[test]
fn strips_step_audio_tags_and_retains_gapless_timing() {
    let directory = TestDirectory::new();
    for name in ["a.mp3", "a.m4a", "a.flac", "a.wav", "a.ogg", "a.opus"] {
        // The long comment spans several Ogg pages.
        let comment = "SECRET".repeat(12_000);
        directory
            .run_shell(&format!("{FFMPEG} {AUDIO_INPUT} {FFMPEG_TAGS} -metadata comment={comment} {name}"));
        directory.write_file("a.md", make_step("", &format!("// @audio s {name}"), "1"));
        directory.run_ok("build a.md -o site --size 8x8");
        let script = directory.read_text(&format!("site/sounds/{}", directory.list_names("site/sounds")[0]));
        directory
            .write_file(&format!("copy-{name}"), STANDARD.decode(script.split('"').nth(1).unwrap()).unwrap());
        assert_stripped_losslessly(&directory, name, &format!("copy-{name}"));
    }
}

#[test]
fn an_image_that_cannot_be_parsed_is_not_published() {
    let directory = TestDirectory::with_file("a.md", "![](a.jpg)");
    for (contents, cause) in
        [(&b"II*\0SECRET"[..], "unrecognized file format"), (b"\xff\xd8\xff\xe1\x40\0Exif", "truncated")]
    {
        directory.write_file("a.jpg", contents);
        directory.assert_fails("build a.md -o site", &["cannot remove the metadata of", "a.jpg", cause]);
    }
}

#[test]
fn strips_prose_video_tags_and_location_tracks_and_retains_rotation() {
    let directory = TestDirectory::with_file("log.srt", "1\n00:00:00,000 --> 00:00:00,200\nSECRET 48.8577\n");
    for (name, options) in [
        ("a.mp4", "-i log.srt -c:s mov_text"),
        ("a.mov", "-i log.srt -c:s mov_text -movflags +faststart+use_metadata_tags"),
        ("fragmented.mp4", "-movflags +frag_keyframe+empty_moov"),
        ("a.webm", "-i log.srt -c:s webvtt"),
        ("live.webm", "-live 1"),
        ("a.ogv", ""),
    ] {
        directory.run_shell(&format!("{FFMPEG} {VIDEO_INPUT} {AUDIO_INPUT} {options} {FFMPEG_TAGS} {name}"));
        assert_stripped_losslessly(&directory, name, &publish_attachment(&directory, name));
    }
    directory.run_shell("exiftool -q -overwrite_original -Rotation=90 -XMP:Creator=SECRET a.mp4");
    let copy = publish_attachment(&directory, "a.mp4");
    assert_stripped_losslessly(&directory, "a.mp4", &copy);
    assert_eq!(directory.run_shell(&format!("exiftool -s3 -Rotation {copy}")), "90\n");
}

#[test]
fn strips_leading_trailing_and_interior_tags_from_prose_audio() {
    let directory = TestDirectory::new();
    for (name, options) in [
        ("a.mp3", "-ar 22050"),
        ("a.aac", "-write_id3v2 1 -write_apetag 1"),
        ("a.oga", "-c:a flac"),
        ("a.wav", "-write_bext 1 -metadata description=SECRET"),
    ] {
        directory.run_shell(&format!("{FFMPEG} {AUDIO_INPUT} {FFMPEG_TAGS} {options} {name}"));
        assert_stripped_losslessly(&directory, name, &publish_attachment(&directory, name));
    }
    let single = directory.read_bytes(&publish_attachment(&directory, "a.mp3"));
    let id3v1_tag = format!("{:128}", "TAGSECRET");
    directory.write_file("joined.mp3", [directory.read_bytes("a.mp3"), id3v1_tag.into()].concat().repeat(2));
    assert!(directory.read_bytes(&publish_attachment(&directory, "joined.mp3")) == single.repeat(2));
}

#[test]
fn the_itunes_gapless_tag_is_retained() {
    let (directory, timing) = (TestDirectory::new(), " 00000000 00000840 00000000 0000000000003000");
    directory.run_shell(&format!("{FFMPEG} {AUDIO_INPUT} {FFMPEG_TAGS} -metadata iTunSMPB='{timing}' a.mp3"));
    // The tag replaces a placeholder comment box of the same size, since ffmpeg cannot write it to M4A.
    let wrap = |box_type: &[u8], payload: &[u8]| {
        [&(payload.len() as u32 + 8).to_be_bytes(), box_type, payload].concat()
    };
    let data = wrap(b"data", &[b"\0\0\0\x01\0\0\0\0", timing.as_bytes()].concat());
    let tag = wrap(
        b"----",
        &[wrap(b"mean", b"\0\0\0\0com.apple.iTunes"), wrap(b"name", b"\0\0\0\0iTunSMPB"), data].concat(),
    );
    let placeholder = "x".repeat(tag.len() - 24);
    directory
        .run_shell(&format!("{FFMPEG} {AUDIO_INPUT} {FFMPEG_TAGS} -metadata comment={placeholder} a.m4a"));
    let mut bytes = directory.read_bytes("a.m4a");
    let offset = bytes.windows(4).rposition(|window| window == b"\xa9cmt").unwrap() - 4;
    bytes[offset..offset + tag.len()].copy_from_slice(&tag);
    directory.write_file("a.m4a", bytes);
    for name in ["a.mp3", "a.m4a"] {
        let copy = publish_attachment(&directory, name);
        assert_stripped_losslessly(&directory, name, &copy);
        assert_contains(
            &directory.run_shell(&format!("ffprobe -loglevel error -show_format {copy}")),
            &["iTunSMPB", timing],
        );
    }
}
