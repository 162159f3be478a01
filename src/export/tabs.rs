//! Assigns each pass to a Shadertoy tab.

use std::collections::HashMap;
use std::fmt;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::glsl::PassKind;
use crate::inputs::content::PassSource;
use crate::sketch::{Sketch, SketchPass};

const BUFFER_LETTERS: [char; 4] = ['A', 'B', 'C', 'D'];

/// A Shadertoy tab. Variants are in display order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TabName {
    Common,
    Buffer(char),
    Cube,
    Sound,
    Image,
}

impl fmt::Display for TabName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Common => formatter.write_str("Common"),
            Self::Buffer(letter) => write!(formatter, "Buffer {letter}"),
            Self::Cube => formatter.write_str("Cube A"),
            Self::Sound => formatter.write_str("Sound"),
            Self::Image => formatter.write_str("Image"),
        }
    }
}

impl TabName {
    pub fn to_file_name(self) -> String {
        format!("{}.glsl", self.to_string().to_lowercase().replace(' ', "-"))
    }
}

pub type TabsByPass = HashMap<PassSource, TabName>;

pub fn get_pass_key(pass: &SketchPass) -> PassSource {
    PassSource { source: pass.source, kind: pass.kind }
}

/// Assigns a tab to each pass. An image pass that any pass reads becomes a buffer.
pub fn assign_tabs(sketch: &Sketch) -> Result<TabsByPass> {
    let mut tabs = HashMap::new();
    let mut letters = BUFFER_LETTERS.into_iter();
    for pass in sketch.passes.iter().map(get_pass_key) {
        let Some(reader) = sketch.iter_inputs().find(|input| input.bound.content.get_pass() == Some(pass))
        else {
            tabs.insert(pass, TabName::Image);
            continue;
        };
        let if_unused = |tab: TabName| tabs.values().all(|&taken| taken != tab).then_some(tab);
        let (tab, limit) = match pass.kind {
            PassKind::Flat => (letters.next().map(TabName::Buffer), "four buffers"),
            PassKind::Cube => (if_unused(TabName::Cube), "one cubemap pass"),
            PassKind::Sound => (if_unused(TabName::Sound), "one sound pass"),
        };
        let Some(tab) = tab else {
            let message =
                format!("`{}` cannot be exported to Shadertoy, which has only {limit}", reader.bound.name);
            return Err(Diagnostic::error(message).at(reader.span.to_location(&sketch.sources)));
        };
        tabs.insert(pass, tab);
    }
    Ok(tabs)
}
