//! Tests of equation numbers and references.

use regex::Regex;

use super::*;
use crate::lesson::node::visit_nodes;

/// Returns the text of the numbers and references in the first page's formulas, separated by spaces.
fn list_numbers(lesson: &Lesson) -> String {
    let number = Regex::new("<mtext>(?:<a [^>]*>)?([^<]+)").unwrap();
    let mut numbers = Vec::new();
    visit_nodes(&lesson.document.pages[0].nodes, &mut |node| {
        if let Node::Math(formula) = node {
            let mathml = formula.mathml.as_deref().unwrap_or("<mtext>failed");
            numbers.extend(number.captures_iter(mathml).map(|captures| captures[1].to_owned()));
        }
    });
    numbers.join(" ")
}

#[test]
fn markdown_equations_are_numbered_across_the_page() {
    let text = r"See \eqref{b_1} and $\ref{t}$.

$$\begin{equation} a \end{equation}$$

$$x \tag{A.1} \label{t}$$

<div hidden>

$$\begin{equation} h \end{equation}$$

</div>

```math
\begin{equation} \begin{aligned} b &= 1 \label{b_1} \\ c &= 2 \end{aligned} \end{equation}
```

$$\begin{aligned} d &= 3 \tag*{end} \end{aligned}$$

$$\begin{align} e &= 4 \notag \\ f &= 5 \end{align}$$";
    let lesson = read_lesson("a.md", text);
    assert_eq!(
        (list_numbers(&lesson).as_str(), format_diagnostics(&lesson)),
        ("(2) A.1 (1) (A.1) (2) end (3)", vec![])
    );
}

#[test]
fn an_org_name_labels_its_equation() {
    let text = "\\begin{equation} a \\end{equation}\n\n#+name: eq:b\n\\begin{equation}\nb\n\\end{equation}\n\n\\eqref{eq:b}, \\ref{eq:b}";
    assert_eq!(list_numbers(&read_lesson("a.org", text)), "(1) (2) (2) 2");
}

#[test]
fn a_reference_to_an_undefined_label_warns_at_its_line() {
    let expected = "a.md:3 cannot convert this formula, so its TeX source is displayed: \
                    undefined reference: no numbered equation on this page has that `\\label`";
    assert_eq!(format_diagnostics(&read_lesson("a.md", "$x$\n\n\\eqref{missing}")), [expected]);
}

#[test]
fn tags_and_labels_accept_and_escape_arbitrary_text() {
    let text = r#"$$a \tag{$\dagger$}$$ $$b \tag{式 1} \label{é"><b>}$$ $$c \tag{<i>}$$ $\eqref{é"><b>}$"#;
    let lesson = read_lesson("a.md", text);
    assert_eq!(list_numbers(&lesson), "(†) (式 1) (&lt;i&gt;) (式 1)");
    assert!(format!("{:?}", lesson.document.pages[0].nodes).contains("math:é&quot;&gt;&lt;b&gt;"));
}
