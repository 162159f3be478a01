//! Input size limits.

use std::time::Duration;

use crate::base::diagnostic::{Diagnostic, Result};

/// An inclusive upper bound with its user-facing description.
#[derive(Clone, Copy)]
pub struct Limit {
    pub max: usize,
    /// The limit as displayed in error messages.
    pub description: &'static str,
}

pub const SKETCH_BYTES: Limit =
    Limit { max: 4 << 20, description: "4 MiB for a sketch with its includes and macros expanded" };
pub const LESSON_BYTES: Limit = Limit { max: 32 << 20, description: "32 MiB for a lesson" };
pub const EXPORT_BYTES: Limit = Limit { max: 256 << 20, description: "256 MiB for an export" };
pub const FIGURE_BYTES: Limit =
    Limit { max: 64 << 20, description: "64 MiB for a file that a lesson embeds or links to" };
pub const FORMULA_BYTES: Limit = Limit { max: 4096, description: "4 KiB for a formula" };
pub const INCLUDE_DEPTH: Limit = Limit { max: 32, description: "32 levels of includes" };
pub const NESTING: Limit = Limit { max: 256, description: "256 levels of nesting" };
pub const KEYFRAMES: Limit = Limit { max: 10_000, description: "10,000 keyframes in a sketch" };
pub const PASSES: Limit = Limit { max: 16, description: "16 passes" };
pub const SAMPLERS: Limit = Limit { max: 32, description: "32 textures in one pass" };
pub const DIRECTIVE_CHARACTERS: Limit = Limit { max: 4096, description: "4,096 characters in one directive" };
pub const SIDE: Limit = Limit { max: 16384, description: "16,384 pixels per dimension" };
pub const OVERLAPPING_GLYPHS: Limit = Limit { max: 64, description: "64 glyphs overlapping a single glyph" };
pub const FILE_BYTES: Limit = Limit { max: 1 << 30, description: "1 GiB for an image or a font" };
pub const SVG_BYTES: Limit = Limit { max: 16 << 20, description: "16 MiB for an SVG" };
pub const CURVES: Limit = Limit { max: 200_000, description: "200,000 curves in one shape" };
pub const COORDINATE_RANGE: Limit =
    Limit { max: 100_000, description: "100,000 ems, or heights of the view box, from the origin" };
pub const CLOSE_CURVES: Limit =
    Limit { max: 1_000_000, description: "1,000,000 pairs of curves whose bounds overlap" };
pub const SUBDIVISION_POINTS: Limit =
    Limit { max: 1_000_000, description: "1,000,000 points where curves cross or almost coincide" };
pub const MATCHED_DECLARATIONS: Limit =
    Limit { max: 10_000_000, description: "10 million CSS declarations applied to an SVG's elements" };
/// Direct3D, which browsers use on Windows, allows 4,096 constant vectors, and each curve uses two.
pub const EXPORTED_CURVES: Limit =
    Limit { max: 2000, description: "2,000 curves and glyphs per Shadertoy tab" };
pub const EXPORTED_KEYFRAMES: Limit =
    Limit { max: 200, description: "200 keyframe values per Shadertoy tab" };
pub const FRAMES: Limit = Limit { max: i32::MAX as usize, description: "2,147,483,647 frames" };
pub const TEXTURE_BYTES: Limit = Limit { max: 1 << 30, description: "1 GiB for all of a sketch's textures" };
pub const SOUND_SECONDS: Limit = Limit { max: 2 * 3600, description: "2 hours for a sound" };
/// A browser keeps all of a file's decoded samples in memory.
pub const PAGE_SOUND_SECONDS: Limit =
    Limit { max: 20 * 60, description: "20 minutes for a sound file on a page" };
pub const VIDEO_PIXELS: Limit =
    Limit { max: 40_000_000, description: "40 million pixels in a frame of video" };
/// A longer video would need too low a bitrate to fit in [`FIGURE_BYTES`].
pub const PAGE_VIDEO_SECONDS: Limit = Limit { max: 10 * 60, description: "10 minutes for a video on a page" };
pub const PAGES: Limit = Limit { max: 2000, description: "2,000 pages in a book" };
pub const BOOK_BYTES: Limit = Limit { max: 256 << 20, description: "256 MiB for the pages of a book" };
pub const MACRO_BYTES: Limit =
    Limit { max: 4 << 20, description: "4 MiB for an Org file's macro expansions" };

/// Default timeout for baking one directive, compiling, or rendering one frame.
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// Timeout multiplier for probe shaders, which instrument every assignment and compile many times more slowly.
pub const PROBE_TIMEOUT_FACTOR: u32 = 4;

impl Limit {
    /// Returns an error if `amount` exceeds the limit. `subject` names the input in the message.
    pub fn check_amount(self, amount: usize, subject: impl std::fmt::Display) -> Result<()> {
        if amount <= self.max {
            return Ok(());
        }
        Err(Diagnostic::error(format!("{subject} exceeds the limit of {}", self.description)))
    }
}
