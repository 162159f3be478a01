//! Inserts the calls that record values into a pass's tokens.
//!
//! A prelude must define these functions:
//!
//! - `bool glyphtoy_note(float slot, T value)`, for the type of each slot: called when a point executes.
//! - `void glyphtoy_round(float slot, float rounds)`: called when the last recorded loop starts an iteration.
//! - `void glyphtoy_discard()`, which replaces `discard` and sets `bool glyphtoy_discarded`.
//! - `void glyphtoy_prepare()` and `vec4 glyphtoy_finish(vec4 color)`, called before and after the entry point.

use super::points::{Candidate, RecordPlacement};
use crate::base::source::Span;
use crate::glsl::preprocess::{Hooks, Token, Unit, tokenize_generated};
use crate::glsl::rewrite::{Insertions, brace_lists};
use crate::glsl::syntax::Syntax;
use crate::glsl::types::TypeTable;

/// A discarded pixel keeps executing, as on a GPU, so that its neighbors' derivatives stay valid. All loops exit
/// after this many further iterations, so that a loop that only `discard` exits terminates.
const MAX_ITERATIONS_AFTER_DISCARD: usize = 1024;

pub fn instrument_unit(unit: &Unit, types: &TypeTable, candidates: &[Candidate], prelude: &str) -> Unit {
    let syntax = types.syntax;
    let mut insertions = Insertions::default();
    let mut before_entry = String::new();
    for candidate in candidates {
        insert_record_calls(syntax, candidate, &mut insertions, &mut before_entry);
    }
    if unit.tokens.iter().any(|token| token.has_text("discard")) {
        let check =
            format!("{{ if (glyphtoy_discarded && glyphtoy_late++ > {MAX_ITERATIONS_AFTER_DISCARD}) break;");
        for body in syntax.list_loop_bodies() {
            insertions.wrap_tokens(body, check.as_str(), "}");
        }
    }

    let site = unit.tokens.last().map_or(Span::default(), |token| token.site);
    let mut tokens = tokenize_generated(&format!("{prelude} int glyphtoy_late = 0;"), site);
    apply_insertions(types, &insertions, &mut tokens);
    tokens.extend(tokenize_generated(
        &format!("void glyphtoy_begin() {{ glyphtoy_prepare(); {before_entry} }}"),
        site,
    ));
    let hooks = Hooks { position: None, start: Some("glyphtoy_begin"), finish: Some("glyphtoy_finish") };
    let mut instrumented = Unit::from_tokens(tokens, unit.entry, hooks);
    instrumented.has_camera = unit.has_camera;
    instrumented
}

fn insert_record_calls(
    syntax: &Syntax,
    candidate: &Candidate,
    insertions: &mut Insertions,
    before_entry: &mut String,
) {
    let Candidate { point, value, .. } = candidate;
    let mut calls = Vec::new();
    for (slot, floats) in (point.first_slot..).zip(&candidate.slots) {
        calls.push(format!("glyphtoy_note({slot}.0, {floats})"));
    }
    let record_calls = calls.join(", ");
    match candidate.placement.clone() {
        RecordPlacement::BeforeEntry => *before_entry += &format!("{record_calls};"),
        RecordPlacement::After(tokens) => insertions.wrap_tokens(tokens, "", format!("{record_calls};")),
        RecordPlacement::AfterDiscarded(tokens) => {
            insertions.wrap_tokens(tokens, "(", format!(", {record_calls})"))
        }
        RecordPlacement::AfterSaved { tokens, temporary, saved_type: held_type } => {
            let Some(function) = syntax.find_function_at(tokens.start) else { return };
            let function = &syntax.functions[function];
            let declaration = format!("{} {temporary};", held_type.format_name(syntax));
            match &function.body {
                // Inside the body, a parameter may shadow the struct's name.
                Some(body) if !held_type.is_structure() => {
                    insertions.wrap_tokens(body.start..body.start + 1, "", declaration);
                }
                _ => insertions.wrap_tokens(function.tokens.clone(), declaration, ""),
            }
            insertions.wrap_tokens(
                tokens,
                format!("({temporary} = ("),
                format!("), {record_calls}, {temporary})"),
            );
        }
        RecordPlacement::Zero(tokens) => {
            insertions.wrap_tokens(tokens, "", format!("= ({record_calls}, {value})"))
        }
        RecordPlacement::Loop { statement: whole, body } => {
            insertions.wrap_tokens(whole, format!("{{ float {value} = 0.0; {record_calls};"), "}");
            insertions.wrap_tokens(
                body,
                format!("{{ glyphtoy_round({}.0, ++{value});", point.first_slot),
                "}",
            );
        }
    }
}

fn apply_insertions(types: &TypeTable, insertions: &Insertions, tokens: &mut Vec<Token>) {
    let original = types.syntax.tokens;
    let mut words: Vec<_> = original.iter().map(|token| token.text.clone()).collect();
    // An insertion may put an initializer inside an expression, where a brace list is invalid.
    brace_lists::convert_to_constructors(types, &mut words);
    let mut insertions = insertions.list_sorted().into_iter().peekable();
    for (index, token) in original.iter().enumerate() {
        while let Some(before) = insertions.next_if(|next| next.token == index && !next.is_after) {
            tokens.extend(tokenize_generated(before.code, token.site));
        }
        if token.has_text("discard") {
            tokens.extend(tokenize_generated("glyphtoy_discard()", token.site));
        } else if words[index] != token.text {
            tokens.extend(tokenize_generated(&words[index], token.site));
        } else {
            tokens.push(token.clone());
        }
        while let Some(after) = insertions.next_if(|next| next.token == index) {
            tokens.extend(tokenize_generated(after.code, token.site));
        }
    }
}
