//! Converts one shader's passes to files, with directives for their channels.

use std::collections::BTreeMap;
use std::path::Path;

use super::export::{self, ExportedInput, ExportedPass, ExportedShader};
use super::media::{MediaKind, StockFile, StockInput};
use super::sanitize_file_name;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::source::normalize_text;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::inputs;

const CUBE_FILE: &str = "cube-a.glsl";
const SOUND_FILE: &str = "sound.glsl";

/// The fallback cubemap pass for a shader that reads Cube A but has no such tab.
const BLACK_CUBE: &str =
    "void mainCubemap(out vec4 fragColor, in vec2 fragCoord, in vec3 rayOri, in vec3 rayDir) {
  fragColor = vec4(0.0);
}
";

fn format_buffer_name(index: usize) -> String {
    format!("buffer-{}.glsl", char::from(b'a' + index as u8))
}

/// The files of one converted shader.
pub struct ConvertedShader {
    /// File contents by file name.
    pub texts: BTreeMap<String, String>,
    /// Media that the shader reads and that are missing from its directory.
    pub missing_media: Vec<StockFile>,
}

pub struct Converter<'a> {
    shader: &'a ExportedShader,
    /// The output directory.
    directory: &'a Path,
    use_placeholders: bool,
    /// The buffer passes, in execution order.
    buffers: Vec<&'a ExportedPass>,
    reads_cube_pass: bool,
    required_media: Vec<StockFile>,
}

impl<'a> Converter<'a> {
    pub fn new(shader: &'a ExportedShader, directory: &'a Path, use_placeholders: bool) -> Self {
        let buffers = shader.passes.iter().filter(|pass| pass.kind == "buffer").collect();
        Self {
            shader,
            directory,
            use_placeholders,
            buffers,
            reads_cube_pass: false,
            required_media: Vec::new(),
        }
    }

    fn iter_passes(&self, kind: &'a str) -> impl Iterator<Item = &'a ExportedPass> + use<'a> {
        self.shader.passes.iter().filter(move |pass| pass.kind == kind)
    }

    fn format_title(&self) -> String {
        self.shader.info.name.replace(char::is_control, " ")
    }

    pub fn convert_shader(mut self) -> Result<ConvertedShader> {
        limits::PASSES.check_amount(self.buffers.len() + 1, "the export")?;
        let Some(image) = self.iter_passes("image").next() else {
            return Err(Diagnostic::error(format!("\"{}\" has no image pass", self.format_title())));
        };
        let mut texts: BTreeMap<String, String> = BTreeMap::new();
        for pass in self.iter_passes("common") {
            *texts.entry("common.glsl".into()).or_default() += &sanitize_code(&pass.code);
        }
        for (index, pass) in self.buffers.clone().into_iter().enumerate() {
            texts.insert(format_buffer_name(index), self.convert_pass(pass, "")?);
        }
        let mut audio_directive = String::new();
        if let Some(pass) = self.iter_passes("sound").next() {
            texts.insert(SOUND_FILE.into(), self.convert_pass(pass, "")?);
            audio_directive = format!("// @audio iSoundTab \"{SOUND_FILE}\"\n");
        }
        texts.insert("image.glsl".into(), self.convert_pass(image, &audio_directive)?);
        if let Some(pass) = self.iter_passes("cubemap").next() {
            texts.insert(CUBE_FILE.into(), self.convert_pass(pass, "")?);
        } else if self.reads_cube_pass {
            texts.insert(CUBE_FILE.into(), BLACK_CUBE.into());
        }

        for text in texts.values_mut() {
            text.insert_str(0, &self.format_attribution());
        }
        self.required_media.retain(|file| !self.directory.join(&file.path).exists());
        Ok(ConvertedShader { texts, missing_media: self.required_media })
    }

    /// Returns the pass's code, preceded by its channel directives, `other_directives` and the include of the
    /// Common tab.
    fn convert_pass(&mut self, pass: &ExportedPass, other_directives: &str) -> Result<String> {
        let mut header = String::new();
        for input in &pass.inputs {
            // A sound pass is rendered before the first frame, so its time-varying inputs read 0.
            let is_static =
                matches!(input.get_kind(), "texture" | "volume" | "cubemap") && !self.is_cube_pass(input);
            if pass.kind != "sound" || is_static {
                header += &self.format_directive(input)?;
            }
        }
        header += other_directives;
        if self.iter_passes("common").next().is_some() {
            header += "#include \"common.glsl\"\n";
        }
        if !header.is_empty() {
            header.push('\n');
        }
        Ok(header + &sanitize_code(&pass.code))
    }

    fn format_attribution(&self) -> String {
        let export::ShaderInfo { id, username, .. } = &self.shader.info;
        format!(
            "// \"{}\" by {}.\n// https://www.shadertoy.com/view/{}\n\
             // Unless its author says otherwise, Shadertoy licenses it under CC BY-NC-SA 3.0.\n\n",
            self.format_title(),
            username.replace(char::is_control, " "),
            sanitize_file_name(id)
        )
    }

    fn is_cube_pass(&self, input: &ExportedInput) -> bool {
        self.iter_passes("cubemap").any(|pass| is_source_pass(pass, input))
            || input.get_path().contains("/previz/cubemap")
    }

    /// Returns the directive line that binds `input`, or an empty string if the channel reads 0.
    fn format_directive(&mut self, input: &ExportedInput) -> Result<String> {
        let Ok(channel @ 0..4) = input.channel.parse::<u8>() else {
            let value = input.channel.escape_debug();
            return Err(Diagnostic::error(format!("invalid channel `{value}`: expected 0 to 3")));
        };
        let sampler = &input.sampler;
        let flip = format_option("flip", &sampler.vflip, &["true", "false"]);
        let srgb = format_option("srgb", &sampler.srgb, &["true"]);
        let (directive, operand) = match input.get_kind() {
            "keyboard" => ("keyboard", String::new()),
            "buffer" => {
                let Some(index) = self.buffers.iter().position(|pass| is_source_pass(pass, input)) else {
                    return Ok(String::new());
                };
                ("buffer", format!(" \"{}\" order={}", format_buffer_name(index), index + 1))
            }
            "cubemap" if self.is_cube_pass(input) => {
                self.reads_cube_pass = true;
                // Shadertoy draws the cubemap pass after all buffer passes.
                ("cubemap", format!(" \"{CUBE_FILE}\" order={}", self.buffers.len() + 1))
            }
            "cubemap" => ("cubemap", self.require_media(MediaKind::Cubemap, input) + &flip + &srgb),
            "texture" => ("texture", self.require_media(MediaKind::Texture, input) + &flip + &srgb),
            "volume" => ("volume", self.require_media(MediaKind::Volume, input) + &srgb),
            "video" => ("video", self.require_media(MediaKind::Video, input) + &flip + &srgb),
            "webcam" => ("video", format!(" camera{flip}{srgb}")),
            "music" | "musicstream" => ("audio", self.require_media(MediaKind::Music, input) + " loop=true"),
            "mic" => ("audio", " mic".into()),
            kind => {
                let (title, kind) = (self.format_title(), kind.escape_debug());
                let message = format!("\"{title}\" has an unknown input type `{kind}` on iChannel{channel}");
                return Err(Diagnostic::error(message));
            }
        };
        let filter = format_option("filter", &sampler.filter, &["nearest", "linear", "mipmap"]);
        let wrap = format_option("wrap", &sampler.wrap, &["clamp", "repeat"]);
        Ok(format!("// @{directive} iChannel{channel}{operand}{filter}{wrap}\n"))
    }

    /// Records the files that `input` reads, and returns the directive argument with their path.
    fn require_media(&mut self, kind: MediaKind, input: &ExportedInput) -> String {
        let mut stock = StockInput::new(kind, input.get_path(), false);
        if self.use_placeholders && !self.directory.join(&stock.path).exists() {
            stock = StockInput::new(kind, input.get_path(), true);
        }
        for file in stock.files {
            if !self.required_media.contains(&file) {
                self.required_media.push(file);
            }
        }
        format!(" \"{}\"", stock.path)
    }
}

fn is_source_pass(pass: &ExportedPass, input: &ExportedInput) -> bool {
    pass.outputs.iter().any(|output| output.id == input.id)
}

/// Formats ` key=value`. Returns an empty string if `value` is not in `allowed`, so that the directive uses its
/// default.
fn format_option(key: &str, value: &str, allowed: &[&str]) -> String {
    if allowed.contains(&value) { format!(" {key}={value}") } else { String::new() }
}

/// Returns `code` with a final newline, and with comments that would parse as directives escaped.
fn sanitize_code(code: &str) -> String {
    let code = normalize_text(code);
    let mut escaped = String::new();
    for lexeme in lex_text(&code) {
        let text = &code[lexeme.bytes];
        if lexeme.kind == TokenKind::LineComment && inputs::is_directive(text) {
            escaped.push('/');
        }
        escaped += text;
    }
    format!("{}\n", escaped.trim_end())
}
