//! Tests of which files `build` publishes, and of which sites it replaces.

use std::collections::BTreeSet;

use crate::lessons::make_step;
use crate::support::*;

#[track_caller]
fn assert_no_secret_is_published(directory: &TestDirectory) {
    directory.expect_status(1, "grep -r SECRET site >&2 || find site | grep SECRET >&2");
}

/// Runs `build` with `arguments` into an empty directory, and returns the paths that it lists.
fn list_published_files(directory: &TestDirectory, arguments: &str) -> Vec<String> {
    directory.run_shell("rm -rf site");
    let messages = directory.run_ok(&format!("build {arguments} -o site --size 8x8"));
    let lines = messages.split_once("built from:\n").unwrap().1.lines();
    lines.map_while(|line| line.strip_prefix("  ")).map(String::from).collect()
}

#[test]
fn drafts_are_excluded_with_and_without_a_summary() {
    let drafts = [
        ("SECRET-1.md", "---\ndraft: true\n---\nSECRET"),
        ("SECRET-2.md", "\u{feff}---\r\nPublished: False\r\n---\r\nSECRET"),
        ("SECRET-3.md", "+++\npublished = false\n+++\nSECRET"),
        ("SECRET-4.org", "#+DRAFT: t\nSECRET"),
        ("SECRET-5.org", "#+TITLE: SECRET\n#+draft\nSECRET"),
        ("SECRET-6.org", "#+hugo_draft: TRUE\nSECRET"),
        ("SECRET-7.org", "#+DRAFT:\nSECRET"),
    ];
    let directory =
        TestDirectory::with_file("book/a.md", "---\ndraft: false\npublished: 2020-01-01\n---\n# First");
    directory.write_file("book/b.org", "#+DRAFT: nil\n#+TITLE: Second");
    let mut summary = String::from("- [First](a.md)\n");
    for (name, text) in drafts {
        directory.write_file(&format!("book/{name}"), text);
        summary += &format!("- [SECRET]({name})\n  - [SECRET part]({name}#part)\n");
    }
    assert_eq!(list_published_files(&directory, "book"), ["book/a.md", "book/b.org"]);
    assert_no_secret_is_published(&directory);

    directory.write_file("book/SUMMARY.md", summary + "  - [Second](b.org)\n");
    assert_eq!(list_published_files(&directory, "book"), ["book/SUMMARY.md", "book/a.md", "book/b.org"]);
    assert_no_secret_is_published(&directory);
    assert_contains(&directory.read_text("site/index.html"), &["<li><a href=\"b.html\">Second"]);
    assert_contains(&directory.run_ok("check book"), &["`SECRET-1.md` is a draft", "SUMMARY.md:2"]);
}

#[test]
fn a_book_excludes_the_pages_that_git_ignores() {
    let rules = "# note.md\n*.private.md\n!keep.private.md\n/docs/top.md\nout/\n!out/kept.md\n**/deep/**/x.md\n\
                 old/**\n!old/new.md\nv[0-3a].md\nw[!a].md\n?q.md \n\\#hash.md\ndir.md/\né *.md\n";
    let directory = TestDirectory::with_file(".gitignore", rules);
    directory.write_file("docs/sub/.gitignore", "/local.md\r\n!b.private.md\r\n");
    directory.run_shell("git init -q . && mkdir -p .git/info && echo excluded.md > .git/info/exclude");
    directory.write_file(".gitconfig", "[core]\n\texcludesFile = ~/global-rules\n");
    directory.write_file("global-rules", "global.md");
    let names = "note,a.private,keep.private,sub/a.private,sub/b.private,top,sub/top,out/a,out/kept,sub/out/a,\
                 deep/x,sub/deep/a/b/x,deep/y,old/a,old/new,v2,va,v5,wa,wb,aq,aaq,#hash,dir,é a,local,sub/local,\
                 sub/more/local,excluded,global";
    for name in names.split(',') {
        directory.write_file(&format!("docs/{name}.md"), "Text.");
    }
    let environment = "env -u XDG_CONFIG_HOME -u GIT_CONFIG_GLOBAL HOME=\"$PWD\"";
    let expected =
        directory.run_shell(&format!("{environment} git ls-files --others --exclude-standard '*.md'"));
    let listed =
        directory.run_shell(&format!("{environment} glyphtoy build docs -o site 2>&1 | sed -n 's/^  //p'"));
    assert_eq!(listed.lines().collect::<BTreeSet<_>>(), expected.lines().collect());
    assert_eq!(expected.lines().count(), 13);

    directory.write_file("docs/SUMMARY.md", "- [Note](note.md)\n- [SECRET](out/a.md)");
    assert_eq!(list_published_files(&directory, "docs"), ["docs/SUMMARY.md", "docs/note.md"]);
    assert_no_secret_is_published(&directory);
    // An ignored directory that is opened explicitly is built as a normal book.
    assert_eq!(list_published_files(&directory, "docs/out"), ["docs/out/a.md", "docs/out/kept.md"]);
}

#[test]
fn hidden_html_is_excluded_from_every_output_file() {
    let directory = TestDirectory::with_file("book/b.md", "Second.");
    directory.write_file("book/SECRET.pdf", "SECRET");
    let hidden_step = make_step("name=SECRET", "// SECRET", "1");
    directory.write_file(
        "book/a.md",
        format!(
            "<div hidden>\n\n## SECRET\n\n[a](SECRET.pdf)[^a]\n\n{hidden_step}</div>\n\n[^a]: SECRET\n\n\
             <p style=\"display:none\">SECRET</p>\n\nText. <!-- SECRET\n- SECRET\n-->\n\nVisible."
        ),
    );
    assert_eq!(list_published_files(&directory, "book"), ["book/a.md", "book/b.md"]);
    assert_no_secret_is_published(&directory);
    assert_contains(&directory.read_text("site/index.html"), &["Text.", "Visible."]);
}

#[test]
fn the_printed_list_has_exactly_the_published_files() {
    let first =
        make_step("name=first diff=base.md#old", "#include \"lib.glsl\"\n#include \"draft.md#shared\"", "1");
    let directory =
        TestDirectory::with_file("book/a.md", format!("[a](paper.pdf) [b](alias.pdf)\n\n{first}"));
    directory.write_file(
        "book/b.md",
        make_step("name=second", "// @texture t pixel.png", "1") + "```glsl file=shown.glsl\n```",
    );
    directory.write_file("book/c.org", "#+begin_src glsl :file unused.glsl :exports none\n#+end_src");
    directory
        .write_file("book/base.md", "---\ndraft: true\n---\n".to_owned() + &make_step("name=old", "", "0"));
    directory
        .write_file("book/draft.md", "---\ndraft: true\n---\n```glsl name=shared\nfloat shared_value;\n```");
    directory.write_file("book/unused.md", "---\ndraft: true\n---\n");
    for name in ["lib.glsl", "shown.glsl", "unused.glsl", "paper.pdf", "notes.txt"] {
        directory.write_file(&format!("book/{name}"), "// text\n");
    }
    image::RgbImage::new(1, 1).save(directory.get_path("book/pixel.png")).unwrap();
    std::os::unix::fs::symlink("notes.txt", directory.get_path("book/alias.pdf")).unwrap();
    for (arguments, expected) in [
        ("", "a.md b.md base.md c.org draft.md lib.glsl paper.pdf pixel.png shown.glsl"),
        ("--step first", "a.md base.md draft.md lib.glsl"),
        ("--step second --embed", "b.md pixel.png"),
    ] {
        let listed = list_published_files(&directory, &format!("book {arguments}"));
        assert_eq!(listed.join(" ").replace("book/", ""), expected, "{arguments}");
    }
}

/// Creates the books `alpha/docs` and `beta/docs`, which have the same title and one common paragraph.
fn create_two_projects() -> TestDirectory {
    let directory = TestDirectory::new();
    for project in ["alpha", "beta"] {
        let text =
            format!("# Introduction\n\nWelcome.\n\nAbout {project}.\n\n## Using {project}\n\nRun {project}.");
        directory.write_file(&format!("{project}/docs/README.md"), text);
    }
    directory
}

#[test]
fn a_directory_with_the_same_name_and_title_does_not_replace_a_site() {
    let directory = create_two_projects();
    directory.run_ok("build alpha/docs -o site");
    let manifest = directory.read_text("site/.glyphtoy-site.json");
    assert!(
        !["alpha", "docs", "glyphtoy test", "folder"].iter().any(|name| manifest.contains(name)),
        "{manifest}"
    );
    directory.assert_fails("build beta/docs -o site", &["contains another lesson"]);
    directory.assert_fails("build beta/docs/README.md -o site", &["contains another lesson"]);
    // An edited clone and a complete rewrite at the same path both count as the same lesson.
    directory.run_shell("cp -r alpha clone && sed -i 's/Run/Start/' clone/docs/README.md");
    directory.run_ok("build clone/docs -o site");
    directory.write_file("clone/docs/README.md", "# Rewritten");
    directory.run_ok("build clone/docs -o site");
}

/// Builds `alpha/docs`, and rewrites the site's manifest in format 2.
fn build_format_2_site(directory: &TestDirectory) {
    directory.run_shell("rm -rf site");
    directory.run_ok("build alpha/docs -o site");
    let hash = |name: &str| format!("{:016x}", xxhash_rust::xxh3::xxh3_64(name.as_bytes()));
    let mut manifest: serde_json::Value =
        serde_json::from_str(&directory.read_text("site/.glyphtoy-site.json")).unwrap();
    manifest["format"] = 2.into();
    manifest["origin"] = serde_json::json!({ "title": "Introduction", "name": hash("SUMMARY.md"), "folder": hash("docs"), "figure": null });
    directory.write_file("site/.glyphtoy-site.json", manifest.to_string());
}

#[test]
fn a_site_with_a_format_2_manifest_is_replaced_only_by_its_own_lesson() {
    let directory = create_two_projects();
    directory.write_file(
        "alpha/docs/long.md",
        (0..20).map(|index| format!("SECRET {index}\n\n")).collect::<String>(),
    );
    build_format_2_site(&directory);
    directory.assert_fails("build beta/docs -o site", &["contains another lesson"]);
    // The lesson's title changes, and most of its text is removed.
    directory.run_shell("sed -i 's/Introduction/Retitled/' alpha/docs/README.md");
    directory.write_file("alpha/docs/long.md", "---\ndraft: true\n---");
    directory.run_ok("build alpha/docs -o site");
    assert_contains(&directory.read_text("site/index.html"), &["Retitled"]);
    assert_no_secret_is_published(&directory);

    directory.write_file("alpha/docs/README.md", "# Introduction\n\nOne paragraph.");
    build_format_2_site(&directory);
    directory.write_file("alpha/docs/README.md", "# Introduction\n\nEdited.");
    directory.run_ok("build alpha/docs -o site");
    directory.write_file("beta/docs/README.md", "# Introduction\n\nAnother paragraph.");
    directory.assert_fails("build beta/docs -o site", &["contains another lesson"]);
}
