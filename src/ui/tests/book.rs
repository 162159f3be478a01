use super::*;

#[test]
fn book_navigation_and_saves_select_page_and_step() {
    let page = |title: &str, color| {
        format!("# {title}\n\nAbout {title}.\n\n```glsl name=a\n{}```\n", create_solid_sketch(color))
    };
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("1.md"), page("Red", RED)).unwrap();
    fs::write(directory.path().join("2.md"), page("Green", GREEN)).unwrap();
    let mut window = TestWindow::open_in(Files::open(directory.path(), None).unwrap(), directory);
    let is_displayed = |window: &TestWindow, text: &str, color| {
        window.harness.query_by_label(text).is_some() && window.get_color() == Some(color)
    };
    window.wait_until("the first page", |window| is_displayed(window, "About Red.", RED));
    window.harness.get_by_label("Next page").click();
    window.wait_until("the second page runs", |window| is_displayed(window, "About Green.", GREEN));
    window.write_file("1.md", &page("Blue", BLUE));
    window.wait_until("the saved page runs", |window| is_displayed(window, "About Blue.", BLUE));
}

#[test]
fn the_lesson_panel_shows_equation_numbers_and_one_image_variant() {
    let directory = tempfile::tempdir().unwrap();
    let prose = r#"$$\begin{equation} a \end{equation}$$ $$\begin{equation} b \label{b} \end{equation}$$

See \eqref{b}<span hidden> secretly</span>.

<img src="a.png#gh-light-mode-only" alt="light"><img src="a.png#gh-dark-mode-only" alt="dark">"#;
    let path = directory.path().join("a.md");
    fs::write(&path, format!("{prose}\n\n```glsl\n{}```\n", create_solid_sketch(RED))).unwrap();
    let mut window = TestWindow::open_in(Files::open(&path, None).unwrap(), directory);
    window.wait_until("the reference is displayed", |window| {
        window.harness.query_by_label("See (2).").is_some()
    });
    let is_displayed = |label| window.harness.query_by_label(label).is_some();
    assert_eq!(["b   (2)", "[dark]", "[light]"].map(is_displayed), [true, true, false]);
}
