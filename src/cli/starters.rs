//! The built-in tour and the starter templates.

use std::path::Path;

use crate::base::diagnostic::Result;
use crate::base::paths::has_extension;
use crate::lesson;
use crate::system::files::Files;
use crate::system::output;

pub fn open_tour() -> Files {
    Files::in_memory("zoom-tour.glsl", include_str!("../../shaders/zoom-tour.glsl"))
}

/// Writes the starter template that matches the extension of `path`.
pub fn write_template(path: &Path) -> Result<()> {
    let text = if has_extension(path, &["org"]) {
        include_str!("../../assets/starters/lesson.org")
    } else if lesson::is_lesson(path) {
        include_str!("../../assets/starters/lesson.md")
    } else {
        include_str!("../../assets/starters/sketch.glsl")
    };
    output::check_unused(path)?;
    output::write(path, text.as_bytes())
}
