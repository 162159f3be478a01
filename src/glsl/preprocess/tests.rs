use crate::base::source::Span;
use crate::glsl::Target;
use crate::glsl::testing::Fixture;

fn join_tokens(fixture: &Fixture) -> String {
    fixture.unit.tokens.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_expands(code: &str, expected: &str) {
    let fixture = Fixture::new(code);
    assert_eq!(fixture.unit.errors, []);
    assert_eq!(join_tokens(&fixture), expected);
}

#[test]
fn arguments_are_expanded_unless_they_are_pasted() {
    assert_expands("#define A 1\n#define F(x) x x##2\nF(A)", "1 A2");
    assert_expands("#define F(x, y) y\nF((a, b),\n c) F", "c F");
}

#[test]
fn a_macro_is_not_expanded_inside_itself() {
    assert_expands("#define a b + a\n#define b a\na", "a + a");
    assert_expands("#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g");
}

#[test]
fn line_macro_expands_to_the_invocation_line() {
    assert_expands("#define HERE __LINE__\n\nHERE", "3");
}

#[test]
fn a_space_before_the_parenthesis_makes_it_part_of_the_body() {
    assert_expands("#define A (x) y\nA", "( x ) y");
}

#[test]
fn only_the_first_true_branch_is_active() {
    assert_expands("#if 0\n#bad\n#if 1\na\n#endif\n#elif 0x10 == 020\nb\n#elif 1\nc\n#else\nd\n#endif", "b");
    assert_expands(
        "#if defined GL_OES_standard_derivatives && !defined(GL_EXT_draw_buffers)\na\n#endif",
        "a",
    );
}

#[test]
fn both_include_syntaxes_respect_once_and_guards() {
    let fixture = Fixture::with_files(&[
        ("a", "#include \"b\"\n#pragma include \"b\"\n#pragma include \"c\"\nend"),
        ("b", "#pragma once\nonce"),
        ("c", "#ifndef C\n#define C\n#include \"c\"\nguarded\n#endif"),
    ]);
    assert_eq!(join_tokens(&fixture), "once guarded end");
}

#[test]
fn expanded_token_has_definition_and_invocation_spans() {
    let fixture = Fixture::new("#define R 0.5\nR");
    let token = &fixture.unit.tokens[0];
    assert_eq!([token.origin, token.site].map(|span| span.get_text(&fixture.sources)), ["0.5", "R"]);
}

#[test]
fn reports_all_errors_and_retains_valid_tokens() {
    let fixture = Fixture::new(
        "a\n#include \"gone\"\n#defnie X\n#if +\nb\n#endif\n#define F(x)\nF(1, 2)\nc $ d\n// @loop 1",
    );
    let lines: Vec<usize> =
        fixture.unit.errors.iter().map(|error| error.place.as_ref().unwrap().line).collect();
    assert_eq!(lines, [2, 3, 4, 8, 9]);
    assert_eq!(join_tokens(&fixture), "a c d");
    assert_eq!(fixture.unit.tagged_comments.len(), 1);
}

#[test]
fn prepended_code_keeps_its_order_and_is_not_lifted() {
    let mut fixture = Fixture::new("abc");
    fixture.unit.prepend_code("float x = 1.0; // first\n", Span::new(0, 0..3));
    fixture.unit.prepend_code("int y;\n", Span::new(0, 0..3));
    assert_eq!(join_tokens(&fixture), "float x = 1.0 ; int y ; abc");
    assert_eq!(fixture.translate_shader(Target::Tunable).numbers, []);
}

#[test]
fn pasting_an_empty_argument_adds_no_token() {
    assert_expands("#define F(a, b, c) x a##b##c y\nF(,,) F(,1,) F(,,2) F(3,,4)", "x y x 1 y x 2 y x 34 y");
}

#[test]
fn the_line_macro_expands_in_conditions_and_before_pasting() {
    assert_expands("\n#if __LINE__ == 2 && defined(__LINE__)\na\n#endif", "a");
    assert_expands("#define CAT(a, b) a##b\n#define NAME(a, b) CAT(a, b)\nNAME(v, __LINE__)", "v3");
}

#[test]
fn the_line_macro_is_correct_on_every_line_of_a_long_source() {
    let line_count = 100_000;
    let fixture = Fixture::new(&"__LINE__\n".repeat(line_count));
    assert!(fixture.unit.tokens.iter().map(|token| token.text.parse::<usize>().unwrap()).eq(1..=line_count));
}

#[test]
fn malformed_directives_are_errors() {
    for (code, expected) in [
        ("#define F(a, a) a\nF(1)", "duplicate parameter `a`"),
        ("#if 8 % UNDEFINED\n#endif", "division by zero"),
        ("#if 0\n#else\n#elif 1\n#endif", "`#elif` after `#else`"),
    ] {
        assert!(Fixture::new(code).unit.errors[0].message.contains(expected), "{code}");
    }
}
