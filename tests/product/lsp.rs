//! End-to-end tests of `glyphtoy lsp`.

use serde_json::{Value, json};

use crate::lsp_client::*;
use crate::support::*;

const LIBRARY: &str =
    "/* é😀 */ float wave(float phase, float gain) { return sin(phase * speed) * gain; }\r\n";
const LIBRARY_NAME: &str = "my lib/é waves.glsl";

/// A sketch in which every line has a 2-byte and a 4-byte character before its code.
const CODE: &str = r#"/* é😀 */ #include "my lib/é waves.glsl"
/* é😀 */ // @sdf iTitle "é😀"  filter=linear
/* é😀 */ // @slider speed 0 2 1
/* é😀 */ // @accent #ff0000
/* é😀 */ struct Hit { float depth; vec3 tint; };
/* é😀 */ void mainImage(out vec4 color, vec2 pixel) {
/* é😀 */   Hit hit = Hit(iTitleAspect, vec3(0, 1, 0));
/* é😀 */   color = vec4(hit.tint * wave(hit.depth, speed), 1);
/* é😀 */ }
"#;

/// Returns `code` with CRLF line endings as a GLSL file, indented in Markdown, and in Org.
fn wrap_in_each_format(code: &str) -> [(&'static str, String); 3] {
    let indented: String = code.lines().map(|line| format!("  {line}\n")).collect();
    let texts = [
        ("é a.glsl", format!("\u{feff}{code}")),
        ("é a.md", format!("# é😀\n\n- Look:\n\n  ```glsl name=one\n{indented}  ```\n")),
        ("é a.org", format!("* é😀\n#+name: one\n#+begin_src glsl\n{indented}#+end_src\n")),
    ];
    texts.map(|(name, text)| (name, text.replace('\n', "\r\n")))
}

/// Runs `test` on [`CODE`] in each format, with and without an incomplete last function. No text is saved to disk.
fn run_in_each_format(test: impl Fn(&mut Editor, &str, &str)) {
    for code in [CODE.into(), format!("{CODE}float later(vec2 q) {{ if (q.x > max(1.0,\n")] {
        for (name, text) in wrap_in_each_format(&code) {
            let directory = TestDirectory::with_file(LIBRARY_NAME, LIBRARY);
            let mut editor = Editor::start_server(&directory);
            editor.set_text(name, &text);
            test(&mut editor, name, &text);
        }
    }
}

#[test]
fn completion_depends_on_the_cursor_context() {
    run_in_each_format(|editor, name, text| {
        let cases = [
            (
                "* wa|ve(",
                &["wave", "hit", "pixel", "iTitleAspect", "speed", "smoothstep", "iTime"][..],
                "phase",
            ),
            ("hit.|tint", &["depth", "tint"], "hit"),
            ("@sl|ider", &["slider", "shape"], "speed"),
            (" | filter", &["font=", "spread="], "order="),
            ("filter=|linear", &["nearest"], "font="),
            ("\"my| lib/", &["my lib/"], "é waves.glsl"),
        ];
        for (cursor, expected, excluded) in cases {
            let items = editor.request_at("completion", cursor);
            let labels = collect_field(&items, "label");
            assert!(expected.iter().all(|label| labels.contains(label)), "{cursor} in {name}: {labels:?}");
            assert!(!labels.contains(&excluded), "{cursor} in {name}");
        }
        let edit = &editor.request_at("completion", "lib/é w|aves")[0]["textEdit"];
        assert_eq!((slice_range(text, &edit["range"]), &edit["newText"]), ("é w", &json!("é waves.glsl")));
        let after_operator = json!({ "context": { "triggerKind": 2, "triggerCharacter": "=" } });
        assert_eq!(editor.try_request_at("completion", "color =|", after_operator), Ok(Value::Null));
    });
}

#[test]
fn completion_offers_installed_fonts() {
    let directory = TestDirectory::new();
    let mut editor = Editor::start_server(&directory);
    editor.set_text("untitled:1", "// @sdf t A font=Dej");
    let items = editor.request_at("completion", "Dej|");
    assert!(as_items(&items).iter().any(|item| item["textEdit"]["newText"] == "\"DejaVu Serif\""), "{items}");
}

#[test]
fn hover_and_signatures_describe_names() {
    run_in_each_format(|editor, _, text| {
        let hover = editor.request_at("hover", "iTitleAs|pect");
        assert_eq!(slice_range(text, &hover["range"]), "iTitleAspect");
        assert_contains(
            hover["contents"]["value"].as_str().unwrap(),
            &["```glsl", "float iTitleAspect", "`@sdf`"],
        );
        let help = editor.request_at("signatureHelp", "depth, |speed");
        let signature = &help["signatures"][0];
        assert_eq!(signature["label"], "float wave(float phase, float gain)");
        assert_eq!(
            (&help["activeParameter"], &signature["parameters"][1]["label"]),
            (&json!(1), &json!([24, 34]))
        );
    });
}

#[test]
fn definitions_and_references_cross_files() {
    run_in_each_format(|editor, name, text| {
        let location = &editor.request_at("definition", "* wa|ve(")[0];
        assert_eq!(location["uri"], editor.get_uri(LIBRARY_NAME));
        assert_eq!(slice_range(LIBRARY, &location["range"]), "wave");
        assert_eq!(
            slice_range(text, &editor.request_at("definition", "iTitleAs|pect")[0]["range"]),
            "iTitle"
        );

        let with_declaration = json!({ "context": { "includeDeclaration": true } });
        let location = editor.try_request_at("references", "spe|ed), 1", with_declaration).unwrap();
        assert_eq!(
            collect_field(&location, "uri"),
            [LIBRARY_NAME, name, name].map(|name| editor.get_uri(name))
        );
        for (location, text) in as_items(&location).iter().zip([LIBRARY, text, text]) {
            assert_eq!(slice_range(text, &location["range"]), "speed");
        }
    });
}

#[test]
fn rename_updates_directives_and_reports_conflicts() {
    run_in_each_format(|editor, name, text| {
        assert_eq!(slice_range(text, &editor.request_at("prepareRename", "iTitleAs|pect")), "iTitle");
        let mut rename =
            |cursor, new_name| editor.try_request_at("rename", cursor, json!({ "newName": new_name }));
        assert_contains(&rename("spe|ed 0", "gain").unwrap_err(), &["-32803", "é waves.glsl:1"]);
        let [title, speed] =
            [("iTitleAs|pect", "iLogo"), ("spe|ed 0", "pace")].map(|case| rename(case.0, case.1).unwrap());
        assert_eq!(
            apply_edits(text, &title["changes"][editor.get_uri(name)]),
            text.replace("iTitle", "iLogo")
        );
        for (name, text) in [(name, text), (LIBRARY_NAME, LIBRARY)] {
            assert_eq!(
                apply_edits(text, &speed["changes"][editor.get_uri(name)]),
                text.replace("speed", "pace")
            );
        }
    });
}

#[test]
fn symbols_and_colors_are_listed() {
    run_in_each_format(|editor, name, text| {
        let mut symbols = editor.request_at("documentSymbol", "");
        if !name.ends_with("glsl") {
            assert_eq!(collect_field(&symbols, "name"), ["one"]);
            symbols = symbols[0]["children"].take();
        }
        assert_eq!(collect_field(&symbols, "name")[..4], ["iTitle", "speed", "Hit", "mainImage"]);
        assert_eq!(slice_range(text, &symbols[2]["children"][1]["selectionRange"]), "tint");

        let swatch = editor.request_at("documentColor", "")[0].take();
        assert_eq!((slice_range(text, &swatch["range"]), &swatch["color"]["red"]), ("#ff0000", &json!(1.0)));
        let blue =
            json!({ "range": swatch["range"], "color": { "red": 0, "green": 0, "blue": 1, "alpha": 1 } });
        let edit = editor.try_request_at("colorPresentation", "", blue).unwrap()[0]["textEdit"].take();
        assert_eq!(apply_edits(text, &json!([edit])), text.replace("#ff0000", "#0000ff"));
    });
}

#[test]
fn a_suggestion_is_a_quick_fix() {
    let directory = TestDirectory::with_file(LIBRARY_NAME, LIBRARY);
    let mut editor = Editor::start_server(&directory);
    let code = CODE.replace("\"é😀\"", "\"é\"");
    for (name, text) in wrap_in_each_format(&code) {
        assert_eq!(editor.check_text(name, &text), [json!([]), json!([])], "{name}");
        for (correct, typo) in
            [("iTitleAspect", "iTitleAspcet"), ("vec3 tint", "float3 tint"), ("0));", "0))")]
        {
            let text_with_typo = text.replace(correct, typo);
            let [front_end, all] = editor.check_text(name, &text_with_typo);
            assert_eq!(front_end[0], all[0], "{name}");
            let actions =
                editor.try_request_at("codeAction", "", json!({ "range": all[0]["range"] })).unwrap();
            assert_eq!(
                apply_edits(&text_with_typo, &actions[0]["edit"]["changes"][editor.get_uri(name)]),
                text,
                "{all}"
            );
        }
    }
    assert_eq!(editor.shut_down_server(), Some(0));
    wait_until("the worker exits", || directory.list_processes().is_empty());
}

#[test]
fn driver_errors_are_published_and_driver_output_does_not_corrupt_the_protocol() {
    let directory = TestDirectory::new();
    // `MESA_GLSL=dump` makes Mesa print each shader to standard output.
    let mut editor = Editor::start_with_command(
        &directory,
        "MESA_GLSL=dump MESA_SHADER_CACHE_DISABLE=true exec glyphtoy lsp",
    );
    let text = make_sketch("const float k = 1.0;", "k = 2.0");
    let [front_end, all] = editor.check_text("a.glsl", &text);
    assert_eq!((front_end, &all[0]["range"]["start"]["line"]), (json!([]), &json!(2)));
    assert_contains(collect_field(&all, "message")[0], &["read-only"]);
    let [_, all] = editor.check_text("a.glsl", &make_sketch("// @sdf t A font=\"DejaVu Seriff\"", "0"));
    assert_contains(collect_field(&all, "message")[0], &["DejaVu Serif`"]);
    let [_, all] = editor.check_text("a.glsl", &make_sketch("float x = 1;", "x"));
    assert_eq!(all[0]["severity"], 2);
}

#[test]
fn front_end_errors_are_published_without_a_driver() {
    let directory = TestDirectory::new();
    let mut editor =
        Editor::start_with_command(&directory, "__EGL_VENDOR_LIBRARY_FILENAMES=/none exec glyphtoy lsp");
    assert_eq!(editor.check_text("a.glsl", &make_sketch("", "0")), [json!([]), json!([])]);
    assert_contains(
        &editor.wait_for_notification(|params| params["message"].is_string()).to_string(),
        &["without a driver"],
    );
    let [_, all] = editor.check_text("a.glsl", &make_sketch("vec2 v = vec3(0);", "0"));
    assert_eq!(collect_field(&all, "message"), ["expected `vec2`, found `vec3`"]);
}

#[test]
fn hung_or_crashed_driver_does_not_block_requests() {
    let directory = TestDirectory::new();
    let mut editor = Editor::start_with_command(&directory, "exec glyphtoy lsp --timeout 5");
    editor.check_text("a.glsl", &make_sketch("", "0"));
    let server = *directory.list_processes().iter().min().unwrap();
    let worker = || directory.list_processes().into_iter().find(|&id| id != server);

    // A newer text cancels a compile that never finishes.
    let stopped_worker = worker().unwrap();
    send_signal("STOP", stopped_worker);
    editor.set_text("a.glsl", &make_sketch("", "1"));
    editor.wait_for_notification(|params| params["diagnostics"].is_array());
    assert!(editor.request_at("hover", "|mainImage").is_object());
    std::thread::sleep(std::time::Duration::from_millis(500));
    let [_, all] = editor.check_text("a.glsl", &make_crashing_sketch());
    assert_contains(collect_field(&all, "message")[0], &["compiling"]);
    assert_ne!(worker(), Some(stopped_worker));
    let [_, all] = editor.check_text("a.glsl", &make_sketch("const float k = 1.0;", "k = 2.0"));
    assert_contains(collect_field(&all, "message")[0], &["read-only"]);
}

#[test]
fn an_include_or_a_pass_is_checked_in_a_sketch_that_uses_it() {
    let head = format!("// @slider speed 0 2 1\n// @buffer last pass.glsl\n#include \"{LIBRARY_NAME}\"");
    let directory = TestDirectory::with_file("image.glsl", make_sketch(&head, "wave(1.0, 1.0)"));
    directory.write_file(LIBRARY_NAME, LIBRARY);
    directory.write_file("pass.glsl", make_sketch("", "speed"));
    let mut editor = Editor::start_server(&directory);
    assert_eq!(editor.check_text("pass.glsl", &make_sketch("", "speed"))[1], json!([]));
    let [_, all] = editor.check_text(LIBRARY_NAME, &LIBRARY.replace("speed", "sped"));
    assert_eq!(collect_field(&all, "message"), ["`sped` is undeclared\ndid you mean `speed`?"]);

    let text = directory.read_text("image.glsl");
    let [_, all] = editor.check_text("image.glsl", &text);
    assert_contains(collect_field(&all, "message")[0], &["in é waves.glsl:1"]);
    assert_eq!(slice_range(&text, &all[0]["range"]), format!("\"{LIBRARY_NAME}\""));
    let uri = editor.get_uri("image.glsl");
    editor.set_text(LIBRARY_NAME, LIBRARY);
    editor.wait_for_notification(|params| params["uri"] == uri && params["diagnostics"] == json!([]));
    editor.send_notification("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
    editor.wait_for_notification(|params| params["uri"] == uri && params["version"].is_null());
}

#[test]
fn rename_edits_every_dependent_sketch_and_page() {
    let directory = TestDirectory::with_file("SUMMARY.md", "[One](one.md)\n[Two](deep/two.md)\n");
    let texts = [
        ("lib/k.glsl", "const float gain = 0.5;\n".into()),
        ("deep/a.glsl", make_sketch("#include \"../lib/k.glsl\"", "gain")),
        ("one.md", "```glsl name=half\n#include \"lib/k.glsl\"\n```\n".into()),
        ("deep/two.md", format!("```glsl\n{}```\n", make_sketch("#include \"one.md#half\"", "gain"))),
    ];
    texts.iter().for_each(|(name, text)| directory.write_file(name, text));
    directory.write_file("other.glsl", make_sketch("float gain;", "gain"));
    let mut editor = Editor::start_server(&directory);
    assert_eq!(editor.check_text(texts[3].0, &texts[3].1)[1], json!([]));
    let changes =
        editor.try_request_at("rename", "|gain", json!({ "newName": "level" })).unwrap()["changes"].take();
    assert_eq!(changes.as_object().unwrap().len(), 3);
    for (name, text) in &texts {
        assert_eq!(apply_edits(text, &changes[editor.get_uri(name)]), text.replace("gain", "level"));
    }
}

#[test]
fn markdown_without_shaders_and_invalid_requests_produce_no_diagnostics() {
    let directory = TestDirectory::new();
    let mut editor = Editor::start_server(&directory);
    editor.set_text("a.md", "[gone](gone.md) ![](gone.png)\n\n```c name=a diff=b\nint main() { smo }\n```\n");
    for method in ["completion", "hover", "definition", "references", "documentSymbol", "documentColor"] {
        let response = editor.request_at(method, "smo|");
        assert!(response.is_null() || response == json!([]), "{method}: {response}");
    }
    assert_contains(
        &editor.send_request("textDocument/hover", json!({ "position": 1 })).unwrap_err(),
        &["-32602"],
    );
    assert_contains(&editor.send_request("workspace/symbol", json!({})).unwrap_err(), &["-32601"]);
    editor.check_text("a.glsl", "");
    assert!(editor.notifications.is_empty());
}

#[test]
fn documented_configuration_works_in_neovim() {
    let manual = std::fs::read_to_string(get_repo_path("docs/other-editors.md")).unwrap();
    let directory = TestDirectory::with_file(
        "init.lua",
        manual.split("```lua").nth(1).unwrap().split("```").next().unwrap(),
    );
    directory.write_file(
        "é a.glsl",
        make_sketch("// @sdf iTitle A", "/* é😀 */ iTitleAspcet").replace('\n', "\r\n"),
    );
    let fix = r#"
        assert(vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end))
        local at = { line = vim.diagnostic.get(0)[1].lnum, character = 0 }
        local params = { textDocument = vim.lsp.util.make_text_document_params(), range = { start = at, ["end"] = at } }
        local _, response = next(vim.lsp.buf_request_sync(0, "textDocument/codeAction", params, 60000))
        vim.lsp.util.apply_workspace_edit(response.result[1].edit, "utf-16")
        assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end))
    "#;
    directory.write_file("fix.lua", fix);
    let expected = directory.read_text("é a.glsl").replace("Aspcet", "Aspect");
    directory.expect_status(
        0,
        "HOME=$PWD nvim --headless -n -i NONE -u init.lua 'é a.glsl' '+luafile fix.lua' +wq",
    );
    assert_eq!(directory.read_text("é a.glsl"), expected);
}
