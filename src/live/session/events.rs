//! The events that background threads send to the session.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use crate::base::diagnostic::Diagnostic;
use crate::live::checker::BrowserWarnings;
use crate::live::history_browser::HistoryReport;
use crate::live::jobs::JobReport;
use crate::live::loader::LoaderReport;
use crate::live::pool::OnReply;
use crate::live::reloader::WorkerId;
use crate::live::sound::SoundReport;
use crate::worker::{DeviceEvent, Reply};

pub enum SessionEvent {
    Loaded(LoaderReport),
    Reply(RendererRole, WorkerId, Reply),
    History(HistoryReport),
    Checked(BrowserWarnings),
    Job(JobReport),
    Sound(SoundReport),
    Device(DeviceEvent),
    StoreFailed(Diagnostic),
    ProbesTranslated,
    /// A deadline has expired, or the window has changed the session's state.
    Tick,
    Stop,
}

#[derive(Clone, Copy)]
pub enum RendererRole {
    Main,
    /// The renderer of the comparison with this sequence number.
    Comparison(usize),
}

pub fn forward_replies(events: &Sender<SessionEvent>, role: RendererRole) -> OnReply {
    let events = events.clone();
    Arc::new(move |worker, reply| drop(events.send(SessionEvent::Reply(role, worker, reply))))
}

pub fn forward_events<T>(
    events: &Sender<SessionEvent>,
    wrap: fn(T) -> SessionEvent,
) -> impl Fn(T) + Send + Sync + use<T> {
    let events = events.clone();
    move |value| drop(events.send(wrap(value)))
}
