//! The window. It displays a [`Session`](crate::live::Session) and sends it the user's commands.

mod app;
mod checkerboard;
mod code;
mod code_overlay;
mod controls;
mod devices;
mod editor;
mod external_editor;
mod history;
mod image_view;
mod inspector;
mod iso_lines;
mod keyframes;
mod keys;
mod lesson;
mod loss_prompt;
mod navigation;
mod overlays;
mod panel;
mod projector;
mod prose;
mod record_menu;
mod shadertoy;
mod sketch_keys;
mod source;
mod surface;
#[cfg(test)]
mod tests;
mod texture_view;
mod theme;
mod transport;
mod value_field;
mod view;
mod widgets;
mod windows;

pub use app::{WindowOptions, run_window};
