//! The reloader's input events and output effects.

use std::sync::Arc;
use std::time::Duration;

use crate::base::diagnostic::{Diagnostic, Failure};
use crate::live::loaded::{LoadedSketch, SketchVariant};

pub type WorkerId = u64;

pub enum ReloadEvent {
    /// Spawns a worker, so that it initializes OpenGL while the first version loads.
    Start,
    /// Requests a version. `None` cancels the pending one and retains the displayed one.
    RequestSketch(Option<Arc<LoadedSketch>>),
    /// Clears the buffers, and retries a version whose worker terminated.
    Restart,
    /// Requests the next frame while the clock is paused.
    StepFrame,
    /// Makes workers reload their scenes before drawing, because the displayed variable's range has changed.
    RangeChanged,
    /// Dispatches work to idle workers.
    Tick(Tick),
    TaskFinished(WorkerId, TaskOutcome),
}

#[derive(Clone, Copy, Default)]
pub struct Tick {
    /// Whether a new frame is needed.
    pub is_due: bool,
    /// Whether the clock is playing, so that the frame advances instead of being redrawn.
    pub advances: bool,
    /// Whether a number of the requested version is overridden, so that only its lifted variant can draw it.
    pub is_dragged: bool,
    pub needs_probes: bool,
    /// Whether a query about the latest frame is pending.
    pub has_query: bool,
}

/// The outcome of a worker's task.
pub enum TaskOutcome {
    Loaded {
        /// Keys of all programs in the worker's cache.
        programs: Vec<u64>,
        is_animated: bool,
        compile_time: Duration,
    },
    Drawn,
    BuffersMoved,
    Replied,
    Failed(Failure),
    /// The worker crashed or timed out.
    Terminated(Diagnostic),
}

pub enum Effect {
    Spawn(WorkerId),
    Kill(WorkerId),
    Load(WorkerId, SketchVariant),
    Draw(WorkerId, DrawStep),
    /// Queries the live worker about its latest frame.
    Query(WorkerId, SketchVariant),
    SaveBuffers {
        worker: WorkerId,
        names: Vec<String>,
        /// Whether to save the buffers as they were before the latest frame.
        rewound: bool,
        is_checkpoint: bool,
    },
    RestoreBuffers(WorkerId, BufferCopy),
    /// Displays the frame that was just drawn.
    Show {
        /// Set only for the first frame of a new version.
        compile_time: Option<Duration>,
    },
    Report(Failure),
}

pub struct DrawStep {
    pub variant: SketchVariant,
    /// The value of `iFrame`.
    pub frame: u64,
    pub restart: bool,
    pub is_redraw: bool,
    /// Whether the frame is drawn only to make the driver finish compiling, and is not displayed.
    pub is_warm_up: bool,
}

/// Selects which saved buffers a worker receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferCopy {
    Latest,
    /// The buffers as last written by real programs.
    Checkpoint,
    /// The latest buffers, with each NaN replaced by the checkpoint's value.
    Recovered,
}
