//! Workarounds for constructs that browsers accept and some drivers reject.

use super::TokenRewriter;
use crate::glsl::syntax::{ExpressionKind, Scope, StatementKind};
use crate::glsl::types::{Scalar, TypeTable};

/// Replaces `list.length()` with its value, because NVIDIA does not treat it as a constant.
pub fn inline_array_lengths(types: &TypeTable, rewriter: &mut TokenRewriter) {
    let syntax = types.syntax;
    for (expression, info) in syntax.expressions.iter().zip(&types.info) {
        if let ExpressionKind::Length { owner } = expression.kind
            && let Some(length) = info.value
            // Other rewrites may insert code between brackets.
            && syntax.get_tokens(owner).all(|token| !matches!(syntax.get_text(token), "(" | "?" | ","))
        {
            rewriter.replace_tokens(expression.tokens.clone(), length.to_string());
        }
    }
}

/// Replaces overflowing literals such as `1e40`, which are infinity in a browser and an error on NVIDIA.
pub fn replace_infinite_literals(types: &TypeTable, rewriter: &mut TokenRewriter) {
    for (expression, info) in types.syntax.expressions.iter().zip(&types.info) {
        if matches!(expression.kind, ExpressionKind::Literal) && info.value == Some(f64::INFINITY) {
            rewriter.replace_tokens(expression.tokens.clone(), "uintBitsToFloat(0x7f800000u)");
        }
    }
}

/// Clamps non-constant indices, as browsers do. Otherwise NVIDIA rejects some and crashes on others.
pub fn clamp_indices(types: &TypeTable, rewriter: &mut TokenRewriter) {
    let syntax = types.syntax;
    for expression in &syntax.expressions {
        if let ExpressionKind::Index { owner, index } = expression.kind
            && let Some(count) = types.get_type(owner).count_elements()
            && matches!(types.get_type(index).get_scalar_type(), Some(Scalar::Int | Scalar::Uint))
            && !types.info[index].is_constant
        {
            rewriter.wrap_tokens(syntax.get_tokens(index), "clamp(int((", format!(")), 0, {})", count - 1));
        }
    }
}

/// Passes a swizzle output argument through a copy, as the specification defines. NVIDIA fails on some calls that
/// write to a swizzle, such as `mirror(p.xz);`.
pub fn copy_written_swizzles(types: &TypeTable, rewriter: &mut TokenRewriter) {
    let syntax = types.syntax;
    for statement in &syntax.statements {
        if let StatementKind::Expression(call) = statement.kind
            && let [argument] = types.find_output_arguments(call)[..]
            // Only the first argument is copied, which preserves the evaluation order.
            && syntax.get_tokens(argument).start == statement.tokens.start + 2
            && let ExpressionKind::Field { owner } = syntax.expressions[argument].kind
            && let ExpressionKind::Name(Some(_)) = syntax.expressions[owner].kind
            && types.get_type(owner).get_vector_size().is_some()
            && types.get_type(argument).get_vector_size() > Some(1)
        {
            let tokens = syntax.get_tokens(argument);
            let swizzle = rewriter.words[tokens.clone()].concat();
            let copy =
                format!("{{ {} glyphtoy_copy = {swizzle}; ", types.get_type(argument).format_name(syntax));
            rewriter.replace_tokens(tokens, "glyphtoy_copy");
            rewriter.wrap_tokens(statement.tokens.clone(), copy, format!(" {swizzle} = glyphtoy_copy; }}"));
        }
    }
}

/// Removes declarations with no declarator, such as `mediump float;`, and a `;` after a function.
pub fn drop_empty_declarations(types: &TypeTable, rewriter: &mut TokenRewriter) {
    let syntax = types.syntax;
    for declaration in &syntax.declarations {
        let is_empty = syntax.get_variables(declaration).is_empty()
            && syntax.get_text(declaration.type_name.token) != "struct"
            && syntax.get_text(declaration.tokens.end) == ";"
            && !types.resolve_type(&declaration.type_name).is_unknown();
        match declaration.scope {
            Scope::Global if is_empty => {
                rewriter.remove_tokens(declaration.tokens.start..declaration.tokens.end + 1)
            }
            Scope::Block | Scope::Clause if is_empty => rewriter.remove_tokens(declaration.tokens.clone()),
            Scope::Global | Scope::Block | Scope::Clause | Scope::Parameter | Scope::Field => {}
        }
    }
    for &semicolon in &syntax.stray_semicolons {
        rewriter.remove_tokens(semicolon..semicolon + 1);
    }
}
