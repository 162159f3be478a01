//! Runs shaders in a worker process, because a thread cannot isolate a driver crash or an infinite loop.
//!
//! The worker is this same executable. It reads [`Request`]s from stdin and writes replies to stderr, interleaved
//! with the driver's output. Pixels are returned through shared memory, which leaves stdout free for a recording.

mod client;
mod devices;
mod process;
mod protocol;
mod range_fitting;
mod serve;
mod watchdog;

pub use client::Client;
pub use devices::{CommandDevices, DeviceEvent, Devices};
pub use process::Worker;
pub use protocol::{Draw, Drawn, Frame, Inspect, Mix, Pixels, Reply, Request, SUBCOMMAND};
pub use serve::serve_requests;
pub use watchdog::create_bake_timeout;
