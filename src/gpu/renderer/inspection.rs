//! Reruns passes to inspect the values that they computed. Inspection never writes to a buffer or to the output
//! image.

use glow::HasContext;

use super::{LoadedScene, Renderer};
use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::glsl::PassKind;
use crate::glsl::probe::show::RANGE_UNIFORM;
use crate::glsl::probe::{PassInspection, QUAD_UNIFORM, QUERIES_UNIFORM, Query};
use crate::gpu::RenderTarget;
use crate::gpu::program::Program;
use crate::probe::{Inspection, ValueRange};
use crate::sketch::moment::Moment;

/// Number of queries per row. A row then spans two llvmpipe tiles, so that it uses several cores.
const QUERY_COLUMNS: usize = 64;
/// Approximate maximum number of pixels sampled to measure a value range.
const MAX_SAMPLED_PIXELS: usize = 1 << 16;

impl Renderer {
    /// Returns the values computed for one pixel in the frame that [`Self::advance_frame`] last reached.
    pub(crate) fn inspect_pixel(&mut self, moment: &Moment, [x, y]: [usize; 2]) -> Result<Inspection> {
        let loaded = self.require_scene()?;
        // Clamp the coordinates, since the pointer position can be one frame ahead of a resize.
        let pixel = [x.min(moment.size.width - 1), y.min(moment.size.height - 1)];
        let has_camera = moment.resolve_camera(&loaded.scene.timeline) != Default::default();
        let mut passes = Vec::new();
        for (index, pass) in loaded.scene.passes.iter().enumerate() {
            // The buffer of an image pass that reads itself contains the image without the camera transform.
            let is_transformed = has_camera && index + 1 == loaded.scene.passes.len();
            let inspection =
                if let (Some(probe), Some(program)) = (&pass.probe, &loaded.probe_programs[index]) {
                    probe.inspect_pixel(|queries| {
                        self.run_queries(&loaded, index, program, moment, pixel, queries)
                    })?
                } else if let Some(buffer) = self.buffers.flat.get(&pass.name).filter(|_| !is_transformed) {
                    PassInspection::from_color(buffer.latest.read_pixel(pixel))
                } else if pass.kind == PassKind::Sound {
                    PassInspection::default()
                } else {
                    PassInspection::from_color(self.draw_pixel(&loaded, index, moment, pixel)?)
                };
            passes.push(inspection);
        }
        Ok(Inspection { passes })
    }

    /// Measures the range of the displayed variable in the frame that [`Self::advance_frame`] last reached.
    pub(crate) fn measure_range(&mut self, moment: &Moment) -> Result<Option<ValueRange>> {
        let loaded = self.require_scene()?;
        let Some(index) = loaded.scene.passes.iter().position(|pass| pass.displayed.is_some()) else {
            return Ok(None);
        };
        let target = RenderTarget::new_rgba32f(&self.gpu, moment.size)?;
        let program = &loaded.programs[index];
        self.rebind_pass(&loaded, index, program, moment)?;
        program.set_uniform(RANGE_UNIFORM, [0.0, 1.0, 1.0, 1.0]);
        target.bind_framebuffer();
        program.draw_tiled(moment.size);

        // An odd stride avoids aliasing with the columns of common image sizes.
        let stride = (moment.size.area() / MAX_SAMPLED_PIXELS) | 1;
        let mut values = Vec::new();
        for [low, high, has_value, _] in read_floats(&target)?.into_iter().step_by(stride) {
            if has_value == 1.0 {
                values.extend([low, high]);
            }
        }
        Ok(ValueRange::from_values(values))
    }

    fn run_queries(
        &mut self,
        loaded: &LoadedScene,
        index: usize,
        program: &Program,
        moment: &Moment,
        [x, y]: [usize; 2],
        queries: &[Query],
    ) -> Result<Vec<[f32; 4]>> {
        let size = Size::new(QUERY_COLUMNS.min(queries.len()), queries.len().div_ceil(QUERY_COLUMNS));
        let mut texels: Vec<[f32; 4]> = queries.iter().map(|query| query.to_texel()).collect();
        texels.resize(size.area(), Query::Color.to_texel());
        let query_texture = RenderTarget::new_rgba32f(&self.gpu, size)?;
        query_texture.write_pixels(bytemuck::cast_slice(&texels));
        let target = RenderTarget::new_rgba32f(&self.gpu, Size::new(2 * size.width, 2 * size.height))?;

        self.rebind_pass(loaded, index, program, moment)?;
        program.set_uniform(QUAD_UNIFORM, [(x & !1) as f64, (y & !1) as f64, 0.0, 0.0]);
        if let Some(unit) = program.samplers.iter().position(|sampler| sampler.name == QUERIES_UNIFORM) {
            query_texture.image.bind_texture(unit as u32);
        }
        target.bind_framebuffer();
        program.draw_triangle();

        let pixels = read_floats(&target)?;
        let get_result = |query: usize| {
            let (column, row) = (2 * (query % QUERY_COLUMNS) + x % 2, 2 * (query / QUERY_COLUMNS) + y % 2);
            pixels[row * target.size().width + column]
        };
        Ok((0..queries.len()).map(get_result).collect())
    }

    /// Draws `pixel` of pass `index` with the uninstrumented program and no clamping. For a cubemap, `pixel` is a
    /// position in the panorama.
    fn draw_pixel(
        &mut self,
        loaded: &LoadedScene,
        index: usize,
        moment: &Moment,
        pixel: [usize; 2],
    ) -> Result<[f32; 4]> {
        // The shader reads `gl_FragCoord`, so the target must have the size of the full image.
        let target = match self.float_target.take() {
            Some(target) if target.size() == moment.size => target,
            _ => RenderTarget::new_rgba32f(&self.gpu, moment.size)?,
        };
        let gpu = self.gpu.clone();
        unsafe {
            gpu.gl().enable(glow::SCISSOR_TEST);
            gpu.gl().scissor(pixel[0] as i32, pixel[1] as i32, 1, 1);
        }
        target.clear_to_color([0.0; 4]);
        let (pass, program) = (&loaded.scene.passes[index], &loaded.programs[index]);
        let result = if pass.kind == PassKind::Cube {
            self.draw_panorama(&pass.name, true, &target)
        } else {
            self.rebind_pass(loaded, index, program, moment).map(|()| program.draw_triangle())
        };
        unsafe { gpu.gl().disable(glow::SCISSOR_TEST) };
        result?;
        Ok(self.float_target.insert(target).read_pixel(pixel))
    }
}

fn read_floats(target: &RenderTarget) -> Result<Vec<[f32; 4]>> {
    let mut pixels = vec![[0.0; 4]; target.size().area()];
    target.read_pixels(bytemuck::cast_slice_mut(&mut pixels))?;
    Ok(pixels)
}
