//! Prevents a lesson from publishing a non-shader file as shader code.

use std::path::Path;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths::has_extension;
use crate::base::source::Source;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::vocabulary::classify_word;

pub const IMAGE_EXTENSIONS: [&str; 7] = ["png", "jpg", "jpeg", "gif", "webp", "avif", "svg"];

pub const VIDEO_EXTENSIONS: [&str; 5] = ["mp4", "m4v", "mov", "webm", "ogv"];

pub const AUDIO_EXTENSIONS: [&str; 8] = ["mp3", "m4a", "aac", "wav", "flac", "ogg", "oga", "opus"];

pub const SHADER_EXTENSIONS: [&str; 12] =
    ["glsl", "frag", "vert", "fsh", "vsh", "fs", "vs", "glslf", "glslv", "glslinc", "shader", "shadertoy"];

const PREPROCESSOR_DIRECTIVES: [&str; 13] = [
    "define",
    "undef",
    "if",
    "ifdef",
    "ifndef",
    "elif",
    "else",
    "endif",
    "error",
    "pragma",
    "version",
    "extension",
    "line",
];

/// Rejects a file that has neither a shader extension nor GLSL content.
pub fn check_is_glsl(source: &Source) -> Result<()> {
    // `source.name` is the name of the target file, not of a symbolic link to it.
    if has_extension(Path::new(&source.name), &SHADER_EXTENSIONS) || is_likely_glsl(&source.text) {
        return Ok(());
    }
    Err(Diagnostic::error(format!(
        "{} is not GLSL, so it cannot be published as code",
        source.file.display()
    ))
    .help("if the file is a shader, give it the `.glsl` extension"))
}

/// Returns whether `text` consists of preprocessor lines and complete declarations, with no strings except include
/// paths.
fn is_likely_glsl(text: &str) -> bool {
    let mut code = Vec::new();
    let mut has_directive = false;
    let mut line = Vec::new();
    let terminated = format!("{text}\n");
    for lexeme in lex_text(&terminated) {
        match lexeme.kind {
            TokenKind::Word | TokenKind::Number | TokenKind::Punctuation => {
                line.push(&terminated[lexeme.bytes])
            }
            TokenKind::Quoted if line.last() == Some(&"include") => {}
            TokenKind::Quoted | TokenKind::Invalid | TokenKind::UnclosedComment => return false,
            TokenKind::LineComment | TokenKind::BlockComment | TokenKind::Space | TokenKind::Continuation => {
            }
            TokenKind::Newline => {
                match line[..] {
                    ["#", directive, ..]
                        if directive == "include" || PREPROCESSOR_DIRECTIVES.contains(&directive) =>
                    {
                        has_directive = true
                    }
                    ["#", ..] => return false,
                    _ => code.extend(&line),
                }
                line.clear();
            }
        }
    }
    match code[..] {
        [] => has_directive,
        [first, .., last] => classify_word(first).is_some() && [";", "}"].contains(&last),
        [_] => false,
    }
}

#[cfg(test)]
mod tests {
    use super::is_likely_glsl;

    #[test]
    fn distinguishes_shader_code_from_other_text() {
        let shaders = [
            "// Noise.\nfloat hash(float x) { return fract(x); }",
            "#define TAU 6.28",
            "#pragma once\n#include \"a.h\"\nconst float E = 2.7;\n",
        ];
        for text in shaders {
            assert!(is_likely_glsl(text), "{text}");
        }
        let others = [
            "Income 52000",
            "in 2026 I earned 52000",
            "TOKEN=abc123;",
            "{ \"key\": 1 }",
            "const key = 'abc';",
            "#define PASSWORD \"abc\"",
            "# Diary\n",
            "// only a note",
        ];
        for text in others {
            assert!(!is_likely_glsl(text), "{text}");
        }
    }
}
