//! A sketch that is ready to draw, with shaders translated, textures baked and names resolved. The renderer and the
//! web player only bind the results.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::moment::Values;
use super::sounds::SceneSound;
use super::{Bakery, Sketch, SketchInput, SketchPass};
use crate::base::diagnostic::{Diagnostic, Failure, Result, extend_unique};
use crate::base::key::compute_key;
use crate::base::limits;
use crate::base::picture::Size;
use crate::base::source::{Source, Span};
use crate::base::texture::{CUBE_SIDE, Texture};
use crate::base::video::VideoFile;
use crate::glsl::probe::{ProbePoint, ProbeShader};
use crate::glsl::uniforms::{HOST_UNIFORMS, HostValue};
use crate::glsl::{self, PassKind, Shader, Target};
use crate::inputs::content::{Content, DURATION, RESOLUTION, Stream, TexelKind};
use crate::inputs::device::Device;
use crate::inputs::sampler::Sampler;
use crate::sound;
use crate::timeline::Timeline;

pub(crate) const BUFFER_PIXEL_BYTES: usize = size_of::<[f32; 4]>();
/// Size of a cubemap in bytes: six faces with four half floats per texel.
const CUBE_BYTES: usize = 6 * CUBE_SIDE * CUBE_SIDE * 8;
/// Number of frames in memory per video: its texture and the decoded frames queued for it.
const BUFFERED_VIDEO_FRAMES: usize = 6;

/// The shaders, textures and media that a [`Renderer`](crate::Renderer) needs to draw a sketch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scene {
    /// The `@loop` period in seconds.
    pub period: Option<f64>,
    /// The sketch's warnings, and those from baking and translating it.
    pub warnings: Vec<Diagnostic>,
    /// The passes in execution order, with the image pass last.
    pub(crate) passes: Vec<Pass>,
    pub(crate) textures: Vec<Arc<Texture>>,
    pub(crate) sounds: Vec<SceneSound>,
    pub(crate) videos: Vec<SceneVideo>,
    pub(crate) sources: Vec<Source>,
    pub(crate) timeline: Timeline,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SceneVideo {
    pub file: VideoFile,
    /// The span of the first directive that binds the video.
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pass {
    /// The name of the pass's source, which also identifies its buffer across reloads.
    pub name: String,
    pub kind: PassKind,
    pub shader: Shader,
    pub bindings: Vec<Binding>,
    /// Uniforms that never change, such as the companions of baked textures.
    pub constants: Vec<(String, [f32; 4])>,
    /// Whether any pass reads this pass's output.
    pub is_buffer: bool,
    /// The instrumented shader that records variable values, in a scene built with probes.
    pub probe: Option<ProbeShader>,
    /// The variable that is displayed instead of the pass's color.
    pub displayed: Option<ProbePoint>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub name: String,
    pub source: BindingSource,
    pub sampler: Sampler,
    pub texel_kind: TexelKind,
    /// The uniform that receives the texture's size, unless its name is shadowed.
    pub resolution_uniform: Option<String>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub(crate) enum BindingSource {
    /// An index into the scene's textures.
    Texture(usize),
    /// An index into the scene's passes.
    Buffer(usize),
    /// An index into the scene's sounds.
    Sound(usize),
    /// An index into the scene's videos.
    Video(usize),
    Keyboard,
    Device(Device),
}

impl BindingSource {
    /// Returns whether the source changes over time without a draw or user input.
    pub fn is_time_varying(self) -> bool {
        match self {
            Self::Texture(_) | Self::Buffer(_) | Self::Keyboard => false,
            Self::Sound(_) | Self::Video(_) | Self::Device(_) => true,
        }
    }
}

impl Scene {
    /// Bakes and translates `sketch`. Needs no OpenGL.
    pub fn new(sketch: &Sketch, bakery: &mut Bakery) -> Result<Self, Failure> {
        let mut warnings = sketch.warnings.clone();
        let shaders = translate_passes(sketch, Target::Native, &mut warnings)?;
        bakery.bake_inputs(sketch, sketch.iter_inputs())?;
        let sources = sketch.sources.clone();
        let mut scene = Self {
            period: sketch.period,
            warnings,
            passes: Vec::new(),
            textures: Vec::new(),
            sounds: Vec::new(),
            videos: Vec::new(),
            sources,
            timeline: sketch.timeline.clone(),
        };
        for (pass, shader) in sketch.passes.iter().zip(shaders) {
            scene.add_pass(sketch, pass, shader, bakery)?;
        }
        Ok(scene)
    }

    fn add_pass(
        &mut self,
        sketch: &Sketch,
        sketch_pass: &SketchPass,
        shader: Shader,
        bakery: &mut Bakery,
    ) -> Result<()> {
        let reads_pass = |input: &SketchInput| matches!(input.bound.content, Content::Pass { source, .. } if source == sketch_pass.source);
        let mut pass = Pass {
            name: sketch.sources[sketch_pass.source].name.clone(),
            kind: sketch_pass.kind,
            shader,
            bindings: Vec::new(),
            constants: Vec::new(),
            is_buffer: sketch_pass.kind != PassKind::Sound && sketch.iter_inputs().any(reads_pass),
            probe: None,
            displayed: None,
        };
        if sketch_pass.kind == PassKind::Cube {
            let side = CUBE_SIDE as f32;
            for host in HOST_UNIFORMS.iter().filter(|host| host.value == HostValue::Resolution) {
                pass.constants.push((host.name.into(), [side, side, 1.0, 0.0]));
            }
        }
        for input in &sketch_pass.inputs {
            if sketch_pass.kind == PassKind::Sound && !matches!(input.bound.content, Content::Baked(_)) {
                continue;
            }
            let mut texel_kind = TexelKind::default();
            let locate_error = |error: Diagnostic| error.at(input.span.to_location(&sketch.sources));
            let make_duration_uniform = |seconds: f64| {
                input.find_companion_name(DURATION).map(|name| (name, [seconds as f32, 0.0, 0.0, 0.0]))
            };
            let source = match input.bound.content {
                Content::Baked(_) => {
                    let baked = bakery.get_baked(sketch, input);
                    for companion in baked.metadata.companions {
                        let [x, y] = companion.value.map(|value| value as f32);
                        pass.constants.extend(
                            input.find_companion_name(companion.uniform).map(|name| (name, [x, y, 0.0, 0.0])),
                        );
                    }
                    texel_kind = baked.metadata.kind;
                    self.warnings.extend(baked.metadata.warnings);
                    BindingSource::Texture(self.add_texture(baked.texture))
                }
                Content::Pass { source, kind, .. } => {
                    let index =
                        sketch.passes.iter().position(|pass| pass.source == source && pass.kind == kind);
                    BindingSource::Buffer(index.expect("a sketch has every pass that it reads"))
                }
                Content::Sound(ref track) => {
                    let index = self.add_sound(sketch, track, input.span, bakery).map_err(locate_error)?;
                    pass.constants
                        .extend(make_duration_uniform(sound::samples_to_seconds(self.sounds[index].length)));
                    BindingSource::Sound(index)
                }
                Content::Video(ref asset) => {
                    let file = bakery.load_video(sketch, asset).map_err(locate_error)?;
                    pass.constants.extend(make_duration_uniform(file.loop_duration));
                    BindingSource::Video(self.add_video(file, input.span).map_err(locate_error)?)
                }
                Content::Streamed(Stream::Keyboard) => BindingSource::Keyboard,
                Content::Streamed(Stream::Device(device)) => {
                    pass.constants.extend(make_duration_uniform(0.0));
                    BindingSource::Device(device)
                }
            };
            pass.bindings.push(Binding {
                name: input.get_sampler_name().into(),
                source,
                sampler: input.bound.sampler,
                texel_kind,
                resolution_uniform: input.find_companion_name(RESOLUTION),
                span: input.span,
            });
        }
        self.passes.push(pass);
        Ok(())
    }

    /// Adds `texture` unless an equal one exists, and returns its index.
    fn add_texture(&mut self, texture: Arc<Texture>) -> usize {
        if let Some(index) = self.textures.iter().position(|existing| existing.key == texture.key) {
            return index;
        }
        self.textures.push(texture);
        self.textures.len() - 1
    }

    /// Adds `file` unless it is already present, and returns its index.
    fn add_video(&mut self, file: VideoFile, span: Span) -> Result<usize> {
        if let Some(index) = self.videos.iter().position(|existing| existing.file.key == file.key) {
            return Ok(index);
        }
        let size = file.metadata.size;
        self.videos.push(SceneVideo { file, span });
        limits::TEXTURE_BYTES.check_amount(self.count_texture_bytes(), format_args!("a video of {size}"))?;
        Ok(self.videos.len() - 1)
    }

    /// Returns the memory in bytes of the baked textures and videos.
    fn count_texture_bytes(&self) -> usize {
        let baked = self.textures.iter().map(|texture| texture.extent.count_bytes());
        baked
            .chain(self.videos.iter().map(|video| video.file.count_frame_bytes() * BUFFERED_VIDEO_FRAMES))
            .sum()
    }

    /// Returns a copy with the shaders of `sketch` translated for `target`.
    pub(crate) fn with_target(&self, sketch: &Sketch, target: Target) -> Result<Self> {
        let mut scene = self.clone();
        for (pass, shader) in scene.passes.iter_mut().zip(translate_passes(sketch, target, &mut Vec::new())?)
        {
            pass.shader = shader;
        }
        Ok(scene)
    }

    /// Fails if the buffers at `size` and the textures together exceed the memory limit.
    pub(crate) fn check_memory(&self, size: Size) -> Result<()> {
        let buffers = self.passes.iter().filter(|pass| pass.is_buffer).count();
        let cubes = self.passes.iter().filter(|pass| pass.kind == PassKind::Cube).count();
        let buffer_bytes = (buffers - cubes) * size.area() * BUFFER_PIXEL_BYTES + cubes * CUBE_BYTES;
        limits::TEXTURE_BYTES.check_amount(
            self.count_texture_bytes() + buffer_bytes,
            format_args!("the memory for {buffers} buffer(s) of {size}"),
        )
    }

    /// Returns whether a frame depends on previous frames.
    pub fn has_buffers(&self) -> bool {
        (0..self.passes.len()).any(|index| self.is_persistent(index))
    }

    /// Returns whether the output of pass `index` persists into the next frame.
    pub(crate) fn is_persistent(&self, index: usize) -> bool {
        match self.passes[index].kind {
            PassKind::Flat => self.passes[index].is_buffer,
            // A cubemap is large, so it persists only if it is read before it is drawn.
            PassKind::Cube => {
                let mut earlier = self.passes[..=index].iter().flat_map(|pass| &pass.bindings);
                earlier.any(|binding| binding.source == BindingSource::Buffer(index))
            }
            PassKind::Sound => false,
        }
    }

    pub(crate) fn iter_bindings(&self) -> impl Iterator<Item = &Binding> {
        self.passes.iter().flat_map(|pass| &pass.bindings)
    }

    pub(crate) fn reads_keyboard(&self) -> bool {
        self.iter_bindings().any(|binding| binding.source == BindingSource::Keyboard)
    }

    pub(crate) fn has_time_varying_input(&self) -> bool {
        self.iter_bindings().any(|binding| binding.source.is_time_varying())
    }

    pub(crate) fn list_program_keys(&self) -> Vec<u64> {
        let probes = self.passes.iter().filter_map(|pass| Some(&pass.probe.as_ref()?.shader));
        self.passes.iter().map(|pass| &pass.shader).chain(probes).map(Shader::compute_hash).collect()
    }

    /// Returns the errors that browsers would report. The scene must be translated for `Target::Browser`.
    pub(crate) fn check_browser_glsl(&self) -> Result<(), Failure> {
        let mut errors = Vec::new();
        for pass in &self.passes {
            extend_unique(&mut errors, pass.shader.browser_errors.clone());
        }
        if errors.is_empty() { Ok(()) } else { Err(Failure(errors)) }
    }

    /// Returns a hash that is equal for scenes that draw the same images.
    pub(crate) fn compute_key(&self) -> u64 {
        let bindings: Vec<_> =
            self.iter_bindings().map(|binding| (&binding.name, binding.source, binding.sampler)).collect();
        let textures: Vec<_> = self.textures.iter().map(|texture| texture.key).collect();
        let videos: Vec<_> = self.videos.iter().map(|video| video.file.key).collect();
        let constants = self.passes.iter().flat_map(|pass| &pass.constants);
        let constants: Vec<_> = constants.map(|(_, value)| value.map(f32::to_bits)).collect();
        compute_key((
            self.list_program_keys(),
            bindings,
            textures,
            videos,
            constants,
            self.compute_mix_key(&Values::default()),
            self.period.map(f64::to_bits),
            postcard::to_vec(&self.timeline).ok(),
        ))
    }
}

fn translate_passes(sketch: &Sketch, target: Target, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Shader>> {
    let mut shaders = Vec::new();
    for pass in &sketch.passes {
        // A sound pass is rendered once, so its literals cannot be tuned per frame.
        let is_fixed = pass.kind == PassKind::Sound && target == Target::Tunable;
        let target = if is_fixed { Target::Native } else { target };
        let provided = sketch.list_uniforms(pass);
        shaders.push(glsl::translate::translate_unit(
            &pass.unit,
            &sketch.sources,
            &provided,
            target,
            warnings,
        )?);
    }
    Ok(shaders)
}
