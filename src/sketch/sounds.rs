//! The audio tracks of a scene.

use std::ffi::OsString;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::moment::{ACCENT, BACKGROUND, Values};
use super::scene::{BindingSource, Scene};
use super::{Bakery, Sketch};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::key::compute_key;
use crate::base::source::Span;
use crate::glsl::PassKind;
use crate::inputs::track::{TrackInput, TrackSource};
use crate::sound::{self, SoundMetadata, Timeline};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SceneSound {
    pub origin: SoundOrigin,
    /// Duration in samples at 44,100 Hz.
    pub length: i64,
    pub repeats: bool,
    /// The span of the first directive that binds the track.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum SoundOrigin {
    /// A file that the player opens and streams, so that it is never fully in memory.
    File { path: OsString, version: u64, metadata: SoundMetadata },
    /// The scene's pass at `index`, with the names of the `controls` that its code references.
    Pass { index: usize, controls: Vec<String> },
}

impl Scene {
    /// Adds `track` and returns its index. A track that several passes bind is added and played once.
    pub(super) fn add_sound(
        &mut self,
        sketch: &Sketch,
        track: &TrackInput,
        span: Span,
        bakery: &mut Bakery,
    ) -> Result<usize> {
        let repeats = track.repeats;
        let sound = match &track.source {
            TrackSource::File(asset) => {
                let metadata = bakery.load_sound(sketch, asset)?;
                let length = metadata.length;
                let origin =
                    SoundOrigin::File { path: asset.path.clone().into(), version: asset.version, metadata };
                SceneSound { origin, length, repeats, span }
            }
            &TrackSource::Pass { source, length } => {
                SceneSound { origin: make_pass_origin(sketch, source), length, repeats, span }
            }
        };
        let Some(index) = self.sounds.iter().position(|existing| existing.origin == sound.origin) else {
            self.sounds.push(sound);
            return Ok(self.sounds.len() - 1);
        };
        let existing = &self.sounds[index];
        if existing.length != sound.length || existing.repeats != repeats {
            let location = existing.span.to_location(&self.sources);
            let message = format!(
                "conflicting options: `loop=` or `duration=` differs from the directive at {}:{}",
                location.file.display(),
                location.line
            );
            return Err(Diagnostic::error(message)
                .help("use the same `loop=` and `duration=` in every directive that binds the sound"));
        }
        Ok(index)
    }

    /// Returns the `@loop` period in samples.
    pub(crate) fn get_period_samples(&self) -> Option<i64> {
        self.period.map(|seconds| sound::seconds_to_samples(seconds).max(1))
    }

    pub(crate) fn make_sound_timeline(&self, sound: usize) -> Timeline {
        let SceneSound { length, repeats, .. } = self.sounds[sound];
        Timeline { length, repeats, period: self.get_period_samples() }
    }

    /// Returns the length of the longest track in samples, or `None` if there are no tracks.
    pub(crate) fn find_max_sound_length(&self) -> Option<i64> {
        self.sounds.iter().map(|sound| sound.length).max()
    }

    /// Returns a hash of everything that determines the samples of track `sound`.
    pub(crate) fn compute_sound_key(&self, sound: usize, values: &Values) -> u64 {
        let timeline = self.make_sound_timeline(sound);
        match &self.sounds[sound].origin {
            SoundOrigin::File { path, version, metadata } => {
                compute_key((timeline, path, version, metadata.delay))
            }
            SoundOrigin::Pass { index, controls } => {
                let pass = &self.passes[*index];
                let mut inputs = Vec::new();
                for binding in &pass.bindings {
                    if let BindingSource::Texture(texture) = binding.source {
                        inputs.push(compute_key((
                            &binding.name,
                            binding.sampler,
                            self.textures[texture].key,
                        )));
                    }
                }
                for value in controls.iter().filter_map(|name| values.0.get(name)) {
                    inputs.push(compute_key(value.map(f32::to_bits)));
                }
                compute_key((timeline, &pass.shader.code, inputs))
            }
        }
    }

    /// Returns a hash of everything that determines the mix of all tracks.
    pub(crate) fn compute_mix_key(&self, values: &Values) -> u64 {
        compute_key(
            (0..self.sounds.len()).map(|sound| self.compute_sound_key(sound, values)).collect::<Vec<_>>(),
        )
    }

    /// Returns a copy with only the sound passes and their textures.
    pub(crate) fn to_audio_only(&self) -> Self {
        let mut scene = self.clone();
        // Sound passes come first, so their indices do not change.
        scene.passes.retain(|pass| pass.kind == PassKind::Sound);
        scene.textures.clear();
        for binding in scene.passes.iter_mut().flat_map(|pass| &mut pass.bindings) {
            if let BindingSource::Texture(index) = &mut binding.source {
                scene.textures.push(Arc::clone(&self.textures[*index]));
                *index = scene.textures.len() - 1;
            }
        }
        scene
    }
}

fn make_pass_origin(sketch: &Sketch, source: usize) -> SoundOrigin {
    let index = sketch.passes.iter().position(|pass| pass.source == source && pass.kind == PassKind::Sound);
    let index = index.expect("a sketch has every pass that it plays");
    let names = sketch.controls.iter().map(|control| control.name.as_str()).chain([ACCENT, BACKGROUND]);
    let is_referenced =
        |name: &&str| sketch.passes[index].unit.tokens.iter().any(|token| token.has_text(name));
    SoundOrigin::Pass { index, controls: names.filter(is_referenced).map(String::from).collect() }
}
