//! Writing output never destroys the user's existing files.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::*;

const LONG_RECORDING: &str = "record a.glsl --size 64x48 --duration 9999";

fn create_animated_sketch() -> TestDirectory {
    TestDirectory::with_file("a.glsl", make_sketch("// @loop 1", "sin(p + 6.2831853 * iTime), 0, 1"))
}

fn list_hidden_names(directory: &TestDirectory) -> Vec<String> {
    directory.list_names("").into_iter().filter(|name| name.starts_with('.')).collect()
}

#[test]
fn no_command_overwrites_an_input_even_through_links() {
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @texture t 1.png\n#include \"b\"\n// @loop 1", "0"),
    );
    directory.write_file("b", "// included");
    image::RgbImage::new(2, 2).save(directory.get_path("1.png")).unwrap();
    directory.run_shell("ln 1.png hard.png && ln -s 1.png soft.gif && ln -s . here && cp 1.png 0.png");
    let before = directory.run_shell("cksum *.png b");
    for arguments in [
        "render a.glsl -o 1.png",
        "render a.glsl -o b",
        "render a.glsl -o hard.png",
        "bake a.glsl --uniform t -o here/1.png",
        "record a.glsl -o soft.gif",
        "record a.glsl -o %d.png",
        "record a.glsl -o %d.png --fps 1",
    ] {
        directory.assert_fails(arguments, &["the sketch reads that file"]);
    }
    assert_eq!(directory.run_shell("cksum *.png b"), before);
}

#[test]
fn read_only_output_is_not_overwritten() {
    let directory = create_animated_sketch();
    for (name, arguments) in [("a.png", "render a.glsl -o a.png"), ("3.png", "record a.glsl -o %d.png")] {
        directory.write_file(name, "kept");
        fs::set_permissions(directory.get_path(name), PermissionsExt::from_mode(0o444)).unwrap();
        directory.assert_fails(arguments, &["read-only"]);
        assert_eq!(directory.read_text(name), "kept");
    }
}

#[test]
fn sighup_terminates_a_recording_except_under_nohup() {
    for (prefix, status) in [("nohup", 0), ("env --default-signal=HUP", 130)] {
        let directory = create_animated_sketch();
        directory.run_shell("mkfifo a.y4m");
        let line = format!("exec {prefix} glyphtoy record a.glsl --size 320x240 -o a.y4m 2>log");
        let mut recording = ChildGuard(directory.build_shell(&line).spawn().unwrap());
        let mut pipe = fs::File::open(directory.get_path("a.y4m")).unwrap();
        send_signal("HUP", recording.0.id());
        if status == 0 {
            std::io::copy(&mut pipe, &mut std::io::sink()).unwrap();
        }
        assert_eq!(recording.0.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn recording_is_recovered_when_the_final_rename_fails() {
    let directory = create_animated_sketch();
    // This ffmpeg wrapper creates a directory at the output path while it runs.
    directory.write_file("bin/ffmpeg", "#!/bin/sh\nmkdir a.mp4\nPATH=${PATH#*:} exec ffmpeg \"$@\"");
    let line = "chmod +x bin/ffmpeg; ! PATH=bin:$PATH glyphtoy record a.glsl --size 64x48 -o a.mp4 2>&1";
    assert_contains(&directory.run_shell(line), &["cannot write a.mp4", "a-recovered.mp4"]);
    assert_eq!(
        directory.run_shell("ffprobe -v error -of csv=p=0 -show_entries stream=nb_frames a-recovered.mp4"),
        "60\n"
    );
}

#[test]
fn shorter_recording_replaces_the_whole_sequence_and_no_other_file() {
    let directory = create_animated_sketch();
    let record = |options: &str| directory.run_ok(&format!("record a.glsl --size 8x8 -o f/%d.png {options}"));
    directory.write_file("f/2027.png", "unrelated");
    record("--fps 5");
    record("--fps 5 --frames 0..2");
    assert_eq!(directory.list_names("f").len(), 6);
    assert_contains(&record("--fps 2"), &["3 later frame"]);
    assert_eq!(directory.list_names("f"), ["0.png", "1.png", "2027.png"]);
}

#[test]
fn a_shorter_recording_removes_only_its_own_unmodified_frames() {
    let directory = create_animated_sketch();
    let record =
        |fps: u32| directory.run_ok(&format!("record a.glsl --size 8x8 -o scans/%d.png --fps {fps}"));
    for replace_frame in [
        "echo notes > scans/3.png",
        "glyphtoy render a.glsl --size 8x8 -o scans/3.png",
        "mv scans/3.png linked.png && ln -s ../linked.png scans/3.png",
        // Simulates an editor that modifies the image and preserves the text chunk.
        "{ head -c -66 scans/0.png; tail -c 66 scans/3.png; } > edited && mv edited scans/3.png",
    ] {
        directory.run_shell("rm -rf scans");
        record(5);
        directory.run_shell(replace_frame);
        let expected = directory.read_bytes("scans/3.png");
        assert_contains(&record(2), &["the 1 later frame", "scans/3.png is not removed"]);
        assert_eq!(directory.list_names("scans"), ["0.png", "1.png", "3.png", "4.png"], "{replace_frame}");
        assert_eq!(directory.read_bytes("scans/3.png"), expected);
    }

    directory.run_shell("rm scans/*; for index in 0 1 2 3; do echo scan > scans/$index.png; done");
    record(2);
    assert_eq!(directory.run_shell("cat scans/2.png scans/3.png"), "scan\nscan\n");
}

#[test]
fn partial_directory_with_the_same_process_id_does_not_conflict() {
    let directory = create_animated_sketch();
    directory.run_shell(
        "mkdir .glyphtoy-$$-0.partial && exec glyphtoy record a.glsl --size 8x8 --frames 0..1 -o %d.png",
    );
    assert!(directory.get_path("0.png").exists());
    assert_eq!(list_hidden_names(&directory).len(), 1);
}

#[test]
fn killed_recordings_leave_no_hidden_frames() {
    let directory = create_animated_sketch();
    let start = || {
        let recording =
            directory.build_command(&format!("{LONG_RECORDING} -o %d.png")).stderr(Stdio::null()).spawn();
        let recording = ChildGuard(recording.unwrap());
        wait_until("frames are written", || {
            list_hidden_names(&directory).iter().any(|name| directory.list_names(name).len() > 200)
        });
        recording
    };
    drop(start());
    wait_until("all recording processes exit", || directory.list_processes().is_empty());
    assert_eq!(list_hidden_names(&directory), [""; 0]);

    // If the worker is killed too, only a later run can clean up.
    let recording = start();
    directory.list_processes().into_iter().for_each(|process| send_signal("STOP", process));
    let record_later = || {
        directory.run_shell("touch -d yesterday .glyphtoy-*");
        directory.run_ok("record a.glsl --size 8x8 -o a.y4m");
        list_hidden_names(&directory).len()
    };
    assert_eq!(record_later(), 1, "the frames of a running recording are not removed");
    let workers = directory.list_processes().into_iter().filter(|&process| process != recording.0.id());
    workers.for_each(|process| send_signal("KILL", process));
    drop(recording);
    assert_eq!(record_later(), 0);
}
