//! One loaded and baked version of a sketch, in each variant that the window can draw.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::background::catch_panic;
use super::keyframes::{KeyframeMarker, list_markers};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::glsl::{Number, PassKind, Target};
use crate::inputs::control::Control;
use crate::lesson::prepared::Prepared;
use crate::probe::{self, DisplayedVariable};
use crate::sketch::moment::{ACCENT, BACKGROUND};
use crate::sketch::scene::{Pass, Scene};
use crate::system::files::Files;

/// Duration in seconds of a recording of a sketch with no `@loop` and no sound.
const DEFAULT_RECORDING_SECONDS: f64 = 10.0;

/// Selects which shader programs draw a sketch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// The unmodified programs, which recordings use.
    Real,
    /// The programs with numeric literals lifted into uniforms, shared by all versions that differ only in numbers.
    /// These programs also apply the view transform.
    Lifted,
}

/// Identifies a number across saves that do not change its line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NumberKey {
    pub source: String,
    line_hash: u64,
    column: usize,
    /// Count of earlier numbers whose other key fields are equal.
    occurrence: usize,
}

pub struct DraggableNumber {
    pub literal: Number,
    pub key: NumberKey,
    /// 0-based line index in its file.
    pub line: usize,
}

pub struct LoadedSketch {
    pub prepared: Prepared,
    /// The files as they were read for this version.
    pub files: Files,
    /// Index into the lesson's blocks.
    pub step: usize,
    /// Whether this is an earlier version, to which dragged numbers do not apply.
    pub is_from_history: bool,
    /// Whether the shader reads the pointer position while no button is pressed.
    pub reads_pointer: bool,
    /// Whether the shader reads `iMouse` or `u_mouse`, in which case an unmodified drag is shader input.
    pub reads_mouse: bool,
    pub keyframe_markers: Vec<KeyframeMarker>,
    host_colors: Vec<&'static str>,
    /// The variable that the variant scenes draw instead of the image. `prepared.scene` still draws the image.
    pub displayed_variable: Option<DisplayedVariable>,
    real: VariantScene,
    lifted: Option<VariantScene>,
    numbers: OnceLock<Vec<DraggableNumber>>,
}

struct VariantScene {
    scene: Scene,
    programs: Vec<u64>,
    /// This scene with probes, set once their translation has been attempted.
    probed: OnceLock<Option<Box<VariantScene>>>,
}

impl VariantScene {
    fn new(scene: Scene) -> Self {
        Self { programs: scene.list_program_keys(), scene, probed: OnceLock::new() }
    }
}

impl LoadedSketch {
    pub fn new(prepared: Prepared, files: Files, step: usize) -> Self {
        let lifted = prepared.scene.with_target(&prepared.sketch, Target::Tunable).ok();
        let real = VariantScene::new(prepared.scene.clone());
        Self {
            lifted: lifted.map(VariantScene::new).filter(|lifted| lifted.programs != real.programs),
            real,
            reads_mouse: ["iMouse", "u_mouse"].into_iter().any(|name| uses_identifier(&prepared, name)),
            keyframe_markers: list_markers(&prepared.sketch),
            reads_pointer: uses_identifier(&prepared, "u_mouse"),
            host_colors: [ACCENT, BACKGROUND]
                .into_iter()
                .filter(|name| uses_identifier(&prepared, name))
                .collect(),
            prepared,
            files,
            step,
            is_from_history: false,
            displayed_variable: None,
            numbers: OnceLock::new(),
        }
    }

    /// Rewrites the scenes to draw `variable` instead of the image.
    pub fn display_variable(&mut self, variable: DisplayedVariable) -> Result<()> {
        let sketch = &self.prepared.sketch;
        self.real = VariantScene::new(probe::visualize_variable(
            sketch,
            &self.real.scene,
            &variable,
            Target::Native,
        )?);
        if let Some(lifted) = &mut self.lifted {
            *lifted = VariantScene::new(probe::visualize_variable(
                sketch,
                &lifted.scene,
                &variable,
                Target::Tunable,
            )?);
        }
        self.displayed_variable = Some(variable);
        Ok(())
    }

    pub fn translate_probes(&self) {
        if let Some(lifted) = &self.lifted {
            lifted.probed.get_or_init(|| self.add_probes(&lifted.scene, Target::Tunable));
        }
        self.real.probed.get_or_init(|| self.add_probes(&self.real.scene, Target::Native));
    }

    pub fn has_tried_probes(&self) -> bool {
        self.real.probed.get().is_some()
    }

    fn add_probes(&self, scene: &Scene, target: Target) -> Option<Box<VariantScene>> {
        let translate = || {
            #[cfg(test)]
            super::background::trigger_fail_point("prober", self.files.snapshot());
            probe::with_probes(&self.prepared.sketch, &self.prepared.scene, target)
        };
        let with_probes = catch_panic("translating probes", translate).ok()?;
        let mut scene = scene.clone();
        // Displaying a buffer's variable adds one pass that draws it and one that copies the result to the screen.
        let displays_buffer_variable =
            scene.passes.iter().any(|pass| pass.displayed.is_some() && pass.is_buffer);
        let is_user_pass =
            |pass: &Pass| pass.displayed.is_none() && (pass.is_buffer || pass.kind == PassKind::Sound);
        let user_passes =
            scene.passes.iter_mut().filter(|pass| !displays_buffer_variable || is_user_pass(pass));
        for (pass, probed) in user_passes.zip(with_probes.passes) {
            pass.probe = probed.probe;
        }
        Some(Box::new(VariantScene::new(scene)))
    }

    /// Returns the default recording duration in seconds, or `None` to use the duration of the sketch's sound.
    pub fn get_recording_duration(&self) -> Option<f64> {
        let scene = &self.prepared.scene;
        scene.period.or(scene.sounds.is_empty().then_some(DEFAULT_RECORDING_SECONDS))
    }

    /// Returns whether `control` has keyframes.
    pub fn has_track(&self, control: &Control) -> bool {
        self.prepared.scene.timeline.find_control_track(&control.name).is_some()
    }

    /// Returns whether the shader reads the uniform `name`, which is `iAccent` or `iBackground`.
    pub fn uses_host_color(&self, name: &str) -> bool {
        self.host_colors.contains(&name)
    }

    /// Returns the draggable numbers in source order.
    pub fn get_numbers(&self) -> &[DraggableNumber] {
        self.numbers.get_or_init(|| self.find_numbers())
    }

    fn find_numbers(&self) -> Vec<DraggableNumber> {
        let Some(lifted) = &self.lifted else { return Vec::new() };
        let mut literals: Vec<Number> = Vec::new();
        for pass in &lifted.scene.passes {
            literals.extend(&pass.shader.numbers);
        }
        literals.sort_by_key(|number| number.span);
        literals.dedup();

        let mut repeats: HashMap<NumberKey, usize> = HashMap::new();
        let mut numbers = Vec::new();
        // The span up to which newlines have been counted, and their count.
        let mut counted = Span::default();
        let mut line_count = 0;
        for literal in literals {
            let source = &self.prepared.sketch.sources[literal.span.source as usize];
            let start = literal.span.to_byte_range().start;
            if counted.source != literal.span.source {
                counted = Span::default();
                line_count = 0;
            }
            line_count += source.text[counted.to_byte_range().start..start].matches('\n').count();
            counted = literal.span;
            let line_start = source.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
            let line = source.text[line_start..].lines().next().unwrap_or_default();
            let mut key = NumberKey {
                source: source.name.clone(),
                line_hash: xxhash_rust::xxh3::xxh3_64(line.as_bytes()),
                column: start - line_start,
                occurrence: 0,
            };
            let occurrence_count = repeats.entry(key.clone()).or_default();
            key.occurrence = *occurrence_count;
            *occurrence_count += 1;
            numbers.push(DraggableNumber { literal, key, line: source.first_line - 1 + line_count });
        }
        numbers
    }

    /// Returns this sketch in `variant`, or in [`Variant::Real`] if it has no lifted programs.
    pub fn select_variant(self: &Arc<Self>, variant: Variant) -> SketchVariant {
        let variant = if self.lifted.is_some() { variant } else { Variant::Real };
        SketchVariant { sketch: Arc::clone(self), variant, is_probed: false }
    }
}

fn uses_identifier(prepared: &Prepared, name: &str) -> bool {
    prepared.sketch.passes.iter().any(|pass| pass.unit.tokens.iter().any(|token| token.has_text(name)))
}

/// A loaded sketch in one variant, which is the unit that a worker compiles and draws.
#[derive(Clone)]
pub struct SketchVariant {
    pub sketch: Arc<LoadedSketch>,
    variant: Variant,
    is_probed: bool,
}

impl PartialEq for SketchVariant {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.sketch, &other.sketch)
            && self.variant == other.variant
            && self.is_probed == other.is_probed
    }
}

impl SketchVariant {
    fn get_variant_scene(&self) -> &VariantScene {
        self.get_probed_scene().filter(|_| self.is_probed).unwrap_or(self.get_unprobed_scene())
    }

    fn get_probed_scene(&self) -> Option<&VariantScene> {
        self.get_unprobed_scene().probed.get()?.as_deref()
    }

    /// Returns this variant with probes, or `None` if their translation is pending or has failed.
    pub fn with_probes(&self) -> Option<Self> {
        self.get_probed_scene().map(|_| Self { is_probed: true, ..self.clone() })
    }

    pub fn is_probed(&self) -> bool {
        self.is_probed
    }

    fn get_unprobed_scene(&self) -> &VariantScene {
        match (self.variant, &self.sketch.lifted) {
            (Variant::Lifted, Some(lifted)) => lifted,
            (Variant::Lifted, None) | (Variant::Real, _) => &self.sketch.real,
        }
    }

    pub fn is_lifted(&self) -> bool {
        self.variant == Variant::Lifted
    }

    pub fn get_scene(&self) -> &Scene {
        &self.get_variant_scene().scene
    }

    pub fn get_program_keys(&self) -> &[u64] {
        &self.get_variant_scene().programs
    }

    pub fn iter_buffer_names(&self) -> impl Iterator<Item = &String> {
        self.get_scene().passes.iter().filter(|pass| pass.is_buffer).map(|pass| &pass.name)
    }
}

#[cfg(test)]
impl LoadedSketch {
    /// Loads the first step of `files`.
    pub fn load_first_step(mut files: Files) -> Arc<Self> {
        let lesson = crate::lesson::Lesson::from_assets(&mut files).unwrap();
        let step = lesson.iter_steps().next().unwrap();
        let prepared = Prepared::new(&lesson, step, &mut files, &mut Default::default(), &Default::default());
        Arc::new(Self::new(prepared.unwrap(), files, step))
    }
}
