//! Collects the definitions of a parsed pass, and resolves each identifier to one of them.

use std::collections::HashMap;
use std::ops::Range;

use super::{
    Definition, DefinitionId, DefinitionKind, MemberAccess, Members, Occurrence, PassSymbols, Referent,
    is_source_word,
};
use crate::base::source::{Source, Span};
use crate::glsl::reference::CallSignature;
use crate::glsl::syntax::{
    Arena, Declaration, ExpressionId, ExpressionKind, FunctionId, Scope, StructureId, Syntax, TypeName,
    VariableId,
};
use crate::glsl::types::{BaseType, Type, TypeTable, builtins};
use crate::glsl::uniforms::Uniform;
use crate::glsl::vocabulary::{self, WordKind};

/// The maximum length in bytes of a constant's value that is displayed with its declaration.
const MAX_VALUE_BYTES: usize = 60;

#[derive(PartialEq, Eq, Hash)]
struct Overload<'a> {
    name: &'a str,
    parameters: Vec<Type>,
}

struct NameResolver<'a> {
    types: &'a TypeTable<'a>,
    syntax: &'a Syntax<'a>,
    sources: &'a [Source],
    definitions: Vec<Definition>,
    /// The referent of each token.
    referents: Vec<Referent>,
    /// The scope of each name, by its token index.
    scopes: HashMap<usize, Range<usize>>,
    provided: HashMap<&'a str, DefinitionId>,
    structures: Arena<StructureId, DefinitionId>,
    variables: Arena<VariableId, DefinitionId>,
    functions: Arena<FunctionId, DefinitionId>,
}

pub fn resolve_symbols<'a>(
    types: &'a TypeTable<'a>,
    provided: &'a [Uniform],
    sources: &'a [Source],
) -> PassSymbols {
    let syntax = types.syntax;
    let mut resolver = NameResolver {
        types,
        syntax,
        sources,
        definitions: Vec::new(),
        referents: vec![Referent::Unknown; syntax.tokens.len()],
        scopes: syntax.name_scopes.iter().map(|scope| (scope.name, scope.tokens.clone())).collect(),
        provided: HashMap::new(),
        structures: Arena::new(),
        variables: Arena::new(),
        functions: Arena::new(),
    };
    resolver.add_uniforms(provided);
    resolver.add_variables();
    resolver.add_structures();
    resolver.add_functions();
    resolver.resolve_types();
    let mut accesses = Vec::new();
    for id in syntax.expressions.iter_ids() {
        resolver.resolve_expression(id);
        accesses.extend(resolver.find_member_access(id));
    }
    PassSymbols {
        occurrences: resolver.collect_occurrences(),
        definitions: resolver.definitions,
        accesses,
        sites: syntax.tokens.iter().map(|token| token.site).collect(),
    }
}

impl<'a> NameResolver<'a> {
    /// Adds the definition whose name is the token `name` and whose declaration spans `tokens`.
    fn add_definition(
        &mut self,
        name: usize,
        kind: DefinitionKind,
        tokens: Range<usize>,
        declaration: String,
    ) -> DefinitionId {
        let token = &self.syntax.tokens[name];
        let id = self.definitions.len();
        self.referents[name] = Referent::Defined(id);
        self.definitions.push(Definition {
            name: token.text.clone(),
            kind,
            origin: is_source_word(token).then_some(token.origin),
            extent: self.syntax.compute_span(tokens),
            declaration,
            signature: None,
            scope: self.scopes.get(&name).cloned().unwrap_or_default(),
            owner: None,
        });
        id
    }

    fn add_uniforms(&mut self, provided: &'a [Uniform]) {
        for uniform in provided {
            self.provided.insert(&uniform.name, self.definitions.len());
            self.definitions.push(Definition {
                name: uniform.name.clone(),
                kind: DefinitionKind::Uniform,
                origin: None,
                extent: Span::default(),
                declaration: uniform.format_declaration(&uniform.name).trim_end_matches(';').into(),
                signature: None,
                scope: 0..usize::MAX,
                owner: None,
            });
        }
    }

    fn add_variables(&mut self) {
        let syntax = self.syntax;
        for (id, variable) in syntax.variables.iter_with_ids() {
            let declaration = syntax.get_declaration(id);
            // The user may redeclare a provided uniform.
            if syntax.has_qualifier(declaration, "uniform")
                && let Some(&provided) = self.provided.get(syntax.get_name(id))
            {
                self.referents[variable.name] = Referent::Defined(provided);
                self.variables.push(provided);
                continue;
            }
            let kind = match declaration.scope {
                Scope::Parameter => DefinitionKind::Parameter,
                Scope::Field => DefinitionKind::Field,
                _ if syntax.has_qualifier(declaration, "const") => DefinitionKind::Constant,
                Scope::Global | Scope::Block | Scope::Clause => DefinitionKind::Variable,
            };
            let mut text = self.format_variable(id);
            if let (DefinitionKind::Constant, Some(initializer)) = (kind, variable.initializer) {
                let value = syntax.compute_span(syntax.get_tokens(initializer));
                let is_plain = !syntax.tokens[variable.end - 1].is_generated()
                    && syntax.tokens[variable.end - 1].site == syntax.tokens[variable.end - 1].origin;
                if is_plain && value.to_byte_range().len() <= MAX_VALUE_BYTES {
                    text = format!("{text} = {}", value.get_text(self.sources));
                }
            }
            let definition =
                self.add_definition(variable.name, kind, declaration.tokens.start..variable.end, text);
            self.variables.push(definition);
        }
    }

    fn format_variable(&self, id: VariableId) -> String {
        let declaration = self.syntax.get_declaration(id);
        let name = self.syntax.get_name(id).trim_start_matches("glyphtoy_");
        format!("{} {name}", self.format_qualified_type(declaration, self.types.get_variable_type(id)))
    }

    /// Formats the type `declared` with the qualifiers of `declaration`.
    fn format_qualified_type(&self, declaration: &Declaration, declared: Type) -> String {
        let mut text = String::new();
        for word in declaration.get_qualifier_range().map(|token| self.syntax.get_text(token)) {
            if word != "layout" && vocabulary::classify_word(word) == Some(WordKind::Qualifier) {
                text += word;
                text.push(' ');
            }
        }
        text + &self.format_type(declared, &declaration.type_name)
    }

    fn format_type(&self, declared: Type, type_name: &TypeName) -> String {
        if declared.is_unknown() {
            self.syntax.get_text(type_name.token).into()
        } else {
            declared.format_name(self.syntax)
        }
    }

    fn add_structures(&mut self) {
        let syntax = self.syntax;
        for structure in &syntax.structures {
            let fields: Vec<String> =
                structure.fields.iter().map(|&field| self.format_variable(field)).collect();
            let name = structure.name.map_or("", |name| syntax.get_text(name));
            let body: String = fields.iter().map(|field| format!("  {field};\n")).collect();
            // An anonymous struct is added only as the owner of its fields.
            let keyword = structure.tokens.start;
            let text = format!("struct {name} {{\n{body}}}");
            let id = self.add_definition(
                structure.name.unwrap_or(keyword),
                DefinitionKind::Structure,
                structure.tokens.clone(),
                text,
            );
            self.referents[keyword] = Referent::BuiltIn;
            self.definitions[id].signature = Some(CallSignature { head: name.into(), parameters: fields });
            for &field in &structure.fields {
                self.definitions[self.variables[field]].owner = Some(id);
            }
            self.structures.push(id);
        }
    }

    fn add_functions(&mut self) {
        let mut overloads: HashMap<Overload, DefinitionId> = HashMap::new();
        for (id, function) in self.syntax.functions.iter_with_ids() {
            let signature = self.build_signature(id);
            let overload = Overload {
                name: self.syntax.get_text(function.name),
                parameters: self.types.get_parameter_types(id),
            };
            let mut definition = self.add_definition(
                function.name,
                DefinitionKind::Function,
                function.tokens.clone(),
                signature.format_label(),
            );
            self.definitions[definition].signature = Some(signature);
            self.definitions[definition].scope = function.name + 1..usize::MAX;

            // A function's body replaces its prototype, and keeps the prototype's scope.
            let first = *overloads.entry(overload).or_insert(definition);
            if first != definition {
                let repeated = self.definitions.remove(definition);
                if function.body.is_some() {
                    self.definitions[first] =
                        Definition { scope: self.definitions[first].scope.clone(), ..repeated };
                }
                definition = first;
                self.referents[function.name] = Referent::Defined(first);
            }
            self.functions.push(definition);
        }
    }

    fn build_signature(&self, id: FunctionId) -> CallSignature {
        let function = &self.syntax.functions[id];
        let mut parameters = Vec::new();
        for parameter in function.parameters.iter().map(|&index| &self.syntax.declarations[index]) {
            parameters.push(match parameter.variables.clone().next() {
                Some(variable) => self.format_variable(variable),
                None => self.format_qualified_type(parameter, self.types.resolve_type(&parameter.type_name)),
            });
        }
        let result = self.format_type(self.types.resolve_type(&function.result), &function.result);
        CallSignature { head: format!("{result} {}", self.syntax.get_text(function.name)), parameters }
    }

    fn resolve_types(&mut self) {
        let syntax = self.syntax;
        let declared = syntax.declarations.iter().map(|declaration| &declaration.type_name);
        for type_name in declared.chain(syntax.functions.iter().map(|function| &function.result)) {
            self.resolve_type(type_name);
        }
    }

    fn resolve_type(&mut self, type_name: &TypeName) {
        if let Some(structure) = type_name.structure
            && self.syntax.get_text(type_name.token) != "struct"
        {
            self.referents[type_name.token] = Referent::Defined(self.structures[structure]);
        }
    }

    fn resolve_expression(&mut self, id: ExpressionId) {
        let expression = &self.syntax.expressions[id];
        let (first, last) = (expression.tokens.start, expression.tokens.end - 1);
        let name = self.syntax.get_text(first);
        match &expression.kind {
            ExpressionKind::Name(Some(variable)) => {
                self.referents[first] = Referent::Defined(self.variables[*variable])
            }
            ExpressionKind::Name(None) => self.resolve_provided(first),
            ExpressionKind::Call { .. } => match self.types.info[id].callee {
                Some(function) => self.referents[first] = Referent::Defined(self.functions[function]),
                None if builtins::get_signatures(name).is_empty() => self.resolve_provided(first),
                None => self.referents[first] = Referent::BuiltIn,
            },
            ExpressionKind::Construct { type_name, .. } => self.resolve_type(type_name),
            ExpressionKind::Field { owner } => self.referents[last] = self.resolve_member(id, *owner, last),
            ExpressionKind::Length { owner } => {
                self.referents[self.syntax.get_tokens(*owner).end + 1] = Referent::BuiltIn;
            }
            ExpressionKind::Literal
            | ExpressionKind::BraceList { .. }
            | ExpressionKind::Group(_)
            | ExpressionKind::Index { .. }
            | ExpressionKind::Unary { .. }
            | ExpressionKind::Increment { .. }
            | ExpressionKind::Binary { .. }
            | ExpressionKind::Assign { .. }
            | ExpressionKind::Conditional { .. }
            | ExpressionKind::Sequence { .. } => {}
        }
    }

    fn resolve_provided(&mut self, token: usize) {
        if let Some(&provided) = self.provided.get(self.syntax.get_text(token)) {
            self.referents[token] = Referent::Defined(provided);
        }
    }

    /// Resolves the token `name` in the expression `access`, which is `owner.name`.
    fn resolve_member(&self, access: ExpressionId, owner: ExpressionId, name: usize) -> Referent {
        match self.types.get_type(owner).base {
            BaseType::Structure(structure) => {
                let mut fields = self.syntax.structures[structure].fields.iter();
                let field = fields.find(|&&field| self.syntax.get_name(field) == self.syntax.get_text(name));
                field.map_or(Referent::Unknown, |&field| Referent::Defined(self.variables[field]))
            }
            BaseType::Vector(..) => Referent::Swizzle(self.types.get_type(access)),
            BaseType::Unknown | BaseType::Void | BaseType::Matrix { .. } | BaseType::Sampler(_) => {
                Referent::Unknown
            }
        }
    }

    fn find_member_access(&self, owner: ExpressionId) -> Option<MemberAccess> {
        let dot =
            self.syntax.tokens.get(self.syntax.get_tokens(owner).end).filter(|token| token.has_text("."))?;
        let owner_type = self.types.get_type(owner);
        let members = match owner_type.base {
            _ if owner_type.array.is_some() => Members::ArrayLength,
            BaseType::Structure(structure) => Members::Fields(self.structures[structure]),
            BaseType::Vector(scalar, count @ 2..) => Members::Components { scalar, count },
            BaseType::Vector(..)
            | BaseType::Unknown
            | BaseType::Void
            | BaseType::Matrix { .. }
            | BaseType::Sampler(_) => {
                return None;
            }
        };
        Some(MemberAccess { dot: dot.origin, members })
    }

    fn collect_occurrences(&self) -> Vec<Occurrence> {
        let mut occurrences = Vec::new();
        for (index, token) in self.syntax.tokens.iter().enumerate().filter(|(_, token)| is_source_word(token))
        {
            let mut referent = self.referents[index];
            if referent == Referent::Unknown && !vocabulary::is_free(&token.text) {
                referent = Referent::BuiltIn;
            }
            occurrences.push(Occurrence { token: index, origin: token.origin, referent });
        }
        occurrences
    }
}
