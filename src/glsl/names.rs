//! Prefixes user-declared names, so that they cannot collide with a driver's reserved words.
//!
//! Each driver reserves words that browsers allow (`packed`, `char`, `noise2`, `fma`), and no list of them is
//! complete.

use smol_str::{SmolStr, format_smolstr};

use super::lexer::TokenKind;
use super::syntax::ExpressionKind;
use super::types::{TypeTable, parse_swizzle};
use super::vocabulary::{WordKind, classify_word};

/// The prefix of user-declared names. It does not end in `_`, because names that contain `__` are reserved.
pub const PREFIX: &str = "glyphtoyUser";

/// Returns `name` as it is passed to the driver.
pub fn mangle_name(name: &str) -> SmolStr {
    // `v.xy` may be a swizzle or a field, so such names are not prefixed. No driver reserves them.
    if name.starts_with("gl_") || parse_swizzle(name).is_some() {
        return name.into();
    }
    let mut mangled = format_smolstr!("{PREFIX}{name}");
    while mangled.contains("__") {
        mangled = mangled.replace("__", &format!("_{PREFIX}_")).into();
    }
    mangled
}

/// Restores the user's names in `text` from a driver.
pub fn demangle_names(text: &str) -> String {
    text.replace(PREFIX, "")
}

/// Returns the text of each token as it is passed to the driver.
///
/// A user function with a built-in function's name is also prefixed, as are the calls that resolve to it.
/// Unprefixed, it would hide all built-in overloads on Mesa.
pub fn mangle_tokens(types: &TypeTable) -> Vec<SmolStr> {
    let syntax = types.syntax;
    let mut is_user_function = vec![false; syntax.tokens.len()];
    for function in &syntax.functions {
        is_user_function[function.name] = true;
    }
    for (expression, info) in syntax.expressions.iter().zip(&types.info) {
        let constructs_structure =
            matches!(expression.kind, ExpressionKind::Construct { .. }) && info.value_type.is_structure();
        is_user_function[expression.tokens.start] |= info.callee.is_some() || constructs_structure;
    }

    let mut words = Vec::with_capacity(syntax.tokens.len());
    let mut layout_end = 0;
    for (index, token) in syntax.tokens.iter().enumerate() {
        if token.has_text("layout") && syntax.get_text(index + 1) == "(" {
            layout_end = syntax.closers[index + 1];
        }
        let is_user_name = token.kind == TokenKind::Word
            && index >= layout_end
            && match classify_word(&token.text) {
                None => true,
                Some(WordKind::Function | WordKind::Es3Function) => {
                    is_user_function[index] || syntax.get_text(index + 1) != "("
                }
                Some(WordKind::Keyword | WordKind::Qualifier | WordKind::ValueType | WordKind::OtherType) => {
                    false
                }
            };
        words.push(if is_user_name { mangle_name(&token.text) } else { token.text.clone() });
    }
    words
}
