//! Macro definition and expansion, by the rules of C.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use smol_str::SmolStr;

use super::unit::Expansion;
use super::{SpannedError, Token, tokenize_generated};
use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::base::source::Span;
use crate::glsl::lexer::TokenKind;
use crate::glsl::line_index::LineIndex;

/// The WebGL 1 extensions whose functions are provided.
pub const EXTENSION_MACROS: [&str; 2] = ["GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod"];

const PREDEFINED: [(&str, &str); 6] = [
    ("GL_ES", "1"),
    ("GL_FRAGMENT_PRECISION_HIGH", "1"),
    ("HW_PERFORMANCE", "1"),
    ("__VERSION__", "300"),
    ("__FILE__", "0"),
    // `expand` computes the value at each use.
    ("__LINE__", ""),
];

struct Macro {
    name: Span,
    /// The index of each parameter by name, or `None` for an object-like macro.
    parameters: Option<HashMap<SmolStr, usize>>,
    body: Vec<Token>,
    /// Whether the macro's expansion is being rescanned, during which its name is not expanded again.
    is_expanding: Cell<bool>,
}

/// An item on the expansion's input stack.
enum Pending {
    Token(Token),
    EndOf(Rc<Macro>),
}

#[derive(Default)]
pub struct Macros {
    defined: HashMap<SmolStr, Rc<Macro>>,
    revision: usize,
    /// The total bytes processed by expansion, which bounds exponential growth.
    expanded_bytes: usize,
    depth: usize,
    /// Set while expanding an `#if` expression, where the operand of `defined` is not expanded.
    is_in_condition: bool,
    /// The line index of each source, for `__LINE__`.
    pub line_indices: HashMap<u32, LineIndex>,
    /// The errors of invalid macro calls, which are omitted from the output.
    pub errors: Vec<SpannedError>,
    pub expansions: Vec<Expansion>,
    pub first_paste: Option<Span>,
}

/// Returns the names of the macros that every pass has.
pub fn list_predefined_macros() -> impl Iterator<Item = &'static str> {
    PREDEFINED.into_iter().map(|(name, _)| name).chain(EXTENSION_MACROS)
}

impl Macros {
    pub fn new() -> Self {
        let mut defined = HashMap::new();
        for (name, value) in PREDEFINED.into_iter().chain(EXTENSION_MACROS.map(|name| (name, "1"))) {
            let body = tokenize_generated(value, Span::default());
            let definition =
                Macro { name: Span::default(), parameters: None, body, is_expanding: Cell::new(false) };
            defined.insert(name.into(), Rc::new(definition));
        }
        Self { defined, ..Self::default() }
    }

    /// Returns a counter that increases whenever a macro is defined or undefined.
    pub fn revision(&self) -> usize {
        self.revision
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    pub fn find_definition(&self, name: &str) -> Option<Span> {
        self.defined.get(name).map(|definition| definition.name)
    }

    pub fn undefine_macro(&mut self, name: &str) {
        self.revision += 1;
        self.defined.remove(name);
    }

    /// Defines the macro `name`. `is_function_like` means that `rest` starts with a `(` that directly follows
    /// `name`.
    pub fn define_macro(
        &mut self,
        name: &Token,
        rest: &[Token],
        is_function_like: bool,
    ) -> Result<(), SpannedError> {
        let (parameters, body) = match rest {
            [open, rest @ ..] if is_function_like => {
                let malformed = || {
                    SpannedError::new(open.site, "expected comma-separated identifiers as macro parameters")
                };
                let close = rest.iter().position(|token| token.has_text(")")).ok_or_else(malformed)?;
                let mut parameters = HashMap::new();
                if close > 0 {
                    for (position, group) in rest[..close].split(|token| token.has_text(",")).enumerate() {
                        let [Token { kind: TokenKind::Word, text, site, .. }] = group else {
                            return Err(malformed());
                        };
                        if parameters.insert(text.clone(), position).is_some() {
                            let message =
                                format!("duplicate parameter `{text}` in the macro `{}`", name.text);
                            return Err(SpannedError::new(*site, message));
                        }
                    }
                }
                (Some(parameters), &rest[close + 1..])
            }
            _ => (None, rest),
        };
        self.revision += 1;
        let definition =
            Macro { name: name.site, parameters, body: body.to_vec(), is_expanding: Cell::new(false) };
        self.defined.insert(name.text.clone(), Rc::new(definition));
        Ok(())
    }

    pub fn expand_condition(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, SpannedError> {
        self.is_in_condition = true;
        let expanded = self.expand_tokens(tokens);
        self.is_in_condition = false;
        expanded
    }

    pub fn expand_tokens(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, SpannedError> {
        let mut output = Vec::with_capacity(tokens.len());
        let mut stack: Vec<Pending> = tokens.into_iter().rev().map(Pending::Token).collect();
        while let Some(token) = self.pop_token(&mut stack) {
            let is_operand = self.is_in_condition && ends_with_defined(&output);
            let Some(definition) = self.find_macro(&token).filter(|_| !is_operand).cloned() else {
                output.push(token);
                continue;
            };
            if token.has_text("__LINE__") && definition.name == Span::default() {
                let line = self.line_indices[&token.site.source].find_line(token.site.to_byte_range().start);
                output.push(Token { kind: TokenKind::Number, text: line.to_string().into(), ..token });
                continue;
            }
            if definition.parameters.is_some() && !accept_open_parenthesis(&mut stack) {
                output.push(token);
                continue;
            }
            self.expansions.push(Expansion { origin: token.origin, definition: definition.name });
            let mut arguments = Vec::new();
            if let Some(parameters) = &definition.parameters {
                match self.parse_arguments(&token, parameters.len(), &mut stack) {
                    Err(error) if !error.is_fatal => {
                        self.errors.push(error);
                        continue;
                    }
                    read => arguments = read?,
                }
            }
            let replacement = self.substitute_arguments(&definition, &token, &arguments)?;
            definition.is_expanding.set(true);
            stack.push(Pending::EndOf(definition));
            stack.extend(replacement.into_iter().rev().map(Pending::Token));
        }
        Ok(output)
    }

    fn find_macro(&self, token: &Token) -> Option<&Rc<Macro>> {
        if token.kind != TokenKind::Word || token.no_expand {
            return None;
        }
        self.defined.get(&token.text)
    }

    fn pop_token(&self, stack: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match stack.pop()? {
                Pending::EndOf(definition) => definition.is_expanding.set(false),
                Pending::Token(mut token) => {
                    token.no_expand |=
                        self.find_macro(&token).is_some_and(|definition| definition.is_expanding.get());
                    return Some(token);
                }
            }
        }
    }

    fn count_expanded_bytes(&mut self, token: &Token, call: &Token) -> Result<(), SpannedError> {
        self.expanded_bytes += token.text.len() + 1;
        limits::SKETCH_BYTES
            .check_amount(self.expanded_bytes, "the expansion of this macro")
            .map_err(|error| SpannedError::new_fatal(call.site, error))
    }

    fn parse_arguments(
        &mut self,
        call: &Token,
        expected: usize,
        stack: &mut Vec<Pending>,
    ) -> Result<Vec<Vec<Token>>, SpannedError> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let unclosed =
                || SpannedError::new(call.site, format!("the arguments of `{}` are not closed", call.text));
            let token = self.pop_token(stack).ok_or_else(unclosed)?;
            self.count_expanded_bytes(&token, call)?;
            match token.text.as_str() {
                ")" if depth == 0 => break,
                "," if depth == 0 => arguments.push(std::mem::take(&mut current)),
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    current.push(token);
                }
            }
        }
        if expected > 0 || !current.is_empty() {
            arguments.push(current);
        }
        if arguments.len() != expected {
            let message =
                format!("the macro `{}` takes {expected} argument(s), not {}", call.text, arguments.len());
            return Err(SpannedError::new(call.site, message));
        }
        Ok(arguments)
    }

    fn substitute_arguments(
        &mut self,
        definition: &Macro,
        call: &Token,
        arguments: &[Vec<Token>],
    ) -> Result<Vec<Token>, SpannedError> {
        self.depth += 1;
        limits::NESTING
            .check_amount(self.depth, "this macro")
            .map_err(|error| SpannedError::new_fatal(call.site, error))?;
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut replacement: Vec<Token> = Vec::new();
        // The left operand of the next `##` is an empty argument, so there is no token to paste onto.
        let mut is_left_empty = false;
        let pastes_at = |index: usize| definition.body.get(index).is_some_and(|token| token.has_text("##"));
        for (index, token) in definition.body.iter().enumerate().filter(|(index, _)| !pastes_at(*index)) {
            let pasted_on = pastes_at(index.wrapping_sub(1));
            let body_token = [Token { site: call.site, ..token.clone() }];
            let mut tokens: &[Token] =
                match definition.parameters.as_ref().and_then(|names| names.get(&token.text)) {
                    None => &body_token,
                    Some(&position) if pasted_on || pastes_at(index + 1) => &arguments[position],
                    Some(&position) => match &mut expanded[position] {
                        Some(cached) => cached,
                        slot => slot.insert(self.expand_tokens(arguments[position].clone())?),
                    },
                };
            for token in tokens {
                self.count_expanded_bytes(token, call)?;
            }
            self.first_paste = self.first_paste.or(pasted_on.then_some(call.site));
            let can_paste = pasted_on && !is_left_empty;
            is_left_empty = tokens.is_empty() && !can_paste;
            if can_paste
                && let (Some(last), Some(first)) = (replacement.last_mut(), tokens.first())
                && let Some(joined) = last.paste_token(first)
            {
                *last = joined;
                tokens = &tokens[1..];
            }
            replacement.extend_from_slice(tokens);
        }
        self.depth -= 1;
        Ok(replacement)
    }
}

/// Returns whether the token that follows `tokens` is the operand of `defined`.
fn ends_with_defined(tokens: &[Token]) -> bool {
    let mut reversed = tokens.iter().rev().peekable();
    reversed.next_if(|token| token.has_text("("));
    reversed.next().is_some_and(|token| token.has_text("defined"))
}

/// Consumes the next token if it is the `(` of a macro call, and returns whether it was.
fn accept_open_parenthesis(stack: &mut Vec<Pending>) -> bool {
    while let Some(Pending::EndOf(definition)) = stack.last() {
        definition.is_expanding.set(false);
        stack.pop();
    }
    stack.pop_if(|item| matches!(item, Pending::Token(token) if token.has_text("("))).is_some()
}
