//! Binds the uniforms and textures of a pass's program.

use glow::HasContext;

use super::{LoadedScene, Renderer};
use crate::base::diagnostic::Result;
use crate::base::texture::{Extent, Format, Kind};
use crate::glsl::entry::IMAGE_SIZE_UNIFORM;
use crate::glsl::{VIEW_UNIFORM, uniforms};
use crate::gpu::Gpu;
use crate::gpu::objects::Image;
use crate::gpu::program::Program;
use crate::inputs::sampler::Filter;
use crate::sketch::moment::Moment;
use crate::sketch::scene::{Binding, BindingSource, Scene};
use crate::sound;
use crate::timeline::{Camera, ViewTransform};

impl Renderer {
    /// Binds `program` with the current inputs of the scene's pass `index`.
    pub(super) fn bind_pass(
        &mut self,
        scene: &Scene,
        index: usize,
        program: &Program,
        moment: &Moment,
    ) -> Result<()> {
        let pass = &scene.passes[index];
        for sampler in &program.samplers {
            if !self.blanks.contains_key(&sampler.glsl_type) {
                self.blanks.insert(sampler.glsl_type, create_blank_texture(&self.gpu, sampler.glsl_type)?);
            }
        }

        program.bind_program();
        for (name, value) in moment.iter_uniforms(&scene.timeline) {
            if !pass.shader.shadowed_uniforms.iter().any(|shadowed| shadowed == name) {
                program.set_uniform(name, value);
            }
        }
        for (name, value) in &pass.constants {
            program.set_uniform(name, value.map(f64::from));
        }
        program.set_numbers(moment.numbers.get(index).map_or(&[], Vec::as_slice));
        program.set_uniform(VIEW_UNIFORM, ViewTransform::IDENTITY.to_uniform());
        program
            .set_uniform(IMAGE_SIZE_UNIFORM, [moment.size.width as f64, moment.size.height as f64, 0.0, 0.0]);
        // Reset the channel times, since the program may last have run with other bindings.
        for channel in 0..4 {
            program.set_uniform(&format!("iChannelTime[{channel}]"), [0.0; 4]);
        }
        for binding in &pass.bindings {
            let Some(image) = self.find_image(scene, binding) else { continue };
            if binding.sampler.filter == Filter::Mipmap {
                image.generate_mipmaps();
            }
            let resolution = [image.size.width as f64, image.size.height as f64, image.depth as f64, 0.0];
            if let Some(name) = &binding.resolution_uniform {
                program.set_uniform(name, resolution);
            }
            if let Some(channel) = uniforms::parse_channel_index(&binding.name) {
                program.set_uniform(&format!("iChannelResolution[{channel}]"), resolution);
                program.set_uniform(
                    &format!("iChannelTime[{channel}]"),
                    [compute_channel_time(scene, binding.source, moment); 4],
                );
            }
        }
        for (sampler, unit) in program.samplers.iter().zip(0..) {
            let binding = pass.bindings.iter().find(|binding| binding.name == sampler.name);
            let image = binding.and_then(|binding| self.find_image(scene, binding));
            image.unwrap_or(&self.blanks[&sampler.glsl_type]).bind_texture(unit);
            let settings = binding.map(|binding| self.samplers[&binding.sampler].name);
            unsafe { self.gpu.gl().bind_sampler(unit, settings) };
        }
        Ok(())
    }

    /// Binds `program` to the inputs that pass `index` had when it ran. The image pass also gets the camera.
    pub(super) fn rebind_pass(
        &mut self,
        loaded: &LoadedScene,
        index: usize,
        program: &Program,
        moment: &Moment,
    ) -> Result<()> {
        let scene = &loaded.scene;
        let camera = Some(moment.resolve_camera(&scene.timeline))
            .filter(|camera| index + 1 == scene.passes.len() && *camera != Camera::default());
        let transformed = camera.map(|camera| moment.with_transformed_mouse(camera));
        // When the pass ran, its own buffer and the later ones still contained the previous frame.
        let later = &scene.passes[index..];
        self.buffers.swap_passes(later);
        let bound = self.bind_pass(scene, index, program, transformed.as_ref().unwrap_or(moment));
        self.buffers.swap_passes(later);
        program.set_uniform(VIEW_UNIFORM, camera.unwrap_or_default().to_transform(moment.size).to_uniform());
        bound
    }

    fn find_image(&self, scene: &Scene, binding: &Binding) -> Option<&Image> {
        match binding.source {
            BindingSource::Texture(index) => self.images.get(&scene.textures[index].key),
            BindingSource::Buffer(index) => self.buffers.get_latest(&scene.passes[index].name),
            BindingSource::Sound(index) => self.tracks.get(index)?.image.as_ref(),
            BindingSource::Video(index) => self.videos.get_image(&scene.videos[index].file, binding.sampler),
            BindingSource::Device(device) => self.devices.get_image(device, binding.sampler),
            BindingSource::Keyboard => self.keyboard.as_ref(),
        }
    }
}

/// Returns the playback position of `source` in seconds.
fn compute_channel_time(scene: &Scene, source: BindingSource, moment: &Moment) -> f64 {
    match source {
        BindingSource::Texture(_)
        | BindingSource::Buffer(_)
        | BindingSource::Keyboard
        | BindingSource::Device(_) => 0.0,
        BindingSource::Video(index) => scene.videos[index].file.compute_position(moment.time, moment.period),
        BindingSource::Sound(index) => sound::samples_to_seconds(
            scene
                .make_sound_timeline(index)
                .to_track_position(sound::seconds_to_samples(moment.compute_looped_time())),
        ),
    }
}

/// Creates a zero-filled 1x1 texture for `sampler_type`.
fn create_blank_texture(gpu: &Gpu, sampler_type: u32) -> Result<Image> {
    let (kind, layers) = match sampler_type {
        glow::SAMPLER_CUBE => (Kind::Cube, 6),
        glow::SAMPLER_2D_ARRAY => (Kind::Array, 1),
        glow::SAMPLER_3D => (Kind::Volume, 1),
        _ => (Kind::Flat, 1),
    };
    Image::from_texels(
        gpu,
        Extent { width: 1, height: 1, layers, kind, format: Format::Grey8 },
        &[0; 6][..layers],
    )
}
