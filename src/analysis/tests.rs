use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::base::diagnostic::Result;
use crate::base::memory_assets::MemoryAssets;
use crate::base::testing::make_seeded_config;

impl Workspace for Project {
    fn find_project(&self, _file: &Path) -> Result<Project> {
        Ok(self.clone())
    }

    fn find_dependent_projects(&self, _file: &Path) -> Result<Vec<Project>> {
        Ok(vec![self.clone()])
    }
}

fn make_project(name: &str, text: &str) -> Project {
    let saved = MemoryAssets::new(name)
        .with_file("logo.svg", "")
        .with_file("lib.glsl", "float shared(float x) { return x; }");
    Project::new(saved, FileTexts::from([(name.into(), IndexedText::new(text.into()))]))
}

/// Renames the symbol at the `¦` in `marked` to `new_name` and returns the edited text.
fn apply_rename(name: &str, marked: &str, new_name: &str) -> Result<String, String> {
    let (project, file) = (make_project(name, &marked.replace('¦', "")), Path::new(name));
    let edits =
        rename_symbol(&project, file, marked.find('¦').unwrap(), new_name).map_err(|error| error.message)?;
    Ok(project.with_edits(&edits).get_text(file).unwrap().text.to_string())
}

/// In each case, `§` marks the occurrences to rename, and the caret is at the first one.
#[test]
fn rename_edits_exactly_the_references_to_the_symbol() {
    let cases = [
        ("float §; float f(float a) { return a; } float g() { return §; } // a", "a"),
        ("float f(float §) { { float a = §; return a; } }", "a"),
        ("struct S { float §; }; float f(S s, vec2 v) { return s.§ + v.x; }", "x"),
        ("float §(float); float §(vec2 v) { return §(v.x); } float §(float x) { return x; }", "f"),
        ("float §(float a, float b, float c) { return max(a, b); } float k = §(1., 2., 3.);", "max"),
        ("struct § { int a; }; §[2] f(§ s) { return §[2](s, §(1)); }", "S"),
        ("#define § 1\n#if § || defined(§)\nint a = §;\n#endif\n#undef §", "N"),
        ("#define F(§) § + §\nfloat x = F(1.0);", "x"),
        ("#define GET §\nfloat f(float §) { return GET; } float g(float §) { return GET; }", "a"),
        ("float §;\n#if 0\nfloat f() { return §; } float g(int a) { return a; }\n#endif", "a"),
        ("#ifdef FAST\nfloat § = 1.0;\n#else\nfloat § = 2.0;\n#endif\nfloat k = §;", "a"),
        ("float §;\n#define UNUSED § * 2.0", "a"),
        ("// @shape § \"t\"\nfloat f(vec2 p) { return §(p) + §Size.x + §Part(0).size.x; } float tall;", "t"),
        ("// @slider § 0 1 0\nuniform float §; float k = §;", "s"),
    ];
    for (text, old) in cases {
        let marked = text.replacen('§', "¦§", 1).replace('§', old);
        assert_eq!(apply_rename("a.glsl", &marked, "fresh"), Ok(text.replace('§', "fresh")), "{marked}");
    }
    let lesson =
        "```glsl show=§\nvoid main() { float ¦§ = 1.0; }\n```\n\n```glsl\nvoid main() { float d; }\n```\n";
    assert_eq!(
        apply_rename("a.md", &lesson.replace('§', "d"), "e"),
        Ok(lesson.replace('§', "e").replace('¦', ""))
    );
}

#[test]
fn rejects_a_rename_that_could_change_semantics() {
    let cases = [
        ("float ¦a; float f(float b) { return a + b; }", "b", "would change name resolution"),
        ("float b; float f(float ¦a) { return a + b; }", "b", "would change name resolution"),
        ("struct ¦S { int a; }; float f(float b) { return b; }", "b", "already in use"),
        ("float ¦a, b;", "b", "already in use"),
        ("float f(float ¦a) { float b; return b; }", "b", "already in use"),
        (
            "float ¦f(float x) { return x; } float g(float x) { return x; }",
            "g",
            "would change name resolution",
        ),
        ("#include \"lib.glsl\"\nfloat ¦a;", "shared", "already in use, at lib.glsl:1"),
        ("#define B 1\nfloat ¦a;", "B", "already in use"),
        ("#define ¦A 1\n#ifdef B\n#endif", "B", "already in use"),
        ("float ¦a;\n#if 0\nfloat f(float b) { return a; }\n#endif", "b", "would change name resolution"),
        ("// @sdf ¦t A\nfloat uAspect; float k = tAspect;", "u", "already in use"),
        ("// @sdf t A\nfloat ¦a; float k = tAspect;", "tAspect", "already declared"),
        ("#define JOIN(a, b) a##b\nfloat ¦xy; float k = JOIN(x, y);", "z", "`##`"),
        (
            "#define X(v) v.x\nstruct S { float ¦x; }; float f(S s, vec2 v) { return X(s) + X(v); }",
            "z",
            "components",
        ),
        ("void ¦mainImage(out vec4 c, vec2 p) {}", "z", "entry point"),
        ("// @texture ¦iChannel0 logo.svg", "z", "channels"),
        ("float k = ¦iTime;", "z", "declared by Glyphtoy"),
        ("float k = ¦sin(1.0);", "z", "GLSL keyword or built-in"),
        ("float ¦a; float f(int b) { return 1 a; } void g(int a) {}", "z", "unparsable"),
        ("float ¦a;", "iTime", "host's"),
        ("vec4 f(vec2 ¦p) { return texture2D(iChannel0, p); }", "texture2D", "GLSL keyword or built-in"),
        ("void ¦f() { st_assert(true); }", "st_assert", "GLSL keyword or built-in"),
        ("float ¦a;", "é", "not a valid identifier"),
    ];
    for (marked, new_name, expected) in cases {
        let error = apply_rename("a.glsl", marked, new_name).expect_err(marked);
        assert!(error.contains(expected), "{marked}: {error}");
    }
}

fn list_completions(name: &str, marked: &str) -> Vec<String> {
    let completions = find_completions(
        &make_project(name, &marked.replace('¦', "")),
        Path::new(name),
        marked.find('¦').unwrap(),
    );
    completions
        .map_or(Vec::new(), |completions| completions.items.into_iter().map(|item| item.text).collect())
}

#[test]
fn completion_respects_scopes_in_incomplete_code() {
    let cases = [
        ("void f(int a) { { int gone; } for (int i = 0; i < max(¦", "i a", "gone"),
        ("void f() { int a; if (a > ¦\n}\nvoid later() {}", "a", "later"),
        ("// @shape t A\nvoid f() { tPart(0).¦ }", "center word", "x"),
        ("// @shape t A\nvoid f() { t¦", "t tNearest tParts", "glyphtoy_search"),
        ("#define N 1\n#if 0\nvoid f(vec2 q) { q.¦ }\n#endif", "x xy", "z"),
        ("#define N 1\n#ifdef ¦", "N", "sin"),
        ("// @shape t svg=¦", "logo.svg", "lib.glsl"),
        ("// @sdf t A la¦", "lang=", "sr"),
        ("// @shape t A lang=¦", "sr zh-Hant", "lang="),
        ("// @audio a \"¦", "lib.glsl logo.svg", "a.glsl"),
        ("// @cubemap c \"¦", "lib.glsl logo.svg", "a.glsl"),
        ("// @texture t \"¦", "logo.svg", "lib.glsl"),
        ("// @video v \"¦", "logo.svg", "lib.glsl"),
        ("// @buffer b \"¦", "lib.glsl", "logo.svg"),
    ];
    for (marked, expected, unexpected) in cases {
        let names = list_completions("a.glsl", marked);
        assert!(expected.split(' ').all(|name| names.contains(&name.into())), "{marked}: {names:?}");
        assert!(!names.contains(&unexpected.into()), "{marked}");
    }
}

#[test]
fn completes_lesson_block_names_and_options() {
    let first = "```glsl name=disc\nfloat disc;\n```\n";
    let cases = [
        ("a.md", format!("{first}```glsl\n#include \"¦\n```"), "disc"),
        ("a.md", format!("{first}```glsl\n#include \"disc\"\nvoid main() {{ ¦\n```"), "disc"),
        ("a.md", format!("{first}```glsl diff=¦\n```"), "disc"),
        ("a.md", "```glsl sh¦\n```".into(), "show="),
        ("a.md", "```plot\n@slider gain 0 1 0\nsin(ga¦\n```".into(), "gain"),
        ("a.org", "#+begin_src glsl :code ¦\n#+end_src".into(), "folded"),
    ];
    for (name, marked, expected) in cases {
        assert!(list_completions(name, &marked).contains(&expected.into()), "{marked}");
    }
}

#[test]
fn reports_one_diagnostic_with_a_quick_fix_per_error() {
    let cases = [
        ("// @sfd t A", "// @sdf t A"),
        ("// @shape t \"logo.svg\"", "// @shape t svg=\"logo.svg\""),
        ("// @sdf t A sise=64\nfloat k = tAspect;", "// @sdf t A size=64\nfloat k = tAspect;"),
        ("#defien A", "#define A"),
        ("struct Hit { float depth; }; Hti h;", "struct Hit { float depth; }; Hit h;"),
        ("struct S { int depth; } s; int k = s.dept;", "struct S { int depth; } s; int k = s.depth;"),
        ("float k = lerp(0., 1., .5);", "float k = mix(0., 1., .5);"),
        ("float a = 1.0 // one\nfloat b;", "float a = 1.0; // one\nfloat b;"),
    ];
    let file = Path::new("a.glsl");
    for (invalid, expected) in cases {
        let [invalid, expected] = [invalid, expected].map(|head| format!("{head}\nvoid main() {{}}"));
        let project = make_project("a.glsl", &invalid);
        let diagnostics = FileReport::new(&project, file).collect_diagnostics();
        assert_eq!(diagnostics.len(), 1, "{invalid}");
        let fix = find_quick_fix(
            &diagnostics[0].diagnostic,
            &diagnostics[0].range,
            project.get_text(file).unwrap(),
        );
        assert_eq!(*project.with_edits(&[fix.expect(&invalid).edit]).get_text(file).unwrap().text, expected);
    }
}

#[test]
fn unused_library_may_omit_entry_point_and_declarations() {
    let count = |text| {
        FileReport::new(&make_project("a.glsl", text), Path::new("a.glsl")).collect_diagnostics().len()
    };
    assert_eq!([count("float f() { return speed; }"), count("float f() { return 1 2; }")], [0, 1]);
    assert_eq!(count("void mainImgae(out vec4 c, vec2 p) {}"), 1);
}

const SAMPLE: &str = "// @shape t \"é\" font=a\n// @accent red\n#include \"lib.glsl\"\n#define M(a) a.x + K\n#if 0\n\
    int k;\n#else\nstruct S { vec3 col; } s; // é\n#endif\n\
    void mainImage(out vec4 c, vec2 p) {\n  for (int i; i < 2; i++) c.x += M(p) + t(p, i);\n  s.col = vec3(1, 0, 0);\n}\n";

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn queries_on_corrupted_text_return_valid_ranges(
        [cut, length, caret] in [0..SAMPLE.len(), 0..SAMPLE.len(), 0..SAMPLE.len()],
        (name, head, tail) in prop::sample::select(&[
            ("a.glsl", "", ""),
            ("a.md", "> ```glsl show=c\n> ", "\n```"),
            ("a.md", "```plot\n", "\n```"),
            ("a.org", "#+begin_src glsl\n", "\n#+end_src"),
        ][..]),
    ) {
        let [start, end] = [cut, cut + length / (1 + length % 9)].map(|offset| SAMPLE.floor_char_boundary(offset));
        let code = [&SAMPLE[..start], &SAMPLE[end..]].concat();
        let text = [head, &code.replace('\n', if head.contains('>') { "\n> " } else { "\n" }), tail].concat();
        let (project, file, offset) = (make_project(name, &text), Path::new(name), text.floor_char_boundary(caret));

        let mut ranges = find_references(&project, file, offset, true).unwrap();
        ranges.extend(find_completions(&project, file, offset).map(|found| found.prefix_range));
        ranges.extend(describe_symbol(&project, file, offset).map(|found| found.range));
        ranges.extend(find_definition(&project, file, offset));
        ranges.extend(build_outline(&project, file).into_iter().map(|symbol| symbol.extent));
        ranges.extend(find_swatches(&project, file).into_iter().map(|swatch| swatch.range));
        ranges.extend(rename_symbol(&project, file, offset, "z").into_iter().flatten().map(|edit| edit.range));
        for located in FileReport::new(&project, file).collect_diagnostics() {
            let fix = find_quick_fix(&located.diagnostic, &located.range, project.get_text(file).unwrap());
            ranges.extend(fix.map(|fix| fix.edit.range).into_iter().chain([located.range]));
        }
        find_signatures(&project, file, offset);
        for range in ranges.iter().filter(|range| range.file == file) {
            prop_assert!(text.get(range.to_byte_range()).is_some(), "{range:?} of {text}");
        }
    }
}
