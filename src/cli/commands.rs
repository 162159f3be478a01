//! The subcommands, as clap parses them.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand};

use super::arguments::{Root, parse_seconds};
use super::{bake, check, diff, export, probe, record, render, site, window};

/// A literate shader playground. With no command, opens FILE, or the built-in tour, in a window.
#[derive(Parser)]
#[command(name = "glyphtoy", version, args_conflicts_with_subcommands = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub live: window::WindowArguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Open a sketch or lesson in a window, and reload it when its files change
    Live(window::WindowArguments),
    /// Write a starter sketch, or a starter lesson for .md and .org
    New {
        /// The file to create; an existing file is never overwritten
        file: PathBuf,
    },
    /// Draw one frame to a PNG file, with no display
    Render(render::RenderArguments),
    /// Record one exact loop, with no display
    Record(record::RecordArguments),
    /// Print the value of each variable at one pixel
    Probe(probe::ProbeArguments),
    /// Write a baked texture as a PNG file, with no OpenGL
    Bake(bake::BakeArguments),
    /// Parse, bake and compile every pass of every sketch and step
    Check(check::CheckArguments),
    /// Show how two sketches differ, or how one differs from its previous saved version
    Diff(diff::DiffArguments),
    /// Build a static web site from a lesson or a sketch
    Build(site::BuildArguments),
    /// Serve a lesson's site on this machine, and refresh it on every save
    Serve(site::ServeArguments),
    /// Convert a saved Shadertoy export to editable files
    Import {
        /// The JSON file, from the site or its API
        export: PathBuf,
        /// The directory to write; its image.glsl is the sketch
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// Generate placeholders for Shadertoy's stock media
        #[arg(long)]
        stand_ins: bool,
    },
    /// Convert a sketch to GLSL to paste into Shadertoy, with no OpenGL
    Export(export::ExportArguments),
    /// Run a language server for an editor, on standard input and output
    Lsp {
        #[command(flatten)]
        root: Root,
        /// Timeout for each bake or compile [default: 30]
        #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
        timeout: Option<Duration>,
        /// Ignored; some editors pass this flag to every language server
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Report the OpenGL driver, ffmpeg and fonts, and how to install what is missing
    Doctor,
    /// Print completions for a shell
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
    #[command(name = crate::worker::SUBCOMMAND, hide = true)]
    Worker {
        #[arg(value_parser = parse_seconds)]
        timeout: Duration,
    },
}
