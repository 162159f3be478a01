//! Sampler state: filtering, wrapping, vertical flip and sRGB decoding.

use serde::{Deserialize, Serialize};

use super::arguments::{Arguments, OptionSyntax};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::texture::Format;

const FILTER: OptionSyntax =
    OptionSyntax { key: "filter", choices: &["nearest", "linear", "mipmap"], help: "how texels are blended" };
const WRAP: OptionSyntax = OptionSyntax {
    key: "wrap",
    choices: &["clamp", "repeat"],
    help: "the wrap mode for coordinates outside 0 to 1",
};
const FLIP: OptionSyntax =
    OptionSyntax { key: "flip", choices: &["true", "false"], help: "whether the bottom row is at v = 0" };
pub const SAMPLER_OPTIONS: &[OptionSyntax] = &[FILTER, WRAP, FLIP];
const SRGB: OptionSyntax = OptionSyntax {
    key: "srgb",
    choices: &["true", "false"],
    help: "whether colors are decoded to linear light as they are read",
};
/// Options for images that are loaded from a file or a device.
pub const COLOR_OPTIONS: &[OptionSyntax] = &[SRGB];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    Nearest,
    Linear,
    Mipmap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Sampler {
    pub filter: Filter,
    pub repeat: bool,
    /// Whether the image's bottom row is at v = 0, which makes it upright.
    pub flip: bool,
    /// Whether colors are decoded from sRGB to linear light before filtering.
    pub srgb: bool,
}

impl Sampler {
    pub const LINEAR: Self = Self { filter: Filter::Linear, repeat: false, flip: true, srgb: false };
    pub const NEAREST: Self = Self { filter: Filter::Nearest, ..Self::LINEAR };

    /// Returns the texture format for 8-bit color data.
    pub fn select_color_format(self) -> Format {
        if self.srgb { Format::Srgba8 } else { Format::Rgba8 }
    }

    /// Returns this sampler with the [`SAMPLER_OPTIONS`] and [`COLOR_OPTIONS`] in `arguments` applied.
    pub fn with_options(self, arguments: &mut Arguments) -> Result<Self> {
        let filter = arguments.take_choice(&FILTER, [Filter::Nearest, Filter::Linear, Filter::Mipmap])?;
        let repeat = arguments.take_choice(&WRAP, [false, true])?;
        let flip = arguments.take_choice(&FLIP, [true, false])?;
        let srgb = arguments.take_choice(&SRGB, [true, false])?;
        Ok(Self {
            filter: filter.unwrap_or(self.filter),
            repeat: repeat.unwrap_or(self.repeat),
            flip: flip.unwrap_or(self.flip),
            srgb: srgb.unwrap_or(self.srgb),
        })
    }

    /// Like [`Self::with_options`], but rejects `flip=false`, for textures that are generated at run time.
    pub fn with_upright_options(self, arguments: &mut Arguments) -> Result<Self> {
        let sampler = self.with_options(arguments)?;
        if !sampler.flip {
            return Err(Diagnostic::error(
                "`flip=false` is not supported for a texture that is generated at run time",
            ));
        }
        Ok(sampler)
    }
}
