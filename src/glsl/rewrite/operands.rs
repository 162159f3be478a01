//! Rewrites the operands that WebGL forbids in `?:` and `,`: structs, arrays and void calls.
//!
//! `c ? a : b` becomes `take(c ? keep(a) : keep(b))`, where `keep` stores its argument in a global and returns a
//! bool. Only the selected branch is evaluated, and the result is still an expression.

use std::collections::{HashMap, HashSet};

use super::TokenRewriter;
use crate::glsl::names;
use crate::glsl::syntax::{Expression, ExpressionId, ExpressionKind, FunctionId, StatementKind};
use crate::glsl::types::{BaseType, Type, TypeTable};

/// The operands of a `?:` or a `,`.
struct Operands {
    /// The operands that may become the result.
    results: Vec<ExpressionId>,
    ignored: Option<ExpressionId>,
}

impl Operands {
    fn from_expression(expression: &Expression) -> Option<Self> {
        if let ExpressionKind::Conditional { if_true, if_false, .. } = expression.kind {
            Some(Self { results: vec![if_true, if_false], ignored: None })
        } else if let ExpressionKind::Sequence { left, right } = expression.kind {
            Some(Self { results: vec![right], ignored: Some(left) })
        } else {
            None
        }
    }
}

/// Rewrites struct and array operands. Returns those that it cannot rewrite, because their type has no global name.
pub fn pass_through_globals(types: &TypeTable, rewriter: &mut TokenRewriter) -> Vec<ExpressionId> {
    let mut visitor =
        OperandRewriter { types, rewriter, accessor_indices: HashMap::new(), unrewritten: Vec::new() };
    for (id, expression) in types.syntax.expressions.iter_with_ids() {
        if let Some(operands) = Operands::from_expression(expression) {
            visitor.rewrite_operands(id, &operands);
        }
    }
    visitor.unrewritten
}

struct OperandRewriter<'a> {
    types: &'a TypeTable<'a>,
    rewriter: &'a mut TokenRewriter,
    /// The numeric suffix of each type's `keep` and `take` functions.
    accessor_indices: HashMap<Type, usize>,
    unrewritten: Vec<ExpressionId>,
}

impl OperandRewriter<'_> {
    fn rewrite_operands(&mut self, id: ExpressionId, operands: &Operands) {
        let (types, syntax) = (self.types, self.types.syntax);
        if let Some(ignored) = operands.ignored
            && types.contains_array(types.get_type(ignored))
            && let Some(number) = self.define_accessors(ignored)
        {
            self.rewriter.wrap_tokens(syntax.get_tokens(ignored), format!("glyphtoy_keep{number}(("), "))");
        }
        let result = types.get_type(id);
        let is_conditional = operands.ignored.is_none();
        if (types.contains_array(result) || is_conditional && result.is_structure())
            && let Some(number) = self.define_accessors(id)
        {
            for &operand in &operands.results {
                self.rewriter.wrap_tokens(
                    syntax.get_tokens(operand),
                    format!("glyphtoy_keep{number}(("),
                    "))",
                );
            }
            self.rewriter.wrap_tokens(syntax.get_tokens(id), format!("glyphtoy_take{number}(("), "))");
        }
    }

    /// Defines `keep` and `take` once for the type of `expression`, and returns their numeric suffix.
    fn define_accessors(&mut self, expression: ExpressionId) -> Option<usize> {
        let syntax = self.types.syntax;
        let value_type = self.types.get_type(expression);
        if let Some(&number) = self.accessor_indices.get(&value_type) {
            return Some(number);
        }
        let position = syntax.get_tokens(expression).start;
        let function = syntax.find_function_at(position).map(|function| &syntax.functions[function].tokens);
        let global =
            || syntax.iter_globals().map(|global| &global.tokens).find(|tokens| tokens.contains(&position));
        let Some(enclosing) = function.or_else(global).filter(|_| value_type.has_global_name(syntax)) else {
            self.unrewritten.push(expression);
            return None;
        };
        let number = self.accessor_indices.len();
        self.accessor_indices.insert(value_type, number);
        let mut name = value_type.format_name(syntax);
        if let BaseType::Structure(_) = value_type.base {
            let element_name = Type::from_base(value_type.base).format_name(syntax);
            name.replace_range(..element_name.len(), &names::mangle_name(&element_name));
        }
        let definitions = format!(
            "{name} glyphtoy_kept{number}; \
             bool glyphtoy_keep{number}({name} value) {{ glyphtoy_kept{number} = value; return true; }} \
             {name} glyphtoy_take{number}(bool kept) {{ return glyphtoy_kept{number}; }} "
        );
        self.rewriter.wrap_tokens(enclosing.clone(), definitions, "");
        Some(number)
    }
}

/// Makes each void function that is called as an operand return a bool. NVIDIA also needs that for `?:`.
pub fn convert_void_to_bool(types: &TypeTable, rewriter: &mut TokenRewriter) {
    let syntax = types.syntax;
    let mut names = HashSet::new();
    for operands in syntax.expressions.iter().filter_map(Operands::from_expression) {
        for &operand in operands.results.iter().chain(&operands.ignored) {
            let operand = syntax.strip_parentheses(operand);
            if types.get_type(operand) == Type::VOID && types.info[operand].callee.is_some() {
                names.insert(syntax.get_text(syntax.get_tokens(operand).start));
            }
        }
    }
    let is_changed = |function: FunctionId| {
        let function = &syntax.functions[function];
        names.contains(syntax.get_text(function.name)) && syntax.get_text(function.result.token) == "void"
    };
    for function in syntax.functions.iter_ids().filter(|&function| is_changed(function)) {
        let function = &syntax.functions[function];
        rewriter.words[function.result.token] = "bool".into();
        if let Some(body) = &function.body {
            rewriter.wrap_tokens(body.end - 1..body.end, "return true; ", "");
        }
    }
    for statement in &syntax.statements {
        let keyword = statement.tokens.start;
        if statement.kind == StatementKind::Return(None)
            && syntax.find_function_at(keyword).is_some_and(is_changed)
        {
            rewriter.words[keyword] = "return true".into();
        }
    }
}
