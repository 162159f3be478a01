//! The parser's state: its position, the names in scope, and error recovery.
//!
//! A method that returns `None` leaves the position at the unexpected token.

use std::collections::HashMap;

use super::{NameScope, StructureId, Syntax, VariableId};
use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::base::source::Source;
use crate::glsl::lexer::TokenKind;
use crate::glsl::preprocess::Entry;
use crate::glsl::vocabulary;

/// The symbol that a name in scope resolves to. Functions are resolved later, by their argument types.
#[derive(Clone, Copy)]
pub enum Symbol {
    Variable(VariableId),
    Structure(StructureId),
}

struct ShadowedSymbol<'a> {
    name: &'a str,
    symbol: Option<Symbol>,
    /// The index in `name_scopes` of the name that shadows `symbol`.
    scope_index: usize,
}

pub struct Parser<'a> {
    pub syntax: Syntax<'a>,
    pub position: usize,
    visible: HashMap<&'a str, Symbol>,
    /// The symbol that each declaration in the open scopes shadows.
    shadowed: Vec<ShadowedSymbol<'a>>,
    /// The depth of nesting without brackets, as in `if (a) if (b) ...`.
    depth: usize,
    depth_exceeded_at: Option<usize>,
}

impl<'a> Parser<'a> {
    pub fn new(syntax: Syntax<'a>) -> Self {
        Self {
            syntax,
            position: 0,
            visible: HashMap::new(),
            shadowed: Vec::new(),
            depth: 0,
            depth_exceeded_at: None,
        }
    }

    pub fn parse_all(mut self, sources: &[Source]) -> Result<Syntax<'a>> {
        let end = self.syntax.tokens.len();
        while self.position < end {
            let start = self.position;
            if self.parse_global().is_none() {
                self.recover_from_error(start, end);
            }
        }
        if let Some(token) = self.depth_exceeded_at {
            limits::NESTING
                .check_amount(usize::MAX, "this code")
                .map_err(|error| error.at(self.syntax.tokens[token].site.to_location(sources)))?;
        }
        Ok(self.syntax)
    }

    /// Records the unexpected token, and skips the statement that began at `start`.
    pub fn recover_from_error(&mut self, start: usize, end: usize) {
        let failed_at = self.position.min(self.syntax.tokens.len() - 1);
        // The entry point that wraps a `mainImage` macro follows the author's last token.
        let is_in_wrapper = self.syntax.tokens[failed_at].is_generated()
            && self.syntax.get_text(failed_at + 1) == Entry::Macro.get_function_name();
        if self.position > failed_at || is_in_wrapper && failed_at > start {
            self.syntax.truncated_at = Some(self.position.min(failed_at + 1) - 1);
        }
        self.syntax.unexpected.push(failed_at);
        self.position = start;
        while self.position < end {
            let is_initializer = self.syntax.get_text(self.position.wrapping_sub(1)) == "=";
            let is_boundary = self.peek_token() == ";" || self.peek_token() == "{" && !is_initializer;
            self.position = self.syntax.closers[self.position] + 1;
            if is_boundary && self.position > failed_at {
                break;
            }
        }
    }

    pub fn peek_token(&self) -> &'a str {
        self.syntax.get_text(self.position)
    }

    /// Consumes the next token if it is `text`.
    pub fn accept_token(&mut self, text: &str) -> bool {
        let is_next = self.peek_token() == text;
        self.position += usize::from(is_next);
        is_next
    }

    pub fn expect_token(&mut self, text: &str) -> Option<()> {
        self.accept_token(text).then_some(())
    }

    pub fn get_token_kind(&self, index: usize) -> Option<TokenKind> {
        self.syntax.tokens.get(index).map(|token| token.kind)
    }

    /// Returns whether the token at `index` is an identifier that the user may declare.
    pub fn is_name(&self, index: usize) -> bool {
        self.get_token_kind(index) == Some(TokenKind::Word)
            && vocabulary::is_free(self.syntax.get_text(index))
    }

    pub fn parse_name(&mut self) -> Option<usize> {
        if !self.is_name(self.position) {
            return None;
        }
        self.position += 1;
        Some(self.position - 1)
    }

    pub fn find_symbol(&self, name: &str) -> Option<Symbol> {
        self.visible.get(name).copied()
    }

    pub fn declare_symbol(&mut self, token: usize, symbol: Symbol) {
        let name = self.syntax.get_text(token);
        let symbol = self.visible.insert(name, symbol);
        self.shadowed.push(ShadowedSymbol { name, symbol, scope_index: self.syntax.name_scopes.len() });
        self.syntax.name_scopes.push(NameScope { name: token, tokens: self.position..usize::MAX });
    }

    /// Runs `parse` in a new scope.
    pub fn with_scope<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = self.shadowed.len();
        let parsed = parse(self);
        // The scope includes the unexpected token, which is most likely where the user is typing.
        let end = self.position + usize::from(parsed.is_none());
        for ShadowedSymbol { name, symbol, scope_index } in self.shadowed.drain(outer..).rev() {
            self.syntax.name_scopes[scope_index].tokens.end = end;
            match symbol {
                Some(symbol) => self.visible.insert(name, symbol),
                None => self.visible.remove(name),
            };
        }
        parsed
    }

    /// Runs `parse` one nesting level deeper. Fails at the limit, so that the stack cannot overflow.
    pub fn with_nesting<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == limits::NESTING.max {
            self.depth_exceeded_at.get_or_insert(self.position - 1);
            return None;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
