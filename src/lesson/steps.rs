//! Assigns sources and names to a lesson's blocks, determines which are steps, and validates their references.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::block::Block;
use super::file::{LessonFile, UnparsedFile, is_lesson, join_path};
use super::{Lesson, MAX_DIAGNOSTICS, ShaderBlock, publishable};
use crate::base::assets::Assets;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::source::Source;
use crate::glsl::lexer::{TokenKind, lex_text};

impl Lesson {
    /// Loads the blocks of files that a `PAGE#NAME` references but that are not pages of the lesson, so that a
    /// chapter can be opened on its own.
    pub(super) fn import_external_blocks(&mut self, assets: &mut dyn Assets) {
        let mut pending: Vec<(usize, String)> = Vec::new();
        for comparison in &self.document.comparisons {
            let names = [&comparison.base.from, &comparison.to];
            pending.extend(
                names
                    .into_iter()
                    .filter_map(|name| name.rsplit_once('#'))
                    .map(|(path, _)| (comparison.file, path.into())),
            );
        }
        let mut scanned = 0;
        while self.files.len() < limits::PAGES.max {
            for block in &self.document.blocks[scanned..] {
                pending.extend(find_referenced_files(block).into_iter().map(|path| (block.file_index, path)));
            }
            scanned = self.document.blocks.len();
            let Some((from, path)) = pending.pop() else { return };
            if self.find_file(from, &path).is_none()
                && is_lesson(Path::new(&path))
                && let Ok(source) = assets.read_text(&self.files[from].source.file, &path)
            {
                let file = LessonFile::new(source, &join_path(&self.files[from].path, &path));
                let unparsed = UnparsedFile::new(file, assets);
                for block in unparsed.parse().blocks {
                    let hidden = Block {
                        file_index: self.files.len(),
                        is_hidden: true,
                        diff: None,
                        solution: None,
                        ..block
                    };
                    self.document.blocks.push(hidden);
                }
                self.add_file(unparsed.file);
            }
        }
    }

    pub(super) fn collect_blocks(&mut self, assets: &mut dyn Assets) {
        let mut counts = vec![0; self.files.len()];
        for index in 0..self.document.blocks.len() {
            let is_duplicate = self.register_name(index);
            let block = &self.document.blocks[index];
            counts[block.file_index] += 1;
            let short_name =
                block.name.clone().unwrap_or_else(|| format!("block-{}", counts[block.file_index]));
            let file = &self.files[block.file_index];
            let is_qualified = self.is_directory || block.file_index > 0;
            let name = if is_qualified { format!("{}#{short_name}", file.path) } else { short_name.clone() };
            let source = read_source(block, &name, file, assets)
                .map_err(|error| error.at(file.locate_line(block.line)));
            let is_step = !is_duplicate && !block.is_hidden && !block.is_illustration;
            self.blocks.push(ShaderBlock {
                name,
                short_name,
                source,
                is_step,
                solution: None,
                is_solution: false,
            });
        }
        for index in 0..self.blocks.len() {
            let is_step = self.blocks[index].is_step && self.has_entry_point(index, assets);
            let (parsed, block) = (&self.document.blocks[index], &mut self.blocks[index]);
            block.is_step = is_step;
            if is_step {
                continue;
            }
            if parsed.name.is_none() {
                block.name.clear();
                block.short_name.clear();
            }
            // A step's error is reported when the step runs, so only other blocks' errors are reported here.
            if let (Err(error), false) = (&block.source, parsed.is_hidden) {
                self.document.report_diagnostic(parsed.file_index, parsed.line, error.clone());
            }
        }
    }

    /// Registers the name of the block at `index`. Returns whether it is a duplicate in its file.
    fn register_name(&mut self, index: usize) -> bool {
        let block = &self.document.blocks[index];
        let Some(name) = &block.name else { return false };
        let first = *self.files[block.file_index].blocks.entry(name.clone()).or_insert(index);
        let first = &self.document.blocks[first];
        // Org allows duplicate names, so they are errors only if a shader is involved.
        if std::ptr::eq(first, block) || (first.is_listing && block.is_listing) {
            return false;
        }
        let error =
            Diagnostic::error(format!("the name `{name}` is already used on line {}", first.name_line));
        self.document.report_diagnostic(block.file_index, block.name_line, error);
        true
    }

    /// Returns whether the block at `index` has an entry point. Returns true if its source is unreadable.
    fn has_entry_point(&self, index: usize, assets: &mut dyn Assets) -> bool {
        let Ok(source) = &self.blocks[index].source else { return true };
        let words = lex_text(&source.text).filter(|lexeme| lexeme.kind == TokenKind::Word);
        let words: Vec<&str> = words.map(|lexeme| &source.text[lexeme.bytes]).collect();
        let has_entry = words.contains(&"mainImage") || words.windows(2).any(|pair| pair == ["void", "main"]);
        has_entry
            || self.document.blocks[index].plot.is_some()
            || (words.contains(&"include") && self.load_sketch(index, assets).is_ok())
    }

    pub(super) fn find_solutions(&mut self) {
        for exercise in 0..self.blocks.len() {
            let block = &self.document.blocks[exercise];
            let Some(name) = &block.solution else { continue };
            let Some(solution) = self.find_block(block.file_index, name).filter(|&index| index != exercise)
            else {
                let error =
                    Diagnostic::error(format!("invalid `solution`: no other block is named `{name}`"));
                self.report_unknown_block(block.file_index, block.line, &name.clone(), error);
                continue;
            };
            self.blocks[exercise].solution = Some(solution);
            self.blocks[solution].is_solution = true;
            self.blocks[solution].is_step = false;
        }
    }

    fn report_unknown_block(&mut self, file: usize, line: usize, name: &str, mut error: Diagnostic) {
        // Computing a suggestion scans every block name.
        if self.document.diagnostics.len() < MAX_DIAGNOSTICS {
            let has_same_short_name = |block: &&ShaderBlock| block.short_name == name && block.name != name;
            error = match self.blocks.iter().find(has_same_short_name) {
                Some(block) => {
                    error.help(format!("another page has a block with that name: write `{}`", block.name))
                }
                None => error.suggest(name, self.list_block_names(file)),
            };
        }
        self.document.report_diagnostic(file, line, error);
    }

    pub(super) fn check_diffs(&mut self) {
        let mut bases = HashMap::new();
        for index in 0..self.blocks.len() {
            let block = &self.document.blocks[index];
            let Some(base) = block.diff.clone() else { continue };
            if let Some(from) = self.check_diff_side(block.file_index, base.line, &base.from) {
                bases.insert(index, from);
            }
        }
        for comparison in self.document.comparisons.clone() {
            for name in [&comparison.base.from, &comparison.to].into_iter().filter(|name| !name.is_empty()) {
                self.check_diff_side(comparison.file, comparison.base.line, name);
            }
        }
        // Each edge is removed when it is traversed, so every cycle is reported once.
        for start in 0..self.blocks.len() {
            let mut chain = vec![start];
            while let Some(from) = bases.remove(&chain[chain.len() - 1]) {
                chain.push(from);
            }
            let [.., closing, last] = chain[..] else { continue };
            let Some(first) = chain[..chain.len() - 1].iter().position(|&block| block == last) else {
                continue;
            };
            let names: Vec<&str> =
                chain[first..].iter().map(|&block| self.blocks[block].name.as_str()).collect();
            let error = Diagnostic::error(format!("diff dependency cycle: {}", names.join(" -> ")));
            let block = &self.document.blocks[closing];
            let line = block.diff.as_ref().map_or(block.line, |base| base.line);
            self.document.report_diagnostic(block.file_index, line, error);
        }
    }

    fn check_diff_side(&mut self, file: usize, line: usize, name: &str) -> Option<usize> {
        let found = self.find_block(file, name);
        if found.is_none() {
            let error = Diagnostic::error(format!("invalid diff: no block called `{name}`"));
            self.report_unknown_block(file, line, name, error);
        }
        found
    }
}

fn read_source(block: &Block, name: &str, file: &LessonFile, assets: &mut dyn Assets) -> Result<Source> {
    let Some(path) = &block.file else {
        let text = block.text.as_str().into();
        return Ok(Source {
            name: name.into(),
            file: file.source.file.clone(),
            first_line: block.line + 1,
            text,
        });
    };
    if !block.text.trim().is_empty() {
        return Err(Diagnostic::error(format!("a block with `file={path}` must have an empty body")));
    }
    let source = assets.read_text(&file.source.file, path)?;
    publishable::check_is_glsl(&source)?;
    Ok(source)
}

/// Returns the `PAGE` of each `PAGE#NAME` reference in a block's options and text.
fn find_referenced_files(block: &Block) -> Vec<String> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?m)^[ \t]*(?:#\s*(?:pragma\s+)?include|(?://\s*)?@\w+\s+\w+)\s*(?:"([^"\n]+)#|([^\s"]+)#)"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let options = [block.diff.as_ref().map(|base| &base.from), block.solution.as_ref()];
    let references = options.into_iter().flatten().filter_map(|name| name.rsplit_once('#'));
    let mut files: Vec<String> = references.map(|(file, _)| file.into()).collect();
    if [".md#", ".org#", ".markdown#"].iter().any(|suffix| block.text.contains(suffix)) {
        files.extend(
            REFERENCE.captures_iter(&block.text).map(|captures| captures.extract::<1>().1[0].to_owned()),
        );
    }
    files
}
