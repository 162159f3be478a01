use super::*;
use crate::glsl::testing::Fixture;

/// Returns `expression` with parentheses around each subexpression that has more than one token.
fn parenthesize_expression(expression: &str) -> String {
    let fixture = Fixture::new(&format!("void f() {{ {expression}; }}"));
    let syntax = fixture.parse_syntax();
    assert_eq!(syntax.unexpected, [0; 0]);
    let mut words: Vec<String> = syntax.tokens.iter().map(|token| token.text.to_string()).collect();
    for expression in syntax.expressions.iter().filter(|expression| expression.tokens.len() > 1) {
        words[expression.tokens.start].insert(0, '(');
        words[expression.tokens.end - 1].push(')');
    }
    words[syntax.expressions.last().unwrap().tokens.clone()].concat()
}

#[test]
fn operators_have_specified_precedence_and_associativity() {
    assert_eq!(
        parenthesize_expression("a - b - c * d < e || f ^^ g && h"),
        "((((a-b)-(c*d))<e)||(f^^(g&&h)))"
    );
    assert_eq!(parenthesize_expression("a = b += c ? d, e : f = g, h"), "((a=(b+=(c?(d,e):(f=g)))),h)");
    assert_eq!(parenthesize_expression("-++a.b[c]--"), "(-(++(((a.b)[c])--)))");
}

#[test]
fn name_resolves_to_the_innermost_preceding_declaration() {
    let fixture = Fixture::new(
        "float x;
         void f(float y) {
           float x = x + y;
           for (int y = 0; y < 1;) x;
           y;
         }",
    );
    let syntax = fixture.parse_syntax();
    let mut declared_on = Vec::new();
    for expression in &syntax.expressions {
        if let ExpressionKind::Name(Some(variable)) = expression.kind {
            declared_on
                .push(syntax.tokens[syntax.variables[variable].name].site.to_location(&fixture.sources).line);
        }
    }
    assert_eq!(declared_on, [1, 2, 4, 3, 2]);
}

#[test]
fn syntax_error_skips_only_its_statement() {
    let fixture =
        Fixture::new("int a = ; void f() { int b = 1 +; if (b) { b b b; int c; } else int d; } ? ; int e;");
    let syntax = fixture.parse_syntax();
    let names: Vec<&str> = syntax.variables.iter_ids().map(|variable| syntax.get_name(variable)).collect();
    assert_eq!(names, ["a", "b", "b", "c", "d", "e"]);
    assert_eq!(
        syntax.unexpected.iter().map(|&token| syntax.get_text(token)).collect::<Vec<_>>(),
        [";", ";", "b", "?"]
    );
}

#[test]
fn long_chains_do_not_count_toward_the_nesting_limit() {
    for (link, last) in
        [("if (a) b; else ", "c;"), ("a ? b : ", "c;"), ("a + ", "c;"), ("- ", "c;"), ("a = ", "c;")]
    {
        let fixture = Fixture::new(&format!("void f() {{ {}{last} }}", link.repeat(5000)));
        assert_eq!(fixture.parse_syntax().unexpected, [0; 0]);
    }
}

#[test]
fn nesting_without_brackets_is_limited_too() {
    for link in ["if (a) ", "a ? "] {
        let fixture = Fixture::new(&format!("void f() {{ {} }}", link.repeat(5000)));
        let error = Syntax::parse(&fixture.unit.tokens, &fixture.sources).err().unwrap();
        assert!(error.message.contains("256 levels"));
    }
}
