//! Resolves a sketch's `@keyframe` directives into the tracks of its timeline.

use std::collections::BTreeMap;

use super::Sketch;
use super::moment::Overrides;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Span;
use crate::glsl::PassKind;
use crate::inputs::control::{Control, ControlKind};
use crate::inputs::keyframe::{Assignment, Keyframe};
use crate::timeline::{CAMERA, Camera, Interpolation, Key, TIME_TOLERANCE, Track};

/// A diagnostic with its span. The location is computed only on reporting, since computing it scans the source.
pub type SpannedError = (Span, Diagnostic);

impl Sketch {
    /// Builds `timeline` from `keyframes`, leaving out each keyframe or assignment that has an error.
    pub(super) fn build_timeline(&mut self) -> Vec<SpannedError> {
        let controls = Overrides::default().resolve_controls(self).expect("no value is overridden");
        let mut errors = Vec::new();
        let mut keys_by_name: BTreeMap<&str, (Interpolation, Vec<_>)> = BTreeMap::new();
        for keyframe in &self.keyframes {
            let Ok(time) =
                self.resolve_time(keyframe).map_err(|error| errors.push((keyframe.time_span, error)))
            else {
                continue;
            };
            for assignment in &keyframe.assignments {
                match resolve_assignment(assignment, &controls) {
                    Ok((interpolation, value)) => {
                        let (_, keys) =
                            keys_by_name.entry(&assignment.name).or_insert((interpolation, Vec::new()));
                        keys.push((Key { time, value, easing: keyframe.easing }, assignment.name_span));
                    }
                    Err(error) => errors.push(error),
                }
            }
        }
        let mut tracks = Vec::new();
        for (name, (interpolation, mut keys)) in keys_by_name {
            // A track in the opened file overrides the same track in an included file, as for `@loop`.
            if keys.iter().any(|(_, span)| span.source == 0) {
                keys.retain(|(_, span)| span.source == 0);
            }
            keys.sort_by(|(a, _), (b, _)| a.time.total_cmp(&b.time));
            keys.dedup_by(|(key, span), (previous, _)| {
                let is_duplicate = key.time - previous.time < TIME_TOLERANCE;
                if is_duplicate {
                    let message = format!("`{name}` already has a keyframe at {} s", key.time as f32);
                    errors.push((*span, Diagnostic::error(message).help("for a cut, use `ease=step-end`")));
                }
                is_duplicate
            });
            tracks.push(Track {
                name: name.into(),
                interpolation,
                keys: keys.into_iter().map(|(key, _)| key).collect(),
            });
        }
        self.timeline.period = self.period;
        self.set_tracks(tracks);
        errors
    }

    fn resolve_time(&self, keyframe: &Keyframe) -> Result<f64> {
        let text = keyframe.time_span.get_text(&self.sources);
        let Some(seconds) = keyframe.time.to_seconds(self.period) else {
            let error =
                Diagnostic::error(format!("the TIME `{text}` is a percentage of `@loop`, which is not set"));
            return Err(error.help("add `// @loop SECONDS`, or give the time in seconds"));
        };
        match self.period {
            Some(period) if seconds > period => {
                let error =
                    Diagnostic::error(format!("the TIME `{text}` is after the end of `@loop {period}`"));
                Err(error.help("increase the `@loop` period, or specify TIME as a percentage"))
            }
            _ => Ok(seconds),
        }
    }

    /// Returns a warning for each animated control that a sound pass reads.
    pub(super) fn check_sound_tracks(&self) -> Vec<Diagnostic> {
        // A source that also draws may use the control only in its image pass.
        let is_sound = |source: usize| {
            self.passes.iter().all(|pass| pass.source != source || pass.kind == PassKind::Sound)
        };
        let tokens =
            self.passes.iter().filter(|pass| is_sound(pass.source)).flat_map(|pass| &pass.unit.tokens);
        let reads = self
            .timeline
            .iter_control_tracks()
            .filter_map(|track| tokens.clone().find(|token| token.has_text(&track.name)));
        let warnings = reads.map(|token| {
            Diagnostic::warning(format!(
                "a sound pass reads `{}` at time 0 and ignores its keyframes",
                token.text
            ))
            .help("compute the value from the `time` parameter of `mainSound`")
            .at(token.site.to_location(&self.sources))
        });
        warnings.collect()
    }

    /// Removes the track of each name that `overrides` sets, and applies an overridden camera.
    pub(crate) fn override_tracks(&mut self, overrides: &Overrides) -> Result<()> {
        let mut tracks = std::mem::take(&mut self.timeline.tracks);
        tracks.retain(|track| !overrides.has_override(&track.name));
        let is_control = self.controls.iter().any(|control| control.name == CAMERA);
        if let Some((_, text)) = overrides.set.iter().rfind(|(name, _)| name == CAMERA && !is_control) {
            let key = Key { time: 0.0, value: parse_camera(text)?, easing: Default::default() };
            tracks.push(Track { name: CAMERA.into(), interpolation: Interpolation::Camera, keys: vec![key] });
        }
        self.set_tracks(tracks);
        Ok(())
    }

    fn set_tracks(&mut self, tracks: Vec<Track>) {
        self.timeline.tracks = tracks;
        if let Some(image) = self.passes.last_mut() {
            image.unit.has_camera = self.timeline.find_camera_track().is_some();
        }
    }
}

fn parse_camera(text: &str) -> Result<[f64; 4]> {
    text.parse::<Camera>().map(Into::into).map_err(Diagnostic::error)
}

/// Parses the value of `assignment` for the control that it names, or else for the camera.
fn resolve_assignment(
    assignment: &Assignment,
    controls: &[Control],
) -> Result<(Interpolation, [f64; 4]), SpannedError> {
    let Assignment { name, value, .. } = assignment;
    let with_value_span = |error| (assignment.value_span, error);
    let Some(control) = controls.iter().find(|control| control.name == *name) else {
        if name == CAMERA {
            return Ok((Interpolation::Camera, parse_camera(value).map_err(with_value_span)?));
        }
        let names: Vec<&str> = controls.iter().map(|control| control.name.as_str()).chain([CAMERA]).collect();
        let error = Diagnostic::error(format!("`{name}` is not a control, so a keyframe cannot set it"))
            .help(format!(
                "declare it with `@slider`, `@color` or `@select`, or use one of {}",
                names.join(", ")
            ));
        return Err((assignment.name_span, error.suggest(name, names.into_iter().chain(["ease"]))));
    };
    let interpolation = match control.kind {
        ControlKind::Slider { min, max, .. } => Interpolation::Linear { min: min.into(), max: max.into() },
        ControlKind::Select { .. } => Interpolation::Step,
        ControlKind::Color => Interpolation::Oklab,
    };
    let [x, y, z] = control.parse(value).map_err(with_value_span)?;
    Ok((interpolation, [x, y, z, 0.0].map(f64::from)))
}
