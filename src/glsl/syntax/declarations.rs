//! Parses declarations of variables, structs and functions.

use super::parser::{Parser, Symbol};
use super::{
    ArrayBrackets, Declaration, DeclarationId, Function, Scope, Structure, StructureId, TypeName, Variable,
};
use crate::glsl::vocabulary::{WordKind, classify_word};

impl Parser<'_> {
    /// Parses one declaration or function at global scope.
    pub fn parse_global(&mut self) -> Option<()> {
        let start = self.position;
        if self.accept_token(";") {
            self.syntax.stray_semicolons.push(start);
            return Some(());
        }
        if self.peek_token() == "precision" {
            return self.parse_precision();
        }
        self.parse_qualifiers()?;
        if self.position > start && self.skip_untyped_declaration() {
            return self.expect_token(";");
        }
        let type_name = self.parse_type_name(Scope::Global)?;
        if self.is_name(self.position) && self.syntax.get_text(self.position + 1) == "(" {
            return self.with_scope(|parser| parser.parse_function(start, type_name));
        }
        self.parse_declarators(start, type_name, Scope::Global)?;
        self.expect_token(";")
    }

    /// Skips the tokens after the qualifiers of a uniform block or of `invariant name;`. Returns whether the
    /// declaration has either form.
    fn skip_untyped_declaration(&mut self) -> bool {
        let is_named = self.is_name(self.position);
        let has_no_type = self.peek_token() == ";"
            || is_named && self.syntax.get_text(self.position + 1) == "{"
            || is_named && self.syntax.get_text(self.position - 1) == "invariant";
        while has_no_type && !matches!(self.peek_token(), ";" | "") {
            self.position = self.syntax.closers[self.position] + 1;
        }
        has_no_type
    }

    pub fn parse_precision(&mut self) -> Option<()> {
        self.expect_token("precision")?;
        self.parse_qualifiers()?;
        self.parse_type_name(Scope::Block)?;
        self.expect_token(";")
    }

    /// Returns whether a declaration, rather than an expression, comes next. Its type may be unknown.
    pub fn starts_declaration(&self) -> bool {
        let is_type = match classify_word(self.peek_token()) {
            Some(WordKind::Qualifier) => return true,
            Some(WordKind::Keyword) => return self.peek_token() == "struct",
            Some(WordKind::ValueType | WordKind::OtherType) => true,
            Some(WordKind::Function | WordKind::Es3Function) | None => false,
        };
        let mut after = self.position + 1;
        if self.syntax.get_text(after) == "[" {
            after = self.syntax.closers[after] + 1;
        }
        if is_type {
            self.syntax.get_text(after) != "("
        } else {
            self.is_name(self.position) && self.is_name(after)
        }
    }

    /// Parses a declaration, excluding its terminating `;`.
    pub fn parse_declaration(&mut self, scope: Scope) -> Option<DeclarationId> {
        let start = self.position;
        self.parse_qualifiers()?;
        let type_name = self.parse_type_name(scope)?;
        self.parse_declarators(start, type_name, scope)
    }

    fn parse_qualifiers(&mut self) -> Option<()> {
        while classify_word(self.peek_token()) == Some(WordKind::Qualifier) {
            let is_layout = self.peek_token() == "layout";
            self.position += 1;
            if is_layout {
                self.expect_token("(")?;
                self.position = self.syntax.closers[self.position - 1] + 1;
            }
        }
        Some(())
    }

    pub fn parse_type_name(&mut self, scope: Scope) -> Option<TypeName> {
        let token = self.position;
        let mut structure = None;
        if self.accept_token("struct") {
            structure = Some(self.parse_structure(scope)?);
        } else if matches!(classify_word(self.peek_token()), Some(WordKind::ValueType | WordKind::OtherType))
        {
            self.position += 1;
        } else {
            self.parse_name()?;
            if let Some(Symbol::Structure(known)) = self.find_symbol(self.syntax.get_text(token)) {
                structure = Some(known);
            }
        }
        Some(TypeName { token, structure, array: self.parse_array_brackets()? })
    }

    /// Parses optional array brackets. Returns `Some(None)` if there are none.
    fn parse_array_brackets(&mut self) -> Option<Option<ArrayBrackets>> {
        let open = self.position;
        if !self.accept_token("[") {
            return Some(None);
        }
        let length = if self.peek_token() == "]" { None } else { Some(self.parse_expression()?) };
        self.expect_token("]")?;
        Some(Some(ArrayBrackets { tokens: open..self.position, length }))
    }

    fn parse_structure(&mut self, scope: Scope) -> Option<StructureId> {
        let keyword = self.position - 1;
        let name = self.parse_name();
        self.expect_token("{")?;
        let mut fields = Vec::new();
        while !self.accept_token("}") {
            let declaration = self.parse_declaration(Scope::Field)?;
            fields.extend(self.syntax.declarations[declaration].variables.clone());
            self.expect_token(";")?;
        }
        let contains_array = fields.iter().any(|&field| {
            let inner = self.syntax.get_declaration(field).type_name.structure;
            self.syntax.variables[field].array.is_some()
                || inner.is_some_and(|inner| self.syntax.structures[inner].contains_array)
        });
        let id = self.syntax.structures.push(Structure {
            tokens: keyword..self.position,
            name,
            fields,
            is_global: scope == Scope::Global,
            contains_array,
        });
        if let Some(name) = name {
            self.declare_symbol(name, Symbol::Structure(id));
        }
        Some(id)
    }

    /// Parses the declarators after a type. Variables that precede a syntax error remain declared.
    fn parse_declarators(
        &mut self,
        start: usize,
        type_name: TypeName,
        scope: Scope,
    ) -> Option<DeclarationId> {
        let (tokens, variables) =
            (start..self.position, self.syntax.variables.iter_ids_from(self.syntax.variables.len()));
        let id = self.syntax.declarations.push(Declaration { scope, tokens, type_name, variables });
        if self.is_name(self.position) {
            self.parse_declarator(id)?;
        }
        while scope != Scope::Parameter && self.accept_token(",") {
            self.parse_declarator(id)?;
        }
        Some(id)
    }

    fn parse_declarator(&mut self, declaration: DeclarationId) -> Option<()> {
        let name = self.parse_name()?;
        let declarator_array = self.parse_array_brackets()?;
        let has_initializer = self.accept_token("=");
        let type_name = &self.syntax.declarations[declaration].type_name;
        let type_name =
            TypeName { array: declarator_array.or_else(|| type_name.array.clone()), ..*type_name };
        let initializer = if has_initializer { self.parse_initializer(&type_name, false) } else { None };

        let owner = &mut self.syntax.declarations[declaration];
        let array = type_name.array;
        let id = self.syntax.variables.push(Variable {
            declaration,
            name,
            array,
            initializer,
            end: self.position,
        });
        owner.variables.0.end = self.syntax.variables.len();
        owner.tokens.end = self.position;
        // A name comes into scope after its initializer.
        if owner.scope != Scope::Field {
            self.declare_symbol(name, Symbol::Variable(id));
        }
        (has_initializer == initializer.is_some()).then_some(())
    }

    fn parse_function(&mut self, start: usize, result: TypeName) -> Option<()> {
        let name = self.parse_name()?;
        self.expect_token("(")?;
        let mut parameters = Vec::new();
        if self.peek_token() == "void" && self.syntax.get_text(self.position + 1) == ")" {
            self.position += 1;
        }
        while !self.accept_token(")") {
            if !parameters.is_empty() {
                self.expect_token(",")?;
            }
            parameters.push(self.parse_declaration(Scope::Parameter)?);
        }
        let open = self.position;
        let mut body = None;
        if !self.accept_token(";") {
            self.parse_block()?;
            body = Some(open..self.position);
        }
        self.syntax.functions.push(Function { tokens: start..self.position, result, name, parameters, body });
        Some(())
    }
}
