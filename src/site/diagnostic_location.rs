//! Maps a diagnostic's source location to the page and line that the preview highlights.

use std::collections::HashMap;

use super::steps::PlayableStep;
use crate::base::assets::Assets;
use crate::base::diagnostic::{Failure, Place};
use crate::base::source::Source;
use crate::lesson::{Lesson, is_lesson};

#[derive(Clone, Copy)]
pub struct PageLocation<'a> {
    pub page: usize,
    /// The page's path in the site.
    pub address: &'a str,
    /// A line of the page's file, from 1.
    pub line: usize,
}

pub struct DiagnosticLocator<'a> {
    lesson: &'a Lesson,
    /// The result of each step, by block index.
    steps: &'a HashMap<usize, Result<PlayableStep, Failure>>,
    assets: &'a mut dyn Assets,
    /// Each step's block index with the sources of its sketch and of its solution, with failed steps first. Loaded
    /// on first use.
    step_sources: Option<Vec<(usize, Vec<Source>)>>,
}

impl<'a> DiagnosticLocator<'a> {
    pub fn new(
        lesson: &'a Lesson,
        steps: &'a HashMap<usize, Result<PlayableStep, Failure>>,
        assets: &'a mut dyn Assets,
    ) -> Self {
        Self { lesson, steps, assets, step_sources: None }
    }

    /// Returns the page and line of `place`. Code that is not displayed, such as an included file, maps to a step
    /// that uses the code.
    pub fn find_page_location(&mut self, place: &Place) -> Option<PageLocation<'a>> {
        let lesson = self.lesson;
        let blocks = &lesson.document.blocks;
        let is_displayed = |&index: &usize| !blocks[index].is_hidden && !lesson.blocks[index].is_solution;
        let mut containing = (0..blocks.len()).filter(|&index| self.is_in_block(place, index)).peekable();
        let is_code = containing.peek().is_some() || !is_lesson(&place.file);
        let block = containing.find(is_displayed).or_else(|| is_code.then(|| self.find_step(place))?);
        let (page, line) = match block {
            Some(index) => (blocks[index].page, blocks[index].line.max(1)),
            None => (self.find_page(place)?, place.line),
        };
        Some(PageLocation { page, address: &lesson.document.pages[page].address, line })
    }

    /// Returns whether `place` is in the options or the code of the block at `index`.
    fn is_in_block(&self, place: &Place, index: usize) -> bool {
        let lesson = self.lesson;
        let block = &lesson.document.blocks[index];
        let option_lines = [block.line, block.name_line, block.diff.as_ref().map_or(0, |diff| diff.line)];
        (option_lines.contains(&place.line) && lesson.get_block_file(index) == place.file)
            || lesson.blocks[index].source.as_ref().is_ok_and(|source| is_in_source(place, source))
    }

    fn find_step(&mut self, place: &Place) -> Option<usize> {
        let (lesson, steps) = (self.lesson, self.steps);
        let step_sources = self.step_sources.get_or_insert_with(|| {
            let mut indices: Vec<usize> = steps.keys().copied().collect();
            indices.sort_by_key(|step| (steps[step].is_ok(), *step));
            let load_sources = |step: usize| {
                let blocks = [step].into_iter().chain(lesson.blocks[step].solution);
                let sketches = blocks.flat_map(|block| lesson.load_partial_sketch(block, self.assets));
                (step, sketches.flat_map(|partial| partial.sketch.sources).collect())
            };
            indices.into_iter().map(load_sources).collect()
        });
        let contains_location = |sources: &[Source]| sources.iter().any(|source| is_in_source(place, source));
        step_sources.iter().find(|(_, sources)| contains_location(sources)).map(|&(step, _)| step)
    }

    /// Finds the page of `place.file` that has the nearest element starting at or before `place.line`, or else the
    /// file's first page.
    fn find_page(&self, place: &Place) -> Option<usize> {
        let lesson = self.lesson;
        let pages = &lesson.document.pages;
        let in_file =
            (0..pages.len()).filter(|&page| lesson.get_page_file(page).as_os_str() == place.file.as_os_str());
        in_file.rev().max_by_key(|&page| {
            pages[page]
                .lines
                .iter()
                .chain(&pages[page].omitted_lines)
                .filter(|&&line| line <= place.line)
                .max()
        })
    }
}

fn is_in_source(place: &Place, source: &Source) -> bool {
    source.file.as_os_str() == place.file.as_os_str()
        && (source.first_line..=source.first_line + source.text.lines().count()).contains(&place.line)
}
