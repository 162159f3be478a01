//! The symbol table of a pass, as plain data that outlives the syntax tree. It tolerates incomplete code.

mod resolver;

use std::ops::Range;

use smol_str::SmolStr;

use super::diagnostics::TypedPass;
use super::lexer::TokenKind;
use super::preprocess::{Token, Unit};
use super::reference::CallSignature;
use super::syntax::{Syntax, balance_brackets};
use super::types::{Scalar, Type, TypeTable};
use super::uniforms::Uniform;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{Source, Span};

pub type DefinitionId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    /// A uniform that the host or a directive provides.
    Uniform,
    Variable,
    Constant,
    Parameter,
    Function,
    Structure,
    Field,
    Macro,
}

/// A named symbol. A function's prototypes and body share one definition, and each overload has its own.
#[derive(Debug)]
pub struct Definition {
    pub name: SmolStr,
    pub kind: DefinitionKind,
    /// The span of the name in the user's source, or `None` if the host or a directive declares it.
    pub origin: Option<Span>,
    /// The span of the whole declaration, or of the directive that generated it.
    pub extent: Span,
    /// The declaration text, such as `const float radius = 0.5`.
    pub declaration: String,
    /// The signature of a function or a struct's constructor.
    pub signature: Option<CallSignature>,
    /// The token range in which the name is in scope. It is empty for a field, and ends at `usize::MAX` for a
    /// global.
    pub scope: Range<usize>,
    /// The struct that contains a field.
    pub owner: Option<DefinitionId>,
}

impl Definition {
    pub fn is_global(&self) -> bool {
        self.scope.end == usize::MAX
    }
}

/// The symbol that an identifier resolves to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    Defined(DefinitionId),
    /// A GLSL keyword, or a built-in type, function or variable.
    BuiltIn,
    Swizzle(Type),
    Unknown,
}

/// One occurrence of an identifier after macro expansion. An identifier in a macro's body has one per invocation.
#[derive(Clone, Copy, Debug)]
pub struct Occurrence {
    pub token: usize,
    pub origin: Span,
    pub referent: Referent,
}

/// The members that may follow one `.` in the source.
#[derive(Clone, Copy, Debug)]
pub struct MemberAccess {
    pub dot: Span,
    pub members: Members,
}

#[derive(Clone, Copy, Debug)]
pub enum Members {
    Fields(DefinitionId),
    Components { scalar: Scalar, count: usize },
    ArrayLength,
}

#[derive(Default)]
pub struct PassSymbols {
    pub definitions: Vec<Definition>,
    /// The identifier occurrences in token order.
    pub occurrences: Vec<Occurrence>,
    pub accesses: Vec<MemberAccess>,
    /// The `site` span of each token.
    sites: Vec<Span>,
}

impl PassSymbols {
    /// Resolves the symbols of `unit`. `end` is the end of the pass's main source.
    pub fn new(unit: &Unit, sources: &[Source], provided: &[Uniform], end: Span) -> Self {
        let resolve = |tokens: &[Token]| {
            let syntax = Syntax::parse(tokens, sources).ok()?;
            Some(resolver::resolve_symbols(&TypeTable::new(&syntax, provided), provided, sources))
        };
        // Only code that exceeds the nesting limit fails both attempts.
        resolve(&unit.tokens).or_else(|| resolve(&balance_brackets(&unit.tokens, end))).unwrap_or_default()
    }

    /// Lists the definitions in scope at the start of `span`, innermost first, including shadowed ones.
    pub fn list_in_scope(&self, span: Span) -> Vec<DefinitionId> {
        let is_in_source = |site: &Span| site.source == span.source;
        let next = self.sites.iter().position(|site| is_in_source(site) && site.start >= span.start);
        let after_last = || Some(self.sites.iter().rposition(is_in_source)? + 1);
        let token = next.or_else(after_last).unwrap_or(self.sites.len());
        let mut found: Vec<DefinitionId> = (0..self.definitions.len()).collect();
        found.retain(|&id| self.definitions[id].scope.contains(&token));
        found.sort_by_key(|&id| std::cmp::Reverse(self.definitions[id].scope.start));
        found
    }

    /// Returns the span from a local's declaration to the end of its scope.
    pub fn compute_scope_span(&self, id: DefinitionId) -> Span {
        let Definition { extent, scope, .. } = &self.definitions[id];
        let last = self.sites.get(scope.end.saturating_sub(1)).filter(|last| last.source == extent.source);
        Span { end: last.map_or(extent.end, |last| last.end.max(extent.end)), ..*extent }
    }

    /// Returns the first known referent of the identifier at `origin`.
    pub fn find_referent(&self, origin: Span) -> Referent {
        let mut occurrences = self.occurrences.iter().filter(|occurrence| occurrence.origin == origin);
        let known = occurrences.find(|occurrence| occurrence.referent != Referent::Unknown);
        known.map_or(Referent::Unknown, |occurrence| occurrence.referent)
    }
}

/// The errors of a pass that can be found without a driver.
#[derive(Default)]
pub struct PassErrors {
    pub unknown_names: Vec<Diagnostic>,
    /// Syntax and type errors.
    pub others: Vec<Diagnostic>,
}

impl PassErrors {
    pub fn new(unit: &Unit, sources: &[Source], provided: &[Uniform]) -> Self {
        let syntax = match Syntax::parse(&unit.tokens, sources) {
            Ok(syntax) => syntax,
            Err(error) => return Self { others: vec![error], ..Self::default() },
        };
        let types = TypeTable::new(&syntax, provided);
        let pass = TypedPass { types: &types, provided, trace: &unit.trace, sources };
        Self {
            unknown_names: pass.find_unknown_names().into_iter().map(|unknown| unknown.error).collect(),
            others: [pass.find_syntax_errors(), pass.find_type_errors()].concat(),
        }
    }
}

/// Returns whether `token` is an identifier or keyword in the user's source.
fn is_source_word(token: &Token) -> bool {
    token.kind == TokenKind::Word && !token.is_generated()
}
