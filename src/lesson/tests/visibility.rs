//! Tests of hidden HTML and of comments that CommonMark or Org would display.

use super::*;

#[test]
fn hidden_elements_are_dropped_with_their_content() {
    assert_hidden(
        "a.md",
        &[
            "<div hidden>secret</div> shown",
            "<DIV HIDDEN=\"until-found\"><div>secret</div>secret</DIV> shown",
            "<p style=\"color: red; DISPLAY : none !important\">secret</p>\n\nshown",
            "shown <span style='visibility:hidden'>*secret* [a](secret.md) $secret$</span>",
            "<div hidden>\n\n## secret\n\n- secret[^a]\n\n| secret |\n| - |\n\n</div>\n\nshown\n\n[^a]: secret",
            "shown <div hidden>secret\n\nsecret</div>",
            "<ul><li hidden>secret<ul><li>secret</ul><li>shown</ul>",
            "<table><tr><td hidden>secret</tr></table>\n\nshown",
            "<b><div hidden></b>secret</div>\n\nshown",
            "<img hidden src=secret.png alt=secret> shown",
            "<article hidden>secret</article><template>secret</template>shown",
            "<pre>shown<span hidden>secret</span></pre>",
            "## shown <span hidden>secret</span>",
            "<video controls src=a.mp4>secret</video> shown",
            &format!("{}<div hidden><div></div>secret</div>shown", "<div>".repeat(50)),
        ],
    );
    assert_hidden(
        "a.org",
        &[
            "#+html: <div hidden>\nsecret\n* secret\n#+html: </div>\nshown",
            "shown @@html:<span hidden>@@secret@@html:</span>@@",
            "#+html: <!--\nsecret\n#+html: secret -->\nshown",
            "#+attr_html: :style display: none\n- secret\n\n\nshown",
            "#+attr_html: :hidden t\n#+begin_note\nsecret\n#+end_note\nshown",
        ],
    );
    assert_pages("a.md", &[("<p style=\"--display:none\" aria-hidden=true>a</p>", "p(a)")]);
}

#[test]
fn an_unclosed_hidden_element_warns_and_does_not_hide_footnotes() {
    let lesson = read_lesson("a.md", "a[^n]\n\n<div hidden>\n\nb\n\n[^n]: note");
    assert_eq!(format_page(&lesson, 0), "p(a^1)Footnotes(Footnote(p(note)))");
    assert_eq!(
        format_diagnostics(&lesson),
        ["a.md:3 unclosed HTML element or comment: subsequent text is omitted"]
    );
}

#[test]
fn comment_spanning_paragraphs_is_dropped_with_a_warning() {
    for text in ["a\n\né\t<!-- secret\n- secret\n--> shown", "\n\n> - shown *a* <!-- secret\n\nsecret -->"] {
        assert_hidden("a.md", &[text]);
        assert_eq!(
            format_diagnostics(&read_lesson("a.md", text)),
            ["a.md:3 inline HTML comment crosses a paragraph boundary"]
        );
    }
}

#[test]
fn only_an_unescaped_unmatched_comment_opening_warns() {
    let expected_warning = "a.md:1 this `<!--` has no matching `-->`, so the text after it is published";
    for text in ["a <!-- b", "a <!-- b\n\n```\nc --> d\n```", "a <!-- b\n\nc\n\n<!-- d -->\n\ne --> f"] {
        assert_eq!(format_diagnostics(&read_lesson("a.md", text)), [expected_warning], "{text}");
    }
    assert_eq!(format_diagnostics(&read_lesson("a.md", "`<!--` \\<!-- &lt;!--\n\nb -->")), [""; 0]);
    assert_eq!(read_lesson("a.org", "a <!-- b -->\n\n=<!--=").diagnostics.len(), 1);
}
