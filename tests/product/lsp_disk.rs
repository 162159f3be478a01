//! Tests of `glyphtoy lsp` with files that change on disk or are opened through symbolic links.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::lsp_client::*;
use crate::support::*;

const LIBRARY: &str = "const float gain = 0.5;\n";

/// Waits until `name` has a diagnostic that contains `expected`, or has no diagnostics if that is `None`.
fn wait_for_diagnostic(editor: &mut Editor, name: &str, expected: Option<&str>) -> Value {
    let uri = editor.get_uri(name);
    editor.notifications.clear();
    editor.wait_for_notification(|parameters| {
        let messages = collect_field(&parameters["diagnostics"], "message");
        parameters["uri"] == uri
            && expected
                .map_or(messages.is_empty(), |part| messages.iter().any(|message| message.contains(part)))
    })
}

#[test]
fn rechecks_when_an_include_changes_disappears_or_appears() {
    let directory = TestDirectory::with_file("lib.glsl", LIBRARY);
    let mut editor = Editor::start_server(&directory);
    assert_eq!(editor.check_text("a.glsl", &make_sketch("#include \"lib.glsl\"", "gain"))[1], json!([]));
    directory.write_file("lib.glsl", LIBRARY.replace("gain", "level"));
    wait_for_diagnostic(&mut editor, "a.glsl", Some("`gain` is undeclared"));
    fs::remove_file(directory.get_path("lib.glsl")).unwrap();
    wait_for_diagnostic(&mut editor, "a.glsl", Some("cannot read"));
    directory.write_file("lib.glsl", LIBRARY);
    wait_for_diagnostic(&mut editor, "a.glsl", None);
}

#[test]
fn rechecks_when_a_missing_image_appears() {
    let directory = TestDirectory::new();
    let mut editor = Editor::start_server(&directory);
    let [_, diagnostics] = editor.check_text("a.glsl", &make_sketch("// @texture photo photo.png", "0"));
    assert_contains(collect_field(&diagnostics, "message")[0], &["photo.png"]);
    image::RgbImage::new(1, 1).save(directory.get_path("photo.png")).unwrap();
    wait_for_diagnostic(&mut editor, "a.glsl", None);
}

#[test]
fn rechecks_a_pass_when_a_sketch_on_disk_starts_to_use_it() {
    let pass = make_sketch("", "speed");
    let directory = TestDirectory::with_file("pass.glsl", &pass);
    let mut editor = Editor::start_server(&directory);
    assert_contains(
        collect_field(&editor.check_text("pass.glsl", &pass)[1], "message")[0],
        &["`speed` is undeclared"],
    );
    directory.write_file("image.glsl", make_sketch("// @slider speed 0 2 1\n// @buffer last pass.glsl", "0"));
    wait_for_diagnostic(&mut editor, "pass.glsl", None);
}

#[test]
fn responses_use_the_symbolic_link_that_the_editor_opened() {
    let text = make_sketch("#include \"lib/gain.glsl\"", "gain");
    let directory = TestDirectory::with_file("real/a.glsl", &text);
    directory.write_file("real/lib/gain.glsl", LIBRARY);
    symlink("real", directory.get_path("link")).unwrap();
    let mut editor = Editor::start_server(&directory);
    let [sketch_uri, library_uri] = ["link/a.glsl", "link/lib/gain.glsl"].map(|name| editor.get_uri(name));
    editor.check_text("link/a.glsl", &text);
    assert_eq!(editor.request_at("definition", "(ga|in)")[0]["uri"], library_uri);
    let edit = editor.try_request_at("rename", "(ga|in)", json!({ "newName": "level" })).unwrap();
    assert_eq!(Vec::from_iter(edit["changes"].as_object().unwrap().keys()), [&sketch_uri, &library_uri]);

    directory.write_file("real/lib/gain.glsl", "const float gain = unknown;\n");
    let published = wait_for_diagnostic(&mut editor, "link/a.glsl", Some("`unknown`"));
    assert_eq!(published["diagnostics"][0]["relatedInformation"][0]["location"]["uri"], library_uri);
}

#[test]
fn two_buffers_of_one_file_keep_their_own_text() {
    let directory = TestDirectory::with_file("real/a.glsl", "");
    symlink("real", directory.get_path("link")).unwrap();
    let mut editor = Editor::start_server(&directory);
    editor.check_text("link/a.glsl", &make_sketch("float first;", "missing"));
    editor.set_text("real/a.glsl", &make_sketch("float second;", "second"));
    wait_for_diagnostic(&mut editor, "link/a.glsl", None);
    let document = json!({ "textDocument": { "uri": editor.get_uri("link/a.glsl") } });
    assert_eq!(editor.send_request("textDocument/documentSymbol", document).unwrap()[0]["name"], "first");

    editor.send_notification(
        "textDocument/didClose",
        json!({ "textDocument": { "uri": editor.get_uri("real/a.glsl") } }),
    );
    wait_for_diagnostic(&mut editor, "link/a.glsl", Some("`missing` is undeclared"));
}
