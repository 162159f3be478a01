//! Converts TeX to MathML for the site, and to single-line text for the window.

use std::sync::LazyLock;

use math_core::{ConvertResult, LatexToMathML, MathCoreConfig, MathDisplay};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use regex::Regex;

use super::document::Page;
use super::equation_labels::{normalize_labels, restore_labels};
use super::node::{Formula, Node, update_matching_nodes, visit_nodes};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::{limits, stack_sizes};

static LARGE_STACK: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> = LazyLock::new(|| {
    ThreadPoolBuilder::new()
        .num_threads(1)
        .stack_size(limits::FORMULA_BYTES.max * stack_sizes::PER_FORMULA_BYTE)
        .build()
});
/// Maximum formula size in bytes that is safe to convert on any thread's stack.
const MAX_SHORT_FORMULA_BYTES: usize = 64;

/// Sets the MathML of every formula of `page`. Equation numbers and labels are shared across the page.
///
/// Returns the line and a warning for each formula that cannot be converted.
pub fn convert_page(page: &mut Page) -> Vec<(usize, Diagnostic)> {
    let mut formulas = Vec::new();
    for nodes in [&page.heading, &page.nodes] {
        visit_nodes(nodes, &mut |node| {
            if let Node::Math(formula) = node {
                formulas.push(formula);
            }
        });
    }
    let mut results = convert_formulas(&formulas).into_iter();
    let mut warnings = Vec::new();
    for nodes in [&mut page.heading, &mut page.nodes] {
        update_matching_nodes(nodes, &|node| matches!(node, Node::Math(_)), &mut |node| {
            let (Node::Math(formula), Some(result)) = (node, results.next()) else { return };
            let describe = |cause| {
                Diagnostic::warning(format!(
                    "cannot convert this formula, so its TeX source is displayed: {cause}"
                ))
            };
            formula.mathml = result.map_err(|cause| warnings.push((formula.line, describe(cause)))).ok();
        });
    }
    warnings
}

/// Returns the MathML, or the cause of the failure, for each of `formulas`.
fn convert_formulas(formulas: &[&Formula]) -> Vec<Result<String, String>> {
    static CONVERTER: LazyLock<LatexToMathML> = LazyLock::new(|| {
        // The prefix separates labels from the page's other anchors.
        let config = MathCoreConfig { id_prefix: "math:".into(), ..MathCoreConfig::default() };
        LatexToMathML::new(config, Vec::new()).expect("there are no macros to parse")
    });
    let checks: Vec<Result<(), String>> = formulas.iter().map(|formula| check_tex(&formula.tex)).collect();
    let mut snippets = Vec::new();
    for (formula, check) in formulas.iter().zip(&checks) {
        let display = if formula.is_display { MathDisplay::Block } else { MathDisplay::Inline };
        snippets.push((if check.is_ok() { normalize_labels(formula) } else { String::new() }, display));
    }
    let results = if snippets.iter().all(|(tex, _)| tex.len() <= MAX_SHORT_FORMULA_BYTES) {
        CONVERTER.convert_all(&snippets)
    } else {
        match LARGE_STACK.as_ref() {
            Ok(pool) => pool.install(|| CONVERTER.convert_all(&snippets)),
            Err(error) => return vec![Err(error.to_string()); formulas.len()],
        }
    };
    let mut outputs = Vec::new();
    for ((formula, check), result) in formulas.iter().zip(checks).zip(results) {
        let result = check.and(result.map_err(|error| error.to_string()));
        outputs.push(result.and_then(|converted| finish_mathml(&formula.tex, converted)));
    }
    outputs
}

/// Rejects `tex` that could overflow the converter's stack.
fn check_tex(tex: &str) -> Result<(), String> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\(g?def|let|(new|renew|provide)command)(?-u:\b)").expect("the pattern is valid")
    });
    limits::FORMULA_BYTES.check_amount(tex.len(), "the formula").map_err(|error| error.message)?;
    // A recursive macro would expand without bound.
    DEFINITION.find(tex).map_or(Ok(()), |found| Err(format!("`{}` is not supported", found.as_str())))
}

fn finish_mathml(tex: &str, converted: ConvertResult) -> Result<String, String> {
    if converted.warnings.has_undefined_references() {
        return Err("undefined reference: no numbered equation on this page has that `\\label`".into());
    }
    // Chromium draws nothing for the line of `\overline` or the frame of `\boxed`, so the style sheet draws them.
    let mathml =
        converted.mathml.replace("<mo stretchy=\"true\">\u{332}</mo>", "<mrow class=\"math-line\"/>");
    let mathml =
        mathml.replace("<menclose notation=\"box\">", "<menclose notation=\"none\" class=\"math-box\">");
    Ok(restore_labels(&mathml, tex))
}

/// A run of formula text on one baseline.
#[derive(Debug, PartialEq)]
pub struct MathRun {
    pub text: String,
    /// Positive in a superscript and negative in a subscript.
    pub script_level: i32,
    pub is_variable: bool,
}

/// Flattens `mathml` to one line of runs, with fractions as `a / b` and rows in sequence.
pub fn flatten_mathml(mathml: &str) -> Option<Vec<MathRun>> {
    static PARTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<(/?)([a-z]+)[^>]*?(/?)>|[^<]+").expect("the pattern is valid"));
    // The stack of open elements: each name with its completed children.
    let mut open: Vec<(&str, Vec<Vec<MathRun>>)> = vec![("math", Vec::new())];
    for part in PARTS.captures_iter(mathml) {
        let finished = match part.get(2).map(|name| name.as_str()) {
            None => vec![create_plain_run(
                &part[0]
                    .replace("&lt;", "<")
                    .replace("&gt;", ">")
                    .replace("&quot;", "\"")
                    .replace("&amp;", "&"),
            )],
            Some(name) if !part[3].is_empty() => combine_children(name, Vec::new()),
            Some(_) if !part[1].is_empty() => {
                open.pop().map(|(name, children)| combine_children(name, children))?
            }
            Some(name) => {
                let is_number_cell = part[0].starts_with("<mtd style=\"width");
                open.push((if is_number_cell { "number" } else { name }, Vec::new()));
                continue;
            }
        };
        open.last_mut()?.1.push(finished);
    }
    open.pop().map(|(name, children)| combine_children(name, children))
}

fn create_plain_run(text: &str) -> MathRun {
    // Text fonts lack the invisible math operators and the variation selectors.
    MathRun {
        text: text
            .replace(|character| matches!(character, '\u{2061}'..='\u{2064}' | '\u{fe00}'..='\u{fe0f}'), ""),
        script_level: 0,
        is_variable: false,
    }
}

fn combine_children(name: &str, children: Vec<Vec<MathRun>>) -> Vec<MathRun> {
    let mut line = Vec::new();
    // A numbered row has empty padding cells that center the equation; skip them.
    let children = children.into_iter().filter(|child| name != "mtr" || !child.is_empty());
    for (position, mut child) in children.enumerate() {
        let text = child.first().map_or("", |first| first.text.as_str());
        let is_letter = name == "mi" && text.chars().count() == 1;
        let is_spaced = name == "mo" && !text.is_empty() && "=<>≤≥≈≠+−×⋅·→∈".contains(text);
        let (before, after, level_offset) = match (name, position) {
            ("msub" | "munder" | "msubsup" | "munderover", 1) => ("", "", -1),
            ("msup" | "mover", 1) | ("msubsup" | "munderover", 2) => ("", "", 1),
            ("mfrac", 0) if child.len() > 1 => ("(", ") / ", 0),
            ("mfrac", 0) => ("", " / ", 0),
            ("mfrac", _) if child.len() > 1 => ("(", ")", 0),
            ("msqrt", _) => ("√(", ")", 0),
            ("mtable", 1..) => (";  ", "", 0),
            ("mtr", 1..) if !text.starts_with(' ') => (", ", "", 0),
            ("number", 0) => ("   ", "", 0),
            _ if is_spaced => (" ", " ", 0),
            _ if name == "mo" && text == "," => ("", " ", 0),
            _ => ("", "", 0),
        };
        for run in &mut child {
            (run.script_level, run.is_variable) =
                (run.script_level + level_offset, run.is_variable || is_letter);
        }
        line.extend(
            [create_plain_run(before)]
                .into_iter()
                .chain(child)
                .chain([create_plain_run(after)])
                .filter(|run| !run.text.is_empty()),
        );
    }
    line.extend((name == "mspace").then(|| create_plain_run(" ")));
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert_tex(tex: &str, is_display: bool) -> Result<String, String> {
        convert_formulas(&[&Formula { tex: tex.into(), is_display, ..Formula::default() }]).remove(0)
    }

    fn join_runs(runs: &[MathRun]) -> String {
        runs.iter().map(|run| run.text.as_str()).collect()
    }

    #[test]
    fn flattens_formula_to_one_line() {
        let runs = flatten_mathml(&convert_tex(r"\frac{d}{2s} + x^2", false).unwrap()).unwrap();
        assert_eq!(join_runs(&runs), "d / (2s) + x2");
        assert_eq!(runs.last().unwrap().script_level, 1);
    }

    #[test]
    fn each_numbered_row_ends_with_its_number() {
        let mathml = convert_tex(r"\begin{align} a &= b \\ c &= d \end{align}", true).unwrap();
        assert_eq!(join_runs(&flatten_mathml(&mathml).unwrap()), "a = b   (1);  c = d   (2)");
    }

    #[test]
    fn nested_formula_does_not_overflow_the_stack() {
        let nested = |depth, inside| format!("{}{inside}{}", "{".repeat(depth), "}".repeat(depth));
        assert!(convert_tex(&nested(2000, "x"), false).unwrap().contains("<mi>x</mi>"));
        assert!(convert_tex(&"{".repeat(4096), false).is_err());
        let recursion_error = convert_tex(&format!(r"\def\a{}\a", nested(500, r"\a")), false).unwrap_err();
        assert_eq!(recursion_error, r"`\def` is not supported");
    }
}
