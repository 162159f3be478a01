//! Pipes to and from child processes.

/// Increases the pipe's buffer to 1 MiB on Linux, so that large writes need fewer context switches.
pub fn enlarge_buffer(#[cfg(unix)] pipe: impl std::os::fd::AsFd, #[cfg(not(unix))] pipe: impl Sized) {
    // A failure affects only performance.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&pipe, 1 << 20);
    drop(pipe);
}
