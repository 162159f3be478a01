//! Opens the user's editor at a line.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command};

use crate::base::diagnostic::{Diagnostic, Place, Result};

const VARIABLES: [&str; 3] = ["GLYPHTOY_EDITOR", "VISUAL", "EDITOR"];
/// Editors that are tried in order when no environment variable is set.
const DEFAULT_EDITORS: &[&str] = if cfg!(windows) {
    &["code", "zed", "subl", "notepad++", "notepad"]
} else {
    &["code", "zed", "subl", "kate", "gedit", "gnome-text-editor"]
};
/// Extensions appended to a program name. Windows adds `.exe` automatically, but VS Code's `code` is a `.cmd`.
const EXTENSIONS: &[&str] = if cfg!(windows) { &["", ".cmd", ".bat"] } else { &[""] };

pub fn open_location(location: &Place) -> Result<()> {
    // An absolute path cannot be parsed as an option.
    let file =
        std::path::absolute(&location.file).map_err(|error| Diagnostic::io("open", &location.file, error))?;
    let read_command = |variable| split_command(&std::env::var(variable).ok()?);
    let commands = match VARIABLES.into_iter().find_map(read_command) {
        Some(argv) => vec![argv],
        None => DEFAULT_EDITORS.iter().map(|&name| vec![name.to_owned()]).collect(),
    };
    let mut editor =
        commands.iter().find_map(|argv| spawn_editor(argv, &file, location.line)).ok_or_else(|| {
            Diagnostic::error(format!("cannot spawn an external editor; commands tried: {commands:?}"))
                .help("set GLYPHTOY_EDITOR, VISUAL or EDITOR to your editor's command")
        })?;
    std::thread::spawn(move || editor.wait());
    Ok(())
}

/// Splits `command` into a program and its arguments. Returns `None` if it is empty or malformed.
fn split_command(command: &str) -> Option<Vec<String>> {
    // Users often omit the quotes around a program path that contains spaces.
    if Path::new(command).is_absolute() && Path::new(command).is_file() {
        return Some(vec![command.into()]);
    }
    // On Windows a backslash is part of a path, and escapes nothing.
    let command = if cfg!(windows) { command.replace('\\', r"\\") } else { command.into() };
    shlex::split(&command).filter(|argv| !argv.is_empty())
}

fn spawn_editor(argv: &[String], file: &Path, line: usize) -> Option<Child> {
    let (program, options) = argv.split_first()?;
    EXTENSIONS.iter().find_map(|extension| {
        let mut command = Command::new(format!("{program}{extension}"));
        command.args(options).args(build_arguments(program, file, line)).spawn().ok()
    })
}

fn build_arguments(program: &str, file: &Path, line: usize) -> Vec<OsString> {
    let mut file_and_line = OsString::from(file);
    file_and_line.push(format!(":{line}"));
    let name = Path::new(program).file_stem().unwrap_or_default().to_string_lossy();
    match name.to_lowercase().as_str() {
        "code" | "code-insiders" | "codium" | "cursor" => vec!["--goto".into(), file_and_line],
        "zed" | "zeditor" | "subl" | "hx" | "helix" | "kate" => vec![file_and_line],
        "notepad++" => vec![format!("-n{line}").into(), file.into()],
        "notepad" => vec![file.into()],
        _ => vec![format!("+{line}").into(), file.into()],
    }
}

#[test]
fn spawns_editor_by_path_with_file_and_line() {
    let directory = tempfile::Builder::new().prefix("my tools").tempdir().unwrap();
    let (program, log) = (directory.path().join("code"), directory.path().join("log"));
    #[cfg(windows)]
    std::fs::write(program.with_extension("cmd"), "@echo %* > \"%~dp0log\"").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("/bin/sh", &program).unwrap();
    let options = if cfg!(unix) { r#"-c 'echo "$@" > "${0%code}log"' "# } else { "" };
    let command = format!("\"{0}\" {options} \"{0}\"", program.display());

    let file = directory.path().join("a & b.glsl");
    spawn_editor(&split_command(&command).unwrap(), &file, 7).unwrap().wait().unwrap();
    let arguments = std::fs::read_to_string(log).unwrap().replace('"', "");
    assert!(arguments.contains(&format!("--goto {}:7", file.display())), "{arguments}");
}
