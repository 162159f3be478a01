//! The `glyphtoy` command.

fn main() -> std::process::ExitCode {
    glyphtoy::cli::main()
}
