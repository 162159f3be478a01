//! Starts threads that parse shaders or lessons, which need more than the default stack.

use std::thread::{Builder, JoinHandle, Scope};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::stack_sizes;

pub fn spawn_parser<T: Send + 'static>(run: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    let thread = Builder::new().stack_size(stack_sizes::PARSER).spawn(run);
    thread.map_err(|error| Diagnostic::error(format!("cannot spawn a parser thread: {error}")))
}

/// Spawns a scoped parser thread. If spawning fails, `run` is dropped, so the calling thread must be able to finish
/// the work alone.
pub fn spawn_scoped_parser<'scope>(scope: &'scope Scope<'scope, '_>, run: impl FnOnce() + Send + 'scope) {
    let _ = Builder::new().stack_size(stack_sizes::PARSER).spawn_scoped(scope, run);
}

/// Starts rayon's global pool, which parses a book's pages. It has no effect once the pool is running.
pub fn start_parser_pool() {
    let _ = rayon::ThreadPoolBuilder::new().stack_size(stack_sizes::PARSER).build_global();
}
