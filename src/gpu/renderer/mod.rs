//! Runs a scene's passes. The window, `render`, `record`, `check` and `build` all use this renderer.

mod binding;
mod cubes;
mod devices;
mod inspection;
mod sounds;
#[cfg(test)]
mod tests;
mod videos;

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use glow::HasContext;

use crate::base::diagnostic::{Diagnostic, Failure, Result, extend_unique};
use crate::base::picture::{Picture, Size};
use crate::base::source::Source;
use crate::base::texture::{Extent, Format};
use crate::glsl::uniforms::HostValue;
use crate::glsl::{PassKind, Shader, VIEW_UNIFORM, log, uniforms};
use crate::gpu::buffers::{Buffers, SavedBuffers};
use crate::gpu::objects::{self, Image, Owned};
use crate::gpu::postprocess::PostShader;
use crate::gpu::program::Program;
use crate::gpu::{FeedNames, Gpu, RenderTarget};
use crate::inputs::sampler::{Filter, Sampler};
use crate::sketch::moment::{KEY_CODES, Moment};
use crate::sketch::scene::{BindingSource, Scene};
use crate::timeline::Camera;

/// Capacity of the program cache: the passes and probes of the largest sketch, doubled so that reverting an edit
/// needs no compile.
const MAX_CACHED_PROGRAMS: usize = 64;

/// Draws scenes in this process.
///
/// A shader that crashes or hangs the driver also crashes or hangs the process. The `glyphtoy` command guards
/// against that by running its renderers in child processes.
pub struct Renderer {
    gpu: Gpu,
    /// LRU cache of programs, with the most recently used last.
    programs: VecDeque<CachedProgram>,
    images: HashMap<u64, Image>,
    samplers: HashMap<Sampler, Owned<glow::Sampler>>,
    /// Blank textures for unbound samplers, by sampler type.
    blanks: HashMap<u32, Image>,
    keyboard: Option<Image>,
    /// The state of each of the scene's sounds.
    tracks: Vec<sounds::TrackState>,
    videos: videos::VideoTextures,
    devices: devices::DeviceTextures,
    buffers: Buffers,
    copy: Option<PostShader>,
    panorama: Option<PostShader>,
    /// Float target for reading the unclamped values of single pixels.
    float_target: Option<RenderTarget>,
    loaded: Option<Rc<LoadedScene>>,
}

struct CachedProgram {
    key: u64,
    program: Rc<Program>,
}

struct LoadedScene {
    scene: Scene,
    programs: Vec<Rc<Program>>,
    probe_programs: Vec<Option<Rc<Program>>>,
}

/// The state of a renderer that depends on the preceding frames.
#[derive(Default)]
pub(crate) struct PlaybackState {
    buffers: Buffers,
    videos: videos::VideoTextures,
}

/// Options for drawing the image pass.
#[derive(Clone, Copy, Default)]
pub(crate) struct ImageOptions {
    /// Subpixel offset added to `fragCoord` in a supersampled scene. `None` draws the frame itself rather than an
    /// additional sample.
    pub offset: Option<[f64; 2]>,
    pub alpha: bool,
}

impl Renderer {
    /// Creates a renderer with no scene loaded.
    pub fn new(gpu: &Gpu) -> Self {
        let (programs, images, samplers, blanks, buffers) = Default::default();
        Self {
            gpu: gpu.clone(),
            programs,
            images,
            samplers,
            blanks,
            keyboard: None,
            tracks: Vec::new(),
            videos: videos::VideoTextures::default(),
            devices: devices::DeviceTextures::default(),
            buffers,
            copy: None,
            panorama: None,
            float_target: None,
            loaded: None,
        }
    }

    /// Compiles and uploads the parts of `scene` that are not cached. Buffers shared with the previous scene keep
    /// their contents. On failure, the previous scene stays loaded.
    pub fn load(&mut self, scene: &Scene) -> Result<(), Failure> {
        self.load_with_callback(scene, |_| {})
    }

    /// Draws the next frame, which also advances the buffers.
    pub fn draw(&mut self, moment: &Moment) -> Result<Picture> {
        let target = RenderTarget::new_rgba8(&self.gpu, moment.size)?;
        self.advance_frame(moment)?;
        self.draw_image(moment, ImageOptions::default(), &target)?;
        let mut pixels = vec![0; target.count_bytes()];
        target.read_pixels(&mut pixels)?;
        Ok(Picture { size: moment.size, pixels })
    }

    /// Zeroes the buffers.
    pub fn restart(&mut self) {
        self.buffers = Buffers::default();
    }

    /// Swaps the renderer's buffers and video decoders with those of `state`, so that two playback positions can be
    /// drawn alternately.
    pub(crate) fn swap_playback_state(&mut self, state: &mut PlaybackState) {
        std::mem::swap(&mut self.buffers, &mut state.buffers);
        std::mem::swap(&mut self.videos, &mut state.videos);
    }

    /// Returns whether the image at a given time can differ between frame rates.
    pub(crate) fn depends_on_frame_rate(&self) -> bool {
        let is_rate_dependent =
            |value| matches!(value, HostValue::Frame | HostValue::TimeDelta | HostValue::FrameRate);
        let reads_rate = |program: &Rc<Program>| {
            uniforms::HOST_UNIFORMS
                .iter()
                .any(|host| is_rate_dependent(host.value) && program.has_uniform(host.name))
        };
        self.loaded
            .as_ref()
            .is_some_and(|loaded| loaded.scene.has_buffers() || loaded.programs.iter().any(reads_rate))
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Like [`Self::load`], but calls `on_compile` before each shader that has to be compiled.
    pub(crate) fn load_with_callback(
        &mut self,
        scene: &Scene,
        mut on_compile: impl FnMut(&Shader),
    ) -> Result<(), Failure> {
        let mut programs = Vec::new();
        let mut errors: Vec<Diagnostic> = Vec::new();
        for pass in &scene.passes {
            match self.get_or_compile_program(&pass.shader, &scene.sources, &mut on_compile) {
                Ok(program) => programs.push(program),
                Err(Failure(diagnostics)) => extend_unique(&mut errors, diagnostics),
            }
        }
        if !errors.is_empty() {
            return Err(Failure(errors));
        }
        let mut probe_programs = Vec::new();
        for pass in &scene.passes {
            let program = pass
                .probe
                .as_ref()
                .map(|probe| self.get_or_compile_program(&probe.shader, &scene.sources, &mut on_compile));
            probe_programs.push(program.transpose()?);
        }
        self.upload_textures(scene)?;
        self.loaded = Some(Rc::new(LoadedScene { scene: scene.clone(), programs, probe_programs }));
        Ok(())
    }

    fn get_or_compile_program(
        &mut self,
        shader: &Shader,
        sources: &[Source],
        on_compile: impl FnOnce(&Shader),
    ) -> Result<Rc<Program>, Failure> {
        let key = shader.compute_hash();
        let position = self.programs.iter().position(|cached| cached.key == key);
        let program = match position.and_then(|index| self.programs.remove(index)) {
            Some(cached) => cached.program,
            None => {
                on_compile(shader);
                let compiled = Program::new(&self.gpu, &shader.code);
                Rc::new(compiled.map_err(|log| log::parse_log(&log, shader, sources))?)
            }
        };
        if self.programs.len() == MAX_CACHED_PROGRAMS {
            self.programs.pop_front();
        }
        self.programs.push_back(CachedProgram { key, program: Rc::clone(&program) });
        Ok(program)
    }

    fn upload_textures(&mut self, scene: &Scene) -> Result<()> {
        for binding in scene.iter_bindings() {
            if !self.samplers.contains_key(&binding.sampler) {
                self.samplers.insert(binding.sampler, objects::create_sampler(&self.gpu, binding.sampler)?);
            }
            let BindingSource::Texture(index) = binding.source else { continue };
            let texture = &scene.textures[index];
            if !self.images.contains_key(&texture.key) {
                let image = Image::from_texels(&self.gpu, texture.extent, &texture.texels);
                self.images.insert(
                    texture.key,
                    image.map_err(|error| error.at(binding.span.to_location(&scene.sources)))?,
                );
            }
            if binding.sampler.filter == Filter::Mipmap {
                self.images[&texture.key].generate_mipmaps();
            }
        }
        self.images.retain(|key, _| scene.textures.iter().any(|texture| texture.key == *key));
        Ok(())
    }

    fn require_scene(&self) -> Result<Rc<LoadedScene>> {
        self.loaded.clone().ok_or_else(|| Diagnostic::error("no scene is loaded"))
    }

    pub(crate) fn get_scene(&self) -> Option<&Scene> {
        self.loaded.as_ref().map(|loaded| &loaded.scene)
    }

    /// Returns the keys of the cached programs, which load without compiling.
    pub(crate) fn list_program_keys(&self) -> Vec<u64> {
        self.programs.iter().map(|cached| cached.key).collect()
    }

    /// Returns whether the image changes over time without user input.
    pub(crate) fn is_animated(&self) -> bool {
        let uses_time = |program: &Rc<Program>| {
            uniforms::HOST_UNIFORMS
                .iter()
                .any(|host| host.value.is_time_varying() && program.has_uniform(host.name))
        };
        let Some(loaded) = &self.loaded else { return false };
        loaded.scene.has_time_varying_input()
            || loaded.scene.timeline.is_animated()
            || loaded.scene.has_buffers()
            || loaded.programs.iter().any(uses_time)
    }

    /// Replaces the set of open devices with `feeds`.
    pub(crate) fn connect_devices(&mut self, feeds: &FeedNames) -> Result<()> {
        self.devices.connect_feeds(feeds)
    }

    pub(crate) fn has_open_device(&self) -> bool {
        self.devices.is_connected()
    }

    pub(crate) fn rewind_frame(&mut self) {
        self.buffers.rewind_frame();
    }

    pub(crate) fn save_buffers(&self, saved: &SavedBuffers, rewound: bool, bytes: &mut [u8]) -> Result<()> {
        self.buffers.save_contents(saved, rewound, bytes)
    }

    pub(crate) fn restore_buffers(&mut self, saved: &SavedBuffers, bytes: &[u8]) -> Result<()> {
        self.buffers.restore_contents(&self.gpu, saved, bytes)
    }

    /// Updates the inputs and runs each buffer pass once.
    pub(crate) fn advance_frame(&mut self, moment: &Moment) -> Result<()> {
        let loaded = self.require_scene()?;
        self.buffers.allocate_for_scene(&self.gpu, &loaded.scene, moment.size)?;
        self.update_sounds(&loaded, moment)?;
        self.videos.update_textures(&self.gpu, &loaded.scene, moment)?;
        self.devices.update_textures(&self.gpu, &loaded.scene)?;
        if loaded.scene.reads_keyboard() {
            let extent = Extent::new_2d(Size::new(KEY_CODES, 3), Format::Red8);
            let mut keys = moment.keys.clone();
            keys.resize(extent.count_bytes(), 0);
            Image::update_or_create_image(&mut self.keyboard, &self.gpu, extent, &keys)?;
        }
        for (index, pass) in loaded.scene.passes.iter().enumerate().filter(|(_, pass)| pass.is_buffer) {
            let program = &loaded.programs[index];
            if pass.kind == PassKind::Cube {
                self.draw_cube(&loaded.scene, index, program, moment)?;
                continue;
            }
            self.bind_pass(&loaded.scene, index, program, moment)?;
            if let Some(buffer) = self.buffers.flat.get_mut(&pass.name) {
                buffer.older.bind_framebuffer();
                program.draw_tiled(moment.size);
                buffer.swap_targets();
            }
        }
        Ok(())
    }

    /// Draws the image of the frame that [`Self::advance_frame`] last reached.
    pub(crate) fn draw_image(
        &mut self,
        moment: &Moment,
        options: ImageOptions,
        target: &RenderTarget,
    ) -> Result<()> {
        let loaded = self.require_scene()?;
        let index = loaded.scene.passes.len() - 1;
        let pass = &loaded.scene.passes[index];
        let camera = moment.resolve_camera(&loaded.scene.timeline);
        if pass.is_buffer && options.offset.is_none() && camera == Camera::default() {
            return self.draw_buffer(&pass.name, options.alpha, target);
        }
        let program = &loaded.programs[index];
        self.rebind_pass(&loaded, index, program, moment)?;
        if let Some(offset) = options.offset {
            program
                .set_uniform(VIEW_UNIFORM, camera.to_transform(moment.size).with_offset(offset).to_uniform());
        }
        if pass.shader.discards {
            target.clear_to_color([0.0, 0.0, 0.0, if options.alpha { 0.0 } else { 1.0 }]);
        }
        target.bind_framebuffer();
        let gl = self.gpu.gl();
        // The color mask keeps the target's alpha at 1. It also makes llvmpipe compile the shader once instead of
        // twice.
        unsafe { gl.color_mask(true, true, true, options.alpha) };
        program.draw_tiled(target.size());
        unsafe { gl.color_mask(true, true, true, true) };
        Ok(())
    }

    pub(crate) fn draw_buffer(&mut self, name: &str, alpha: bool, target: &RenderTarget) -> Result<()> {
        if self.buffers.cubes.contains_key(name) {
            return self.draw_panorama(name, alpha, target);
        }
        let copy = self.copy.take().map_or_else(|| PostShader::compile_copy(&self.gpu), Ok)?;
        if let Some(buffer) = self.buffers.flat.get(name) {
            copy.apply_to_target(&buffer.latest, target, &[("opaque", f64::from(!alpha))]);
        }
        self.copy = Some(copy);
        Ok(())
    }
}
