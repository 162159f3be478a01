//! Compares the output of `glyphtoy probe` with manually computed values.

use serde_json::{Value, json};

use crate::support::*;

fn run_probe(directory: &TestDirectory, arguments: &str) -> Value {
    serde_json::from_str(&directory.run_shell(&format!("glyphtoy probe {arguments} --size 8x8 --json")))
        .unwrap()
}

/// Formats the entries of `list` as `LINE NAME = VALUE xTIMES`.
fn format_entries(list: &Value) -> Vec<String> {
    let describe = |entry: &Value| {
        format!(
            "{} {} = {} x{}",
            entry["line"],
            entry["name"].as_str().unwrap(),
            entry["value"],
            entry["times"]
        )
    };
    list.as_array().unwrap().iter().map(describe).collect()
}

/// Returns the probed values on the lines of `body`, which starts on line 3.
fn probe_values(head: &str, body: &str) -> Vec<String> {
    let directory = TestDirectory::with_file(
        "a.glsl",
        format!("{head}\nvoid mainImage(out vec4 c, vec2 p) {{\n{body}\n}}"),
    );
    let mut entries = format_entries(&run_probe(&directory, "a.glsl --at 5,2")["values"]);
    entries.retain(|entry| !entry.starts_with("2 p = [5.5,2.5] x1"));
    entries
}

#[test]
fn each_declaration_and_assignment_that_ran_is_reported() {
    let body = "float a = p.x, b = a++, zero;
                if (p.y > 9.0) a = 0.0; else c.gb = vec2(a, b);
                for (int i; i < 3; i++) b += twice(float(i));";
    assert_eq!(
        probe_values("const float K = 2.0; float twice(float x) { x *= K; return x; }", body),
        [
            "1 K = [2.0] x1",
            "1 x = [2.0] x3",
            "1 x = [4.0] x3",
            "3 a = [5.5] x1",
            "3 b = [5.5] x1",
            "3 a = [6.5] x1",
            "3 zero = [0.0] x1",
            "4 c = [0.0,6.5,5.5,0.0] x1",
            "5 i = [0] x1",
            "5 i = [3] x3",
            "5 b = [11.5] x3",
        ]
    );
}

#[test]
fn values_of_every_type_are_exact() {
    let body = "uvec3 big = uvec3(0xffffffffu, 16777217u, p.x);
                Hit hit = Hit(mat2(1, 2, 3, 4), int[](-2147483647, -1), p.y < 3.0);
                int i = 0; hit.ids[i++] = 9;
                split(p, c.x);";
    assert_eq!(
        probe_values(
            "struct Hit { mat2 m; int ids[2]; bool is_lit; }; void split(vec2 v, out float x) { x = 0.1; }",
            body
        )[2..],
        [
            "3 big = [4294967295,16777217,5] x1",
            "4 hit = [1.0,2.0,3.0,4.0,-2147483647,-1,1] x1",
            "5 i = [0] x1",
            "5 hit.ids[i++] = [9] x1",
            "5 i = [1] x1",
            "6 c = [0.1,0.0,0.0,0.0] x1",
        ]
    );
}

#[test]
fn derivatives_use_the_probed_pixels_2x2_block() {
    assert_eq!(
        probe_values("", "vec2 slope = vec2(dFdx(p.x * p.x), dFdy(gl_FragCoord.y * p.y));"),
        ["3 slope = [10.0,6.0] x1"]
    );
}

#[test]
fn first_nan_follows_execution_order() {
    let source = "float late(float x) { float y = x; return y; }\nvoid main() {
                  float zero = iTime, far = -1.0 / zero;
                  float lost = far * zero;
                  gl_FragColor = vec4(late(lost), -far, far, 7); }";
    let report = run_probe(&TestDirectory::with_file("a.glsl", source), "a.glsl --at 0,0");
    assert_eq!(report["passes"][0]["color"], json!(["NaN", "Infinity", "-Infinity", 7.0]));
    assert_eq!(format_entries(&json!([report["passes"][0]["first_nan"]])), [r#"4 lost = ["NaN"] x1"#]);
}

#[test]
fn nan_in_a_loop_is_reported_with_the_values_of_its_iteration() {
    let source = "void main() {\nfor (int i = 0; i < 4; i++) {\nfloat s = abs(float(i) - 1.0) - 0.5 + iTime;
                  float root = sqrt(s);\n}\nfloat once = 1.0; }";
    let directory = TestDirectory::with_file("a.glsl", source);
    let text = directory.run_shell("glyphtoy probe a.glsl --at 0,0");
    assert_contains(
        &text,
        &["s = -0.5 (run 2 of 4)", "root = NaN (run 2 of 4) ← the first NaN", "once = 1.0\n"],
    );
    let first_nan = &run_probe(&directory, "a.glsl --at 0,0")["passes"][0]["first_nan"];
    assert_eq!(first_nan["at_nan"], json!({ "run": 2, "value": ["NaN"] }));
}

#[test]
fn loops_and_returns_are_counted() {
    let source = "int count(int n) { int i = 0; while (true) { if (i == n) return i; i++; } }
                  void main() { for (int k = 4; k > 1; k--) count(k);\n for (; false;); }";
    let report = run_probe(&TestDirectory::with_file("a.glsl", source), "a.glsl --at 0,0");
    assert_eq!(
        format_entries(&report["loops"]),
        ["1 while = [3.0] x3", "2 for = [3.0] x1", "3 for = [0.0] x1"]
    );
    assert_eq!(format_entries(&report["returns"]), ["1 return = [2] x3"]);
}

#[test]
fn nothing_runs_after_a_discard() {
    let source = "void main() { float n = 0.0;\n while (gl_FragCoord.x > 4.0) { if (n == 2.0) discard; n++; }\n n = 9.0; }";
    let directory = TestDirectory::with_file("a.glsl", source);
    let (discarded, adjacent) =
        (run_probe(&directory, "a.glsl --at 4,0"), run_probe(&directory, "a.glsl --at 3,0"));
    assert_eq!(format_entries(&discarded["values"]), ["1 n = [0.0] x1", "2 n = [2.0] x2"]);
    assert_eq!(format_entries(&adjacent["values"]), ["1 n = [0.0] x1", "3 n = [9.0] x1"]);
    assert_eq!([discarded, adjacent].map(|report| report["passes"][0]["discarded"] == true), [true, false]);
}

#[test]
fn buffer_is_probed_with_its_inputs_from_that_frame() {
    let read = "texelFetch(b, ivec2(p), 0).r";
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @buffer b \"lib/b.glsl\"", read));
    directory.write_file(
        "lib/b.glsl",
        make_sketch("// @buffer b \"b.glsl\"\n// @slider step_size 0 9 1", &format!("{read} + step_size")),
    );
    let report = run_probe(&directory, "a.glsl --at 1,1 --time 0.5 --set step_size=2");
    let colors: Vec<&Value> =
        report["values"].as_array().unwrap().iter().filter(|entry| entry["name"] == "c").collect();
    let expected = |file: &str, line: usize| json!({ "file": file, "pass": file, "line": line, "name": "c", "value": [62.0, 62.0, 62.0, 62.0], "times": 1 });
    assert_eq!(colors, [&expected("lib/b.glsl", 4), &expected("a.glsl", 3)]);
}

#[test]
fn probing_preserves_the_color_of_every_dialect_case() {
    let directory = TestDirectory::new();
    for (name, source) in crate::dialect::load_cases() {
        directory.write_file("a.glsl", source);
        let report = run_probe(&directory, "a.glsl --at 3,4");
        assert_eq!(report["passes"][0]["color"].as_array().unwrap()[..3], [0.0, 1.0, 0.0], "{name}");
    }
}

#[test]
fn text_output_annotates_lesson_lines_with_values() {
    let block = |name: &str, color: &str| format!("```glsl name={name}\n{}```\n", make_sketch("", color));
    let directory = TestDirectory::with_file(
        "a.md",
        format!("# Two\n{}{}", block("one", "1"), block("two", "-0.085, p, 5.41")),
    );
    assert_contains(
        &directory.run_shell("glyphtoy probe a.md --step two --at 7.5,0"),
        &[
            "11    c = vec4(-0.085, p, 5.41);",
            "│ c = (-0.085, 7.5, 0.5, 5.41)\n12  }",
            "two gives (-0.085, 7.5",
        ],
    );
}

#[test]
fn reports_shader_and_argument_errors() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("float glow = 1.0;", "glwo"));
    directory.assert_fails("probe a.glsl --at 0,0", &["a.glsl:3:12", "did you mean `glow`"]);
    directory.assert_fails("probe a.glsl --at 8,0 --size 8x8", &["8,0 is outside an image of 8x8"]);
    directory.expect_status(2, "glyphtoy probe a.glsl --at 3");
}

#[test]
fn brace_initializers_are_reported() {
    assert_eq!(
        probe_values("", "vec2 a = { 1, 2 }, b = { a.y, 3, };\nfloat list[] = { b.x, b.y };"),
        ["3 a = [1.0,2.0] x1", "3 b = [2.0,3.0] x1", "4 list = [2.0,3.0] x1"]
    );
}
