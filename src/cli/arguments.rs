//! Arguments and value parsers that several subcommands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};

use crate::base::deadline::BakeTimeout;
use crate::base::limits;
use crate::base::picture::Size;
use crate::base::rgb::Rgb;
use crate::record::Quality;
use crate::sketch::moment::Overrides;
use crate::worker::create_bake_timeout;

#[derive(Args)]
pub struct Root {
    /// The directory that paths must stay inside [default: the git repository, else the file's directory]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
}

#[derive(Args)]
pub struct ReadingArguments {
    /// One step of a lesson
    #[arg(long, value_name = "NAME")]
    pub step: Option<String>,
    #[command(flatten)]
    pub root: Root,
    /// Print one JSON line per load on stderr, with parse_ms, bake_ms and compile_ms
    #[arg(long)]
    pub timings: bool,
}

#[derive(Args)]
pub struct ValueArguments {
    /// iAccent, as any CSS color
    #[arg(long, value_name = "COLOR")]
    accent: Option<Rgb>,
    /// iBackground, as any CSS color
    #[arg(long, value_name = "COLOR")]
    background: Option<Rgb>,
    #[command(flatten)]
    set: SetArguments,
}

#[derive(Args)]
pub struct SetArguments {
    /// Set a @slider, @select or @color, or the text of a text directive
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_assignment)]
    set: Vec<(String, String)>,
}

impl SetArguments {
    pub fn to_overrides(&self) -> Overrides {
        Overrides { set: self.set.clone(), ..Overrides::default() }
    }
}

impl ValueArguments {
    pub fn to_overrides(&self) -> Overrides {
        Overrides { accent: self.accent, background: self.background, ..self.set.to_overrides() }
    }
}

/// Arguments of the commands that bake but do not draw.
#[derive(Args)]
pub struct BakingArguments {
    /// Timeout for baking one directive [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

impl BakingArguments {
    pub fn to_timeout(&self) -> BakeTimeout {
        create_bake_timeout(self.timeout.unwrap_or(limits::TIMEOUT))
    }
}

#[derive(Args)]
pub struct DrawingArguments {
    /// The size in physical pixels [default: 1280x720]
    #[arg(long, value_name = "WxH")]
    pub size: Option<Size>,
    #[command(flatten)]
    values: ValueArguments,
    /// Timeout for each bake, compile or frame [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Let the window, render, record and probe open the camera and the microphone
    #[arg(long)]
    pub devices: bool,
    #[command(flatten)]
    pub reading: ReadingArguments,
}

impl DrawingArguments {
    pub fn to_overrides(&self) -> Overrides {
        self.values.to_overrides()
    }

    pub fn get_timeout(&self) -> Duration {
        self.timeout.unwrap_or(limits::TIMEOUT)
    }

    pub fn validate_size(&self) -> crate::base::diagnostic::Result<Size> {
        let size = self.size.unwrap_or_default();
        limits::SIDE
            .check_amount(size.width.max(size.height), format_args!("an image of {size}"))
            .map(|()| size)
    }
}

#[derive(Args)]
pub struct QualityArguments {
    /// Average N x N samples in each pixel
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=32))]
    supersample: u16,
    /// Average N samples across each frame's time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    motion_blur: u16,
    /// Keep the shader's alpha
    #[arg(long)]
    alpha: bool,
}

impl QualityArguments {
    pub fn to_quality(&self) -> Quality {
        Quality {
            supersample: self.supersample.into(),
            motion_blur: self.motion_blur.into(),
            alpha: self.alpha,
        }
    }
}

pub fn parse_finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&number: &f64| (number as f32).is_finite()).ok_or("expected a finite number")
}

pub fn parse_positive_number(text: &str) -> Result<f64, &'static str> {
    parse_finite(text).ok().filter(|&number| number > 0.0).ok_or("expected a number above 0")
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    Duration::try_from_secs_f64(parse_positive_number(text)?)
        .map_err(|_| "the duration exceeds the maximum of 2^64 seconds")
}

fn parse_assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}
