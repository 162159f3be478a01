//! The session thread, and the window's handle to it.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::events::SessionEvent;
use super::{Session, SessionSettings};
use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::inputs::device::Device;
use crate::live::background::catch_panic;
use crate::live::loader::LoaderCommand;
use crate::system::files::Files;

/// Handle to a running session. Dropping it ends the session.
pub struct SessionHandle {
    session: Arc<Mutex<Session>>,
    events: Sender<SessionEvent>,
    thread: Option<JoinHandle<()>>,
}

impl SessionHandle {
    /// Starts loading `files` for an image of `size`. `wake` is called whenever the window needs a repaint.
    pub fn open_session(
        files: Files,
        settings: SessionSettings,
        size: Size,
        wake: impl Fn() + Send + 'static,
    ) -> Result<Self> {
        let (events, queue) = channel();
        let session = Arc::new(Mutex::new(Session::new(files, settings, size, &events)?));
        let shared = Arc::clone(&session);
        let thread = std::thread::spawn(move || run_event_loop(&shared, &queue, wake));
        Ok(Self { session, events, thread: Some(thread) })
    }

    pub fn lock_session(&self) -> MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the session after its saves and edits are written to disk. Text that cannot be stored is printed.
    pub fn close_session(&mut self) {
        let Some(thread) = self.thread.take() else { return };
        let _ = self.events.send(SessionEvent::Stop);
        // Joining ensures that the session and its workers are dropped with this handle, and not during process
        // exit.
        let _ = thread.join();
        let mut session = self.lock_session();
        session.loader.send_command(LoaderCommand::Stop);
        session.playback.sound.close_player();
        for device in Device::ALL {
            session.devices.set_allowed(device, false);
        }
        session.history.join_writer();
        if let Err(error) = session.edits.close_store() {
            session.messages.print_diagnostic(error);
        }
    }
}

fn run_event_loop(session: &Mutex<Session>, queue: &Receiver<SessionEvent>, wake: impl Fn()) {
    let mut deadline: Option<Instant> = None;
    loop {
        let timeout = deadline.map_or(Duration::MAX, |time| time.saturating_duration_since(Instant::now()));
        let event = queue.recv_timeout(timeout).unwrap_or(SessionEvent::Tick);
        if matches!(event, SessionEvent::Stop) {
            return;
        }
        let mut session = session.lock().unwrap_or_else(PoisonError::into_inner);
        let needs_repaint;
        (needs_repaint, deadline) = catch_panic("updating the session", || {
            Ok((session.handle_event(event), session.update_components()))
        })
        .unwrap_or_else(|error| {
            session.messages.post_notice(Err(error));
            (true, None)
        });
        drop(session);
        if needs_repaint {
            wake();
        }
    }
}

impl Drop for SessionHandle {
    fn drop(&mut self) {
        self.close_session();
    }
}
