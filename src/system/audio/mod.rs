//! Audio I/O: sound files, the speakers and the microphone. Only the main process opens a device.

#[cfg_attr(target_os = "linux", path = "pulse.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod backend;

pub use backend::{open_input, open_output};

use std::fs::File;
use std::path::Path;
use std::time::Instant;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::sound::{SoundDecoder, SoundMetadata, Stereo};

pub fn open_file(path: &Path, metadata: &SoundMetadata) -> Result<SoundDecoder> {
    let file = File::open(path).map_err(|error| Diagnostic::io("read", path, error))?;
    SoundDecoder::new(Box::new(file), path, metadata)
}

/// An open device. Dropping it closes the device.
pub struct AudioStream {
    close: Option<Box<dyn FnOnce() + Send + Sync>>,
}

impl Drop for AudioStream {
    fn drop(&mut self) {
        if let Some(close) = self.close.take() {
            close();
        }
    }
}

/// Supplies samples to the output device, on the audio thread.
pub trait SpeakerFeed: Send + 'static {
    /// Fills `samples`, which are played at `rate` Hz starting at `playback_time`.
    fn fill_buffer(&mut self, samples: &mut [Stereo], rate: u32, playback_time: Instant);
    /// Called once when the device is lost. No more samples are requested afterwards.
    fn handle_disconnect(&mut self, cause: Diagnostic);
}
