//! Fuzzes the parsers with random sequences of their tokens. Nothing may panic, and every diagnostic must render.
//!
//! `PROPTEST_CASES=100000 cargo test --release --lib fuzzing` runs more cases.

mod import;
mod media;
mod preprocessor;
mod sound;

use proptest::prelude::*;
use proptest::sample::Index;

use crate::base::diagnostic::Failure;
use crate::base::testing::{generate_tokens, make_seeded_config};
use crate::glsl::lexer::lex_text;
use crate::glsl::probe::{PreprocessedPass, ProbeShader, show};
use crate::glsl::translate::translate_unit;
use crate::glsl::{Target, editing, log};
use crate::lesson::Lesson;
use crate::listing::diff::{Diff, build_listing};
use crate::sketch::Bakery;
use crate::sketch::Sketch;
use crate::sketch::scene::Scene;
use crate::system::files::Files;

/// Generates random GLSL tokens with balanced brackets, since parsing would otherwise stop at the first unclosed
/// one.
fn generate_code() -> impl Strategy<Value = String> {
    let words = "float¦vec2¦int¦void¦struct¦S¦a¦b¦M¦mix¦pow¦iTime¦const¦uniform¦out¦layout¦case¦return¦textureOffset¦\
                 gl_FragColor¦1.5¦-¦2¦=¦,¦;¦;¦:¦.¦uniform float¦struct S { float a; }¦void f(out S a)¦float a¦S b¦\
                 \n#define M¦\n#define M(a, b)¦\n¦##¦\\\n¦__LINE__¦/* é */";
    generate_tokens(words, 7).prop_recursive(3, 20, 4, |inner| {
        let brackets = prop::sample::select(vec![["", ""], ["(", ")"], ["{", "}"], ["[", "]"]]);
        let part = (inner, brackets).prop_map(|(inside, [open, close])| format!("{open}{inside}{close}"));
        prop::collection::vec(part, 1..5).prop_map(|parts| parts.concat())
    })
}

/// Generates a dialect test case with a few tokens removed, duplicated or swapped. This reaches deeper into the
/// grammar than random tokens do.
fn generate_mutated_code() -> impl Strategy<Value = String> {
    let cases: Vec<&str> = include_str!("../../tests/dialect.txt").split("\n== ").skip(1).collect();
    let edits = prop::collection::vec((any::<Index>(), any::<Index>(), 0..3), 1..5);
    (prop::sample::select(cases), edits).prop_map(|(case, edits)| {
        let code =
            case.split_once('\n').map_or("", |(_, code)| code).replace("\n? ", "\nbool holds = ") + ";";
        let mut words: Vec<&str> = lex_text(&code).map(|lexeme| &code[lexeme.bytes]).collect();
        let is_preserved = |word: &str| word.trim().is_empty() || "()[]{}".contains(word);
        let indices: Vec<usize> = (0..words.len()).filter(|&index| !is_preserved(words[index])).collect();
        for (first, second, edit) in edits {
            let (first, second) = (*first.get(&indices), *second.get(&indices));
            match edit {
                0 => words[first] = "",
                1 => words[first] = words[second],
                _ => words.swap(first, second),
            }
        }
        words.concat()
    })
}

const COMMANDS: &str = "\n#if¦\n#elif¦\n#else¦\n#endif¦\n#ifdef¦\n#define¦\n#undef¦\n#include¦\n#pragma once¦#¦\"a.glsl\"¦\"¦defined¦A¦(¦)¦\
                        0¦-2147483648¦0x¦-1¦/¦%¦<<¦&&¦!¦,¦\\\n¦/*¦*/¦//¦é¦\r¦\0¦1e¦\n";
const ARGUMENTS: &str = "\n// @sdf t¦\n// @atlas u¦\n// @slider s¦\n// @select k¦\n// @color c¦\n// @loop¦\n// @accent¦\n// @buffer b a.glsl¦\n// @sfd¦\
                         \"¦\"A\"¦é¦\\¦\\u{¦d800}¦\\n¦“¦0¦1¦-1¦1e39¦nan¦size=9 spread=1¦size=0¦spread=¦method=fh¦=¦rgb(¦)¦#fff¦//¦\u{a0}¦\u{301}";
const PROSE: &str = "\n¦\n\n¦\n```glsl¦\n```\n¦name=a¦diff=a¦context=¦file=¦\"¦\n#+name: a¦\n#+begin_shader\n¦\n#+end_shader\n¦\n#+begin_diff\n#+end_diff\n¦\
                     \n#+attr_diff:¦:from a¦:to¦\n#+begin_\n#+end_\n¦void main() {}¦\n*¦\n#¦\n-¦\n1.¦\n>¦\n|¦---¦|¦[[¦]]¦[fn:¦]¦[^¦![¦](¦)¦$¦$$¦\\(¦\\)¦\\frac¦^{¦}¦=¦~¦é¦<b>¦::";
const LOG: &str = "\n0:¦\n0(¦\nERROR: 0:¦9¦12¦0¦99999999999999999999999¦(3): error:¦) : error C1:¦:¦syntax error¦`¦'¦\"¦abc¦undeclared¦é¦glyphtoyUser";

fn read_with_entry_point(text: &str) -> Result<Sketch, Failure> {
    Sketch::read(&mut Files::in_memory(
        "a.glsl",
        &format!("void mainImage(out vec4 c, vec2 p) {{ c = abc; }}\n{text}"),
    ))
}

fn assert_error_renders<T>(result: Result<T, Failure>) {
    if let Err(failure) = result {
        assert!(failure.to_string().contains("error"));
    }
}

fn translate_for_all_targets(sketch: Sketch) -> Result<(), Failure> {
    let pass = &sketch.passes[0];
    for target in [Target::Native, Target::Tunable, Target::Supersampled, Target::Browser] {
        let shader = translate_unit(
            &pass.unit,
            &sketch.sources,
            &sketch.list_uniforms(pass),
            target,
            &mut Vec::new(),
        )?;
        assert!(shader.numbers.iter().all(|number| {
            number.span.get_text(&sketch.sources).contains(|character: char| character.is_ascii_digit())
        }));
    }
    let provided = sketch.list_uniforms(pass);
    let code = PreprocessedPass { unit: &pass.unit, sources: &sketch.sources, provided: &provided };
    let points = ProbeShader::new(code, Target::Native)?.points;
    if let Some(index) = points.iter().rposition(|point| point.can_be_shown) {
        show::build_shader(code, index, &points[index].name, Target::Browser)?;
    }
    Ok(editing::collect_rewrites(&pass.unit, &sketch.sources, &provided).map(drop)?)
}

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn code_is_translated_or_rejected(text in prop_oneof![generate_code(), generate_mutated_code(), generate_tokens(COMMANDS, 14)]) {
        assert_error_renders(read_with_entry_point(&text).and_then(translate_for_all_targets));
    }

    #[test]
    fn directives_are_parsed_or_rejected(text in generate_tokens(ARGUMENTS, 7)) {
        assert_error_renders(read_with_entry_point(&text).and_then(|sketch| Scene::new(&sketch, &mut Bakery::default())));
    }

    #[test]
    fn listings_and_diffs_preserve_every_character(old in generate_tokens(COMMANDS, 20), new in generate_tokens(COMMANDS, 20)) {
        let [old, new] = [old, new].map(|text| crate::base::source::normalize_text(&text));
        let diff = Diff::new(("a", &old), ("a", &new), 1);
        for row in build_listing(&new).iter().chain(diff.hunks.iter().flatten()) {
            let line = row.new.map_or_else(|| old.lines().nth(row.old.unwrap() - 1), |line| new.lines().nth(line - 1));
            prop_assert_eq!(row.segments.iter().map(|segment| segment.text.as_str()).collect::<String>(), line.unwrap());
        }
    }

    #[test]
    fn every_driver_log_yields_a_diagnostic(text in generate_tokens(LOG, 14)) {
        let scene = Scene::new(&read_with_entry_point("").unwrap(), &mut Bakery::default()).unwrap();
        let failure = log::parse_log(&text, &scene.passes[0].shader, &scene.sources);
        prop_assert!(failure.to_string().contains("a.glsl:1"));
    }

    #[test]
    fn lessons_are_parsed_or_rejected(text in generate_tokens(PROSE, 24), name in "a\\.(md|org)") {
        let mut files = Files::in_memory(&name, &text);
        let lesson = Lesson::from_assets(&mut files).unwrap();
        prop_assert!(lesson.diagnostics.iter().all(|diagnostic| diagnostic.to_string().contains(&name)));
        lesson.iter_steps().for_each(|step| assert_error_renders(lesson.load_sketch(step, &mut files)));
    }
}
