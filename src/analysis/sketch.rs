//! A sketch loaded with error recovery, with source maps to its files.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::directive_line::{DirectiveLine, list_declared_suffixes};
use super::text::{FileRange, SourceMap};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::glsl::symbols::{Definition, PassSymbols};
use crate::glsl::uniforms::{self, Uniform};
use crate::inputs::directive::Directive;
use crate::sketch::{PartialSketch, Sketch, SketchPass};

pub struct AnalyzedSketch {
    pub sketch: Sketch,
    pub errors: Vec<Diagnostic>,
    /// Source maps and directives, indexed by source.
    pub source_maps: Vec<Option<SourceMap>>,
    pub directives: Vec<Vec<DirectiveLine>>,
    /// Directives by the name of each uniform or function that they declare, including invalid directives and those
    /// in inactive branches.
    declarers: HashMap<String, Vec<NamedDirective>>,
}

/// A directive that has a NAME argument.
#[derive(Clone, Copy)]
pub struct NamedDirective {
    pub directive: &'static Directive,
    pub comment: Span,
    pub name: Span,
}

impl AnalyzedSketch {
    pub fn new(PartialSketch { sketch, errors }: PartialSketch, source_maps: Vec<Option<SourceMap>>) -> Self {
        let directives = sketch.sources.iter().map(|source| DirectiveLine::find_all(&source.text)).collect();
        let mut analyzed = Self { sketch, errors, source_maps, directives, declarers: HashMap::new() };
        for named in analyzed.list_named_directives() {
            for suffix in list_declared_suffixes(named.directive) {
                let declared = format!("{}{suffix}", analyzed.get_text(named.name));
                analyzed.declarers.entry(declared).or_default().push(named);
            }
        }
        analyzed
    }

    pub fn list_named_directives(&self) -> Vec<NamedDirective> {
        let mut named = Vec::new();
        for (source, lines) in self.directives.iter().enumerate() {
            for line in lines {
                if let (Some(directive), Some(name)) =
                    (line.directive, line.find_name(self.get_source_text(source)))
                {
                    let comment = Span::new(source, line.comment.clone());
                    named.push(NamedDirective { directive, comment, name: Span::new(source, name) });
                }
            }
        }
        named
    }

    pub fn get_text(&self, span: Span) -> &str {
        span.get_text(&self.sketch.sources)
    }

    pub fn get_source_text(&self, source: usize) -> &str {
        &self.sketch.sources[source].text
    }

    pub fn map_span(&self, span: Span) -> Option<FileRange> {
        self.map_bytes(span.source as usize, span.to_byte_range())
    }

    pub fn map_bytes(&self, source: usize, bytes: Range<usize>) -> Option<FileRange> {
        Some(self.source_maps[source].as_ref()?.to_file(bytes))
    }

    /// Maps byte `offset` of `file` to an empty span in one of the sources.
    pub fn map_offset(&self, file: &Path, offset: usize) -> Option<Span> {
        self.source_maps.iter().enumerate().find_map(|(source, map)| {
            let offset = map.as_ref().filter(|map| map.file == file)?.to_source(offset)?;
            Some(Span::new(source, offset..offset))
        })
    }

    /// Returns the files that contain the sketch's sources.
    pub fn iter_files(&self) -> impl Iterator<Item = PathBuf> {
        self.source_maps.iter().flatten().map(|map| map.file.clone())
    }

    /// Returns the pass whose main source is `source`, or else the last pass that includes it.
    pub fn find_pass(&self, source: usize) -> Option<usize> {
        let passes = &self.sketch.passes;
        let main_pass = passes.iter().position(|pass| pass.source == source);
        main_pass.or_else(|| passes.iter().rposition(|pass| pass.unit.trace.sources.contains(&source)))
    }

    /// Returns the names that `pass` may use without declaring them. An invalid directive still provides its names,
    /// which avoids cascading errors.
    pub fn list_provided_uniforms(&self, pass: &SketchPass) -> Vec<Uniform> {
        let mut provided = self.sketch.list_uniforms(pass);
        let mut bound: HashSet<&str> = pass.inputs.iter().map(|input| input.bound.name.as_str()).collect();
        bound.extend(self.sketch.controls.iter().map(|control| control.name.as_str()));
        for named in self.list_named_directives() {
            let name = self.get_text(named.name);
            if !pass.unit.trace.sources.contains(&(named.name.source as usize)) || !bound.insert(name) {
                continue;
            }
            for suffix in list_declared_suffixes(named.directive) {
                let uniform = named.directive.uniforms.iter().find(|uniform| uniform.suffix == suffix);
                let glsl_type = uniform.map_or("function", |uniform| uniform.glsl_type);
                provided.push(Uniform::new(glsl_type, &format!("{name}{suffix}")));
            }
        }
        provided
    }

    pub fn resolve_symbols(&self, pass: &SketchPass) -> PassSymbols {
        let length = self.get_source_text(pass.source).len();
        let end = Span::new(pass.source, length..length);
        PassSymbols::new(&pass.unit, &self.sketch.sources, &self.list_provided_uniforms(pass), end)
    }

    /// Returns the directives that declare `definition` in `pass`.
    pub fn find_declarers(&self, definition: &Definition, pass: &SketchPass) -> Vec<NamedDirective> {
        let name = definition.name.as_str();
        let Some(all) = self.declarers.get(name).filter(|_| definition.origin.is_none()) else {
            return Vec::new();
        };
        let is_control = self.sketch.controls.iter().any(|control| control.name == name);
        let mut declarers = all.clone();
        declarers
            .retain(|named| is_control || pass.unit.trace.sources.contains(&(named.name.source as usize)));
        // A texture's derived uniform is omitted when its name is already declared.
        if uniforms::is_reserved(name)
            || declarers.iter().any(|declarer| self.get_text(declarer.name) == name)
        {
            declarers.retain(|named| self.get_text(named.name) == name);
        }
        declarers
    }
}
