//! The threads that terminate a worker whose main thread is hung in the driver.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::protocol::{Activity, REPLY_PREFIX, Reply, Request};
use crate::base::deadline::BakeTimeout;

/// Creates a bake timeout of `duration` in wall-clock time.
pub fn create_bake_timeout(duration: Duration) -> BakeTimeout {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    BakeTimeout { duration, read_clock: || EPOCH.elapsed() }
}

pub fn send_reply(reply: &Reply) {
    let json = serde_json::to_string(reply).expect("replies are plain data");
    // A write fails only if the parent has exited, and the request reader then terminates this process.
    let _ = std::io::stderr().write_all(format!("{REPLY_PREFIX}{json}\n").as_bytes());
}

/// Kills this process and its ffmpeg children immediately. A normal exit would wait for the driver's threads.
pub fn terminate_process() -> ! {
    #[cfg(unix)]
    if rustix::process::getpgrp() == rustix::process::getpid() {
        let _ = rustix::process::kill_current_process_group(rustix::process::Signal::KILL);
    }
    std::process::exit(1)
}

/// Spawns the thread that reads the parent's requests. It terminates the process when stdin closes.
pub fn spawn_request_reader() -> Receiver<Request> {
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        let mut unfinished: Vec<PathBuf> = Vec::new();
        while let Some(request) = read_request() {
            if let Request::Record(outputs) = &request {
                unfinished =
                    outputs.iter().filter_map(|(_, destination)| destination.staged.clone()).collect();
            }
            let _ = sender.send(request);
        }
        unfinished.iter().for_each(|path| crate::system::cleanup::remove_path(path));
        terminate_process()
    });
    requests
}

fn read_request() -> Option<Request> {
    let mut length = [0; size_of::<usize>()];
    std::io::stdin().read_exact(&mut length).ok()?;
    let mut bytes = vec![0; usize::from_ne_bytes(length)];
    std::io::stdin().read_exact(&mut bytes).ok()?;
    postcard::from_bytes(&bytes).ok()
}

/// Enforces the timeout on each compile and each frame.
pub struct Watchdog {
    timer: Sender<Option<Activity>>,
    announced: Option<Activity>,
}

impl Watchdog {
    pub fn start_thread(timeout: Duration) -> Self {
        let (timer, changes) = channel::<Option<Activity>>();
        std::thread::spawn(move || {
            let mut current: Option<Activity> = None;
            loop {
                let activity_timeout =
                    current.as_ref().map_or(timeout, |activity| activity.scale_timeout(timeout));
                current = match (changes.recv_timeout(activity_timeout), current) {
                    (Ok(next), _) => next,
                    (Err(RecvTimeoutError::Timeout), Some(activity)) => {
                        send_reply(&Reply::Terminated(activity.make_timeout_error(timeout)));
                        terminate_process()
                    }
                    (Err(RecvTimeoutError::Timeout), None) => None,
                    (Err(RecvTimeoutError::Disconnected), _) => return,
                }
            }
        });
        Self { timer, announced: None }
    }

    /// Restarts the timer for `activity`, or stops it if that is `None`.
    pub fn set_activity(&mut self, activity: Option<Activity>) {
        if let Some(activity) = activity.as_ref().filter(|&current| self.announced.as_ref() != Some(current))
        {
            send_reply(&Reply::Working(activity.clone()));
            self.announced = Some(activity.clone());
        }
        let _ = self.timer.send(activity);
    }
}
