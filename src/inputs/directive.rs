//! The types that define a directive.

use super::arguments::{Argument, Arguments, OptionSyntax};
use super::content::{DeclaredUniform, Input};
use super::control::Control;
use super::keyframe::Keyframe;
use crate::base::assets::Asset;
use crate::base::diagnostic::Result;
use crate::base::rgb::Rgb;
use crate::base::source::Span;

/// One kind of directive.
#[derive(Debug)]
pub struct Directive {
    /// The name after the `@`.
    pub name: &'static str,
    /// The usage syntax of the positional arguments, as in the manual.
    pub arguments: &'static str,
    /// A description of the directive's effect, phrased to follow "which".
    pub help: &'static str,
    /// The accepted options, in groups that are shared between directives.
    pub option_groups: &'static [&'static [OptionSyntax]],
    /// The uniforms that the directive declares. The sampler, if any, is first.
    pub uniforms: &'static [DeclaredUniform],
    pub functions: Option<GeneratedFunctions>,
    pub parse: fn(&mut Arguments, &mut dyn PathResolver) -> Result<Setting>,
}

/// Macro-free GLSL that is prepended to the author's code.
#[derive(Debug)]
pub struct GeneratedFunctions {
    /// Code added once to each pass that uses this kind of directive.
    pub shared: &'static str,
    /// Code added for each directive, with its name substituted for `NAME`.
    pub template: &'static str,
}

/// The parsed value of one directive.
pub enum Setting {
    Period(f64),
    Accent { color: Rgb, span: Span },
    Control(Control),
    Keyframe(Keyframe),
    Input(Input),
}

/// Resolves the path arguments of directives.
pub trait PathResolver {
    fn resolve_file(&mut self, path: &Argument) -> Result<Asset>;
    fn resolve_font_file(&mut self, path: &Argument) -> Result<Asset>;
    /// Returns the index of the shader source that `path` names.
    fn resolve_source(&mut self, path: &Argument) -> Result<usize>;
}

impl Directive {
    pub fn format_usage(&self) -> String {
        format!("@{} {}", self.name, self.arguments)
    }

    /// Returns whether the directive takes `NAME=VALUE` arguments, whose keys are GLSL identifiers.
    pub fn takes_assignments(&self) -> bool {
        self.arguments.contains("NAME=VALUE")
    }

    pub fn iter_options(&self) -> impl Iterator<Item = &'static OptionSyntax> + use<> {
        self.option_groups.iter().copied().flatten()
    }
}

/// Splits a `// @name` comment into the name and the remaining text.
pub fn split_tag(comment: &str) -> Option<(&str, &str)> {
    let tagged = comment.strip_prefix("//")?.trim_start().strip_prefix('@')?;
    let length = tagged.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(tagged.len());
    Some(tagged.split_at(length))
}
