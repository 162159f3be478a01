//! The `glyphtoy` command-line interface: argument parsing, dispatch and printing.

mod arguments;
mod bake;
mod check;
mod commands;
mod destination;
mod diff;
mod doctor;
mod export;
mod loading;
mod print;
mod probe;
mod record;
mod render;
mod site;
mod starters;
mod window;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::base::diagnostic::{Diagnostic, Failure, Result, find_closest};
use crate::base::limits;
use crate::system::{cleanup, signals, threads};
use crate::{import, lsp, worker};
use commands::{Cli, Command};

/// The conventional exit code after SIGINT.
const SIGINT_EXIT_CODE: i32 = 130;

/// Runs the command line that the process was started with.
pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| detect_misspelled_command().unwrap_or(error).exit());
    let command = cli.command.unwrap_or(Command::Live(cli.live));
    if !matches!(command, Command::Worker { .. }) {
        threads::start_parser_pool();
        signals::set_interrupt_handler(|| {
            let _guard = cleanup::release_all_resources();
            print::write_message("\ninterrupted");
            std::process::exit(SIGINT_EXIT_CODE)
        });
    }
    let result = dispatch_command(command);
    std::mem::forget(cleanup::release_all_resources());
    match result.inspect_err(|failure| print::write_diagnostics(&failure.0)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) | Err(_) => ExitCode::FAILURE,
    }
}

/// Returns an error if the first argument is a misspelled subcommand. clap would parse it as a file and reject the
/// next argument instead.
fn detect_misspelled_command() -> Option<clap::Error> {
    let first = std::env::args_os().nth(1)?.into_string().ok().filter(|first| !Path::new(first).exists())?;
    let mut cli = Cli::command();
    let suggestion = find_closest(&first, cli.get_subcommands().map(|subcommand| subcommand.get_name()))
        .filter(|suggestion| *suggestion != first)?;
    let message = format!("`{first}` is not a command; did you mean `{suggestion}`?");
    Some(cli.error(clap::error::ErrorKind::InvalidSubcommand, message))
}

/// Runs `command`. Returns `false` for a failure that was already reported.
fn dispatch_command(command: Command) -> Result<bool, Failure> {
    match command {
        Command::Live(arguments) => {
            if arguments.file.as_ref().is_some_and(|file| !file.exists()) {
                detect_misspelled_command().inspect(|usage| usage.exit());
            }
            window::run_command(&arguments)?;
        }
        Command::New { file } => {
            starters::write_template(&file)?;
            print::write_message(format_args!(
                "wrote {0}; open it with `glyphtoy {0}`",
                shlex::try_quote(&file.to_string_lossy()).unwrap_or_default()
            ));
        }
        Command::Render(arguments) => render::run_command(&arguments)?,
        Command::Record(arguments) => record::run_command(&arguments)?,
        Command::Probe(arguments) => probe::run_command(&arguments)?,
        Command::Bake(arguments) => bake::run_command(&arguments)?,
        Command::Check(arguments) => return Ok(check::run_command(&arguments)?),
        Command::Diff(arguments) => diff::run_command(&arguments)?,
        Command::Build(arguments) => return site::run_build(&arguments),
        Command::Serve(arguments) => site::run_serve(&arguments)?,
        Command::Import { export, output, stand_ins } => {
            let imported = import::import_shaders(&export, &output, stand_ins)?;
            print::write_diagnostics(&imported.diagnostics);
            imported
                .sketches
                .iter()
                .for_each(|sketch| print::write_message(format_args!("wrote {}", sketch.display())));
            return Ok(!imported.diagnostics.iter().any(Diagnostic::is_error));
        }
        Command::Export(arguments) => export::run_command(&arguments)?,
        Command::Lsp { root, timeout, .. } => {
            return Ok(lsp::serve_requests(root.root.as_deref(), timeout.unwrap_or(limits::TIMEOUT))?);
        }
        Command::Doctor => return Ok(doctor::run_command()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "glyphtoy", &mut script);
            print::write_bytes(&script)?;
        }
        Command::Worker { timeout } => worker::serve_requests(timeout),
    }
    Ok(true)
}
