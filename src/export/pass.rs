//! Exports one pass as the text of a tab: its settings, the user's code, then any curves.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::ExportOptions;
use super::channels::{self, ChannelBinding};
use super::inlining::{self, InlinedPass};
use super::keyframes;
use super::literals::{self, sanitize_comment};
use super::outline_functions::{self, OutlineFunctions, SampledText};
use super::sound_tab;
use super::tabs::{self, TabName, TabsByPass};
use crate::bake::field::Method;
use crate::base::diagnostic::{Diagnostic, Failure, Result, extend_unique};
use crate::base::rgb::Rgb;
use crate::glsl::lexer::lex_text;
use crate::glsl::portable::{self, PortContext, PortedPass, ReadKind, SoundTiming, TextRead};
use crate::glsl::uniforms::{Uniform, parse_channel_index};
use crate::inputs::content::{Content, Outlines, RESOLUTION};
use crate::inputs::control::{Control, ControlKind};
use crate::inputs::sampler::Filter;
use crate::sketch::{Sketch, SketchInput, SketchPass};
use crate::timeline::CAMERA;

/// The sections of a tab, in order.
pub struct PassText {
    pub name: TabName,
    /// One setup instruction for each channel.
    pub channel_setup: Vec<String>,
    /// The declarations that replace directives and host uniforms.
    pub prelude: String,
    pub body: InlinedPass,
    pub appendix: String,
    /// The sources whose code reads a uniform, or calls a directive's function.
    pub dependent_sources: HashSet<usize>,
    /// The samplers whose reads were rewritten as calls.
    pub text_samplers: Vec<String>,
    /// Whether the code needed any other rewrite.
    pub is_rewritten: bool,
}

/// An input that is exported as curves.
struct OutlinedInput<'a> {
    input: &'a SketchInput,
    outlines: Outlines,
}

pub struct PassExporter<'a> {
    pub sketch: &'a Sketch,
    pub options: &'a ExportOptions<'a>,
    pub tabs: &'a TabsByPass,
    /// Whether to also declare the unused functions and constants of shapes and texts.
    pub declares_all: bool,
    pub warnings: &'a mut Vec<Diagnostic>,
}

impl PassExporter<'_> {
    pub fn export_pass(&mut self, pass: &SketchPass) -> Result<PassText, Failure> {
        let sketch = self.sketch;
        let tab = self.tabs[&tabs::get_pass_key(pass)];
        let user_tokens = || pass.unit.tokens.iter().filter(|token| !token.is_generated());
        let words: HashSet<&str> = user_tokens().map(|token| token.text.as_str()).collect();
        let mut outlined = Vec::new();
        let mut sampled = Vec::new();
        for input in &pass.inputs {
            let mut found = None;
            if let Content::Baked(baked) = &input.bound.content {
                found = baked
                    .spec
                    .build_outlines(self.options.fonts, self.options.timeout.start_deadline())
                    .map_err(|error| self.locate_diagnostic(input, error))?;
            }
            match found {
                Some(outlines) => outlined.push(OutlinedInput { input, outlines }),
                None => sampled.push(input),
            }
        }
        let channels = channels::assign_channels(sketch, tab, &sampled, &words, self.tabs)?;

        let names: Vec<&str> = outlined.iter().map(|item| item.input.bound.name.as_str()).collect();
        let mut samplers = Vec::new();
        for OutlinedInput { input, outlines } in &outlined {
            let name = input.get_sampler_name();
            match outlines {
                Outlines::Texture { .. } => samplers.push(name),
                Outlines::Shape { .. } => {
                    if let Some(token) = user_tokens().find(|token| token.has_text(name)) {
                        let error = Diagnostic::error(format!(
                            "`{name}` cannot be exported to Shadertoy, where a shape has no texture"
                        ));
                        return Err(error.at(token.site.to_location(&sketch.sources)).into());
                    }
                }
            }
        }
        let provided = sketch.list_uniforms(pass);
        let mut aliases = self.build_aliases(&provided, &channels, &outlined);
        let mut timing = SoundTiming::default();
        let mut animation = String::new();
        if tab == TabName::Sound {
            sound_tab::add_aliases(&mut aliases);
            timing = sound_tab::compute_timing(sketch);
            for track in &sketch.timeline.tracks {
                let value = track.sample_value(0.0, sketch.period);
                aliases.insert(track.name.clone(), keyframes::format_value(track.interpolation, value));
            }
        } else {
            animation = self.generate_animation(pass, tab, &words, &mut aliases)?;
        }
        let context = PortContext {
            provided: &provided,
            aliases: &aliases,
            timing,
            setup_function: (!animation.is_empty()).then_some(keyframes::UPDATE_FUNCTION),
            text_samplers: &samplers,
            reserved_names: &outline_functions::collect_reserved_names(&names),
        };
        let mut ported = portable::port_pass(&pass.unit, &sketch.sources, &context)?;
        let is_read = |edit: &String| samplers.iter().any(|sampler| *edit == format!("{sampler}At"));
        let is_rewritten =
            !ported.tail.is_empty() || !ported.edits.values().all(|edit| edit.is_empty() || is_read(edit));
        if self.declares_all {
            mark_all_used(&outlined, &mut ported);
        }
        for (span, number) in self.options.numbers {
            let edit = ported.edits.entry(*span).or_insert_with(|| span.get_text(&sketch.sources).into());
            *edit = edit.replacen(span.get_text(&sketch.sources), number, 1);
        }
        self.check_host_values(pass, &ported, &sampled)?;

        let mut functions = OutlineFunctions::default();
        let mut declarations = Vec::new();
        for OutlinedInput { input, outlines } in &outlined {
            let declared = self.declare_input(input, outlines, &ported, &mut functions);
            declarations.push(declared.map_err(|error| self.locate_diagnostic(input, error))?);
        }
        let has_shape = outlined.iter().any(|item| matches!(item.outlines, Outlines::Shape { .. }));
        let names_struct = has_shape && (words.contains("ShapePart") || words.contains("ShapeNearest"));
        let settings = self.generate_constants(&ported.used) + &ported.head;
        let mut paragraphs = vec![animation, settings, functions.generate_structs(names_struct)];
        paragraphs.append(&mut declarations);
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        let prelude = paragraphs.join("\n");

        let body = inlining::inline_pass(sketch, pass.source, &ported.edits, self.options.secret_sources);
        let appendix = build_appendix(&ported.tail, &functions.generate_appendix(), &[&prelude, &body.text]);
        let is_dependent = |word: &str| {
            provided.iter().any(|uniform| uniform.name == word)
                || names.iter().any(|name| word.starts_with(name))
        };
        let dependent = user_tokens().filter(|token| is_dependent(&token.text));
        Ok(PassText {
            name: tab,
            channel_setup: channels
                .iter()
                .map(|channel| format!("iChannel{}: {}", channel.index, channel.description))
                .collect(),
            prelude,
            body,
            appendix,
            dependent_sources: dependent.map(|token| token.site.source as usize).collect(),
            text_samplers: samplers.into_iter().map(String::from).collect(),
            is_rewritten,
        })
    }

    fn locate_diagnostic(&self, input: &SketchInput, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.at(input.span.to_location(&self.sketch.sources))
    }

    fn generate_animation(
        &self,
        pass: &SketchPass,
        tab: TabName,
        words: &HashSet<&str>,
        aliases: &mut BTreeMap<String, String>,
    ) -> Result<String> {
        let sketch = self.sketch;
        let span = sketch.keyframes.first().map_or_default(|keyframe| keyframe.time_span);
        let code = if pass.unit.has_camera && tab != TabName::Image {
            Err(Diagnostic::error("the camera cannot be exported for an image pass that reads itself")
                .help("move the feedback into a separate `@buffer` file"))
        } else {
            keyframes::generate_code(&sketch.timeline, words, pass.unit.has_camera, aliases)
        };
        code.map_err(|error| error.at(span.to_location(&sketch.sources)))
    }

    /// Returns the Shadertoy expression for each name that Shadertoy lacks.
    fn build_aliases(
        &self,
        provided: &[Uniform],
        channels: &[ChannelBinding],
        outlined: &[OutlinedInput],
    ) -> BTreeMap<String, String> {
        let mut aliases = BTreeMap::new();
        let mut time = "iTime".to_owned();
        if let Some(period) = self.sketch.period {
            time = format!("mod(iTime, {})", literals::format_float(period));
            aliases.insert("iTime".into(), time.clone());
        }
        let period = self.sketch.period.map(literals::format_float);
        aliases.insert(
            "iLoopPhase".into(),
            period.as_ref().map_or("0.0".into(), |period| format!("fract(iTime / {period})")),
        );
        aliases.insert("iLoopDuration".into(), period.unwrap_or("0.0".into()));
        aliases.insert(CAMERA.into(), "vec4(0, 0, 1, 0)".into());
        // A directive may shadow `iLoopPhase`, `iLoopDuration` or `iCamera`.
        aliases.retain(|name, _| {
            provided.iter().any(|uniform| uniform.name == *name && uniform.host_value.is_some())
        });
        aliases.insert("iGlobalTime".into(), time.clone());
        aliases.insert("u_time".into(), time);
        aliases.insert("u_resolution".into(), "iResolution.xy".into());
        aliases.insert("u_mouse".into(), "iMouse.xy".into());
        for ChannelBinding { index, input, .. } in channels {
            if parse_channel_index(&input.bound.name).is_none() {
                aliases.insert(input.bound.name.clone(), format!("iChannel{index}"));
            }
            if let Some(name) = input.find_companion_name(RESOLUTION) {
                aliases.insert(name, format!("vec2(textureSize(iChannel{index}, 0))"));
            }
        }

        let mut sizes: Vec<String> = (0..4).map(|index| format!("iChannelResolution[{index}]")).collect();
        for OutlinedInput { input, outlines } in outlined {
            if let (Some(index), Outlines::Texture { grid, .. }) =
                (parse_channel_index(&input.bound.name), outlines)
            {
                sizes[index] =
                    format!("vec3({}, {}, {})", grid.extent.width, grid.extent.height, grid.extent.layers);
                aliases.insert("iChannelResolution".into(), format!("vec3[4]({})", sizes.join(", ")));
            }
        }
        aliases
    }

    /// Rejects a uniform that Shadertoy cannot provide, and warns about a uniform that behaves differently on
    /// Shadertoy.
    fn check_host_values(
        &mut self,
        pass: &SketchPass,
        ported: &PortedPass,
        sampled: &[&SketchInput],
    ) -> Result<()> {
        for input in sampled {
            for companion in &input.uniforms[1..] {
                if ported.used.contains(companion.name.as_str())
                    && !companion.name.ends_with(RESOLUTION.suffix)
                {
                    return Err(channels::build_unsupported_error(
                        self.sketch,
                        input,
                        &format!("which has no `{}`", companion.name),
                    ));
                }
            }
        }
        let pointer = pass.unit.tokens.iter().rfind(|token| token.has_text("u_mouse"));
        if let Some(token) = pointer.filter(|_| ported.used.contains("u_mouse")) {
            let warning = Diagnostic::warning(
                "on Shadertoy, `u_mouse` is updated only while a mouse button is pressed",
            );
            extend_unique(self.warnings, [warning.at(token.site.to_location(&self.sketch.sources))]);
        }
        Ok(())
    }

    /// Generates constants for the controls and colors in `used`.
    fn generate_constants(&self, used: &BTreeSet<String>) -> String {
        let controls = self.options.controls.iter().filter(|control| {
            used.contains(&control.name) && self.sketch.timeline.find_control_track(&control.name).is_none()
        });
        controls.map(format_constant).collect()
    }

    /// Generates the constants and prototypes that replace a shape or a text.
    fn declare_input(
        &mut self,
        input: &SketchInput,
        outlines: &Outlines,
        ported: &PortedPass,
        functions: &mut OutlineFunctions,
    ) -> Result<String> {
        let name = &input.bound.name;
        let deadline = self.options.timeout.start_deadline();
        let (prototypes, metadata) = match outlines {
            Outlines::Shape { artwork, metadata } => {
                (functions.add_shape(name, artwork, &ported.used, deadline)?, metadata)
            }
            Outlines::Texture { grid, method, spread, metadata } => {
                let reads = ported.text_reads.iter().filter(|read| read.sampler == *name);
                let forms: Vec<_> = reads.map(|read| read.form).collect();
                if !forms.is_empty() && matches!(method, Method::Msdf | Method::Fh | Method::Ssedt) {
                    let message =
                        format!("on Shadertoy, `{name}` is the exact distance regardless of its `method=`");
                    extend_unique(
                        self.warnings,
                        [self.locate_diagnostic(input, Diagnostic::warning(message))],
                    );
                }
                let sampler = input.bound.sampler;
                (
                    functions.add_text(
                        &SampledText { name, grid, method: *method, spread: *spread, sampler, forms },
                        deadline,
                    )?,
                    metadata,
                )
            }
        };
        let warnings: Vec<_> =
            metadata.warnings.iter().map(|warning| self.locate_diagnostic(input, warning.clone())).collect();
        extend_unique(self.warnings, warnings);

        let mut code = String::new();
        for companion in &metadata.companions {
            let Some(name) =
                input.find_companion_name(companion.uniform).filter(|name| ported.used.contains(name))
            else {
                continue;
            };
            let value = match companion.uniform.glsl_type {
                "int" => companion.value[0].to_string(),
                "float" => literals::format_float(companion.value[0]),
                _ => literals::format_vector(&companion.value),
            };
            code += &format!("const {} {name} = {value};\n", companion.uniform.glsl_type);
        }
        code += &prototypes;
        if code.is_empty() {
            return Ok(code);
        }
        let directive = input.span.get_text(&self.sketch.sources).trim_start_matches(['/', ' ', '\t']);
        Ok(format!("// From {}\n{code}", sanitize_comment(directive)))
    }
}

fn mark_all_used(outlined: &[OutlinedInput], ported: &mut PortedPass) {
    for OutlinedInput { input, .. } in outlined {
        let name = &input.bound.name;
        ported.used.extend(input.uniforms.iter().map(|uniform| uniform.name.to_string()));
        ported.used.extend(outline_functions::SHAPE_SUFFIXES.map(|suffix| format!("{name}{suffix}")));
        ported.text_reads.insert(TextRead { sampler: name.clone(), form: ReadKind::Position });
        if input.bound.sampler.filter != Filter::Mipmap {
            ported.text_reads.insert(TextRead { sampler: name.clone(), form: ReadKind::Level });
        }
    }
}

fn format_constant(control: &Control) -> String {
    let Control { name, default: value, .. } = control;
    match &control.kind {
        ControlKind::Slider { min, max, .. } => {
            format!("const float {name} = {:?};  // from {min} to {max}\n", value[0])
        }
        ControlKind::Select { options } => {
            let labels: Vec<String> =
                (0..).zip(options).map(|(index, label)| format!("{index}: {label}")).collect();
            format!("const int {name} = {};  // {}\n", value[0], sanitize_comment(&labels.join(", ")))
        }
        ControlKind::Color => format!("const vec3 {name} = {};\n", literals::format_color(Rgb(*value))),
    }
}

/// Joins `entry` and `curves`, and undefines the macros of the `earlier` texts that would affect `curves`.
fn build_appendix(entry: &str, curves: &str, earlier: &[&str]) -> String {
    let mut code = if entry.is_empty() { String::new() } else { format!("\n{entry}") };
    if curves.is_empty() {
        return code;
    }
    code += "\n// ---- The outlines, and the distance to them ----\n\n";
    let words: HashSet<&str> = lex_text(curves).map(|lexeme| &curves[lexeme.bytes]).collect();
    let macros: BTreeSet<&str> = earlier.iter().flat_map(|text| portable::find_macro_names(text)).collect();
    for name in macros.into_iter().filter(|name| words.contains(name)) {
        code += &format!("#undef {name}\n");
    }
    code + curves
}
