//! Executes a pass for all lanes at once. A mask selects the lanes that take each branch.
//!
//! Methods return `None` for code that is ill-typed, or that exceeds a limit.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::LoopContext;
use super::causes::CauseTable;
use super::signal::{Condition, LaneMask, Signal, SignalList};
use crate::base::source::Span;
use crate::glsl::syntax::{Declaration, ExpressionId, Function, Statement, StatementKind, Syntax};
use crate::glsl::types::{ArrayLength, BaseType, Type, TypeTable};

/// After this many scalar operations each loop runs only once, so that later code is still reached.
const SOFT_STEP_LIMIT: usize = 400_000;
const HARD_STEP_LIMIT: usize = 2 * SOFT_STEP_LIMIT;
/// The maximum nesting of expressions, statements and calls together.
const MAX_DEPTH: usize = 200;
const MAX_SCALAR_COUNT: usize = 16_384;
/// The key of `gl_FragColor` in `Interpreter::variables`.
pub const FRAG_COLOR_KEY: usize = usize::MAX;

/// The multiplier for the token at each span, used to verify a suggested replacement.
pub type TokenScales = BTreeMap<Span, f64>;

pub struct VariableSlot {
    pub value: SignalList,
    /// The lanes in which the variable is in scope.
    pub mask: LaneMask,
}

/// The control-flow state of one function call.
#[derive(Default)]
pub struct CallFrame {
    /// Every branch condition evaluated so far.
    pub condition: Condition,
    break_mask: LaneMask,
    continue_mask: LaneMask,
    result: Option<SignalList>,
}

pub struct Interpreter<'a> {
    pub types: &'a TypeTable<'a>,
    pub syntax: &'a Syntax<'a>,
    pub context: &'a LoopContext<'a>,
    pub scales: &'a TokenScales,
    /// The time in seconds by which the start lanes follow 0, and the end lanes precede the period.
    pub time_inset: f64,
    pub table: CauseTable,
    /// The variable slots, keyed by the token index of the variable's name.
    pub variables: HashMap<usize, VariableSlot>,
    /// The active lanes.
    pub mask: LaneMask,
    pub frame: CallFrame,
    pub step_count: usize,
    discard_mask: LaneMask,
    depth: usize,
    /// The statements, keyed by the index of their first token.
    statements: HashMap<usize, &'a Statement>,
    declarations: HashMap<usize, &'a Declaration>,
}

impl<'a> Interpreter<'a> {
    pub fn new(
        types: &'a TypeTable<'a>,
        context: &'a LoopContext<'a>,
        scales: &'a TokenScales,
        time_inset: f64,
    ) -> Self {
        let syntax = types.syntax;
        Self {
            types,
            syntax,
            context,
            scales,
            time_inset,
            table: CauseTable::default(),
            variables: HashMap::new(),
            mask: LaneMask::MAX,
            frame: CallFrame::default(),
            step_count: 0,
            discard_mask: 0,
            depth: 0,
            statements: syntax.statements.iter().map(|node| (node.tokens.start, node)).collect(),
            declarations: syntax.declarations.iter().map(|node| (node.tokens.start, node)).collect(),
        }
    }

    /// Returns whether no loop was truncated by `SOFT_STEP_LIMIT` and every cause has a distinct bit.
    pub fn is_complete(&self) -> bool {
        self.step_count <= SOFT_STEP_LIMIT && !self.table.is_overflowed()
    }

    /// Runs the function `entry_name` and returns the output color.
    pub fn run_entry(&mut self, entry_name: &str) -> Option<SignalList> {
        let syntax = self.syntax;
        let black = vec![Signal::from_constant(0.0); 4];
        self.variables.insert(FRAG_COLOR_KEY, VariableSlot { value: black.clone(), mask: self.mask });
        let mut output_key = FRAG_COLOR_KEY;
        for global in syntax.iter_globals() {
            self.declare_variables(global)?;
            if syntax.has_qualifier(global, "out") {
                output_key = syntax.get_variables(global).first()?.name;
            }
        }
        let entry = (syntax.functions.iter())
            .find(|function| function.body.is_some() && syntax.get_text(function.name) == entry_name)?;
        if let Some(&color) = entry.parameters.first() {
            output_key = syntax.get_variables(&syntax.declarations[color]).first()?.name;
        }
        let position = super::host_inputs::sample_positions()[..2].to_vec();
        self.call_function(entry, vec![black, position])?;
        let color = &self.variables.get(&output_key)?.value;
        let discard =
            |signal| Signal::from_constant(0.0).select_lanes(signal, self.discard_mask, Condition::default());
        Some(color.iter().map(|signal| discard(signal)).collect())
    }

    /// Runs `action` one level deeper, unless a limit is reached.
    pub fn run_nested_action<T>(&mut self, action: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth >= MAX_DEPTH || self.step_count > HARD_STEP_LIMIT {
            return None;
        }
        self.depth += 1;
        let result = action(self);
        self.depth -= 1;
        result
    }

    pub fn count_scalars(&self, value_type: Type) -> Option<usize> {
        let element_size = match value_type.base {
            BaseType::Unknown => return None,
            BaseType::Void => 0,
            BaseType::Sampler(_) => 1,
            BaseType::Vector(_, size) => size,
            BaseType::Matrix { columns, rows } => columns * rows,
            BaseType::Structure(id) => {
                let fields = self.syntax.structures[id].fields.iter();
                fields
                    .map(|&field| self.count_scalars(self.types.get_variable_type(field)))
                    .sum::<Option<_>>()?
            }
        };
        let count = match value_type.array {
            None => element_size,
            Some(ArrayLength::Known(length)) => element_size.checked_mul(length)?,
            Some(ArrayLength::Unknown) => return None,
        };
        (count <= MAX_SCALAR_COUNT).then_some(count)
    }

    /// Calls `function` with `arguments`. The parameters' final values remain in `variables`, so that the caller
    /// can copy output arguments.
    pub fn call_function(&mut self, function: &Function, arguments: Vec<SignalList>) -> Option<SignalList> {
        let (syntax, mask) = (self.syntax, self.mask);
        for (&parameter, value) in function.parameters.iter().zip(arguments) {
            if let Some(variable) = syntax.get_variables(&syntax.declarations[parameter]).first() {
                self.variables.insert(variable.name, VariableSlot { value, mask });
            }
        }
        let frame = CallFrame { condition: self.frame.condition, ..CallFrame::default() };
        let caller_frame = std::mem::replace(&mut self.frame, frame);
        self.execute_block(function.body.clone()?)?;
        self.mask = mask & !self.discard_mask;
        let result = std::mem::replace(&mut self.frame, caller_frame).result;
        let result_size = self.count_scalars(self.types.resolve_type(&function.result))?;
        Some(result.unwrap_or_else(|| vec![Signal::from_constant(0.0); result_size]))
    }

    fn declare_variables(&mut self, declaration: &Declaration) -> Option<()> {
        let syntax = self.syntax;
        if syntax.has_qualifier(declaration, "uniform") || syntax.is_input(declaration) {
            return Some(());
        }
        for id in declaration.variables.clone() {
            let variable = &syntax.variables[id];
            let value = match variable.initializer {
                Some(initializer) => self.evaluate_expression(initializer)?,
                None => {
                    vec![Signal::from_constant(0.0); self.count_scalars(self.types.get_variable_type(id))?]
                }
            };
            self.step_count += value.len();
            self.variables.insert(variable.name, VariableSlot { value, mask: self.mask });
        }
        Some(())
    }

    /// Returns the active lanes in which `condition` is true.
    pub fn evaluate_condition(&mut self, condition: ExpressionId) -> Option<LaneMask> {
        let signal = self.evaluate_expression(condition)?.pop()?;
        self.frame.condition = self.frame.condition.with_signal(&signal);
        Some(self.mask & signal.lanes.compute_mask(|value| value != 0.0))
    }

    fn get_statement(&self, first_token: usize) -> Option<&'a Statement> {
        self.statements.get(&first_token).copied()
    }

    /// Lists the statements directly inside the braces that `tokens` starts and ends with.
    fn list_statements(&self, tokens: Range<usize>) -> Vec<&'a Statement> {
        let first = self.get_statement(tokens.start + 1);
        std::iter::successors(first, |statement| self.get_statement(statement.tokens.end)).collect()
    }

    fn execute_block(&mut self, tokens: Range<usize>) -> Option<()> {
        self.list_statements(tokens).into_iter().try_for_each(|statement| self.execute_statement(statement))
    }

    fn execute_statement(&mut self, statement: &'a Statement) -> Option<()> {
        if self.mask == 0 {
            return Some(());
        }
        self.step_count += 1;
        self.run_nested_action(|interpreter| interpreter.execute_kind(statement))
    }

    fn execute_kind(&mut self, statement: &'a Statement) -> Option<()> {
        let start = statement.tokens.start;
        match statement.kind {
            StatementKind::Block => self.execute_block(statement.tokens.clone())?,
            StatementKind::Declaration => self.declare_variables(self.declarations.get(&start).copied()?)?,
            StatementKind::Expression(expression) => drop(self.evaluate_expression(expression)?),
            StatementKind::If { condition } => self.execute_if(statement, condition)?,
            StatementKind::Loop { condition, step, body } => {
                if self.syntax.get_text(start) == "for" {
                    self.execute_statement(self.get_statement(start + 2)?)?;
                }
                let is_do_loop = self.syntax.get_text(start) == "do";
                self.execute_loop(condition, step, &self.syntax.statements[body], is_do_loop)?;
            }
            StatementKind::Switch { selector } => self.execute_switch(statement, selector)?,
            StatementKind::Return(expression) => {
                if let Some(expression) = expression {
                    let value = self.evaluate_expression(expression)?;
                    let previous = self.frame.result.take();
                    self.frame.result = Some(match previous {
                        Some(previous) => self.select_values(self.mask, &value, &previous),
                        None => self.select_values(LaneMask::MAX, &value, &value),
                    });
                }
                self.mask = 0;
            }
            StatementKind::Jump => {
                let target = match self.syntax.get_text(start) {
                    "break" => &mut self.frame.break_mask,
                    "continue" => &mut self.frame.continue_mask,
                    _ => &mut self.discard_mask,
                };
                *target |= std::mem::take(&mut self.mask);
            }
            StatementKind::Case(_) | StatementKind::Empty => {}
        }
        Some(())
    }

    /// Selects `if_set` in the lanes of `mask` and `if_clear` in the other lanes.
    pub fn select_values(&self, mask: LaneMask, if_set: &SignalList, if_clear: &SignalList) -> SignalList {
        let pairs = if_set.iter().zip(if_clear);
        pairs.map(|(if_set, if_clear)| if_set.select_lanes(if_clear, mask, self.frame.condition)).collect()
    }

    fn execute_if(&mut self, statement: &Statement, condition: ExpressionId) -> Option<()> {
        let true_mask = self.evaluate_condition(condition)?;
        let false_mask = self.mask & !true_mask;
        let branch = self.get_statement(self.syntax.get_tokens(condition).end + 1)?;
        self.mask = true_mask;
        self.execute_statement(branch)?;
        let surviving_mask = std::mem::replace(&mut self.mask, false_mask);
        if branch.tokens.end < statement.tokens.end {
            self.execute_statement(self.get_statement(branch.tokens.end + 1)?)?;
        }
        self.mask |= surviving_mask;
        Some(())
    }

    fn execute_loop(
        &mut self,
        condition: Option<ExpressionId>,
        step: Option<ExpressionId>,
        body: &'a Statement,
        is_do_loop: bool,
    ) -> Option<()> {
        let outer_break_mask = std::mem::take(&mut self.frame.break_mask);
        let outer_continue_mask = std::mem::take(&mut self.frame.continue_mask);
        let mut is_first = true;
        while self.mask != 0 && (is_first || self.step_count <= SOFT_STEP_LIMIT) {
            if let Some(condition) = condition.filter(|_| !(is_do_loop && is_first)) {
                let true_mask = self.evaluate_condition(condition)?;
                self.frame.break_mask |= self.mask & !true_mask;
                self.mask = true_mask;
            }
            self.execute_statement(body)?;
            self.mask |= std::mem::take(&mut self.frame.continue_mask);
            if let Some(step) = step.filter(|_| self.mask != 0) {
                self.evaluate_expression(step)?;
            }
            is_first = false;
        }
        self.mask |= std::mem::replace(&mut self.frame.break_mask, outer_break_mask);
        self.frame.continue_mask = outer_continue_mask;
        Some(())
    }

    fn execute_switch(&mut self, statement: &Statement, selector: ExpressionId) -> Option<()> {
        let signal = self.evaluate_expression(selector)?.pop()?;
        self.frame.condition = self.frame.condition.with_signal(&signal);
        let children = self.list_statements(self.syntax.get_tokens(selector).end + 1..statement.tokens.end);
        let mut entry_masks = vec![0; children.len()];
        let mut unmatched_mask = self.mask;
        for (child, entry_mask) in children.iter().zip(&mut entry_masks) {
            if let StatementKind::Case(Some(label)) = child.kind {
                let label = self.evaluate_expression(label)?.pop()?.lanes.get(0);
                *entry_mask = unmatched_mask & signal.lanes.compute_mask(|value| value == label);
                unmatched_mask &= !*entry_mask;
            }
        }
        let outer_break_mask = std::mem::take(&mut self.frame.break_mask);
        self.mask = 0;
        for (child, entry_mask) in children.into_iter().zip(entry_masks) {
            self.mask |= entry_mask;
            if child.kind == StatementKind::Case(None) {
                self.mask |= std::mem::take(&mut unmatched_mask);
            }
            self.execute_statement(child)?;
        }
        self.mask |= unmatched_mask | std::mem::replace(&mut self.frame.break_mask, outer_break_mask);
        Some(())
    }
}
