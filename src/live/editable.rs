//! The text that the editor displays for a file: its latest text, with dragged numbers substituted.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use super::line_map::LineMap;
use super::loaded::LoadedSketch;
use super::overrides::{ValueOverrides, format_literal};
use crate::base::source::normalize_text;

#[derive(Default)]
pub struct EditableText {
    pub text: Arc<str>,
    /// Draggable numbers, keyed by 0-based line index.
    pub numbers: HashMap<usize, Vec<NumberLocation>>,
}

pub struct NumberLocation {
    /// Index into the sketch's numbers.
    pub index: usize,
    /// Byte range of the literal within its line.
    pub bytes: Range<usize>,
}

/// A numeric literal that was located in the editor's text.
struct NumberOnLine {
    /// Index into the running sketch's numbers. `None` if the number belongs only to another step.
    index: Option<usize>,
    /// Length of the literal in bytes.
    length: usize,
    dragged_value: Option<f32>,
}

/// Numbers keyed by 0-based line index, then by byte offset in that line.
type NumbersByLine = HashMap<usize, BTreeMap<usize, NumberOnLine>>;

impl EditableText {
    /// Builds the editable form of `text`, the content of the file `name`. `text` may be newer than the `running`
    /// sketch and than the sketches in which its numbers were dragged.
    pub fn new(
        name: &str,
        text: Arc<str>,
        running: Option<&LoadedSketch>,
        overrides: &ValueOverrides,
    ) -> Self {
        let mut by_line = NumbersByLine::new();
        let running = running.filter(|sketch| !sketch.is_from_history);
        for sketch in overrides
            .find_dragged_sketches(name)
            .into_iter()
            .filter(|&sketch| !running.is_some_and(|running| ptr::eq(running, sketch)))
        {
            locate_numbers(name, &text, sketch, false, overrides, &mut by_line);
        }
        if let Some(sketch) = running {
            locate_numbers(name, &text, sketch, true, overrides, &mut by_line);
        }
        let mut displayed = String::with_capacity(text.len());
        let mut numbers: HashMap<usize, Vec<NumberLocation>> = HashMap::new();
        for (line_index, line) in text.split('\n').enumerate() {
            if line_index > 0 {
                displayed.push('\n');
            }
            let line_start = displayed.len();
            let mut copied = 0;
            for (&start, number) in by_line.get(&line_index).into_iter().flatten() {
                let Some(preceding) = line.get(copied..start) else { continue };
                displayed += preceding;
                let literal_start = displayed.len() - line_start;
                copied = start + number.length;
                match number.dragged_value {
                    Some(value) => displayed += &format_literal(value, &line[..start]),
                    None => displayed += &line[start..copied],
                }
                if let Some(index) = number.index {
                    let bytes = literal_start..displayed.len() - line_start;
                    numbers.entry(line_index).or_default().push(NumberLocation { index, bytes });
                }
            }
            displayed += &line[copied..];
        }
        Self { text: displayed.into(), numbers }
    }
}

/// Adds the numbers of `sketch` that are on unchanged lines of `text`, the content of the file `name`, to `found`.
fn locate_numbers(
    name: &str,
    text: &str,
    sketch: &LoadedSketch,
    is_running: bool,
    overrides: &ValueOverrides,
    found: &mut NumbersByLine,
) {
    let Some(loaded_text) = sketch.files.snapshot().get(name) else { return };
    // An approximate diff may hide a number's drag handle, but must not lose a dragged value.
    let map_lines = if is_running { LineMap::new } else { LineMap::with_long_timeout };
    let line_map = map_lines(&normalize_text(loaded_text), text);
    let new_lines: HashMap<usize, (usize, &str)> = text
        .split('\n')
        .enumerate()
        .filter_map(|(index, line)| Some((line_map.get_old_line(index)?, (index, line))))
        .collect();
    let file = sketch.files.to_display_path(name);
    for (index, number) in sketch.get_numbers().iter().enumerate() {
        let source = &sketch.prepared.sketch.sources[number.literal.span.source as usize];
        let Some(&(line_index, line)) = new_lines.get(&number.line).filter(|_| source.file == file) else {
            continue;
        };
        let bytes = number.literal.span.to_byte_range();
        let rest = &source.text[bytes.start..];
        // Offsets are measured from the line end, so that a block's indentation does not affect them.
        let start = line.len().checked_sub(rest.find('\n').unwrap_or(rest.len()));
        let dragged_value = overrides.get_dragged_value(&number.key);
        if let Some(start) = start
            && line.get(start..).is_some_and(|tail| tail.starts_with(&rest[..bytes.len()]))
            && (is_running || dragged_value.is_some())
        {
            let number =
                NumberOnLine { index: is_running.then_some(index), length: bytes.len(), dragged_value };
            found.entry(line_index).or_default().insert(start, number);
        }
    }
}

#[test]
fn locates_dragged_number_in_indented_block_after_inserted_lines() {
    let lesson = "- a\n\n  ```glsl\n  void main() {\n    gl_FragColor = vec4(0.5, 0.25, 0, 1);\n  }\n  ```\n";
    let sketch = LoadedSketch::load_first_step(crate::system::files::Files::in_memory("a.md", lesson));
    let mut overrides = ValueOverrides::default();
    overrides.set_number(&sketch, 0, Some(0.125));
    let typed = format!("Hello\n\n{lesson}");
    let editable = EditableText::new("a.md", typed.as_str().into(), Some(&sketch), &overrides);
    assert_eq!(*editable.text, typed.replace("0.5", "0.125"));
    let line = editable.text.lines().nth(6).unwrap();
    assert_eq!(
        editable.numbers[&6].iter().map(|number| &line[number.bytes.clone()]).collect::<Vec<_>>(),
        ["0.125", "0.25"]
    );
}
