//! A shader block as parsed, and the options that Markdown and Org share.

use std::ops::Range;

use crate::base::diagnostic::{Diagnostic, Result};

/// The keys that [`Block::set_option`] accepts.
pub const OPTIONS: [&str; 11] =
    ["name", "file", "diff", "context", "label", "run", "code", "solution", "show", "x", "y"];

/// The languages whose blocks are fragment shaders.
pub const SHADER_LANGUAGES: [&str; 6] = ["glsl", "frag", "fragment", "fsh", "essl", "shadertoy"];

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Index into the lesson's files.
    pub file_index: usize,
    /// Index into the document's pages, and the block's anchor in that page. `page` and `anchor` are unspecified
    /// for a hidden block.
    pub page: usize,
    pub anchor: String,
    pub name: Option<String>,
    /// Line number of the opening delimiter, from 1.
    pub line: usize,
    /// Line number of the `name` option.
    pub name_line: usize,
    pub text: String,
    pub file: Option<String>,
    pub diff: Option<DiffBase>,
    /// Whether the block is omitted from the page. A hidden block is not a step.
    pub is_hidden: bool,
    /// Whether the block is a non-GLSL listing, retained only so that diffs can reference it.
    pub is_listing: bool,
    /// Set by `run=false`: the block is highlighted but never compiled.
    pub is_illustration: bool,
    pub code: CodeDisplay,
    /// For an exercise, the name of the block whose image the reader must match.
    pub solution: Option<String>,
    /// The variable to visualize instead of the image, as `NAME` or `NAME@LINE`.
    pub show: Option<String>,
    /// Present if `text` holds plot expressions instead of a shader.
    pub plot: Option<PlotRanges>,
}

/// How a step's code is displayed beside its image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CodeDisplay {
    #[default]
    Shown,
    Folded,
    Hidden,
}

/// A plot's optional `x=` and `y=` ranges. Each range is finite, with `start < end`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlotRanges {
    pub x: Option<Range<f64>>,
    pub y: Option<Range<f64>>,
}

/// The base block of a diff, and the diff's display options.
#[derive(Clone, Debug, Default)]
pub struct DiffBase {
    pub from: String,
    pub label: Option<String>,
    pub context: Option<usize>,
    pub line: usize,
}

impl Block {
    /// Creates an empty block that opens on `line`.
    pub fn new(line: usize) -> Self {
        Self { line, name_line: line, ..Self::default() }
    }

    /// Sets the option `key` to `value`. `line` is the option's source line.
    pub fn set_option(&mut self, key: &str, value: &str, line: usize) -> Result<()> {
        match key.to_ascii_lowercase().as_str() {
            "name" => {
                self.name = Some(value.into());
                self.name_line = line;
            }
            "file" => self.file = Some(value.into()),
            "diff" => self.get_or_insert_diff(line).from = value.into(),
            "label" => self.get_or_insert_diff(line).label = Some(value.into()),
            "context" => self.get_or_insert_diff(line).context = Some(parse_context(value)?),
            "run" => self.is_illustration = !parse_boolean(value)?,
            "code" => self.code = parse_code_display(value)?,
            "solution" => self.solution = Some(value.into()),
            "show" => self.show = Some(value.into()),
            "x" => self.get_plot_ranges(key)?.x = Some(parse_range(value)?),
            "y" => self.get_plot_ranges(key)?.y = Some(parse_range(value)?),
            _ => {
                return Err(
                    Diagnostic::warning(format!("unknown block option `{key}`")).suggest(key, OPTIONS)
                );
            }
        }
        Ok(())
    }

    /// Discards `label` and `context` if no `diff` option was set. Call it after the last option.
    pub fn finish_options(&mut self) {
        self.diff.take_if(|base| base.from.is_empty());
    }

    fn get_or_insert_diff(&mut self, line: usize) -> &mut DiffBase {
        self.diff.get_or_insert(DiffBase { line, ..DiffBase::default() })
    }

    fn get_plot_ranges(&mut self, key: &str) -> Result<&mut PlotRanges> {
        self.plot
            .as_mut()
            .ok_or_else(|| Diagnostic::warning(format!("option `{key}` requires a `plot` block")))
    }
}

/// Returns a warning if `text` has a shader entry point although its `language` is not GLSL.
pub fn detect_unmarked_shader(language: &str, text: &str) -> Option<Diagnostic> {
    // Blocks in these languages quote shader code intentionally.
    let is_quoting =
        ["markdown", "md", "org", "diff", "html", "js", "javascript", "vert"].contains(&language);
    let has_entry =
        text.contains("void mainImage") || (text.contains("void main") && text.contains("gl_Frag"));
    (has_entry && !is_quoting)
        .then(|| Diagnostic::warning("this block contains a shader, but is not marked as GLSL"))
}

fn parse_context(value: &str) -> Result<usize> {
    let error = |_| {
        Diagnostic::error(format!("`context` must be a non-negative integer (a line count), not `{value}`"))
    };
    value.parse().map_err(error)
}

fn parse_boolean(value: &str) -> Result<bool> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "yes" | "t" => Ok(true),
        "false" | "no" | "nil" => Ok(false),
        _ => Err(Diagnostic::error(format!("`run` must be true or false, not `{value}`"))),
    }
}

fn parse_code_display(value: &str) -> Result<CodeDisplay> {
    match value.to_ascii_lowercase().as_str() {
        "shown" => Ok(CodeDisplay::Shown),
        "folded" => Ok(CodeDisplay::Folded),
        "hidden" => Ok(CodeDisplay::Hidden),
        _ => Err(Diagnostic::error(format!("`code` must be shown, folded or hidden, not `{value}`"))),
    }
}

fn parse_range(value: &str) -> Result<Range<f64>> {
    // Plots use 32-bit floats, so the bounds must be finite and distinct as `f32`.
    let parse_bound = |text: &str| text.trim().parse::<f64>().ok().filter(|&end| (end as f32).is_finite());
    if let Some((start, end)) = value.split_once("..")
        && let (Some(start), Some(end)) = (parse_bound(start), parse_bound(end))
        && (start as f32) < (end as f32)
    {
        return Ok(start..end);
    }
    Err(Diagnostic::error(format!("invalid range `{value}`"))
        .help("expected `MIN..MAX` with MIN < MAX, such as `-1..1`"))
}
