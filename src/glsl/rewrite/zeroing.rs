//! Zero-initializes every variable, as browsers do and drivers do not.

use std::collections::HashSet;

use super::TokenRewriter;
use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::glsl::names::mangle_name;
use crate::glsl::syntax::{Function, Scope, Syntax, TypeName, Variable};
use crate::glsl::vocabulary::{WordKind, classify_word};

/// Adds zero initializers to `rewriter`, and returns the statements that must run before the entry point.
pub fn zero_variables(syntax: &Syntax, rewriter: &mut TokenRewriter) -> Result<String> {
    let mut variable_names = HashSet::new();
    if !syntax.structures.is_empty() {
        for declaration in syntax.declarations.iter().filter(|item| item.scope != Scope::Field) {
            variable_names.extend(declaration.variables.clone().map(|variable| syntax.get_name(variable)));
        }
    }
    let mut initializer = ZeroInitializer { syntax, variable_names, generated_bytes: 0 };
    let mut init_statements = String::new();
    // An initializer with a syntax error has no node, and adding a second one would hide that error.
    let lacks_initializer =
        |variable: &&Variable| (variable.name..variable.end).all(|token| syntax.get_text(token) != "=");
    for variable in syntax.variables.iter().filter(lacks_initializer) {
        let declaration = &syntax.declarations[variable.declaration];
        if matches!(declaration.scope, Scope::Parameter | Scope::Field)
            || syntax.has_qualifier(declaration, "const")
            || syntax.has_qualifier(declaration, "uniform")
        {
            continue;
        }
        if let Some(zero) = initializer.build_variable_zero(variable, 0)? {
            rewriter.append_code(variable.name..variable.end, format!(" = {zero}"));
        } else if declaration.scope == Scope::Global {
            init_statements += &initializer.build_statements("", variable, 0)?;
        } else if declaration.scope == Scope::Block && syntax.get_text(declaration.tokens.end) == ";" {
            let statement = declaration.tokens.start..declaration.tokens.end + 1;
            rewriter.append_code(statement, initializer.build_statements("", variable, 0)?);
        }
    }
    for function in &syntax.functions {
        initializer.zero_function_outputs(function, rewriter)?;
    }
    Ok(init_statements)
}

struct ZeroInitializer<'a> {
    syntax: &'a Syntax<'a>,
    /// All variable names. A variable may shadow a struct, whose constructor is then inaccessible.
    variable_names: HashSet<&'a str>,
    /// The size of the generated code, which can grow exponentially with nested structs.
    generated_bytes: usize,
}

impl ZeroInitializer<'_> {
    fn zero_function_outputs(&mut self, function: &Function, rewriter: &mut TokenRewriter) -> Result<()> {
        let syntax = self.syntax;
        let Some(body) = function.body.clone() else { return Ok(()) };
        for (index, &parameter) in function.parameters.iter().enumerate() {
            let parameter = &syntax.declarations[parameter];
            let (name, array) = match syntax.get_variables(parameter) {
                [variable] => (mangle_name(syntax.get_text(variable.name)).to_string(), &variable.array),
                // Browsers accept an unnamed parameter in a definition, and Mesa does not.
                _ => {
                    rewriter.append_code(parameter.tokens.clone(), format!(" glyphtoy_unnamed{index}"));
                    (format!("glyphtoy_unnamed{index}"), &parameter.type_name.array)
                }
            };
            if syntax.has_qualifier(parameter, "out") {
                let code = self.build_assignments(name, &parameter.type_name, array.is_some(), 0)?;
                rewriter.append_code(body.start..body.start + 1, code);
            }
        }
        // A function that reaches its closing brace returns zero. A function with no `return` remains an error.
        let returns = body.clone().any(|index| syntax.get_text(index) == "return");
        if returns
            && function.result.array.is_none()
            && let Some(zero) = self.build_element_zero(&function.result, 0)?
        {
            rewriter.wrap_tokens(body.end - 1..body.end, format!("return {zero}; "), "");
        }
        Ok(())
    }

    fn check_limits(&mut self, bytes: usize, depth: usize) -> Result<()> {
        self.generated_bytes += bytes;
        limits::NESTING.check_amount(depth, "a struct")?;
        limits::SKETCH_BYTES.check_amount(self.generated_bytes, "the struct zero-initialization code")
    }

    /// Returns the zero expression for `variable`, or `None` for an array, whose expression could be very long.
    fn build_variable_zero(&mut self, variable: &Variable, depth: usize) -> Result<Option<String>> {
        if variable.array.is_some() {
            return Ok(None);
        }
        self.build_element_zero(&self.syntax.declarations[variable.declaration].type_name, depth)
    }

    /// Returns the zero expression for a type, or for its element type if it is an array.
    fn build_element_zero(&mut self, type_name: &TypeName, depth: usize) -> Result<Option<String>> {
        let syntax = self.syntax;
        let type_text = syntax.get_text(type_name.token);
        self.check_limits(type_text.len() + 3, depth)?;
        let Some(structure) = type_name.structure.map(|index| &syntax.structures[index]) else {
            return Ok(
                (classify_word(type_text) == Some(WordKind::ValueType)).then(|| format!("{type_text}(0)"))
            );
        };
        let name = structure.name.map(|name| syntax.get_text(name));
        let Some(name) = name.filter(|name| !self.variable_names.contains(name)) else { return Ok(None) };
        let mut fields = Vec::new();
        for &field in &structure.fields {
            let Some(zero) = self.build_variable_zero(&syntax.variables[field], depth + 1)? else {
                return Ok(None);
            };
            fields.push(zero);
        }
        Ok(Some(format!("{}({})", mangle_name(name), fields.join(", "))))
    }

    /// Builds the statements that zero `variable`, which is a field of `owner` unless that is empty.
    fn build_statements(&mut self, owner: &str, variable: &Variable, depth: usize) -> Result<String> {
        let syntax = self.syntax;
        let type_name = &syntax.declarations[variable.declaration].type_name;
        let target = format!("{owner}{}", mangle_name(syntax.get_text(variable.name)));
        self.build_assignments(target, type_name, variable.array.is_some(), depth)
    }

    /// Builds the statements that zero the l-value `target`.
    fn build_assignments(
        &mut self,
        mut target: String,
        type_name: &TypeName,
        is_array: bool,
        depth: usize,
    ) -> Result<String> {
        let syntax = self.syntax;
        let mut code = String::new();
        if is_array {
            let index = format!("glyphtoy_index{depth}");
            code += &format!(" for (int {index} = 0; {index} < {target}.length(); {index}++)");
            target += &format!("[{index}]");
        }
        self.check_limits(code.len() + target.len(), depth)?;
        code += " {";
        if let Some(zero) = self.build_element_zero(type_name, depth)? {
            code += &format!(" {target} = {zero};");
        } else if let Some(structure) = type_name.structure {
            for &field in &syntax.structures[structure].fields {
                code += &self.build_statements(&format!("{target}."), &syntax.variables[field], depth + 1)?;
            }
        }
        Ok(code + " }")
    }
}
