//! Resolves function overloads, and checks the argument types of constructors.
//!
//! As in browsers, a user function overloads the built-in functions of its name and does not hide them.

use super::{ArrayLength, BaseType, ExpressionInfo, Type, TypeTable, builtins};
use crate::glsl::syntax::{ExpressionId, ExpressionKind, FunctionId, TypeName};
use crate::glsl::vocabulary::classify_word;

/// Each call is compared with every overload of its function, so overloads beyond this limit are not checked.
const MAX_OVERLOADS: usize = 256;

impl TypeTable<'_> {
    pub(super) fn declare_function(&mut self, id: FunctionId) {
        let name = self.syntax.get_text(self.syntax.functions[id].name);
        let parameters = self.get_parameter_types(id);
        let known = self.overloads.get(name).map_or(&[][..], Vec::as_slice);
        let is_new = known.iter().all(|&earlier| self.get_parameter_types(earlier) != parameters);
        if is_new && known.len() < MAX_OVERLOADS {
            self.overloads.entry(name).or_default().push(id);
        }
    }

    pub fn get_parameter_types(&self, function: FunctionId) -> Vec<Type> {
        let parameters = &self.syntax.functions[function].parameters;
        parameters.iter().map(|&parameter| self.get_parameter_type(parameter)).collect()
    }

    /// Returns the `out` and `inout` arguments of `call`.
    pub fn find_output_arguments(&self, call: ExpressionId) -> Vec<ExpressionId> {
        let syntax = self.syntax;
        let ExpressionKind::Call { arguments } = &syntax.expressions[call].kind else { return Vec::new() };
        let Some(callee) = self.info[call].callee else {
            let is_modf = syntax.get_text(syntax.expressions[call].tokens.start) == "modf";
            return arguments.iter().copied().skip(1).filter(|_| is_modf).collect();
        };
        let mut outputs = Vec::new();
        for (&argument, &parameter) in arguments.iter().zip(&syntax.functions[callee].parameters) {
            let parameter = &syntax.declarations[parameter];
            if syntax.has_qualifier(parameter, "out") || syntax.has_qualifier(parameter, "inout") {
                outputs.push(argument);
            }
        }
        outputs
    }

    pub(super) fn infer_call(
        &mut self,
        id: ExpressionId,
        name: &str,
        arguments: &[ExpressionId],
    ) -> ExpressionInfo {
        let actual: Vec<Type> = arguments.iter().map(|&argument| self.get_type(argument)).collect();
        let user_overloads = self.overloads.get(name).cloned().unwrap_or_default();
        let built_in = builtins::get_signatures(name);
        let is_certain = !actual.iter().any(|argument| argument.is_unknown());
        for may_convert in [false, true] {
            let accepts = |parameters: &[Type]| {
                let mut pairs = actual.iter().zip(parameters);
                actual.len() == parameters.len()
                    && pairs.all(|(actual, &expected)| {
                        actual.matches_type(expected) || may_convert && actual.is_convertible_to(expected)
                    })
            };
            if let Some(&function) =
                user_overloads.iter().find(|&&function| accepts(&self.get_parameter_types(function)))
            {
                self.require_types(arguments, &self.get_parameter_types(function));
                let result = self.resolve_type(&self.syntax.functions[function].result);
                return Self::infer_user_call(
                    function,
                    if is_certain || user_overloads.len() == 1 { result } else { Type::UNKNOWN },
                );
            }
            if let Some(signature) = built_in.iter().find(|signature| accepts(&signature.parameters)) {
                if !is_certain {
                    return self.infer_built_in_call(name, Type::UNKNOWN, arguments);
                }
                self.require_types(arguments, &signature.parameters);
                return self.infer_built_in_call(name, signature.result, arguments);
            }
        }
        // An unknown function is left for the driver to report.
        if user_overloads.len() < MAX_OVERLOADS && !(user_overloads.is_empty() && built_in.is_empty()) {
            self.reject_operands(id, arguments);
        }
        match user_overloads.first() {
            Some(&function) => Self::infer_user_call(function, Type::UNKNOWN),
            None => self.infer_built_in_call(name, Type::UNKNOWN, arguments),
        }
    }

    fn require_types(&mut self, arguments: &[ExpressionId], expected: &[Type]) {
        for (&argument, &expected) in arguments.iter().zip(expected) {
            self.require_type(argument, expected);
        }
    }

    fn infer_user_call(function: FunctionId, value_type: Type) -> ExpressionInfo {
        ExpressionInfo {
            value_type,
            is_constant: false,
            has_effects: true,
            value: None,
            callee: Some(function),
        }
    }

    fn infer_built_in_call(
        &self,
        name: &str,
        value_type: Type,
        arguments: &[ExpressionId],
    ) -> ExpressionInfo {
        let mut info = self.combine_operands(value_type, arguments);
        let is_shim = classify_word(name).is_none();
        info.is_constant &= !is_shim;
        info.has_effects |= is_shim || name == "modf";
        info
    }

    pub(super) fn infer_constructor(
        &mut self,
        type_name: &TypeName,
        arguments: &[ExpressionId],
    ) -> ExpressionInfo {
        let mut value_type = self.resolve_type(type_name);
        if value_type.array.is_some() {
            value_type.array = Some(ArrayLength::Known(arguments.len()));
            for &argument in arguments {
                self.require_type(argument, Type::from_base(value_type.base));
            }
        } else if let BaseType::Structure(structure) = value_type.base {
            for (&argument, &field) in arguments.iter().zip(&self.syntax.structures[structure].fields) {
                self.require_type(argument, self.get_variable_type(field));
            }
        }
        self.combine_operands(value_type, arguments)
    }
}
