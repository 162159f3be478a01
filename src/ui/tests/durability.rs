//! Tests that edits are stored before they are dropped from memory, or else that the window prompts.

use super::*;

const STEPS: &str = "```glsl name=one\nvoid main() {\n  gl_FragColor = vec4(0.2, 0, 0, 1);\n}\n```\n\n\
                     ```glsl name=two\nvoid main() {\n  gl_FragColor = vec4(0, 0.4, 0, 1);\n}\n```\n";

fn create_black_sketch() -> String {
    create_sketch("", "0, 0, 0, 1")
}

fn create_page() -> String {
    format!("# Page\n\n```glsl\n{}```\n", create_black_sketch())
}

impl TestWindow {
    /// Opens a black sketch, with a regular file blocking the data subdirectory `name`.
    fn open_with_blocked_storage(name: &str) -> Self {
        let directory =
            create_directory(&[("a.glsl", &create_black_sketch()), (&format!(".data/{name}"), "")]);
        Self::open_path(directory, "a.glsl")
    }

    /// Edits the black sketch so that it draws red.
    fn type_red(&mut self) {
        self.move_caret_after("vec4(0");
        self.type_text("1");
        self.wait_for_color(RED);
    }

    pub(super) fn reopen_path(self, path: &str) -> Self {
        let Self { harness, directory } = self;
        drop(harness);
        Self::open_path(directory, path)
    }

    fn has_quit(&self) -> bool {
        matches!(self.get_session().lock_session().exit, Some(SessionExit::Quit))
    }

    pub(super) fn is_stored(&self, text: &str) -> bool {
        let directories = fs::read_dir(self.resolve_path(".data/unsaved")).into_iter().flatten().flatten();
        let mut files = directories.flat_map(|directory| fs::read_dir(directory.path()).unwrap()).flatten();
        files.any(|file| fs::read_to_string(file.path()).is_ok_and(|json| json.contains(text)))
    }
}

#[test]
fn quit_prompts_while_store_fails_and_stores_text_after_recovery() {
    let mut window = TestWindow::open_with_blocked_storage("unsaved");
    window.type_red();
    window.press_keys("Ctrl+Q");
    window.click_widget("Cancel");
    assert!(!window.has_quit());
    window.type_text("+1");
    assert!(window.get_editor_text().contains("01+1"), "expected the editor to regain focus");
    fs::remove_file(window.resolve_path(".data/unsaved")).unwrap();
    window.press_keys("Ctrl+Q");
    assert!(window.has_quit());
    window.reopen_path("a.glsl").wait_for_color(RED);
}

#[test]
fn quit_prompt_saves_or_drops_the_text_as_chosen() {
    for (button, expected) in
        [("Save and quit", create_sketch("", "01, 0, 0, 1")), ("Quit anyway", create_black_sketch())]
    {
        let mut window = TestWindow::open_with_blocked_storage("unsaved");
        window.type_red();
        window.press_keys("Ctrl+Q");
        window.click_widget(button);
        assert!(window.has_quit());
        assert_eq!(window.read_file("a.glsl"), expected);
    }
}

#[test]
fn opening_another_file_prompts_while_store_fails() {
    let mut window = TestWindow::open_with_blocked_storage("unsaved");
    window.type_red();
    let files = Files::in_memory("b.glsl", &create_solid_sketch(BLUE));
    window.get_session().lock_session().send_command(SessionCommand::Attempt(LossyAction::Open(files)));
    window.wait_for_widget("Open anyway");
    assert_eq!(window.take_opened_name(), None);
    window.click_widget("Open anyway");
    assert_eq!(window.take_opened_name().unwrap(), "b.glsl");
}

#[test]
fn failed_store_write_is_retried_without_another_edit() {
    let mut window = TestWindow::open_with_blocked_storage("unsaved");
    window.type_red();
    window.wait_for_notice("unsaved");
    fs::remove_file(window.resolve_path(".data/unsaved")).unwrap();
    window.wait_until("the text is stored", |window| window.is_stored("01, 0"));
}

#[test]
fn discard_prompts_when_history_cannot_store_text() {
    let tour = Files::in_memory("tour.glsl", &create_black_sketch());
    let tour = TestWindow::open_in(tour, tempfile::tempdir().unwrap());
    for mut window in [tour, TestWindow::open_with_blocked_storage("history")] {
        window.type_red();
        window.click_widget("Discard");
        window.click_widget("Cancel");
        assert!(window.get_editor_text().contains("01, 0"));
        window.click_widget("Discard");
        window.click_widget("Discard anyway");
        window.wait_for_color([0; 3]);
    }
}

#[test]
fn conflict_resolution_prompts_when_history_cannot_store_external_text() {
    let mut window = TestWindow::open_with_blocked_storage("history");
    window.type_red();
    window.write_file("a.glsl", &create_solid_sketch(BLUE));
    window.click_widget("Keep mine");
    window.click_widget("Keep mine anyway");
    window.press_keys("Ctrl+S");
    assert_eq!(window.read_file("a.glsl"), create_sketch("", "01, 0, 0, 1"));
}

#[test]
fn dragged_number_is_saved_from_another_step() {
    let mut window = TestWindow::from_files(&[("a.md", STEPS)]);
    window.click_widget("Source");
    window.drag_first_number(-120.0);
    window.wait_for_color([20, 0, 0]);
    window.press_keys("Down");
    window.wait_for_color([0, 102, 0]);
    window.drag_first_number(-120.0);
    window.click_widget("Reset");
    window.press_keys("Ctrl+S");
    assert_eq!(window.read_file("a.md"), STEPS.replace("0.2", "0.08"));
}

#[test]
fn dragged_number_is_stored_until_it_is_written() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_sketch("", "0.2, 0, 0, 1"))]);
    window.drag_first_number(-120.0);
    window.wait_until("the number is stored", |window| window.is_stored("0.08"));
    window.click_widget("Write");
    window.wait_until("the stored copy is removed", |window| !window.is_stored("0.08"));
    window.wait_for_versions(2);
    window.drag_first_number(-40.0);
    window.wait_for_color([10, 0, 0]);
    window.reopen_path("a.glsl").wait_for_color([10, 0, 0]);
}

#[test]
fn number_dragged_back_to_its_saved_value_is_saved_as_displayed() {
    let text = create_sketch("", "0.08, 0, 0, 1");
    let mut window = TestWindow::from_files(&[("a.glsl", &text)]);
    window.move_caret_after("0.08");
    window.press_keys("Backspace Backspace");
    window.type_text("2");
    window.wait_for_color([51, 0, 0]);
    window.drag_first_number(-120.0);
    window.press_keys("Ctrl+S");
    assert_eq!(window.read_file("a.glsl"), text);
}

#[test]
fn renamed_directory_is_not_recreated_and_its_text_is_recovered() {
    let directory = create_directory(&[("old/a.glsl", &create_black_sketch())]);
    let mut window = TestWindow::open_path(directory, "old/a.glsl");
    window.type_red();
    fs::rename(window.resolve_path("old"), window.resolve_path("new")).unwrap();
    window.press_keys("Ctrl+S");
    assert!(!window.resolve_path("old").exists());
    window.wait_for_widget("File name");
    window.click_widget("Cancel");
    window.press_keys("F12");
    window.wait_for_notice("no longer exists");
    window.reopen_path("new/a.glsl").wait_for_color(RED);
}

#[test]
fn unsaved_text_moves_between_a_book_and_its_page() {
    let pages = [("book/SUMMARY.md", "[A](part/a.md)\n[B](b.md)\n"), ("book/b.md", "# B\n")];
    let directory = create_directory(&[pages[0], pages[1], ("book/part/a.md", &create_page())]);
    let mut window = TestWindow::open_path(directory, "book");
    window.click_widget("Source");
    window.wait_for_color([0; 3]);
    window.type_red();
    window.click_widget("File");
    window.click_widget("b.md");
    window.move_caret_after("# B");
    window.type_text("ravo");

    let mut window = window.reopen_path("book/part/a.md");
    window.wait_for_color(RED);
    window.move_caret_after("01, 0");
    window.type_text("1");
    let mut window = window.reopen_path("book");
    window.wait_for_color([255, 255, 0]);
    window.press_keys("Ctrl+S");
    assert_eq!(window.read_file("book/part/a.md"), create_page().replace("0, 0, 0", "01, 01, 0"));
    assert_eq!(window.read_file("book/b.md"), "# Bravo\n");
    window.wait_until("no stored copy remains", |window| !window.is_stored("format"));
}

#[test]
fn forced_exit_prints_the_text_that_cannot_be_stored() {
    let directory = create_directory(&[("a.glsl", &create_black_sketch()), (".data/unsaved", "")]);
    let (sender, messages) = std::sync::mpsc::channel();
    let mut settings = testing::create_settings(&directory.path().join(".data"));
    settings.on_load = std::sync::Arc::new(move |diagnostics, _| {
        diagnostics.iter().for_each(|diagnostic| sender.send(diagnostic.to_string()).unwrap())
    });
    let files = Files::open(&directory.path().join("a.glsl"), None).unwrap();
    TestWindow::open_with_settings(files, settings, directory).type_red();
    assert!(messages.try_iter().any(|message| message.contains("c = vec4(01, 0, 0, 1);")));
}
