//! UI tests that drive the panels by widget name, on a real session without a native window.

mod book;
mod durability;
mod keyframes;
mod panels;
mod panics;
mod shadertoy;
mod stage;
mod typing;
mod values;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Pos2, Rect, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use winit::keyboard::ModifiersState;

use super::keys::KeyPress;
use super::theme;
use super::view::View;
use crate::live::{LossyAction, SessionCommand, SessionExit, SessionHandle, SessionSettings, testing};
use crate::system::files::Files;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

fn create_sketch(header: &str, color: &str) -> String {
    format!("{header}\nvoid mainImage(out vec4 c, in vec2 p) {{\n  c = vec4({color});\n}}\n")
}

fn create_solid_sketch([red, green, blue]: [u8; 3]) -> String {
    create_sketch("", &format!("vec3({red}, {green}, {blue}) / 255.0, 1"))
}

/// Creates a temporary directory with `files`, given as paths and texts.
fn create_directory(files: &[(&str, &str)]) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    directory
}

struct WindowState {
    view: View,
    session: SessionHandle,
    has_theme: bool,
}

struct TestWindow {
    harness: Harness<'static, WindowState>,
    directory: tempfile::TempDir,
}

impl TestWindow {
    /// Creates `files`, given as name and text pairs, and opens the first.
    fn from_files(files: &[(&str, &str)]) -> Self {
        Self::open_path(create_directory(files), files[0].0)
    }

    /// Opens `path`, which is relative to `directory`.
    fn open_path(directory: tempfile::TempDir, path: &str) -> Self {
        Self::open_in(Files::open(&directory.path().join(path), None).unwrap(), directory)
    }

    fn open_in(files: Files, directory: tempfile::TempDir) -> Self {
        Self::open_with_settings(files, testing::create_settings(&directory.path().join(".data")), directory)
    }

    fn open_with_settings(files: Files, settings: SessionSettings, directory: tempfile::TempDir) -> Self {
        let view = View::new(false);
        let size = view.predict_image_size(settings.size);
        let handle = SessionHandle::open_session(files, settings, size, || {}).unwrap();
        let pass = |ui: &mut egui::Ui, state: &mut WindowState| {
            // Fonts take effect in the pass after the one that sets them.
            if !std::mem::replace(&mut state.has_theme, true) {
                return theme::install_theme(ui.ctx());
            }
            let mut session = state.session.lock_session();
            state.view.run_pass(ui, &mut session);
            if let Some(frame) = session.viewport.take_frames().main {
                session.viewport.release_frame(&frame);
            }
        };
        let builder = Harness::builder()
            .with_size(vec2(1280.0, 720.0))
            .with_step_dt(0.01)
            .with_accessibility_check(false);
        Self {
            harness: builder.build_ui_state(pass, WindowState { view, session: handle, has_theme: false }),
            directory,
        }
    }

    fn get_session(&self) -> &SessionHandle {
        &self.harness.state().session
    }

    fn resolve_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.resolve_path(name)).unwrap_or_default()
    }

    /// Writes the file `name` by renaming a temporary file over it, as editors do.
    fn write_file(&self, name: &str, text: &str) {
        fs::write(self.resolve_path("new~"), text).unwrap();
        fs::rename(self.resolve_path("new~"), self.resolve_path(name)).unwrap();
    }

    #[track_caller]
    fn wait_until(&mut self, description: &str, condition: impl Fn(&Self) -> bool) {
        let started = Instant::now();
        self.harness.step();
        while !condition(self) {
            assert!(
                started.elapsed() < Duration::from_secs(20),
                "timed out waiting until: {description}; {:?}",
                self.describe_state()
            );
            std::thread::sleep(Duration::from_millis(10));
            self.harness.step();
        }
        self.harness.step();
    }

    /// Describes the session's state for a failure message.
    fn describe_state(&self) -> String {
        let color = self.get_color();
        let session = self.get_session().lock_session();
        let snapshot = session.loads.latest.as_ref().map(|result| &result.snapshot);
        format!("color: {color:?}, snapshot: {snapshot:?}, diagnostics: {:?}", session.messages.diagnostics)
    }

    fn get_color(&self) -> Option<[u8; 3]> {
        self.get_session().lock_session().viewport.get_frame()?.pixel(9, 9).first_chunk().copied()
    }

    fn get_compared_color(&self) -> Option<[u8; 3]> {
        self.get_session().lock_session().viewport.get_compared_frame()?.pixel(9, 9).first_chunk().copied()
    }

    #[track_caller]
    fn wait_for_color(&mut self, color: [u8; 3]) {
        self.wait_until(&format!("the image color is {color:?}"), |window| window.get_color() == Some(color));
    }

    #[track_caller]
    fn wait_for_versions(&mut self, count: usize) {
        self.wait_until("the versions are stored", |window| {
            window
                .get_session()
                .lock_session()
                .history
                .versions
                .iter()
                .filter(|version| version.is_compiled)
                .count()
                == count
        });
    }

    #[track_caller]
    fn wait_for_notice(&mut self, text: &str) {
        self.wait_until(text, |window| {
            window
                .get_session()
                .lock_session()
                .messages
                .notice
                .as_ref()
                .is_some_and(|notice| notice.is_error && notice.text.contains(text))
        });
    }

    #[track_caller]
    fn wait_for_diagnostic(&mut self, text: &str) {
        self.wait_until(text, |window| {
            window
                .get_session()
                .lock_session()
                .messages
                .diagnostics
                .iter()
                .any(|diagnostic| diagnostic.message.contains(text))
        });
    }

    /// Returns the name of the file that the session has asked the window to open.
    fn take_opened_name(&self) -> Option<String> {
        let SessionExit::Open(files, _) = self.get_session().lock_session().exit.take()? else { return None };
        Some(files.name().into())
    }

    /// Returns whether any widget's name contains `text`.
    fn has_label(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// Waits for a widget named `name`. Returns the rectangle of the last match.
    #[track_caller]
    fn wait_for_widget(&mut self, name: &str) -> Rect {
        self.wait_until(name, |window| window.harness.query_all_by_label(name).next().is_some());
        // A popup uses its first pass to measure its size.
        self.harness.step();
        self.harness.get_all_by_label(name).last().unwrap().rect()
    }

    fn move_pointer(&mut self, position: Pos2) {
        self.harness.hover_at(position);
        self.harness.run_steps(2);
    }

    fn drag_pointer(&mut self, from: Pos2, to: Pos2) {
        let button = |pos, pressed| egui::Event::PointerButton {
            pos,
            button: egui::PointerButton::Primary,
            pressed,
            modifiers: egui::Modifiers::NONE,
        };
        self.move_pointer(from);
        self.harness.event(button(from, true));
        self.move_pointer(to);
        self.harness.event(button(to, false));
        self.harness.run_steps(2);
    }

    #[track_caller]
    fn click_widget(&mut self, name: &str) {
        let center = self.wait_for_widget(name).center();
        self.drag_pointer(center, center);
    }

    #[track_caller]
    fn move_slider_to_end(&mut self, name: &str) {
        let end = self.wait_for_widget(name).right_center() - vec2(1.0, 0.0);
        self.drag_pointer(end, end);
    }

    /// Presses keys such as `Ctrl+Shift+Z`, with spaces between them.
    fn press_keys(&mut self, keys: &str) {
        for chord in keys.split(' ') {
            let name = chord.trim_start_matches("Ctrl+").trim_start_matches("Shift+");
            let (ctrl, shift) = (chord.contains("Ctrl+"), chord.contains("Shift+"));
            let mut modifiers = ModifiersState::empty();
            modifiers.set(ModifiersState::CONTROL, ctrl);
            modifiers.set(ModifiersState::SHIFT, shift);
            let press =
                KeyPress {
                    name: name.replace("Down", "↓").replace("Up", "↑"), modifiers, is_repeat: false
                };
            self.harness.state_mut().view.pressed_keys.push(press);
            for pressed in [true, false] {
                self.harness.input_mut().events.push(egui::Event::Key {
                    key: egui::Key::from_name(name).unwrap(),
                    physical_key: None,
                    pressed,
                    repeat: false,
                    modifiers: egui::Modifiers { ctrl, command: ctrl, shift, ..Default::default() },
                });
            }
            self.harness.run_steps(2);
        }
    }

    fn type_text(&mut self, text: &str) {
        for character in text.chars() {
            self.harness.event(egui::Event::Text(character.into()));
        }
        self.harness.run_steps(2);
    }
}
