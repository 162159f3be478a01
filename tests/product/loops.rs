//! Tests that `record`, `check` and the language server report the expression that makes a `@loop` discontinuous.

use serde_json::json;

use crate::lsp_client::*;
use crate::support::*;

fn record_first_frame(directory: &TestDirectory, arguments: &str) -> String {
    directory.run_ok(&format!("record {arguments} --size 96x54 --frames 0..1 -o a.y4m"))
}

#[test]
fn quick_fix_makes_a_mutated_bundled_shader_loop_seamlessly() {
    let directory = TestDirectory::new();
    let mut editor = Editor::start_server(&directory);
    for (name, original, mutation) in [
        ("shaders/title", "iTime / 6.0", "iTime / 7.0"),
        ("benches/letter-zoom", "iTime / 12.0", "iTime * 1.3 / 12.0"),
    ] {
        let text = std::fs::read_to_string(get_repo_path(&format!("{name}.glsl"))).unwrap();
        let line = text.lines().position(|line| line.contains(original)).unwrap();
        let open_text = text.replace(original, mutation);
        directory.write_file("a.glsl", &open_text);
        let location = format!("a.glsl:{}:", line + 1);
        assert_contains(&record_first_frame(&directory, "a.glsl"), &["the picture after", &location]);

        let [_, diagnostics] = editor.check_text("a.glsl", &open_text);
        assert_eq!(diagnostics[0]["range"]["start"]["line"], line, "{name}: {diagnostics}");
        let actions =
            editor.try_request_at("codeAction", "", json!({ "range": diagnostics[0]["range"] })).unwrap();
        directory.write_file(
            "a.glsl",
            apply_edits(&open_text, &actions[0]["edit"]["changes"][editor.get_uri("a.glsl")]),
        );
        assert!(!record_first_frame(&directory, "a.glsl").contains("warning"), "{name}");
    }
    assert_eq!(editor.shut_down_server(), Some(0));
}

#[test]
fn a_suggested_rate_wraps_a_sawtooth_at_the_seam() {
    let text = make_sketch("// @loop 3", "fract(0.4 * iTime), 0, 0, 1");
    let directory = TestDirectory::with_file("a.glsl", &text);
    assert_contains(
        &directory.run_ok("check a.glsl"),
        &["`fract(0.4 * iTime)` completes 1.2 cycles", "`0.33334`"],
    );
    directory.write_file("a.glsl", text.replace("0.4", "0.33334"));
    assert!(!record_first_frame(&directory, "a.glsl").contains("warning"));
}

#[test]
fn only_record_checks_a_rate_that_depends_on_a_slider() {
    let directives = "// @loop 4\n// @slider speed 0 2 0.3";
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch(directives, "fract(speed * iTime), 0, 0, 1"));
    assert!(!directory.run_ok("check a.glsl").contains("warning"));
    assert_contains(&record_first_frame(&directory, "a.glsl --set speed=0.6"), &["2.4 cycles", "a.glsl:4:"]);
    assert!(!record_first_frame(&directory, "a.glsl --set speed=0.5").contains("warning"));
}

#[test]
fn record_reports_a_non_periodic_expression_in_a_buffer() {
    let directives = "// @loop 4\n// @buffer source b.glsl";
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch(directives, "texelFetch(source, ivec2(p), 0)"));
    directory.write_file("b.glsl", make_sketch("", "iTime / 4.0"));
    assert_contains(&record_first_frame(&directory, "a.glsl"), &["`iTime` does not repeat", "b.glsl:3:"]);
}
