//! A hidden window, for platforms that cannot create an OpenGL context without one.

use winit::event_loop::EventLoop;
use winit::window::WindowAttributes;

use super::Screen;
use super::native_window::{self, make_window_error};
use crate::base::diagnostic::Result;

fn make_attributes() -> WindowAttributes {
    WindowAttributes::default().with_visible(false)
}

#[cfg(target_os = "macos")]
pub fn open() -> Result<Screen> {
    use winit::platform::macos::{ActivationPolicy, EventLoopBuilderExtMacOS};

    let built = EventLoop::builder().with_activation_policy(ActivationPolicy::Prohibited).build();
    // The window must not outlive its event loop.
    let event_loop = Box::leak(Box::new(built.map_err(make_window_error)?));
    let (_, screen) = native_window::open_window(make_attributes(), |builder, template, picker| {
        builder.build(event_loop, template, picker)
    })?;
    Ok(screen)
}

/// Opens the window on a dedicated thread. A window that does not process its messages hangs every program that
/// broadcasts one, and the calling thread may block in the driver.
#[cfg(windows)]
pub fn open() -> Result<Screen> {
    use std::rc::Rc;

    use winit::platform::windows::{EventLoopBuilderExtWindows, WindowBorrowExtWindows};

    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || match EventLoop::builder().with_any_thread(true).build() {
        Ok(event_loop) => {
            let _ = sender
                .send(native_window::create_window(make_attributes(), |builder, template, picker| {
                    builder.build(&event_loop, template, picker)
                }));
            let _ = event_loop.run_app(&mut IgnoreEvents);
        }
        Err(error) => drop(sender.send(Err(make_window_error(error)))),
    });
    let (window, config) = receiver.recv().map_err(make_window_error)??;
    let size = native_window::get_inner_size(&window);
    // SAFETY: the handle is used only to create a context, which Windows allows on any thread.
    let window = unsafe { window.any_thread() };
    Screen::new(&config, Rc::new(window), size)
}

#[cfg(windows)]
struct IgnoreEvents;

#[cfg(windows)]
impl winit::application::ApplicationHandler for IgnoreEvents {
    fn resumed(&mut self, _: &winit::event_loop::ActiveEventLoop) {}

    fn window_event(
        &mut self,
        _: &winit::event_loop::ActiveEventLoop,
        _: winit::window::WindowId,
        _: winit::event::WindowEvent,
    ) {
    }
}
