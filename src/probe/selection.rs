//! Resolves a `NAME[@LINE]` selector to a probe point.

use std::str::FromStr;

use super::with_preprocessed_pass;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::glsl::PassKind;
use crate::glsl::probe::show::{self, LocatedPoint};
use crate::glsl::probe::{PointKind, ProbePoint};
use crate::sketch::Sketch;

/// A variable selector: `NAME` or `NAME@LINE`.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableSelector {
    pub name: String,
    pub line: Option<usize>,
}

impl FromStr for VariableSelector {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = || {
            Diagnostic::error(format!("invalid variable `{text}`: expected NAME or NAME@LINE, such as d@12"))
        };
        let (name, line) = match text.split_once('@') {
            Some((name, line)) => (name, Some(line.parse().map_err(|_| malformed())?)),
            None => (text, None),
        };
        if name.is_empty() {
            return Err(malformed());
        }
        Ok(Self { name: name.into(), line })
    }
}

/// The selected probe point and its pass.
#[derive(Clone, Debug)]
pub struct DisplayedVariable {
    pub pass: usize,
    /// The index among the points of the pass's probe shader.
    pub index: usize,
    pub point: ProbePoint,
}

impl VariableSelector {
    pub fn resolve_variable(&self, sketch: &Sketch) -> Result<DisplayedVariable> {
        let mut all = Vec::new();
        let mut last_in_entry = None;
        for pass in 0..sketch.passes.len() {
            if sketch.passes[pass].kind == PassKind::Sound {
                continue;
            }
            let is_image_pass = pass == sketch.passes.len() - 1;
            let points = with_preprocessed_pass(sketch, pass, |code| show::list_points(code, &self.name))?;
            for (index, LocatedPoint { point, is_in_entry }) in points.into_iter().enumerate() {
                let variable = DisplayedVariable { pass, index, point };
                if is_image_pass && is_in_entry && variable.point.name == self.name {
                    last_in_entry = Some(variable.clone());
                }
                all.push(variable);
            }
        }
        let matches: Vec<&DisplayedVariable> =
            all.iter().filter(|variable| variable.point.name == self.name).collect();
        let Some(&last) = matches.last() else {
            let error = Diagnostic::error(format!("no variable named `{}` is assigned a value", self.name));
            return Err(error.suggest(&self.name, all.iter().map(|variable| variable.point.name.as_str())));
        };
        let found = match self.line {
            Some(line) => self.find_on_line(line, &matches, sketch)?,
            None => last_in_entry.unwrap_or_else(|| last.clone()),
        };
        if !found.point.can_be_shown {
            return Err(Diagnostic::error(format!(
                "`{}` is not a scalar or a vector, so it cannot be displayed as a color",
                self.name
            ))
            .at(found.point.span.to_location(&sketch.sources))
            .help(
                "name a struct's field, as in `hit.d`, or assign the value to display to a separate variable",
            ));
        }
        Ok(found)
    }

    /// Returns the last of `matches` on `line`. The opened file takes precedence over other files.
    fn find_on_line(
        &self,
        line: usize,
        matches: &[&DisplayedVariable],
        sketch: &Sketch,
    ) -> Result<DisplayedVariable> {
        let in_opened = |variable: &DisplayedVariable, line: usize| {
            variable.point.span.source == 0 && variable.point.line == line
        };
        // In a lesson, `line` may also be relative to the start of the block.
        let line_of_block = line.saturating_add(sketch.sources[0].first_line - 1);
        let found = (matches.iter().rfind(|variable| in_opened(variable, line)))
            .or_else(|| matches.iter().rfind(|variable| in_opened(variable, line_of_block)))
            .or_else(|| matches.iter().rfind(|variable| variable.point.line == line));
        if let Some(&found) = found {
            return Ok(found.clone());
        }
        let mut lines: Vec<usize> = matches.iter().map(|variable| variable.point.line).collect();
        lines.sort_unstable();
        lines.dedup();
        let lines: Vec<String> = lines.iter().take(20).map(usize::to_string).collect();
        let verb = if matches[0].point.kind == PointKind::Loop { "executed" } else { "assigned" };
        Err(Diagnostic::error(format!("`{}` is not {verb} on line {line}", self.name))
            .help(format!("the variable is {verb} on line {}", lines.join(", "))))
    }
}
