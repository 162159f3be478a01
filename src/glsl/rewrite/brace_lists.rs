//! Rewrites brace initializers, which need GLSL 4.20, as constructor calls: `{1., 2.}` becomes `float[](1., 2.)`.

use smol_str::{SmolStr, format_smolstr};

use crate::glsl::syntax::ExpressionKind;
use crate::glsl::types::TypeTable;

/// Rewrites each brace list in `words`, the output text of each token. A list that an earlier rewrite removed is
/// skipped.
pub fn convert_to_constructors(types: &TypeTable, words: &mut [SmolStr]) {
    let syntax = types.syntax;
    for (id, expression) in syntax.expressions.iter_with_ids() {
        let ExpressionKind::BraceList { type_name, is_column, elements } = &expression.kind else { continue };
        let (open, close) = (expression.tokens.start, expression.tokens.end - 1);
        if words[open].is_empty() {
            continue;
        }
        let name = match type_name.structure.and_then(|structure| syntax.structures[structure].name) {
            Some(name_token) => words[name_token].to_string(),
            None if elements.len() == 1 && !type_name.is_aggregate() => String::new(),
            None if *is_column => types.get_type(id).format_built_in(),
            None => syntax.get_text(type_name.token).into(),
        };
        words[open] = format_smolstr!("{name}{}(", if type_name.array.is_some() { "[]" } else { "" });
        words[close] = ")".into();
        if syntax.get_text(close - 1) == "," {
            words[close - 1] = SmolStr::default();
        }
    }
}
