//! Rewrites a shader's fragment inputs and outputs: the pixel position and the output color.

use std::ops::Range;

use smol_str::SmolStr;

use super::TokenRewriter;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Source;
use crate::glsl::names::mangle_name;
use crate::glsl::syntax::{Declaration, ExpressionKind, Syntax, VariableId};

/// The variable that holds the color until `main` ends.
pub const COLOR: &str = "glyphtoy_color";

/// The `vec4` uniform with the [`ViewTransform`](crate::timeline::ViewTransform) of the pixel's position.
pub const VIEW_UNIFORM: &str = "glyphtoy_view";

/// Returns the GLSL expression for the `vec4` `position` after the view transform. The expression calls no
/// function, so it is valid wherever `gl_FragCoord` is.
pub fn transform_position(position: &str) -> String {
    let view = VIEW_UNIFORM;
    format!("vec4(mat2({view}.xy, -{view}.y, {view}.x) * {position}.xy + {view}.zw, {position}.zw)")
}

/// The name by which generated code reads the untransformed `gl_FragCoord`.
const RAW_POSITION: &str = "glyphtoy_true_position";

/// Replaces `gl_FragCoord` with `position`, and makes the outputs plain variables. Returns the color variable's
/// name.
pub fn redirect_builtins(syntax: &Syntax, position: &str, rewriter: &mut TokenRewriter) -> SmolStr {
    for (token, word) in syntax.tokens.iter().zip(&mut rewriter.words) {
        if token.has_text("gl_FragCoord") {
            *word = position.into();
        } else if token.has_text(RAW_POSITION) {
            *word = "gl_FragCoord".into();
        } else if token.has_text("gl_FragColor") {
            *word = COLOR.into();
        }
    }
    for tokens in find_frag_data_uses(syntax) {
        rewriter.replace_tokens(tokens, COLOR);
    }
    match find_user_output(syntax) {
        Some(output) => {
            rewriter.remove_tokens(output.get_qualifier_range());
            mangle_name(syntax.get_text(syntax.get_variables(output)[0].name))
        }
        None => COLOR.into(),
    }
}

/// Returns the token range of each `gl_FragData[0]`.
pub fn find_frag_data_uses(syntax: &Syntax) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (start, run) in syntax.tokens.windows(4).enumerate() {
        if run[0].has_text("gl_FragData")
            && run[1].has_text("[")
            && run[2].has_text("0")
            && run[3].has_text("]")
        {
            found.push(start..start + 4);
        }
    }
    found
}

/// Finds the user's `out vec4` declaration.
pub fn find_user_output<'a>(syntax: &'a Syntax) -> Option<&'a Declaration> {
    syntax
        .iter_globals()
        .find(|global| syntax.has_qualifier(global, "out") && syntax.get_variables(global).len() == 1)
}

/// Finds the input that receives the pixel's position in 0..1. Fails if the shader reads any other input.
pub fn find_position_input(syntax: &Syntax, sources: &[Source]) -> Result<Option<VariableId>> {
    let mut found = None;
    for expression in &syntax.expressions {
        let ExpressionKind::Name(Some(variable)) = expression.kind else { continue };
        let declaration = syntax.get_declaration(variable);
        if found == Some(variable) || !syntax.is_input(declaration) {
            continue;
        }
        let is_vec2 = syntax.get_text(declaration.type_name.token) == "vec2"
            && syntax.variables[variable].array.is_none();
        if found.is_some() || !is_vec2 {
            let name = syntax.variables[variable].name;
            let message = format!("there is no vertex shader to set `{}`", syntax.get_text(name));
            return Err(Diagnostic::error(message)
                .at(syntax.locate_tokens(name..name + 1, sources))
                .help("a shader may read one vec2 input, which is the pixel's position from 0 to 1"));
        }
        found = Some(variable);
    }
    Ok(found)
}

/// Converts the input declarations to global variables by removing their qualifiers.
pub fn detach_inputs(syntax: &Syntax, rewriter: &mut TokenRewriter) {
    for declaration in syntax.iter_globals().filter(|global| syntax.is_input(global)) {
        rewriter.remove_tokens(declaration.get_qualifier_range());
    }
}

/// Returns the name of a resolution uniform that the user's globals do not shadow.
pub fn choose_resolution_name(syntax: &Syntax) -> &'static str {
    if syntax.collect_user_globals().contains("iResolution") { "u_resolution" } else { "iResolution" }
}
