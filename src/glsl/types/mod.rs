//! Infers the type of every expression, resolves calls, and records violations of the type rules of GLSL ES 3.00.

pub mod builtins;
mod calls;
mod constants;
mod operators;
#[cfg(test)]
mod tests;
mod value_type;

use std::collections::HashMap;

pub use operators::parse_swizzle;
pub use value_type::{ArrayLength, BaseType, Scalar, Type};

use super::syntax::{
    Arena, ArrayBrackets, DeclarationId, ExpressionId, ExpressionKind, FunctionId, Handle, Scope,
    StatementKind, Syntax, TypeName, VariableId,
};
use super::uniforms::Uniform;

/// The inferred properties of one expression.
#[derive(Clone, Copy, Debug)]
pub struct ExpressionInfo {
    pub value_type: Type,
    /// Whether every target accepts the expression as constant after rewriting.
    pub is_constant: bool,
    /// Whether the expression may write to a variable. This is true for every call of a user function.
    pub has_effects: bool,
    /// The value of a constant scalar, if it can be evaluated.
    pub value: Option<f64>,
    /// For a call of a user function, that function's first declaration.
    pub callee: Option<FunctionId>,
}

/// An expression whose type a browser would reject.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub expression: ExpressionId,
    pub kind: MismatchKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MismatchKind {
    /// The context expects this type.
    Expected(Type),
    /// The expression's operator, function or member is undefined for operands of these types.
    Operands(Vec<Type>),
}

pub struct TypeTable<'a> {
    pub syntax: &'a Syntax<'a>,
    pub info: Arena<ExpressionId, ExpressionInfo>,
    pub mismatches: Vec<Mismatch>,
    provided: HashMap<&'a str, Type>,
    /// The first declaration of each overload of the user's functions.
    overloads: HashMap<&'a str, Vec<FunctionId>>,
    /// For each declaration, whether it is `const` and its initializers so far are constant.
    is_constant: Arena<DeclarationId, bool>,
}

impl<'a> TypeTable<'a> {
    /// Infers the types in `syntax`. The `provided` uniforms need no declaration.
    pub fn new(syntax: &'a Syntax<'a>, provided: &'a [Uniform]) -> Self {
        let uniform_type = |uniform: &Uniform| {
            let array = (!uniform.array_suffix.is_empty()).then(|| {
                uniform
                    .array_suffix
                    .trim_matches(['[', ']'])
                    .parse()
                    .map_or(ArrayLength::Unknown, ArrayLength::Known)
            });
            Type { array, ..Type::from_name(&uniform.glsl_type) }
        };
        let is_constant = syntax.declarations.map(|declaration| {
            declaration.scope != Scope::Parameter && syntax.has_qualifier(declaration, "const")
        });
        let mut types = Self {
            syntax,
            info: Arena::new(),
            mismatches: Vec::new(),
            provided: provided.iter().map(|uniform| (uniform.name.as_str(), uniform_type(uniform))).collect(),
            overloads: HashMap::new(),
            is_constant,
        };
        types.infer_expressions();
        types.check_statements();
        types
    }

    pub fn get_type(&self, expression: ExpressionId) -> Type {
        self.info[expression].value_type
    }

    /// Returns whether `declaration` is `const` and all its initializers are constant.
    pub fn is_constant(&self, declaration: DeclarationId) -> bool {
        self.is_constant[declaration]
    }

    pub fn resolve_type(&self, name: &TypeName) -> Type {
        let base = match name.structure {
            Some(structure) => BaseType::Structure(structure),
            None => Type::from_name(self.syntax.get_text(name.token)).base,
        };
        Type { base, array: name.array.as_ref().map(|brackets| self.evaluate_array_length(brackets)) }
    }

    pub fn get_variable_type(&self, id: VariableId) -> Type {
        let variable = &self.syntax.variables[id];
        let base = self.resolve_type(&self.syntax.get_declaration(id).type_name).base;
        let array = variable.array.as_ref().map(|brackets| match (brackets.length, variable.initializer) {
            (None, Some(initializer)) => self.get_type(initializer).array.unwrap_or(ArrayLength::Unknown),
            _ => self.evaluate_array_length(brackets),
        });
        Type { base, array }
    }

    /// Returns whether `value_type` is an array, or a struct that contains one at any depth.
    pub fn contains_array(&self, value_type: Type) -> bool {
        value_type.array.is_some()
            || matches!(value_type.base, BaseType::Structure(id) if self.syntax.structures[id].contains_array)
    }

    /// Formats the operator, member or function that `id` applies, for messages.
    pub fn format_operation(&self, id: ExpressionId) -> String {
        let syntax = self.syntax;
        let expression = &syntax.expressions[id];
        match expression.kind {
            ExpressionKind::Binary { left, .. } | ExpressionKind::Assign { target: left, .. } => {
                syntax.get_operator_after(left).into()
            }
            ExpressionKind::Field { .. } => format!(".{}", syntax.get_text(expression.tokens.end - 1)),
            ExpressionKind::Length { .. } => ".length()".into(),
            ExpressionKind::Index { .. } => "[]".into(),
            _ => syntax.get_text(expression.tokens.start).into(),
        }
    }

    fn get_parameter_type(&self, id: DeclarationId) -> Type {
        let parameter = &self.syntax.declarations[id];
        match parameter.variables.clone().next() {
            Some(variable) => self.get_variable_type(variable),
            None => self.resolve_type(&parameter.type_name),
        }
    }

    fn evaluate_array_length(&self, brackets: &ArrayBrackets) -> ArrayLength {
        match brackets.length.and_then(|length| self.info.get(length.to_index())?.value) {
            Some(length) if length >= 1.0 => ArrayLength::Known(length as usize),
            _ => ArrayLength::Unknown,
        }
    }

    /// Infers all expressions in source order, because a name can be used only after its declaration.
    fn infer_expressions(&mut self) {
        let syntax = self.syntax;
        let mut functions = syntax.functions.iter_with_ids().peekable();
        let mut variables =
            syntax.variables.iter_with_ids().filter(|(_, item)| item.initializer.is_some()).peekable();
        for (id, expression) in syntax.expressions.iter_with_ids() {
            while let Some((function, _)) =
                functions.next_if(|(_, function)| syntax.closers[function.name + 1] < expression.tokens.start)
            {
                self.declare_function(function);
            }
            let info = self.infer_expression(id);
            self.info.push(info);
            if let Some((variable_id, variable)) = variables.next_if(|(_, item)| item.initializer == Some(id))
            {
                self.is_constant[variable.declaration] &= info.is_constant;
                self.require_type(id, self.get_variable_type(variable_id));
            }
        }
    }

    fn check_statements(&mut self) {
        let syntax = self.syntax;
        for statement in &syntax.statements {
            match statement.kind {
                StatementKind::If { condition } | StatementKind::Loop { condition: Some(condition), .. } => {
                    self.require_type(condition, Type::BOOL);
                }
                StatementKind::Return(Some(value)) => {
                    if let Some(function) = syntax.find_function_at(statement.tokens.start) {
                        self.require_type(value, self.resolve_type(&syntax.functions[function].result));
                    }
                }
                StatementKind::Switch { selector } => self.require_integer(selector),
                StatementKind::Block
                | StatementKind::Declaration
                | StatementKind::Expression(_)
                | StatementKind::Loop { condition: None, .. }
                | StatementKind::Case(_)
                | StatementKind::Return(None)
                | StatementKind::Jump
                | StatementKind::Empty => {}
            }
        }
    }

    fn require_type(&mut self, expression: ExpressionId, expected: Type) {
        if !self.get_type(expression).matches_type(expected) {
            self.mismatches.push(Mismatch { expression, kind: MismatchKind::Expected(expected) });
        }
    }

    fn require_integer(&mut self, expression: ExpressionId) {
        if self.get_type(expression) != Type::new_vector(Scalar::Uint, 1) {
            self.require_type(expression, Type::INT);
        }
    }

    /// Records that `expression` is undefined for its `operands`, unless an operand's type is unknown.
    fn reject_operands(&mut self, expression: ExpressionId, operands: &[ExpressionId]) -> Type {
        let types: Vec<Type> = operands.iter().map(|&operand| self.get_type(operand)).collect();
        if !types.iter().any(|operand| operand.is_unknown()) {
            self.mismatches.push(Mismatch { expression, kind: MismatchKind::Operands(types) });
        }
        Type::UNKNOWN
    }

    /// Returns the properties of a pure operation on `operands`.
    fn combine_operands(&self, value_type: Type, operands: &[ExpressionId]) -> ExpressionInfo {
        ExpressionInfo {
            value_type,
            is_constant: operands.iter().all(|&operand| self.info[operand].is_constant),
            has_effects: operands.iter().any(|&operand| self.info[operand].has_effects),
            value: None,
            callee: None,
        }
    }

    fn infer_expression(&mut self, id: ExpressionId) -> ExpressionInfo {
        let syntax = self.syntax;
        let first_word = syntax.get_text(syntax.expressions[id].tokens.start);
        let mut info = match syntax.expressions[id].kind {
            ExpressionKind::Literal => self.combine_operands(constants::infer_literal_type(first_word), &[]),
            ExpressionKind::Name(Some(variable)) => ExpressionInfo {
                is_constant: self.is_constant[syntax.variables[variable].declaration],
                ..self.combine_operands(self.get_variable_type(variable), &[])
            },
            ExpressionKind::Name(None) => {
                let provided = self.provided.get(first_word).copied();
                let value_type = provided.unwrap_or_else(|| builtins::get_variable_type(first_word));
                ExpressionInfo {
                    is_constant: first_word.starts_with("gl_M"),
                    ..self.combine_operands(value_type, &[])
                }
            }
            ExpressionKind::Group(inner) => self.combine_operands(self.get_type(inner), &[inner]),
            ExpressionKind::Call { ref arguments } => self.infer_call(id, first_word, arguments),
            ExpressionKind::Construct { ref type_name, ref arguments } => {
                self.infer_constructor(type_name, arguments)
            }
            ExpressionKind::BraceList { ref type_name, is_column, ref elements } => {
                let mut info = self.infer_constructor(type_name, elements);
                if elements.len() == 1 && !type_name.is_aggregate() {
                    info.value_type = self.get_type(elements[0]);
                } else if let (true, BaseType::Matrix { rows, .. }) = (is_column, info.value_type.base) {
                    info.value_type = Type::new_vector(Scalar::Float, rows);
                }
                info
            }
            ExpressionKind::Field { owner } => self.infer_field(id, owner),
            ExpressionKind::Length { owner } => self.infer_length(id, owner),
            ExpressionKind::Index { owner, index } => self.infer_index(id, owner, index),
            ExpressionKind::Unary { operand } => self.infer_unary(id, first_word, operand),
            ExpressionKind::Increment { target } => ExpressionInfo {
                is_constant: false,
                has_effects: true,
                ..self.combine_operands(self.get_type(target), &[])
            },
            ExpressionKind::Binary { left, right } => self.infer_binary(id, left, right),
            ExpressionKind::Assign { target, value } => self.infer_assignment(id, target, value),
            ExpressionKind::Conditional { condition, if_true, if_false } => {
                self.infer_conditional(condition, if_true, if_false)
            }
            ExpressionKind::Sequence { left, right } => ExpressionInfo {
                is_constant: false,
                ..self.combine_operands(self.get_type(right), &[left, right])
            },
        };
        if info.is_constant && info.value_type.get_vector_size() == Some(1) {
            info.value = self.evaluate_constant(id, info.value_type);
        }
        info
    }
}
