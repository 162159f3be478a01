//! Evaluates expressions, and reads and writes parts of variables.

use std::rc::Rc;

use super::host_inputs::estimate_call;
use super::interpreter::{FRAG_COLOR_KEY, Interpreter};
use super::operators::{apply_operator, convert_scalar};
use super::signal::{Accuracy, LaneMask, Lanes, Signal, SignalList};
use crate::glsl::lexer::{parse_float, parse_integer};
use crate::glsl::syntax::{ExpressionId, ExpressionKind, Function};
use crate::glsl::types::{ArrayLength, BaseType, Scalar, Type, parse_swizzle};

/// The scalars that a field or an index selects in some lanes.
struct Projection {
    mask: LaneMask,
    offsets: Vec<usize>,
}

/// The target of an assignment. An index that varies by lane produces several projections.
struct Lvalue {
    key: usize,
    projections: Vec<Projection>,
}

impl Interpreter<'_> {
    pub fn evaluate_expression(&mut self, id: ExpressionId) -> Option<SignalList> {
        let value = self.run_nested_action(|interpreter| interpreter.evaluate_kind(id))?;
        self.step_count += value.len().min(16) + value.len() / 16;
        Some(value)
    }

    fn evaluate_kind(&mut self, id: ExpressionId) -> Option<SignalList> {
        let (syntax, types) = (self.syntax, self.types);
        let expression = &syntax.expressions[id];
        let first_token = &syntax.tokens[expression.tokens.start];
        match expression.kind {
            ExpressionKind::Literal => Some(vec![self.evaluate_literal(id, false)?]),
            ExpressionKind::Name(_) => match self.find_variable_key(id) {
                Some(key) => Some(self.variables[&key].value.clone()),
                None => Some(self.read_host_input(first_token, self.count_scalars(types.get_type(id))?)),
            },
            ExpressionKind::Group(inner) => self.evaluate_expression(inner),
            ExpressionKind::Call { ref arguments } => self.evaluate_call(id, arguments),
            ExpressionKind::Construct { ref arguments, .. }
            | ExpressionKind::BraceList { elements: ref arguments, .. } => {
                self.construct_value(types.get_type(id), arguments)
            }
            ExpressionKind::Field { owner } | ExpressionKind::Index { owner, .. } => {
                let value = self.evaluate_expression(owner)?;
                let projections = self.list_projections(id, owner)?;
                self.project_value(&value, &projections)
            }
            ExpressionKind::Length { owner } => match types.get_type(owner).array? {
                ArrayLength::Known(length) => Some(vec![Signal::from_constant(length as f64)]),
                ArrayLength::Unknown => None,
            },
            ExpressionKind::Unary { operand } => {
                let scalar = types.get_type(id).get_scalar_type()?;
                let apply = |signal: Rc<Signal>| match first_token.text.as_str() {
                    "-" => signal.multiply_by_signal(&Signal::from_constant(-1.0)),
                    "!" => signal.map(|value| 1.0 - value),
                    "~" => convert_scalar(&signal.map(|value| -1.0 - value), scalar),
                    _ => signal,
                };
                Some(self.evaluate_expression(operand)?.into_iter().map(apply).collect())
            }
            ExpressionKind::Increment { target } => {
                let is_prefix = syntax.get_tokens(target).start > expression.tokens.start;
                let operator = if is_prefix { &first_token.text } else { syntax.get_operator_after(target) };
                let step = Signal::from_constant(if operator == "++" { 1.0 } else { -1.0 });
                let lvalue = self.resolve_lvalue(target)?;
                let old_value = self.load_value(&lvalue)?;
                let new_value: SignalList = old_value.iter().map(|signal| signal.add_signal(&step)).collect();
                self.store_value(&lvalue, &new_value)?;
                Some(if is_prefix { new_value } else { old_value })
            }
            ExpressionKind::Binary { left, right } => {
                let (operator, left_value) =
                    (syntax.get_operator_after(left), self.evaluate_expression(left)?);
                let mask = self.mask;
                if matches!(operator, "&&" | "||") {
                    self.mask &=
                        left_value.first()?.lanes.compute_mask(|value| (value != 0.0) == (operator == "&&"));
                }
                let right_value = self.evaluate_expression(right)?;
                self.mask = mask;
                apply_operator(
                    operator,
                    (&left_value, types.get_type(left)),
                    (&right_value, types.get_type(right)),
                )
            }
            ExpressionKind::Assign { target, value: source } => {
                let lvalue = self.resolve_lvalue(target)?;
                let mut value = self.evaluate_expression(source)?;
                let operator = syntax.get_operator_after(target).strip_suffix('=')?;
                if !operator.is_empty() {
                    let old_value = self.load_value(&lvalue)?;
                    value = apply_operator(
                        operator,
                        (&old_value, types.get_type(target)),
                        (&value, types.get_type(source)),
                    )?;
                }
                self.store_value(&lvalue, &value)?;
                Some(value)
            }
            ExpressionKind::Conditional { condition, if_true, if_false } => {
                self.evaluate_conditional(condition, if_true, if_false)
            }
            ExpressionKind::Sequence { left, right } => {
                self.evaluate_expression(left).and_then(|_| self.evaluate_expression(right))
            }
        }
    }

    /// Evaluates the literal `id`. `is_float_context` is whether an integer literal may be replaced by a float.
    fn evaluate_literal(&self, id: ExpressionId, is_float_context: bool) -> Option<Rc<Signal>> {
        let token = &self.syntax.tokens[self.syntax.get_tokens(id).start];
        let scalar = self.types.get_type(id).get_scalar_type()?;
        let value = match scalar {
            Scalar::Bool => f64::from(token.has_text("true")),
            Scalar::Float => parse_float(&token.text)?.into(),
            Scalar::Int => parse_integer(&token.text)?.cast_signed().into(),
            Scalar::Uint => parse_integer(&token.text)?.into(),
        };
        let lanes = Lanes::splat(value * self.scales.get(&token.origin).unwrap_or(&1.0));
        // A macro's integer may also be used where only an integer compiles.
        let is_scalable = scalar == Scalar::Float || is_float_context && token.site == token.origin;
        let factors = self.create_factors(token, is_scalable);
        Some(Rc::new(Signal { factors, ..Signal::new(lanes, Accuracy::Exact) }))
    }

    fn evaluate_conditional(
        &mut self,
        condition: ExpressionId,
        if_true: ExpressionId,
        if_false: ExpressionId,
    ) -> Option<SignalList> {
        let (mask, outer_condition) = (self.mask, self.frame.condition);
        let true_mask = self.evaluate_condition(condition)?;
        let value = if true_mask == 0 || true_mask == mask {
            let value = self.evaluate_expression(if true_mask == 0 { if_false } else { if_true })?;
            self.select_values(LaneMask::MAX, &value, &value)
        } else {
            self.mask = true_mask;
            let true_value = self.evaluate_expression(if_true)?;
            self.mask = mask & !true_mask;
            let false_value = self.evaluate_expression(if_false)?;
            self.select_values(true_mask, &true_value, &false_value)
        };
        (self.mask, self.frame.condition) = (mask, outer_condition);
        Some(value)
    }

    fn construct_value(&mut self, value_type: Type, arguments: &[ExpressionId]) -> Option<SignalList> {
        let mut scalars = Vec::new();
        for &argument in arguments {
            if let ExpressionKind::Literal = self.syntax.expressions[argument].kind {
                scalars.push(
                    self.evaluate_literal(argument, value_type.get_scalar_type() == Some(Scalar::Float))?,
                );
            } else {
                scalars.extend(self.evaluate_expression(argument)?);
            }
        }
        let size = self.count_scalars(value_type)?;
        let Some(scalar) = value_type.get_scalar_type() else { return Some(scalars) };
        let scalars: SignalList = scalars.iter().map(|signal| convert_scalar(signal, scalar)).collect();
        let source_base = self.types.get_type(*arguments.first()?).base;
        let BaseType::Matrix { rows, .. } = value_type.base else {
            return Some(scalars.into_iter().cycle().take(size).collect());
        };
        let get_element = |index: usize| {
            let (column, row) = (index / rows, index % rows);
            match source_base {
                BaseType::Matrix { columns, rows } if column < columns && row < rows => {
                    scalars.get(column * rows + row).cloned()
                }
                BaseType::Matrix { .. } => Some(Signal::from_constant(f64::from(column == row))),
                _ if scalars.len() > 1 => scalars.get(index).cloned(),
                _ if column == row => scalars.first().cloned(),
                _ => Some(Signal::from_constant(0.0)),
            }
        };
        (0..size).map(get_element).collect()
    }

    fn evaluate_call(&mut self, id: ExpressionId, arguments: &[ExpressionId]) -> Option<SignalList> {
        let (syntax, types) = (self.syntax, self.types);
        let output_arguments = types.find_output_arguments(id);
        let mut values = Vec::new();
        let mut outputs = Vec::new();
        for (index, &argument) in arguments.iter().enumerate() {
            if output_arguments.contains(&argument) {
                let lvalue = self.resolve_lvalue(argument)?;
                values.push(self.load_value(&lvalue)?);
                outputs.push((index, lvalue));
            } else {
                values.push(self.evaluate_expression(argument)?);
            }
        }
        let result_size = self.count_scalars(types.get_type(id))?;
        let Some(callee) = types.info[id].callee else {
            if let Some((_, lvalue)) = outputs.first() {
                // Only `modf` has an output parameter.
                let integers: SignalList = values[0].iter().map(|signal| signal.map(f64::trunc)).collect();
                self.store_value(lvalue, &integers)?;
            }
            let result = self.call_builtin(id, &values, result_size);
            return Some(result.unwrap_or_else(|| estimate_call(&values, result_size)));
        };
        let declaration = &syntax.functions[callee];
        let name_token = &syntax.tokens[declaration.name];
        if name_token.is_generated() {
            return Some(estimate_call(&values, result_size));
        }
        let function = self.find_definition(declaration)?;
        let result = self.call_function(function, values)?;
        for (index, lvalue) in outputs {
            let parameter = syntax.get_variables(&syntax.declarations[function.parameters[index]]).first()?;
            let value = self.variables.get(&parameter.name)?.value.clone();
            self.store_value(&lvalue, &value)?;
        }
        Some(result)
    }

    /// Returns the key in `variables` of the name `id`, or `None` for a host input.
    fn find_variable_key(&self, id: ExpressionId) -> Option<usize> {
        let expression = &self.syntax.expressions[id];
        let key = match expression.kind {
            ExpressionKind::Name(Some(variable)) => self.syntax.variables[variable].name,
            _ if self.syntax.get_text(expression.tokens.start) == "gl_FragColor" => FRAG_COLOR_KEY,
            _ => return None,
        };
        self.variables.contains_key(&key).then_some(key)
    }

    /// Lists the projections that the field or index expression `id` selects from the scalars of `owner`.
    fn list_projections(&mut self, id: ExpressionId, owner: ExpressionId) -> Option<Vec<Projection>> {
        let (syntax, types) = (self.syntax, self.types);
        let (owner_type, size) = (types.get_type(owner), self.count_scalars(types.get_type(id))?);
        if let ExpressionKind::Index { index, .. } = syntax.expressions[id].kind {
            let signal = self.evaluate_expression(index)?.pop()?;
            self.frame.condition = self.frame.condition.with_signal(&signal);
            let last_element = self.count_scalars(owner_type)?.checked_div(size)?.checked_sub(1)?;
            let clamp_index = |value: f64| (value as usize).min(last_element);
            let mut projections = Vec::new();
            let mut remaining_mask = LaneMask::MAX;
            while remaining_mask != 0 {
                let element = clamp_index(signal.lanes.get(remaining_mask.trailing_zeros() as usize));
                let mask = signal.lanes.compute_mask(|value| clamp_index(value) == element);
                projections
                    .push(Projection { mask, offsets: (element * size..(element + 1) * size).collect() });
                remaining_mask &= !mask;
            }
            self.step_count += projections.len() * size;
            return Some(projections);
        }
        let name = syntax.get_text(syntax.get_tokens(id).end - 1);
        let offsets = if let BaseType::Structure(structure) = owner_type.base {
            let fields = syntax.structures[structure].fields.iter();
            let preceding = fields.take_while(|&&field| syntax.get_name(field) != name);
            let start: usize = preceding
                .map(|&field| self.count_scalars(types.get_variable_type(field)))
                .sum::<Option<_>>()?;
            (start..start + size).collect()
        } else {
            parse_swizzle(name)?
        };
        Some(vec![Projection { mask: LaneMask::MAX, offsets }])
    }

    fn project_value(&self, value: &SignalList, projections: &[Projection]) -> Option<SignalList> {
        let mut result: Option<SignalList> = None;
        for Projection { mask, offsets } in projections {
            let part = offsets.iter().map(|&offset| value.get(offset).cloned()).collect::<Option<_>>()?;
            result = Some(match result {
                Some(previous) => self.select_values(*mask, &part, &previous),
                None => part,
            });
        }
        result
    }

    fn resolve_lvalue(&mut self, id: ExpressionId) -> Option<Lvalue> {
        let id = self.syntax.strip_parentheses(id);
        let (ExpressionKind::Field { owner } | ExpressionKind::Index { owner, .. }) =
            self.syntax.expressions[id].kind
        else {
            let key = self.find_variable_key(id)?;
            let offsets: Vec<usize> = (0..self.variables[&key].value.len()).collect();
            self.step_count += offsets.len() / 16;
            return Some(Lvalue { key, projections: vec![Projection { mask: LaneMask::MAX, offsets }] });
        };
        let Lvalue { key, projections: outer_projections } =
            self.run_nested_action(|interpreter| interpreter.resolve_lvalue(owner))?;
        let mut projections = Vec::new();
        for inner in self.list_projections(id, owner)? {
            for outer in outer_projections.iter().filter(|outer| outer.mask & inner.mask != 0) {
                let offsets = inner.offsets.iter().map(|&offset| outer.offsets.get(offset).copied());
                let offsets = offsets.collect::<Option<_>>()?;
                projections.push(Projection { mask: outer.mask & inner.mask, offsets });
            }
        }
        Some(Lvalue { key, projections })
    }

    fn load_value(&self, lvalue: &Lvalue) -> Option<SignalList> {
        self.project_value(&self.variables[&lvalue.key].value, &lvalue.projections)
    }

    fn store_value(&mut self, lvalue: &Lvalue, value: &SignalList) -> Option<()> {
        let slot = self.variables.get_mut(&lvalue.key)?;
        for projection in &lvalue.projections {
            // Lanes in which the variable is out of scope need not keep their samples.
            let mask = projection.mask & self.mask;
            let mask = if slot.mask & !mask == 0 { LaneMask::MAX } else { mask };
            for (&offset, signal) in projection.offsets.iter().zip(value) {
                let target = slot.value.get_mut(offset)?;
                *target = signal.select_lanes(target, mask, self.frame.condition);
            }
        }
        Some(())
    }
}

impl<'a> Interpreter<'a> {
    /// Returns the function with a body that `declaration`, which may be a prototype, declares.
    fn find_definition(&self, declaration: &'a Function) -> Option<&'a Function> {
        if declaration.body.is_some() {
            return Some(declaration);
        }
        let syntax = self.syntax;
        let get_signature = |function: &Function| {
            let type_names = function.parameters.iter().map(|&id| &syntax.declarations[id].type_name);
            type_names.map(|name| self.types.resolve_type(name)).collect::<Vec<_>>()
        };
        syntax.functions.iter().find(|function| {
            function.body.is_some()
                && syntax.get_text(function.name) == syntax.get_text(declaration.name)
                && get_signature(function) == get_signature(declaration)
        })
    }
}
