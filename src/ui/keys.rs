//! The window's shortcuts.

use egui::{RichText, Ui, vec2};
use winit::event::KeyEvent;
use winit::keyboard::{Key, KeyCode, ModifiersState, NamedKey, PhysicalKey};

use super::sketch_keys::to_javascript_code;
use super::view::View;
use super::{keyframes, theme, widgets};
use crate::live::{KeyframeCommand, LossyAction, Session, SessionCommand};

/// The modifier that `Ctrl+` denotes in a shortcut.
const COMMAND: ModifiersState =
    if cfg!(target_os = "macos") { ModifiersState::SUPER } else { ModifiersState::CONTROL };

/// The first code point of Unicode's Greek block. Latin keyboard letters have lower code points.
const FIRST_NON_LATIN: char = '\u{370}';

/// A key press, with the modifiers that were held.
pub struct KeyPress {
    /// The key's name in the notation of [`SHORTCUTS`].
    pub name: String,
    pub modifiers: ModifiersState,
    pub is_repeat: bool,
}

/// Returns the key's name in shortcut notation, or `None` if shortcuts cannot use the key.
pub fn get_key_name(event: &KeyEvent) -> Option<String> {
    let name = match &event.logical_key {
        // A key of a non-Latin script has the name that it has on a US layout.
        Key::Character(text) if text.starts_with(|character| character >= FIRST_NON_LATIN) => {
            match event.physical_key {
                PhysicalKey::Code(KeyCode::BracketLeft) => "[",
                PhysicalKey::Code(KeyCode::BracketRight) => "]",
                PhysicalKey::Code(KeyCode::Minus) => "-",
                PhysicalKey::Code(KeyCode::Equal) => "+",
                _ => {
                    return to_javascript_code(event)
                        .filter(|code| code.is_ascii_uppercase() || code.is_ascii_digit())
                        .map(|code| char::from(code).into());
                }
            }
        }
        // On many layouts `+` requires Shift, so `=` on the same key also counts as `+`.
        Key::Character(text) if text == "=" => "+",
        Key::Character(text) => return Some(text.to_uppercase()),
        Key::Named(NamedKey::Space) => "Space",
        Key::Named(NamedKey::Escape) => "Escape",
        Key::Named(NamedKey::ArrowLeft) => "←",
        Key::Named(NamedKey::ArrowRight) => "→",
        Key::Named(NamedKey::ArrowUp) => "↑",
        Key::Named(NamedKey::ArrowDown) => "↓",
        Key::Named(NamedKey::Delete | NamedKey::Backspace) => "Delete",
        Key::Named(NamedKey::F11) => "F11",
        Key::Named(NamedKey::F12) => "F12",
        _ => return None,
    };
    Some(name.into())
}

/// Returns whether the key `name` can move the focus into or out of the editor or its find bar.
pub fn may_move_focus(name: &str) -> bool {
    matches!(name, "E" | "F" | "Escape")
}

/// The receiver of key presses that have no modifier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyOwner {
    Shortcuts,
    /// The sketch receives them, and unmodified shortcuts require Ctrl.
    Sketch,
    TextField,
}

/// A shortcut's handler. The last argument is the index of the pressed key in the shortcut's `keys`.
type ShortcutAction = fn(&mut View, &Session, usize);

struct Shortcut {
    /// Key names, separated by spaces.
    keys: &'static str,
    description: &'static str,
    action: ShortcutAction,
}

const fn make_shortcut(keys: &'static str, description: &'static str, action: ShortcutAction) -> Shortcut {
    Shortcut { keys, description, action }
}

/// The keys that auto-repeat while held.
const REPEATING_KEYS: [&str; 6] = ["←", "→", "↑", "↓", "+", "-"];

const SHORTCUTS: &[Shortcut] = &[
    make_shortcut("Space", "Play or pause", |_, session, _| session.send_command(SessionCommand::TogglePlay)),
    make_shortcut("R", "Restart", |_, session, _| session.send_command(SessionCommand::Restart)),
    make_shortcut("M", "Mute or unmute", |_, session, _| session.send_command(SessionCommand::ToggleMute)),
    make_shortcut("← →", "One frame back or on", |_, session, key| {
        session.send_command(SessionCommand::StepFrame { forwards: key == 1 });
    }),
    make_shortcut("[ ]", "Slower or faster", |_, session, key| {
        session.send_command(SessionCommand::SetSpeed(session.playback.clock.speed() * [0.5, 2.0][key]));
    }),
    make_shortcut("↑ ↓", "Another step or version", |view, session, key| {
        view.panel.select_adjacent_item(session, key == 1)
    }),
    make_shortcut("1 2 3 4 5", "Choose a panel", |view, session, key| view.panel.select_tab(session, key)),
    make_shortcut("D", "Unified or split diff", |view, _, _| view.panel.is_split ^= true),
    make_shortcut("K", "Pin this version", |_, session, _| {
        if let Some(position) = session.history.find_viewed_index() {
            session.send_command(SessionCommand::TogglePin(position));
        }
    }),
    make_shortcut("W", "Write changed values to the file", |_, session, _| {
        session.send_command(SessionCommand::WriteOverrides)
    }),
    make_shortcut("H", "Reset the view", |_, session, _| session.send_command(SessionCommand::ResetView)),
    make_shortcut("A", "Add a keyframe", |_, session, _| {
        keyframes::send_command(session, KeyframeCommand::Add)
    }),
    make_shortcut(", .", "Previous or next keyframe", |_, session, key| {
        keyframes::select_adjacent_keyframe(session, key == 1)
    }),
    make_shortcut("Delete", "Delete the selected keyframe", |_, session, _| {
        keyframes::delete_selected_keyframe(session)
    }),
    make_shortcut("S F12", "Save a screenshot", |_, session, _| {
        session.send_command(SessionCommand::Screenshot)
    }),
    make_shortcut("V", "Record one loop", |view, session, _| view.record_menu.toggle_recording(session)),
    make_shortcut("C", "Copy for Shadertoy", |view, _, _| view.shadertoy.is_requested = true),
    make_shortcut("E", "Type in the source", |view, _, _| view.focus_editor()),
    make_shortcut("O", "The code over the picture", |view, _, _| view.shows_overlay ^= true),
    make_shortcut("F F11", "Full screen", |view, _, _| view.is_full_screen ^= true),
    make_shortcut("P", "The picture alone", |view, _, _| view.is_bare ^= true),
    make_shortcut("Ctrl++ Ctrl+- Ctrl+0", "Larger, smaller or usual text", |view, _, key| {
        view.set_text_scale([view.text_scale * 1.125, view.text_scale / 1.125, 1.0][key]);
    }),
    make_shortcut("Escape", "Back to the live picture", |view, session, _| view.exit_mode(session)),
    make_shortcut("?", "This list", |view, _, _| view.shows_keys ^= true),
    make_shortcut("Ctrl+Z Ctrl+Y", "Undo or redo a keyframe edit", |view, session, key| {
        // A text field has its own undo stack.
        if view.get_key_owner(session) != KeyOwner::TextField {
            keyframes::send_command(
                session,
                if key == 0 { KeyframeCommand::Undo } else { KeyframeCommand::Redo },
            );
        }
    }),
    make_shortcut("Ctrl+S", "Save the typed text", |view, session, _| view.source.save_files(session)),
    make_shortcut("Ctrl+Q", "Quit", |_, session, _| {
        session.send_command(SessionCommand::Attempt(LossyAction::Quit))
    }),
];

impl KeyPress {
    /// Returns whether this press matches `key`, in shortcut notation, with exactly the required modifiers.
    fn matches_key(&self, key: &str, owner: KeyOwner) -> bool {
        let mut held = self.modifiers;
        // Which digits and symbols require Shift depends on the keyboard layout.
        if self.name.len() == 1 && !self.name.starts_with(char::is_alphabetic) {
            held.remove(ModifiersState::SHIFT);
        }
        if let Some(name) = key.strip_prefix("Ctrl+") {
            return self.name == name && (held == COMMAND || held == ModifiersState::CONTROL);
        }
        let is_function_key = key.len() > 1 && key.starts_with('F');
        self.name == key
            && match owner {
                KeyOwner::Shortcuts => held.is_empty(),
                KeyOwner::Sketch => held == ModifiersState::CONTROL,
                KeyOwner::TextField => held.is_empty() && is_function_key,
            }
    }
}

struct ShortcutMatch {
    shortcut: &'static Shortcut,
    key: usize,
}

fn find_shortcut(press: &KeyPress, owner: KeyOwner) -> Option<ShortcutMatch> {
    if press.is_repeat && !REPEATING_KEYS.contains(&press.name.as_str()) {
        return None;
    }
    // Ctrl shortcuts are last in the list, and take precedence over unmodified ones that temporarily require Ctrl.
    SHORTCUTS.iter().rev().find_map(|shortcut| {
        let key = shortcut.keys.split(' ').position(|key| press.matches_key(key, owner))?;
        Some(ShortcutMatch { shortcut, key })
    })
}

pub fn run_shortcut(press: &KeyPress, owner: KeyOwner, view: &mut View, session: &Session) {
    if let Some(ShortcutMatch { shortcut, key }) = find_shortcut(press, owner) {
        (shortcut.action)(view, session, key);
    }
}

/// Displays the shortcut list. Returns whether it stays open.
pub fn show_list(ui: &Ui) -> bool {
    let list = widgets::show_dialog(ui, "Keys", |ui| {
        let column_count = if ui.ctx().content_rect().width() > 820.0 { 2 } else { 1 };
        let row_count = SHORTCUTS.len().div_ceil(column_count);
        egui::Grid::new("keys").spacing(vec2(18.0, 4.0)).show(ui, |ui| {
            for row in 0..row_count {
                for shortcut in SHORTCUTS.iter().skip(row).step_by(row_count) {
                    let keys = match shortcut.keys.split_once(" Ctrl+") {
                        Some(_) => format!("Ctrl {}", shortcut.keys.replace("Ctrl+", "")),
                        None => shortcut.keys.into(),
                    };
                    ui.label(RichText::new(keys).font(theme::get_mono_font(12.5)).color(theme::ACCENT));
                    ui.label(format!("{}    ", shortcut.description));
                }
                ui.end_row();
            }
        });
        ui.add_space(6.0);
        ui.label(widgets::make_muted_text(
            "A sketch with @keyboard gets the plain keys. Hold Ctrl for these.",
        ));
    });
    !list.should_close()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_shortcut() {
        for Shortcut { keys, description, .. } in SHORTCUTS {
            assert!(
                include_str!("../../docs/window.md").contains(&format!("| `{keys}` | {description} |")),
                "{keys}"
            );
        }
    }

    /// Returns every modifier combination with which the key `name` triggers the shortcut for `keys`.
    fn find_triggering_modifiers(name: &str, owner: KeyOwner, keys: &str) -> Vec<ModifiersState> {
        let all_modifiers =
            [ModifiersState::SHIFT, ModifiersState::CONTROL, ModifiersState::ALT, ModifiersState::SUPER];
        let combination =
            |bits: usize| (0..4).filter(|bit| bits >> bit & 1 == 1).map(|bit| all_modifiers[bit]).collect();
        let triggers = |&modifiers: &ModifiersState| {
            let press = KeyPress { name: name.into(), modifiers, is_repeat: false };
            find_shortcut(&press, owner).is_some_and(|found| found.shortcut.keys == keys)
        };
        (0..16).map(combination).filter(triggers).collect()
    }

    #[test]
    fn shortcut_requires_exact_modifiers() {
        let none = ModifiersState::empty();
        assert_eq!(find_triggering_modifiers("W", KeyOwner::Shortcuts, "W"), [none]);
        assert_eq!(find_triggering_modifiers("W", KeyOwner::Sketch, "W"), [ModifiersState::CONTROL]);
        assert_eq!(find_triggering_modifiers("W", KeyOwner::TextField, "W"), []);
        assert_eq!(find_triggering_modifiers("F11", KeyOwner::TextField, "F F11"), [none]);
        assert_eq!(find_triggering_modifiers("?", KeyOwner::Shortcuts, "?"), [none, ModifiersState::SHIFT]);
        assert!(!find_triggering_modifiers("Q", KeyOwner::Shortcuts, "Ctrl+Q").contains(&none));
    }
}
