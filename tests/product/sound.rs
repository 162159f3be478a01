//! Tests of `@audio` in images and recordings. ffmpeg generates the files, and is the reference decoder.

use crate::support::*;

pub const SAMPLE_RATE: usize = 44100;

/// Frequency sweeps whose left and right channels differ, and in which no interval repeats.
const SWEEPS: &str = "aevalsrc='0.4*sin(2*PI*(200+300*t)*t)|0.3*sin(2*PI*(900-90*t)*t)'";

pub fn run_ffmpeg(directory: &TestDirectory, arguments: &str) {
    directory.run_shell(&format!("ffmpeg -nostdin -v error -y {arguments}"));
}

/// Decodes the file `name` with ffmpeg into interleaved stereo samples.
fn decode_samples(directory: &TestDirectory, name: &str) -> Vec<f32> {
    let bytes = directory
        .expect_status(0, &format!("ffmpeg -nostdin -v error -i '{name}' -vn -ar {SAMPLE_RATE} -f f32le -"))
        .stdout;
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

pub fn parse_pcm(pcm: &[u8]) -> Vec<f32> {
    pcm.as_chunks().0.iter().map(|&bytes| f32::from(i16::from_le_bytes(bytes)) / 32768.0).collect()
}

fn record_samples(directory: &TestDirectory, head: &str, options: &str) -> Vec<f32> {
    directory.write_file("a.glsl", make_sketch(head, "0"));
    directory.run_ok(&format!("record a.glsl -o out.wav {options}"));
    parse_pcm(&directory.read_bytes("out.wav")[44..])
}

fn compute_max_error(first: &[f32], second: &[f32]) -> f32 {
    first.iter().zip(second).map(|(first, second)| (first - second).abs()).fold(0.0, f32::max)
}

/// Returns a sketch that copies the audio texture of `source` to a 512x2 image.
fn make_texture_sketch(source: &str) -> String {
    make_sketch(&format!("// @audio s {source}"), "texelFetch(s, ivec2(p), 0).rrr, 1")
}

#[test]
fn every_format_decodes_to_ffmpegs_samples_and_timing() {
    let directory = TestDirectory::new();
    for (name, rate, codec) in [
        ("a b é.WAV", 44100, ""),
        ("24.wav", 96000, "-c:a pcm_s24le"),
        ("float.wav", 22050, "-c:a pcm_f32le"),
        ("a.flac", 48000, ""),
        ("a.mp3", 44100, "-q:a 4"),
        ("low.mp3", 22050, "-b:a 32k"),
        ("a.ogg", 44100, "-c:a libvorbis"),
        ("a.opus", 48000, ""),
        ("opus.mp4", 48000, "-c:a libopus -strict -2"),
        ("a.m4a", 44100, "-aac_pns 0"),
        ("96.m4a", 96000, "-aac_pns 0"),
        ("aac.mov", 96000, "-aac_pns 0"),
        ("alac.m4a", 44100, "-c:a alac"),
        ("alac.mov", 44100, "-c:a alac"),
        ("alac96.mov", 96000, "-c:a alac"),
        ("big-endian.mov", 48000, "-c:a pcm_s24be"),
        ("little-endian.mov", 48000, "-c:a pcm_s24le"),
    ] {
        run_ffmpeg(&directory, &format!("-f lavfi -i \"{SWEEPS}:s={rate}:d=3.2\" {codec} '{name}'"));
        let head = format!("// @audio s \"{name}\"");
        let actual = record_samples(&directory, &head, "");
        assert_eq!(actual.len(), 2 * 141_120, "{name}");
        // Resamplers differ at the start and the end of a track.
        let inside = 400..actual.len() - 400;
        let difference =
            compute_max_error(&actual[inside.clone()], &decode_samples(&directory, name)[inside]);
        assert!(difference < 1e-3, "{name}: {difference}");
        assert!(
            record_samples(&directory, &head, "--start 3") == actual[2 * 3 * SAMPLE_RATE..],
            "{name} after a seek"
        );
    }
}

#[test]
fn wav_with_invalid_chunk_sizes_decodes_to_the_same_samples() {
    let directory = TestDirectory::new();
    run_ffmpeg(&directory, &format!("-f lavfi -i \"{SWEEPS}:d=0.5\" a.wav"));
    let (original, expected) = (directory.read_bytes("a.wav"), decode_samples(&directory, "a.wav"));
    let data_offset = original.windows(4).position(|name| name == b"data").unwrap() + 4;
    let data_size = (original.len() - data_offset - 4) as u32;
    for (riff_size, data_size) in [
        (data_size, data_size),
        (0, data_size),
        (2 * data_size, data_size),
        (0, 0),
        (36, 0),
        (0x7fff_f024, 0x7fff_f000),
        (u32::MAX, u32::MAX),
    ] {
        let mut bytes = original.clone();
        bytes[4..8].copy_from_slice(&riff_size.to_le_bytes());
        bytes[data_offset..][..4].copy_from_slice(&data_size.to_le_bytes());
        directory.write_file("b.wav", bytes);
        assert!(record_samples(&directory, "// @audio s b.wav", "") == expected, "{riff_size}, {data_size}");
    }
}

#[test]
fn concatenated_mp3s_play_in_full_from_any_start() {
    let directory = TestDirectory::new();
    let encode = |options: &str| {
        run_ffmpeg(&directory, &format!("-f lavfi -i \"{SWEEPS}:d=3\" {options} part.mp3"));
        directory.read_bytes("part.mp3")
    };
    let (first, second) = (encode("-q:a 4"), encode("-q:a 6"));
    let head = "// @audio s a.mp3";
    directory.write_file("a.mp3", [&first[..], &second].concat());
    let (actual, expected) = (record_samples(&directory, head, ""), decode_samples(&directory, "a.mp3"));
    assert_eq!(actual.len(), expected.len());
    assert!(compute_max_error(&actual, &expected) < 1e-3);
    assert!(record_samples(&directory, head, "--start 5") == actual[2 * 5 * SAMPLE_RATE..]);

    // The body of this 1,024-byte tag has frame headers, as a cover image may by chance.
    let tag = [&b"ID3\x03\0\0\0\0\x08\0APIC"[..], &b"\xff\xfb\x90\0".repeat(255)].concat();
    directory.write_file("a.mp3", [&first[..], &tag, &second].concat());
    assert!(record_samples(&directory, head, "") == actual);

    directory.write_file("a.mp3", [&first[..], &encode("-ac 1")].concat());
    let with_mono = record_samples(&directory, head, "");
    assert_eq!(with_mono.len(), actual.len());
    assert!(with_mono[2 * 4 * SAMPLE_RATE..].chunks(2).all(|sample| sample[0] == sample[1]));
    assert!(with_mono[2 * 4 * SAMPLE_RATE..].iter().any(|&level| level > 0.2));

    directory.write_file("a.mp3", [&first[..], &encode("-ar 48000")].concat());
    directory.assert_fails("check a.glsl", &["a.glsl:1", "different sample rates", "ffmpeg -i"]);
}

#[test]
fn audio_and_keyboard_textures_have_only_a_red_channel() {
    let head = "// @audio s holds.glsl\n// @audio m mic\n// @keyboard k\n\
                vec2 mainSound(float t) { return vec2(0); }";
    let silence = "vec4(128.0 / 255.0, 0, 0, 1)";
    let is_silent = |name: &str| format!("distance(texture({name}, vec2(0.75)), {silence}) < 1e-3");
    let is_released = "texture(k, vec2(0.5)) == vec4(0, 0, 0, 1)";
    assert_glsl(head, &format!("{} && {} && {is_released}", is_silent("s"), is_silent("m")));
}

#[test]
fn one_clip_as_video_and_audio_keeps_the_offset_between_its_streams() {
    let directives = "// @video v clip.mp4\n// @audio s clip.mp4 loop=true";
    let directory = TestDirectory::with_file("a.glsl", make_sketch(directives, "texture(v, vec2(0.5))"));
    // Each stream lasts 1 s, and has its flash or its click 0.5 s after its own start.
    let video = "-f lavfi -i \"color=s=16x16:r=10:d=1,geq='if(eq(N,5),235,16)':128:128\"";
    let audio = "-f lavfi -i \"aevalsrc='0.9*eq(n,22050)':d=1\"";
    for (video_tenths, audio_tenths) in [(8, 0), (0, 3)] {
        let inputs = format!("-itsoffset 0.{video_tenths} {video} -itsoffset 0.{audio_tenths} {audio}");
        run_ffmpeg(&directory, &format!("{inputs} -fps_mode passthrough -c:a alac clip.mp4"));
        let clip_tenths = 10 + video_tenths + audio_tenths;
        directory.run_ok("record a.glsl --size 16x16 --fps 10 --duration 3.5 -o a.mov");
        let in_two_loops = |tenths: usize| [tenths + 5, tenths + 5 + clip_tenths];

        let frames =
            directory.expect_status(0, "ffmpeg -v error -i a.mov -s 1x1 -pix_fmt gray -f rawvideo -").stdout;
        let flashes: Vec<usize> = (0..2 * clip_tenths - 1).filter(|&index| frames[index] > 128).collect();
        assert_eq!(flashes, in_two_loops(video_tenths));
        let samples = decode_samples(&directory, "a.mov");
        let clicks: Vec<usize> = (0..3 * SAMPLE_RATE).filter(|&index| samples[2 * index] > 0.5).collect();
        assert_eq!(clicks, in_two_loops(audio_tenths).map(|tenths| tenths * SAMPLE_RATE / 10));

        let seconds = clip_tenths as f64 / 10.0;
        directory.assert_glsl(directives, &format!("vDuration == {seconds} && sDuration == {seconds}"));
        assert_eq!(
            directory.render_color(&format!("a.glsl --time {}", (video_tenths + 5) as f64 / 10.0)),
            [255; 3]
        );
    }
}

#[test]
fn mono_is_duplicated_and_surround_is_downmixed() {
    let directory = TestDirectory::new();
    for (levels, layout, [left, right]) in [
        ("0.25", "mono", [0.25, 0.25]),
        ("0.1|0.2|0.3|0.4", "quad", [0.2, 0.3]),
        ("0.1|0.2|0.2|0.9|0.1|0.3", "5.1", [0.3121, 0.5536]),
    ] {
        run_ffmpeg(&directory, &format!("-f lavfi -i 'aevalsrc={levels}:c={layout}:d=0.1' a.flac"));
        let actual = record_samples(&directory, "// @audio s a.flac", "");
        assert!(
            compute_max_error(&actual[2000..], &[left, right]) < 1e-3,
            "{layout}: {:?}",
            &actual[2000..2002]
        );
    }
}

#[test]
fn a_file_that_cannot_be_played_is_an_error_at_its_directive() {
    let directory = TestDirectory::new();
    let assert_rejected = |name: &str, expected: &[&str]| {
        directory.write_file("a.glsl", make_sketch(&format!("\n// @audio s {name}"), "0"));
        directory.assert_fails("check a.glsl", &[&["a.glsl:2", name], expected].concat());
    };
    for kind in ["wav", "flac", "mp3", "m4a", "ogg", "opus"] {
        run_ffmpeg(&directory, &format!("-f lavfi -i \"{SWEEPS}:d=6\" -movflags +faststart a.{kind}"));
        let mut bytes = directory.read_bytes(&format!("a.{kind}"));
        let length = bytes.len();
        // A truncated Ogg file is undetectable, and zeros are valid samples in a WAV file.
        if !matches!(kind, "ogg" | "opus") {
            directory.write_file(&format!("cut.{kind}"), &bytes[..length / 2]);
            assert_rejected(&format!("cut.{kind}"), &["truncated"]);
        }
        if kind != "wav" {
            bytes[length / 2..length * 5 / 8].fill(0);
            directory.write_file(&format!("hole.{kind}"), bytes);
            assert_rejected(&format!("hole.{kind}"), &["corrupt"]);
        }
    }
    directory.write_file("empty.wav", "");
    assert_rejected("empty.wav", &["not"]);
    directory.write_file("list.mp3", "#EXTM3U\na.mp3\n");
    assert_rejected("list.mp3", &["is not WAV, MP3"]);
    assert_rejected("missing.ogg", &["cannot read"]);
    run_ffmpeg(&directory, "-i a.wav -t 0.1 -ac 6 six.opus");
    assert_rejected("six.opus", &["surround Opus", "ffmpeg -i"]);
    directory
        .write_file("chain.ogg", [directory.read_bytes("a.ogg"), directory.read_bytes("a.opus")].concat());
    assert_rejected("chain.ogg", &["a chain", "ffmpeg -i"]);
    run_ffmpeg(&directory, "-f lavfi -i color=d=0.1 silent.mp4");
    assert_rejected("silent.mp4", &["no sound track"]);
}

#[test]
fn texture_has_the_spectrum_and_waveform_and_uniforms_describe_the_track() {
    let directory = TestDirectory::with_file("a.glsl", make_texture_sketch("a.wav"));
    run_ffmpeg(&directory, "-f lavfi -i 'aevalsrc=0.02*sin(2*PI*n*100/2048)+0.5:d=1.5' -c:a pcm_f32le a.wav");
    let rendered = directory.render_image("a.glsl --time 1 --size 512x2");
    // The window function has a gain of 0.42, and half of the tone is in this bin: 0.0042, or -47.5 dB.
    assert_eq!([97, 100, 103].map(|bin| rendered[(bin, 1)][0]), [0, 191, 0]);
    for x in 0..512 {
        let phase = std::f64::consts::TAU * f64::from(44100 - 2048 + x) * 100.0 / 2048.0;
        assert!(rendered[(x, 0)][0].abs_diff((192.0 + 2.56 * phase.sin()) as u8) <= 1);
    }
    let after = directory.render_image("a.glsl --time 4 --size 512x2");
    assert!((0..512).all(|x| after[(x, 1)][0] == 0 && after[(x, 0)][0] == 128));

    let metadata =
        "iChannel1Duration == 1.5 && iChannel1Resolution == vec2(512, 2) && iChannelResolution[1].x == 512.0";
    for (options, seconds) in [("", 1.5), ("loop=true", 0.5)] {
        let condition = format!("{metadata} && iChannelTime[1] == {seconds}");
        directory.write_file(
            "b.glsl",
            make_assert_sketch(&format!("// @audio iChannel1 a.wav {options}"), &condition),
        );
        assert_eq!(directory.render_color("b.glsl --time 2"), GREEN, "{options}");
    }
}

#[test]
fn a_sound_pass_is_played_with_its_controls_and_textures() {
    let directory = TestDirectory::with_file(
        "new.glsl",
        "// @slider gain 0 1 0.5\n// @glyph t \"I\"\n\
         vec2 mainSound(int sample, float time) { return vec2(gain * texture(t, vec2(0.5)).r, float(sample % 32768) / 32768.0); }",
    );
    directory.write_file(
        "old.glsl",
        "vec2 mainSound(float t) { return vec2(t - 179.0, t < 179.5 ? -7.0 : 0.0 / (t - t)); }",
    );
    let actual = record_samples(&directory, "// @audio s new.glsl duration=1", "--set gain=0.25");
    let expected: Vec<f32> =
        (0..SAMPLE_RATE).flat_map(|index| [0.25, (index % 32768) as f32 / 32768.0]).collect();
    assert!(actual == expected);

    let actual = record_samples(&directory, "// @audio s old.glsl", "--start 179");
    assert_eq!(actual.len(), 2 * SAMPLE_RATE);
    assert_eq!([actual[SAMPLE_RATE / 2 - 1], actual[SAMPLE_RATE + 2001]], [-1.0, 0.0]);
    assert!((actual[SAMPLE_RATE] - 0.5).abs() < 1e-4);

    directory.assert_glsl("// @audio s new.glsl", "sDuration == 180.0");
    directory.write_file("buffer.glsl", "// @keyboard k\nvec2 mainSound(float t) { return vec2(0); }");
    directory.write_file("a.glsl", make_sketch("// @audio s buffer.glsl", "0"));
    directory.assert_fails("check a.glsl", &["buffer.glsl:1", "a sound pass"]);
    directory.write_file("a.glsl", make_sketch("// @audio s holds.glsl", "0"));
    directory.assert_fails("check a.glsl", &["mainSound"]);
}

#[test]
fn one_file_can_be_both_the_image_pass_and_the_sound_pass() {
    let head = "// @audio s a.glsl duration=0.5\nvec2 mainSound(float t) { return vec2(0.5); }";
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch(head, "texture(s, vec2(0.5, 0.75)).rrr, 1"));
    assert_eq!(directory.render_color("a.glsl --time 0.25"), [192; 3]);
    assert_contains(&directory.run_shell("glyphtoy probe a.glsl --at 1,1 --time 0.25 --size 4x4"), &["0.75"]);
    assert!(record_samples(&directory, head, "") == vec![0.5; SAMPLE_RATE]);
}

#[test]
fn tracks_are_mixed_once_each_and_follow_the_loop() {
    let directory = TestDirectory::with_file("b.glsl", make_sketch("// @audio s one.wav", "0"));
    run_ffmpeg(&directory, "-f lavfi -i aevalsrc=0.25:d=0.5 one.wav");
    run_ffmpeg(&directory, "-f lavfi -i aevalsrc=0.125:d=0.25 two.wav");
    let head = "// @audio s one.wav\n// @audio t two.wav\n// @buffer b b.glsl\n// @loop 1";
    let actual = record_samples(&directory, head, "--duration 2");
    let tenths: Vec<f32> = actual.iter().copied().step_by(2 * SAMPLE_RATE / 10).collect();
    assert_eq!(tenths, [0.375, 0.375, 0.375, 0.25, 0.25, 0.0, 0.0, 0.0, 0.0, 0.0].repeat(2));

    directory.write_file("a.glsl", make_sketch("// @audio s one.wav loop=true\n// @buffer b b.glsl", "0"));
    directory.assert_fails("check a.glsl", &["conflicting options"]);
    directory.assert_fails("record b.glsl -o one.wav", &["one.wav"]);
    directory.assert_fails("record b.glsl -o c.wav --mute", &["no sound"]);
    directory.assert_fails("record b.glsl -o c.wav --start 3", &["ends at 0.50 s"]);
    directory.write_file("a.glsl", make_sketch("// @loop 1", "0"));
    directory.assert_fails("record a.glsl -o c.wav", &["plays no track"]);
}

#[test]
fn audio_and_video_are_synchronized_in_every_format() {
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @audio s click.glsl duration=4", "vec3(abs(iTime - 3.0) < 0.005), 1"),
    );
    directory.write_file(
        "click.glsl",
        "vec2 mainSound(int n, float t) { return vec2(n == 3 * 44100 ? 0.9 : 0.0); }",
    );
    for (output, options, seconds) in [
        ("a.mp4", "", 3),
        ("a.webm", "", 3),
        ("a.mov", "", 3),
        ("b.mov", "--alpha", 3),
        ("b.mp4", "--frames 120..", 1),
    ] {
        directory.run_ok(&format!("record a.glsl --size 16x16 -o {output} {options}"));
        // Both streams are aligned by their timestamps, as in a player.
        let samples = format!(
            "ffmpeg -v error -i {output} -af aresample={SAMPLE_RATE}:async=1:first_pts=0 -ac 1 -f s16le -"
        );
        let samples = parse_pcm(&directory.expect_status(0, &samples).stdout);
        let click = (0..samples.len()).max_by(|&a, &b| samples[a].total_cmp(&samples[b])).unwrap();
        let frames = format!(
            "ffmpeg -v error -i {output} -vf fps=1000:start_time=0,scale=1:1 -pix_fmt gray -f rawvideo -"
        );
        let flash = directory.expect_status(0, &frames).stdout.iter().position(|&gray| gray > 128).unwrap();
        assert!(
            (click * 1000 / SAMPLE_RATE).abs_diff(flash) <= 8,
            "{output}: sample {click}, and {flash} ms"
        );
        // Opus starts slightly before zero, which shifts both streams.
        assert!(flash.abs_diff(1000 * seconds) <= 16, "{output}: {flash} ms");
    }
    assert_eq!(decode_samples(&directory, "a.mov").len(), 2 * 4 * SAMPLE_RATE);
    let length = "ffprobe -v error -select_streams a -show_entries stream=duration_ts -of csv=p=0";
    assert_eq!(directory.run_shell(&format!("{length} a.mp4")), "176400\n");

    let first = directory.read_bytes("a.webm");
    directory.run_ok("record a.glsl --size 16x16 -o a.webm");
    assert!(first == directory.read_bytes("a.webm"));
    directory.run_ok("record a.glsl --size 16x16 --mute -o a.mp4");
    assert_eq!(directory.run_shell(&format!("{length} a.mp4")), "");
    assert_contains(&directory.run_ok("record a.glsl --size 16x16 -o a.gif"), &["no sound", "200 frames"]);
}

#[test]
fn frame_ranges_and_single_frames_match_the_full_recording() {
    let directory = TestDirectory::with_file("a.glsl", make_texture_sketch("a.m4a"));
    // AAC's noise substitution generates noise in the decoder, which is the hardest case to reproduce after a seek.
    run_ffmpeg(&directory, "-f lavfi -i anoisesrc=d=4:r=48000:a=0.2 -b:a 48k a.m4a");
    let options = "--size 512x2 --fps 24";
    directory.run_ok(&format!("record a.glsl {options} -o whole/%02d.png"));
    directory.run_ok(&format!("record a.glsl {options} --frames 83..85 -o slice/%02d.png"));
    assert_eq!(directory.list_names("whole").len(), 96);
    assert!(directory.read_bytes("whole/83.png") == directory.read_bytes("slice/83.png"));
    assert!(
        image::open(directory.get_path("whole/84.png")).unwrap().into_rgba8()
            == directory.render_image("a.glsl --size 512x2 --time 3.5")
    );

    let record_range = |frames: &str| {
        directory.run_ok(&format!("record a.glsl {options} --frames {frames} -o a.mov"));
        decode_samples(&directory, "a.mov")
    };
    assert!(
        [record_range("..37"), record_range("37..83"), record_range("83..")].concat() == record_range("..")
    );
}
