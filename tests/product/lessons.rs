use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use crate::support::*;

pub fn make_step(attributes: &str, head: &str, color: &str) -> String {
    format!("```glsl {attributes}\n{}```\n\n", make_sketch(head, color))
}

const ORG_BOOK: &str = r#"#+TITLE: A book
#+OPTIONS: toc:nil
* Part
:PROPERTIES:
:CUSTOM_ID: part-one
:END:
** Chapter
Prose with u_time, =code=, \(x^2\) and a [[/other/page][link]].
- [X] see https://example.org/a_b, twice
#+caption: A caption
| <l> |
| cell |
#+begin_src sh :exports none
private
#+end_src
#+begin_aside
Kept words.
#+end_aside
#+name: shade
#+BEGIN_SRC glsl :exports none
  const vec3 SHADE = vec3(0, 0, 1);
#+END_SRC
#+NAME: first
#+begin_shader
void mainImage(out vec4 c, vec2 p) { c = vec4(1, 0, 0, 1); }
#+end_shader
#+NAME: second
#+attr_diff: :from first :label Now in blue :context 1
#+attr_html: :width 3
#+begin_shader
#include "shade"
void mainImage(out vec4 c, vec2 p) { c = vec4(SHADE, 1); }
#+end_shader
#+begin_diff :from first :to second
#+end_diff
#+name: script
#+begin_src js
let x;
#+end_src
#+attr_diff: :from script :to first :view diff
#+begin_diff
#+end_diff
"#;

#[test]
fn org_lesson_loads_without_modification() {
    let directory = TestDirectory::with_file("a.org", ORG_BOOK);
    assert_eq!(directory.render_color("a.org --step second"), BLUE);
    directory.assert_fails("render a.org -o a.png", &["first, second"]);
    directory.run_ok("build a.org -o site");
    let page = directory.read_text("site/index.html");
    assert_contains(
        &page,
        &[
            "<title>A book",
            "id=\"part-one\"",
            "u_time",
            "<math",
            "href=\"/other/page\"",
            "Kept words.",
            "Now in blue",
            "from first",
        ],
    );
    assert_contains(
        &page,
        &["disabled checked> see <a href=\"https://example.org/a_b\">", "A caption", "cell"],
    );
    assert!(
        ["CUSTOM_ID", "toc:nil", "private", "&#60;l", "id=\"shade"]
            .iter()
            .all(|skipped| !page.contains(skipped))
    );
    directory.write_file("a.org", ORG_BOOK.replace("vec3(0, 0, 1)", "vec3(oops)"));
    directory.assert_fails("check a.org", &["a.org:21", "oops"]);
}

#[test]
fn steps_load_from_files_and_read_blocks_as_buffers() {
    let steps = [
        make_step("name=source", "", "0, 1, 0, 1"),
        make_step("name=reader", "// @buffer t source", "texture(t, p)"),
    ];
    let directory = TestDirectory::with_file(
        "a.md",
        steps.concat() + "```glsl name=filed file=\"my steps/b.glsl\"\n```\n",
    );
    directory.write_file("my steps/b.glsl", make_sketch("", "0, 0, 1, 1"));
    assert_eq!(
        [directory.render_color("a.md --step reader"), directory.render_color("a.md --step filed")],
        [GREEN, BLUE]
    );
}

#[test]
fn each_error_is_reported_at_its_line_and_other_steps_still_load() {
    let steps = [
        ("name=a diff=b", "0"),
        ("name=b diff=a", "oops"),
        ("name=a", "0"),
        ("name=good diff=gone", "0, 1, 0, 1"),
    ];
    let directory = TestDirectory::with_file(
        "a.md",
        steps.map(|(attributes, color)| make_step(attributes, "", color)).concat(),
    );
    directory.assert_fails(
        "check a.md",
        &["cycle", "a.md:11", "oops", "a.md:15", "already used on line 1", "a.md:22", "`gone`"],
    );
    assert_eq!(directory.render_color("a.md --step good"), GREEN);
    directory.assert_fails("build a.md -o site", &["oops"]);
    assert!(!directory.get_path("site").exists());
}

#[test]
fn site_deduplicates_textures_and_zoom_tour_is_under_400_kb() {
    let steps: String = (0..50)
        .map(|index| {
            make_step(&format!("name=s{index}"), "// @sdf t A", &format!("texture(t, p / {index}.5)"))
        })
        .collect();
    let directory = TestDirectory::with_file("a.md", steps);
    directory.run_ok("build a.md -o book --size 32x18");
    assert_eq!(
        (directory.list_names("book/textures").len(), directory.list_names("book/posters").len()),
        (1, 50)
    );
    directory.run_ok("build \"$SHADERS/zoom-tour.glsl\" -o tour");
    let bytes: usize =
        directory.run_shell("find tour -type f -exec cat {} + | wc -c").trim().parse().unwrap();
    assert!(bytes < 400_000, "{bytes}");
}

#[test]
fn incremental_build_compiles_only_changed_steps_and_matches_a_clean_build() {
    let lesson = |color| {
        make_step("name=a show=c", "// @sdf t A", "texture(t, p / 9.0)") + &make_step("name=b", "", color)
    };
    let directory = TestDirectory::with_file("a.md", lesson("1"));
    let count_compiles =
        |site| directory.run_ok(&format!("build a.md -o {site} --timings")).matches("compile_ms").count();
    assert_eq!([count_compiles("site"), count_compiles("site")], [2, 0]);
    directory.write_file("a.md", lesson("0.5"));
    assert_eq!([count_compiles("site"), count_compiles("fresh")], [1, 2]);
    directory.expect_status(0, "diff -r site fresh");
    directory.expect_status(0, "rm site/posters/*");
    assert_eq!(count_compiles("site"), 2);
    directory.expect_status(0, "diff -r site fresh");
}

#[test]
fn build_modifies_only_files_that_it_generated() {
    let directory = TestDirectory::with_file("a.md", make_step("name=a", "// @sdf t A", "texture(t, p)"));
    directory.write_file("site/textures/mine.js", "mine");
    directory.run_ok("build a.md -o site");
    directory.write_file("a.md", make_step("name=a", "", "1"));
    directory.run_ok("build a.md -o site");
    assert_eq!(directory.list_names("site/textures"), ["mine.js"]);
    directory.write_file("site/index.html", "edited");
    directory.assert_fails("build a.md -o site", &["index.html already exists, and does not match"]);
    assert_eq!(directory.read_text("site/index.html"), "edited");
    directory.write_file("book/a.md", "![](../secret.png)");
    directory.write_file("secret.png", "secret");
    directory.assert_fails("build book/a.md -o other", &["outside the root", "a.md:1"]);
}

#[test]
fn serve_exposes_only_the_site_and_recompiles_only_changed_steps() {
    let lesson = |color| make_step("name=a", "", "1") + &make_step("name=b", "", color);
    let directory = TestDirectory::with_file("a.md", lesson("0.5"));
    let mut server = ChildGuard(
        directory.build_command("serve a.md --port 0 2>log").stdout(Stdio::piped()).spawn().unwrap(),
    );
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = url.trim_start_matches("http://").trim_end_matches('/');
    assert!(address.starts_with("127.0.0.1:"));
    let get = |path: &str, host: &str| {
        let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).map(|_| response).unwrap()
    };
    assert_contains(&get("/", address), &["200 OK", "<canvas"]);
    for (path, host, status) in
        [("/a.md", address, "404"), ("/../a.md", address, "404"), ("/", "example.org", "403")]
    {
        assert_contains(&get(path, host), &[status]);
    }
    directory.write_file("a.md", lesson("0.25"));
    wait_until("one step is compiled", || directory.read_text("log").contains("compiled 1 step"));
    directory.write_file("a.md", lesson("oops"));
    wait_until("the page shows the error", || get("/", address).contains("undeclared"));
}

#[test]
fn an_org_block_that_starts_with_blank_lines_keeps_its_line_numbers() {
    let directory = TestDirectory::with_file(
        "a.org",
        format!("#+begin_src glsl\n\n{}#+end_src\n", make_sketch("", "oops")),
    );
    directory.assert_fails("check a.org", &["a.org:5:"]);
}

#[test]
fn only_glsl_is_published_as_glsl() {
    let directory = TestDirectory::with_file("tax.txt", "Income 52000\n");
    std::os::unix::fs::symlink("tax.txt", directory.get_path("link.glsl")).unwrap();
    let discarded_include = "#define NOTHING(x)\nNOTHING(\n#include \"tax.txt\"\n)";
    for lesson in
        ["```glsl file=tax.txt\n```", "```glsl file=link.glsl\n```", &make_step("", discarded_include, "1")]
    {
        directory.write_file("a.md", lesson);
        directory.assert_fails("build a.md -o site", &["a.md:"]);
        assert!(!directory.get_path("site").exists());
    }
    directory.write_file("one.txt", "const float ONE = 1.0;\n");
    directory.write_file("a.md", make_step("", "#include \"one.txt\"", "ONE"));
    directory.run_ok("build a.md -o site");
}

#[test]
fn illustrations_and_solutions_are_not_steps() {
    let blocks = [
        make_step("name=task solution=answer code=folded", "", "0"),
        make_step("name=answer", "", "1"),
        make_step("name=idea run=false", "", "oops"),
        make_step("name=last", "", "1"),
    ];
    let directory = TestDirectory::with_file("a.md", blocks.concat());
    directory.assert_fails("render a.md -o a.png", &["matching steps: task, last"]);
    directory
        .write_file("b.md", make_step("solution=nothing code=open", "", "1") + "```plot x=1..0\nx\n```\n");
    directory.assert_fails("check b.md", &["`nothing`", "shown, folded or hidden", "invalid range `1..0`"]);
}
