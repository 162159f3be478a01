//! Tests that keys, clicks and errors are routed to the expected target.

use super::*;

#[test]
fn find_in_the_overlay_searches_without_editing() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_solid_sketch(RED))]);
    window.wait_for_color(RED);
    window.press_keys("P E Ctrl+F");
    window.type_text("255");
    assert_eq!(window.get_editor_text(), create_solid_sketch(RED));
    window.wait_for_widget("1 of 2");
    window.press_keys("Escape");
    window.type_text("0");
    window.wait_for_color([0; 3]);
}

#[test]
fn edit_shortcut_focuses_a_page_of_a_book_without_a_summary() {
    for page in ["# Prose\n".into(), format!("```glsl\n{}```\n", create_solid_sketch(RED))] {
        let mut window =
            TestWindow::open_path(create_directory(&[("1.md", &page), ("book.toml", "[book]\nsrc='.'")]), "");
        window.wait_until("the book loads", |window| {
            window.get_session().lock_session().loads.latest.as_ref().is_some()
        });
        window.press_keys("E P");
        assert!(!window.harness.state().view.is_bare);
        window.type_text("x");
        assert_eq!(window.get_editor_text().replacen('x', "", 1), page);
        assert_ne!(window.get_editor_text(), page);
    }
}

#[test]
fn sliders_do_not_move_when_the_write_row_appears() {
    for slider_count in [2, 12] {
        let sliders: String = (0..slider_count).map(|index| format!("// @slider s{index} 0 1 0\n")).collect();
        let mut window = TestWindow::from_files(&[("a.glsl", &create_sketch(&sliders, "s1, 0, 0, 1"))]);
        let expected = window.wait_for_widget("s1");
        window.move_slider_to_end("s1");
        window.wait_for_widget("Write");
        assert_eq!(window.wait_for_widget("s1"), expected, "{slider_count} sliders");
    }
}

#[test]
fn unsaved_text_hides_only_the_errors_of_the_steps_that_use_it() {
    let create_step =
        |name, head, color| format!("```glsl name={name}\n{}```\n\n", create_sketch(head, color));
    let lesson = create_step("a", "#include \"lib.glsl\"", "K, 0, 0, 1")
        + &create_step("b", "", "oops")
        + &create_step("c", "#error unfinished", "0");
    let mut window = TestWindow::from_files(&[("a.md", &lesson), ("lib.glsl", "#define K 1")]);
    window.wait_for_color(RED);
    window.click_widget("Source");
    window.move_caret_after("(K, 0");
    window.type_text("1");
    window.click_widget("File");
    window.click_widget("lib.glsl");
    window.move_caret_after("K 1");
    window.type_text("+typo");
    window.press_keys("Escape P");
    for (error, has_mark) in [("typo", false), ("oops", true), ("unfinished", true)] {
        window.wait_for_diagnostic(error);
        assert_eq!(window.has_label("The last save is broken"), has_mark, "{error}");
        window.press_keys("Down");
    }
}
