//! The editor's key bindings.

use egui::{Event, ImeEvent, Key, Modifiers};

use super::buffer::{EditKind, TextBuffer, TextSelection};
use super::completion::CompletionList;
use super::layout::CodeLayout;

/// Requests from one pass's key events to the editor's parent view.
#[derive(Default)]
pub struct KeyRequests {
    pub reveals_caret: bool,
    pub opens_find: bool,
    pub releases_focus: bool,
    /// The IME preedit text, if it has changed.
    pub composition: Option<String>,
}

pub fn handle_keys(
    layout: &CodeLayout,
    buffer: &mut TextBuffer,
    completions: &mut CompletionList,
) -> KeyRequests {
    let mut requests = KeyRequests::default();
    for event in layout.ui.input(|input| input.events.clone()) {
        let before = (buffer.revision, buffer.selection());
        match event {
            Event::Text(text) | Event::Ime(ImeEvent::Commit(text)) => {
                buffer.type_text(&text);
                completions.handle_typed_text(&text, buffer);
                requests.composition = Some(String::new());
            }
            Event::Ime(ImeEvent::Preedit { text, .. }) => requests.composition = Some(text),
            Event::Paste(text) => buffer.paste_text(&text),
            Event::Copy | Event::Cut => {
                let selected = buffer.selection().to_range();
                let bytes = if selected.is_empty() {
                    buffer.get_full_line_range(buffer.get_caret_line())
                } else {
                    selected
                };
                layout.ui.copy_text(buffer.text()[bytes.clone()].into());
                if event == Event::Cut {
                    buffer.replace_range(bytes, "", EditKind::Single);
                }
            }
            Event::Key { key, pressed: true, modifiers, .. } => {
                if completions.handle_key(key, modifiers, buffer) {
                    continue;
                }
                match key {
                    Key::Escape => requests.releases_focus = true,
                    Key::F if modifiers.command && !modifiers.alt => requests.opens_find = true,
                    _ => {
                        move_caret(key, modifiers, buffer, layout);
                        apply_edit_key(key, modifiers, buffer);
                    }
                }
            }
            _ => {}
        }
        requests.reveals_caret |= before != (buffer.revision, buffer.selection());
        if requests.releases_focus || requests.opens_find {
            break;
        }
    }
    requests
}

/// Returns whether `modifiers` make arrow and delete keys operate on words.
fn is_by_word(modifiers: Modifiers) -> bool {
    if cfg!(target_os = "macos") { modifiers.alt } else { modifiers.ctrl }
}

fn move_caret(key: Key, modifiers: Modifiers, buffer: &mut TextBuffer, layout: &CodeLayout) {
    let selected = buffer.selection().to_range();
    let collapses = !selected.is_empty() && !modifiers.shift;
    let page = (layout.area.height() / layout.get_row_height()) as isize - 1;
    let line_end = buffer.get_line_range(buffer.get_caret_line()).end;
    let target = match key {
        Key::ArrowLeft if modifiers.mac_cmd => buffer.find_line_home(),
        Key::ArrowLeft if is_by_word(modifiers) => buffer.find_previous_word(),
        Key::ArrowLeft if collapses => selected.start,
        Key::ArrowLeft => buffer.find_previous_grapheme(),
        Key::ArrowRight if modifiers.mac_cmd => line_end,
        Key::ArrowRight if is_by_word(modifiers) => buffer.find_next_word(),
        Key::ArrowRight if collapses => selected.end,
        Key::ArrowRight => buffer.find_next_grapheme(),
        Key::Home | Key::ArrowUp if modifiers.command => 0,
        Key::End | Key::ArrowDown if modifiers.command => buffer.text().len(),
        Key::Home => buffer.find_line_home(),
        Key::End => line_end,
        Key::ArrowUp => return layout.move_rows(buffer, -1, modifiers.shift),
        Key::ArrowDown => return layout.move_rows(buffer, 1, modifiers.shift),
        Key::PageUp => return layout.move_rows(buffer, -page, modifiers.shift),
        Key::PageDown => return layout.move_rows(buffer, page, modifiers.shift),
        _ => return,
    };
    buffer.move_caret(target, modifiers.shift);
}

fn apply_edit_key(key: Key, modifiers: Modifiers, buffer: &mut TextBuffer) {
    // Some keyboard layouts type symbols with Ctrl+Alt (AltGr).
    let is_command = modifiers.command && !modifiers.alt;
    match key {
        Key::Enter => buffer.insert_newline(),
        Key::Tab if modifiers.shift_only() => buffer.outdent_selection(),
        Key::Tab if modifiers.is_none() => buffer.indent_selection(),
        Key::Backspace if is_by_word(modifiers) => buffer.delete_to_position(buffer.find_previous_word()),
        Key::Backspace => buffer.delete_backward(),
        Key::Delete if is_by_word(modifiers) => buffer.delete_to_position(buffer.find_next_word()),
        Key::Delete => buffer.delete_to_position(buffer.find_next_grapheme()),
        Key::A if is_command => buffer.set_selection(TextSelection::from_range(0..buffer.text().len())),
        Key::Z if is_command && !modifiers.shift => buffer.undo_edit(),
        Key::Z | Key::Y if is_command => buffer.redo_edit(),
        Key::Slash if is_command => buffer.toggle_comment(),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::ui::editor::CodeScroll;
    use crate::ui::theme;

    fn generate_event() -> impl Strategy<Value = Event> {
        use Key::*;
        let keys = [
            ArrowLeft, ArrowRight, ArrowUp, ArrowDown, Home, End, PageUp, PageDown, Enter, Tab, Backspace,
            Delete, A, Z, Y, Slash, Space,
        ];
        let modifiers = [Modifiers::NONE, Modifiers::SHIFT, Modifiers::CTRL | Modifiers::COMMAND];
        let texts = ["é", "e\u{301}", "あ", "{", "}", " ", "\t", "\u{a0}", "/*", "// @s", "si"];
        prop_oneof![
            4 => (select(keys.to_vec()), select(modifiers.to_vec())).prop_map(|(key, modifiers)| {
                Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }
            }),
            2 => select(texts.to_vec()).prop_map(|text| Event::Text(text.into())),
            1 => select(vec![Event::Cut, Event::Paste("a\r\n\n  è".into())]),
        ]
    }

    #[test]
    fn random_keys_keep_caret_visible_and_are_undoable() {
        const TEXT: &str = "void f() {\n\tfloat é = 1.0; // a comment that is long enough to wrap\n}\n";
        let context = egui::Context::default();
        theme::install_theme(&context);
        let config = ProptestConfig {
            cases: 60,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        };
        proptest!(config, |(events in prop::collection::vec(generate_event(), 40))| {
            let mut buffer = TextBuffer::new(TEXT, false);
            let (mut completions, mut scroll) = (CompletionList::default(), CodeScroll::default());
            for event in events {
                let input = egui::RawInput { events: vec![event], ..Default::default() };
                let output = context.run_ui(input, |ui| {
                    let area = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(120.0, 60.0));
                    let layout = CodeLayout { ui, area, font_size: 12.0, comment_color: theme::MUTED, space_below: &|_, _| 0.0 };
                    handle_keys(&layout, &mut buffer, &mut completions);
                    scroll.reveal_caret(&layout, &buffer, 0.0);
                    let lines = scroll.lay_out_visible_lines(&layout, &buffer);
                    let line = lines.iter().find(|line| line.index == buffer.get_caret_line()).unwrap();
                    assert!(area.y_range().contains(line.get_caret_rect(buffer.caret()).center().y));
                });
                output.drop_without_applying_deltas();
            }
            for _ in 0..40 {
                buffer.undo_edit();
            }
            prop_assert_eq!(buffer.text(), TEXT);
        });
    }
}
