//! `glyphtoy build` and `glyphtoy serve`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::DrawingArguments;
use super::loading::open_files;
use super::print;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::site;
use crate::site::publish::PublishedSite;
use crate::system::files::Files;

#[derive(Args)]
pub struct SiteArguments {
    /// A lesson in Markdown or Org, a directory of them, or a sketch
    pub lesson: PathBuf,
    #[command(flatten)]
    pub drawing: DrawingArguments,
}

#[derive(Args)]
pub struct BuildArguments {
    #[command(flatten)]
    site: SiteArguments,
    /// The output directory; its index.html is the entry page
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write only one step's figure, and print the HTML that embeds it in any page
    #[arg(long)]
    embed: bool,
}

#[derive(Args)]
pub struct ServeArguments {
    #[command(flatten)]
    site: SiteArguments,
    /// The port on 127.0.0.1 [default: the first free port from 8000]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

fn make_site_settings(arguments: &SiteArguments, output: Option<&Path>) -> Result<site::SiteSettings> {
    let drawing = &arguments.drawing;
    let (size, step) = (drawing.validate_size()?, drawing.reading.step.clone());
    let published = output.and_then(PublishedSite::find_in_directory);
    Ok(site::SiteSettings {
        size,
        overrides: drawing.to_overrides(),
        timeout: drawing.get_timeout(),
        step,
        published,
    })
}

fn report_site(site: &site::Site, arguments: &SiteArguments) {
    print::write_diagnostics(&site.diagnostics);
    site.timings.iter().for_each(|&timings| print::write_timings(timings, arguments.drawing.reading.timings));
}

pub fn run_build(
    BuildArguments { site: arguments, output: directory, embed }: &BuildArguments,
) -> Result<bool, Failure> {
    let mut snippet = None;
    let mut files = open_files(&arguments.lesson, &arguments.drawing.reading)?;
    let settings = make_site_settings(arguments, Some(directory))?;
    let site = if *embed {
        let embedding = site::embed::build_embedding(&mut files, &settings, directory)?;
        snippet = Some(embedding.snippet);
        embedding.site
    } else {
        site::SiteBuilder::new(settings).build_site(&mut files)
    };
    report_site(&site, arguments);
    if site.diagnostics.iter().any(Diagnostic::is_error) {
        return Ok(false);
    }
    site::publish::publish_site(&site, &files, directory)?;
    print_included_files(&files, &site);
    print::write_message(format_args!("wrote {}", directory.join("index.html").display()));
    if let Some(snippet) = snippet {
        print::write_text(snippet)?;
    }
    Ok(true)
}

/// Prints the files included in the site. The lesson's author chose them, so the publisher should review them.
fn print_included_files(files: &Files, site: &site::Site) {
    let published: HashSet<PathBuf> = site.source_paths.iter().flat_map(|path| path.canonicalize()).collect();
    let is_published =
        |path: &PathBuf| path.canonicalize().is_ok_and(|canonical| published.contains(&canonical));
    let current_directory = std::env::current_dir().unwrap_or_default();
    let mut list = String::from("built from:");
    for path in files.list_read_paths().into_iter().filter(is_published) {
        list += &format!("\n  {}", path.strip_prefix(&current_directory).unwrap_or(&path).display());
    }
    print::write_message(format_args!("{list}"));
}

pub fn run_serve(ServeArguments { site: arguments, port }: &ServeArguments) -> Result<()> {
    let files = open_files(&arguments.lesson, &arguments.drawing.reading)?;
    let builder = site::SiteBuilder::new(make_site_settings(arguments, None)?);
    let server = site::serve::PreviewServer::bind_port(*port)?;
    print::write_text(server.get_url())?;
    server.serve_site(builder, &files, |site| {
        report_site(site, arguments);
        print::write_message(format_args!("built; compiled {} step(s)", site.timings.len()));
    })
}
