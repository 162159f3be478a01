//! Finds the locations at which a pass assigns a variable.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::layout::{FlattenedValue, Layout};
use crate::base::source::{Source, Span};
use crate::glsl::line_index::LineIndex;
use crate::glsl::rewrite::pixel;
use crate::glsl::syntax::{Arena, ExpressionId, ExpressionKind, Scope, Statement, StatementKind, VariableId};
use crate::glsl::types::{BaseType, Type, TypeTable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PointKind {
    Declaration,
    Parameter,
    /// An assignment, including `++` and the output arguments of calls.
    Assignment,
    Return,
    /// A loop, whose value is its iteration count.
    Loop,
}

/// A source location whose value can be queried.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbePoint {
    pub kind: PointKind,
    /// A variable, a part of one such as `hit.d`, or the keyword of a loop or a `return`.
    pub name: String,
    /// The span of the name's first token.
    pub span: Span,
    /// The 1-based line number of the point in its file.
    pub line: usize,
    /// Whether the value is a scalar or a vector, and so can be rendered as an image.
    pub can_be_shown: bool,
    pub(super) first_slot: usize,
    pub(super) layout: Layout,
    /// The index of the point's first component in a reading. For a struct field, the index skips the preceding
    /// fields.
    pub(super) first_component: usize,
}

/// A probe point with the data needed to instrument it.
#[derive(Clone)]
pub struct Candidate {
    pub point: ProbePoint,
    /// The token index of the point's name.
    pub token: usize,
    pub placement: RecordPlacement,
    /// The GLSL expression for the point's value at `placement`.
    pub value: String,
    pub value_type: Type,
    /// The expressions to record, one for each slot.
    pub slots: Vec<String>,
}

impl Candidate {
    /// Narrows the candidate to the field `name`, such as `hit.d`, if it has that field at any depth.
    pub fn narrow_to_member(&mut self, name: &str, types: &TypeTable) {
        let Some(path) = name.strip_prefix(&self.point.name).and_then(|rest| rest.strip_prefix('.')) else {
            return;
        };
        let syntax = types.syntax;
        let mut value_type = self.value_type;
        let mut first_component = 0;
        for field_name in path.split('.') {
            let (BaseType::Structure(structure), None) = (value_type.base, value_type.array) else { return };
            let fields = &syntax.structures[structure].fields;
            let Some(position) = fields.iter().position(|&field| syntax.get_name(field) == field_name) else {
                return;
            };
            for &earlier in &fields[..position] {
                first_component +=
                    FlattenedValue::new(types, "", types.get_variable_type(earlier)).layout.components.len();
            }
            value_type = types.get_variable_type(fields[position]);
        }
        self.value = format!("{}.{path}", self.value);
        self.value_type = value_type;
        let flattened = FlattenedValue::new(types, &self.value, value_type);
        self.slots = flattened.format_slots();
        self.point.name = name.into();
        self.point.can_be_shown = value_type.get_vector_size().is_some();
        self.point.layout = flattened.layout;
        self.point.first_component = first_component;
    }
}

/// Where the call that records a value is inserted.
#[derive(Clone)]
pub enum RecordPlacement {
    BeforeEntry,
    /// The call is a statement after this token range.
    After(Range<usize>),
    /// The call follows an expression whose result is unused.
    AfterDiscarded(Range<usize>),
    /// The call follows an expression whose result is saved in a temporary variable during the call.
    AfterSaved {
        tokens: Range<usize>,
        temporary: String,
        saved_type: Type,
    },
    /// The call is in a zero initializer that is added to a declarator.
    Zero(Range<usize>),
    /// The calls wrap a loop, whose iterations are counted in the candidate's `value`.
    Loop {
        statement: Range<usize>,
        body: Range<usize>,
    },
}

/// Returns the probe candidates in source order.
pub fn find_candidates(types: &TypeTable, sources: &[Source]) -> Vec<Candidate> {
    let syntax = types.syntax;
    let mut finder = PointFinder {
        types,
        line_indices: sources.iter().map(LineIndex::new).collect(),
        is_discarded: syntax.find_discarded_values(),
        position_input: pixel::find_position_input(syntax, sources).ok().flatten(),
        candidates: Vec::new(),
    };
    for variable in syntax.variables.iter_ids() {
        finder.visit_variable(variable);
    }
    for expression in syntax.expressions.iter_ids() {
        finder.visit_expression(expression);
    }
    for statement in &syntax.statements {
        finder.visit_statement(statement);
    }
    let mut candidates = finder.candidates;
    candidates.sort_by_key(|candidate| candidate.token);
    let mut next_slot = 0;
    for candidate in &mut candidates {
        candidate.point.first_slot = next_slot;
        next_slot += candidate.slots.len();
    }
    candidates
}

struct PointFinder<'a> {
    types: &'a TypeTable<'a>,
    /// The line index of each source.
    line_indices: Vec<LineIndex>,
    is_discarded: Arena<ExpressionId, bool>,
    position_input: Option<VariableId>,
    candidates: Vec<Candidate>,
}

/// The value that a point reports.
struct ProbedValue {
    kind: PointKind,
    /// The token range of the value's name.
    tokens: Range<usize>,
    value: String,
    value_type: Type,
}

impl PointFinder<'_> {
    fn add_candidate(&mut self, subject: ProbedValue, placement: RecordPlacement) {
        let syntax = self.types.syntax;
        let flattened = FlattenedValue::new(self.types, &subject.value, subject.value_type);
        if flattened.layout.components.is_empty() {
            return;
        }
        let token = subject.tokens.start;
        let span = syntax.tokens[token].site;
        let name: String = subject.tokens.map(|token| syntax.get_text(token)).collect();
        let slots = flattened.format_slots();
        let point = ProbePoint {
            kind: subject.kind,
            // A `mainImage` macro writes to a generated parameter.
            name: name.replace("glyphtoy_", ""),
            span,
            line: self.line_indices[span.source as usize].find_line(span.to_byte_range().start),
            can_be_shown: subject.value_type.get_vector_size().is_some(),
            first_slot: 0,
            layout: flattened.layout,
            first_component: 0,
        };
        let ProbedValue { value, value_type, .. } = subject;
        self.candidates.push(Candidate { point, token, placement, value, value_type, slots });
    }

    /// Returns the name of the next point's temporary variable.
    fn format_temporary_name(&self) -> String {
        format!("glyphtoy_held{}", self.candidates.len())
    }

    /// Adds a point whose value is that of `expression` itself.
    fn add_result(&mut self, subject: ProbedValue, expression: ExpressionId) {
        if subject.value_type.has_global_name(self.types.syntax) {
            let tokens = self.types.syntax.get_tokens(expression);
            let placement = RecordPlacement::AfterSaved {
                tokens,
                temporary: self.format_temporary_name(),
                saved_type: subject.value_type,
            };
            self.add_candidate(ProbedValue { value: self.format_temporary_name(), ..subject }, placement);
        }
    }

    fn visit_variable(&mut self, id: VariableId) {
        let syntax = self.types.syntax;
        let (variable, declaration) = (&syntax.variables[id], syntax.get_declaration(id));
        if syntax.tokens[variable.name].is_generated() || syntax.has_qualifier(declaration, "uniform") {
            return;
        }
        let subject = ProbedValue {
            kind: PointKind::Declaration,
            tokens: variable.name..variable.name + 1,
            value: syntax.get_name(id).into(),
            value_type: self.types.get_variable_type(id),
        };
        let is_simple =
            subject.value_type.get_scalar_type().is_some() && !syntax.has_qualifier(declaration, "const");
        // A later declarator may modify the variable, as in `float a = 1., b = a++;`.
        let is_immediate = declaration.scope == Scope::Clause || variable.end != declaration.tokens.end;
        match (declaration.scope, variable.initializer) {
            (Scope::Block | Scope::Clause, Some(initializer)) if is_simple && is_immediate => {
                self.add_result(subject, initializer);
            }
            (Scope::Block | Scope::Clause, None) if is_simple && is_immediate => {
                let zero = format!("{}(0)", subject.value_type.format_name(syntax));
                self.add_candidate(
                    ProbedValue { value: zero, ..subject },
                    RecordPlacement::Zero(variable.name..variable.end),
                );
            }
            (Scope::Block, _) if syntax.get_text(declaration.tokens.end) == ";" => {
                self.add_candidate(
                    subject,
                    RecordPlacement::After(declaration.tokens.start..declaration.tokens.end + 1),
                );
            }
            (Scope::Global, initializer) if initializer.is_some() || self.position_input == Some(id) => {
                self.add_candidate(subject, RecordPlacement::BeforeEntry);
            }
            (Scope::Parameter, _) if !syntax.has_qualifier(declaration, "out") => {
                let function =
                    syntax.find_function_at(variable.name).map(|function| &syntax.functions[function]);
                if let Some(body) = function.and_then(|function| function.body.as_ref()) {
                    let subject = ProbedValue { kind: PointKind::Parameter, ..subject };
                    self.add_candidate(subject, RecordPlacement::After(body.start..body.start + 1));
                }
            }
            (Scope::Global | Scope::Block | Scope::Clause | Scope::Parameter | Scope::Field, _) => {}
        }
    }

    fn visit_expression(&mut self, id: ExpressionId) {
        let syntax = self.types.syntax;
        let expression = &syntax.expressions[id];
        let targets = match expression.kind {
            ExpressionKind::Assign { target, .. } | ExpressionKind::Increment { target } => vec![target],
            _ => self.types.find_output_arguments(id),
        };
        let is_user_code =
            || syntax.tokens[expression.tokens.clone()].iter().any(|token| !token.is_generated());
        if !targets.is_empty() && is_user_code() && syntax.find_function_at(expression.tokens.start).is_some()
        {
            for target in targets {
                self.add_write(id, target);
            }
        }
    }

    /// Adds the point for `writer`, which changes `target`.
    fn add_write(&mut self, writer: ExpressionId, target: ExpressionId) {
        let (types, syntax) = (self.types, self.types.syntax);
        let enclosing = self.find_enclosing_value(target);
        let subject = |part: ExpressionId| {
            let words: Vec<&str> = syntax.get_tokens(part).map(|token| syntax.get_text(token)).collect();
            let (tokens, value_type) = (syntax.get_tokens(part), types.get_type(part));
            ProbedValue { kind: PointKind::Assignment, tokens, value: words.join(" "), value_type }
        };
        // Re-evaluating `list[i]` selects the same element only if `i` is unchanged.
        let has_index = syntax.get_tokens(enclosing).any(|token| syntax.get_text(token) == "[");
        if let ExpressionKind::Assign { value, .. } = syntax.expressions[writer].kind
            && has_index
            && (types.info[enclosing].has_effects || types.info[value].has_effects)
        {
            return self.add_result(subject(target), writer);
        }
        if types.info[enclosing].has_effects {
            return;
        }
        let (tokens, saved_type) = (syntax.get_tokens(writer), types.get_type(writer));
        if self.is_discarded[writer] || saved_type == Type::VOID {
            self.add_candidate(subject(enclosing), RecordPlacement::AfterDiscarded(tokens));
        } else if saved_type.has_global_name(syntax) {
            self.add_candidate(
                subject(enclosing),
                RecordPlacement::AfterSaved { tokens, temporary: self.format_temporary_name(), saved_type },
            );
        }
    }

    /// Returns the vector or matrix of which `part` is a component, or else `part` itself.
    fn find_enclosing_value(&self, part: ExpressionId) -> ExpressionId {
        let syntax = self.types.syntax;
        let mut enclosing = syntax.strip_parentheses(part);
        while let ExpressionKind::Field { owner } | ExpressionKind::Index { owner, .. } =
            syntax.expressions[enclosing].kind
            && self.types.get_type(owner).get_scalar_type().is_some()
        {
            enclosing = syntax.strip_parentheses(owner);
        }
        enclosing
    }

    fn visit_statement(&mut self, statement: &Statement) {
        let syntax = self.types.syntax;
        let keyword = statement.tokens.start;
        let Some(function) =
            syntax.find_function_at(keyword).filter(|_| !syntax.tokens[keyword].is_generated())
        else {
            return;
        };
        let tokens = keyword..keyword + 1;
        if let StatementKind::Return(Some(result)) = statement.kind {
            let value_type = self.types.resolve_type(&syntax.functions[function].result);
            self.add_result(
                ProbedValue { kind: PointKind::Return, tokens, value: String::new(), value_type },
                result,
            );
        } else if let StatementKind::Loop { body, .. } = statement.kind {
            let subject = ProbedValue {
                kind: PointKind::Loop,
                tokens,
                value: self.format_temporary_name(),
                value_type: Type::FLOAT,
            };
            let body = syntax.statements[body].tokens.clone();
            self.add_candidate(subject, RecordPlacement::Loop { statement: statement.tokens.clone(), body });
        }
    }
}
