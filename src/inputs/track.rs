//! A sound that an `@audio` directive plays.

use crate::base::assets::Asset;

#[derive(Clone, Debug, PartialEq)]
pub struct TrackInput {
    pub source: TrackSource,
    /// Whether the track restarts when it ends.
    pub repeats: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TrackSource {
    File(Asset),
    /// The `mainSound` output of the source at index `source`, with a duration of `length` samples.
    Pass {
        source: usize,
        length: i64,
    },
}
