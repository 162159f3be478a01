//! A unit test fixture that preprocesses, parses and translates in-memory code.

use super::preprocess::{Includes, Unit, preprocess_source};
use super::syntax::Syntax;
use super::translate::translate_unit;
use super::uniforms::{self, Uniform};
use super::{Shader, Target};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::{Source, Span};

pub struct Fixture {
    pub sources: Vec<Source>,
    pub unit: Unit,
    pub provided: Vec<Uniform>,
}

impl Includes for Vec<Source> {
    fn get_sources(&self) -> &[Source] {
        self
    }

    fn include_file(&mut self, path: &str, _: Span) -> Result<usize> {
        let found = self.iter().position(|source| source.name == path);
        found.ok_or_else(|| Diagnostic::error(format!("file not found: {path}")))
    }
}

impl Fixture {
    pub fn new(code: &str) -> Self {
        Self::with_files(&[("a.glsl", code)])
    }

    /// Preprocesses the first of `files`, which may include the others by name.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let mut sources = Vec::new();
        for &(name, text) in files {
            sources.push(Source { name: name.into(), file: name.into(), first_line: 1, text: text.into() });
        }
        let unit = preprocess_source(0, &mut sources, &mut 0);
        Self { sources, unit, provided: uniforms::list_host_uniforms().collect() }
    }

    pub fn parse_syntax(&self) -> Syntax<'_> {
        Syntax::parse(&self.unit.tokens, &self.sources).unwrap()
    }

    pub fn translate_shader(&self, target: Target) -> Shader {
        translate_unit(&self.unit, &self.sources, &self.provided, target, &mut Vec::new()).unwrap()
    }
}
