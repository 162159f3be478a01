//! sRGB colors, parsed from CSS syntax and passed to shaders.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An sRGB color with channels in 0..1, not linearized.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rgb(pub [f32; 3]);

impl Rgb {
    /// The default value of `iAccent`.
    pub const ACCENT: Self = Self::from_bytes([0xdf, 0xa2, 0x2c]);
    /// The default value of `iBackground`.
    pub const BACKGROUND: Self = Self::from_bytes([0x0a, 0x0d, 0x0a]);

    /// Creates a color from 8-bit channels.
    pub const fn from_bytes([red, green, blue]: [u8; 3]) -> Self {
        Self([red as f32 / 255.0, green as f32 / 255.0, blue as f32 / 255.0])
    }

    /// Returns the channels rounded to 8 bits.
    pub fn bytes(self) -> [u8; 3] {
        self.0.map(|channel| (channel * 255.0).round() as u8)
    }
}

/// Parses any CSS color.
impl FromStr for Rgb {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = color::parse_color(text).map_err(|_| {
            format!("`{text}` is not a CSS color, such as #dfa22c, teal or oklch(70% 0.1 80)")
        })?;
        let [red, green, blue, _] = parsed.to_alpha_color::<color::Srgb>().components;
        Ok(Self([red, green, blue].map(|channel| channel.clamp(0.0, 1.0))))
    }
}

/// Formats the color as `#rrggbb`.
impl fmt::Display for Rgb {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.bytes();
        write!(formatter, "#{red:02x}{green:02x}{blue:02x}")
    }
}
