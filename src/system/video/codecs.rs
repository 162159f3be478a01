//! Queries the installed ffmpeg for its encoders and decoders, which differ between builds of one version.

use std::collections::HashSet;
use std::io;

use super::command;
use crate::base::diagnostic::{Diagnostic, Result};

/// Help text for any missing encoder or decoder.
pub const FULL_BUILD_HELP: &str =
    "install a full build of ffmpeg, such as Debian's, Homebrew's or conda-forge's";

/// The filter that tags ffmpeg's output as limited-range BT.709 with the sRGB transfer function, which shaders
/// output. Newer ffmpeg versions read the tags from the frames, and older versions from [`SRGB_TAG_OPTIONS`].
pub const SRGB_TAG_FILTER: &str =
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv";
pub const SRGB_TAG_OPTIONS: &str =
    "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -color_range tv";

/// The names of ffmpeg's encoders, or of its decoders.
pub struct CodecList {
    /// The codec role: `encoder` or `decoder`.
    role: &'static str,
    names: HashSet<String>,
}

impl CodecList {
    pub fn query_encoders() -> io::Result<Self> {
        Self::query_codecs("encoder")
    }

    pub fn query_decoders() -> io::Result<Self> {
        Self::query_codecs("decoder")
    }

    fn query_codecs(role: &'static str) -> io::Result<Self> {
        let output = command::create_command("ffmpeg").arg(format!("-{role}s")).output()?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            return Err(io::Error::other(format!(
                "`-{role}s` failed ({}): {}",
                output.status,
                message.trim()
            )));
        }
        // Each row has flags, the name and a description.
        let table = String::from_utf8_lossy(&output.stdout);
        let names = table.lines().filter_map(|row| row.split_whitespace().nth(1)).map(String::from).collect();
        Ok(Self { role, names })
    }

    /// Returns the first of `candidates` that ffmpeg has. `purpose` names the feature that needs it, for the error.
    pub fn select_codec<'a>(&self, candidates: &[&'a str], purpose: &str) -> Result<&'a str> {
        candidates.iter().copied().find(|&name| self.names.contains(name)).ok_or_else(|| {
            let (role, names) = (self.role, candidates.join(" or "));
            Diagnostic::error(format!("ffmpeg has no {names} {role}; required for {purpose}"))
                .help(FULL_BUILD_HELP)
        })
    }

    pub fn select_h264(&self, purpose: &str) -> Result<H264Encoder> {
        let name = self.select_codec(&H264Encoder::NAMES, purpose)?;
        Ok(if name == "libx264" { H264Encoder::X264 } else { H264Encoder::OpenH264 })
    }
}

#[derive(Clone, Copy)]
pub enum H264Encoder {
    X264,
    /// The encoder in LGPL builds of ffmpeg.
    OpenH264,
}

impl H264Encoder {
    /// The ffmpeg encoder names, in order of preference.
    pub const NAMES: [&str; 2] = ["libx264", "libopenh264"];

    /// Returns the minimum frame width or height that the encoder accepts, in pixels.
    pub fn get_min_side(self) -> usize {
        match self {
            Self::X264 => 2,
            Self::OpenH264 => 16,
        }
    }

    /// Returns ffmpeg's options for the quality `crf` (0 to 51), capped at `max_bit_rate` bits per second.
    pub fn format_options(self, crf: u8, max_bit_rate: Option<f64>) -> String {
        // OpenH264 has no constant-quality mode, so `crf` bounds its quantizer, for which 0 means unset.
        let quantizer = crf.max(1);
        let rate_options = match (self, max_bit_rate) {
            (Self::X264, None) => format!("-crf {crf}"),
            (Self::X264, Some(rate)) => format!("-crf {crf} -maxrate {rate} -bufsize {rate}"),
            (Self::OpenH264, None) => format!("-qmin {quantizer} -qmax {quantizer}"),
            (Self::OpenH264, Some(rate)) => format!("-qmin {quantizer} -qmax 51 -b:v {rate}"),
        };
        match self {
            Self::X264 => format!("-c:v libx264 -preset veryfast {rate_options}"),
            Self::OpenH264 => format!("-c:v libopenh264 -profile:v high {rate_options}"),
        }
    }
}
