//! Parses a pass's preprocessed tokens, and resolves its names.
//!
//! A statement that cannot be parsed is recorded and skipped, and parsing continues. Nodes are stored in flat lists
//! in post-order, so a plain loop visits children before parents, and no later stage needs recursion.

mod arena;
mod brackets;
mod declarations;
mod expressions;
mod parser;
mod recovery;
mod statements;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::HashSet;
use std::ops::Range;

pub use arena::*;
pub use recovery::balance_brackets;
pub use tree::*;

use super::preprocess::Token;
use crate::base::diagnostic::{Place, Result};
use crate::base::source::{Source, Span};

pub struct Syntax<'a> {
    pub tokens: &'a [Token],
    /// The index of the closing bracket for each opening bracket. Other tokens map to their own index.
    pub closers: Vec<usize>,
    pub expressions: Arena<ExpressionId, Expression>,
    pub statements: Arena<StatementId, Statement>,
    pub declarations: Arena<DeclarationId, Declaration>,
    pub variables: Arena<VariableId, Variable>,
    pub structures: Arena<StructureId, Structure>,
    /// The function definitions and prototypes, in source order.
    pub functions: Arena<FunctionId, Function>,
    pub name_scopes: Vec<NameScope>,
    /// The token index of each syntax error.
    pub unexpected: Vec<usize>,
    /// The index of the user's last token, if the text ends inside a declaration.
    pub truncated_at: Option<usize>,
    /// The token index of each redundant `;` at global scope.
    pub stray_semicolons: Vec<usize>,
}

impl<'a> Syntax<'a> {
    /// Parses `tokens`. Fails only for unmatched brackets, and for nesting that exceeds the limit.
    pub fn parse(tokens: &'a [Token], sources: &[Source]) -> Result<Self> {
        let syntax = Self {
            tokens,
            closers: brackets::match_brackets(tokens, sources)?,
            expressions: Arena::new(),
            statements: Arena::new(),
            declarations: Arena::new(),
            variables: Arena::new(),
            structures: Arena::new(),
            functions: Arena::new(),
            name_scopes: Vec::new(),
            unexpected: Vec::new(),
            truncated_at: None,
            stray_semicolons: Vec::new(),
        };
        parser::Parser::new(syntax).parse_all(sources)
    }

    /// Returns the text of the token at `index`, or an empty string if `index` is out of range.
    pub fn get_text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| &token.text)
    }

    /// Returns the location of `tokens` in the user's source.
    pub fn locate_tokens(&self, tokens: Range<usize>, sources: &[Source]) -> Place {
        self.compute_span(tokens).to_location(sources)
    }

    /// Returns the source span of `tokens`, limited to the source of the first token.
    pub fn compute_span(&self, tokens: Range<usize>) -> Span {
        let mut span = self.tokens[tokens.start].site;
        let last = self.tokens[tokens.end - 1].site;
        if last.source == span.source {
            span.end = span.end.max(last.end);
        }
        span
    }

    pub fn get_tokens(&self, expression: ExpressionId) -> Range<usize> {
        self.expressions[expression].tokens.clone()
    }

    /// Returns the operator that follows the expression `left`.
    pub fn get_operator_after(&self, left: ExpressionId) -> &'a str {
        self.get_text(self.expressions[left].tokens.end)
    }

    /// Returns `expression` without its enclosing parentheses.
    pub fn strip_parentheses(&self, mut expression: ExpressionId) -> ExpressionId {
        while let ExpressionKind::Group(inner) = self.expressions[expression].kind {
            expression = inner;
        }
        expression
    }

    /// Returns the token index of `qualifier` in `declaration`.
    pub fn find_qualifier(&self, declaration: &Declaration, qualifier: &str) -> Option<usize> {
        declaration.get_qualifier_range().find(|&index| self.get_text(index) == qualifier)
    }

    pub fn has_qualifier(&self, declaration: &Declaration, qualifier: &str) -> bool {
        self.find_qualifier(declaration, qualifier).is_some()
    }

    /// Whether the declaration's values come from a vertex shader.
    pub fn is_input(&self, declaration: &Declaration) -> bool {
        declaration.scope == Scope::Global
            && (self.has_qualifier(declaration, "in") || self.has_qualifier(declaration, "varying"))
    }

    pub fn get_variables(&self, declaration: &Declaration) -> &[Variable] {
        &(*self.variables)[declaration.variables.0.clone()]
    }

    pub fn get_declaration(&self, variable: VariableId) -> &Declaration {
        &self.declarations[self.variables[variable].declaration]
    }

    pub fn get_name(&self, variable: VariableId) -> &'a str {
        self.get_text(self.variables[variable].name)
    }

    pub fn iter_globals(&self) -> impl Iterator<Item = &Declaration> {
        self.declarations.iter().filter(|declaration| declaration.scope == Scope::Global)
    }

    /// Returns the global names that the user defines, which shadow the host's.
    pub fn collect_user_globals(&self) -> HashSet<&'a str> {
        let mut names = HashSet::new();
        for declaration in self.iter_globals().filter(|global| !self.has_qualifier(global, "uniform")) {
            names.extend(declaration.variables.clone().map(|variable| self.get_name(variable)));
        }
        let definitions = self.functions.iter().filter(|function| function.body.is_some());
        names.extend(definitions.map(|function| self.get_text(function.name)));
        names.extend(self.structures.iter().filter_map(|structure| Some(self.get_text(structure.name?))));
        names
    }

    /// Formats an example call of `name`, if it is a function that a directive declares.
    pub fn format_example_call(&self, name: &str) -> Option<String> {
        let is_named = |function: &&Function| self.get_text(function.name) == name;
        let function =
            self.functions.iter().find(is_named).filter(|found| self.tokens[found.name].is_generated())?;
        let variables = function.parameters.iter().flat_map(|&id| self.declarations[id].variables.clone());
        let parameters: Vec<&str> =
            variables.map(|id| self.get_name(id).trim_start_matches("glyphtoy_")).collect();
        Some(format!("{name}({})", parameters.join(", ")))
    }

    /// Finds the function or prototype that contains `token`.
    pub fn find_function_at(&self, token: usize) -> Option<FunctionId> {
        let index = self.functions.partition_point(|function| function.tokens.end <= token);
        self.functions.get(index)?.tokens.contains(&token).then_some(FunctionId::from_index(index))
    }

    /// Returns the token range of each loop's body.
    pub fn list_loop_bodies(&self) -> Vec<Range<usize>> {
        let mut bodies = Vec::new();
        for statement in &self.statements {
            if let StatementKind::Loop { body, .. } = statement.kind {
                bodies.push(self.statements[body].tokens.clone());
            }
        }
        bodies
    }

    /// Returns, for each expression, whether its value is unused.
    pub fn find_discarded_values(&self) -> Arena<ExpressionId, bool> {
        let mut is_discarded = self.expressions.map(|_| false);
        for statement in &self.statements {
            if let StatementKind::Expression(whole) | StatementKind::Loop { step: Some(whole), .. } =
                statement.kind
            {
                is_discarded[whole] = true;
            }
        }
        for (id, expression) in self.expressions.iter_with_ids().rev() {
            if let ExpressionKind::Group(inner) = expression.kind {
                is_discarded[inner] = is_discarded[id];
            } else if let ExpressionKind::Sequence { left, right } = expression.kind {
                is_discarded[left] = true;
                is_discarded[right] = is_discarded[id];
            }
        }
        is_discarded
    }
}
