//! The messages between a worker and its parent.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Failure, Place};
use crate::base::limits;
use crate::base::picture::Picture;
use crate::base::source::Source;
use crate::glsl::Shader;
use crate::gpu::{Driver, FeedNames, SavedBuffers, SharedMemory, SharedName};
use crate::probe::{Inspection, ValueRange};
use crate::record::{Destination, FramePlan, Progress};
use crate::sketch::moment::{Moment, Values};
use crate::sketch::scene::Scene;

/// The hidden subcommand that makes this program a worker.
pub const SUBCOMMAND: &str = "worker";
/// The prefix that distinguishes replies from driver output on the worker's stderr.
pub const REPLY_PREFIX: &str = "\u{1}glyphtoy ";

/// Each request ends with one reply other than `Working`, `Progress` and `Warning`.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Describe,
    /// Loads a scene. Textures that the previous scene had are sent without their texels.
    Load(Scene),
    /// Checks whether the driver compiles `shader`, without changing the loaded scene.
    Compile {
        shader: Shader,
        sources: Vec<Source>,
    },
    /// Sets the open device feeds, for requests that do not include them.
    Connect(FeedNames),
    Draw(Box<Draw>),
    /// Requests a pixel's variable values in the latest frame. It compiles nothing and changes no state.
    Inspect(Box<Inspect>),
    /// Requests the range of the displayed variable in the latest frame.
    MeasureRange(Box<Moment>),
    Mix(Mix),
    /// Runs the buffers up to the first frame of a plan without drawing the image pass.
    Seek(FramePlan),
    SaveBuffers {
        saved: SavedBuffers,
        rewound: bool,
        into: SharedName,
    },
    RestoreBuffers {
        saved: SavedBuffers,
        from: SharedName,
    },
    /// Draws the first frame of a plan.
    Capture {
        plan: FramePlan,
        into: SharedName,
    },
    /// Writes every output from one rendering.
    Record(Vec<(FramePlan, Destination)>),
}

#[derive(Serialize, Deserialize)]
pub struct Inspect {
    /// The moment of the latest frame.
    pub moment: Moment,
    /// The pixel's coordinates from the bottom left.
    pub pixel: [usize; 2],
}

/// Requests the mix of the scene's tracks, as pairs of `f32`.
#[derive(Serialize, Deserialize)]
pub struct Mix {
    pub values: Values,
    pub position: i64,
    pub count: usize,
    pub into: SharedName,
}

/// Requests one frame for a window.
#[derive(Serialize, Deserialize)]
pub struct Draw {
    pub moment: Moment,
    /// Whether to clear the buffers first.
    pub restart: bool,
    /// Whether to redraw the latest frame instead of advancing.
    pub again: bool,
    /// The name of a buffer to display instead of the image.
    pub buffer: Option<String>,
    /// Whether to preserve the image's alpha.
    pub alpha: bool,
    pub feeds: FeedNames,
    pub into: SharedName,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Drawn {
    pub seconds: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The current activity, which is reported if the worker crashes. [`super::Worker`] does not forward this
    /// reply.
    Working(Activity),
    Progress(Progress),
    Warning(Diagnostic),
    Described(Driver),
    Loaded {
        programs: Vec<u64>,
        is_animated: bool,
        seconds: f64,
    },
    Drawn(Drawn),
    Inspected(Inspection),
    /// The measured range, or `None` if no pixel has a finite value.
    RangeMeasured(Option<ValueRange>),
    Done,
    Failed(Failure),
    /// The worker crashed, timed out or could not initialize OpenGL. It accepts no more requests.
    Terminated(Diagnostic),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    Compiling(Place),
    Drawing(Place),
    /// Compiling a probe, or running it, which is when a software driver does most of its compiling.
    Probing(Place),
}

impl Activity {
    pub fn from_shader(shader: &Shader, sources: &[Source]) -> Self {
        let location = shader.locate_entry(sources);
        if shader.is_probe { Self::Probing(location) } else { Self::Compiling(location) }
    }

    /// Returns this activity's timeout, given the user's `timeout` for a compile or a frame.
    pub fn scale_timeout(&self, timeout: Duration) -> Duration {
        match self {
            Self::Compiling(_) | Self::Drawing(_) => timeout,
            Self::Probing(_) => timeout.saturating_mul(limits::PROBE_TIMEOUT_FACTOR),
        }
    }

    pub fn make_crash_error(&self, details: &str) -> Diagnostic {
        let (operation, location) = match self {
            Self::Compiling(location) => ("compiling", location),
            Self::Drawing(location) => ("drawing", location),
            Self::Probing(location) => ("probing", location),
        };
        Diagnostic::error(format!("the driver crashed while {operation} this shader ({details})"))
            .at(location.clone())
            .help("deeply nested calls and very long unrolled loops are the usual causes")
    }

    pub fn make_timeout_error(&self, timeout: Duration) -> Diagnostic {
        let (operation, location, help) = match self {
            Self::Compiling(location) => ("compiling", location, "check for deeply nested calls"),
            Self::Drawing(location) => ("a frame", location, "check for an infinite loop"),
            Self::Probing(location) => ("probing", location, "draw one variable with `--show`"),
        };
        let seconds = self.scale_timeout(timeout).as_secs_f64();
        Diagnostic::error(format!("{operation} timed out after {seconds} s"))
            .at(location.clone())
            .help(format!("{help}, or increase `--timeout`"))
    }
}

/// An image that a worker rendered into shared memory.
pub type Frame = Picture<Pixels>;

#[derive(Clone, Debug)]
pub struct Pixels(pub Arc<SharedMemory>);

impl AsRef<[u8]> for Pixels {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

#[test]
fn probe_has_a_longer_timeout_than_its_shader() {
    let example = crate::glsl::testing::Fixture::new("void main() {}");
    let shader = example.translate_shader(crate::glsl::Target::Native);
    let message =
        |shader| Activity::from_shader(shader, &example.sources).make_timeout_error(limits::TIMEOUT).message;
    assert_eq!(message(&shader), "compiling timed out after 30 s");
    let mut probe = shader.clone();
    probe.is_probe = true;
    assert_eq!(message(&probe), "probing timed out after 120 s");
}
