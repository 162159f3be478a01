//! Compiled fragment shaders and their uniforms.

use std::collections::HashMap;

use glow::HasContext;

use super::Gpu;
use super::objects::Owned;
use super::tiling::TiledDrawer;
use crate::base::picture::Size;
use crate::glsl::names;

/// Draws one triangle that covers the target. Two triangles would shade their shared diagonal twice.
const VERTEX_SHADER: &str = "#version 330 core
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }";

pub struct Program {
    program: Owned<glow::Program>,
    /// Uniforms by their name in the author's source. Each array element has its own entry.
    uniforms: HashMap<String, UniformSlot>,
    /// Active samplers, indexed by texture unit.
    pub samplers: Vec<ActiveSampler>,
    tiled_drawer: TiledDrawer,
}

struct UniformSlot {
    location: glow::UniformLocation,
    glsl_type: u32,
}

pub struct ActiveSampler {
    pub name: String,
    pub glsl_type: u32,
}

/// Compiles one shader stage. On failure, returns the driver's log.
fn compile_stage(gpu: &Gpu, stage: u32, code: &str) -> Result<glow::Shader, String> {
    let gl = gpu.gl();
    unsafe {
        let shader = gl.create_shader(stage)?;
        gl.shader_source(shader, code);
        gl.compile_shader(shader);
        if gl.get_shader_compile_status(shader) {
            return Ok(shader);
        }
        let log = gl.get_shader_info_log(shader);
        gl.delete_shader(shader);
        Err(log)
    }
}

impl Program {
    /// Compiles and links `fragment`. On failure, returns the driver's log.
    pub fn new(gpu: &Gpu, fragment: &str) -> Result<Self, String> {
        let gl = gpu.gl();
        let program = Owned::new(gpu, HasContext::create_program, HasContext::delete_program)
            .map_err(|error| error.message)?;
        let mut this = Self {
            program,
            uniforms: HashMap::new(),
            samplers: Vec::new(),
            tiled_drawer: TiledDrawer::default(),
        };
        let name = this.program.name;
        unsafe {
            for (stage, code) in [(glow::FRAGMENT_SHADER, fragment), (glow::VERTEX_SHADER, VERTEX_SHADER)] {
                let shader = compile_stage(gpu, stage, code)?;
                gl.attach_shader(name, shader);
                // The driver defers the deletion until the program is deleted.
                gl.delete_shader(shader);
            }
            gl.link_program(name);
            if !gl.get_program_link_status(name) {
                return Err(gl.get_program_info_log(name));
            }
            this.bind_program();
            for uniform in
                (0..gl.get_active_uniforms(name)).filter_map(|index| gl.get_active_uniform(name, index))
            {
                this.register_uniform(&uniform);
            }
        }
        Ok(this)
    }

    fn register_uniform(&mut self, uniform: &glow::ActiveUniform) {
        let gl = self.program.gpu.gl();
        // The `glyphtoy_numbers` array is set in one call, through its first element.
        let count = if uniform.name.starts_with("glyphtoy_numbers") { 1 } else { uniform.size };
        for index in 0..count {
            let element = uniform.name.replace("[0]", &format!("[{index}]"));
            let Some(location) = (unsafe { gl.get_uniform_location(self.program.name, &element) }) else {
                continue;
            };
            let name = names::demangle_names(&element);
            if matches!(
                uniform.utype,
                glow::SAMPLER_2D | glow::SAMPLER_3D | glow::SAMPLER_CUBE | glow::SAMPLER_2D_ARRAY
            ) {
                unsafe { gl.uniform_1_i32(Some(&location), self.samplers.len() as i32) };
                self.samplers.push(ActiveSampler { name, glsl_type: uniform.utype });
            } else {
                self.uniforms.insert(name, UniformSlot { location, glsl_type: uniform.utype });
            }
        }
    }

    /// Returns whether the uniform `name` is active, that is, not optimized out.
    pub fn has_uniform(&self, name: &str) -> bool {
        self.uniforms.contains_key(name)
    }

    pub fn bind_program(&self) {
        unsafe { self.program.gpu.gl().use_program(Some(self.program.name)) }
    }

    /// Sets a uniform of the bound program, using as many components of `value` as its type has.
    pub fn set_uniform(&self, name: &str, value: [f64; 4]) {
        let Some(UniformSlot { location, glsl_type }) = self.uniforms.get(name) else { return };
        let (gl, location, [x, y, z, w]) =
            (self.program.gpu.gl(), Some(location), value.map(|component| component as f32));
        unsafe {
            match *glsl_type {
                glow::INT | glow::BOOL => gl.uniform_1_i32(location, value[0] as i32),
                glow::INT_VEC2 => gl.uniform_2_i32(location, value[0] as i32, value[1] as i32),
                glow::FLOAT => gl.uniform_1_f32(location, x),
                glow::FLOAT_VEC2 => gl.uniform_2_f32(location, x, y),
                glow::FLOAT_VEC3 => gl.uniform_3_f32(location, x, y, z),
                glow::FLOAT_VEC4 => gl.uniform_4_f32(location, x, y, z, w),
                _ => {}
            }
        }
    }

    pub fn set_numbers(&self, numbers: &[f32]) {
        let Some(UniformSlot { location, .. }) = self.uniforms.get("glyphtoy_numbers[0]") else { return };
        let mut vectors = numbers.to_vec();
        vectors.resize(numbers.len().next_multiple_of(4), 0.0);
        unsafe { self.program.gpu.gl().uniform_4_f32_slice(Some(location), &vectors) }
    }

    /// Like [`Self::draw_triangle`] for a target of `size`, in tiles if a single draw could trigger a GPU reset.
    pub fn draw_tiled(&self, size: Size) {
        self.tiled_drawer.draw_tiled(&self.program.gpu, size, || self.draw_triangle());
    }

    /// Runs the bound program on every pixel of the bound target.
    pub fn draw_triangle(&self) {
        unsafe { self.program.gpu.gl().draw_arrays(glow::TRIANGLES, 0, 3) }
    }
}
