//! Controls: uniforms whose values a viewer can set.

use serde::Serialize;

use super::arguments::{Argument, Arguments};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rgb::Rgb;
use crate::base::source::Span;

/// A `@slider`, `@select` or `@color`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Control {
    /// The name of the control's uniform.
    pub name: String,
    /// The control's type and allowed values.
    #[serde(flatten)]
    pub kind: ControlKind,
    /// The default value from the directive. A number or an index uses the first component.
    pub default: [f32; 3],
    /// The span of the default value in the source, if it has one.
    #[serde(skip)]
    pub(crate) default_span: Option<Span>,
}

/// The values that a control can take.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ControlKind {
    /// A `float` in a range.
    Slider {
        /// The slider's minimum value.
        min: f32,
        /// The slider's maximum value.
        max: f32,
        /// The increment between values, or `None` for a continuous slider.
        step: Option<f32>,
    },
    /// An `int`: the index of one option.
    Select {
        /// The options' labels.
        options: Vec<String>,
    },
    /// An RGB color, as a `vec3`.
    Color,
}

impl Control {
    /// Creates a control whose initial value is parsed from `default`.
    pub(super) fn from_arguments(
        name: String,
        kind: ControlKind,
        default: &Argument,
        arguments: &Arguments,
    ) -> Result<Self> {
        let mut control = Self { name, kind, default: [0.0; 3], default_span: Some(default.span) };
        control.default =
            control.parse(&default.text).map_err(|error| arguments.make_error(default, error.message))?;
        Ok(control)
    }

    /// Returns whether `other` has the same name, kind and default.
    pub(crate) fn has_same_declaration(&self, other: &Self) -> bool {
        self.name == other.name && self.kind == other.kind && self.default == other.default
    }

    /// Parses a value for this control: a number, an option's label or index, or a CSS color.
    pub fn parse(&self, text: &str) -> Result<[f32; 3]> {
        let make_error =
            |expected: String| Diagnostic::error(format!("`{}` takes {expected}, not `{text}`", self.name));
        match &self.kind {
            ControlKind::Slider { min, max, .. } => {
                let number = text.parse().ok().filter(|number| (min..=max).contains(&number));
                Ok([number.ok_or_else(|| make_error(format!("a number from {min} to {max}")))?, 0.0, 0.0])
            }
            ControlKind::Select { options } => {
                let by_index = text.parse().ok().filter(|&index| index < options.len());
                let index =
                    by_index.or_else(|| options.iter().position(|label| label.eq_ignore_ascii_case(text)));
                let expected =
                    || format!("an index from 0 to {} or one of {}", options.len() - 1, options.join(", "));
                Ok([index.ok_or_else(|| make_error(expected()))? as f32, 0.0, 0.0])
            }
            ControlKind::Color => text.parse().map(|Rgb(channels)| channels).map_err(Diagnostic::error),
        }
    }

    /// Formats `value` as a directive argument.
    pub(crate) fn format_value(&self, value: [f32; 3]) -> String {
        if self.kind == ControlKind::Color { Rgb(value).to_string() } else { value[0].to_string() }
    }
}
