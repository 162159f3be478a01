//! `glyphtoy FILE`, which opens the window.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::arguments::DrawingArguments;
use super::loading::open_files;
use super::{print, starters};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::lesson::Lesson;
use crate::lesson::prepared::Timings;
use crate::system::audio;
use crate::system::files::Files;
use crate::{live, ui};

#[derive(Args)]
pub struct WindowArguments {
    /// A sketch, or a lesson in Markdown or Org
    pub file: Option<PathBuf>,
    /// Show only the image
    #[arg(long)]
    pub bare: bool,
    /// Overlay the code on the image, in a large font
    #[arg(long)]
    pub overlay: bool,
    /// Open a second window that shows only the image
    #[arg(long)]
    pub projector: bool,
    /// Start with the audio muted
    #[arg(long)]
    pub mute: bool,
    /// Set controls by OSC messages to this UDP port. HOST is 127.0.0.1 unless given
    #[arg(long, value_name = "[HOST:]PORT", value_parser = parse_osc_address)]
    pub osc: Option<SocketAddr>,
    #[command(flatten)]
    pub drawing: DrawingArguments,
}

fn parse_osc_address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = match text.parse::<u16>() {
        Ok(port) => Some(SocketAddr::from((Ipv4Addr::LOCALHOST, port))),
        Err(_) => text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6)),
    };
    address
        .filter(|address| address.port() != 0)
        .ok_or("expected a port from 1 to 65535, as in 9000 or 0.0.0.0:9000")
}

/// Rejects an unknown `--step` or `--set` name. Errors in the sketch are left for the window to report.
fn check_names(mut files: Files, drawing: &DrawingArguments) -> Result<()> {
    let (overrides, step) = (drawing.to_overrides(), drawing.reading.step.as_deref());
    if overrides.set.is_empty() && step.is_none() {
        return Ok(());
    }
    let lesson = Lesson::from_assets(&mut files)?;
    if step.is_some() {
        lesson.find_step(step)?;
    }
    if overrides.set.is_empty() {
        return Ok(());
    }
    let sketches: Result<Vec<_>, _> =
        lesson.iter_steps().map(|step| lesson.load_sketch(step, &mut files)).collect();
    let Ok(sketches) = sketches else { return Ok(()) };
    let text_names: Vec<String> = sketches.iter().flat_map(|sketch| sketch.list_text_names()).collect();
    overrides.check_names(sketches.iter().flat_map(|sketch| &sketch.controls), &text_names)
}

pub fn run_command(arguments: &WindowArguments) -> Result<()> {
    let drawing = &arguments.drawing;
    let files = match &arguments.file {
        Some(path) => open_files(path, &drawing.reading)
            .map_err(|error| error.help("run `glyphtoy new FILE` to create a sketch"))?,
        None => starters::open_tour(),
    };
    check_names(files.clone(), drawing)?;
    let prints_timings = drawing.reading.timings;
    let on_load = Arc::new(move |diagnostics: &[Diagnostic], timings: Option<Timings>| {
        print::write_diagnostics(diagnostics);
        timings.inspect(|&timings| print::write_timings(timings, prints_timings));
    });
    let settings = live::SessionSettings {
        size: drawing.validate_size()?,
        overrides: drawing.to_overrides(),
        step: drawing.reading.step.clone(),
        data_directory: live::DataDirectory::for_current_user(),
        workers: live::WorkerSettings {
            start_worker: live::start_worker_process,
            timeout: drawing.get_timeout(),
        },
        open_speakers: audio::open_output,
        is_muted: arguments.mute,
        allows_devices: drawing.devices,
        on_load,
    };
    let options = ui::WindowOptions {
        is_bare: arguments.bare,
        shows_overlay: arguments.overlay,
        has_projector: arguments.projector,
        osc_address: arguments.osc,
        scales_with_display: drawing.size.is_none() && !arguments.bare,
    };
    ui::run_window(files, settings, &options)
}
