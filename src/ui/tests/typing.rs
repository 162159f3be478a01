use super::*;
use crate::ui::source::get_editor_id;

impl TestWindow {
    pub(super) fn get_editor_text(&self) -> String {
        self.harness.state().view.source.buffer.text().into()
    }

    /// Moves the caret after the first occurrence of `text`, using the find bar.
    pub(super) fn move_caret_after(&mut self, text: &str) {
        self.wait_until("the editor has text", |window| window.harness.state().view.source.has_text());
        if !self.harness.ctx.memory(|memory| memory.has_focus(get_editor_id())) {
            self.press_keys("E");
        }
        self.press_keys("Ctrl+Home Ctrl+F");
        self.type_text(text);
        self.press_keys("Escape Right");
    }

    fn history_contains(&self, text: &str) -> bool {
        let session = self.get_session().lock_session();
        session
            .history
            .versions
            .iter()
            .any(|version| version.files.values().any(|contents| contents.contains(text)))
    }
}

#[test]
fn typing_updates_image_and_only_ctrl_s_writes_file() {
    let text = format!("\u{feff}{}", create_sketch("", "0, 0, 0, 1").replace('\n', "\r\n"));
    let mut window = TestWindow::from_files(&[("a.glsl", &text)]);
    window.wait_for_versions(1);
    window.move_caret_after(", 1);");
    window.press_keys("Enter");
    window.type_text("c.r = ste");
    window.press_keys("Tab");
    window.wait_until("the error is in the panel", |window| window.has_label("Problem: `a.glsl:"));
    assert_eq!(
        window.harness.query_all_by_label_contains("undeclared").count(),
        1,
        "expected no diagnostic over the image"
    );
    window.type_text("(0.0, 1.0);");
    window.wait_for_color(RED);
    assert_eq!(window.read_file("a.glsl"), text);
    assert_eq!(window.get_session().lock_session().history.versions.len(), 1);
    window.press_keys("Ctrl+S");
    assert_eq!(window.read_file("a.glsl"), text.replace(";", ";\r\n  c.r = step(0.0, 1.0);"));
    window.wait_for_versions(2);
    window.press_keys("Ctrl+Slash");
    window.wait_for_color([0; 3]);
    window.press_keys("Ctrl+Z");
    window.wait_for_color(RED);
    assert!(window.get_session().lock_session().edits.unsaved.0.is_empty());
}

#[test]
fn editor_captures_unmodified_keys_until_escape() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_solid_sketch(RED))]);
    window.wait_for_color(RED);
    window.click_widget("Code");
    window.press_keys("P");
    assert!(!window.harness.state().view.is_bare);
    window.press_keys("Escape P");
    assert!(window.harness.state().view.is_bare);
}

#[test]
fn includes_and_lesson_blocks_are_editable() {
    let step =
        |name, color| format!("```glsl name={name}\n{}```\n", create_sketch("#include \"lib.glsl\"", color));
    let lesson = step("a", "K, 0, 0, 1") + "\nProse.\n\n" + &step("b", "0, 0, K, 1");
    let mut window = TestWindow::from_files(&[("a.md", &lesson), ("lib.glsl", "#define K 1")]);
    window.wait_for_color(RED);
    window.click_widget("Source");
    window.move_caret_after("vec4(0, 0");
    window.type_text("1");
    window.wait_for_color([0, 255, 255]);
    window.click_widget("File");
    window.click_widget("lib.glsl");
    window.move_caret_after("K 1");
    window.type_text("-1");
    window.wait_for_color(GREEN);
    window.press_keys("Ctrl+S");
    assert_eq!(window.read_file("a.md"), lesson.replace("(0, 0, K", "(0, 01, K"));
    assert_eq!(window.read_file("lib.glsl"), "#define K 1-1");
}

#[test]
fn dragged_number_is_merged_into_typed_text() {
    let text = create_sketch("", "0.2, 0, 0, 1");
    let mut window = TestWindow::from_files(&[("a.glsl", &text)]);
    window.drag_first_number(-120.0);
    window.wait_for_color([20, 0, 0]);
    window.move_caret_after("0.08, 0");
    window.type_text("+1");
    window.wait_for_color([20, 255, 0]);
    window.drag_first_number(-40.0);
    window.wait_for_color([10, 255, 0]);
    window.press_keys("W");
    assert_eq!(window.read_file("a.glsl"), text);
    window.press_keys("Ctrl+S");
    assert_eq!(window.read_file("a.glsl"), create_sketch("", "0.04, 0+1, 0, 1"));
}

#[test]
fn external_save_preserves_both_versions() {
    let text = create_sketch("// head", "0, 0, 0, 1");
    let mut window = TestWindow::from_files(&[("a.glsl", &text)]);
    window.move_caret_after("vec4(0");
    window.type_text("1");
    window.wait_for_color(RED);
    window.write_file("a.glsl", &text.replace("head", "theirs"));
    window.wait_until("the external save is merged", |window| {
        window.get_editor_text() == create_sketch("// theirs", "01, 0, 0, 1")
    });

    let theirs = create_sketch("// theirs", "0, 1, 0, 1");
    window.write_file("a.glsl", &theirs);
    window.wait_for_widget("Keep mine");
    window.press_keys("Ctrl+S");
    assert_eq!(window.read_file("a.glsl"), theirs);
    window.click_widget("Keep mine");
    window.press_keys("Ctrl+S");
    assert_eq!(window.read_file("a.glsl"), create_sketch("// theirs", "01, 0, 0, 1"));
    window.wait_until("the external text is in the history", |window| window.history_contains("(0, 1, 0"));

    window.move_caret_after("vec4(01");
    window.type_text("+7");
    window.write_file("a.glsl", &create_solid_sketch(BLUE));
    window.click_widget("Take theirs");
    window.wait_for_color(BLUE);
    window.wait_until("the typed text is in the history", |window| window.history_contains("01+7"));
}

#[test]
fn recovered_text_opens_at_first_changed_line() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_sketch("", "0, 0, 0, 1"))]);
    window.move_caret_after("vec4(0");
    window.type_text("1");
    window.wait_for_color(RED);
    let mut window = window.reopen_path("a.glsl");
    window.wait_for_color(RED);
    assert_eq!(window.harness.state().view.source.buffer.get_caret_line(), 2);
}

#[test]
fn the_built_in_sketch_is_saved_under_a_new_name() {
    let files = Files::in_memory("tour.glsl", &create_sketch("", "0, 0, 0, 1"));
    let mut window = TestWindow::open_in(files, tempfile::tempdir().unwrap());
    window.move_caret_after("vec4(0");
    window.type_text("1");
    window.wait_for_color(RED);
    window.write_file("taken.glsl", "mine");
    for name in ["taken.glsl", "new.glsl"] {
        window.press_keys("Ctrl+S");
        window.click_widget("File name");
        window.press_keys("Ctrl+A");
        window.type_text(window.resolve_path(name).to_str().unwrap());
        window.press_keys("Enter");
    }
    assert_eq!(window.read_file("taken.glsl"), "mine");
    assert_eq!(window.read_file("new.glsl"), create_sketch("", "01, 0, 0, 1"));
    assert_eq!(window.take_opened_name().unwrap(), "new.glsl");
}

#[test]
fn overlay_scrolls_to_saved_change_and_accepts_typing_without_panel() {
    let long = |color| "\n".repeat(200) + &create_sketch("", color) + &"\n".repeat(200);
    let mut window = TestWindow::from_files(&[("a.glsl", &long("0, 0, 0, 1"))]);
    window.wait_for_versions(1);
    window.press_keys("P O");
    window.wait_for_widget("Overlay from line 1");
    window.write_file("a.glsl", &long("0, 1, 0, 1"));
    window.wait_until("the overlay displays the change", |window| window.has_label("Overlay from line 19"));
    window.press_keys("E End Left Left Left Left Left");
    window.type_text("+1");
    window.wait_for_color([0, 255, 255]);
}
