//! Flattens a value of any type into floats, four per slot, and decodes it again.

use serde::{Deserialize, Serialize};

use crate::glsl::types::{ArrayLength, BaseType, Scalar, Type, TypeTable};

/// The maximum number of floats that one `glyphtoy_note` call records.
pub const SLOT_FLOATS: usize = 4;
/// The maximum number of components reported. Larger values are truncated.
const MAX_COMPONENTS: usize = 64;
/// The placeholder for a component in a [`Layout::template`].
pub const PLACEHOLDER: char = '#';

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    pub components: Vec<Scalar>,
    /// The format template, such as `{d: #, at: (#, #)}`.
    pub template: String,
}

/// Returns the number of floats that encode `scalar`. A 32-bit integer needs two.
fn count_scalar_floats(scalar: Scalar) -> usize {
    match scalar {
        Scalar::Bool | Scalar::Float => 1,
        Scalar::Int | Scalar::Uint => 2,
    }
}

impl Layout {
    pub fn count_floats(&self) -> usize {
        self.components.iter().map(|&scalar| count_scalar_floats(scalar)).sum()
    }

    /// Decodes as many components as `floats` contains.
    pub fn decode_components(&self, mut floats: &[f32]) -> Vec<f64> {
        let mut components = Vec::new();
        for &scalar in &self.components {
            match floats.split_off(..count_scalar_floats(scalar)) {
                Some(&[whole]) => components.push(f64::from(whole)),
                Some(&[high, low]) => components.push(f64::from(high) * 65536.0 + f64::from(low)),
                _ => break,
            }
        }
        components
    }
}

/// The layout of a value, and the GLSL that reads it.
#[derive(Default)]
pub struct FlattenedValue {
    pub layout: Layout,
    floats: Vec<String>,
    /// The number of nodes visited, which bounds the work on nested structs.
    visited_count: usize,
}

impl FlattenedValue {
    /// Flattens `value`, a GLSL expression that may be evaluated many times.
    pub fn new(types: &TypeTable, value: &str, value_type: Type) -> Self {
        let mut flattened = Self::default();
        flattened.add_value(types, value, value_type);
        if let (BaseType::Vector(Scalar::Float, _), None) = (value_type.base, value_type.array) {
            flattened.floats = vec![value.into()];
        }
        flattened
    }

    /// Returns an expression of up to four floats for each slot.
    pub fn format_slots(&self) -> Vec<String> {
        let format_slot = |floats: &[String]| match floats {
            [single] => single.clone(),
            _ => format!("vec{}({})", floats.len(), floats.join(", ")),
        };
        self.floats.chunks(SLOT_FLOATS).map(format_slot).collect()
    }

    fn add_value(&mut self, types: &TypeTable, value: &str, value_type: Type) {
        self.visited_count += 1;
        match (value_type.base, value_type.array) {
            (base, Some(ArrayLength::Known(length))) => {
                self.add_list(["[", "]"], length, |flattened, index| {
                    flattened.add_value(types, &format!("{value}[{index}]"), Type::from_base(base));
                })
            }
            (BaseType::Vector(scalar, 1), None) => self.add_scalar(value, scalar),
            (BaseType::Vector(scalar, size), None) => self.add_list(["(", ")"], size, |flattened, index| {
                flattened.add_scalar(&format!("{value}[{index}]"), scalar);
            }),
            (BaseType::Matrix { columns, rows }, None) => {
                self.add_list(["(", ")"], columns, |flattened, index| {
                    flattened.add_value(
                        types,
                        &format!("{value}[{index}]"),
                        Type::new_vector(Scalar::Float, rows),
                    );
                })
            }
            (BaseType::Structure(structure), None) => {
                let fields = &types.syntax.structures[structure].fields;
                self.add_list(["{", "}"], fields.len(), |flattened, index| {
                    let name = types.syntax.get_name(fields[index]);
                    flattened.layout.template += &format!("{name}: ");
                    flattened.add_value(
                        types,
                        &format!("{value}.{name}"),
                        types.get_variable_type(fields[index]),
                    );
                });
            }
            (BaseType::Unknown | BaseType::Void | BaseType::Sampler(_), None)
            | (_, Some(ArrayLength::Unknown)) => self.layout.template.push('?'),
        }
    }

    fn add_list(
        &mut self,
        [open, close]: [&str; 2],
        count: usize,
        mut add_item: impl FnMut(&mut Self, usize),
    ) {
        self.layout.template += open;
        for index in 0..count {
            if index > 0 {
                self.layout.template += ", ";
            }
            if self.layout.components.len() == MAX_COMPONENTS || self.visited_count > 2 * MAX_COMPONENTS {
                self.layout.template.push('…');
                break;
            }
            add_item(self, index);
        }
        self.layout.template += close;
    }

    fn add_scalar(&mut self, value: &str, scalar: Scalar) {
        self.layout.components.push(scalar);
        self.layout.template.push(PLACEHOLDER);
        match scalar {
            Scalar::Bool | Scalar::Float => self.floats.push(format!("float({value})")),
            Scalar::Int | Scalar::Uint => {
                self.floats.push(format!("float({value} >> 16)"));
                self.floats.push(format!("float(int({value}) & 65535)"));
            }
        }
    }
}
