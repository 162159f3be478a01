//! Functions that shaders expect and a target lacks.

/// The texture functions of ES 1.00 and its extensions: name, parameters and ES 3.00 call.
const LEGACY_FUNCTIONS: [(&str, &str, &str); 16] = [
    ("texture2D", "sampler2D s, vec2 p", "texture(s, p)"),
    ("texture2D", "sampler2D s, vec2 p, float b", "texture(s, p, b)"),
    ("texture2DLod", "sampler2D s, vec2 p, float b", "textureLod(s, p, b)"),
    ("texture2DLodEXT", "sampler2D s, vec2 p, float b", "textureLod(s, p, b)"),
    ("texture2DGradEXT", "sampler2D s, vec2 p, vec2 x, vec2 y", "textureGrad(s, p, x, y)"),
    ("texture2DProj", "sampler2D s, vec3 p", "textureProj(s, p)"),
    ("texture2DProj", "sampler2D s, vec4 p", "textureProj(s, p)"),
    ("texture2DProjLodEXT", "sampler2D s, vec3 p, float b", "textureProjLod(s, p, b)"),
    ("texture2DProjLodEXT", "sampler2D s, vec4 p, float b", "textureProjLod(s, p, b)"),
    ("texture2DProjGradEXT", "sampler2D s, vec3 p, vec2 x, vec2 y", "textureProjGrad(s, p, x, y)"),
    ("texture2DProjGradEXT", "sampler2D s, vec4 p, vec2 x, vec2 y", "textureProjGrad(s, p, x, y)"),
    ("textureCube", "samplerCube s, vec3 p", "texture(s, p)"),
    ("textureCube", "samplerCube s, vec3 p, float b", "texture(s, p, b)"),
    ("textureCubeLod", "samplerCube s, vec3 p, float b", "textureLod(s, p, b)"),
    ("textureCubeLodEXT", "samplerCube s, vec3 p, float b", "textureLod(s, p, b)"),
    ("textureCubeGradEXT", "samplerCube s, vec3 p, vec3 x, vec3 y", "textureGrad(s, p, x, y)"),
];

/// Defines each legacy texture function for which `resolve_name` returns a name.
pub fn define_legacy_functions(resolve_name: impl Fn(&str) -> Option<String>) -> String {
    let mut code = String::new();
    for (name, parameters, call) in LEGACY_FUNCTIONS {
        if let Some(name) = resolve_name(name) {
            code += &format!("vec4 {name}({parameters}) {{ return {call}; }}\n");
        }
    }
    code
}

/// Shadertoy's assertion function, which colors a pixel whose condition is false.
pub const ASSERT: &str = "st_assert";

/// Defines [`ASSERT`] as `name`. Its second argument selects red, green, blue or yellow.
pub fn define_assert(name: &str) -> String {
    format!(
        "int glyphtoy_failed = -1;\n\
         bool {name}(bool holds, int kind) {{ \
         if (!holds) glyphtoy_failed = max(glyphtoy_failed, kind < 0 ? 3 : min(kind, 3)); return holds; }}\n\
         bool {name}(bool holds) {{ return {name}(holds, 0); }}\n"
    )
}

/// Generates the statement that overwrites the variable `color` if an assertion has failed.
pub fn generate_assert_output(color: &str) -> String {
    format!(
        " if (glyphtoy_failed >= 0) {color} = \
         vec4(glyphtoy_failed % 3 == 0, glyphtoy_failed % 2 == 1, glyphtoy_failed == 2, 1);"
    )
}

/// Whether `name` is one of the functions in [`PACKING`].
pub fn is_packing(name: &str) -> bool {
    matches!(name.trim_start_matches("un"), "packHalf2x16" | "packSnorm2x16" | "packUnorm2x16")
}

/// ES 3.00's packing functions, which desktop GLSL 3.30 has only as an extension.
pub const PACKING: &str = include_str!("packing.glsl");

/// Defines a `pow` that accepts a negative `x` for the exponents 1, 2 and 4. Compilers fold `pow(x, 2.0)` to `x *
/// x`, and that behavior must persist when the exponent is lifted into a uniform.
pub fn define_negative_base_pow() -> String {
    let scalar = "float glyphtoy_pow(float x, float y) { return y == 1.0 ? x : pow(y == 2.0 || y == 4.0 ? abs(x) : x, y); }\n";
    let define_overload = |size: usize| {
        let lanes: Vec<String> =
            (0..size).map(|lane| format!("glyphtoy_pow(x[{lane}], y[{lane}])")).collect();
        format!(
            "vec{size} glyphtoy_pow(vec{size} x, vec{size} y) {{ return vec{size}({}); }}\n",
            lanes.join(", ")
        )
    };
    [scalar.into(), define_overload(2), define_overload(3), define_overload(4)].concat()
}
