//! The live state of one opened file. A thread applies saves and worker replies to the [`Session`]. The window
//! locks it to display it, and modifies it only by sending a [`SessionCommand`].
//!
//! Each component owns its state. `commands` and `handlers` route commands and events to the components.

mod commands;
mod edits;
mod events;
mod handlers;
mod keyframing;
mod loads;
mod messages;
mod outputs;
mod pacing;
mod playback;
mod probing;
mod prompt;
mod thread;
mod viewport;

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Sender;

pub use commands::SessionCommand;
pub use keyframing::KeyframeCommand;
pub use outputs::RecordingFormat;
pub use prompt::{LossPrompt, LossyAction, PromptResponse};
pub use thread::SessionHandle;
pub use viewport::PendingFrames;

use super::checker;
use super::clock::Clock;
use super::data_directory::DataDirectory;
use super::history_browser::HistoryBrowser;
use super::loaded::LoadedSketch;
use super::loader::{self, LoaderHandle};
use super::pool::WorkerSettings;
use super::sound::{OpenSpeakers, SoundPlayer};
use super::unsaved_store::UnsavedStore;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::sketch::moment::Overrides;
use crate::system::files::Files;
use crate::worker::Devices;
use edits::EditState;
use events::{SessionEvent, forward_events};
use keyframing::KeyframeState;
use loads::LoadState;
use messages::{MessageLog, OnLoad};
use outputs::Outputs;
use playback::Playback;
use viewport::Viewport;

const RECOVERED_NOTICE: &str = "Recovered unsaved text from a previous session";

#[derive(Clone)]
pub struct SessionSettings {
    /// Default recording size in pixels.
    pub size: Size,
    pub overrides: Overrides,
    pub step: Option<String>,
    pub data_directory: Result<DataDirectory>,
    pub workers: WorkerSettings,
    pub open_speakers: OpenSpeakers,
    pub is_muted: bool,
    /// Whether the camera and microphone open without a confirmation click.
    pub allows_devices: bool,
    /// Callback that receives each load's diagnostics, and its timings if the version was displayed.
    pub on_load: OnLoad,
}

/// The reason that the window must end this session.
pub enum SessionExit {
    Quit,
    Open(Files, Box<SessionSettings>),
}

pub struct Session {
    pub files: Files,
    pub settings: SessionSettings,
    pub loads: LoadState,
    pub edits: EditState,
    pub keyframes: KeyframeState,
    pub history: HistoryBrowser,
    pub viewport: Viewport,
    pub playback: Playback,
    pub devices: Devices,
    pub outputs: Outputs,
    pub messages: MessageLog,
    pub prompt: Option<LossPrompt>,
    pub exit: Option<SessionExit>,
    commands: RefCell<Vec<SessionCommand>>,
    loader: LoaderHandle,
    checker: Sender<Arc<LoadedSketch>>,
}

impl Session {
    fn new(
        files: Files,
        settings: SessionSettings,
        size: Size,
        events: &Sender<SessionEvent>,
    ) -> Result<Self> {
        let viewport = Viewport::new(size, settings.workers, events.clone());
        let store = UnsavedStore::open_store(
            &files,
            &settings.data_directory,
            forward_events(events, SessionEvent::StoreFailed),
        );
        let loader = loader::spawn_loader(
            files.clone(),
            settings.overrides.clone(),
            settings.step.clone(),
            store.texts().to_snapshot(),
            settings.workers.timeout,
            forward_events(events, SessionEvent::Loaded),
        )?;
        let mut messages =
            MessageLog { diagnostics: Vec::new(), notice: None, on_load: Arc::clone(&settings.on_load) };
        if let Err(error) = &settings.data_directory {
            messages.post_notice(Err(error.clone()));
        } else if !store.texts().0.is_empty() {
            messages.post_notice(Ok(RECOVERED_NOTICE.into()));
        }
        let on_sound = forward_events(events, SessionEvent::Sound);
        let sound = SoundPlayer::new(settings.is_muted, settings.workers, settings.open_speakers, on_sound);
        Ok(Self {
            loads: LoadState::default(),
            edits: EditState::new(files.clone(), loader.clone(), store),
            keyframes: KeyframeState::default(),
            history: HistoryBrowser::start_browser(
                &files,
                &settings.data_directory,
                forward_events(events, SessionEvent::History),
            ),
            viewport,
            playback: Playback { clock: Clock::default(), sound },
            devices: Devices::new(settings.allows_devices, forward_events(events, SessionEvent::Device)),
            outputs: Outputs::new(files.clone(), settings.workers.timeout, events.clone()),
            messages,
            prompt: None,
            exit: None,
            commands: RefCell::default(),
            checker: checker::spawn_checker(forward_events(events, SessionEvent::Checked)),
            loader,
            files,
            settings,
        })
    }

    /// Returns the shader time in seconds, wrapped to the `@loop` period.
    pub fn get_shader_time(&self) -> f64 {
        let time = self.playback.clock.get_time();
        self.viewport.get_period().map_or(time, |period| time.rem_euclid(period))
    }

    pub fn is_lesson(&self) -> bool {
        crate::lesson::is_lesson(Path::new(self.files.name()))
    }

    /// Returns whether `diagnostic` may be caused by unsaved text, which can be incomplete.
    pub fn is_from_unsaved_text(&self, diagnostic: &Diagnostic) -> bool {
        let latest = self.loads.latest.as_ref().filter(|_| self.history.viewed.is_none());
        latest.is_some_and(|result| result.is_from_unsaved_text(diagnostic))
    }
}
