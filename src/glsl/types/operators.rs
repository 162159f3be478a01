//! Infers the result types of operators.
//!
//! Where a desktop driver would convert implicitly, the mismatch is recorded and the driver's result type is used,
//! so that desktop-only code is still analyzed.

use super::{BaseType, ExpressionInfo, Scalar, Type, TypeTable};
use crate::glsl::syntax::ExpressionId;

/// Returns the component indices that a swizzle such as `zx` selects.
pub fn parse_swizzle(name: &str) -> Option<Vec<usize>> {
    if name.len() > 4 {
        return None;
    }
    let find_indices =
        |letters: &str| name.chars().map(|letter| letters.find(letter)).collect::<Option<Vec<_>>>();
    ["xyzw", "rgba", "stpq"].into_iter().find_map(find_indices)
}

impl TypeTable<'_> {
    pub(super) fn infer_field(&mut self, id: ExpressionId, owner: ExpressionId) -> ExpressionInfo {
        let syntax = self.syntax;
        let name = syntax.get_text(syntax.expressions[id].tokens.end - 1);
        let owner_type = self.get_type(owner);
        let found = match owner_type.base {
            _ if owner_type.array.is_some() => None,
            BaseType::Structure(structure) => {
                let mut fields = syntax.structures[structure].fields.iter().copied();
                fields
                    .find(|&field| syntax.get_name(field) == name)
                    .map(|field| self.get_variable_type(field))
            }
            BaseType::Vector(scalar, size) => {
                let indices = parse_swizzle(name)
                    .filter(|indices| size > 1 && indices.iter().all(|&index| index < size));
                indices.map(|indices| Type::new_vector(scalar, indices.len()))
            }
            BaseType::Unknown | BaseType::Void | BaseType::Matrix { .. } | BaseType::Sampler(_) => None,
        };
        let value_type = found.unwrap_or_else(|| self.reject_operands(id, &[owner]));
        self.combine_operands(value_type, &[owner])
    }

    pub(super) fn infer_length(&mut self, id: ExpressionId, owner: ExpressionId) -> ExpressionInfo {
        if self.get_type(owner).array.is_none() {
            self.reject_operands(id, &[owner]);
        }
        ExpressionInfo {
            is_constant: !self.info[owner].has_effects,
            ..self.combine_operands(Type::INT, &[owner])
        }
    }

    pub(super) fn infer_index(
        &mut self,
        id: ExpressionId,
        owner: ExpressionId,
        index: ExpressionId,
    ) -> ExpressionInfo {
        self.require_integer(index);
        let owner_type = self.get_type(owner);
        let value_type = match owner_type.base {
            base if owner_type.array.is_some() => Type::from_base(base),
            BaseType::Vector(scalar, 2..) => Type::new_vector(scalar, 1),
            BaseType::Matrix { rows, .. } => Type::new_vector(Scalar::Float, rows),
            BaseType::Vector(..)
            | BaseType::Unknown
            | BaseType::Void
            | BaseType::Structure(_)
            | BaseType::Sampler(_) => self.reject_operands(id, &[owner, index]),
        };
        self.combine_operands(value_type, &[owner, index])
    }

    pub(super) fn infer_unary(
        &mut self,
        id: ExpressionId,
        operator: &str,
        operand: ExpressionId,
    ) -> ExpressionInfo {
        let operand_type = self.get_type(operand);
        let is_defined = match operator {
            "!" => operand_type == Type::BOOL,
            "~" => is_integer(operand_type),
            _ => is_number(operand_type),
        };
        let value_type = if is_defined { operand_type } else { self.reject_operands(id, &[operand]) };
        self.combine_operands(value_type, &[operand])
    }

    pub(super) fn infer_binary(
        &mut self,
        id: ExpressionId,
        left: ExpressionId,
        right: ExpressionId,
    ) -> ExpressionInfo {
        let value_type = self.infer_operation(id, self.syntax.get_operator_after(left), left, right);
        self.combine_operands(value_type, &[left, right])
    }

    pub(super) fn infer_assignment(
        &mut self,
        id: ExpressionId,
        target: ExpressionId,
        value: ExpressionId,
    ) -> ExpressionInfo {
        let target_type = self.get_type(target);
        let operator = self.syntax.get_operator_after(target).trim_end_matches('=');
        if operator.is_empty() {
            self.require_type(value, target_type);
        } else {
            let mismatch_count = self.mismatches.len();
            if !self.infer_operation(id, operator, target, value).matches_type(target_type) {
                self.mismatches.truncate(mismatch_count);
                self.reject_operands(id, &[target, value]);
            }
        }
        ExpressionInfo { is_constant: false, has_effects: true, ..self.combine_operands(target_type, &[]) }
    }

    pub(super) fn infer_conditional(
        &mut self,
        condition: ExpressionId,
        if_true: ExpressionId,
        if_false: ExpressionId,
    ) -> ExpressionInfo {
        self.require_type(condition, Type::BOOL);
        let (value_type, other_type) = self.promote_operands(if_true, if_false);
        if !other_type.matches_type(value_type) {
            self.require_type(if_false, value_type);
        }
        let mut info = self.combine_operands(value_type, &[condition, if_true, if_false]);
        // For browsers, a conditional with struct or array operands is rewritten as a call.
        info.is_constant &= !value_type.is_structure() && value_type.array.is_none();
        info
    }

    /// Returns the types of two operands after conversion to a common scalar type.
    fn promote_operands(&mut self, left: ExpressionId, right: ExpressionId) -> (Type, Type) {
        let (left_type, right_type) = (self.get_type(left), self.get_type(right));
        let common = left_type.get_scalar_type().max(right_type.get_scalar_type());
        let Some(common) = common.filter(|_| is_number(left_type) && is_number(right_type)) else {
            return (left_type, right_type);
        };
        self.require_type(left, left_type.with_scalar(common));
        self.require_type(right, right_type.with_scalar(common));
        (left_type.with_scalar(common), right_type.with_scalar(common))
    }

    fn infer_operation(
        &mut self,
        id: ExpressionId,
        operator: &str,
        left: ExpressionId,
        right: ExpressionId,
    ) -> Type {
        let result = match operator {
            "&&" | "||" | "^^" => {
                self.require_type(left, Type::BOOL);
                self.require_type(right, Type::BOOL);
                Some(Type::BOOL)
            }
            "<<" | ">>" => infer_shift(self.get_type(left), self.get_type(right)),
            _ => {
                let (left, right) = self.promote_operands(left, right);
                match operator {
                    "==" | "!=" => left.matches_type(right).then_some(Type::BOOL),
                    "<" | ">" | "<=" | ">=" => {
                        (left == right && is_number(left) && left.get_vector_size() == Some(1))
                            .then_some(Type::BOOL)
                    }
                    "%" | "&" | "|" | "^" => {
                        infer_componentwise(left, right).filter(|&result| is_integer(result))
                    }
                    "*" => infer_product(left, right),
                    _ => infer_componentwise(left, right),
                }
            }
        };
        result.unwrap_or_else(|| self.reject_operands(id, &[left, right]))
    }
}

fn is_number(value_type: Type) -> bool {
    value_type.get_scalar_type().is_some_and(|scalar| scalar != Scalar::Bool)
}

fn is_integer(value_type: Type) -> bool {
    matches!(value_type.get_scalar_type(), Some(Scalar::Int | Scalar::Uint))
}

fn infer_shift(left: Type, right: Type) -> Option<Type> {
    let sizes_agree = right.get_vector_size() == Some(1) || right.get_vector_size() == left.get_vector_size();
    (is_integer(left) && is_integer(right) && sizes_agree).then_some(left)
}

fn infer_componentwise(left: Type, right: Type) -> Option<Type> {
    if !is_number(left) || !is_number(right) {
        None
    } else if left.get_vector_size() == Some(1) {
        Some(right)
    } else {
        (left == right || right.get_vector_size() == Some(1)).then_some(left)
    }
}

fn infer_product(left: Type, right: Type) -> Option<Type> {
    if !is_number(left) || !is_number(right) {
        return None;
    }
    match (left.base, right.base) {
        (BaseType::Matrix { columns: inner, rows }, BaseType::Matrix { columns, rows: other }) => {
            (inner == other).then_some(Type::from_base(BaseType::Matrix { columns, rows }))
        }
        (BaseType::Matrix { columns, rows }, BaseType::Vector(_, size @ 2..)) => {
            (columns == size).then_some(Type::new_vector(Scalar::Float, rows))
        }
        (BaseType::Vector(_, size @ 2..), BaseType::Matrix { columns, rows }) => {
            (rows == size).then_some(Type::new_vector(Scalar::Float, columns))
        }
        _ => infer_componentwise(left, right),
    }
}
