use super::*;

const DRAGGABLE: &str =
    "\u{feff}// @slider s 0 1 0\r\nvoid main() { gl_FragColor = vec4(0.2, s, 0, 1); }\r\n";

impl TestWindow {
    pub(super) fn drag_first_number(&mut self, distance: f32) {
        let number = self.wait_for_widget("Number 1").center();
        self.drag_pointer(number, number + vec2(distance, 0.0));
    }
}

#[test]
fn overrides_are_written_to_file_only_on_request() {
    let mut window = TestWindow::from_files(&[("a.glsl", DRAGGABLE)]);
    window.wait_for_color([51, 0, 0]);
    window.drag_first_number(-120.0);
    window.wait_for_color([20, 0, 0]);
    window.move_slider_to_end("s");
    window.wait_for_color([20, 255, 0]);
    assert_eq!(window.read_file("a.glsl"), DRAGGABLE);
    window.write_file("a.glsl", &format!("{DRAGGABLE}// more\r\n"));
    window.wait_for_versions(2);
    assert_eq!(window.get_color(), Some([20, 255, 0]));
    assert!(window.has_label("Number 1"), "expected the Source tab to stay selected after the save");
    window.click_widget("Changes");
    window.wait_for_widget("+1");
    window.click_widget("Write");
    assert_eq!(
        window.read_file("a.glsl"),
        DRAGGABLE.replace("0.2", "0.08").replace("1 0", "1 1") + "// more\r\n"
    );
}

#[test]
fn earlier_versions_are_drawn_with_their_own_numbers() {
    let mut window = TestWindow::from_files(&[("a.glsl", DRAGGABLE)]);
    window.wait_for_versions(1);
    window.click_widget("Source");
    window.write_file("a.glsl", &format!("{DRAGGABLE}// more\r\n"));
    window.wait_for_versions(2);
    window.drag_first_number(-120.0);
    window.wait_for_color([20, 0, 0]);
    window.click_widget("History");
    window.click_widget("Version 1");
    window.wait_for_color([51, 0, 0]);
    window.click_widget("Version 2");
    window.wait_for_color([20, 0, 0]);
    let first = window.wait_for_widget("Version 1").center();
    window.move_pointer(first);
    window.click_widget("Compare");
    window.wait_until("the compared frame is drawn", |window| window.get_compared_color().is_some());
    assert_eq!(window.get_compared_color(), Some([51, 0, 0]));
}

#[test]
fn history_versions_can_be_viewed_compared_restored_and_exported() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_solid_sketch(RED))]);
    window.wait_for_versions(1);
    for (color, count) in [(GREEN, 2), (BLUE, 3)] {
        window.write_file("a.glsl", &create_solid_sketch(color));
        window.wait_for_versions(count);
    }
    for color in [GREEN, RED] {
        window.press_keys("Down");
        window.wait_for_color(color);
        window.press_keys("K");
    }
    assert_eq!(window.harness.get_all_by_label("Thumbnail").count(), 3);
    assert!(window.has_label("0, 0, 255"), "expected a history row to display its changed line");
    window.click_widget("Pin name");
    window.type_text("Warm");
    window.press_keys("Enter");

    let newest = window.wait_for_widget("Version 3").center();
    window.move_pointer(newest);
    window.click_widget("Compare");
    window.wait_until("the compared frame is blue", |window| window.get_compared_color() == Some(BLUE));
    assert_eq!(window.get_color(), Some(RED));

    window.wait_until("the pin has its name", |window| window.has_label("Warm"));
    window.click_widget("Export lesson");
    let lesson = window.read_file("a-lesson.md");
    assert!(lesson.contains("## Warm\n") && lesson.contains("name=step-2 diff=step-1"), "{lesson}");
    let mut exported = TestWindow::from_files(&[("a.md", &lesson)]);
    exported.wait_for_color(RED);
    exported.press_keys("Down");
    exported.wait_for_color(GREEN);

    window.click_widget("Restore");
    window
        .wait_until("the file is restored", |window| window.read_file("a.glsl") == create_solid_sketch(RED));
    window.wait_for_versions(4);
    assert_eq!(
        *window.get_session().lock_session().history.versions[2].files["a.glsl"],
        create_solid_sketch(BLUE)
    );
}

#[test]
fn restore_lists_changed_files_and_requires_confirmation() {
    let with_library = create_sketch("#include \"lib.glsl\"", "K, 0, 0, 1");
    let mut window = TestWindow::from_files(&[("a.glsl", &with_library), ("lib.glsl", "#define K 1")]);
    window.wait_for_versions(1);
    window.write_file("a.glsl", &create_solid_sketch(BLUE));
    window.wait_for_versions(2);
    window.write_file("lib.glsl", "#define K 0");
    window.press_keys("Down");
    window.click_widget("Restore");
    window.wait_for_widget("This changes a.glsl, lib.glsl.");
    window.press_keys("Escape");
    assert!(!window.has_label("This changes"));
    assert_eq!(window.read_file("lib.glsl"), "#define K 0");
    window.click_widget("Restore");
    window.click_widget("Restore 2 files");
    window.wait_until("the file is restored", |window| window.read_file("a.glsl") == with_library);
    assert_eq!(window.read_file("lib.glsl"), "#define K 1");
}

#[test]
fn a_control_keeps_its_value_while_another_step_runs() {
    let step = |name, head, color| format!("```glsl name={name}\n{}```\n", create_sketch(head, color));
    let lesson =
        step("a", "// @slider s 0 1 0", "s, 0, 1, 1") + &step("b", "// @slider s 0 9 1", "0, s, 0, 1");
    let mut window = TestWindow::from_files(&[("a.md", &lesson)]);
    window.wait_for_color(BLUE);
    window.move_slider_to_end("s");
    window.wait_for_color([255, 0, 255]);
    window.press_keys("Down");
    window.wait_for_color(GREEN);
    window.press_keys("Up");
    window.wait_for_color([255, 0, 255]);
}

#[test]
fn color_control_accepts_hex_and_unused_colors_are_hidden() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_sketch("", "iAccent, 1"))]);
    window.click_widget("iAccent");
    assert!(!window.has_label("iBackground"));
    window.click_widget("Hex");
    window.press_keys("Ctrl+A");
    window.type_text("1020ff");
    window.wait_for_color([16, 32, 255]);
}

#[test]
fn color_picker_retains_hue_when_value_is_zero() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_sketch("", "iAccent, 1"))]);
    window.click_widget("iAccent");
    let square = window.wait_for_widget("Shade");
    window.drag_pointer(square.center(), square.right_bottom() + vec2(5.0, 5.0));
    window.wait_for_color([0, 0, 0]);
    window.click_widget("Hue");
    window.drag_pointer(square.center(), square.right_top() + vec2(5.0, -5.0));
    window.wait_for_color([0, 255, 255]);
}

#[test]
fn inspector_lists_shape_by_declared_name() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_sketch("// @shape title A", "title(p)"))]);
    window.click_widget("Inspect");
    window.wait_for_widget("Inspect title");
}

#[test]
fn readout_is_above_warning_until_dismissed() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_sketch("float red = 1;", "red, 0, 0, 1"))]);
    let dismiss = window.wait_for_widget("Dismiss");
    let pixel = window.wait_for_widget("Picture").center();
    window.drag_pointer(pixel, pixel);
    let readout = |window: &TestWindow| Some(window.harness.query_by_label_contains("#ff0000")?.rect());
    window.wait_until("the readout is above the warning", |window| {
        readout(window).is_some_and(|rect| rect.bottom() < dismiss.top())
    });
    window.click_widget("Dismiss");
    window.wait_until("the readout is at the bottom", |window| {
        readout(window).is_some_and(|rect| rect.top() > dismiss.top())
    });
}

#[test]
fn record_menu_previews_aspect_ratio_and_escape_closes_only_menu() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_solid_sketch(RED))]);
    window.wait_for_color(RED);
    window.press_keys("F");
    window.click_widget("Record one loop (V)");
    window.click_widget("9:16");
    window.click_widget("Keep alpha");
    window.wait_for_widget("Record webm at 720x1280");
    let size = window.get_session().lock_session().viewport.size;
    assert!(size.width.abs_diff(size.height * 9 / 16) <= 1);
    window.press_keys("Escape");
    assert!(!window.has_label("Keep alpha") && window.harness.state().view.is_full_screen);
}

#[test]
fn bare_window_displays_only_error_indicator() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_solid_sketch(RED))]);
    window.wait_for_color(RED);
    window.write_file("a.glsl", &create_sketch("", "oops"));
    window.wait_until("the error is displayed", |window| window.has_label("oops"));
    window.press_keys("P");
    window.wait_for_widget("The last save is broken");
    assert!(!window.has_label("oops"));
}
