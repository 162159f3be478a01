//! The live-coding session, independent of any window: reloading on saves and edits, rendering, and history.

mod background;
mod checker;
mod clock;
mod data_directory;
mod editable;
mod export;
pub mod history;
mod history_browser;
mod input;
mod jobs;
mod keyframes;
mod line_map;
mod loaded;
mod loader;
pub mod osc;
mod overrides;
mod pool;
mod reloader;
mod renderer;
mod restore;
mod session;
mod sound;
#[cfg(test)]
pub mod testing;
mod thumbnail;
mod unsaved;
mod unsaved_store;
mod values;
mod write;

pub use data_directory::DataDirectory;
pub use editable::EditableText;
pub use keyframes::{KeyframeEdit, KeyframeMarker, is_same_time};
pub use line_map::LineMap;
pub use loaded::LoadedSketch;
pub use osc::OscSetting;
pub use overrides::ValueOverrides;
pub use pool::{InspectionTarget, WorkerSettings, start_worker_process};
pub use session::{
    KeyframeCommand, LossPrompt, LossyAction, PendingFrames, PromptResponse, RecordingFormat, Session,
    SessionCommand, SessionExit, SessionHandle, SessionSettings,
};
pub use sound::Waveform;
pub use values::{ImageSelection, PixelValues, VariableSelection};
