//! Tests the window's audio output and input, through a dedicated PulseAudio server with a null sink.

use std::process::Stdio;

use crate::desktop::Desktop;
use crate::sound::{SAMPLE_RATE, parse_pcm};
use crate::support::*;
use crate::video_camera::{ALLOW_COLOR, IMAGE_CORNER, OPEN_COLOR};

/// A PulseAudio server. The sink's monitor is the default source, so playback is also the microphone's input.
struct SoundServer {
    _server: ChildGuard,
    directory: TestDirectory,
    /// A separate directory, because PulseAudio's clients reject a socket path that contains a space.
    socket_directory: tempfile::TempDir,
}

impl SoundServer {
    fn start_daemon() -> Self {
        let directory = TestDirectory::new();
        let line = "HOME=$PWD XDG_CONFIG_HOME=$PWD XDG_RUNTIME_DIR=$PWD DBUS_SESSION_BUS_ADDRESS=disabled: exec \
                    pulseaudio -n --use-pid-file=no --exit-idle-time=-1 --disable-shm --realtime=no --high-priority=no \
                    -L 'module-null-sink rate=44100 format=s16le norewinds=1' \
                    -L \"module-native-protocol-unix auth-anonymous=1 socket=$SOCKET\"";
        let socket_directory = tempfile::tempdir().unwrap();
        let socket = socket_directory.path().join("socket");
        let server = ChildGuard(
            directory.build_shell(line).env("SOCKET", &socket).stderr(Stdio::null()).spawn().unwrap(),
        );
        wait_until("the sound server starts", || socket.exists());
        Self { _server: server, directory, socket_directory }
    }

    fn format_environment(&self) -> String {
        format!("PULSE_SERVER='unix:{}'", self.socket_directory.path().join("socket").display())
    }

    fn spawn_client(&self, line: &str) -> ChildGuard {
        ChildGuard(
            self.directory
                .build_shell(&format!("exec env HOME=\"$PWD\" {} {line}", self.format_environment()))
                .spawn()
                .unwrap(),
        )
    }

    fn is_recording(&self) -> bool {
        !self
            .directory
            .run_shell(&format!(
                "HOME=\"$PWD\" {} pactl list short source-outputs",
                self.format_environment()
            ))
            .is_empty()
    }

    fn start_capture(&self) -> SinkCapture<'_> {
        let recorder =
            self.spawn_client("parec --format=s16le --rate=44100 --channels=2 --latency-msec=20 >heard");
        wait_until("the capture has samples", || {
            self.directory.get_path("heard").metadata().is_ok_and(|metadata| metadata.len() > 0)
        });
        SinkCapture { _recorder: recorder, directory: &self.directory }
    }
}

struct SinkCapture<'a> {
    _recorder: ChildGuard,
    directory: &'a TestDirectory,
}

impl SinkCapture<'_> {
    /// Returns the last 0.1 s of interleaved stereo samples.
    fn read_latest(&self) -> Vec<f32> {
        let bytes = self.directory.read_bytes("heard");
        let end = bytes.len() / 4 * 4;
        parse_pcm(&bytes[end.saturating_sub(4 * SAMPLE_RATE / 10)..end])
    }

    /// Waits until the left channel is steady at `level`, and returns the last sample of the right channel.
    #[track_caller]
    fn wait_for_level(&self, level: f32) -> f32 {
        let mut right = 0.0;
        wait_until(&format!("the left channel is {level}"), || {
            let latest = self.read_latest();
            right = latest[latest.len() - 1];
            latest.iter().step_by(2).all(|left| (left - level).abs() < 1e-3)
        });
        right
    }
}

/// Writes a sound pass whose right channel encodes the time up to 25.5 s, as the image's red channel does.
fn write_sound_pass(directory: &TestDirectory, left: f32) {
    directory.write_file("s.glsl", format!("vec2 mainSound(float t) {{ return vec2({left}, t / 25.5); }}"));
}

#[test]
fn playback_follows_pause_scrub_mute_reload_and_the_loop() {
    let server = SoundServer::start_daemon();
    let capture = server.start_capture();
    let make_image_pass =
        |period: f32| make_sketch(&format!("// @audio s s.glsl\n// @loop {period}"), "iTime / 25.5, 1, 0, 1");
    let directory = TestDirectory::with_file("a.glsl", make_image_pass(25.0));
    write_sound_pass(&directory, 0.25);
    let desktop = Desktop::launch_with_environment(directory, &server.format_environment(), "a.glsl");
    let wait_for_sync = |left: f32| {
        wait_until("audio and video are synchronized", || {
            let audio_tenths = capture.wait_for_level(left) * 255.0;
            (audio_tenths - f32::from(desktop.read_color()[0])).abs() < 1.0
        });
    };
    wait_for_sync(0.25);
    desktop.run_xdotool("key space");
    capture.wait_for_level(0.0);
    desktop.click_until(330, 698, || desktop.read_color()[0] > 130);
    desktop.run_xdotool("key space");
    assert!(capture.wait_for_level(0.25) > 0.5);
    wait_for_sync(0.25);
    desktop.run_xdotool("key m");
    capture.wait_for_level(0.0);
    desktop.run_xdotool("key m");
    wait_for_sync(0.25);

    write_sound_pass(&desktop.directory, 0.5);
    wait_for_sync(0.5);
    desktop.directory.write_file("s.glsl", "vec2 mainSound(float t) { return nothing; }");
    desktop.wait_for_log("nothing");
    wait_for_sync(0.5);

    write_sound_pass(&desktop.directory, 0.75);
    desktop.directory.write_file("a.glsl", make_image_pass(0.5));
    capture.wait_for_level(0.75);
    wait_until("the loop restarts", || {
        let right: Vec<f32> = capture.read_latest().into_iter().skip(1).step_by(2).collect();
        right
            .windows(2)
            .any(|pair| pair[0] > 0.49 / 25.5 && pair[0] < 0.51 / 25.5 && pair[1] < pair[0] - 0.001)
    });
    desktop.directory.write_file("a.glsl", make_sketch("", "0, 0, 1, 1"));
    capture.wait_for_level(0.0);
}

#[test]
fn renders_without_a_sound_server() {
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @audio s s.glsl", "0, step(0.5, iTime), texture(s, vec2(0.75)).r > 0.55, 1"),
    );
    write_sound_pass(&directory, 0.5);
    let desktop = Desktop::launch_window(directory, "a.glsl");
    desktop.wait_for_color([0, 255, 255]);
    desktop.wait_for_log("cannot open the speakers");
}

#[test]
fn microphone_is_captured_only_while_allowed() {
    let server = SoundServer::start_daemon();
    // The tone is at the center frequency of bin 100.
    server.directory.run_shell("ffmpeg -v error -f lavfi -i sine=f=2153.32:d=120 -ac 2 tone.wav");
    let _player = server.spawn_client("paplay --latency-msec=50 tone.wav 2>/dev/null");
    let level = |bin: usize| format!("texelFetch(m, ivec2({bin}, 0), 0).r");
    let has_tone = format!("{} > 0.5 && {} < 0.3", level(100), level(300));
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @audio m mic", &format!("0, {has_tone}, {} == 0.0, 1", level(100))),
    );
    let rendered = |options: &str| {
        let line =
            format!("{} glyphtoy render a.glsl --size 1x1 -o - {options}", server.format_environment());
        image::load_from_memory(&directory.expect_status(0, &line).stdout).unwrap().into_rgb8()[(0, 0)].0
    };
    wait_until("`render` captures the tone", || rendered("--devices") == GREEN);
    assert_eq!(rendered(""), BLUE);
    directory.assert_fails("render a.glsl --devices -o a.png", &["a.glsl:1", "cannot open the microphone"]);

    let desktop = Desktop::launch_with_environment(directory, &server.format_environment(), "a.glsl");
    desktop.wait_for_color(BLUE);
    desktop.wait_for_log("the microphone is disabled");
    let (x, y) = desktop.find_color(ALLOW_COLOR, IMAGE_CORNER);
    assert!(!server.is_recording());
    for (is_allowed, color) in [(true, GREEN), (false, BLUE), (true, GREEN)] {
        desktop.click_until(x + 50, y + 10, || server.is_recording() == is_allowed);
        desktop.wait_for_color(color);
        desktop.find_color(if is_allowed { OPEN_COLOR } else { ALLOW_COLOR }, IMAGE_CORNER);
    }

    drop(server);
    desktop.wait_for_log("the audio input stream failed");
    desktop.wait_for_color(BLUE);
}
