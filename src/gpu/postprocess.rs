//! Built-in post-processing shaders.

use glow::HasContext;

use super::objects::Image;
use super::program::Program;
use super::{Gpu, RenderTarget};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::base::yuv;
use crate::glsl::entry::generate_cube_functions;

pub struct PostShader(Program);

impl PostShader {
    /// Compiles a shader whose `body` sets `result`. In it, `here` is the source pixel at the same coordinates.
    fn new(gpu: &Gpu, declarations: &str, body: &str) -> Result<Self> {
        let declarations = format!("uniform sampler2D source;\n{declarations}");
        let body = format!("vec4 here = texelFetch(source, ivec2(gl_FragCoord.xy), 0);\n{body}");
        Self::from_source(gpu, &declarations, &body)
    }

    fn from_source(gpu: &Gpu, declarations: &str, body: &str) -> Result<Self> {
        let code = format!("#version 330 core\nout vec4 result;\n{declarations}\nvoid main() {{ {body} }}");
        Program::new(gpu, &code).map(Self).map_err(|log| {
            Diagnostic::error(format!("the driver failed to compile a built-in shader: {log}"))
        })
    }

    /// Compiles the shader that unwraps a cubemap as a panorama, sampling one texel per pixel.
    pub fn compile_panorama(gpu: &Gpu) -> Result<Self> {
        let declarations = format!(
            "uniform samplerCube source;\nuniform vec2 size;\nuniform bool opaque;\n{}",
            generate_cube_functions()
        );
        let body = "vec3 direction = glyphtoy_panorama(gl_FragCoord.xy / size);
                    vec3 face = glyphtoy_face_toward(direction);
                    result = textureLod(source, glyphtoy_ray(face, glyphtoy_texel_toward(face, direction)), 0.0);
                    if (opaque) result.a = 1.0;";
        Self::from_source(gpu, &declarations, body)
    }

    pub fn compile_copy(gpu: &Gpu) -> Result<Self> {
        Self::new(gpu, "uniform bool opaque;", "result = vec4(here.rgb, opaque ? 1.0 : here.a);")
    }

    /// Compiles the shader that writes the three planes of YUV 4:2:0, top row first, with four samples per pixel.
    pub fn compile_yuv(gpu: &Gpu) -> Result<Self> {
        let weights = |name: &str, yuv::YuvComponent { weights: [red, green, blue], offset }| {
            format!("const vec4 {name} = vec4({red:?}, {green:?}, {blue:?}, {:?});\n", offset / 255.0)
        };
        let declarations =
            [weights("Y", yuv::LUMA), weights("U", yuv::BLUE), weights("V", yuv::RED)].concat();
        Self::new(gpu, &declarations, include_str!("planes.glsl"))
    }

    pub fn apply_to_target(&self, source: &RenderTarget, target: &RenderTarget, uniforms: &[(&str, f64)]) {
        self.apply_to_image(&source.image, target, uniforms);
    }

    pub fn apply_to_image(&self, source: &Image, target: &RenderTarget, uniforms: &[(&str, f64)]) {
        let Size { width, height } = target.size();
        self.0.bind_program();
        self.0.set_uniform("size", [width as f64, height as f64, 0.0, 0.0]);
        uniforms.iter().for_each(|&(name, value)| self.0.set_uniform(name, [value; 4]));
        source.bind_texture(0);
        target.bind_framebuffer();
        self.0.draw_triangle();
    }
}

/// Averages images in linear light, each weighted by its alpha.
pub struct Accumulator {
    gpu: Gpu,
    sum: RenderTarget,
    add: PostShader,
    resolve: PostShader,
    total_weight: f64,
}

impl Accumulator {
    pub fn new(gpu: &Gpu, size: Size) -> Result<Self> {
        let add = "vec3 linear = mix(here.rgb / 12.92, pow((here.rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, here.rgb));
                   result = vec4(linear, 1) * here.a * weight;";
        let resolve = "vec3 linear = here.rgb / max(here.a, 1e-9);
                       vec3 curved = 1.055 * pow(max(linear, 1e-9), vec3(1.0 / 2.4)) - 0.055;
                       result = vec4(mix(linear * 12.92, curved, step(0.0031308, linear)), here.a / totalWeight);";
        Ok(Self {
            gpu: gpu.clone(),
            sum: RenderTarget::new_rgba32f(gpu, size)?,
            add: PostShader::new(gpu, "uniform float weight;", add)?,
            resolve: PostShader::new(gpu, "uniform float totalWeight;", resolve)?,
            total_weight: 0.0,
        })
    }

    pub fn add_sample(&mut self, sample: &RenderTarget, weight: f64) {
        let gl = self.gpu.gl();
        unsafe {
            gl.enable(glow::BLEND);
            gl.blend_func(glow::ONE, glow::ONE);
            self.add.apply_to_target(sample, &self.sum, &[("weight", weight)]);
            gl.disable(glow::BLEND);
        }
        self.total_weight += weight;
    }

    /// Writes the average to `target` and resets the accumulator.
    pub fn resolve_average(&mut self, target: &RenderTarget) {
        self.resolve.apply_to_target(
            &self.sum,
            target,
            &[("totalWeight", std::mem::take(&mut self.total_weight))],
        );
        self.sum.clear_to_color([0.0; 4]);
    }
}
