use super::*;

fn create_book_assets(files: &[(&str, &str)]) -> MemoryAssets {
    files.iter().fold(MemoryAssets::new("SUMMARY.md"), |assets, (name, text)| assets.with_file(name, text))
}

fn read_book(files: &[(&str, &str)]) -> Lesson {
    Lesson::from_assets(&mut create_book_assets(files)).unwrap()
}

/// Formats each table of contents entry, indented by its depth, with its page's path.
fn format_contents(lesson: &Lesson) -> Vec<String> {
    let describe = |entry: &crate::lesson::document::ContentsEntry| {
        let address = entry.page.map_or("", |page| &lesson.document.pages[page].address);
        format!("{}{}={address}", "-".repeat(entry.depth), entry.label)
    };
    lesson.document.contents.iter().map(describe).collect()
}

#[test]
fn reads_directory_in_natural_order_without_drafts() {
    let lesson = read_book(&[
        ("10-ten.md", "# Ten"),
        ("2-two.org", "#+TITLE: Two"),
        ("readme.md", "# Start"),
        ("3-part/b.md", ""),
        ("3-part/README.md", "# Part"),
        ("4-more/c.md", "# C"),
        ("4-more/c.org", "#+TITLE: C too"),
        ("5-plans/d.md", "---\ndraft: true\n---"),
        ("_notes.md", ""),
        ("_old/e.md", ""),
        ("pictures/f.png", ""),
    ]);
    let expected = [
        "Start=index.html",
        "Two=2-two.html",
        "Part=3-part/README.html",
        "-b=3-part/b.html",
        "4-more=",
        "-C=4-more/c.html",
        "-C too=4-more/c-2.html",
        "Ten=10-ten.html",
    ];
    assert_eq!(format_contents(&lesson), expected);
    assert_eq!(lesson.title, "Start");
}

#[test]
fn a_summary_lists_the_pages_as_in_mdbook() {
    let summary =
        "# Summary\n\n[Hello](hi.md)\n\n# Part\n\n- [One](./a/my%20one.md)\n  - [Soon]()\n- [Gone](gone.md)";
    let lesson = read_book(&[
        ("book.toml", "[book]\ntitle = \"Shapes\""),
        ("src/SUMMARY.md", summary),
        ("src/hi.md", "# Hi"),
        ("src/a/my one.md", ""),
        ("src/unlisted.md", ""),
    ]);
    assert_eq!(
        format_contents(&lesson),
        ["Hello=index.html", "Part=", "One=a/my one.html", "-Soon=", "Gone="]
    );
    assert_eq!(
        (&*lesson.title, &lesson.document.pages[0].aliases[..]),
        ("Shapes", &["hi.html".to_owned()][..])
    );
    assert_eq!(
        format_diagnostics(&lesson),
        ["src/SUMMARY.md:9 cannot read src/gone.md: there is no such file"]
    );
}

#[test]
fn reports_invalid_manifest_at_its_line() {
    let error = Lesson::from_assets(&mut create_book_assets(&[("book.toml", "[book]\ntitle = Shapes\n")]))
        .err()
        .unwrap();
    assert!(error.to_string().contains("book.toml:2"), "{error}");
}

#[test]
fn resolves_links_and_warns_about_broken_links() {
    let links = "[1](../one.md#A-b) [2](/one.html) [3](three.org) [4](../a.pdf#page=2) ![](/x.png?raw=true)\n\
                 [5](../one.md#no) [6](../key.txt)";
    let lesson = read_book(&[
        ("one.md", "# One\n## A b"),
        ("part/two.md", links),
        ("part/three.org", "[[file:../one.md::#a-b]] [[./two.md][t]]"),
        ("a.pdf", ""),
        ("key.txt", ""),
        ("static/x.png", ""),
    ]);
    let expected = "p(<index.html#a-b>(1) <index.html>(2) <part/three.html>(3) <file a.pdf>(4) image(file static/x.png)\
                    <index.html#no>(5) <../key.txt>(6))";
    assert_eq!(format_page(&lesson, 2), expected);
    assert_eq!(format_page(&lesson, 1), "p(<index.html#a-b>(../one.md) <part/two.html>(t))");
    let expected_warnings = [
        "part/two.md:2 broken link: ../one.md has no heading or target `no`",
        "part/two.md:2 broken link: `../key.txt` is not part of the site",
    ];
    assert_eq!(format_diagnostics(&lesson), expected_warnings);
}

#[test]
fn block_names_are_page_scoped_and_resolve_across_pages() {
    let one = format!("```glsl name=n\nfloat one;\n```\n```glsl name=disc\n#include \"n\"\n{SHADER}```");
    let two = "```glsl name=n\nfloat two;\n```\n```glsl name=disc diff=../one.md#disc\n#include \"one.md#disc\"\n```";
    let files = [("one.md", one.as_str()), ("z/two.md", two)];
    let lesson = read_book(&files);
    assert_eq!(
        (list_step_names(&lesson), format_diagnostics(&lesson)),
        (vec!["one.md#disc", "z/two.md#disc"], vec![])
    );
    let step = lesson.find_step(Some("z/two.md#disc")).unwrap();
    let sketch = lesson.load_sketch(step, &mut create_book_assets(&files)).unwrap();
    assert_eq!(&*sketch.sources[2].text, "float one;\n");
    assert!(lesson.compute_block_diff(step).is_some());
    assert!(lesson.find_step(Some("disc")).unwrap_err().message.contains("2 steps called `disc`"));
}

#[test]
fn standalone_chapter_imports_referenced_blocks() {
    let one = format!("secret\n```glsl name=disc\n{SHADER}```");
    let two = "```glsl name=ring diff=one.md#disc\n#include \"one.md#disc\"\n```";
    let lesson = Lesson::from_assets(&mut create_assets(&[("two.md", two), ("one.md", &one)])).unwrap();
    assert_eq!(
        (list_step_names(&lesson), format_diagnostics(&lesson), lesson.is_book()),
        (vec!["ring"], vec![], false)
    );
}

#[test]
fn an_ox_hugo_file_has_a_page_for_each_named_heading() {
    let page =
        |heading: &str, name: &str| format!("{heading}\n:PROPERTIES:\n:EXPORT_FILE_NAME: {name}\n:END:\n");
    let text = [
        "#+hugo_section: /garden\n",
        &page("* Seeds", "seeds"),
        "[[/garden/trees/oak/][a]] [[/garden/trees/][b]] [[*Bark][c]] [[/garden/no/][d]]\n",
        "* All trees\n:PROPERTIES:\n:EXPORT_HUGO_SECTION_FRAG: trees\n:END:\n",
        &page("** Trees", "_index"),
        &page("** Oak", "oak"),
        "*** Bark\n",
        &page("** TODO Elm", "elm"),
        &page("* Out", "../../out"),
    ];
    let lesson = read_lesson("a.org", &text.concat());
    assert_eq!(
        format_contents(&lesson),
        ["Seeds=index.html", "Trees=trees/index.html", "-Oak=trees/oak.html", "Out=out.html"]
    );
    let expected = "p(<trees/oak.html>(a) <trees/index.html>(b) <trees/oak.html#bark>(c) </garden/no/>(d))";
    assert_eq!((format_page(&lesson, 0), lesson.diagnostics.len()), (expected.into(), 1));
    assert_eq!(format_page(&lesson, 2), "h2#bark(Bark)");
}

#[test]
fn ox_hugo_files_get_distinct_paths_and_resolve_site_root() {
    let file = |section: &str, text: &str| {
        let page = |stars, name| format!("{stars} {name}\n:PROPERTIES:\n:EXPORT_FILE_NAME: {name}\n:END:\n");
        format!(
            "#+hugo_base_dir: ../hugo\n#+hugo_section: {section}\n{}{text}\n{}",
            page("*", "index"),
            page("**", "more")
        )
    };
    let lesson = read_book(&[
        ("org/a.org", &file("one", "[[/two/more/index.html][x]] [[/p.png]]")),
        ("org/b.org", &file("two", "#+begin_index\nindex\n#+end_index")),
        ("hugo/static/p.png", ""),
    ]);
    assert_eq!(format_page(&lesson, 0), "p(<org/b/more.html>(x) image(file hugo/static/p.png))");
    assert_eq!(format_page(&lesson, 2), "Subpages(Item(<org/b/more.html>(more)))");
}

#[test]
fn links_of_cached_page_are_resolved_again() {
    let mut cache = crate::lesson::ParseCache::default();
    let mut read = |first: &str| {
        let files = [("a.md", first), ("b.md", "- [x](a.md#top-part)\n  ```glsl name=own\n  ```")];
        let lesson = Lesson::read_with_cache(&mut create_book_assets(&files), &mut cache).unwrap();
        (format_page(&lesson, 1), lesson.diagnostics.len())
    };
    let expected = "List(Item(<index.html#top-part>(x)shader(b.md#own)))";
    assert_eq!(read("```glsl\n```\n## Top part"), (expected.into(), 0));
    assert_eq!(read("## Another"), (expected.into(), 1));
}

#[test]
fn rejects_book_that_exceeds_the_page_limit() {
    let mut assets = (0..2001)
        .fold(create_book_assets(&[]), |assets, number| assets.with_file(&format!("{number}.md"), ""));
    assert!(Lesson::from_assets(&mut assets).err().unwrap().message.contains("2,000 pages"));
}

#[test]
fn rejects_malformed_summary_links() {
    let summary = "- [One](01 one.md)\n- [Two](<02 two.md>) [new]\n  - [*Three*] (3.md)\n- [Four][4]\n- [Five](5.md\n\n\
                   [Six](0 6.md)\n\n<!-- [Seven](0 7.md) -->";
    let lesson = read_book(&[("SUMMARY.md", summary), ("02 two.md", "")]);
    let error = |line| format!("SUMMARY.md:{line} invalid Markdown link: this line references no page");
    assert_eq!(format_diagnostics(&lesson), [1, 3, 4, 5, 7].map(error));
    assert_eq!(format_contents(&lesson), ["Two=index.html"]);
}

#[test]
fn a_summary_link_to_a_missing_heading_warns() {
    let lesson =
        read_book(&[("SUMMARY.md", "- [A](a.md)\n  - [B](a.md#b)\n  - [C](a.md#c)"), ("a.md", "## B")]);
    let anchors: Vec<_> = lesson.document.contents.iter().map(|entry| entry.anchor.as_deref()).collect();
    assert_eq!(anchors, [None, Some("b"), None]);
    assert_eq!(format_diagnostics(&lesson), ["SUMMARY.md:3 broken link: a.md has no heading or target `c`"]);
}
