//! Builds one step as a standalone page that another site can embed in an iframe.

use std::path::{Component, Path};

use askama::Template;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::code::escape_html;
use super::figure::{self, FigurePlacement};
use super::steps::StepBuilder;
use super::{Site, SiteSettings, page, script};
use crate::base::diagnostic::Failure;
use crate::lesson::Lesson;
use crate::lesson::document::slugify_text;
use crate::system::files::Files;
use crate::worker::Client;

/// Static site generators serve the contents of these directories at the site root.
const STATIC_DIRECTORIES: [&str; 2] = ["static", "public"];

const PATH_ENCODE_SET: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Template)]
#[template(path = "embed.html")]
struct FramePage<'a> {
    title: &'a str,
    figure: String,
}

pub struct Embedding {
    pub site: Site,
    /// The HTML that embeds the figure in another page.
    pub snippet: String,
}

/// Builds the figure of the step that `settings` selects, for output to `directory`.
pub fn build_embedding(
    files: &mut Files,
    settings: &SiteSettings,
    directory: &Path,
) -> Result<Embedding, Failure> {
    let mut lesson = Lesson::from_assets(files)?;
    lesson.rewrite_texts(&settings.overrides);
    let step = lesson.find_step(settings.step.as_deref())?;
    let mut site =
        Site { title: lesson.title.clone(), diagnostics: lesson.diagnostics.clone(), ..Site::default() };
    site.figure = Some(lesson.blocks[step].name.clone());
    let mut step_files = files.reopen_files();
    let playable = StepBuilder::new(settings).build_step(
        &lesson,
        step,
        &mut Client::new(settings.timeout),
        &mut step_files,
        &mut site,
    )?;
    site.source_paths = &step_files.list_read_paths() | &lesson.list_published_files(Some(step), files);
    files.merge_reads(&step_files);
    settings.overrides.check_names(&playable.controls, &playable.text_names)?;

    let devices: String = playable.devices.iter().flat_map(|device| ["; ", device.as_str()]).collect();
    let styles = include_str!("../../web/embed/frame.css");
    site.contents.extend(page::build_script_and_styles(playable.modules, &["embed/frame.js"], styles));
    let title = &lesson.blocks[step].short_name;
    let figure = figure::render_block(
        &lesson,
        step,
        Some(&Ok(playable)),
        FigurePlacement { anchor: &slugify_text(title), root: "" },
    );
    let texts = [
        ("index.html", FramePage { title, figure }.to_string()),
        ("embed.js", script::link_entries(&["embed/host.js"])),
    ];
    for (path, text) in texts {
        site.contents.insert(path.into(), text.into_bytes().into());
    }

    let (title, base_url) = (escape_html(title), infer_base_url(directory));
    let snippet = format!(
        "<iframe data-glyphtoy src=\"{base_url}index.html\" title=\"{title}\" loading=\"lazy\" \
         allow=\"fullscreen; clipboard-write{devices}\" style=\"display: block; width: 100%; height: 40rem; margin: 1.5em 0; border: 0\">\
         </iframe>\n<script defer src=\"{base_url}embed.js\"></script>"
    );
    Ok(Embedding { site, snippet })
}

/// Infers the URL at which `directory` will be served. It never exposes the absolute local path.
fn infer_base_url(directory: &Path) -> String {
    let names: Vec<&str> = directory.components().filter_map(get_normal_component).collect();
    let is_descendant =
        directory.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let (root, names) = match names.iter().rposition(|name| STATIC_DIRECTORIES.contains(name)) {
        Some(index) => ("/", &names[index + 1..]),
        None if is_descendant => ("", &names[..]),
        None => ("", &names[names.len().saturating_sub(1)..]),
    };
    let mut url = String::from(root);
    for name in names {
        url.extend(utf8_percent_encode(name, PATH_ENCODE_SET));
        url.push('/');
    }
    url
}

fn get_normal_component(component: Component<'_>) -> Option<&str> {
    if let Component::Normal(name) = component { name.to_str() } else { None }
}

#[test]
fn infers_base_url_from_output_directory() {
    let cases = [
        ("./figures/ring", "figures/ring/"),
        ("../blog/static/figures/ring", "/figures/ring/"),
        ("/home/someone/my \"ring\"", "my%20%22ring%22/"),
        (".", ""),
    ];
    for (directory, expected) in cases {
        assert_eq!(infer_base_url(Path::new(directory)), expected);
    }
}
