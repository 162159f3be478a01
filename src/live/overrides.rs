//! Controls, numbers and the view that the user has changed in the window.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ptr;
use std::sync::Arc;

use super::keyframes::KeyframeEdit;
use super::loaded::{LoadedSketch, NumberKey, SketchVariant};
use crate::base::source::{Source, Span};
use crate::glsl::Number;
use crate::inputs::control::Control;
use crate::sketch::moment::{Moment, Values};
use crate::timeline::{Camera, Timeline};

const MIN_ZOOM: f64 = 0.01;
/// Maximum zoom factor. Above it, a 32-bit `fragCoord` has the same value for neighboring pixels.
const MAX_ZOOM: f64 = 10_000.0;

#[derive(Clone, Default, PartialEq)]
pub struct ValueOverrides {
    controls: Vec<ControlOverride>,
    numbers: HashMap<NumberKey, DraggedNumber>,
    /// The camera that overrides the sketch's `iCamera`.
    view: Option<ViewOverride>,
    /// The source time and preview time in seconds of a dragged keyframe, retained until the edited text runs.
    moved_keyframe: Option<[f64; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
struct ViewOverride {
    camera: Camera,
    /// Whether the value was written to a `@keyframe` directive. The override is retained only until that text
    /// runs.
    is_keyed: bool,
}

#[derive(Clone)]
struct DraggedNumber {
    value: f32,
    /// Whether the value is now part of the typed text. The override is retained only until that text runs.
    is_typed: bool,
    /// The latest sketch that contains the number, used to locate it while another step runs.
    sketch: Arc<LoadedSketch>,
    /// Index into the numbers of `sketch`.
    index: usize,
}

impl DraggedNumber {
    fn get_source(&self) -> &Source {
        &self.sketch.prepared.sketch.sources
            [self.sketch.get_numbers()[self.index].literal.span.source as usize]
    }

    fn is_in_file(&self, name: &str) -> bool {
        self.get_source().file == self.sketch.files.to_display_path(name)
    }
}

impl PartialEq for DraggedNumber {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value && self.is_typed == other.is_typed
    }
}

#[derive(Clone, PartialEq)]
struct ControlOverride {
    declared: Control,
    value: [f32; 3],
    /// Whether `value` was written to a `@keyframe` directive. The override is retained only until that text runs.
    is_keyed: bool,
}

impl ValueOverrides {
    /// Returns the value of `control`. An override applies only while its directive is unchanged.
    pub fn get_control_value(&self, control: &Control) -> [f32; 3] {
        self.find_control(control).map_or(control.default, |changed| changed.value)
    }

    pub fn set_control(&mut self, control: Control, value: [f32; 3]) {
        self.controls.retain(|changed| !changed.declared.has_same_declaration(&control));
        self.controls.push(ControlOverride { declared: control, value, is_keyed: false });
    }

    /// Returns the override value of `control`, unless it has since been written to a keyframe.
    pub fn find_changed_value(&self, control: &Control) -> Option<[f32; 3]> {
        self.find_control(control).filter(|changed| !changed.is_keyed).map(|changed| changed.value)
    }

    fn find_control(&self, control: &Control) -> Option<&ControlOverride> {
        self.controls.iter().find(|changed| changed.declared.has_same_declaration(control))
    }

    /// Returns the timeline of `sketch` with the dragged keyframe at its displayed time.
    fn resolve_timeline<'a>(&self, sketch: &'a LoadedSketch) -> Cow<'a, Timeline> {
        let mut timeline = Cow::Borrowed(&sketch.prepared.scene.timeline);
        if let Some([from, to]) = self.get_previewed_move() {
            timeline.to_mut().move_keys(from, to);
        }
        timeline
    }

    /// Returns the value that `control` of `sketch` has at `time` seconds.
    pub fn sample_control(&self, sketch: &LoadedSketch, control: &Control, time: f64) -> [f32; 3] {
        let timeline = self.resolve_timeline(sketch);
        let track =
            timeline.find_control_track(&control.name).filter(|_| self.find_control(control).is_none());
        let Some(track) = track else { return self.get_control_value(control) };
        let [x, y, z, _] = track.sample_value(time, timeline.period);
        [x, y, z].map(|component| component as f32)
    }

    /// Returns the camera that displays `sketch` at `time` seconds.
    pub fn sample_camera(&self, sketch: &LoadedSketch, time: f64) -> Camera {
        self.get_view_camera().unwrap_or_else(|| self.resolve_timeline(sketch).sample_camera(time))
    }

    /// Sets the camera of `moment`, and its control values if a keyframe is being dragged.
    pub fn override_timeline(&self, sketch: &LoadedSketch, moment: &mut Moment) {
        moment.camera = Some(self.sample_camera(sketch, moment.time));
        if self.moved_keyframe.is_some() {
            for control in &sketch.prepared.controls {
                moment
                    .values
                    .0
                    .insert(control.name.clone(), self.sample_control(sketch, control, moment.time));
            }
        }
    }

    pub fn get_view_camera(&self) -> Option<Camera> {
        self.view.map(|view| view.camera)
    }

    /// Sets the view to `camera`, zoomed by `zoom_factor` and with the point at `from` moved to `to`.
    pub fn move_view(&mut self, camera: Camera, from: [f64; 2], to: [f64; 2], zoom_factor: f64) {
        let zoom = (camera.zoom * zoom_factor).clamp(MIN_ZOOM.min(camera.zoom), MAX_ZOOM.max(camera.zoom));
        self.view = Some(ViewOverride { camera: camera.move_point(from, to, zoom), is_keyed: false });
    }

    pub fn reset_view(&mut self) {
        self.view = None;
    }

    pub fn get_previewed_move(&self) -> Option<[f64; 2]> {
        self.moved_keyframe
    }

    pub fn preview_move(&mut self, times: Option<[f64; 2]>) {
        self.moved_keyframe = times;
    }

    /// Marks the overrides that `edit` has written to the text.
    pub fn mark_keyed(&mut self, edit: &KeyframeEdit) {
        match *edit {
            KeyframeEdit::Set { ref assignments, .. } => {
                for changed in &mut self.controls {
                    changed.is_keyed |= assignments.iter().any(|(name, _)| *name == changed.declared.name);
                }
                self.view = self.view.map(|view| ViewOverride { is_keyed: true, ..view });
            }
            KeyframeEdit::Move { from, to } => self.moved_keyframe = Some([from, to]),
            KeyframeEdit::Ease { .. } | KeyframeEdit::Delete { .. } => {}
        }
    }

    /// Returns whether the dragged numbers or the view override require the lifted variant of `sketch`.
    pub fn needs_lifted_variant(&self, sketch: &LoadedSketch) -> bool {
        self.has_dragged_numbers(sketch)
            || (self.view.is_some() && sketch.prepared.scene.timeline.find_camera_track().is_none())
    }

    pub fn get_dragged_value(&self, key: &NumberKey) -> Option<f32> {
        self.numbers.get(key).filter(|number| !number.is_typed).map(|number| number.value)
    }

    /// Overrides the number at `index` in `sketch`, or with `None` removes its override.
    pub fn set_number(&mut self, sketch: &Arc<LoadedSketch>, index: usize, value: Option<f32>) {
        let key = sketch.get_numbers()[index].key.clone();
        match value {
            Some(value) => self
                .numbers
                .insert(key, DraggedNumber { value, is_typed: false, sketch: Arc::clone(sketch), index }),
            None => self.numbers.remove(&key),
        };
    }

    /// Removes all control overrides, and the number overrides of `sketch`. Number overrides of other steps are
    /// retained.
    pub fn reset_overrides(&mut self, sketch: &LoadedSketch) {
        self.controls.clear();
        for number in sketch.get_numbers() {
            self.numbers.remove(&number.key);
        }
    }

    /// Returns the sketches with a dragged number in the file `name` that is not yet part of the typed text.
    pub fn find_dragged_sketches(&self, name: &str) -> Vec<&LoadedSketch> {
        let numbers = self.numbers.values().filter(|number| !number.is_typed && number.is_in_file(name));
        let mut sketches: Vec<&LoadedSketch> = numbers.map(|number| &*number.sketch).collect();
        sketches.sort_by_key(|&sketch| ptr::from_ref(sketch));
        sketches.dedup_by_key(|sketch| ptr::from_ref(*sketch));
        sketches
    }

    /// Records that the typed text of the file `name` now contains its dragged numbers.
    pub fn mark_numbers_typed(&mut self, name: &str) {
        for number in self.numbers.values_mut() {
            number.is_typed |= number.is_in_file(name);
        }
    }

    /// Removes the overrides whose source text has changed in `sketch`. Those of other steps are retained.
    pub fn remove_stale_overrides(&mut self, sketch: &Arc<LoadedSketch>) {
        self.view.take_if(|view| view.is_keyed);
        self.moved_keyframe = None;
        self.controls.retain(|ControlOverride { declared, is_keyed, .. }| {
            let mut same_named =
                sketch.prepared.controls.iter().filter(|control| control.name == declared.name);
            !is_keyed && same_named.all(|now| now.has_same_declaration(declared))
        });
        self.numbers.retain(|key, dragged| {
            if let Some(index) = sketch.get_numbers().iter().position(|number| number.key == *key) {
                (dragged.sketch, dragged.index) = (Arc::clone(sketch), index);
            }
            let is_rewritten =
                |source: &Source| source.name == key.source && source.text != dragged.get_source().text;
            !dragged.is_typed && !sketch.prepared.sketch.sources.iter().any(is_rewritten)
        });
    }

    /// Returns the value of each control of `sketch` that has no track or is overridden.
    pub fn collect_control_values(&self, sketch: &LoadedSketch) -> Values {
        self.collect_values(sketch, |control| {
            !sketch.has_track(control) || self.find_control(control).is_some()
        })
    }

    /// Returns the control values for a recording. Controls that have a track are omitted, so that their keyframes
    /// apply.
    pub fn collect_recorded_values(&self, sketch: &LoadedSketch) -> Values {
        self.collect_values(sketch, |control| !sketch.has_track(control))
    }

    fn collect_values(&self, sketch: &LoadedSketch, is_included: impl Fn(&Control) -> bool) -> Values {
        let controls = sketch.prepared.controls.iter().filter(|control| is_included(control));
        Values(controls.map(|control| (control.name.clone(), self.get_control_value(control))).collect())
    }

    /// Returns the controls of `sketch` that have both a track and an override.
    pub fn find_unkeyed_controls<'a>(&self, sketch: &'a LoadedSketch) -> Vec<&'a Control> {
        let is_unkeyed =
            |control: &&Control| sketch.has_track(control) && self.find_changed_value(control).is_some();
        sketch.prepared.controls.iter().filter(is_unkeyed).collect()
    }

    /// Returns the value of each dragged number, keyed by its source span.
    fn collect_dragged_values(&self, sketch: &LoadedSketch) -> HashMap<Span, f32> {
        if self.numbers.is_empty() || sketch.is_from_history {
            return HashMap::new();
        }
        let numbers = sketch.get_numbers().iter();
        numbers
            .filter_map(|number| Some((number.literal.span, self.numbers.get(&number.key)?.value)))
            .collect()
    }

    pub fn has_dragged_numbers(&self, sketch: &LoadedSketch) -> bool {
        !self.collect_dragged_values(sketch).is_empty()
    }

    /// Returns the values of each pass's lifted numbers, with overrides applied.
    pub fn collect_pass_numbers(&self, variant: &SketchVariant) -> Vec<Vec<f32>> {
        let dragged = self.collect_dragged_values(&variant.sketch);
        let value = |number: &Number| dragged.get(&number.span).copied().unwrap_or(number.value);
        variant
            .get_scene()
            .passes
            .iter()
            .map(|pass| pass.shader.numbers.iter().map(value).collect())
            .collect()
    }

    /// Returns the replacement text for each overridden span.
    pub fn compute_edits(&self, sketch: &LoadedSketch) -> BTreeMap<Span, String> {
        let mut edits = BTreeMap::new();
        // The default of a control that has keyframes has no effect.
        for control in sketch.prepared.controls.iter().filter(|control| !sketch.has_track(control)) {
            let Some(value) = self.find_changed_value(control) else { continue };
            if let Some(span) = control.default_span.filter(|_| value != control.default) {
                edits.insert(span, control.format_value(value));
            }
        }
        for number in sketch.get_numbers() {
            let Some(value) = self.get_dragged_value(&number.key) else { continue };
            let span = number.literal.span;
            let text = &sketch.prepared.sketch.sources[span.source as usize].text;
            edits.insert(span, format_literal(value, &text[..span.to_byte_range().start]));
        }
        edits
    }
}

/// Formats `value` as a literal, with a leading space if it would merge with the last token of `before`.
pub fn format_literal(value: f32, before: &str) -> String {
    let would_join = if value.is_sign_negative() {
        before.ends_with('-')
    } else {
        before.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '_')
    };
    format!("{}{value:?}", if would_join { " " } else { "" })
}
