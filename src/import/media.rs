//! Maps Shadertoy's stock media to paths in a sketch's directory. Exports reference the media but do not contain
//! them.

use crate::export::stock_media::SOUNDCLOUD_PREFIX;
use crate::inputs::CUBE_FACES;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MediaKind {
    Texture,
    Cubemap,
    Volume,
    Video,
    Music,
}

impl MediaKind {
    /// Returns the extensions that Shadertoy uses for this kind, with the default first.
    fn list_extensions(self) -> &'static [&'static str] {
        match self {
            Self::Texture | Self::Cubemap => &["png", "jpg", "jpeg"],
            Self::Volume => &["bin"],
            Self::Video => &["webm", "ogv", "mp4"],
            Self::Music => &["mp3", "ogg", "wav"],
        }
    }

    /// Returns the placeholder's extension, if it cannot be generated in Shadertoy's format.
    fn get_placeholder_extension(self) -> Option<&'static str> {
        match self {
            Self::Texture | Self::Cubemap | Self::Volume => None,
            Self::Video => Some("y4m"),
            Self::Music => Some("wav"),
        }
    }
}

/// A stock media file that the sketch requires.
#[derive(PartialEq, Eq, Hash)]
pub struct StockFile {
    pub kind: MediaKind,
    /// Path relative to the sketch's directory.
    pub path: String,
    /// The download URL.
    pub url: String,
    /// The cubemap face index, and otherwise 0.
    pub face: usize,
}

/// The stock files that one directive reads.
pub struct StockInput {
    /// The path argument of the directive.
    pub path: String,
    pub files: Vec<StockFile>,
}

impl StockInput {
    pub fn new(kind: MediaKind, site_path: &str, is_placeholder: bool) -> Self {
        let (site_stem, given_extension) = site_path.rsplit_once('.').unwrap_or((site_path, ""));
        let known = kind.list_extensions().iter().find(|known| given_extension.eq_ignore_ascii_case(known));
        let site_extension = *known.unwrap_or(&kind.list_extensions()[0]);
        let stem = match site_path.split_once("soundcloud.com/") {
            Some((_, track)) => {
                SOUNDCLOUD_PREFIX.to_owned()
                    + &super::sanitize_file_name(track.split('?').next().unwrap_or(track))
            }
            None => super::sanitize_file_name(site_stem.rsplit('/').next().unwrap_or_default()),
        };
        let make_url = |suffix: &str| {
            let url = if site_stem.starts_with('/') {
                format!("https://www.shadertoy.com{site_stem}{suffix}.{site_extension}")
            } else {
                site_path.into()
            };
            url.replace(char::is_control, " ")
        };
        let extension = kind.get_placeholder_extension().filter(|_| is_placeholder).unwrap_or(site_extension);
        if kind != MediaKind::Cubemap {
            let path = format!("media/{stem}.{extension}");
            return Self {
                files: vec![StockFile { kind, path: path.clone(), url: make_url(""), face: 0 }],
                path,
            };
        }
        let path = format!("media/{stem}_{{}}.{extension}");
        let mut files = Vec::new();
        for (face, name) in CUBE_FACES.iter().enumerate() {
            let suffix = if face == 0 { String::new() } else { format!("_{face}") };
            files.push(StockFile { kind, path: path.replace("{}", name), url: make_url(&suffix), face });
        }
        Self { path, files }
    }
}
