//! Encodes frames on all cores and returns the results in order.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, sync_channel};

use crate::base::picture::Size;

/// Maximum size of the queued frames in bytes, regardless of the recording's length.
const MAX_PENDING_BYTES: usize = 192 << 20;

pub struct OrderedJobs<T> {
    pending: VecDeque<Receiver<T>>,
    max_pending: usize,
}

impl<T: Send + 'static> OrderedJobs<T> {
    pub fn new(size: Size) -> Self {
        let max_pending = (MAX_PENDING_BYTES / (size.area() * 4)).clamp(1, rayon::current_num_threads() + 1);
        Self { pending: VecDeque::new(), max_pending }
    }

    /// Starts `job`. If the queue is full, waits for the oldest result and returns it.
    pub fn push(&mut self, job: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let (sender, result) = sync_channel(1);
        rayon::spawn(move || drop(sender.send(job())));
        self.pending.push_back(result);
        (self.pending.len() > self.max_pending).then(|| self.pop())?
    }

    pub fn pop(&mut self) -> Option<T> {
        self.pending.pop_front()?.recv().ok()
    }
}
