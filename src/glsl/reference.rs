//! Reference documentation that editors display for built-in and host names.

use std::ops::Range;

use super::types::{Scalar, Type, builtins, parse_swizzle};
use super::uniforms::HostValue;

/// The names, parameter names and help text of the built-in functions.
const FUNCTIONS: &[[&str; 3]] = &[
    ["radians", "degrees", "The angle in radians."],
    ["degrees", "radians", "The angle in degrees."],
    ["sin cos tan", "angle", "The angle is in radians."],
    ["asin acos", "x", "An angle in radians. Undefined outside -1 to 1."],
    ["atan", "y x", "The angle of the point (x, y), from -π to π; or that of the slope y."],
    ["sinh cosh tanh", "x", "A hyperbolic function."],
    ["asinh acosh atanh", "x", "The inverse of a hyperbolic function."],
    ["pow", "x y", "x to the power y. Undefined for a negative x."],
    ["exp", "x", "e to the power x."],
    ["exp2", "x", "2 to the power x."],
    ["log", "x", "The natural logarithm. Undefined unless x is above 0."],
    ["log2", "x", "The logarithm to base 2. Undefined unless x is above 0."],
    ["sqrt", "x", "The square root. Undefined for a negative x."],
    ["inversesqrt", "x", "1 / sqrt(x)."],
    ["abs", "x", "x without its sign."],
    ["sign", "x", "-1, 0 or 1."],
    ["floor", "x", "x rounded down."],
    ["ceil", "x", "x rounded up."],
    ["trunc", "x", "x rounded towards 0."],
    ["round", "x", "The nearest whole number. A half may go either way."],
    ["roundEven", "x", "The nearest whole number. A half goes to the even one."],
    ["fract", "x", "x - floor(x)."],
    ["mod", "x y", "x - y * floor(x / y), which has the sign of y."],
    ["modf", "x whole", "The fraction of x. The whole part is written to the second argument."],
    ["min", "x y", "The lower of the two."],
    ["max", "x y", "The higher of the two."],
    ["clamp", "x low high", "x, kept from low to high."],
    ["mix", "x y amount", "x at amount 0, y at amount 1, and a straight line through both."],
    ["step", "edge x", "0 where x is below the edge, else 1."],
    ["smoothstep", "edge0 edge1 x", "0 up to edge0, 1 from edge1, and an S-curve between them."],
    ["isnan", "x", "Whether x is not a number."],
    ["isinf", "x", "Whether x is infinite."],
    ["floatBitsToInt floatBitsToUint", "x", "The bits of a float."],
    ["intBitsToFloat uintBitsToFloat", "bits", "The float that has these bits."],
    [
        "packSnorm2x16 packUnorm2x16 packHalf2x16",
        "pair",
        "Two numbers in 16 bits each, with x in the low ones.",
    ],
    ["unpackSnorm2x16 unpackUnorm2x16 unpackHalf2x16", "bits", "The two numbers in 32 bits."],
    ["length", "x", "The length of a vector."],
    ["distance", "a b", "length(a - b)."],
    ["dot", "a b", "The sum of the products of their components."],
    ["cross", "a b", "The vector at right angles to both."],
    ["normalize", "x", "The same direction, with length 1."],
    [
        "faceforward",
        "normal incident reference",
        "The normal, turned if need be to face against the incident ray.",
    ],
    ["reflect", "incident normal", "The mirrored direction. The normal must have length 1."],
    [
        "refract",
        "incident normal ratio",
        "The bent direction, or 0 if all is reflected. Both must have length 1.",
    ],
    ["matrixCompMult", "a b", "The product of each pair of components."],
    ["outerProduct", "column row", "The matrix that is the column times the row."],
    ["transpose", "matrix", "The matrix with its rows as columns."],
    ["determinant", "matrix", "The factor by which the matrix scales areas or volumes."],
    ["inverse", "matrix", "The matrix that undoes this one."],
    [
        "lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual",
        "a b",
        "Compares each pair of components.",
    ],
    ["any", "x", "Whether some component is true."],
    ["all", "x", "Whether every component is true."],
    ["not", "x", "The opposite of each component."],
    ["textureSize", "sampler level", "The size in texels of one mipmap level."],
    ["texture texture2D textureCube", "sampler position bias", "The filtered color at a position."],
    [
        "textureOffset",
        "sampler position offset bias",
        "The filtered color, a constant number of texels away.",
    ],
    ["textureLod textureLodOffset", "sampler position level offset", "The color at a chosen mipmap level."],
    [
        "textureGrad textureGradOffset",
        "sampler position dx dy offset",
        "The color, filtered for given derivatives.",
    ],
    [
        "texelFetch texelFetchOffset",
        "sampler texel level offset",
        "One texel, counted from 0, with no filtering.",
    ],
    ["textureProj", "sampler position bias", PROJECTED],
    ["textureProjOffset", "sampler position offset bias", PROJECTED],
    ["textureProjLod textureProjLodOffset", "sampler position level offset", PROJECTED],
    ["textureProjGrad textureProjGradOffset", "sampler position dx dy offset", PROJECTED],
    ["dFdx", "x", "How much it changes from this pixel to the next on the right."],
    ["dFdy", "x", "How much it changes from this pixel to the next above."],
    ["fwidth", "x", "abs(dFdx(x)) + abs(dFdy(x)): about how much it changes across one pixel."],
    [
        "st_assert",
        "condition color",
        "Paints the pixel red, green, blue or yellow unless the condition holds.",
    ],
];

const PROJECTED: &str = "The color at a position that is first divided by its last component.";

/// The built-in variables that completion offers, with their help text.
pub const VARIABLES: [[&str; 2]; 2] = [
    ["gl_FragCoord", "The center of this pixel, counted from the bottom left."],
    ["gl_FragColor", "The color that a plain `main` gives its pixel."],
];

/// One signature of a function or a macro.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallSignature {
    /// The text before the parentheses.
    pub head: String,
    pub parameters: Vec<String>,
}

impl CallSignature {
    pub fn format_label(&self) -> String {
        format!("{}({})", self.head, self.parameters.join(", "))
    }

    /// Returns the byte range of each parameter in [`Self::format_label`].
    pub fn compute_parameter_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.parameters.iter().scan(self.head.len() + "(".len(), |start, parameter| {
            let bytes = *start..*start + parameter.len();
            *start = bytes.end + ", ".len();
            Some(bytes)
        })
    }
}

pub struct BuiltInFunction {
    pub signatures: Vec<CallSignature>,
    pub help: &'static str,
}

pub fn find_function(name: &str) -> Option<BuiltInFunction> {
    let [_, parameter_names, help] =
        FUNCTIONS.iter().find(|[names, ..]| names.split(' ').any(|listed| listed == name))?;
    let mut signatures = Vec::new();
    for types in builtins::format_signatures(name) {
        let named = types[1..].iter().zip(parameter_names.split(' '));
        let parameters = named.map(|(type_name, name)| format!("{type_name} {name}")).collect();
        signatures.push(CallSignature { head: format!("{} {name}", types[0]), parameters });
    }
    Some(BuiltInFunction { signatures, help })
}

/// Formats the declaration of the built-in variable `name`.
pub fn format_variable_declaration(name: &str) -> Option<String> {
    let variable_type = builtins::get_variable_type(name);
    (!variable_type.is_unknown()).then(|| format!("{} {name}", variable_type.format_built_in()))
}

pub fn format_vector_type(scalar: Scalar, size: usize) -> String {
    Type::new_vector(scalar, size).format_built_in()
}

/// Returns whether `name` is a built-in function, including legacy and Shadertoy functions that GLSL ES 3.00 lacks.
pub fn is_built_in_function(name: &str) -> bool {
    !builtins::get_signatures(name).is_empty()
}

pub fn is_swizzle(name: &str) -> bool {
    parse_swizzle(name).is_some()
}

pub fn get_host_help(value: HostValue) -> &'static str {
    match value {
        HostValue::Resolution => "The picture's width and height in pixels.",
        HostValue::Time => "Seconds since the start. Under `@loop` it stays below the period.",
        HostValue::TimeDelta => "Seconds since the frame before.",
        HostValue::FrameRate => "Frames a second.",
        HostValue::Frame => "The number of this frame, from 0.",
        HostValue::Mouse => {
            "xy follows a drag, and abs(zw) is where it began. z is above 0 while the button is held."
        }
        HostValue::Pointer => "Where the pointer is, in pixels.",
        HostValue::Date => "The year, the month from 0, the day, and seconds since midnight.",
        HostValue::SampleRate => "Samples of sound a second.",
        HostValue::LoopDuration => "The `@loop` period in seconds, or 0 with no loop.",
        HostValue::LoopPhase => "`iTime` over the `@loop` period, from 0 up to 1; or 0 with no loop.",
        HostValue::Camera => {
            "The camera's x and y in picture heights, its zoom, and its rotation in degrees."
        }
        HostValue::ChannelTimes => "How far each channel has played, in seconds.",
        HostValue::ChannelResolutions => "Each channel's size in texels.",
        HostValue::Channel => "A texture that a directive may bind. Until one does, it reads 0.",
        HostValue::Control => "A color that the viewer can set.",
    }
}

/// Returns the GLSL equivalent of the HLSL or Metal identifier `name`.
pub fn translate_hlsl_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "half" | "double" => "float",
        "float2" | "half2" => "vec2",
        "float3" | "half3" => "vec3",
        "float4" | "half4" => "vec4",
        "int2" => "ivec2",
        "int3" => "ivec3",
        "int4" => "ivec4",
        "float2x2" => "mat2",
        "float3x3" => "mat3",
        "float4x4" => "mat4",
        "lerp" => "mix",
        "frac" => "fract",
        "fmod" => "mod",
        "atan2" => "atan",
        "rsqrt" => "inversesqrt",
        "ddx" => "dFdx",
        "ddy" => "dFdy",
        "tex2D" => "texture",
        _ => return None,
    })
}

#[test]
fn every_built_in_function_has_help_and_a_name_for_each_parameter() {
    use super::vocabulary::{WordKind, classify_word, list_words};
    for name in list_words()
        .filter(|word| matches!(classify_word(word), Some(WordKind::Function | WordKind::Es3Function)))
    {
        let function = find_function(name).unwrap_or_else(|| panic!("{name} has no help"));
        let counts: Vec<usize> = function.signatures.iter().map(|form| form.parameters.len() + 1).collect();
        assert_eq!(
            counts,
            builtins::format_signatures(name).iter().map(Vec::len).collect::<Vec<_>>(),
            "{name}"
        );
    }
    assert_eq!(
        find_function("step").unwrap().signatures[1].format_label(),
        "genType step(float edge, genType x)"
    );
}
