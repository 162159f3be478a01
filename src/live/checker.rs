//! Computes the warnings that `check` reports: code that a browser would reject, and a discontinuous `@loop`.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use super::background::catch_panic;
use super::loaded::LoadedSketch;
use crate::analysis::check_loop;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::system::threads::spawn_parser;

/// Debounce delay before a version is checked, so that checking never slows a reload.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(300);

pub struct BrowserWarnings {
    pub sketch: Arc<LoadedSketch>,
    pub warnings: Vec<Diagnostic>,
}

/// Spawns the checker thread. Returns the sender for the sketches to check.
pub fn spawn_checker(report: impl Fn(BrowserWarnings) + Send + 'static) -> Sender<Arc<LoadedSketch>> {
    let (sender, sketches) = channel::<Arc<LoadedSketch>>();
    let run = move || {
        while let Ok(mut sketch) = sketches.recv() {
            loop {
                match sketches.recv_timeout(DEBOUNCE_DELAY) {
                    Ok(newer) => sketch = newer,
                    Err(RecvTimeoutError::Timeout) => break,
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
            let result = catch_panic("checking for browser warnings", || {
                #[cfg(test)]
                super::background::trigger_fail_point("checker", sketch.files.snapshot());
                let mut warnings = sketch.prepared.scene.collect_browser_warnings(&sketch.prepared.sketch)?;
                warnings.extend(check_loop(&sketch.prepared.sketch));
                Ok(warnings)
            });
            let warnings =
                result.unwrap_or_else(|error| vec![Diagnostic { severity: Severity::Warning, ..error }]);
            if !warnings.is_empty() {
                report(BrowserWarnings { sketch, warnings });
            }
        }
    };
    // If the thread fails to spawn, only these warnings are lost, so the error is ignored.
    let _ = spawn_parser(run);
    sender
}
