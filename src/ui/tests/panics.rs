//! Tests that a panic on a background thread is reported, and that the thread processes the next request.

use std::sync::Arc;

use super::*;

/// Creates a red sketch that triggers the fail point `name`.
fn create_panicking_sketch(name: &str) -> String {
    format!("// panic in {name}\n{}", create_solid_sketch(RED))
}

#[test]
fn loader_and_checker_report_a_panic_and_process_the_next_save() {
    for name in ["loader", "checker"] {
        let mut window = TestWindow::from_files(&[("a.glsl", &create_panicking_sketch(name))]);
        window.wait_for_diagnostic(&format!("fail point {name}"));
        window.write_file("a.glsl", &create_sketch("float one = 1;", "0, one, 0, 1"));
        window.wait_for_color(GREEN);
        window.wait_for_diagnostic("browsers do not convert");
    }
}

#[test]
fn history_writer_reports_a_panic_and_stores_the_next_version() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_panicking_sketch("history"))]);
    window.wait_for_notice("fail point history");
    window.write_file("a.glsl", &create_solid_sketch(GREEN));
    window.wait_for_versions(1);
}

#[test]
fn store_reports_a_panic_and_stores_the_next_edit() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_panicking_sketch("store"))]);
    window.move_caret_after("store");
    window.type_text("!");
    window.wait_for_notice("fail point store");
    window.press_keys("Ctrl+A");
    window.type_text("// 2");
    window.wait_until("the text is stored", |window| window.is_stored("// 2"));
}

#[test]
fn prober_translates_the_next_version_after_a_panic() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_panicking_sketch("prober"))]);
    window.wait_for_color(RED);
    window.click_widget("Source");
    let center = window.wait_for_widget("Picture").center();
    window.drag_pointer(center, center);
    window.wait_for_widget("This sketch cannot give values");
    window.write_file("a.glsl", &create_sketch("", "0, 1, 0, 1").replace("  c =", "  float d = 2.0;\n  c ="));
    window.wait_for_widget("Line 3: d 2.0");
}

#[test]
fn session_and_mixer_threads_continue_after_a_panic() {
    let directory = create_directory(&[
        ("a.glsl", &create_sketch("", "oops")),
        ("s.glsl", "vec2 mainSound(float t) { return vec2(0); }"),
    ]);
    let mut settings = testing::create_settings(&directory.path().join(".data"));
    settings.on_load = Arc::new(|diagnostics, _| {
        assert!(!diagnostics.iter().any(|diagnostic| diagnostic.is_error()), "on_load failed")
    });
    settings.open_speakers = |_| panic!("open_speakers failed");
    let files = Files::open(&directory.path().join("a.glsl"), None).unwrap();
    let mut window = TestWindow::open_with_settings(files, settings, directory);
    window.wait_for_notice("on_load failed");
    window.write_file("a.glsl", &create_sketch("// @audio a s.glsl", "0, 1, 0, 1"));
    window.wait_for_color(GREEN);
    window.wait_for_notice("open_speakers failed");
    window.wait_until("the waveform is mixed", |window| {
        window.get_session().lock_session().playback.sound.get_waveform().is_some()
    });
}
