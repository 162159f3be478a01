//! Parses the statements in a function's body.

use super::parser::Parser;
use super::{ExpressionId, Scope, Statement, StatementId, StatementKind};

impl Parser<'_> {
    /// Parses a block. A syntax error inside it skips only the statement that contains it.
    pub fn parse_block(&mut self) -> Option<()> {
        self.expect_token("{")?;
        let close = self.syntax.closers[self.position - 1];
        self.with_scope(|parser| {
            while parser.position < close {
                let start = parser.position;
                if parser.parse_statement(Scope::Block).is_none() {
                    parser.recover_from_error(start, close);
                }
            }
            parser.position = close + 1;
            Some(())
        })
    }

    fn parse_statement(&mut self, scope: Scope) -> Option<StatementId> {
        let start = self.position;
        let kind = match self.peek_token() {
            "{" => self.parse_block().map(|()| StatementKind::Block)?,
            "if" => return self.parse_if_chain(),
            "for" => self.with_scope(Self::parse_for_loop)?,
            "while" => self.with_scope(Self::parse_while_loop)?,
            "do" => self.parse_do_loop()?,
            "switch" => {
                self.position += 1;
                let selector = self.parse_parenthesized()?;
                self.parse_block()?;
                StatementKind::Switch { selector }
            }
            "case" | "default" => {
                self.position += 1;
                StatementKind::Case(self.parse_expression_until(":")?)
            }
            "return" => {
                self.position += 1;
                StatementKind::Return(self.parse_expression_until(";")?)
            }
            "break" | "continue" | "discard" => {
                self.position += 1;
                self.expect_token(";")?;
                StatementKind::Jump
            }
            "precision" => self.parse_precision().map(|()| StatementKind::Empty)?,
            _ => return self.parse_simple_statement(scope),
        };
        Some(self.push_statement(start, kind))
    }

    /// Parses a declaration, an expression statement or an empty statement, including its `;`.
    fn parse_simple_statement(&mut self, scope: Scope) -> Option<StatementId> {
        let start = self.position;
        let kind = if self.starts_declaration() {
            self.parse_declaration(scope)?;
            self.expect_token(";")?;
            StatementKind::Declaration
        } else {
            self.parse_expression_until(";")?.map_or(StatementKind::Empty, StatementKind::Expression)
        };
        Some(self.push_statement(start, kind))
    }

    fn push_statement(&mut self, start: usize, kind: StatementKind) -> StatementId {
        self.syntax.statements.push(Statement { kind, tokens: start..self.position })
    }

    /// Parses an optional expression and the token `end` that follows it.
    fn parse_expression_until(&mut self, end: &str) -> Option<Option<ExpressionId>> {
        let expression = if self.peek_token() == end { None } else { Some(self.parse_expression()?) };
        self.expect_token(end)?;
        Some(expression)
    }

    fn parse_parenthesized(&mut self) -> Option<ExpressionId> {
        self.expect_token("(")?;
        let inner = self.parse_expression()?;
        self.expect_token(")")?;
        Some(inner)
    }

    /// Parses the body of an `if` or a loop.
    fn parse_body(&mut self) -> Option<StatementId> {
        if self.peek_token() == "{" {
            return self.parse_statement(Scope::Clause);
        }
        self.with_scope(|parser| parser.with_nesting(|parser| parser.parse_statement(Scope::Clause)))
    }

    /// Parses an `if` and its `else if`s. They do not count as nesting, because lookup tables chain hundreds.
    fn parse_if_chain(&mut self) -> Option<StatementId> {
        let mut branches = Vec::new();
        loop {
            let start = self.position;
            self.expect_token("if")?;
            branches.push((start, self.parse_parenthesized()?));
            self.parse_body()?;
            if !self.accept_token("else") {
                break;
            }
            if self.peek_token() != "if" {
                self.parse_body()?;
                break;
            }
        }
        let mut outermost = None;
        for (start, condition) in branches.into_iter().rev() {
            outermost = Some(self.push_statement(start, StatementKind::If { condition }));
        }
        outermost
    }

    fn parse_for_loop(&mut self) -> Option<StatementKind> {
        self.expect_token("for")?;
        self.expect_token("(")?;
        self.parse_simple_statement(Scope::Clause)?;
        let condition = self.parse_loop_condition(";")?;
        let step = self.parse_expression_until(")")?;
        Some(StatementKind::Loop { condition, step, body: self.parse_body()? })
    }

    fn parse_while_loop(&mut self) -> Option<StatementKind> {
        self.expect_token("while")?;
        self.expect_token("(")?;
        let condition = self.parse_loop_condition(")")?;
        Some(StatementKind::Loop { condition, step: None, body: self.parse_body()? })
    }

    /// Parses a loop's condition, which may also be the declaration of a `bool`.
    fn parse_loop_condition(&mut self, end: &str) -> Option<Option<ExpressionId>> {
        if !self.starts_declaration() {
            return self.parse_expression_until(end);
        }
        self.parse_declaration(Scope::Clause)?;
        self.expect_token(end)?;
        Some(None)
    }

    fn parse_do_loop(&mut self) -> Option<StatementKind> {
        self.expect_token("do")?;
        let body = self.parse_body()?;
        self.expect_token("while")?;
        let condition = Some(self.parse_parenthesized()?);
        self.expect_token(";")?;
        Some(StatementKind::Loop { condition, step: None, body })
    }
}
