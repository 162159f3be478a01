//! Minifies the page's scripts and style sheets, with only the transformations that are safe without a parser.

mod glsl;
mod mangling;

use std::sync::LazyLock;

pub use glsl::minify_glsl;
use regex::Regex;

/// Matches one leading token: whitespace, a comment, a string, a word, `=>`, `...`, or one other character.
static SCRIPT_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?s)^(?:\s+|//[^\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[#$_[:alnum:]]+|=>|\.\.\.|.)"#,
    )
    .expect("the pattern is valid")
});
static REGEX_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^/(?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])+/[a-z]*").expect("the pattern is valid")
});
/// The text of a template literal from its "`" or "}" through the next "`" or "${".
static TEMPLATE_TEXT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)^.(?:[^\\]|\\.)*?(?:`|\$\{)").expect("the pattern is valid"));

/// Removes a module's comments and redundant whitespace, and shortens the names that it declares.
pub fn minify_script(mut text: &str) -> String {
    let (mut tokens, mut separators) = (Vec::new(), Vec::new());
    // The stack of open braces; an entry is true for the `${` of a template literal.
    let mut open_braces = Vec::new();
    let (mut previous, mut follows_line_break) = ("", false);
    while !text.is_empty() {
        let token = read_token(text, previous, open_braces.last() == Some(&true));
        text = &text[token.len()..];
        if token.trim().is_empty() || token.starts_with("//") || token.starts_with("/*") {
            follows_line_break |= token.contains('\n');
            continue;
        }
        if token.starts_with('}') {
            open_braces.pop();
        }
        if token.ends_with('{') {
            open_braces.push(token != "{");
        }
        let is_adjacent = previous.as_bytes().as_ptr_range().end == token.as_ptr();
        separators.push(if is_adjacent { "" } else { choose_separator(previous, token, follows_line_break) });
        tokens.push(token);
        (previous, follows_line_break) = (token, false);
    }
    let names = mangling::mangle_names(&tokens);
    separators.into_iter().zip(&names).flat_map(|(separator, name)| [separator, name]).chain(["\n"]).collect()
}

/// Returns the token at the start of `text`. A `/` starts a regular expression unless `previous` ends an operand.
fn read_token<'a>(text: &'a str, previous: &str, is_in_substitution: bool) -> &'a str {
    let token = SCRIPT_TOKEN.find(text).map_or(text, |found| found.as_str());
    let follows_operand =
        previous != "return" && previous.ends_with(|last| is_word(last) || ")]".contains(last));
    let pattern = match token {
        "`" => &TEMPLATE_TEXT,
        "}" if is_in_substitution => &TEMPLATE_TEXT,
        "/" if !follows_operand => &REGEX_LITERAL,
        _ => return token,
    };
    pattern.find(text).map_or(token, |found| found.as_str())
}

/// Returns the shortest replacement for the whitespace between two tokens. A line break is preserved wherever it
/// could end a statement.
fn choose_separator(previous: &str, next: &str, has_line_break: bool) -> &'static str {
    let (Some(last), Some(first)) = (previous.chars().last(), next.chars().next()) else { return "" };
    if has_line_break && !";{,([".contains(last) && !")]}".contains(first) {
        "\n"
    } else if is_word(last) && is_word(first) || last == first && "+-/".contains(last) {
        " "
    } else {
        ""
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || "_$#".contains(character)
}

pub fn minify_styles(text: &str) -> String {
    static STRING_OR_FILLER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)("[^"]*")|/\*(?s:.*?)\*/\n?|^\s+| *([{};,]) *|(:) +"#)
            .expect("the pattern is valid")
    });
    STRING_OR_FILLER.replace_all(text, "$1$2$3").into_owned()
}

#[test]
fn preserves_css_strings_and_selector_spaces() {
    let text = "/* A note. */\n.a :hover, b {\n  content: \"c, d: \"; top: calc(1px + 2%);\n}\n";
    assert_eq!(minify_styles(text), ".a :hover,b{\ncontent:\"c, d: \";top:calc(1px + 2%);\n}\n");
}

#[test]
fn removes_only_comments_and_redundant_whitespace() {
    let text = r#"
/**
 * A note.
 */
const a = /** @type {string} */ (b ? "x, \" y" : c - -d)
  * 2;
// Another.
const e = `f (
g, h
`, i = / , /;
j(1, 2);
"#;
    let expected = "const a=(b?\"x, \\\" y\":c- -d)\n*2;const e=`f (\ng, h\n`,i=/ , /;j(1,2);\n";
    assert_eq!(minify_script(text), expected);
}

#[test]
fn private_names_are_shortened_in_code_only() {
    let text = r##"this.#first = `#first ${ { a: this.#second }.a } $ ${`\`${ b / c / d }`}` + "#first" + /[/"] #first/g;"##;
    let expected = r##"this.#e=`#first ${{a:this.#f}.a} $ ${`\`${b/c/d}`}`+"#first"+/[/"] #first/g;"##;
    assert_eq!(minify_script(text), format!("{expected}\n"));
}

#[test]
fn variables_are_shortened_and_properties_and_globals_are_not() {
    let cases = [
        (
            "const size = self.size; use({ size, size: size }, size);",
            "const a=self.size;use({size:a,size:a},a);",
        ),
        ("({ left: [item], ...rest }) => { item(rest, Math); };", "({left:[a],...b})=>{a(b,Math);};"),
        ("let step; class X { step = 2 * step; get step() {} }", "let a;class X{step=2*a;get step(){}}"),
        ("if (name) { x(`${name}`, (word) => `${word}`); }", "if(name){x(`${name}`,(a)=>`${a}`);}"),
    ];
    for (text, expected) in cases {
        assert_eq!(minify_script(text).trim_end(), expected);
    }
}
