use crate::lessons::make_step;
use crate::support::*;

fn create_book() -> TestDirectory {
    let directory = TestDirectory::with_file(
        "book/one.md",
        "# One\n\n".to_owned() + &make_step("name=disc", "", "1, 0, 0, 1"),
    );
    directory.write_file(
        "book/part/two.md",
        "# Two\n\n".to_owned() + &make_step("name=disc diff=one.md#disc", "", "0, 1, 0, 1"),
    );
    directory
}

#[test]
fn every_command_accepts_a_directory() {
    let directory = create_book();
    assert_contains(&directory.run_ok("check book"), &["book: ok (2 steps)"]);
    assert_eq!(directory.render_color("book --step part/two.md#disc"), GREEN);
    directory.run_ok("build book -o site --size 8x8");
    assert_contains(&directory.read_text("site/index.html"), &["rel=\"next\" href=\"part/two.html\""]);
    assert_contains(
        &directory.read_text("site/part/two.html"),
        &["href=\"../index.html\"", "src=\"../posters/", "from one.md#disc"],
    );
    directory.write_file("book/part/two.md", make_step("", "", "oops"));
    directory.assert_fails("check book", &["book/part/two.md:4"]);
    directory.write_file("empty/a.txt", "");
    directory.assert_fails("check empty", &["empty has no pages"]);
}

#[test]
fn build_lists_its_inputs_and_copies_only_allowed_file_types() {
    let directory = TestDirectory::with_file("a.md", "[a](<my paper.pdf>) [b](b.glsl) [c](c.txt) [d](d.pdf)");
    for name in ["my paper.pdf", "b.glsl", "c.txt"] {
        directory.write_file(name, format!("text of {name}"));
    }
    std::os::unix::fs::symlink("c.txt", directory.get_path("d.pdf")).unwrap();
    let messages = directory.run_ok("build a.md -o site");
    assert_contains(
        &messages,
        &["built from:\n  a.md\n  b.glsl\n", "  my paper.pdf\n", "`c.txt` is not part of the site"],
    );
    assert_eq!(
        directory.run_shell("grep -rh '^text of' site | sort"),
        "text of b.glsl\ntext of my paper.pdf\n"
    );
}

#[test]
fn hidden_content_is_excluded_from_every_output_file() {
    let directory = create_book();
    directory.write_file("book/a.md", "shown <!-- SECRET -->\n\n[^a]: SECRET");
    directory.write_file(
        "book/b.org",
        "#+begin_src glsl :exports none\n// SECRET\n#+end_src\n* SECRET :noexport:\n[[./SECRET.pdf]]",
    );
    directory.write_file("book/SECRET/c.md", "---\ndraft: true\n---\nSECRET");
    directory.write_file("book/_d.md", "SECRET");
    directory.write_file("book/SECRET.pdf", "SECRET");
    directory.run_ok("build book -o site --size 8x8");
    directory.expect_status(1, "grep -r SECRET site");
    std::os::unix::fs::symlink("SECRET.pdf", directory.get_path("book/e.md")).unwrap();
    directory.assert_fails("build book -o site", &["`e.md` resolves to SECRET.pdf"]);
}

#[test]
fn only_pages_with_formulas_load_the_math_font() {
    let directory = TestDirectory::with_file("book/a.md", "Plain.");
    directory.write_file("book/b.md", "Plain too.");
    directory.run_ok("build book -o site");
    assert!(!directory.get_path("site/glyphtoy-math.css").exists());
    directory.write_file("book/b.md", "$\\sqrt{x}$");
    directory.run_ok("build book -o site");
    assert!(
        directory.read_text("site/b.html").contains("glyphtoy-math.css")
            && !directory.read_text("site/index.html").contains("math")
    );
}

#[test]
fn a_second_lesson_does_not_replace_the_first() {
    let directory = TestDirectory::with_file("notes/a.md", "# First");
    directory.write_file("notes/b.md", "# Second");
    directory.write_file("other/a.md", "# Third");
    directory.run_ok("build notes/a.md -o site");
    for other in ["notes/b.md", "other/a.md", "other"] {
        directory.assert_fails(
            &format!("build {other} -o site"),
            &["contains another lesson, \"First\"", "as a book"],
        );
    }
    directory.write_file("notes/a.md", "# Retitled");
    directory.run_ok("build notes/a.md -o site");
    directory.run_shell("mv notes moved");
    directory.run_ok("build moved/a.md -o site");
    directory.run_ok("build moved -o site");
    directory.run_shell("rm site/index.html");
    directory.run_ok("build other/a.md -o site");
    assert!(!directory.get_path("site/b.html").exists());
}

#[test]
fn a_second_figure_does_not_replace_the_first() {
    let directory = create_book();
    directory.run_ok("build book --step one.md#disc --embed -o figure --size 8x8");
    directory.assert_fails(
        "build book --step part/two.md#disc --embed -o figure --size 8x8",
        &["contains the figure `one.md#disc`"],
    );
}

#[test]
fn updates_a_site_with_a_format_1_manifest() {
    let directory = TestDirectory::with_file("a.md", "# New");
    let hash = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(b"old"));
    directory.write_file("site/index.html", "old");
    directory.write_file("site/posters/old.jpg", "old");
    let manifest =
        serde_json::json!({ "format": 1, "files": { "index.html": hash, "posters/old.jpg": hash } });
    directory.write_file("site/.glyphtoy-site.json", manifest.to_string());
    directory.run_ok("build a.md -o site");
    assert!(
        directory.read_text("site/index.html").contains("New")
            && !directory.get_path("site/posters").exists()
    );
}

#[test]
fn the_bundled_book_has_no_warning() {
    assert!(!TestDirectory::new().run_ok("check \"$SHADERS/book\"").contains("warning"));
}
