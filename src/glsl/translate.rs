//! Translates a preprocessed pass to the GLSL that a driver or a browser compiles.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::browser;
use super::diagnostics::{TypedPass, UnknownName, explain_syntax_error};
use super::entry::{self, EntryCall};
use super::lexer::TokenKind;
use super::names::{self, mangle_name};
use super::preprocess::{Entry, Unit};
use super::rewrite::numbers::{self, Number};
use super::rewrite::pixel::{self, COLOR};
use super::rewrite::{TokenRewriter, initializers, operands, quirks, shims, uniform_declarations, zeroing};
use super::syntax::Syntax;
use super::types::TypeTable;
use super::uniforms::Uniform;
use crate::base::diagnostic::{Diagnostic, Place, Result};
use crate::base::source::{Source, Span};

/// The platform and variant that a shader is translated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// OpenGL 3.3 or later.
    Native,
    /// Like `Native`, but float literals and the view transform are uniforms, so that they change without a
    /// recompile.
    Tunable,
    /// Like `Native`, but with the view transform even if there is no camera. That adds 6% to a software driver's
    /// frame time.
    Supersampled,
    /// WebGL2.
    Browser,
}

pub const BROWSER_HEADER: &str = "#version 300 es\nprecision highp float;\nprecision highp int;\nprecision highp sampler2D;\n\
     precision highp sampler3D;\nprecision highp samplerCube;\nprecision highp sampler2DArray;\n";

/// NVIDIA compiles a probe two or three times slower if it unrolls loops. Other drivers ignore this pragma. `inline
/// none` would save far more, but miscompiles a fifth of real shaders.
const NO_UNROLLING: &str = "#pragma optionNV(unroll none)\n";

/// A complete fragment shader.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shader {
    /// The GLSL text. Each user token is on a separate line, so that a driver's line number identifies the token.
    /// Drivers' column numbers are unreliable.
    pub code: String,
    /// The literals that the shader reads from a uniform array, in array order.
    pub numbers: Vec<Number>,
    /// Whether the shader contains `discard`.
    pub discards: bool,
    /// Whether the shader is a probe, which reports the values of one pixel.
    pub is_probe: bool,
    /// The host uniforms that user-declared uniforms shadow. The host must not set them.
    pub shadowed_uniforms: Vec<String>,
    /// For [`Target::Browser`], the errors that browsers report even if a desktop driver accepts the code.
    pub browser_errors: Vec<Diagnostic>,
    /// The number of lines in `code` before the first user token.
    pub(super) header_lines: usize,
    /// The source span of each user token.
    pub(super) sites: Vec<Span>,
    /// An example of a call, by name, for each function that a directive declares.
    pub(super) example_calls: HashMap<String, String>,
    /// The undeclared names, which drivers rarely report clearly.
    pub(super) unknown_names: Vec<UnknownName>,
    /// If the text ends inside a declaration: the index of its last token, and the error to report.
    pub(super) truncation: Option<(usize, Diagnostic)>,
}

impl Shader {
    /// Returns a hash that is equal for shaders that compile to the same program.
    pub fn compute_hash(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.code.as_bytes())
    }

    /// Returns the location of the entry point, which is used for diagnostics about the whole shader.
    pub fn locate_entry(&self, sources: &[Source]) -> Place {
        let is_entry = |site: &&Span| entry::is_entry_name(site.get_text(sources));
        self.sites
            .iter()
            .find(is_entry)
            .or(self.sites.last())
            .copied()
            .unwrap_or_default()
            .to_location(sources)
    }
}

/// Translates `unit`, which may use the `provided` uniforms without declaring them. Appends any warnings to
/// `warnings`.
pub fn translate_unit(
    unit: &Unit,
    sources: &[Source],
    provided: &[Uniform],
    target: Target,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Shader> {
    let syntax = Syntax::parse(&unit.tokens, sources)?;
    let types = TypeTable::new(&syntax, provided);
    let mut rewriter = TokenRewriter::new(names::mangle_tokens(&types));
    let position_input = pixel::find_position_input(&syntax, sources)?;
    let resolution = position_input.map(|_| pixel::choose_resolution_name(&syntax));

    let words = unit.tokens.iter().filter(|token| token.kind == TokenKind::Word);
    let used: HashSet<&str> = words.map(|token| token.text.as_str()).chain(resolution).collect();
    let shadowed_uniforms = uniform_declarations::find_shadowed(&syntax, provided);
    let mut user_globals = syntax.collect_user_globals();
    user_globals.extend(shadowed_uniforms.iter().map(String::as_str));
    let is_required = |name: &str| used.contains(name) && !user_globals.contains(name);
    let mut uniforms: Vec<Uniform> =
        provided.iter().filter(|uniform| is_required(&uniform.name)).cloned().collect();
    warnings.extend(uniform_declarations::merge_provided(&syntax, &mut uniforms, &mut rewriter, sources)?);
    warnings.extend(uniform_declarations::check_unbound_channels(&syntax, &uniforms, sources));

    let has_view = unit.has_camera || matches!(target, Target::Tunable | Target::Supersampled);
    let mut position =
        unit.hooks.position.map_or("gl_FragCoord".into(), |hook| format!("{}()", mangle_name(hook)));
    if has_view {
        position = pixel::transform_position(&position);
    }
    let output = pixel::redirect_builtins(&syntax, &position, &mut rewriter);
    pixel::detach_inputs(&syntax, &mut rewriter);
    quirks::drop_empty_declarations(&types, &mut rewriter);
    operands::convert_void_to_bool(&types, &mut rewriter);

    let mut main = zeroing::zero_variables(&syntax, &mut rewriter)?;
    if let (Some(input), Some(resolution)) = (position_input, resolution) {
        let (input, resolution) = (mangle_name(syntax.get_name(input)), mangle_name(resolution));
        main += &format!(" {input} = {position}.xy / {resolution}.xy;");
    }
    main += &initializers::defer_non_constant_initializers(&types, &mut rewriter);
    let call = generate_entry_call(unit, &position, &output);
    main += &generate_main_body(unit, &call.statements, is_required(shims::ASSERT));

    let mut browser_errors = Vec::new();
    if target == Target::Browser {
        uniform_declarations::demote_initialized_uniforms(&syntax, &mut rewriter);
        let unrewritten = operands::pass_through_globals(&types, &mut rewriter);
        browser_errors = browser::find_errors(&types, &unrewritten, sources);
    } else {
        quirks::inline_array_lengths(&types, &mut rewriter);
        quirks::clamp_indices(&types, &mut rewriter);
        quirks::copy_written_swizzles(&types, &mut rewriter);
        quirks::replace_infinite_literals(&types, &mut rewriter);
    }
    let numbers =
        if target == Target::Tunable { numbers::lift_literals(&syntax, &mut rewriter) } else { Vec::new() };

    let mut code =
        String::from(if target == Target::Browser { BROWSER_HEADER } else { "#version 330 core\n" });
    if unit.is_probe {
        code += NO_UNROLLING;
    }
    code += &generate_host_declarations(target, &uniforms, numbers.len(), &used, is_required);
    if has_view {
        code += &format!("uniform vec4 {};\n", pixel::VIEW_UNIFORM);
    }
    code += &call.declarations;
    let header_lines = code.lines().count();
    rewriter.write_lines(&mut code);
    code += &format!("void main() {{{main} }}\n");
    Ok(Shader {
        code,
        numbers,
        discards: used.contains("discard"),
        is_probe: unit.is_probe,
        shadowed_uniforms,
        browser_errors,
        header_lines,
        sites: unit.tokens.iter().map(|token| token.site).collect(),
        example_calls: collect_example_calls(&syntax),
        truncation: syntax.truncated_at.map(|last| (last, explain_syntax_error(&syntax, last, sources))),
        unknown_names: TypedPass { types: &types, provided, trace: &unit.trace, sources }
            .find_unknown_names(),
    })
}

fn collect_example_calls(syntax: &Syntax) -> HashMap<String, String> {
    let generated =
        syntax.functions.iter().map(|item| &syntax.tokens[item.name]).filter(|item| item.is_generated());
    let names = generated.map(|token| token.text.as_str()).filter(|name| !name.starts_with("glyphtoy_"));
    names.filter_map(|name| Some((name.into(), syntax.format_example_call(name)?))).collect()
}

/// Generates the uniforms, functions and output that precede the user's code.
fn generate_host_declarations(
    target: Target,
    uniforms: &[Uniform],
    number_count: usize,
    used: &HashSet<&str>,
    is_required: impl Fn(&str) -> bool,
) -> String {
    let mut code = String::new();
    if target != Target::Browser && used.iter().any(|name| shims::is_packing(name)) {
        code += shims::PACKING;
    }
    for uniform in uniforms {
        code += &uniform.format_declaration(&mangle_name(&uniform.name));
        code.push('\n');
    }
    code += &shims::define_legacy_functions(|name| is_required(name).then(|| mangle_name(name).into()));
    if is_required(shims::ASSERT) {
        code += &shims::define_assert(&mangle_name(shims::ASSERT));
    }
    if number_count > 0 {
        code += &format!("uniform vec4 glyphtoy_numbers[{}];\n", number_count.div_ceil(4));
    }
    if target == Target::Tunable && used.contains("pow") {
        code += &shims::define_negative_base_pow();
    }
    code + &format!("out vec4 glyphtoy_output;\nvec4 {COLOR} = vec4(0);\n")
}

fn generate_entry_call(unit: &Unit, position: &str, output: &str) -> EntryCall {
    let entry = unit.entry.unwrap_or(Entry::MainImage);
    let function = mangle_name(entry.get_function_name());
    let build_call = |statements| EntryCall { declarations: String::new(), statements };
    match entry {
        Entry::Main => build_call(format!(" {function}(); {COLOR} = {output};")),
        Entry::MainImage | Entry::Macro => build_call(format!(" {function}({COLOR}, {position}.xy);")),
        // An instrumented cubemap pass is queried in pixels of its panorama image.
        Entry::Cubemap if unit.hooks.finish.is_some() => entry::call_for_panorama(&function, COLOR, position),
        Entry::Cubemap => entry::call_for_face(&function, COLOR, position),
        Entry::Sound | Entry::SoundOfTime => entry::call_for_sample(entry, &function, COLOR, position),
    }
}

/// Generates the statements that execute `call` and write the output color.
fn generate_main_body(unit: &Unit, call: &str, has_asserts: bool) -> String {
    let mut code = String::new();
    if let Some(hook) = unit.hooks.start {
        code += &format!(" {}();", mangle_name(hook));
    }
    code += call;
    if has_asserts {
        code += &shims::generate_assert_output(COLOR);
    }
    let finish = unit.hooks.finish.map_or_default(mangle_name);
    code + &format!(" glyphtoy_output = {finish}({COLOR});")
}
