//! Runs the examples in the README and docs/ verbatim.

use comrak::nodes::NodeValue;

use crate::support::*;

fn list_pages() -> Vec<std::path::PathBuf> {
    let docs = get_repo_path("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().unwrap() == "md").chain([get_repo_path("README.md")]).collect()
}

fn parse_nodes(page: &std::path::Path) -> Vec<NodeValue> {
    let (arena, text) = (comrak::Arena::new(), std::fs::read_to_string(page).unwrap());
    let root = comrak::parse_document(&arena, &text, &comrak::Options::default());
    root.descendants().map(|node| node.data().value.clone()).collect()
}

/// A block whose fence names a file is saved under that name and checked. `console` blocks are run.
#[test]
fn every_example_runs() {
    let mut count = 0;
    for page in list_pages() {
        let directory = TestDirectory::new();
        directory.run_shell("cp -r \"$SHADERS\" shaders");
        for node in parse_nodes(&page) {
            let NodeValue::CodeBlock(block) = node else { continue };
            let (info, body) = (block.info, block.literal);
            match info.split_once(' ') {
                // A pass without `mainImage` is checked with the example that references it.
                Some((_, name)) if body.contains("mainCubemap(") && !body.contains("mainImage(") => {
                    directory.write_file(name, body);
                }
                Some((_, name)) => {
                    directory.write_file(name, body);
                    assert!(
                        !directory.run_ok(&format!("check {name}")).contains("warning"),
                        "{name} in {}",
                        page.display()
                    );
                }
                None if &*info == "console" => body
                    .lines()
                    .filter_map(|line| line.strip_prefix("$ "))
                    .for_each(|command| drop(directory.expect_status(0, command))),
                None => {
                    assert!(
                        ["sh", "text", "json", "lua", "toml", "elisp"].contains(&&*info),
                        "{info} in {} is not checked",
                        page.display()
                    );
                    continue;
                }
            }
            count += 1;
        }
    }
    assert!(count > 10);
}

#[test]
fn every_relative_link_resolves() {
    for page in list_pages() {
        for node in parse_nodes(&page) {
            let (NodeValue::Link(link) | NodeValue::Image(link)) = node else { continue };
            let path = link.url.split('#').next().unwrap();
            assert!(
                path.contains("://") || page.with_file_name(path).exists(),
                "{path} in {}",
                page.display()
            );
        }
    }
}

#[test]
fn templates_build_without_warnings() {
    let directory = TestDirectory::new();
    for name in ["a.glsl", "a.md", "a.org"] {
        directory.run_ok(&format!("new {name}"));
        assert!(!directory.run_ok(&format!("build {name} -o {name}-site --size 32x18")).contains("warning"));
    }
}
