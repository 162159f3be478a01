//! Exports pinned versions as a Markdown lesson, with one step and diff per version.

use std::collections::HashMap;
use std::path::Path;

use super::history::Version;
use crate::base::diagnostic::{Failure, Result};
use crate::lesson::Lesson;
use crate::listing::make_fence;
use crate::sketch::Sketch;
use crate::system::files::Files;

struct ExportedBlock {
    name: String,
    text: String,
}

/// Generates the Markdown of a lesson to save beside the opened file. `step` selects the step if the versions are
/// lessons.
pub fn generate_lesson(
    title: &str,
    files: &Files,
    versions: &[Version],
    step: Option<&str>,
) -> Result<String, Failure> {
    let title = Path::new(title).file_stem().unwrap_or_default().to_string_lossy();
    let mut markdown = format!("# {title}\n\nSay here what the reader is about to make.\n");
    // The most recent exported block, keyed by source name.
    let mut latest: HashMap<String, ExportedBlock> = HashMap::new();
    for (number, version) in (1..).zip(versions) {
        let mut files = files.with_snapshot(&version.files);
        let lesson = Lesson::from_assets(&mut files)?;
        let sketch =
            lesson.load_sketch(lesson.find_step(step.filter(|_| lesson.is_document()))?, &mut files)?;

        let mut names: Vec<String> =
            (0..sketch.sources.len()).map(|index| format_block_name(&sketch, index, number)).collect();
        // An unchanged source that references no other source reuses its existing block.
        let mut is_new = vec![true; names.len()];
        for (index, source) in sketch.sources.iter().enumerate().skip(1) {
            if let Some(block) = latest.get(&source.name)
                && block.text == rewrite_paths(&sketch, index, &names)
            {
                names[index].clone_from(&block.name);
                is_new[index] = false;
            }
        }
        let pin_name = version.pin.clone().filter(|name| !name.trim().is_empty());
        let heading = pin_name.unwrap_or_else(|| format!("Step {number}"));
        let subject = if number == 1 { "this draws" } else { "changes" };
        markdown += &format!("\n## {heading}\n\nSay here what {subject} and why.\n");
        for index in (0..names.len()).filter(|&index| is_new[index]) {
            let text = rewrite_paths(&sketch, index, &names);
            let fence = make_fence(&text);
            let block = ExportedBlock { name: names[index].clone(), text: text.clone() };
            let before = latest.insert(sketch.sources[index].name.clone(), block);
            let diff = before.map_or(String::new(), |before| format!(" diff={}", before.name));
            markdown += &format!("\n{fence}glsl name={}{diff}\n{}\n{fence}\n", names[index], text.trim_end());
        }
    }
    Ok(markdown)
}

fn format_block_name(sketch: &Sketch, index: usize, number: usize) -> String {
    let name = if index == 0 { "step" } else { sketch.sources[index].name.trim_end_matches(".glsl") };
    format!(
        "{}-{number}",
        name.replace(|character: char| !character.is_alphanumeric(), "-").trim_matches('-')
    )
}

/// Returns the text of source `index`, with its paths rewritten to block names or lesson-relative paths.
fn rewrite_paths(sketch: &Sketch, index: usize, names: &[String]) -> String {
    let source = &sketch.sources[index];
    let mut references: Vec<_> =
        sketch.references.iter().filter(|reference| reference.span.source as usize == index).collect();
    references.sort_by_key(|reference| reference.span);
    references.dedup_by_key(|reference| reference.span);
    let mut text = source.text.to_string();
    for reference in references.into_iter().rev() {
        let original_path = reference.span.get_text(&sketch.sources).trim_matches('"');
        let path = match (reference.source, source.name.rsplit_once('/')) {
            (Some(block), _) => names[block].clone(),
            (None, Some((directory, _))) if !original_path.starts_with(['/', '~']) => {
                format!("{directory}/{original_path}")
            }
            (None, _) => continue,
        };
        text.replace_range(reference.span.to_byte_range(), &format!("\"{path}\""));
    }
    text
}
