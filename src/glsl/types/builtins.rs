//! The signatures of the built-in functions and their shims.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{ArrayLength, BaseType, Scalar, Type};

#[derive(Clone, Debug)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
}

/// Each signature (return type, then parameter types) with the functions that have it. `F`, `I`, `U` and `B` are
/// float, int, uint and bool types of the same size, from 1 to 4.
const ANY_SIZE: [(&str, &str); 30] = [
    ("F F", "radians degrees sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"),
    ("F F", "exp log exp2 log2 sqrt inversesqrt abs sign floor trunc round roundEven ceil fract"),
    ("F F", "normalize dFdx dFdy fwidth"),
    ("F F F", "atan pow mod modf min max step reflect"),
    ("F F float", "mod min max"),
    ("F float F", "step"),
    ("F F F F", "clamp mix smoothstep faceforward"),
    ("F F float float", "clamp"),
    ("F F F float", "mix refract"),
    ("F F F B", "mix"),
    ("F float float F", "smoothstep"),
    ("float F", "length"),
    ("float F F", "distance dot"),
    ("B F", "isnan isinf"),
    ("I F", "floatBitsToInt"),
    ("U F", "floatBitsToUint"),
    ("F I", "intBitsToFloat"),
    ("F U", "uintBitsToFloat"),
    ("I I", "abs sign"),
    ("I I I", "min max"),
    ("I I int", "min max"),
    ("I I I I", "clamp"),
    ("I I int int", "clamp"),
    ("U U U", "min max"),
    ("U U uint", "min max"),
    ("U U U U", "clamp"),
    ("U U uint uint", "clamp"),
    ("vec3 vec3 vec3", "cross"),
    ("uint vec2", "packSnorm2x16 packUnorm2x16 packHalf2x16"),
    ("vec2 uint", "unpackSnorm2x16 unpackUnorm2x16 unpackHalf2x16"),
];

const COMPARISONS: &str = "lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual";

/// Signatures in the format of [`ANY_SIZE`], for vector sizes from 2 to 4.
const VECTORS_ONLY: [(&str, &str); 6] = [
    ("B F F", COMPARISONS),
    ("B I I", COMPARISONS),
    ("B U U", COMPARISONS),
    ("B B B", "equal notEqual"),
    ("bool B", "any all"),
    ("B B", "not"),
];

/// The parameters after the sampler. `P` is a position, `T` a texel, `Q` a projective position, `D` a gradient and
/// `O` an offset.
const TEXTURE_READS: [(&str, &str); 17] = [
    ("P", "texture texture2D textureCube"),
    ("P float", "texture texture2D textureCube textureLod"),
    ("P float", "texture2DLod texture2DLodEXT textureCubeLod textureCubeLodEXT"),
    ("P D D", "textureGrad texture2DGradEXT textureCubeGradEXT"),
    ("P O", "textureOffset"),
    ("P O float", "textureOffset"),
    ("P float O", "textureLodOffset"),
    ("P D D O", "textureGradOffset"),
    ("T int", "texelFetch"),
    ("T int O", "texelFetchOffset"),
    ("Q", "textureProj texture2DProj"),
    ("Q float", "textureProj textureProjLod texture2DProj texture2DProjLodEXT"),
    ("Q D D", "textureProjGrad texture2DProjGradEXT"),
    ("Q O", "textureProjOffset"),
    ("Q O float", "textureProjOffset"),
    ("Q float O", "textureProjLodOffset"),
    ("Q D D O", "textureProjGradOffset"),
];

/// The vector sizes of a sampler type's arguments and results.
struct SamplerSizes {
    name: &'static str,
    position: usize,
    projected: usize,
    gradient: usize,
    size: usize,
}

const SAMPLERS: [SamplerSizes; 5] = [
    SamplerSizes { name: "sampler2D", position: 2, projected: 3, gradient: 2, size: 2 },
    SamplerSizes { name: "sampler2D", position: 2, projected: 4, gradient: 2, size: 2 },
    SamplerSizes { name: "sampler3D", position: 3, projected: 4, gradient: 3, size: 3 },
    SamplerSizes { name: "samplerCube", position: 3, projected: 4, gradient: 3, size: 2 },
    SamplerSizes { name: "sampler2DArray", position: 3, projected: 4, gradient: 2, size: 3 },
];

/// Returns the overloads of the built-in function `name`, or an empty slice if there is none.
pub fn get_signatures(name: &str) -> &'static [Signature] {
    static TABLE: LazyLock<SignatureTable> = LazyLock::new(SignatureTable::new);
    TABLE.0.get(name).map_or(&[], Vec::as_slice)
}

/// Returns the overloads of `name` in the specification's notation: the return type, then each parameter type.
pub fn format_signatures(name: &str) -> Vec<Vec<String>> {
    let format_generic_type = |word: &str| match word {
        "F" => "genType".to_owned(),
        "I" | "U" | "B" => format!("gen{word}Type"),
        _ => word.to_owned(),
    };
    let mut forms: Vec<Vec<String>> = Vec::new();
    for (form, names) in ANY_SIZE.iter().chain(&VECTORS_ONLY) {
        if names.split(' ').any(|known| known == name) {
            forms.push(form.split(' ').map(format_generic_type).collect());
        }
    }
    if !forms.is_empty() {
        return forms;
    }
    for signature in get_signatures(name) {
        let types = [&signature.result].into_iter().chain(&signature.parameters);
        let form = types.map(|value_type| value_type.format_built_in()).collect();
        if !forms.contains(&form) {
            forms.push(form);
        }
    }
    forms
}

/// Returns the type of the built-in variable `name`.
pub fn get_variable_type(name: &str) -> Type {
    match name {
        "gl_FragCoord" | "gl_FragColor" => Type::new_vector(Scalar::Float, 4),
        "gl_PointCoord" => Type::new_vector(Scalar::Float, 2),
        "gl_FragDepth" => Type::FLOAT,
        "gl_FrontFacing" => Type::BOOL,
        "gl_FragData" => Type { array: Some(ArrayLength::Known(1)), ..Type::new_vector(Scalar::Float, 4) },
        _ if name.starts_with("gl_Max") || name.starts_with("gl_Min") => Type::INT,
        _ => Type::UNKNOWN,
    }
}

struct SignatureTable(HashMap<&'static str, Vec<Signature>>);

impl SignatureTable {
    fn new() -> Self {
        let mut table = Self(HashMap::new());
        for size in 1..=4 {
            let vector_forms = if size > 1 { &VECTORS_ONLY[..] } else { &[] };
            for (form, names) in ANY_SIZE.iter().chain(vector_forms) {
                let types: Vec<Type> = form.split(' ').map(|word| resolve_type(word, size)).collect();
                table.add_signature(names, types[0], &types[1..]);
            }
        }
        table.add_matrix_functions();
        for sampler in &SAMPLERS {
            table.add_texture_functions(sampler);
        }
        table.add_signature("st_assert", Type::BOOL, &[Type::BOOL]);
        table.add_signature("st_assert", Type::BOOL, &[Type::BOOL, Type::INT]);
        table
    }

    fn add_signature(&mut self, names: &'static str, result: Type, parameters: &[Type]) {
        for name in names.split(' ') {
            self.0.entry(name).or_default().push(Signature { result, parameters: parameters.to_vec() });
        }
    }

    fn add_matrix_functions(&mut self) {
        for columns in 2..=4 {
            for rows in 2..=4 {
                let matrix = Type::from_base(BaseType::Matrix { columns, rows });
                let transposed = Type::from_base(BaseType::Matrix { columns: rows, rows: columns });
                self.add_signature("matrixCompMult", matrix, &[matrix, matrix]);
                self.add_signature(
                    "outerProduct",
                    matrix,
                    &[resolve_type("F", rows), resolve_type("F", columns)],
                );
                self.add_signature("transpose", transposed, &[matrix]);
                if columns == rows {
                    self.add_signature("determinant", Type::FLOAT, &[matrix]);
                    self.add_signature("inverse", matrix, &[matrix]);
                }
            }
        }
    }

    fn add_texture_functions(&mut self, sampler: &SamplerSizes) {
        let sampler_type = Type::from_name(sampler.name);
        for (form, names) in TEXTURE_READS {
            let mut parameters = vec![sampler_type];
            parameters.extend(form.split(' ').map(|word| match word {
                "P" => resolve_type("F", sampler.position),
                "T" => resolve_type("I", sampler.position),
                "Q" => resolve_type("F", sampler.projected),
                "D" => resolve_type("F", sampler.gradient),
                "O" => resolve_type("I", sampler.gradient),
                _ => Type::from_name(word),
            }));
            self.add_signature(names, resolve_type("F", 4), &parameters);
        }
        self.add_signature("textureSize", resolve_type("I", sampler.size), &[sampler_type, Type::INT]);
    }
}

fn resolve_type(word: &str, size: usize) -> Type {
    match word {
        "F" => Type::new_vector(Scalar::Float, size),
        "I" => Type::new_vector(Scalar::Int, size),
        "U" => Type::new_vector(Scalar::Uint, size),
        "B" => Type::new_vector(Scalar::Bool, size),
        _ => Type::from_name(word),
    }
}
