//! Builds a lesson as a static web site.

mod attachments;
mod code;
mod diagnostic_location;
pub mod embed;
mod figure;
mod file_cache;
mod language;
mod metadata;
mod minify;
mod origin;
mod page;
mod pages;
mod player;
mod preview;
mod prose;
pub mod publish;
mod script;
mod search;
pub mod serve;
mod shadertoy;
mod sidebar;
mod sounds;
mod step_cache;
mod step_code;
mod step_images;
mod steps;
mod texels;
mod tracks;
mod videos;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use self::attachments::AttachmentCache;
use self::diagnostic_location::DiagnosticLocator;
use self::pages::SitePages;
use self::preview::Preview;
use self::publish::PublishedSite;
use self::sidebar::Sidebar;
use self::step_cache::StepCache;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::lesson::prepared::Timings;
use crate::lesson::{Lesson, ParseCache};
use crate::sketch::moment::Overrides;
use crate::system::files::Files;

/// Maps each path in a site to the file's bytes.
pub type Contents = BTreeMap<String, Arc<[u8]>>;

#[derive(Default)]
pub struct Site {
    pub title: String,
    /// The step's name, if the site is a single embeddable figure.
    pub figure: Option<String>,
    pub contents: Contents,
    /// The input files whose text or data is in `contents`.
    pub source_paths: BTreeSet<PathBuf>,
    /// The build's diagnostics. `serve` also displays them in the pages.
    pub diagnostics: Vec<Diagnostic>,
    /// The timings of each step that was compiled.
    pub timings: Vec<Timings>,
}

pub struct SiteSettings {
    /// The render size, which sets the aspect ratio of the canvases.
    pub size: Size,
    pub overrides: Overrides,
    pub timeout: Duration,
    /// The name of the only step to build; `None` builds all steps.
    pub step: Option<String>,
    /// The previous build in the output directory. Its posters and textures are reused.
    pub published: Option<PublishedSite>,
}

/// Builds a site incrementally, rebuilding only the steps that changed.
pub struct SiteBuilder {
    settings: SiteSettings,
    parsed: ParseCache,
    steps: StepCache,
    attachments: AttachmentCache,
}

impl SiteBuilder {
    pub fn new(settings: SiteSettings) -> Self {
        Self {
            steps: StepCache::new(&settings),
            settings,
            parsed: ParseCache::default(),
            attachments: AttachmentCache::default(),
        }
    }

    /// Builds the complete site for publishing.
    pub fn build_site(&mut self, files: &mut Files) -> Site {
        let mut site = Site::default();
        match self.prepare_pages(files, &mut site) {
            Ok(pages) => {
                pages.write_site_files(&mut site.contents);
                site.source_paths.extend(pages.lesson.list_published_files(pages.only_step, files));
                for (asset, file) in pages.lesson.attachments.iter().zip(&pages.attachments) {
                    if file.as_ref().is_some_and(|file| site.contents.contains_key(&file.path)) {
                        site.source_paths.insert(asset.path.clone());
                    }
                }
            }
            Err(error) => site.diagnostics.push(error),
        }
        site
    }

    /// Builds a preview for `serve`. Its pages reload when the build `number` changes.
    pub fn build_preview(&mut self, files: &mut Files, number: u64) -> PreviewSite {
        let mut site = Site { contents: page::get_book_files(), ..Site::default() };
        let mut pages =
            self.prepare_pages(files, &mut site).map_err(|error| site.diagnostics.push(error)).ok();
        if let Some(pages) = &mut pages {
            let locator = DiagnosticLocator::new(&pages.lesson, &pages.steps, files);
            pages.preview = Some(Preview::new(number, &site.diagnostics, Some(locator)));
        }
        PreviewSite { number, site, pages }
    }

    /// Reads the lesson and builds its steps. Adds their files and all diagnostics to `site`.
    fn prepare_pages(&mut self, files: &mut Files, site: &mut Site) -> Result<SitePages> {
        let mut lesson = Lesson::read_with_cache(files, &mut self.parsed)?;
        lesson.rewrite_texts(&self.settings.overrides);
        let only_step = self.settings.step.as_deref().map(|name| lesson.find_step(Some(name))).transpose()?;
        site.title.clone_from(&lesson.title);
        site.diagnostics.clone_from(&lesson.diagnostics);
        let selected_steps: Vec<usize> =
            lesson.iter_steps().filter(|&step| only_step.is_none_or(|only_step| only_step == step)).collect();
        let mut step_files = files.reopen_files();
        let steps = self.steps.build_steps(&lesson, &selected_steps, &mut step_files, site);
        site.source_paths = step_files.list_read_paths();
        files.merge_reads(&step_files);
        if steps.values().all(Result::is_ok) {
            self.settings.overrides.check_names(
                steps.values().flatten().flat_map(|running| &running.controls),
                steps.values().flatten().flat_map(|running| &running.text_names),
            )?;
        }
        let attachments = self.attachments.load_attachments(&lesson.attachments, &mut site.diagnostics);
        let sidebar = (lesson.is_book() && only_step.is_none()).then(|| Sidebar::new(&lesson));
        Ok(SitePages { lesson, only_step, steps, attachments, sidebar, preview: None })
    }
}

/// A site whose pages are rendered on request.
pub struct PreviewSite {
    number: u64,
    site: Site,
    /// `None` if the lesson could not be read.
    pages: Option<SitePages>,
}

impl PreviewSite {
    fn get_file(&self, path: &str) -> Option<Arc<[u8]>> {
        self.site.contents.get(path).cloned().or_else(|| self.pages.as_ref()?.get_file(path))
    }

    /// Renders the page for an unknown path. The placeholder polls for rebuilds, and reloads when the requested
    /// page exists again.
    fn render_placeholder(&self) -> String {
        let title = if self.pages.is_some() { "There is no such page" } else { "This cannot be built" };
        page::render_placeholder(title, &Preview::new(self.number, &self.site.diagnostics, None))
    }
}
