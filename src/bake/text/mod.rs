//! Converts text to positioned outlines: finding fonts (`installed`, `chain`), reading them (`face`), shaping lines
//! (`shaping`) and arranging those (`layout`).

mod chain;
mod face;
mod installed;
pub mod layout;
mod marks;
mod settings;
mod shaping;
mod tracking;

pub use face::{EMBEDDED, MONOSPACED, load_monospaced_outline};
pub use installed::find_fallback_file;
#[cfg(not(target_os = "linux"))]
pub use shaping::detect_script;

use skrifa::Tag;

use crate::base::assets::Asset;
use crate::base::key::HashableFloat;

/// Text with the style options of its directive.
#[derive(Hash)]
pub struct StyledText {
    pub text: String,
    pub font: FontChoice,
    /// Extra space between characters, in ems.
    pub tracking: HashableFloat,
    /// Distance between consecutive baselines, in ems.
    pub leading: HashableFloat,
    pub alignment: TextAlignment,
    pub axes: Vec<AxisValue>,
    pub features: Vec<harfrust::Feature>,
    /// A lowercase BCP 47 tag, for shaping and font fallback.
    pub language: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextAlignment {
    Left,
    Center,
    Right,
}

/// A value for one axis of a variable font.
#[derive(Hash)]
pub struct AxisValue {
    pub tag: Tag,
    pub value: HashableFloat,
}

#[derive(Hash)]
pub enum FontChoice {
    Embedded,
    Family(String),
    File { file: Asset, face_index: u32 },
}
