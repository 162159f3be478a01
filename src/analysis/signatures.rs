//! Signature help: the overloads of the call at the caret, and the active argument.

use std::ops::Range;
use std::path::Path;

use super::caret::Caret;
use super::project::Project;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::preprocess::find_preprocessor_lines;
use crate::glsl::reference::{self, CallSignature};
use crate::glsl::symbols::Referent;

pub struct CallSignatures {
    pub overloads: Vec<CallSignature>,
    /// Index of the best-matching overload.
    pub active_overload: usize,
    pub active_argument: usize,
    pub help: &'static str,
}

/// A bracket that is unclosed at the caret.
struct OpenCall {
    /// Range of the identifier before the bracket, if it is a parenthesis.
    name: Option<Range<usize>>,
    comma_count: usize,
}

pub fn find_signatures(project: &Project, file: &Path, offset: usize) -> Option<CallSignatures> {
    let caret = Caret::from_offset(project, file, offset).filter(|caret| !caret.is_in_comment())?;
    let symbols = caret.resolve_symbols();
    // A constructor such as `vec2(` has no signatures, so the enclosing call is used.
    for call in find_open_calls(&caret.get_text()[..caret.offset]).into_iter().rev() {
        let Some(word) = call.name else { continue };
        let name = &caret.get_text()[word.clone()];
        let mut signatures = CallSignatures {
            overloads: Vec::new(),
            active_overload: 0,
            active_argument: call.comma_count,
            help: "",
        };
        let mut resolved = None;
        if let Some(signature) = find_macro_signature(&caret, word.clone()) {
            signatures.overloads.push(signature);
        } else {
            let referent = symbols.find_referent(caret.make_span(word));
            for (id, definition) in
                symbols.definitions.iter().enumerate().filter(|(_, definition)| definition.name == name)
            {
                if referent == Referent::Defined(id) {
                    resolved = Some(signatures.overloads.len());
                }
                signatures.overloads.extend(definition.signature.clone());
            }
            if let Some(built_in) = reference::find_function(name) {
                signatures.overloads.extend(built_in.signatures);
                signatures.help = built_in.help;
            }
        }
        let has_enough_parameters = |&index: &usize| {
            signatures
                .overloads
                .get(index)
                .is_some_and(|overload| overload.parameters.len() > call.comma_count)
        };
        signatures.active_overload = resolved
            .into_iter()
            .chain(0..signatures.overloads.len())
            .find(has_enough_parameters)
            .unwrap_or(0);
        if !signatures.overloads.is_empty() {
            return Some(signatures);
        }
    }
    None
}

/// Returns the brackets that are unclosed at the end of `before`, outermost first.
fn find_open_calls(before: &str) -> Vec<OpenCall> {
    let mut open: Vec<OpenCall> = Vec::new();
    let mut last_word = None;
    for lexeme in lex_text(before) {
        match lexeme.kind {
            TokenKind::Word => last_word = Some(lexeme.bytes),
            TokenKind::Punctuation => {
                let name = last_word.take();
                match &before[lexeme.bytes] {
                    "(" => open.push(OpenCall { name, comma_count: 0 }),
                    "[" => open.push(OpenCall { name: None, comma_count: 0 }),
                    ")" | "]" => drop(open.pop()),
                    ";" | "{" | "}" => open.clear(),
                    "," => open.last_mut().into_iter().for_each(|call| call.comma_count += 1),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    open
}

fn find_macro_signature(caret: &Caret, word: Range<usize>) -> Option<CallSignature> {
    let name = caret.find_macro(word)?;
    let text = caret.analyzed.get_source_text(name.source as usize);
    let line = find_preprocessor_lines(text)
        .into_iter()
        .find(|line| line.bytes.contains(&name.to_byte_range().start))?;
    let parameters =
        line.parse_definition(text)?.parameters?.into_iter().map(|bytes| text[bytes].into()).collect();
    Some(CallSignature { head: caret.analyzed.get_text(name).into(), parameters })
}
