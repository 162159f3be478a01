//! The prelude that evaluates queries about one pixel, and the encoding of those queries.

/// A request for one value, which costs one execution of the pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    /// The float at `index` of `slot` at the 1-based execution `run`, or at the last execution if there were fewer.
    Float { slot: usize, index: usize, run: u32 },
    /// The sum of the squares of the slot's floats at execution `run`, if the slot has more than one float.
    SquaredLength { slot: usize, run: u32 },
    /// The first slot that contained a NaN.
    FirstNan,
    /// The output color. The result is the whole texel, not a [`QueryResult`].
    Color,
}

impl Query {
    /// Encodes the query for `recorder.glsl`.
    pub fn to_texel(self) -> [f32; 4] {
        match self {
            Self::Float { slot, index, run } => [index as f32, slot as f32, run as f32, 0.0],
            Self::SquaredLength { slot, run } => [4.0, slot as f32, run as f32, 0.0],
            Self::FirstNan => [5.0, -1.0, 1.0, 0.0],
            Self::Color => [6.0, -1.0, 0.0, 0.0],
        }
    }
}

pub struct QueryResult {
    pub value: f32,
    /// The slot's execution count, or the number of NaNs recorded.
    pub run_count: u32,
    pub is_discarded: bool,
}

impl QueryResult {
    pub fn from_texel([value, runs, discarded, _]: [f32; 4]) -> Self {
        Self { value, run_count: runs as u32, is_discarded: discarded != 0.0 }
    }
}

/// Instantiates `note.glsl` for each size. One padded `vec4` form makes a probe take 12% more CPU time on llvmpipe.
pub fn generate_prelude() -> String {
    let instantiate = |vector: &str, selected: &str| {
        include_str!("note.glsl").replace("VECTOR", vector).replace("WANTED", selected)
    };
    let mut prelude = String::from(include_str!("recorder.glsl"));
    prelude += &instantiate("float", "value");
    let mut selected = String::from("mix(value.x, square, glyphtoy_wants_square)");
    for (vector, last) in [("vec2", 'y'), ("vec3", 'z'), ("vec4", 'w')] {
        selected = format!("mix({selected}, value.{last}, glyphtoy_wants_component.{last})");
        prelude += &instantiate(vector, &selected);
    }
    prelude
}
