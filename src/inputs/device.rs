//! Capture devices, which stay closed until the user allows them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Device {
    Camera,
    Microphone,
}

impl Device {
    pub const ALL: [Self; 2] = [Self::Camera, Self::Microphone];

    /// Returns the device's name, which is also the name of its browser permission.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Camera => "camera",
            Self::Microphone => "microphone",
        }
    }

    /// Whether a directive's `path` argument is the keyword for this device.
    pub fn is_named_by(self, path: &str) -> bool {
        let keyword = match self {
            Self::Camera => "camera",
            Self::Microphone => "mic",
        };
        path.eq_ignore_ascii_case(keyword)
    }
}
