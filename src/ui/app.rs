//! The event loop.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize};
use winit::event::{KeyEvent, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, DeviceEvents, EventLoop, EventLoopProxy};
use winit::keyboard::{Key, ModifiersState, NamedKey};
use winit::window::{WindowAttributes, WindowId};

use super::keys::{self, KeyOwner, KeyPress};
use super::sketch_keys::to_javascript_code;
use super::view::View;
use super::windows::{Windows, fit_to_screen};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::gpu::native_window::make_window_error;
use crate::live::{
    LossyAction, OscSetting, SessionCommand, SessionExit, SessionHandle, SessionSettings, osc,
};
use crate::system::files::Files;

pub struct WindowOptions {
    pub is_bare: bool,
    pub shows_overlay: bool,
    pub has_projector: bool,
    /// The address on which to listen for OSC.
    pub osc_address: Option<SocketAddr>,
    /// Whether the size is in logical pixels, so that the panels fit on a high-DPI display.
    pub scales_with_display: bool,
}

/// Events that other threads send to the event loop.
enum UserEvent {
    Redraw,
    Osc(Result<OscSetting>),
}

#[derive(Clone, Default)]
struct Waker(Arc<OnceLock<EventLoopProxy<UserEvent>>>);

impl Waker {
    /// Sends `event`. It is dropped if the event loop does not exist yet, because its first frame displays the
    /// current state.
    fn send_event(&self, event: UserEvent) {
        if let Some(proxy) = self.0.get() {
            let _ = proxy.send_event(event);
        }
    }
}

/// Opens `files` in a window, and returns when the window closes.
pub fn run_window(files: Files, settings: SessionSettings, options: &WindowOptions) -> Result<()> {
    let size = PhysicalSize::new(settings.size.width as u32, settings.size.height as u32);
    let size = if options.scales_with_display {
        LogicalSize::new(size.width, size.height).into()
    } else {
        size.into()
    };
    let mut view = View::new(options.is_bare);
    view.shows_overlay = options.shows_overlay;
    let waker = Waker::default();
    // The sketch loads, bakes and compiles concurrently with connecting to the display and opening the window.
    let handle = open_session(files, settings, &view, &waker)?;
    let mut builder = EventLoop::with_user_event();
    // The default menu's Quit item terminates the process without a prompt. With that menu disabled, our Cmd+Q
    // shortcut applies.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    let event_loop = builder.build().map_err(|error| match error {
        // The rest of an OS error's message is a location in winit's source.
        winit::error::EventLoopError::Os(_) => make_window_error("cannot connect to a display"),
        other => make_window_error(other),
    })?;
    // Raw input is unused, and every mouse movement would wake the loop.
    event_loop.listen_device_events(DeviceEvents::Never);
    waker.0.get_or_init(|| event_loop.create_proxy());
    if let Some(address) = options.osc_address {
        let waker = waker.clone();
        osc::spawn_listener(address, move |setting| waker.send_event(UserEvent::Osc(setting)))?;
    }
    let mut app = App {
        windows: None,
        has_projector: options.has_projector,
        size,
        session: handle,
        view,
        waker,
        modifiers: ModifiersState::empty(),
        failure: None,
    };
    let result = event_loop.run_app(&mut app);
    result.map_err(|error| Diagnostic::error(format!("the display server connection failed: {error}")))?;
    app.failure.map_or(Ok(()), Err)
}

fn open_session(
    files: Files,
    settings: SessionSettings,
    view: &View,
    waker: &Waker,
) -> Result<SessionHandle> {
    let size = view.predict_image_size(settings.size);
    let waker = waker.clone();
    SessionHandle::open_session(files, settings, size, move || waker.send_event(UserEvent::Redraw))
}

struct App {
    windows: Option<Windows>,
    has_projector: bool,
    /// The initial window size.
    size: winit::dpi::Size,
    session: SessionHandle,
    view: View,
    waker: Waker,
    modifiers: ModifiersState,
    failure: Option<Diagnostic>,
}

impl App {
    fn exit_with_error(&mut self, event_loop: &ActiveEventLoop, error: Diagnostic) {
        self.failure = Some(error);
        event_loop.exit();
    }

    fn format_title(&self) -> String {
        format!("{} - Glyphtoy", self.session.lock_session().files.get_title())
    }

    fn run_command(&self, command: SessionCommand) {
        let mut session = self.session.lock_session();
        session.send_command(command);
        if session.run_commands() {
            self.request_redraw();
        }
    }

    fn request_redraw(&self) {
        if let Some(windows) = &self.windows {
            windows.request_redraw();
        }
    }

    fn redraw_windows(&mut self, event_loop: &ActiveEventLoop) {
        let Some(windows) = &mut self.windows else { return };
        match windows.draw_frame(&self.session, &mut self.view) {
            Ok(delay) => {
                let deadline = Instant::now().checked_add(delay);
                event_loop.set_control_flow(deadline.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
            }
            Err(error) => self.exit_with_error(event_loop, error),
        }
        self.handle_exit(event_loop);
    }

    /// Quits or opens other files, if the session has requested it.
    fn handle_exit(&mut self, event_loop: &ActiveEventLoop) {
        let exit = self.session.lock_session().exit.take();
        let Some(exit) = exit else { return };
        // The next session may recover this session's unsaved text, so the store's lock is released first.
        self.session.close_session();
        let SessionExit::Open(files, settings) = exit else { return event_loop.exit() };
        let view = self.view.clone_preferences();
        match open_session(files, *settings, &view, &self.waker) {
            Ok(handle) => self.session = handle,
            Err(error) => return self.exit_with_error(event_loop, error),
        }
        self.view = view;
        if let Some(windows) = &self.windows {
            windows.main.window.set_title(&self.format_title());
        }
        self.request_redraw();
    }

    fn handle_projector_event(&mut self, event_loop: &ActiveEventLoop, event: &WindowEvent) {
        let Some(windows) = &mut self.windows else { return };
        let Some(projector) = &mut windows.projector else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => {
                if let Err(error) = windows.close_projector() {
                    self.exit_with_error(event_loop, error);
                }
            }
            // The main window may be hidden, in which case this is the only redraw event.
            WindowEvent::RedrawRequested => self.redraw_windows(event_loop),
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                let name = keys::get_key_name(event).filter(|_| event.state.is_pressed() && !event.repeat);
                if matches!(name.as_deref(), Some("F" | "F11")) && self.modifiers.is_empty() {
                    projector.toggle_full_screen();
                } else {
                    self.handle_key(event);
                }
            }
            other => projector.surface.forward_event(other),
        }
    }

    /// Handles a key event. Returns whether egui should also receive it.
    fn handle_key(&mut self, event: &KeyEvent) -> bool {
        let owner = self.view.get_key_owner(&self.session.lock_session());
        let is_down = event.state.is_pressed();
        let is_plain = !self.modifiers.intersects(ModifiersState::CONTROL | ModifiersState::SUPER);
        let goes_to_sketch = !is_down || (owner == KeyOwner::Sketch && is_plain);
        if let Some(code) = to_javascript_code(event).filter(|_| goes_to_sketch) {
            self.run_command(SessionCommand::Key { code, is_down });
        }
        if let Some(name) = keys::get_key_name(event).filter(|_| is_down) {
            self.view.pressed_keys.push(KeyPress {
                name,
                modifiers: self.modifiers,
                is_repeat: event.repeat,
            });
            self.request_redraw();
        }
        // A button focused with Tab would handle Space in addition to the shortcut.
        let would_move_focus = event.logical_key == Key::Named(NamedKey::Tab) && owner != KeyOwner::TextField;
        // Outside macOS egui ignores the Super modifier, and would insert the letter.
        let has_super = self.modifiers.super_key() && !cfg!(target_os = "macos");
        !is_down || !(would_move_focus || has_super)
    }
}

impl ApplicationHandler<UserEvent> for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.windows.is_some() {
            return;
        }
        if let Some(monitor) = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next())
        {
            let requested = self.size.to_physical(monitor.scale_factor());
            let fitted = fit_to_screen(requested, monitor.size(), self.view.is_bare);
            if fitted != requested {
                self.view.record_menu.previews_aspect = matches!(self.size, winit::dpi::Size::Physical(_));
                self.size = fitted.into();
            }
        }
        let attributes =
            WindowAttributes::default().with_title(self.format_title()).with_inner_size(self.size);
        let open = || {
            let mut windows = Windows::open_main_window(event_loop, attributes)?;
            if self.has_projector {
                windows.open_projector(event_loop)?;
            }
            Ok(windows)
        };
        match open() {
            Ok(windows) => self.windows = Some(windows),
            Err(error) => self.exit_with_error(event_loop, error),
        }
        self.request_redraw();
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            event_loop.set_control_flow(ControlFlow::Wait);
            self.request_redraw();
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, event: UserEvent) {
        match event {
            UserEvent::Redraw => self.request_redraw(),
            UserEvent::Osc(Ok(setting)) => self.run_command(SessionCommand::Osc(setting)),
            UserEvent::Osc(Err(error)) => self.run_command(SessionCommand::Notify(Err(error))),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        if self.windows.as_ref().is_some_and(|windows| windows.main.window.id() != id) {
            return self.handle_projector_event(event_loop, &event);
        }
        let mut is_for_egui = true;
        match &event {
            WindowEvent::RedrawRequested => {
                self.redraw_windows(event_loop);
                is_for_egui = false;
            }
            WindowEvent::CloseRequested => {
                self.run_command(SessionCommand::Attempt(LossyAction::Quit));
                self.handle_exit(event_loop);
                if let Some(windows) = self.windows.as_ref().filter(|_| !event_loop.exiting()) {
                    // The prompt must be visible.
                    windows.main.window.set_minimized(false);
                }
            }
            WindowEvent::Destroyed => event_loop.exit(),
            // Synthetic events are for keys that were already down on focus, which were meant for another window.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                // A UI pass has one keyboard focus, so a key that moves the focus gets a separate pass.
                if let Some(pending) = self.view.pressed_keys.last().filter(|_| event.state.is_pressed())
                    && (keys::may_move_focus(&pending.name)
                        || keys::get_key_name(event).is_some_and(|name| keys::may_move_focus(&name)))
                {
                    self.redraw_windows(event_loop);
                }
                is_for_egui = self.handle_key(event);
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::Focused(false) => self.run_command(SessionCommand::ReleaseKeys),
            WindowEvent::DroppedFile(path) => self.run_command(match Files::open(path, None) {
                Ok(files) => SessionCommand::Attempt(LossyAction::Open(files)),
                Err(error) => SessionCommand::Notify(Err(error)),
            }),
            // Wayland reports a window's scale only after it is mapped, and would then enlarge it.
            WindowEvent::ScaleFactorChanged { inner_size_writer, .. } if self.view.is_initializing() => {
                if let winit::dpi::Size::Physical(size) = self.size {
                    let _ = inner_size_writer.clone().request_inner_size(size);
                }
            }
            _ => {}
        }
        if is_for_egui && let Some(windows) = &mut self.windows {
            windows.main.forward_event(&event);
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // On macOS, quitting from the Dock ends the process after this call, and nothing is dropped.
        self.session.close_session();
        // The GL context and the clipboard must be dropped while the display is still connected.
        self.windows = None;
    }
}
