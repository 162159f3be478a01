//! The types of GLSL ES 3.00.

use serde::{Deserialize, Serialize};

use crate::glsl::syntax::{StructureId, Syntax};

/// A scalar type. Desktop GLSL implicitly converts each numeric type to those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
}

/// A type without its array dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BaseType {
    /// The type of an invalid expression. It matches every type, so that errors do not cascade.
    Unknown,
    Void,
    /// A vector and its size. A scalar has size 1.
    Vector(Scalar, usize),
    Matrix {
        columns: usize,
        rows: usize,
    },
    Structure(StructureId),
    Sampler(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArrayLength {
    Known(usize),
    /// The length is an expression that only the driver can evaluate.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub base: BaseType,
    pub array: Option<ArrayLength>,
}

const SAMPLERS: [&str; 4] = ["sampler2D", "sampler3D", "samplerCube", "sampler2DArray"];

impl Scalar {
    const ALL: [Self; 4] = [Self::Float, Self::Int, Self::Uint, Self::Bool];

    fn get_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Float => "float",
        }
    }

    fn get_vector_prefix(self) -> &'static str {
        match self {
            Self::Bool => "bvec",
            Self::Int => "ivec",
            Self::Uint => "uvec",
            Self::Float => "vec",
        }
    }
}

impl Type {
    pub const UNKNOWN: Self = Self::from_base(BaseType::Unknown);
    pub const VOID: Self = Self::from_base(BaseType::Void);
    pub const BOOL: Self = Self::new_vector(Scalar::Bool, 1);
    pub const INT: Self = Self::new_vector(Scalar::Int, 1);
    pub const FLOAT: Self = Self::new_vector(Scalar::Float, 1);

    pub const fn from_base(base: BaseType) -> Self {
        Self { base, array: None }
    }

    pub const fn new_vector(scalar: Scalar, size: usize) -> Self {
        Self::from_base(BaseType::Vector(scalar, size))
    }

    /// Returns the built-in type called `name`. Samplers that no directive can bind are unknown.
    pub fn from_name(name: &str) -> Self {
        let size = |digit: u8| matches!(digit, b'2'..=b'4').then(|| usize::from(digit - b'0'));
        for scalar in Scalar::ALL {
            if name == scalar.get_name() {
                return Self::new_vector(scalar, 1);
            }
            if let Some(&[digit]) = name.strip_prefix(scalar.get_vector_prefix()).map(str::as_bytes)
                && let Some(size) = size(digit)
            {
                return Self::new_vector(scalar, size);
            }
        }
        if let Some(&([columns @ rows] | [columns, b'x', rows])) = name.strip_prefix("mat").map(str::as_bytes)
            && let (Some(columns), Some(rows)) = (size(columns), size(rows))
        {
            return Self::from_base(BaseType::Matrix { columns, rows });
        }
        match SAMPLERS.into_iter().find(|sampler| *sampler == name) {
            Some(sampler) => Self::from_base(BaseType::Sampler(sampler)),
            None if name == "void" => Self::VOID,
            None => Self::UNKNOWN,
        }
    }

    pub fn is_unknown(self) -> bool {
        self.base == BaseType::Unknown
    }

    pub fn is_structure(self) -> bool {
        matches!(self.base, BaseType::Structure(_))
    }

    /// Returns the component type of a scalar, vector or matrix.
    pub fn get_scalar_type(self) -> Option<Scalar> {
        match self.base {
            _ if self.array.is_some() => None,
            BaseType::Vector(scalar, _) => Some(scalar),
            BaseType::Matrix { .. } => Some(Scalar::Float),
            BaseType::Unknown | BaseType::Void | BaseType::Structure(_) | BaseType::Sampler(_) => None,
        }
    }

    /// Returns the component count of a scalar or a vector.
    pub fn get_vector_size(self) -> Option<usize> {
        if let (BaseType::Vector(_, size), None) = (self.base, self.array) { Some(size) } else { None }
    }

    /// Returns the number of valid indices. Samplers are excluded, since their index must be constant.
    pub fn count_elements(self) -> Option<usize> {
        match (self.base, self.array) {
            (BaseType::Unknown | BaseType::Sampler(_), _) | (_, Some(ArrayLength::Unknown)) => None,
            (_, Some(ArrayLength::Known(length))) => Some(length),
            (BaseType::Vector(_, count) | BaseType::Matrix { columns: count, .. }, None) => Some(count),
            (BaseType::Void | BaseType::Structure(_), None) => None,
        }
    }

    /// Returns a scalar or vector of the same size with components of type `scalar`. Other types are unchanged.
    pub fn with_scalar(self, scalar: Scalar) -> Self {
        self.get_vector_size().map_or(self, |size| Self::new_vector(scalar, size))
    }

    /// Returns whether a browser accepts this type where `expected` is required. Unknown types match.
    pub fn matches_type(self, expected: Self) -> bool {
        let lengths_agree = match (self.array, expected.array) {
            (Some(ArrayLength::Unknown), Some(_)) | (Some(_), Some(ArrayLength::Unknown)) => true,
            (actual, expected) => actual == expected,
        };
        self.is_unknown() || expected.is_unknown() || self.base == expected.base && lengths_agree
    }

    /// Returns whether a desktop driver implicitly converts this type to `expected`.
    pub fn is_convertible_to(self, expected: Self) -> bool {
        match (self.get_scalar_type(), expected.get_scalar_type()) {
            (Some(from), Some(to)) => from != Scalar::Bool && from < to && self.with_scalar(to) == expected,
            _ => false,
        }
    }

    /// Formats the type in GLSL syntax.
    pub fn format_name(self, syntax: &Syntax) -> String {
        self.format_with(|id| syntax.structures[id].name.map_or("struct", |name| syntax.get_text(name)))
    }

    /// Formats a non-struct type in GLSL syntax.
    pub fn format_built_in(self) -> String {
        self.format_with(|_| "struct")
    }

    fn format_with<'a>(self, structure_name: impl Fn(StructureId) -> &'a str) -> String {
        let base = match self.base {
            BaseType::Unknown => "unknown".into(),
            BaseType::Void => "void".into(),
            BaseType::Vector(scalar, 1) => scalar.get_name().into(),
            BaseType::Vector(scalar, size) => format!("{}{size}", scalar.get_vector_prefix()),
            BaseType::Matrix { columns, rows } if columns == rows => format!("mat{columns}"),
            BaseType::Matrix { columns, rows } => format!("mat{columns}x{rows}"),
            BaseType::Structure(id) => structure_name(id).into(),
            BaseType::Sampler(name) => name.into(),
        };
        match self.array {
            None => base,
            Some(ArrayLength::Known(length)) => format!("{base}[{length}]"),
            Some(ArrayLength::Unknown) => format!("{base}[]"),
        }
    }

    /// Returns whether generated code at global scope can name this type.
    pub fn has_global_name(self, syntax: &Syntax) -> bool {
        let is_named = match self.base {
            BaseType::Vector(..) | BaseType::Matrix { .. } => true,
            BaseType::Structure(id) => {
                syntax.structures[id].is_global && syntax.structures[id].name.is_some()
            }
            BaseType::Unknown | BaseType::Void | BaseType::Sampler(_) => false,
        };
        is_named && self.array != Some(ArrayLength::Unknown)
    }
}
