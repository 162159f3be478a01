//! The inputs for rendering one build's pages. `build` renders all pages, and `serve` renders only the requested
//! pages.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::attachments::AttachedFile;
use super::page::{self, RenderedPage};
use super::preview::Preview;
use super::script::OptionalModules;
use super::sidebar::Sidebar;
use super::steps::PlayableStep;
use super::{Contents, search};
use crate::base::diagnostic::Failure;
use crate::lesson::Lesson;
use crate::lesson::document::Page;

pub struct SitePages {
    pub lesson: Lesson,
    /// The block index of the only step in the site; `None` if the site has all pages.
    pub only_step: Option<usize>,
    /// The build result of each step, by block index.
    pub steps: HashMap<usize, Result<PlayableStep, Failure>>,
    /// Parallel to `lesson.attachments`; `None` for an unreadable file.
    pub attachments: Vec<Option<AttachedFile>>,
    /// The book's sidebar; `None` unless the lesson is a book.
    pub sidebar: Option<Sidebar>,
    pub preview: Option<Preview>,
}

fn iter_addresses(page: &Page) -> impl Iterator<Item = &String> {
    [&page.address].into_iter().chain(&page.aliases)
}

impl SitePages {
    /// Adds every page to `contents`, with only the files that the pages reference.
    pub fn write_site_files(&self, contents: &mut Contents) {
        // Linking the script takes as long as rendering a small book, so the two tasks run in parallel.
        let ((), shared) = rayon::join(|| self.write_pages(contents), || self.build_shared_files());
        contents.extend(shared);
    }

    fn write_pages(&self, contents: &mut Contents) {
        let mut outputs = Vec::new();
        for (index, page) in self.lesson.document.pages.iter().enumerate() {
            outputs.extend(iter_addresses(page).map(|address| (address, index)));
        }
        if self.only_step.is_some() {
            outputs.truncate(1);
        }
        let rendered: Vec<RenderedPage> =
            outputs.par_iter().map(|&(address, index)| self.render_page(index, address)).collect();
        let mut used = BTreeSet::new();
        for ((address, _), mut page) in outputs.into_iter().zip(rendered) {
            if page.has_math {
                contents.insert(page::MATH_STYLES.into(), page::get_math_styles());
            }
            used.append(&mut page.attachments);
            contents.insert(address.clone(), page.html.into_bytes().into());
        }
        for file in used.into_iter().filter_map(|index| self.attachments[index].as_ref()) {
            contents.insert(file.path.clone(), Arc::clone(&file.bytes));
        }
        if self.sidebar.is_some() {
            contents.insert(search::INDEX.into(), search::build_index(&self.lesson).into_bytes().into());
        }
    }

    fn build_shared_files(&self) -> Contents {
        if self.sidebar.is_some() {
            return page::get_book_files();
        }
        let required = self.steps.values().flatten().map(|playable| playable.modules);
        page::build_single_page_files(required.reduce(OptionalModules::union).unwrap_or_default())
    }

    /// Returns the contents of the page or supporting file at `path`.
    pub fn get_file(&self, path: &str) -> Option<Arc<[u8]>> {
        if path == page::MATH_STYLES {
            return Some(page::get_math_styles());
        } else if path == search::INDEX {
            return Some(search::build_index(&self.lesson).into_bytes().into());
        } else if let Some(file) = self.attachments.iter().flatten().find(|file| file.path == path) {
            return Some(Arc::clone(&file.bytes));
        } else if self.only_step.is_some() && path != "index.html" {
            return None;
        }
        let index = self
            .lesson
            .document
            .pages
            .iter()
            .position(|page| iter_addresses(page).any(|address| address == path))?;
        Some(self.render_page(index, path).html.into_bytes().into())
    }

    fn render_page(&self, page: usize, address: &str) -> RenderedPage {
        match self.only_step {
            Some(step) => page::render_step(self, step),
            None => page::render_page(self, page, address),
        }
    }
}
