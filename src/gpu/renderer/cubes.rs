//! Runs cubemap passes and displays their output.

use super::Renderer;
use crate::base::diagnostic::Result;
use crate::base::key::compute_key;
use crate::gpu::RenderTarget;
use crate::gpu::postprocess::PostShader;
use crate::gpu::program::Program;
use crate::sketch::moment::Moment;
use crate::sketch::scene::{BindingSource, Scene};

impl Renderer {
    /// Draws the cubemap of pass `index`, unless its inputs are unchanged.
    pub(super) fn draw_cube(
        &mut self,
        scene: &Scene,
        index: usize,
        program: &Program,
        moment: &Moment,
    ) -> Result<()> {
        let name = &scene.passes[index].name;
        let input_key = compute_input_key(scene, index, program, moment);
        if input_key.is_some() && self.buffers.cubes.get(name).is_some_and(|cube| cube.input_key == input_key)
        {
            return Ok(());
        }
        self.bind_pass(scene, index, program, moment)?;
        if let Some(cube) = self.buffers.cubes.get_mut(name) {
            cube.older.as_ref().unwrap_or(&cube.latest).draw_faces(program);
            cube.swap_targets();
            cube.input_key = input_key;
        }
        Ok(())
    }

    /// Draws the cubemap of the pass `name` as a panorama.
    pub(super) fn draw_panorama(&mut self, name: &str, alpha: bool, target: &RenderTarget) -> Result<()> {
        let panorama = self.panorama.take().map_or_else(|| PostShader::compile_panorama(&self.gpu), Ok)?;
        if let Some(cube) = self.buffers.cubes.get(name) {
            panorama.apply_to_image(&cube.latest.image, target, &[("opaque", f64::from(!alpha))]);
        }
        self.panorama = Some(panorama);
        Ok(())
    }
}

/// Returns a cache key for the inputs of pass `index`, or `None` if its output cannot be cached.
fn compute_input_key(scene: &Scene, index: usize, program: &Program, moment: &Moment) -> Option<u64> {
    if scene.is_persistent(index) {
        return None;
    }
    let pass = &scene.passes[index];
    let mut textures = Vec::new();
    for binding in &pass.bindings {
        let BindingSource::Texture(texture) = binding.source else { return None };
        textures.push((&binding.name, scene.textures[texture].key, binding.sampler));
    }
    let mut values = Vec::new();
    for (name, value) in moment.iter_uniforms(&scene.timeline) {
        if program.has_uniform(name) && !pass.constants.iter().any(|(constant, _)| constant == name) {
            values.extend(value.map(f64::to_bits));
        }
    }
    for &number in moment.numbers.get(index).into_iter().flatten() {
        values.push(number.to_bits().into());
    }
    Some(compute_key((pass.shader.compute_hash(), textures, values)))
}
