use super::*;

#[test]
fn hides_content_that_emacs_does_not_export() {
    assert_hidden(
        "a.org",
        &[
            "shown @@comment:secret@@ @@latex:secret@@ {{{comment(secret)}}} @@html:<!-- secret -->@@",
            "#+MACRO: note\nshown {{{note(secret)}}}",
            "# secret\n#+BEGIN_COMMENT\nsecret\n#+end_comment\n#+LATEX: secret\nshown",
            "#+begin_export latex\nsecret\n#+end_export\n#+begin_export html\nshown\n#+end_export",
            "#+header: :exports none\n#+begin_src sh\nsecret\n#+end_src\n\n#+RESULTS:\n: secret\nshown",
            "#+begin_src sh\nshown\n#+end_src\n#+RESULTS[abc]:\n:results:\nsecret\n:end:",
            "#+begin_src sh :exports results\nsecret\n#+end_src\n#+RESULTS:\n: shown",
            "#+RESULTS: a\n| secret |\n\nshown\n#+name: a\n#+begin_src sh :exports none\n#+end_src",
            "#+CALL: a() :exports none\n\n#+RESULTS:\n: secret\n\nshown",
            "#+PROPERTY: header-args:sh :exports none\n#+begin_src sh\nsecret\n#+end_src\n#+begin_src c\nshown\n#+end_src",
            "* shown\n:PROPERTIES:\n:header-args+: :exports none\n:END:\n** b\n#+begin_src sh\nsecret\n#+end_src",
            "shown src_sh[:exports none]{secret} {{{results(secret)}}} src_sh{secret} call_a(secret)",
            "* shown\nDEADLINE: <2020-01-01 secret>\n:PROPERTIES:\n:A: secret\n:END:\n:NOTES:\nsecret\n:END:",
            "* shown :ARCHIVE:\nsecret\n** secret",
            "#+EXCLUDE_TAGS: mine\n* shown\n* secret :a:mine:\n** secret\n* secret :noexport:\n* TODO [#A] COMMENT secret",
            "shown[fn:1]\n* COMMENT a\n** b\n#+TITLE: secret\n[fn:1] secret",
            "secret\n* shown\n** a :export:\n** secret\n* secret",
            "#+OPTIONS: tasks:done f:nil |:nil\n* TODO secret\n* DONE shown[fn::secret]\n| secret |",
            "shown[fn:1]\n* a :noexport:\n[fn:2] secret\n* Footnotes\nsecret\n[fn:1] b\n\n[fn:3] secret",
            "#+caption: secret\n#+begin_src glsl :exports none\n#+end_src\nshown",
            "#+caption: shown @@comment:secret@@\n[[https://a.org/b.png]]",
            "| ! | secret |\n| # | shown |\n#+TBLFM: secret",
            "* secret @@comment:secret@@ :noexport:\n* a @@comment:secret@@\n** shown\n:PROPERTIES:\n:EXPORT_FILE_NAME: b\n:END:",
        ],
    );
    let files =
        [("a.org", "#+SETUPFILE: b.setup\n* Mine :private:\n* Ours"), ("b.setup", "#+EXCLUDE_TAGS: private")];
    assert_eq!(format_page(&Lesson::from_assets(&mut create_assets(&files)).unwrap(), 0), "h2#ours(Ours)");
}

#[test]
fn tables_keep_every_cell_in_its_column() {
    assert_pages(
        "a.org",
        &[
            ("| a | b |\n|-+-|\n|   | 1 |\n| <l> | <r> |", "Table(Row(th(a)th(b))Row(td()td(1)))"),
            ("|-|\n| a |\n|-|", "Table(Row(td(a)))"),
            (
                "x\n#+NAME: t\n#+CAPTION: *Costs*\n| a |\n[[t]]",
                "p(x)Table(TableCaption(Table 1: Strong(Costs))Row(td(a)))p(<index.html#t>(1))",
            ),
        ],
    );
}

#[test]
fn inline_markup_follows_emacs() {
    assert_pages(
        "a.org",
        &[
            (
                "*a /b/* a*b* =*c*= u_time x^{2} -- \\alpha{}s",
                "p(Strong(a Emphasis(b)) a*b* `*c*` u_time xSuperscript(2) – αs)",
            ),
            ("$5 or $6, $x$ and \\(y\\)\\\\\nz", "p($5 or $6, math(x) and math(y)<br> z)"),
            (
                "(https://a.org/K_(x)), <mailto:a@b.c>.",
                "p((<https://a.org/K_(x)>(https://a.org/K_(x))), <mailto:a@b.c>(mailto:a@b.c).)",
            ),
            (
                "#+LINK: w https://w.org/%s\n#+MACRO: hi Hi, /$1/\n[[w:A][{{{hi(a\\, b)}}}]]",
                "p(<https://w.org/A>(Hi, Emphasis(a, b)))",
            ),
            (
                "a[fn:x] b[fn::*c*]\n\n[fn:x] One\ntwo.\n\nThree.\n\n\nOut.",
                "p(a^1 b^2)p(Out.)Footnotes(Footnote(p(One two.)p(Three.))Footnote(p(Strong(c))))",
            ),
        ],
    );
}

#[test]
fn lists_and_blocks_follow_emacs() {
    assert_pages(
        "a.org",
        &[
            ("- [X] a\n  b\n  1. c\n- d\n\n\n- e", "List(Item([x] a bList(Item(c)))Item(d))List(Item(e))"),
            ("- a :: b", "Definitions(Term(a)Definition(b))"),
            ("- a\n  #+begin_example\n,* b\n  #+END_EXAMPLE\n- c", "List(Item(apre(* b))Item(c))"),
            (
                "#+NAME: e\n\\begin{equation}\na=b\n\\end{equation}",
                "math(\\begin{equation}\na=b\n\\end{equation})",
            ),
            (
                "#+hugo_paired_shortcodes: %notice cmd\n#+begin_cmd\n# ls /a/ *b*\n#+end_cmd",
                "pre(# ls /a/ *b*)",
            ),
            (
                "#+attr_shortcode: :style warning :title Mind it\n#+begin_notice\n/Hot/\n#+end_notice",
                "Warning(CalloutTitle(Mind it)p(Emphasis(Hot)))",
            ),
            ("#+attr_shortcode: :file ~/.rc\n#+begin_edit\na=b\n#+end_edit", "Caption(`~/.rc`)pre(a=b)"),
            (
                "#+attr_shortcode: :href https://a.org\n#+begin_button\nGo\n#+end_button",
                "p(<https://a.org>(Go))",
            ),
            (
                "#+begin_details\n#+begin_summary\nWhy\n#+end_summary\nSo.\n#+end_details",
                "Details(Summary(Why)p(So.))",
            ),
        ],
    );
}

#[test]
fn links_resolve_to_headings_targets_and_blocks() {
    let text = "[[*Two words]] [[#own]] [[here][x]] [[id:42][y]] [[disc]] [[gone]]\n\
                * TODO Two words [1/2] :tag:\n<<here>>\n* Other\n:PROPERTIES:\n:CUSTOM_ID: own\n:ID: 42\n:END:\n\
                #+NAME: disc\n#+BEGIN_SRC glsl\n#+end_src";
    let lesson = read_lesson("a.org", text);
    let expected = "p(<index.html#two-words-12>(Two words [1/2]) <index.html#own>(Other) <index.html#here>(x) \
                    <index.html#own>(y) <index.html#disc>(disc) <>(gone))";
    assert_eq!(format_nodes(&lesson, &lesson.document.pages[0].nodes[..1]), expected);
    assert_eq!(
        format_diagnostics(&lesson),
        ["a.org:1 broken link: this file has no heading or target `gone`"]
    );
}

#[test]
fn diff_block_body_is_the_unnamed_side() {
    let text = "#+NAME: a\n#+begin_shader\nold\n#+end_shader\n\
                #+attr_diff: :from a\n#+begin_diff\nnew\n#+end_diff\n#+begin_diff :to a\nolder\n#+end_diff";
    let lesson = read_lesson("a.org", text);
    let rows = |index| -> Vec<String> {
        let hunk = lesson.compute_comparison_diff(index).unwrap().hunks.remove(0);
        hunk.iter().map(|row| row.segments[0].text.clone()).collect()
    };
    assert_eq!([rows(0), rows(1)], [["old", "new"], ["older", "old"]]);
}

#[test]
fn rejects_exponential_macro_expansion() {
    let lesson = read_lesson("a.org", "#+MACRO: a {{{a}}}{{{a}}}\n{{{a}}}");
    assert!(format_diagnostics(&lesson).iter().any(|message| message.contains("exceeds the limit")));
}
