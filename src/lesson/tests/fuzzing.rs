//! Fuzzes the parsers with random token sequences. No parser may panic, and every page must be valid.

use std::collections::HashSet;

use proptest::prelude::*;

use super::*;
use crate::base::testing::{generate_unspaced_tokens, make_seeded_config};
use crate::lesson::node::visit_nodes;
use crate::listing::languages::highlight_language;

const MARKDOWN: &str = "\n¦\n\n¦ ¦    ¦é¦a¦---\n¦+++\n¦title: ¦= ¦&a ¦*¦**¦~~¦`¦\n```¦glsl¦{¦}¦#¦\n# ¦,¦:¦\"¦\n> ¦[!¦]¦[¦](¦)¦![¦[^a]¦\n[^a]: ¦\
                        \n:::¦\n!!! a\n¦\n- ¦[x] ¦\n1. ¦|¦\n|-|\n¦$¦$$¦<¦>¦</¦<!--¦-->¦<div>¦<div hidden>¦</div>¦<video a>¦\\eqref{¦<details>¦<pre>¦<script>¦<b>¦</b>¦<li>¦<h2 id=a>¦\
                        <a href=¦<img src=¦<?¦<![CDATA[¦&¦amp;¦%¦/¦..¦a.md¦http://a.b¦name=a¦diff=a.md#a¦solution=a";
const ORG: &str = "\n¦\n\n¦ ¦  ¦\t¦é¦a¦1¦\n* ¦\n** ¦TODO ¦ :export:¦ :ARCHIVE:¦\n:PROPERTIES:\n:EXPORT_FILE_NAME: ¦\n:END:\n¦\n:a:¦\n: ¦\n#+¦\
                   \n#+name: a¦\n#+caption: ¦\n#+RESULTS:¦\n#+begin_src glsl¦\n#+end_src\n¦\n#+begin_a\n¦\n#+end_a\n¦\n#+begin_diff :from a\n¦\
                   \n#+end_diff\n¦\n#+begin_verse\n¦\n#+end_verse\n¦\n#+MACRO: a ¦\n#+OPTIONS: ^:t \\n:t¦\n#+LINK: a ¦\n#+html: ¦{{{a¦}}}¦\n- ¦\n1. ¦ :: ¦\
                   [@¦[X]¦\n|¦|¦-¦+¦*¦/¦=¦_¦^¦{¦}¦(¦)¦[¦]¦[[¦][¦]]¦[fn:¦:¦,¦<¦>¦<<¦>>¦@@html:¦@@¦<b>¦</b>¦$¦\\¦\\(¦\\)¦\\begin{a}¦\\end{a}¦\
                   src_¦call_¦file:¦::¦http:¦.png¦#";
const CODE: &str = "\n¦ ¦é¦a¦if¦1¦\"¦'¦`¦\"\"\"¦\\¦/*¦*/¦//¦#¦;¦--¦<!--¦-->¦<¦(";

fn assert_valid(lesson: &Lesson) {
    assert!(lesson.diagnostics.iter().all(|diagnostic| diagnostic.to_string().contains("-->")));
    for page in &lesson.document.pages {
        assert_eq!(page.nodes.len(), page.lines.len());
        assert!(page.address.split('/').all(|name| !name.is_empty() && name != ".."), "{}", page.address);
        let mut anchors = HashSet::from([&page.heading_anchor]);
        visit_nodes(&page.nodes, &mut |node| {
            if let Node::Anchor(anchor) | Node::Element(Tag::Heading { anchor, .. }, _) = node {
                assert!(anchors.insert(anchor), "duplicate anchor `{anchor}`");
            }
        });
    }
}

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn markdown_parser_accepts_any_input(text in generate_unspaced_tokens(MARKDOWN)) {
        assert_valid(&read_lesson("a.md", &text));
    }

    #[test]
    fn org_parser_accepts_any_input(text in generate_unspaced_tokens(ORG)) {
        assert_valid(&read_lesson("a.org", &text));
    }

    #[test]
    fn summary_is_parsed_or_rejected(text in generate_unspaced_tokens(MARKDOWN)) {
        if let Ok(lesson) = Lesson::from_assets(&mut create_assets(&[("SUMMARY.md", &text), ("a.md", &text)])) {
            assert_valid(&lesson);
        }
    }

    #[test]
    fn highlighting_preserves_every_character(text in generate_unspaced_tokens(CODE), language in "c|js|py|lua|elisp|html|diff") {
        let lines = highlight_language(&language, &text).unwrap();
        prop_assert_eq!(lines.len(), text.lines().count());
        for (line, runs) in text.lines().zip(lines) {
            prop_assert_eq!(runs.into_iter().map(|(bytes, _)| &line[bytes]).collect::<String>(), line);
        }
    }
}
