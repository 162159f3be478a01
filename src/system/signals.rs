//! Handles termination signals.

/// Runs `handler` on Ctrl-C, on a request to terminate, and on a hangup unless under `nohup`.
pub fn set_interrupt_handler(handler: impl FnMut() + Send + 'static) {
    #[cfg(unix)]
    let ignored_hangups = ignore_hangups();
    // If registration fails, the workers still exit when this process exits.
    let _ = ctrlc::set_handler(handler);
    #[cfg(unix)]
    if ignored_hangups {
        ignore_hangups();
    }
}

/// Ignores SIGHUP and returns whether it was already ignored.
#[cfg(unix)]
#[allow(unsafe_code)]
fn ignore_hangups() -> bool {
    // SAFETY: `SIG_IGN` installs no handler code.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}
