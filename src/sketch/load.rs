//! Loads a sketch by resolving its includes and buffers and parsing its directives.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Reference, Sketch, SketchInput, SketchPass, generated};
use crate::base::assets::{Asset, Assets};
use crate::base::diagnostic::{Diagnostic, Failure, Result, extend_unique};
use crate::base::limits;
use crate::base::source::{Source, Span};
use crate::glsl::preprocess::{Includes, Unit, preprocess_source};
use crate::glsl::{PassKind, uniforms};
use crate::inputs::arguments::Argument;
use crate::inputs::comment::{self, TaggedComment};
use crate::inputs::content::{Content, Input, PassSource};
use crate::inputs::control::Control;
use crate::inputs::directive::{Directive, PathResolver, Setting};
use crate::inputs::text_argument::find_text_argument;

/// A lesson's named blocks, which a path argument can reference instead of a file.
pub trait NamedBlocks {
    /// Returns the block that `name` refers to in the file `from`.
    fn find_block(&self, from: &Path, name: &str) -> Option<Source>;
    /// Lists the block names that are visible from the file `from`, for suggestions.
    fn list_names(&self, from: &Path) -> Vec<&str>;
    /// Returns the replacement for the text of the text directive `name`. The sources keep the original text.
    fn find_text_override(&self, _name: &str) -> Option<String> {
        None
    }
    /// Returns the source to load for a shader `file` that a path names.
    fn rewrite_file(&self, file: Source) -> Source {
        file
    }
}

/// The empty block set, for a sketch that is not in a lesson.
pub struct NoBlocks;

impl NamedBlocks for NoBlocks {
    fn find_block(&self, _from: &Path, _name: &str) -> Option<Source> {
        None
    }

    fn list_names(&self, _from: &Path) -> Vec<&str> {
        Vec::new()
    }
}

/// Maximum number of errors, and of warnings. Computing each location scans the source text.
const MAX_DIAGNOSTICS: usize = 20;

/// The valid parts of a sketch, with the errors in the rest.
pub struct PartialSketch {
    /// The sketch with its warnings. Invalid directives are omitted.
    pub sketch: Sketch,
    pub errors: Vec<Diagnostic>,
}

/// Loads the sketch whose image pass is `source`. Fails if it has any error.
pub fn load_sketch(
    assets: &mut dyn Assets,
    source: Source,
    blocks: &dyn NamedBlocks,
) -> Result<Sketch, Failure> {
    let PartialSketch { sketch, mut errors } = load_partial(assets, source, blocks);
    if let Some(opened) = sketch.passes.last().filter(|opened| opened.kind != PassKind::Flat) {
        let name = &sketch.sources[0].name;
        let directive = if opened.kind == PassKind::Cube { "cubemap" } else { "audio" };
        let error = Diagnostic::error(format!(
            "{name} has an entry point for {}, but none for an image",
            opened.kind.describe_kind()
        ))
        .help(format!("open a shader that has `mainImage`, and `// @{directive} NAME \"{name}\"`"));
        errors.push(error.at(Span::default().to_location(&sketch.sources)));
    }
    if errors.is_empty() { Ok(sketch) } else { Err(Failure([errors, sketch.warnings].concat())) }
}

/// Loads the sketch whose image pass is `source`, recovering from errors. A source with only another kind of entry
/// point is loaded as that kind of pass.
pub fn load_partial(assets: &mut dyn Assets, source: Source, blocks: &dyn NamedBlocks) -> PartialSketch {
    let sketch = Sketch {
        sources: vec![source],
        period: None,
        accent: None,
        accent_span: None,
        controls: Vec::new(),
        warnings: Vec::new(),
        keyframes: Vec::new(),
        timeline: Default::default(),
        passes: Vec::new(),
        references: Vec::new(),
        control_uniforms: Vec::new(),
        asset_paths: Vec::new(),
        fonts: assets.get_installed_fonts(),
    };
    let mut loader = SketchLoader {
        assets,
        blocks,
        sketch,
        errors: Vec::new(),
        resolved_paths: HashMap::new(),
        visited_passes: HashSet::new(),
        orders: HashMap::new(),
        period_span: None,
        control_indices: HashMap::new(),
        keyframe_spans: HashSet::new(),
        bytes_read: 0,
    };
    if let Err(error) = loader.add_pass(0, None) {
        loader.errors.push(error);
    }
    loader.sort_passes();
    loader.add_functions();
    loader.remove_shadowed_companions();
    let timeline_errors = loader.sketch.build_timeline();
    // An invalid `@loop` or control would otherwise be reported again at each keyframe that depends on it.
    if loader.errors.is_empty() {
        timeline_errors.into_iter().for_each(|(span, error)| loader.report_error(span, error));
    }
    loader.add_warnings(loader.sketch.check_sound_tracks());
    PartialSketch { sketch: loader.sketch, errors: loader.errors }
}

struct SketchLoader<'a> {
    assets: &'a mut dyn Assets,
    blocks: &'a dyn NamedBlocks,
    sketch: Sketch,
    errors: Vec<Diagnostic>,
    /// For each source, the index of the source that each of its paths resolves to.
    resolved_paths: HashMap<u32, HashMap<String, usize>>,
    /// The passes that have been visited.
    visited_passes: HashSet<PassSource>,
    /// The explicit `order=` of each pass, by source index.
    orders: HashMap<usize, usize>,
    period_span: Option<Span>,
    control_indices: HashMap<String, usize>,
    /// The keyframes already added, since passes that include the same file each parse them.
    keyframe_spans: HashSet<Span>,
    bytes_read: usize,
}

impl Includes for SketchLoader<'_> {
    fn get_sources(&self) -> &[Source] {
        &self.sketch.sources
    }

    fn include_file(&mut self, path: &str, span: Span) -> Result<usize> {
        let existing = self.resolved_paths.get(&span.source).and_then(|paths| paths.get(path)).copied();
        let index = match existing {
            Some(index) => index,
            None => self.add_source(path, span)?,
        };
        self.sketch.references.push(Reference { span, source: Some(index) });
        Ok(index)
    }
}

impl PathResolver for SketchLoader<'_> {
    fn resolve_file(&mut self, path: &Argument) -> Result<Asset> {
        let lookup = self.assets.find_file(&self.sketch.sources[path.span.source as usize].file, &path.text);
        self.record_asset(path, lookup)
    }

    fn resolve_font_file(&mut self, path: &Argument) -> Result<Asset> {
        let lookup =
            self.assets.find_font_file(&self.sketch.sources[path.span.source as usize].file, &path.text);
        self.record_asset(path, lookup)
    }

    fn resolve_source(&mut self, path: &Argument) -> Result<usize> {
        self.include_file(&path.text, path.span).map_err(|error| self.locate_error(path.span, error))
    }
}

impl SketchLoader<'_> {
    fn locate_error(&self, span: Span, error: Diagnostic) -> Diagnostic {
        error.at(span.to_location(&self.sketch.sources))
    }

    fn report_error(&mut self, span: Span, error: Diagnostic) {
        if self.errors.len() < MAX_DIAGNOSTICS {
            let error = self.locate_error(span, error);
            extend_unique(&mut self.errors, [error]);
        }
    }

    fn add_warnings(&mut self, warnings: impl IntoIterator<Item = Diagnostic>) {
        if self.sketch.warnings.len() < MAX_DIAGNOSTICS {
            extend_unique(&mut self.sketch.warnings, warnings);
        }
    }

    fn record_asset(&mut self, path: &Argument, lookup: Result<Asset>) -> Result<Asset> {
        self.sketch.references.push(Reference { span: path.span, source: None });
        let asset = lookup.map_err(|error| self.locate_error(path.span, error))?;
        self.sketch.asset_paths.push(asset.path.clone());
        Ok(asset)
    }

    fn add_source(&mut self, path: &str, span: Span) -> Result<usize> {
        let sources = &mut self.sketch.sources;
        let from = &sources[span.source as usize].file;
        let source = match self.blocks.find_block(from, path) {
            Some(block) => block,
            None => {
                let read = self.assets.read_text(from, path);
                self.blocks
                    .rewrite_file(read.map_err(|error| error.suggest(path, self.blocks.list_names(from)))?)
            }
        };
        let is_same =
            |existing: &Source| existing.file == source.file && existing.first_line == source.first_line;
        let index = sources.iter().position(is_same).unwrap_or(sources.len());
        if index == sources.len() {
            sources.push(source);
        }
        self.resolved_paths.entry(span.source).or_default().insert(path.into(), index);
        Ok(index)
    }

    /// Adds the pass drawn by `source`, after the passes that it reads. If `kind` is `None`, it is detected from
    /// the entry point.
    fn add_pass(&mut self, source: usize, kind: Option<PassKind>) -> Result<()> {
        if let Some(kind) = kind {
            if self.visited_passes.contains(&PassSource { source, kind }) {
                return Ok(());
            }
            self.check_single_pass_kind(source, kind)?;
        }
        limits::PASSES.check_amount(self.visited_passes.len() + 1, "this pass")?;
        let mut bytes_read = self.bytes_read;
        let mut unit = preprocess_source(source, self, &mut bytes_read);
        self.bytes_read = bytes_read;
        let kind = kind.unwrap_or_else(|| detect_pass_kind(&unit));
        unit.entry = kind.find_entry(&unit);
        self.visited_passes.insert(PassSource { source, kind });
        // After a preprocessor error, the entry point may be in the code that failed to load.
        let is_complete = unit.errors.is_empty();
        extend_unique(&mut self.errors, std::mem::take(&mut unit.errors));
        if is_complete && unit.entry.is_none() {
            let name = &self.sketch.sources[source].name;
            let error = Diagnostic::error(format!("{name} has no entry point for {}", kind.describe_kind()))
                .help(format!("write {}", kind.describe_signature()));
            self.report_error(Span::new(source, 0..0), error);
        }

        let mut inputs = Vec::new();
        let mut visited = HashSet::new();
        for span in std::mem::take(&mut unit.tagged_comments) {
            if self.errors.len() >= MAX_DIAGNOSTICS {
                break;
            }
            // A file that is included twice yields its comments twice.
            if visited.insert(span)
                && let Err(error) = self.read_comment(span, &mut inputs)
            {
                self.report_error(span, error);
            }
        }
        for input in &inputs {
            let result = match input.bound.content.get_pass() {
                _ if kind == PassKind::Sound => self.check_sound_input(source, input),
                Some(visited) => self.add_pass(visited.source, Some(visited.kind)),
                None => Ok(()),
            };
            if let Err(error) = result {
                self.report_error(input.span, error);
            }
        }
        self.sketch.passes.push(SketchPass { source, kind, unit, inputs });
        Ok(())
    }

    /// Rejects a dynamic `input` of the sound pass `source`, unless the directive is shared with another pass and
    /// so applies to that pass.
    fn check_sound_input(&self, source: usize, input: &SketchInput) -> Result<()> {
        let is_drawn =
            self.visited_passes.iter().any(|pass| pass.source == source && pass.kind != PassKind::Sound);
        if matches!(input.bound.content, Content::Baked(_))
            || is_drawn
            || input.span.source as usize != source
        {
            return Ok(());
        }
        Err(Diagnostic::error(format!("a sound pass cannot read this `@{}`", input.directive.name))
            .help("a sound pass is prerendered, so it can read only controls and static textures"))
    }

    /// Rejects a source that is both an image and a cubemap pass, since a buffer is identified by its source's
    /// name.
    fn check_single_pass_kind(&self, source: usize, kind: PassKind) -> Result<()> {
        let drawn =
            self.visited_passes.iter().find(|pass| pass.source == source && pass.kind != PassKind::Sound);
        let Some(earlier) = drawn.map(|pass| pass.kind).filter(|_| kind != PassKind::Sound) else {
            return Ok(());
        };
        let name = &self.sketch.sources[source].name;
        let error = Diagnostic::error(format!(
            "{name} cannot be both {} and {}",
            earlier.describe_kind(),
            kind.describe_kind()
        ));
        Err(error.help("move each entry point to a separate file, and `#include` the shared code"))
    }

    fn read_comment(&mut self, span: Span, inputs: &mut Vec<SketchInput>) -> Result<()> {
        let source = self.sketch.sources[span.source as usize].clone();
        let text_name = find_text_argument(&source.text[span.to_byte_range()]).map(|argument| argument.name);
        let text_override = text_name.and_then(|name| self.blocks.find_text_override(name));
        if let (Some(name), Some("")) = (text_name, text_override.as_deref()) {
            return Err(Diagnostic::error(format!("the text in `--set {name}=` is empty")));
        }
        let (directive, setting) = match comment::parse_comment(&source, span, text_override, self)? {
            TaggedComment::Directive { directive, setting, warnings } => {
                self.add_warnings(warnings);
                (directive, setting)
            }
            TaggedComment::Misspelled(warning) => {
                self.add_warnings([warning]);
                return Ok(());
            }
            TaggedComment::Plain => return Ok(()),
        };
        match setting {
            Setting::Period(period) => {
                if self.should_override(
                    directive,
                    self.period_span,
                    self.sketch.period != Some(period),
                    span,
                )? {
                    self.sketch.period = Some(period);
                    self.period_span = Some(span);
                }
            }
            Setting::Accent { color, span } => {
                if self.should_override(
                    directive,
                    self.sketch.accent_span,
                    self.sketch.accent != Some(color),
                    span,
                )? {
                    self.sketch.accent = Some(color);
                    self.sketch.accent_span = Some(span);
                }
            }
            Setting::Control(control) => self.add_control(directive, control, inputs)?,
            Setting::Keyframe(keyframe) => {
                if self.keyframe_spans.insert(span) {
                    limits::KEYFRAMES.check_amount(self.keyframe_spans.len(), "this keyframe")?;
                    self.sketch.keyframes.push(keyframe);
                }
            }
            Setting::Input(input) => self.add_input(directive, input, span, inputs)?,
        }
        Ok(())
    }

    /// Returns whether the setting at `span` overrides the `earlier` one. The opened file takes precedence.
    fn should_override(
        &self,
        directive: &Directive,
        earlier: Option<Span>,
        differs: bool,
        span: Span,
    ) -> Result<bool> {
        let Some(earlier) = earlier else { return Ok(true) };
        if earlier.source == span.source && differs {
            let line = earlier.to_location(&self.sketch.sources).line;
            return Err(Diagnostic::error(format!("`@{}` is already set on line {line}", directive.name)));
        }
        Ok(earlier.source != 0)
    }

    fn add_control(&mut self, directive: &Directive, control: Control, inputs: &[SketchInput]) -> Result<()> {
        let earlier = self.control_indices.get(&control.name).map(|&index| &self.sketch.controls[index]);
        if earlier.is_some_and(|earlier| earlier.has_same_declaration(&control)) {
            return Ok(());
        }
        if earlier.is_some() || inputs.iter().any(|input| input.bound.name == control.name) {
            return Err(make_duplicate_name_error(&control.name));
        }
        self.control_indices.insert(control.name.clone(), self.sketch.controls.len());
        self.sketch
            .control_uniforms
            .extend(directive.uniforms.iter().map(|declared| declared.to_uniform(&control.name)));
        self.sketch.controls.push(control);
        Ok(())
    }

    fn add_input(
        &mut self,
        directive: &'static Directive,
        mut input: Input,
        span: Span,
        inputs: &mut Vec<SketchInput>,
    ) -> Result<()> {
        limits::SAMPLERS.check_amount(inputs.len() + 1, "this texture")?;
        if let Content::Pass { source, order, .. } = &mut input.content
            && let Some(order) = order.take()
            && let Some(other) = self.orders.insert(*source, order).filter(|&other| other != order)
        {
            return Err(Diagnostic::error(format!(
                "order={order} conflicts with this buffer's order={other} in another directive"
            )));
        }
        let earlier = inputs.iter().find(|earlier| earlier.bound.name == input.name);
        if earlier.is_some_and(|earlier| earlier.bound == input) {
            return Ok(());
        }
        if earlier.is_some() || self.control_indices.contains_key(&input.name) {
            return Err(make_duplicate_name_error(&input.name));
        }
        let uniforms = directive.uniforms.iter().map(|declared| declared.to_uniform(&input.name)).collect();
        inputs.push(SketchInput { directive, bound: input, uniforms, span });
        Ok(())
    }

    /// Sorts the passes by `order=`, or else by 1-based depth-first position. Sound passes come first.
    fn sort_passes(&mut self) {
        let drawn = self.sketch.passes.iter().filter(|pass| pass.kind != PassKind::Sound);
        let positions: HashMap<usize, usize> = drawn.map(|pass| pass.source).zip(1..).collect();
        self.sketch.passes.sort_by_key(|pass| {
            let is_image_pass = pass.source == 0;
            let order = self.orders.get(&pass.source);
            (
                pass.kind != PassKind::Sound,
                is_image_pass,
                order.or(positions.get(&pass.source)).copied(),
                order.is_none(),
            )
        });
    }

    /// Adds the generated functions. Runs after all passes are loaded, since control names are global to the
    /// sketch.
    fn add_functions(&mut self) {
        let mut passes = std::mem::take(&mut self.sketch.passes);
        for pass in &mut passes {
            let bound: HashSet<String> = pass.inputs.iter().map(|input| input.bound.name.clone()).collect();
            for input in std::mem::take(&mut pass.inputs) {
                let is_bound = |name: &str| {
                    name != input.bound.name
                        && (bound.contains(name) || self.control_indices.contains_key(name))
                };
                match generated::check_names(&input, is_bound) {
                    Ok(()) => pass.inputs.push(input),
                    Err(error) => self.report_error(input.span, error),
                }
            }
            generated::add_functions(&mut pass.unit, &pass.inputs);
        }
        self.sketch.passes = passes;
    }

    /// Removes the companion uniforms whose names are reserved by the host or bound by a directive.
    fn remove_shadowed_companions(&mut self) {
        for pass in &mut self.sketch.passes {
            let bound_names: HashSet<String> =
                pass.inputs.iter().map(|input| input.bound.name.clone()).collect();
            for input in &mut pass.inputs {
                let mut companions = input.uniforms.split_off(1);
                companions.retain(|companion| {
                    let name = companion.name.as_str();
                    !uniforms::is_reserved(name)
                        && !self.control_indices.contains_key(name)
                        && !bound_names.contains(name)
                });
                input.uniforms.append(&mut companions);
            }
        }
    }
}

fn detect_pass_kind(unit: &Unit) -> PassKind {
    let kinds = [PassKind::Flat, PassKind::Cube, PassKind::Sound];
    kinds.into_iter().find(|kind| kind.find_entry(unit).is_some()).unwrap_or(PassKind::Flat)
}

fn make_duplicate_name_error(name: &str) -> Diagnostic {
    Diagnostic::error(format!("`{name}` is already bound by another directive"))
}
