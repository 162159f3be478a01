//! Parses expressions. Operator chains are parsed iteratively, so only brackets recurse.

use super::parser::{Parser, Symbol};
use super::{Expression, ExpressionId, ExpressionKind, Scope, TypeName};
use crate::glsl::lexer::TokenKind;
use crate::glsl::vocabulary::{WordKind, classify_word};

/// A right-associative operator whose last operand is not yet parsed.
enum PendingOperator {
    Assign { target: ExpressionId },
    Conditional { condition: ExpressionId, if_true: ExpressionId },
}

/// Returns the precedence of a binary operator. Higher values bind more tightly.
fn get_precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "^^" => 2,
        "&&" => 3,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "==" | "!=" => 7,
        "<" | ">" | "<=" | ">=" => 8,
        "<<" | ">>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        _ => return None,
    })
}

fn is_assignment(operator: &str) -> bool {
    matches!(operator, "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "<<=" | ">>=" | "&=" | "^=" | "|=")
}

impl Parser<'_> {
    pub fn parse_expression(&mut self) -> Option<ExpressionId> {
        let mut left = self.parse_assignment()?;
        while self.accept_token(",") {
            let right = self.parse_assignment()?;
            left = self.push_from(left, ExpressionKind::Sequence { left, right });
        }
        Some(left)
    }

    /// Parses an expression with no top-level comma.
    pub fn parse_assignment(&mut self) -> Option<ExpressionId> {
        let mut pending = Vec::new();
        let mut last = self.parse_binary()?;
        loop {
            if is_assignment(self.peek_token()) {
                self.position += 1;
                pending.push(PendingOperator::Assign { target: last });
            } else if self.accept_token("?") {
                let if_true = self.with_nesting(Self::parse_expression)?;
                self.expect_token(":")?;
                pending.push(PendingOperator::Conditional { condition: last, if_true });
            } else {
                break;
            }
            last = self.parse_binary()?;
        }
        for operator in pending.into_iter().rev() {
            last = match operator {
                PendingOperator::Assign { target } => {
                    self.push_from(target, ExpressionKind::Assign { target, value: last })
                }
                PendingOperator::Conditional { condition, if_true } => self
                    .push_from(condition, ExpressionKind::Conditional { condition, if_true, if_false: last }),
            };
        }
        Some(last)
    }

    /// Parses an expression, or a brace list for a `target`, or with `is_column` for a column of that matrix.
    pub fn parse_initializer(&mut self, target: &TypeName, is_column: bool) -> Option<ExpressionId> {
        let start = self.position;
        // A struct without a name has no constructor to rewrite the list to.
        let is_anonymous = target.structure.is_some_and(|id| self.syntax.structures[id].name.is_none());
        if is_anonymous || !self.accept_token("{") {
            return self.parse_assignment();
        }
        let has_columns = !is_column && self.syntax.get_text(target.token).starts_with("mat");
        let mut elements = Vec::new();
        while elements.is_empty() || self.peek_token() != "}" {
            elements.push(match self.find_element_type(target, elements.len()) {
                Some(element_type) => self.parse_initializer(&element_type, false)?,
                None if has_columns => self.parse_initializer(target, true)?,
                None => self.parse_assignment()?,
            });
            if self.peek_token() != "}" {
                self.expect_token(",")?;
            }
        }
        self.expect_token("}")?;
        let type_name = Box::new(target.clone());
        Some(self.push_expression(start, ExpressionKind::BraceList { type_name, is_column, elements }))
    }

    /// Returns the type of element `index` of an array, or of field `index` of a struct.
    fn find_element_type(&self, owner: &TypeName, index: usize) -> Option<TypeName> {
        if owner.array.is_some() {
            return Some(TypeName { array: None, ..*owner });
        }
        let field = *self.syntax.structures[owner.structure?].fields.get(index)?;
        let array = self.syntax.variables[field].array.clone();
        Some(TypeName { array, ..self.syntax.get_declaration(field).type_name })
    }

    fn parse_binary(&mut self) -> Option<ExpressionId> {
        // The pending left operands, in increasing order of operator precedence.
        let mut pending: Vec<ExpressionId> = Vec::new();
        loop {
            let mut right = self.parse_unary()?;
            let next = get_precedence(self.peek_token());
            while let Some(left) =
                pending.pop_if(|left| get_precedence(self.syntax.get_operator_after(*left)) >= next)
            {
                right = self.push_from(left, ExpressionKind::Binary { left, right });
            }
            if next.is_none() {
                return Some(right);
            }
            pending.push(right);
            self.position += 1;
        }
    }

    fn parse_unary(&mut self) -> Option<ExpressionId> {
        let start = self.position;
        while matches!(self.peek_token(), "+" | "-" | "!" | "~" | "++" | "--") {
            self.position += 1;
        }
        let operators = start..self.position;
        let mut operand = self.parse_postfix()?;
        for operator in operators.rev() {
            let kind = match self.syntax.get_text(operator) {
                "++" | "--" => ExpressionKind::Increment { target: operand },
                _ => ExpressionKind::Unary { operand },
            };
            operand = self.push_expression(operator, kind);
        }
        Some(operand)
    }

    fn parse_postfix(&mut self) -> Option<ExpressionId> {
        let mut owner = self.parse_primary()?;
        loop {
            let kind = if self.accept_token("[") {
                let index = self.parse_expression()?;
                self.expect_token("]")?;
                ExpressionKind::Index { owner, index }
            } else if self.accept_token(".") {
                self.parse_member(owner)?
            } else if self.accept_token("++") || self.accept_token("--") {
                ExpressionKind::Increment { target: owner }
            } else {
                return Some(owner);
            };
            owner = self.push_from(owner, kind);
        }
    }

    fn parse_member(&mut self, owner: ExpressionId) -> Option<ExpressionKind> {
        let name = self.parse_name()?;
        if self.syntax.get_text(name) == "length" && self.accept_token("(") {
            self.expect_token(")")?;
            return Some(ExpressionKind::Length { owner });
        }
        Some(ExpressionKind::Field { owner })
    }

    fn parse_primary(&mut self) -> Option<ExpressionId> {
        let start = self.position;
        let word = self.peek_token();
        let kind = if self.accept_token("(") {
            let inner = self.parse_expression()?;
            self.expect_token(")")?;
            ExpressionKind::Group(inner)
        } else if self.get_token_kind(start) == Some(TokenKind::Number) || matches!(word, "true" | "false") {
            self.position += 1;
            ExpressionKind::Literal
        } else if self.get_token_kind(start) == Some(TokenKind::Word) {
            self.parse_named_expression(word)?
        } else {
            return None;
        };
        Some(self.push_expression(start, kind))
    }

    /// Parses a variable, a call or a constructor.
    fn parse_named_expression(&mut self, word: &str) -> Option<ExpressionKind> {
        let symbol = self.find_symbol(word);
        let is_type = match classify_word(word) {
            Some(WordKind::Keyword | WordKind::Qualifier | WordKind::OtherType) => return None,
            Some(WordKind::ValueType) => true,
            Some(WordKind::Function | WordKind::Es3Function) | None => {
                matches!(symbol, Some(Symbol::Structure(_)))
            }
        };
        if is_type {
            let type_name = Box::new(self.parse_type_name(Scope::Clause)?);
            return Some(ExpressionKind::Construct { type_name, arguments: self.parse_arguments()? });
        }
        self.position += 1;
        if self.peek_token() == "(" {
            return Some(ExpressionKind::Call { arguments: self.parse_arguments()? });
        }
        Some(match symbol {
            Some(Symbol::Variable(variable)) => ExpressionKind::Name(Some(variable)),
            Some(Symbol::Structure(_)) | None => ExpressionKind::Name(None),
        })
    }

    fn parse_arguments(&mut self) -> Option<Vec<ExpressionId>> {
        self.expect_token("(")?;
        if self.accept_token("void") {
            return self.expect_token(")").map(|()| Vec::new());
        }
        let mut arguments = Vec::new();
        while !self.accept_token(")") {
            if !arguments.is_empty() {
                self.expect_token(",")?;
            }
            arguments.push(self.parse_assignment()?);
        }
        Some(arguments)
    }

    /// Adds the expression that spans from the token `start` to the current position.
    fn push_expression(&mut self, start: usize, kind: ExpressionKind) -> ExpressionId {
        self.syntax.expressions.push(Expression { kind, tokens: start..self.position })
    }

    /// Adds the expression that spans from its operand `first` to the current position.
    fn push_from(&mut self, first: ExpressionId, kind: ExpressionKind) -> ExpressionId {
        self.push_expression(self.syntax.expressions[first].tokens.start, kind)
    }
}
