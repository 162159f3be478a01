use crate::support::*;

#[test]
fn errors_report_the_original_source_line() {
    let cases = [
        (
            make_sketch("float glow = 1.0;", "glwo"),
            &["a.glsl:3:12", "c = vec4(glwo);", "did you mean `glow`"][..],
        ),
        (make_sketch("float a = 1.0\nfloat b;", "0"), &["a.glsl:2", "`;` missing at the end of line 1"]),
        (make_sketch("#define TWICE(x) x + nothing", "TWICE(1.0)"), &["a.glsl:3", "`nothing`"]),
        (make_sketch("", "(1.0"), &["a.glsl:3", "not closed"]),
        (make_sketch("\n// @loop -1", "0"), &["a.glsl:2", "greater than 0, not -1"]),
        (make_sketch("// @sdf iTitle A", "texture(iTitel, p)"), &["did you mean `iTitle`"]),
        (make_sketch("// @sdf iTitle A", "iTitleAspcet"), &["did you mean `iTitleAspect`"]),
        (make_sketch("// @shape t A", "tNearst(p).point, 0, 1"), &["`tNearst`", "did you mean `tNearest`"]),
        (
            make_sketch("struct Hit { int a; };\nHti hit;", "0"),
            &["a.glsl:2:1", "undeclared type or macro `Hti`", "`Hit`"],
        ),
        (make_sketch("void f() { float3 v; }", "0"), &["a.glsl:1:12", "`float3`", "did you mean `vec3`"]),
        (
            make_sketch("void f() { EACH(i, 3) { } }", "0"),
            &["a.glsl:1:12", "undeclared function or macro `EACH`"],
        ),
        (make_sketch("void f() { BEGIN float x; }", "0"), &["a.glsl:1:12", "`BEGIN`"]),
        (make_sketch("INLINE float f() { return 1.0; }", "0"), &["a.glsl:1:1", "`INLINE`"]),
        (
            make_sketch("float f(Ray ray) { return 1.0; }", "0"),
            &["a.glsl:1:9", "undeclared type or macro `Ray`"],
        ),
        (make_sketch("// @sdf t \"A", "0"), &["a.glsl:1", "unterminated string: expected a closing quote"]),
        (make_sketch("// @sdf t A sise=9", "0"), &["a.glsl:1", "did you mean `size`"]),
        (make_sketch("// @slider s 0 1 2", "0"), &["a.glsl:1", "from 0 to 1"]),
        (make_sketch("// @sdf t A\nuniform float t;", "t"), &["a.glsl:2", "sampler2D"]),
        (make_sketch("// @shape t A", "texture(t, p)"), &["a.glsl:3", "`t` is a function", "`t(p)`"]),
        (make_sketch("// @shape t A\nuniform sampler2D t;", "0"), &["a.glsl:2", "`t(p)`"]),
        (make_sketch("#include \"a.glsl\"", "0"), &["a.glsl:1", "a.glsl -> a.glsl"]),
        (make_sketch("#include \"gone.glsl\"", "0"), &["a.glsl:1", "gone.glsl"]),
        (make_sketch("float promised(float);", "promised(p.x)"), &["a.glsl", "promised"]),
        (String::new(), &["a.glsl", "no entry point"]),
    ];
    for (source, expected) in cases {
        let directory = TestDirectory::with_file("a.glsl", source);
        directory.write_file("out.png", "older");
        directory.assert_fails("render a.glsl -o out.png", expected);
        assert_eq!((directory.read_text("out.png"), directory.list_names("").len()), ("older".into(), 2));
    }
}

#[test]
fn error_in_an_include_reports_the_included_file() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("#include \"lib/b.glsl\"", "0"));
    directory.write_file("lib/b.glsl", "#include \"c.glsl\"");
    directory.write_file("lib/c.glsl", "\n\nfloat f() { return missing; }");
    let report =
        String::from_utf8(directory.expect_status(1, "glyphtoy check a.glsl --json").stdout).unwrap();
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let diagnostic = &report["files"][0]["diagnostics"][0];
    assert_eq!((diagnostic["file"].as_str(), diagnostic["line"].as_u64()), (Some("lib/c.glsl"), Some(3)));
}

#[test]
fn warns_about_a_probable_typo_in_a_directive() {
    assert_contains(
        &TestDirectory::with_file("a.glsl", make_sketch("// @sfd t A", "0")).run_ok("check a.glsl"),
        &["warning", "`@sdf`"],
    );
    let check = |text: &str| {
        TestDirectory::with_file("a.glsl", make_sketch(&format!("// @shape t {text}"), "0"))
            .run_ok("check a.glsl")
    };
    assert_contains(&check("\"Logo.SVG\""), &["warning", "a.glsl:1", "write `svg=\"Logo.SVG\"`"]);
    assert!(!check(r#""logo\u{2e}svg""#).contains("warning"));
}

#[test]
fn webgl_only_error_is_a_warning_in_check_and_an_error_in_build() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("float x = 1;", "x"));
    assert_contains(&directory.run_ok("check a.glsl"), &["warning", "a.glsl:1", "browsers"]);
    directory.assert_fails("build a.glsl -o site", &["a.glsl:1", "browsers"]);
}

#[test]
fn reports_a_driver_crash_or_timeout() {
    let directory = TestDirectory::with_file("crash.glsl", make_crashing_sketch());
    directory.write_file("endless.glsl", make_hanging_sketch());
    directory.write_file("good.glsl", make_sketch("", "0"));
    directory.assert_fails(
        "check crash.glsl good.glsl --timeout 5",
        &["compiling", "crash.glsl:", "good.glsl: ok"],
    );
    directory.assert_fails("render endless.glsl -o a.png --timeout 1", &["timed out", "endless.glsl:"]);
    assert_eq!(directory.list_processes(), [0; 0]);
}

#[test]
fn rejects_paths_outside_the_root() {
    let directory = TestDirectory::with_file("secret.glsl", "");
    directory.write_file("book/.hidden/b.glsl", "");
    std::os::unix::fs::symlink(directory.get_path("secret.glsl"), directory.get_path("book/link.glsl"))
        .unwrap();
    for (path, expected) in [
        ("../secret.glsl", "outside the root"),
        ("link.glsl", "outside the root"),
        (".hidden/b.glsl", "hidden"),
    ] {
        directory.write_file("book/a.glsl", make_sketch(&format!("#include \"{path}\""), "0"));
        directory.assert_fails("check book/a.glsl", &[expected, "a.glsl:1"]);
    }
    directory.write_file("book/a.glsl", make_sketch("#include \"../secret.glsl\"", "0"));
    directory.run_ok("check book/a.glsl --root .");
    directory.write_file(".git/HEAD", "");
    directory.run_ok("check book/a.glsl");
}

#[test]
fn home_directory_is_never_the_implicit_root() {
    let directory = TestDirectory::with_file("home/.git/HEAD", "");
    for name in ["home/beside.glsl", "home/private/b.glsl"] {
        directory.write_file(name, "");
    }
    let check = |status: i32, opened: &str, included: &str, options: &str| {
        directory.write_file(opened, make_sketch(&format!("#include \"{included}\""), "0"));
        let output =
            directory.expect_status(status, &format!("HOME=$PWD/home glyphtoy check {opened} {options}"));
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("outside the root"), status == 1);
    };
    check(1, "home/book/a.glsl", "../private/b.glsl", "");
    check(1, "home/book/a.glsl", "../beside.glsl", "");
    check(1, "home/a.glsl", "private/b.glsl", "");
    check(0, "home/a.glsl", "beside.glsl", "");
    check(0, "home/book/a.glsl", "../private/b.glsl", "--root home");
}

#[test]
fn sketch_in_a_hidden_directory_reads_siblings_but_no_other_hidden_file() {
    let directory = TestDirectory::with_file(".git/HEAD", "");
    for name in [".config/shaders/b.glsl", ".config/shaders/.c.glsl", ".ssh/d.glsl"] {
        directory.write_file(name, "");
    }
    let include = |path: &str| {
        directory.write_file(".config/shaders/a.glsl", make_sketch(&format!("#include \"{path}\""), "0"))
    };
    include("b.glsl");
    directory.run_ok("check .config/shaders/a.glsl");
    for path in [".c.glsl", "../../.ssh/d.glsl"] {
        include(path);
        directory.assert_fails("check .config/shaders/a.glsl", &["hidden"]);
    }
}

#[test]
fn usage_errors_exit_with_status_2_and_missing_dependencies_are_reported() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @slider speed 0 1 0", "0"));
    directory.expect_status(2, "glyphtoy render a.glsl");
    assert_contains(&directory.run_shell("! glyphtoy recrod a.glsl 2>&1"), &["did you mean `record`"]);
    directory.expect_status(2, "glyphtoy render a.glsl -o a.png --size 0x4");
    directory.assert_fails("render a.glsl -o a.png --set sped=1", &["did you mean `speed`"]);
    directory.assert_fails("a.glsl --set sped=1", &["did you mean `speed`"]);
    directory.assert_fails("new a.glsl", &["already exists"]);
    directory.assert_fails("a.glsl", &["cannot open a window"]);
    let no_driver = "__EGL_VENDOR_LIBRARY_FILENAMES=/none glyphtoy";
    assert_contains(
        &directory.run_shell(&format!("! {no_driver} render a.glsl -o a.png 2>&1")),
        &["OpenGL 3.3", "libegl1"],
    );
    assert_contains(&directory.run_shell(&format!("! {no_driver} doctor")), &["missing", "libegl1"]);
    assert_contains(&directory.run_shell("glyphtoy completions fish"), &["supersample"]);
}

#[test]
fn diff_follows_includes() {
    let directory = TestDirectory::with_file("old/a.glsl", make_sketch("#include \"b.glsl\"", "1.0"));
    directory.write_file("new/a.glsl", make_sketch("#include \"b.glsl\"", "2.0"));
    directory.write_file("old/b.glsl", "float x;\n");
    directory.write_file("new/b.glsl", "float y;\n");
    let diff = directory.run_shell("glyphtoy diff old/a.glsl new/a.glsl");
    assert_contains(
        &diff,
        &["@@ -1,4 +1,4 @@", "-  c = vec4(1.0);\n+  c = vec4(2.0);", "+++ b.glsl", "+float y;"],
    );
    directory.assert_fails("diff old/a.glsl", &["no earlier saved version"]);
}

#[test]
fn unexpected_end_of_file_is_reported_on_the_last_line() {
    let entry_points =
        ["void mainImage(out vec4 c, in vec2 p) { c = vec4(1); }", "#define mainImage(c, p) c = vec4(1)"];
    let directory = TestDirectory::new();
    for entry_point in entry_points {
        for last_line in ["float f = smo", "float f = 1.0 +", "float f()", "struct S { int v; }", "vec2"] {
            directory.write_file("a.glsl", format!("{entry_point}\n\n{last_line}"));
            directory.assert_fails("check a.glsl", &["a.glsl:3:", "unexpected end of file"]);
        }
    }
    directory.write_file("a.glsl", make_sketch("#include \"b.glsl\"", "0"));
    directory.write_file("b.glsl", "\n\n\nfloat f = 1.0");
    directory.assert_fails("check a.glsl", &["b.glsl:4:", "`;` missing at the end of line 4"]);
}

#[test]
fn check_build_and_export_print_the_same_hint_for_a_missing_semicolon() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("float a = 1.0\nfloat b;", "0"));
    for command in ["check a.glsl", "build a.glsl -o site", "export a.glsl -o -"] {
        directory.assert_fails(command, &["syntax error", "a.glsl:2", "`;` missing at the end of line 1"]);
    }
}

#[test]
fn a_shader_for_another_host_is_identified() {
    let main = |value: &str| format!("void main() {{ gl_FragColor = vec4({value}); }}");
    let directory = TestDirectory::new();
    for (head, value, expected) in [
        ("uniform float fGlobalTime;\nuniform sampler1D texFFT;", "0", "a Bonzomatic shader"),
        ("", "isf_FragNormCoord, TIME, 1", "an ISF shader"),
        ("/*{ \"INPUTS\": [{ \"NAME\": \"level\", \"TYPE\": \"float\" }] }*/", "level", "an ISF shader"),
        ("/*\n{ \"ISFVSN\": \"2\" }\n*/", "TIME", "an ISF shader"),
        ("uniform float fGlobalTime;\nfloat glow;", "glwo", "did you mean `glow`"),
        ("", "TIME", "did you mean `iTime`"),
    ] {
        directory.write_file("a.glsl", format!("{head}\n{}", main(value)));
        directory.assert_fails("check a.glsl", &[expected]);
    }
    directory.write_file("a.glsl", format!("uniform float fGlobalTime;\n{}", main("fGlobalTime")));
    assert_contains(&directory.run_ok("check a.glsl"), &["warning", "a Bonzomatic shader", "`iTime`"]);
}

#[test]
fn a_brace_initializer_with_the_wrong_element_count_is_an_error() {
    for head in
        ["vec3 v = { 1.0 };", "vec3 v = { 1.0, 2.0 };", "float w[3] = { 1.0, 2.0 };", "float w[] = {};"]
    {
        TestDirectory::with_file("a.glsl", make_sketch(&format!("\n{head}"), "0"))
            .assert_fails("check a.glsl", &["a.glsl:2:"]);
    }
}

#[test]
fn build_does_not_attribute_an_error_on_every_driver_to_browsers() {
    let directory = TestDirectory::new();
    for (head, expected) in [("INLINE float f() { return 1.0; }", "`INLINE`"), ("vec3 v = 1.0;", "vec3")] {
        directory.write_file("a.glsl", make_sketch(head, "0"));
        let messages = directory.run_shell("! glyphtoy build a.glsl -o site 2>&1");
        assert!(messages.contains(expected) && !messages.contains("browsers"), "{messages}");
    }
}
