//! Validates and writes a command's output path, which may be `-` for stdout.

use std::io::IsTerminal;
use std::path::Path;

use super::print;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths::has_extension;
use crate::system::output;

pub fn is_standard_output(output: &Path) -> bool {
    output == Path::new("-")
}

pub fn check_output(output: &Path, description: &str) -> Result<()> {
    if is_standard_output(output) && std::io::stdout().is_terminal() {
        return Err(Diagnostic::error(format!("cannot write {description} to stdout, which is a terminal"))
            .help("pipe stdout into a program, or pass a file path to `-o`"));
    }
    Ok(())
}

pub fn check_png_output(output: &Path) -> Result<()> {
    // This also prevents a mistyped argument from overwriting the sketch.
    if output.extension().is_some() && !has_extension(output, &["png"]) {
        let error =
            Diagnostic::error(format!("invalid output path {}: expected a .png extension", output.display()));
        return Err(error.help("`glyphtoy record` writes the other formats"));
    }
    check_output(output, "a PNG file")
}

pub fn write_png(output: &Path, png: &[u8]) -> Result<()> {
    if is_standard_output(output) { print::write_bytes(png) } else { output::write(output, png) }
}
