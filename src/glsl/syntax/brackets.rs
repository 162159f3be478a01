//! Matches brackets. Drivers report a missing bracket far from its location, often inside the generated wrapper.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::source::Source;
use crate::glsl::preprocess::Token;

/// Returns the index of the closing bracket for each opening bracket. Other tokens map to their own index.
pub fn match_brackets(tokens: &[Token], sources: &[Source]) -> Result<Vec<usize>> {
    let build_error = |index: usize, reason: &str| {
        Diagnostic::error(format!("this `{}` {reason}", tokens[index].text))
            .at(tokens[index].site.to_location(sources))
    };
    let mut closers: Vec<usize> = (0..tokens.len()).collect();
    let mut open: Vec<usize> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let opener = match token.text.as_str() {
            "(" | "[" | "{" => {
                open.push(index);
                limits::NESTING
                    .check_amount(open.len(), "this bracket")
                    .map_err(|error| error.at(token.site.to_location(sources)))?;
                continue;
            }
            ")" => "(",
            "]" => "[",
            "}" => "{",
            _ => continue,
        };
        match open.pop() {
            Some(innermost) if tokens[innermost].has_text(opener) => closers[innermost] = index,
            Some(innermost) if !tokens[innermost].has_text("{") => {
                return Err(build_error(innermost, "is not closed"));
            }
            _ => return Err(build_error(index, "has no matching opening bracket")),
        }
    }
    match open.pop() {
        Some(innermost) => Err(build_error(innermost, "is not closed")),
        None => Ok(closers),
    }
}
