//! Exports a sketch as Shadertoy tabs, with minimal changes to the user's GLSL.

mod channels;
mod curves;
mod inlining;
mod keyframes;
mod literals;
mod outline_functions;
mod pass;
mod sound_tab;
pub mod stock_media;
mod tabs;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::Serialize;
pub use tabs::TabName;

use crate::base::assets::InstalledFonts;
use crate::base::deadline::BakeTimeout;
use crate::base::diagnostic::{Diagnostic, Failure, Result, extend_unique};
use crate::base::source::Span;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::portable::find_macro_names;
use crate::inputs::control::Control;
use crate::sketch::Sketch;
use pass::{PassExporter, PassText};

/// The prefix of every exported tab.
pub const HEADER_PREFIX: &str = "// Shadertoy's ";

/// The Image tab for a sketch whose image pass is exported as a buffer.
const COPY_BUFFER_GLSL: &str = "void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  fragColor = texelFetch(iChannel0, ivec2(fragCoord), 0);
}
";

pub struct ExportOptions<'a> {
    /// The controls, including the accent and background. Each default is set to the current value.
    pub controls: &'a [Control],
    pub fonts: &'a dyn InstalledFonts,
    /// Replacement text for numeric literals, by span.
    pub numbers: &'a BTreeMap<Span, String>,
    /// The indices of the sources whose comments must not be published.
    pub secret_sources: &'a [usize],
    /// The timeout for computing one directive's outlines.
    pub timeout: BakeTimeout,
}

pub struct ShadertoyExport {
    /// The Image tab is last.
    pub tabs: Vec<ExportedTab>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone)]
pub struct ExportedTab {
    pub name: TabName,
    /// The setup instructions for each channel. The header comment of `text` repeats them.
    pub channel_setup: Vec<String>,
    pub text: String,
}

/// The generated code around a pass, excluding controls. A web page inserts the reader's edit into it.
#[derive(Serialize)]
pub struct TabFrame {
    name: String,
    /// The index of the pass's source.
    source: usize,
    prelude: String,
    appendix: String,
    /// The samplers whose reads must be rewritten as calls.
    texts: Vec<String>,
}

/// Exports `sketch`. Fails with an error for each feature that Shadertoy does not support.
pub fn export_sketch(sketch: &Sketch, options: &ExportOptions) -> Result<ShadertoyExport, Failure> {
    let names = tabs::assign_tabs(sketch)?;
    let mut warnings = Vec::new();
    let exporter =
        PassExporter { sketch, options, tabs: &names, declares_all: false, warnings: &mut warnings };
    let mut passes = export_passes(exporter)?;
    let common = extract_common(&mut passes);
    let mut others: Vec<TabName> = names.values().copied().filter(|&name| name != TabName::Image).collect();
    others.extend(common.is_some().then_some(TabName::Common));
    others.sort_unstable();
    let build_tab = |name: TabName, channel_setup: &[String], code: &str| {
        let listed = if name == TabName::Image { &others[..] } else { &[] };
        ExportedTab {
            name,
            channel_setup: channel_setup.to_vec(),
            text: format!("{}\n{}\n", format_header(name, channel_setup, listed), code.trim_matches('\n')),
        }
    };
    let mut tabs: Vec<ExportedTab> =
        passes.iter().map(|pass| build_tab(pass.name, &pass.channel_setup, &join_sections(pass))).collect();
    tabs.extend(common.map(|code| build_tab(TabName::Common, &[], &code)));
    let image_tab = passes.last().expect("a sketch has an image pass").name;
    if image_tab != TabName::Image {
        let channel_setup = format!("iChannel0: {image_tab}; filter nearest, wrap clamp");
        tabs.push(build_tab(TabName::Image, &[channel_setup], COPY_BUFFER_GLSL));
    }
    tabs.sort_by_key(|build_tab| build_tab.name);
    Ok(ShadertoyExport { tabs, warnings })
}

/// Returns the frame of each pass in order, or `None` if any pass needs further rewrites to run on Shadertoy.
pub fn build_frames(sketch: &Sketch, options: &ExportOptions) -> Option<Vec<TabFrame>> {
    let names = tabs::assign_tabs(sketch).ok()?;
    let options = &ExportOptions { controls: &[], ..*options };
    let exporter =
        PassExporter { sketch, options, tabs: &names, declares_all: true, warnings: &mut Vec::new() };
    let mut frames = Vec::new();
    for (pass, sketch_pass) in export_passes(exporter).ok()?.into_iter().zip(&sketch.passes) {
        if pass.is_rewritten || pass.name == TabName::Sound {
            return None;
        }
        let PassText { name, prelude, appendix, text_samplers: texts, .. } = pass;
        frames.push(TabFrame {
            name: name.to_string(),
            source: sketch_pass.source,
            prelude,
            appendix,
            texts,
        });
    }
    Some(frames)
}

fn export_passes(mut exporter: PassExporter) -> Result<Vec<PassText>, Failure> {
    let mut passes = Vec::new();
    let mut errors = Vec::new();
    for pass in &exporter.sketch.passes {
        match exporter.export_pass(pass) {
            Ok(text) => passes.push(text),
            Err(Failure(found)) => extend_unique(&mut errors, found),
        }
    }
    if errors.is_empty() { Ok(passes) } else { Err(Failure(errors)) }
}

fn format_header(name: TabName, channel_setup: &[String], other_tabs: &[TabName]) -> String {
    let mut comment = format!("{HEADER_PREFIX}{name} tab, exported by Glyphtoy.\n");
    if !other_tabs.is_empty() {
        let names: Vec<String> = other_tabs.iter().map(TabName::to_string).collect();
        comment += &format!("// It needs these tabs too: {}.\n", names.join(", "));
    }
    if !channel_setup.is_empty() {
        comment += "// Set its channels, under the editor, like this:\n";
    }
    for line in channel_setup {
        comment += &format!("//   {line}\n");
    }
    comment
}

/// Joins the sections of `pass`, with the user's header comments first.
fn join_sections(pass: &PassText) -> String {
    let body = pass.body.text.trim_matches('\n');
    let (header, code) = body.split_at(inlining::find_header_end(body));
    let mut paragraphs = vec![header, &pass.prelude, code, &pass.appendix];
    for paragraph in &mut paragraphs {
        *paragraph = paragraph.trim_matches('\n');
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}

/// Removes a leading include that two or more passes all share, and returns its text for the Common tab.
fn extract_common(passes: &mut [PassText]) -> Option<String> {
    let common = passes.first()?.body.leading_include.as_ref()?.text.clone();
    let macros = find_macro_names(&common);
    let can_share = |pass: &PassText| {
        let Some(include) = &pass.body.leading_include else { return false };
        // Shadertoy also compiles the Common tab separately, with few uniforms, and inserts it before the prelude.
        let mut prelude_words = lex_text(&pass.prelude).filter(|lexeme| lexeme.kind == TokenKind::Word);
        include.text == common
            && include.sources.is_disjoint(&pass.dependent_sources)
            && !prelude_words.any(|word| macros.contains(&&pass.prelude[word.bytes]))
    };
    if passes.len() < 2 || !passes.iter().all(can_share) {
        return None;
    }
    for pass in passes {
        let include = pass.body.leading_include.take()?;
        let (before, after) = (&pass.body.text[..include.bytes.start], &pass.body.text[include.bytes.end..]);
        pass.body.text = format!(
            "{before}{}",
            if before.ends_with("\n\n") { after.trim_start_matches('\n') } else { after }
        );
    }
    Some(common)
}
