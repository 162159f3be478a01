//! Renders a lesson's block as a `<figure>`.

use askama::Template;

use super::code;
use super::steps::PlayableStep;
use crate::base::diagnostic::{Diagnostic, Failure};
use crate::lesson::Lesson;
use crate::lesson::block::{Block, CodeDisplay, DiffBase};
use crate::listing::diff::{Change, Diff};

/// The style sheet for figures. It must be loaded after the page's style sheet, which defines its colors.
pub const STYLES: &str = include_str!("../../web/step.css");

const SPEEDS: [&str; 6] = ["0.125", "0.25", "0.5", "1", "2", "4"];

/// The location of a figure in the site.
#[derive(Clone, Copy, Default)]
pub struct FigurePlacement<'a> {
    /// The figure's id, unique in its page.
    pub anchor: &'a str,
    /// Relative URL from the page to the site root: empty, `../`, `../../` and so on.
    pub root: &'a str,
}

#[derive(Template, Default)]
#[template(path = "step.html")]
struct Figure<'a> {
    placement: FigurePlacement<'a>,
    name: &'a str,
    /// The name that `--step` accepts.
    step_name: String,
    running: Option<&'a PlayableStep>,
    errors: Vec<String>,
    diff: Option<RenderedDiff>,
    source: Option<String>,
    /// For an exercise, the HTML diff from the exercise to its solution.
    solution: Option<String>,
    display: CodeDisplay,
    is_plot: bool,
    is_editable: bool,
}

impl Figure<'_> {
    fn format_classes(&self) -> String {
        let mut classes = vec!["shader"];
        if self.running.is_some() {
            classes.push("step");
        }
        if self.solution.is_some() {
            classes.push("exercise");
        }
        if self.is_plot {
            classes.push("plot");
        }
        if self.display != CodeDisplay::Shown {
            classes.push("picture-first");
        }
        classes.join(" ")
    }
}

struct RenderedDiff {
    caption: String,
    added: usize,
    removed: usize,
    html: String,
}

impl RenderedDiff {
    fn new(diff: &Diff, base: &DiffBase) -> Self {
        let caption = base.label.clone().unwrap_or_else(|| format!("from {}", diff.old_name));
        Self {
            caption,
            added: diff.count_rows(Change::Added),
            removed: diff.count_rows(Change::Removed),
            html: code::render_diff(diff),
        }
    }
}

pub fn format_errors<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<String> {
    diagnostics.into_iter().filter(|diagnostic| diagnostic.is_error()).map(Diagnostic::to_string).collect()
}

/// Returns whether the reader can edit this block, if it is a step. The editor compiles the source text directly,
/// which does not reproduce a plot or a visualized variable.
pub fn is_editable(block: &Block) -> bool {
    resolve_code_display(block) != CodeDisplay::Hidden && block.plot.is_none() && block.show.is_none()
}

fn resolve_code_display(block: &Block) -> CodeDisplay {
    if block.solution.is_some() && block.code == CodeDisplay::Hidden {
        // An exercise requires its code to be accessible.
        CodeDisplay::Folded
    } else if block.plot.is_some() && block.code == CodeDisplay::Shown {
        // The plot's legend already displays the expressions.
        CodeDisplay::Folded
    } else {
        block.code
    }
}

/// Renders `block` as a figure. `step` is the block's build result; `None` if the block is not a step.
pub fn render_block(
    lesson: &Lesson,
    block: usize,
    step: Option<&Result<PlayableStep, Failure>>,
    placement: FigurePlacement,
) -> String {
    let parsed = &lesson.document.blocks[block];
    let mut figure = Figure {
        placement,
        name: &lesson.blocks[block].short_name,
        display: resolve_code_display(parsed),
        is_plot: parsed.plot.is_some(),
        ..Figure::default()
    };
    match step {
        Some(Ok(playable)) => {
            figure.running = Some(playable);
            figure.step_name = lesson.blocks[block].name.clone();
            figure.is_editable = is_editable(parsed);
            figure.solution = render_solution(lesson, block);
        }
        Some(Err(failure)) => {
            figure.errors = format_errors(&failure.0);
            figure.display = CodeDisplay::Shown;
        }
        None if figure.display == CodeDisplay::Hidden => return String::new(),
        None => {}
    }
    if figure.display != CodeDisplay::Hidden {
        let diff = lesson.compute_block_diff(block).zip(parsed.diff.as_ref());
        figure.diff = diff.map(|(diff, base)| RenderedDiff::new(&diff, base));
        figure.source =
            lesson.blocks[block].source.as_ref().ok().map(|source| code::render_source(&source.text));
    }
    figure.to_string()
}

fn render_solution(lesson: &Lesson, exercise: usize) -> Option<String> {
    let exercise = &lesson.blocks[exercise];
    let solution = &lesson.blocks[exercise.solution?];
    let (old, new) = (exercise.source.as_ref().ok()?, solution.source.as_ref().ok()?);
    let full_context = old.text.len();
    Some(code::render_diff(&Diff::new(
        (&exercise.name, &old.text),
        (&solution.name, &new.text),
        full_context,
    )))
}

pub fn render_comparison(lesson: &Lesson, index: usize) -> String {
    let comparison = &lesson.document.comparisons[index];
    let diff = lesson.compute_comparison_diff(index).map(|diff| RenderedDiff::new(&diff, &comparison.base));
    Figure { name: &comparison.to, diff, ..Figure::default() }.to_string()
}
