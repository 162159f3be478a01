//! The keywords, types and built-in function names of GLSL ES 3.00.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    Keyword,
    Qualifier,
    /// A scalar, vector or matrix.
    ValueType,
    /// `void` or a sampler.
    OtherType,
    /// A built-in function since ES 1.00.
    Function,
    /// A built-in function since ES 3.00, whose name older shaders may use for a user function.
    Es3Function,
}

const WORDS: [(WordKind, &str); 6] = [
    (
        WordKind::Keyword,
        "break case continue default discard do else false for if precision return struct switch true while",
    ),
    (WordKind::Qualifier, "const highp in inout invariant layout lowp mediump out uniform varying"),
    (
        WordKind::ValueType,
        "bool int uint float vec2 vec3 vec4 bvec2 bvec3 bvec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 mat2 mat3 mat4 \
         mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4",
    ),
    (
        WordKind::OtherType,
        "void sampler2D sampler3D samplerCube sampler2DArray sampler2DShadow samplerCubeShadow sampler2DArrayShadow \
         isampler2D isampler3D isamplerCube isampler2DArray usampler2D usampler3D usamplerCube usampler2DArray",
    ),
    (
        WordKind::Function,
        "radians degrees sin cos tan asin acos atan pow exp log exp2 log2 sqrt inversesqrt abs sign floor ceil fract \
         mod min max clamp mix step smoothstep length distance dot cross normalize faceforward reflect refract \
         matrixCompMult lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual any all not",
    ),
    (
        WordKind::Es3Function,
        "sinh cosh tanh asinh acosh atanh trunc round roundEven modf isnan isinf floatBitsToInt floatBitsToUint \
         intBitsToFloat uintBitsToFloat packSnorm2x16 unpackSnorm2x16 packUnorm2x16 unpackUnorm2x16 packHalf2x16 \
         unpackHalf2x16 outerProduct transpose determinant inverse textureSize texture textureProj textureLod \
         textureOffset texelFetch texelFetchOffset textureProjOffset textureLodOffset textureProjLod \
         textureProjLodOffset textureGrad textureGradOffset textureProjGrad textureProjGradOffset dFdx dFdy fwidth",
    ),
];

/// Returns the kind of `word`, or `None` if GLSL does not define it.
pub fn classify_word(word: &str) -> Option<WordKind> {
    static WORD_KINDS: LazyLock<HashMap<&str, WordKind>> = LazyLock::new(|| {
        WORDS.iter().flat_map(|&(kind, words)| words.split(' ').map(move |word| (word, kind))).collect()
    });
    WORD_KINDS.get(word).copied()
}

/// Returns every word that GLSL defines.
pub fn list_words() -> impl Iterator<Item = &'static str> {
    WORDS.iter().flat_map(|(_, words)| words.split(' '))
}

/// Returns whether `word` can name a variable, which may shadow a built-in function.
pub fn is_free(word: &str) -> bool {
    !word.starts_with("gl_")
        && matches!(classify_word(word), None | Some(WordKind::Function | WordKind::Es3Function))
}
