use egui::OutputCommand;

use super::{GREEN, RED, TestWindow, create_sketch};

/// Clicks `button` and returns the copied text. Runs one pass at a time, because each pass resets the output
/// commands.
fn click_and_read_clipboard(window: &mut TestWindow, button: &str) -> String {
    let center = window.wait_for_widget(button).center();
    window.move_pointer(center);
    let mut copied = String::new();
    for pressed in [true, false] {
        let (button, modifiers) = (egui::PointerButton::Primary, egui::Modifiers::NONE);
        window.harness.event(egui::Event::PointerButton { pos: center, button, pressed, modifiers });
        window.harness.step();
        for command in &window.harness.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                copied.clone_from(text);
            }
        }
    }
    copied
}

#[test]
fn copy_includes_current_control_values() {
    let mut window =
        TestWindow::from_files(&[("a.glsl", &create_sketch("// @slider iGo 0 1 0", "1.0 - iGo, iGo, 0, 1"))]);
    window.wait_for_color(RED);
    window.move_slider_to_end("iGo");
    window.wait_for_color(GREEN);
    let copied = click_and_read_clipboard(&mut window, "Copy for Shadertoy (C)");
    assert!(copied.contains("const float iGo = 1.0;") && copied.contains("mainImage"), "{copied}");
}

#[test]
fn copies_each_tab_separately() {
    let image_pass = create_sketch("// @buffer t b.glsl", "texture(t, p)");
    let mut window =
        TestWindow::from_files(&[("a.glsl", &image_pass), ("b.glsl", &create_sketch("", "0, 1, 0, 1"))]);
    window.wait_for_color(GREEN);
    window.press_keys("C");
    assert!(click_and_read_clipboard(&mut window, "Copy Buffer A").contains("vec4(0, 1, 0, 1)"));
    assert!(click_and_read_clipboard(&mut window, "Copy Image").contains("#define t iChannel0"));
    window.click_widget("Done");
    assert!(!window.has_label("Copy Image"));
}

#[test]
fn reports_feature_that_cannot_be_exported() {
    let mut window = TestWindow::from_files(&[(
        "a.glsl",
        &create_sketch("// @sdf t A", "0, 1, 0, textureProj(t, p.xyy)"),
    )]);
    window.wait_for_color(GREEN);
    assert_eq!(click_and_read_clipboard(&mut window, "Copy for Shadertoy (C)"), "");
    window.wait_for_notice("read directly");
}
