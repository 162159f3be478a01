use super::*;

#[test]
fn hides_comments_and_front_matter_in_any_position() {
    assert_hidden(
        "a.md",
        &[
            "<!-- secret --> <!-- secret --> shown",
            "shown <!-- secret --> too",
            "## shown <!-- secret -->",
            "<div>\n<!-- secret -->\nshown\n</div>",
            "<div>\n<!-- secret\n\nsecret\n\n```glsl\nsecret\n--> shown\n</div>",
            "- a\n  <!-- secret\n\nsecret -->\n\nshown",
            "shown\n\n<!-- secret\n\nsecret",
            "<script>\n<!-- secret -->\nshown\n</script>",
            "<pre>shown<!-- secret --></pre>",
            "| shown <!-- secret --> |\n| - |",
            "shown\n\n[//]: # (secret)",
            "shown\n\n[^a]: secret[^b]\n\n[^b]: secret",
            "shown <!-- [^a] -->\n\n[^a]: secret",
            "---\nnote: secret\n---\nshown",
            "---\nnote: not: valid: secret\n---\nshown",
            "+++\nnote = \"secret\"\n+++\nshown",
        ],
    );
}

#[test]
fn parses_plain_prose_without_false_markup() {
    assert_pages(
        "a.md",
        &[
            ("a\n\n---\nb: c\n\n---\n\nd", "p(a)<hr>p(b: c)<hr>p(d)"),
            ("---\nJust words.\n\n---\n", "<hr>p(Just words.)<hr>"),
            ("$300-$500, $HOME/$USER, from $5 to 10$.", "p($300-$500, $HOME/$USER, from $5 to 10$.)"),
            ("the $n$th of $2 x$", "p(the math(n)th of math(2 x))"),
            ("## Sets {a, b}\n## Own {#mine}", "h2#sets-a-b(Sets {a, b})h2#mine(Own)"),
            ("## A `b`!\n## A b\n## Ça va", "h2#a-b(A `b`!)h2#a-b-1(A b)h2#ça-va(Ça va)"),
            (
                "https://a.org/K_(x) https://a.org/距離",
                "p(<https://a.org/K_(x)>(https://a.org/K_(x)) <https://a.org/距離>(https://a.org/距離))",
            ),
            (
                "b[^z] a[^y] b[^Z]\n\n[^y]: Y\n[^z]: *Z*",
                "p(b^1 a^2 b^1)Footnotes(Footnote(p(Emphasis(Z)))Footnote(p(Y)))",
            ),
            ("- [x] done", "List(Item([x] done))"),
        ],
    );
}

#[test]
fn parses_callouts_in_each_dialect() {
    assert_pages(
        "a.md",
        &[
            ("> [!WARNING]\n> Hot.", "Warning(CalloutTitle(Warning)p(Hot.))"),
            ("> [!tip]- Hint\n> Look.", "Details(Summary(Hint)p(Look.))"),
            (":::tip Try it\nNow.\n:::", "Tip(CalloutTitle(Try it)p(Now.))"),
            (
                "!!! note \"Aside\"\n    One.\n\n    Two.\n\nOut.",
                "Note(CalloutTitle(Aside)p(One.)p(Two.))p(Out.)",
            ),
        ],
    );
}

#[test]
fn parses_allowlisted_html_and_escapes_the_rest() {
    assert_pages(
        "a.md",
        &[
            (
                "<details>\n<summary>Why</summary>\n\n*So.*\n\n</details>\n\nOut.",
                "Details(Summary(Why)p(Emphasis(So.)))p(Out.)",
            ),
            ("<details><summary>A</summary>\n\nb</details>\n\nc", "Details(Summary(A)p(b))p(c)"),
            (
                "<kbd>Ctrl</kbd><br>H<sub>2</sub> <b>open\n\nnext",
                "p(Key(Ctrl)<br>HSubscript(2) Strong(open))p(next)",
            ),
            ("<ul><li>a &amp; b<li>c</ul>", "List(Item(a & b)Item(c))"),
            ("<a href=\" java\tscript:x\" onclick=\"y\">z</a>", "p(<>(z))"),
            ("a <iframe src=\"x\"></iframe> vec<T>", "p(a <iframe src=\"x\"></iframe> vec<T>)"),
            ("<script>\nif (a<b) x = '<b>';\n</script>", "pre(<script>\nif (a<b) x = '<b>';\n</script>)"),
        ],
    );
    assert_eq!(
        format_diagnostics(&read_lesson("a.md", "<div>\n\n<div>\n<video>")),
        ["a.md:4 `<video>` is not supported, so it is displayed as text"]
    );
}

#[test]
fn front_matter_sets_title_and_language() {
    for text in
        ["---\ntitle: >\n  A long\n  one\nlang: he\n---\n", "+++\ntitle = 'A long one'\nlang = 'he'\n+++\n"]
    {
        let lesson = read_lesson("a.md", &format!("{text}[dead](#x)"));
        assert_eq!(
            (&*lesson.title, lesson.document.pages[0].language.as_deref()),
            ("A long one", Some("he"))
        );
        assert_eq!(lesson.diagnostics[0].place.as_ref().unwrap().line, text.lines().count() + 1);
    }
    assert_eq!(
        read_lesson("a.md", "---\nother:\n  title: No\ntitle: Rings: a start\n---\n").title,
        "Rings: a start"
    );
}

#[test]
fn accepts_glsl_info_strings_and_warns_about_unmarked_shaders() {
    let infos = [
        "GLSL",
        "glsl,editable",
        "{.glsl #a}",
        "glsl title=\"a b\"",
        "glsl {2}",
        "glsl{2}",
        "glsl:a.frag",
        "frag",
    ];
    for info in infos {
        let lesson = read_lesson("a.md", &format!("```{info}\n{SHADER}```"));
        assert_eq!((lesson.iter_steps().count(), format_diagnostics(&lesson)), (1, vec![]), "{info}");
    }
    for (info, warnings) in [("c", 1), ("", 1), ("c run=false", 0), ("glsl run=false", 0), ("glsl,ignore", 0)]
    {
        let lesson = read_lesson("a.md", &format!("```{info}\n{SHADER}```"));
        assert_eq!((lesson.iter_steps().count(), lesson.diagnostics.len()), (0, warnings), "{info}");
    }
}
