//! The serialized form of a step, which the page's player runs. `web/types.d.ts` is generated from these types.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::minify::minify_glsl;
use super::sounds::PlayerSound;
use super::step_code::StepCode;
use super::texels;
use super::tracks::{PlayerTrack, convert_tracks};
use super::videos::PlayerVideo;
use crate::base::texture::Extent;
use crate::glsl::PassKind;
use crate::glsl::preprocess::Unit;
use crate::glsl::uniforms::Uniform;
use crate::inputs::control::Control;
use crate::inputs::device::Device;
use crate::inputs::sampler::Sampler;
use crate::lesson::prepared::Prepared;
use crate::sketch::scene::{BindingSource, Scene};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PlayerStep {
    pub scene: PlayerScene,
    /// For an exercise, the scene whose image must be matched.
    pub target: Option<PlayerScene>,
    /// Absent if the reader cannot edit the step.
    pub code: Option<StepCode>,
    /// The image's width divided by its height.
    pub aspect: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PlayerScene {
    period: Option<f64>,
    /// The passes in execution order. The image pass is last.
    passes: Vec<PlayerPass>,
    textures: Vec<TextureFile>,
    sounds: Vec<PlayerSound>,
    videos: Vec<PlayerVideo>,
    devices: BTreeSet<Device>,
    controls: Vec<Control>,
    tracks: Vec<PlayerTrack>,
    reads_keyboard: bool,
    has_moving_input: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PlayerPass {
    code: String,
    /// The provided uniforms that the pass reads.
    uses: Vec<String>,
    bindings: Vec<PassBinding>,
    constants: BTreeMap<String, [f32; 4]>,
    kind: PassKind,
    is_buffer: bool,
    /// Whether the next frame reads this pass's output.
    outlasts_frame: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PassBinding {
    name: String,
    resolution_uniform: Option<String>,
    source: BindingSource,
    sampler: Sampler,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TextureFile {
    /// Path relative to the site root.
    path: String,
    extent: Extent,
}

impl PlayerStep {
    /// Serializes the step as JSON that is safe inside a `<script>` element.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("`PlayerStep` serializes to JSON").replace('<', "\\u003c")
    }
}

impl PlayerScene {
    pub fn has_media(&self) -> bool {
        !(self.sounds.is_empty() && self.videos.is_empty() && self.devices.is_empty())
    }

    pub fn has_tracks(&self) -> bool {
        !self.tracks.is_empty()
    }

    /// Builds the player's data from `scene`, which is `prepared.scene` translated for browsers.
    pub fn new(
        prepared: &Prepared,
        scene: &Scene,
        sounds: Vec<PlayerSound>,
        videos: Vec<PlayerVideo>,
    ) -> Self {
        let sketch = &prepared.sketch;
        let mut passes = Vec::new();
        for (index, pass) in scene.passes.iter().enumerate() {
            // Visualizing a variable adds generated passes that have no source pass.
            let source_pass = sketch.passes.iter().find(|candidate| {
                sketch.sources[candidate.source].name == pass.name
                    && (candidate.kind == PassKind::Sound) == (pass.kind == PassKind::Sound)
            });
            let bindings = pass.bindings.iter().map(|binding| PassBinding {
                name: binding.name.clone(),
                resolution_uniform: binding.resolution_uniform.clone(),
                source: binding.source,
                sampler: binding.sampler,
            });
            passes.push(PlayerPass {
                code: minify_glsl(&pass.shader.code),
                uses: source_pass.map_or_else(Vec::new, |found| {
                    find_used_uniforms(&found.unit, &sketch.list_uniforms(found))
                }),
                bindings: bindings.collect(),
                constants: pass.constants.iter().cloned().collect(),
                kind: pass.kind,
                is_buffer: pass.is_buffer,
                outlasts_frame: scene.is_persistent(index),
            });
        }
        let textures = scene
            .textures
            .iter()
            .map(|texture| TextureFile { path: texels::compute_path(texture), extent: texture.extent });
        Self {
            period: scene.period,
            passes,
            textures: textures.collect(),
            sounds,
            videos,
            devices: scene.list_devices(),
            controls: prepared.controls.clone(),
            tracks: convert_tracks(sketch),
            reads_keyboard: scene.reads_keyboard(),
            has_moving_input: scene.has_time_varying_input() || sketch.timeline.is_animated(),
        }
    }
}

/// Returns the names in `provided` that `unit` references outside their declarations.
fn find_used_uniforms(unit: &Unit, provided: &[Uniform]) -> Vec<String> {
    let mut words = HashSet::new();
    let mut is_declaring = false;
    for token in &unit.tokens {
        is_declaring = token.has_text("uniform") || (is_declaring && !token.has_text(";"));
        if !is_declaring {
            words.insert(token.text.as_str());
        }
    }
    let names = provided.iter().map(|uniform| uniform.name.as_str());
    names.filter(|name| words.contains(name)).map(String::from).collect()
}

#[test]
fn typescript_declarations_match_rust_types() {
    use ts_rs::TS;

    use super::language::{Language, LanguageUniform};
    use super::step_code::{PassCode, SourceFile};
    use super::step_images::StepImage;
    use super::tracks::PlayerKey;
    use crate::base::texture::{Format, Kind};
    use crate::glsl::editing::{EditingRules, EntryWrapper, Hint, Patch, Rewrite};
    use crate::glsl::uniforms::HostValue;
    use crate::inputs::sampler::Filter;

    let config = ts_rs::Config::new();
    let mut generated =
        String::from("// Generated from the Rust types, by the test in src/site/player.rs.\n");
    macro_rules! declare {
        ($($type:ty),*) => { $(generated += &format!("\nexport {}\n", <$type>::decl(&config));)* };
    }
    declare!(PlayerStep, PlayerScene, PlayerPass, PassKind, PassBinding, BindingSource, Sampler, Filter);
    declare!(PlayerSound, PlayerVideo, Device, TextureFile, Extent, Kind, Format, Control);
    declare!(StepCode, SourceFile, PassCode, Rewrite, Patch, Language, LanguageUniform, HostValue);
    declare!(EditingRules, EntryWrapper, Hint, StepImage, PlayerTrack, PlayerKey);
    let generated: String = generated.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/web/types.d.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(path, &generated).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().lines().eq(generated.lines());
    assert!(is_current, "web/types.d.ts is stale: run this test with UPDATE_TYPES=1, then `npx tsc`");
}
