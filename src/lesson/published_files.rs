//! Lists the files whose text a site contains. Drafts, and files that only hidden blocks reference, are read but
//! not listed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Lesson;
use super::book::{MANIFEST, SUMMARY};
use crate::base::assets::Assets;

impl Lesson {
    /// Returns the display paths for the whole site, or for the site of `only_step`. Attachments and the files that
    /// directives reference are excluded. A book's `book.toml` is included even if it is absent.
    pub fn list_published_files(
        &self,
        only_step: Option<usize>,
        assets: &mut dyn Assets,
    ) -> BTreeSet<PathBuf> {
        let mut paths = BTreeSet::new();
        let blocks = &self.document.blocks;
        let is_displayed = |&index: &usize| only_step.map_or(!blocks[index].is_hidden, |step| step == index);
        let mut block_indices: Vec<usize> = (0..blocks.len()).filter(is_displayed).collect();
        block_indices
            .extend(block_indices.clone().into_iter().filter_map(|index| self.blocks[index].solution));

        let mut file_indices: Vec<usize> =
            block_indices.iter().map(|&index| blocks[index].file_index).collect();
        let mut diff_sides = Vec::new();
        for block in block_indices.iter().map(|&index| &blocks[index]) {
            diff_sides.extend(block.diff.as_ref().map(|diff| (block.file_index, &diff.from)));
        }
        if only_step.is_none() {
            file_indices.extend(self.document.pages.iter().map(|page| page.file));
            file_indices.extend(self.file_indices.get(SUMMARY));
            paths.extend(self.is_directory.then(|| self.path.join(MANIFEST)));
            for comparison in &self.document.comparisons {
                diff_sides
                    .extend([&comparison.base.from, &comparison.to].map(|name| (comparison.file, name)));
            }
        }
        for file in file_indices.into_iter().map(|index| &self.files[index]) {
            paths.extend([&file.source.file].into_iter().chain(&file.setup_paths).cloned());
        }

        let diffed = diff_sides.into_iter().filter_map(|(file, name)| self.find_block(file, name));
        let sources =
            diffed.chain(block_indices.iter().copied()).flat_map(|index| &self.blocks[index].source);
        paths.extend(sources.map(|source| source.file.clone()));
        // A step can include a block that is not displayed. Loading sketches is slow, so first check whether any
        // block's file is unlisted.
        if self.blocks.iter().flat_map(|block| &block.source).any(|source| !paths.contains(&source.file)) {
            let is_run = |&index: &usize| self.blocks[index].is_step || self.blocks[index].is_solution;
            for sketch in
                block_indices.into_iter().filter(is_run).flat_map(|index| self.load_sketch(index, assets))
            {
                paths.extend(sketch.sources.into_iter().map(|source| source.file));
            }
        }
        paths
    }
}
