//! Tests of `@video` with files.

use crate::support::*;

/// ffmpeg input whose frame n has the uniform gray level 8n.
const COUNTER: &str = "-f lavfi -i color=s=32x32:r=30:d=1,format=gbrp,geq=r=8*N:g=8*N:b=8*N";

pub fn run_ffmpeg(directory: &TestDirectory, arguments: &str) {
    directory.run_shell(&format!("ffmpeg -v error -y {arguments}"));
}

fn create_video_sketch(options: &str) -> TestDirectory {
    TestDirectory::with_file(
        "a.glsl",
        make_sketch(&format!("// @video v {options}"), "texture(v, p / iResolution.xy)"),
    )
}

fn to_frame_index(gray: u8) -> usize {
    (usize::from(gray) + 4) / 8
}

/// Records `a.glsl`, and returns the index of the [`COUNTER`] frame in each output frame.
fn record_indices(directory: &TestDirectory, options: &str) -> Vec<usize> {
    directory.run_shell(&format!("rm -rf out; glyphtoy record a.glsl --size 2x2 -o out/%03d.png {options}"));
    let gray = |name: &String| {
        image::open(directory.get_path(&format!("out/{name}"))).unwrap().into_rgb8()[(0, 0)][1]
    };
    directory.list_names("out").iter().map(gray).map(to_frame_index).collect()
}

#[track_caller]
fn assert_near(color: &[u8], expected: [u8; 3], tolerance: u8, label: &str) {
    assert!(
        color.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(expected) <= tolerance),
        "{label}: {color:?}"
    );
}

#[test]
fn every_container_decodes_each_frame_at_its_timestamp_and_loops() {
    let h264 = "-pix_fmt yuv420p -c:v libx264 -crf 8 -g 10 -bf 2 -b_strategy 0 -sc_threshold 0";
    let clips = [
        ("mp4", h264),
        ("mkv", h264),
        ("ts", h264),
        ("avi", h264),
        ("webm", "-pix_fmt yuv420p -g 10 -lossless 1"),
        ("mov", "-c:v png"),
        ("apng", ""),
        ("y4m", "-pix_fmt yuv420p"),
    ];
    for (extension, codec) in clips {
        let directory = create_video_sketch(&format!("\"é clip.{extension}\""));
        run_ffmpeg(&directory, &format!("{COUNTER} {codec} 'é clip.{extension}'"));
        let twice: Vec<usize> = (0..40).map(|frame| frame % 30).collect();
        assert_eq!(record_indices(&directory, "--fps 30 --duration 2 --frames ..40"), twice, "{extension}");
        assert_eq!(
            record_indices(&directory, "--fps 60 --duration 1 --frames 37..43"),
            [18, 19, 19, 20, 20, 21],
            "{extension}"
        );
        assert_eq!(to_frame_index(directory.render_color("a.glsl --time -0.01")[1]), 29, "{extension}");
    }
}

#[test]
fn supports_variable_frame_durations() {
    let directory = create_video_sketch("clip.mkv");
    // Frame 10 lasts nine seconds, and the audio stream starts before the video stream.
    let uneven =
        "-vf 'settb=1/1000,setpts=500+N*40+8960*gt(N\\,10)' -fps_mode passthrough -enc_time_base 1:1000";
    run_ffmpeg(
        &directory,
        &format!("{COUNTER} -f lavfi -i sine=d=1 {uneven} -pix_fmt yuv420p -crf 8 -g 4 clip.mkv"),
    );
    for (time, frame) in [(0.0, 0), (0.399, 9), (0.4, 10), (9.39, 10), (9.4, 11), (9.45, 12)] {
        assert_eq!(
            to_frame_index(directory.render_color(&format!("a.glsl --time {time}"))[1]),
            frame,
            "at {time}"
        );
    }
    assert_eq!(record_indices(&directory, "--start 0.2 --fps 0.2 --duration 15"), [5, 10, 1]);
}

#[test]
fn loop_rewinds_the_video_and_uniforms_describe_it() {
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @video v clip.mp4\n// @loop 0.2", "texture(v, vec2(0.5))"),
    );
    run_ffmpeg(&directory, &format!("{COUNTER} -pix_fmt yuv420p -crf 8 clip.mp4"));
    assert_eq!(record_indices(&directory, "--fps 10 --duration 0.6"), [0, 3, 0, 3, 0, 3]);

    let condition =
        "iChannelTime[2] == 0.25 && iChannel2Duration == 1.0 && iChannelResolution[2] == vec3(32, 32, 1)";
    directory.write_file("b.glsl", make_assert_sketch("// @video iChannel2 clip.mp4", condition));
    assert_eq!(directory.render_color("b.glsl --time 3.25"), GREEN);
}

#[test]
fn file_without_duration_metadata_loops() {
    let directory = create_video_sketch("clip.webm");
    run_ffmpeg(&directory, &format!("{COUNTER} -pix_fmt yuv420p -lossless 1 -f webm - | cat > clip.webm"));
    assert_eq!(record_indices(&directory, "--start 0.9 --fps 10 --duration 0.3"), [27, 0, 3]);
}

#[test]
fn mpeg_ps_with_many_frames_in_a_packet_loops_after_its_last_frame() {
    for (extension, options) in [("mpg", "-q:v 2"), ("vob", "-q:v 2 -bf 2 -g 300")] {
        let directory = create_video_sketch(&format!("clip.{extension}"));
        let source = "-f lavfi -i color=s=16x16:r=30:d=1,format=gbrp,geq=r=8*N:g=8*N:b=8*N,loop=2:30";
        run_ffmpeg(&directory, &format!("{source} {options} clip.{extension}"));
        directory.assert_glsl(&format!("// @video v clip.{extension}"), "abs(vDuration - 3.0) < 1e-4");
        assert_eq!(
            record_indices(&directory, "--start 2.9 --fps 30 --duration 0.17"),
            [27, 28, 29, 0, 1],
            "{extension}"
        );
    }
}

#[test]
fn webm_alpha_is_decoded_and_published() {
    let directory =
        TestDirectory::with_file("source.glsl", make_sketch("", "vec3(200, 80, 40) / 255.0, p.x < 16.0"));
    directory.run_ok("record source.glsl --size 32x32 --duration 1 --fps 10 --alpha -o vp9.webm");
    run_ffmpeg(&directory, "-c:v libvpx-vp9 -i vp9.webm -c:v libvpx -auto-alt-ref 0 -crf 4 vp8.webm");
    let assert_transparent_sketch = |path: &str| {
        let rendered_image = directory.render_image("a.glsl --alpha --time 0.7");
        assert_near(&rendered_image[(1, 4)].0, [200, 80, 40], 4, path);
        assert!(rendered_image[(1, 4)][3] > 252 && rendered_image[(6, 4)][3] < 3, "{path}");
    };
    let assert_transparent = |path: &str| {
        directory.write_file(
            "a.glsl",
            make_sketch(&format!("// @video v {path}"), "texture(v, p / iResolution.xy)"),
        );
        assert_transparent_sketch(path);
    };
    assert_transparent("vp8.webm");
    assert_transparent("vp9.webm");
    directory.run_ok("build a.glsl -o site");
    // The published copy has alpha in its bottom half.
    let head = format!("// @video v site/videos/{}", directory.list_names("site/videos")[0]);
    let read_half = |offset| format!("texture(v, (p / iResolution.xy + vec2(0, {offset})) / vec2(1, 2))");
    directory.write_file("a.glsl", make_sketch(&head, &format!("{}.rgb, {}.g", read_half(1), read_half(0))));
    assert_transparent_sketch("the published copy");
}

#[test]
fn colors_use_the_files_matrix_range_and_bit_depth() {
    let directory = create_video_sketch("clip.mkv");
    let cases = [
        ("32x32", "bt709", "tv", "yuv420p", "-colorspace bt709"),
        ("32x32", "bt709", "pc", "yuv420p", "-colorspace bt709"),
        ("32x720", "bt601", "tv", "yuv420p", "-colorspace smpte170m"),
        ("32x720", "bt709", "tv", "yuv420p", "-colorspace unknown"),
        ("33x31", "bt601", "tv", "yuv420p", "-colorspace unknown"),
        ("32x32", "bt709", "tv", "yuv444p10le", "-colorspace bt709"),
        ("32x32", "bt709", "pc", "yuv422p", "-colorspace bt709"),
    ];
    for (size, matrix, range, format, tag) in cases {
        let source = format!("-f lavfi -i color=0xc85028:d=0.1,format=rgb24,scale={size}");
        let filters = format!(
            "scale=out_color_matrix={matrix}:out_range={range}:flags=accurate_rnd,format={format},setsar=1"
        );
        run_ffmpeg(
            &directory,
            &format!("{source} -vf {filters} {tag} -color_range {range} -c:v ffv1 clip.mkv"),
        );
        for pixel in directory.render_image("a.glsl").pixels() {
            assert_near(&pixel.0, [200, 80, 40], 2, &filters);
        }
    }
    directory.write_file("a.glsl", make_sketch("// @video v clip.mkv srgb=true", "texture(v, vec2(0.5))"));
    assert_near(&directory.render_color("a.glsl"), [147, 20, 5], 3, "linear light");
}

#[test]
fn hdr_is_converted_to_sdr() {
    let directory = create_video_sketch("clip.mkv");
    for transfer in ["smpte2084", "arib-std-b67"] {
        let to_hdr = format!(
            "zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203,format=yuv420p10le"
        );
        let tags = format!("-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc");
        run_ffmpeg(
            &directory,
            &format!(
                "-f lavfi -i color=0xb45040:s=32x32:d=0.1,format=gbrp -vf {to_hdr} {tags} -c:v ffv1 clip.mkv"
            ),
        );
        assert_near(&directory.render_image("a.glsl")[(4, 4)].0, [180, 80, 64], 4, transfer);
    }
}

#[test]
fn recorded_colors_round_trip() {
    for name in ["clip.y4m", "clip.mp4", "clip.mov", "clip.webm"] {
        let directory = create_video_sketch(name);
        directory.write_file("source.glsl", make_sketch("", "vec3(200, 80, 40) / 255.0, 1"));
        directory.run_ok(&format!("record source.glsl --size 16x16 --duration 0.1 -o {name}"));
        assert_near(&directory.render_color("a.glsl"), [200, 80, 40], 2, name);
    }
}

#[test]
fn applies_rotation_and_pixel_aspect_ratio() {
    let directory = TestDirectory::new();
    let red_corner = "-f lavfi -i color=blue:s=64x32:d=0.1,drawbox=0:0:32:16:red:fill";
    run_ffmpeg(&directory, &format!("{red_corner} plain.mp4"));
    run_ffmpeg(&directory, &format!("{red_corner} -vf setsar=2 -pix_fmt yuv444p wide.mp4"));
    // Sets the track matrix to a 90° clockwise rotation, as a phone in portrait orientation does.
    let mut rotated = directory.read_bytes("plain.mp4");
    let matrix = rotated.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    let quarter_turn = [0, 0x10000, 0, -0x10000, 0].map(i32::to_be_bytes).concat();
    rotated[matrix..matrix + 20].copy_from_slice(&quarter_turn);
    directory.write_file("turned.mp4", rotated);

    let cases = [
        ("plain.mp4", "64, 32", "0.25, 0.75"),
        ("plain.mp4 flip=false", "64, 32", "0.25, 0.25"),
        ("wide.mp4", "128, 32", "0.25, 0.75"),
        ("wide.mp4 flip=false", "128, 32", "0.25, 0.25"),
        ("turned.mp4", "32, 64", "0.75, 0.75"),
    ];
    for (arguments, size, corner) in cases {
        let condition = format!("vResolution == vec2({size}) && texture(v, vec2({corner})).r > 0.9");
        directory.assert_glsl(&format!("// @video v {arguments}"), &condition);
    }
}

#[test]
fn rejects_playlists_that_reference_a_file_or_url() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let directory = TestDirectory::new();
    run_ffmpeg(&directory, &format!("{COUNTER} -pix_fmt yuv420p other.ts"));
    for other in ["other.ts".into(), format!("http://{}/other.ts", server.local_addr().unwrap())] {
        let script = format!("ffconcat version 1.0\nfile {other}\n");
        let stream = format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other}\n#EXT-X-ENDLIST\n");
        for (name, playlist, cause) in [
            ("list.mp4", &script, "it is a playlist"),
            ("list.m3u8", &stream, "it is a playlist"),
            ("list.mp4", &stream, "cannot read the video"),
        ] {
            directory.write_file(name, playlist);
            directory.write_file("a.glsl", make_sketch(&format!("// @video v {name}"), "0"));
            directory.assert_fails("check a.glsl", &["a.glsl:1", cause]);
        }
    }
    assert_eq!(server.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn corrupt_video_is_an_error_at_its_directive() {
    let directory = create_video_sketch("clip.mp4");
    run_ffmpeg(&directory, "-f lavfi -i sine=d=0.1 clip.mp4");
    directory.assert_fails("check a.glsl", &["a.glsl:1", "it has no video stream"]);
    directory.write_file("clip.mp4", "not a video");
    directory.assert_fails("check a.glsl", &["a.glsl:1", "clip.mp4", "moov atom not found"]);
    directory.write_file("clip.mp4", "YUV4MPEG2 W2 H2 F1:1\nFRAME\n123");
    directory.assert_fails("check a.glsl", &["a.glsl:1", "it is truncated"]);
    directory.write_file("clip.mp4", "YUV4MPEG2 W20000 H2 F1:1\n");
    directory.assert_fails("check a.glsl", &["a.glsl:1", "16,384 pixels per dimension"]);

    run_ffmpeg(&directory, "-f lavfi -i testsrc2=s=64x64:d=4 -movflags faststart clip.mp4");
    let whole = directory.read_bytes("clip.mp4");
    directory.write_file("clip.mp4", &whole[..whole.len() / 2]);
    for command in ["render a.glsl --size 8x8 --time 3.9 -o a.png", "check a.glsl", "build a.glsl -o site"] {
        directory.assert_fails(command, &["a.glsl:1", "cannot read the video"]);
    }
}

#[test]
fn only_y4m_plays_with_no_ffmpeg() {
    let directory = create_video_sketch("clip.y4m");
    directory.write_file("clip.y4m", b"YUV4MPEG2 W1 H1 F1:1\nFRAME\n\xeb\x80\x80");
    let without_ffmpeg = |line: &str| format!("PATH=\"${{PATH%%:*}}\" glyphtoy {line}");
    directory.expect_status(0, &without_ffmpeg("render a.glsl --size 1x1 -o a.png"));
    assert_eq!(image::open(directory.get_path("a.png")).unwrap().into_rgb8()[(0, 0)].0, [255; 3]);

    run_ffmpeg(&directory, &format!("{COUNTER} -f mp4 clip.y4m"));
    let stderr =
        String::from_utf8(directory.expect_status(1, &without_ffmpeg("check a.glsl")).stderr).unwrap();
    assert_contains(&stderr, &["a.glsl:1", "`ffprobe` executable not found", "apt install ffmpeg"]);
}

#[test]
fn published_video_has_no_audio_or_metadata() {
    let directory = create_video_sketch("clip.mov");
    run_ffmpeg(
        &directory,
        &format!(
            "{COUNTER} -f lavfi -i sine=d=1 -c:v png -metadata comment=SECRET -metadata:s:v title=SECRET clip.mov"
        ),
    );
    assert!(directory.read_text("clip.mov").contains("SECRET"));
    directory.run_ok("build a.glsl -o site");
    let copy = format!("site/videos/{}", directory.list_names("site/videos")[0]);
    let streams = directory.run_shell(&format!(
        "ffprobe -v error -show_entries stream=codec_name,pix_fmt,nb_frames -of csv=p=0 {copy}"
    ));
    assert_eq!(streams, "h264,yuv420p,30\n");
    assert!(!directory.read_text(&copy).contains("SECRET"));
}
