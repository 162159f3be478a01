//! Adapts `\tag`, `\label`, `\ref` and `\eqref` to the MathML converter, which accepts only a subset of LaTeX.

use std::sync::LazyLock;

use math_core::{LatexToMathML, MathDisplay};
use regex::{Captures, Regex};

use super::node::Formula;

/// The maximum size of a `\tag` argument that is converted as TeX, on the calling thread's stack.
const MAX_TAG_TEX_BYTES: usize = 48;

/// Returns the `\eqref{LABEL}` or `\ref{LABEL}` that `text` starts with.
pub fn match_reference(text: &str) -> Option<&str> {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\\(eq)?ref\{[^{}\n]+\}").expect("the pattern is valid"));
    REFERENCE.find(text).map(|found| found.as_str())
}

/// Returns the TeX of `formula` with each `\tag` and `\label` directly inside a numbered environment, and with
/// their arguments escaped. [`restore_labels`] reverses the escaping.
pub fn normalize_labels(formula: &Formula) -> String {
    static TAG_OR_LABEL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\(tag\*?|label)\{[^{}]*\}").expect("the pattern is valid"));
    static NUMBERED_ENVIRONMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\begin\s*\{(?:(equation|align|gather|multline)\*?|(alignat)\*?\}\s*\{\d+)\}")
            .expect("the pattern is valid")
    });
    let tex = escape_arguments(&formula.tex);
    let name = formula.name.as_ref().filter(|_| !tex.contains(r"\label"));
    let name_label = name.map(|name| format!(r"\label{{{}}}", escape_characters(name))).unwrap_or_default();
    let commands: String = TAG_OR_LABEL.find_iter(&tex).map(|found| found.as_str()).collect();
    let body = TAG_OR_LABEL.replace_all(&tex, "");
    match NUMBERED_ENVIRONMENT.captures(&tex).map(|captures| captures.extract()) {
        Some((opening, ["equation"])) => {
            body.replacen(opening, &format!("{opening}{name_label}{commands}"), 1)
        }
        Some((opening, _)) => tex.replacen(opening, &format!("{opening}{name_label}"), 1),
        None if formula.is_display && !commands.is_empty() => {
            format!("\\begin{{equation}}{name_label}{commands}{body}\n\\end{{equation}}")
        }
        None => tex.clone(),
    }
}

/// Escapes the argument of each tag, label and reference in `tex`, and replaces `\ref` with `\eqref`.
fn escape_arguments(tex: &str) -> String {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\(tag\*?|label|eqref|ref)\s*\{((?:[^{}]|\{[^{}]*\})*)\}").expect("the pattern is valid")
    });
    let escape = |captures: &Captures| {
        let (_, [command, argument]) = captures.extract();
        let text = if command.starts_with("tag") { render_tag_text(argument) } else { argument.into() };
        format!(r"\{}{{{}}}", if command == "ref" { "eqref" } else { command }, escape_characters(&text))
    };
    COMMAND.replace_all(tex, escape).into()
}

/// Returns the plain text of a tag such as `$\star$` or `\text{A}`.
fn render_tag_text(argument: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| Regex::new("<[^>]*>").expect("the pattern is valid"));
    let tex = argument.replace('$', "");
    if tex.contains('\\')
        && tex.len() <= MAX_TAG_TEX_BYTES
        && let Ok(converted) = LatexToMathML::default().convert_with_local_state(&tex, MathDisplay::Inline)
    {
        return MARKUP.replace_all(&converted.mathml, "").into();
    }
    tex
}

/// Encodes each non-alphanumeric character of `text` as its code point, because the converter rejects `_` and
/// non-ASCII characters in tags and labels.
fn escape_characters(text: &str) -> String {
    let escape = |character: char| match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' => character.to_string(),
        _ => format!("CODEPOINT{}X", u32::from(character)),
    };
    text.chars().map(escape).collect()
}

/// Unescapes the tags and labels in `mathml`, the conversion of `tex`, and removes the parentheses around each
/// `\ref`.
pub fn restore_labels(mathml: &str, tex: &str) -> String {
    static CODE_POINT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("CODEPOINT([0-9]+)X").expect("the pattern is valid"));
    static PARENTHESIZED_LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r">\(([^<]*)\)</a>").expect("the pattern is valid"));
    let unescape = |captures: &Captures| match captures[1].parse().ok().and_then(char::from_u32) {
        Some('<') => "&lt;".into(),
        Some('>') => "&gt;".into(),
        Some('&') => "&amp;".into(),
        Some('"') => "&quot;".into(),
        character => character.map(String::from).unwrap_or_default(),
    };
    let mathml = CODE_POINT.replace_all(mathml, unescape);
    let has_only_bare_references = tex.contains(r"\ref") && !tex.contains(r"\eqref");
    if has_only_bare_references { PARENTHESIZED_LINK.replace_all(&mathml, ">$1</a>") } else { mathml.clone() }
        .into()
}
